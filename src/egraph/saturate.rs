//! Searches each new or changed node for identities, until none is left or a budget is spent.

use std::borrow::Cow;

use egg::Id;

use super::engine::Engine;
use super::graph::Graph;
use super::heads::Heads;
use super::language::{Head, Node};
use super::native::Search;
use super::pattern::{Application, Instance, Match, Matcher, Pattern, Subject, Target};
use super::record::Limit;
use super::scope::Scope;
use super::trace::Trace;
use crate::domains::Fact;
use crate::ir::{Block, Constant, Flags, Function, Op, Predicate, Type, Value};

/// How much work saturation may do for each instruction of a function.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Budget {
    /// Nodes that the e-graph may hold.
    pub nodes: usize,
    /// Searches and matches.
    pub matches: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { nodes: 12, matches: 80 }
    }
}

/// Every function has the budget of this many instructions more than it has.
const HEAD_START: usize = 60;

/// A rebuild visits every class, but spends far less on each than a match does.
const CLASSES_PER_MATCH: usize = 2;

pub struct Saturator<'a> {
    engine: &'a Engine,
    scope: Scope<'a>,
    /// The budget grows as instructions are lifted, so that one explosion cannot starve all later code.
    instructions: usize,
    work: usize,
    matches: Vec<Match<Id>>,
    conclusions: Vec<Conclusion>,
}

/// A class that a rule found equal to the node being searched.
pub struct Conclusion {
    pub rule: usize,
    pub class: Id,
    /// The class is one of the node's own parts, or a constant, so the node adds nothing to it.
    pub subsumes: bool,
    /// Equalities that the match relied on.
    pub premises: Vec<(Id, Id)>,
}

impl<'a> Saturator<'a> {
    pub fn new(engine: &'a Engine, scope: Scope<'a>) -> Saturator<'a> {
        Saturator {
            engine,
            scope,
            instructions: HEAD_START,
            work: 0,
            matches: Vec::new(),
            conclusions: Vec::new(),
        }
    }

    pub fn count_instruction(&mut self, operands: usize) {
        self.instructions += 1 + operands / 4;
    }

    /// Applies the rules that read a whole tree of instructions, at its root.
    pub fn search_instruction(
        &mut self,
        graph: &mut Graph,
        func: &Function,
        trace: &mut Trace,
        inst: Value,
        id: Id,
    ) {
        for &(rule, search) in self.engine.natives.on_instruction(func[inst].op) {
            if graph[id].constant.is_some() || self.spent(graph).is_some() {
                break;
            }
            let mut site =
                Search { graph, func, scope: self.scope, rule, conclusions: &mut self.conclusions };
            trace.time(rule, || search(&mut site, inst));
            self.conclude(graph, trace, id);
            self.run(graph, func, trace);
        }
    }

    /// Searches all pending nodes, and those that this adds.
    pub fn run(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace) {
        while let Some(id) = graph.next_pending() {
            match self.spent(graph) {
                Some(limit) => trace.record.exhausted = Some(limit),
                None => self.search_node(graph, func, trace, id),
            }
        }
    }

    /// Alternates searching and rebuilding until the graph is saturated.
    pub fn finish(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace) {
        self.run(graph, func, trace);
        while self.spent(graph).is_none() && graph.rebuild() {
            self.work += graph.size() / CLASSES_PER_MATCH;
            self.run(graph, func, trace);
        }
    }

    fn spent(&self, graph: &Graph) -> Option<Limit> {
        let Budget { nodes, matches } = self.engine.budget;
        if graph.size() > nodes.saturating_mul(self.instructions) {
            Some(Limit::Nodes)
        } else {
            (self.work > matches.saturating_mul(self.instructions)).then_some(Limit::Matches)
        }
    }

    fn search_node(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace, id: Id) {
        self.work += 1;
        let Some(node) = renew(graph, trace, id) else { return };
        let op = if let Head::Access(inst, _) = node.head { Some(func[inst].op) } else { node.op() };
        for &(rule, search) in op.map_or(&[][..], |op| self.engine.natives.on_node(op)) {
            let mut site =
                Search { graph, func, scope: self.scope, rule, conclusions: &mut self.conclusions };
            trace.time(rule, || search(&mut site, &node));
            if self.is_subsumed() {
                return self.conclude(graph, trace, id);
            }
        }
        if let Some(root) = application(&node, false) {
            for (pattern, swapped) in self.engine.identities.candidates(graph, root) {
                let Pattern { rule, ref rewrite, subsumes, .. } = *pattern;
                if !subsumes && self.is_subsumed() {
                    break;
                }
                trace.time(rule, || Matcher::search(graph, (pattern, swapped), root, &mut self.matches));
                self.work += self.matches.len();
                for found in &mut self.matches {
                    let mut instance = Instance { target: graph, rewrite, found };
                    let Some(class) = instance.holds().then(|| instance.build()).flatten() else {
                        trace.count_match(rule, false);
                        continue;
                    };
                    let premises = std::mem::take(&mut found.premises);
                    self.conclusions.push(Conclusion { rule, class, subsumes, premises });
                }
            }
        }
        self.conclude(graph, trace, id);
    }

    /// Whether the node has turned out to be a constant or one of its parts. Other forms of it are then idle.
    fn is_subsumed(&self) -> bool {
        self.conclusions.iter().any(|found| found.subsumes)
    }

    /// Merges only after all rules have seen the node, so that their order does not matter.
    fn conclude(&mut self, graph: &mut Graph, trace: &mut Trace, id: Id) {
        if self.is_subsumed() {
            graph.retire(id);
        }
        for Conclusion { rule, class, premises, .. } in self.conclusions.drain(..) {
            trace.count_match(rule, true);
            if !graph.same(id, class) {
                graph.merge(id, class, trace.justify(Some(rule), id, class, premises));
            }
        }
    }
}

/// The node to search, unless its class is a constant or its operands have since merged into others.
/// Then a copy on the merged operands takes its place, which keeps congruence up between rebuilds.
fn renew(graph: &mut Graph, trace: &mut Trace, id: Id) -> Option<Node> {
    let node = graph[id].constant.is_none().then(|| graph.node(id).clone())?;
    if node.operands.iter().all(|&operand| graph.find(operand) == operand) {
        return Some(node);
    }
    let size = graph.size();
    let copy = graph.add(node.clone());
    if graph.size() > size {
        graph.retire(id);
    }
    let premises = node.operands.iter().filter(|_| trace.is_explaining()).map(|&old| (old, graph.find(old)));
    graph.merge(id, copy, trace.justify(None, id, copy, premises.collect()));
    if graph.size() == size && graph.has_double(id) {
        graph.retire(id);
        return None;
    }
    (graph.size() == size).then_some(node)
}

fn application(node: &Node, is_explained: bool) -> Option<Application<'_, Id>> {
    let block = if let Head::Phi(block) = node.head { Some(block) } else { None };
    let (ty, operands) = (node.ty, &node.operands[..]);
    Some(Application {
        op: node.op()?,
        ty,
        flags: Flags::empty(),
        operands,
        block,
        node: is_explained.then_some(node.id),
    })
}

impl Subject for Graph {
    type Ref = Id;

    fn ty(&self, of: Id) -> Type {
        self.node(of).ty
    }

    fn same(&self, a: Id, b: Id) -> bool {
        Graph::same(self, a, b)
    }

    fn heads(&self, of: Id) -> Heads {
        self[of].heads
    }

    fn number(&self, of: Id) -> Option<Cow<'_, Constant>> {
        self.constant(of).map(Cow::Borrowed)
    }

    fn undefined(&self, _: Id) -> Option<bool> {
        None
    }

    fn applications(&self, of: Id) -> impl Iterator<Item = Application<'_, Id>> {
        let is_explained = self.egraph.are_explanations_enabled();
        self.nodes(of).iter().filter_map(move |node| application(node, is_explained))
    }

    fn is_above(&self, of: Id, block: Block) -> bool {
        Graph::is_above(self, of, block)
    }
}

impl Target for Graph {
    type Built = Id;

    fn fact(&mut self, of: Id) -> Option<Fact> {
        self[of].bits
    }

    fn compare(&mut self, _: Predicate, _: Id, _: Id) -> Option<bool> {
        None
    }

    fn is_defined(&mut self, _: Id) -> bool {
        false
    }

    fn build_constant(&mut self, constant: Constant) -> Id {
        self.add_constant(&constant)
    }

    fn build(&mut self, op: Op, ty: Type, _: Flags, operands: &[Id]) -> Option<Id> {
        Some(self.apply(op, ty, operands))
    }

    fn build_phi(&mut self, block: Block, ty: Type, operands: &[Id]) -> Option<Id> {
        Some(self.add(Node::new(Head::Phi(block), ty, operands)))
    }
}
