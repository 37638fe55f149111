//! Identities that save nothing themselves, but lead to where other rules do.
//!
//! That `select a, true, b` is an `or` closes every example in which only the spelling kept a known fold from applying.

use super::draft::{Draft, distinct_parts, without_flags};
use super::search;
use crate::proof::rules::Prover;
use crate::rules::{Kind, Term};

/// For each operation of the left side that has a literal, another spelling of that operation alone, if there is one.
pub fn bridges(draft: &Draft) -> impl Iterator<Item = Draft> {
    let operations =
        distinct_parts(&draft.rewrite.left, &|part| part.operands().iter().any(Term::is_literal));
    operations.into_iter().filter_map(move |operation| {
        let (mut bridge, mut alone) = (draft.as_kind(Kind::Identity), without_flags(&operation));
        for operand in alone.operands_mut().iter_mut().filter(|operand| !operand.is_literal()) {
            *operand = bridge.add_variable(operand.sort, None);
        }
        bridge.rewrite.conditions.clear();
        (bridge.rewrite.left, bridge.rewrite.right) = (alone.clone(), alone);
        bridge.fix_idle_sorts();
        bridge.rewrite.right = search::restated(&bridge, Prover::tester())?;
        Some(bridge)
    })
}
