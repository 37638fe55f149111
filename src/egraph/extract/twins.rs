//! Instructions that differ only in what they promise, and giving promises up.

use crate::ir::{Attachment, Detail, Flags, Function, Op, Value};

/// Whether two pure instructions do the same thing to the very same operands.
pub fn are_twins(func: &Function, a: Value, b: Value) -> bool {
    let (op, ours, theirs) = (func[a].op, func.operands(a), func.operands(b));
    let in_order = func[b].op == op && ours == theirs;
    let exchanged = || Some(func[b].op) == op.commuted() && ours.iter().eq(theirs.iter().rev());
    op.is_pure() && op != Op::Freeze && func[a].ty == func[b].ty && (in_order || exchanged())
}

/// Whether `value` may be poison, or inexact, by a promise that `like` does not make.
pub fn promises_more(func: &Function, value: Value, like: Option<Value>) -> bool {
    !flags_of(func, like).contains(func[value].flags)
        || has_own_attributes(func, value, like)
        || func[value].attachments.iter().any(|attachment| is_own_promise(func, value, attachment, like))
}

/// Drops the promises of `value` that `like` does not make.
pub fn weaken(func: &mut Function, value: Value, like: Option<Value>) {
    let mut attachments = func[value].attachments.clone();
    attachments.retain(|attachment| !is_own_promise(func, value, attachment, like));
    if has_own_attributes(func, value, like) {
        func[value].detail = Detail::None;
    }
    let flags = flags_of(func, like);
    func[value].attachments = attachments;
    func[value].flags &= flags;
}

fn flags_of(func: &Function, value: Option<Value>) -> Flags {
    value.map_or(Flags::empty(), |value| func[value].flags)
}

fn has_own_attributes(func: &Function, value: Value, like: Option<Value>) -> bool {
    let Some(call) = func[value].call().filter(|_| func[value].op.is_intrinsic()) else { return false };
    let has_any = call.arguments.iter().chain([&call.result]).any(|attributes| !attributes.is_empty());
    has_any && like.is_none_or(|like| func[like].detail != func[value].detail)
}

/// With `!noundef` a broken promise is undefined behaviour at once, so it never shows as poison.
fn is_own_promise(func: &Function, value: Value, attachment: &Attachment, like: Option<Value>) -> bool {
    let binds = match attachment.kind.as_str() {
        "range" | "nonnull" | "align" | "nofpclass" => func[value].attachment("noundef").is_none(),
        kind => kind == "fpmath",
    };
    binds && like.is_none_or(|like| !func[like].attachments.contains(attachment))
}
