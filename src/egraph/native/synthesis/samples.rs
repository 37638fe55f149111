//! The values of a term's parts on leaves that satisfy their facts and leave the root free of poison.

use fastrand::Rng;
use smallvec::SmallVec;

use super::term::{Expression, Part, PartIndex};
use crate::domains::Fact;
use crate::ir::{Int, Op};
use crate::semantics::{evaluate, is_poison, is_poison_source};

/// The value of each of the term's own parts.
pub type Sample = SmallVec<[Int; 16]>;

impl Expression {
    /// So many, or fewer if the root is mostly poison.
    pub fn draw_samples(&self, root: PartIndex, rng: &mut Rng, count: usize) -> Vec<Sample> {
        let mut samples = Vec::with_capacity(count);
        let draws = (0..3 * count).filter_map(|_| self.sample(root, &self.draw_leaves(rng)));
        samples.extend(draws.take(count));
        samples
    }

    /// The sample with these leaves, unless the root is poison on it.
    pub fn sample(&self, root: PartIndex, leaves: &[Int]) -> Option<Sample> {
        let (mut values, mut poisoned) = (Sample::new(), 0u32);
        for (index, &part) in self.parts[..=root].iter().enumerate() {
            values.push(match part {
                Part::Leaf(leaf) => leaves[leaf],
                Part::Constant(value) => value,
                Part::Apply { op, flags, width, operands } => {
                    let operands = &operands.map(|operand| values[usize::from(operand)])[..op.arity()];
                    let may_poison = !flags.is_empty() || is_poison_source(op);
                    let counts = |position: usize| {
                        op != Op::Select || position == 0 || operands[0].is_one() == (position == 1)
                    };
                    let inherits = part
                        .operands()
                        .enumerate()
                        .any(|(position, operand)| poisoned >> operand & 1 == 1 && counts(position));
                    poisoned |=
                        u32::from(inherits || may_poison && is_poison(op, flags, operands, width)) << index;
                    evaluate(op, operands, width)
                }
            });
        }
        (poisoned >> root == 0).then_some(values)
    }

    /// Values for the leaves, most of them next to an edge, a constant of the term or another leaf.
    fn draw_leaves(&self, rng: &mut Rng) -> SmallVec<[Int; 4]> {
        let mut leaves = SmallVec::<[Int; 4]>::new();
        for fact in &self.leaves {
            let width = fact.width();
            let constants = self
                .parts
                .iter()
                .filter_map(|part| if let Part::Constant(value) = part { Some(*value) } else { None });
            let random = Int::new(width, rng.u128(..));
            let centre = match rng.u8(..10) {
                0..4 if let count @ 1.. = constants.clone().count() => {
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
    if fact.contains(value) {
        return value;
    }
    let range = fact.range();
    let offset = || Int::new(fact.width(), value.unsigned() % range.span().unsigned().saturating_add(1));
    fact.bits().round_up(if range.contains(value) { value } else { range.first() + offset() })
}
