//! Computes one counter from another, by a single instruction.

use super::counter::{Counter, Cycle};
use crate::analysis::effects::always_continues;
use crate::analysis::view::View;
use crate::edit;
use crate::ir::{Change, Constant, Context, Function, Int, Op, Value};

pub struct Derivation {
    derived: Counter,
    model: Counter,
    op: Op,
    /// The operand besides the model. It comes first in a difference.
    other: Option<Invariant>,
    /// Whether the model is never poison on a trip that has a meaning.
    is_checked: bool,
}

enum Invariant {
    Constant(Int),
    Value(Value),
}

pub fn plan(view: View, cycle: Cycle, derived: Counter, model: Counter) -> Option<Derivation> {
    let View { func, cx, .. } = view;
    let are_integers = !func[derived.phi].ty.is_ptr() && !func[model.phi].ty.is_ptr();
    if derived.phi == model.phi || !are_integers {
        return None;
    }
    let (op, other) = relation(view, cycle, derived, model)?;
    // If both its values are needed, an instruction for each takes the place of the phi and the step.
    let [of_phi, of_next] = derived.other_uses(func);
    let gains = of_next == 0 || of_phi == 0 && matches!(op, Op::Add | Op::Sub);
    // The counter that ends a loop stays plain, for LLVM to count the trips by.
    let test = model.test(view, cycle);
    if !gains || test.is_none() && derived.test(view, cycle).is_some() || !cycle.is_defined(view, model.start)
    {
        return None;
    }
    let is_checked = test.is_some_and(|test| {
        test.tested == model.next
            || test.branch == func.terminator(cycle.header)
                && func.insts(cycle.header).all(|inst| always_continues(func, cx, inst))
    });
    func.insertion_point(cycle.header).map(|_| Derivation { derived, model, op, other, is_checked })
}

/// The operator and the operand that give `derived` on every trip, as they do on the first two.
fn relation(view: View, cycle: Cycle, derived: Counter, model: Counter) -> Option<(Op, Option<Invariant>)> {
    let (func, width) = (view.func, derived.step.width());
    let starts = func.int(derived.start).zip(func.int(model.start));
    if width != model.step.width() {
        let is_low_part =
            |part: Int, whole: Int| width < whole.width() && part == Int::new(width, whole.unsigned());
        let (part, whole) = starts?;
        return (is_low_part(part, whole) && is_low_part(derived.step, model.step))
            .then_some((Op::Trunc, None));
    }
    let op = if derived.step == model.step {
        Some(Op::Add)
    } else {
        (derived.step == -model.step).then_some(Op::Sub)
    };
    let (op, other) = match (op, starts) {
        (Some(Op::Add), Some((own, from))) => (Op::Add, Invariant::Constant(own - from)),
        (Some(op), Some((own, from))) => (op, Invariant::Constant(own + from)),
        (Some(op), None) if func.int(model.start).is_some_and(Int::is_zero) => {
            (op, cycle.is_defined(view, derived.start).then_some(Invariant::Value(derived.start))?)
        }
        (Some(Op::Add), None) => match (func[derived.start].op, func.operands(derived.start)) {
            (Op::Add, &[from, offset]) if from == model.start => {
                (Op::Add, Invariant::Constant(func.int(offset)?))
            }
            _ => return None,
        },
        (None, Some((own, from))) => {
            let factor = Int::from_signed(width, derived.step.signed() / model.step.signed());
            if model.step * factor != derived.step || from * factor != own {
                return None;
            }
            (Op::Mul, Invariant::Constant(factor))
        }
        _ => return None,
    };
    Some((op, Some(other)))
}

impl Derivation {
    pub fn apply(self, func: &mut Function, cx: &Context, cycle: Cycle) {
        let Derivation { derived, model, op, other, is_checked } = self;
        if !is_checked {
            edit::weaken(func, model.next, Change::Rewired);
        }
        let mut operands = vec![model.phi];
        operands.extend(other.map(|other| match other {
            Invariant::Constant(constant) => func.intern(Constant::int(constant)),
            Invariant::Value(value) => value,
        }));
        if op == Op::Sub {
            operands.reverse();
        }
        let place = func.insertion_point(cycle.header).expect("the plan has seen to that");
        let value = func.create_before(place, op, func[derived.phi].ty, &operands);
        func.name_after(value, derived.phi);
        func.replace(derived.phi, value);
        [derived.next, derived.start].into_iter().for_each(|old| edit::remove_if_dead(func, cx, old));
    }
}
