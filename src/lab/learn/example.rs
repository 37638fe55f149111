//! One function on which the teacher does better, and what eqopt makes of it.

use std::sync::Arc;

use super::draft::{Draft, distinct_parts, without_flags};
use super::lift;
use crate::egraph::Recording;
use crate::ir::{Function, Global, Op};
use crate::lab::applied_rules;
use crate::lab::cut::size;
use crate::pipeline::Watch;
use crate::rules::Term;
use crate::{Module, Optimizer};

pub struct Example {
    /// The text of a module, and the function in it.
    pub module: Arc<str>,
    pub function: Global,
    /// From the function's result to the teacher's, if the rule language can say both.
    pub draft: Option<Draft>,
    /// The instructions that the teacher leaves, and how many more eqopt did when the example was found.
    pub goal: usize,
    pub saving: usize,
    pub occurrences: Vec<Occurrence>,
}

/// A function of the input.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Occurrence {
    pub file: usize,
    pub function: Global,
}

/// What an optimizer makes of an example.
pub struct Attempt {
    pub size: usize,
    /// The rules that applied, by their places in the optimizer.
    pub rules: Vec<usize>,
    module: Module,
}

/// From the result of one function to that of another with the same parameters.
pub fn draft_between(old: (&Module, &Function), new: (&Module, &Function)) -> Option<Draft> {
    let types = |func: &Function| func.types_of(func.params());
    if types(old.1) != types(new.1) {
        return None;
    }
    let mut draft = lift::left_side(old.0, old.1)?;
    draft.rewrite.right = without_flags(&lift::result(&mut draft, new.0, new.1)?);
    (draft.rewrite.left.sort == draft.rewrite.right.sort).then_some(draft)
}

impl Example {
    pub fn attempt(&self, optimizer: &Optimizer) -> Attempt {
        let module = Module::read(&*self.module).expect("it was read before");
        let only = Some([self.function].into_iter().collect());
        let optimized = optimizer.watch(module, &Watch { level: Recording::Rules, only, ..Watch::default() });
        let rules = optimized.report.functions.iter().flat_map(|report| applied_rules(report, 0)).collect();
        Attempt { size: self.function_in(&optimized.module).map_or(0, size), rules, module: optimized.module }
    }

    /// The drafts that would close the gap. The first starts from eqopt's own result, which all the spellings
    /// that eqopt sees through have in common.
    pub fn drafts(&self, attempt: &Attempt) -> Vec<Draft> {
        let Some(draft) = &self.draft else { return Vec::new() };
        let mut restated = draft.clone();
        let freezes = |term: &Term| distinct_parts(term, &|part| part.op() == Some(Op::Freeze)).len();
        if let Some(func) = self.function_in(&attempt.module)
            && let Some(left) = lift::result(&mut restated, &attempt.module, func)
            && left != draft.rewrite.left
            && freezes(&left) <= freezes(&draft.rewrite.left)
        {
            restated.rewrite.left = left;
            return vec![restated, draft.clone()];
        }
        vec![draft.clone()]
    }

    /// The operators of its left side, in no order. Examples that share them are likely to give one rule.
    pub fn outline(&self) -> Vec<Op> {
        let Some(draft) = &self.draft else { return Vec::new() };
        let mut operators: Vec<Op> = draft.rewrite.left.parts().filter_map(Term::op).collect();
        operators.sort_unstable();
        operators
    }

    /// Whether a constant in it may differ from lane to lane.
    pub fn has_lanes(&self) -> bool {
        let has_literal = |draft: &Draft| draft.rewrite.left.parts().any(Term::is_literal);
        self.draft.as_ref().is_some_and(has_literal) && self.module.contains(" x ")
    }

    fn function_in<'m>(&self, module: &'m Module) -> Option<&'m Function> {
        module.ir.functions.iter().find(|func| func.global == self.function)
    }
}
