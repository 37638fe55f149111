//! Types, interned for the life of the process so that they are `Copy` and compare in one step.

use std::sync::LazyLock;

use internment::Intern;

use super::{Int, Text};

/// An LLVM type. The order of types follows their structure, so it is the same on every run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
// So an operator that holds one takes 12 bytes, not 16.
#[repr(Rust, packed(4))]
pub struct Type(Intern<TypeData>);

/// A type, with what is most often asked of it or of its lanes.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
struct TypeData {
    kind: TypeKind,
    int_width: Option<u32>,
    float: Option<Float>,
    address_space: Option<u32>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum TypeKind {
    Void,
    Int(u32),
    Float(Float),
    /// `pointee` is set in the typed-pointer dialect only.
    Ptr {
        space: u32,
        pointee: Option<Type>,
    },
    Vector {
        lanes: Lanes,
        element: Type,
    },
    Array {
        len: u64,
        element: Type,
    },
    Struct {
        packed: bool,
        fields: Box<[Type]>,
    },
    /// An identified struct, spelled as after the `%`. `Context::resolve` gives its body.
    Named(Text),
    Function {
        result: Type,
        params: Box<[Type]>,
        variadic: bool,
    },
    Token,
    Label,
    Metadata,
    /// A target extension type or the like, as spelled.
    Other(Text),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[expect(clippy::enum_variant_names, reason = "`bfloat` is the name of the format")]
pub enum Float {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
    DoubleDouble,
}

/// The length of a vector, times `vscale` if it is scalable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Lanes {
    pub count: u32,
    pub scalable: bool,
}

impl Float {
    pub fn width(self) -> u32 {
        match self {
            Float::Half | Float::BFloat => 16,
            Float::Single => 32,
            Float::Double => 64,
            Float::X87 => 80,
            Float::Quad | Float::DoubleDouble => 128,
        }
    }
}

impl Type {
    /// Interning takes a lock. The constructors below avoid it for the commonest types.
    pub fn new(kind: TypeKind) -> Type {
        let lane = if let TypeKind::Vector { element, .. } = kind { element.kind() } else { &kind };
        let (int_width, float, address_space) = match *lane {
            TypeKind::Int(width @ ..=Int::MAX_WIDTH) => (Some(width), None, None),
            TypeKind::Float(float) => (None, Some(float), None),
            TypeKind::Ptr { space, .. } => (None, None, Some(space)),
            _ => (None, None, None),
        };
        Type(Intern::new(TypeData { kind, int_width, float, address_space }))
    }

    pub fn void() -> Type {
        static VOID: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Void));
        *VOID
    }

    pub fn int(width: u32) -> Type {
        static NARROW: LazyLock<Vec<Type>> =
            LazyLock::new(|| (0..=Int::MAX_WIDTH).map(|width| Type::new(TypeKind::Int(width))).collect());
        NARROW.get(width as usize).copied().unwrap_or_else(|| Type::new(TypeKind::Int(width)))
    }

    pub fn bool() -> Type {
        Type::int(1)
    }

    /// The opaque pointer of address space 0.
    pub fn ptr() -> Type {
        static PTR: LazyLock<Type> = LazyLock::new(|| Type::new(TypeKind::Ptr { space: 0, pointee: None }));
        *PTR
    }

    pub fn array(len: u64, element: Type) -> Type {
        Type::new(TypeKind::Array { len, element })
    }

    fn data(self) -> &'static TypeData {
        self.0.as_ref()
    }

    pub fn kind(self) -> &'static TypeKind {
        &self.data().kind
    }

    pub fn lanes(self) -> Option<Lanes> {
        match self.kind() {
            TypeKind::Vector { lanes, .. } => Some(*lanes),
            _ => None,
        }
    }

    /// The element of a vector; any other type is its own.
    pub fn scalar(self) -> Type {
        match self.kind() {
            TypeKind::Vector { element, .. } => *element,
            _ => self,
        }
    }

    /// `scalar`, as a vector of this type's length if this is a vector.
    pub fn with_scalar(self, scalar: Type) -> Type {
        match self.lanes() {
            Some(_) if self.scalar() == scalar => self,
            Some(lanes) => Type::new(TypeKind::Vector { lanes, element: scalar }),
            None => scalar,
        }
    }

    /// The width of an integer, or of each lane of an integer vector, if an [`Int`] can hold it.
    pub fn int_width(self) -> Option<u32> {
        self.data().int_width
    }

    /// The format of a float, or of each lane of a float vector.
    pub fn float(self) -> Option<Float> {
        self.data().float
    }

    /// The address space of a pointer, or of each lane of a pointer vector.
    pub fn address_space(self) -> Option<u32> {
        self.data().address_space
    }

    /// What a typed pointer points to.
    pub fn pointee(self) -> Option<Type> {
        match self.kind() {
            TypeKind::Ptr { pointee, .. } => *pointee,
            _ => None,
        }
    }

    /// This pointer type, made to point to `pointee`. An opaque pointer stays as it is.
    pub fn pointing_to(self, pointee: Type) -> Type {
        match *self.kind() {
            TypeKind::Ptr { space, pointee: Some(_) } => {
                Type::new(TypeKind::Ptr { space, pointee: Some(pointee) })
            }
            _ => self,
        }
    }

    pub fn is_void(self) -> bool {
        matches!(self.kind(), TypeKind::Void)
    }

    pub fn is_token(self) -> bool {
        matches!(self.kind(), TypeKind::Token)
    }

    /// Whether this is a pointer, and not a vector of them.
    pub fn is_ptr(self) -> bool {
        matches!(self.kind(), TypeKind::Ptr { .. })
    }

    pub fn is_vector(self) -> bool {
        self.lanes().is_some()
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind(), TypeKind::Array { .. } | TypeKind::Struct { .. } | TypeKind::Named(_))
    }
}
