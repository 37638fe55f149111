//! The `!llvm.loop` of a latch, which speaks of the loop that its edge closes.

use crate::ir::{Attachment, Block, Function, Metadata, Value};

pub(super) const LOOP: &str = "llvm.loop";

/// The loop metadata that each way from `from` to `to` has, be it direct or through one of these sorted
/// blocks. What only some of them promise must not spread to the others.
pub(super) fn shared_loop(func: &Function, from: Block, through: &[Block], to: Block) -> Option<Metadata> {
    let latches = func.successors(from).iter().filter_map(|&next| {
        if next == to { Some(from) } else { through.binary_search(&next).is_ok().then_some(next) }
    });
    let mut nodes = latches.map(|latch| func[func.terminator(latch)].attachment(LOOP));
    let first = nodes.next()??;
    nodes.all(|node| node == Some(first)).then(|| first.clone())
}

/// Takes the `!llvm.loop` from the ends of these blocks. Returns it if all had the same.
pub fn take_loop_hints(func: &mut Function, latches: &[Block]) -> Option<Attachment> {
    let mut shared = func[func.terminator(*latches.first()?)].attachment(LOOP).cloned();
    for &latch in latches {
        let end = func.terminator(latch);
        shared.take_if(|node| func[end].attachment(LOOP) != Some(node));
        set_loop(func, end, None);
    }
    shared.map(|node| Attachment { kind: LOOP.into(), node })
}

pub(super) fn set_loop(func: &mut Function, terminator: Value, node: Option<Metadata>) {
    if func[terminator].attachment(LOOP) != node.as_ref() {
        let annotations = &mut func[terminator].annotations;
        annotations.retain(|attachment| attachment.kind != LOOP);
        annotations.attach(node.map(|node| Attachment { kind: LOOP.into(), node }));
    }
}
