//! One round over a function: lift, saturate, extract, lower.
//!
//! The first sweep takes the instructions in the order of the dominator tree. Each is lifted, the
//! graph is saturated, and the instruction is switched to its best form, so its users are lifted from
//! code that is already improved. The graph keeps every form. Then the phis of loops are joined to
//! their operands, the graph is saturated again, and a second sweep takes up what that changed.
//! Last, phis move. What an earlier round has searched is lifted only as the operand of what has changed.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::class::Sweep;
use super::engine::Engine;
use super::extract::{Extractor, Move, Weights, promises_more, weaken, web_of};
use super::graph::Graph;
use super::heads::Heads;
use super::history::{Change, History};
use super::language::Head;
use super::lift::LATITUDE;
use super::lower::Lowering;
use super::numbering::Numbering;
use super::record::Record;
use super::refine::{Offer, Site, lift_offer};
use super::saturate::Saturator;
use super::scope::Scope;
use super::terms::{Draft, Terms};
use super::trace::{Phase, Trace};
use crate::analysis::alias::{Location, View};
use crate::analysis::cache::Cache;
use crate::analysis::clobbers::{self, Clobbers, Known, Markers, State};
use crate::analysis::contents::is_bitcastable;
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::{Facts, Induction};
use crate::analysis::loops::Loops;
use crate::edit;
use crate::ir::{Context, Function, Op, TypeKind, Value};

/// How often in one sweep a replacement may be replaced in turn.
const MAX_RETRIES: usize = 4;

/// The most instructions that a small function has.
const SMALL_FUNCTION: usize = 48;

struct Round<'a> {
    engine: &'a Engine,
    func: &'a mut Function,
    scope: Scope<'a>,
    graph: Graph,
    numbering: Numbering,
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
    pub fn run(
        &self,
        func: &mut Function,
        cx: &Context,
        dom: &Dominators,
        cache: &mut Cache,
        history: &mut History,
        record: &mut Record,
    ) {
        let before = func.revision();
        self.round(func, cx, dom, cache, history, record);
        if !std::mem::replace(&mut history.is_thorough, true) && func.revision() == before {
            self.round(func, cx, dom, cache, history, record);
        }
    }

    fn round(
        &self,
        func: &mut Function,
        cx: &Context,
        dom: &Dominators,
        cache: &mut Cache,
        history: &mut History,
        record: &mut Record,
    ) {
        match history.revision.replace(func.revision()) {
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
            engine: self,
            scope,
            graph: Graph::new(func, dom, trace.is_explaining()),
            numbering: Numbering::new(func),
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
                if self.func.is_placed(inst) {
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
        let (state, known) = self.memory_state(inst).unzip();
        if let Some(value) = known.flatten().and_then(|known| self.forwarded(inst, known)) {
            self.replace(inst, value, self.engine.natives.forwarding);
            return Some(value)
                .filter(|&cast| self.func[cast].op == Op::BitCast && !self.graph.visited.contains(cast));
        }
        put_constant_last(self.func, inst);
        if let Some(twin) = self.numbering.twin(self.func, self.scope, inst, state) {
            if promises_more(self.func, twin, Some(inst)) {
                weaken(self.func, twin, Some(inst));
                self.forget_facts();
            }
            self.replace(inst, twin, None);
            return None;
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

    /// Whether `inst` is a comparison, cast or phi of unrelated leaves, in canonical form, and fits no identity.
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
            (Op::ZExt | Op::SExt | Op::Trunc | Op::PtrToInt, &[a]) => !is_constant(a),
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

    /// Joins the phis of loops to their operands. Returns whether there were any.
    fn close_loops(&mut self) -> bool {
        self.trace.enter(Phase::Saturate);
        self.graph.sweep = Sweep::Closed;
        let phis = self.graph.close_phis(self.func);
        for &(phi, node) in &phis {
            let leaf = self.graph.class_of(self.func, phi);
            let before = self.graph[leaf].bits;
            self.graph.merge(leaf, node, self.trace.justify(None, leaf, node, Vec::new()));
            if self.graph[leaf].bits != before {
                self.graph.touch(leaf);
            }
        }
        for &(phi, _) in &phis {
            self.saturate_at(phi);
        }
        self.saturator.finish(&mut self.graph, self.func, &mut self.trace);
        !phis.is_empty()
    }

    fn revisit(&mut self, inst: Value) {
        self.weights.update(self.func, inst);
        if self.graph.lifted(inst).is_some_and(|node| self.graph[node].merged == Some(Sweep::Closed)) {
            self.history.barren.remove(inst);
            self.terms.clear();
            self.improve(inst, &[]);
        }
    }

    fn move_phis(&mut self) {
        let phis: Vec<Value> =
            self.scope.dom.preorder().iter().flat_map(|&block| self.func.phis(block)).collect();
        let mut tried = FxHashSet::default();
        for phi in phis {
            if !self.func.is_placed(phi) || !self.has_other_phi_form(phi) {
                continue;
            }
            self.terms.clear();
            let mut chosen = self.extractor().evict(&[phi].into_iter().collect());
            if chosen.is_none() && !tried.contains(&phi) {
                let web = web_of(self.func, phi);
                tried.extend(web.iter().copied());
                chosen = (web.len() > 1).then(|| self.extractor().evict(&web)).flatten();
            }
            if let Some(chosen) = chosen {
                self.lower(&chosen);
            }
        }
    }

    /// Whether a rule has moved an operation into or out of this phi.
    fn has_other_phi_form(&self, phi: Value) -> bool {
        let Round { graph, func, .. } = self;
        let is_operation = |class| graph.nodes(class).iter().any(|node| matches!(node.head, Head::Op(_)));
        let is_phi =
            |user| graph.lifted(user).is_some_and(|class| graph[class].heads.covers(Heads::of(Op::Phi)));
        graph.lifted(phi).is_some_and(is_operation)
            || func.users(phi).any(|user| func[user].op != Op::Phi && is_phi(user))
    }

    /// The state of a simple load, and what memory is known to hold for it.
    fn memory_state(&mut self, inst: Value) -> Option<(State, Option<Known>)> {
        let (func, Scope { cx, dom, .. }) = (&*self.func, self.scope);
        let is_simple = func[inst].op == Op::Load && func[inst].is_simple_access();
        let location = is_simple.then(|| Location::of(func, cx, inst))??;
        let state = self.clobbers.state(View { func, cx, dom }, &location);
        Some((state, clobbers::known_value(func, cx, &location, state)))
    }

    /// The value that can stand for a load. A cast of it is made here.
    fn forwarded(&mut self, load: Value, known: Known) -> Option<Value> {
        let (rule, cx, ty) = (self.engine.natives.forwarding?, self.scope.cx, self.func[load].ty);
        let value = match known {
            Known::Constant(constant) => self.func.intern(constant),
            Known::Value(value) if self.func[value].ty == ty => value,
            Known::Value(value) if is_bitcastable(cx, self.func[value].ty, ty) => {
                let cast = self.func.create_before(load, Op::BitCast, ty, &[value]);
                self.func.name_after(cast, load);
                cast
            }
            Known::Value(_) => return None,
        };
        self.trace.count_match(rule, true);
        Some(value)
    }

    fn replace(&mut self, old: Value, new: Value, rule: Option<usize>) {
        self.trace.note_reuse(self.func, old, new, rule);
        self.func.replace_all_uses(old, new);
        edit::remove_with_operands(self.func, self.scope.cx, old);
    }

    fn lower(&mut self, chosen: &Move) -> Option<Value> {
        if self.trace.is_explaining() {
            let draft = Draft { func: self.func, graph: &self.graph, terms: &self.terms, scope: self.scope };
            let notes = self.trace.describe(draft, &self.weights, chosen);
            self.trace.explain(&mut self.graph, self.func, notes);
        }
        let Round { func, graph, scope, weights, terms, .. } = self;
        let new = Lowering { func, graph, scope: *scope, weights, terms }.make(chosen);
        if !chosen.weakened.is_empty() {
            self.forget_facts();
        }
        new
    }

    /// Facts rest on flags, so they go when a flag does.
    fn forget_facts(&mut self) {
        self.facts.reset();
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

/// LLVM's canonical order, which nothing undoes.
fn put_constant_last(func: &mut Function, inst: Value) {
    if let (Some(commuted), &[a, b]) = (func[inst].op.commuted(), func.operands(inst))
        && func.constant(a).is_some()
        && func.constant(b).is_none()
        && func[inst].call().is_none()
    {
        func[inst].op = commuted;
        func.set_operands(inst, &[b, a]);
    }
}
