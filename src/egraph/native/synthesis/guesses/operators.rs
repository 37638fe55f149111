//! Guesses for a number: one or two operators over the term's parts and constants.

use smallvec::SmallVec;

use super::REFITS;
use crate::egraph::native::synthesis::search::Synthesizer;
use crate::egraph::native::synthesis::term::{Part, PartIndex};
use crate::ir::{Int, Op};

const COMMUTATIVE: [Op; 10] =
    [Op::And, Op::Or, Op::Xor, Op::Add, Op::UMin, Op::UMax, Op::SMin, Op::SMax, Op::UAddSat, Op::SAddSat];
const ORDERED: [Op; 3] = [Op::Sub, Op::USubSat, Op::SSubSat];

impl Synthesizer<'_> {
    pub(super) fn guess_operator(&mut self) {
        let width = self.term.width(self.root);
        for part in self.variables(None) {
            self.guess_around(part);
        }
        for [a, b] in self.pairs(Some(width)) {
            for (op, operands) in binary(a, b) {
                self.try_apply(op, &operands);
            }
        }
        if self.term.is_deep {
            self.guess_two_operators();
        }
    }

    /// Tries each operator on leaves and likely constants as the inner one of two.
    fn guess_two_operators(&mut self) {
        let mut leaves = self.variables(None);
        leaves.retain(|&mut part| self.size(part) == 0 && self.term.width(part) > 1);
        for (position, &leaf) in leaves.iter().enumerate() {
            let width = self.term.width(leaf);
            self.try_inner(Op::Abs, &[leaf], &leaves);
            for &other in &leaves[..position] {
                if self.term.width(other) == width {
                    for (op, operands) in binary(other, leaf) {
                        self.try_inner(op, &operands, &leaves);
                    }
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

    /// The constants of the term at this width, and the extremes of the root on the samples.
    fn likely_constants(&self, width: u32) -> SmallVec<[Int; 16]> {
        let mut constants = SmallVec::<[Int; 16]>::new();
        for part in &self.term.parts[..self.root] {
            if let Part::Constant(value) = part {
                let value = value.sext(width);
                constants.extend_from_slice(&[value, -value, !value]);
            }
        }
        let results = || self.values(self.root).map(|value| value.sext(width));
        for extreme in [
            results().min(),
            results().max(),
            results().min_by_key(|it| it.signed()),
            results().max_by_key(|it| it.signed()),
        ] {
            constants.extend(extreme);
        }
        constants.sort_unstable();
        constants.dedup();
        constants
    }

    /// Tries one more operator around this one, with a constant or a leaf as its other operand.
    fn try_inner(&mut self, op: Op, operands: &[PartIndex], leaves: &[PartIndex]) {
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
    fn guess_around(&mut self, part: PartIndex) {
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
        for (op, value) in solved {
            self.try_with_constant(op, part, value);
        }
        for step in [step, other] {
            for (op, value) in [(Op::UAddSat, step), (Op::SAddSat, step), (Op::USubSat, -step)] {
                self.try_with_constant(op, part, value);
            }
        }
        let shifts = [
            (Op::Shl, output.trailing_zeros().abs_diff(input.trailing_zeros())),
            (Op::LShr, output.leading_zeros().abs_diff(input.leading_zeros())),
            (Op::LShr, width - 1),
            (Op::AShr, width - 1),
        ];
        for (op, amount) in shifts {
            self.try_with_constant(op, part, Int::new(width, amount.into()));
        }
        self.try_with_constant(Op::Sub, part, input + output);
        for (op, neutral) in [(Op::Or, Int::zero(width)), (Op::And, Int::all_ones(width))] {
            if ((input ^ neutral) & !(output ^ neutral)).is_zero() {
                self.fit_mask(op, part, neutral);
            }
        }
    }

    /// Tries `and` or `or` with the constant that differs from `neutral` wherever a sample changes a bit.
    fn fit_mask(&mut self, op: Op, part: PartIndex, neutral: Int) {
        for _ in 0..REFITS {
            let changes = self.values(part).zip(self.values(self.root)).map(|(input, output)| input ^ output);
            let changed = changes.fold(Int::zero(neutral.width()), |all, change| all | change);
            let count = self.samples.len();
            if self.try_with_constant(op, part, changed ^ neutral) || self.samples.len() == count {
                break;
            }
        }
    }

    /// The constant is the second operand, except of `sub`.
    fn try_with_constant(&mut self, op: Op, part: PartIndex, value: Int) -> bool {
        self.scoped(|search| {
            let constant = search.constant(value);
            search.try_apply(op, &if op == Op::Sub { [constant, part] } else { [part, constant] })
        })
    }
}

/// Each operator of two operands that may have a form of its own, in each order that matters.
fn binary(a: PartIndex, b: PartIndex) -> impl Iterator<Item = (Op, [PartIndex; 2])> {
    let ordered = ORDERED.into_iter().flat_map(move |op| [(op, [a, b]), (op, [b, a])]);
    COMMUTATIVE.into_iter().map(move |op| (op, [a, b])).chain(ordered)
}
