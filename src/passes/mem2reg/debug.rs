//! Carries the source variables that live in a slot over to the values that replace it.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Context, DebugRecord, Function, Value};

/// A record that places a variable in a slot, and the bits of that slot which some part of it holds.
type Declaration = (DebugRecord, Option<Range<u64>>);

#[derive(Default)]
pub struct Variables {
    declarations: FxHashMap<Value, Vec<Declaration>>,
    vacated: FxHashSet<Value>,
}

impl Variables {
    pub fn new(func: &Function, cx: &Context) -> Variables {
        let mut variables = Variables::default();
        for record in func.debug_places().into_iter().flat_map(|inst| func.debug_records(inst)) {
            let Some(slot) = record.slot().and_then(|slot| func.survivor(slot)) else { continue };
            let declarations = variables.declarations.entry(slot).or_default();
            if !declarations
                .iter()
                .any(|(known, _)| known.with_value(cx, slot, None) == record.with_value(cx, slot, None))
            {
                declarations.push((record.clone(), None));
            }
        }
        variables
    }

    /// The slot `part` takes over these bytes of `whole`.
    pub fn share(&mut self, whole: Value, part: Value, bytes: &Range<u64>) {
        if let Some(declarations) = self.declarations.get(&whole) {
            let bits = Some(bits(bytes));
            let shared = declarations.iter().map(|(record, _)| (record.clone(), bits.clone())).collect();
            self.declarations.insert(part, shared);
        }
    }

    /// Says that from `place` on the variables of `slot` are `value`.
    pub fn assign(&self, func: &mut Function, cx: &Context, slot: Value, value: Value, place: Value) {
        for (record, bits) in self.declarations.get(&slot).into_iter().flatten() {
            func.add_debug_records(place, record.with_value(cx, value, bits.clone()));
        }
    }

    /// Says that these bytes of `slot` are what `store` writes, though only a debugger reads them.
    pub fn assign_part(
        &self,
        func: &mut Function,
        cx: &Context,
        slot: Value,
        store: Value,
        bytes: &Range<u64>,
    ) {
        let value = func.operands(store)[0];
        for (record, _) in self.declarations.get(&slot).into_iter().flatten() {
            func.add_debug_records(store, record.with_value(cx, value, Some(bits(bytes))));
        }
    }

    pub fn vacate(&mut self, slot: Value) {
        if self.declarations.remove(&slot).is_some() {
            self.vacated.insert(slot);
        }
    }

    /// Removes the records that place variables in slots which are gone.
    pub fn finish(self, func: &mut Function) {
        if !self.vacated.is_empty() {
            for inst in func.debug_places() {
                let mut records = func.take_debug_records(inst);
                records.retain(|record| record.slot().is_none_or(|slot| !self.vacated.contains(&slot)));
                func.add_debug_records(inst, records);
            }
        }
    }
}

fn bits(bytes: &Range<u64>) -> Range<u64> {
    bytes.start.saturating_mul(8)..bytes.end.saturating_mul(8)
}
