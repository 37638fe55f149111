//! The search for smaller forms of a term: guess from samples, then prove by decision diagrams.
//!
//! A guess that the samples allow but the proof refutes yields one more sample. The guesses
//! themselves are in `guesses`.

use fastrand::Rng;
use smallvec::SmallVec;

use super::diagram::Diagrams;
use super::model::Model;
use super::samples::Sample;
use super::term::{Expression, Part, PartIndex};
use crate::ir::{Flags, Int, Op};
use crate::semantics::evaluate;

/// Every promising guess is computed on all of these. They are drawn for every term, though most have no
/// smaller form, so they are few.
const SAMPLES: usize = 24;
/// How many more are drawn before the first proof, which costs as much as hundreds of them.
const SPARE_SAMPLES: usize = 32;
/// For a short search and for a long one: the work that the diagrams may do, and how many guesses may be put
/// to the proof. The short one is for large functions, where nearly all searches are in vain.
const EFFORTS: [(u32, u32); 2] = [(1800, 3), (16_000, 12)];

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

pub struct Synthesizer<'a> {
    /// The term, followed by the parts of the guess at hand.
    pub term: Expression,
    pub root: PartIndex,
    sizes: Vec<Size>,
    /// The value of each part on two of the samples. Nearly all guesses fail there.
    probes: Vec<[Int; 2]>,
    pub samples: Vec<Sample>,
    rng: Rng,
    diagrams: &'a Diagrams,
    model: Option<Model<'a>>,
    /// How many more may be tried.
    proofs: u32,
    /// Samples that are looked at only to spare a proof.
    spares: Vec<Sample>,
    /// The smallest form so far, and its size. A form must be smaller still.
    found: Option<Vec<Part>>,
    least: u32,
}

/// A smaller form of a term, as further parts of which the last is its root.
///
/// Wherever the leaves satisfy their facts and the term is not poison, it has the same bits and is
/// not poison. It uses no leaf that may be `undef` more often than the term does.
pub fn smaller_form(term: &Expression) -> Option<Vec<Part>> {
    let (steps, proofs) = EFFORTS[usize::from(term.is_deep)];
    let diagrams = Diagrams::new(steps);
    let mut search = Synthesizer {
        term: term.clone(),
        root: term.parts.len() - 1,
        sizes: Vec::with_capacity(2 * term.parts.len()),
        probes: Vec::with_capacity(2 * term.parts.len()),
        samples: Vec::new(),
        rng: Rng::with_seed(0),
        diagrams: &diagrams,
        model: None,
        proofs,
        spares: Vec::new(),
        found: None,
        least: 0,
    };
    for (index, part) in term.parts.iter().enumerate() {
        let own = u32::from(matches!(part, Part::Apply { .. })) << index;
        search.sizes.push(Size {
            own: part.operands().fold(own, |own, operand| own | search.sizes[operand].own),
            new: 0,
        });
    }
    search.least = search.price(search.sizes[search.root]);
    search.samples = term.draw_samples(search.root, &mut search.rng, SAMPLES);
    // Where no sample is free of poison, the first proof finds one.
    if search.samples.is_empty() && search.try_constant(Int::zero(term.width(search.root))) {
        return search.found;
    }
    let last = search.samples.last()?;
    let other =
        search.samples.iter().rev().find(|other| other[search.root] != last[search.root]).unwrap_or(last);
    search.probes = last.iter().zip(other).map(|(&a, &b)| [a, b]).collect();
    search.guess();
    search.found
}

impl<'a> Synthesizer<'a> {
    pub fn constant(&mut self, value: Int) -> PartIndex {
        self.sizes.push(Size::default());
        self.probes.push([value; 2]);
        self.term.push(Part::Constant(value))
    }

    pub fn apply(&mut self, op: Op, width: u32, operands: &[PartIndex]) -> PartIndex {
        self.sizes.push(self.size_over(operands, 1));
        self.probes.push([0, 1].map(|probe| self.probe(op, width, operands, probe)));
        self.term.push(Part::apply(op, Flags::empty(), width, operands))
    }

    /// Whether an operation has the root's values on the probes.
    pub fn is_promising(&self, op: Op, operands: &[PartIndex]) -> bool {
        let root = self.probes[self.root];
        (0..2).all(|probe| self.probe(op, root[probe].width(), operands, probe) == root[probe])
    }

    fn probe(&self, op: Op, width: u32, operands: &[PartIndex], probe: usize) -> Int {
        let values = [0, 1, 2].map(|at| self.probes[operands[at.min(operands.len() - 1)]][probe]);
        evaluate(op, &values[..operands.len()], width)
    }

    /// Runs `build`, and drops the parts that it adds.
    pub fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let (len, probes) = (self.sizes.len(), self.probes.len());
        let result = build(self);
        self.probes.truncate(probes);
        self.sizes.truncate(len);
        self.term.parts.truncate(len);
        result
    }

    pub fn size(&self, index: PartIndex) -> u32 {
        self.sizes[index].total()
    }

    /// Whether a form of `extra` more instructions over these parts could be of use.
    pub fn has_room(&self, operands: &[PartIndex], extra: u32) -> bool {
        self.improves(self.size_over(operands, extra))
    }

    fn size_over(&self, operands: &[PartIndex], new: u32) -> Size {
        let sizes = operands.iter().map(|&operand| self.sizes[operand]);
        sizes.fold(Size { own: 0, new }, |all, one| Size { own: all.own | one.own, new: all.new + one.new })
    }

    /// The instructions that only this form would need.
    fn price(&self, size: Size) -> u32 {
        Size { own: size.own & !self.term.shared, ..size }.total()
    }

    fn improves(&self, size: Size) -> bool {
        self.price(size) < self.least && self.proofs > 0
    }

    pub fn value(&self, index: PartIndex, sample: usize) -> Int {
        self.value_on(index, &self.samples[sample])
    }

    fn value_on(&self, index: PartIndex, sample: &Sample) -> Int {
        match self.term.parts[index] {
            _ if index <= self.root => sample[index],
            Part::Apply { op, width, operands, .. } => {
                let mut values = [Int::bool(false); 3];
                for position in 0..op.arity() {
                    values[position] = self.value_on(operands[position].into(), sample);
                }
                evaluate(op, &values[..op.arity()], width)
            }
            Part::Constant(value) => value,
            Part::Leaf(_) => unreachable!("a guess adds no leaf"),
        }
    }

    pub fn values(&self, index: PartIndex) -> impl Iterator<Item = Int> + Clone {
        (0..self.samples.len()).map(move |sample| self.value(index, sample))
    }

    /// Keeps the guess that ends in this part if it is of use and right, and tells whether it did.
    pub fn offer(&mut self, guess: PartIndex) -> bool {
        // The latest samples refuted other guesses, and so are the likeliest to refute this one.
        let fits = |sample: usize| self.value(guess, sample) == self.samples[sample][self.root];
        let repeats = |leaf: usize| {
            !self.term.is_defined(leaf)
                && self.term.occurrences(guess, leaf) > self.term.occurrences(self.root, leaf)
        };
        let is_right = self.probes.get(guess) == self.probes.get(self.root)
            && self.improves(self.sizes[guess])
            && (0..self.samples.len()).rev().all(fits)
            && !(0..self.term.leaves.len()).any(repeats)
            && self.fits_spares(guess)
            && self.prove(guess);
        if is_right {
            let mut parts = self.term.parts[self.root + 1..].to_vec();
            parts.push(self.term.parts[guess]);
            (self.found, self.least) = (Some(parts), self.price(self.sizes[guess]));
        }
        is_right
    }

    /// A spare sample that refutes the guess joins the others.
    fn fits_spares(&mut self, guess: PartIndex) -> bool {
        if self.spares.is_empty() {
            self.spares = self.term.draw_samples(self.root, &mut self.rng, SPARE_SAMPLES);
        }
        let refuting = self.spares.iter().position(|spare| self.value_on(guess, spare) != spare[self.root]);
        self.samples.extend(refuting.map(|at| self.spares.swap_remove(at)));
        refuting.is_none()
    }

    fn prove(&mut self, guess: PartIndex) -> bool {
        let mut model = self.take_model();
        let difference = model.difference(&self.term, self.root, guess);
        self.model = Some(model);
        self.proofs = if self.diagrams.is_exhausted() { 0 } else { self.proofs - 1 };
        if !self.diagrams.is_exhausted() && !difference.is_never() {
            let mut variables: SmallVec<[Int; 8]> =
                self.term.leaves.iter().map(|fact| Int::new(fact.width(), self.rng.u128(..))).collect();
            variables.extend(self.term.leaves.iter().map(|_| Int::bool(false)));
            difference.satisfy(&mut variables);
            self.samples.extend(self.term.sample(self.root, &variables));
        }
        !self.diagrams.is_exhausted() && difference.is_never()
    }

    fn take_model(&mut self) -> Model<'a> {
        self.model.take().unwrap_or_else(|| Model::new(self.diagrams, &self.term, self.root))
    }

    /// The least and greatest unsigned value of `subject` where the part `truth` has this outcome.
    pub fn extremes(&mut self, subject: PartIndex, truth: PartIndex, outcome: bool) -> [Int; 2] {
        let mut model = self.take_model();
        let [subject, truth] = [subject, truth].map(|index| model.meaning(&self.term, index).bits);
        let condition = model.domain & if outcome { truth } else { !truth };
        self.model = Some(model);
        [!(!subject).greatest(condition), subject.greatest(condition)]
    }
}
