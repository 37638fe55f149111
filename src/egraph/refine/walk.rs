//! What the walk does at each instruction. What an earlier round has searched is lifted only as the
//! operand of what has changed.

use egg::Id;

use super::chain;
use super::improve::Improver;
use super::numbering::is_mathematical;
use super::reuse::Reuse;
use super::silhouette::silhouette;
use crate::analysis::cache::Cache;
use crate::analysis::facts::{Facts, Induction};
use crate::egraph::budget::Limits;
use crate::egraph::engine::Engine;
use crate::egraph::gain::Weights;
use crate::egraph::graph::Graph;
use crate::egraph::graph::values::is_retypable;
use crate::egraph::history::Novelty;
use crate::egraph::legality::RESERVE;
use crate::egraph::lower::lower;
use crate::egraph::round::Round;
use crate::egraph::scope::Scope;
use crate::egraph::simplify::Simplifier;
use crate::egraph::site::{Site, lift_offer};
use crate::egraph::terms::{Move, Offer, Terms};
use crate::egraph::trace::{Phase, Trace};
use crate::ir::{EntitySet, Flags, Function, Op, TypeKind, Value, Work};

/// How often in one sweep a replacement may be replaced in turn. The next round takes up what is left.
const MAX_RETRIES: usize = Work::FEW / 2;
/// Every function has the budget of this many instructions more than it has, since its first ones have earned
/// next to nothing.
const HEAD_START: usize = 60;
/// One instruction may take the budget of so many others, or an explosion would use up all that they left.
pub const LOAN: usize = 2 * HEAD_START;
/// A large function needs only a few matches for each instruction, since its hard parts are rare. So after
/// this many instructions, each earns only a fraction of its matches.
const FULLY_PAID: usize = 4 * LOAN;
const FRACTION: usize = 4;
/// How many matches it takes as long to price and check a form.
const MATCHES_PER_FORM: usize = 4;

pub struct Walk<'w, 'a> {
    pub round: &'w mut Round<'a>,
    pub graph: Graph,
    pub simplifier: Simplifier<'a>,
    pub terms: Terms,
    pub weights: Weights,
    reuse: Reuse<'w>,
    facts: Facts,
    /// Steps for the checks that must look further than usual, shared by the whole walk.
    reserve: usize,
    /// For how many instructions the budget has been earned.
    shares: usize,
    /// For how many more it is due.
    unpaid: usize,
    seeds: Vec<Value>,
    /// The phis that are new, or have other operands or users than in the last round.
    pub changed_phis: EntitySet<Value>,
}

impl<'w, 'a> Walk<'w, 'a> {
    pub fn new(round: &'w mut Round<'a>, cache: &'w mut Cache) -> Self {
        let mut graph = Graph::new(round.scope, None, round.trace.is_explaining());
        // The first round lifts about a quarter of all values, and later ones few.
        if round.since.is_none() {
            graph.reserve(round.func.value_bound() / 4);
        }
        Walk {
            graph,
            simplifier: Simplifier::new(
                round.engine,
                round.scope,
                round.engine.budget.for_instructions(HEAD_START),
            ),
            terms: Terms::default(),
            weights: Weights::new(round.func),
            reuse: Reuse::new(round, cache),
            facts: Facts::new(Induction::Off),
            reserve: RESERVE + Work::NEAR * round.func.value_bound(),
            shares: 0,
            unpaid: 0,
            seeds: Vec::new(),
            changed_phis: EntitySet::default(),
            round,
        }
    }

    pub fn finish(self) -> Vec<Value> {
        let Round { func, scope, trace, .. } = self.round;
        trace.note_walk(func, *scope, &self.graph, self.simplifier.exhausted);
        self.seeds
    }

    pub fn sweep(&mut self, visit: fn(&mut Self, Value)) {
        let mut insts = Vec::new();
        for &block in self.round.scope.dom.preorder() {
            insts.extend(self.round.func.insts(block));
            for inst in insts.drain(..) {
                if self.round.func.is_placed(inst) && self.round.trace.may_step() {
                    visit(self, inst);
                }
            }
        }
    }

    pub fn visit(&mut self, inst: Value) {
        self.unpaid += share_of(self.round.func, inst);
        if !self.round.func.is_used(inst) && self.round.func[inst].op != Op::Store {
            return;
        }
        let mut next = Some(inst);
        for _ in 0..=MAX_RETRIES {
            let Some(current) = next else { break };
            next = self.number_and_improve(current);
            self.graph.visited.insert(current);
        }
    }

    /// The budget grows as the walk goes, so that one explosion cannot starve all later code. The larger budgets of a
    /// higher level are meant for regions, so here they count only for the head start. An instruction and its
    /// replacements get one `loan` between them.
    pub fn earn(&mut self, loan: usize) {
        let share = std::mem::take(&mut self.unpaid);
        if share == 0 {
            return;
        }
        self.shares += share;
        let (budget, fraction) =
            (self.round.engine.budget, if self.shares > FULLY_PAID { FRACTION } else { 1 });
        let (Limits { nodes, matches }, effort) = (budget.for_instructions(share), budget.level.effort());
        self.simplifier
            .earn(Limits { nodes: nodes.div_ceil(effort), matches: matches.div_ceil(effort * fraction) });
        self.simplifier.allow(&self.graph, loan);
    }

    /// Returns the instruction that was made to replace `inst`, if any.
    fn number_and_improve(&mut self, inst: Value) -> Option<Value> {
        self.round.trace.enter(Phase::Refine);
        if let Some(value) = self.reuse.replace(self.round, inst) {
            let is_new_cast = self.round.func[value].op == Op::BitCast && !self.graph.visited.contains(value);
            return is_new_cast.then_some(value);
        }
        let Round { engine, ref func, ref mut history, scope, .. } = *self.round;
        self.weights.update(func, inst);
        if !may_have_other_forms(engine, func, scope, inst) {
            return None;
        }
        let novelty = history.novelty(func, inst);
        let new = if novelty == Novelty::Nothing { None } else { self.search(inst, novelty) };
        if !self.round.func.is_placed(inst) || !self.round.history.awaits_costly_rules(inst) {
            return new;
        }
        // In a large function only conditions repay the costly rules.
        if !scope.is_small && self.round.func[inst].ty.int_width() != Some(1) {
            return new;
        }
        self.earn(LOAN);
        let offers = self
            .offers(inst, |site, trace| site.native_offers(engine.natives.costly(site.func[inst].op), trace));
        if offers.is_empty() { new } else { new.or(self.improve(inst, &offers)) }
    }

    fn search(&mut self, inst: Value, novelty: Novelty) -> Option<Value> {
        let (engine, op) = (self.round.engine, self.round.func[inst].op);
        self.earn(LOAN + share_of(self.round.func, inst));
        let outline = if self.round.scope.is_small { None } else { silhouette(self.round.func, inst) };
        let is_fruitless = outline.is_some_and(|known| self.round.history.fruitless.contains(&known));
        // Facts may still make a refinement apply.
        if is_fruitless && is_address(op) && !engine.asks_about_addresses {
            return None;
        }
        let (node, has_alternative) =
            if is_fruitless { (None, false) } else { self.identities(inst, novelty) };
        let is_constant = self.graph.lifted(inst).is_some_and(|class| self.graph[class].constant.is_some());
        let offers = if is_constant { Vec::new() } else { self.refinements(inst) };
        let new = if has_alternative || !offers.is_empty() { self.improve(inst, &offers) } else { None };
        if self.round.func.is_placed(inst) {
            if let Some(node) = node {
                self.graph.admit(inst, node);
            }
            let history = &mut *self.round.history;
            if novelty == Novelty::Form
                && !history.refused.contains(inst)
                && self.simplifier.spent(&self.graph).is_none()
            {
                history.fruitless.extend(outline);
            }
            let is_real = self.round.func[inst].flags.contains(Flags::REASSOC);
            if engine.searches()
                && self.site(inst).may_match(if is_real { &engine.real } else { &engine.growing })
            {
                self.seeds.push(inst);
            }
        }
        new
    }

    /// The node of `inst` if it is lifted now, and whether the identities give it another form.
    fn identities(&mut self, inst: Value, novelty: Novelty) -> (Option<Id>, bool) {
        let (op, is_made, progress) =
            (self.round.func[inst].op, self.graph.visited.contains(inst), self.graph.progress());
        if novelty == Novelty::Form && op == Op::Phi {
            self.changed_phis.insert(inst);
        }
        // What no identity is about is lifted only as an operand. That holds of all addresses.
        let may_wait = is_made
            || is_address(op)
            || novelty == Novelty::Flags && !self.round.history.refused.contains(inst)
            || self.is_bare(inst);
        let node = if may_wait { None } else { self.graph.lift(self.round.func, inst) };
        self.simplifier.search_instruction(&mut self.graph, self.round.func, &mut self.round.trace, inst);
        // What has just been made was the best of its class.
        let is_weighed = is_made && self.graph.progress() == progress;
        let class = self.graph.lifted(inst).map(|node| &self.graph[node]);
        let is_field = self.round.func.operation(inst).0 != op;
        (
            node,
            is_field
                || !is_weighed
                    && class.is_some_and(|class| class.merged.is_some() || !class.members.is_empty()),
        )
    }

    /// What refinements offer `inst`, in one step or several.
    fn refinements(&mut self, inst: Value) -> Vec<Offer> {
        let (engine, mut offered) = (self.round.engine, std::mem::take(&mut self.round.history.offered));
        let (may_chain, mut matches) = (engine.searches() && self.simplifier.spent(&self.graph).is_none(), 0);
        let offers = self.offers(inst, |site, trace| {
            let mut offers = site.native_offers(engine.natives.offering(site.func[inst].op), trace);
            let (plain, deferred) = site.offers(&engine.refinements, trace);
            offered.set(inst, !plain.is_empty());
            let is_chained = may_chain && (!plain.is_empty() || chain::has_other_forms(site, &offered));
            offers.extend(plain);
            if is_chained || deferred.is_some() {
                let depth = chain::depth(deferred.unwrap_or_default(), is_chained);
                offers.extend(chain::offers(site, &engine.refinements, depth, &offered, &mut matches, trace));
            }
            offers
        });
        self.round.history.offered = offered;
        self.simplifier.spend(matches);
        offers
    }

    /// Whether `inst` is a phi, or a cast or a canonical comparison of leaves, and fits no identity.
    fn is_bare(&mut self, inst: Value) -> bool {
        let (func, engine) = (&*self.round.func, self.round.engine);
        let is_leaf = |&value: &Value| !func[value].op.is_pure() && func[value].op != Op::Phi;
        let (operands, is_constant) = (func.operands(inst), |value| func.constant(value).is_some());
        let is_plain = match (func[inst].op, operands) {
            (Op::ICmp(predicate), &[a, b]) => {
                !is_constant(a)
                    && func[a].ty.int_width() != Some(1)
                    && (predicate.is_equality() || !is_constant(b))
                    && operands.iter().all(is_leaf)
            }
            (Op::ZExt | Op::SExt | Op::Trunc | Op::PtrToInt, &[from]) => !is_constant(from) && is_leaf(&from),
            (Op::Phi, &[first, ..]) => {
                let is_settled = |value: &Value| {
                    is_leaf(value) || !self.round.scope.is_small && func[*value].op != Op::Phi
                };
                !func[inst].ty.is_vector()
                    && operands.iter().any(|&other| other != first)
                    && operands.iter().all(is_settled)
            }
            _ => false,
        };
        let site = self.site(inst);
        is_plain && !site.may_match(&engine.simplifying) && !site.may_match(&engine.growing)
    }

    pub fn site(&mut self, inst: Value) -> Site<'_> {
        Site {
            func: self.round.func,
            scope: self.round.scope,
            inst,
            terms: &mut self.terms,
            facts: &mut self.facts,
            looks_at_uses: false,
        }
    }

    /// What `find` offers for `inst`, each with a simplified class.
    fn offers(&mut self, inst: Value, find: impl FnOnce(&mut Site, &mut Trace) -> Vec<Offer>) -> Vec<Offer> {
        let Walk { round: Round { func, scope, trace, .. }, graph, terms, facts, .. } = self;
        terms.clear();
        let offers = find(&mut Site { func, scope: *scope, inst, terms, facts, looks_at_uses: false }, trace);
        for offer in &offers {
            if terms.get(offer.item).is_some_and(|term| !is_address(term.op)) {
                lift_offer(graph, func, *scope, terms, offer.item);
                self.simplifier.run(graph, func, trace);
            }
        }
        offers
    }

    pub fn improve(&mut self, inst: Value, offers: &[Offer]) -> Option<Value> {
        let forms = self.graph.lifted(inst).map_or(0, |class| self.graph.nodes(class).len());
        self.simplifier.spend(MATCHES_PER_FORM * (forms + offers.len()));
        let chosen = self.improver().improve(inst, offers)?;
        self.make(&chosen)
    }

    /// Returns the new instruction, if one takes the place of the first that is switched.
    pub fn make(&mut self, chosen: &Move) -> Option<Value> {
        let is_light = chosen.switches.iter().all(|&(old, _)| self.weights.is_light(self.round.func, old));
        self.round.trace.is_term_light = is_light;
        let made = lower(self.round, &mut self.graph, &self.terms, chosen);
        self.round.trace.is_term_light = true;
        for &(_, inst) in &made {
            self.graph.visited.insert(inst);
            self.weights.update(self.round.func, inst);
        }
        let &(_, first) = chosen.switches.first()?;
        made.iter().find(|&&(item, _)| item == first).map(|&(_, inst)| inst)
    }

    pub fn improver(&mut self) -> Improver<'_, 'a> {
        let Walk { round, graph, weights, terms, reserve, .. } = self;
        Improver { round, graph, weights, terms, reserve }
    }
}

/// For how many instructions one counts. A wide phi is many.
pub fn share_of(func: &Function, inst: Value) -> usize {
    1 + func.operands(inst).len() / 4
}

fn is_address(op: Op) -> bool {
    matches!(op, Op::Gep(_))
}

/// Whether rules can be about this instruction. A store may be better off at another type.
fn may_have_other_forms(engine: &Engine, func: &Function, scope: Scope, inst: Value) -> bool {
    match func[inst].op {
        Op::Store => {
            matches!(func[func.operands(inst)[0]].op, Op::BitCast | Op::Phi)
                && is_retypable(func, scope.cx, inst)
        }
        Op::Call => engine.rewrites_calls && is_mathematical(func, scope, inst),
        // `x86_amx` has no constants, not even poison, and some target types are no different.
        op => (op.is_pure() || op == Op::Phi) && !matches!(func[inst].ty.kind(), TypeKind::Other(_)),
    }
}
