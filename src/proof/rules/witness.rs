//! Finds the choices with which a left side agrees with the right.
//!
//! A witness gives a choice as a function of the inputs. So one that is found on a few numbers
//! usually serves for all, and a solver can confirm that without a quantifier.

use super::claim::{Choice, Claim, stored_width};
use super::run::{Evaluation, Run};
use crate::ir::{Int, Op};
use crate::semantics::{Floats, NAN_CHOICE, Scalar, compute};

/// All values of a choice are tried if it has at most this many bits, so that a rule can be refuted at the
/// decisive width.
const ENUMERABLE: u32 = 8;
/// The evaluations that one search may take: just over the 65,536 pairs of values of two such choices.
const PATIENCE: usize = 70_000;
/// The strategies that are tried before a search. Each costs an evaluation on every input that it does not
/// serve.
const MEMORY: usize = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Witness {
    Constant(Int),
    Input(usize),
    /// What the right side gives.
    Result,
    /// An operator on the result and an input, or on the two exchanged.
    Derived {
        op: Op,
        input: usize,
        exchanged: bool,
    },
}

/// A witness for each choice.
pub type Strategy = Vec<Witness>;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Judgement {
    /// The conditions do not hold.
    Inapplicable,
    Agree,
    Differ,
    /// No choices that were tried make the sides agree, but there are more.
    Unsettled,
}

/// Judges a claim on one set of inputs after another.
pub struct Judge<'c> {
    pub claim: &'c Claim<'c>,
    pub run: Run<'c, Int>,
    /// Those that have served, the last to do so first. There is always one.
    pub strategies: Vec<Strategy>,
    pub evaluations: usize,
    options: Vec<Vec<Witness>>,
}

impl<'c> Judge<'c> {
    pub fn new(claim: &'c Claim) -> Judge<'c> {
        let options: Vec<_> = claim.choices.iter().map(|&choice| options(claim, choice)).collect();
        let strategies = vec![options.iter().map(|options| options[0]).collect()];
        Judge { claim, run: Run::new(claim, &Int::zero), strategies, evaluations: 0, options }
    }

    /// Judges `run.inputs`. If the sides agree, the first strategy makes them.
    pub fn judge(&mut self) -> Judgement {
        self.evaluations += 1;
        if self.run.premise().is_zero() {
            return Judgement::Inapplicable;
        }
        let right = self.run.right();
        let serves = |strategy: &Strategy| agrees(&mut self.run, strategy, right).is_one();
        match self.strategies.iter().position(serves) {
            Some(index) => {
                self.strategies[..=index].rotate_right(1);
                Judgement::Agree
            }
            None => self.search(right),
        }
    }

    fn search(&mut self, right: Evaluation<Int>) -> Judgement {
        let mut positions = vec![0; self.options.len()];
        let mut strategy: Strategy = self.options.iter().map(|options| options[0]).collect();
        let mut complete = true;
        for _ in 0..PATIENCE {
            self.evaluations += 1;
            if agrees(&mut self.run, &strategy, right).is_one() {
                self.strategies.truncate(MEMORY - 1);
                self.strategies.insert(0, strategy);
                return Judgement::Agree;
            }
            let seen = &self.run.choices_seen;
            complete &=
                self.run.choices.iter().zip(seen).all(|(choice, seen)| !seen || choice.width() <= ENUMERABLE);
            let has_more = |&slot: &usize| seen[slot] && positions[slot] + 1 < self.options[slot].len();
            let Some(slot) = (0..positions.len()).rev().find(has_more) else {
                return if complete { Judgement::Differ } else { Judgement::Unsettled };
            };
            positions[slot] += 1;
            positions[slot + 1..].fill(0);
            for slot in slot..positions.len() {
                strategy[slot] = self.options[slot][positions[slot]];
            }
        }
        Judgement::Unsettled
    }
}

/// Whether the left side, with the choices of `strategy`, agrees with `right`.
pub fn agrees<B: Floats>(run: &mut Run<B>, strategy: &[Witness], right: Evaluation<B>) -> B {
    for (at, witness) in strategy.iter().enumerate() {
        let (width, result) =
            (run.choices[at].width(), run.bits(result_for(run.claim, run.claim.choices[at])));
        run.choices[at] = match *witness {
            Witness::Constant(value) => result.constant(value),
            Witness::Input(input) => run.inputs[input],
            Witness::Result => result.zext(width),
            Witness::Derived { op, input, exchanged } => {
                let (result, input) = (result.zext(width), run.inputs[input]);
                compute(op, &if exchanged { [input, result] } else { [result, input] }, width)
            }
        };
    }
    let left = run.left();
    run.agree(left, right)
}

/// The part of the right side that a choice most likely has to match.
fn result_for(claim: &Claim, choice: Choice) -> usize {
    claim.right.parts[choice.part.min(claim.right.parts.len() - 1)]
}

/// The witnesses for a choice, the more general first.
fn options(claim: &Claim, choice @ Choice { ty, .. }: Choice) -> Vec<Witness> {
    let width = stored_width(ty);
    let alike = || (0..claim.inputs.len()).rev().filter(|&input| claim.inputs[input].ty == ty);
    let mut options = Vec::new();
    if claim.nodes[result_for(claim, choice)].ty == ty || width > NAN_CHOICE {
        options.push(Witness::Result);
        for (op, exchanged) in [(Op::Sub, false), (Op::Sub, true), (Op::Add, false), (Op::Xor, false)] {
            if let Scalar::Int(_) = ty {
                options.extend(alike().map(|input| Witness::Derived { op, input, exchanged }));
            }
        }
    }
    options.extend(alike().map(Witness::Input));
    let mut constants = match ty {
        _ if width <= ENUMERABLE => (0..1 << width).map(|bits| Int::new(width, bits)).collect(),
        _ => vec![
            Int::zero(width),
            Int::one(width),
            Int::all_ones(width),
            Int::signed_min(width),
            Int::signed_max(width),
        ],
    };
    if let Scalar::Float(format) = ty {
        constants.splice(0..0, [format.nan(), format.infinity()].into_iter().chain(format.exactly(1.0)));
    }
    options.extend(constants.into_iter().map(Witness::Constant));
    options
}
