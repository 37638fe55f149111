//! Operators on one lane: `semantics` gives the bits, and this adds undef, choices and provenance.

use smallvec::SmallVec;

use super::choice::instance;
use super::value::lane_width;
use super::{Lane, Machine, Provenance, Side, Stop, mix};
use crate::ir::{Attribute, Family, Flags, Int, Op, Predicate, Type};
use crate::semantics::{self, Format, Scalar};

/// Up to this many undef bits in the operands, the source tries every value of them. That covers one undef
/// byte in 256 evaluations.
const MAX_TRIED_BITS: u32 = 8;

/// The flags that allow another formula, with another result.
pub const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

type Lanes = SmallVec<[Lane; 3]>;

impl Machine<'_> {
    /// One lane of `op`. `from` is the type of the last operand and `to` that of the result.
    pub(super) fn lanewise(
        &mut self,
        op: Op,
        flags: Flags,
        from: Type,
        to: Type,
        operands: &[Lane],
    ) -> Result<Lane, Stop> {
        let width = lane_width(self.cx(), to)?;
        if op == Op::Select {
            let picked = self.select(operands[0], operands[1], operands[2]);
            return Ok(self.apply_float_flags(flags, to, picked));
        }
        if op.is_division() && operands.iter().any(|lane| lane.poison) {
            // A poison dividend may be the least integer.
            let worst = [Int::signed_min(width), operands[1].bits];
            if operands[1].defined().is_none() || semantics::is_undefined(op, &worst) {
                return Err(Stop::Undefined("a division by zero or poison, or one that overflows"));
            }
        }
        if operands.iter().any(|lane| lane.poison) {
            return Ok(Lane::poison(width));
        }
        if matches!(op, Op::PtrToInt | Op::IntToPtr | Op::AddrSpaceCast | Op::PtrToAddr) {
            return self.cast_pointer(op, operands[0], width);
        }
        if let (Op::ICmp(predicate), Some(_)) = (op, from.address_space()) {
            return self.compare_pointers(predicate, flags, operands[0], operands[1]);
        }
        let operands: Lanes = operands.iter().map(|&lane| self.forget_provenance(lane)).collect();
        match Scalar::of(from).zip(Scalar::of(to)) {
            Some((Scalar::Int(_), Scalar::Int(_))) => self.integer(op, flags, width, &operands),
            Some((ty, _)) if op == Op::FMulAdd => self.multiply_add(flags, ty, operands),
            Some((from, to)) => self.float(op, flags, from, to, operands),
            None => Err(Stop::Unsupported("arithmetic on `ppc_fp128`")),
        }
    }

    /// Applies `compute` to operands with undef bits. The target picks a value for each. The source
    /// takes the hull of all results, or gives `None` if there are too many.
    pub(super) fn over_undef(
        &mut self,
        operands: &[Lane],
        mut compute: impl FnMut(&mut Self, &[Lane]) -> Result<Lane, Stop>,
    ) -> Result<Option<Lane>, Stop> {
        let open: u32 = operands.iter().map(|lane| lane.undef.count_ones()).sum();
        if open == 0 {
            return compute(self, operands).map(Some);
        }
        if self.side == Side::Target {
            let picked: Lanes = operands.iter().map(|&lane| self.choices.settle(lane)).collect();
            return compute(self, &picked).map(Some);
        }
        if open > MAX_TRIED_BITS {
            return Ok(None);
        }
        self.steps += 1 << open >> 2;
        let mut hull = None::<Lane>;
        for mut flips in 0..1u128 << open {
            let pick = |&lane: &Lane| {
                let picked = instance(lane, flips);
                flips >>= lane.undef.count_ones();
                picked
            };
            let result = compute(self, &operands.iter().map(pick).collect::<Lanes>())?;
            hull = Some(hull.map_or(result, |hull| hull.hull(result)));
        }
        Ok(hull)
    }

    /// A lane as a plain number. Where a stack slot lies is a choice.
    pub(super) fn forget_provenance(&mut self, lane: Lane) -> Lane {
        let number = Lane { provenance: Provenance::Any, ..lane };
        if lane.is_local() { self.choices.among(number, Lane::undef(lane.width())) } else { number }
    }

    fn select(&mut self, condition: Lane, then: Lane, otherwise: Lane) -> Lane {
        let condition = if self.side == Side::Target { self.choices.settle(condition) } else { condition };
        match condition.defined() {
            Some(bit) if bit.is_one() => then,
            Some(_) => otherwise,
            None => then.hull(otherwise).poisoned_if(condition.poison),
        }
    }

    fn integer(&mut self, op: Op, flags: Flags, width: u32, operands: &[Lane]) -> Result<Lane, Stop> {
        if let Some(exact) = move_undef_bits(op, flags, width, operands) {
            return Ok(exact);
        }
        if op.is_division() && (operands[1].bits & !operands[1].undef).is_zero() {
            return Err(Stop::Undefined("a division by zero or undef"));
        }
        let exact = self.over_undef(operands, |_, operands| {
            let bits: SmallVec<[Int; 3]> = operands.iter().map(|lane| lane.bits).collect();
            if op.is_division() && semantics::is_undefined(op, &bits) {
                return Err(Stop::Undefined("a division that overflows"));
            }
            Ok(Lane::new(semantics::evaluate(op, &bits, width))
                .poisoned_if(semantics::is_poison(op, flags, &bits, width)))
        })?;
        exact.map_or_else(|| bound_undef_bits(op, flags, width, operands), Ok)
    }

    fn cast_pointer(&mut self, op: Op, lane: Lane, width: u32) -> Result<Lane, Stop> {
        if matches!(op, Op::AddrSpaceCast | Op::PtrToAddr) {
            self.doubt("what a cast between address spaces gives is up to the target");
            if lane.bits.is_zero() {
                self.ledger.duty(op, "what a cast between address spaces makes of null");
            }
        }
        let has_object = !matches!(lane.provenance, Provenance::Any) && !lane.bits.is_zero();
        if op == Op::PtrToInt && has_object && self.locate(lane, 0).is_err() {
            self.doubt("a pointer outside its object is made an integer");
        }
        let lane = if lane.width() == width { lane } else { self.forget_provenance(lane) };
        let lane = Lane { bits: lane.bits.zext(width), undef: lane.undef.zext(width), ..lane };
        Ok(if op == Op::IntToPtr { lane.as_pointer() } else { lane })
    }

    fn compare_pointers(
        &mut self,
        predicate: Predicate,
        flags: Flags,
        a: Lane,
        b: Lane,
    ) -> Result<Lane, Stop> {
        let result = self.integer(Op::ICmp(predicate), flags, 1, &[a, b])?;
        if !a.is_local() && !b.is_local() {
            return Ok(result);
        }
        let inside = |machine: &mut Self, pointer: Lane, size| {
            let located = machine.locate(pointer, size);
            pointer.bits.is_zero() || located.is_ok_and(|place| machine.contents(place.object).alive)
        };
        let fixed = match (a.provenance == b.provenance, predicate.is_equality()) {
            _ if !flags.is_empty() => false,
            (true, true) => true,
            (true, false) => !predicate.is_signed() && inside(self, a, 0) && inside(self, b, 0),
            (false, true) => inside(self, a, 1) && inside(self, b, 1),
            (false, false) => false,
        };
        Ok(if fixed {
            result
        } else {
            self.choices.among(result, Lane::undef(1).poisoned_if(!flags.is_empty()))
        })
    }

    /// What fast-math flags make of a value that only passes through a `select`, `phi` or `call`.
    pub(super) fn apply_float_flags_to_all(&mut self, flags: Flags, ty: Type, value: &mut [Lane]) {
        for lane in value {
            *lane = self.apply_float_flags(flags, ty, *lane);
        }
    }

    fn apply_float_flags(&mut self, flags: Flags, ty: Type, lane: Lane) -> Lane {
        if flags.is_empty() {
            return lane;
        }
        let Some(format) = ty.float().and_then(Format::of) else { return lane };
        let is_nan = flags.contains(Flags::NNAN) && format.is_nan(lane.bits).is_one();
        let is_infinite = flags.contains(Flags::NINF) && format.is_infinite(lane.bits).is_one();
        let might_be =
            self.side == Side::Source && lane.has_undef() && flags.intersects(Flags::NNAN | Flags::NINF);
        self.free_zero_sign(flags, format, lane).poisoned_if(is_nan || is_infinite || might_be)
    }

    fn free_zero_sign(&mut self, flags: Flags, format: Format, lane: Lane) -> Lane {
        if !flags.contains(Flags::NSZ) || format.is_zero(lane.bits & !lane.undef).is_zero() {
            return lane;
        }
        let free = lane.loosened(Int::signed_min(lane.width()));
        match self.side {
            _ if !lane.has_undef() => self.choices.settle(free),
            Side::Source => free,
            Side::Target => lane,
        }
    }

    fn float(
        &mut self,
        op: Op,
        flags: Flags,
        from: Scalar,
        to: Scalar,
        mut operands: Lanes,
    ) -> Result<Lane, Stop> {
        if let Some(format) = from.format()
            && op.family() != Family::Compare
        {
            operands.iter_mut().for_each(|lane| *lane = self.free_zero_sign(flags, format, *lane));
        }
        let rewritable = flags.intersects(REWRITING) && self.side == Side::Source;
        let exact = self.over_undef(&operands, |machine, operands| {
            let bits: SmallVec<[Int; 3]> = operands.iter().map(|lane| lane.bits).collect();
            if !bits.iter().all(|&bits| from.is_canonical(bits)) {
                return Err(Stop::Exotic("an `x86_fp80` that is no number"));
            }
            if matches!(op, Op::MinNum | Op::MaxNum) && bits.iter().any(|&bits| signals(from, bits)) {
                machine.doubt("`minnum` and `maxnum` may or may not pass over a NaN that signals");
            }
            let result = semantics::compute_float(op, from, to, &bits);
            let rounds = semantics::chooses_nan(op) && !is_plainly_exact(op, from, to, &bits, result);
            machine.record_arithmetic(op, flags, [from, to], &bits, result);
            machine.rounded |= rounds;
            machine.rewritable |= rewritable;
            let lane = match to.format() {
                Some(format) if semantics::chooses_nan(op) && format.is_nan(result).is_one() => {
                    machine.choose_nan(op, format, from, &bits)
                }
                Some(format) => machine.free_zero_sign(flags, format, Lane::new(result)),
                None => Lane::new(result),
            };
            Ok(lane.poisoned_if(semantics::float_poison(op, flags, from, to, &bits).is_one()))
        })?;
        let may_be_poison = !flags.is_empty() || semantics::is_poison_source(op);
        let result = exact.unwrap_or(Lane::undef(to.width()).poisoned_if(may_be_poison));
        // Another formula may give a zero of the other sign even where nothing is rounded.
        let zero = to.format().is_some_and(|format| format.is_zero(result.bits).is_one());
        let signless = result.loosened(Int::signed_min(to.width()));
        Ok(if rewritable && zero { self.choices.among(result, signless) } else { result })
    }

    /// Whether `fmuladd` fuses is a choice.
    fn multiply_add(&mut self, flags: Flags, ty: Scalar, operands: Lanes) -> Result<Lane, Stop> {
        let product = self.float(Op::FMul, flags, ty, ty, operands[..2].into())?;
        let unfused = self.float(Op::FAdd, flags, ty, ty, [product, operands[2]][..].into())?;
        let fused = self.float(Op::Fma, flags, ty, ty, operands)?;
        if fused == unfused {
            return Ok(fused);
        }
        let rounds = self.choices.settle(Lane::undef(1));
        Ok(self.select(rounds, unfused.poisoned_if(product.poison), fused))
    }

    /// Notes the licences that an operator takes, and the subnormals that its function may flush.
    fn record_arithmetic(
        &mut self,
        op: Op,
        flags: Flags,
        [from, to]: [Scalar; 2],
        operands: &[Int],
        result: Int,
    ) {
        if semantics::chooses_nan(op) && to.format().is_some_and(|format| format.is_nan(result).is_zero()) {
            let magnitude = result & Int::signed_max(result.width());
            for flag in flags & REWRITING {
                self.ledger.claim((flag, magnitude), "new arithmetic under fast-math flags");
            }
        }
        let is_subnormal = |ty: Scalar, bits: Int| {
            let magnitude = bits & Int::signed_max(bits.width());
            ty.format().is_some_and(|format| !magnitude.is_zero() && magnitude < format.least_normal())
        };
        let flushes = |attribute: &Attribute| match attribute {
            Attribute::Pair(key, Some(modes)) if key.starts_with("denormal-fp-math") => {
                modes.split(',').any(|mode| mode != "ieee")
            }
            _ => attribute.keyword() == "denormal_fpenv",
        };
        if !matches!(op, Op::FNeg | Op::FAbs | Op::CopySign | Op::IsFpClass(_))
            && (is_subnormal(to, result) || operands.iter().any(|&bits| is_subnormal(from, bits)))
            && self.cx().expand(&self.signature().attributes).any(flushes)
        {
            const FLUSHED: &str = "a change to arithmetic on subnormals, which may be flushed";
            let key = (op, operands.iter().fold(0, |sum, &bits| mix(bits).wrapping_add(sum)));
            self.ledger.claim(key, FLUSHED);
            self.ledger.duty(key, FLUSHED);
        }
    }

    /// The target gives the preferred NaN, of either sign. The source may also keep a payload.
    fn choose_nan(&mut self, op: Op, format: Format, from: Scalar, operands: &[Int]) -> Lane {
        if let Some((choice, from)) = self.choices.nan().zip(from.format()) {
            return Lane::new(semantics::choose_nan(op, from, format, operands, choice));
        }
        let width = format.width();
        let preferred = self.choices.settle(Lane::new(format.nan()).loosened(Int::signed_min(width)));
        let signals = op != Op::Canonicalize && operands.iter().any(|&bits| signals(from, bits));
        let payload = Int::low_mask(width, format.fraction_width() - u32::from(!signals));
        self.choices.among(preferred, preferred.loosened(payload))
    }
}

/// The operator of this name, if it makes one value of type `ty` from two.
pub fn combiner(name: &str, ty: Type) -> Option<Op> {
    let suits = |op: Op| match op.family() {
        Family::Integer | Family::IntegerIntrinsic => ty.int_width().is_some(),
        Family::Float | Family::FloatIntrinsic => ty.float().is_some(),
        _ => false,
    };
    Op::from_name(name).filter(|&op| op.arity() == 2 && suits(op))
}

fn signals(ty: Scalar, bits: Int) -> bool {
    ty.format().is_some_and(|format| format.is_nan(bits).is_one() && bits & format.nan() != format.nan())
}

/// Whether this is a sum or product of small whole numbers, which every equal formula gets right.
fn is_plainly_exact(op: Op, from: Scalar, to: Scalar, operands: &[Int], result: Int) -> bool {
    let small = |scalar: Scalar, bits: Int| {
        scalar.format().is_some_and(|format| {
            let value = format.approximate(bits);
            let limit = 2f64.powi(format.fraction_width().min(52) as i32);
            value.fract() == 0.0 && value.abs() < limit && format.exactly(value) == Some(bits)
        })
    };
    matches!(op, Op::FAdd | Op::FSub | Op::FMul)
        && operands.iter().all(|&bits| small(from, bits))
        && small(to, result)
}

/// The exact result of an operator that treats each undef bit on its own, if there are any.
fn move_undef_bits(op: Op, flags: Flags, width: u32, operands: &[Lane]) -> Option<Lane> {
    let (a, b) = (operands[0], *operands.last()?);
    if !flags.is_empty() || !a.has_undef() && !b.has_undef() {
        return None;
    }
    let bits: SmallVec<[Int; 3]> = operands.iter().map(|lane| lane.bits).collect();
    let undef = match op {
        Op::And => (a.undef | b.undef) & (a.bits | a.undef) & (b.bits | b.undef),
        Op::Or => (a.undef | b.undef) & (!a.bits | a.undef) & (!b.bits | b.undef),
        Op::Xor => a.undef | b.undef,
        Op::Trunc | Op::ZExt | Op::BSwap | Op::BitReverse => semantics::evaluate(op, &[a.undef], width),
        Op::Shl | Op::LShr if b.defined()?.shift_amount() < width => {
            semantics::evaluate(op, &[a.undef, b.bits], width)
        }
        Op::Add | Op::Sub if a.undef.is_all_ones() || b.undef.is_all_ones() => Int::all_ones(width),
        _ => return None,
    };
    Some(Lane::new(semantics::evaluate(op, &bits, width)).loosened(undef))
}

/// A lane that holds every result of an operator on operands with many undef bits.
fn bound_undef_bits(op: Op, flags: Flags, width: u32, operands: &[Lane]) -> Result<Lane, Stop> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let fixed = |lane: Lane| lane.undef.trailing_zeros();
    let zeros = |lane: Lane| (lane.bits | lane.undef).trailing_zeros();
    let low_bits = match op {
        Op::SDiv | Op::SRem if (b.bits | b.undef).is_all_ones() => {
            return Err(Stop::Undefined("a division that may overflow"));
        }
        _ if !flags.is_empty() => return Ok(Lane::poison(width)),
        _ if op.is_shift() && (b.bits | b.undef).shift_amount() >= width => return Ok(Lane::poison(width)),
        Op::Add | Op::Sub => fixed(a).min(fixed(b)),
        Op::Mul => (fixed(a) + zeros(b)).min(fixed(b) + zeros(a)),
        _ => return Ok(Lane::undef(width)),
    };
    Ok(Lane::new(semantics::evaluate(op, &[a.bits, b.bits], width)).loosened(!Int::low_mask(width, low_bits)))
}
