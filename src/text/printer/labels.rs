//! What each value and block of a function is called in print.
//!
//! Those without a name are numbered in order, with no gap. Of several with one name, the oldest
//! keeps it, and the others get a suffix.

use std::borrow::Cow;
use std::fmt::{self, Write};

use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

use super::write_number;
use crate::ir::{Block, Function, Op, Value};
use crate::text::name;

/// LLVM cuts local names at 1024 bytes, and then takes those that have become equal for an error. This
/// leaves room for a suffix.
const MAX_NAME: usize = 1000;

#[derive(Clone, Copy, Default)]
enum Label {
    /// Not a part of the function.
    #[default]
    Missing,
    Number(u32),
    /// The name at this index.
    Name(u32),
}

#[derive(Default)]
pub struct Labels<'f> {
    values: SecondaryMap<Value, Label>,
    blocks: SecondaryMap<Block, Label>,
    names: Vec<Cow<'f, str>>,
}

impl<'f> Labels<'f> {
    pub fn new(func: &'f Function) -> Labels<'f> {
        let mut labels = Labels::default();
        labels.values.resize(func.value_bound());
        labels.blocks.resize(func.block_bound());

        // A `blockaddress` spells the name of its block, so those blocks have the first choice.
        let blocks = || (0..func.block_bound()).map(Block::new).filter(|&block| func.has_block(block));
        for block in blocks().filter(|&block| func[block].address_taken) {
            labels.blocks[block] = labels.add(func.block_name(block));
        }
        for value in (0..func.value_bound()).map(Value::new) {
            let is_local = !matches!(func[value].op, Op::Constant(_)) && func.exists(value);
            if is_local && !func[value].ty.is_void() {
                labels.values[value] = labels.add(func.name(value));
            }
        }
        for block in blocks().filter(|&block| !func[block].address_taken) {
            labels.blocks[block] = labels.add(func.block_name(block));
        }
        labels.make_unique();

        let mut next = 0;
        let mut number = |label: &mut Label| {
            if let Label::Number(number) = label {
                *number = next;
                next += 1;
            }
        };
        func.params().iter().for_each(|&param| number(&mut labels.values[param]));
        for block in func.blocks() {
            number(&mut labels.blocks[block]);
            func.insts(block).for_each(|inst| number(&mut labels.values[inst]));
        }
        labels
    }

    fn add(&mut self, name: &'f str) -> Label {
        if name.is_empty() || name.len() > MAX_NAME {
            return Label::Number(0);
        }
        self.names.push(name::canonical(name));
        Label::Name(self.names.len() as u32 - 1)
    }

    fn make_unique(&mut self) {
        // For each name that is taken, the last suffix that was tried on it.
        let mut taken = FxHashMap::with_capacity_and_hasher(self.names.len(), Default::default());
        let mut repeated = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            if taken.insert(name.clone(), 0usize).is_some() {
                repeated.push(index);
            }
        }
        for index in repeated {
            let name = &mut self.names[index];
            *name = loop {
                let suffix = taken.get_mut(name).expect("a repeated name is taken");
                *suffix += 1;
                let candidate: Cow<str> = name::canonical(&format!("{name}.{suffix}")).into_owned().into();
                if !taken.contains_key(&candidate) {
                    taken.insert(candidate.clone(), 0);
                    break candidate;
                }
            };
        }
    }

    pub fn number(&self, block: Block) -> Option<u32> {
        if let Label::Number(number) = self.blocks[block] { Some(number) } else { None }
    }

    /// Writes a value's name without the `%`.
    pub fn write_value(&self, out: &mut String, value: Value) -> fmt::Result {
        self.write(out, self.values[value])
    }

    /// Writes a block's name without the `%`.
    pub fn write_block(&self, out: &mut String, block: Block) -> fmt::Result {
        self.write(out, self.blocks[block])
    }

    fn write(&self, out: &mut String, label: Label) -> fmt::Result {
        match label {
            Label::Missing => out.write_str("<removed>"),
            Label::Number(number) => write_number(out, number),
            Label::Name(index) => out.write_str(&self.names[index as usize]),
        }
    }
}
