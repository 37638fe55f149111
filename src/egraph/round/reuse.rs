//! What needs no search: an instruction that repeats an earlier one, or loads what is known.

use super::Round;
use crate::analysis::alias::{Location, View};
use crate::analysis::clobbers::{self, Known, State};
use crate::analysis::contents::is_bitcastable;
use crate::edit;
use crate::egraph::extract::{promises_more, weaken};
use crate::egraph::scope::Scope;
use crate::ir::{Function, Op, Value};

impl Round<'_> {
    /// Returns the value that has replaced `inst`, if there is one.
    pub(super) fn reuse(&mut self, inst: Value) -> Option<Value> {
        let (state, known) = self.memory_state(inst).unzip();
        if let Some(value) = known.flatten().and_then(|known| self.forwarded(inst, known)) {
            self.replace(inst, value, self.engine.natives.forwarding);
            return Some(value);
        }
        put_constant_last(self.func, inst);
        let twin = self.numbering.twin(self.func, self.scope, inst, state)?;
        if promises_more(self.func, twin, Some(inst)) {
            weaken(self.func, twin, Some(inst));
        }
        self.replace(inst, twin, None);
        Some(twin)
    }

    /// The state of a simple load, and what memory is known to hold for it.
    fn memory_state(&mut self, inst: Value) -> Option<(State, Option<Known>)> {
        let (func, Scope { cx, dom, .. }) = (&*self.func, self.scope);
        let is_simple = func[inst].op == Op::Load && func[inst].is_simple_access();
        let location = is_simple.then(|| Location::of(func, cx, inst))??;
        let state = self.clobbers.state(View { func, cx, dom }, &location);
        Some((state, clobbers::known_value(func, cx, &location, state)))
    }

    /// The value that can stand for a load. A cast of it is made here.
    fn forwarded(&mut self, load: Value, known: Known) -> Option<Value> {
        let (rule, cx, ty) = (self.engine.natives.forwarding?, self.scope.cx, self.func[load].ty);
        let value = match known {
            Known::Constant(constant) => self.func.intern(constant),
            Known::Value(value) if self.func[value].ty == ty => value,
            Known::Value(value) if is_bitcastable(cx, self.func[value].ty, ty) => {
                let cast = self.func.create_before(load, Op::BitCast, ty, &[value]);
                self.func.name_after(cast, load);
                cast
            }
            Known::Value(_) => return None,
        };
        self.trace.count_match(rule, true);
        Some(value)
    }

    fn replace(&mut self, old: Value, new: Value, rule: Option<usize>) {
        self.journal.count("saturate", String::new);
        self.trace.note_reuse(self.func, old, new, rule);
        self.func.replace_all_uses(old, new);
        edit::remove_with_operands(self.func, self.scope.cx, old);
    }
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
