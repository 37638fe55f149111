//! From when on others can know the address of a local object.

use rustc_hash::FxHashMap;

use super::origin::Origin;
use crate::analysis::address::Base;
use crate::analysis::view::View;
use crate::analysis::walker::{Role, Walker};
use crate::ir::{Op, Touch, Value, Work};

/// What becomes of the address of a local object.
#[derive(Clone, Copy)]
pub struct Escape {
    /// The least rank of a block that may run once it is captured, and where in that block.
    first: Option<(u32, Option<Value>)>,
    /// Whether it reaches a `phi` or `select`.
    pub merged: bool,
}

impl Escape {
    /// Whether it may be captured by `inst`, or before.
    pub fn is_captured_by(self, View { func, dom, .. }: View, inst: Value) -> bool {
        self.first.is_some_and(|(first, capture)| {
            let Some(rank) = func.block_of(inst).map(|block| dom.rank(block)) else { return true };
            let is_later =
                |capture| func.block_of(capture) == func.block_of(inst) && func.precedes(inst, capture);
            first < rank || first == rank && !capture.is_some_and(is_later)
        })
    }
}

#[derive(Default)]
pub struct Escapes {
    known: FxHashMap<Value, Escape>,
    walker: Walker,
    /// By rank, for a block that may be in a cycle: no block that it reaches has a lower rank than this.
    cycle_starts: Vec<Option<u32>>,
}

impl Escapes {
    /// Forgets each escape that `inst`, as it is now, may bring forward. A use that it has lost only
    /// leaves an escape earlier than it need be.
    pub fn follow_change(&mut self, view: View, inst: Value) {
        let View { func, cx, .. } = view;
        if self.known.is_empty() || !func.is_placed(inst) {
            return;
        }
        for (index, &pointer) in func.operands(inst).iter().enumerate() {
            let is_accessed = matches!((func[inst].op, index), (Op::Load, 0) | (Op::Store, 1))
                && func[inst].is_simple_access();
            if is_accessed || !func[pointer].ty.is_ptr() || func.constant(pointer).is_some() {
                continue;
            }
            match Origin::of(func, cx, Base::Value(pointer)) {
                Origin::Local(object) => {
                    let is_covered = |escape: &Escape| {
                        let leads_on =
                            matches!(func[inst].op, Op::Gep(_) | Op::BitCast | Op::Phi | Op::Select);
                        escape.is_captured_by(view, inst) && (escape.merged || !leads_on)
                    };
                    if !self.known.get(&object).is_some_and(is_covered) {
                        self.known.remove(&object);
                    }
                }
                Origin::Merged | Origin::Unknown => return self.known.clear(),
                Origin::Global(_) | Origin::Param | Origin::Foreign => {}
            }
        }
    }

    pub fn of(&mut self, view: View, object: Value) -> Escape {
        if let Some(&escape) = self.known.get(&object) {
            return escape;
        }
        if self.cycle_starts.is_empty() {
            self.cycle_starts = cycle_starts(view);
        }
        let View { func, cx, dom } = view;
        let (mut first, mut merges) = (None::<(u32, Option<Value>)>, 0);
        let is_complete = self.walker.all(func, cx, object, |found| {
            merges += usize::from(found.role == Role::Merge);
            let captures = found.touch(func, cx).contains(Touch::CAPTURE);
            if let Some(block) = func.block_of(found.user)
                && captures
            {
                let rank = dom.rank(block);
                let here =
                    self.cycle_starts[rank as usize].map_or((rank, Some(found.user)), |start| (start, None));
                let is_earlier = first.is_none_or(|first| match (here, first) {
                    ((rank, Some(new)), (other, Some(old))) if rank == other => func.precedes(new, old),
                    _ => here < first,
                });
                if is_earlier {
                    first = Some(here);
                }
            }
            merges <= Work::NEAR
        });
        // After a second return, what comes later in the graph may have run already.
        let is_untimed = !is_complete || first.is_some() && cx.permissions(func.global).has_hidden_paths();
        let escape = Escape { first: if is_untimed { Some((0, None)) } else { first }, merged: merges > 0 };
        self.known.insert(object, escape);
        escape
    }
}

/// Each edge that goes back spans some ranks. Overlapping spans count as one cycle.
fn cycle_starts(View { func, dom, .. }: View) -> Vec<Option<u32>> {
    let order = dom.reverse_postorder();
    let (mut starts, mut lowest) = (vec![None; order.len()], u32::MAX);
    for (rank, &block) in order.iter().enumerate().rev() {
        lowest = func.successors(block).iter().map(|&next| dom.rank(next)).fold(lowest, u32::min);
        starts[rank] = (lowest as usize <= rank).then_some(lowest);
    }
    for rank in 0..order.len() {
        starts[rank] = starts[rank].and_then(|start| starts[start as usize]);
    }
    starts
}
