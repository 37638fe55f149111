//! Calls of `memcpy`, `memmove` and `memset`, taken apart.

use super::address::Extent;
use super::effects;
use crate::ir::{Context, Function, Intrinsic, Value};

/// One that is not volatile.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub kind: Intrinsic,
    /// Whether it must not become a call of the library.
    pub is_inline: bool,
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
        let (kind, is_inline) = match effects::intrinsic(func, cx, inst)? {
            kind @ (MemCpy | MemMove | MemSet) => (kind, false),
            InlineMemCpy => (MemCpy, true),
            InlineMemSet => (MemSet, true),
            _ => return None,
        };
        // The oldest form has an alignment among its arguments.
        let &[to, from, length, volatile] = func.arguments(inst) else { return None };
        let size = func.int(length).and_then(|size| size.unsigned().try_into().ok());
        func.int(volatile)?.is_zero().then_some(Transfer { kind, is_inline, to, from, length, size })
    }

    pub fn is_copy(&self) -> bool {
        self.kind != Intrinsic::MemSet
    }

    /// The alignment that the call promises for its argument `TO` or `FROM`.
    pub fn alignment(func: &Function, cx: &Context, call: Value, argument: usize) -> u64 {
        func[call].call().map_or(1, |site| Extent::promised_by(cx, &site.arguments[argument]).align)
    }
}
