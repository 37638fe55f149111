//! Walks over blocks, instructions and uses. Each pays a step of work for each item that is taken.
//!
//! Hundreds of places use them, and a plain struct compiles to less at each than a stack of adapters does.

use super::{Block, Function, Value};

impl Function {
    /// The blocks in the order of printing.
    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        Blocks { func: self, next: self.first_block.expand() }
    }

    pub fn insts(&self, block: Block) -> impl Iterator<Item = Value> {
        Along { func: self, next: self.first(block), step: Function::next }
    }

    /// What follows `inst` in its block.
    pub fn after(&self, inst: Value) -> impl Iterator<Item = Value> {
        Along { func: self, next: self.next(inst), step: Function::next }
    }

    /// What precedes `inst` in its block, the nearest first.
    pub fn before(&self, inst: Value) -> impl Iterator<Item = Value> {
        Along { func: self, next: self.previous(inst), step: Function::previous }
    }

    /// It pays for each block, too.
    pub fn all_insts(&self) -> impl Iterator<Item = Value> {
        AllInsts { blocks: Blocks { func: self, next: self.first_block.expand() }, next: None }
    }

    /// Each use of a value, as the user and the index of its operand.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = (Value, usize)> {
        Uses { func: self, slot: self.uses.first(value) }
    }

    /// The users of a value, once for each use.
    pub fn users(&self, value: Value) -> impl Iterator<Item = Value> {
        Users { func: self, slot: self.uses.first(value) }
    }
}

struct Blocks<'a> {
    func: &'a Function,
    next: Option<Block>,
}

impl Iterator for Blocks<'_> {
    type Item = Block;

    #[inline]
    fn next(&mut self) -> Option<Block> {
        let block = self.next?;
        self.next = self.func[block].next.expand();
        self.func.work.spend(1);
        Some(block)
    }
}

/// Along a block, either way.
struct Along<'a, Step> {
    func: &'a Function,
    next: Option<Value>,
    step: Step,
}

impl<Step: Fn(&Function, Value) -> Option<Value>> Iterator for Along<'_, Step> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let inst = self.next?;
        self.next = (self.step)(self.func, inst);
        self.func.work.spend(1);
        Some(inst)
    }
}

struct AllInsts<'a> {
    blocks: Blocks<'a>,
    next: Option<Value>,
}

impl Iterator for AllInsts<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let func = self.blocks.func;
        loop {
            if let Some(inst) = self.next {
                self.next = func.next(inst);
                func.work.spend(1);
                return Some(inst);
            }
            self.next = func.first(self.blocks.next()?);
        }
    }
}

struct Uses<'a> {
    func: &'a Function,
    slot: u32,
}

impl Iterator for Uses<'_> {
    type Item = (Value, usize);

    #[inline]
    fn next(&mut self) -> Option<(Value, usize)> {
        let (user, next) = self.func.uses.follow(self.slot)?;
        let index = self.slot - self.func[user].operands.start;
        self.slot = next;
        self.func.work.spend(1);
        Some((user, index as usize))
    }
}

struct Users<'a> {
    func: &'a Function,
    slot: u32,
}

impl Iterator for Users<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        let (user, next) = self.func.uses.follow(self.slot)?;
        self.slot = next;
        self.func.work.spend(1);
        Some(user)
    }
}
