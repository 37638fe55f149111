//! From a rule to its verdict: tests at every choice of types, and then the solver.

use std::time::Duration;

use super::claim::Claim;
use super::instances::{Instance, instances, widest};
use super::ladder::{Case, Ladder};
use super::testing::{self, Effort, Tally, refutation};
use super::verdict::{Evidence, Status, Verdict};
use super::witness::Judge;
use super::{edges, reals};
use crate::ir::Op;
use crate::proof::smt::{Solver, SolverError};
use crate::rules::{Kind, Rewrite};
use crate::semantics::chooses_nan;

/// For the many drafts of a rule that is being learned, most of which fail on their first inputs.
const GLANCE: Effort = Effort { exhaustive_bits: 8, samples: 48 };
/// Before a proof, which will find what the tests miss. Three variables of four bits are tried in full.
pub(super) const QUICK: Effort = Effort { exhaustive_bits: 12, samples: 200 };
/// Where tests are all that there is. Two variables of eight bits are tried in full.
const THOROUGH: Effort = Effort { exhaustive_bits: 16, samples: 2000 };
/// More nodes than a rule about scalars has.
const LARGE_CLAIM: usize = 40;
/// More choices of types than a rule with one open integer type has.
const MANY_INSTANCES: usize = 32;

#[derive(Clone, Copy)]
pub struct Prover<'s> {
    pub(super) solver: Option<&'s Solver>,
    pub(super) effort: Effort,
    /// One limit for every query, in place of the usual ones.
    pub limit: Option<Duration>,
    /// The steps that none of the usual limits exceeds.
    pub(super) ceiling: u32,
    /// Whether to ask only about the widths up to the decisive one.
    pub is_brief: bool,
}

impl<'s> Prover<'s> {
    pub fn new(solver: Option<&'s Solver>) -> Prover<'s> {
        Prover {
            solver,
            effort: if solver.is_some() { QUICK } else { THOROUGH },
            limit: None,
            ceiling: u32::MAX,
            is_brief: false,
        }
    }

    /// One that only tests, as hard as a proof does first.
    pub fn tester() -> Prover<'s> {
        Prover { effort: QUICK, ..Prover::new(None) }
    }

    /// One that refutes most wrong rules in a few milliseconds.
    pub fn glancing() -> Prover<'s> {
        Prover { effort: GLANCE, ..Prover::new(None) }
    }

    /// The same, with no query of more than so many steps.
    pub fn within(self, ceiling: u32) -> Prover<'s> {
        Prover { ceiling, ..self }
    }

    pub fn check(&self, rewrite: &Rewrite) -> Result<Verdict, SolverError> {
        if rewrite.parts().any(|term| term.op() == Some(Op::Call)) {
            return Ok(Verdict::Assumed);
        }
        let verdicts = edges::split(rewrite).into_iter().rev().map(|on_edge| self.check_values(&on_edge));
        let worst = verdicts.collect::<Result<Vec<_>, _>>()?.into_iter().max_by_key(Verdict::status);
        Ok(worst.expect("a rule has one kind of edge at least"))
    }

    fn check_values(&self, rewrite: &Rewrite) -> Result<Verdict, SolverError> {
        let verdict = self.check_as(rewrite, rewrite.kind)?;
        let Verdict::Refuted(mut counterexample) = verdict else { return Ok(verdict) };
        if let Some(verdict) = reals::check(rewrite) {
            return Ok(verdict);
        }
        if rewrite.kind == Kind::Identity {
            let brief = Prover { is_brief: true, ..*self };
            counterexample.holds_as_refinement =
                brief.check_as(rewrite, Kind::Refinement)?.status() <= Status::Tested;
        }
        Ok(Verdict::Refuted(counterexample))
    }

    fn check_as(&self, rewrite: &Rewrite, kind: Kind) -> Result<Verdict, SolverError> {
        let instances = instances(rewrite, kind);
        if instances.is_empty() {
            return Ok(Verdict::NoTypes);
        }
        let mut cases = Vec::new();
        for Instance { claim, for_solver } in &instances {
            let mut judge = Judge::new(claim);
            match testing::test(&mut judge, self.effort_for(claim, instances.len())) {
                Some(tally) => cases.push(Case { judge, tally, for_solver: *for_solver }),
                None => return Ok(refutation(&mut judge)),
            }
        }
        cases.sort_by_cached_key(|case| (widest(case.judge.claim), case.judge.claim.open_types()));

        let types_of = |keep: fn(&Tally) -> bool| -> Vec<_> {
            cases.iter().filter(|case| keep(&case.tally)).map(|case| case.judge.claim.open_types()).collect()
        };
        let mut evidence = Evidence {
            status: Status::Tested,
            proved: Vec::new(),
            undecided: Vec::new(),
            exhausted: types_of(|tally| tally.exhaustive && tally.agreed > 0),
            sampled: types_of(|tally| !tally.exhaustive && tally.agreed > 0),
            samples: cases.iter().filter(|case| !case.tally.exhaustive).map(|case| case.tally.agreed).sum(),
        };
        if let Some(solver) = self.solver {
            return Ladder { solver, limit: self.limit, ceiling: self.ceiling, is_brief: self.is_brief }
                .climb(cases, evidence);
        }
        evidence.undecided = types_of(|tally| tally.unsettled > 0);
        if cases.iter().all(|case| !case.tally.applies()) {
            return Ok(Verdict::NeverApplies { proved: cases.iter().all(|case| case.tally.exhaustive) });
        }
        if cases.iter().all(|case| case.tally.unsettled > 0 || case.tally.agreed == 0) {
            evidence.status = Status::Undecided;
        }
        Ok(Verdict::Checked(evidence))
    }

    /// Rules with casts have many instances, and float arithmetic and lanes are slow: they get less at each.
    fn effort_for(&self, claim: &Claim, instances: usize) -> Effort {
        let is_costly = instances > MANY_INSTANCES || claim.operators().any(chooses_nan);
        let bits = if claim.nodes.len() > LARGE_CLAIM {
            self.effort.exhaustive_bits / 2
        } else if is_costly {
            QUICK.exhaustive_bits
        } else {
            self.effort.exhaustive_bits
        };
        Effort { exhaustive_bits: bits, ..self.effort }
    }
}
