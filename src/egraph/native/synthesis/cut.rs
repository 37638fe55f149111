//! Cuts the small terms that are worth a search out of the operands of an instruction.

use smallvec::SmallVec;

use crate::ir::{Constant, ConstantKind, Family, Function, Int, Op, Value};

/// How many instructions are looked at. With three operands each, all their values still fit in a [`Set`].
const EXPLORED: usize = 14;
/// The most instructions of a term. With three operands each, its parts fit in the 32 bits of `Expression::shared`.
const MAX_SIZE: u32 = 9;
/// Guesses combine the leaves in every way, and a decision diagram grows fast with each.
const MAX_LEAVES: u32 = 4;
/// A product or quotient by a constant has diagrams as wide as the constant is large.
const MAX_FACTOR: u128 = 64;

/// Pointers of other widths are left alone.
pub const POINTER_WIDTH: u32 = 64;

/// A set of places in `Cone::values`.
pub type Set = u64;

/// An instruction and the nearest values that it is computed from, constants aside.
pub struct Cone<'a> {
    func: &'a Function,
    /// In the order of discovery, the root first.
    values: SmallVec<[Value; 32]>,
    /// For each value that was looked into, its operands.
    operands: SmallVec<[Set; 32]>,
    /// The values that have one value as several operands.
    doubling: Set,
    /// The operators whose diagrams are small only if there is no second leaf.
    heavy: Set,
    /// The operators that compare or choose.
    testing: Set,
}

/// The instructions of a term, and its leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Cut {
    pub inner: Set,
    pub leaves: Set,
    /// Whether some value is used twice.
    reconverges: bool,
}

impl Cut {
    /// Whether it is about one value, and more than one operation on it and a comparison.
    pub fn is_intricate_test(self) -> bool {
        self.leaves.is_power_of_two() && (self.reconverges || self.inner.count_ones() > 2)
    }
}

fn members(set: Set) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(set), |&rest| Some(rest & rest.wrapping_sub(1)))
        .take_while(|&rest| rest != 0)
        .map(|rest| rest.trailing_zeros() as usize)
}

impl<'a> Cone<'a> {
    /// `None` unless the root and one of its operands can be looked into.
    pub fn new(func: &'a Function, root: Value) -> Option<Cone<'a>> {
        func[root].ty.int_width()?;
        operation(func, root)?.1.iter().find(|&&operand| operation(func, operand).is_some())?;
        let mut cone = Cone {
            func,
            values: SmallVec::from_slice(&[root]),
            operands: SmallVec::new(),
            doubling: 0,
            heavy: 0,
            testing: 0,
        };
        let mut explored = 0;
        while let Some(&value) = cone.values.get(cone.operands.len()) {
            let (bit, mut below) = (1 << cone.operands.len(), 0);
            if let Some((op, operands)) = operation(func, value)
                && explored < EXPLORED
            {
                explored += 1;
                for &operand in operands.iter().filter(|&&operand| uniform(func, operand).is_none()) {
                    let operand = 1 << cone.place(operand);
                    cone.doubling |= if below & operand != 0 { bit } else { 0 };
                    below |= operand;
                }
                cone.heavy |= if cone.is_heavy(op, operands) { bit } else { 0 };
                let tests = op.family() != Family::Integer && op.family() != Family::Cast;
                cone.testing |= if tests { bit } else { 0 };
            }
            cone.operands.push(below);
        }
        Some(cone)
    }

    pub fn is_in(&self, set: Set, value: Value) -> bool {
        members(set).any(|place| self.values[place] == value)
    }

    fn place(&mut self, value: Value) -> usize {
        self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        })
    }

    fn is_heavy(&self, op: Op, operands: &[Value]) -> bool {
        let constant = || uniform(self.func, operands[operands.len() - 1]);
        match op {
            Op::CtPop | Op::Ctlz | Op::Cttz | Op::BSwap | Op::BitReverse | Op::FShl | Op::FShr => true,
            Op::Shl | Op::LShr | Op::AShr => constant().is_none(),
            _ => (op == Op::Mul || op.is_division()) && !constant().is_some_and(Int::is_power_of_two),
        }
    }

    /// The term under the value at `top` that ends at the values in `stops`.
    fn cut(&self, top: usize, stops: Set) -> Cut {
        let (mut cut, mut pending) = (Cut { inner: 0, leaves: 0, reconverges: false }, 1 << top);
        while let Some(next) = members(pending).next() {
            let (bit, below) = (1 << next, self.operands[next]);
            if below == 0 || stops & bit != 0 {
                cut.leaves |= bit;
            } else {
                let seen = cut.inner | cut.leaves | pending;
                cut.reconverges |= below & seen != 0 || self.doubling & bit != 0;
                cut.inner |= bit;
                pending |= below & !seen;
            }
            pending &= !bit;
        }
        cut
    }

    /// Up to two terms. One is as deep as it can be with few leaves. The other has only the part in
    /// which values meet again: an operand tree that the rest does not touch is one leaf of it.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> + use<> {
        let all = self.cut(0, 0);
        let stops = if all.leaves.count_ones() == 1 { 0 } else { self.heavy };
        let whole = self.cut(0, stops);
        let (mut apart, mut bushy) = (stops, stops);
        for top in members(whole.inner & !1) {
            let (inside, outside) = (self.cut(top, stops), self.cut(0, stops | 1 << top));
            if (inside.inner | inside.leaves) & (outside.inner | outside.leaves) == 1 << top {
                apart |= 1 << top;
                bushy |= if inside.leaves.count_ones() > 1 { 1 << top } else { 0 };
            }
        }
        let fits = |cut: &Cut, leaves: u32| {
            (2..=MAX_SIZE).contains(&cut.inner.count_ones()) && cut.leaves.count_ones() <= leaves
        };
        // Real code has many selects and casts over plain chains, and the other rules leave little of them.
        let is_simple = !matches!(self.func[self.values[0]].op.family(), Family::Select | Family::Cast);
        let deep = [whole, self.cut(0, bushy)].into_iter().find(|cut| match cut.reconverges {
            true => fits(cut, 3),
            false => is_simple && cut.inner & self.testing != 0 && fits(cut, 1),
        });
        let core = Some(self.cut(0, apart))
            .filter(|cut| cut.reconverges && fits(cut, MAX_LEAVES) && Some(*cut) != deep);
        core.into_iter().chain(deep)
    }
}

/// The operator and operands of a value that can be part of a term.
pub fn operation(func: &Function, value: Value) -> Option<(Op, &[Value])> {
    let (op, operands) = func.operation(value);
    if op.family() > Family::Select {
        return None;
    }
    let is_small = |factor: &Value| {
        uniform(func, *factor)
            .is_some_and(|it| it.is_power_of_two() || (1..=MAX_FACTOR).contains(&it.signed().unsigned_abs()))
    };
    let is_constant = |operand: &Value| uniform(func, *operand).is_some();
    let is_known = match op {
        Op::Mul => is_small(&operands[1]),
        _ if op.is_division() => is_small(&operands[1]),
        Op::Shl | Op::LShr | Op::AShr => operands.iter().any(is_constant),
        Op::FShl | Op::FShr => is_constant(&operands[2]),
        Op::UMulOverflow | Op::SMulOverflow => is_constant(&operands[1]),
        Op::ICmp(_) if func[operands[0]].ty.is_ptr() => return Some((op, operands)),
        Op::ICmp(_) | Op::Select | Op::Trunc | Op::ZExt | Op::SExt => true,
        _ => matches!(op.family(), Family::Integer | Family::IntegerIntrinsic | Family::Overflow),
    };
    let ty = func[value].ty;
    let is_alike =
        |&operand: &Value| func[operand].ty.int_width().is_some() && func[operand].ty.lanes() == ty.lanes();
    (is_known && ty.int_width().is_some() && operands.iter().all(is_alike)).then_some((op, operands))
}

/// The value of a constant integer or of null, or of all lanes of a vector that are not poison.
pub fn uniform(func: &Function, value: Value) -> Option<Int> {
    let constant = func.constant(value)?;
    let ConstantKind::Aggregate(lanes) = &constant.kind else {
        return constant
            .as_int()
            .or((constant.kind == ConstantKind::Null).then_some(Int::zero(POINTER_WIDTH)));
    };
    let mut lanes = lanes.iter().filter(|lane| !lane.is_poison()).map(Constant::as_int);
    let first = lanes.next()??;
    lanes.all(|lane| lane == Some(first)).then_some(first)
}
