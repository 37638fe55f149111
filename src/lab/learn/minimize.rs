//! Drops the learned rules that the others derive, and those that a trial finds idle or harmful.

use std::cmp::Reverse;

use super::clock::Clock;
use super::example::Example;
use super::generalize::Learned;
use super::harvest::{InputFile, Standing};
use crate::Optimizer;
use crate::parallel;

/// Keeps the rules without which saturation leaves one of the examples larger. The most special ones go first.
pub fn drop_derived(rules: &mut Vec<Learned>, examples: &[Example], baseline: &Optimizer, clock: &Clock) {
    let first = baseline.rules.0.len();
    let mut kept: Vec<usize> = (0..rules.len()).collect();
    // For each example, its size and the rules that applied in it.
    let attempts = |kept: &[usize], examples: &[&Example]| -> Vec<(usize, Vec<usize>)> {
        let student = baseline.extended(kept.iter().map(|&at| rules[at].rule.clone()));
        parallel::map(examples, |example| {
            let attempt = example.attempt(&student);
            let learned = attempt.rules.iter().filter_map(|rule| Some(kept[rule.checked_sub(first)?]));
            (attempt.size, learned.collect())
        })
    };
    let mut results = attempts(&kept, &examples.iter().collect::<Vec<_>>());
    let users = |results: &[(usize, Vec<usize>)], rule: usize| -> Vec<usize> {
        (0..results.len()).filter(|&at| results[at].1.contains(&rule)).collect()
    };
    let mut order = kept.clone();
    order.sort_by_cached_key(|&rule| (users(&results, rule).len(), Reverse(rules[rule].text.len())));
    for rule in order {
        if clock.is_over() {
            break;
        }
        let others: Vec<usize> = kept.iter().copied().filter(|&other| other != rule).collect();
        let users = users(&results, rule);
        let without = attempts(&others, &users.iter().map(|&at| &examples[at]).collect::<Vec<_>>());
        if users.iter().zip(&without).all(|(&at, new)| new.0 <= results[at].0) {
            users.into_iter().zip(without).for_each(|(at, new)| results[at] = new);
            kept = others;
        }
    }
    let mut places = 0..;
    rules.retain(|_| places.next().is_some_and(|at| kept.binary_search(&at).is_ok()));
}

/// Notes each rule's gain in the last trial, and keeps those that helped somewhere, and more than they hurt.
/// Where several applied in one function, its change counts for each. Returns whether a function may change for that.
pub fn drop_useless(rules: &mut Vec<Learned>, inputs: &[InputFile]) -> bool {
    let mut balances: Vec<Option<i128>> = vec![None; rules.len()];
    rules.iter_mut().for_each(|rule| (rule.saving, rule.functions) = (0, 0));
    for Standing { before, now, rules: applied, .. } in
        inputs.iter().flat_map(|input| input.functions.values())
    {
        for &at in applied {
            *balances[at].get_or_insert(0) += before.excess_over(*now);
            rules[at].saving += before.instructions.saturating_sub(now.instructions) as usize;
            rules[at].functions += usize::from(now.instructions < before.instructions);
        }
    }
    let (mut balances, mut is_stale) = (balances.into_iter(), false);
    rules.retain(|rule| {
        let balance = balances.next().flatten();
        let is_useful = rule.functions > 0 && balance >= Some(0);
        is_stale |= !is_useful && balance.is_some();
        is_useful
    });
    is_stale
}
