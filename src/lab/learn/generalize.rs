//! From one example to the most general rule that is proved and that eqopt can use on it.

use super::bridges::bridges;
use super::draft::{Draft, without_flags};
use super::example::Example;
use super::gap::Obstacle;
use super::loosen::Loosener;
use super::notation::{example_text, parse, rule_text};
use super::symbolic;
use crate::Optimizer;
use crate::ir::{Family, Flags, Op};
use crate::proof::rules::{Prover, Status, Verdict};
use crate::proof::smt::SolverError;
use crate::rules::{Form, Kind, Rewrite, Rule, Term};
use crate::semantics::chooses_nan;

/// The solver's steps for a concrete rule that is being loosened. That takes many queries, so each gets about
/// a twentieth of a second. Without a verdict, the tests decide.
const CONCRETE_STEPS: u32 = 200_000;

/// A rule that is proved.
pub struct Learned {
    pub rule: Rule,
    /// All that follows its name.
    pub text: String,
    /// The concrete rule that it came from.
    pub example: String,
    /// The instructions that it saves, and in how many functions.
    pub saving: usize,
    pub functions: usize,
}

pub enum Generalization {
    /// eqopt is as good as the teacher by now.
    Closed,
    Learned(Box<Learned>),
    Failed(Obstacle),
}

struct Generalizer<'a> {
    example: &'a Example,
    student: &'a Optimizer,
    prover: Prover<'a>,
    /// What the student leaves of the example.
    size: usize,
}

pub fn generalize(
    example: &Example,
    student: &Optimizer,
    prover: Prover,
) -> Result<Generalization, SolverError> {
    let attempt = example.attempt(student);
    if attempt.size <= example.goal {
        return Ok(Generalization::Closed);
    }
    let (generalizer, mut obstacle) =
        (Generalizer { example, student, prover, size: attempt.size }, Obstacle::Language);
    let drafts = example.drafts(&attempt);
    let bridges =
        drafts.iter().take(1).flat_map(bridges).filter(|bridge| generalizer.helpful(bridge, false).is_some());
    for draft in bridges.chain(drafts.iter().cloned()) {
        match generalizer.learn(draft)? {
            Ok(learned) => return Ok(Generalization::Learned(learned.into())),
            Err(found) => obstacle = obstacle.max(found),
        }
    }
    log::debug!(
        "{obstacle:?}: {}",
        example.draft.as_ref().map_or_else(|| example.module.to_string(), example_text)
    );
    Ok(Generalization::Failed(obstacle))
}

/// A solver that fails refutes nothing. The proof reports it.
fn passes(prover: Prover, rewrite: &Rewrite) -> bool {
    matches!(prover.check(rewrite), Ok(Verdict::Checked(_) | Verdict::ProvedOverReals) | Err(_))
}

impl Generalizer<'_> {
    fn learn(&self, mut draft: Draft) -> Result<Result<Learned, Obstacle>, SolverError> {
        let bound = draft.rewrite.left.clone();
        let is_bound = |part: &Term| !part.is_variable() || bound.parts().any(|own| own == part);
        draft.rewrite.conditions.retain(|condition| condition.parts().all(is_bound));
        draft.fix_idle_sorts();
        // A solver needs long for wide products, quotients and floats, even to give up.
        let is_hard =
            |op: Op| op == Op::Mul || op.is_division() || op.family() == Family::Overflow || chooses_nan(op);
        let has_hard_part = draft.rewrite.parts().filter_map(Term::op).any(is_hard);
        let judge = if has_hard_part { Prover::new(None) } else { self.prover.within(CONCRETE_STEPS) };
        let holds = |draft: &Draft| passes(judge, &draft.rewrite);
        if without_flags(&draft.rewrite.left) == draft.rewrite.right {
            return Ok(Err(Obstacle::Context));
        } else if !draft.is_closed() || !holds(&draft) {
            return Ok(Err(Obstacle::Proof));
        }
        let mut loosener = Loosener { draft: Loosener { draft, holds: &holds }.loosen(), holds: &holds };
        // Only constants with names can differ from lane to lane.
        if !self.example.has_lanes() && self.usable(&loosener.draft, false).is_none() {
            return Ok(Err(Obstacle::Gain));
        }
        loosener.drop_context(|draft| self.usable(draft, false).is_some());
        let example = example_text(&loosener.draft);
        loosener.rely_on_facts(|draft| self.usable(draft, false).is_some());

        let (concrete, mut obstacle) = (loosener.draft, Obstacle::Gain);
        let loosened = |draft| Loosener { draft, holds: &|draft| is_plausible(&draft.rewrite) }.loosen();
        let general = symbolic::generalize(&concrete).map(|draft| (loosened(draft), true));
        for (draft, may_generalize) in general.chain([(concrete.clone(), false)]) {
            let Some((text, rule)) = self.usable(&draft, may_generalize) else { continue };
            let verdict = self.prover.check(rule.rewrite.as_ref().expect("it is text"))?;
            log::debug!("{}: {text}", verdict.status());
            if verdict.status() == Status::Proved {
                let (rule, functions) = (Rule { is_proved: true, ..rule }, self.example.occurrences.len());
                return Ok(Ok(Learned {
                    rule,
                    text,
                    example,
                    saving: functions * self.example.saving,
                    functions,
                }));
            }
            obstacle = Obstacle::Proof;
        }
        Ok(Err(obstacle))
    }

    /// The draft as a rule that helps on the example. An identity that eqopt does not dare to use may serve as
    /// a refinement, which answers for its own poison.
    fn usable(&self, draft: &Draft, may_generalize: bool) -> Option<(String, Rule)> {
        let weaker = (draft.rewrite.kind == Kind::Identity).then(|| draft.as_kind(Kind::Refinement));
        let stronger = with_same_flags(draft);
        let forms = [stronger.as_ref(), Some(draft), weaker.as_ref()];
        forms.into_iter().find_map(|draft| self.helpful(draft?, may_generalize))
    }

    fn helpful(&self, draft: &Draft, may_generalize: bool) -> Option<(String, Rule)> {
        let text = rule_text(draft, |rewrite| may_generalize && is_plausible(rewrite))?;
        let rule = parse(&text)?;
        (self.example.attempt(&self.student.extended([rule.clone()])).size < self.size)
            .then_some((text, rule))
    }
}

fn is_plausible(rewrite: &Rewrite) -> bool {
    passes(Prover::glancing(), rewrite) && passes(Prover::tester(), rewrite)
}

/// The draft with the fast-math flags of the matched instruction handed on, if that is right.
fn with_same_flags(draft: &Draft) -> Option<Draft> {
    let mut kept = draft.clone();
    match (&mut kept.rewrite.left.form, &mut kept.rewrite.right.form) {
        (Form::Apply { op: old, lends, .. }, Form::Apply { op: new, same, .. })
            if (old.flags() & new.flags()) == Flags::FAST
                && draft.example.types[draft.rewrite.left.sort].format().is_some() =>
        {
            (*lends, *same, kept.rewrite.kind) = (true, true, Kind::Refinement);
        }
        _ => return None,
    }
    is_plausible(&kept.rewrite).then_some(kept)
}
