//! One round over a function: lift, saturate, extract, lower.
//!
//! The first sweep takes the instructions in the order of the dominator tree. Each is lifted, the
//! graph is saturated, and the instruction is switched to its best form, so its users are lifted from
//! code that is already improved. The graph keeps every form. Then the phis of loops are joined to
//! their operands, the graph is saturated again, and a second sweep takes up what that changed.
//! Last, phis move. What an earlier round has searched is lifted only as the operand of what has changed.

mod phis;
mod reuse;

use std::cell::OnceCell;

use super::engine::Engine;
use super::extract::{Extractor, Move, Weights};
use super::graph::Graph;
use super::history::{Change, History};
use super::lift::LATITUDE;
use super::lower::Lowering;
use super::numbering::Numbering;
use super::record::Record;
use super::refine::{Offer, Site, lift_offer};
use super::saturate::Saturator;
use super::scope::Scope;
use super::terms::{Draft, Terms};
use super::trace::{Phase, Trace};
use crate::analysis::alias::View;
use crate::analysis::cache::Cache;
use crate::analysis::changes::Changes;
use crate::analysis::clobbers::{Clobbers, Markers};
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::{Facts, Induction};
use crate::analysis::loops::Loops;
use crate::edit::{self, Journal};
use crate::ir::{Context, Function, Op, TypeKind, Value};

/// How often in one sweep a replacement may be replaced in turn.
const MAX_RETRIES: usize = 4;

/// The most instructions that a small function has.
const SMALL_FUNCTION: usize = 48;

/// A function to improve, and what is kept of it from round to round.
pub struct Task<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
    pub cache: &'a mut Cache,
    /// The revision at which the last round began.
    pub since: Option<u64>,
    pub history: &'a mut History,
    pub record: &'a mut Record,
    pub journal: &'a mut Journal,
}

struct Round<'a> {
    journal: &'a mut Journal,
    engine: &'a Engine,
    func: &'a mut Function,
    scope: Scope<'a>,
    graph: Graph,
    numbering: Numbering,
    changes: Changes,
    history: &'a mut History,
    saturator: Saturator<'a>,
    terms: Terms,
    weights: Weights,
    clobbers: &'a mut Clobbers,
    facts: Facts,
    reserve: usize,
    trace: Trace<'a>,
}

impl Engine {
    /// Changes no edge, and edits the function only to lower its measure.
    ///
    /// The costly rules sit out the first round, in which the others clear away most of the code.
    pub fn run(&self, mut task: Task) {
        let before = task.func.revision();
        self.round(&mut task);
        if !std::mem::replace(&mut task.history.is_thorough, true) && task.func.revision() == before {
            task.since = Some(before);
            self.round(&mut task);
        }
    }

    fn round(&self, task: &mut Task) {
        let Task {
            ref mut func,
            cx,
            dom,
            ref mut cache,
            since,
            ref mut history,
            ref mut record,
            ref mut journal,
        } = *task;
        match since {
            None => edit::remove_dead(func, cx),
            Some(last) => edit::remove_unused_since(func, cx, last),
        }
        let loops = Loops::new(func, dom);
        let is_small = func.all_insts().nth(SMALL_FUNCTION).is_none();
        history.note_size(is_small);
        let scope =
            Scope { cx, dom, loops: &loops, cost: &self.cost, is_small, definedness: &OnceCell::new() };
        let trace = Trace::new(record, func);
        let mut round = Round {
            journal,
            engine: self,
            scope,
            graph: Graph::new(func, dom, trace.is_explaining()),
            numbering: Numbering::new(func),
            changes: Changes::since(func, dom, since).with_dominators(dom),
            history,
            saturator: Saturator::new(self, scope),
            terms: Terms::default(),
            weights: Weights::new(func),
            clobbers: cache.clobbers(View { func, cx, dom }, Markers::Starts),
            facts: Facts::new(Induction::Off),
            reserve: 1000 + 32 * func.value_bound(),
            trace,
            func,
        };
        round.sweep(Round::visit);
        if round.close_loops() {
            round.sweep(Round::revisit);
        }
        round.move_phis();
        round.trace.finish(round.func, &round.graph, scope);
    }
}

impl Round<'_> {
    fn sweep(&mut self, visit: fn(&mut Self, Value)) {
        let mut insts = Vec::new();
        for &block in self.scope.dom.preorder() {
            insts.extend(self.func.insts(block));
            for inst in insts.drain(..) {
                if self.func.is_placed(inst) && self.journal.may_step() {
                    visit(self, inst);
                }
            }
        }
    }

    fn visit(&mut self, inst: Value) {
        self.saturator.count_instruction(self.func.operands(inst).len());
        let mut next = Some(inst);
        for _ in 0..=MAX_RETRIES {
            let Some(current) = next else { break };
            next = self.number_and_improve(current);
            self.graph.visited.insert(current);
        }
    }

    /// Returns the instruction that was made to replace `inst`, if any.
    fn number_and_improve(&mut self, inst: Value) -> Option<Value> {
        self.trace.enter(Phase::Lift);
        let is_near_change = self.func.block_of(inst).is_some_and(|block| self.changes.are_near(block));
        if is_near_change && let Some(value) = self.reuse(inst) {
            return Some(value)
                .filter(|&cast| self.func[cast].op == Op::BitCast && !self.graph.visited.contains(cast));
        }
        self.weights.update(self.func, inst);
        if !may_have_other_forms(self.func, inst) {
            return None;
        }
        let change = self.history.change(self.func, inst);
        let new = (change != Change::Nothing).then(|| self.search(inst, change)).flatten();
        if !self.func.is_placed(inst) || !self.history.awaits_costly_rules(inst) {
            return new;
        }
        let offers = self.offers(inst, |site, engine, trace| {
            site.native_offers(engine.natives.costly(site.func[inst].op), trace)
        });
        new.or((!offers.is_empty()).then(|| self.improve(inst, &offers)).flatten())
    }

    fn search(&mut self, inst: Value, change: Change) -> Option<Value> {
        // What no identity is about is lifted only as an operand. That holds of all addresses.
        let may_wait = self.graph.visited.contains(inst)
            || is_address(self.func[inst].op)
            || change == Change::Flags && self.history.barren.contains(inst)
            || self.is_bare(inst);
        let node = (!may_wait).then(|| self.graph.lift(self.func, inst)).flatten();
        self.trace.enter(Phase::Saturate);
        self.saturate_at(inst);
        let class = self.graph.lifted(inst).map(|node| &self.graph[node]);
        let has_alternative = class.is_some_and(|class| class.merged.is_some() || !class.members.is_empty());
        let is_constant = class.is_some_and(|class| class.constant.is_some());
        self.history.barren.set(inst, !has_alternative);
        let offers = self.offers(
            inst,
            |site, engine, trace| if is_constant { Vec::new() } else { site.offers(engine, trace) },
        );
        let new = (has_alternative || !offers.is_empty()).then(|| self.improve(inst, &offers)).flatten();
        if let Some(node) = node.filter(|_| self.func.is_placed(inst)) {
            self.graph.admit(inst, node);
        }
        new
    }

    /// Whether `inst` is a comparison or phi of unrelated leaves, in canonical form, and fits no identity.
    fn is_bare(&mut self, inst: Value) -> bool {
        let Round { func, scope, terms, facts, .. } = self;
        let is_leaf = |&value: &Value| !func[value].op.is_pure() && func[value].op != Op::Phi;
        let (operands, is_constant) = (func.operands(inst), |value| func.constant(value).is_some());
        let is_plain = match (func[inst].op, operands) {
            (Op::ICmp(predicate), &[a, b]) => {
                !is_constant(a)
                    && func[a].ty.int_width() != Some(1)
                    && (predicate.is_equality() || !is_constant(b))
            }

            (Op::Phi, &[first, ..]) => {
                !func[inst].ty.is_vector() && operands.iter().any(|&other| other != first)
            }
            _ => false,
        };
        is_plain
            && operands.iter().all(is_leaf)
            && !Site { func, scope: *scope, inst, terms, facts }.may_match(&self.engine.identities)
    }

    /// What `find` offers for `inst`, each with a saturated class.
    fn offers(
        &mut self,
        inst: Value,
        find: impl FnOnce(&mut Site, &Engine, &mut Trace) -> Vec<Offer>,
    ) -> Vec<Offer> {
        self.trace.enter(Phase::Saturate);
        self.terms.clear();
        let Round { func, scope, terms, facts, .. } = self;
        let offers =
            find(&mut Site { func, scope: *scope, inst, terms, facts }, self.engine, &mut self.trace);
        for &offer in &offers {
            if self.terms.get(offer.item).is_some_and(|term| !is_address(term.op)) {
                lift_offer(&mut self.graph, self.func, self.scope, &mut self.terms, offer);
                self.saturator.run(&mut self.graph, self.func, &mut self.trace);
            }
        }
        offers
    }

    fn saturate_at(&mut self, inst: Value) {
        self.saturator.run(&mut self.graph, self.func, &mut self.trace);
        if let Some(node) = self.graph.lifted(inst).filter(|_| !self.func[inst].flags.intersects(LATITUDE)) {
            self.saturator.search_instruction(&mut self.graph, self.func, &mut self.trace, inst, node);
        }
    }

    fn improve(&mut self, inst: Value, offers: &[Offer]) -> Option<Value> {
        let chosen = self.extractor().improve(inst, offers)?;
        self.lower(&chosen)
    }

    fn lower(&mut self, chosen: &Move) -> Option<Value> {
        if !self.journal.may_step() {
            return None;
        }
        self.journal.count("saturate", String::new);
        if self.trace.is_explaining() {
            let draft = Draft { func: self.func, graph: &self.graph, terms: &self.terms, scope: self.scope };
            let notes = self.trace.describe(draft, &self.weights, chosen);
            self.trace.explain(&mut self.graph, self.func, notes);
        }
        let Round { func, graph, scope, weights, terms, .. } = self;
        Lowering { func, graph, scope: *scope, weights, terms }.make(chosen)
    }

    fn extractor(&mut self) -> Extractor<'_> {
        self.trace.enter(Phase::Extract);
        let Round { func, graph, scope, weights, terms, reserve, .. } = self;
        Extractor { func, graph, scope: *scope, weights, terms, reserve }
    }
}

fn is_address(op: Op) -> bool {
    matches!(op, Op::Gep(_))
}

/// Whether rules can be about this instruction. A store may be better off at another type.
fn may_have_other_forms(func: &Function, inst: Value) -> bool {
    match func[inst].op {
        Op::Store => match func[func.operands(inst)[0]].op {
            Op::BitCast | Op::Phi => func[inst].is_simple_access(),
            _ => false,
        },
        // `x86_amx` has no constants, not even poison, and some target types are no different.
        op => (op.is_pure() || op == Op::Phi) && !matches!(func[inst].ty.kind(), TypeKind::Other(_)),
    }
}
