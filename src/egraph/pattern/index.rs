//! Rules by the operator at their root, and by the operators of its operands.

use super::{Application, Subject};
use crate::egraph::language::Heads;
use crate::ir::{Op, Predicate};
use crate::rules::{Form, Rewrite, Term};

pub struct Pattern {
    /// Its place in the list that the engine was given.
    pub rule: usize,
    pub rewrite: Rewrite,
    /// The variables that stand for one value on all the edges of a phi.
    pub shared: Vec<usize>,
    /// Whether the right side is a constant or a part of the left. Such patterns are tried first.
    pub subsumes: bool,
}

pub struct Index {
    patterns: Vec<Pattern>,
    entries: Vec<Vec<Entry>>,
}

struct Entry {
    needs: [Heads; 3],
    pattern: u32,
    swapped: bool,
}

impl Default for Index {
    fn default() -> Index {
        let entries = (0..Op::COUNT + Predicate::ALL.len()).map(|_| Vec::new()).collect();
        Index { patterns: Vec::new(), entries }
    }
}

impl Index {
    pub fn insert(&mut self, rule: usize, rewrite: Rewrite) {
        let pattern = self.patterns.len() as u32;
        let subsumes = matches!(rewrite.right.form, Form::Variable(_)) || rewrite.is_constant(&rewrite.right);
        let mut enter = |op, needs, swapped| {
            let entries: &mut Vec<_> = &mut self.entries[bucket(op)];
            entries.insert(if subsumes { 0 } else { entries.len() }, Entry { needs, pattern, swapped });
        };
        let mut needs = [Heads::default(); 3];
        match &rewrite.left.form {
            Form::Apply { op, operands, .. } => {
                needs.iter_mut().zip(operands).for_each(|(need, operand)| *need = need_of(&rewrite, operand));
                enter(*op, needs, false);
                if let Some(commuted) = op.commuted() {
                    needs.swap(0, 1);
                    enter(commuted, needs, true);
                }
            }
            Form::Phi(incoming) => {
                needs[0] = need_of(&rewrite, incoming);
                enter(Op::Phi, needs, false);
            }
            _ => {}
        }
        let mut shared = Vec::new();
        for side in [&rewrite.left, &rewrite.right] {
            variables_in_phis(side, false, &mut shared);
        }
        shared.retain(|&variable| !rewrite.variables[variable].per_edge);
        self.patterns.push(Pattern { rule, rewrite, shared, subsumes });
    }

    /// The patterns that may match at `root`, each with whether it takes the two operands exchanged.
    pub fn candidates<S: Subject>(
        &self,
        subject: &S,
        root: Application<S::Ref>,
    ) -> impl Iterator<Item = (&Pattern, bool)> + use<'_, S> {
        let entries = &self.entries[bucket(root.op)];
        let mut heads = [Heads::default(); 3];
        if !entries.is_empty() {
            heads.iter_mut().zip(root.operands).for_each(|(heads, &operand)| *heads = subject.heads(operand));
        }
        let viable = entries.iter().filter(move |entry| (0..3).all(|at| heads[at].covers(entry.needs[at])));
        viable.map(|entry| (&self.patterns[entry.pattern as usize], entry.swapped))
    }
}

fn bucket(op: Op) -> usize {
    if let Op::ICmp(predicate) = op { Op::COUNT + predicate as usize } else { op.index() }
}

fn need_of(rewrite: &Rewrite, term: &Term) -> Heads {
    match term.form {
        Form::Apply { op, .. } => Heads::of(op),
        Form::Phi(_) => Heads::of(Op::Phi),
        Form::Variable(variable) if !rewrite.variables[variable].constant => Heads::default(),
        _ => Heads::CONSTANT,
    }
}

fn variables_in_phis(term: &Term, inside: bool, found: &mut Vec<usize>) {
    if let Form::Variable(variable) = term.form
        && inside
    {
        found.push(variable);
    }
    let inside = inside || matches!(term.form, Form::Phi(_));
    term.operands().iter().for_each(|operand| variables_in_phis(operand, inside, found));
}
