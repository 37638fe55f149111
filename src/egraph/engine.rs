//! A rule set made ready to run.

use super::cost::CostModel;
use super::native::Natives;
use super::pattern::Index;
use super::saturate::Budget;
use crate::rules::{Kind, Rule};

pub struct Engine {
    pub(super) identities: Index,
    pub(super) refinements: Index,
    pub(super) natives: Natives,
    pub(super) cost: CostModel,
    pub(super) budget: Budget,
}

/// A `(native NAME)` that names no rule written in Rust.
#[derive(Debug)]
pub struct UnknownNative {
    /// Its place in the list of rules.
    pub rule: usize,
}

impl Engine {
    pub fn new(rules: &[Rule], cost: CostModel, budget: Budget) -> Result<Engine, UnknownNative> {
        let (mut identities, mut refinements, mut natives) = (Index::default(), Index::default(), Vec::new());
        for (rule, Rule { name, rewrite, .. }) in rules.iter().enumerate() {
            match rewrite.clone() {
                Some(rewrite) if rewrite.kind == Kind::Identity => identities.insert(rule, rewrite),
                Some(rewrite) => refinements.insert(rule, rewrite),
                None if Natives::exists(name) => natives.push(rule),
                None => return Err(UnknownNative { rule }),
            }
        }
        let natives = Natives::new(|name| natives.iter().copied().find(|&rule| rules[rule].name == name));
        Ok(Engine { identities, refinements, natives, cost, budget })
    }
}
