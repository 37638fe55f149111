//! Instances of a draft at small widths: those where it holds, and those where it does not.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::draft::{Draft, Point};
use crate::ir::{Int, Op};
use crate::proof::rules::{Probe, Validity, Variety, probe};
use crate::rules::Sort;
use crate::semantics::Scalar;

/// The evaluations for all widths together: on average 400 for each point that is kept as holding, which is
/// above the 256 of an exhaustive test.
const WORK: usize = 48_000;
/// The choices of constants, so that there are enough points even if the rule holds at only one in a hundred.
const DRAWS: usize = 12_000;
/// The points at which it holds. They fit the 128 bits that the search for a condition has for them.
const HOLDING: usize = 120;
/// Those at which it fails. That search has 256 bits for them, which leaves room for what counterexamples
/// add.
const FAILING: usize = 156;

#[derive(Default)]
pub struct Points {
    /// The example comes first. The others are tested, not proved, and none is degenerate.
    pub holding: Vec<Point>,
    pub failing: Vec<Point>,
}

impl Points {
    /// `known` are points at which it probably holds.
    pub fn of(draft: &Draft, known: &[Point]) -> Points {
        let (Draft { rewrite, example }, mut points) = (draft, Points::default());
        points.holding.push(example.clone());
        let required =
            probe(rewrite, &example.types, |probe| probe.variety(&example.values)).unwrap_or_default();
        let layouts = small_layouts(draft);
        for types in layouts.iter().chain([&example.types]) {
            // The example's own widths are the last resort, since few inputs are tested there.
            let is_own = *types == example.types;
            let share =
                if is_own && points.holding.len() > 1 { 4 * layouts.len() } else { layouts.len().max(1) };
            let seeds = known.iter().chain([example]).filter(|point| point.types == *types);
            let seeds = seeds.map(|point| point.values.clone()).collect();
            let Some([holding, failing]) =
                probe(rewrite, types, |probe| explore(probe, seeds, required, share))
            else {
                continue;
            };
            let placed = |values| Point { types: types.clone(), values };
            points.holding.extend(holding.into_iter().map(placed).filter(|point| point != example));
            points.failing.extend(failing.into_iter().map(placed));
        }
        points.holding.truncate(HOLDING);
        points
    }
}

/// At most `count` points near this one at which the draft fails too.
pub fn failing_near(draft: &Draft, point: &Point, count: usize) -> Vec<Point> {
    let found = probe(&draft.rewrite, &point.types, |probe| {
        let mut failing = IndexSet::from([point.values.clone()]);
        for _ in 0..40 * count {
            let values = probe.draw_constants(&[failing[failing.len() - 1].clone()]);
            if failing.len() < count
                && probe.work() < WORK / 8
                && probe.judge(&values, Variety::default()) == Validity::Fails
            {
                failing.insert(values);
            }
        }
        failing
    });
    found.unwrap_or_default().into_iter().map(|values| Point { types: point.types.clone(), values }).collect()
}

/// Constants for which the rule holds, and some for which it fails. Most are drawn near the former.
fn explore(
    probe: &mut Probe,
    mut seeds: Vec<Vec<Int>>,
    required: Variety,
    share: usize,
) -> [Vec<Vec<Int>>; 2] {
    let (mut holding, mut failing, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
    for _ in 0..DRAWS / share {
        if probe.work() > WORK / share || holding.len() >= HOLDING / share {
            break;
        }
        let values = seeds.pop().unwrap_or_else(|| probe.draw_constants(&holding));
        if seen.insert(values.clone()) {
            match probe.judge(&values, required) {
                Validity::Holds => holding.push(values),
                Validity::Fails => failing.push(values),
                Validity::Degenerate => {}
            }
        }
    }
    // The later ones lie closer to where it holds.
    [holding, failing.split_off(failing.len().saturating_sub(FAILING * 4 / 5 / share))]
}

/// Choices of small types, whose widths are ordered as the example's are.
fn small_layouts(draft: &Draft) -> Vec<Vec<Scalar>> {
    let sorts = || draft.rewrite.sorts.iter().zip(&draft.example.types);
    let is_free = |sort: &Sort| matches!(sort, Sort::Integer | Sort::Pointer);
    let mut widths: Vec<u32> = sorts().filter(|(sort, _)| is_free(sort)).map(|(_, ty)| ty.width()).collect();
    widths.sort_unstable();
    widths.dedup();
    let swaps_bytes = draft.rewrite.parts().any(|part| part.op() == Some(Op::BSwap));
    let choices: &[&[u32]] = match widths.len() {
        1 if swaps_bytes => &[&[16], &[32], &[48]],
        2 if swaps_bytes => &[&[16, 32], &[16, 48], &[32, 48], &[32, 80]],
        1 => &[&[4], &[5], &[8]],
        2 => &[&[3, 6], &[4, 5], &[4, 8], &[3, 7]],
        3 => &[&[3, 4, 6], &[3, 6, 7], &[4, 8, 12]],
        _ => &[],
    };
    let layout = |small: &[u32]| {
        let shrunk = |(sort, &ty): (&Sort, &Scalar)| match (widths.binary_search(&ty.width()), sort) {
            (Ok(at), Sort::Integer) => Scalar::Int(small[at]),
            (Ok(at), Sort::Pointer) => Scalar::Pointer(small[at]),
            _ => ty,
        };
        sorts().map(shrunk).collect::<Vec<_>>()
    };
    choices.iter().map(|small| layout(small)).filter(|types| *types != draft.example.types).collect()
}
