//! Carries debug records along when their block goes, or the code that they speak of moves.

use crate::ir::{Block, DebugKind, DebugRecord, Function, Op, Value};

/// Gives the records of a block that is about to go to the predecessors that lead nowhere else.
pub(super) fn hand_back_records(func: &mut Function, block: Block) {
    let all = func.insts(block).flat_map(|inst| func.debug_records(inst));
    let records: Vec<DebugRecord> = all.filter(|record| record.kind == DebugKind::Value).cloned().collect();
    if records.is_empty() {
        return;
    }
    for index in 0..func.predecessors(block).len() {
        let from = func.predecessors(block)[index];
        let on_edge = |value: Value| {
            let is_own_phi = |&heir: &Value| func[heir].op == Op::Phi && func.block_of(heir) == Some(block);
            func.survivor(value).filter(is_own_phi).and_then(|phi| func.incoming(phi, from)).unwrap_or(value)
        };
        if func.successors(from).len() == 1 {
            let mut records = records.clone();
            for value in records.iter_mut().flat_map(|record| &mut record.values) {
                *value = on_edge(*value);
            }
            func.add_debug_records(func.terminator(from), records);
        }
    }
}

/// After code has sunk into `join`: repeats there each record that all its predecessors end with.
pub fn sink_debug_records(func: &mut Function, join: Block) {
    let ending = |from: Block| func.debug_records(func.terminator(from));
    let settled = |record: &DebugRecord| {
        let values = record.values.iter().map(|&value| func.survivor(value)).collect::<Option<_>>()?;
        Some(DebugRecord { values, ..record.clone() })
    };
    let last_like = |from: Block, model: &DebugRecord| {
        ending(from)
            .iter()
            .rfind(|record| record.arguments.get(1) == model.arguments.get(1))
            .and_then(settled)
    };
    let is_sunk = |record: &DebugRecord| {
        record.kind == DebugKind::Value
            && record.values.iter().any(|&value| func.block_of(value) == Some(join))
            && func.predecessors(join).iter().all(|&from| last_like(from, record).as_ref() == Some(record))
    };
    let Some(&first) = func.predecessors(join).first() else { return };
    let sunk: Vec<_> = ending(first).iter().filter_map(settled).filter(is_sunk).collect();
    for record in sunk.into_iter().rev() {
        let own = record.values.iter().copied().filter(|&value| func.block_of(value) == Some(join));
        if let Some(place) = own.max_by_key(|&value| func.position(value)).and_then(|last| func.next(last)) {
            let later = func.take_debug_records(place);
            func.add_debug_records(place, [record].into_iter().chain(later));
        }
    }
}
