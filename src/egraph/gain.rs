//! What a set of switches does to the function's measure.
//!
//! The measure is the sum of the instructions' scores and then the multiset of their weights. Every
//! switch lowers it, so no sequence of switches is endless, whatever the rules are.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::scope::Scope;
use super::score::{REAL_GAIN, Score, of_cost};
use super::terms::{Draft, Item, Switch};
use crate::analysis::effects;
use crate::cost::Operand;
use crate::ir::{Function, Op, Type, Value, Work};

/// The heaviest term that egg is asked to explain. It recurses over a term, which is no deeper than it is heavy.
const MAX_EXPLAINED: u64 = 2000;

pub type Values = SmallVec<[Value; 8]>;

/// What keeping each of a few values costs, with those of its operands that are among them.
#[derive(Default)]
pub struct Upkeep(SmallVec<[(Value, Score); 4]>);

/// The size of each value's expression, written out as a tree over phis, loads and other leaves.
///
/// A switch to a lighter term adds only lighter instructions, and makes no user heavier.
pub struct Weights(SecondaryMap<Value, u64>);

impl Weights {
    pub fn new(func: &Function) -> Weights {
        let mut weights = SecondaryMap::new();
        weights.resize(func.value_bound());
        Weights(weights)
    }

    pub fn of(&self, func: &Function, value: Value) -> u64 {
        if let Op::Constant(_) = func[value].op { 0 } else { self.0[value].max(1) }
    }

    /// Whether egg can explain it.
    pub fn is_light(&self, func: &Function, value: Value) -> bool {
        self.of(func, value) <= MAX_EXPLAINED
    }

    #[inline]
    pub fn update(&mut self, func: &Function, inst: Value) {
        if func[inst].op.is_pure() {
            let operands = func.operands(inst).iter().map(|&operand| self.of(func, operand));
            self.0[inst] = operands.fold(1, u64::saturating_add);
        }
    }

    /// A term's depth is bounded, by the chooser or by the rule that it comes from.
    pub fn of_item(&self, draft: Draft, item: Item) -> u64 {
        let Some(term) = draft.terms.get(item) else { return self.of(draft.func, draft.place(item)) };
        let is_leaf =
            |&operand: &Item| draft.constant(operand).is_some() || matches!(operand, Item::Value(_));
        if draft.is_constant(item) {
            return 0;
        } else if term.operands.iter().all(is_leaf) {
            return term
                .operands
                .iter()
                .fold(1, |sum, &operand| sum.saturating_add(self.of_item(draft, operand)));
        }
        let mut weights = FxHashMap::default();
        let of = |weights: &FxHashMap<Item, u64>, item| match item {
            Item::Value(value) => self.of(draft.func, value),
            Item::Term(_) => weights.get(&item).copied().unwrap_or(1),
        };
        for term in draft.terms.reachable([item]) {
            let mut sum = 1u64;
            for operand in draft.operands(term) {
                sum = sum.saturating_add(of(&weights, operand));
            }
            weights.insert(term, if draft.is_constant(term) { 0 } else { sum });
        }
        of(&weights, item)
    }
}

/// The instructions that die with `roots`, users before operands, up to about `limit` besides them.
pub fn dying(func: &Function, scope: Scope, roots: Values, mut spared: Values, limit: usize) -> Values {
    let mut dead = roots;
    dead.iter().for_each(|&root| spared.push(root));
    spared.sort_unstable();
    let (limit, mut lost_uses) = (limit + dead.len(), FxHashMap::<Value, usize>::default());
    let mut next = 0;
    while next < dead.len() && dead.len() < limit {
        for &operand in func.operands(dead[next]) {
            if !func.is_placed(operand) || spared.binary_search(&operand).is_ok() {
                continue;
            }
            let uses = func.use_count(operand);
            let lost = 1 + lost_uses.get(&operand).unwrap_or(&0);
            if lost < uses {
                lost_uses.insert(operand, lost);
            } else if effects::is_removable(func, scope.cx, operand) {
                dead.push(operand);
            }
        }
        next += 1;
    }
    dead
}

impl Upkeep {
    /// Users come before their operands in `dead`.
    pub fn new(func: &Function, scope: Scope, dead: &[Value]) -> Upkeep {
        let mut costs = Upkeep::default();
        for &inst in dead.iter().rev() {
            let operands = func.operands(inst).iter().map(|&operand| costs.of(operand));
            costs.0.push((inst, operands.fold(scope.score(func, inst), Score::saturating_add)));
        }
        costs
    }

    pub fn of(&self, value: Value) -> Score {
        self.0.iter().find(|known| known.0 == value).map_or(0, |known| known.1)
    }
}

/// By how much the score falls, at least, if the switches are made and `dropped` goes with them.
pub fn gain(draft: Draft, switches: &[Switch], dropped: &[Value]) -> Score {
    let (dead, terms) = exchange(draft, switches, dropped);
    dead.iter().map(|&inst| draft.scope.score(draft.func, inst)).sum::<Score>()
        - terms.iter().map(|&term| draft.score(term)).sum::<Score>()
        + switches.iter().map(|&switch| gain_of_users(draft, switch, &dead)).sum::<Score>()
}

/// A user may take one instruction as an addressing mode, say, and not its replacement. To reuse a value or a
/// constant makes no instruction, and is never refused for this.
fn gain_of_users(draft: Draft, (old, new): Switch, dead: &[Value]) -> Score {
    let Draft { func, scope, .. } = draft;
    if !scope.model.minds_operands() || matches!(new, Item::Value(_)) || draft.is_constant(new) {
        return 0;
    }
    let see = |value| if value == old { draft.as_operand(new) } else { Operand::of(func, value) };
    let saving = |user: Value| {
        // `split-branches` will have a branch test each part of such logic.
        let is_logic =
            func[user].ty == Type::bool() && matches!(func[user].op, Op::And | Op::Or | Op::Select);
        if is_logic && func.users(user).all(|next| func[next].op == Op::Br) {
            let [before, after] =
                [Operand::of(func, old), see(old)].map(|part| scope.model.as_condition(part));
            return of_cost(scope.cost_at(func, before, user)) - of_cost(scope.cost_at(func, after, user));
        }
        let prices =
            [scope.model.of(func, scope.cx, user), scope.model.with_operands(func, scope.cx, user, see)];
        let [before, after] = prices.map(|price| of_cost(scope.cost_at(func, price, user)));
        before - after
    };
    // A wide phi or call would be read again for each of its operands.
    let users =
        func.users(old).filter(|user| !dead.contains(user) && func.operands(*user).len() <= Work::FEW);
    if see(old) == Operand::of(func, old) { 0 } else { users.map(saving).sum() }
}

/// Whether some block would be reached at a higher cost than before. Work that has left a loop is no burden.
pub fn burdens_a_path(draft: Draft, switches: &[Switch]) -> bool {
    let Draft { func, scope, .. } = draft;
    let (dead, mut terms) = exchange(draft, switches, &[]);
    let depth = switches.first().map_or(0, |&(old, _)| scope.depth(func, old));
    terms.retain(|&mut term| draft.score(term) > 0 && scope.depth(func, draft.place(term)) >= depth);
    for &term in &terms {
        let Some(block) = func.block_of(draft.place(term)) else { continue };
        let is_on_way =
            |place: Value| func.block_of(place).is_some_and(|home| scope.dom.dominates(home, block));
        let before: Score =
            dead.iter().filter(|&&inst| is_on_way(inst)).map(|&inst| scope.score(func, inst)).sum();
        let after: Score =
            terms.iter().filter(|&&term| is_on_way(draft.place(term))).map(|&term| draft.score(term)).sum();
        if after - before >= REAL_GAIN {
            return true;
        }
    }
    false
}

/// The instructions that die, and the terms that are made.
fn exchange(draft: Draft, switches: &[Switch], dropped: &[Value]) -> (Values, SmallVec<[Item; 8]>) {
    let Draft { func, scope, .. } = draft;
    let terms = draft.terms.reachable(switches.iter().map(|&(_, new)| new));
    let (mut roots, mut spared) = (Values::from_slice(dropped), Values::new());
    let mut spare = |item: &Item| {
        if let Item::Value(value) = *item {
            spared.push(value)
        }
    };
    for term in terms.iter().filter_map(|&term| draft.terms.get(term)) {
        term.operands.iter().for_each(&mut spare);
    }
    for (old, new) in switches {
        roots.push(*old);
        spare(new);
    }
    // The more a move makes, the more must be seen to die before it pays.
    (dying(func, scope, roots, spared, Work::NEAR + 4 * terms.len()), terms)
}
