//! A shuffle that leaves every lane in its place, of two like operations with constants, is one operation.

use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Constant, Family, Flags, Function, Int, Op, Type, Value};

const MAX_LANES: u32 = 64;

/// An operation on `value` and a constant, which has a number in every lane.
#[derive(Clone)]
struct Arm {
    op: Op,
    flags: Flags,
    value: Value,
    lanes: Vec<Int>,
    constant_first: bool,
}

pub fn blend(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, ty) = (site.func, site.func[inst].ty);
    let &[left, right, mask] = func.operands(inst) else { return None };
    let count =
        ty.lanes().filter(|lanes| !lanes.scalable && lanes.count <= MAX_LANES && func[left].ty == ty)?.count;
    let (mask, index_ty) = (func.constant(mask)?, Type::int(32));
    // A lane that the mask leaves poison may come from either side. Before LLVM 17, `undef` gave `undef`.
    let is_free =
        if site.scope.cx.dialect.version < 17 { Constant::is_poison } else { Constant::is_undef_or_poison };
    let side_of = |lane: u32| match mask.element(lane as usize, index_ty)? {
        index if is_free(&index) => Some(0),
        index => [lane, lane + count].iter().position(|&at| index.as_int() == Some(Int::new(32, at.into()))),
    };
    let sides: Vec<usize> = (0..count).map(side_of).collect::<Option<_>>()?;

    let arms = match [left, right].map(|value| Arm::of(func, value, count)) {
        [Some(arm), _] if arm.value == right => [arm.clone(), arm.idle()?],
        [_, Some(arm)] if arm.value == left => [arm.idle()?, arm],
        [Some(a), Some(b)] if a.op == b.op => [a, b],
        [Some(a), Some(b)] => [a.generalized(), b.generalized()],
        _ => return None,
    };
    let [a, b] = &arms;
    if (a.op, a.constant_first) != (b.op, b.constant_first) {
        return None;
    }
    let mut constant = |ty: Type, lane: &dyn Fn(usize, usize) -> Int| {
        let lanes = sides.iter().enumerate().map(|(at, &side)| Constant::bits(ty.scalar(), lane(at, side)));
        site.constant(Constant::aggregate(ty, lanes.collect()))
    };
    let numbers = constant(ty, &|at, side| arms[side].lanes[at]);
    let mask =
        constant(ty.with_scalar(index_ty), &|at, side| Int::new(32, (at + side * count as usize) as u128));
    let value = if a.value == b.value {
        a.value.into()
    } else {
        site.term(Op::ShuffleVector, ty, Flags::empty(), &[a.value.into(), b.value.into(), mask])
    };
    let operands = if a.constant_first { [numbers, value] } else { [value, numbers] };
    Some(site.term(a.op, ty, a.flags & b.flags, &operands))
}

impl Arm {
    fn of(func: &Function, inst: Value, count: u32) -> Option<Arm> {
        let (data, &[a, b]) = (&func[inst], func.operands(inst)) else { return None };
        if !matches!(data.op.family(), Family::Integer | Family::Float) {
            return None;
        }
        let constant_first = func.constant(b).is_none();
        let (value, constant) = if constant_first { (b, func.constant(a)?) } else { (a, func.constant(b)?) };
        let lanes = (0..count as usize).map(|lane| constant.element(lane, data.ty.scalar())?.as_bits());
        let constant_first = constant_first && data.op.commuted().is_none();
        Some(Arm {
            op: data.op,
            flags: data.flags,
            value,
            lanes: lanes.collect::<Option<_>>()?,
            constant_first,
        })
    }

    /// The same operation, leaving its value as it is. That of a float might change a NaN.
    fn idle(&self) -> Option<Arm> {
        let neutral = match self.op {
            _ if self.constant_first => return None,
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => 0,
            Op::Mul | Op::UDiv | Op::SDiv => 1,
            Op::And => -1,
            _ => return None,
        };
        let width = Some(self.lanes[0].width()).filter(|&width| width > 1)?;
        Some(Arm { lanes: vec![Int::from_signed(width, neutral); self.lanes.len()], ..self.clone() })
    }

    /// A shift as a product, and an `or` of disjoint bits as a sum.
    fn generalized(self) -> Arm {
        let power = |amount: &Int| Int::one(amount.width()) << amount.shift_amount();
        match self.op {
            Op::Shl if !self.constant_first => Arm {
                op: Op::Mul,
                flags: self.flags & Flags::NUW,
                lanes: self.lanes.iter().map(power).collect(),
                ..self
            },
            Op::Or if self.flags.contains(Flags::DISJOINT) => {
                Arm { op: Op::Add, flags: Flags::NO_WRAP, ..self }
            }
            _ => self,
        }
    }
}
