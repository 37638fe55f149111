//! What each rule costs and brings on real code.

use serde::Serialize;

use super::{Milliseconds, place};
use crate::egraph::{Recording, RuleRecord};
use crate::pipeline::Watch;
use crate::{Module, Optimized, Optimizer};

/// For each of the optimizer's rules.
pub struct Profile {
    records: Vec<RuleRecord>,
    explosions: Vec<usize>,
}

#[derive(Serialize)]
pub struct RuleProfile {
    pub name: String,
    pub place: String,
    pub matched: usize,
    pub applied: usize,
    pub used: usize,
    pub search_ms: Milliseconds,
    /// The functions that ran out of budget with this rule applying more than any other.
    pub explosions: usize,
    pub character: Character,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Character {
    Explosive,
    Used,
    /// It applied, but had no part in any result.
    Unused,
    /// It never applied.
    Idle,
}

pub fn profile(module: Module, optimizer: &Optimizer) -> (Profile, Optimized) {
    let optimized = optimizer.watch(module, &Watch { level: Recording::Profile, ..Watch::default() });
    let count = optimizer.rules.0.len();
    let mut explosions = vec![0; count];
    for function in optimized.report.functions.iter().filter(|function| function.record.exhausted.is_some()) {
        if let Some((&rule, _)) = function.record.rules.iter().max_by_key(|(_, record)| record.applied) {
            explosions[rule] += 1;
        }
    }
    (Profile { records: optimized.report.rule_totals(count), explosions }, optimized)
}

/// Sums over the files. The rules whose search takes longest come first.
pub fn summarize(profiles: &[&Profile], optimizer: &Optimizer) -> Vec<RuleProfile> {
    let rules = optimizer.rules.0.iter().enumerate().map(|(index, rule)| {
        let mut record = RuleRecord::default();
        profiles.iter().for_each(|profile| record += profile.records[index]);
        let explosions = profiles.iter().map(|profile| profile.explosions[index]).sum();
        let RuleRecord { matched, applied, used, time } = record;
        let character = match (explosions, used, applied) {
            (1.., ..) => Character::Explosive,
            (_, 1.., _) => Character::Used,
            (.., 1..) => Character::Unused,
            _ => Character::Idle,
        };
        let (name, place) = (rule.name.to_string(), place(rule));
        RuleProfile { name, place, matched, applied, used, search_ms: time.into(), explosions, character }
    });
    let mut rules: Vec<_> = rules.collect();
    rules.sort_by(|a, b| b.search_ms.0.total_cmp(&a.search_ms.0));
    rules
}
