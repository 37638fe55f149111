//! An e-graph, with the values that stand for its classes and the nodes left to search.
//!
//! **Two nodes share a class only if they compute the same bits for every value of the leaves,
//! anywhere in the function.** Nothing here reads a flag, an attribute or a branch. In the graph of
//! a region under `reassoc`, the operators are those of the real numbers, and "bits" are real values.

pub mod class;
pub mod heads;
pub mod language;
pub mod values;

use std::borrow::Cow;
use std::collections::VecDeque;
use std::ops::{Index, IndexMut};

use egg::{EGraph, Id, Language, Symbol};
use rustc_hash::FxHashMap;

use self::class::{Class, Classes, Sweep};
use self::heads::Heads;
use self::language::{Head, Home, Node};
use super::scope::Scope;
use crate::domains::Fact;
use crate::ir::{
    Block, Constant, ConstantKind, EntitySet, Flags, Function, Int, Op, Permissions, Type, Value, Work,
};

pub struct Graph {
    pub(super) egraph: EGraph<Node, Classes>,
    /// The node that each value was lifted or lowered as.
    lifted: FxHashMap<Value, Id>,
    /// The instructions that the first sweep has passed.
    pub visited: EntitySet<Value>,
    /// Phis that are leaves for now, since an operand comes later.
    pub(super) open_phis: Vec<Value>,
    /// The node of each of `Classes::constants`.
    constant_nodes: Vec<Id>,
    pending: VecDeque<Id>,
    states: Vec<NodeState>,
    /// Changed classes whose users wait for the next rebuild.
    touched: Vec<Id>,
    /// How many nodes were ever added.
    size: usize,
    merges: usize,
    pub sweep: Sweep,
    pub permissions: Permissions,
    /// For the graph of a region, the fast-math flags that all its members have.
    licence: Option<Flags>,
}

#[derive(Clone, Copy, PartialEq)]
enum NodeState {
    Idle,
    Pending,
    /// Out of its class: a simpler node says all that it did.
    Retired,
}

/// A class with more users than this has them searched again once per rebuild, not once per merge, which
/// would be quadratic.
const FEW_USERS: usize = 2 * Work::FEW;

/// How far back to look for a member that dominates a place. In a walk down the dominator tree it is
/// the latest, unless poison has kept two members apart.
const RECENT_MEMBERS: usize = 12;

impl Index<Id> for Graph {
    type Output = Class;

    fn index(&self, id: Id) -> &Class {
        &self.egraph.analysis[self.find(id)]
    }
}

impl IndexMut<Id> for Graph {
    fn index_mut(&mut self, id: Id) -> &mut Class {
        let id = self.find(id);
        &mut self.egraph.analysis[id]
    }
}

/// Reading.
impl Graph {
    pub fn new(scope: Scope, licence: Option<Flags>, explaining: bool) -> Graph {
        let mut egraph = EGraph::new(Classes::new(scope.dom.clone()));
        if explaining {
            egraph = egraph.with_explanations_enabled().without_explanation_length_optimization();
        }
        let (lifted, visited, open_phis, constant_nodes, pending, states, touched) = Default::default();
        Graph {
            egraph,
            lifted,
            visited,
            open_phis,
            constant_nodes,
            pending,
            states,
            touched,
            size: 0,
            merges: 0,
            sweep: Sweep::Open,
            permissions: scope.permissions,
            licence,
        }
    }

    /// Makes room for lifting about so many values.
    pub fn reserve(&mut self, values: usize) {
        self.lifted.reserve(values);
        self.egraph.analysis.reserve(values);
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// It rises with every new node and every merge.
    pub fn progress(&self) -> usize {
        self.size + self.merges
    }

    /// How many nodes and classes there are now.
    pub fn census(&self) -> (usize, usize) {
        (self.egraph.total_number_of_nodes(), self.egraph.number_of_classes())
    }

    /// Whether it is the graph of a region, of whose leaves no rule knows anything.
    pub fn is_region(&self) -> bool {
        self.licence.is_some()
    }

    pub fn licence(&self) -> Flags {
        self.licence.unwrap_or_default()
    }

    /// Whether its operators on floats stand for those of the real numbers.
    pub fn is_real(&self) -> bool {
        !self.licence().is_empty()
    }

    /// The nodes of all classes, the oldest first.
    pub fn live_nodes(&self) -> Vec<&Node> {
        let mut nodes: Vec<&Node> = self.egraph.classes().flat_map(|class| &class.nodes).collect();
        nodes.sort_unstable_by_key(|node| node.id);
        nodes
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    pub fn same(&self, a: Id, b: Id) -> bool {
        self.find(a) == self.find(b)
    }

    pub fn node(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    pub fn nodes(&self, class: Id) -> &[Node] {
        &self.egraph[class].nodes
    }

    /// The operands of each node in `class` that applies `op`.
    pub fn applications(&self, class: Id, op: Op) -> impl Iterator<Item = &[Id]> {
        let nodes = if self[class].heads.covers(Heads::of(op)) { self.nodes(class) } else { &[] };
        nodes.iter().filter(move |node| node.head == Head::Op(op)).map(|node| &node.operands[..])
    }

    pub fn constant(&self, class: Id) -> Option<&Constant> {
        self[class].constant.map(|index| &self.egraph.analysis.constants[index as usize])
    }

    /// The node that spells the constant of a class.
    pub fn constant_node(&self, class: Id) -> Option<Id> {
        self[class].constant.map(|index| self.constant_nodes[index as usize])
    }

    /// The value of a constant integer, or of every lane of a constant vector.
    pub fn int(&self, class: Id) -> Option<Int> {
        self.constant(class)?.as_int()
    }

    /// What is known of a class of integers.
    pub fn fact(&self, class: Id) -> Fact {
        self[class].bits.expect("the class holds integers")
    }

    /// Whether the class keeps its value from any predecessor of `block` into `block`.
    pub fn is_above(&self, class: Id, block: Block) -> bool {
        let home = self[class].home;
        home != Home::In(block) && self.egraph.analysis.encloses(home, Home::In(block))
    }

    /// The node that a value was lifted or lowered as.
    pub fn lifted(&self, value: Value) -> Option<Id> {
        self.lifted.get(&value).copied()
    }

    /// The members of a class that an instruction just before `place` could use, the latest first.
    pub fn available(&self, func: &Function, class: Id, place: Value) -> impl Iterator<Item = Value> {
        let recent = self[class].members.iter().rev().take(RECENT_MEMBERS).copied();
        recent.filter(move |&member| self.egraph.analysis.dom.is_available(func, member, place))
    }

    /// The class of this operation, if the graph has it.
    pub fn existing(&self, op: Op, ty: Type, operands: &[Id]) -> Option<Id> {
        self.egraph.lookup(self.canonical(Node::new(Head::Op(op), ty, operands)))
    }

    /// Whether merges have made a node the same as another of its class.
    pub fn has_double(&self, id: Id) -> bool {
        let node = self.node(id);
        let is_double = |other: &Node| {
            other.id != id
                && other.matches(node)
                && other.operands.iter().zip(&node.operands).all(|(&a, &b)| self.same(a, b))
        };
        self.nodes(id).iter().any(is_double)
    }

    /// Commutative operands go in one order, with a constant last.
    fn canonical(&self, mut node: Node) -> Node {
        node.update_children(|operand| self.find(operand));
        if let (Head::Op(op), &[a, b]) = (node.head, &node.operands[..])
            && let Some(commuted) = op.commuted()
            && (self[a].constant.is_some(), a) > (self[b].constant.is_some(), b)
        {
            node.head = Head::Op(commuted);
            node.operands.swap(0, 1);
        }
        node
    }
}

/// Adding.
impl Graph {
    /// A new node waits to be searched.
    pub fn add(&mut self, node: Node) -> Id {
        let next = Id::from(self.egraph.nodes().len());
        let node = Node { id: next, ..self.canonical(node) };
        let (classes, is_leaf) = (self.egraph.number_of_classes(), node.is_leaf());
        let id = self.egraph.add_uncanonical(node);
        self.states.resize(self.egraph.nodes().len(), NodeState::Idle);
        if self.egraph.number_of_classes() > classes {
            self.size += 1;
            if !is_leaf {
                self.enqueue(id);
            }
        }
        id
    }

    pub fn apply(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        self.add(Node::new(Head::Op(op), ty, operands))
    }

    /// An operation on two operands of one type.
    pub fn binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        let ty = self[a].ty;
        self.apply(op, if let Op::ICmp(_) = op { ty.with_scalar(Type::bool()) } else { ty }, &[a, b])
    }

    pub fn binary_with(&mut self, op: Op, a: Id, b: Int) -> Id {
        let b = self.add_int(self[a].ty, b);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Id) -> Id {
        let width = self.fact(a).width();
        self.binary_with(Op::Xor, a, Int::all_ones(width))
    }

    /// `class` at the integer type `ty`: as it is, truncated, or widened by `extension`.
    pub fn resize(&mut self, class: Id, ty: Type, extension: Op) -> Id {
        match self[class].ty.int_width().cmp(&ty.int_width()) {
            std::cmp::Ordering::Less => self.apply(extension, ty, &[class]),
            std::cmp::Ordering::Equal => class,
            std::cmp::Ordering::Greater => self.apply(Op::Trunc, ty, &[class]),
        }
    }

    pub fn add_int(&mut self, ty: Type, value: Int) -> Id {
        self.add_constant(&Constant::bits(ty, value))
    }

    /// What is not a plain number becomes a leaf of its own.
    pub fn add_constant(&mut self, constant: &Constant) -> Id {
        let Some(number) = as_number(constant, Constant::is_poison) else {
            return self.add_leaf(constant.ty, Home::Outside);
        };
        let (index, is_new) = self.egraph.analysis.constants.insert_full(number.into_owned());
        if is_new {
            let id = self.add(Node::new(Head::Constant(index as u32), constant.ty, &[]));
            self.constant_nodes.push(id);
        }
        self.constant_nodes[index]
    }

    pub fn add_leaf(&mut self, ty: Type, home: Home) -> Id {
        self.add(Node::new(Head::Leaf(self.size as u32, home), ty, &[]))
    }

    /// Records which node a value computes, without yet offering it to others.
    pub fn label(&mut self, value: Value, id: Id) {
        self.lifted.insert(value, id);
    }

    /// Lets a value stand for its class.
    pub fn admit(&mut self, value: Value, id: Id) {
        self.label(value, id);
        self[id].members.push(value);
    }
}

/// Merging, and what it leaves to search.
impl Graph {
    /// Returns whether the classes were distinct. `reason` is for explanations.
    pub fn merge(&mut self, a: Id, b: Id, reason: Option<Symbol>) -> bool {
        if self.same(a, b) {
            return false;
        }
        for (class, other) in [(a, b), (b, a)] {
            let users = self.egraph[class].parents().len();
            let adds = || !self.egraph[other].nodes.is_empty() || self.egraph[other].parents().len() > 0;
            if self[class].constant.is_some() || users == 0 || !adds() {
                continue;
            } else if users <= FEW_USERS {
                self.enqueue_users(class);
            } else {
                self.touched.push(class);
            }
        }
        match reason {
            Some(reason) => self.egraph.union_trusted(a, b, reason),
            None => self.egraph.union(a, b),
        };
        self.merges += 1;
        self[a].merged = Some(self.sweep);
        if self[a].constant.is_some() {
            self.egraph[a].nodes.retain(|node| matches!(node.head, Head::Constant(_)));
        }
        true
    }

    /// Takes a node out of its class. It would only lead searches round a cycle, or be a duplicate.
    pub fn retire(&mut self, id: Id) {
        self.states[usize::from(id)] = NodeState::Retired;
        self.egraph[id].nodes.retain(|node| node.id != id);
    }

    /// Has the next rebuild carry what is now known of `class` to all that depends on it.
    pub fn touch(&mut self, class: Id) {
        self.touched.push(class);
    }

    pub fn next_pending(&mut self) -> Option<Id> {
        while let Some(id) = self.pending.pop_front() {
            if self.states[usize::from(id)] == NodeState::Pending {
                self.states[usize::from(id)] = NodeState::Idle;
                return Some(id);
            }
        }
        None
    }

    /// Restores congruence and class facts, and has the users of what changed searched again.
    /// Returns whether there was anything to restore.
    pub fn rebuild(&mut self) -> bool {
        // A region is small, and its matches must not miss what congruence shows.
        if self.touched.is_empty() && (self.egraph.clean || !self.is_region()) {
            return false;
        }
        let classes = self.egraph.number_of_classes();
        self.egraph.analysis.changed = Some(std::mem::take(&mut self.touched));
        // egg times this for its log, and a real clock first spends milliseconds on calibration.
        quanta::with_clock(&quanta::Clock::mock().0, || self.egraph.rebuild());
        self.merges += classes - self.egraph.number_of_classes();
        let mut changed = self.egraph.analysis.changed.take().unwrap_or_default();
        changed.iter_mut().for_each(|class| *class = self.egraph.find(*class));
        changed.sort_unstable();
        changed.dedup();
        for class in changed {
            self[class].merged = Some(self.sweep);
            if let Some(node) = self.nodes(class).iter().find(|node| !node.is_leaf()) {
                self.enqueue(node.id);
            }
            self.enqueue_users(class);
        }
        true
    }

    /// Patterns are seldom deeper than two operators and their operands.
    fn enqueue_users(&mut self, class: Id) {
        let Graph { egraph, states, pending, .. } = self;
        for user in egraph[class].parents() {
            for id in std::iter::once(user).chain(egraph[user].parents().take(FEW_USERS)) {
                if states[usize::from(id)] == NodeState::Idle {
                    states[usize::from(id)] = NodeState::Pending;
                    pending.push_back(id);
                }
            }
        }
    }

    fn enqueue(&mut self, id: Id) {
        if self.states[usize::from(id)] == NodeState::Idle {
            self.states[usize::from(id)] = NodeState::Pending;
            self.pending.push_back(id);
        }
    }
}

/// The constant as a plain number or vector of numbers. Lanes that are `free` copy another lane.
pub fn as_number(constant: &Constant, free: fn(&Constant) -> bool) -> Option<Cow<'_, Constant>> {
    match &constant.kind {
        ConstantKind::Bits(_) | ConstantKind::Null => Some(Cow::Borrowed(constant)),
        ConstantKind::Aggregate(lanes) if constant.ty.is_vector() => {
            let filler = lanes.iter().find(|lane| lane.as_bits().is_some())?;
            let filled = lanes.iter().map(|lane| if free(lane) { filler } else { lane });
            let numbers = filled.map(|lane| lane.as_bits().is_some().then(|| lane.clone()));
            Some(Cow::Owned(Constant::aggregate(constant.ty, numbers.collect::<Option<_>>()?)))
        }
        _ => None,
    }
}
