//! Applies the identities that make no term larger to each new or changed node, until none is left.

use egg::Id;

use super::budget::Limits;
use super::engine::Engine;
use super::graph::Graph;
use super::graph::language::Node;
use super::graph::values::has_latitude;
use super::native::{Conclusion, Search};
use super::pattern::{Candidate, Growth, Index, Instance, Match, Matcher, Pattern};
use super::record::Limit;
use super::scope::Scope;
use super::trace::Trace;
use crate::ir::{Function, Value, Work};

/// A rebuild visits every class, but spends far less on each than a match does.
const CLASSES_PER_MATCH: usize = 2;
/// Patterns may backtrack for long through large classes, and find nothing. A region is too small for that.
const GOALS_PER_MATCH: usize = 16;
/// Along a chain such as `x + 1 + 2 + …`, each link has a form for every link before it. So outside
/// regions a rule adds only its last few matches, which reach furthest, and nothing to a class this large.
const CROWD: usize = 2 * Work::FEW;

pub struct Simplifier<'a> {
    engine: &'a Engine,
    scope: Scope<'a>,
    /// What the graph may take in all, and by the end of the instruction in hand.
    total: Limits,
    limits: Limits,
    work: usize,
    /// The budget for want of which a node was not searched.
    pub exhausted: Option<Limit>,
    matches: Vec<Match<Id>>,
    conclusions: Vec<Conclusion>,
}

impl<'a> Simplifier<'a> {
    pub fn new(engine: &'a Engine, scope: Scope<'a>, limits: Limits) -> Simplifier<'a> {
        Simplifier {
            engine,
            scope,
            total: limits,
            limits,
            work: 0,
            exhausted: None,
            matches: Vec::new(),
            conclusions: Vec::new(),
        }
    }

    /// Raises the total.
    pub fn earn(&mut self, more: Limits) {
        self.total = self.total.plus(more);
    }

    /// Lets what follows take the budget of so many instructions, as far as the total goes.
    pub fn allow(&mut self, graph: &Graph, instructions: usize) {
        let taken = Limits { nodes: graph.size(), matches: self.work };
        self.limits = taken.plus(self.engine.budget.for_instructions(instructions)).within(self.total);
    }

    pub fn spend(&mut self, matches: usize) {
        self.work += matches;
    }

    /// Searches all pending nodes. Then `inst`, if it is lifted, gets the rules that read a whole tree of
    /// instructions, and one step of those that enlarge a term of some special form.
    pub fn search_instruction(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace, inst: Value) {
        self.run(graph, func, trace);
        let Some(id) = graph.lifted(inst) else { return };
        let is_open =
            |this: &Self, graph: &Graph| graph[id].constant.is_none() && this.spent(graph).is_none();
        if !self.engine.searches() || has_latitude(func[inst].op, func[inst].flags) || !is_open(self, graph) {
            return;
        }
        let node = graph.node(id).clone();
        self.match_patterns(&self.engine.growing, graph, trace, &node);
        self.match_patterns(&self.engine.edgewise, graph, trace, &node);
        self.conclude(graph, trace, id);
        self.run(graph, func, trace);
        for &(rule, search) in self.engine.natives.on_instruction(func[inst].op) {
            if is_open(self, graph) {
                let mut site =
                    Search { graph, func, scope: self.scope, rule, conclusions: &mut self.conclusions };
                trace.time(rule, || search(&mut site, inst));
                self.conclude(graph, trace, id);
                self.run(graph, func, trace);
            }
        }
    }

    /// Searches all pending nodes, and those that this adds.
    #[inline]
    pub fn run(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace) {
        while let Some(id) = graph.next_pending() {
            match self.spent(graph) {
                Some(limit) => self.exhausted = Some(limit),
                None => self.search_node(graph, func, trace, id),
            }
        }
    }

    /// Alternates searching and rebuilding until nothing is new.
    pub fn finish(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace) {
        self.run(graph, func, trace);
        while self.spent(graph).is_none() && graph.rebuild() {
            self.work += graph.size() / CLASSES_PER_MATCH;
            self.run(graph, func, trace);
        }
    }

    /// Finishes even if growing rules have spent the budget, since what they added may now shrink.
    pub fn settle(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace) {
        let limits = self.limits;
        // These rules match much and add little.
        self.limits = Limits {
            nodes: limits.nodes.saturating_add(limits.nodes / 4),
            matches: limits.matches.saturating_mul(2),
        };
        graph.rebuild();
        self.finish(graph, func, trace);
        graph.rebuild();
        self.limits = limits;
    }

    pub fn spent(&self, graph: &Graph) -> Option<Limit> {
        if graph.size() > self.limits.nodes {
            Some(Limit::Nodes)
        } else {
            (self.work > self.limits.matches).then_some(Limit::Matches)
        }
    }

    #[inline(never)]
    fn search_node(&mut self, graph: &mut Graph, func: &Function, trace: &mut Trace, id: Id) {
        self.work += 1;
        let Some(node) = renew(graph, trace, id) else { return };
        if graph.is_real() {
            return;
        }
        if node.op().is_some_and(|op| self.engine.reads_loads(op)) {
            for &operand in &node.operands {
                if let Some(load) = graph.open_load(func, self.scope.cx, operand) {
                    graph.merge(operand, load, trace.justify(None, operand, load, Vec::new()));
                }
            }
        }
        for &(rule, search) in node.op().map_or(&[][..], |op| self.engine.natives.on_node(op)) {
            let mut site =
                Search { graph, func, scope: self.scope, rule, conclusions: &mut self.conclusions };
            trace.time(rule, || search(&mut site, &node));
            if self.is_subsumed() {
                return self.conclude(graph, trace, id);
            }
        }
        self.match_patterns(&self.engine.simplifying, graph, trace, &node);
        self.conclude(graph, trace, id);
    }

    /// The rules that regroup are left to `saturate`.
    fn match_patterns(&mut self, rules: &Index, graph: &mut Graph, trace: &mut Trace, node: &Node) {
        let Some(root) = graph.application(node) else { return };
        let mut goals = 0;
        for candidate @ Candidate { pattern, .. } in rules.candidates(graph, root) {
            let Pattern { rule, subsumes, growth, .. } = **pattern;
            let is_thinned = !subsumes && !graph.is_region();
            if !subsumes && self.is_subsumed() || is_thinned && graph.nodes(node.id).len() >= CROWD {
                break;
            } else if growth == Growth::Regroups {
                continue;
            }
            let tried = trace.time(rule, || Matcher::search(graph, candidate, root, &mut self.matches));
            let passed = if is_thinned { self.matches.len().saturating_sub(Work::FEW) } else { 0 };
            self.work += self.matches.len();
            if !graph.is_region() {
                goals += tried;
            }
            for found in &mut self.matches[passed..] {
                let Some(class) = Instance::new(graph, self.scope.cx, pattern, found).result() else {
                    trace.count_match(rule, false);
                    continue;
                };
                // A right side may come down to one of the variables, as a cast to the same type does. If the node
                // is in that class already, it is the way back from another, and stays.
                let is_part = || found.values.iter().flatten().any(|&part| graph.same(part, class));
                let subsumes = subsumes || !graph.is_region() && !graph.same(node.id, class) && is_part();
                let premises = std::mem::take(&mut found.premises);
                self.conclusions.push(Conclusion { rule, class, subsumes, premises });
            }
        }
        self.work += goals / GOALS_PER_MATCH;
    }

    /// Whether the node has turned out to be a constant or one of its parts. Other forms of it are then idle.
    fn is_subsumed(&self) -> bool {
        self.conclusions.iter().any(|found| found.subsumes)
    }

    /// Merges only after all rules have seen the node, so that their order does not matter.
    fn conclude(&mut self, graph: &mut Graph, trace: &mut Trace, id: Id) {
        if self.conclusions.is_empty() {
            return;
        } else if self.is_subsumed() {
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
    if graph[id].constant.is_some() {
        return None;
    }
    let node = graph.node(id).clone();
    if node.operands.iter().all(|&operand| graph.find(operand) == operand) {
        return Some(node);
    }
    let size = graph.size();
    let copy = graph.add(node.clone());
    if graph.size() > size {
        graph.retire(id);
    }
    let explained = if trace.is_explaining() { &node.operands[..] } else { &[] };
    let premises = explained.iter().map(|&old| (old, graph.find(old)));
    graph.merge(id, copy, trace.justify(None, id, copy, premises.collect()));
    if graph.size() == size && graph.has_double(id) {
        graph.retire(id);
        return None;
    }
    (graph.size() == size).then_some(node)
}
