//! The meaning of a term as decision diagrams, and the proof that one part can replace another.

use smallvec::SmallVec;

use super::diagram::{Diagrams, Word};
use super::term::{Expression, Part, PartIndex};
use crate::ir::{Int, Op};
use crate::semantics::{Bits, compute, poison};

/// A part as a function of the leaves.
#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    pub bits: Word<'a>,
    pub poison: Word<'a>,
}

/// The exact meaning of the parts of a term, at its own widths.
pub struct Model<'a> {
    diagrams: &'a Diagrams,
    meanings: Vec<Option<Meaning<'a>>>,
    /// Where the leaves satisfy their facts and the root is not poison.
    pub domain: Word<'a>,
}

impl<'a> Model<'a> {
    pub fn new(diagrams: &'a Diagrams, term: &Expression, root: PartIndex) -> Model<'a> {
        let mut model =
            Model { diagrams, meanings: vec![None; root + 1], domain: diagrams.constant(Int::bool(true)) };
        for (number, fact) in term.leaves.iter().enumerate().filter(|(_, fact)| !fact.is_unknown()) {
            let leaf = diagrams.variable(number, fact.width());
            let has_bits = (leaf & leaf.constant(fact.bits().known())).equals(leaf.constant(fact.ones()));
            model.domain = model.domain & has_bits & leaf.is_in(fact.range());
        }
        model.domain = model.domain & !model.meaning(term, root).poison;
        model
    }

    /// It recurses as deep as the term is, which is a few parts.
    pub fn meaning(&mut self, term: &Expression, index: PartIndex) -> Meaning<'a> {
        if let Some(&Some(known)) = self.meanings.get(index) {
            return known;
        }
        let (diagrams, never) = (self.diagrams, self.domain.truth(false));
        let meaning = match term.parts[index] {
            Part::Constant(value) => Meaning { bits: diagrams.constant(value), poison: never },
            Part::Leaf(leaf) => Meaning {
                bits: diagrams.variable(leaf, term.width(index)),
                poison: if term.is_defined(leaf) {
                    never
                } else {
                    diagrams.variable(term.leaves.len() + leaf, 1)
                },
            },
            part @ Part::Apply { op, flags, width, .. } => {
                let (words, poisons): (SmallVec<[_; 3]>, SmallVec<[_; 3]>) = part
                    .operands()
                    .map(|operand| self.meaning(term, operand))
                    .map(|it| (it.bits, it.poison))
                    .unzip();
                let bits = match op {
                    Op::Ctlz | Op::Cttz => words[0].count_zeros(op == Op::Ctlz),
                    _ => compute(op, &words, width),
                };
                let poison = match op {
                    Op::Select => poisons[0] | words[0].select(poisons[1], poisons[2]),
                    _ => poisons.iter().fold(poison(op, flags, &words, width), |any, &one| any | one),
                };
                Meaning { bits, poison }
            }
        };
        if let Some(slot) = self.meanings.get_mut(index) {
            *slot = Some(meaning);
        }
        meaning
    }

    /// Where `new` cannot stand for `old`.
    pub fn difference(&mut self, term: &Expression, old: PartIndex, new: PartIndex) -> Word<'a> {
        let (old, new) = (self.meaning(term, old), self.meaning(term, new));
        // Equal bits are the same node, so most proofs cost nothing more.
        let bits = old.bits ^ new.bits;
        self.domain & (new.poison | !bits.is(0))
    }
}
