//! What a search of a region may find, as far as a glance at its operands tells.
//!
//! A region that uses no value twice, and has at most one constant or invariant operand, has nothing to
//! cancel, factor, gather or share.

use smallvec::SmallVec;

use super::scope::Scope;
use crate::ir::{Function, Op, Value};

#[derive(Default)]
pub struct Prospects {
    /// The uses of values that were used before.
    pub repeats: usize,
    /// The operands that are constant or invariant.
    pub gathered: usize,
    /// Whether a leaf occurs twice in one tree, or two trees combine the same two leaves in different ways.
    pub meet: bool,
    /// Whether two leaves of one tree could be combined before its loop, and are not.
    pub leave_loop: bool,
}

/// An instruction with the operators below it, as sets of the region's members and leaves.
#[derive(Clone, Copy, Default)]
struct Tree {
    members: u64,
    /// Those that are no constants.
    leaves: u128,
    /// How many of the leaves that only it reaches are constant or invariant, and how many are invariant.
    fixed: u32,
    invariant: u32,
}

impl Prospects {
    /// `members` are those that rules regroup, each after its operands.
    pub fn of(func: &Function, scope: Scope, members: &[Value]) -> Prospects {
        let outside = members.first().and_then(|&first| scope.before_loop(func, first));
        let (mut this, mut trees, mut seen) =
            (Prospects::default(), Vec::<Tree>::new(), SmallVec::<[Value; 16]>::new());
        for (at, &member) in members.iter().enumerate() {
            let (mut tree, mut is_nested) = (Tree { members: 1 << at, ..Tree::default() }, false);
            // A negation is a factor of -1.
            this.gathered += usize::from(func[member].op == Op::FNeg);
            for &operand in func.operands(member) {
                if func.constant(operand).is_some() {
                    (this.gathered, tree.fixed) = (this.gathered + 1, tree.fixed + 1);
                    continue;
                }
                let is_invariant = outside.is_some_and(|end| scope.dom.is_available(func, operand, end));
                let known = seen.iter().position(|&other| other == operand);
                this.repeats += usize::from(known.is_some());
                this.gathered += usize::from(known.is_none() && is_invariant);
                let number = known.unwrap_or(seen.len());
                if known.is_none() {
                    seen.push(operand);
                }
                let inner = members[..at].iter().position(|&other| other == operand).map(|at| trees[at]);
                let leaf = Tree {
                    members: 0,
                    leaves: 1 << number,
                    fixed: is_invariant.into(),
                    invariant: is_invariant.into(),
                };
                let part = inner.unwrap_or(leaf);
                this.meet |= tree.leaves & part.leaves != 0;
                (tree.members, tree.leaves) = (tree.members | part.members, tree.leaves | part.leaves);
                if inner.is_none() || func.use_count(operand) == 1 {
                    (tree.fixed, tree.invariant) = (tree.fixed + part.fixed, tree.invariant + part.invariant);
                    is_nested |= inner.is_some();
                }
            }
            this.leave_loop |= is_nested && tree.invariant > 0 && tree.fixed > 1;
            this.meet |= trees.iter().any(|other| tree.repeats(other));
            trees.push(tree);
        }
        this
    }
}

impl Tree {
    fn repeats(&self, other: &Tree) -> bool {
        self.members & other.members == 0 && (self.leaves & other.leaves).count_ones() > 1
    }
}
