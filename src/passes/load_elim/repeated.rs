//! A phi that chooses, by the condition of an earlier phi, between what that one chose from, is that phi.
//!
//! Inlined accessors repeat whole diamonds. No arm dominates another, so value numbering cannot match them.
//! Their values are compared as trees instead, whose loads must have one address and one memory state.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::alias::Location;
use crate::analysis::clobbers::{Clobbers, Markers};
use crate::analysis::promises;
use crate::analysis::view::View;
use crate::edit;
use crate::ir::{Block, Change, Op, Value, Work};
use crate::passes::Unit;
use crate::passes::shape::conditional;

/// The most earlier joins that are tried, the most phis of each, and the most instructions of two trees. For
/// one phi, their product is `Work::FAR`.
const MAX_JOINS: usize = Work::FEW / 2;
const MAX_PHIS: usize = Work::FEW / 2;
const MAX_PAIRS: usize = 2 * Work::FEW;

/// A join of two edges, between which one condition decides.
#[derive(Clone, Copy)]
struct Diamond {
    join: Block,
    /// The predecessors for true and for false.
    ends: [Block; 2],
}

/// Instructions of the earlier tree, each with its like in the later one.
type Pairs = SmallVec<[(Value, Value); MAX_PAIRS]>;

pub fn run(Unit { func, cx, dominators: dom, cache, journal, .. }: &mut Unit) {
    let candidates = survey(View { func, cx, dom });
    if candidates.is_empty() {
        return;
    }
    let clobbers = cache.clobbers(View { func, cx, dom }, Markers::Starts);
    for [earlier, later] in candidates {
        for phi in func.phis(later.join).take(MAX_PHIS).collect::<SmallVec<[Value; MAX_PHIS]>>() {
            if !func.is_placed(phi) {
                continue;
            }
            let pairs = |twin| match_trees(View { func, cx, dom }, clobbers, (earlier, twin), (later, phi));
            let found = func.phis(earlier.join).take(MAX_PHIS).find_map(pairs);
            if let Some(pairs) = found
                && journal.may_step()
            {
                journal.note("load-elim/repeated-phi", || {
                    format!("reused an earlier phi for %{}", func.name(phi))
                });
                for &(kept, other) in &pairs {
                    edit::weaken(func, kept, Change::Reused(Some(other)));
                }
                func.replace_all_uses(phi, pairs[0].0);
                edit::remove_with_operands(func, cx, phi);
            }
        }
    }
}

/// Diamonds of one condition, of which the first dominates the second.
fn survey(view: View) -> Vec<[Diamond; 2]> {
    let (mut by_condition, mut found) = (FxHashMap::<Value, SmallVec<[Diamond; 1]>>::default(), Vec::new());
    for (condition, later) in view.dom.reverse_postorder().iter().filter_map(|&join| diamond(view, join)) {
        let others = by_condition.entry(condition).or_default();
        for &other in others.iter().rev().take(MAX_JOINS) {
            if view.dom.dominates(other.join, later.join) {
                found.push([other, later]);
            }
        }
        others.push(later);
    }
    found
}

/// Only of a join with phis, and a condition that something else uses too.
fn diamond(View { func, dom, .. }: View, join: Block) -> Option<(Value, Diamond)> {
    let (&[a, b], head) = (func.predecessors(join), dom.parent(join)?) else { return None };
    let (condition, [yes, no]) = conditional(func, head)?;
    if func.use_count(condition) < 2 || yes == no || func.phis(join).next().is_none() {
        return None;
    }
    // Round a cycle, an edge would not tell what the condition was last.
    if dom.goes_back(a, join) || dom.goes_back(b, join) {
        return None;
    }
    let leads_to = |target: Block, end: Block| {
        if target == join {
            end == head
        } else {
            func.predecessors(target) == [head] && dom.dominates(target, end)
        }
    };
    let ends = [[a, b], [b, a]].into_iter().find(|ends| leads_to(yes, ends[0]) && leads_to(no, ends[1]))?;
    Some((condition, Diamond { join, ends }))
}

/// The first pair is that of the phis.
fn match_trees(
    view @ View { func, cx, dom }: View,
    clobbers: &mut Clobbers,
    (earlier, twin): (Diamond, Value),
    (later, phi): (Diamond, Value),
) -> Option<Pairs> {
    let mut pairs = Pairs::from_slice(&[(twin, phi)]);
    let mut open = Pairs::new();
    for (from, to) in earlier.ends.into_iter().zip(later.ends) {
        open.push((func.incoming(twin, from)?, func.incoming(phi, to)?));
    }
    while let Some((a, b)) = open.pop() {
        if a == b {
            continue;
        }
        let mut state = |load| {
            let location = Location::of(func, cx, load)?;
            Some(clobbers.state_before(view, &location, load))
        };
        let is_alike = func[a].op == func[b].op
            && func[a].ty == func[b].ty
            && func.operands(a).len() == func.operands(b).len()
            && match func[a].op {
                // One that is read first may be of a slot whose lifetime then ends.
                Op::Load
                    if func[a].is_simple_access()
                        && func[b].is_simple_access()
                        && !dom.is_available(func, b, a) =>
                {
                    state(a).is_some_and(|first| state(b) == Some(first))
                }
                op => op.is_pure() && op != Op::Freeze && func.is_placed(a) && func.is_placed(b),
            };
        if !is_alike || pairs.len() == MAX_PAIRS || promises::blocks(func, a, Change::Reused(Some(b))) {
            return None;
        }
        pairs.push((a, b));
        open.extend(func.operands(a).iter().copied().zip(func.operands(b).iter().copied()));
    }
    Some(pairs)
}
