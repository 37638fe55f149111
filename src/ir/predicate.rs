//! What comparisons and tests of floats ask of their operands.

/// A comparison of integers or pointers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Predicate {
    Eq,
    Ne,
    Ult,
    Uge,
    Ugt,
    Ule,
    Slt,
    Sge,
    Sgt,
    Sle,
}

impl Predicate {
    pub const ALL: [Predicate; 10] = {
        use Predicate::*;
        [Eq, Ne, Ult, Uge, Ugt, Ule, Slt, Sge, Sgt, Sle]
    };

    pub fn name(self) -> &'static str {
        ["eq", "ne", "ult", "uge", "ugt", "ule", "slt", "sge", "sgt", "sle"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Predicate> {
        Predicate::ALL.into_iter().find(|predicate| predicate.name() == name)
    }

    /// Holds exactly when this one does not.
    pub fn inverse(self) -> Predicate {
        Predicate::ALL[self as usize ^ 1]
    }

    /// Says the same of the operands in the other order.
    pub fn swapped(self) -> Predicate {
        use Predicate::*;
        [Eq, Ne, Ugt, Ule, Ult, Uge, Sgt, Sle, Slt, Sge][self as usize]
    }

    pub fn is_equality(self) -> bool {
        self <= Predicate::Ne
    }

    pub fn is_signed(self) -> bool {
        self >= Predicate::Slt
    }
}

/// A comparison of floats: the set of outcomes on which it holds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct FloatPredicate(pub u8);

impl FloatPredicate {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;
    const NAMES: [&str; 16] = [
        "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
        "une", "true",
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.0)]
    }

    pub fn from_name(name: &str) -> Option<FloatPredicate> {
        (0..16).map(FloatPredicate).find(|predicate| predicate.name() == name)
    }

    pub fn inverse(self) -> FloatPredicate {
        FloatPredicate(self.0 ^ 15)
    }

    pub fn swapped(self) -> FloatPredicate {
        let order = Self::GREATER | Self::LESS;
        FloatPredicate(if (self.0 & order).count_ones() == 1 { self.0 ^ order } else { self.0 })
    }
}

/// A set of the classes of floats, as the mask of `llvm.is.fpclass`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct FloatClasses(pub u16);

impl FloatClasses {
    pub const ALL: u16 = 0x3ff;
    pub const NAN: u16 = 0x003;
    /// The words of `nofpclass`. The first ten are the bits in their order.
    const NAMES: [(&str, u16); 16] = [
        ("snan", 0x001),
        ("qnan", 0x002),
        ("ninf", 0x004),
        ("nnorm", 0x008),
        ("nsub", 0x010),
        ("nzero", 0x020),
        ("pzero", 0x040),
        ("psub", 0x080),
        ("pnorm", 0x100),
        ("pinf", 0x200),
        ("nan", Self::NAN),
        ("inf", 0x204),
        ("norm", 0x108),
        ("sub", 0x090),
        ("zero", 0x060),
        ("all", Self::ALL),
    ];

    /// From those words or from numbers, with spaces or `|` between them.
    pub fn from_names(names: &str) -> Option<FloatClasses> {
        let mask = |name: &str| {
            let named = Self::NAMES.iter().find(|known| known.0 == name).map(|known| known.1);
            named.or_else(|| name.parse().ok()).filter(|&mask| mask <= Self::ALL)
        };
        let names = names.split([' ', '\t', '|']).filter(|name| !name.is_empty());
        names.map(mask).reduce(|all, mask| Some(all? | mask?))?.map(FloatClasses)
    }
}
