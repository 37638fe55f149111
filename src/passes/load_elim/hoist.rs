//! Loads of the same bytes become one before a branch, if every path from the branch makes one of them.

use smallvec::{SmallVec, smallvec};

use crate::analysis::alias::Location;
use crate::analysis::clobbers::{Clobbers, State};
use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::view::View;
use crate::edit::{self, Builder};
use crate::ir::{Block, Change, Context, Function, Op, Value, Work};

type Loads = SmallVec<[Value; Work::FEW]>;

/// The block at whose end one load can stand for that of `location` and some of the `earlier` accesses, and all of those.
pub fn plan(
    view: View,
    clobbers: &mut Clobbers,
    location: &Location,
    state: State,
    earlier: &[Value],
) -> Option<(Block, Loads)> {
    let View { func, cx, dom } = view;
    let (load, home) = (location.inst, func.block_of(location.inst)?);
    let mut is_twin = |&other: &Value| {
        func[other].op == Op::Load
            && func[other].ty == func[load].ty
            && func.block_of(other).is_some_and(|block| !dom.dominates(block, home))
            && has_state_above(view, state, other)
            && Location::of(func, cx, other)
                .is_some_and(|own| clobbers.state_before(view, &own, other) == state)
    };
    let (mut twins, mut top): (Loads, _) = (smallvec![load], home);
    for other in earlier.iter().rev().take(Work::FEW).copied().filter(&mut is_twin) {
        twins.push(other);
        top = dom.common(top, func.block_of(other)?);
        if has_address(view, top, &twins) && is_anticipated(view, top, &twins) {
            return Some((top, twins));
        }
    }
    None
}

/// A cheap test that spares most searches: a state dominates each load that has it.
fn has_state_above(View { func, dom, .. }: View, state: State, load: Value) -> bool {
    let above = match state {
        State::Entry => return true,
        State::After(write) => func.block_of(write),
        State::Join(block) => Some(block),
    };
    above.zip(func.block_of(load)).is_some_and(|(above, home)| dom.strictly_dominates(above, home))
}

/// Whether the loads share a pointer that the end of `top` can use, or compute one alike from such values.
fn has_address(View { func, dom, .. }: View, top: Block, loads: &[Value]) -> bool {
    let is_available = |&value: &Value| dom.is_available(func, value, func.terminator(top));
    let mut pointers = loads.iter().map(|&load| func.operands(load)[0]);
    let first = func.operands(loads[0])[0];
    if is_available(&first) {
        return pointers.all(|pointer| pointer == first);
    }
    matches!(func[first].op, Op::Gep(_) | Op::BitCast)
        && func.operands(first).iter().all(is_available)
        && pointers.all(|pointer| {
            (func[pointer].op, func.operands(pointer)) == (func[first].op, func.operands(first))
        })
}

/// Whether every path from the end of `top` is sure to reach one of `loads`. The edges rule out most.
fn is_anticipated(View { func, cx, dom }: View, top: Block, loads: &[Value]) -> bool {
    let has_load = |block: Block| loads.iter().any(|&load| func.block_of(load) == Some(block));
    let (mut blocks, mut next) = (SmallVec::<[Block; Work::NEAR]>::from_slice(&[top]), 0);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        if block != top && has_load(block) {
            continue;
        } else if !matches!(func[func.terminator(block)].op, Op::Br | Op::Switch) {
            return false;
        }
        for &to in func.successors(block) {
            if dom.goes_back(block, to) || blocks.len() == Work::NEAR {
                return false;
            } else if !blocks.contains(&to) {
                blocks.push(to);
            }
        }
    }
    let mut passed =
        blocks[1..].iter().flat_map(|&block| func.insts(block).take_while(|inst| !loads.contains(inst)));
    passed.by_ref().take(Work::FAR).all(|inst| effects::always_continues(func, cx, inst))
        && passed.next().is_none()
}

/// Creates the one load, and gives it the uses of all but the first of `loads`.
pub fn apply(func: &mut Function, cx: &Context, dom: &Dominators, top: Block, loads: &[Value]) -> Value {
    let (next, mut pointer) = (func.terminator(top), func.operands(loads[0])[0]);
    if !dom.is_available(func, pointer, next) {
        pointer = func.duplicate(pointer);
        for &load in loads {
            edit::weaken(func, pointer, Change::Merged(func.operands(load)[0]));
        }
        func.take_debug_records(pointer);
        func.insert_before(pointer, next);
    }
    let shared = Builder { func, cx, next }.load_like(pointer, loads);
    func.name_after(shared, loads[0]);
    for &load in &loads[1..] {
        func.replace_all_uses(load, shared);
        edit::remove_with_operands(func, cx, load);
    }
    shared
}
