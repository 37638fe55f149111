//! Operand lists in one pool, with the uses of each value chained through it.
//!
//! Adding, changing and removing an operand take constant time, however many uses a value has.

use cranelift_entity::PrimaryMap;

use super::Value;

const END: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Uses {
    pool: Vec<Value>,
    /// Beside `pool`: who has that operand, and its neighbours among the uses of the same value.
    links: Vec<Link>,
    entries: PrimaryMap<Value, Entry>,
}

#[derive(Clone, Copy)]
struct Link {
    user: Value,
    previous: u32,
    next: u32,
}

/// Where a value's operands are in the pool, and where its chain of uses starts.
#[derive(Clone, Copy)]
struct Entry {
    start: u32,
    len: u32,
    capacity: u32,
    first_use: u32,
    use_count: u32,
}

impl Default for Entry {
    fn default() -> Entry {
        Entry { start: 0, len: 0, capacity: 0, first_use: END, use_count: 0 }
    }
}

impl Uses {
    pub fn with_capacity(values: usize) -> Uses {
        let operands = values + values / 4;
        let entries = PrimaryMap::with_capacity(values);
        Uses { pool: Vec::with_capacity(operands), links: Vec::with_capacity(operands), entries }
    }

    /// Makes room for the next value.
    pub fn add(&mut self, operands: &[Value]) {
        let user = self.entries.push(Entry::default());
        if !operands.is_empty() {
            self.set_all(user, operands);
        }
    }

    #[inline(always)]
    pub fn operands(&self, user: Value) -> &[Value] {
        let Entry { start, len, .. } = self.entries[user];
        &self.pool[start as usize..(start + len) as usize]
    }

    pub fn count(&self, value: Value) -> usize {
        self.entries[value].use_count as usize
    }

    pub fn of(&self, value: Value) -> impl Iterator<Item = (Value, usize)> {
        let valid = |slot: u32| (slot != END).then_some(slot);
        std::iter::successors(valid(self.entries[value].first_use), move |&slot| {
            valid(self.links[slot as usize].next)
        })
        .map(|slot| {
            let user = self.links[slot as usize].user;
            (user, (slot - self.entries[user].start) as usize)
        })
    }

    pub fn set(&mut self, user: Value, index: usize, value: Value) {
        assert!(index < self.entries[user].len as usize, "no such operand");
        let slot = self.entries[user].start + index as u32;
        self.unlink(slot);
        self.link(slot, value);
    }

    pub fn set_all(&mut self, user: Value, operands: &[Value]) {
        self.truncate(user, 0);
        if operands.len() > self.entries[user].capacity as usize {
            self.allocate(user, operands.len());
        }
        for &operand in operands {
            self.push(user, operand);
        }
    }

    pub fn push(&mut self, user: Value, value: Value) {
        if self.entries[user].len == self.entries[user].capacity {
            let operands = self.operands(user).to_vec();
            self.truncate(user, 0);
            self.allocate(user, 2 * operands.len() + 2);
            self.set_all(user, &operands);
        }
        let entry = &mut self.entries[user];
        let slot = entry.start + entry.len;
        entry.len += 1;
        self.link(slot, value);
    }

    pub fn truncate(&mut self, user: Value, keep: u32) {
        let Entry { start, len, .. } = self.entries[user];
        for slot in start + keep..start + len {
            self.unlink(slot);
        }
        self.entries[user].len = keep;
    }

    fn allocate(&mut self, user: Value, capacity: usize) {
        let entry = &mut self.entries[user];
        (entry.start, entry.capacity) = (self.pool.len() as u32, capacity as u32);
        self.pool.resize(self.pool.len() + capacity, user);
        self.links.resize(self.pool.len(), Link { user, previous: END, next: END });
    }

    fn link(&mut self, slot: u32, value: Value) {
        let entry = &mut self.entries[value];
        let next = std::mem::replace(&mut entry.first_use, slot);
        entry.use_count += 1;
        self.pool[slot as usize] = value;
        let link = &mut self.links[slot as usize];
        (link.previous, link.next) = (END, next);
        if next != END {
            self.links[next as usize].previous = slot;
        }
    }

    fn unlink(&mut self, slot: u32) {
        let Link { previous, next, .. } = self.links[slot as usize];
        let entry = &mut self.entries[self.pool[slot as usize]];
        entry.use_count -= 1;
        match previous {
            END => entry.first_use = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != END {
            self.links[next as usize].previous = previous;
        }
    }
}
