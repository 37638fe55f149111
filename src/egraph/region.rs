//! Regions: the parts of the pure dataflow that are searched as one.
//!
//! A region grows from an instruction that a growing rule may match. It takes in what is connected to
//! that, and then the terms that share two of its leaves, since those may come to share more.

use std::hash::{Hash, Hasher};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};

use super::budget::Level;
use super::graph::values::has_latitude;
use super::pattern::is_ring_operator;
use super::prospects::Prospects;
use super::round::Round;
use crate::analysis::loops::Loop;
use crate::analysis::promises::has_promises;
use crate::ir::{Constant, EntitySet, Flags, Function, Op, TypeKind, Value, Work};

/// Beyond this many instructions, the node budget is spent before any of them is regrouped twice.
const MAX_MEMBERS: usize = Work::NEAR;
/// A region gets the budget of up to so many instructions for each of its own. It can have more than one,
/// since most instructions are in no region.
const MAX_SHARES_PER_MEMBER: usize = 3;
/// The same in all, which is the full budget of twelve members. It bounds the time of any one search.
pub const MAX_SHARES: usize = 36;
/// A brief search has room for one or two steps of regrouping, which find nearly all that real code holds.
const BRIEF_SHARES: usize = 6;
/// How many users of one value are looked at. Each may start the search of a component, and a region has room
/// for few.
const MAX_USERS: usize = 2 * Work::FEW;

type ValueSet = IndexSet<Value, FxBuildHasher>;

/// Instructions of one loop level, each after its operands.
pub struct Region {
    pub members: Vec<Value>,
    /// The fast-math flags of every member, if these allow regrouping. Otherwise the region is exact.
    pub licence: Flags,
    /// For how many instructions it gets the budget.
    pub shares: usize,
}

/// The regions around these instructions in which a search can pay. No two share a member.
/// The cheap ones come first, so that a costly search in vain does not starve them.
pub fn around(round: &Round, seeds: Vec<Value>) -> Vec<Region> {
    let (mut taken, mut regions) = (EntitySet::default(), Vec::new());
    for seed in seeds {
        let Some(block) = round.func.block_of(seed) else { continue };
        let licence = licence_of(round.func, seed);
        let eligible =
            Eligible { round, taken: &taken, licence, level: round.scope.loops(round.func).innermost(block) };
        if !eligible.admits(seed) {
            continue;
        }
        let mut members: Vec<Value> =
            eligible.with_neighbours(eligible.component(seed)).into_iter().collect();
        members.sort_by_key(|&member| round.scope.order(round.func, member));
        taken.extend(members.iter().copied());
        let shares = shares(round, &members, licence);
        if shares > 0 {
            regions.push(Region { members, licence, shares });
        }
    }
    regions.sort_by_key(|region| region.shares);
    regions
}

/// The instructions that a rule may regroup with one of their operands.
pub fn all_seeds(Round { engine, func, .. }: &Round) -> Vec<Value> {
    let is_regrouped = |&value: &Value| engine.regroups(func[value].op, licence_of(func, value));
    func.all_insts()
        .filter(|inst| is_regrouped(inst) && func.operands(*inst).iter().any(is_regrouped))
        .collect()
}

impl Region {
    pub fn contains(&self, value: Value) -> bool {
        self.members.contains(&value)
    }

    /// Whether something outside the region uses this member.
    pub fn is_root(&self, func: &Function, member: Value) -> bool {
        func.users(member).any(|user| !self.contains(user))
    }

    /// Whether it takes a value that no rule, but only the walk, can find equal to another.
    pub fn has_unsettled_leaf(&self, func: &Function) -> bool {
        let mut operands = self.members.iter().flat_map(|&member| func.operands(member));
        operands.any(|&leaf| matches!(func[leaf].op, Op::Load | Op::Phi))
    }

    /// A hash of all that a search looks at, whatever the leaves are.
    pub fn shape(&self, round: &Round) -> u64 {
        let (func, mut hasher, mut values) = (&*round.func, FxHasher::default(), ValueSet::default());
        (self.licence, round.scope.depth(func, self.members[0])).hash(&mut hasher);
        for &member in &self.members {
            (func[member].op.index(), self.is_root(func, member)).hash(&mut hasher);
            if let Op::ICmp(predicate) = func[member].op {
                predicate.hash(&mut hasher);
            }
            for &value in func.operands(member).iter().chain([&member]) {
                let (number, width) = (values.insert_full(value).0, func[value].ty.int_width());
                let bits = func.constant(value).and_then(Constant::as_bits);
                (number, width, bits, round.scope.depth(func, value)).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// For how many instructions a region gets the budget. Constants meet in a few steps. It is repeated leaves that take long.
fn shares(round: &Round, members: &[Value], licence: Flags) -> usize {
    let (level, mut regrouped) = (round.engine.budget.level, members.to_vec());
    regrouped.retain(|&member| round.engine.regroups(round.func[member].op, licence));
    let prospects = Prospects::of(round.func, round.scope, &regrouped);
    if !round.scope.searches_at_length(round.engine.budget) {
        let is_worth_it = prospects.meet || prospects.leave_loop && level == Level::O2;
        return if is_worth_it { BRIEF_SHARES.min(regrouped.len()) } else { 0 };
    }
    let each = match level {
        Level::O1 => 0,
        Level::O3 => MAX_SHARES_PER_MEMBER,
        Level::O2 if prospects.repeats == 0 => usize::from(prospects.gathered > 1),
        Level::O2 | Level::Os | Level::Oz => MAX_SHARES_PER_MEMBER.min(prospects.repeats),
    };
    MAX_SHARES.min(each * regrouped.len())
}

/// The instructions that may join one region.
struct Eligible<'a> {
    round: &'a Round<'a>,
    taken: &'a EntitySet<Value>,
    licence: Flags,
    level: Option<Loop>,
}

impl Eligible<'_> {
    fn admits(&self, value: Value) -> bool {
        let (func, data) = (&*self.round.func, &self.round.func[value]);
        let is_exact = !has_latitude(data.op, data.flags);
        let holds_undef = |&operand: &Value| func.constant(operand).is_some_and(Constant::holds_undef);
        data.op.is_lanewise()
            && !self.taken.contains(value)
            && (if self.licence.is_empty() { is_exact } else { licence_of(func, value) == self.licence })
            && func
                .block_of(value)
                .is_some_and(|block| self.round.scope.loops(func).innermost(block) == self.level)
            && !matches!(data.ty.kind(), TypeKind::Other(_))
            && !has_promises(func, value)
            && !func.operands(value).iter().any(holds_undef)
    }

    fn is_regrouped(&self, member: Value) -> bool {
        self.round.engine.regroups(self.round.func[member].op, self.licence)
    }

    /// What is connected to `seed` through operators that rules regroup, and one more layer, in which
    /// other rules may then find something.
    fn component(&self, seed: Value) -> ValueSet {
        let (func, mut members, mut next) = (&*self.round.func, ValueSet::from_iter([seed]), 0);
        while let Some(&member) = members.get_index(next) {
            next += 1;
            if self.is_regrouped(member) {
                for other in func.operands(member).iter().copied().chain(func.users(member).take(MAX_USERS)) {
                    if members.len() < MAX_MEMBERS && self.admits(other) {
                        members.insert(other);
                    }
                }
            }
        }
        members
    }

    /// Adds the components that share two leaves with those that are there.
    fn with_neighbours(&self, mut members: ValueSet) -> ValueSet {
        let func = &*self.round.func;
        let (mut leaves, mut tried, mut next) = (self.leaves(&members), members.clone(), 0);
        while let Some(&leaf) = leaves.get_index(next) {
            next += 1;
            if func.constant(leaf).is_some() {
                continue;
            }
            for user in func.users(leaf).take(MAX_USERS) {
                if members.len() == MAX_MEMBERS
                    || tried.contains(&user)
                    || !self.is_regrouped(user)
                    || !self.admits(user)
                {
                    continue;
                }
                let other = self.component(user);
                let theirs = self.leaves(&other);
                tried.extend(&other);
                if theirs.intersection(&leaves).count() > 1 && members.len() + other.len() <= MAX_MEMBERS {
                    members.extend(other);
                    leaves.extend(theirs);
                }
            }
        }
        members
    }

    fn leaves(&self, members: &ValueSet) -> ValueSet {
        let regrouped = members.iter().filter(|&&member| self.is_regrouped(member));
        let operands = regrouped.flat_map(|&member| self.round.func.operands(member)).copied();
        operands.filter(|operand| !members.contains(operand)).collect()
    }
}

fn licence_of(func: &Function, value: Value) -> Flags {
    let data = &func[value];
    if is_ring_operator(data.op) && data.flags.contains(Flags::REASSOC) { data.flags } else { Flags::empty() }
}
