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

mod blocks;
mod debug;
mod instructions;
mod log;
mod places;
mod uses;
mod values;
mod walks;

use std::ops::{Index, IndexMut};

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, ListPool, PrimaryMap, SecondaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use thin_vec::ThinVec;

use self::log::Log;
pub use self::log::{Bookmark, Edit, Logging};
use self::places::Places;
use self::uses::{Span, Uses};
use super::{
    Access, Annotations, Attachment, Call, Constant, DebugRecord, Detail, Flags, Global, Metadata, Op, Text,
    Type, Work,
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
    /// How many values and blocks the tables have room for.
    room: usize,
    block_room: usize,
    /// Indices into `names`, whose first is empty. Few passes read them, and many files name few values.
    name_indices: SecondaryMap<Value, u32>,
    names: Vec<Text>,
    /// The records that stand just before each instruction. Without debug information it stays empty.
    debug: SecondaryMap<Value, ThinVec<DebugRecord>>,
    uses: Uses,
    targets: ListPool<Block>,
    constants: IndexMap<Constant, Value, FxBuildHasher>,
    blocks: PrimaryMap<Block, BlockData>,
    first_block: PackedOption<Block>,
    last_block: PackedOption<Block>,
    entry_places: Places<Value>,
    predecessor_places: Places<Block>,
    log: Log,
    work: Work,
}

/// These are most of the memory of a module. One is as large as a cache line.
#[derive(Clone)]
pub struct ValueData {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// How many operands it had when it was removed.
    last_arity: u16,
    block: PackedOption<Block>,
    previous: PackedOption<Value>,
    next: PackedOption<Value>,
    operands: Span,
    targets: EntityList<Block>,
    /// Rises along a block.
    position: u64,
    pub annotations: Annotations,
}

const _: () = assert!(size_of::<ValueData>() <= 64);

#[derive(Clone, Default)]
pub struct BlockData {
    /// An index into the function's names.
    name: u32,
    /// Whether a `blockaddress` names it. Such a block is never removed.
    pub address_taken: bool,
    predecessors: SmallVec<[Block; 4]>,
    /// The terminator's own list, so that a walk over the graph need not touch an instruction.
    successors: EntityList<Block>,
    first: PackedOption<Value>,
    last: PackedOption<Value>,
    previous: PackedOption<Block>,
    next: PackedOption<Block>,
    placed: bool,
}

impl ValueData {
    pub fn detail(&self) -> &Detail {
        self.annotations.detail()
    }

    pub fn set_detail(&mut self, detail: Detail) {
        *self.annotations.detail_mut() = detail;
    }

    pub fn call(&self) -> Option<&Call> {
        if let Detail::Call(call) = self.detail() { Some(call) } else { None }
    }

    pub fn call_mut(&mut self) -> Option<&mut Call> {
        self.call()?;
        self.annotations.detail_mut().call_mut()
    }

    pub fn access(&self) -> Option<&Access> {
        if let Detail::Access(access) = self.detail() { Some(access) } else { None }
    }

    /// Whether it is a load or store that is neither volatile nor atomic.
    pub fn is_simple_access(&self) -> bool {
        matches!(self.op, Op::Load | Op::Store) && self.access().is_none_or(Access::is_simple)
    }

    pub fn attachments(&self) -> &[Attachment] {
        self.annotations.attachments()
    }

    #[inline]
    pub fn attachment(&self, kind: &str) -> Option<&Metadata> {
        self.annotations.attachment(kind)
    }
}

impl Function {
    pub fn new(global: Global) -> Function {
        Function {
            global,
            params: Vec::new(),
            values: PrimaryMap::new(),
            room: 0,
            block_room: 0,
            name_indices: SecondaryMap::new(),
            names: vec![Text::default()],
            debug: SecondaryMap::new(),
            uses: Uses::default(),
            targets: ListPool::new(),
            constants: IndexMap::default(),
            blocks: PrimaryMap::new(),
            first_block: None.into(),
            last_block: None.into(),
            entry_places: Places::default(),
            predecessor_places: Places::default(),
            log: Log::default(),
            work: Work::default(),
        }
    }

    /// An empty function with room for so many values.
    pub fn with_capacity(global: Global, values: usize) -> Function {
        // Guesses, which only spare the tables some growing.
        let (blocks, constants) = (values / 6, values / 12);
        Function {
            values: PrimaryMap::with_capacity(values),
            room: values,
            block_room: blocks,
            uses: Uses::with_capacity(values),
            constants: IndexMap::with_capacity_and_hasher(constants, FxBuildHasher),
            blocks: PrimaryMap::with_capacity(blocks),
            ..Function::new(global)
        }
    }

    /// One more than the highest index of a value, removed ones included.
    pub fn value_bound(&self) -> usize {
        self.values.len()
    }

    /// How many values it has had, and how many places its operands take.
    pub fn size(&self) -> usize {
        self.values.len() + self.uses.bound()
    }

    /// Gives back the room that the operands of removed instructions take, unless debug records may yet be
    /// salvaged from them. It is no edit.
    pub fn compact(&mut self) {
        if self.debug.is_empty() && self.uses.is_sparse() {
            self.uses.compact(self.values.values_mut().map(|data| {
                data.last_arity = 0;
                &mut data.operands
            }));
        }
    }

    /// One more than the highest index that a value can have before the tables grow.
    pub fn value_room(&self) -> usize {
        self.room
    }

    /// What walks over it draw on.
    #[inline]
    pub fn work(&self) -> &Work {
        &self.work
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
}

/// By how much a full table grows. These tables are most of the memory, and passes add little to them,
/// so they do not double. The constant keeps a small one from growing at each push.
fn growth(len: usize) -> usize {
    len / 8 + 16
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
        self.record(Edit::Changed(value));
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
        self.touch_block(block);
        &mut self.blocks[block]
    }
}
