//! Steers inputs to where a rule's comparisons tip over, which random ones all but never reach.

use fastrand::Rng;

use super::claim::{Claim, Computation, Operation};
use super::run::Run;
use crate::ir::{Int, Op};

/// The operands of each comparison, with whether it is one of the conditions.
pub fn comparisons(claim: &Claim) -> Vec<([usize; 2], bool)> {
    let compared = claim.nodes.iter().enumerate().filter_map(|(index, node)| match &node.computation {
        Computation::Apply(Operation { op: Op::ICmp(_) | Op::FCmp(_), operands, .. }) => {
            Some(([operands[0], operands[1]], index < claim.right.nodes.start))
        }
        _ => None,
    });
    compared.collect()
}

/// Changes one variable so that the two nodes are likely to be `gap` apart. It leaves alone the
/// variables that are `pinned`, and pins the one that it changes.
pub fn solve(run: &mut Run<Int>, mut nodes: [usize; 2], gap: i128, pinned: &mut Vec<usize>, rng: &mut Rng) {
    let claim = run.claim;
    run.evaluate(0..claim.nodes.len());
    let mut is_free = Vec::<bool>::new();
    for node in &claim.nodes {
        is_free.push(match &node.computation {
            Computation::Variable { bits, .. } => !pinned.contains(bits),
            Computation::Apply(operation) => operation.operands.iter().any(|&operand| is_free[operand]),
            &Computation::Freeze(operand, _) => is_free[operand],
            _ => false,
        });
    }
    if !is_free[nodes[0]] || is_free[nodes[1]] && rng.bool() {
        nodes.reverse();
    }
    let (mut node, other) = (nodes[0], run.bits(nodes[1]));
    let mut wanted = other + Int::from_signed(other.width(), gap);
    while is_free[node] {
        match &claim.nodes[node].computation {
            &Computation::Variable { bits, .. } => {
                if claim.inputs[bits].ty.is_canonical(wanted) {
                    run.inputs[bits] = wanted;
                    pinned.push(bits);
                }
                return;
            }
            &Computation::Freeze(operand, _) => node = operand,
            Computation::Apply(Operation { op, operands, .. }) => {
                let free: Vec<usize> = (0..operands.len()).filter(|&at| is_free[operands[at]]).collect();
                let at = free[rng.usize(..free.len())];
                let values: Vec<Int> = operands.iter().map(|&operand| run.bits(operand)).collect();
                (node, wanted) = (operands[at], operand_for(*op, &values, at, wanted));
            }
            _ => return,
        }
    }
}

/// A value for the operand at `at` with which `op` gives `result`, or else a guess at one.
fn operand_for(op: Op, operands: &[Int], at: usize, result: Int) -> Int {
    let (old, other) = (operands[at], operands[operands.len() - 1 - at]);
    let width = old.width();
    if result.width() != width || other.width() != width {
        let kept =
            if op == Op::Trunc { old & !Int::low_mask(width, result.width()) } else { Int::zero(width) };
        return kept | result.zext(width);
    }
    let amount = other.shift_amount();
    match (op, at) {
        (Op::Add, _) => result - other,
        (Op::Sub, 0) => result + other,
        (Op::Sub, _) => other - result,
        (Op::Xor, _) => result ^ other,
        (Op::And, _) => result | (old & !other),
        (Op::Or, _) => result & (old | !other),
        (Op::Mul, _) if !other.is_zero() => {
            result.lshr(other.trailing_zeros()) * inverse(other.lshr(other.trailing_zeros()))
        }
        (Op::UDiv | Op::SDiv, 0) => result * other,
        (Op::Shl, 0) => result.lshr(amount),
        (Op::LShr | Op::AShr, 0) => result << amount,
        _ => result,
    }
}

/// The reciprocal of an odd number, by Newton's iteration: each step doubles the bits that are right.
fn inverse(odd: Int) -> Int {
    (0..6).fold(odd, |guess, _| guess + guess - guess * guess * odd)
}
