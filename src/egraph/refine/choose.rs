//! Finds a cheap term for a class at a place, over the values that are available there.
//!
//! A value that is needed anyway is free. One that only the replaced instruction keeps alive costs
//! what keeping it costs. These are estimates: `gain` then counts exactly.

use egg::Id;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::egraph::gain::{Upkeep, Weights};
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::{Head, Node};
use crate::egraph::scope::Scope;
use crate::egraph::score::Score;
use crate::egraph::terms::{Draft, Item, Items, Term, Terms};
use crate::ir::{Block, Flags, Function, Op, Value};

#[derive(Clone, Copy)]
pub struct Choice {
    pub item: Item,
    /// Without the new phis, which are paid for once however many terms use them.
    pub cost: Score,
    /// How many operands of those phis are not there yet.
    missing: usize,
    weight: u64,
}

/// The phis to do without.
#[derive(Clone, Copy, Default)]
pub enum Banned<'a> {
    #[default]
    Nothing,
    One(Value),
    Web(&'a IndexSet<Value, FxBuildHasher>),
}

impl Banned<'_> {
    fn contains(self, value: &Value) -> bool {
        match self {
            Banned::Nothing => false,
            Banned::One(phi) => phi == *value,
            Banned::Web(web) => web.contains(value),
        }
    }
}

pub struct Chooser<'a> {
    func: &'a Function,
    graph: &'a Graph,
    scope: Scope<'a>,
    weights: &'a Weights,
    terms: &'a mut Terms,
    /// What keeping each value costs, where that is not nothing.
    pub upkeep: Upkeep,
    pub banned: Banned<'a>,
    /// The phis made so far, if making them is allowed.
    pub new_phis: Option<FxHashMap<Id, Choice>>,
    /// `None` also marks a class whose term is being sought, which breaks cycles.
    known: FxHashMap<(Id, Value), Option<Choice>>,
    /// The class and place that a term is sought for, which that term may not need.
    root: Option<(Id, Value)>,
    fuel: usize,
}

/// No new term is deeper. Rules build long sums as balanced trees.
const MAX_DEPTH: usize = 20;
/// Each place has terms of its own, so a web of phis could ask for each class many times.
const FUEL: usize = 20_000;

impl<'a> Chooser<'a> {
    pub fn new(
        func: &'a Function,
        graph: &'a Graph,
        scope: Scope<'a>,
        weights: &'a Weights,
        terms: &'a mut Terms,
    ) -> Self {
        let (upkeep, banned, known) = Default::default();
        Chooser {
            func,
            graph,
            scope,
            weights,
            terms,
            upkeep,
            banned,
            new_phis: None,
            known,
            root: None,
            fuel: FUEL,
        }
    }

    /// A choice for each member and each node of `class`, so that one that fails a check has a successor.
    pub fn alternatives(&mut self, class: Id, place: Value) -> SmallVec<[Choice; 4]> {
        if let Some(constant) = self.constant(class, place) {
            return [constant].into_iter().collect();
        }
        self.fuel = FUEL;
        self.root = Some((self.graph.find(class), place));
        let mut choices = SmallVec::new();
        // Each choice is priced over the whole function, so only the latest members are offered.
        self.members(class, place).take(3).for_each(|choice| choices.push(choice));
        for node in self.graph.nodes(class) {
            if let Some(choice) = self.build(node, place, 0) {
                choices.push(choice);
            }
        }
        self.root = None;
        choices
    }

    pub fn best_alternative(&mut self, class: Id, place: Value) -> Option<Choice> {
        self.alternatives(class, place).into_iter().min_by_key(Choice::rank)
    }

    /// Gives operands to the new phis that `roots` reach, and to those that these need in turn.
    pub fn complete(&mut self, roots: impl Iterator<Item = Item>) -> Option<()> {
        let (mut stack, mut seen): (Vec<Item>, _) = (roots.collect(), FxHashSet::default());
        while let Some(item) = stack.pop() {
            let Some(term) = self.terms.get(item) else { continue };
            if !seen.insert(item) {
                continue;
            }
            if term.op == Op::Phi {
                let (block, node) = (self.func.block_of(term.place)?, self.graph.node(term.node?));
                let edges = node.operands.iter().zip(self.func.predecessors(block));
                let operands =
                    edges.map(|(&class, &from)| self.on_edge(class, from, block)).collect::<Option<_>>()?;
                self.terms.get_mut(item)?.operands = operands;
            }
            stack.extend_from_slice(&self.terms.get(item)?.operands);
        }
        Some(())
    }

    fn on_edge(&mut self, class: Id, from: Block, to: Block) -> Option<Item> {
        let end = self.func.terminator(from);
        let is_result = self.graph.lifted(end).is_some_and(|result| self.graph.same(result, class));
        if is_result && self.func.targets(end)[0] == to {
            return Some(end.into());
        }
        self.fuel = FUEL;
        self.choose(class, end, 0).map(|choice| choice.item)
    }

    fn choose(&mut self, class: Id, place: Value, depth: usize) -> Option<Choice> {
        // An existing value was given its best form when its own turn came.
        let member = self.members(class, place).next();
        if member.is_some() && self.graph[class].constant.is_none() {
            return member;
        }
        if let Some(constant) = self.constant(class, place) {
            return Some(constant);
        }
        let key = (self.graph.find(class), place);
        if self.root == Some(key) || depth >= MAX_DEPTH {
            return None;
        }
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        self.fuel = self.fuel.checked_sub(1)?;
        self.known.insert(key, None);
        let choices = self.graph.nodes(class).iter().filter_map(|node| self.build(node, place, depth));
        let best = choices.min_by_key(Choice::rank);
        self.known.insert(key, best);
        best
    }

    fn constant(&mut self, class: Id, place: Value) -> Option<Choice> {
        let constant = self.graph.constant(class)?.clone();
        let item = self.terms.push_constant(constant, place, self.graph.constant_node(class));
        Some(Choice { item, cost: 0, missing: 0, weight: 0 })
    }

    fn members(&self, class: Id, place: Value) -> impl Iterator<Item = Choice> {
        let allowed =
            self.graph.available(self.func, class, place).filter(|member| !self.banned.contains(member));
        allowed.map(|member| Choice {
            item: member.into(),
            cost: self.upkeep.of(member),
            missing: 0,
            weight: self.weights.of(self.func, member),
        })
    }

    fn build(&mut self, node: &Node, place: Value, depth: usize) -> Option<Choice> {
        let (op, place) = match node.head {
            Head::Op(op) if !self.func[place].op.is_pad() => (op, place),
            Head::Access(access, _)
                if access == place || self.scope.dom.is_available(self.func, access, place) =>
            {
                (self.func[access].op, access)
            }
            Head::Phi(block) => return self.new_phi(node, block, place),
            _ => return None,
        };
        let call = self.call_for(node, place);
        let (op, classes) =
            if call.is_some() { (Op::field(1), call.as_slice()) } else { (op, &node.operands[..]) };
        let (mut cost, mut missing, mut weight, mut operands) = (0, 0, 1u64, Items::new());
        for &operand in classes {
            let choice = self.choose(operand, place, depth + 1)?;
            // An operand that is used twice is computed once.
            if !operands.contains(&choice.item) {
                (cost, missing) = (choice.cost.saturating_add(cost), missing + choice.missing);
            }
            weight = weight.saturating_add(choice.weight);
            operands.push(choice.item);
        }
        let mut term = Term { op, ty: node.ty, flags: Flags::empty(), operands, place, node: Some(node.id) };
        if depth > 0 {
            term.place = self.terms.hoisted(self.func, self.scope, &term);
        }
        let item = self.terms.spell(self.func, term);
        let draft = Draft { func: self.func, graph: self.graph, terms: self.terms, scope: self.scope };
        if op.checked().is_some() {
            cost = cost.saturating_add(draft.score(draft.operands(item)[0]));
        }
        Some(Choice { item, cost: draft.score(item).saturating_add(cost), missing, weight })
    }

    /// The class of a checked operation that has this overflow bit, and is computed by `place`.
    fn call_for(&self, node: &Node, place: Value) -> Option<Id> {
        let checked = node.op()?.checked()?;
        let call =
            self.graph.existing(checked, self.graph[node.operands[0]].ty.with_overflow(), &node.operands)?;
        self.members(call, place).next().map(|_| call)
    }

    /// Its operands wait for [`Self::complete`], so a web of any size needs no recursion.
    fn new_phi(&mut self, node: &Node, block: Block, place: Value) -> Option<Choice> {
        let (func, graph) = (self.func, self.graph);
        let made = self.new_phis.as_mut()?;
        if !self.scope.dom.dominates(block, func.block_of(place)?) {
            return None;
        }
        if let Some(&choice) = made.get(&graph.find(node.id)) {
            return (self.terms.get(choice.item)?.node == Some(node.id)).then_some(choice);
        }
        let is_banned_here =
            |member: &Value| self.banned.contains(member) && func.block_of(*member) == Some(block);
        if graph[node.id].members.iter().any(is_banned_here) {
            return None;
        }
        let is_missing =
            |&&operand: &&Id| graph[operand].constant.is_none() && graph[operand].members.is_empty();
        let missing = node.operands.iter().filter(is_missing).count();
        let (flags, operands, place) = (Flags::empty(), Items::new(), func.first(block)?);
        let item =
            self.terms.push(Term { op: Op::Phi, ty: node.ty, flags, operands, place, node: Some(node.id) });
        Some(*made.entry(graph.find(node.id)).or_insert(Choice { item, cost: 0, missing, weight: 1 }))
    }
}

impl Choice {
    fn rank(&self) -> (usize, Score, u64) {
        (self.missing, self.cost, self.weight)
    }
}
