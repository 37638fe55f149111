//! The forms that are tried for a term, simplest first: one or two operators over its own parts.

use smallvec::SmallVec;

use super::search::Search;
use super::term::{Index, Part};
use crate::domains::{KnownBits, Range};
use crate::ir::{Int, Op, Predicate};

const COMMUTATIVE: [Op; 10] =
    [Op::And, Op::Or, Op::Xor, Op::Add, Op::UMin, Op::UMax, Op::SMin, Op::SMax, Op::UAddSat, Op::SAddSat];
const ORDERED: [Op; 3] = [Op::Sub, Op::USubSat, Op::SSubSat];
/// How often a guess is fitted again to the sample that refuted it.
const REFITS: usize = 5;

type Parts = SmallVec<[Index; 16]>;
/// Makes the root from a condition that has been guessed.
type Finish<'f, 'a> = &'f dyn Fn(&mut Search<'a>, Index) -> Index;

impl<'a> Search<'a> {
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

    fn try_apply(&mut self, op: Op, operands: &[Index]) -> bool {
        self.is_promising(op, operands)
            && self.has_room(operands, 1)
            && self.scoped(|search| {
                let guess = search.apply(op, search.term.width(search.root), operands);
                search.offer(guess)
            })
    }

    /// The term's own parts below the root, constants aside, smallest first: all, or those of one width.
    fn variables(&self, width: Option<u32>) -> Parts {
        let fits = |&index: &Index| {
            !matches!(self.term.parts[index], Part::Constant(_))
                && width.is_none_or(|width| self.term.width(index) == width)
        };
        let mut parts: Parts = (0..self.root).filter(fits).collect();
        parts.sort_by_key(|&index| self.size(index));
        parts
    }

    /// Each two different variables of one width, once.
    fn pairs(&self, width: Option<u32>) -> Vec<[Index; 2]> {
        let parts = self.variables(width);
        let all = (0..parts.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        all.map(|pair| pair.map(|position| parts[position]))
            .filter(|&[a, b]| self.term.width(a) == self.term.width(b))
            .collect()
    }

    /// Tries the comparisons that may equal the part `truth`.
    fn guess_condition(&mut self, truth: Index, finish: Finish<'_, 'a>) {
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
        operands: impl FnOnce(&mut Self) -> [Index; 2],
    ) -> bool {
        self.scoped(|search| {
            let operands = operands(search);
            let condition = search.apply(Op::ICmp(predicate), 1, &operands);
            let guess = finish(search, condition);
            search.offer(guess)
        })
    }

    /// The values of `subject` on the samples where `truth` is false, and on those where it is true.
    fn split(&self, subject: Index, truth: Index) -> [SmallVec<[Int; 32]>; 2] {
        let mut sides = [SmallVec::new(), SmallVec::new()];
        for (value, outcome) in self.values(subject).zip(self.values(truth)) {
            sides[usize::from(outcome.is_one())].push(value);
        }
        sides
    }

    /// One of the two outcomes is that of an interval that does not wrap. The samples hint at its
    /// ends, and the diagrams give them if the hint is wrong.
    fn guess_range(&mut self, subject: Index, truth: Index, finish: Finish<'_, 'a>) {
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

    fn try_range(&mut self, subject: Index, range: Range, finish: Finish<'_, 'a>) {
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
    fn guess_mask(&mut self, subject: Index, truth: Index, finish: Finish<'_, 'a>) {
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

    fn guess_logic(&mut self) {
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

    /// The constants of the term at this width, and the extremes of the root on the samples.
    fn likely_constants(&self, width: u32) -> SmallVec<[Int; 16]> {
        let own = self.term.parts[..self.root].iter().filter_map(|part| match part {
            Part::Constant(value) => Some([value.sext(width), -value.sext(width), !value.sext(width)]),
            _ => None,
        });
        let results = || self.values(self.root).map(|value| value.sext(width));
        let extremes = [
            results().min(),
            results().max(),
            results().min_by_key(|it| it.signed()),
            results().max_by_key(|it| it.signed()),
        ];
        let mut constants: SmallVec<[Int; 16]> =
            own.flatten().chain(extremes.into_iter().flatten()).collect();
        constants.sort_unstable();
        constants.dedup();
        constants
    }

    fn guess_operator(&mut self) {
        let width = self.term.width(self.root);
        for part in self.variables(None) {
            self.guess_around(part);
        }
        for [a, b] in self.pairs(Some(width)) {
            for (op, operands) in binary(a, b) {
                self.try_apply(op, &operands);
            }
        }
        if !self.term.is_deep {
            return;
        }
        let leaves: Parts = self
            .variables(None)
            .into_iter()
            .filter(|&part| self.size(part) == 0 && self.term.width(part) > 1)
            .collect();
        for (position, &leaf) in leaves.iter().enumerate() {
            let width = self.term.width(leaf);
            self.try_inner(Op::Abs, &[leaf], &leaves);
            for &other in leaves[..position]
                .iter()
                .filter(|&&other| self.term.width(other) == width)
                .collect::<SmallVec<[_; 4]>>()
            {
                for (op, operands) in binary(other, leaf) {
                    self.try_inner(op, &operands, &leaves);
                }
            }
            for value in self.likely_constants(width) {
                self.scoped(|search| {
                    let constant = search.constant(value);
                    for op in [Op::And, Op::Xor, Op::UMin, Op::UMax, Op::SMin, Op::SMax] {
                        search.try_inner(op, &[leaf, constant], &leaves);
                    }
                });
            }
        }
    }

    /// Tries one more operator around this one, with a constant or a leaf as its other operand.
    fn try_inner(&mut self, op: Op, operands: &[Index], leaves: &[Index]) {
        if !self.has_room(operands, 2) {
            return;
        }
        self.scoped(|search| {
            let width = search.term.width(operands[0]);
            let inner = search.apply(op, width, operands);
            search.guess_around(inner);
            for &leaf in leaves {
                if [leaf, search.root].iter().all(|&part| search.term.width(part) == width) {
                    for op in [Op::And, Op::Or, Op::Xor, Op::Add, Op::Sub] {
                        search.try_apply(op, &[leaf, inner]);
                    }
                    search.try_apply(Op::Sub, &[inner, leaf]);
                }
            }
        });
    }

    /// Tries the casts of a part, and each operator with a constant that is solved for from the samples.
    fn guess_around(&mut self, part: Index) {
        let (root, width, from) = (self.root, self.term.width(self.root), self.term.width(part));
        if from != width {
            for &op in if from < width { &[Op::ZExt, Op::SExt][..] } else { &[Op::Trunc] } {
                self.try_apply(op, &[part]);
            }
            return;
        }
        if !self.has_room(&[part], 1) {
            return;
        }
        self.try_apply(Op::Abs, &[part]);
        // A sample that the outer operator changes shows its constant, or some of it.
        let pairs =
            |search: &Self| search.values(part).zip(search.values(root)).collect::<SmallVec<[_; 32]>>();
        let Some((input, output)) =
            self.values(part).zip(self.values(root)).find(|(input, output)| input != output)
        else {
            return;
        };
        let last = self.samples.len() - 1;
        let (step, other) = (output - input, self.value(root, last) - self.value(part, last));
        let solved = [
            (Op::Add, step),
            (Op::Xor, input ^ output),
            (Op::UMin, output),
            (Op::UMax, output),
            (Op::SMin, output),
            (Op::SMax, output),
        ];
        let saturating = [step, other]
            .into_iter()
            .flat_map(|step| [(Op::UAddSat, step), (Op::SAddSat, step), (Op::USubSat, -step)]);
        let shifts = [
            (Op::Shl, output.trailing_zeros().abs_diff(input.trailing_zeros())),
            (Op::LShr, output.leading_zeros().abs_diff(input.leading_zeros())),
            (Op::LShr, width - 1),
            (Op::AShr, width - 1),
        ];
        for (op, value) in solved
            .into_iter()
            .chain(saturating)
            .chain(shifts.map(|(op, by)| (op, Int::new(width, by.into()))))
        {
            self.try_with_constant(op, part, value);
        }
        self.try_with_constant(Op::Sub, part, input + output);
        for (op, flip) in [(Op::Or, Int::zero(width)), (Op::And, Int::all_ones(width))] {
            for _ in (0..REFITS).take_while(|_| ((input ^ flip) & !(output ^ flip)).is_zero()) {
                let (changed, count) = (
                    pairs(self).iter().fold(Int::zero(width), |all, &(input, output)| all | input ^ output),
                    self.samples.len(),
                );
                if self.try_with_constant(op, part, changed ^ flip) || self.samples.len() == count {
                    break;
                }
            }
        }
    }

    /// The constant is the second operand, except of `sub`.
    fn try_with_constant(&mut self, op: Op, part: Index, value: Int) -> bool {
        self.scoped(|search| {
            let constant = search.constant(value);
            search.try_apply(op, &if op == Op::Sub { [constant, part] } else { [part, constant] })
        })
    }

    fn guess_select(&mut self) {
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
                && self.samples.iter().filter(|it| it[a] == it[b]).count() == 0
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

    fn guess_arms(&mut self, condition: Index) {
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
    fn guess_two_values(&mut self, high: Int, low: Int) {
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

/// Each operator of two operands that may have a form of its own, in each order that matters.
fn binary(a: Index, b: Index) -> impl Iterator<Item = (Op, [Index; 2])> {
    let ordered = ORDERED.into_iter().flat_map(move |op| [(op, [a, b]), (op, [b, a])]);
    COMMUTATIVE.into_iter().map(move |op| (op, [a, b])).chain(ordered)
}
