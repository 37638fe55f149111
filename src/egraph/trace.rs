//! Fills in a [`Record`] during one round. It reads the graph and never steers it.

use std::rc::Rc;
use std::time::Instant;

use egg::{Id, Symbol};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::graph::Graph;
use super::graph::language::Node;
use super::notation::Notation;
use super::record::{GraphNode, Limit, ProofStep, Record, Recording, Refused, RegionRecord, Replacement};
use super::refusal::Refusal;
use super::scope::Scope;
use super::terms::{Draft, Move, Switch};
use crate::edit::Journal;
use crate::ir::{Function, Op, Text, Value, Work};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Refine,
    Lift,
    Saturate,
    Extract,
}

pub struct Trace<'a> {
    /// The pass whose steps these are.
    pass: &'static str,
    record: &'a mut Record,
    journal: &'a mut Journal,
    /// Whether egg can explain the terms of the next move.
    pub is_term_light: bool,
    /// Every merge, in order. In egg's explanations a merge goes by its index here.
    merges: Vec<Merge>,
    phase: Option<(Phase, Instant)>,
    notation: Notation,
}

struct Merge {
    /// `None` for congruence, and for joining a phi to its operands.
    rule: Option<usize>,
    from: Id,
    to: Id,
    premises: Vec<(Id, Id)>,
}

/// A switch, described while the function still holds its old side.
pub struct Note {
    inst: Value,
    replacement: Replacement,
    /// The refinements that it takes up.
    refinements: Vec<ProofStep>,
    equalities: Vec<(Id, Id)>,
}

/// An e-graph, with the values that are its results and the nodes that are chosen.
pub struct Drawing<'a> {
    pub graph: &'a Graph,
    pub roots: &'a [Value],
    pub chosen: &'a [Id],
}

/// The most equalities that are explained for one switch. Each is a query to egg, and may bring premises that
/// are more of them.
const MAX_EQUALITIES: usize = 2 * Work::NEAR;

impl<'a> Trace<'a> {
    pub fn new(
        pass: &'static str,
        record: &'a mut Record,
        journal: &'a mut Journal,
        func: &Function,
    ) -> Trace<'a> {
        let notation =
            if record.level >= Recording::Proofs { Notation::new(func) } else { Notation::default() };
        Trace { pass, record, journal, is_term_light: true, merges: Vec::new(), phase: None, notation }
    }

    pub fn may_step(&self) -> bool {
        self.journal.may_step()
    }

    pub fn is_explaining(&self) -> bool {
        self.record.level >= Recording::Rules
    }

    /// The phases alternate for each region, so they are timed only on request.
    #[inline]
    pub fn enter(&mut self, phase: Phase) {
        if self.is_explaining() && self.phase.is_none_or(|(current, _)| current != phase) {
            self.leave();
            self.phase = Some((phase, Instant::now()));
        }
    }

    #[inline]
    pub fn time<T>(&mut self, rule: usize, search: impl FnOnce() -> T) -> T {
        let start = (self.record.level >= Recording::Profile).then(Instant::now);
        let result = search();
        if let Some(start) = start {
            self.record.rules.entry(rule).or_default().time += start.elapsed();
        }
        result
    }

    #[inline]
    pub fn count_match(&mut self, rule: usize, applied: bool) {
        if self.is_explaining() {
            let counts = self.record.rules.entry(rule).or_default();
            counts.matched += 1;
            counts.applied += usize::from(applied);
        }
    }

    /// The name under which egg is to remember a merge.
    pub fn justify(
        &mut self,
        rule: Option<usize>,
        from: Id,
        to: Id,
        premises: Vec<(Id, Id)>,
    ) -> Option<Symbol> {
        self.is_explaining().then(|| {
            self.merges.push(Merge { rule, from, to, premises });
            Symbol::from((self.merges.len() - 1).to_string())
        })
    }

    /// Records that `old` is replaced by a value that needed no search.
    pub fn note_reuse(&mut self, func: &Function, old: Value, new: Value) {
        self.journal.count(self.pass, || step_in_words(func, old, &[], &[]));
        if self.is_writing() {
            let [value, old, new] =
                [self.name(func, old), self.notation.instruction(func, old), self.name(func, new)];
            self.record.replacements.push(Replacement { value, old, new, steps: Vec::new() });
        }
    }

    pub fn describe(&self, draft: Draft, chosen: &Move) -> Vec<Note> {
        let write = |item| if self.is_writing() { self.notation.item(draft, item) } else { String::new() };
        let spell = |inst| {
            if self.is_writing() { self.notation.instruction(draft.func, inst) } else { String::new() }
        };
        let describe = |&(inst, new): &Switch| {
            let (old, mut refinements) = (spell(inst), Vec::new());
            if let Some(offer) = &chosen.offer {
                for link in &offer.earlier {
                    refinements.push(ProofStep { rule: link.rule, from: spell(link.of), to: write(link.to) });
                }
                refinements.push(ProofStep { rule: offer.rule, from: old.clone(), to: write(offer.item) });
            }
            let model = chosen.offer.as_ref().map_or(inst.into(), |offer| offer.item);
            let mut equalities = Vec::from_iter(draft.node(model).zip(draft.node(new)));
            for term in draft.terms.reachable([new]).into_iter().take(MAX_EQUALITIES) {
                let Some(node) = draft.node(term) else { continue };
                for (&class, operand) in draft.graph.node(node).operands.iter().zip(draft.operands(term)) {
                    equalities.extend(draft.node(operand).map(|node| (class, node)));
                }
            }
            if !self.is_term_light {
                equalities.clear();
            }
            let value = self.name(draft.func, inst);
            Note {
                replacement: Replacement { value, old, new: write(new), steps: Vec::new() },
                inst,
                refinements,
                equalities,
            }
        };
        chosen.switches.iter().map(describe).collect()
    }

    /// Finds the rules behind each switch, and credits them.
    pub fn explain(&mut self, graph: &mut Graph, func: &Function, notes: Vec<Note>, names: &[Text]) {
        let (first, mut rules) = (notes.first().map(|note| note.inst), IndexSet::new());
        for Note { mut replacement, refinements, equalities, .. } in notes {
            let merges = self.merges_behind(graph, equalities);
            let write =
                |id| if self.is_writing() { self.notation.node(graph, func, id) } else { String::new() };
            replacement.steps = refinements;
            for at in merges {
                if let Merge { rule: Some(rule), from, to, .. } = self.merges[at] {
                    replacement.steps.push(ProofStep { rule, from: write(from), to: write(to) });
                }
            }
            for rule in replacement.steps.iter().map(|step| step.rule).collect::<IndexSet<_>>() {
                self.record.rules.entry(rule).or_default().used += 1;
                rules.insert(rule);
            }
            if self.is_writing() {
                self.record.replacements.push(replacement);
            }
        }
        if let Some(first) = first {
            self.journal.count(self.pass, || step_in_words(func, first, &Vec::from_iter(rules), names));
        }
    }

    pub fn note_refusal(&mut self, draft: Draft, switches: &[Switch], refusal: Refusal) {
        if self.is_writing() {
            let name = |value| self.notation.name(draft.func, value);
            let forms =
                switches.iter().map(|&(old, new)| (name(old), self.notation.item(draft, new))).collect();
            let refused = Refused { forms, reason: refusal.describe(name) };
            // One form is enough to show each reason.
            let is_known = |known: &Refused| {
                known.reason == refused.reason
                    && known.forms.first().map(|form| &form.0) == refused.forms.first().map(|form| &form.0)
            };
            if !self.record.refusals.iter().any(is_known) {
                self.record.refusals.push(refused);
            }
        }
    }

    pub fn note_region(&mut self, func: &Function, scope: Scope, drawing: Drawing, mut region: RegionRecord) {
        if self.is_writing() {
            region.roots = drawing.roots.iter().map(|&root| self.name(func, root)).collect();
            region.graph = self.snapshot(func, scope, drawing);
        }
        if self.is_explaining() {
            self.record.regions.push(RegionRecord { round: self.record.rounds, ..region });
        }
    }

    pub fn note_walk(&mut self, func: &Function, scope: Scope, graph: &Graph, exhausted: Option<Limit>) {
        if self.is_writing() && self.record.rounds == 0 {
            let chosen: Vec<Id> = func.all_insts().filter_map(|inst| graph.lifted(inst)).collect();
            let effects =
                func.all_insts().filter(|&inst| !func[inst].op.is_pure() && func[inst].op != Op::Phi);
            let roots: Vec<Value> = effects.flat_map(|inst| func.operands(inst)).copied().collect();
            self.record.graph = self.snapshot(func, scope, Drawing { graph, roots: &roots, chosen: &chosen });
        }
        self.note_limit(exhausted);
        self.record.nodes = self.record.nodes.max(graph.size());
    }

    pub fn note_limit(&mut self, reached: Option<Limit>) {
        self.record.exhausted = reached.or(self.record.exhausted);
    }

    pub fn finish(&mut self) {
        self.leave();
        self.record.rounds += 1;
    }

    /// The merges that prove these equalities, and those that their matches relied on, in order.
    fn merges_behind(&self, graph: &mut Graph, equalities: Vec<(Id, Id)>) -> Vec<usize> {
        let (mut equalities, mut merges) = (IndexSet::<_>::from_iter(equalities), IndexSet::new());
        for next in 0..MAX_EQUALITIES {
            let Some(&(a, b)) = equalities.get_index(next) else { break };
            if a == b || !graph.same(a, b) {
                continue;
            }
            let explanation = graph.egraph.explain_id_equivalence(a, b);
            let (mut stack, mut seen) =
                (Vec::from_iter(&explanation.explanation_trees), FxHashSet::default());
            while let Some(term) = stack.pop() {
                let reason = term
                    .forward_rule
                    .or(term.backward_rule)
                    .and_then(|name| name.as_str().parse::<usize>().ok());
                if let Some(at) = reason.filter(|&at| merges.insert(at)) {
                    equalities.extend(&self.merges[at].premises);
                }
                stack.extend(
                    term.child_proofs.iter().flatten().filter(|&child| seen.insert(Rc::as_ptr(child))),
                );
            }
        }
        merges.sort_unstable();
        merges.into_iter().collect()
    }

    fn snapshot(
        &self,
        func: &Function,
        scope: Scope,
        Drawing { graph, roots, chosen }: Drawing,
    ) -> Vec<GraphNode> {
        let roots: FxHashSet<Id> =
            roots.iter().filter_map(|&root| Some(graph.find(graph.lifted(root)?))).collect();
        let key = |node: &Node| {
            (
                node.head,
                graph.find(node.id),
                node.operands.iter().map(|&operand| graph.find(operand)).collect::<Vec<_>>(),
            )
        };
        // A chosen node may have left its class, or stand there with its operands exchanged.
        let (mut nodes, mut used) = (IndexMap::new(), roots.clone());
        for &id in chosen {
            let node = graph.node(id);
            nodes.insert(key(node), node);
            used.extend(node.operands.iter().map(|&operand| graph.find(operand)));
        }
        let count = nodes.len();
        for node in graph.live_nodes() {
            let (head, class, mut operands) = key(node);
            operands.reverse();
            let is_exchanged = node.op().is_some_and(|op| op.commuted() == Some(op))
                && nodes.contains_key(&(head, class, operands));
            if !is_exchanged {
                nodes.entry(key(node)).or_insert(node);
            }
        }
        let describe = nodes.into_values().enumerate().map(|(at, node)| GraphNode {
            class: graph.find(node.id).into(),
            label: self.notation.label(graph, func, node),
            operands: node.operands.iter().map(|&operand| graph.find(operand).into()).collect(),
            cost: node.op().map_or(0, |op| scope.model.cost(scope.model.plain(op), 1.0)),
            chosen: at < count || node.operands.is_empty() && used.contains(&graph.find(node.id)),
            root: roots.contains(&graph.find(node.id)),
        });
        describe.collect()
    }

    pub fn is_writing(&self) -> bool {
        self.record.level >= Recording::Proofs
    }

    fn name(&self, func: &Function, value: Value) -> String {
        if self.is_writing() { self.notation.name(func, value) } else { String::new() }
    }

    #[cold]
    fn leave(&mut self) {
        let Some((phase, start)) = self.phase.take() else { return };
        *match phase {
            Phase::Refine => &mut self.record.refine,
            Phase::Lift => &mut self.record.lift,
            Phase::Saturate => &mut self.record.saturate,
            Phase::Extract => &mut self.record.extract,
        } += start.elapsed();
    }
}

/// For `--opt-bisect-limit`.
fn step_in_words(func: &Function, value: Value, rules: &[usize], names: &[Text]) -> String {
    let subject = match func.name(value).as_str() {
        "" => format!("an unnamed {}", func[value].op.name()),
        name => format!("%{name}"),
    };
    let rules: Vec<&str> = rules.iter().map(|&rule| names[rule].as_str()).collect();
    if rules.is_empty() {
        format!("{subject} is computed already")
    } else {
        format!("{subject} by {}", rules.join(", "))
    }
}
