//! Which queries a solver is asked about a rule, from narrow to wide, and how hard it tries.

use std::time::Duration;

use super::claim::Claim;
use super::instances::{DECISIVE_WIDTH, FULL_WIDTH, widest};
use super::solving::{self, Decision};
use super::testing::{self, Tally, refutation};
use super::verdict::{Evidence, Status, Verdict};
use super::witness::Judge;
use crate::ir::Op;
use crate::proof::smt::{Encoding, Limit, Solver, SolverError};
use crate::semantics::chooses_nan;

/// The solver's steps for each query up to the decisive width, where a rule must be proved. That is worth
/// most of a minute.
const DECISIVE_STEPS: u32 = 200_000_000;
/// At the full width, where a proof is worth waiting some five seconds for.
const FULL_STEPS: u32 = 20_000_000;
/// At the other widths, on which no verdict but a refutation depends. They get a quarter of a second.
const WIDE_STEPS: u32 = 1_000_000;
/// In the exact encoding, wide products, quotients and float arithmetic are decided either at once or
/// hardly at all, so its limit is divided by this.
const NONLINEAR_SHARE: u32 = 4;

pub struct Ladder<'s> {
    pub solver: &'s Solver,
    /// One limit for every query, in place of the usual ones.
    pub limit: Option<Duration>,
    /// The steps that none of the usual limits exceeds.
    pub ceiling: u32,
    pub is_brief: bool,
}

/// One choice of types, and what is known there.
pub struct Case<'c> {
    pub judge: Judge<'c>,
    pub tally: Tally,
    pub for_solver: bool,
}

impl Ladder<'_> {
    /// `cases` go from narrow to wide, and have passed their tests.
    pub fn climb(&self, mut cases: Vec<Case>, mut evidence: Evidence) -> Result<Verdict, SolverError> {
        let rungs = self.rungs(&cases)?;
        if rungs.is_empty() {
            return Ok(Verdict::NeverApplies { proved: true });
        }
        // The cases up to the decisive width count or, if none is that wide, those up to the first that is wider.
        let width = |&index: &usize| widest(cases[index].judge.claim);
        let narrow = rungs.partition_point(|index| width(index) <= DECISIVE_WIDTH);
        let decisive = narrow + usize::from(!rungs.iter().any(|index| width(index) == DECISIVE_WIDTH));

        let asked = if self.is_brief { &rungs[..decisive.min(rungs.len())] } else { &rungs[..] };
        let top = asked.iter().map(width).max().unwrap_or_default();
        let full = asked.iter().map(width).find(|&width| width >= FULL_WIDTH).unwrap_or(top);
        // Several mixes of types may have the full width, and all of them count.
        let is_missed = |(index, case): (usize, &Case)| match widest(case.judge.claim) {
            width if width == full => case.for_solver && !case.tally.exhaustive && !asked.contains(&index),
            width => width > top && full < FULL_WIDTH,
        };
        let stops_short = self.is_brief && cases.iter().enumerate().any(is_missed);

        evidence.status = if stops_short { Status::Narrow } else { Status::Proved };
        for (rung, &index) in asked.iter().enumerate() {
            let (Case { judge, tally, .. }, is_decisive) = (&mut cases[index], rung < decisive);
            let is_full = widest(judge.claim) == full;
            let decision = if tally.exhaustive {
                Decision::True
            } else if is_decisive {
                self.insist(judge)?
            } else if is_full && evidence.status != Status::Narrow {
                // A rule may be hard to prove at one width, and yet easy to refute at the next.
                self.attempt(judge, FULL_STEPS)?
            } else if self.limit.is_none() && !evidence.undecided.is_empty() {
                Decision::Open
            } else {
                self.attempt(judge, WIDE_STEPS)?
            };
            match decision {
                Decision::True => evidence.proved.push(judge.claim.open_types()),
                Decision::False => return Ok(refutation(judge)),
                Decision::Open => evidence.undecided.push(judge.claim.open_types()),
            }
            if decision == Decision::Open && (is_decisive || is_full) {
                let status = if is_decisive { Status::Undecided } else { Status::Narrow };
                evidence.status = evidence.status.max(status);
            }
        }
        Ok(Verdict::Checked(evidence))
    }

    fn attempt(&self, judge: &mut Judge, steps: u32) -> Result<Decision, SolverError> {
        let exact = if is_nonlinear(judge.claim) { steps / NONLINEAR_SHARE } else { steps };
        let steps_for = |encoding| if encoding == Encoding::Exact { exact } else { steps };
        solving::prove(judge, self.solver, &|encoding| Some(self.limit_for(steps_for(encoding))))
    }

    fn limit_for(&self, steps: u32) -> Limit {
        self.limit.map_or(Limit::Steps(steps.min(self.ceiling)), Limit::Time)
    }

    /// The cases at the usual types at which the rule may apply. If none reaches the decisive width,
    /// then also those at other types, up to the first that does; and likewise one for the full width.
    fn rungs(&self, cases: &[Case]) -> Result<Vec<usize>, SolverError> {
        let mut rungs: Vec<usize> = Vec::new();
        for usual in [true, false] {
            for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.for_solver == usual) {
                let width = widest(case.judge.claim);
                let top = rungs.iter().map(|&rung| widest(cases[rung].judge.claim)).max().unwrap_or_default();
                let reached = top >= DECISIVE_WIDTH;
                let is_wanted = if self.is_brief {
                    usual && width <= DECISIVE_WIDTH
                } else {
                    usual || top < FULL_WIDTH && width > top
                };
                if reached && !is_wanted {
                    continue;
                }
                let limit = self.limit_for(if reached { WIDE_STEPS } else { DECISIVE_STEPS });
                let may_apply = case.tally.applies()
                    || !case.tally.exhaustive
                        && solving::applies(case.judge.claim, self.solver, limit)? != Decision::False;
                if may_apply {
                    rungs.push(index);
                }
            }
        }
        rungs.sort_unstable();
        Ok(rungs)
    }

    /// Trying every input is a proof too. With a quotient, or where small floats meet wide arithmetic, it
    /// is quicker than the exact encoding.
    fn insist(&self, judge: &mut Judge) -> Result<Decision, SolverError> {
        let is_wide = widest(judge.claim) > DECISIVE_WIDTH;
        let is_slow_to_solve = |op: Op| op.is_division() || op == Op::FRem || is_wide && chooses_nan(op);
        let evaluate_first = judge.claim.operators().any(is_slow_to_solve);
        let exact = |encoding| (encoding == Encoding::Exact).then(|| self.limit_for(DECISIVE_STEPS));
        let mut decision = self.attempt(judge, FULL_STEPS)?;
        if decision == Decision::Open && evaluate_first {
            decision = testing::exhaust(judge);
        }
        if decision == Decision::Open {
            decision = solving::prove(judge, self.solver, &exact)?;
        }
        if decision == Decision::Open && !evaluate_first {
            decision = testing::exhaust(judge);
        }
        Ok(decision)
    }
}

fn is_nonlinear(claim: &Claim) -> bool {
    let is_product = |op| matches!(op, Op::Mul | Op::UMulOverflow | Op::SMulOverflow);
    claim.operators().any(|op| is_product(op) || op.is_division() || chooses_nan(op))
}
