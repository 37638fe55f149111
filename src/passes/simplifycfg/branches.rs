//! Branches whose condition is constant, negated or of no consequence.

use smallvec::SmallVec;

use super::negation::{invert, is_invertible, negated};
use super::sweep::Sweep;
use crate::edit;
use crate::ir::{Block, Op, Value};
use crate::passes::shape::{conditional, is_undefined, jump_target, taken_on};

pub fn fold_constant(sweep: &mut Sweep, block: Block) -> bool {
    let func = &mut *sweep.func;
    let terminator = func.terminator(block);
    if !matches!(func[terminator].op, Op::Br | Op::Switch | Op::IndirectBr) {
        return false;
    }
    let Some(constant) = func.operands(terminator).first().and_then(|&tested| func.constant(tested)) else {
        return false;
    };
    if constant.is_undef_or_poison() {
        edit::end_unreachable(func, terminator);
        return true;
    }
    let Some(target) = taken_on(func, sweep.cx, terminator, constant) else { return false };
    edit::jump(func, block, target);
    true
}

pub fn simplify(sweep: &mut Sweep, block: Block) -> bool {
    let terminator = sweep.func.terminator(block);
    if jump_target(sweep.func, block).is_some_and(|target| is_undefined(sweep.func, target)) {
        edit::end_unreachable(sweep.func, terminator);
        return true;
    }
    if sweep.func[terminator].op == Op::IndirectBr {
        let &[only] = &edit::unique(sweep.func.targets(terminator))[..] else { return false };
        edit::decide(sweep.func, sweep.cx, block, only);
        return true;
    }
    let Some((condition, [yes, no])) = conditional(sweep.func, block) else { return false };
    if yes == no {
        edit::decide(sweep.func, sweep.cx, block, yes);
    } else if let Some(undefined) = [yes, no].into_iter().find(|&target| is_undefined(sweep.func, target)) {
        super::undefined::avoid(sweep, block, undefined);
    } else if let Some(negated) = negated(sweep.func, condition) {
        sweep.func.set_operand(terminator, 0, negated);
        edit::swap_targets(sweep.func, sweep.cx, terminator);
        edit::remove_if_dead(sweep.func, sweep.cx, condition);
    } else {
        return invert_logic(sweep, terminator, condition);
    }
    true
}

/// Applies De Morgan's laws to a branch on `and` or `or` where that does away with a negation.
fn invert_logic(sweep: &mut Sweep, branch: Value, logic: Value) -> bool {
    let func = &mut *sweep.func;
    let (dual, first) = match func[logic].op {
        Op::And => (Op::Or, 0),
        Op::Or => (Op::And, 0),
        Op::Select => (Op::Select, 1),
        _ => return false,
    };
    let mut operands = SmallVec::<[Value; 3]>::from_slice(func.operands(logic));
    let is_negation = |&value: &Value| func.use_count(value) == 1 && negated(func, value).is_some();
    if func.use_count(logic) > 1
        || !operands.iter().any(is_negation)
        || !operands.iter().all(|&operand| is_invertible(func, operand))
    {
        return false;
    }
    for operand in &mut operands {
        *operand = invert(func, *operand);
    }
    if first == 1 {
        operands.swap(1, 2);
    }
    let opposite = func.create_before(logic, dual, func[logic].ty, &operands);
    func.name_after(opposite, logic);
    func.set_operand(branch, 0, opposite);
    edit::swap_targets(func, sweep.cx, branch);
    edit::remove_if_dead(func, sweep.cx, logic);
    true
}
