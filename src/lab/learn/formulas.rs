//! Computes the constants of a right side from those of the left.

use rustc_hash::FxHashMap;

use super::bank::{Bank, Compound, Entry};
use super::draft::{Draft, Point};
use crate::ir::Int;
use crate::proof::rules::{Validity, Variety, probe};
use crate::rules::{Form, Term};

/// How many points a formula is judged at. Each costs a test of the rule for every value that the formulas
/// give there.
const JUDGED: usize = 40;
/// What each part of a formula must be worth, as a share of those: a little more than one of the forty.
const PRICE_OF_SIZE: f32 = 0.03;
/// The most values that are tried for a constant at one point, each at the cost of a test. The shortest
/// formulas come first, so only long ones go untried.
const MAX_VALUES: usize = 24;
/// Long formulas are many, so one is judged only if it gives the known value at one of so many points.
const PREVIEW: usize = 8;

/// One that has the constant's own value in the example.
struct Formula<'b> {
    size: usize,
    source: Source<'b>,
    /// At each point that is judged.
    values: Vec<Int>,
}

enum Source<'b> {
    Entry(&'b Entry),
    Compound(Compound<'b>),
}

/// A formula for the variable `unknown`: the one that makes the rule hold at most of `points`, and is
/// short. Keeps the points where it does. The first is the example, where the formula has the constant's own value.
pub fn solve(draft: &Draft, unknown: &Term, points: &mut Vec<Point>) -> Option<Term> {
    let Form::Variable(index) = unknown.form else { return None };
    let judged: Vec<&Point> = points.iter().step_by(points.len().div_ceil(JUDGED)).collect();
    let (bank, wanted) = (Bank::of_constants(draft, unknown.sort, &judged, &[]), draft.example.values[index]);

    let mut candidates = Vec::new();
    for entry in bank.entries.iter().filter(|entry| entry.values[0] == wanted) {
        candidates.push(Formula {
            size: entry.size,
            source: Source::Entry(entry),
            values: entry.values.clone(),
        });
    }
    bank.each_longer(&mut |compound| {
        let is_right = |at: usize| compound.value(at) == judged[at].values[index];
        if compound.value(0) == wanted
            && (judged.len() < PREVIEW || (1..judged.len()).step_by(judged.len() / PREVIEW).any(is_right))
        {
            let values = (0..judged.len()).map(|at| compound.value(at)).collect();
            candidates.push(Formula { size: compound.size(), source: Source::Compound(compound), values });
        }
    });
    candidates.sort_by_key(|candidate| candidate.size);

    let mut scores: Vec<f32> =
        candidates.iter().map(|candidate| -PRICE_OF_SIZE * candidate.size as f32).collect();
    for (at, point) in judged.iter().enumerate() {
        let mut serves = FxHashMap::from_iter([(point.values[index], true)]);
        probe(&draft.rewrite, &point.types, |probe| {
            for (score, Formula { values, .. }) in scores.iter_mut().zip(&candidates) {
                let has_room = serves.len() < MAX_VALUES;
                let holds = || {
                    has_room
                        && probe.judge(&with(point, index, values[at]), Variety::default()) == Validity::Holds
                };
                *score += f32::from(*serves.entry(values[at]).or_insert_with(holds)) / judged.len() as f32;
            }
        });
    }
    let best = (0..scores.len()).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
    let formula = match candidates[best].source {
        Source::Entry(entry) => entry.term.clone(),
        Source::Compound(compound) => compound.term(unknown.sort),
    };

    points.retain_mut(|point| {
        let values = with(point, index, point.bits(&formula));
        let holds = values == point.values
            || probe(&draft.rewrite, &point.types, |probe| probe.judge(&values, Variety::default()))
                == Some(Validity::Holds);
        point.values = values;
        holds
    });
    Some(formula)
}

fn with(point: &Point, index: usize, value: Int) -> Vec<Int> {
    let mut values = point.values.clone();
    values[index] = value;
    values
}
