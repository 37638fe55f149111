//! Each use of `undef` may see another value, so `x + x` is no replacement for `x * 2`.
//!
//! Written out as trees, the new term must use a value that may be `undef` no more often than the old.
//! Equal counts are not enough for bitwise formulas, which are also compared in three-valued logic.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::promises::is_signed_three_way;
use crate::egraph::scope::Order;
use crate::egraph::terms::{Draft, Item};
use crate::ir::{Op, Value};

/// `None` if `limit` steps do not settle it.
///
/// Both sides are expanded together, latest value first, so that what they share cancels unexpanded.
pub fn uses_no_more(draft: Draft, old: &[Item], new: Item, place: Value, limit: usize) -> Option<bool> {
    let Draft { func, scope, .. } = draft;
    let is_leaf = |item| match item {
        Item::Value(value) if is_signed_three_way(func, scope.cx, value).is_some() => false,
        _ => !draft.op(item).is_pure(),
    };
    if draft.constant(new).is_some() || matches!(new, Item::Value(_)) && old.iter().all(|&old| is_leaf(old)) {
        return Some(true);
    }
    let is_defined = |item| match item {
        Item::Value(value) => scope.is_defined_at(func, value, place),
        Item::Term(_) => draft.int(item).is_some(),
    };
    if matches!(*old, [old] if exposes_undef(draft, old, new, is_defined)) {
        return Some(false);
    }
    let mut tally = Tally { draft, excess: BTreeMap::new() };
    tally.add(new, 1);
    for &old in old {
        tally.add(old, -1);
        // What a term takes out of a phi, each of its edges uses.
        if draft.op(old) == Op::Phi {
            tally.add(draft.operands(old)[0], -1);
        }
    }
    let mut leaves = FxHashMap::<_, (Value, i64)>::default();
    for _ in 0..limit + draft.terms.len() {
        let Some(((_, item), count)) = tally.excess.pop_last() else {
            return Some(leaves.into_values().all(|(value, count)| count <= 0 || is_defined(value.into())));
        };
        match item {
            Item::Value(value) if count == 0 || scope.definedness(func).never_undef(value) => {}
            Item::Value(value) if is_leaf(item) => {
                let (_, total) = leaves.entry(draft.class(item).ok_or(value)).or_insert((value, 0));
                *total = total.saturating_add(count);
            }
            // A new phi is checked edge by edge.
            _ if is_leaf(item) => {}
            _ => draft.operands(item).into_iter().for_each(|operand| tally.add(operand, count)),
        }
        if tally.excess.len() < 8
            && tally.excess.values().chain(leaves.values().map(|(_, n)| n)).all(|&n| n <= 0)
        {
            return Some(true);
        }
    }
    None
}

struct Tally<'a> {
    draft: Draft<'a>,
    /// By how many the new term's uses exceed the old one's. Terms sort after all values.
    excess: BTreeMap<(Order, Item), i64>,
}

impl Tally<'_> {
    fn add(&mut self, item: Item, count: i64) {
        let order = match item {
            _ if self.draft.constant(item).is_some_and(|constant| !constant.holds_undef()) => return,
            Item::Value(value) => self.draft.scope.order(self.draft.func, value),
            Item::Term(_) => (u32::MAX, 0),
        };
        let total = self.excess.entry((order, item)).or_default();
        *total = total.saturating_add(count);
    }
}

/// Whether both are one bitwise formula of a few inputs, and `new` shows an `undef` bit that `old` masks:
/// `(a | b) ^ (a | c)` does so where `b` and `c` are zero, and `~a & (b ^ c)` does not.
fn exposes_undef(draft: Draft, old: Item, new: Item, is_defined: impl Fn(Item) -> bool) -> bool {
    let mut formulas = Formulas { draft, inputs: SmallVec::new(), uses: 0, fuel: 48 };
    let Some(new) = formulas.evaluate(new).filter(|_| formulas.uses > formulas.inputs.len()) else {
        return false;
    };
    let Some(old) = formulas.evaluate(old) else { return false };
    let mut spoilt = new.one & !old.one | new.zero & !old.zero;
    let definite = |cases: u128, input: &Outcomes| cases & (input.one ^ input.zero);
    // Formulas that differ on definite inputs are equal for some reason that lies in those inputs.
    if INPUTS.iter().fold(spoilt, definite) != 0 {
        return false;
    }
    for (&item, input) in formulas.inputs.iter().zip(&INPUTS) {
        if spoilt != 0 && is_defined(item) {
            spoilt = definite(spoilt, input);
        }
    }
    spoilt != 0
}

/// The cases in which a bit can be one, and zero. A case makes each input zero, one or `undef`.
#[derive(Clone, Copy)]
struct Outcomes {
    one: u128,
    zero: u128,
}

/// Each digit of a case's number, in base three, is the value of one input.
const INPUTS: [Outcomes; 4] = {
    let mut inputs = [Outcomes { one: 0, zero: 0 }; 4];
    let mut at = 0;
    while at < 4 * 81 {
        let (input, case) = (at / 81, at % 81);
        let digit = case / 3usize.pow(input as u32) % 3;
        inputs[input].one |= ((digit != 0) as u128) << case;
        inputs[input].zero |= ((digit != 1) as u128) << case;
        at += 1;
    }
    inputs
};

struct Formulas<'a> {
    draft: Draft<'a>,
    inputs: SmallVec<[Item; 4]>,
    /// How often an input was met.
    uses: usize,
    /// How many more operators may be followed.
    fuel: u32,
}

impl Formulas<'_> {
    fn evaluate(&mut self, item: Item) -> Option<Outcomes> {
        let (draft, all) = (self.draft, INPUTS[0].one | INPUTS[0].zero);
        self.fuel = self.fuel.checked_sub(1)?;
        let op = draft.op(item);
        if let Op::And | Op::Or | Op::Xor = op {
            let operands = draft.operands(item);
            let (a, b) = (self.evaluate(operands[0])?, self.evaluate(operands[1])?);
            return Some(match op {
                Op::And => Outcomes { one: a.one & b.one, zero: a.zero | b.zero },
                Op::Or => Outcomes { one: a.one | b.one, zero: a.zero & b.zero },
                _ => Outcomes { one: a.one & b.zero | a.zero & b.one, zero: a.one & b.one | a.zero & b.zero },
            });
        }
        match draft.int(item) {
            Some(bits) if bits.is_zero() => return Some(Outcomes { one: 0, zero: all }),
            Some(bits) if bits.is_all_ones() => return Some(Outcomes { one: all, zero: 0 }),
            _ => self.uses += 1,
        }
        let known = self.inputs.iter().position(|&input| input == item || draft.same_class(input, item));
        let index = known.unwrap_or(self.inputs.len());
        self.inputs.extend(known.is_none().then_some(item));
        INPUTS.get(index).copied()
    }
}
