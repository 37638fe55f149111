//! Blocks that do the same and go on to the same places become one.
//!
//! Successors are hashed before their predecessors, so one pass merges whole tails, branches and
//! landing pads included.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashMap, FxHasher};

use super::likeness::{are_alike, hash_shape};
use super::sweep::Sweep;
use crate::edit::{self, Arrivals, Row};
use crate::ir::{Block, Change, EntitySet, Function, Value, Work};
use crate::passes::shape::is_local;

/// Up to this many edges, a phi is searched sooner than tabulated.
const FEW_EDGES: usize = 2 * Work::FEW;

#[derive(Default)]
struct Twins {
    /// For each block that goes, the twin that stays.
    kept: FxHashMap<Block, Block>,
    tables: FxHashMap<Block, Arrivals>,
}

/// No two blocks were twins in the revision `since`.
pub fn merge(sweep: &mut Sweep, since: u64) -> bool {
    let order = &sweep.dom.reverse_postorder()[1..];
    let mut changed = EntitySet::with_capacity(sweep.func.block_bound());
    for &block in order.iter().filter(|&&block| sweep.func.block_revision(block) > since) {
        changed.extend(sweep.func.successors(block).iter().copied().chain([block]));
    }
    let mut twins = Twins::default();
    let mut by_hash = FxHashMap::with_capacity_and_hasher(order.len() / 2, Default::default());
    let (mut pairs, mut shared) = (Vec::new(), EntitySet::default());
    for &block in order.iter().rev() {
        let func = &*sweep.func;
        let is_shared = |&to: &Block| func.predecessors(to).len() > 1 || shared.contains(to);
        let successors = func.successors(block);
        let is_known = !successors.is_empty()
            && !successors.iter().any(|&to| changed.contains(to) || shared.contains(to));
        if is_known || !successors.iter().all(is_shared) || !is_candidate(func, block) {
            continue;
        }
        let twin = *by_hash.entry(twins.hash(func, block)).or_insert(block);
        if twin != block && twins.are_twins(sweep, twin, block) {
            twins.kept.insert(block, twin);
            pairs.push((block, twin));
            // Its one predecessor may have been passed over, but can have a twin now.
            if let &[above] = func.predecessors(twin)
                && shared.insert(twin)
                && sweep.dom.rank(above) > sweep.dom.rank(block)
                && is_candidate(func, above)
            {
                by_hash.entry(twins.hash(func, above)).or_insert(above);
            }
            shared.insert(block);
        }
    }
    for &(block, twin) in &pairs {
        for (kept, other) in sweep.func.insts(twin).zip(sweep.func.insts(block)).collect::<Vec<_>>() {
            edit::weaken(sweep.func, kept, Change::Merged(other));
        }
    }
    // Twins may lead to twins, so all go in one step.
    if let Some(&(_, twin)) = pairs.first() {
        sweep.note("simplifycfg/merge-twins", twin);
        edit::retarget_all(sweep.func, |block| twins.kept(block));
    }
    !pairs.is_empty()
}

fn is_candidate(func: &Function, block: Block) -> bool {
    !func[block].address_taken && func.phis(block).next().is_none()
}

impl Twins {
    fn kept(&self, block: Block) -> Block {
        self.kept.get(&block).copied().unwrap_or(block)
    }

    fn row(&mut self, func: &Function, from: Block, to: Block) -> Row {
        if func.predecessors(to).len() <= FEW_EDGES {
            return edit::values_from(func, from, to);
        }
        self.tables
            .entry(to)
            .or_insert_with(|| Arrivals::new(func, to))
            .get(from)
            .expect("it is an edge")
            .into()
    }

    fn hash(&mut self, func: &Function, block: Block) -> u64 {
        let mut hasher = FxHasher::default();
        let outside = |&value: &Value| (func.block_of(value) != Some(block)).then_some(value);
        for inst in func.insts(block) {
            hash_shape(func, inst, &mut hasher);
            func.operands(inst).iter().for_each(|operand| outside(operand).hash(&mut hasher));
        }
        for &to in func.successors(block) {
            self.kept(to).hash(&mut hasher);
            self.row(func, block, to).iter().for_each(|value| outside(value).hash(&mut hasher));
        }
        hasher.finish()
    }

    fn are_twins(&mut self, sweep: &Sweep, a: Block, b: Block) -> bool {
        let func = &*sweep.func;
        let counterpart: FxHashMap<Value, Value> = func.insts(a).zip(func.insts(b)).collect();
        let correspond =
            |x: &[Value], y: &[Value]| x.iter().map(|value| counterpart.get(value).unwrap_or(value)).eq(y);
        let is_same = |(x, y): (Value, Value)| {
            are_alike(func, sweep.cx, x, y)
                && correspond(func.operands(x), func.operands(y))
                && is_local(func, x, a)
                && is_local(func, y, b)
        };
        // A loop's guard and its latch often look alike. As one, they would undo its rotation.
        let leads_the_same_way = |(&x, &y): (&Block, &Block)| {
            self.kept(x) == self.kept(y)
                && sweep.is_back_edge(a, x) == sweep.is_back_edge(b, y)
                && correspond(&self.row(func, a, x), &self.row(func, b, y))
        };
        func.insts(a).zip(func.insts(b)).all(is_same)
            && func.successors(a).len() == func.successors(b).len()
            && func.successors(a).iter().zip(func.successors(b)).all(leads_the_same_way)
    }
}
