//! What earlier rounds have seen of a function, so that a later one searches only what has changed.

use std::hash::{Hash, Hasher};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHasher;

use crate::ir::{EntitySet, Function, Op, Value};

/// For each instruction, a fingerprint of its operand tree as it was last searched. A collision
/// can only cost an improvement, and does so on every run alike.
#[derive(Default)]
pub struct History {
    fingerprints: SecondaryMap<Value, u32>,
    /// The instructions that the costly rules have seen as they are.
    exhausted: EntitySet<Value>,
    was_small: bool,
    /// That of the function when the last round began.
    pub(super) revision: Option<u64>,
    /// Whether the costly rules take part yet.
    pub(super) is_thorough: bool,
}

impl History {
    /// Whether anything that a rule or a cost looks at has changed since `inst` was last asked about.
    /// Its operands must have been asked about first.
    pub fn has_changed(&mut self, func: &Function, inst: Value) -> bool {
        if self.fingerprints.is_empty() {
            self.fingerprints.resize(func.value_bound());
        }
        let (data, mut hasher) = (&func[inst], FxHasher::default());
        // All the users of a phi move with it, so any change among them counts.
        let uses = func.use_count(inst).min(if data.op == Op::Phi { usize::MAX } else { 2 });
        (data.op.index(), data.flags, uses).hash(&mut hasher);
        if let Op::ICmp(predicate) = data.op {
            predicate.hash(&mut hasher);
        }
        for &operand in func.operands(inst) {
            // Round a loop, a fingerprint would feed on itself.
            let below = if data.op == Op::Phi {
                func.use_count(operand).min(2) as u32
            } else {
                self.fingerprints[operand]
            };
            let form = func.operands(operand).iter().take(if data.op == Op::Phi { 2 } else { 0 });
            (operand, below).hash(&mut hasher);
            form.for_each(|inner| inner.hash(&mut hasher));
        }
        let fingerprint = hasher.finish() as u32 | 1;
        let has_changed = std::mem::replace(&mut self.fingerprints[inst], fingerprint) != fingerprint;
        if has_changed {
            self.exhausted.remove(inst);
        }
        has_changed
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
