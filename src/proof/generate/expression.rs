//! Trees of pure operators.

use super::{Generator, LaneType, Theme, Ty};
use crate::ir::{Flags, FloatClasses, FloatPredicate, Int, Op, Predicate};

const SUMS: &[Op] = &[Op::Add, Op::Add, Op::Add, Op::Sub, Op::Sub, Op::Mul, Op::Mul, Op::Shl];
const BITS: &[Op] = &[Op::And, Op::And, Op::Or, Op::Or, Op::Xor, Op::Xor, Op::Shl, Op::LShr, Op::AShr];
const DIVISIONS: &[Op] = &[Op::UDiv, Op::SDiv, Op::URem, Op::SRem];
const EXTREMES: &[Op] = &[Op::UMin, Op::UMax, Op::SMin, Op::SMax];
const RARE: &[Op] = {
    use Op::*;
    &[Abs, Abs, CtPop, Ctlz, Cttz, BSwap, BitReverse, FShl, FShr, UAddSat, USubSat, SAddSat, SSubSat]
};
const CHECKED: &[Op] = {
    use Op::*;
    &[UAddChecked, SAddChecked, USubChecked, SSubChecked, UMulChecked, SMulChecked]
};
const RARE_FLOATS: &[Op] = {
    use Op::*;
    &[
        MinNum,
        MaxNum,
        Minimum,
        Maximum,
        Floor,
        Ceil,
        FTrunc,
        Round,
        RoundEven,
        Rint,
        NearbyInt,
        Sqrt,
        Fma,
        FMulAdd,
        Canonicalize,
    ]
};
const REDUCTIONS: &[Op] = {
    use Op::*;
    &[ReduceAdd, ReduceMul, ReduceAnd, ReduceOr, ReduceXor, ReduceUMin, ReduceUMax, ReduceSMin, ReduceSMax]
};
const FLOATS: &[Op] = {
    use Op::*;
    &[FAdd, FAdd, FAdd, FSub, FSub, FMul, FMul, FMul, FDiv, FRem, FNeg, FNeg, FAbs, CopySign]
};

impl Generator<'_> {
    /// An operand: a value that exists, a constant, or a new tree of at most this depth.
    pub(super) fn value(&mut self, ty: Ty, depth: u32) -> String {
        if depth > 0 && self.chance(65) {
            return self.compute(ty, depth - 1);
        }
        match self.existing(ty) {
            Some(name) if self.chance(93) => name,
            None if depth > 0 || self.chance(60) => self.convert(ty, 0),
            _ => self.constant(ty),
        }
    }

    /// A value from the pool, most likely one of the first or the latest.
    pub(super) fn existing(&mut self, ty: Ty) -> Option<String> {
        let mut names = self.pooled(ty);
        if self.rng.bool() {
            names.reverse();
        }
        names.truncate(if self.rng.u8(..4) == 0 { usize::MAX } else { 3 });
        self.rng.choice(names)
    }

    /// The values of this type in the pool, the latest last.
    pub(super) fn pooled(&self, ty: Ty) -> Vec<String> {
        self.pool.iter().filter(|(found, _)| *found == ty).map(|(_, name)| name.clone()).collect()
    }

    fn second_operand(&mut self, ty: Ty, depth: u32) -> String {
        if self.chance(40) { self.constant(ty) } else { self.value(ty, depth) }
    }

    /// A new instruction.
    pub(super) fn compute(&mut self, ty: Ty, depth: u32) -> String {
        let selects = if self.plan.theme == Theme::Comparisons { 25 } else { 8 };
        let casts = match self.plan.theme {
            Theme::Casts | Theme::Webs => 45,
            Theme::Sums | Theme::Bits => 4,
            _ => 12,
        };
        match ty.kind {
            LaneType::Pointer(_) if self.plan.theme == Theme::Pointers => self.flow(1),
            _ if self.chance(selects) => self.select(ty, depth),
            _ if self.chance(2) => {
                let operand = self.value(ty, depth);
                self.define(ty, format_args!("freeze {ty} {operand}"))
            }
            _ if self.may_load(ty) && self.chance(35) => self.load(ty),
            _ if self.chance(2) => self.call_for(ty),
            _ if self.main.lanes > 0 && !ty.is_pointer() && self.chance(12) => self.rearrange(ty, depth),
            _ if self.chance(1) => self.through_aggregate(ty, depth),
            LaneType::Pointer(_) => self.address(depth),
            LaneType::Int(1) if self.main.width() > 1 && self.chance(65) => self.compare(ty, depth),
            _ if self.chance(casts) => self.convert(ty, depth),
            LaneType::Float(_) if self.avoids_floats || self.chance(4) => self.through_bits(ty, depth),
            LaneType::Int(_) if self.chance(2) => self.checked(ty, 0, depth),
            LaneType::Int(2..) if self.chance(2) => self.three_way(ty, depth),
            LaneType::Int(_) | LaneType::Float(_) => {
                let op = self.some_operator(ty);
                let operands = self.operands(op, ty, depth);
                self.apply(op, ty, &operands)
            }
        }
    }

    pub(super) fn some_operator(&mut self, ty: Ty) -> Op {
        let (theme, width) = (self.plan.theme, ty.width());
        let families: &[&[Op]] = match theme {
            _ if ty.is_float() && self.chance(15) => &[RARE_FLOATS],
            _ if ty.is_float() => &[FLOATS],
            _ if width == 1 && self.chance(80) => &[&[Op::And, Op::Or, Op::Xor]],
            Theme::Sums if self.chance(85) => &[SUMS],
            Theme::Bits if self.chance(85) => &[BITS],
            _ => &[SUMS, SUMS, SUMS, BITS, BITS, BITS, DIVISIONS, EXTREMES, RARE],
        };
        let family = self.pick(families);
        match self.pick(family) {
            Op::BSwap if width % 16 != 0 => Op::Xor,
            op => op,
        }
    }

    /// Changes the sign of a float, or some other of its bits, as an integer.
    fn through_bits(&mut self, ty: Ty, depth: u32) -> String {
        let (bits, float) = (ty.with(LaneType::Int(ty.width())), self.value(ty, depth));
        let (sign, any) = (Int::signed_min(ty.width()), self.number(ty.width()));
        let (op, mask) = self.pick(&[("and", !sign), ("xor", sign), ("or", sign), ("xor", any)]);
        let before = self.define(bits, format_args!("bitcast {ty} {float} to {bits}"));
        let after = self.define(bits, format_args!("{op} {bits} {before}, {}", bits.splat(mask)));
        self.define(ty, format_args!("bitcast {bits} {after} to {ty}"))
    }

    fn flags_of(&mut self, op: Op) -> String {
        if op.flags() == Flags::FAST {
            if self.plan.theme == Theme::Regions && self.chance(85) {
                return self.pick(&[" reassoc nsz", " reassoc nsz", " reassoc nsz arcp", " fast"]).into();
            }
            let fast = self.pick(&[
                " nsz",
                " nnan",
                " ninf",
                " nnan nsz",
                " nnan ninf",
                " reassoc nsz",
                " reassoc nsz",
                " fast",
            ]);
            return self.maybe(self.flag_chance + self.flag_chance / 2, fast).into();
        }
        let allowed = Flags::KEYWORDS.iter().filter(|(_, flags)| op.flags().contains(*flags));
        self.flags(&allowed.map(|&(keyword, _)| keyword).collect::<Vec<_>>())
    }

    pub(super) fn operands(&mut self, op: Op, ty: Ty, depth: u32) -> Vec<String> {
        let mut operands = vec![self.value(ty, depth)];
        for position in 1..op.arity() {
            let is_amount = op.is_shift() || position == 2 && !ty.is_float();
            operands.push(if is_amount && self.chance(75) {
                self.constant_below(ty, ty.width())
            } else if op.is_division() && self.chance(50) {
                self.constant(ty)
            } else if position == 1 && op.arity() == 3 && self.chance(60) {
                operands[0].clone()
            } else {
                self.second_operand(ty, depth)
            });
        }
        if op.arity() == 2 && self.chance(if op.is_shift() || op.is_division() { 8 } else { 25 }) {
            operands.reverse();
        }
        operands
    }

    /// A new instruction, with flags of its own.
    pub(super) fn apply(&mut self, op: Op, ty: Ty, operands: &[String]) -> String {
        let (name, flags) = (op.intrinsic_name(), self.flags_of(op));
        if !op.is_intrinsic() {
            return self.define(ty, format_args!("{name}{flags} {ty} {}", operands.join(", ")));
        }
        let mut arguments: Vec<(Ty, String)> = operands.iter().map(|operand| (ty, operand.clone())).collect();
        if op.flags() == Flags::EDGE {
            arguments.push((Ty::BOOL, self.chance(self.flag_chance).to_string()));
        }
        let call =
            self.declared_call(&ty.to_string(), &format!("llvm.{name}.{}", ty.suffix()), &arguments, "");
        let promises = self.attributes(ty);
        self.define(ty, format_args!("call{flags} {promises}{call}"))
    }

    /// What follows the word `call`, for a callee that this declares.
    pub(super) fn declared_call(
        &mut self,
        result: &str,
        name: &str,
        arguments: &[(Ty, String)],
        attributes: &str,
    ) -> String {
        let types: Vec<String> = arguments.iter().map(|(ty, _)| ty.to_string()).collect();
        self.declarations.insert(format!("{result} @{name}({}){attributes}", types.join(", ")));
        let arguments: Vec<String> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        format!("{result} @{name}({})", arguments.join(", "))
    }

    /// One field of an operation on `ty` that tells whether it overflowed.
    fn checked(&mut self, ty: Ty, field: usize, depth: u32) -> String {
        let arguments = [(ty, self.value(ty, depth)), (ty, self.second_operand(ty, depth))];
        let (both, name) = (format!("{{ {ty}, {} }}", ty.truth()), self.pick(CHECKED).name());
        let call = self.declared_call(&both, &format!("llvm.{name}.{}", ty.suffix()), &arguments, "");
        let pair = self.temporary(format_args!("call {call}"));
        let fields = [ty, ty.truth()];
        self.define(fields[1 - field], format_args!("extractvalue {both} {pair}, {}", 1 - field));
        self.define(fields[field], format_args!("extractvalue {both} {pair}, {field}"))
    }

    fn three_way(&mut self, ty: Ty, depth: u32) -> String {
        let from = ty.with(self.pick(&[self.other.kind, ty.kind]));
        let arguments = [(from, self.value(from, depth)), (from, self.second_operand(from, depth))];
        let name = format!("llvm.{}.{}.{}", self.pick(&["ucmp", "scmp"]), ty.suffix(), from.suffix());
        let call = self.declared_call(&ty.to_string(), &name, &arguments, "");
        self.define(ty, format_args!("call {call}"))
    }

    fn compare(&mut self, truth: Ty, depth: u32) -> String {
        let kind = match self.some_type() {
            ty if ty.width() == 1 || ty.is_pointer() && truth.lanes > 0 => self.main.kind,
            ty if ty.is_float() && self.avoids_floats => self.main.kind,
            ty => ty.kind,
        };
        let ty = truth.with(kind);
        if matches!(kind, LaneType::Int(_)) && self.chance(3) {
            return self.checked(ty, 1, depth);
        }
        if matches!(kind, LaneType::Float(_)) && self.chance(20) {
            let classes =
                if self.chance(50) { self.float_classes().1 } else { self.rng.u16(..=FloatClasses::ALL) };
            let arguments = [(ty, self.value(ty, depth)), (Ty::int(32), classes.to_string())];
            let call = self.declared_call(
                &truth.to_string(),
                &format!("llvm.is.fpclass.{}", ty.suffix()),
                &arguments,
                "",
            );
            return self.define(truth, format_args!("call {call}"));
        }
        let (a, b) = (
            self.value(ty, depth),
            if self.chance(30) { self.constant(ty) } else { self.second_operand(ty, depth) },
        );
        let (op, predicate) = if matches!(kind, LaneType::Float(_)) {
            let predicate = FloatPredicate(self.rng.u8(..16));
            (Op::FCmp(predicate), predicate.name())
        } else {
            let is_unordered = ty.is_pointer() && self.plan.null_is_valid;
            let choices = if is_unordered || self.chance(30) { 2 } else { Predicate::ALL.len() };
            let predicate = self.pick(&Predicate::ALL[..choices]);
            (Op::ICmp(predicate), predicate.name())
        };
        let flags =
            if !self.plan.null_is_valid && self.chance(40) { self.flags_of(op) } else { String::new() };
        self.define(truth, format_args!("{}{flags} {predicate} {ty} {a}, {b}", op.name()))
    }

    fn select(&mut self, ty: Ty, depth: u32) -> String {
        let truth = if self.chance(75) { ty.truth() } else { Ty::BOOL };
        let condition = self
            .value(truth, depth + u32::from(self.pool.iter().all(|(found, _)| *found != truth)).min(depth));
        let mut arms = [self.value(ty, depth), self.second_operand(ty, depth)];
        self.rng.shuffle(&mut arms);
        let flags =
            if matches!(ty.kind, LaneType::Float(_)) { self.flags_of(Op::Select) } else { String::new() };
        self.define(ty, format_args!("select{flags} {truth} {condition}, {ty} {}, {ty} {}", arms[0], arms[1]))
    }

    /// A cast to `ty`. At depth 0 it takes a value that exists, or gives up and is a constant.
    fn convert(&mut self, ty: Ty, depth: u32) -> String {
        let theme = self.plan.theme;
        let from = match theme {
            Theme::Webs if self.chance(85) => self.look_alike(ty),
            Theme::Floats | Theme::Everything if self.chance(15) => self.look_alike(ty),
            Theme::Floats if self.chance(15) => ty.with(LaneType::Float(self.pick(&[16, 32, 64]))),
            Theme::Floats | Theme::Everything if self.chance(40) => ty.with(self.float.kind),
            Theme::Memory | Theme::Everything if ty.lanes == 0 && self.chance(15) => Ty::POINTER,
            _ if ty.kind != self.main.kind && self.chance(80) => ty.with(self.main.kind),
            _ => ty.with(self.pick(&[self.other.kind, self.other.kind, LaneType::Int(1)])),
        };
        let signed = self.rng.bool();
        let op = match (from.kind, ty.kind) {
            _ if from == ty => None,
            _ if self.avoids_floats && from.bits() != ty.bits() && (from.is_float() || ty.is_float()) => None,
            (LaneType::Pointer(_), LaneType::Int(_)) => Some(Op::PtrToInt),
            (LaneType::Pointer(_), _) | (_, LaneType::Pointer(_)) => None,
            _ if from.bits() == ty.bits()
                && (from.lanes != ty.lanes || self.plan.theme == Theme::Webs || signed) =>
            {
                Some(Op::BitCast)
            }
            (LaneType::Int(a), LaneType::Int(b)) if a > b => Some(Op::Trunc),
            (LaneType::Int(_), LaneType::Int(_)) => Some(if signed { Op::SExt } else { Op::ZExt }),
            (LaneType::Float(a), LaneType::Float(b)) => Some(if a > b { Op::FPTrunc } else { Op::FPExt }),
            (LaneType::Int(_), _) => Some(if self.rng.bool() { Op::SIToFP } else { Op::UIToFP }),
            (LaneType::Float(_), _) => Some(if self.rng.bool() { Op::FPToSI } else { Op::FPToUI }),
        };
        let operand =
            op.and_then(|_| if depth > 0 { Some(self.value(from, depth)) } else { self.existing(from) });
        let Some((op, operand)) = op.zip(operand) else {
            return self.existing(ty).unwrap_or_else(|| self.constant(ty));
        };
        let flags = self.flags_of(op);
        self.define(ty, format_args!("{}{flags} {from} {operand} to {ty}", op.name()))
    }

    /// Moves lanes into, out of or between vectors.
    fn rearrange(&mut self, ty: Ty, depth: u32) -> String {
        let (vector, index) =
            (Ty { lanes: if ty.lanes > 0 { ty.lanes } else { self.main.lanes }, ..ty }, Ty::int(32));
        let (whole, at) = (self.value(vector, depth), self.constant_below(index, vector.lanes));
        if ty.lanes == 0 && !ty.is_float() && self.chance(25) {
            let name = format!("llvm.{}.{}", self.pick(REDUCTIONS).name(), vector.suffix());
            let call = self.declared_call(&ty.to_string(), &name, &[(vector, whole)], "");
            self.define(ty, format_args!("call {call}"))
        } else if ty.lanes == 0 {
            self.define(ty, format_args!("extractelement {vector} {whole}, i32 {at}"))
        } else if self.rng.bool() {
            let part = self.value(ty.scalar(), depth);
            self.define(ty, format_args!("insertelement {ty} {whole}, {} {part}, i32 {at}", ty.scalar()))
        } else {
            let (other, selectors) = (self.second_operand(ty, depth), ty.with(index.kind));
            let mask = self.constant_below(selectors, 2 * ty.lanes);
            self.define(ty, format_args!("shufflevector {ty} {whole}, {ty} {other}, {selectors} {mask}"))
        }
    }

    fn through_aggregate(&mut self, ty: Ty, depth: u32) -> String {
        let pair = format!("{{ {ty}, {ty} }}");
        let mut whole = self.pick(&["poison", "undef", "zeroinitializer"]).to_owned();
        for _ in 0..self.rng.u8(1..4) {
            let (part, field) = (self.value(ty, depth), self.rng.u8(..2));
            whole = self.temporary(format_args!("insertvalue {pair} {whole}, {ty} {part}, {field}"));
        }
        let field = self.rng.u8(..2);
        self.define(ty, format_args!("extractvalue {pair} {whole}, {field}"))
    }
}
