//! Saturation, in iterations: match all growing rules, apply all, simplify what is new, rebuild.
//!
//! A rule that matches too often is banned, for longer each time, as in egg's `BackoffScheduler`. So
//! the rules that feed on their own results cannot take the whole budget from the others.

use egg::Id;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::graph::Graph;
use super::graph::language::Node;
use super::lift::Lifted;
use super::linear::Ring;
use super::pattern::{Candidate, Index, Instance, Match, Matcher, Pattern};
use super::record::{Iteration, Limit, Saturation, Stop};
use super::round::Round;
use super::simplify::Simplifier;
use super::trace::{Phase, Trace};
use crate::ir::{Constant, Context, Function, Int, Op};

/// Rules that never stop growing a term add few nodes each time, and each iteration searches them all.
const MAX_ITERATIONS: usize = 32;
/// At first, one rule may have a match for every so many nodes of the budget. A match adds a few, so more
/// could spend it in one iteration.
const NODES_PER_MATCH: usize = 4;

pub fn saturate(round: &mut Round, lifted: &mut Lifted) -> Saturation {
    round.trace.enter(Phase::Saturate);
    let (Round { engine, func, scope, trace, .. }, graph) = (round, &mut lifted.graph);
    let rules = if graph.is_real() { &engine.real } else { &engine.growing };
    let mut simplifier = Simplifier::new(engine, *scope, lifted.limits);
    let mut backoff = Backoff::new(lifted.limits.nodes / NODES_PER_MATCH);
    let (mut iterations, mut is_experiment) = (Vec::new(), false);
    simplifier.settle(graph, func, trace);
    let stop = loop {
        let before = graph.progress();
        let mut matches = match_all(graph, rules, &backoff, trace);
        simplifier.spend(matches.len());
        is_experiment |= matches.iter().any(|found| engine.experiments.contains(&found.pattern.rule));
        backoff.ban_excess(&mut matches);
        for found in matches {
            if graph.size() <= lifted.limits.nodes {
                found.apply(graph, scope.cx, trace);
            }
        }
        simplifier.settle(graph, func, trace);
        let (nodes, classes) = graph.census();
        iterations.push(Iteration { nodes, classes, banned: backoff.banned().collect() });
        let is_idle = graph.progress() == before;
        match simplifier.spent(graph) {
            _ if is_idle && backoff.banned().next().is_none() => break Stop::Saturated,
            Some(Limit::Nodes) => break Stop::Nodes,
            Some(Limit::Matches) => break Stop::Matches,
            None if iterations.len() == MAX_ITERATIONS => break Stop::Iterations,
            None => backoff.advance(is_idle),
        }
    };
    if is_experiment && stop != Stop::Saturated {
        trace.note_limit(simplifier.spent(graph));
    }
    if graph.is_real() {
        round_constants(graph, func);
    }
    Saturation { iterations, stop }
}

/// Over the reals a constant is an unknown, since arithmetic on it rounds and two bracketings may disagree.
/// Now that nothing more is merged, each class of constants alone gets the value of its oldest bracketing.
fn round_constants(graph: &mut Graph, func: &mut Function) {
    let nodes: Vec<Node> = graph.live_nodes().into_iter().cloned().collect();
    for node in nodes {
        let number =
            |class: Id| graph[class].members.iter().find_map(|&member| func.constant(member)?.as_bits());
        let numbers: Option<Vec<Int>> = node.operands.iter().map(|&operand| number(operand)).collect();
        let (Some(ring), Some(op), Some(numbers), None) =
            (Ring::of(Op::FAdd, node.ty), node.op(), numbers, number(node.id))
        else {
            continue;
        };
        let rounded = match (op, &numbers[..]) {
            (Op::FAdd, &[a, b]) => ring.add(a, b),
            (Op::FSub, &[a, b]) => ring.add(a, ring.opposite(b)),
            (Op::FMul, &[a, b]) => ring.multiply(a, b),
            (Op::FNeg, &[a]) => Some(ring.opposite(a)),
            _ => None,
        };
        graph[node.id].members.extend(rounded.map(|bits| func.intern(Constant::bits(node.ty, bits))));
    }
}

struct Found<'a> {
    pattern: &'a Pattern,
    node: Id,
    bindings: Match<Id>,
}

/// The oldest nodes come first, so that a budget which ends mid-way is spent nearest to the input.
fn match_all<'a>(graph: &Graph, rules: &'a Index, backoff: &Backoff, trace: &mut Trace) -> Vec<Found<'a>> {
    let (mut all, mut matches) = (Vec::new(), Vec::new());
    for node in graph.live_nodes() {
        let Some(root) = graph.application(node) else { continue };
        for candidate @ Candidate { pattern, .. } in rules.candidates(graph, root) {
            if !backoff.is_banned(pattern.rule) {
                trace.time(pattern.rule, || Matcher::search(graph, candidate, root, &mut matches));
                all.extend(matches.drain(..).map(|bindings| Found { pattern, node: node.id, bindings }));
            }
        }
    }
    all
}

impl Found<'_> {
    fn apply(self, graph: &mut Graph, cx: &Context, trace: &mut Trace) {
        let Found { pattern, node, bindings } = self;
        let class = Instance::new(graph, cx, pattern, &bindings).result();
        trace.count_match(pattern.rule, class.is_some());
        if let Some(class) = class.filter(|&class| !graph.same(node, class)) {
            graph.merge(node, class, trace.justify(Some(pattern.rule), node, class, bindings.premises));
        }
    }
}

struct Backoff {
    /// The matches that a rule may have in one iteration. It doubles with each of the rule's bans.
    threshold: usize,
    bans: IndexMap<usize, Ban, FxBuildHasher>,
}

#[derive(Default)]
struct Ban {
    times: u32,
    /// For how many more iterations.
    left: usize,
}

impl Backoff {
    fn new(threshold: usize) -> Backoff {
        Backoff { threshold: threshold.max(1), bans: IndexMap::default() }
    }

    fn is_banned(&self, rule: usize) -> bool {
        self.bans.get(&rule).is_some_and(|ban| ban.left > 0)
    }

    fn banned(&self) -> impl Iterator<Item = usize> {
        self.bans.keys().copied().filter(|&rule| self.is_banned(rule))
    }

    /// Bans the rules that have too many of these matches, and drops those matches.
    fn ban_excess(&mut self, matches: &mut Vec<Found>) {
        let mut counts = IndexMap::<usize, usize, FxBuildHasher>::default();
        matches.iter().for_each(|found| *counts.entry(found.pattern.rule).or_default() += 1);
        for (rule, count) in counts {
            let times = self.bans.get(&rule).map_or(0, |ban| ban.times);
            if count >> times > self.threshold {
                self.bans.insert(rule, Ban { times: times + 1, left: 1 + (1 << times) });
            }
        }
        matches.retain(|found| !self.is_banned(found.pattern.rule));
    }

    /// If the other rules are idle there is nothing to wait for, and all bans end.
    fn advance(&mut self, is_idle: bool) {
        self.bans
            .values_mut()
            .for_each(|ban| ban.left = if is_idle { 0 } else { ban.left.saturating_sub(1) });
    }
}
