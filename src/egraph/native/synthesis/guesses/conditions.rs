//! Guesses for a truth value: a comparison, a range, a test of some bits, or logic on other truth values.

use smallvec::SmallVec;

use super::REFITS;
use crate::domains::{KnownBits, Range};
use crate::egraph::native::synthesis::search::Synthesizer;
use crate::egraph::native::synthesis::term::PartIndex;
use crate::ir::{Int, Op, Predicate};

/// Makes the root from a condition that has been guessed.
type Finish<'f, 'a> = &'f dyn Fn(&mut Synthesizer<'a>, PartIndex) -> PartIndex;

impl<'a> Synthesizer<'a> {
    /// Tries the comparisons that may equal the part `truth`.
    pub(super) fn guess_condition(&mut self, truth: PartIndex, finish: Finish<'_, 'a>) {
        for subject in self.variables(None) {
            if self.term.width(subject) > 1 {
                self.guess_range(subject, truth, finish);
                self.guess_mask(subject, truth, finish);
            }
        }
        for [a, b] in self.pairs(None) {
            let width = self.term.width(a);
            if width == 1 || !self.has_room(&[a, b], 1) {
                continue;
            }
            for predicate in Predicate::ALL {
                self.try_comparison(predicate, finish, |_| [a, b]);
            }
            if !self.has_room(&[a, b], 2) {
                continue;
            }
            for op in [Op::And, Op::Or, Op::Xor] {
                self.scoped(|search| {
                    let subject = search.apply(op, width, &[a, b]);
                    search.guess_range(subject, truth, finish);
                    search.guess_mask(subject, truth, finish);
                });
            }
        }
    }

    fn try_comparison(
        &mut self,
        predicate: Predicate,
        finish: Finish<'_, 'a>,
        operands: impl FnOnce(&mut Self) -> [PartIndex; 2],
    ) -> bool {
        self.scoped(|search| {
            let operands = operands(search);
            let condition = search.apply(Op::ICmp(predicate), 1, &operands);
            let guess = finish(search, condition);
            search.offer(guess)
        })
    }

    /// The values of `subject` on the samples where `truth` is false, and on those where it is true.
    fn split(&self, subject: PartIndex, truth: PartIndex) -> [SmallVec<[Int; 32]>; 2] {
        let mut sides = [SmallVec::new(), SmallVec::new()];
        for (value, outcome) in self.values(subject).zip(self.values(truth)) {
            sides[usize::from(outcome.is_one())].push(value);
        }
        sides
    }

    /// One of the two outcomes is that of an interval that does not wrap. The samples hint at its
    /// ends, and the diagrams give them if the hint is wrong.
    fn guess_range(&mut self, subject: PartIndex, truth: PartIndex, finish: Finish<'_, 'a>) {
        for outcome in [true, false] {
            for attempt in 0..2 + u32::from(self.term.is_deep) {
                if !self.has_room(&[subject], 1) {
                    return;
                }
                let sides = self.split(subject, truth);
                let (inside, outside) = (&sides[usize::from(outcome)], &sides[usize::from(!outcome)]);
                let Some((&low, &high)) = inside.iter().min().zip(inside.iter().max()) else { return };
                if outside.iter().any(|value| (low..=high).contains(value)) {
                    break;
                }
                let [low, high] =
                    if attempt < 2 { [low, high] } else { self.extremes(subject, truth, outcome) };
                let (zero, least) = (Int::zero(low.width()), Int::signed_min(low.width()));
                // Where the subject cannot have all values, a range with one bound may do as well.
                let widened = [(zero, high), (low, !zero), (least, high), (low, !least)];
                let count = self.samples.len();
                for (first, last) in [(low, high)].into_iter().chain(widened) {
                    let range = Range::new(first, last);
                    if let Some(range) = if outcome { Some(range) } else { range.complement() }
                        && self.samples.len() == count
                    {
                        self.try_range(subject, range, finish);
                    }
                }
            }
        }
    }

    fn try_range(&mut self, subject: PartIndex, range: Range, finish: Finish<'_, 'a>) {
        let (predicate, bound, offset) = range.as_comparison();
        self.try_comparison(predicate, finish, |search| {
            let amount = search.constant(offset);
            let moved = if offset.is_zero() {
                subject
            } else {
                search.apply(Op::Add, bound.width(), &[subject, amount])
            };
            [moved, search.constant(bound)]
        });
    }

    /// One of the two outcomes is that some bits have given values.
    fn guess_mask(&mut self, subject: PartIndex, truth: PartIndex, finish: Finish<'_, 'a>) {
        for (outcome, predicate) in [(true, Predicate::Eq), (false, Predicate::Ne)] {
            for _ in 0..2 * REFITS {
                if !self.has_room(&[subject], 2) {
                    return;
                }
                let (sides, count) = (self.split(subject, truth), self.samples.len());
                let inside = sides[usize::from(outcome)].iter().map(|&value| KnownBits::constant(value));
                let Some(bits) = inside.reduce(KnownBits::join) else { return };
                self.try_comparison(predicate, finish, |search| {
                    let mask = search.constant(bits.known());
                    [search.apply(Op::And, bits.width(), &[subject, mask]), search.constant(bits.ones)]
                });
                if self.samples.len() == count {
                    break;
                }
            }
        }
    }

    pub(super) fn guess_logic(&mut self) {
        let (parts, pairs) = (self.variables(Some(1)), self.pairs(Some(1)));
        self.scoped(|search| {
            let one = search.constant(Int::bool(true));
            for &part in &parts {
                search.try_apply(Op::Xor, &[part, one]);
            }
            for (&[a, b], op) in pairs.iter().flat_map(|pair| [Op::And, Op::Or, Op::Xor].map(|op| (pair, op)))
            {
                search.try_apply(op, &[a, b]);
                search.scoped(|search| {
                    let [both, not_a, not_b] = [(op, [a, b]), (Op::Xor, [a, one]), (Op::Xor, [b, one])]
                        .map(|(op, operands)| search.apply(op, 1, &operands));
                    for (op, operands) in [(Op::Xor, [both, one]), (op, [not_a, b]), (op, [a, not_b])] {
                        search.try_apply(op, &operands);
                    }
                });
            }
        });
    }
}
