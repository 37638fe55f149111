//! Small terms over integers, apart from any function, and the proof that one can replace another.

use smallvec::SmallVec;

use super::diagram::{Diagrams, Word};
use crate::domains::Fact;
use crate::ir::{Flags, Int, Op};
use crate::semantics::{Bits, compute, poison};

/// An index into `Term::parts`.
pub type Index = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Part {
    /// An index into `Term::leaves`.
    Leaf(usize),
    Constant(Int),
    /// It has as many operands as the operator takes.
    Apply {
        op: Op,
        flags: Flags,
        width: u32,
        operands: [u16; 3],
    },
}

/// Each part comes after its operands, and the last is the root.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct Term {
    pub leaves: SmallVec<[Fact; 4]>,
    /// One bit for each leaf that is neither poison nor `undef`.
    pub defined: u8,
    /// One bit for each part that other code needs too, so that doing without it saves nothing.
    pub shared: u32,
    /// Whether it is worth a long search.
    pub is_deep: bool,
    pub parts: Vec<Part>,
}

impl Part {
    pub fn apply(op: Op, flags: Flags, width: u32, operands: &[Index]) -> Part {
        let operands = [0, 1, 2].map(|index| operands.get(index).map_or(0, |&operand| operand as u16));
        Part::Apply { op, flags, width, operands }
    }

    pub fn operands(self) -> impl Iterator<Item = Index> {
        let (operands, count) = match self {
            Part::Apply { op, operands, .. } => (operands, op.arity()),
            _ => ([0; 3], 0),
        };
        operands.into_iter().take(count).map(Index::from)
    }
}

impl Term {
    pub fn push(&mut self, part: Part) -> Index {
        self.parts.push(part);
        self.parts.len() - 1
    }

    pub fn is_defined(&self, leaf: usize) -> bool {
        self.defined >> leaf & 1 == 1
    }

    pub fn width(&self, index: Index) -> u32 {
        match self.parts[index] {
            Part::Leaf(leaf) => self.leaves[leaf].width(),
            Part::Constant(value) => value.width(),
            Part::Apply { width, .. } => width,
        }
    }

    /// How often a leaf occurs in a part that is written out as a tree.
    pub fn occurrences(&self, index: Index, leaf: usize) -> usize {
        let part = self.parts[index];
        usize::from(part == Part::Leaf(leaf))
            + part.operands().map(|operand| self.occurrences(operand, leaf)).sum::<usize>()
    }
}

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
    pub fn new(diagrams: &'a Diagrams, term: &Term, root: Index) -> Model<'a> {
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
    pub fn meaning(&mut self, term: &Term, index: Index) -> Meaning<'a> {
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
    pub fn difference(&mut self, term: &Term, old: Index, new: Index) -> Word<'a> {
        let (old, new) = (self.meaning(term, old), self.meaning(term, new));
        // Equal bits are the same node, so most proofs cost nothing more.
        let bits = old.bits ^ new.bits;
        self.domain & (new.poison | !bits.is(0))
    }
}
