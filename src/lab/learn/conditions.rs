//! Finds a short conjunction that is false wherever a draft fails, and true at most points where it holds.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::bank::{Bank, Entry, is_numeric};
use super::draft::{Draft, Point, apply, number};
use super::points::Points;
use crate::ir::{Int, Op, Predicate};
use crate::rules::Term;
use crate::semantics::evaluate;

/// How many points at which the rule holds a [`Truth`] has room for: the bits of one `u128`.
const MAX_HOLDING: usize = 128;
/// Those at which it fails get two, since each counterexample to a condition adds to them.
const MAX_FAILING: usize = 256;
/// A longer condition is hard to read, and more likely fitted to the points than true.
const MAX_CONJUNCTS: usize = 4;
/// How many partial conjunctions are pursued. The best first conjunct is not always part of the best whole,
/// but each one more costs a pass over all atoms.
const BEAM: usize = 6;
/// What each part of a condition must be worth, as a share of the points where the rule holds. That is two or
/// three points of 120, so no part is there for one stray point.
const PRICE_OF_SIZE: f32 = 0.02;
/// A condition that is true at a lower share of those is taken to be about the example alone. It is just
/// under an eighth, so a condition that fixes three bits still counts.
const LEAST_SHARE: f32 = 0.12;
/// A long equation is first tried at so many points of each kind, since there are too many to try each at all
/// points.
const PREVIEW: usize = 8;

/// The points at which a condition is true.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
struct Truth {
    holding: u128,
    failing: [u128; 2],
}

struct Atom {
    term: Term,
    size: usize,
}

/// The comparisons that are true of the example and false at some failure. Of those that agree, the shortest stays.
struct Atoms {
    all: IndexMap<Truth, Atom, FxBuildHasher>,
    holding: usize,
    everywhere: Truth,
}

#[derive(Clone)]
struct Conjunction {
    truth: Truth,
    atoms: Vec<usize>,
    size: usize,
}

/// `computed` are the constants of the right side, and widths are compared as numbers of the sort `count`.
pub fn find(draft: &Draft, points: &Points, computed: &[Term], count: usize) -> Option<Vec<Term>> {
    if points.failing.is_empty() {
        return Some(Vec::new());
    }
    let holding = points.holding.len().min(MAX_HOLDING);
    let failing = points.failing.iter().rev().take(MAX_FAILING);
    let all: Vec<&Point> = points.holding[..holding].iter().chain(failing).collect();
    let mut atoms = Atoms { all: IndexMap::default(), holding, everywhere: Truth::default() };
    atoms.everywhere = atoms.truth(all.len(), |_| true);

    atoms.compare(&Bank::of_widths(draft, count, &all), all.len());
    let has_constant =
        |sort: usize| draft.rewrite.parts().any(|part| part.sort == sort && draft.rewrite.is_constant(part));
    let sorts = (0..draft.rewrite.sorts.len()).filter(|&sort| is_numeric(draft, sort) && has_constant(sort));
    let banks: Vec<_> = sorts.map(|sort| Bank::of_constants(draft, sort, &all, computed)).collect();
    banks.iter().for_each(|bank| atoms.compare(bank, all.len()));
    let mut best = atoms.best();
    if best.as_ref().is_none_or(|best| best.atoms.len() > 1 || atoms.share(best.truth) < 0.9) {
        banks.iter().for_each(|bank| atoms.equate(bank, all.len()));
        best = atoms.best();
    }
    // Among so many conditions, a long one that few points bear out is luck.
    let is_borne_out =
        |best: &Conjunction| best.truth.holding.count_ones() as usize >= (best.size * best.size / 12).max(2);
    let best = best.filter(|best| atoms.share(best.truth) >= LEAST_SHARE && is_borne_out(best))?;
    Some(best.atoms.iter().map(|&at| atoms.all[at].term.clone()).collect())
}

impl Truth {
    fn and(self, other: Truth) -> Truth {
        Truth {
            holding: self.holding & other.holding,
            failing: [0, 1].map(|at| self.failing[at] & other.failing[at]),
        }
    }

    fn xor(self, other: Truth) -> Truth {
        Truth {
            holding: self.holding ^ other.holding,
            failing: [0, 1].map(|at| self.failing[at] ^ other.failing[at]),
        }
    }

    fn without(self, other: Truth) -> Truth {
        self.and(Truth { holding: !other.holding, failing: other.failing.map(|word| !word) })
    }

    fn failures(self) -> u32 {
        self.failing[0].count_ones() + self.failing[1].count_ones()
    }
}

impl Atoms {
    fn truth(&self, points: usize, test: impl Fn(usize) -> bool) -> Truth {
        let word =
            |range: std::ops::Range<usize>| range.rev().fold(0, |word, at| word << 1 | u128::from(test(at)));
        let middle = points.min(self.holding + 128);
        Truth { holding: word(0..self.holding), failing: [word(self.holding..middle), word(middle..points)] }
    }

    fn share(&self, truth: Truth) -> f32 {
        truth.holding.count_ones() as f32 / self.holding as f32
    }

    fn add(&mut self, truth: Truth, size: usize, term: impl FnOnce() -> Term) {
        let is_useful = truth.holding & 1 == 1
            && truth.failing != self.everywhere.failing
            && self.share(truth) >= LEAST_SHARE;
        if is_useful && self.all.get(&truth).is_none_or(|known| known.size > size) {
            self.all.insert(truth, Atom { term: term(), size });
        }
    }

    /// Each entry against each leaf.
    fn compare(&mut self, bank: &Bank, points: usize) {
        let signs: Vec<Truth> =
            bank.entries.iter().map(|it| self.truth(points, |at| it.values[at].is_negative())).collect();
        for (at, a) in bank.entries.iter().enumerate() {
            let (is_leaf, leaves) = (at < bank.leaves, bank.entries[..bank.leaves].iter().zip(&signs));
            for (b, &sign) in leaves.filter(|(b, _)| a.is_symbolic || b.is_symbolic && !is_leaf) {
                self.order(a, b, signs[at].xor(sign), points);
                if is_leaf && b.is_symbolic {
                    self.exclude_overflow(a, b, points);
                }
            }
            if a.is_symbolic && a.values[0].is_power_of_two() {
                let (truth, sort) = (self.truth(points, |at| a.values[at].is_power_of_two()), a.term.sort);
                let count = apply(Op::CtPop, sort, [a.term.clone()]);
                self.add(truth, a.size + 1, || comparison(Predicate::Eq, count, number(sort, 1)));
            }
        }
    }

    /// `signs`: where the two have different signs.
    fn order(&mut self, a: &Entry, b: &Entry, signs: Truth, points: usize) {
        use Predicate::*;
        let pair = |at: usize| (a.values[at], b.values[at]);
        let equal = self.truth(points, |at| pair(at).0.unsigned() == pair(at).1.unsigned());
        let below = self.truth(points, |at| pair(at).0.unsigned() < pair(at).1.unsigned());
        let less = below.xor(signs);
        let [above, greater] = [below, less].map(|order| self.everywhere.without(order).without(equal));
        for (predicate, truth) in [(Eq, equal), (Ult, below), (Ugt, above), (Slt, less), (Sgt, greater)] {
            for (predicate, truth) in
                [(predicate, truth), (predicate.inverse(), self.everywhere.without(truth))]
            {
                self.add(truth, 1 + a.size + b.size, || {
                    comparison(predicate, a.term.clone(), b.term.clone())
                });
            }
        }
    }

    fn exclude_overflow(&mut self, a: &Entry, b: &Entry, points: usize) {
        for op in [Op::UAddOverflow, Op::SAddOverflow, Op::SSubOverflow, Op::UMulOverflow, Op::SMulOverflow] {
            let truth = self.truth(points, |at| evaluate(op, &[a.values[at], b.values[at]], 1).is_zero());
            let overflows = || apply(op, Draft::BOOL, [a.term.clone(), b.term.clone()]);
            self.add(truth, 2 + a.size + b.size, || {
                apply(Op::Xor, Draft::BOOL, [overflows(), number(Draft::BOOL, -1)])
            });
        }
    }

    /// Each longer term that equals a leaf in the example.
    fn equate(&mut self, bank: &Bank, points: usize) {
        let (leaves, holding) = (&bank.entries[..bank.leaves], self.holding);
        bank.each_longer(&mut |compound| {
            let own: Int = compound.value(0);
            for leaf in leaves {
                if leaf.values[0] != own || !leaf.is_symbolic && !compound.is_symbolic() {
                    continue;
                }
                let is_equal = |at: usize| compound.value(at) == leaf.values[at];
                let spread = |range: std::ops::Range<usize>| {
                    range.clone().step_by(range.len().div_ceil(PREVIEW).max(1))
                };
                let misses = |range| spread(range).filter(|&at| !is_equal(at));
                if misses(holding..points).nth(1).is_some() && misses(1..holding).nth(2).is_none() {
                    let term = || comparison(Predicate::Eq, compound.term(leaf.term.sort), leaf.term.clone());
                    self.add(self.truth(points, is_equal), 1 + compound.size() + leaf.size, term);
                }
            }
        });
    }

    /// A beam search, which pursues the conjunctions that have gained most information for their size.
    fn best(&self) -> Option<Conjunction> {
        let worth = |truth, size: usize| self.share(truth) - PRICE_OF_SIZE * size as f32;
        let doubt = |truth: Truth| {
            (1.0 + truth.failures() as f32).ln() / (1.0 + self.everywhere.failures() as f32).ln()
        };
        let mut beam = vec![Conjunction { truth: self.everywhere, atoms: Vec::new(), size: 0 }];
        let mut best: Option<Conjunction> = None;
        for _ in 0..MAX_CONJUNCTS {
            let mut open = Vec::new();
            for start in &beam {
                for (at, (&own, atom)) in self.all.iter().enumerate() {
                    let (truth, size) = (start.truth.and(own), start.size + atom.size);
                    let is_beaten =
                        best.as_ref().is_some_and(|best| worth(best.truth, best.size) >= worth(truth, size));
                    if is_beaten || truth.failing == start.truth.failing {
                        continue;
                    } else if truth.failures() == 0 {
                        best = Some(Conjunction { truth, atoms: [&start.atoms[..], &[at]].concat(), size });
                    } else {
                        open.push((worth(truth, size) - doubt(truth) / 2.0, start, at, truth, size));
                    }
                }
            }
            open.sort_by(|a, b| b.0.total_cmp(&a.0));
            open.dedup_by_key(|partial| partial.3);
            let mut extended = Vec::new();
            for &(_, start, at, truth, size) in open.iter().take(BEAM) {
                extended.push(Conjunction { truth, atoms: [&start.atoms[..], &[at]].concat(), size });
            }
            beam = extended;
        }
        best
    }
}

fn comparison(predicate: Predicate, a: Term, b: Term) -> Term {
    apply(Op::ICmp(predicate), Draft::BOOL, [a, b])
}
