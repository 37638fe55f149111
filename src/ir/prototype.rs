//! The notation in which the tables of intrinsics and library functions state a function's type.
//!
//! `void(ptr:w, i8, N, i1:imm)` gives the result, and then each parameter with its mark.
//!
//! | Type | Stands for |
//! |---|---|
//! | `void`, `i8`, `double`, `metadata` and the like | itself |
//! | `ptr`, `struct` | any pointer, any struct |
//! | `int`, `size` | C's `int` and `size_t` on the target |
//! | `I`, `J` | an integer or a vector of them; `N` is no vector |
//! | `F` | a float or a vector of them |
//! | `P`, `V`, `W`, `T` | a pointer, two vectors, anything |
//! | `lane` | as a result, the element of `V` |
//! | `_`, `...` | one type, and any further parameters, that are not looked at |
//!
//! A capital letter stands for one type throughout. The mark `imm` asks for a constant. The marks `r`, `w`
//! and `rw` say what is done through a pointer that is not kept. Any other may be kept, but is not followed.

use smallvec::SmallVec;

use super::{Context, Float, Touch, Type, TypeKind};

#[derive(Clone, Copy, Debug)]
pub struct Prototype(&'static str);

impl Prototype {
    /// The first of the prototypes in `text`, which `|` separates, that the function type `ty` has.
    pub fn choose(text: &'static str, cx: &Context, ty: Type) -> Option<Prototype> {
        text.split(" | ").map(Prototype).find(|prototype| prototype.admits(cx, ty))
    }

    /// The first of them, for an error message.
    pub fn describe(text: &'static str) -> String {
        let first = Prototype(text.split(" | ").next().unwrap_or(text));
        let params = first.params().map(|(ty, _)| ty).chain(first.is_open().then_some("..."));
        format!("`{} ({})`", first.parts().0, params.collect::<Vec<_>>().join(", "))
    }

    /// What is done with each parameter, if it is a pointer.
    pub fn touches(self) -> impl Iterator<Item = Touch> {
        self.params().map(|(_, mark)| match mark {
            "r" => Touch::READ,
            "w" => Touch::WRITE,
            "rw" => Touch::ACCESS,
            _ => !Touch::ACCESS,
        })
    }

    /// One bit for each parameter that takes only a constant.
    pub fn immediates(self) -> u8 {
        self.params().enumerate().map(|(index, (_, mark))| u8::from(mark == "imm") << index).sum()
    }

    fn is_open(self) -> bool {
        self.0.ends_with("...)")
    }

    fn parts(self) -> (&'static str, &'static str) {
        self.0.trim_end_matches(')').split_once('(').expect("a prototype has brackets")
    }

    /// The type and the mark of each.
    fn params(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let named = self.parts().1.split(", ").filter(|param| !matches!(*param, "" | "..."));
        named.map(|param| param.split_once(':').unwrap_or((param, "")))
    }

    fn admits(self, cx: &Context, ty: Type) -> bool {
        let Some((result, params, is_variadic)) = ty.as_function() else { return false };
        let count = self.params().count();
        let has_length =
            if self.is_open() { params.len() >= count } else { params.len() == count && !is_variadic };
        let mut bound = SmallVec::<[(&str, Type); 4]>::new();
        let wanted = self.params().map(|(wanted, _)| wanted).zip(params.iter().copied());
        has_length
            && wanted.chain([(self.parts().0, result)]).all(|(wanted, found)| {
                if wanted.starts_with(char::is_uppercase) {
                    bound.push((wanted, found));
                }
                if wanted == "lane" {
                    return bound.iter().any(|&(name, ty)| name == "V" && ty.scalar() == found);
                }
                is_of_kind(cx, wanted, found) && bound.iter().all(|&(name, ty)| name != wanted || ty == found)
            })
    }
}

fn is_of_kind(cx: &Context, kind: &str, ty: Type) -> bool {
    match kind {
        "_" | "T" => true,
        "void" => ty.is_void(),
        "ptr" | "P" => ty.is_ptr(),
        "struct" => matches!(ty.kind(), TypeKind::Struct { .. } | TypeKind::Named(_)),
        "metadata" => *ty.kind() == TypeKind::Metadata,
        "double" => *ty.kind() == TypeKind::Float(Float::Double),
        "int" => ty == Type::int(cx.target.int_width),
        "size" => ty == Type::int(cx.layout.pointer(0).index_width),
        "I" | "J" => ty.is_integer(),
        "N" => matches!(ty.kind(), TypeKind::Int(_)),
        "F" => ty.float().is_some(),
        "V" | "W" => ty.is_vector(),
        _ => ty == Type::int(kind[1..].parse().expect("any other type is an integer")),
    }
}
