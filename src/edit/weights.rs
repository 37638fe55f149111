//! The `!prof` weights of a terminator: how often each edge is taken.

use crate::analysis::frequency::weights;
use crate::ir::{Attachment, Context, Function, Int, Metadata, Value};

/// Scales the weights to 32 bits. Without two of them, or with only zeros, the terminator has no profile.
pub fn set_weights(func: &mut Function, terminator: Value, weights: &[u64]) {
    let annotations = &mut func[terminator].annotations;
    annotations.retain(|attachment| attachment.kind != "prof");
    if let Some(&most) = weights.iter().max().filter(|&&most| most > 0 && weights.len() > 1) {
        let excess = 32u32.saturating_sub(most.leading_zeros());
        let members = weights.iter().map(|&weight| Metadata::Int(Int::new(32, (weight >> excess).into())));
        let node =
            Metadata::Tuple([Metadata::String("branch_weights".into())].into_iter().chain(members).collect());
        annotations.attach([Attachment { kind: "prof".into(), node }]);
    }
}

/// Exchanges the two targets of a conditional branch, with their weights.
pub fn swap_targets(func: &mut Function, cx: &Context, branch: Value) {
    let (yes, no) = (func.targets(branch)[0], func.targets(branch)[1]);
    let swapped = weights(func, cx, branch).map_or([0, 0], |weights| [weights[1], weights[0]]);
    func.set_target(branch, 0, no);
    func.set_target(branch, 1, yes);
    set_weights(func, branch, &swapped);
}
