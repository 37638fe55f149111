//! Branch weights: the `!prof` metadata that says how often each edge of a terminator is taken.

use smallvec::SmallVec;

use crate::ir::{Attachment, Block, Context, Function, Int, Metadata, Value};

/// An edge is likely if it is taken more than this many times for each time that it is not.
const LIKELY_ODDS: u64 = 99;

/// One for each edge, if the terminator has a profile.
pub fn weights(func: &Function, cx: &Context, terminator: Value) -> Option<SmallVec<[u64; 2]>> {
    let [Metadata::String(kind), members @ ..] = cx.tuple(func[terminator].attachment("prof")?)? else {
        return None;
    };
    let weight = |member: &Metadata| match member {
        Metadata::Int(weight) => Some(weight.unsigned().min(u32::MAX.into()) as u64),
        _ => None,
    };
    let weights: SmallVec<_> = members.iter().filter_map(weight).collect();
    (kind == "branch_weights" && weights.len() == func.targets(terminator).len()).then_some(weights)
}

/// Scales the weights to 32 bits. Without two of them, or with only zeros, the terminator has no profile.
pub fn set_weights(func: &mut Function, terminator: Value, weights: &[u64]) {
    let attachments = &mut func[terminator].attachments;
    attachments.retain(|attachment| attachment.kind != "prof");
    if let Some(&most) = weights.iter().max().filter(|&&most| most > 0 && weights.len() > 1) {
        let excess = 32u32.saturating_sub(most.leading_zeros());
        let members = weights.iter().map(|&weight| Metadata::Int(Int::new(32, (weight >> excess).into())));
        let node =
            Metadata::Tuple([Metadata::String("branch_weights".into())].into_iter().chain(members).collect());
        attachments.push(Attachment { kind: "prof".into(), node });
    }
}

/// Where a conditional branch nearly always goes, by its profile.
pub fn likely_target(func: &Function, cx: &Context, branch: Value) -> Option<Block> {
    let weights = weights(func, cx, branch)?;
    (0..2)
        .find(|&side| weights[side] > LIKELY_ODDS * weights[1 - side])
        .map(|side| func.targets(branch)[side])
}

/// Exchanges the two targets of a conditional branch, with their weights.
pub fn swap_targets(func: &mut Function, cx: &Context, branch: Value) {
    let (yes, no) = (func.targets(branch)[0], func.targets(branch)[1]);
    let swapped = weights(func, cx, branch).map_or([0, 0], |weights| [weights[1], weights[0]]);
    func.set_target(branch, 0, no);
    func.set_target(branch, 1, yes);
    set_weights(func, branch, &swapped);
}
