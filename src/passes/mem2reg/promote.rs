//! SSA form for one slot that is only loaded and stored whole.
//!
//! Phis may be needed on the iterated dominance frontier of the stores, and are created where a load
//! reaches one. No step walks over the function, so the work follows the slot's own uses.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::debug::Variables;
use crate::analysis::dominators::Dominators;
use crate::analysis::{address, effects};
use crate::edit::{create_phi, fold_phi};
use crate::ir::{Block, Constant, Context, Function, Intrinsic, Op, Type, Value};

/// What one block does to the slot in hand.
#[derive(Clone, Copy, Default)]
struct Site {
    slot: Option<Value>,
    last_write: Option<Value>,
    is_frontier: bool,
    phi: Option<Value>,
}

#[derive(Default)]
pub struct Promoter {
    pub variables: Variables,
    frontiers: Option<SecondaryMap<Block, SmallVec<[Block; 2]>>>,
    sites: SecondaryMap<Block, Site>,
    accesses: Vec<Value>,
    /// The blocks that write the slot or may need a phi.
    definers: Vec<Block>,
    /// From each place in the dominator tree's preorder on, the nearest of those that dominates it.
    nearest: Vec<(u32, Option<Block>)>,
    unfilled: Vec<Value>,
    phis: Vec<Value>,
}

impl Promoter {
    pub fn new(func: &Function, cx: &Context) -> Promoter {
        Promoter { variables: Variables::new(func, cx), ..Promoter::default() }
    }

    /// Other slots whose address it held may now be promoted too, and join `retries`.
    pub fn promote(
        &mut self,
        func: &mut Function,
        cx: &Context,
        dom: &Dominators,
        slot: Value,
        retries: &mut Vec<Value>,
    ) {
        let mut accesses = std::mem::take(&mut self.accesses);
        accesses.extend(func.users(slot));
        accesses.sort_unstable_by_key(|&inst| (dom.subtree(home(func, inst)).start, func.position(inst)));
        let mut needs_search = false;
        self.definers.clear();
        for &inst in &accesses {
            let block = home(func, inst);
            if func[inst].op == Op::Load {
                needs_search |= self.sites[block].slot != Some(slot);
            } else if is_write(func, cx, slot, inst) {
                self.site(slot, block).last_write = Some(inst);
            }
        }
        if needs_search {
            self.add_frontiers(func, dom, slot);
            self.index_definers(dom);
        }
        let mut last_write = None;
        for &inst in &accesses {
            let block = home(func, inst);
            if func[inst].op == Op::Load {
                let value = match last_write.filter(|&write| home(func, write) == block) {
                    Some(write) => written(func, slot, Some(write)),
                    None => self.at_start(func, dom, slot, block),
                };
                func.replace_all_uses(inst, value);
            } else if is_write(func, cx, slot, inst) {
                last_write = Some(inst);
            }
        }
        while let Some(phi) = self.unfilled.pop() {
            let block = home(func, phi);
            if let Some(place) = func.insertion_point(block) {
                let later = std::mem::take(&mut func[place].debug);
                self.variables.assign(func, cx, slot, phi, place);
                func[place].debug.extend(later);
            }
            for edge in 0..func.predecessors(block).len() {
                let from = func.predecessors(block)[edge];
                let value = self.at_end(func, dom, slot, from);
                func.push_entry(phi, value, from);
            }
        }
        for inst in accesses.drain(..) {
            let stored = func.operands(inst)[0];
            if func[inst].op == Op::Store {
                self.variables.assign(func, cx, slot, stored, inst);
                retries.extend(
                    func[stored].ty.is_ptr().then(|| address::entry_slot(func, cx, stored)).flatten(),
                );
            }
            func.remove(inst);
        }
        func.remove(slot);
        self.variables.vacate(slot);
        self.accesses = accesses;
    }

    /// Folds the phis that merge one value with itself.
    pub fn finish(self, func: &mut Function) {
        for &phi in self.phis.iter().rev() {
            fold_phi(func, phi);
        }
        self.variables.finish(func);
    }

    fn site(&mut self, slot: Value, block: Block) -> &mut Site {
        if self.sites[block].slot != Some(slot) {
            self.sites[block] = Site { slot: Some(slot), ..Site::default() };
            self.definers.push(block);
        }
        &mut self.sites[block]
    }

    fn add_frontiers(&mut self, func: &Function, dom: &Dominators, slot: Value) {
        let frontiers = self.frontiers.take().unwrap_or_else(|| frontiers(func, dom));
        let mut next = 0;
        while let Some(&block) = self.definers.get(next) {
            next += 1;
            for &join in &frontiers[block] {
                self.site(slot, join).is_frontier = true;
            }
        }
        self.frontiers = Some(frontiers);
    }

    fn index_definers(&mut self, dom: &Dominators) {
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

    fn at_start(&mut self, func: &mut Function, dom: &Dominators, slot: Value, block: Block) -> Value {
        match dom.parent(block) {
            _ if self.sites[block].slot == Some(slot) && self.sites[block].is_frontier => {
                self.phi(func, slot, block)
            }
            Some(parent) => self.at_end(func, dom, slot, parent),
            None => written(func, slot, None),
        }
    }

    fn at_end(&mut self, func: &mut Function, dom: &Dominators, slot: Value, block: Block) -> Value {
        let passed = self.nearest.partition_point(|&(start, _)| start <= dom.subtree(block).start);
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

fn frontiers(func: &Function, dom: &Dominators) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::with_capacity(func.block_bound());
    for &join in dom.reverse_postorder() {
        for &from in func.predecessors(join) {
            let mut block = Some(from);
            while let Some(below) =
                block.filter(|&below| block != dom.parent(join) && frontiers[below].last() != Some(&join))
            {
                frontiers[below].push(join);
                block = dom.parent(below);
            }
        }
    }
    frontiers
}
