//! A phi of loads that have no other use becomes a load of a phi of their addresses.

use crate::analysis::{address, effects, motion};
use crate::cost::{Model, Operand, Price};
use crate::edit::{self, Builder};
use crate::ir::{Block, Context, Function, Op, Value, Work};
use crate::passes::Unit;

pub fn run(Unit { func, cx, dominators, model, journal, .. }: &mut Unit) {
    for &block in dominators.reverse_postorder() {
        let phis: Vec<Value> = func
            .phis(block)
            .filter(|&phi| merges_loads(func, cx, phi) && pays(func, cx, model, phi))
            .collect();
        if phis.is_empty() {
            continue;
        }
        let Some(place) = func.insertion_point(block) else { continue };
        for phi in phis {
            if !journal.may_step() {
                return;
            }
            journal.note("load-elim/sink", || format!("loaded %{} once, after the join", func.name(phi)));
            sink(func, cx, phi, block, place);
        }
    }
}

fn merges_loads(func: &Function, cx: &Context, phi: Value) -> bool {
    let pointer = |load: Value| func.operands(load)[0];
    let is_sinkable = |(load, from): (Value, Block)| {
        let mut rest = func.after(load);
        func[load].op == Op::Load
            && func[load].is_simple_access()
            && func.use_count(load) == 1
            && func.block_of(load) == Some(from)
            && rest.by_ref().take(Work::NEAR).all(|inst| !effects::may_write(func, cx, inst))
            && rest.next().is_none()
    };
    let loads = func.operands(phi);
    if loads.len() < 2 || !func.entries(phi).all(is_sinkable) {
        return false;
    }
    // A merged address keeps a slot from being promoted, and costs a register where a frame offset did not.
    let is_mergeable = |&load: &Value| {
        func[pointer(load)].ty == func[pointer(loads[0])].ty
            && address::entry_slot(func, cx, pointer(load)).is_none()
            && motion::may_vary(func, cx, load, 0)
    };
    loads.iter().all(|&load| pointer(load) == pointer(loads[0])) || loads.iter().all(is_mergeable)
}

/// The edges then bring addresses, which may take an instruction each.
fn pays(func: &Function, cx: &Context, model: &Model, phi: Value) -> bool {
    let (loads, pointer) = (func.operands(phi), |load: Value| func.operands(load)[0]);
    let on_edge = |&load: &Value| {
        model.of(func, cx, load) + model.on_edge(Operand::of(func, load))
            - model.on_edge(Operand::of(func, pointer(load)))
    };
    let saving =
        loads.iter().map(on_edge).sum::<Price>().run(1.0 / loads.len() as f32) - model.plain(Op::Load);
    loads.iter().all(|&load| pointer(load) == pointer(loads[0])) || model.weigh(saving, 1.0) > 0.0
}

fn sink(func: &mut Function, cx: &Context, phi: Value, block: Block, place: Value) {
    let entries: Vec<(Value, Block)> = func.entries(phi).collect();
    let first = entries[0].0;
    let name = if func.name(phi).is_empty() { "".into() } else { format!("{}.in", func.name(phi)).into() };
    let pointers = edit::create_phi(func, block, func[func.operands(first)[0]].ty, name);
    let loads: Vec<Value> = entries.iter().map(|&(load, _)| load).collect();
    let load = Builder { func, cx, next: place }.load_like(pointers, &loads);
    func.name_after(load, phi);
    func.replace(phi, load);
    for (old, from) in entries {
        func.push_entry(pointers, func.operands(old)[0], from);
        func.remove(old);
    }
    edit::fold_phi(func, pointers);
}
