//! SSA form for one slot that is only loaded and stored whole.
//!
//! Phis may be needed on the iterated dominance frontier of the stores, and are created where a load
//! reaches one. No step walks over the function, so the work follows the slot's own uses.
//!
//! Many slots that are all alive at one wide join would need a quadratic number of entries in phis.
//! So those beyond a slot's fair share cost fuel, and a slot that may need more than is left stays.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::debug::Variables;
use crate::analysis::dominators::Dominators;
use crate::analysis::{address, effects};
use crate::edit::{create_phi, fold_phi};
use crate::ir::{Block, Constant, Context, Function, Intrinsic, Op, Type, Value, Work};
use crate::passes::Fuel;

/// The entries of phis that each access of a slot pays for. Any constant keeps their number linear in the
/// input, and this one is several joins of the usual two edges.
const ENTRIES_PER_ACCESS: usize = 16;
/// Those that a unit of fuel pays for. It would pay for an instruction, which is as large as a few entries.
const ENTRIES_PER_FUEL: usize = 4;

type Frontiers = SecondaryMap<Block, SmallVec<[Block; 2]>>;

/// What one block does to the slot in hand.
#[derive(Clone, Copy, Default)]
struct BlockUse {
    is_definer: bool,
    last_write: Option<Value>,
    is_frontier: bool,
    phi: Option<Value>,
}

pub struct Promoter<'a> {
    cx: &'a Context,
    dom: &'a Dominators,
    pub variables: Variables,
    frontiers: Option<Frontiers>,
    sites: SecondaryMap<Block, BlockUse>,
    accesses: Vec<Value>,
    /// The blocks that write the slot or may need a phi.
    definers: Vec<Block>,
    /// From each place in the dominator tree's preorder on, the nearest of those that dominates it.
    nearest: Vec<(u32, Option<Block>)>,
    unfilled: Vec<Value>,
    phis: Vec<Value>,
}

impl<'a> Promoter<'a> {
    pub fn new(func: &Function, cx: &'a Context, dom: &'a Dominators) -> Promoter<'a> {
        let (frontiers, sites, accesses, definers, nearest, unfilled, phis) = Default::default();
        let variables = Variables::new(func, cx);
        Promoter { cx, dom, variables, frontiers, sites, accesses, definers, nearest, unfilled, phis }
    }

    /// Finds where the slot may need phis. Returns whether it can afford them.
    pub fn plan(&mut self, func: &Function, fuel: &mut Fuel, slot: Value) -> bool {
        let Promoter { cx, dom, .. } = *self;
        for block in self.definers.drain(..) {
            self.sites[block] = BlockUse::default();
        }
        let mut accesses: Vec<Value> = func.users(slot).collect();
        accesses.sort_unstable_by_key(|&inst| (dom.subtree(home(func, inst)).start, func.position(inst)));
        let mut needs_search = false;
        for &inst in &accesses {
            let block = home(func, inst);
            if func[inst].op == Op::Load {
                needs_search |= !self.sites[block].is_definer;
            } else if is_write(func, cx, slot, inst) {
                self.site(block).last_write = Some(inst);
            }
        }
        self.accesses = accesses;
        if !needs_search {
            return true;
        }
        let Some(entries) = self.add_frontiers(func) else { return false };
        self.index_definers();
        fuel.covers(fuel_for(entries, self.accesses.len()))
    }

    /// Carries out the plan. Other slots whose address it held may now be promoted too, and join `retries`.
    pub fn promote(&mut self, func: &mut Function, fuel: &mut Fuel, slot: Value, retries: &mut Vec<Value>) {
        let (accesses, older_phis) = (std::mem::take(&mut self.accesses), self.phis.len());
        let (cx, mut last_write) = (self.cx, None);
        for &inst in &accesses {
            let block = home(func, inst);
            if func[inst].op == Op::Load {
                let value = match last_write.filter(|&write| home(func, write) == block) {
                    Some(write) => written(func, slot, Some(write)),
                    None => self.at_start(func, slot, block),
                };
                func.replace_all_uses(inst, value);
            } else if is_write(func, cx, slot, inst) {
                last_write = Some(inst);
            }
        }
        while let Some(phi) = self.unfilled.pop() {
            let block = home(func, phi);
            if let Some(place) = func.insertion_point(block) {
                let later = func.take_debug_records(place);
                self.variables.assign(func, cx, slot, phi, place);
                func.add_debug_records(place, later);
            }
            for edge in 0..func.predecessors(block).len() {
                let from = func.predecessors(block)[edge];
                let value = self.at_end(func, slot, from);
                func.push_entry(phi, value, from);
            }
        }
        let entries = self.phis[older_phis..].iter().map(|&phi| func.operands(phi).len()).sum();
        fuel.spend(fuel_for(entries, accesses.len()));
        for inst in accesses {
            let stored = func.operands(inst)[0];
            if func[inst].op == Op::Store {
                self.variables.assign(func, cx, slot, stored, inst);
                if func[stored].ty.is_ptr() {
                    retries.extend(address::entry_slot(func, cx, stored));
                }
            }
            func.remove(inst);
        }
        func.remove(slot);
        self.variables.vacate(slot);
    }

    /// Folds the phis that merge one value with itself.
    pub fn finish(self, func: &mut Function) {
        for &phi in self.phis.iter().rev() {
            fold_phi(func, phi);
        }
        self.variables.finish(func);
    }

    fn site(&mut self, block: Block) -> &mut BlockUse {
        if !std::mem::replace(&mut self.sites[block].is_definer, true) {
            self.definers.push(block);
        }
        &mut self.sites[block]
    }

    /// Returns the edges into the blocks that may need a phi, unless the work has run out.
    fn add_frontiers(&mut self, func: &Function) -> Option<usize> {
        if !func.work().is_left() {
            return None;
        }
        let frontiers = self.frontiers.take().or_else(|| frontiers(func, self.dom))?;
        let (mut next, mut edges) = (0, 0);
        while let Some(&block) = self.definers.get(next) {
            next += 1;
            func.work().spend(Work::QUERY + frontiers[block].len());
            for &join in &frontiers[block] {
                if !std::mem::replace(&mut self.site(join).is_frontier, true) {
                    edges += func.predecessors(join).len();
                }
            }
        }
        self.frontiers = Some(frontiers);
        Some(edges)
    }

    fn index_definers(&mut self) {
        let dom = self.dom;
        self.definers.sort_unstable_by_key(|&block| dom.subtree(block).start);
        self.nearest.clear();
        let mut open = SmallVec::<[Block; 8]>::new();
        for block in self.definers.iter().copied().map(Some).chain([None]) {
            let start = block.map_or(u32::MAX, |block| dom.subtree(block).start);
            while let Some(Range { end, .. }) = open.last().map(|&last| dom.subtree(last))
                && end <= start
            {
                open.pop();
                self.nearest.push((end, open.last().copied()));
            }
            open.extend(block);
            self.nearest.push((start, block));
        }
    }

    fn at_start(&mut self, func: &mut Function, slot: Value, block: Block) -> Value {
        match self.dom.parent(block) {
            _ if self.sites[block].is_frontier => self.phi(func, slot, block),
            Some(parent) => self.at_end(func, slot, parent),
            None => written(func, slot, None),
        }
    }

    fn at_end(&mut self, func: &mut Function, slot: Value, block: Block) -> Value {
        let passed = self.nearest.partition_point(|&(start, _)| start <= self.dom.subtree(block).start);
        match self.nearest[..passed].last().and_then(|&(_, definer)| definer) {
            Some(definer) if self.sites[definer].last_write.is_none() => self.phi(func, slot, definer),
            definer => written(func, slot, definer.and_then(|definer| self.sites[definer].last_write)),
        }
    }

    fn phi(&mut self, func: &mut Function, slot: Value, block: Block) -> Value {
        *self.sites[block].phi.get_or_insert_with(|| {
            let phi = create_phi(func, block, content(func, slot), func.name(slot).clone());
            self.unfilled.push(phi);
            self.phis.push(phi);
            phi
        })
    }
}

fn fuel_for(entries: usize, accesses: usize) -> usize {
    entries.saturating_sub(ENTRIES_PER_ACCESS * accesses) / ENTRIES_PER_FUEL
}

fn home(func: &Function, inst: Value) -> Block {
    func.block_of(inst).expect("every user is in a block")
}

fn content(func: &Function, slot: Value) -> Type {
    let Op::Alloca(ty) = func[slot].op else { unreachable!("a slot is an alloca") };
    ty
}

/// The start of a lifetime writes `undef`, which spares the phis that would carry the old value there.
fn is_write(func: &Function, cx: &Context, slot: Value, inst: Value) -> bool {
    func[inst].op == Op::Store
        || effects::intrinsic(func, cx, inst) == Some(Intrinsic::LifetimeStart)
            && address::slot_size(func, cx, slot).is_some_and(|size| effects::marks_whole(func, inst, size))
}

fn written(func: &mut Function, slot: Value, write: Option<Value>) -> Value {
    match write.filter(|&write| func[write].op == Op::Store) {
        Some(store) => func.operands(store)[0],
        None => func.intern(Constant::undef(content(func, slot))),
    }
}

/// They are quadratic in the depth of nested loops, so this gives up when the work runs out.
fn frontiers(func: &Function, dom: &Dominators) -> Option<Frontiers> {
    let mut frontiers = Frontiers::with_capacity(func.block_bound());
    for &join in dom.reverse_postorder() {
        for &from in func.predecessors(join) {
            let mut block = Some(from);
            while let Some(below) =
                block.filter(|&below| block != dom.parent(join) && frontiers[below].last() != Some(&join))
            {
                func.work().spend(1);
                frontiers[below].push(join);
                block = dom.parent(below);
            }
        }
        if !func.work().is_left() {
            return None;
        }
    }
    Some(frontiers)
}
