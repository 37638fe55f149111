//! The facts found so far, in the order of finding, so that an edit can take back what may rest on it.
//!
//! A fact rests only on what was read before it was found. So when an instruction changes, every fact
//! that was found since that instruction was first read goes. A pass that works down the function
//! edits what it has read last, and loses little.

use cranelift_entity::SecondaryMap;

use crate::domains::Fact;
use crate::ir::{Function, Value};

#[derive(Default)]
pub struct Memo {
    entries: SecondaryMap<Value, Stamp>,
    found: Vec<Finding>,
    /// Those that say something.
    facts: Vec<Fact>,
    /// How many facts were ever found.
    clock: u32,
}

#[derive(Clone, Copy, Default)]
struct Stamp {
    /// One more than the index into `facts`, [`BLANK`], or zero if there is no fact yet.
    slot: u32,
    /// One more than the clock when the value was first read, or zero.
    read: u32,
}

struct Finding {
    value: Value,
    clock: u32,
}

/// In place of an index, for a value of which nothing is known.
const BLANK: u32 = u32::MAX;

impl Memo {
    pub fn reserve(&mut self, func: &Function) {
        if self.entries.is_empty() {
            self.entries.resize(func.value_bound());
            // Only some values are asked about, and fewer still have a fact that says something.
            self.found.reserve(func.value_bound() / 4);
            self.facts.reserve(func.value_bound() / 8);
        }
    }

    pub fn has(&self, value: Value) -> bool {
        self.entries[value].slot != 0
    }

    /// `Some(None)` if nothing could be found out.
    pub fn get(&self, value: Value) -> Option<Option<Fact>> {
        match self.entries[value].slot {
            0 => None,
            BLANK => Some(None),
            slot => Some(Some(self.facts[slot as usize - 1])),
        }
    }

    pub fn insert(&mut self, value: Value, fact: Fact) {
        self.clock += 1;
        self.found.push(Finding { value, clock: self.clock });
        self.entries[value].slot = if fact.is_unknown() {
            BLANK
        } else {
            self.facts.push(fact);
            self.facts.len() as u32
        };
    }

    /// Notes that the facts found from now on may rest on the form of `value`.
    pub fn read(&mut self, value: Value) {
        let entry = &mut self.entries[value];
        if entry.read == 0 {
            entry.read = self.clock + 1;
        }
    }

    /// Forgets all that may rest on `value`. Returns whether it had been read.
    pub fn retract(&mut self, value: Value) -> bool {
        let read = self.entries.get(value).map_or(0, |entry| entry.read);
        if read != 0 {
            self.forget_since(read);
            self.entries[value].read = self.clock + 1;
        }
        read != 0
    }

    pub fn forget_facts(&mut self) {
        self.forget_since(0);
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.found.clear();
        self.facts.clear();
        self.clock = 0;
    }

    fn forget_since(&mut self, clock: u32) {
        while let Some(Finding { value, .. }) = self.found.pop_if(|finding| finding.clock >= clock) {
            let slot = std::mem::take(&mut self.entries[value].slot);
            if !matches!(slot, 0 | BLANK) {
                self.facts.truncate(slot as usize - 1);
            }
        }
    }
}
