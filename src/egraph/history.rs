//! What earlier rounds have seen of a function, so that a later one searches only what has changed.

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashSet, FxHasher};

use super::graph::values::LATITUDE;
use crate::ir::{EntitySet, Function, Op, Value};

/// A fingerprint is a polynomial in this. It is odd, so no bits are lost but those that are shifted out.
const RADIX: u16 = 31;

/// For each instruction, a fingerprint of its operand tree as it was last searched. A collision
/// can only cost an improvement, and does so on every run alike.
#[derive(Default)]
pub struct History {
    /// By value. A `SecondaryMap` would double as it grows.
    fingerprints: Vec<Fingerprint>,
    /// The instructions that had a cheaper form, which the check refused. Further flags may allow it.
    pub(super) refused: EntitySet<Value>,
    /// The instructions that the costly rules have seen as they are.
    exhausted: EntitySet<Value>,
    postponed: EntitySet<Value>,
    was_small: bool,
    /// The instructions that have had an offer from a refinement, and have stayed.
    pub(super) offered: EntitySet<Value>,
    /// The silhouettes of the operand trees for which the walk found no better form.
    pub(super) fruitless: FxHashSet<u64>,
    /// The shapes of the regions in which a search found nothing, with a member if that holds only there.
    searched: FxHashSet<(u64, Option<Value>)>,
    /// The nodes that those searches made.
    pub(super) wasted: usize,
    /// Whether the costly rules take part yet.
    is_thorough: bool,
}

#[derive(Clone, Copy, Default)]
struct Fingerprint {
    form: u32,
    flags: u16,
    /// What else bears on its cost: its block, and what lies around the phis at hand.
    around: u16,
}

/// What is new in an operand tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Novelty {
    Nothing,
    /// No identity reads them.
    Flags,
    Form,
}

impl History {
    /// What has changed, of all that a rule or a cost looks at, since `inst` was last asked about.
    /// Its operands must have been asked about first.
    pub fn novelty(&mut self, func: &Function, inst: Value) -> Novelty {
        if self.fingerprints.len() < func.value_bound() {
            self.fingerprints.reserve_exact(func.value_room() - self.fingerprints.len());
            self.fingerprints.resize(func.value_room(), Fingerprint::default());
        }
        let (data, [mut own, mut around]) = (&func[inst], <[FxHasher; 2]>::default());
        let is_shared = |value: Value| func.use_count(value) > 1;
        (data.op.index(), is_shared(inst), data.flags & LATITUDE).hash(&mut own);
        func.block_of(inst).hash(&mut around);
        match data.op {
            Op::ICmp(predicate) => predicate.hash(&mut own),
            // All the users of a phi move with it, so any change among them counts.
            Op::Phi => func.use_count(inst).hash(&mut around),
            _ => {}
        }
        let (mut form, mut flags) = (0u32, 0u16);
        for &operand in func.operands(inst) {
            operand.hash(&mut own);
            // Round a loop, a fingerprint would feed on itself.
            if data.op == Op::Phi {
                is_shared(operand).hash(&mut around);
                func.operands(operand).iter().take(2).for_each(|inner| inner.hash(&mut around));
                continue;
            }
            let below = self.fingerprints[operand.index()];
            if func[operand].op == Op::Phi {
                below.around.hash(&mut around);
            }
            // These can replace their leaf along with themselves, once nothing else needs it.
            if data.op == Op::BitCast || func[operand].op == Op::Call {
                is_shared(operand).hash(&mut own);
            }
            // Rules seldom reach through two shared values, so each shifts half of the bits out.
            let faded = |bits: u32| if is_shared(operand) { bits / 2 } else { 0 };
            form = form.wrapping_mul(RADIX.into()).wrapping_add(below.form << faded(u32::BITS));
            flags = flags.wrapping_mul(RADIX).wrapping_add(below.flags << faded(u16::BITS));
        }
        let form = form.wrapping_mul(RADIX.into()).wrapping_add(own.finish() as u32);
        let flags = flags.wrapping_mul(RADIX).wrapping_add(FxBuildHasher.hash_one(data.flags) as u16);
        let around = around.finish() as u16;
        let old =
            std::mem::replace(&mut self.fingerprints[inst.index()], Fingerprint { form, flags, around });
        let is_postponed = self.postponed.contains(inst);
        let novelty = if is_postponed || (old.form, old.around) != (form, around) {
            Novelty::Form
        } else if old.flags != flags {
            Novelty::Flags
        } else {
            return Novelty::Nothing;
        };
        self.postponed.remove(inst);
        self.exhausted.remove(inst);
        novelty
    }

    /// The costly rules try harder in a small function, so they start afresh when it has become one.
    pub fn note_size(&mut self, is_small: bool) {
        if std::mem::replace(&mut self.was_small, is_small) != is_small {
            self.exhausted.clear();
        }
    }

    /// Has the next round search `inst` again.
    pub fn postpone(&mut self, inst: Value) {
        self.postponed.insert(inst);
    }

    pub fn is_thorough(&self) -> bool {
        self.is_thorough
    }

    /// Returns whether they sat out until now.
    pub fn admit_costly_rules(&mut self) -> bool {
        !std::mem::replace(&mut self.is_thorough, true)
    }

    pub fn has_searched(&self, shape: u64, member: Value) -> bool {
        [None, Some(member)].into_iter().any(|place| self.searched.contains(&(shape, place)))
    }

    pub fn note_searched(&mut self, shape: u64, only_at: Option<Value>, nodes: usize) {
        self.searched.insert((shape, only_at));
        self.wasted += nodes;
    }

    /// Whether it is their turn to see `inst`, which they are then taken to have had.
    pub fn awaits_costly_rules(&mut self, inst: Value) -> bool {
        self.is_thorough && self.exhausted.insert(inst)
    }
}
