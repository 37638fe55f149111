//! The bits of each integer value that can affect what the function does.
//!
//! Any number of values may at once be replaced by others that agree on their demanded bits and are
//! no more poisonous, and no user needs to change. That holds because a bit that decides whether a
//! user's flag is kept counts as demanded: `add nuw` demands all of its operands, however little of
//! the sum is used. Such a replacement does change the other bits of the values computed from it,
//! so facts about those must be computed afresh.

use cranelift_entity::SecondaryMap;

use crate::ir::{Flags, Function, Int, Op, Value};
use crate::semantics::evaluate;

pub struct DemandedBits {
    /// For vectors, the union over the lanes.
    masks: SecondaryMap<Value, Option<Int>>,
}

impl DemandedBits {
    /// Masks start empty and only grow, so a cycle of phis demands no more than its other users do.
    pub fn new(func: &Function) -> DemandedBits {
        let mut masks = SecondaryMap::new();
        masks.resize(func.value_bound());
        let mut pending: Vec<Value> = func.all_insts().collect();
        let mut is_pending = SecondaryMap::with_capacity(func.value_bound());
        for &value in pending.iter().chain(func.params()) {
            masks[value] = func[value].ty.int_width().map(Int::zero);
            is_pending[value] = true;
        }
        while let Some(user) = pending.pop() {
            is_pending[user] = false;
            for (index, &operand) in func.operands(user).iter().enumerate() {
                let Some(old) = masks[operand].filter(|old| !old.is_all_ones()) else { continue };
                let needed = masks[user].and_then(|mask| demanded_by(func, user, index, mask));
                let new = needed.map_or(Int::all_ones(old.width()), |needed| old | needed);
                if new != old {
                    masks[operand] = Some(new);
                    if !std::mem::replace(&mut is_pending[operand], true) {
                        pending.push(operand);
                    }
                }
            }
        }
        DemandedBits { masks }
    }

    /// `None` for a constant, a value of another type, or one created later.
    pub fn of(&self, value: Value) -> Option<Int> {
        self.masks[value]
    }
}

/// The bits of the operand at `index` that decide the `mask` bits of `user` and whether it is
/// poison. `None` stands for all of them.
fn demanded_by(func: &Function, user: Value, index: usize, mask: Int) -> Option<Int> {
    let (data, operands) = (&func[user], func.operands(user));
    let width = func[operands[index]].ty.int_width()?;
    let promises_more = data
        .call()
        .is_some_and(|call| call.arguments.iter().chain([&call.result]).any(|on| !on.0.is_empty()));
    if promises_more || data.attachment("range").is_some() {
        return None;
    }
    let (all, sign) = (Int::all_ones(width), Int::signed_min(width));
    let when = |condition: bool, bits: Int| if condition { bits } else { Int::zero(width) };
    let flagged = |flag: Flags, bits: Int| when(data.flags.contains(flag), bits);
    let other = || func.int(operands[1 - index]);
    let up_to_highest = || all.lshr(mask.leading_zeros());
    Some(match (data.op, index) {
        (Op::Shl, 0) if let Some(by) = other().map(Int::shift_amount) => {
            mask.lshr(by) | flagged(Flags::NUW, !all.lshr(by)) | flagged(Flags::NSW, !all.lshr(by + 1))
        }
        (Op::LShr | Op::AShr, 0) if let Some(by) = other().map(Int::shift_amount) => {
            let copies_sign = data.op == Op::AShr && mask.leading_zeros() < by;
            mask << by | when(copies_sign, sign) | flagged(Flags::EXACT, Int::low_mask(width, by))
        }
        (Op::ZExt, _) => mask.zext(width) | flagged(Flags::NNEG, sign),
        _ if !data.flags.is_empty() => return None,
        (Op::SExt, _) => mask.zext(width) | when(!mask.lshr(width).is_zero(), sign),
        (Op::Trunc, _) => mask.zext(width),
        (Op::Add | Op::Sub, _) | (Op::Shl, 0) => up_to_highest(),
        (Op::Mul, _) => up_to_highest().lshr(other().map_or(0, Int::trailing_zeros)),
        (Op::LShr | Op::AShr, 0) => all << mask.trailing_zeros(),
        (Op::And, _) => other().map_or(mask, |constant| mask & constant),
        (Op::Or, _) => other().map_or(mask, |constant| mask & !constant),
        (Op::Xor | Op::Phi | Op::Freeze, _) | (Op::Select, 1 | 2) => mask,
        (Op::ExtractElement, 0) | (Op::InsertElement | Op::ShuffleVector, 0 | 1) => mask,
        (Op::UMin | Op::UMax | Op::SMin | Op::SMax, _) => all << mask.trailing_zeros(),
        (Op::BSwap | Op::BitReverse, _) => evaluate(data.op, &[mask], width),
        (Op::FShl | Op::FShr, 2) if width.is_power_of_two() => Int::new(width, (width - 1).into()),
        (Op::FShl | Op::FShr, 0 | 1) => {
            let by = (func.int(operands[2])?.unsigned() % u128::from(width)) as u32;
            let left = if data.op == Op::FShl { by } else { width - by };
            if index == 0 { mask.lshr(left) } else { mask << (width - left) }
        }
        (Op::ICmp(predicate), 0) => {
            // A test against a multiple of 2^n does not see the low n bits.
            use crate::ir::Predicate::*;
            match predicate {
                Ult | Uge | Slt | Sge => all << other()?.trailing_zeros().min(width - 1),
                Ugt | Ule | Sgt | Sle => all << (!other()?).trailing_zeros().min(width - 1),
                Eq | Ne => return None,
            }
        }
        _ => return None,
    })
}
