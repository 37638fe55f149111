//! The search for smaller forms of a term: guess from samples, then prove by decision diagrams.
//!
//! A guess that the samples allow but the proof refutes yields one more sample. The guesses
//! themselves are in `guesses`.

use fastrand::Rng;
use smallvec::SmallVec;

use super::diagram::Diagrams;
use super::term::{Index, Model, Part, Term};
use crate::domains::Fact;
use crate::ir::{Flags, Int, Op};
use crate::semantics::{evaluate, is_poison};

const SAMPLES: usize = 24;
/// The work that the diagrams may do for one term.
const STEPS: u32 = 60_000;
/// How many guesses may be put to the proof for one term.
const PROOFS: u32 = 24;

/// The instructions that a part takes: which of the term's own, and how many new ones.
#[derive(Clone, Copy, Default)]
struct Size {
    own: u32,
    new: u32,
}

impl Size {
    fn total(self) -> u32 {
        self.own.count_ones() + self.new
    }
}

pub struct Search<'a> {
    /// The term, followed by the parts of the guess at hand.
    pub term: Term,
    pub root: Index,
    sizes: Vec<Size>,
    /// For each sample, the value of each of the term's own parts.
    pub samples: Vec<SmallVec<[Int; 16]>>,
    rng: Rng,
    diagrams: &'a Diagrams,
    model: Option<Model<'a>>,
    proofs: u32,
    found: Vec<(Size, Vec<Part>)>,
}

/// Smaller forms of a term, each as further parts of which the last is its root.
///
/// Wherever the leaves satisfy their facts and the term is not poison, each has the same bits and is
/// not poison. None uses a leaf that may be `undef` more often than the term does.
pub fn smaller_forms(term: &Term) -> Vec<Vec<Part>> {
    let diagrams = Diagrams::new(STEPS);
    let mut search = Search {
        term: term.clone(),
        root: term.parts.len() - 1,
        sizes: Vec::new(),
        samples: Vec::new(),
        rng: Rng::with_seed(0),
        diagrams: &diagrams,
        model: None,
        proofs: 0,
        found: Vec::new(),
    };
    for (index, part) in term.parts.iter().enumerate() {
        let own = u32::from(matches!(part, Part::Apply { .. })) << index;
        search.sizes.push(Size {
            own: part.operands().fold(own, |own, operand| own | search.sizes[operand].own),
            new: 0,
        });
    }
    for _ in 0..3 * SAMPLES {
        if search.samples.len() < SAMPLES {
            let leaves = search.draw();
            search.add_sample(&leaves);
        }
    }
    search.guess();
    search.found.into_iter().map(|(_, parts)| parts).collect()
}

impl<'a> Search<'a> {
    pub fn constant(&mut self, value: Int) -> Index {
        self.sizes.push(Size::default());
        self.term.push(Part::Constant(value))
    }

    pub fn apply(&mut self, op: Op, width: u32, operands: &[Index]) -> Index {
        self.sizes.push(self.size_over(operands, 1));
        self.term.push(Part::apply(op, Flags::empty(), width, operands))
    }

    /// Runs `build`, and drops the parts that it adds.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let len = self.sizes.len();
        let result = build(self);
        self.sizes.truncate(len);
        self.term.parts.truncate(len);
        result
    }

    pub fn size(&self, index: Index) -> u32 {
        self.sizes[index].total()
    }

    /// Whether a form of `extra` more instructions over these parts could be of use.
    pub fn has_room(&self, operands: &[Index], extra: u32) -> bool {
        self.improves(self.size_over(operands, extra))
    }

    fn size_over(&self, operands: &[Index], new: u32) -> Size {
        let sizes = operands.iter().map(|&operand| self.sizes[operand]);
        sizes.fold(Size { own: 0, new }, |all, one| Size { own: all.own | one.own, new: all.new + one.new })
    }

    /// A form with more parts is still of use if fewer of them are new, since the others may be needed anyway.
    fn improves(&self, size: Size) -> bool {
        size.total() < self.size(self.root)
            && self.proofs < PROOFS
            && !self.found.iter().any(|(other, _)| other.total() <= size.total() && other.new <= size.new)
    }

    pub fn value(&self, index: Index, sample: usize) -> Int {
        match self.term.parts[index] {
            _ if index <= self.root => self.samples[sample][index],
            Part::Apply { op, width, operands, .. } => {
                let mut values = [Int::bool(false); 3];
                for position in 0..op.arity() {
                    values[position] = self.value(operands[position].into(), sample);
                }
                evaluate(op, &values[..op.arity()], width)
            }
            Part::Constant(value) => value,
            Part::Leaf(_) => unreachable!("a guess adds no leaf"),
        }
    }

    pub fn values(&self, index: Index) -> impl Iterator<Item = Int> + Clone {
        (0..self.samples.len()).map(move |sample| self.value(index, sample))
    }

    /// Keeps the guess that ends in this part if it is of use and right, and tells whether it did.
    pub fn offer(&mut self, guess: Index) -> bool {
        // The latest samples refuted other guesses, and so are the likeliest to refute this one.
        let fits = |sample: usize| self.value(guess, sample) == self.samples[sample][self.root];
        let repeats = |leaf: usize| {
            !self.term.is_defined(leaf)
                && self.term.occurrences(guess, leaf) > self.term.occurrences(self.root, leaf)
        };
        let is_right = self.improves(self.sizes[guess])
            && (0..self.samples.len()).rev().all(fits)
            && !(0..self.term.leaves.len()).any(repeats)
            && self.prove(guess);
        if is_right {
            let mut parts = self.term.parts[self.root + 1..].to_vec();
            parts.push(self.term.parts[guess]);
            self.found.push((self.sizes[guess], parts));
        }
        is_right
    }

    fn prove(&mut self, guess: Index) -> bool {
        let mut model = self.take_model();
        let difference = model.difference(&self.term, self.root, guess);
        self.model = Some(model);
        self.proofs = if self.diagrams.is_exhausted() { PROOFS } else { self.proofs + 1 };
        if !self.diagrams.is_exhausted() && !difference.is_never() {
            let mut variables: SmallVec<[Int; 8]> =
                self.term.leaves.iter().map(|fact| Int::new(fact.width(), self.rng.u128(..))).collect();
            variables.extend(self.term.leaves.iter().map(|_| Int::bool(false)));
            difference.satisfy(&mut variables);
            self.add_sample(&variables);
        }
        !self.diagrams.is_exhausted() && difference.is_never()
    }

    fn take_model(&mut self) -> Model<'a> {
        self.model.take().unwrap_or_else(|| Model::new(self.diagrams, &self.term, self.root))
    }

    /// The least and greatest unsigned value of `subject` where the part `truth` has this outcome.
    pub fn extremes(&mut self, subject: Index, truth: Index, outcome: bool) -> [Int; 2] {
        let mut model = self.take_model();
        let [subject, truth] = [subject, truth].map(|index| model.meaning(&self.term, index).bits);
        let condition = model.domain & if outcome { truth } else { !truth };
        self.model = Some(model);
        [!(!subject).greatest(condition), subject.greatest(condition)]
    }

    /// Adds the sample with these leaves, unless the root is poison on it.
    fn add_sample(&mut self, leaves: &[Int]) {
        let (mut values, mut poisoned) = (SmallVec::<[Int; 16]>::new(), 0u32);
        for (index, &part) in self.term.parts[..=self.root].iter().enumerate() {
            values.push(match part {
                Part::Leaf(leaf) => leaves[leaf],
                Part::Constant(value) => value,
                Part::Apply { op, flags, width, .. } => {
                    let operands: SmallVec<[Int; 3]> =
                        part.operands().map(|operand| values[operand]).collect();
                    let counts = |position: usize| {
                        op != Op::Select || position == 0 || operands[0].is_one() == (position == 1)
                    };
                    let inherits = part
                        .operands()
                        .enumerate()
                        .any(|(position, operand)| poisoned >> operand & 1 == 1 && counts(position));
                    poisoned |= u32::from(inherits || is_poison(op, flags, &operands, width)) << index;
                    evaluate(op, &operands, width)
                }
            });
        }
        if poisoned >> self.root == 0 {
            self.samples.push(values);
        }
    }

    /// Values for the leaves, most of them next to an edge, a constant of the term or another leaf.
    fn draw(&mut self) -> SmallVec<[Int; 4]> {
        let mut leaves = SmallVec::<[Int; 4]>::new();
        for fact in &self.term.leaves {
            let (width, rng) = (fact.width(), &mut self.rng);
            let constants = self
                .term
                .parts
                .iter()
                .filter_map(|part| if let Part::Constant(value) = part { Some(*value) } else { None });
            let random = Int::new(width, rng.u128(..));
            let centre = match rng.u8(..10) {
                0..4 if let Some(count @ 1..) = Some(constants.clone().count()) => {
                    constants.clone().nth(rng.usize(..count))
                }
                0..6 if !leaves.is_empty() => Some(leaves[rng.usize(..leaves.len())]),
                6 => Some(Int::zero(width)),
                7 => Some(Int::signed_min(width)),
                8 => Some(random.lshr(rng.u32(..width))),
                _ => Some(random),
            };
            let (centre, one) = (centre.unwrap_or(random).sext(width), Int::one(width));
            let near = [centre, centre, centre, centre + one, centre - one, -centre][rng.usize(..6)];
            leaves.push(fit(near, fact));
        }
        leaves
    }
}

/// A value that satisfies `fact`: `value` itself if it does.
fn fit(value: Int, fact: &Fact) -> Int {
    let range = fact.range();
    let inside =
        range.first() + Int::new(fact.width(), value.unsigned() % range.span().unsigned().saturating_add(1));
    fact.bits().round_up(if range.contains(value) { value } else { inside })
}
