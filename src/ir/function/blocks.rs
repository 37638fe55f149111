//! Blocks, and the edges between them.

use cranelift_entity::EntityList;

use super::places::SHORT;
use super::{Block, BlockData, Edit, Function, Value, growth};
use crate::ir::{Constant, Int, Op, Text};

impl Function {
    pub fn entry(&self) -> Block {
        self.first_block.expect("a function has a block")
    }

    /// One more than the highest index of a block, removed ones included.
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    pub fn has_block(&self, block: Block) -> bool {
        self[block].placed
    }

    /// As spelled before the `:`; empty if it is numbered. The printer makes names unique.
    pub fn block_name(&self, block: Block) -> &Text {
        &self.names[self[block].name as usize]
    }

    pub fn set_block_name(&mut self, block: Block, name: Text) {
        self[block].name = self.add_name(name);
    }

    /// A new block, not yet in the function.
    pub fn create_block(&mut self) -> Block {
        if self.blocks.len() >= self.block_room {
            self.block_room += growth(self.block_room);
            self.blocks.reserve_exact(self.block_room - self.blocks.len());
        }
        self.blocks.push(BlockData::default())
    }

    pub fn append_block(&mut self, block: Block) {
        self.place_block(block, self.last_block.expand(), None);
    }

    pub fn insert_block_after(&mut self, block: Block, previous: Block) {
        self.place_block(block, Some(previous), self[previous].next.expand());
    }

    /// Removes a block with all its instructions.
    pub fn remove_block(&mut self, block: Block) {
        while let Some(inst) = self.last(block) {
            self.remove(inst);
        }
        self.record(Edit::Graph);
        let data = &mut self[block];
        data.placed = false;
        let (previous, next) = (data.previous.take(), data.next.take());
        *previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = next.into();
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = previous.into();
    }

    /// One for each edge, in no particular order.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self[block].predecessors
    }

    /// One for each edge.
    pub fn successors(&self, block: Block) -> &[Block] {
        self[block].successors.as_slice(&self.targets)
    }

    /// The successors of a terminator, or the blocks that a phi's operands come from.
    pub fn targets(&self, inst: Value) -> &[Block] {
        self[inst].targets.as_slice(&self.targets)
    }

    pub fn set_target(&mut self, inst: Value, index: usize, target: Block) {
        self.record(Edit::Changed(inst));
        let old =
            std::mem::replace(&mut self.values[inst].targets.as_mut_slice(&mut self.targets)[index], target);
        self.note_entry(inst, index);
        if let Some(from) = self.edge_source(inst) {
            self.forget_edge(from, old);
            self.record_edge(from, target);
        }
    }

    pub fn push_target(&mut self, inst: Value, target: Block) {
        self.record(Edit::Changed(inst));
        self.values[inst].targets.push(target, &mut self.targets);
        self.note_entry(inst, self.targets(inst).len() - 1);
        if let Some(from) = self.edge_source(inst) {
            self.record_edge(from, target);
        }
    }

    /// The entries of a phi, or the default and then the cases of a switch.
    pub fn entries(&self, inst: Value) -> impl Iterator<Item = (Value, Block)> {
        let entries = self.operands(inst).iter().copied().zip(self.targets(inst).iter().copied());
        entries.inspect(|_| self.work.spend(1))
    }

    /// Where a conditional branch or a switch goes if what it tests is `value`.
    pub fn target_for(&self, terminator: Value, value: Int) -> Option<Block> {
        match (self[terminator].op, self.targets(terminator)) {
            (Op::Br, &[yes, no]) => Some(if value.is_one() { yes } else { no }),
            (Op::Switch, targets) => Some(targets[self.case_for(terminator, value).unwrap_or(0)]),
            _ => None,
        }
    }

    /// The index of a case. In a wide switch it is found among the uses of its constant, if those are fewer.
    fn case_for(&self, switch: Value, value: Int) -> Option<usize> {
        let width = self.targets(switch).len();
        if width > SHORT {
            let case = self.interned(&Constant::int(value))?;
            if self.use_count(case) < width {
                return self.uses(case).find(|&(user, index)| user == switch && index > 0).map(|used| used.1);
            }
        }
        self.entries(switch).skip(1).position(|(case, _)| self.int(case) == Some(value)).map(|at| at + 1)
    }

    /// The index of one of the entries for `block`, in a phi or a terminator.
    #[inline]
    pub fn entry_for(&self, inst: Value, block: Block) -> Option<usize> {
        self.entry_places.find(inst, self.targets(inst), block, &self.work)
    }

    /// A phi's operand on the edges from `from`.
    pub fn incoming(&self, phi: Value, from: Block) -> Option<Value> {
        self.entry_for(phi, from).map(|index| self.operands(phi)[index])
    }

    /// Adds an entry to a phi, or a case to a switch.
    pub fn push_entry(&mut self, inst: Value, value: Value, block: Block) {
        self.uses.push(inst, &mut self.values[inst].operands, value);
        self.push_target(inst, block);
    }

    /// Removes an entry from a phi, or a case from a switch. The last one takes its place.
    pub fn swap_remove_entry(&mut self, inst: Value, index: usize) {
        let last = self.operands(inst).len() - 1;
        self.touch(self.operands(inst)[index]);
        self.record(Edit::Changed(inst));
        self.uses.set(self[inst].operands, index, self.operands(inst)[last]);
        self.uses.truncate(&mut self.values[inst].operands, last as u32);
        let old = self.targets(inst)[index];
        self.values[inst].targets.swap_remove(index, &mut self.targets);
        self.note_entry(inst, index);
        if let Some(from) = self.edge_source(inst) {
            self.forget_edge(from, old);
        }
    }

    fn note_entry(&mut self, inst: Value, index: usize) {
        self.entry_places.note(inst, self.values[inst].targets.as_slice(&self.targets), index);
    }

    /// Follows a change of the targets of `inst`. Returns the block whose edges change with them, if any do.
    fn edge_source(&mut self, inst: Value) -> Option<Block> {
        let from = self.block_of(inst)?;
        if !self[inst].op.is_terminator() {
            return None;
        }
        self.record(Edit::Graph);
        self.note_successors(from);
        Some(from)
    }

    pub(super) fn note_successors(&mut self, block: Block) {
        let terminator = self.last(block).filter(|&last| self[last].op.is_terminator());
        self.blocks[block].successors = terminator.map_or_else(EntityList::new, |last| self[last].targets);
    }

    pub(super) fn record_edge(&mut self, from: Block, to: Block) {
        self[to].predecessors.push(from);
        let predecessors = &self.blocks[to].predecessors;
        self.predecessor_places.note(to, predecessors, predecessors.len() - 1);
    }

    pub(super) fn forget_edge(&mut self, from: Block, to: Block) {
        let index = self.predecessor_places.find(to, self.predecessors(to), from, &self.work);
        let index = index.expect("every edge is recorded");
        self[to].predecessors.swap_remove(index);
        self.predecessor_places.expect(to, from, index);
        self.predecessor_places.note(to, &self.blocks[to].predecessors, index);
    }

    fn place_block(&mut self, block: Block, previous: Option<Block>, next: Option<Block>) {
        self.record(Edit::Graph);
        let data = &mut self[block];
        (data.placed, data.previous, data.next) = (true, previous.into(), next.into());
        *previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = block.into();
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = block.into();
    }
}
