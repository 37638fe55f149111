//! The functions that an optimizer may know more of than their declarations say.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::ir::{ConstantKind, Function, Global};
use crate::proof::interpret::Program;

/// Functions of the C library, by their stems, whose calls an optimizer may fold or exchange.
const LIBRARY: &str = "\
    abs acos aligned_alloc asin atan atoi atol bcmp bcopy bzero calloc cbrt ceil copysign cos exp exp10 \
    exp2 fabs ffs floor fls fmax fmin fmod fprintf fputc fputs free fwrite isascii isdigit labs ldexp \
    llabs log log10 log2 malloc memccpy memchr memcmp memcpy memmove mempcpy memrchr memset pow printf \
    putchar puts realloc rint round sin snprintf sprintf sqrt stpcpy stpncpy strcat strchr strcmp strcpy \
    strcspn strdup strlcpy strlen strncat strncmp strncpy strndup strnlen strpbrk strrchr strspn strstr \
    strtol strtoul tan toascii trunc wcslen";

/// How the mangled names of C++'s `new` and `delete` start.
const OPERATORS: [&str; 4] = ["_Znw", "_Zna", "_ZdlPv", "_ZdaPv"];

/// The library functions and allocators that one side calls more often than the other.
pub fn understood<'a>(programs: [&Program<'a>; 2], functions: [&Function; 2]) -> FxHashSet<&'a str> {
    let mut surplus = IndexMap::<&str, isize>::new();
    for ((program, func), sign) in programs.into_iter().zip(functions).zip([1, -1]) {
        for (constant, value) in func.constants() {
            if let ConstantKind::Global(global) = constant.kind
                && is_known(program, global)
            {
                *surplus.entry(program.name(global)).or_default() += sign * func.use_count(value) as isize;
            }
        }
    }
    surplus.into_iter().filter(|&(_, surplus)| surplus != 0).map(|(name, _)| name).collect()
}

fn is_known(program: &Program, global: Global) -> bool {
    let name = program.name(global);
    let stems = [Some(name), name.strip_suffix(['f', 'l'])];
    program.cx.has_attribute(global, "allockind")
        || OPERATORS.iter().any(|operator| name.starts_with(operator))
        || name.starts_with("__") && name.ends_with("_chk")
        || LIBRARY.split_whitespace().any(|stem| stems.contains(&Some(stem)))
}
