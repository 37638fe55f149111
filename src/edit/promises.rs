//! Giving up the promises that a change would break. `analysis::promises` says which those are.

use std::sync::Arc;

use crate::analysis::promises::{self, Kept};
use crate::ir::{Change, Detail, Function, Value};

/// Leaves `inst` the flags, metadata, attributes and alignment that still hold after `change`.
pub fn weaken(func: &mut Function, inst: Value, change: Change) {
    if !promises::loses(func, inst, change) {
        return;
    }
    let kept = Kept::new(func, inst, change);
    let (flags, mut attachments, mut detail) =
        (kept.flags(), func[inst].attachments.clone(), func[inst].detail.clone());
    attachments.retain(|attachment| kept.has_metadata(attachment));
    match &mut detail {
        Detail::Access(access) => access.align = kept.align(),
        Detail::Call(site) => {
            let site = Arc::make_mut(site);
            site.tail = kept.tail();
            for (place, list) in site.arguments.iter_mut().chain([&mut site.result]).enumerate() {
                *list = kept.attributes(place).collect();
            }
        }
        _ => {}
    }
    let data = &mut func[inst];
    (data.flags, data.attachments, data.detail) = (flags, attachments, detail);
}

/// Gives `new` the metadata of `model` that holds after `change`. It has a source location of its own.
pub fn inherit(func: &mut Function, new: Value, model: Value, change: Change) {
    let kept = Kept::new(func, model, change);
    let mut attachments = func[model].attachments.clone();
    attachments.retain(|attachment| attachment.kind != "dbg" && kept.has_metadata(attachment));
    func[new].attachments.extend(attachments.iter().cloned());
}
