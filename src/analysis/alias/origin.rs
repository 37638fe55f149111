//! Which object a pointer points into, and from when on others can know a local one.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::View;
use crate::analysis::address::{self, Base};
use crate::analysis::promises::result_attributes;
use crate::analysis::walker::{Role, Walker};
use crate::ir::{Attribute, Constant, Context, Function, Global, GlobalKind, Op, Touch, Value, Work};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// An object that nothing else points to at first: a slot, a `noalias` result, or a `noalias`
    /// or `byval` parameter.
    Local(Value),
    Global(Global),
    /// Any other parameter.
    Param,
    /// Memory, a call or an integer. It can point to a local object only once that is captured.
    Foreign,
    /// A `phi` or `select` of pointers with different origins.
    Merged,
    Unknown,
}

impl Origin {
    pub fn of(func: &Function, cx: &Context, base: Base) -> Origin {
        Origin::search(func, cx, base, |_| false)
    }

    /// That of an address which is accessed, and so does not come from an invalid null.
    pub(super) fn of_access(func: &Function, cx: &Context, base: Base) -> Origin {
        Origin::search(func, cx, base, |source| {
            func.constant(source).is_some_and(Constant::is_zero)
                && cx.permissions(func.global).null_is_invalid(func[source].ty)
        })
    }

    fn search(func: &Function, cx: &Context, base: Base, is_ruled_out: impl Fn(Value) -> bool) -> Origin {
        let start = match base {
            Base::Global(global) => return Origin::of_global(cx, global),
            Base::Value(value) => value,
        };
        let unclear = match func[start].op {
            Op::Phi | Op::Select => Origin::Merged,
            Op::Gep(_) | Op::BitCast => Origin::Unknown,
            _ => return Origin::of_root(func, cx, start),
        };
        Origin::of_sources(func, cx, start, is_ruled_out).unwrap_or(unclear)
    }

    /// What all the pointers that `start` is made from agree on.
    #[inline(never)]
    fn of_sources(
        func: &Function,
        cx: &Context,
        start: Value,
        is_ruled_out: impl Fn(Value) -> bool,
    ) -> Option<Origin> {
        let (mut values, mut next): (SmallVec<[Value; Work::NEAR]>, _) = (smallvec![start], 0);
        let mut found = None;
        while let Some(&value) = values.get(next) {
            next += 1;
            let sources = match func[value].op {
                Op::Phi => func.operands(value),
                Op::Select => &func.operands(value)[1..],
                Op::Gep(_) | Op::BitCast if func[func.operands(value)[0]].ty.is_ptr() => {
                    &func.operands(value)[..1]
                }
                _ if is_ruled_out(value) => continue,
                _ => {
                    found = match (found, Origin::of_root(func, cx, value)) {
                        (None, origin) => Some(origin),
                        (Some(old), origin) if old == origin => found,
                        (Some(Origin::Local(_)), _) | (_, Origin::Local(_)) => return None,
                        _ => Some(Origin::Foreign),
                    };
                    continue;
                }
            };
            for &source in sources {
                if !values.contains(&source) {
                    if values.len() == Work::NEAR {
                        return None;
                    }
                    values.push(source);
                }
            }
        }
        found
    }

    fn of_root(func: &Function, cx: &Context, root: Value) -> Origin {
        let is_fresh = |found: &Attribute| matches!(found, Attribute::Word(word) if word == "noalias");
        match func[root].op {
            Op::Alloca(_) => Origin::Local(root),
            // `noalias` holds of one call, and the caller of a coroutine goes on while that is suspended.
            Op::Param(_) => {
                let is_own = |attribute: &Attribute| match attribute {
                    Attribute::Typed(word, _) => word == "byval",
                    Attribute::Word(word) => {
                        word == "byval" || word == "noalias" && !cx.permissions(func.global).is_coroutine()
                    }
                    _ => false,
                };
                let attributes = address::param_attributes(func, cx, root);
                if attributes.is_some_and(|list| list.iter().any(is_own)) {
                    Origin::Local(root)
                } else {
                    Origin::Param
                }
            }
            Op::Load => Origin::Foreign,
            Op::Call | Op::Invoke if result_attributes(func, cx, root).any(is_fresh) => Origin::Local(root),
            Op::Call | Op::Invoke => Origin::Foreign,
            _ => func
                .constant(root)
                .and_then(|constant| address::within_global(cx, constant))
                .map_or(Origin::Foreign, |(global, _)| Origin::of_global(cx, global)),
        }
    }

    fn of_global(cx: &Context, global: Global) -> Origin {
        if let GlobalKind::Alias = cx.globals[global].kind { Origin::Foreign } else { Origin::Global(global) }
    }
}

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
                first = if is_earlier { Some(here) } else { first };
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
