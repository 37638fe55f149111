//! Simplifies the control-flow graph.
//!
//! Every step lowers this measure, compared from the left, so no two steps undo each other:
//!
//! 1. the terminators with more than one edge;
//! 2. the instructions other than plain jumps and `unreachable`, where a `switch` counts as three,
//!    with the `freeze` of its value if it has one;
//! 3. those of them that are not phis;
//! 4. the edges;
//! 5. the negations that branches test.
//!
//! Whether a step is worth taking is a separate question, which each puts to the cost model.

mod branches;
mod chains;
mod common_target;
mod dispatch;
mod forward;
mod hoist;
mod known;
mod likeness;
mod negation;
mod sink;
mod speculate;
mod sweep;
mod switches;
mod tables;
mod traits;
mod twins;
mod undefined;
mod unwind;

use self::sweep::Sweep;
use self::traits::Traits;
use super::{Swept, Unit};
use crate::analysis::flow::Flow;
use crate::edit;
use crate::ir::{Block, Work};

/// Its name, what a block must have one of, and the function, which says whether it changed anything.
type Transform = (&'static str, Traits, fn(&mut Sweep, Block) -> bool);

/// These may cut paths off, so they run only on the first visit of a block in a sweep.
#[rustfmt::skip]
const CUTTING: [Transform; 6] = [
    ("simplifycfg/undefined-edge",   Traits::PHIS,        undefined::cut_undefined_edge),
    ("simplifycfg/empty-cleanup",    Traits::PAD,         unwind::remove_empty_cleanup),
    ("simplifycfg/invoke-to-call",   Traits::INVOKE,      unwind::simplify_invoke),
    ("simplifycfg/constant-branch",  Traits::CHOICE,      branches::fold_constant),
    ("simplifycfg/simplify-switch",  Traits::SWITCH,      switches::simplify),
    ("simplifycfg/equality-chain",   Traits::CHOICE,      chains::gather),
];

/// These leave every block that they do not delete as reachable as it was.
#[rustfmt::skip]
const KEEPING: [Transform; 10] = [
    ("simplifycfg/forward-empty",    Traits::JUMPED_TO,   forward::bypass_empty_predecessors),
    ("simplifycfg/sink",             Traits::JUMPED_TO,   sink::sink_into),
    ("simplifycfg/simplify-branch",  Traits::all(),       branches::simplify),
    ("simplifycfg/merge-blocks",     Traits::JUMP,        forward::merge_successor),
    ("simplifycfg/trim-unreachable", Traits::UNREACHABLE, undefined::trim),
    ("simplifycfg/hoist",            Traits::CHOICE,      hoist::hoist_into),
    ("simplifycfg/speculate",        Traits::BRANCH,      speculate::flatten),
    ("simplifycfg/switch-to-value",  Traits::SWITCH,      tables::compute),
    ("simplifycfg/common-target",    Traits::BRANCH,      common_target::fold_into_predecessor),
    ("simplifycfg/merge-returns",    Traits::BRANCH,      speculate::flatten_returns),
];

pub fn run(unit: &mut Unit) {
    if std::mem::take(&mut unit.swept.keeps_tails) {
        *unit.swept = Swept::default();
    }
    settle(unit);
}

/// `early-simplifycfg` merges no tails, since a phi would hide from the rules what its operands show.
pub fn run_early(unit: &mut Unit) {
    unit.swept.keeps_tails = true;
    settle(unit);
}

fn settle(unit: &mut Unit) {
    if unit.swept.compared == unit.func.revision() {
        return;
    }
    let flow = unit.cache.flow(unit.func);
    while unit.journal.may_step() {
        if sweep(unit, &flow) {
            continue;
        }
        // These need the dominator tree to be current, and gain most on a tidy graph.
        let before = unit.func.revision();
        known::apply(unit);
        let (since, mut sweep) = (unit.swept.compared, Sweep::new(unit, &flow));
        if sweep.func.revision() == before
            && sweep.journal.may_step()
            && !twins::merge(&mut sweep, since)
            && !sink::merge_exits(&mut sweep, since)
        {
            unit.swept.compared = before;
            return;
        }
        unit.tidy();
    }
}

/// One trip over the blocks, which treats tails as the last run did. Returns whether it changed any.
pub fn sweep(unit: &mut Unit, flow: &Flow) -> bool {
    undefined::cut_after_dead_ends(unit);
    unit.tidy();
    let before = unit.func.revision();
    Sweep::new(unit, flow).visit_all();
    unit.swept.function = before;
    unit.tidy();
    unit.func.revision() != before
}

impl Sweep<'_> {
    fn visit_all(&mut self) {
        for &block in self.dom.reverse_postorder() {
            self.func.work().spend(1 + self.func.predecessors(block).len());
            while self.func.has_block(block) && self.admit(block) {
                let affected = self.affected(block);
                if affected.is_empty() {
                    break;
                }
                edit::fold_phis(self.func, block);
                if !self.take_step(CUTTING.iter().chain(&KEEPING), block, affected) {
                    self.swept[block] = self.func.revision();
                    break;
                }
            }
            while let Some(block) = self.again.pop() {
                while self.func.has_block(block) && self.take_step(KEEPING.iter(), block, Traits::all()) {}
            }
        }
    }

    /// Whether a block is known to be reachable. If it is known not to be, its edges go at once,
    /// so that one sweep follows a chain of folded branches to its end.
    fn admit(&mut self, block: Block) -> bool {
        let predecessors = self.func.predecessors(block);
        let is_earlier = |&from: &Block| self.visited.contains(from) && !self.dom.dominates(block, from);
        if block == self.func.entry() || predecessors.iter().any(is_earlier) {
            self.visited.insert(block);
            return true;
        }
        self.visited.remove(block);
        if predecessors.iter().all(|&from| self.dom.dominates(block, from)) {
            edit::clear_block(self.func, block);
        }
        false
    }

    /// The traits whose steps look at something that has changed since `block` was last swept.
    fn affected(&self, block: Block) -> Traits {
        let (func, swept) = (&*self.func, self.swept[block]);
        let has_changed = |&block: &Block| func.block_revision(block) > swept;
        let leads_to_change =
            |next: &Block| has_changed(next) || matches!(func.successors(*next), [join] if has_changed(join));
        if has_changed(&block) || func.predecessors(block).iter().any(has_changed) {
            Traits::all()
        } else if func.successors(block).iter().any(leads_to_change) {
            !Traits::ARRIVAL
        } else {
            Traits::empty()
        }
    }

    fn take_step<'s>(
        &mut self,
        mut transforms: impl Iterator<Item = &'s Transform>,
        block: Block,
        among: Traits,
    ) -> bool {
        if !self.journal.may_step() {
            return false;
        }
        self.func
            .work()
            .spend(Work::QUERY + self.func.predecessors(block).len() + self.func.successors(block).len());
        let traits = Traits::of(self.func, block) & among;
        let Some(&(name, ..)) =
            transforms.find(|(_, needs, run)| traits.intersects(*needs) && run(self, block))
        else {
            return false;
        };
        self.note(name, block);
        if let &[predecessor] = self.func.predecessors(block) {
            self.revisit(predecessor);
        }
        true
    }
}
