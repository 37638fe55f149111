//! A load whose value is at hand on all edges into its block but one moves to that edge.

use crate::analysis::clobbers::Known;
use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::frequency::Frequencies;
use crate::analysis::view::View;
use crate::cost::{Extra, Model, Operand, Price};
use crate::edit::Builder;
use crate::ir::{Block, Context, Function, Op, Value, Work};

/// Whether the load is sure to follow the end of `from`, and its address can be had there.
pub fn may_fill(View { func, cx, dom }: View, load: Value, from: Block, join: Block) -> bool {
    let (end, pointer) = (func.terminator(from), func.operands(load)[0]);
    let mut earlier = func.before(load);
    let is_at_hand = |&value: &Value| match func.block_of(value) {
        Some(home) if home == join => func[value].op == Op::Phi,
        _ => dom.is_available(func, value, end),
    };
    func.block_of(load) == Some(join)
        && func[end].op == Op::Br
        && func.successors(from).len() == 1
        && !dom.goes_back(from, join)
        && (is_at_hand(&pointer)
            || matches!(func[pointer].op, Op::Gep(_)) && func.operands(pointer).iter().all(is_at_hand))
        && earlier.by_ref().take(Work::NEAR).all(|inst| effects::always_continues(func, cx, inst))
        && earlier.next().is_none()
}

/// The other edges are spared the load, but must keep its value in a register.
pub fn pays(
    View { func, cx, .. }: View,
    model: &Model,
    frequencies: &Frequencies,
    load: Value,
    values: &[Option<Known>],
) -> bool {
    let join = func.block_of(load).expect("it is in the join");
    let from = func.predecessors(join)[values.iter().position(Option::is_none).expect("one edge lacks it")];
    let (all, filled) = (frequencies.of(func, join), frequencies.of(func, from));
    let share = (all - filled) / (values.len() - 1) as f32;
    let keep = |known: &Known| match *known {
        Known::Value(value) if value == load => model.extra(Extra::Keep).run(filled),
        Known::Value(value) => model.on_edge(Operand::of(func, value)).run(share),
        Known::Constant(ref constant) => model.on_edge(Operand::constant(constant)).run(share),
    };
    let saving = model.of(func, cx, load).only_time() * (all - filled)
        - model.present_fusion(func, load).run(all)
        - model.plain(Op::Phi).run(all)
        - values.iter().flatten().map(keep).sum::<Price>();
    model.weigh(saving, 1.0) > 0.0
}

/// Makes the load at the end of `from`.
pub fn fill(func: &mut Function, cx: &Context, dom: &Dominators, load: Value, from: Block) -> Value {
    let (next, join, mut pointer) = (func.terminator(from), func.block_of(load), func.operands(load)[0]);
    let on_edge = |func: &Function, value: Value| match func[value].op {
        Op::Phi if func.block_of(value) == join => func.incoming(value, from).expect("it is an edge"),
        _ => value,
    };
    if func[pointer].op == Op::Phi || dom.is_available(func, pointer, next) {
        pointer = on_edge(func, pointer);
    } else {
        let operands: Vec<Value> =
            func.operands(pointer).iter().map(|&operand| on_edge(func, operand)).collect();
        pointer = func.duplicate(pointer);
        func.set_operands(pointer, &operands);
        func.take_debug_records(pointer);
        func.insert_before(pointer, next);
    }
    let early = Builder { func, cx, next }.load_like(pointer, &[load]);
    func.name_after(early, load);
    early
}
