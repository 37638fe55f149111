//! Takes out of a draft all that it does not need: operators, flags and conditions.

use super::bank::is_numeric;
use super::draft::{Draft, apply, distinct_parts, edit, number, set_flags, without_flags};
use crate::ir::{Flags, Op, Predicate};
use crate::rules::{Form, Kind, Term};

/// What the engine may know of a value without matching how it is computed, the weakest first.
const FACTS: [(Predicate, i128); 5] =
    [(Predicate::Ne, 0), (Predicate::Sge, 0), (Predicate::Slt, 0), (Predicate::Sgt, 0), (Predicate::Ule, 1)];

pub struct Loosener<'a> {
    pub draft: Draft,
    /// Whether a looser draft is true, as far as can quickly be told.
    pub holds: &'a dyn Fn(&Draft) -> bool,
}

impl Loosener<'_> {
    pub fn loosen(mut self) -> Draft {
        self.drop_conditions();
        self.free_parts();
        self.drop_flags();
        if self.draft.rewrite.kind == Kind::Refinement && self.draft.could_be_identity() {
            self.attempt(|draft| draft.rewrite.kind = Kind::Identity);
        }
        self.draft
    }

    /// Takes off both sides an operator that they start with alike, for as long as the rule `applies` without it.
    pub fn drop_context(&mut self, applies: impl Fn(&Draft) -> bool) {
        loop {
            let (left, right) = (&self.draft.rewrite.left, &self.draft.rewrite.right);
            let pairs = left.operands().iter().zip(right.operands());
            let differing: Vec<_> = pairs.filter(|(old, new)| without_flags(old) != **new).collect();
            let [(old, new)] = differing[..] else { return };
            if left.op() != right.op() {
                return;
            }
            let mut inner = self.draft.clone();
            (inner.rewrite.left, inner.rewrite.right) = (old.clone(), new.clone());
            inner.fix_idle_sorts();
            if old.sort != new.sort || !inner.is_closed() || !(self.holds)(&inner) || !applies(&inner) {
                return;
            }
            self.draft = inner;
        }
    }

    /// Replaces each operation of the left side by a variable of which a fact is known, if the rule `applies` so.
    pub fn rely_on_facts(&mut self, applies: impl Fn(&Draft) -> bool) {
        let left = &self.draft.rewrite.left;
        let is_number = |part: &Term| part.op().is_some() && is_numeric(&self.draft, part.sort);
        for part in distinct_parts(left, &|part| part != left && is_number(part)) {
            let with_fact = |(predicate, bound)| {
                let mut looser = self.draft.clone();
                let variable = looser.add_variable(part.sort, None);
                looser.replace(&part, &variable);
                let fact = apply(Op::ICmp(predicate), Draft::BOOL, [variable, number(part.sort, bound)]);
                looser.rewrite.conditions.push(fact);
                looser.fix_idle_sorts();
                looser
            };
            let serves = |looser: &Draft| looser.is_closed() && (self.holds)(looser) && applies(looser);
            if let Some(looser) = FACTS.map(with_fact).into_iter().find(serves) {
                self.draft = looser;
            }
        }
    }

    /// Makes the change if the draft holds after it.
    fn attempt(&mut self, change: impl FnOnce(&mut Draft)) -> bool {
        let mut looser = self.draft.clone();
        change(&mut looser);
        looser.fix_idle_sorts();
        let is_taken = looser.is_closed() && (self.holds)(&looser);
        if is_taken {
            self.draft = looser;
        }
        is_taken
    }

    fn drop_conditions(&mut self) {
        for at in (0..self.draft.rewrite.conditions.len()).rev() {
            self.attempt(|draft| drop(draft.rewrite.conditions.remove(at)));
        }
    }

    /// Turns operations, literals and constants into variables, from the root down.
    fn free_parts(&mut self) {
        let rewrite = &self.draft.rewrite;
        let is_computed_with = |part: &Term| {
            let holds_it = |whole: &Term| whole.parts().any(|inner| inner == part);
            let is_formula = |whole: &Term| !whole.operands().is_empty() && rewrite.is_constant(whole);
            rewrite.right.parts().any(|whole| is_formula(whole) && holds_it(whole))
                || rewrite.conditions.iter().any(holds_it)
        };
        let may_go = |part: &Term| match part.form {
            Form::Variable(_) => rewrite.is_constant(part) && !is_computed_with(part),
            _ => *part != rewrite.left,
        };
        for part in distinct_parts(&rewrite.left, &may_go) {
            if self.draft.rewrite.left.parts().any(|own| *own == part) {
                self.attempt(|draft| {
                    let variable = draft.add_variable(part.sort, None);
                    draft.replace(&part, &variable);
                });
            }
        }
    }

    fn drop_flags(&mut self) {
        let has_flags = |part: &Term| !part.flags().is_empty();
        if !self.draft.rewrite.left.parts().any(has_flags)
            || self.attempt(|draft| draft.edit(&mut |part| set_flags(part, Flags::empty())))
        {
            return;
        }
        // The larger parts come first, so that each is still as it was found when its turn comes.
        for mut part in distinct_parts(&self.draft.rewrite.left, &has_flags) {
            for flag in part.flags().iter() {
                let mut weaker = part.clone();
                set_flags(&mut weaker, part.flags() - flag);
                let change = |draft: &mut Draft| {
                    edit(&mut draft.rewrite.left, &mut |own| {
                        if *own == part {
                            own.clone_from(&weaker);
                        }
                    });
                };
                if self.attempt(change) {
                    part = weaker;
                }
            }
        }
    }
}
