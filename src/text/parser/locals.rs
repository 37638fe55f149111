//! What the local names of one body stand for.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::ir::{Block, Value};

#[derive(PartialEq, Eq, Hash)]
pub enum Name<'s> {
    Number(u32),
    Text(Cow<'s, str>),
}

#[derive(Clone, Copy)]
pub enum Local {
    Value(Value),
    Block(Block),
}

#[derive(Clone, Copy)]
pub struct Binding {
    pub local: Local,
    /// The offset of its first use, until it is defined.
    pub awaited: Option<u32>,
}

pub struct Locals<'s> {
    /// For the numbers that a body of this size has if it leaves no gaps.
    numbered: Vec<Option<Binding>>,
    others: FxHashMap<Name<'s>, Option<Binding>>,
}

impl<'s> Locals<'s> {
    pub fn new(expected: usize) -> Locals<'s> {
        Locals { numbered: vec![None; expected], others: FxHashMap::default() }
    }

    #[inline]
    pub fn slot(&mut self, name: Name<'s>) -> &mut Option<Binding> {
        match name {
            Name::Number(number) if (number as usize) < self.numbered.len() => {
                &mut self.numbered[number as usize]
            }
            name => {
                if self.others.is_empty() {
                    self.others.reserve(self.numbered.len());
                }
                self.others.entry(name).or_default()
            }
        }
    }

    pub fn bindings(&self) -> impl Iterator<Item = &Binding> {
        self.numbered.iter().chain(self.others.values()).flatten()
    }
}
