//! The one check that stands between an identity and a miscompilation.
//!
//! **A value is replaced only by a term that cannot trap where it stands, that is poison only where
//! the value was, and that gives nothing for `undef` which the value could not have given.** The term
//! has the value's class, so wherever the value was not poison it has the same bits.

mod flags;
mod generality;
mod poison;
mod polynomial;
mod reach;
mod undef;

pub use self::flags::{inherited, jointly_inherited};
use self::poison::PoisonCheck;
use super::engine::Engine;
use super::refusal::Refusal;
use super::score::{REAL_GAIN, Score};
use super::terms::{Draft, Item, Switch, Weakening};
use crate::ir::{Op, Type, Value};

/// How far a check looks at first. That is somewhat more than the members of the largest region.
pub const NEARBY: usize = 40;
/// The steps that every set of checks has for looking further. They pay for two more tries, at 4 and 16 times
/// [`NEARBY`].
pub const RESERVE: usize = 1000;

pub struct Judge<'a> {
    pub draft: Draft<'a>,
    pub engine: &'a Engine,
    /// What the move would gain. Promises are not given up for a mere change of form.
    pub gain: Score,
    /// Steps for the checks that must look further than usual.
    pub reserve: &'a mut usize,
}

/// `new` is to stand for `old` just before `place`. The two have one class.
#[derive(Clone, Copy)]
struct Pair {
    old: Item,
    new: Item,
    place: Value,
}

impl Judge<'_> {
    /// The promises to drop, if all these switches may be made together.
    pub fn jointly(&mut self, switches: &[Switch]) -> Result<Vec<Weakening>, Refusal> {
        let Draft { func, scope, .. } = self.draft;
        self.keeps_to_integers(switches)?;
        let mut pairs = Vec::with_capacity(switches.len());
        for &(old, new) in switches {
            let place = scope.place_of(func, old);
            if func[old].op == Op::Store {
                for (old, new) in self.draft.operands(old.into()).into_iter().zip(self.draft.operands(new)) {
                    if old != new {
                        pairs.push(Pair { old, new, place });
                    }
                }
            } else {
                pairs.push(Pair { old: old.into(), new, place });
            }
        }
        self.judge(&pairs)
    }

    /// The same for a term in the class of what a refinement offers `inst`. The offer answers for its
    /// own poison, so its other forms are checked against it.
    pub fn with_offer(&mut self, inst: Value, offer: Item, new: Item) -> Result<Vec<Weakening>, Refusal> {
        let place = self.draft.scope.place_of(self.draft.func, inst);
        self.keeps_to_integers(&[(inst, new)])?;
        if let Some(value) = undef::repeated_operand(self.draft, offer, place)
            && !undef::has_same_factors(self.draft, inst.into(), offer)
        {
            return Err(Refusal::Undef(value));
        }
        if new == offer { Ok(Vec::new()) } else { self.judge(&[Pair { old: offer, new, place }]) }
    }

    fn judge(&mut self, pairs: &[Pair]) -> Result<Vec<Weakening>, Refusal> {
        let (draft, mut limit) = (self.draft, NEARBY);
        let check = loop {
            let mut check = PoisonCheck::new(draft, limit, self.gain >= REAL_GAIN);
            let Some(refusal) =
                pairs.iter().find_map(|pair| check.judge(pair.old, pair.new, pair.place).err())
            else {
                break check;
            };
            // It grows by a factor, so all earlier tries together cost less than the last.
            limit *= 4;
            if !check.hit_limit || self.gain < REAL_GAIN || *self.reserve < limit {
                return Err(refusal);
            }
            *self.reserve -= limit;
        };
        for &Pair { old, new, place } in pairs {
            if let Some(value) = undef::repeated_source(draft, new, place)
                && !undef::has_same_factors(draft, old, new)
                && !generality::holds(self.engine, draft, old, new, place)
            {
                return Err(Refusal::Undef(value));
            }
        }
        let repeated = check.edges.iter().find_map(|edge| undef::repeated_on_edge(draft, edge));
        repeated.map_or(Ok(check.weakened(pairs.len())), |value| Err(Refusal::Undef(value)))
    }

    /// Under `noimplicitfloat`, a term works on floats or vectors only in place of such work, and computes
    /// with them only in place of more than a move.
    fn keeps_to_integers(&self, switches: &[Switch]) -> Result<(), Refusal> {
        let draft = self.draft;
        if draft.scope.permissions.allows_implicit_float() {
            return Ok(());
        }
        let is_special = |ty: Type| ty.float().is_some() || ty.is_vector();
        let works_on = |item: Item| {
            let mut types = draft.operands(item).into_iter().chain([item]).map(|part| draft.ty(part));
            draft.op(item) != Op::BitCast && !draft.is_constant(item) && types.any(is_special)
        };
        let computes = |item: Item| {
            use Op::*;
            let moves = matches!(
                draft.op(item),
                Select | Phi | Freeze | Load | Store | ExtractValue(_) | InsertValue(_)
            ) || matches!(draft.op(item), ExtractElement | InsertElement | ShuffleVector);
            !moves && works_on(item)
        };
        let introduces = |&(old, new): &Switch| {
            let terms = draft.terms.reachable([new]);
            !works_on(old.into()) && terms.iter().copied().any(works_on)
                || !computes(old.into()) && terms.iter().copied().any(computes)
        };
        if switches.iter().any(introduces) { Err(Refusal::ImplicitFloat) } else { Ok(()) }
    }
}
