//! The check of rules that are being loaded, which must not hold up a run for long.

use std::borrow::Borrow;
use std::time::{Duration, Instant};

use super::cache::Cache;
use super::prover::Prover;
use super::verdict::{Status, Verdict};
use crate::parallel;
use crate::proof::smt::{Solver, SolverError};
use crate::rules::{Rule, RuleError};

/// The most steps that the solver may take on one query. That is about a second, since a user is waiting for
/// the run to start.
const QUERY_LIMIT: u32 = 4_000_000;
/// After this long, the remaining rules are left for the next run to prove, so that a large file does not
/// look like a hang.
const TOTAL_LIMIT: Duration = Duration::from_secs(20);

impl Prover<'_> {
    pub fn for_loading(solver: &Solver) -> Prover<'_> {
        Prover::new(Some(solver)).within(QUERY_LIMIT)
    }
}

/// Tests rules, and fails on the first that is refuted.
pub fn screen(rules: &[impl Borrow<Rule> + Sync]) -> Result<(), RuleError> {
    let prover = Prover::tester();
    let test = |rule: &Rule| match rule.rewrite.as_ref().map(|rewrite| prover.check(rewrite)) {
        Some(Ok(verdict)) => admit(rule, &verdict).map(drop),
        _ => Ok(()),
    };
    parallel::try_map(rules, |rule| test(rule.borrow())).map(drop)
}

fn admit(rule: &Rule, verdict: &Verdict) -> Result<Status, RuleError> {
    match verdict.status() {
        Status::Refuted => {
            Err(RuleError::new(rule.origin.line, format!("rule `{}` is refuted: {verdict}", rule.name)))
        }
        status => Ok(status),
    }
}

/// Proves the rules of one file after another, within one allowance of time.
pub struct Admission {
    solver: Option<Solver>,
    cache: Option<Cache>,
    spent: Duration,
    /// The names of the rules that were admitted without a proof at full width.
    pub unproved: Vec<String>,
    /// The first failure of the solver. The rules that met it are only tested.
    pub solver_trouble: Option<SolverError>,
}

impl Admission {
    pub fn new(solver: Option<Solver>) -> Admission {
        let cache = solver.as_ref().and_then(Cache::of_user);
        Admission { solver, cache, spent: Duration::ZERO, unproved: Vec::new(), solver_trouble: None }
    }

    pub fn has_solver(&self) -> bool {
        self.solver.is_some()
    }

    /// Marks the rules that are proved. Fails on the first that is refuted.
    pub fn check(&mut self, rules: &mut [Rule]) -> Result<(), RuleError> {
        let mut open: Vec<&mut Rule> = rules.iter_mut().filter(|rule| rule.rewrite.is_some()).collect();
        self.recall(&mut open);
        if open.is_empty() {
            return Ok(());
        }
        // Tests take a moment, so a plain mistake is reported before anything is proved.
        screen(&open)?;
        let start = Instant::now();
        let allowance = TOTAL_LIMIT.saturating_sub(self.spent);
        let _turn = self.cache.as_ref().and_then(|cache| cache.await_turn(allowance));
        self.recall(&mut open);
        let deadline = Instant::now() + allowance;
        let verdicts = parallel::map(&open, |rule| self.prove(rule, deadline));
        self.spent += start.elapsed();
        for (rule, verdict) in open.into_iter().zip(verdicts) {
            let status = match verdict {
                Some(Ok(verdict)) => admit(rule, &verdict)?,
                Some(Err(error)) => {
                    self.solver_trouble.get_or_insert(error);
                    Status::Tested
                }
                None => Status::Tested,
            };
            self.record(rule, status);
        }
        Ok(())
    }

    /// Takes from `open` the rules that have a verdict in the cache.
    fn recall(&mut self, open: &mut Vec<&mut Rule>) {
        open.retain_mut(|rule| {
            let known = self.cache.as_ref().and_then(|cache| cache.get(rule.rewrite.as_ref()?));
            if let Some(status) = known {
                self.record(rule, status);
            }
            known.is_none()
        });
    }

    fn record(&mut self, rule: &mut Rule, status: Status) {
        rule.is_proved = status == Status::Proved;
        if !rule.is_proved {
            self.unproved.push(rule.name.to_string());
        }
    }

    /// `None` without a solver, or without time.
    fn prove(&self, rule: &Rule, deadline: Instant) -> Option<Result<Verdict, SolverError>> {
        let (rewrite, solver) = rule.rewrite.as_ref().zip(self.solver.as_ref())?;
        if Instant::now() >= deadline {
            return None;
        }
        let verdict = Prover::for_loading(solver).check(rewrite);
        if let (Some(cache), Ok(verdict)) = (&self.cache, &verdict)
            && verdict.status() != Status::Refuted
            && let Err(error) = cache.put(rewrite, verdict.status())
        {
            log::debug!("cannot keep the verdict on {}: {error}", rule.name);
        }
        Some(verdict)
    }
}
