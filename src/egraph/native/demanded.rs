//! Drops the work that a tree spends on bits that its root does not look at.
//!
//! The root keeps every bit, so these are identities. The simpler operands get classes of their own.

use egg::Id;

use super::search::Search;
use crate::ir::{Int, Op, Predicate, Type, Value};

/// How many operators below the root are simplified. The tree is read again at each of its operators.
const DEPTH: u32 = 6;

pub fn simplify(search: &mut Search, root: Value) -> Option<()> {
    let func = search.func;
    let (op, operands) = (func[root].op, func.operands(root));
    if !operands.iter().any(|&operand| func[operand].op.is_lanewise()) {
        return None;
    }
    let width = func[operands[0]].ty.int_width()?;
    let class = match op {
        Op::ICmp(predicate) => {
            let mask = deciding_bits(predicate, func.int(operands[1])?)?;
            let sides = [agreeing(search, operands[0], mask, DEPTH)?, search.class(operands[1])];
            search.graph.binary(op, sides[0], sides[1])
        }
        _ => rebuilt(search, root, Int::all_ones(func[root].ty.int_width().unwrap_or(width)), DEPTH)?,
    };
    search.equals(class)
}

/// The bits of `x` that decide `x predicate bound`, if some do not.
fn deciding_bits(predicate: Predicate, bound: Int) -> Option<Int> {
    let ignored = match predicate {
        Predicate::Ult | Predicate::Slt => bound.trailing_zeros(),
        Predicate::Ugt | Predicate::Sgt => (!bound).trailing_zeros(),
        _ => 0,
    };
    (ignored > 0).then(|| !Int::low_mask(bound.width(), ignored.min(bound.width() - 1)))
}

/// A simpler class that agrees with `value` on `mask`, if there is one.
fn agreeing(search: &mut Search, value: Value, mask: Int, depth: u32) -> Option<Id> {
    let func = search.func;
    if depth == 0 || !func[value].op.is_lanewise() {
        return None;
    }
    let fact = search.fact(value);
    if (mask & !(fact.zeros() | fact.ones())).is_zero() {
        return Some(search.graph.add_int(func[value].ty, fact.ones() & mask));
    }
    if let Some(operand) = passed_through(search, value, mask) {
        return agreeing(search, operand, mask, depth - 1).or_else(|| Some(search.class(operand)));
    }
    if func.use_count(value) == 1 { rebuilt(search, value, mask, depth - 1) } else { None }
}

/// The value further down that has the same bits on `mask`.
fn passed_through(search: &mut Search, value: Value, mask: Int) -> Option<Value> {
    let func = search.func;
    let (op, operands) = (func[value].op, func.operands(value));
    if let (Op::ZExt | Op::SExt, &[narrow]) = (op, operands) {
        let (Op::Trunc, &[wide]) = (func[narrow].op, func.operands(narrow)) else { return None };
        return (func[wide].ty == func[value].ty && mask.lshr(func[narrow].ty.int_width()?).is_zero())
            .then_some(wide);
    }
    let (Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub, &[a, b]) = (op, operands) else { return None };
    let orders = [(a, b), (b, a)].into_iter().take(if op == Op::Sub { 1 } else { 2 });
    let mut is_idle = |&(kept, other): &(Value, Value)| {
        let (kept, other) = (search.fact(kept), search.fact(other));
        let changed = match op {
            Op::And => mask & !(other.ones() | kept.zeros()),
            Op::Or => mask & !(other.zeros() | kept.ones()),
            Op::Xor => mask & !other.zeros(),
            _ => and_below(mask) & !other.zeros(),
        };
        changed.is_zero()
    };
    orders.into_iter().find(&mut is_idle).map(|(kept, _)| kept)
}

/// `value` with simpler operands, or with a simpler operator.
fn rebuilt(search: &mut Search, value: Value, mask: Int, depth: u32) -> Option<Id> {
    let func = search.func;
    let (mut op, ty, operands, width) = (func[value].op, func[value].ty, func.operands(value), mask.width());
    let constant = operands.last().and_then(|&last| func.int(last));
    let amount = constant.map(Int::shift_amount).filter(|&amount| amount < width);
    if op.is_shift()
        && let Some(single) = amount.and_then(|amount| as_one_shift(search, value, amount, mask))
    {
        return Some(single);
    }
    let masks = match op {
        Op::And => [Some(constant.map_or(mask, |constant| mask & constant)), Some(mask), None],
        Op::Or => [Some(constant.map_or(mask, |constant| mask & !constant)), Some(mask), None],
        Op::Xor => [Some(mask), Some(mask), None],
        Op::Mul if let Some(factor) = constant => {
            [Some(and_below(mask).lshr(factor.trailing_zeros())), None, None]
        }
        Op::Add | Op::Sub | Op::Mul => [Some(and_below(mask)), Some(and_below(mask)), None],
        Op::Shl => [Some(amount.map_or(and_below(mask), |amount| mask.lshr(amount))), None, None],
        Op::LShr => [Some(mask << amount?), None, None],
        Op::AShr if mask.leading_zeros() >= amount? => {
            op = Op::LShr;
            [Some(mask << amount?), None, None]
        }
        Op::AShr => [Some(mask << amount? | Int::signed_min(width)), None, None],
        Op::Select => [None, Some(mask), Some(mask)],
        Op::Trunc | Op::ZExt | Op::SExt => {
            let from = func[operands[0]].ty.int_width()?;
            op = if op == Op::SExt && mask.lshr(from).is_zero() { Op::ZExt } else { op };
            let sign = if op == Op::SExt { Int::signed_min(from) } else { Int::zero(from) };
            [Some(mask.zext(from) | sign), None, None]
        }
        Op::BSwap | Op::BitReverse => [Some(crate::semantics::evaluate(op, &[mask], width)), None, None],
        _ => return None,
    };
    let mut simpler = [None; 3];
    for ((simpler, &operand), mask) in simpler.iter_mut().zip(operands).zip(masks) {
        *simpler = mask.and_then(|mask| agreeing(search, operand, mask, depth));
    }
    if op == func[value].op && simpler == [None; 3] {
        return None;
    }
    let classes = search.substituted(operands, &simpler);
    Some(search.graph.apply(op, ty, &classes))
}

/// Opposite shifts are one shift but for the bits that they clear or fill.
fn as_one_shift(search: &mut Search, outer: Value, amount: u32, mask: Int) -> Option<Id> {
    let (func, width) = (search.func, mask.width());
    let inner = func.operands(outer)[0];
    let &[source, first] = func.operands(inner) else { return None };
    let first = func.int(first).map(Int::shift_amount).filter(|&first| first < width)?;
    let (up, down, rightward, spoiled) = match (func[inner].op, func[outer].op) {
        (Op::Shl, Op::LShr | Op::AShr) => (first, amount, Op::LShr, !Int::low_mask(width, width - amount)),
        (rightward @ (Op::LShr | Op::AShr), Op::Shl) => {
            (amount, first, rightward, Int::low_mask(width, amount))
        }
        _ => return None,
    };
    if !(mask & spoiled).is_zero() {
        return None;
    }
    let source = search.class(source);
    let distance = Int::new(width, up.abs_diff(down).into());
    Some(search.graph.binary_with(if up > down { Op::Shl } else { rightward }, source, distance))
}

/// These bits and all below them, from which carries come.
fn and_below(mask: Int) -> Int {
    Int::low_mask(mask.width(), mask.width() - mask.leading_zeros())
}

/// Computes the tree under a cast in the cast's own width, where that makes other casts go.
pub fn change_width(search: &mut Search, root: Value) -> Option<()> {
    let func = search.func;
    let (ty, tree) = (func[root].ty, func.operands(root)[0]);
    let (from, to) = (func[tree].ty.int_width()?, ty.int_width()?);
    let resizing = Resizing { ty, kept: from.min(to) };
    if !resizing.passes(search, tree) || resizing.casts_saved(search, tree, DEPTH) < 0 {
        return None;
    }
    let resized = resizing.build(search, tree, DEPTH);
    let spare = Int::new(to, to.saturating_sub(from).into());
    let class = match func[root].op {
        Op::ZExt => search.graph.binary_with(Op::And, resized, Int::low_mask(to, from)),
        Op::SExt => {
            let raised = search.graph.binary_with(Op::Shl, resized, spare);
            search.graph.binary_with(Op::AShr, raised, spare)
        }
        _ => resized,
    };
    search.equals(class)
}

/// Gives values the type `ty`, with their lowest `kept` bits intact.
struct Resizing {
    ty: Type,
    kept: u32,
}

impl Resizing {
    /// Whether the kept bits of `value` follow from those of its operands, by the same operator.
    fn passes(&self, search: &mut Search, value: Value) -> bool {
        let func = search.func;
        let operands = func.operands(value);
        let Some(width) = func[value].ty.int_width() else {
            return false;
        };
        if !func[value].op.is_lanewise() {
            return false;
        }
        let is_narrowing = width > self.kept;
        let fits = |search: &mut Search, at: usize| {
            search.fact(operands[at]).unsigned_max().lshr(self.kept).is_zero()
        };
        let fits_signed =
            |search: &mut Search, at: usize| search.fact(operands[at]).sign_bits() > width - self.kept;
        let is_short =
            |search: &mut Search| search.fact(operands[1]).unsigned_max().unsigned() < self.kept.into();
        match func[value].op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => true,
            Op::Shl => is_short(search) && (is_narrowing || func.int(operands[1]).is_some()),
            Op::LShr => is_narrowing && is_short(search) && fits(search, 0),
            Op::AShr => is_narrowing && is_short(search) && fits_signed(search, 0),
            Op::UDiv | Op::URem | Op::UMin | Op::UMax => is_narrowing && fits(search, 0) && fits(search, 1),
            Op::SMin | Op::SMax => is_narrowing && fits_signed(search, 0) && fits_signed(search, 1),
            _ => false,
        }
    }

    fn is_inner(&self, search: &mut Search, value: Value, depth: u32) -> bool {
        depth > 0 && (depth == DEPTH || search.func.use_count(value) == 1) && self.passes(search, value)
    }

    /// The casts that go from the leaves, less those that must be added there.
    fn casts_saved(&self, search: &mut Search, value: Value, depth: u32) -> i32 {
        let func = search.func;
        let operands = &func.operands(value)[usize::from(func[value].op == Op::Select)..];
        if self.is_inner(search, value, depth) {
            return operands.iter().map(|&operand| self.casts_saved(search, operand, depth - 1)).sum();
        }
        let class = search.class(value);
        match func[value].op {
            Op::ZExt | Op::SExt | Op::Trunc => (func[operands[0]].ty == self.ty).into(),
            _ if search.graph.constant(class).is_some()
                || search.graph.existing(Op::Trunc, self.ty, &[class]).is_some() =>
            {
                0
            }
            _ => -1,
        }
    }

    fn build(&self, search: &mut Search, value: Value, depth: u32) -> Id {
        let func = search.func;
        let (op, operands) = (func[value].op, func.operands(value));
        if self.is_inner(search, value, depth) {
            let mut resize = |(at, &operand): (usize, &Value)| match (op, at) {
                (Op::Select, 0) => search.class(operand),
                _ => self.build(search, operand, depth - 1),
            };
            let operands: Vec<Id> = operands.iter().enumerate().map(&mut resize).collect();
            return search.graph.apply(op, self.ty, &operands);
        }
        let is_cast =
            matches!(op, Op::ZExt | Op::SExt | Op::Trunc) && func[operands[0]].ty.int_width().is_some();
        let source = search.class(if is_cast { operands[0] } else { value });
        search.graph.resize(source, self.ty, if op == Op::SExt { op } else { Op::ZExt })
    }
}
