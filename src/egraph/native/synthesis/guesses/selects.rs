//! Guesses that choose: a `select`, or a condition that is extended.

use smallvec::SmallVec;

use crate::egraph::native::synthesis::search::Synthesizer;
use crate::egraph::native::synthesis::term::PartIndex;
use crate::ir::{Int, Op, Predicate};

impl Synthesizer<'_> {
    pub(super) fn guess_select(&mut self) {
        for condition in self.variables(Some(1)) {
            self.guess_arms(condition);
        }
        for [a, b] in self.pairs(None) {
            if self.size(a) + self.size(b) == 0 && self.has_room(&[], 2) {
                let tests = [Predicate::Eq, Predicate::Ult, Predicate::Ugt, Predicate::Slt, Predicate::Sgt]
                    .map(Op::ICmp);
                for &op in if self.term.width(a) == 1 { &[Op::And, Op::Or, Op::Xor][..] } else { &tests } {
                    self.scoped(|search| {
                        let condition = search.apply(op, 1, &[a, b]);
                        search.guess_arms(condition);
                    });
                }
            }
        }
        // Between two leaves, the condition may be any that picks as the root does.
        for [a, b] in self.pairs(Some(self.term.width(self.root))) {
            let picks = self
                .samples
                .iter()
                .all(|sample| sample[self.root] == sample[a] || sample[self.root] == sample[b]);
            if picks
                && self.term.width(a) > 1
                && self.has_room(&[a, b], 2)
                && self.samples.iter().all(|sample| sample[a] != sample[b])
            {
                self.scoped(|search| {
                    let truth = search.apply(Op::ICmp(Predicate::Eq), 1, &[search.root, a]);
                    search.guess_condition(truth, &|search, condition| {
                        search.apply(Op::Select, search.term.width(a), &[condition, a, b])
                    });
                });
            }
        }
    }

    fn guess_arms(&mut self, condition: PartIndex) {
        let root = self.root;
        if !self.has_room(&[condition], 1) {
            return;
        }
        self.scoped(|search| {
            let parts = search.variables(Some(search.term.width(root)));
            let mut arm = |outcome: bool| {
                let taken: SmallVec<[usize; 32]> = (0..search.samples.len())
                    .filter(|&sample| search.value(condition, sample).is_one() == outcome)
                    .collect();
                let agrees = |value: &dyn Fn(usize) -> Int| {
                    taken.iter().all(|&sample| value(sample) == search.value(root, sample))
                };
                let first = search.value(root, *taken.first()?);
                match agrees(&|_| first) {
                    true => Some(search.constant(first)),
                    false => parts.iter().copied().find(|&part| agrees(&|sample| search.value(part, sample))),
                }
            };
            if let Some(if_true) = arm(true)
                && let Some(if_false) = arm(false)
            {
                search.try_apply(Op::Select, &[condition, if_true, if_false]);
            }
        });
    }

    /// A root with two values is a condition, extended or choosing between constants.
    pub(super) fn guess_two_values(&mut self, high: Int, low: Int) {
        self.scoped(|search| {
            let arms = [high, low].map(|value| search.constant(value));
            let truth = search.apply(Op::ICmp(Predicate::Eq), 1, &[search.root, arms[0]]);
            search.guess_condition(truth, &|search, condition| match low.is_zero() {
                true if high.is_one() => search.apply(Op::ZExt, high.width(), &[condition]),
                true if high.is_all_ones() => search.apply(Op::SExt, high.width(), &[condition]),
                _ => search.apply(Op::Select, high.width(), &[condition, arms[0], arms[1]]),
            });
        });
    }
}
