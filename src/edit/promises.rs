//! Giving up the promises that a change would break. `analysis::promises` says which those are.

use std::sync::Arc;

use crate::analysis::promises::{self, Kept};
use crate::ir::{Annotations, Change, Detail, Function, Value};

/// Leaves `inst` the flags, metadata, attributes and alignment that still hold after `change`.
pub fn weaken(func: &mut Function, inst: Value, change: Change) {
    if !promises::loses(func, inst, change) {
        return;
    }
    let kept = Kept::new(func, inst, change);
    let (flags, mut detail) = (kept.flags(), func[inst].detail().clone());
    let attachments =
        func[inst].attachments().iter().filter(|found| kept.has_metadata(found)).cloned().collect();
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
    (data.flags, data.annotations) = (flags, Annotations::new(detail, attachments));
}

/// Gives `new` the metadata of `model` that holds after `change`. It has a source location of its own.
pub fn inherit(func: &mut Function, new: Value, model: Value, change: Change) {
    let kept = Kept::new(func, model, change);
    let mut annotations = func[model].annotations.clone();
    annotations.retain(|attachment| attachment.kind != "dbg" && kept.has_metadata(attachment));
    func[new].annotations.attach(annotations.attachments().iter().cloned());
}
