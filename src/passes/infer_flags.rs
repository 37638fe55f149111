//! Adds the flags that hold.
//!
//! Termination: each sweep but the last adds a flag, and none removes one.

use super::Unit;
use crate::analysis::facts::Induction;
use crate::analysis::view::View;
use crate::domains::{Fact, transfer};
use crate::ir::{Flags, Int, Op, Predicate, Value};

/// Each further sweep carries a new flag once more round a loop, and asks for all facts anew. A chain of phis
/// could ask for any number.
const MAX_SWEEPS: usize = 4;

pub fn run(unit: &mut Unit) {
    for count in 0..MAX_SWEEPS {
        if !sweep(unit, count == 0) {
            return;
        }
    }
}

/// Returns whether a new flag may tell more about the phi of a loop. No other fact can be news.
fn sweep(unit: &mut Unit, is_first: bool) -> bool {
    let (func, cx, dom) = (&mut *unit.func, unit.cx, &*unit.dominators);
    let facts = if is_first {
        unit.cache.facts(func, Induction::On)
    } else {
        unit.cache.fresh_facts(func, Induction::On)
    };
    let mut feeds_loop = false;
    for block in unit.changes.blocks(dom) {
        let mut next = func.first(block);
        while let Some(inst) = next {
            next = func.next(inst);
            let (op, ty) = (func[inst].op, func[inst].ty);
            if !op.is_lanewise() {
                continue;
            }
            let missing = (cx.dialect.flags(op, ty) & provable(op)) - func[inst].flags;
            let (false, &[a, ..], &[.., b]) = (missing.is_empty(), func.operands(inst), func.operands(inst))
            else {
                continue;
            };
            let mut at = |value: Value| {
                func[value].ty.int_width()?;
                facts.at(View { func, cx, dom }, value, inst)
            };
            let Some(left) = at(a) else { continue };
            // With nothing known of one side, these hold only if the other is 0, which has been folded.
            if left.is_unknown() && matches!(op, Op::Add | Op::Mul | Op::Or | Op::ICmp(_)) {
                continue;
            }
            let Some(right) = (if a == b { Some(left) } else { at(b) }) else { continue };
            let mut found = holding(op, func[inst].flags, left, right, ty.int_width()) & missing;
            if op == Op::Sub
                && (missing - found).contains(Flags::NUW)
                && a != b
                && facts.compare(View { func, cx, dom }, Predicate::Uge, [a, b], inst) == Some(true)
            {
                found |= (Flags::NUW | holding(op, Flags::NUW, left, right, ty.int_width())) & missing;
            }
            if !found.is_empty() && unit.journal.may_step() {
                func.add_flags(inst, found);
                let is_loop_phi = |user: Value| {
                    func[user].op == Op::Phi
                        && func.block_of(user).is_some_and(|head| dom.goes_back(block, head))
                };
                feeds_loop |= found.intersects(Flags::NO_WRAP) && func.users(inst).any(is_loop_phi);
                unit.journal.note("infer-flags/flag", || format!("{} %{}", op.name(), func.name(inst)));
            }
        }
    }
    feeds_loop
}

/// The flags of an operator that facts about integers can show. `samesign` is of use on unsigned orders only.
fn provable(op: Op) -> Flags {
    match op {
        Op::ICmp(predicate) if predicate.is_equality() || predicate.is_signed() => Flags::empty(),
        _ => !Flags::FAST,
    }
}

/// The flags that can be added to `op`, which has `present`, without making any result poison.
fn holding(op: Op, present: Flags, a: Fact, b: Fact, result_width: Option<u32>) -> Flags {
    let when = |holds: bool, flags: Flags| if holds { flags } else { Flags::empty() };
    let never = |overflow: Op| transfer(overflow, &[a, b], 1) == Fact::bool(false);
    let wraps =
        |unsigned: Op, signed: Op| when(never(unsigned), Flags::NUW) | when(never(signed), Flags::NSW);
    let (width, non_negative) = (a.width(), a.is_non_negative() && b.is_non_negative());
    // A shift by the width or more is poison already.
    let most = b.unsigned_max().shift_amount().min(width - 1);
    let fits = |lost: u32| {
        when(a.unsigned_max().leading_zeros() >= lost, Flags::NUW) | when(a.sign_bits() > lost, Flags::NSW)
    };
    let signed_is_unsigned = when(present.contains(Flags::NSW) && non_negative, Flags::NUW);
    match op {
        Op::Add => wraps(Op::UAddOverflow, Op::SAddOverflow) | signed_is_unsigned,
        Op::Mul => wraps(Op::UMulOverflow, Op::SMulOverflow) | signed_is_unsigned,
        Op::Sub => {
            wraps(Op::USubOverflow, Op::SSubOverflow)
                | when(present.contains(Flags::NUW) && a.is_non_negative(), Flags::NSW)
        }
        Op::Shl => fits(most) | when(present.contains(Flags::NSW) && a.is_non_negative(), Flags::NUW),
        Op::Trunc => result_width.map_or(Flags::empty(), |narrow| fits(width - narrow)),
        Op::LShr | Op::AShr => when(a.bits().trailing_zeros() >= most, Flags::EXACT),
        Op::UDiv | Op::SDiv => {
            let divides = |divisor: Int| {
                divisor.is_power_of_two() && a.bits().trailing_zeros() >= divisor.trailing_zeros()
            };
            when(b.as_constant().is_some_and(divides), Flags::EXACT)
        }
        Op::Or => when((a.zeros() | b.zeros()).is_all_ones(), Flags::DISJOINT),
        Op::ZExt | Op::UIToFP => when(non_negative, Flags::NNEG),
        Op::ICmp(_) => when(non_negative || a.is_negative() && b.is_negative(), Flags::SAMESIGN),
        Op::Ctlz | Op::Cttz => when(a.is_nonzero(), Flags::EDGE),
        Op::Abs => when(!a.contains(Int::signed_min(width)), Flags::EDGE),
        _ => Flags::empty(),
    }
}
