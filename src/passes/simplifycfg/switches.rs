//! Switches with needless cases, or on a value that is only a disguise for another.

use super::dispatch::Dispatch;
use super::sweep::Sweep;
use crate::analysis::poison::is_stable_at;
use crate::domains::Range;
use crate::edit;
use crate::ir::{Block, Flags, Function, Int, Op, Value};

pub fn simplify(sweep: &mut Sweep, block: Block) -> bool {
    let (func, cx) = (&mut *sweep.func, sweep.cx);
    let Some(mut switch) = Dispatch::of_switch(func, cx, func.terminator(block)) else { return false };
    let tested = switch.value;
    if let (Op::Select, &[condition, a, b]) = (func[tested].op, func.operands(tested))
        && let (Some(a), Some(b)) = (func.int(a), func.int(b))
        && a != b
    {
        let branch = edit::create_terminator(
            func,
            Op::Br,
            &[condition],
            &[a, b].map(|value| switch.target_for(value)),
        );
        edit::replace_terminator(func, block, branch);
        edit::remove_if_dead(func, cx, tested);
        return true;
    }
    let count = switch.cases.len();
    switch.prune(func);
    let is_stable = |value| is_stable_at(func, cx, sweep.dom, value, func.terminator(block));
    let is_unwrapped = func.use_count(tested) == 1 && unwrap(func, &mut switch, is_stable).is_some();
    let is_simpler =
        is_unwrapped || switch.cases.len() < count.max(2) || func[tested].ty.int_width() == Some(1);
    if is_simpler {
        switch.write(func, cx, block);
    }
    is_simpler
}

/// Has the switch test the operand of an instruction that maps no two values to one.
fn unwrap(func: &Function, switch: &mut Dispatch, is_stable: impl Fn(Value) -> bool) -> Option<()> {
    let (data, operands) = (&func[switch.value], func.operands(switch.value));
    if data.op == Op::Select {
        // The guard may be all that keeps `undef` bits from the switch.
        switch.value = needless_guard(func, switch).filter(|&guarded| is_stable(guarded))?;
        return Some(());
    }
    let (operand, constant) = match *operands {
        [operand] => (operand, None),
        [a, b] => func.int(b).map(|b| (a, Some(b))).or_else(|| Some((b, Some(func.int(a)?))))?,
        _ => return None,
    };
    let width = func[operand].ty.int_width()?;
    let is_left = operand == operands[0];
    // The operand for which the instruction gives a case's value, if there is one.
    let inverse: &dyn Fn(Int) -> Option<Int> = match (data.op, constant) {
        (Op::Add, Some(c)) => &move |case| Some(case - c),
        (Op::Sub, Some(c)) => &move |case| Some(if is_left { case + c } else { c - case }),
        (Op::Xor, Some(c)) => &move |case| Some(case ^ c),
        (Op::ZExt, _) => &|case| Some(case.zext(width)).filter(|narrow| narrow.zext(case.width()) == case),
        (Op::SExt, _) => &|case| Some(case.zext(width)).filter(|narrow| narrow.sext(case.width()) == case),
        (Op::Trunc, _) if data.flags.contains(Flags::NUW) => &|case| Some(case.zext(width)),
        _ => return None,
    };
    switch.cases = switch.cases.iter().filter_map(|&(case, edge)| Some((inverse(case)?, edge))).collect();
    switch.value = operand;
    Some(())
}

/// `x`, if the switch tests a select of `x` and a constant that goes where `x` would have gone anyway.
fn needless_guard(func: &Function, switch: &Dispatch) -> Option<Value> {
    let &[condition, yes, no] = func.operands(switch.value) else { return None };
    let (Op::ICmp(predicate), &[x, bound]) = (func[condition].op, func.operands(condition)) else {
        return None;
    };
    let (replaced_if, constant) = match (yes == x, no == x) {
        (true, _) => (predicate.inverse(), no),
        (_, true) => (predicate, yes),
        _ => return None,
    };
    let replaced = Range::satisfying(replaced_if, func.int(bound)?)?;
    let is_default = switch.target_for(func.int(constant)?) == switch.default.target;
    (is_default && !switch.cases.iter().any(|case| replaced.contains(case.0))).then_some(x)
}
