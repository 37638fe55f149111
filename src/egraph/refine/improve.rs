//! The best switch of one instruction. Its gain is counted over the whole function.

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use super::choose::{Banned, Chooser};
use crate::egraph::gain::{self, Upkeep, Weights};
use crate::egraph::graph::Graph;
use crate::egraph::legality::{self, Judge, NEARBY};
use crate::egraph::pressure::burdens_back_end;
use crate::egraph::refusal::Refusal;
use crate::egraph::round::Round;
use crate::egraph::score::{REAL_GAIN, Score};
use crate::egraph::terms::{Draft, Item, Move, Offer, Switch, Terms};
use crate::ir::{Op, Value};

pub struct Improver<'i, 'a> {
    pub round: &'i mut Round<'a>,
    pub graph: &'i Graph,
    pub weights: &'i Weights,
    pub terms: &'i mut Terms,
    pub reserve: &'i mut usize,
}

struct Alternative<'o> {
    item: Item,
    offer: Option<&'o Offer>,
    gain: Score,
    weight: u64,
}

impl Improver<'_, '_> {
    /// The best improvement of `inst`, among the terms of its class and those of the offers.
    pub fn improve(&mut self, inst: Value, offers: &[Offer]) -> Option<Move> {
        let weight = self.weights.of(self.round.func, inst);
        let mut alternatives = self.alternatives(inst, offers);
        alternatives.retain(|alternative| (alternative.gain, weight) > (0, alternative.weight));
        alternatives.sort_by_key(|alternative| (Reverse(alternative.gain), alternative.weight));
        self.round.history.refused.set(inst, !alternatives.is_empty());
        let chosen = alternatives.into_iter().find_map(|alternative| self.attempt(inst, alternative));
        if chosen.is_none() {
            self.note_unavailable(inst);
        }
        chosen
    }

    fn attempt(&mut self, inst: Value, Alternative { item, offer, gain, .. }: Alternative) -> Option<Move> {
        let mut judge = self.judge(gain);
        let verdict = match offer {
            Some(offer) => judge.with_offer(inst, offer.item, item),
            None => judge.jointly(&[(inst, item)]),
        };
        let weakened = match verdict {
            Ok(weakened) => weakened,
            Err(refusal) if gain >= REAL_GAIN => {
                self.refuse(&[(inst, item)], refusal);
                return self.attempt_frozen(inst, Alternative { item, offer, gain, weight: 0 }, refusal);
            }
            Err(_) => return None,
        };
        let model = offer.map_or(inst.into(), |offer| offer.item);
        if model != item {
            for (term, flags) in legality::inherited(self.draft(), model, item, !weakened.is_empty()) {
                self.terms.add_flags(term, flags);
            }
        }
        Some(Move { switches: [(inst, item)].into(), dropped: Vec::new(), weakened, offer: offer.cloned() })
    }

    /// A term that is refused only for using a value twice may still gain with a `freeze` of that value.
    fn attempt_frozen(&mut self, inst: Value, alternative: Alternative, refusal: Refusal) -> Option<Move> {
        let Refusal::Undef(value) = refusal else { return None };
        // A `freeze` hides its operand from all rules, so the first round leaves the way open for them.
        if !self.round.history.is_thorough() {
            self.round.history.postpone(inst);
            return None;
        }
        let item = self.terms.with_frozen(self.round.func, self.round.scope, alternative.item, value)?;
        let gain = gain::gain(self.draft(), &[(inst, item)], &[]);
        if gain < REAL_GAIN {
            return None;
        }
        // What is frozen in an offer is a variable of its rule, so the rule makes that offer too.
        let frozen = alternative
            .offer
            .filter(|offer| offer.item == alternative.item)
            .map(|offer| Offer { item, ..offer.clone() });
        self.attempt(
            inst,
            Alternative { item, gain, offer: frozen.as_ref().or(alternative.offer), weight: 0 },
        )
    }

    fn alternatives<'o>(&mut self, inst: Value, offers: &'o [Offer]) -> SmallVec<[Alternative<'o>; 4]> {
        let (func, scope) = (&*self.round.func, self.round.scope);
        let place = scope.place_of(func, inst);
        let own = self.graph.lifted(inst).map(|class| (class, None));
        let offered =
            offers.iter().filter_map(|offer| Some((self.terms.get(offer.item)?.node?, Some(offer))));
        let classes: SmallVec<[_; 4]> = own.into_iter().chain(offered).collect();
        let mut chooser = Chooser::new(func, self.graph, scope, self.weights, self.terms);
        if classes.iter().any(|&(class, _)| self.graph[class].constant.is_none()) {
            let dead = gain::dying(func, scope, smallvec![inst], SmallVec::new(), NEARBY);
            chooser.upkeep = Upkeep::new(func, scope, &dead[1..]);
        }
        if func[inst].op == Op::Phi {
            chooser.banned = Banned::One(inst);
        }
        let mut items: SmallVec<[_; 8]> = offers.iter().map(|offer| (offer.item, Some(offer))).collect();
        for (class, offer) in classes {
            items.extend(chooser.alternatives(class, place).into_iter().map(|choice| (choice.item, offer)));
        }
        let draft = self.draft();
        let mut alternatives = SmallVec::new();
        for &(item, offer) in items.iter().filter(|&&(item, _)| !is_same(draft, item, inst.into())) {
            let gain = gain::gain(draft, &[(inst, item)], &[]);
            // Without a search, a mere change of form leads nowhere.
            let must_pay = || !self.round.engine.searches() || burdens_back_end(draft, inst, item);
            if gain >= REAL_GAIN || gain >= 0 && !must_pay() {
                alternatives.push(Alternative {
                    item,
                    offer,
                    gain,
                    weight: self.weights.of_item(draft, item),
                });
            }
        }
        alternatives
    }

    /// For `explain`: another instruction computes the same, but not on every way here.
    fn note_unavailable(&mut self, inst: Value) {
        let (func, dom) = (&*self.round.func, self.round.scope.dom);
        let (true, Some(class)) = (self.round.trace.is_writing(), self.graph.lifted(inst)) else { return };
        let is_elsewhere =
            |&other: &Value| func.is_placed(other) && other != inst && !dom.is_available(func, other, inst);
        if let Some(other) = self.graph[class].members.iter().copied().find(is_elsewhere) {
            self.refuse(&[(inst, other.into())], Refusal::Unavailable(other));
        }
    }

    pub fn refuse(&mut self, switches: &[Switch], refusal: Refusal) {
        let draft =
            Draft { func: self.round.func, graph: self.graph, terms: self.terms, scope: self.round.scope };
        self.round.trace.note_refusal(draft, switches, refusal);
    }

    pub fn judge(&mut self, gain: Score) -> Judge<'_> {
        let draft =
            Draft { func: self.round.func, graph: self.graph, terms: self.terms, scope: self.round.scope };
        Judge { draft, engine: self.round.engine, gain, reserve: self.reserve }
    }

    pub fn draft(&self) -> Draft<'_> {
        Draft { func: self.round.func, graph: self.graph, terms: self.terms, scope: self.round.scope }
    }
}

/// Whether `new` is `old` or only spells it again. A field is spelled with the operation that it is taken from.
fn is_same(draft: Draft, new: Item, old: Item) -> bool {
    if !matches!(new, Item::Term(_)) || draft.is_constant(new) || draft.op(new) != draft.op(old) {
        return new == old;
    }
    let (ours, theirs) = (draft.operands(new), draft.operands(old));
    let is_checked_field =
        matches!(draft.op(new), Op::ExtractValue(_)) && draft.op(ours[0]).fields().is_some();
    ours == theirs || is_checked_field && is_same(draft, ours[0], theirs[0])
}
