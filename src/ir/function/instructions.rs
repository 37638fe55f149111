//! Instructions in their blocks.

use super::{Block, Edit, Function, Value};
use crate::ir::{Op, Type};

/// The gap after an appended instruction. Values have 32-bit numbers, so no block runs out of positions.
const POSITION_STEP: u64 = 1 << 32;
/// The most that an insertion takes of a gap. Runs of insertions go before one instruction, or each to the
/// front, so a gap holds a million of those, and each of them leaves one that can be halved 12 times.
const INSERTION_STEP: u64 = 1 << 12;

impl Function {
    /// The block that an instruction is in.
    pub fn block_of(&self, value: Value) -> Option<Block> {
        self[value].block.expand()
    }

    pub fn is_placed(&self, value: Value) -> bool {
        self[value].block.is_some()
    }

    pub fn first(&self, block: Block) -> Option<Value> {
        self[block].first.expand()
    }

    pub fn last(&self, block: Block) -> Option<Value> {
        self[block].last.expand()
    }

    pub fn terminator(&self, block: Block) -> Value {
        self.last(block).expect("every block ends in a terminator")
    }

    pub fn next(&self, inst: Value) -> Option<Value> {
        self[inst].next.expand()
    }

    pub fn previous(&self, inst: Value) -> Option<Value> {
        self[inst].previous.expand()
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Value> {
        self.insts(block).take_while(|&inst| self[inst].op == Op::Phi)
    }

    /// The first instruction that others may precede. A block with a `catchswitch` has none.
    pub fn insertion_point(&self, block: Block) -> Option<Value> {
        self.insts(block).find(|&inst| self[inst].op != Op::Phi && !self[inst].op.is_pad())
    }

    /// A key that sorts the instructions of one block. An insertion may change it.
    pub fn position(&self, inst: Value) -> u64 {
        self[inst].position
    }

    /// Whether `a` comes before `b`, in the block that holds both.
    pub fn precedes(&self, a: Value, b: Value) -> bool {
        self[a].position < self[b].position
    }

    pub fn append(&mut self, inst: Value, block: Block) {
        self.place(inst, block, self.last(block), None);
    }

    pub fn insert_before(&mut self, inst: Value, next: Value) {
        let block = self.block_of(next).expect("the next instruction is in a block");
        self.place(inst, block, self.previous(next), Some(next));
    }

    /// A new instruction just before `next`, at the same place in the source program.
    pub fn create_before(&mut self, next: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.create(op, ty, operands);
        let location = self[next].attachments().iter().find(|attachment| attachment.kind == "dbg").cloned();
        self.values[inst].annotations.attach(location);
        self.insert_before(inst, next);
        inst
    }

    /// Takes an instruction out of its block, with its operands and debug records.
    pub fn detach(&mut self, inst: Value) {
        self.record(Edit::Detached(inst));
        let data = &mut self.values[inst];
        let (block, previous, next) = (data.block.take(), data.previous.take(), data.next.take());
        let block = block.expect("the instruction is in a block");
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.values[previous].next) =
            next.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.values[next].previous) = previous.into();
        if self[inst].op.is_terminator() {
            self.record(Edit::Graph);

            self.note_successors(block);
            for index in (0..self.targets(inst).len()).rev() {
                self.forget_edge(block, self.targets(inst)[index]);
            }
        }
    }

    /// Moves an instruction to just before `next`. Its debug records stay where they were.
    pub fn move_before(&mut self, inst: Value, next: Value) {
        self.leave_debug_records(inst);
        self.detach(inst);
        self.insert_before(inst, next);
    }

    /// Removes an instruction for good. Its debug records pass to the next one, if there is one.
    pub fn remove(&mut self, inst: Value) {
        if self.is_placed(inst) {
            self.leave_debug_records(inst);
            self.detach(inst);
        }
        self.touch_operands(inst);
        self.values[inst].last_arity = self.last_operands(inst).len().try_into().unwrap_or(0);
        self.uses.truncate(&mut self.values[inst].operands, 0);
    }

    /// The operands of an instruction, or those that it had when it was removed, unless [`Self::compact`] took them.
    pub fn last_operands(&self, inst: Value) -> &[Value] {
        match self.operands(inst) {
            [] => self.uses.former(self[inst].operands, self[inst].last_arity.into()),
            operands => operands,
        }
    }

    /// Gives the uses of an instruction to `new`, and removes it.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_all_uses(old, new);
        self.remove(old);
    }

    fn leave_debug_records(&mut self, inst: Value) {
        if let Some(next) = self.next(inst) {
            self.pass_debug_records(inst, next);
        }
    }

    fn place(&mut self, inst: Value, block: Block, previous: Option<Value>, next: Option<Value>) {
        debug_assert!(!self.is_placed(inst));
        let low = previous.map_or(0, |previous| self[previous].position);
        let position = match next.map(|next| self[next].position) {
            None => low + POSITION_STEP,
            Some(high) if previous.is_none() => high - (high / 2).min(INSERTION_STEP),
            Some(high) => low + ((high - low) / 2).min(INSERTION_STEP),
        };
        let data = &mut self.values[inst];
        (data.block, data.previous, data.next, data.position) =
            (block.into(), previous.into(), next.into(), position);
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.values[previous].next) =
            inst.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.values[next].previous) = inst.into();
        self.record(Edit::Placed(inst));
        if position == low || next.is_some_and(|next| self[next].position == position) {
            self.renumber(block);
        }
        if self[inst].op.is_terminator() {
            self.record(Edit::Graph);
            self.note_successors(block);
            for index in 0..self.targets(inst).len() {
                self.record_edge(block, self.targets(inst)[index]);
            }
        }
    }

    fn renumber(&mut self, block: Block) {
        let (mut cursor, mut position) = (self.first(block), 0);
        while let Some(inst) = cursor {
            self.work.spend(1);
            position += POSITION_STEP;
            self.values[inst].position = position;
            cursor = self.next(inst);
        }
    }
}
