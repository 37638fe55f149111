//! Casts that keep all bits: `bitcast`, and those between pointers and integers.

use egg::Id;

use super::chain::is_plain_address;
use super::search::Search;
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::{Head, Home, Node};
use crate::ir::{Constant, Context, Op, Type, Value};

/// `class` as a value of type `ty`, without a second cast where a first can be undone.
pub fn bitcast(graph: &mut Graph, class: Id, ty: Type) -> Id {
    let sources = graph.applications(class, Op::BitCast).map(|operands| operands[0]);
    let existing = std::iter::once(class).chain(sources).find(|&source| graph[source].ty == ty);
    existing.unwrap_or_else(|| graph.apply(Op::BitCast, ty, &[class]))
}

pub fn compose(search: &mut Search, node: &Node) -> Option<()> {
    let operand = node.operands[0];
    if search.graph[operand].ty == node.ty {
        return search.reduces_to(operand);
    }
    let sources: Vec<Id> =
        search.graph.applications(operand, Op::BitCast).map(|operands| operands[0]).take(4).collect();
    for source in sources {
        let class = bitcast(search.graph, source, node.ty);
        search.equals(class);
    }
    Some(())
}

/// A cast of a load is a load of the other type, made in the same place.
pub fn retype_load(search: &mut Search, node: &Node) -> Option<()> {
    let (func, graph) = (search.func, &*search.graph);
    let is_load = |&value: &Value| {
        func[value].op == Op::Load
            && func.is_placed(value)
            && func[value].access().is_some_and(|access| access.is_simple())
    };
    let load = graph[node.operands[0]].members.iter().rev().take(4).copied().find(is_load)?;
    let address = retyped_address(search, func.operands(load)[0], func[load].ty, node.ty)?;
    let class =
        search.graph.add(Node::new(Head::Access(load, Home::In(func.block_of(load)?)), node.ty, &[address]));
    search.equals(class)
}

/// A store of a cast may store what was cast.
pub fn retype_store(search: &mut Search, node: &Node) -> Option<()> {
    let (Head::Access(store, _), value) = (node.head, node.operands[0]) else { return None };
    let sources: Vec<Id> =
        search.graph.applications(value, Op::BitCast).map(|operands| operands[0]).take(4).collect();
    for source in sources {
        let (from, to) = (search.graph[value].ty, search.graph[source].ty);
        let address = retyped_address(search, *search.func.operands(store).get(1)?, from, to)?;
        let class = search.graph.add(Node::new(node.head, node.ty, &[source, address]));
        search.equals(class);
    }
    Some(())
}

fn retyped_address(search: &mut Search, address: Value, from: Type, to: Type) -> Option<Id> {
    let (func, cx) = (search.func, search.scope.cx);
    // A `swifterror` slot admits no cast.
    let is_special = func[address]
        .access()
        .is_some_and(|slot| matches!(func[address].op, Op::Alloca(_)) && !slot.is_simple())
        || crate::analysis::address::param_attributes(func, cx, address)
            .is_some_and(|attributes| attributes.has("swifterror"));
    let class = (fills_whole_bytes(cx, from) && fills_whole_bytes(cx, to) && !is_special)
        .then(|| search.class(address))?;
    Some(bitcast(search.graph, class, func[address].ty.pointing_to(to)))
}

fn fills_whole_bytes(cx: &Context, ty: Type) -> bool {
    cx.bit_size(ty).is_some() && cx.bit_size(ty.scalar()).is_some_and(|bits| bits.is_multiple_of(8))
}

/// An integer survives a trip through a pointer that holds it. A pointer would lose its provenance.
pub fn round_trip(search: &mut Search, node: &Node) -> Option<()> {
    let pointer = node.operands[0];
    let source = search.graph.applications(pointer, Op::BitCast).next().map(|operands| operands[0]);
    if let Some(source) = source.filter(|&source| search.graph[source].ty.lanes() == node.ty.lanes()) {
        let class = search.graph.apply(Op::PtrToInt, node.ty, &[source]);
        search.equals(class);
    }
    let integer = search.graph.applications(pointer, Op::IntToPtr).next()?[0];
    let (ty, width) = (search.graph[pointer].ty.scalar(), search.graph[integer].ty.int_width()?);
    let held = search.scope.cx.index_width(ty).filter(|&held| is_plain_address(search, ty, held))?;
    let class =
        (width.min(node.ty.int_width()?) <= held).then(|| search.graph.resize(integer, node.ty, Op::ZExt))?;
    search.equals(class)
}

/// Comparing pointers compares their addresses, so a cast that keeps the address changes nothing.
pub fn compare(search: &mut Search, node: &Node) -> Option<()> {
    let (Head::Op(op), &[a, b]) = (node.head, &node.operands[..]) else { return None };
    for (cast, source) in search
        .graph
        .nodes(a)
        .iter()
        .filter_map(|node| Some((node.op()?, *node.operands.first()?)))
        .take(4)
        .collect::<smallvec::SmallVec<[_; 4]>>()
    {
        let (from, to) = (search.graph[source].ty, search.graph[a].ty);
        let keeps_address = |pointer: Type, integer: Type| {
            integer.int_width().is_some_and(|width| is_plain_address(search, pointer.scalar(), width))
        };
        let is_transparent = match cast {
            Op::BitCast => from.is_ptr() && to.is_ptr(),
            Op::PtrToInt => keeps_address(from, to),
            Op::IntToPtr => keeps_address(to, from),
            _ => false,
        };
        if !is_transparent {
            continue;
        }
        let uncast = search
            .graph
            .applications(b, cast)
            .map(|operands| operands[0])
            .find(|&other| search.graph[other].ty == from);
        let is_zero = search.graph.constant(b).is_some_and(Constant::is_zero);
        if let Some(other) =
            uncast.or_else(|| is_zero.then(|| search.graph.add_constant(&Constant::zero(from))))
        {
            let class = search.graph.apply(op, node.ty, &[source, other]);
            search.equals(class);
        }
    }
    Some(())
}
