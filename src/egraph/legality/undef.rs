//! Each use of `undef` may see another value, so `x + x` is no replacement for `x * 2`.
//!
//! One use is always right: whatever it sees, the old term could have seen that at every use. So a new
//! term, written out as a tree, uses each value that may be `undef` at most once, or `generality`
//! proves that its uses need not agree. A `freeze` is one use, however often it is used itself.

use std::collections::BTreeMap;

use super::poison::PhiEdge;
use crate::egraph::graph::language::Head;
use crate::egraph::linear::Ring;
use crate::egraph::scope::Order;
use crate::egraph::terms::{Draft, Item};
use crate::ir::{Int, Op, Value};

/// How many instructions are written out before a proof is the quicker way.
const MAX_OPENED: usize = 24;

/// A value that may be `undef` and that the terms of `new` use twice. The values are taken as they are,
/// which is right where they stand for the variables of a rule.
pub fn repeated_operand(draft: Draft, new: Item, place: Value) -> Option<Value> {
    let mut uses = Uses::of(draft, new);
    // One edge of a new phi is taken, so what its edges use counts once, beside what the other terms use.
    for phi in draft.terms.reachable([new]) {
        if draft.op(phi) != Op::Phi {
            continue;
        }
        let mut most = BTreeMap::new();
        for edge in draft.operands(phi) {
            for (key, count) in Uses::of(draft, edge).counts {
                let known = most.entry(key).or_default();
                *known = count.max(*known);
            }
        }
        for ((_, value), count) in most {
            uses.add(value, count);
        }
    }
    for ((_, value), count) in uses.counts {
        if count > 1 && draft.scope.may_be_undef(draft.func, value, place) {
            return Some(value);
        }
    }
    None
}

/// The same, with the values written out too, as far as rules may have looked inside them.
pub fn repeated_source(draft: Draft, new: Item, place: Value) -> Option<Value> {
    let (func, mut uses) = (draft.func, Uses::of(draft, new));
    let is_alone = uses.counts.len() == 1;
    let mut opened = 0;
    while let Some(((order, value), count)) = uses.counts.pop_last() {
        if draft.scope.definedness(func).never_undef(value) {
            continue;
        }
        let operands = match func.operands(value) {
            _ if is_opaque(draft, value) => &[],
            // What a rule takes out of a phi is on each of its edges.
            operands if func[value].op == Op::Phi => &operands[..usize::from(!is_alone)],
            operands => operands,
        };
        let is_too_much = opened >= MAX_OPENED && !operands.is_empty();
        if count > 1 || is_too_much {
            if draft.scope.may_be_undef(draft.func, value, place) {
                return Some(value);
            }
            continue;
        }
        opened += 1;
        for &operand in operands.iter().filter(|&&operand| draft.scope.order(func, operand) < order) {
            uses.add(operand, 1);
        }
    }
    None
}

/// An edge of a new phi takes one operation on what the old edges were made of, or has no repeated source.
pub fn repeated_on_edge(draft: Draft, PhiEdge { olds, new, end }: &PhiEdge) -> Option<Value> {
    let is_at_hand = |item: Item| {
        draft.constant(item).is_some()
            || olds.iter().any(|&old| old == item || draft.operands(old).contains(&item))
    };
    let is_direct =
        is_at_hand(*new) || matches!(new, Item::Term(_)) && draft.operands(*new).into_iter().all(is_at_hand);
    if is_direct { repeated_operand(draft, *new, *end) } else { repeated_source(draft, *new, *end) }
}

/// Whether both are products of numbers and of the same factors, each as often. Then their uses pair off.
pub fn has_same_factors(draft: Draft, old: Item, new: Item) -> bool {
    let is_number = |item| draft.constant(item).is_some_and(|constant| !constant.holds_undef());
    let is_product = |item| match (draft.op(item), &draft.operands(item)[..]) {
        (Op::Mul | Op::FMul | Op::FNeg, _) => true,
        (Op::Shl, &[_, amount]) => is_number(amount),
        (Op::Sub, &[minuend, _]) => draft.int(minuend).is_some_and(Int::is_zero),
        _ => false,
    };
    let exponents = Ring::integers();
    let once = |item| match item {
        Item::Value(value) => ((draft.scope.order(draft.func, value), item), exponents.one),
        Item::Term(_) => (((u32::MAX, 0), item), exponents.one),
    };
    let factors = |root| {
        let mut opened = 0;
        let factors = exponents.flatten([once(root)], |&(_, item), _| {
            opened += 1;
            let operands = draft.operands(item).into_iter().filter(|&operand| !is_number(operand));
            (opened <= 4 * MAX_OPENED && is_product(item)).then(|| operands.map(once).collect())
        });
        if opened <= 4 * MAX_OPENED { factors } else { None }
    };
    is_product(old) && factors(old).is_some_and(|of_old| factors(new) == Some(of_old))
}

/// Whether no rule can have looked inside a value.
fn is_opaque(Draft { func, graph, .. }: Draft, value: Value) -> bool {
    let op = func[value].op;
    if graph.is_region() {
        return graph.lifted(value).is_none_or(|node| matches!(graph.node(node).head, Head::Leaf(..)));
    }
    !(op.is_pure() || op == Op::Phi)
}

/// How often each value is used, in the order of their definitions.
struct Uses<'a> {
    draft: Draft<'a>,
    counts: BTreeMap<(Order, Value), usize>,
}

impl<'a> Uses<'a> {
    /// By the terms of `new`. A new phi is checked edge by edge, and a new load reads what the old one did.
    fn of(draft: Draft<'a>, new: Item) -> Uses<'a> {
        let (mut uses, mut terms) =
            (Uses { draft, counts: BTreeMap::new() }, BTreeMap::from([(new, 1usize)]));
        while let Some((item, count)) = terms.pop_last() {
            match (item, draft.op(item)) {
                (Item::Value(value), _) => uses.add(value, count),
                (_, Op::Phi) => uses.add_phi(item, count),
                (_, Op::Load) => uses.add(draft.place(item), count),
                (_, op) => {
                    for operand in draft.operands(item) {
                        let total = terms.entry(operand).or_default();
                        *total = total.saturating_add(if op == Op::Freeze { 1 } else { count });
                    }
                }
            }
        }
        uses
    }

    /// A new phi that is used twice uses twice what comes in on its edges.
    fn add_phi(&mut self, phi: Item, count: usize) {
        if count > 1 {
            let draft = self.draft;
            let terms = draft.terms.reachable([phi]);
            for operand in terms.into_iter().flat_map(|term| draft.operands(term)) {
                if let Item::Value(value) = operand {
                    self.add(value, count);
                }
            }
        }
    }

    fn add(&mut self, value: Value, count: usize) {
        let Draft { func, scope, .. } = self.draft;
        if func.constant(value).is_none_or(|constant| constant.holds_undef()) {
            let total = self.counts.entry((scope.order(func, value), value)).or_default();
            *total = total.saturating_add(count);
        }
    }
}
