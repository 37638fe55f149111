//! Calls of `memcpy`, `memmove` and `memset`, taken apart.

use super::address::Extent;
use super::effects;
use crate::ir::{Context, Function, Int, Intrinsic, Type, Value};

/// One that is not volatile.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Intrinsic,
    pub to: Value,
    /// The source, or the byte of a `memset`.
    pub from: Value,
    pub length: Value,
    /// The length, if it is a constant.
    pub size: Option<u64>,
}

impl Transfer {
    pub const TO: usize = 0;
    pub const FROM: usize = 1;
    pub const LENGTH: usize = 2;

    #[inline]
    pub fn of(func: &Function, cx: &Context, inst: Value) -> Option<Transfer> {
        use Intrinsic::*;
        let kind =
            effects::intrinsic(func, cx, inst).filter(|kind| matches!(kind, MemCpy | MemMove | MemSet))?;
        let &[to, from, length, volatile] = func.arguments(inst) else { return None };
        let size = func.int(length).and_then(|size| size.unsigned().try_into().ok());
        // A file may give the intrinsic's name to a function of another type.
        let is_source = if kind == MemSet { func[from].ty == Type::int(8) } else { func[from].ty.is_ptr() };
        let is_well_typed = func[inst].ty.is_void() && func[to].ty.is_ptr() && is_source;
        (is_well_typed && func.int(volatile) == Some(Int::bool(false))).then_some(Transfer {
            kind,
            to,
            from,
            length,
            size,
        })
    }

    pub fn is_copy(&self) -> bool {
        self.kind != Intrinsic::MemSet
    }

    /// The alignment that the call promises for its argument `TO` or `FROM`.
    pub fn alignment(func: &Function, cx: &Context, call: Value, argument: usize) -> u64 {
        func[call].call().map_or(1, |site| Extent::promised_by(cx, &site.arguments[argument]).align)
    }
}
