//! Tests of what `llvm.scmp` and `llvm.ucmp` give: -1, 0 or 1.

use crate::analysis::promises::is_signed_three_way;
use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Constant, Flags, Int, Op, Predicate, Value};
use crate::semantics::evaluate;

/// A comparison of the outcome with a constant is a comparison of the arguments.
pub fn compare(site: &mut Site, inst: Value) -> Option<Item> {
    use Predicate::*;
    let (func, ty) = (site.func, site.func[inst].ty);
    let &[outcome, bound] = func.operands(inst) else { return None };
    let (&[a, b], bound) = (func.arguments(outcome), func.int(bound)?) else { return None };
    let is_signed = is_signed_three_way(func, site.scope.cx, outcome)?;
    let orders = if is_signed { [Slt, Sle, Sgt, Sge] } else { [Ult, Ule, Ugt, Uge] };
    let passes =
        |result| evaluate(func[inst].op, &[Int::from_signed(bound.width(), result), bound], 1).is_one();
    let predicate = match [-1, 0, 1].map(passes) {
        [true, false, false] => orders[0],
        [true, true, false] => orders[1],
        [false, false, true] => orders[2],
        [false, true, true] => orders[3],
        [false, true, false] => Eq,
        [true, false, true] => Ne,
        [always, ..] => return Some(site.constant(Constant::bits(ty, Int::bool(always)))),
    };
    Some(site.term(Op::ICmp(predicate), ty, Flags::empty(), &[a.into(), b.into()]))
}
