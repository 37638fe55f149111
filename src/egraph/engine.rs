//! A rule set made ready to run.

use super::budget::{Budget, Level};
use super::native::Natives;
use super::pattern::{Growth, Index, Pattern, heeds_uses, holds_over_reals};
use crate::cost::Model;
use crate::ir::{Flags, Op, Text};
use crate::rules::{Form, Kind, Rewrite, Rule};

/// The built-in rules that only the pass of the same name runs.
const CORRELATED: &str = "rules/correlated-propagation.rules";

pub struct Engine {
    /// The identities that make no term larger, and so may run until they find nothing new.
    pub(super) simplifying: Index,
    /// The others, which a scheduler has to keep in bounds.
    pub(super) growing: Index,
    /// Those that would move an operation round a loop for ever, and get one step at each instruction.
    pub(super) edgewise: Index,
    pub(super) refinements: Index,
    /// Those of the refinements that are identities of the real numbers.
    pub(super) real: Index,
    /// The refinements that `correlated-propagation` runs.
    pub(super) correlated: Index,
    pub(super) natives: Natives,
    /// By operator, whether a growing rule names it.
    regrouped: [bool; Op::COUNT],
    /// By operator, whether a rule has a load as its operand.
    over_loads: [bool; Op::COUNT],
    /// Whether a rule starts with a call.
    pub(super) rewrites_calls: bool,
    /// Whether a rule that starts with an address needs facts.
    pub(super) asks_about_addresses: bool,
    /// Whether an added rule has a phi. Then the phi of any loop may be worth joining to its operands.
    pub(super) has_added_phi: bool,
    pub(super) names: Vec<Text>,
    /// The growing rules that are not built in. Their author wants to hear when they reach a limit.
    pub(super) experiments: Vec<usize>,
    pub budget: Budget,
}

impl Engine {
    /// `cost` only tells which rules pay by themselves.
    pub fn new(rules: &[Rule], cost: &Model, budget: Budget) -> Engine {
        let [mut simplifying, mut growing, mut edgewise, mut refinements, mut real, mut correlated] =
            <[Index; 6]>::default();
        let (mut natives, mut experiments, mut regrouped) = (Vec::new(), Vec::new(), [false; Op::COUNT]);
        let mut over_loads = [false; Op::COUNT];
        let (mut rewrites_calls, mut asks_about_addresses, mut has_added_phi) = (false, false, false);
        for (rule, Rule { name, rewrite, .. }) in rules.iter().enumerate() {
            let Some(rewrite) = rewrite else {
                natives.push((rule, name.as_str()));
                continue;
            };
            let pattern = &Pattern::new(rule, rewrite.clone(), Growth::of(rewrite, cost));
            rewrites_calls |= rewrite.left.op() == Some(Op::Call);
            has_added_phi |= !rules[rule].is_built_in() && pattern.alternatives > 0;
            note_loads(rewrite, &mut over_loads);
            if rules[rule].is_built_in() && *rules[rule].origin.file == *CORRELATED {
                debug_assert!(rewrite.kind == Kind::Refinement && heeds_uses(rewrite), "{name}");
                correlated.insert(pattern);
            } else if rewrite.kind == Kind::Refinement {
                let needs_facts = rewrite.conditions.iter().any(|condition| !rewrite.is_constant(condition));
                asks_about_addresses |= needs_facts && matches!(rewrite.left.op(), Some(Op::Gep(_)));
                if needs_facts && heeds_uses(rewrite) {
                    correlated.insert(pattern);
                }
                let is_real = holds_over_reals(rewrite);
                if is_real {
                    real.insert(pattern);
                }
                // Regrouping floats at every instruction would only go round in circles.
                let rounds =
                    matches!(rewrite.left.form, Form::Apply { flags, .. } if flags.contains(Flags::REASSOC));
                if !(rounds && is_real && pattern.growth == Growth::Regroups) {
                    refinements.insert(pattern);
                }
            } else if pattern.growth == Growth::None {
                simplifying.insert(pattern);
            } else if pattern.alternatives > 1 {
                edgewise.insert(pattern);
            } else {
                for op in rewrite.left.parts().chain(rewrite.right.parts()).filter_map(|part| part.op()) {
                    regrouped[op.index()] |= op != Op::Phi;
                }
                if !rules[rule].is_built_in() {
                    experiments.push(rule);
                }
                growing.insert(pattern);
            }
        }
        let natives = Natives::new(&natives);
        let names = rules.iter().map(|rule| rule.name.clone()).collect();
        Engine {
            edgewise,
            over_loads,
            rewrites_calls,
            asks_about_addresses,
            has_added_phi,
            simplifying,
            growing,
            refinements,
            real,
            correlated,
            natives,
            regrouped,
            names,
            experiments,
            budget,
        }
    }

    /// Whether its level looks beyond what gains at once.
    pub(super) fn searches(&self) -> bool {
        self.budget.level != Level::O1
    }

    pub(super) fn reads_loads(&self, op: Op) -> bool {
        self.over_loads[op.index()]
    }

    /// Whether a refinement of `correlated-propagation` has this operator at its root.
    pub fn correlates(&self, op: Op) -> bool {
        self.correlated.has_root(op)
    }

    /// Whether rules regroup `op` in a region with this licence.
    pub(super) fn regroups(&self, op: Op, licence: Flags) -> bool {
        !licence.is_empty() || self.regrouped[op.index()]
    }
}

/// Marks the operators that have a load as an operand on the left side.
fn note_loads(rewrite: &Rewrite, over_loads: &mut [bool; Op::COUNT]) {
    // A rule with a load does not work lane by lane.
    if rewrite.shapes.is_empty() {
        return;
    }
    for part in rewrite.left.parts() {
        if let Some(op) = part.op() {
            over_loads[op.index()] |= part.operands().iter().any(|operand| operand.op() == Some(Op::Load));
        }
    }
}
