//! Loads from a slot whose elements are only ever given one value.
//!
//! An element that has not been written yet is undefined, and may as well have that value too.

use crate::analysis::address::{self, Address, Base};
use crate::analysis::effects;
use crate::analysis::poison::is_never_poison_at;
use crate::analysis::walker::{Role, Walker};
use crate::edit;
use crate::ir::{Context, Function, Op, Value};
use crate::passes::Unit;
use crate::passes::shape::entry_slots;

pub fn run(Unit { func, cx, dominators: dom, journal, .. }: &mut Unit) {
    let mut walker = Walker::default();
    for slot in entry_slots(func) {
        let Some((value, loads)) = only_value(func, cx, &mut walker, slot) else { continue };
        for load in loads {
            let is_fit =
                dom.is_available(func, value, load) && is_never_poison_at(func, cx, dom, value, load);
            if is_fit && journal.may_step() {
                journal.note("load-elim/uniform", || format!("replaced the load %{}", func.name(load)));
                func.replace_all_uses(load, value);
                edit::remove_with_operands(func, cx, load);
            }
        }
    }
}

/// The one value that is stored to the elements of a slot, and the loads of whole elements.
fn only_value(
    func: &Function,
    cx: &Context,
    walker: &mut Walker,
    slot: Value,
) -> Option<(Value, Vec<Value>)> {
    let (mut stored, mut accesses) = (None, Vec::new());
    let is_uniform = walker.all(func, cx, slot, |found| match found.role {
        Role::Derive => true,
        Role::Load | Role::Store => {
            let value = func.operands(found.user)[0];
            accesses.push(found.user);
            func[found.user].is_simple_access()
                && (found.role == Role::Load || *stored.get_or_insert(value) == value)
        }
        _ => effects::is_lifetime_marker(func, cx, found.user),
    });
    let value = stored?;
    // An instruction in a loop may give another value on each trip.
    if !is_uniform || func.block_of(value).is_some_and(|home| home != func.entry()) {
        return None;
    }
    let size = cx.store_size(func[value].ty)?;
    let is_element = |access: Value| {
        address::accessed(func, access).is_some_and(|(pointer, ty)| {
            let address = Address::of(func, cx, pointer);
            ty == func[value].ty
                && address.base == Base::Value(slot)
                && (address.offset as u64).is_multiple_of(size)
                && address.period().is_none_or(|period| period.is_multiple_of(size))
        })
    };
    let (stores, mut loads): (Vec<Value>, _) = accesses.into_iter().partition(|&it| func[it].op == Op::Store);
    loads.retain(|&load| is_element(load));
    stores.into_iter().all(is_element).then_some((value, loads))
}
