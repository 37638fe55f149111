//! Replaces what is decided where it is used, by flags, dominating conditions and induction.
//!
//! Termination: one sweep. Each step removes an instruction, makes an operand a constant or an
//! operand of what it was, or takes a refinement that lowers the cost. No edge changes: `simplifycfg`
//! folds the branches and switches that this decides.

mod constants;
mod phis;
mod propagator;

use self::propagator::Propagator;
use super::Unit;
use crate::analysis::facts::Induction;
use crate::edit;
use crate::egraph::Correlation;
use crate::ir::{EntitySet, Op};

pub fn run(unit: &mut Unit) {
    let (cx, dom, flow) = (unit.cx, &*unit.dominators, unit.cache.flow(unit.func));
    let (facts, pinned, released) =
        (unit.cache.fresh_facts(unit.func, Induction::On), EntitySet::default(), Vec::new());
    let mut propagator =
        Propagator { func: unit.func, cx, dom, journal: unit.journal, facts, pinned, released };
    let (mut phis, mut open) = (Vec::new(), Vec::new());
    for &block in dom.reverse_postorder() {
        if !unit.changes.are_near(block) {
            let end = propagator.func.terminator(block);
            if matches!(propagator.func[end].op, Op::Br | Op::Switch) {
                propagator.pin_tested(end);
            }
            continue;
        }
        let mut next = propagator.func.first(block);
        while let Some(inst) = next {
            next = propagator.func.next(inst);
            if !propagator.journal.may_step() {
                break;
            } else if propagator.func[inst].op != Op::Phi {
                if propagator.visit(inst) && unit.engine.correlates(propagator.func.operation(inst).0) {
                    open.push(inst);
                }
            } else if !propagator.fold_to_constant(inst) {
                phis.push(inst);
            }
        }
    }
    if !open.is_empty() {
        let Propagator { func, facts, journal, .. } = &mut propagator;
        Correlation {
            engine: unit.engine,
            func,
            cx,
            dom,
            flow,
            model: unit.model,
            facts,
            record: unit.record,
            journal,
        }
        .refine(&open);
    }
    // Last, since the conditions on back edges come after their phis.
    for phi in phis {
        if propagator.journal.may_step() {
            propagator.simplify_phi(phi);
        }
    }
    for value in propagator.released {
        edit::remove_if_dead(propagator.func, cx, value);
    }
}
