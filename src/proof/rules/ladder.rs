//! Which queries a solver is asked about a rule, from narrow to wide, and for how long.

use std::time::Duration;

use super::claim::Claim;
use super::instances::{DECISIVE_WIDTH, widest};
use super::solving::{self, Decision};
use super::verdict::{Evidence, Status, Verdict};
use super::witness::Judge;
use super::{Case, refutation, testing};
use crate::ir::Op;
use crate::proof::smt::{Solver, SolverError};
use crate::semantics::chooses_nan;

/// Up to the decisive width, where a rule must be proved.
pub const DECISIVE_LIMIT: Duration = Duration::from_secs(60);
const WIDE_LIMIT: Duration = Duration::from_millis(600);
/// Wide products, quotients and float arithmetic are decided either at once or hardly at all.
const NONLINEAR_LIMIT: Duration = Duration::from_millis(150);

pub struct Ladder<'s> {
    pub solver: &'s Solver,
    /// One limit for every query, in place of the usual ones.
    pub limit: Option<Duration>,
    pub is_brief: bool,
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

        evidence.status = Status::Proved;
        for (rung, index) in
            rungs.into_iter().enumerate().take(if self.is_brief { decisive } else { usize::MAX })
        {
            let (Case { judge, tally, .. }, is_decisive) = (&mut cases[index], rung < decisive);
            let decision = match self.limit {
                _ if tally.exhaustive => Decision::True,
                _ if is_decisive => self.insist(judge)?,
                Some(limit) => solving::prove(judge, self.solver, limit)?,
                // What is too hard at one width is harder at the next.
                None if !evidence.undecided.is_empty() => Decision::Open,
                None if is_nonlinear(judge.claim) => solving::prove(judge, self.solver, NONLINEAR_LIMIT)?,
                None => solving::prove(judge, self.solver, WIDE_LIMIT)?,
            };
            match decision {
                Decision::True => evidence.proved.push(judge.claim.open_types()),
                Decision::False => return Ok(refutation(judge)),
                Decision::Open => evidence.undecided.push(judge.claim.open_types()),
            }
            if is_decisive && decision == Decision::Open {
                evidence.status = Status::Undecided;
            }
        }
        Ok(Verdict::Checked(evidence))
    }

    /// The cases at the usual types at which the rule may apply. If none reaches the decisive width,
    /// then also those at other types, up to the first that does.
    fn rungs(&self, cases: &[Case]) -> Result<Vec<usize>, SolverError> {
        let mut rungs: Vec<usize> = Vec::new();
        for usual in [true, false] {
            for (index, case) in cases.iter().enumerate().filter(|(_, case)| case.for_solver == usual) {
                let reached = rungs.iter().any(|&rung| widest(cases[rung].judge.claim) >= DECISIVE_WIDTH);
                if reached && (!usual || self.is_brief && widest(case.judge.claim) > DECISIVE_WIDTH) {
                    break;
                }
                let limit = self.limit.unwrap_or(if reached { WIDE_LIMIT } else { DECISIVE_LIMIT });
                let may_apply = case.tally.applies()
                    || !case.tally.exhaustive
                        && solving::applies(case.judge.claim, self.solver, limit)? != Decision::False;
                rungs.extend(may_apply.then_some(index));
            }
        }
        rungs.sort_unstable();
        Ok(rungs)
    }

    /// Trying every input is a proof too, and the quicker one with a quotient, or where small floats meet wide arithmetic.
    fn insist(&self, judge: &mut Judge) -> Result<Decision, SolverError> {
        let is_wide = widest(judge.claim) > DECISIVE_WIDTH;
        let evaluate_first = judge
            .claim
            .operators()
            .any(|op| op.is_division() || op == Op::FRem || is_wide && chooses_nan(op));
        let mut decision = if evaluate_first { testing::exhaust(judge) } else { Decision::Open };
        if decision == Decision::Open {
            decision = solving::prove(judge, self.solver, self.limit.unwrap_or(DECISIVE_LIMIT))?;
        }
        Ok(if decision == Decision::Open && !evaluate_first { testing::exhaust(judge) } else { decision })
    }
}

fn is_nonlinear(claim: &Claim) -> bool {
    let is_product = |op| matches!(op, Op::Mul | Op::UMulOverflow | Op::SMulOverflow);
    claim.operators().any(|op| is_product(op) || op.is_division() || chooses_nan(op))
}
