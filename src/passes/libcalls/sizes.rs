//! `llvm.objectsize`, where the object and the offset in it are known.

use crate::analysis::address::{self, Address, Base};
use crate::analysis::motion;
use crate::ir::{Attribute, Constant, Context, Function, GlobalKind, Int, Op, Value};

pub fn fold(func: &mut Function, cx: &Context, call: Value) -> Option<Value> {
    let (ty, address) = (func[call].ty, Address::of(func, cx, func.arguments(call)[0]));
    let (size, width) = (object_size(func, cx, &address)?, ty.int_width()?);
    let left = u64::try_from(address.offset).map_or(0, |start| size.saturating_sub(start));
    let fits = left.checked_ilog2().unwrap_or(0) < width;
    (fits && !motion::is_must_tail(func, call))
        .then(|| func.intern(Constant::bits(ty, Int::new(width, left.into()))))
}

/// The size of the slot, variable or allocation in which an address is at a constant offset.
fn object_size(func: &Function, cx: &Context, address: &Address) -> Option<u64> {
    match address.base {
        _ if !address.terms.is_empty() => None,
        Base::Value(slot) if matches!(func[slot].op, Op::Alloca(_)) => address::slot_size(func, cx, slot),
        Base::Value(call) => {
            let callee = cx.signature(func.callee(call)?)?;
            let mut attributes =
                cx.expand(&func[call].call()?.attributes).chain(cx.expand(&callee.attributes));
            let Attribute::Applied(_, factors) = attributes.find(|found| found.keyword() == "allocsize")?
            else {
                return None;
            };
            factors.split(',').try_fold(1u64, |size, index| {
                let factor = func.int(*func.arguments(call).get(index.trim().parse::<usize>().ok()?)?)?;
                size.checked_mul(factor.signed().try_into().ok()?)
            })
        }
        Base::Global(global) => {
            let GlobalKind::Variable(variable) = &cx.globals[global].kind else { return None };
            let is_final = variable.initializer.is_some() && !cx.is_interposable(global);
            if is_final { cx.alloc_size(variable.content) } else { None }
        }
    }
}
