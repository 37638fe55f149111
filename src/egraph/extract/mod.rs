//! Extraction: the cheapest way to have all the roots of a region, with what they share counted once.
//!
//! The extractors see classes and costs only. Each selection that beats the best so far is placed and
//! put to `legality`. If that refuses it over a leaf, a `freeze` of the leaf may save it.

mod exact;
mod greedy;
mod place;
mod problem;

use self::exact::Verdict;
use self::greedy::Trees;
use self::place::{Placed, Placement};
use self::problem::{Problem, Selection};
use super::budget::Extractor;
use super::legality::Judge;
use super::lift::Lifted;
use super::record::{RegionRecord, Saturation};
use super::refusal::Refusal;
use super::round::Round;
use super::score::REAL_GAIN;
use super::terms::{Draft, Move, Terms};
use super::trace::{Drawing, Phase};
use super::{gain, legality};
use crate::ir::{Op, Value, Work};

/// For each match of the budget, how many ways the exact extractor may look at. One takes far less time.
const WAYS_PER_MATCH: usize = 4;
/// Selections that are refused tend to be refused for one reason, and each takes a full check, so the search
/// ends after this many.
const MAX_REFUSALS: usize = 3 * Work::FEW;

/// A move, and the terms that it names.
pub type Extraction = (Terms, Move);

/// The best selection so far that may be lowered.
struct Incumbent<'a, 'r> {
    round: &'a mut Round<'r>,
    lifted: &'a Lifted,
    problem: &'a Problem,
    cost: u64,
    best: Option<Extraction>,
    /// The ways of `best`.
    selection: Option<Vec<usize>>,
    refusals: usize,
    /// The cost of the cheapest selection that was refused for its places, since others might have done.
    unplaced: u64,
    /// Whether a selection waits for a round in which it may have its `freeze`.
    is_postponed: bool,
}

/// A move that lowers the cost, if one is found.
pub fn extract(round: &mut Round, lifted: &Lifted, saturation: Saturation) -> Option<Extraction> {
    round.trace.enter(Phase::Extract);
    let (func, scope, members) = (&*round.func, round.scope, &lifted.region.members);
    let before = members.iter().map(|&member| Problem::cost_of_member(func, scope, lifted, member)).sum();
    let (problem, extractor) = (Problem::new(func, scope, lifted), round.engine.budget.extractor);
    let trees = Trees::new(&problem);
    let mut incumbent = Incumbent {
        round,
        lifted,
        problem: &problem,
        cost: before,
        best: None,
        selection: None,
        refusals: 0,
        unplaced: u64::MAX,
        is_postponed: false,
    };
    if let Some(selection) = greedy::select(&problem, &trees) {
        incumbent.consider(&selection, problem.cost(&selection));
    }
    let fuel =
        if extractor == Extractor::Exact { lifted.limits.matches.saturating_mul(WAYS_PER_MATCH) } else { 0 };
    let bound = exact::search(&problem, &trees, incumbent.cost, fuel, &mut |selection, cost| {
        incumbent.consider(selection, cost)
    });

    let Incumbent { round, cost, best, selection, refusals, unplaced, is_postponed, .. } = incumbent;
    if is_postponed {
        members.iter().for_each(|&member| round.history.postpone(member));
    } else if best.is_none() {
        // What was refused here may be allowed where the leaves are others.
        round.history.note_searched(lifted.shape, (refusals > 0).then_some(members[0]), lifted.graph.size());
    }
    let record = RegionRecord {
        instructions: members.len(),
        saturation,
        before,
        cost,
        bound: bound.min(unplaced),
        ..RegionRecord::default()
    };
    let chosen = selection.map(|selection| problem.nodes(lifted, &selection));
    let chosen =
        chosen.unwrap_or_else(|| members.iter().filter_map(|&member| lifted.graph.lifted(member)).collect());
    round.trace.note_region(
        round.func,
        round.scope,
        Drawing { graph: &lifted.graph, roots: &lifted.roots, chosen: &chosen },
        record,
    );
    best
}

impl Incumbent<'_, '_> {
    fn consider(&mut self, selection: &Selection, cost: u64) -> Verdict {
        let (scope, first) = (self.round.scope, self.lifted.region.members[0]);
        let price = scope.cost_at(self.round.func, scope.model.plain(Op::Freeze), first);
        let (mut frozen, mut cost) = (Vec::new(), cost);
        if cost >= self.cost {
            return Verdict::Refused;
        }
        loop {
            match self.judge(selection, &frozen) {
                Ok(None) => return Verdict::Refused,
                Ok(best) => {
                    (self.cost, self.best, self.selection) = (cost, best, Some(selection.to_vec()));
                    return Verdict::Taken(cost);
                }
                Err((Refusal::Poison(leaf) | Refusal::Undef(leaf), _))
                    if cost + price < self.cost && self.may_freeze(leaf) && !frozen.contains(&leaf) =>
                {
                    // A `freeze` hides its operand from all rules, so the first round leaves the way open.
                    if !self.round.history.is_thorough() {
                        self.is_postponed = true;
                        return Verdict::Enough;
                    }
                    frozen.push(leaf);
                    cost += price;
                }
                Err((refusal, placed)) => {
                    let Placed { terms, switches, .. } = *placed;
                    let draft =
                        Draft { func: self.round.func, graph: &self.lifted.graph, terms: &terms, scope };
                    self.round.trace.note_refusal(draft, &switches, refusal);
                    self.refusals += 1;
                    if matches!(refusal, Refusal::RunsMoreOften | Refusal::NoPlace) {
                        self.unplaced = self.unplaced.min(cost);
                    }
                    return if self.refusals < MAX_REFUSALS { Verdict::Refused } else { Verdict::Enough };
                }
            }
        }
    }

    /// Only a leaf may become any value: rules have looked inside the members.
    fn may_freeze(&self, value: Value) -> bool {
        !self.lifted.region.contains(value) && self.lifted.graph.lifted(value).is_some()
    }

    /// `None` if it gains nothing after all, once each term has its place.
    fn judge(
        &self,
        selection: &Selection,
        frozen: &[Value],
    ) -> Result<Option<Extraction>, (Refusal, Box<Placed>)> {
        let Incumbent { lifted, problem, .. } = *self;
        let Round { engine, ref func, scope, .. } = *self.round;
        let mut placed = Placement { func, scope, lifted, problem, selection, frozen }.place();
        let draft = Draft { func, graph: &lifted.graph, terms: &placed.terms, scope };
        let gain = gain::gain(draft, &placed.switches, &[]);
        let verdict = match placed.obstacle {
            Some(obstacle) => Err(obstacle),
            None if gain < REAL_GAIN => return Ok(None),
            None if gain::burdens_a_path(draft, &placed.switches) => Err(Refusal::RunsMoreOften),
            None => {
                Judge { draft, engine, gain, reserve: &mut { legality::RESERVE } }.jointly(&placed.switches)
            }
        };
        let weakened = match verdict {
            Ok(weakened) => weakened,
            Err(refusal) => return Err((refusal, Box::new(placed))),
        };
        for (item, flags) in legality::jointly_inherited(draft, &placed.switches, !weakened.is_empty()) {
            placed.terms.add_flags(item, flags);
        }
        Ok(Some((
            placed.terms,
            Move { switches: placed.switches, dropped: Vec::new(), weakened, offer: None },
        )))
    }
}
