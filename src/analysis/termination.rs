//! Whether a loop that does nothing else must come to an end.

use super::address::constant_offset;
use super::dominators::Dominators;
use super::view::View;
use crate::ir::{Block, Context, Flags, Function, Metadata, Op, Predicate, Value, Work};

/// Whether a run without effects takes the edge from `latch` back to `header` only so often in a row.
pub fn is_finite(func: &Function, cx: &Context, dom: &Dominators, latch: Block, header: Block) -> bool {
    let is_counted = || {
        func.predecessors(header).iter().all(|&from| from == latch || !dom.goes_back(from, header))
            && [latch, header]
                .into_iter()
                .any(|block| counts_down(View { func, cx, dom }, block, latch, header))
    };
    dom.dominates(header, latch) && (all_must_progress(func, cx, dom, header) || is_counted())
        || cx.permissions(func.global).must_progress()
}

/// The metadata of a loop counts only if each of its back edges has it.
fn all_must_progress(func: &Function, cx: &Context, dom: &Dominators, header: Block) -> bool {
    let edges = func.predecessors(header);
    edges.len() <= Work::NEAR
        && edges.iter().all(|&from| !dom.goes_back(from, header) || must_progress(func, cx, dom, from))
}

fn must_progress(func: &Function, cx: &Context, dom: &Dominators, latch: Block) -> bool {
    let says_so = |property: &Metadata| matches!(cx.tuple(property), Some([Metadata::String(name)]) if name == "llvm.loop.mustprogress");
    // With two back edges, the metadata may be meant for the other loop.
    let closes_one = func.successors(latch).iter().filter(|&&to| dom.goes_back(latch, to)).count() == 1;
    let properties = func[func.terminator(latch)].attachment("llvm.loop").and_then(|node| cx.tuple(node));
    closes_one && properties.is_some_and(|properties| properties.iter().any(says_so))
}

/// Whether `block`, which every trip passes, goes on only while a counter has not reached its bound.
fn counts_down(View { func, cx, dom }: View, block: Block, latch: Block, header: Block) -> bool {
    let branch = func.terminator(block);
    let (Op::Br, &[condition], &[yes, no]) = (func[branch].op, func.operands(branch), func.targets(branch))
    else {
        return false;
    };
    let (Op::ICmp(predicate), &[a, b]) = (func[condition].op, func.operands(condition)) else { return false };
    let goes_on =
        |to: Block| if block == latch { to == header } else { dom.edge_dominates(func, block, to, latch) };
    let predicate = match (goes_on(yes), goes_on(no)) {
        (true, false) => predicate,
        (false, true) => predicate.inverse(),
        _ => return false,
    };
    let is_invariant = |value| func.block_of(value).is_none_or(|home| dom.strictly_dominates(home, header));
    [(a, b, predicate), (b, a, predicate.swapped())].into_iter().any(|(tested, bound, predicate)| {
        let phi = if func[tested].op == Op::Phi { Some(&tested) } else { func.operands(tested).first() };
        let Some(&phi) = phi.filter(|&&phi| func[phi].op == Op::Phi && func.block_of(phi) == Some(header))
        else {
            return false;
        };
        let next = func.incoming(phi, latch).filter(|&next| tested == phi || tested == next);
        next.and_then(|next| step(func, cx, phi, next)).is_some_and(|(step, may_wrap)| {
            // A counter that may not wrap turns to poison in the end, and no defined run branches on that.
            !may_wrap || is_invariant(bound) && !func[phi].ty.is_ptr() && reaches(predicate, step)
        })
    })
}

/// What `next` adds to `phi`, unless that is zero, and whether it may wrap.
fn step(func: &Function, cx: &Context, phi: Value, next: Value) -> Option<(i128, bool)> {
    let (data, operands) = (&func[next], func.operands(next));
    let (step, no_wrap) = match data.op {
        Op::Add => (func.int(operands[1])?.signed(), Flags::NO_WRAP),
        Op::Gep(_) => (constant_offset(func, cx, next)?.into(), Flags::NUSW | Flags::NUW),
        _ => return None,
    };
    (operands[0] == phi && step != 0).then_some((step, !data.flags.intersects(no_wrap)))
}

/// Whether a wrapping counter with this step comes to a value for which `predicate` fails, whatever the bound.
fn reaches(predicate: Predicate, step: i128) -> bool {
    use Predicate::*;
    // An odd step visits every value, the bound among them.
    step % 2 != 0 && matches!(predicate, Ne | Ult | Ugt | Slt | Sgt) || predicate == Eq
}
