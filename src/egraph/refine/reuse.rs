//! What needs no search: an instruction that repeats an earlier one, or loads what is known.

use super::numbering::Numbering;
use crate::analysis::alias::Location;
use crate::analysis::cache::Cache;
use crate::analysis::changes::Changes;
use crate::analysis::clobbers::{self, Clobbers, Known, Markers, State};
use crate::analysis::contents::is_bitcastable;
use crate::analysis::view::View;
use crate::analysis::{effects, motion};
use crate::edit;
use crate::egraph::round::Round;
use crate::ir::{Change, Function, Op, Value};

pub struct Reuse<'a> {
    numbering: Numbering,
    changes: Changes,
    clobbers: &'a mut Clobbers,
}

impl<'a> Reuse<'a> {
    pub fn new(round: &Round, cache: &'a mut Cache) -> Reuse<'a> {
        let view @ View { func, dom, .. } = round.scope.view(round.func);
        let changes = Changes::since(func, dom, round.since).with_dominators(dom);
        Reuse { numbering: Numbering::new(func), changes, clobbers: cache.clobbers(view, Markers::Starts) }
    }

    /// Returns the value that has replaced `inst`, if there is one.
    pub fn replace(&mut self, round: &mut Round, inst: Value) -> Option<Value> {
        // Far from all changes, only an operator can have gained a twin, and with it another user of its operand.
        let func = &*round.func;
        let may_repeat = || func[inst].op.is_pure() && func.use_count(func.operands(inst)[0]) > 1;
        if !self.changes.are_near(func.block_of(inst)?) && !may_repeat() {
            return None;
        }
        let (state, known) = self.memory_state(round.scope.view(round.func), inst).unzip();
        if let Some(value) = known.flatten().and_then(|known| forwarded(round, inst, known)) {
            replace(round, inst, value);
            return Some(value);
        }
        put_constant_last(round.func, inst);
        let twin = self.numbering.twin(round.func, round.scope, inst, state)?;
        edit::weaken(round.func, twin, Change::Reused(Some(inst)));
        replace(round, inst, twin);
        Some(twin)
    }

    /// The state of a simple load or of a call that only reads, and what memory is known to hold for it.
    fn memory_state(
        &mut self,
        view @ View { func, cx, .. }: View,
        inst: Value,
    ) -> Option<(State, Option<Known>)> {
        if func[inst].op == Op::Call && func.is_used(inst) && motion::may_reuse_call(func, cx, inst) {
            let state = match effects::may_read(func, cx, inst) {
                true => self.clobbers.state_before(view, &Location::anywhere(inst), inst),
                false => State::Entry,
            };
            return Some((state, None));
        }
        if func[inst].op != Op::Load || !func[inst].is_simple_access() {
            return None;
        }
        let location = Location::of(func, cx, inst)?;
        let state = self.clobbers.state(view, &location);
        Some((state, clobbers::known_value(func, cx, &location, state)))
    }
}

/// The value that can stand for a load. A cast of it is made here.
fn forwarded(Round { func, scope, .. }: &mut Round, load: Value, known: Known) -> Option<Value> {
    let ty = func[load].ty;
    match known {
        Known::Constant(constant) => Some(func.intern(constant)),
        Known::Value(value) if func[value].ty == ty => Some(value),
        Known::Value(value) if is_bitcastable(scope.cx, func[value].ty, ty) => {
            let cast = func.create_before(load, Op::BitCast, ty, &[value]);
            func.name_after(cast, load);
            Some(cast)
        }
        Known::Value(_) => None,
    }
}

fn replace(Round { func, scope, trace, .. }: &mut Round, old: Value, new: Value) {
    trace.note_reuse(func, old, new);
    func.replace_all_uses(old, new);
    edit::remove_with_operands(func, scope.cx, old);
}

/// LLVM's canonical order, which nothing undoes.
fn put_constant_last(func: &mut Function, inst: Value) {
    if let (Some(commuted), &[a, b]) = (func[inst].op.commuted(), func.operands(inst))
        && func.constant(a).is_some()
        && func.constant(b).is_none()
        && func[inst].call().is_none()
    {
        func[inst].op = commuted;
        func.set_operands(inst, &[b, a]);
    }
}
