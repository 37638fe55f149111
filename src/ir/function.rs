//! The body of a function in SSA form.
//!
//! Parameters, constants and instructions are all values. Uses and predecessors are kept current
//! by every edit. Keeping phis right as edges change is the job of `edit`.
//!
//! | Instruction | Operands | Blocks |
//! |---|---|---|
//! | `phi` | one for each edge | where each comes from |
//! | `br` | none, or the condition | the target, or those for true and false |
//! | `switch` | the value, then each case's constant | the default, then each case's target |
//! | `call`, `invoke`, `callbr` | arguments, operands of bundles, callee | normal target first |
//! | `alloca` | none, or the count | |
//! | `abs`, `ctlz`, `cttz` | the value: the `i1` argument is [`Flags::EDGE`] | |
//! | any other | as written | as written |

use std::iter::successors;
use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use super::uses::Uses;
use super::{
    Access, Attachment, Call, Constant, ConstantKind, DebugRecord, Detail, Flags, Global, Int, Metadata, Op,
    Text, Type,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);
entity_impl!(Value, "v");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

#[derive(Clone)]
pub struct Function {
    pub global: Global,
    params: Vec<Value>,
    values: PrimaryMap<Value, ValueData>,
    uses: Uses,
    constants: IndexMap<Constant, Value, FxBuildHasher>,
    blocks: PrimaryMap<Block, BlockData>,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    revision: u64,
    cfg_revision: u64,
}

/// What every walk over the instructions reads comes first, so that it shares a cache line.
#[derive(Clone)]
#[repr(C)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    block: PackedOption<Block>,
    previous: PackedOption<Value>,
    next: PackedOption<Value>,
    blocks: ThinVec<Block>,
    /// Rises along a block.
    position: u64,
    pub detail: Detail,
    pub attachments: ThinVec<Attachment>,
    /// The records that stand just before this instruction.
    pub debug: ThinVec<DebugRecord>,
    /// As spelled after the `%`; empty if it is numbered. The printer makes names unique.
    pub name: Text,
    replaced_by: PackedOption<Value>,
}

#[derive(Clone, Default)]
pub struct BlockData {
    /// As spelled before the `:`; empty if it is numbered. The printer makes names unique.
    pub name: Text,
    /// Whether a `blockaddress` names it. Such a block is never removed.
    pub address_taken: bool,
    predecessors: SmallVec<[Block; 4]>,
    first: PackedOption<Value>,
    last: PackedOption<Value>,
    previous: PackedOption<Block>,
    next: PackedOption<Block>,
    placed: bool,
    revision: u64,
}

const POSITION_STEP: u64 = 1 << 32;

impl ValueData {
    pub fn call(&self) -> Option<&Call> {
        if let Detail::Call(call) = &self.detail { Some(call) } else { None }
    }

    pub fn access(&self) -> Option<&Access> {
        if let Detail::Access(access) = &self.detail { Some(access) } else { None }
    }

    /// Whether it is a load or store that is neither volatile nor atomic.
    pub fn is_simple_access(&self) -> bool {
        matches!(self.op, Op::Load | Op::Store) && self.access().is_none_or(Access::is_simple)
    }

    pub fn attachment(&self, kind: &str) -> Option<&Metadata> {
        self.attachments.iter().find(|attachment| attachment.kind == kind).map(|attachment| &attachment.node)
    }
}

/// Values and their uses.
impl Function {
    pub fn new(global: Global) -> Function {
        Function {
            global,
            params: Vec::new(),
            values: PrimaryMap::new(),
            uses: Uses::default(),
            constants: IndexMap::default(),
            blocks: PrimaryMap::new(),
            first_block: None.into(),
            last_block: None.into(),
            revision: 0,
            cfg_revision: 0,
        }
    }

    /// An empty function with room for so many values.
    pub fn with_capacity(global: Global, values: usize) -> Function {
        let (values, uses) = (PrimaryMap::with_capacity(values), Uses::with_capacity(values));
        Function { values, uses, ..Function::new(global) }
    }

    /// Rises with every edit.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Rises with every edit of blocks or edges.
    pub fn cfg_revision(&self) -> u64 {
        self.cfg_revision
    }

    /// The revision of the last edit of this block, of an edge into it, or of the uses of its values.
    pub fn block_revision(&self, block: Block) -> u64 {
        self[block].revision
    }

    /// Counts an edit of a value, or of its uses.
    fn touch(&mut self, value: Value) {
        self.revision += 1;
        if let Some(block) = self.values[value].block.expand() {
            self.blocks[block].revision = self.revision;
        }
    }

    fn touch_operands(&mut self, user: Value) {
        for index in 0..self.operands(user).len() {
            self.touch(self.operands(user)[index]);
        }
    }

    /// One more than the highest index of a value, removed ones included.
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    pub fn params(&self) -> &[Value] {
        &self.params
    }

    /// Makes these values, which must be in no block, the parameters.
    pub fn set_params(&mut self, params: Vec<Value>) {
        for (index, &param) in params.iter().enumerate() {
            self[param].op = Op::Param(index as u32);
        }
        self.params = params;
    }

    /// A new instruction, not yet in a block.
    pub fn create(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.values.push(ValueData {
            op,
            ty,
            flags: Flags::empty(),
            name: Text::default(),
            detail: Detail::None,
            attachments: ThinVec::new(),
            debug: ThinVec::new(),
            blocks: ThinVec::new(),
            block: None.into(),
            previous: None.into(),
            next: None.into(),
            position: 0,
            replaced_by: None.into(),
        });
        self.uses.add(operands);
        value
    }

    /// A copy of an instruction, with its debug records, not yet in a block.
    pub fn duplicate(&mut self, original: Value) -> Value {
        let operands = SmallVec::<[Value; 8]>::from_slice(self.operands(original));
        let data =
            ValueData { block: None.into(), replaced_by: None.into(), ..self.values[original].clone() };
        let copy = self.values.push(data);
        self.uses.add(&operands);
        copy
    }

    /// The one value that stands for this constant.
    pub fn intern(&mut self, constant: Constant) -> Value {
        if let Some(&value) = self.constants.get(&constant) {
            return value;
        }
        let value = self.create(Op::Constant(self.constants.len() as u32), constant.ty, &[]);
        self.constants.insert(constant, value);
        value
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        let Op::Constant(index) = self[value].op else { return None };
        self.constants.get_index(index as usize).map(|(constant, _)| constant)
    }

    /// The constants that are in use.
    pub fn constants(&self) -> impl Iterator<Item = (&Constant, Value)> {
        self.constants_that(|_| true)
    }

    /// Those of them that pass a test, which is quicker to ask than whether they are in use.
    pub fn constants_that(
        &self,
        test: impl Fn(&Constant) -> bool,
    ) -> impl Iterator<Item = (&Constant, Value)> {
        let all = self.constants.iter().map(|(constant, &value)| (constant, value));
        all.filter(move |&(constant, value)| test(constant) && self.is_used(value))
    }

    /// The value of a constant integer, or of every lane of a constant vector.
    pub fn int(&self, value: Value) -> Option<Int> {
        self.constant(value)?.as_int()
    }

    pub fn operands(&self, user: Value) -> &[Value] {
        self.uses.operands(user)
    }

    /// The operator and operands that compute a value, seeing through the fields of checked arithmetic.
    #[inline(always)]
    pub fn operation(&self, value: Value) -> (Op, &[Value]) {
        let (op, operands) = (self[value].op, self.operands(value));
        if let Op::ExtractValue(path) = op {
            self.field(operands[0], path[0]).unwrap_or((op, operands))
        } else {
            (op, operands)
        }
    }

    fn field(&self, checked: Value, index: u32) -> Option<(Op, &[Value])> {
        Some((self[checked].op.fields()?[index as usize], self.operands(checked)))
    }

    /// Each use of a value, as the user and the index of its operand.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Value, usize)> {
        self.uses.of(value)
    }

    /// The users of a value, once for each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        self.uses(value).map(|(user, _)| user)
    }

    pub fn use_count(&self, value: Value) -> usize {
        self.uses.count(value)
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.use_count(value) > 0
    }

    pub fn set_operand(&mut self, user: Value, index: usize, value: Value) {
        self.touch(user);
        self.touch(self.operands(user)[index]);
        self.uses.set(user, index, value);
    }

    pub fn set_operands(&mut self, user: Value, operands: &[Value]) {
        self.touch(user);
        self.touch_operands(user);
        self.uses.set_all(user, operands);
    }

    pub fn replace_all_uses(&mut self, old: Value, new: Value) {
        if old != new {
            self[old].replaced_by = new.into();
            while let Some((user, index)) = { self.uses(old).next() } {
                self.touch(user);
                self.uses.set(user, index, new);
            }
        }
    }

    /// What stands for `value` now: itself, what replaced it, or nothing if it was just removed.
    pub fn survivor(&self, value: Value) -> Option<Value> {
        let stands = |&value: &Value| match self[value].op {
            Op::Constant(_) => true,
            Op::Param(index) => self.params.get(index as usize) == Some(&value),
            _ => self.is_placed(value),
        };
        successors(Some(value), |&value| self[value].replaced_by.expand())
            .take(self.values.len())
            .find(stands)
    }

    /// The function that a call names directly.
    pub fn callee(&self, call: Value) -> Option<Global> {
        let &callee = self.operands(call).last().filter(|_| self[call].op.is_call())?;
        if let ConstantKind::Global(global) = self.constant(callee)?.kind { Some(global) } else { None }
    }

    pub fn arguments(&self, call: Value) -> &[Value] {
        &self.operands(call)[..self[call].call().map_or(0, |call| call.arguments.len())]
    }
}

/// Instructions in their blocks.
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

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Value> {
        successors(self.first(block), |&inst| self.next(inst))
    }

    pub fn all_insts(&self) -> impl Iterator<Item = Value> {
        self.blocks().flat_map(|block| self.insts(block))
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
        let location = self[next].attachments.iter().find(|attachment| attachment.kind == "dbg").cloned();
        self.values[inst].attachments.extend(location);
        self.insert_before(inst, next);
        inst
    }

    /// Takes an instruction out of its block, with its operands and debug records.
    pub fn detach(&mut self, inst: Value) {
        let data = &mut self[inst];
        let (block, previous, next) = (data.block.take(), data.previous.take(), data.next.take());
        let block = block.expect("the instruction is in a block");
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.values[previous].next) =
            next.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.values[next].previous) = previous.into();
        if self[inst].op.is_terminator() {
            self.cfg_revision += 1;
            for index in (0..self[inst].blocks.len()).rev() {
                self.forget_edge(block, self[inst].blocks[index]);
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
        self.uses.truncate(inst, 0);
    }

    /// Gives the uses of an instruction to `new`, and removes it.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.replace_all_uses(old, new);
        self.remove(old);
    }

    fn leave_debug_records(&mut self, inst: Value) {
        if let Some(next) = self.next(inst).filter(|_| !self[inst].debug.is_empty()) {
            let mut records = std::mem::take(&mut self[inst].debug);
            records.append(&mut self[next].debug);
            self[next].debug = records;
        }
    }

    fn place(&mut self, inst: Value, block: Block, previous: Option<Value>, next: Option<Value>) {
        debug_assert!(!self.is_placed(inst));
        let low = previous.map_or(0, |previous| self[previous].position);
        let position = match next.map(|next| self[next].position) {
            None => low + POSITION_STEP,
            // Runs of insertions go before one instruction, or each to the front: leave room for them.
            Some(high) if previous.is_none() => high - (high / 2).min(1 << 12),
            Some(high) => low + ((high - low) / 2).min(1 << 12),
        };
        let data = &mut self[inst];
        (data.block, data.previous, data.next, data.position) =
            (block.into(), previous.into(), next.into(), position);
        *previous.map_or(&mut self.blocks[block].first, |previous| &mut self.values[previous].next) =
            inst.into();
        *next.map_or(&mut self.blocks[block].last, |next| &mut self.values[next].previous) = inst.into();
        self.touch(inst);
        if position == low || next.is_some_and(|next| self[next].position == position) {
            self.renumber(block);
        }
        if self[inst].op.is_terminator() {
            self.cfg_revision += 1;
            for index in 0..self[inst].blocks.len() {
                self.record_edge(block, self[inst].blocks[index]);
            }
        }
    }

    fn renumber(&mut self, block: Block) {
        let (mut cursor, mut position) = (self.first(block), 0);
        while let Some(inst) = cursor {
            position += POSITION_STEP;
            self.values[inst].position = position;
            cursor = self.next(inst);
        }
    }
}

/// Blocks and edges.
impl Function {
    pub fn entry(&self) -> Block {
        self.first_block.expect("a function has a block")
    }

    /// One more than the highest index of a block, removed ones included.
    pub fn block_bound(&self) -> usize {
        self.blocks.len()
    }

    /// The blocks in the order of printing.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        successors(self.first_block.expand(), |&block| self[block].next.expand())
    }

    pub fn has_block(&self, block: Block) -> bool {
        self[block].placed
    }

    /// A new block, not yet in the function.
    pub fn create_block(&mut self) -> Block {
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
        self.cfg_revision += 1;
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
        self.last(block).filter(|&last| self[last].op.is_terminator()).map_or(&[], |last| self.targets(last))
    }

    /// The successors of a terminator, or the blocks that a phi's operands come from.
    pub fn targets(&self, inst: Value) -> &[Block] {
        &self[inst].blocks
    }

    pub fn set_target(&mut self, inst: Value, index: usize, target: Block) {
        let old = std::mem::replace(&mut self[inst].blocks[index], target);
        if let Some(from) = self.edge_source(inst) {
            self.forget_edge(from, old);
            self.record_edge(from, target);
        }
    }

    pub fn push_target(&mut self, inst: Value, target: Block) {
        self[inst].blocks.push(target);
        if let Some(from) = self.edge_source(inst) {
            self.record_edge(from, target);
        }
    }

    /// The entries of a phi, or the default and then the cases of a switch.
    pub fn entries(&self, inst: Value) -> impl Iterator<Item = (Value, Block)> {
        self.operands(inst).iter().copied().zip(self.targets(inst).iter().copied())
    }

    /// Where a conditional branch or a switch goes if what it tests is `value`.
    pub fn target_for(&self, terminator: Value, value: Int) -> Option<Block> {
        let case = || self.entries(terminator).skip(1).find(|&(case, _)| self.int(case) == Some(value));
        match (self[terminator].op, self.targets(terminator)) {
            (Op::Br, &[yes, no]) => Some(if value.is_one() { yes } else { no }),
            (Op::Switch, &[default, ..]) => Some(case().map_or(default, |(_, target)| target)),
            _ => None,
        }
    }

    /// A phi's operand on the edges from `from`.
    pub fn incoming(&self, phi: Value, from: Block) -> Option<Value> {
        self.entries(phi).find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    /// Adds an entry to a phi, or a case to a switch.
    pub fn push_entry(&mut self, inst: Value, value: Value, block: Block) {
        self.uses.push(inst, value);
        self.push_target(inst, block);
    }

    /// Removes an entry from a phi, or a case from a switch. The last one takes its place.
    pub fn swap_remove_entry(&mut self, inst: Value, index: usize) {
        let last = self.operands(inst).len() - 1;
        self.touch(self.operands(inst)[index]);
        self.uses.set(inst, index, self.operands(inst)[last]);
        self.uses.truncate(inst, last as u32);
        let old = self[inst].blocks.swap_remove(index);
        if let Some(from) = self.edge_source(inst) {
            self.forget_edge(from, old);
        }
    }

    /// The block whose edges change with the targets of `inst`, if any do.
    fn edge_source(&mut self, inst: Value) -> Option<Block> {
        let from = self.block_of(inst).filter(|_| self[inst].op.is_terminator())?;
        self.cfg_revision += 1;
        Some(from)
    }

    fn record_edge(&mut self, from: Block, to: Block) {
        self[to].predecessors.push(from);
    }

    fn forget_edge(&mut self, from: Block, to: Block) {
        let predecessors = &mut self[to].predecessors;
        let index = predecessors.iter().rposition(|&block| block == from).expect("every edge is recorded");
        predecessors.swap_remove(index);
    }

    fn place_block(&mut self, block: Block, previous: Option<Block>, next: Option<Block>) {
        self.cfg_revision += 1;
        let data = &mut self[block];
        (data.placed, data.previous, data.next) = (true, previous.into(), next.into());
        *previous.map_or(&mut self.first_block, |previous| &mut self.blocks[previous].next) = block.into();
        *next.map_or(&mut self.last_block, |next| &mut self.blocks[next].previous) = block.into();
    }
}

impl Index<Value> for Function {
    type Output = ValueData;

    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}

/// Counts as an edit.
impl IndexMut<Value> for Function {
    fn index_mut(&mut self, value: Value) -> &mut ValueData {
        self.touch(value);
        &mut self.values[value]
    }
}

impl Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }
}

/// Counts as an edit.
impl IndexMut<Block> for Function {
    fn index_mut(&mut self, block: Block) -> &mut BlockData {
        self.revision += 1;
        self.blocks[block].revision = self.revision;
        &mut self.blocks[block]
    }
}
