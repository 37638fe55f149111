//! The flags of instructions, and their keywords.

bitflags::bitflags! {
    /// Promises that an instruction makes. Any of them may be dropped.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        const NUW = 1 << 0;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// Always comes with `NUSW`, which it implies.
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        /// The `i1 true` argument of `ctlz`, `cttz` and `abs`: poison on zero, or on the least integer.
        const EDGE = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const REASSOC = 1 << 15;
    }
}

impl Flags {
    pub const NO_WRAP: Flags = Flags::NUW.union(Flags::NSW);
    pub const FAST: Flags = Flags::from_bits_retain(0x7f << 9);
    pub(super) const ADDRESS: Flags = Flags::INBOUNDS.union(Flags::NUSW).union(Flags::NUW);
    pub(super) const NONE: Flags = Flags::empty();

    /// Each keyword and what it sets, in the order of printing. A keyword precedes those it implies.
    pub const KEYWORDS: [(&str, Flags); 16] = [
        ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
        ("nusw", Flags::NUSW),
        ("nuw", Flags::NUW),
        ("nsw", Flags::NSW),
        ("exact", Flags::EXACT),
        ("disjoint", Flags::DISJOINT),
        ("nneg", Flags::NNEG),
        ("samesign", Flags::SAMESIGN),
        ("fast", Flags::FAST),
        ("reassoc", Flags::REASSOC),
        ("nnan", Flags::NNAN),
        ("ninf", Flags::NINF),
        ("nsz", Flags::NSZ),
        ("arcp", Flags::ARCP),
        ("contract", Flags::CONTRACT),
        ("afn", Flags::AFN),
    ];

    pub fn from_keyword(word: &str) -> Option<Flags> {
        Flags::KEYWORDS.iter().find(|(keyword, _)| *keyword == word).map(|&(_, flags)| flags)
    }
}
