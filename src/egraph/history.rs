//! What earlier rounds have seen of a function, so that a later one searches only what has changed.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHasher;

use super::lift::LATITUDE;
use crate::ir::{EntitySet, Function, Op, Value};

/// For each instruction, a fingerprint of its operand tree as it was last searched. A collision
/// can only cost an improvement, and does so on every run alike.
#[derive(Default)]
pub struct History {
    fingerprints: SecondaryMap<Value, Fingerprint>,
    /// The instructions for which the identities found no other form.
    pub(super) barren: EntitySet<Value>,
    /// The instructions that the costly rules have seen as they are.
    exhausted: EntitySet<Value>,
    was_small: bool,
    /// That of the function when the last round began.
    pub(super) revision: Option<u64>,
    /// Whether the costly rules take part yet.
    pub(super) is_thorough: bool,
}

#[derive(Clone, Copy, Default)]
struct Fingerprint {
    form: u32,
    flags: u32,
}

/// What is new in an operand tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Nothing,
    /// No identity reads them.
    Flags,
    Form,
}

impl History {
    /// What has changed, of all that a rule or a cost looks at, since `inst` was last asked about.
    /// Its operands must have been asked about first.
    pub fn change(&mut self, func: &Function, inst: Value) -> Change {
        if self.fingerprints.is_empty() {
            self.fingerprints.resize(func.value_bound());
        }
        let (data, mut form, mut flags) = (&func[inst], FxHasher::default(), FxHasher::default());
        // All the users of a phi move with it, so any change among them counts.
        let uses = func.use_count(inst).min(if data.op == Op::Phi { usize::MAX } else { 2 });
        (data.op.index(), uses, data.flags & LATITUDE).hash(&mut form);
        data.flags.hash(&mut flags);
        if let Op::ICmp(predicate) = data.op {
            predicate.hash(&mut form);
        }
        for &operand in func.operands(inst) {
            if data.op == Op::Phi {
                // Round a loop, a fingerprint would feed on itself.
                (operand, func.use_count(operand).min(2)).hash(&mut form);
                func.operands(operand).iter().take(2).for_each(|inner| inner.hash(&mut form));
            } else {
                (operand, self.fingerprints[operand].form).hash(&mut form);
                self.fingerprints[operand].flags.hash(&mut flags);
            }
        }
        let new = Fingerprint { form: form.finish() as u32 | 1, flags: flags.finish() as u32 };
        let old = std::mem::replace(&mut self.fingerprints[inst], new);
        if (old.form, old.flags) == (new.form, new.flags) {
            return Change::Nothing;
        }
        self.exhausted.remove(inst);
        if old.form == new.form { Change::Flags } else { Change::Form }
    }

    /// The costly rules try harder in a small function, so they start afresh when it has become one.
    pub fn note_size(&mut self, is_small: bool) {
        if std::mem::replace(&mut self.was_small, is_small) != is_small {
            self.exhausted.clear();
        }
    }

    /// Whether it is their turn to see `inst`, which they are then taken to have had.
    pub fn awaits_costly_rules(&mut self, inst: Value) -> bool {
        self.is_thorough && self.exhausted.insert(inst)
    }
}
