//! Paths that must end in undefined behaviour, and so are never taken.

use smallvec::SmallVec;

use super::dispatch::Dispatch;
use super::negation::{invert, is_invertible};
use super::sweep::Sweep;
use crate::analysis::effects::{self, always_continues, never_returns};
use crate::analysis::motion::is_bound_to_return;
use crate::edit;
use crate::ir::{
    Attributes, Block, Call, Constant, ConstantKind, Context, Detail, Flags, Function, Intrinsic, Op,
    Predicate, Text, Type, Value,
};
use crate::passes::Unit;
use crate::passes::shape::{body, conditional, is_undefined};

/// How far into a block the search goes for a use that makes a phi's value undefined behaviour. It is made
/// for every null and `undef` of every phi.
const REACH: usize = 12;

/// Ends each block after a call that does not return, or at an instruction that must be undefined.
pub fn cut_after_dead_ends(unit: &mut Unit) {
    let cx = unit.cx;
    for &block in unit.dominators.reverse_postorder() {
        let func = &*unit.func;
        if func.block_revision(block) <= unit.swept.function {
            continue;
        }
        let end = func.insts(block).find_map(|inst| {
            if !matches!(func[inst].op, Op::Store | Op::Call | Op::Invoke) {
                return None;
            }
            // Only the address, the callee or what is assumed can make one of these undefined.
            let operands = func.operands(inst);
            let is_fatal = |index: usize| {
                func.constant(operands[index])
                    .is_some_and(|constant| is_undefined_with(func, cx, inst, index, constant))
            };
            if is_fatal(operands.len() - 1) || func[inst].op == Op::Call && is_fatal(0) {
                return Some(inst);
            }
            let next = func.next(inst).filter(|&next| func[next].op != Op::Unreachable)?;
            let ends = func[inst].op == Op::Call && never_returns(func, cx, inst);
            (ends && !is_bound_to_return(func, cx, inst)).then_some(next)
        });
        if let Some(end) = end
            && unit.journal.may_step()
        {
            edit::end_unreachable(unit.func, end);
            unit.journal.note_at("simplifycfg/dead-end", unit.func, block);
        }
    }
}

/// Whether `inst` is undefined behaviour when its operand at `index` is `constant`.
fn is_undefined_with(func: &Function, cx: &Context, inst: Value, index: usize, constant: &Constant) -> bool {
    let (data, is_undef) = (&func[inst], constant.is_undef_or_poison());
    if !is_undef && !constant.is_zero() {
        return false;
    }
    let is_bad_address = || is_undef || cx.permissions(func.global).null_is_invalid(constant.ty);
    let is_last = index + 1 == func.operands(inst).len();
    match data.op {
        Op::Load | Op::Store => {
            is_last && data.access().is_none_or(|access| !access.volatile) && is_bad_address()
        }
        Op::Call | Op::Invoke if is_last => is_bad_address(),
        Op::Call if effects::intrinsic(func, cx, inst) == Some(Intrinsic::Assume) => index == 0,
        op if op.is_division() => is_last && !constant.ty.is_vector(),
        _ => false,
    }
}

/// Removes what comes just before an `unreachable` and cannot keep control from reaching it.
pub fn trim(sweep: &mut Sweep, block: Block) -> bool {
    let (end, before) = (sweep.func.terminator(block), sweep.func.revision());
    if sweep.func[end].op != Op::Unreachable {
        return false;
    }
    while let Some(last) = sweep.func.previous(end)
        && !sweep.func[last].op.is_pad()
        && !sweep.func.is_used(last)
        && always_continues(sweep.func, sweep.cx, last)
    {
        let operands = SmallVec::<[Value; 4]>::from_slice(sweep.func.operands(last));
        sweep.func.remove(last);
        for operand in operands {
            edit::remove_if_dead(sweep.func, sweep.cx, operand);
        }
    }
    let changed = sweep.func.revision() != before;
    if changed && is_undefined(sweep.func, block) {
        for predecessor in edit::unique(sweep.func.predecessors(block)) {
            sweep.revisit(predecessor);
        }
    }
    changed
}

/// Removes an edge on which a phi takes a value that its block then uses with undefined behaviour.
pub fn cut_undefined_edge(sweep: &mut Sweep, block: Block) -> bool {
    let (func, cx) = (&*sweep.func, sweep.cx);
    let mut sources = SmallVec::<[Block; 4]>::new();
    for phi in func.phis(block) {
        for (value, from) in func.entries(phi) {
            let is_suspect = |constant: &&Constant| constant.is_undef_or_poison() || constant.is_zero();
            if func.constant(value).filter(is_suspect).is_some_and(|constant| {
                must_misuse(func, cx, phi, constant) || breaks_assumption(func, cx, phi, constant)
            }) && !sweep.is_back_edge(from, block)
            {
                sources.push(from);
            }
        }
    }
    if sources.is_empty() {
        return false;
    }
    let mut changed = false;
    for from in edit::unique(&sources) {
        changed |= avoid(sweep, from, block);
    }
    changed
}

/// Whether the block of `phi` is sure to assume that it is not this zero.
fn breaks_assumption(func: &Function, cx: &Context, phi: Value, constant: &Constant) -> bool {
    let denies = |test: Value| {
        func[test].op == Op::ICmp(Predicate::Ne)
            && matches!(*func.operands(test), [a, b] if a == phi && func.constant(b) == Some(constant))
    };
    let later = func.after(phi).filter(|&inst| func[inst].op != Op::Phi);
    let mut reached = later.take(REACH).take_while(|&inst| always_continues(func, cx, inst));
    constant.is_zero()
        && reached.any(|inst| {
            effects::intrinsic(func, cx, inst) == Some(Intrinsic::Assume) && denies(func.operands(inst)[0])
        })
}

fn must_misuse(func: &Function, cx: &Context, phi: Value, constant: &Constant) -> bool {
    // An `inbounds` offset from null is null or poison.
    let stems_from_phi = |value: Value| {
        value == phi
            || matches!(func[value].op, Op::Gep(_))
                && func[value].flags.contains(Flags::INBOUNDS)
                && func.operands(value)[0] == phi
    };
    let block = func.block_of(phi).expect("the phi is in a block");
    for inst in body(func, block).take(REACH) {
        let is_fatal = |(index, &operand): (usize, &Value)| {
            stems_from_phi(operand) && is_undefined_with(func, cx, inst, index, constant)
        };
        if func.operands(inst).iter().enumerate().any(is_fatal) {
            return true;
        }
        if !always_continues(func, cx, inst) {
            break;
        }
    }
    false
}

/// Removes the edges from `from` to `to`, which no defined run takes, if its terminator allows that.
pub fn avoid(sweep: &mut Sweep, from: Block, to: Block) -> bool {
    let terminator = sweep.func.terminator(from);
    match (sweep.func[terminator].op, conditional(sweep.func, from)) {
        (_, Some((condition, [yes, no]))) if yes != no => {
            assume(sweep, terminator, condition, no == to);
            edit::decide(sweep.func, sweep.cx, from, if no == to { yes } else { no });
        }
        (Op::Br, _) => edit::end_unreachable(sweep.func, terminator),
        (Op::Switch, _) => {
            let Some(mut switch) = Dispatch::of_switch(sweep.func, sweep.cx, terminator) else {
                return false;
            };
            if switch.default.target == to {
                return false;
            }
            switch.cases.retain(|case| case.1.target != to);
            switch.write(sweep.func, sweep.cx, from);
        }
        _ => return false,
    }
    sweep.revisit(from);
    true
}

/// Keeps for later passes what a branch that is about to go has told, if the module can say it.
fn assume(sweep: &mut Sweep, branch: Value, mut condition: Value, holds: bool) {
    let (func, cx) = (&mut *sweep.func, sweep.cx);
    let Some((global, signature)) = cx.assume().and_then(|global| Some((global, cx.signature(global)?)))
    else {
        return;
    };
    if func.constant(condition).is_some() || !holds && !is_invertible(func, condition) {
        return;
    }
    if !holds {
        condition = invert(func, condition);
    }
    let callee = func.intern(Constant::new(cx.globals[global].ty, ConstantKind::Global(global)));
    let call = func.create_before(branch, Op::Call, Type::void(), &[condition, callee]);
    func[call].set_detail(Detail::from(Call {
        tail: None,
        convention: Text::default(),
        ty: signature.ty,
        result: Attributes::default(),
        arguments: vec![Attributes::default()],
        attributes: Attributes::default(),
        bundles: Vec::new(),
    }));
}
