//! The debug records that stand before instructions.
//!
//! Changing them counts as no edit, so that no pass runs differently for them.

use thin_vec::ThinVec;

use super::{Function, Value};
use crate::ir::DebugRecord;

impl Function {
    pub fn debug_records(&self, inst: Value) -> &[DebugRecord] {
        &self.debug[inst]
    }

    /// The instructions that have any, in the order of printing. It takes no work, or `-g` could change the code.
    pub fn debug_places(&self) -> Vec<Value> {
        let mut places = Vec::new();
        if !self.debug.is_empty() {
            self.work.waive(|| places.extend(self.all_insts().filter(|&inst| !self.debug[inst].is_empty())));
        }
        places
    }

    pub fn take_debug_records(&mut self, inst: Value) -> ThinVec<DebugRecord> {
        if self.debug[inst].is_empty() { ThinVec::new() } else { std::mem::take(&mut self.debug[inst]) }
    }

    /// Puts these after those that `inst` has.
    pub fn add_debug_records(&mut self, inst: Value, records: impl IntoIterator<Item = DebugRecord>) {
        for record in records {
            self.debug[inst].push(record);
        }
    }

    /// Moves those of `from` to before those of `to`.
    pub fn pass_debug_records(&mut self, from: Value, to: Value) {
        if !self.debug[from].is_empty() {
            let mut records = std::mem::take(&mut self.debug[from]);
            records.append(&mut self.debug[to]);
            self.debug[to] = records;
        }
    }
}
