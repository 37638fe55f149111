//! Operand lists in one pool, with the uses of each value chained through it.
//!
//! Adding, changing and removing an operand take constant time, however many uses a value has.

use cranelift_entity::PrimaryMap;

use super::{Value, growth};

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

/// Where the operands of one user are in the pool. The user keeps it, so that reading them is quick.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    len: u32,
}

#[derive(Clone, Copy)]
struct Entry {
    /// How far the value's span may grow where it is.
    capacity: u32,
    first_use: u32,
    use_count: u32,
}

impl Uses {
    pub fn with_capacity(values: usize) -> Uses {
        // Most instructions have one or two operands.
        let operands = values + values / 2;
        let entries = PrimaryMap::with_capacity(values);
        Uses { pool: Vec::with_capacity(operands), links: Vec::with_capacity(operands), entries }
    }

    /// Makes room for so many more values.
    pub fn reserve(&mut self, values: usize) {
        self.entries.reserve_exact(values);
    }

    /// Makes room for the next value, and gives it these operands.
    pub fn add(&mut self, operands: &[Value]) -> Span {
        let user = self.entries.push(Entry { capacity: 0, first_use: END, use_count: 0 });
        if operands.is_empty() { Span::default() } else { self.allocate(user, operands, 0) }
    }

    #[inline(always)]
    pub fn operands(&self, Span { start, len }: Span) -> &[Value] {
        &self.pool[start as usize..start as usize + len as usize]
    }

    /// The first operands that a span held before it was emptied. They stay in the pool, unlinked.
    pub fn former(&self, span: Span, len: u32) -> &[Value] {
        self.operands(Span { len, ..span })
    }

    /// How many places the pool has.
    pub fn bound(&self) -> usize {
        self.pool.len()
    }

    pub fn count(&self, value: Value) -> usize {
        self.entries[value].use_count as usize
    }

    /// The place in the pool of the first use of a value.
    #[inline]
    pub fn first(&self, value: Value) -> u32 {
        self.entries[value].first_use
    }

    /// The user that has the operand at this place, and the place of the next use. `None` past the last.
    #[inline]
    pub fn follow(&self, slot: u32) -> Option<(Value, u32)> {
        let link = self.links.get(slot as usize)?;
        Some((link.user, link.next))
    }

    pub fn set(&mut self, span: Span, index: usize, value: Value) {
        assert!(index < span.len as usize, "no such operand");
        let slot = span.start + index as u32;
        self.unlink(slot);
        self.link(slot, value);
    }

    pub fn set_all(&mut self, user: Value, span: &mut Span, operands: &[Value]) {
        self.truncate(span, 0);
        if operands.len() > self.entries[user].capacity as usize {
            *span = self.allocate(user, operands, 0);
        } else {
            operands.iter().for_each(|&operand| self.push(user, span, operand));
        }
    }

    pub fn push(&mut self, user: Value, span: &mut Span, value: Value) {
        if span.len == self.entries[user].capacity {
            let operands = self.operands(*span).to_vec();
            self.truncate(span, 0);
            // Doubling keeps a run of pushes linear, and a new phi gets room for two entries.
            *span = self.allocate(user, &operands, operands.len() + 2);
        }
        self.link(span.start + span.len, value);
        span.len += 1;
    }

    pub fn truncate(&mut self, span: &mut Span, keep: u32) {
        for slot in span.start + keep..span.start + span.len {
            self.unlink(slot);
        }
        span.len = keep;
    }

    /// A new span that holds these operands, with room for `spare` more.
    fn allocate(&mut self, user: Value, operands: &[Value], spare: usize) -> Span {
        let (start, capacity) = (self.pool.len() as u32, operands.len() + spare);
        self.entries[user].capacity = capacity as u32;
        if self.pool.len() + capacity > self.pool.capacity() {
            self.pool.reserve_exact(capacity + growth(self.pool.len()));
            self.links.reserve_exact(capacity + growth(self.links.len()));
        }
        for _ in 0..capacity {
            self.pool.push(user);
            self.links.push(Link { user, previous: END, next: END });
        }
        (start..).zip(operands).for_each(|(slot, &operand)| self.link(slot, operand));
        Span { start, len: operands.len() as u32 }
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
