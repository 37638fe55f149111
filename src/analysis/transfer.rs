//! Calls of `memcpy`, `memmove` and `memset`, taken apart.

use super::address::Extent;
use super::effects;
use crate::ir::{Context, Function, Int, Intrinsic, Value};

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
        func.int(volatile).is_some_and(Int::is_zero).then_some(Transfer { kind, to, from, length, size })
    }

    pub fn is_copy(&self) -> bool {
        self.kind != Intrinsic::MemSet
    }

    /// The alignment that the call promises for its argument `TO` or `FROM`.
    pub fn alignment(func: &Function, cx: &Context, call: Value, argument: usize) -> u64 {
        func[call].call().map_or(1, |site| Extent::promised_by(cx, &site.arguments[argument]).align)
    }
}
