//! Fills in a [`Record`] during one round. It reads the graph and never steers it.

use std::rc::Rc;
use std::time::Instant;

use egg::{Id, Symbol};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::extract::{Move, Weights};
use super::graph::Graph;
use super::language::Head;
use super::notation::Notation;
use super::record::{GraphNode, Record, Recording, Replacement, Step};
use super::scope::Scope;
use super::terms::{Draft, Item};
use crate::ir::{Function, Op, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Lift,
    Saturate,
    Extract,
}

pub struct Trace<'a> {
    pub record: &'a mut Record,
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
    replacement: Replacement,
    /// The refinement that it takes up.
    refinement: Option<Step>,
    equalities: Vec<(Id, Id)>,
}

/// egg explains by recursion over a term, so a heavier one is not put to it.
const MAX_EXPLAINED_WEIGHT: u64 = 2000;

/// The most equalities that are explained for one switch.
const MAX_EQUALITIES: usize = 64;

impl<'a> Trace<'a> {
    pub fn new(record: &'a mut Record, func: &Function) -> Trace<'a> {
        let notation =
            if record.level >= Recording::Proofs { Notation::new(func) } else { Notation::default() };
        Trace { record, merges: Vec::new(), phase: None, notation }
    }

    pub fn is_explaining(&self) -> bool {
        self.record.level >= Recording::Rules
    }

    /// The phases alternate for each instruction, so they are timed only on request.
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
    pub fn note_reuse(&mut self, func: &Function, old: Value, new: Value, rule: Option<usize>) {
        if let Some(rule) = rule.filter(|_| self.is_explaining()) {
            self.record.rules.entry(rule).or_default().used += 1;
        }
        if self.is_writing() {
            let [value, old, new] =
                [self.name(func, old), self.notation.instruction(func, old), self.name(func, new)];
            let steps =
                rule.map(|rule| Step { rule, from: old.clone(), to: new.clone() }).into_iter().collect();
            self.record.replacements.push(Replacement { value, old, new, steps });
        }
    }

    pub fn describe(&self, draft: Draft, weights: &Weights, chosen: &Move) -> Vec<Note> {
        let write = |item| if self.is_writing() { self.notation.item(draft, item) } else { String::new() };
        let describe = |&(inst, new): &(Value, Item)| {
            let old =
                if self.is_writing() { self.notation.instruction(draft.func, inst) } else { String::new() };
            let refinement =
                chosen.offer.map(|offer| Step { rule: offer.rule, from: old.clone(), to: write(offer.item) });
            let model = chosen.offer.map_or(inst.into(), |offer| offer.item);
            let mut equalities = Vec::from_iter(draft.node(model).zip(draft.node(new)));
            for term in draft.terms.reachable([new].into_iter()).into_iter().take(MAX_EQUALITIES) {
                let classes = draft.node(term).into_iter().flat_map(|node| &draft.graph.node(node).operands);
                let nodes = draft.operands(term).into_iter().map(|operand| draft.node(operand));
                equalities.extend(classes.zip(nodes).filter_map(|(&class, node)| Some((class, node?))));
            }
            if weights.of(draft.func, inst) > MAX_EXPLAINED_WEIGHT {
                equalities.clear();
            }
            let value = self.name(draft.func, inst);
            Note {
                replacement: Replacement { value, old, new: write(new), steps: Vec::new() },
                refinement,
                equalities,
            }
        };
        chosen.switches.iter().map(describe).collect()
    }

    /// Finds the rules behind each switch, and credits them.
    pub fn explain(&mut self, graph: &mut Graph, func: &Function, notes: Vec<Note>) {
        for Note { mut replacement, refinement, equalities } in notes {
            let merges = self.merges_behind(graph, equalities);
            let write =
                |id| if self.is_writing() { self.notation.node(graph, func, id) } else { String::new() };
            let step = |merge: &Merge| {
                Some(Step { rule: merge.rule?, from: write(merge.from), to: write(merge.to) })
            };
            replacement
                .steps
                .extend(refinement.into_iter().chain(merges.iter().filter_map(|&at| step(&self.merges[at]))));
            for rule in replacement.steps.iter().map(|step| step.rule).collect::<IndexSet<_>>() {
                self.record.rules.entry(rule).or_default().used += 1;
            }
            if self.is_writing() {
                self.record.replacements.push(replacement);
            }
        }
    }

    pub fn finish(&mut self, func: &Function, graph: &Graph, scope: Scope) {
        self.leave();
        if self.is_writing() && self.record.rounds == 0 {
            self.record.graph = self.snapshot(func, graph, scope);
        }
        self.record.rounds += 1;
        self.record.nodes = self.record.nodes.max(graph.size());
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

    fn snapshot(&self, func: &Function, graph: &Graph, scope: Scope) -> Vec<GraphNode> {
        let values = || {
            func.all_insts()
                .chain(func.params().iter().copied())
                .chain(func.constants().map(|(_, value)| value))
        };
        let chosen: FxHashSet<Id> = values().filter_map(|value| graph.lifted(value)).collect();
        let effects = func.all_insts().filter(|&inst| !func[inst].op.is_pure() && func[inst].op != Op::Phi);
        let used = effects.flat_map(|inst| func.operands(inst)).filter_map(|&operand| graph.lifted(operand));
        let roots: FxHashSet<Id> = used.map(|id| graph.find(id)).collect();
        let nodes = graph.egraph.nodes().iter().enumerate().filter(|&(at, node)| {
            node.id == Id::from(at)
                && (chosen.contains(&node.id) || graph.nodes(node.id).iter().any(|kept| kept.id == node.id))
        });
        let describe = nodes.map(|(_, node)| {
            let op = match node.head {
                Head::Access(access, _) => Some(func[access].op),
                _ => node.op(),
            };
            GraphNode {
                class: graph.find(node.id).into(),
                label: self.notation.label(graph, func, node),
                operands: node.operands.iter().map(|&operand| graph.find(operand).into()).collect(),
                cost: op.map_or(0, |op| scope.cost.of(op, 0)),
                chosen: chosen.contains(&node.id),
                root: roots.contains(&graph.find(node.id)),
            }
        });
        describe.collect()
    }

    fn is_writing(&self) -> bool {
        self.record.level >= Recording::Proofs
    }

    fn name(&self, func: &Function, value: Value) -> String {
        if self.is_writing() { self.notation.name(func, value) } else { String::new() }
    }

    #[cold]
    fn leave(&mut self) {
        let Some((phase, start)) = self.phase.take() else { return };
        *match phase {
            Phase::Lift => &mut self.record.lift,
            Phase::Saturate => &mut self.record.saturate,
            Phase::Extract => &mut self.record.extract,
        } += start.elapsed();
    }
}
