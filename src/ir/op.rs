//! The table of operators.

use std::fmt;
use std::mem::discriminant;
use std::ops::Deref;
use std::sync::LazyLock;

use internment::Intern;

use super::{Flags, FloatClasses, FloatPredicate, Predicate, Type};

/// The indices of an `extractvalue` or `insertvalue`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(Rust, packed(4))]
pub struct Path(Intern<Vec<u32>>);

impl Path {
    pub fn new(indices: Vec<u32>) -> Path {
        Path(Intern::new(indices))
    }
}

/// Interning takes a lock, which this spares.
impl Default for Path {
    fn default() -> Path {
        static EMPTY: LazyLock<Path> = LazyLock::new(|| Path::new(Vec::new()));
        *EMPTY
    }
}

/// As the list alone. The checksums in records of proofs are taken of this.
impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self[..].fmt(f)
    }
}

impl Deref for Path {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        self.0.as_ref()
    }
}

/// How an operator is typed and written. The families before `Phi` are pure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Family {
    /// Operands and result have one integer type.
    Integer,
    /// The same, written as a call of `llvm.NAME`.
    IntegerIntrinsic,
    /// Operands and result have one floating-point type.
    Float,
    /// The same, written as a call of `llvm.NAME`.
    FloatIntrinsic,
    Compare,
    /// A call of `llvm.NAME` that gives -1, 0 or 1 at a width of its own, as two integers are ordered.
    ThreeWay,
    /// The second field of a `Checked` operation. Rules and nodes use these, and lowering spells them out.
    Overflow,
    Cast,
    Select,
    /// A call of `llvm.NAME` that gives a result and whether it overflowed.
    Checked,
    /// A call of `llvm.NAME` that combines the lanes of a vector of integers.
    Reduction,
    /// Addresses, and parts of vectors and aggregates.
    Structure,
    Freeze,
    Phi,
    /// Not an instruction.
    Leaf,
    Effect,
    Terminator,
}

macro_rules! operators {
    ($($family:ident { $($op:ident $(($payload:ty))? $name:literal $arity:literal $flags:ident;)* })*) => {
        /// What a value is, or what an instruction does.
        #[derive(Clone, Copy, Eq, PartialOrd, Ord, Hash, Debug)]
        #[expect(clippy::derived_hash_with_manual_eq, reason = "that equality is the derived one")]
        pub enum Op { $($($op $(($payload))?,)*)* }

        #[derive(Clone, Copy)]
        enum Row { $($($op,)*)* }

        impl Op {
            const TABLE: &[(&str, usize, Flags)] = &[$($(($name, $arity, Flags::$flags),)*)*];

            #[inline(always)]
            pub fn family(self) -> Family {
                match self {
                    $($(Op::$op { .. })|* => Family::$family,)*
                }
            }

            /// This operator's row in the table, below [`Op::COUNT`].
            pub fn index(self) -> usize {
                match self { $($(Op::$op { .. } => Row::$op as usize,)*)* }
            }

            #[inline(always)]
            fn has_payload(self) -> bool {
                match self { $($(Op::$op { .. } => operators!(@has $($payload)?),)*)* }
            }

            /// The operator of this name, unless it takes a predicate, a type or indices.
            pub fn from_name(name: &str) -> Option<Op> {
                match name {
                    $($($name => operators!(@plain $op $($payload)?),)*)*
                    _ => None,
                }
            }
        }
    };
    (@has) => { false };
    (@has $payload:ty) => { true };
    (@plain $op:ident) => { Some(Op::$op) };
    (@plain $op:ident $payload:ty) => { None };
}

// Operator, name, number of operands (0 where it varies), flags that it may carry.
operators! {
    Integer {
        Add "add" 2 NO_WRAP;
        Sub "sub" 2 NO_WRAP;
        Mul "mul" 2 NO_WRAP;
        UDiv "udiv" 2 EXACT;
        SDiv "sdiv" 2 EXACT;
        URem "urem" 2 NONE;
        SRem "srem" 2 NONE;
        Shl "shl" 2 NO_WRAP;
        LShr "lshr" 2 EXACT;
        AShr "ashr" 2 EXACT;
        And "and" 2 NONE;
        Or "or" 2 DISJOINT;
        Xor "xor" 2 NONE;
    }
    IntegerIntrinsic {
        UMin "umin" 2 NONE;
        UMax "umax" 2 NONE;
        SMin "smin" 2 NONE;
        SMax "smax" 2 NONE;
        Abs "abs" 1 EDGE;
        CtPop "ctpop" 1 NONE;
        Ctlz "ctlz" 1 EDGE;
        Cttz "cttz" 1 EDGE;
        BSwap "bswap" 1 NONE;
        BitReverse "bitreverse" 1 NONE;
        FShl "fshl" 3 NONE;
        FShr "fshr" 3 NONE;
        UAddSat "uadd.sat" 2 NONE;
        USubSat "usub.sat" 2 NONE;
        SAddSat "sadd.sat" 2 NONE;
        SSubSat "ssub.sat" 2 NONE;
    }
    Float {
        FNeg "fneg" 1 FAST;
        FAdd "fadd" 2 FAST;
        FSub "fsub" 2 FAST;
        FMul "fmul" 2 FAST;
        FDiv "fdiv" 2 FAST;
        FRem "frem" 2 FAST;
    }
    FloatIntrinsic {
        FAbs "fabs" 1 FAST;
        CopySign "copysign" 2 FAST;
        MinNum "minnum" 2 FAST;
        MaxNum "maxnum" 2 FAST;
        Minimum "minimum" 2 FAST;
        Maximum "maximum" 2 FAST;
        Floor "floor" 1 FAST;
        Ceil "ceil" 1 FAST;
        FTrunc "ftrunc" 1 FAST;
        Round "round" 1 FAST;
        RoundEven "roundeven" 1 FAST;
        Rint "rint" 1 FAST;
        NearbyInt "nearbyint" 1 FAST;
        Sqrt "sqrt" 1 FAST;
        Canonicalize "canonicalize" 1 FAST;
        Fma "fma" 3 FAST;
        FMulAdd "fmuladd" 3 FAST;
    }
    Compare {
        ICmp(Predicate) "icmp" 2 SAMESIGN;
        FCmp(FloatPredicate) "fcmp" 2 FAST;
        IsFpClass(FloatClasses) "is.fpclass" 1 NONE;
    }
    ThreeWay {
        UCmp "ucmp" 2 NONE;
        SCmp "scmp" 2 NONE;
    }
    Overflow {
        UAddOverflow "uadd.overflow" 2 NONE;
        SAddOverflow "sadd.overflow" 2 NONE;
        USubOverflow "usub.overflow" 2 NONE;
        SSubOverflow "ssub.overflow" 2 NONE;
        UMulOverflow "umul.overflow" 2 NONE;
        SMulOverflow "smul.overflow" 2 NONE;
    }
    Cast {
        Trunc "trunc" 1 NO_WRAP;
        ZExt "zext" 1 NNEG;
        SExt "sext" 1 NONE;
        FPTrunc "fptrunc" 1 FAST;
        FPExt "fpext" 1 FAST;
        FPToUI "fptoui" 1 NONE;
        FPToSI "fptosi" 1 NONE;
        UIToFP "uitofp" 1 NNEG;
        SIToFP "sitofp" 1 NONE;
        PtrToInt "ptrtoint" 1 NONE;
        PtrToAddr "ptrtoaddr" 1 NONE;
        IntToPtr "inttoptr" 1 NONE;
        BitCast "bitcast" 1 NONE;
        AddrSpaceCast "addrspacecast" 1 NONE;
    }
    Select {
        Select "select" 3 FAST;
    }
    Checked {
        UAddChecked "uadd.with.overflow" 2 NONE;
        SAddChecked "sadd.with.overflow" 2 NONE;
        USubChecked "usub.with.overflow" 2 NONE;
        SSubChecked "ssub.with.overflow" 2 NONE;
        UMulChecked "umul.with.overflow" 2 NONE;
        SMulChecked "smul.with.overflow" 2 NONE;
    }
    Reduction {
        ReduceAdd "vector.reduce.add" 1 NONE;
        ReduceMul "vector.reduce.mul" 1 NONE;
        ReduceAnd "vector.reduce.and" 1 NONE;
        ReduceOr "vector.reduce.or" 1 NONE;
        ReduceXor "vector.reduce.xor" 1 NONE;
        ReduceUMin "vector.reduce.umin" 1 NONE;
        ReduceUMax "vector.reduce.umax" 1 NONE;
        ReduceSMin "vector.reduce.smin" 1 NONE;
        ReduceSMax "vector.reduce.smax" 1 NONE;
    }
    Structure {
        Gep(Type) "getelementptr" 0 ADDRESS;
        ExtractValue(Path) "extractvalue" 1 NONE;
        InsertValue(Path) "insertvalue" 2 NONE;
        ExtractElement "extractelement" 2 NONE;
        InsertElement "insertelement" 3 NONE;
        ShuffleVector "shufflevector" 3 NONE;
    }
    Freeze {
        Freeze "freeze" 1 NONE;
    }
    Phi {
        Phi "phi" 0 FAST;
    }
    Leaf {
        Param(u32) "parameter" 0 NONE;
        Constant(u32) "constant" 0 NONE;
    }
    Effect {
        Alloca(Type) "alloca" 0 NONE;
        Load "load" 1 NONE;
        Store "store" 2 NONE;
        Call "call" 0 FAST;
        Fence "fence" 0 NONE;
        CmpXchg "cmpxchg" 3 NONE;
        AtomicRmw "atomicrmw" 2 NONE;
        VaArg "va_arg" 1 NONE;
        LandingPad "landingpad" 0 NONE;
        CatchPad "catchpad" 0 NONE;
        CleanupPad "cleanuppad" 0 NONE;
    }
    Terminator {
        Ret "ret" 0 NONE;
        Br "br" 0 NONE;
        Switch "switch" 0 NONE;
        IndirectBr "indirectbr" 1 NONE;
        Invoke "invoke" 0 NONE;
        CallBr "callbr" 0 NONE;
        Resume "resume" 1 NONE;
        CatchSwitch "catchswitch" 1 NONE;
        CatchRet "catchret" 1 NONE;
        CleanupRet "cleanupret" 1 NONE;
        Unreachable "unreachable" 0 NONE;
    }
}

/// Most comparisons are with a plain operator, and come down to one instruction once this is inlined.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        discriminant(self) == discriminant(other) && (!other.has_payload() || self.has_payload_of(*other))
    }

    #[inline(always)]
    #[expect(clippy::partialeq_ne_impl, reason = "the default one is not inlined")]
    fn ne(&self, other: &Op) -> bool {
        !self.eq(other)
    }
}

impl Op {
    pub const COUNT: usize = Op::TABLE.len();

    fn has_payload_of(self, other: Op) -> bool {
        use Op::*;
        match (self, other) {
            (ICmp(a), ICmp(b)) => a == b,
            (Gep(a), Gep(b)) => a == b,
            _ => self.cmp(&other).is_eq(),
        }
    }

    /// The name of each row of the table.
    pub fn names() -> impl Iterator<Item = &'static str> {
        Op::TABLE.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        Op::TABLE[self.index()].0
    }

    /// What follows `llvm.` in the name of an intrinsic. One shares that with a cast.
    pub fn intrinsic_name(self) -> &'static str {
        if self == Op::FTrunc { "trunc" } else { self.name() }
    }

    pub fn arity(self) -> usize {
        Op::arity_of_row(self.index())
    }

    pub fn arity_of_row(row: usize) -> usize {
        Op::TABLE[row].1
    }

    /// The flags it may carry. `select`, `phi` and `call` carry theirs on floats only.
    pub fn flags(self) -> Flags {
        Op::TABLE[self.index()].2
    }

    /// Whether it only computes a result from its operands. A division is pure, though it may trap.
    pub fn is_pure(self) -> bool {
        self.family() < Family::Phi
    }

    /// Whether each lane of its result depends on that lane of its operands alone.
    /// A `bitcast` is so only where it keeps the number of lanes.
    pub fn is_lanewise(self) -> bool {
        self.family() <= Family::Select
    }

    pub fn is_intrinsic(self) -> bool {
        use Family::*;
        matches!(self.family(), IntegerIntrinsic | FloatIntrinsic | ThreeWay | Checked | Reduction)
            || matches!(self, Op::IsFpClass(_))
    }

    pub fn is_terminator(self) -> bool {
        self.family() == Family::Terminator
    }

    pub fn is_call(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    /// Whether it must come first in its block, after the phis, and be reached by unwinding.
    pub fn is_pad(self) -> bool {
        matches!(self, Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr)
    }

    /// The operator that gives the same result on the two operands exchanged.
    #[inline]
    pub fn commuted(self) -> Option<Op> {
        use Op::*;
        match self {
            ICmp(predicate) => Some(ICmp(predicate.swapped())),
            FCmp(predicate) => Some(FCmp(predicate.swapped())),
            Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | UAddSat | SAddSat | FAdd | FMul
            | UAddOverflow | SAddOverflow | UMulOverflow | SMulOverflow | UAddChecked | SAddChecked
            | UMulChecked | SMulChecked | MinNum | MaxNum | Minimum | Maximum => Some(self),
            _ => None,
        }
    }

    /// The version of LLVM that brought these flags of this operator, if that is after 14.
    pub fn flag_version(self, flags: Flags) -> u32 {
        match self {
            Op::Gep(_) if flags == Flags::INBOUNDS | Flags::NUSW => 0,
            Op::Or | Op::ZExt => 18,
            Op::Gep(_) | Op::Trunc | Op::UIToFP => 19,
            Op::ICmp(_) | Op::FPTrunc | Op::FPExt => 20,
            _ => 0,
        }
    }

    /// The binary operator with which a reduction combines the lanes.
    pub fn reduces_by(self) -> Option<Op> {
        use Op::*;
        match self {
            ReduceAdd => Some(Add),
            ReduceMul => Some(Mul),
            ReduceAnd => Some(And),
            ReduceOr => Some(Or),
            ReduceXor => Some(Xor),
            ReduceUMin => Some(UMin),
            ReduceUMax => Some(UMax),
            ReduceSMin => Some(SMin),
            ReduceSMax => Some(SMax),
            _ => None,
        }
    }

    /// The `Checked` operator of which this is the second field.
    pub fn checked(self) -> Option<Op> {
        use Op::*;
        match self {
            UAddOverflow => Some(UAddChecked),
            SAddOverflow => Some(SAddChecked),
            USubOverflow => Some(USubChecked),
            SSubOverflow => Some(SSubChecked),
            UMulOverflow => Some(UMulChecked),
            SMulOverflow => Some(SMulChecked),
            _ => None,
        }
    }

    /// The `extractvalue` that gives one field of a struct.
    pub fn field(index: u32) -> Op {
        Op::ExtractValue(Path::new(vec![index]))
    }

    /// The operators that give the two fields of a `Checked` operation.
    pub fn fields(self) -> Option<[Op; 2]> {
        use Op::*;
        match self {
            UAddChecked => Some([Add, UAddOverflow]),
            SAddChecked => Some([Add, SAddOverflow]),
            USubChecked => Some([Sub, USubOverflow]),
            SSubChecked => Some([Sub, SSubOverflow]),
            UMulChecked => Some([Mul, UMulOverflow]),
            SMulChecked => Some([Mul, SMulOverflow]),
            _ => None,
        }
    }
}
