//! The flags that a new term may take over from the value it replaces.
//!
//! A flag is free where breaking it would make the old value poison too.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::poison::is_same_operation;
use super::reach::{ALWAYS, Reach, parts_of};
use crate::egraph::graph::values::LATITUDE;
use crate::egraph::linear::{Combination, Ring};
use crate::egraph::terms::{Draft, Item, Switch};
use crate::ir::{Flags, Int, Op};

/// How many operations below a term are read as exact arithmetic. Every move pays for this, and a miss costs only a
/// flag. It must not exceed the depth to which operands are lifted, below which there is no class to compare by.
const DEPTH: u32 = 3;
/// How many parts of the old value may lend their flags. Every move pays for this search, and a miss costs only a flag.
const MAX_SOURCES: usize = 12;

/// Flags for `new` and the terms directly below it. If the move `weakens` what `new` reuses, the flags
/// there prove nothing.
pub fn inherited(draft: Draft, old: Item, new: Item, weakens: bool) -> SmallVec<[(Item, Flags); 4]> {
    let is_open = |&item: &Item| matches!(item, Item::Term(_)) && draft.op(item).is_pure();
    if !is_open(&new) {
        return SmallVec::new();
    }
    let reach = Reach::new(draft, &[old], parts_of(draft.ty(old)), MAX_SOURCES);
    let mut inherited = SmallVec::new();
    for term in std::iter::once(new).chain(draft.operands(new)).filter(is_open) {
        let mut flags = Flags::empty();
        for other in reach.covering(ALWAYS) {
            if is_same_operation(draft, other, term) {
                flags |= draft.flags(other);
            }
        }
        if term == new {
            flags |= of_equal_value(draft, old, new, if weakens { 0 } else { DEPTH });
        }
        let allowed = draft.scope.cx.dialect.flags(draft.op(term), draft.ty(term));
        inherited.push((term, flags.difference(LATITUDE) & allowed));
    }
    inherited
}

/// The same for switches that are made together. What one root would excuse, another might not.
pub fn jointly_inherited(draft: Draft, switches: &[Switch], weakens: bool) -> Vec<(Item, Flags)> {
    let terms: Vec<_> = switches.iter().map(|&(_, new)| draft.terms.reachable([new])).collect();
    if draft.graph.is_real() {
        let operations = terms.into_iter().flatten().filter(|&term| draft.op(term) != Op::Freeze);
        return operations.map(|term| (term, draft.graph.licence())).collect();
    }
    // A weakened instruction may be switched itself, and must not hand on the flags that it has given up.
    if weakens && switches.len() > 1 {
        return Vec::new();
    }
    let is_private =
        |(term, _): &(Item, Flags)| terms.iter().filter(|reached| reached.contains(term)).count() == 1;
    // The flags of what is reused prove nothing if its operands are switched too.
    let weakens = weakens || switches.len() > 1;
    let mut all = Vec::new();
    for &(old, new) in switches {
        all.extend(inherited(draft, old.into(), new, weakens));
    }
    all.retain(is_private);
    all
}

fn of_equal_value(draft: Draft, old: Item, new: Item, new_depth: u32) -> Flags {
    let mut flags = Flags::empty();
    for flag in [Flags::NSW, Flags::NUW] {
        let exact = |item, depth| exact_sum(draft, item, flag, depth);
        if promises(draft, old, flag)
            && exact(old, DEPTH).zip(exact(new, new_depth)).is_some_and(|(old, new)| old == new)
        {
            flags |= flag;
        }
    }
    let is_exact = draft.flags(old).contains(Flags::EXACT);
    if is_exact && divisor(draft, old).is_some() && divisor(draft, old) == divisor(draft, new) {
        flags.set(Flags::EXACT, draft.same_class(draft.operands(old)[0], draft.operands(new)[0]));
    }
    if draft.op(old) == Op::Select && draft.op(new) == Op::Select {
        flags |= draft.flags(old);
    }
    flags
}

/// The power of two that `item` divides by.
fn divisor(draft: Draft, item: Item) -> Option<u32> {
    let last = draft.int(*draft.operands(item).last()?)?;
    match draft.op(item) {
        Op::LShr | Op::AShr => Some(last.shift_amount()),
        Op::UDiv | Op::SDiv if last.is_power_of_two() => Some(last.trailing_zeros()),
        _ => None,
    }
}

fn promises(draft: Draft, item: Item, flag: Flags) -> bool {
    draft.flags(item).contains(if draft.op(item) == Op::Or { Flags::DISJOINT } else { flag })
}

/// A term of an exact sum. What may still be opened sorts after what is final, and a whole after its parts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Summand {
    One,
    Class(Id),
    /// To be read with so many more levels of its operands.
    Operation(u32, Item),
}

/// The true result of an operation, its operands read as signed for `nsw` and unsigned for `nuw`.
fn exact_sum(draft: Draft, item: Item, flag: Flags, depth: u32) -> Option<Combination<Summand>> {
    Ring::integers().flatten(summands(draft, item, flag, depth)?, |summand, _| match *summand {
        Summand::Operation(depth, item) => summands(draft, item, flag, depth)
            .or_else(|| Some(smallvec![(Summand::Class(draft.class(item)?), Ring::integers().one)])),
        _ => None,
    })
}

fn summands(draft: Draft, item: Item, flag: Flags, depth: u32) -> Option<Combination<Summand>> {
    let &[a, b] = &draft.operands(item)[..] else { return None };
    let times = |weight: i128, operand| {
        let (summand, weight) = match draft.int(operand) {
            Some(constant) => (Summand::One, weight.checked_mul(number(constant, flag)?)?),
            None if depth > 0 && promises(draft, operand, flag) => {
                (Summand::Operation(depth - 1, operand), weight)
            }
            None => (Summand::Class(draft.class(operand)?), weight),
        };
        Some((summand, Int::from_signed(Int::MAX_WIDTH, weight)))
    };
    Some(match draft.op(item) {
        Op::Add => smallvec![times(1, a)?, times(1, b)?],
        Op::Or if promises(draft, item, flag) => smallvec![times(1, a)?, times(1, b)?],
        Op::Sub => smallvec![times(1, a)?, times(-1, b)?],
        Op::Mul => smallvec![times(number(draft.int(b)?, flag)?, a)?],
        Op::Shl => smallvec![times(2i128.checked_pow(draft.int(b)?.shift_amount())?, a)?],
        _ => return None,
    })
}

fn number(bits: Int, flag: Flags) -> Option<i128> {
    if flag == Flags::NSW { Some(bits.signed()) } else { bits.unsigned().try_into().ok() }
}
