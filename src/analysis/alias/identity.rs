//! Pointers that cannot be equal, because they point inside different objects.

use crate::analysis::address::{self, Address, Base};
use crate::analysis::effects;
use crate::ir::{Context, Function, Op, Value, Work};

/// What a pointer is strictly inside of.
#[derive(Clone, Copy)]
enum Object {
    Slot(Value),
    /// The copy behind a `byval` parameter.
    Copy,
    /// A global, and whether no other can have its address.
    Global {
        is_unique: bool,
    },
    /// Something that was there before the call.
    Older,
}

pub fn are_distinct(func: &Function, cx: &Context, a: Value, b: Value) -> bool {
    use Object::*;
    let Some((first, x)) = object(func, cx, a) else { return false };
    let Some((_, y)) = object(func, cx, b).filter(|&(second, _)| second != first) else { return false };
    // Slots whose lifetimes do not meet may share their bytes.
    let is_always_live = |slot: Value| {
        // Before LLVM 22 a marker may name the slot through an offset.
        let is_plain = |user: Value| match func[user].op {
            Op::Gep(_) => {
                cx.dialect.version >= 22
                    || func
                        .users(user)
                        .take(Work::NEAR)
                        .all(|user| !effects::is_lifetime_marker(func, cx, user))
            }
            op => matches!(op, Op::Load | Op::Store | Op::ICmp(_) | Op::Call),
        };
        func.block_of(slot) == Some(func.entry())
            && func[slot].ty.pointee().is_none()
            && func.use_count(slot) <= Work::NEAR
            && func.users(slot).all(|user| is_plain(user) && !effects::is_lifetime_marker(func, cx, user))
    };
    match (x, y) {
        (Slot(x), Slot(y)) => is_always_live(x) && is_always_live(y),
        (Slot(_) | Copy, _) | (_, Slot(_) | Copy) => true,
        (Global { is_unique: true }, Global { is_unique: true }) => true,
        _ => false,
    }
}

fn object(func: &Function, cx: &Context, pointer: Value) -> Option<(Base, Object)> {
    if !func[pointer].ty.is_ptr() {
        return None;
    }
    let address = Address::of(func, cx, pointer);
    let is_entry_point =
        |global| cx.signature(global).is_some() && address.offset == 0 && address.terms.is_empty();
    let object = match address.base {
        Base::Global(global) if is_entry_point(global) || address.is_readable(func, cx, 1, 1) => {
            let data = &cx.globals[global];
            Object::Global { is_unique: !data.unnamed_addr && !cx.is_interposable(global) }
        }
        Base::Value(base)
            if matches!(func[base].op, Op::Alloca(_) | Op::Param(_))
                && address.is_readable(func, cx, 1, 1) =>
        {
            match address::param_attributes(func, cx, base) {
                Some(attributes) if attributes.has("byval") => Object::Copy,
                Some(_) => Object::Older,
                None => Object::Slot(base),
            }
        }
        _ => return None,
    };
    Some((address.base, object))
}
