//! Extraction by local search: from the function as it stands, one improving move at a time.
//!
//! A move switches one instruction to another term of its class, or a whole web of phis to another
//! form. Its gain is counted over the whole function, with shared values counted once.

mod choose;
mod flags;
mod gain;
mod poison;
mod reach;
mod twins;
mod undef;
mod web;

use std::cmp::Reverse;

use smallvec::{SmallVec, smallvec};

use self::choose::Chooser;
pub use self::gain::Weights;
use self::poison::{PoisonCheck, Weakening};
pub use self::reach::COLUMNS;
pub use self::twins::{promises_more, weaken};
pub use self::web::web_of;
use super::cost::{REAL_GAIN, Score};
use super::graph::Graph;
use super::refine::Offer;
use super::scope::Scope;
use super::terms::{Draft, Item, Switch, Terms};
use crate::ir::{Function, Op, Value};

/// A move that has passed every check.
pub struct Move {
    pub switches: SmallVec<[Switch; 1]>,
    /// Phis that only the switched instructions and each other use.
    pub dropped: Vec<Value>,
    pub weakened: Vec<Weakening>,
    /// The refinement that it takes up, if any.
    pub offer: Option<Offer>,
}

pub struct Extractor<'a> {
    pub func: &'a Function,
    pub graph: &'a Graph,
    pub scope: Scope<'a>,
    pub weights: &'a Weights,
    pub terms: &'a mut Terms,
    /// Steps for the checks that must look further than usual, shared by the whole round.
    pub reserve: &'a mut usize,
}

struct Candidate {
    item: Item,
    offer: Option<Offer>,
    gain: Score,
    weight: u64,
}

/// How far a check looks at first.
const NEARBY: usize = 40;

impl Extractor<'_> {
    /// The best improvement of `inst`, among the terms of its class and those of the offers.
    pub fn improve(&mut self, inst: Value, offers: &[Offer]) -> Option<Move> {
        let weight = self.weights.of(self.func, inst);
        let mut candidates = self.candidates(inst, offers);
        candidates.retain(|candidate| (candidate.gain, weight) > (0, candidate.weight));
        candidates.sort_by_key(|candidate| (Reverse(candidate.gain), candidate.weight));
        let place = self.scope.place_of(self.func, inst);
        candidates.into_iter().find_map(|Candidate { item, offer, gain, .. }| {
            // An offer answers for its own poison, so its other forms are checked against it.
            let model = offer.map_or(inst.into(), |offer| offer.item);
            let is_counted = offer.is_some() && matches!(model, Item::Term(_));
            let weakened = self.check(gain, |check| {
                (item == model || check.allows(model, item, place))
                    && (!is_counted || check.limits_undef(&[inst.into()], model, place))
            })?;
            self.inherit_flags(model, item, !weakened.is_empty());
            Some(Move { switches: [(inst, item)].into(), dropped: Vec::new(), weakened, offer })
        })
    }

    fn candidates(&mut self, inst: Value, offers: &[Offer]) -> SmallVec<[Candidate; 4]> {
        let (func, scope) = (self.func, self.scope);
        let place = scope.place_of(func, inst);
        let own = self.graph.lifted(inst).map(|class| (class, None));
        let offered =
            offers.iter().filter_map(|&offer| Some((self.terms.get(offer.item)?.node?, Some(offer))));
        let classes: SmallVec<[_; 4]> = own.into_iter().chain(offered).collect();

        let mut chooser = Chooser::new(func, self.graph, scope, self.weights, self.terms);
        if !classes.is_empty() {
            let dead = gain::dying(func, scope, smallvec![inst], SmallVec::new(), NEARBY);
            chooser.doomed = gain::upkeep(func, scope, &dead[1..]);
        }
        chooser.banned.extend(Some(inst).filter(|_| func[inst].op == Op::Phi));
        let mut items: SmallVec<[_; 8]> = offers.iter().map(|&offer| (offer.item, Some(offer))).collect();
        for (class, offer) in classes {
            items.extend(chooser.alternatives(class, place).into_iter().map(|choice| (choice.item, offer)));
        }

        let draft = self.draft();
        let is_itself = |item| {
            let is_term = matches!(item, Item::Term(_)) && !draft.is_constant(item);
            is_term && draft.op(item) == func[inst].op && draft.operands(item) == draft.operands(inst.into())
        };
        let mut candidates = SmallVec::new();
        for &(item, offer) in items.iter().filter(|&&(item, _)| item != inst.into() && !is_itself(item)) {
            let gain = gain::gain(draft, &[(inst, item)], &[]);
            if gain >= 0 {
                candidates.push(Candidate { item, offer, gain, weight: self.weights.of_item(draft, item) });
            }
        }
        candidates
    }

    /// The promises to drop, if `test` passes. Promises are not given up for a mere change of form.
    fn check(&mut self, gain: Score, test: impl Fn(&mut PoisonCheck) -> bool) -> Option<Vec<Weakening>> {
        let draft = Draft { func: self.func, graph: self.graph, terms: self.terms, scope: self.scope };
        let mut limit = NEARBY;
        loop {
            let mut check = PoisonCheck::new(draft, limit, gain >= REAL_GAIN);
            if test(&mut check) {
                return Some(check.weakened.unwrap_or_default());
            }
            limit *= 4;
            *self.reserve =
                self.reserve.checked_sub(limit).filter(|_| check.hit_limit && gain >= REAL_GAIN)?;
        }
    }

    fn inherit_flags(&mut self, old: Item, new: Item, weakens: bool) {
        if old == new {
            return;
        }
        for (item, flags) in flags::inherited(self.draft(), old, new, weakens) {
            if let Some(term) = self.terms.get_mut(item) {
                term.flags |= flags;
            }
        }
    }

    fn draft(&self) -> Draft<'_> {
        Draft { func: self.func, graph: self.graph, terms: self.terms, scope: self.scope }
    }
}
