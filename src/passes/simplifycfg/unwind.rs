//! Calls that need no landing pad.

use super::sweep::Sweep;
use crate::analysis::effects::{intrinsic, may_throw, never_returns};
use crate::edit;
use crate::ir::{Block, Detail, Function, Intrinsic, Op, Piece, Value};
use crate::passes::shape::{body, jump_target};

pub fn simplify_invoke(sweep: &mut Sweep, block: Block) -> bool {
    let (func, cx) = (&mut *sweep.func, sweep.cx);
    let invoke = func.terminator(block);
    let (Op::Invoke, &[normal, pad]) = (func[invoke].op, func.targets(invoke)) else { return false };
    let is_undefined = func[func.terminator(pad)].op == Op::Unreachable
        && body(func, pad).all(|inst| func[inst].op == Op::LandingPad);
    if is_undefined || !may_throw(func, cx, invoke) && !cx.permissions(func.global).catches_faults() {
        edit::invoke_to_call(func, block);
        return true;
    }
    let first = func.first(normal).expect("every block ends in a terminator");
    let is_cut = func[first].op != Op::Unreachable
        && func.predecessors(normal).len() == 1
        && never_returns(func, cx, invoke);
    if is_cut {
        edit::clear_block(func, normal);
    }
    is_cut
}

/// Makes calls of the invokes that unwind to a pad which only passes the exception on.
pub fn remove_empty_cleanup(sweep: &mut Sweep, block: Block) -> bool {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let Some(pad) = body(func, block).next().filter(|&pad| is_plain_cleanup(func, pad)) else { return false };
    let last = jump_target(func, block).unwrap_or(block);
    let resume = func.terminator(last);
    let is_idle = |inst: Value| {
        inst == pad || func[inst].op.is_pure() || intrinsic(func, cx, inst) == Some(Intrinsic::LifetimeEnd)
    };
    if func[resume].op != Op::Resume || !body(func, block).chain(body(func, last)).all(is_idle) {
        return false;
    }
    let on_path = |value: Value| match func[value].op {
        Op::Phi if last != block && func.block_of(value) == Some(last) => func.incoming(value, block),
        _ => Some(value),
    };
    // Clang takes the exception apart at the pad, and puts it together again to resume.
    let inserts_field = |insert: Value, field: u32| {
        let Op::InsertValue(path) = func[insert].op else { return false };
        on_path(func.operands(insert)[1]).is_some_and(|part| {
            path[..] == [field] && func[part].op == Op::ExtractValue(path) && func.operands(part) == [pad]
        })
    };
    let is_pair = cx.element(func[pad].ty, 2).is_none();
    let passes_on = on_path(func.operands(resume)[0]).is_some_and(|thrown| {
        thrown == pad || is_pair && inserts_field(thrown, 1) && inserts_field(func.operands(thrown)[0], 0)
    });
    if passes_on {
        for &from in func.predecessors(block).to_vec().iter().rev() {
            edit::invoke_to_call(sweep.func, from);
        }
    }
    passes_on
}

/// Whether this is a `landingpad` without `catch` or `filter` clauses.
fn is_plain_cleanup(func: &Function, pad: Value) -> bool {
    let (Op::LandingPad, Detail::Verbatim(pieces)) = (func[pad].op, func[pad].detail()) else { return false };
    let has_clause = |piece: &Piece| match piece {
        Piece::Text(text) => text.split_whitespace().any(|word| word == "catch" || word == "filter"),
        _ => true,
    };
    !pieces.iter().any(has_clause)
}
