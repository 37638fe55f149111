//! Each use of `undef` may see another value, so `x + x` is no replacement for `x * 2`.
//!
//! Written out as trees, the new term must use a value that may be `undef` no more often than the old.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::poison::Definedness;
use crate::egraph::scope::Order;
use crate::egraph::terms::{Draft, Item};
use crate::ir::{Op, Value};

/// `None` if `limit` steps do not settle it.
///
/// Both sides are expanded together, latest value first, so that what they share cancels unexpanded.
pub fn uses_no_more(
    draft: Draft,
    definedness: &Definedness,
    old: &[Item],
    new: Item,
    place: Value,
    limit: usize,
) -> Option<bool> {
    let Draft { func, scope, .. } = draft;
    let is_leaf = |item| !draft.op(item).is_pure();
    if draft.constant(new).is_some() || matches!(new, Item::Value(_)) && old.iter().all(|&old| is_leaf(old)) {
        return Some(true);
    }
    let mut tally = Tally { draft, excess: BTreeMap::new() };
    tally.add(new, 1);
    for &old in old {
        tally.add(old, -1);
        // What a term takes out of a phi, each of its edges uses.
        if draft.op(old) == Op::Phi {
            tally.add(draft.operands(old)[0], -1);
        }
    }
    let mut leaves = FxHashMap::default();
    for _ in 0..limit + draft.terms.len() {
        let Some(((_, item), count)) = tally.excess.pop_last() else {
            let is_defined = |value| definedness.is_defined_at(func, scope.cx, scope.dom, value, place);
            return Some(leaves.into_values().all(|(value, count)| count <= 0 || is_defined(value)));
        };
        match item {
            Item::Value(value) if count == 0 || definedness.never_undef(value) => {}
            Item::Value(value) if is_leaf(item) => {
                let (_, total) = leaves.entry(draft.class(item).ok_or(value)).or_insert((value, 0i64));
                *total = total.saturating_add(count);
            }
            // A new phi is checked edge by edge.
            _ if is_leaf(item) => {}
            _ => draft.operands(item).into_iter().for_each(|operand| tally.add(operand, count)),
        }
        if tally.excess.len() < 8
            && tally.excess.values().chain(leaves.values().map(|(_, n)| n)).all(|&n| n <= 0)
        {
            return Some(true);
        }
    }
    None
}

struct Tally<'a> {
    draft: Draft<'a>,
    /// By how many the new term's uses exceed the old one's. Terms sort after all values.
    excess: BTreeMap<(Order, Item), i64>,
}

impl Tally<'_> {
    fn add(&mut self, item: Item, count: i64) {
        let order = match item {
            _ if self.draft.constant(item).is_some_and(|constant| constant.as_bits().is_some()) => return,
            Item::Value(value) => self.draft.scope.order(self.draft.func, value),
            Item::Term(_) => (u32::MAX, 0),
        };
        let total = self.excess.entry((order, item)).or_default();
        *total = total.saturating_add(count);
    }
}
