//! Operand lists in one pool, with the uses of each value chained through it.
//!
//! Adding, changing and removing an operand take constant time, however many uses a value has.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::{Value, growth};

const END: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct Uses {
    pool: Vec<Value>,
    /// Beside `pool`: whose place it is, and its neighbours among the uses of the same value.
    links: Vec<Link>,
    entries: PrimaryMap<Value, UseList>,
    /// How many places hold an operand.
    taken: usize,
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
struct UseList {
    first_use: u32,
    use_count: u32,
    /// The value that has taken over its uses.
    heir: PackedOption<Value>,
}

impl Uses {
    pub fn with_capacity(values: usize) -> Uses {
        // Most instructions have one or two operands.
        let operands = values + values / 2;
        let entries = PrimaryMap::with_capacity(values);
        Uses { pool: Vec::with_capacity(operands), links: Vec::with_capacity(operands), entries, taken: 0 }
    }

    /// Makes room for so many more values.
    pub fn reserve(&mut self, values: usize) {
        self.entries.reserve_exact(values);
    }

    /// Makes room for the next value, and gives it these operands.
    pub fn add(&mut self, operands: &[Value]) -> Span {
        let user = self.entries.push(UseList { first_use: END, use_count: 0, heir: None.into() });
        if operands.is_empty() { Span::default() } else { self.allocate(user, operands, 0) }
    }

    #[inline(always)]
    pub fn operands(&self, Span { start, len }: Span) -> &[Value] {
        &self.pool[start as usize..start as usize + len as usize]
    }

    /// The first operands that a span held before it was emptied. They stay, unlinked, until the pool is compacted.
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

    pub fn heir(&self, value: Value) -> Option<Value> {
        self.entries[value].heir.expand()
    }

    pub fn name_heir(&mut self, value: Value, heir: Value) {
        self.entries[value].heir = heir.into();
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
        if !self.has_room(user, *span, operands.len()) {
            *span = self.allocate(user, operands, 0);
        } else {
            operands.iter().for_each(|&operand| self.push(user, span, operand));
        }
    }

    pub fn push(&mut self, user: Value, span: &mut Span, value: Value) {
        if !self.has_room(user, *span, span.len as usize + 1) {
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

    /// Whether so much of the pool is idle that a new one is worth making.
    pub fn is_sparse(&self) -> bool {
        3 * self.taken < 2 * self.pool.len()
    }

    /// Moves the spans of all values, given in order, to a new pool. An empty span loses its places. The others
    /// keep their room to grow, and each value the order of its uses.
    pub fn compact<'a>(&mut self, spans: impl Iterator<Item = &'a mut Span>) {
        let (mut kept, mut moved) = (Vec::with_capacity(self.pool.len()), vec![END; self.pool.len()]);
        for (user, span) in self.entries.keys().zip(spans) {
            let mut slot = span.start as usize;
            span.start = if span.len > 0 { kept.len() as u32 } else { 0 };
            while span.len > 0 && self.links.get(slot).is_some_and(|link| link.user == user) {
                moved[slot] = kept.len() as u32;
                kept.push(slot as u32);
                slot += 1;
            }
        }
        let room = kept.len() + growth(kept.len());
        let (mut pool, mut links) = (Vec::with_capacity(room), Vec::with_capacity(room));
        pool.extend(kept.iter().map(|&slot| self.pool[slot as usize]));
        links.extend(kept.iter().map(|&slot| self.links[slot as usize]));
        let follow = |slot: &mut u32| *slot = moved.get(*slot as usize).copied().unwrap_or(END);
        for link in &mut links {
            follow(&mut link.previous);
            follow(&mut link.next);
        }
        self.entries.values_mut().for_each(|entry| follow(&mut entry.first_use));
        (self.pool, self.links) = (pool, links);
    }

    /// Whether a span may grow to `len` where it is. It is its user's last, or else that has no places.
    fn has_room(&self, user: Value, span: Span, len: usize) -> bool {
        len == 0 || self.links.get(span.start as usize + len - 1).is_some_and(|link| link.user == user)
    }

    /// A new span that holds these operands, with room for `spare` more.
    fn allocate(&mut self, user: Value, operands: &[Value], spare: usize) -> Span {
        let (start, capacity) = (self.pool.len() as u32, operands.len() + spare);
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
        self.taken += 1;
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
        self.taken -= 1;
        match previous {
            END => entry.first_use = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != END {
            self.links[next as usize].previous = previous;
        }
    }
}
