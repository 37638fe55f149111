//! The table of library functions. A function is one only if it has both the name and the prototype.

use super::prototype::Prototype;
use super::{Attribute, Context, Global, Linkage};

/// The calling conventions that C has on some target.
const CONVENTIONS: [&str; 4] = ["", "arm_aapcs_vfpcc", "arm_aapcscc", "arm_apcscc"];

/// These return twice even where the front end has not said so.
const RETURN_TWICE: [&str; 7] =
    ["__sigsetjmp", "_setjmp", "getcontext", "savectx", "setjmp", "sigsetjmp", "vfork"];

/// What a library function does.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Library<'a> {
    /// Within this family of allocators.
    Allocate(&'a str),
    /// The same, and which argument is freed.
    Free(&'a str, usize),
    MemChr,
    MemCmp,
    MemRChr,
    StrChr,
    StrCmp,
    StrCSpn,
    StrLen,
    StrNCmp,
    StrNLen,
    StrPBrk,
    StrRChr,
    StrSpn,
    StrStr,
}

/// The prototype of the function of this name, and what it does.
#[rustfmt::skip]
fn row(name: &str, is_windows: bool) -> Option<(&'static str, Library<'static>)> {
    use Library::*;
    Some(match name {
        "malloc"                 => ("ptr(size)",           Allocate("malloc")),
        "calloc"                 => ("ptr(size, size)",     Allocate("malloc")),
        "free"                   => ("void(ptr)",           Free("malloc", 0)),
        "_Znwm" | "_Znwj"        => ("ptr(size)",           Allocate("_Znwm")),
        "_Znam" | "_Znaj"        => ("ptr(size)",           Allocate("_Znam")),
        "_ZdlPv"                 => ("void(ptr)",           Free("_Znwm", 0)),
        "_ZdaPv"                 => ("void(ptr)",           Free("_Znam", 0)),
        "_ZdlPvm" | "_ZdlPvj"    => ("void(ptr, size)",     Free("_Znwm", 0)),
        "_ZdaPvm" | "_ZdaPvj"    => ("void(ptr, size)",     Free("_Znam", 0)),
        "bcmp" if !is_windows    => ("int(ptr, ptr, size)", MemCmp),
        "memchr"                 => ("P(P, int, size)",     MemChr),
        "memcmp"                 => ("int(ptr, ptr, size)", MemCmp),
        "memrchr" if !is_windows => ("P(P, int, size)",     MemRChr),
        "strchr"                 => ("P(P, int)",           StrChr),
        "strcmp"                 => ("int(ptr, ptr)",       StrCmp),
        "strcspn"                => ("size(ptr, ptr)",      StrCSpn),
        "strlen"                 => ("size(ptr)",           StrLen),
        "strncmp"                => ("int(ptr, ptr, size)", StrNCmp),
        "strnlen"                => ("size(ptr, size)",     StrNLen),
        "strpbrk"                => ("P(P, ptr)",           StrPBrk),
        "strrchr"                => ("P(P, int)",           StrRChr),
        "strspn"                 => ("size(ptr, ptr)",      StrSpn),
        "strstr"                 => ("P(P, ptr)",           StrStr),
        _ => return None,
    })
}

pub(super) fn returns_twice(name: &str) -> bool {
    RETURN_TWICE.contains(&name)
}

impl Context {
    /// What `global` does, if it is a function of the library or an allocator by its attributes.
    /// A particular call may still refuse to be taken for that.
    pub fn library(&self, global: Global) -> Option<Library<'_>> {
        let (data, signature) = (&self.globals[global], self.signature(global)?);
        if signature.defined || data.linkage != Linkage::External {
            return None;
        }
        match row(&data.name, self.target.is_windows) {
            Some((prototype, function))
                if self.target.has_library
                    && CONVENTIONS.contains(&&*signature.convention)
                    && Prototype::choose(prototype, self, signature.ty).is_some() =>
            {
                Some(function)
            }
            _ => self.allocator(global),
        }
    }

    fn allocator(&self, global: Global) -> Option<Library<'_>> {
        let signature = self.signature(global)?;
        let (mut kinds, mut family) = (None, None);
        for attribute in self.expand(&signature.attributes) {
            match attribute {
                Attribute::Applied(word, listed) if word == "allockind" => kinds = Some(listed),
                Attribute::Pair(key, value) if key == "alloc-family" => family = value.as_deref(),
                _ => {}
            }
        }
        let (kinds, family, (result, ..)) = (kinds?, family?, signature.ty.as_function()?);
        let is = |kind: &str| kinds.split([',', '"']).any(|listed| listed.trim() == kind);
        if is("alloc") && result.is_ptr() {
            Some(Library::Allocate(family))
        } else if is("free") && result.is_void() {
            Some(Library::Free(family, signature.params.iter().position(|param| param.has("allocptr"))?))
        } else {
            None
        }
    }
}
