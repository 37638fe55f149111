//! Turns values into nodes, when they are first needed.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Graph;
use super::language::{Head, Home, Node, Operands};
use crate::analysis::address::param_attributes;
use crate::ir::{Block, Context, Flags, Function, Op, Value, Work};

/// These flags let a result differ from the exact one without being poison. Such a result is a leaf.
pub const LATITUDE: Flags = Flags::FAST.difference(Flags::NNAN).difference(Flags::NINF);

/// Whether each instruction of this kind may give another result. So may `fmuladd`, which fuses or does not.
pub fn has_latitude(op: Op, flags: Flags) -> bool {
    op == Op::FMulAdd || flags.intersects(LATITUDE) && !matches!(op, Op::FCmp(_))
}

/// How deep the operands of a value are lifted with it, if they are not in the graph yet. Few patterns reach
/// further than half of this, and the rest tells the bits of what they reach.
const DEPTH: u32 = 6;
/// A wider phi stays a leaf. egg hashes all of a node again for each operand that merges, which is quadratic.
const MAX_PHI_WIDTH: usize = Work::PER_VALUE;

impl Graph {
    /// The class of an operand.
    pub fn class_of(&mut self, func: &Function, value: Value) -> Id {
        self.operand(func, value, DEPTH)
    }

    /// The node that computes `inst`, unless it is a leaf. `inst` does not stand for its class yet.
    pub fn lift(&mut self, func: &Function, inst: Value) -> Option<Id> {
        let node = self.node_of(func, inst, DEPTH)?;
        self.label(inst, node);
        Some(node)
    }

    /// A load is a leaf until a rule looks into it. This is the node for the one that `class` holds.
    pub fn open_load(&mut self, func: &Function, cx: &Context, class: Id) -> Option<Id> {
        let is_load = |&value: &Value| {
            func[value].op == Op::Load && func.is_placed(value) && is_retypable(func, cx, value)
        };
        let load = self[class].members.last().copied().filter(is_load)?;
        let address = self.class_of(func, func.operands(load)[0]);
        Some(self.add(Node::new(
            Head::Access(load, Home::In(func.block_of(load)?)),
            func[load].ty,
            &[address],
        )))
    }

    /// The phis of loops that have been lifted as leaves since this was last asked.
    pub fn take_open_phis(&mut self, func: &Function) -> Vec<Value> {
        let mut open = std::mem::take(&mut self.open_phis);
        open.retain(|&phi| func.is_placed(phi));
        open.sort_unstable();
        open.dedup();
        open
    }

    /// The node that joins such a phi to its operands.
    pub fn close_phi(&mut self, func: &Function, phi: Value) -> Option<Id> {
        self.phi_node(func, phi, DEPTH)
    }

    fn operand(&mut self, func: &Function, value: Value, depth: u32) -> Id {
        if let Some(id) = self.lifted(value) {
            return id;
        }
        let Some(constant) = func.constant(value) else {
            // A refinement may yet change what is ahead of the walk, so no class may rest on its form.
            let is_final = depth > 0 && self.visited.contains(value);
            let node = if is_final { self.node_of(func, value, depth - 1) } else { None };
            let home = func.block_of(value).map_or(Home::Outside, Home::In);
            let id = node.unwrap_or_else(|| self.add_leaf(func[value].ty, home));
            self.admit(value, id);
            return id;
        };
        let id = self.add_constant(constant);
        if self[id].constant.is_none() {
            self[id].members.push(value);
        }
        // Each use of `undef` may see another value, so each gets another leaf.
        if !constant.holds_undef() {
            self.label(value, id);
        }
        id
    }

    fn node_of(&mut self, func: &Function, inst: Value, depth: u32) -> Option<Id> {
        let (data, block, dom) = (&func[inst], func.block_of(inst)?, &self.egraph.analysis.dom);
        // The fields of a checked operation are the plain operation and its overflow.
        let (op, operands) = func.operation(inst);
        let head = match op {
            op if has_latitude(op, data.flags) => return None,
            Op::Phi if operands.len() > MAX_PHI_WIDTH => return None,
            Op::Phi if func.targets(inst).iter().all(|&from| !dom.goes_back(from, block)) => {
                return self.phi_node(func, inst, depth);
            }
            Op::Phi => {
                self.open_phis.push(inst);
                return None;
            }
            Op::Store => Head::Access(inst, Home::In(block)),
            op if op.is_pure() && op != Op::Freeze => Head::Op(op),
            _ => return None,
        };
        let operands = self.operands(func, operands, depth);
        Some(self.add(Node::new(head, data.ty, &operands)))
    }

    fn phi_node(&mut self, func: &Function, phi: Value, depth: u32) -> Option<Id> {
        let operands = self.operands(func, &by_predecessor(func, phi), depth);
        Some(self.add(Node::new(Head::Phi(func.block_of(phi)?), func[phi].ty, &operands)))
    }

    fn operands(&mut self, func: &Function, values: &[Value], depth: u32) -> Operands {
        let mut operands = Operands::new();
        values.iter().for_each(|&value| operands.push(self.operand(func, value, depth)));
        operands
    }
}

/// Whether a load or store may be made at another type. A `swifterror` slot admits no cast.
pub fn is_retypable(func: &Function, cx: &Context, access: Value) -> bool {
    let Some(&address) = func.operands(access).last() else { return false };
    let is_special = match func[address].op {
        Op::Alloca(_) => func[address].access().is_some_and(|slot| !slot.is_simple()),
        _ => param_attributes(func, cx, address).is_some_and(|attributes| attributes.has("swifterror")),
    };
    func[access].is_simple_access() && !is_special
}

/// A phi's operands in the order of its block's predecessors, which is the order that nodes and terms use.
pub fn by_predecessor(func: &Function, phi: Value) -> SmallVec<[Value; 4]> {
    let predecessors = func.block_of(phi).map_or(&[][..], |block| func.predecessors(block));
    if predecessors == func.targets(phi) {
        return func.entries(phi).map(|(value, _)| value).collect();
    } else if predecessors.len() <= 2 * Work::FEW {
        // To search so few entries for each edge spares the allocation of a table.
        return predecessors.iter().filter_map(|&from| func.incoming(phi, from)).collect();
    }
    let incoming: FxHashMap<Block, Value> = func.entries(phi).map(|(value, from)| (from, value)).collect();
    predecessors.iter().map(|from| incoming[from]).collect()
}
