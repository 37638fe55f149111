//! Computes the constants of a right side from those of the left.

use rustc_hash::FxHashMap;

use super::bank::Bank;
use super::draft::{Draft, Point};
use crate::ir::Int;
use crate::proof::rules::{Finding, Variety, probe};
use crate::rules::{Form, Term};

/// How many points a formula is judged at, and what each part of it must be worth, as a share of them.
const JUDGED: usize = 40;
const PRICE_OF_SIZE: f32 = 0.03;
/// The most values that are tried for a constant at one point.
const MAX_VALUES: usize = 24;

/// A formula for the variable `unknown`: the one that makes the rule hold at most of `points`, and is
/// short. Keeps the points where it does. The first is the example, where the formula has the constant's own value.
pub fn solve(draft: &Draft, unknown: &Term, points: &mut Vec<Point>) -> Option<Term> {
    let Form::Variable(index) = unknown.form else { return None };
    let judged: Vec<&Point> = points.iter().step_by(points.len().div_ceil(JUDGED)).collect();
    let (bank, wanted) = (Bank::of_constants(draft, unknown.sort, &judged, &[]), draft.example.values[index]);

    let short = bank.entries.iter().filter(|entry| entry.values[0] == wanted);
    let mut candidates: Vec<_> = short.map(|entry| (entry.size, Ok(entry), entry.values.clone())).collect();
    for compound in bank.longer().filter(|compound| compound.value(0) == wanted) {
        let is_promising = |at: &usize| compound.value(*at) == judged[*at].values[index];
        if judged.len() < 8 || (1..judged.len()).step_by(judged.len() / 8).any(|at| is_promising(&at)) {
            candidates.push((
                compound.size(),
                Err(compound),
                (0..judged.len()).map(|at| compound.value(at)).collect(),
            ));
        }
    }
    candidates.sort_by_key(|candidate| candidate.0);

    let mut scores: Vec<f32> =
        candidates.iter().map(|candidate| -PRICE_OF_SIZE * candidate.0 as f32).collect();
    for (at, point) in judged.iter().enumerate() {
        let mut serves = FxHashMap::from_iter([(point.values[index], true)]);
        probe(&draft.rewrite, &point.types, |probe| {
            for (score, (.., values)) in scores.iter_mut().zip(&candidates) {
                let has_room = serves.len() < MAX_VALUES;
                let holds = || {
                    has_room
                        && probe.judge(&with(point, index, values[at]), Variety::default()) == Finding::Holds
                };
                *score += f32::from(*serves.entry(values[at]).or_insert_with(holds)) / judged.len() as f32;
            }
        });
    }
    let best = (0..scores.len()).rev().max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
    let formula =
        candidates[best].1.map_or_else(|compound| compound.term(unknown.sort), |entry| entry.term.clone());

    points.retain_mut(|point| {
        let values = with(point, index, point.bits(&formula));
        let holds = values == point.values
            || probe(&draft.rewrite, &point.types, |probe| probe.judge(&values, Variety::default()))
                == Some(Finding::Holds);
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
