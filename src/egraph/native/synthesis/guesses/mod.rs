//! The forms that are tried for a term, simplest first: one or two operators over its own parts.

mod conditions;
mod operators;
mod selects;

use smallvec::SmallVec;

use super::search::Synthesizer;
use super::term::{Part, PartIndex};
use crate::ir::{Int, Op};

/// How often a guess is fitted again to the sample that refuted it. A sample may show only one more bit of a
/// mask, so without a bound this could take as many tries as there are bits.
const REFITS: usize = 5;

type Parts = SmallVec<[PartIndex; 16]>;

impl Synthesizer<'_> {
    pub(super) fn guess(&mut self) {
        let (root, width) = (self.root, self.term.width(self.root));
        let first = self.value(root, 0);
        if self.try_constant(first) {
            return;
        }
        let Some(second) = self.values(root).find(|&value| value != first) else { return };
        for part in self.variables(Some(width)) {
            self.offer(part);
        }
        if !self.has_room(&[], 1) {
            return;
        }
        if width == 1 {
            self.guess_condition(root, &|_, condition| condition);
            self.guess_logic();
        } else {
            self.guess_operator();
        }
        self.guess_select();
        if width > 1 && self.values(root).all(|value| value == first || value == second) {
            self.guess_two_values(first.max(second), first.min(second));
        }
    }

    pub(super) fn try_constant(&mut self, value: Int) -> bool {
        self.scoped(|search| {
            let constant = search.constant(value);
            search.offer(constant)
        })
    }

    fn try_apply(&mut self, op: Op, operands: &[PartIndex]) -> bool {
        self.is_promising(op, operands)
            && self.has_room(operands, 1)
            && self.scoped(|search| {
                let guess = search.apply(op, search.term.width(search.root), operands);
                search.offer(guess)
            })
    }

    /// The term's own parts below the root, constants aside, smallest first: all, or those of one width.
    fn variables(&self, width: Option<u32>) -> Parts {
        let fits = |&index: &PartIndex| {
            !matches!(self.term.parts[index], Part::Constant(_))
                && width.is_none_or(|width| self.term.width(index) == width)
        };
        let mut parts: Parts = (0..self.root).filter(fits).collect();
        parts.sort_by_key(|&index| self.size(index));
        parts
    }

    /// Each two different variables of one width, once.
    fn pairs(&self, width: Option<u32>) -> Vec<[PartIndex; 2]> {
        let parts = self.variables(width);
        let mut pairs = Vec::new();
        for (at, &b) in parts.iter().enumerate() {
            for &a in &parts[..at] {
                if self.term.width(a) == self.term.width(b) {
                    pairs.push([a, b]);
                }
            }
        }
        pairs
    }
}
