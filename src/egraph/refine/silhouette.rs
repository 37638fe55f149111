//! The silhouette of an operand tree: all that identities and costs see of it, whatever its leaves are.
//!
//! Inlined and generated code repeats a few of them many times. Where one has given nothing, its
//! repetitions in a large function are not lifted. That can miss a form that pays only at one place.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::ir::{Family, Function, Op, Value, Work};

/// The most values of a tree that is likely to recur.
const MAX_VALUES: usize = 2 * Work::FEW;

/// `None` for a larger tree, for one whose root is no pure operator, and for one with a phi that rules may look into.
pub fn silhouette(func: &Function, root: Value) -> Option<u64> {
    let (mut hasher, mut values, mut next) = (FxHasher::default(), SmallVec::<[Value; MAX_VALUES]>::new(), 0);
    values.push(root);
    func.users(root).next().map(|user| func[user].op.index()).hash(&mut hasher);
    while let Some(&value) = values.get(next) {
        next += 1;
        let (data, operands, is_shared) = (&func[value], func.operands(value), func.use_count(value) > 1);
        let may_fold =
            |&edge: &Value| func.constant(edge).is_some() || func[edge].op.family() == Family::Cast;
        if !data.op.is_pure() && value == root
            || data.op == Op::Phi && operands.iter().take(Work::FEW).any(may_fold)
        {
            return None;
        }
        (data.ty, is_shared).hash(&mut hasher);
        let is_distant_address =
            matches!(data.op, Op::Gep(_)) && is_shared && next > 1 + func.operands(root).len();
        if !data.op.is_pure() || is_distant_address {
            (data.op == Op::Load && data.is_simple_access()).hash(&mut hasher);
            continue;
        } else if values.len() + operands.len() > MAX_VALUES {
            return None;
        }
        (data.op, data.flags).hash(&mut hasher);
        for &operand in operands {
            let place = values.iter().position(|&known| known == operand);
            match func.constant(operand) {
                Some(_) => operand.hash(&mut hasher),
                None if place.is_none() => values.push(operand),
                None => {}
            }
            place.hash(&mut hasher);
        }
    }
    Some(hasher.finish())
}
