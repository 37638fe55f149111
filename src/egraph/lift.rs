//! Turns instructions into nodes, in an order where operands come first.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Graph;
use super::language::{Head, Home, Node, Operands};
use super::scope::Scope;
use crate::analysis::address;
use crate::analysis::clobbers::State;
use crate::analysis::effects;
use crate::ir::{Block, Flags, Function, Op, Type, Value};

/// These flags let a result differ from the exact one without being poison.
pub const LATITUDE: Flags = Flags::FAST.difference(Flags::NNAN).difference(Flags::NINF);

#[derive(Default)]
pub struct Lifter {
    /// Phis that are leaves for now, since an operand comes later.
    open: Vec<Value>,
}

impl Lifter {
    /// The node that computes `inst` exactly, or `None` if it is a leaf. `state` is that of a simple load.
    pub fn lift(
        &mut self,
        graph: &mut Graph,
        func: &Function,
        scope: Scope,
        inst: Value,
        state: Option<State>,
    ) -> Option<Id> {
        let (data, block) = (&func[inst], func.block_of(inst)?);
        let head = match data.op {
            Op::Phi => return self.lift_phi(graph, func, scope, inst),
            Op::Freeze => return None,
            Op::Gep(source) => return Some(lift_address(graph, func, scope, inst, source)),
            op if op.is_pure() => Head::Op(op),
            Op::Load => Head::Load(state?, home_of(func, state?)),
            Op::Call if is_mathematical(func, scope, inst) => Head::Call,
            Op::Store if may_retype(func, inst) => Head::Access(inst, Home::In(block)),
            _ => return None,
        };
        let operands = classes(graph, func, func.operands(inst));
        Some(graph.add(Node::new(head, data.ty, &operands)))
    }

    /// Now that every value has a class: each phi that was left a leaf, with its phi node.
    pub fn close(&mut self, graph: &mut Graph, func: &Function) -> Vec<(Value, Id)> {
        let mut open = std::mem::take(&mut self.open);
        open.retain(|&phi| func.is_placed(phi) && !func[phi].flags.intersects(LATITUDE));
        open.into_iter().filter_map(|phi| Some((phi, phi_node(graph, func, phi)?))).collect()
    }

    fn lift_phi(&mut self, graph: &mut Graph, func: &Function, scope: Scope, phi: Value) -> Option<Id> {
        let rank = scope.dom.rank(func.block_of(phi)?);
        if func.targets(phi).iter().all(|&from| scope.dom.rank(from) < rank) {
            return phi_node(graph, func, phi);
        }
        self.open.push(phi);
        None
    }
}

fn phi_node(graph: &mut Graph, func: &Function, phi: Value) -> Option<Id> {
    let operands = classes(graph, func, &by_predecessor(func, phi));
    Some(graph.add(Node::new(Head::Phi(func.block_of(phi)?), func[phi].ty, &operands)))
}

/// A phi's operands in the order of its block's predecessors, which is the order that nodes and terms use.
pub fn by_predecessor(func: &Function, phi: Value) -> SmallVec<[Value; 4]> {
    let predecessors = func.block_of(phi).map_or(&[][..], |block| func.predecessors(block));
    if predecessors.len() <= 16 {
        return predecessors.iter().filter_map(|&from| func.incoming(phi, from)).collect();
    }
    let incoming: FxHashMap<Block, Value> = func.entries(phi).map(|(value, from)| (from, value)).collect();
    predecessors.iter().map(|from| incoming[from]).collect()
}

fn classes(graph: &mut Graph, func: &Function, values: &[Value]) -> Operands {
    values.iter().map(|&value| graph.class_of(func, value)).collect()
}

/// With opaque pointers a constant offset has one form, in bytes, whatever type it was written with.
fn lift_address(graph: &mut Graph, func: &Function, scope: Scope, gep: Value, source: Type) -> Id {
    let (ty, operands) = (func[gep].ty, func.operands(gep));
    if ty.is_ptr()
        && ty.pointee().is_none()
        && let Some(width) = scope.cx.index_width(ty)
        && let indices = operands[1..].iter().map(|&index| func.int(index))
        && let Some((offset, strides)) = address::offsets(scope.cx, source, indices, width)
        && strides.is_empty()
    {
        let operands = [graph.class_of(func, operands[0]), graph.add_int(Type::int(width), offset)];
        return graph.apply(Op::Gep(Type::int(8)), ty, &operands);
    }
    let operands = classes(graph, func, operands);
    graph.apply(Op::Gep(source), ty, &operands)
}

fn home_of(func: &Function, state: State) -> Home {
    match state {
        State::Entry => Home::Outside,
        State::After(write) => func.block_of(write).map_or(Home::Nowhere, Home::In),
        State::Join(block) => Home::In(block),
    }
}

/// Whether a call's result is a function of its operands.
fn is_mathematical(func: &Function, scope: Scope, call: Value) -> bool {
    let (cx, data) = (scope.cx, &func[call]);
    !data.ty.is_void()
        && !data.ty.is_token()
        && func.callee(call).is_some()
        && !effects::may_write(func, cx, call)
        && !effects::may_read(func, cx, call)
        && effects::is_removable(func, cx, call)
        && data.call().is_some_and(|call| call.bundles.is_empty())
        && !["convergent", "strictfp", "nomerge"].iter().any(|word| effects::call_has(func, cx, call, word))
        && !cx.has_attribute(func.global, "presplitcoroutine")
}

/// A store is a node only where it might be better off at another type.
fn may_retype(func: &Function, store: Value) -> bool {
    matches!(func[func.operands(store)[0]].op, Op::BitCast | Op::Phi)
        && func[store].access().is_some_and(|access| access.is_simple())
}
