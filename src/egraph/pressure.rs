//! What a switch does to the back end that no price of an instruction shows. It settles ties for the input.

use super::terms::{Draft, Item};
use crate::ir::{Op, Value, Work};

/// Whether `new` is the worse for standing in for `old`, if both cost the same.
pub fn burdens_back_end(draft: Draft, old: Value, new: Item) -> bool {
    is_indexed(draft, new)
        || draft.scope.model.minds_operands() && (reads_more(draft, old, new) || looks_back(draft, old, new))
}

/// An address that only takes in more arithmetic would compute that twice.
fn is_indexed(draft: Draft, new: Item) -> bool {
    matches!((new, draft.op(new)), (Item::Term(_), Op::Gep(_)))
        && draft.operands(new)[1..].iter().any(|&index| draft.constant(index).is_none())
}

/// A term that only reads more registers keeps them alive for longer.
fn reads_more(draft: Draft, old: Value, new: Item) -> bool {
    let registers = |item| draft.operands(item).iter().filter(|&&it| draft.constant(it).is_none()).count();
    matches!(new, Item::Term(_)) && registers(new) > registers(old.into())
}

/// So does a test of the last value of a counter, in place of its next.
fn looks_back(draft @ Draft { func, scope, .. }: Draft, old: Value, new: Item) -> bool {
    let is_phi_in_loop = |user: Value| {
        func[user].op == Op::Phi && func.block_of(user).is_some_and(|join| scope.loops(func).depth(join) > 0)
    };
    let is_lost_counter = |&operand: &Value| {
        func.constant(operand).is_none()
            && func.users(operand).take(Work::FEW).any(is_phi_in_loop)
            && !draft.operands(new).contains(&operand.into())
    };
    matches!((func[old].op, draft.op(new)), (Op::ICmp(_), Op::ICmp(_)))
        && func.operands(old).iter().any(is_lost_counter)
}
