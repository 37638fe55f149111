//! What a run relies on, or does, that the interpreter has no meaning for.
//!
//! Such a thing is harmless where both sides have it. So each side writes it down, and two runs that
//! agree count as agreeing only if their ledgers do too.

use std::hash::Hash;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::digests::digest;
use super::invocation::Invocation;
use super::keywords::keywords;
use super::objects::Location;
use super::rights::{Rights, rights};
use super::roles::{AttributeRole, pledges, with_role};
use super::{Callee, Datum, Lane, Machine, Provenance, Side, Stop};
use crate::ir::{ConstantKind, Op, Tail, Value, ValueData};

/// Hashes, each with what to call the difference that it makes.
type Entries = IndexMap<u64, &'static str, FxBuildHasher>;

#[derive(Default)]
pub struct Ledger {
    /// The target may have only those that the source has.
    claims: Entries,
    /// The target must have all that the source has.
    duties: Entries,
    /// How many steps were recorded.
    steps: u32,
    gap: Option<&'static str>,
}

impl Ledger {
    pub fn claim(&mut self, key: impl Hash, what: &'static str) {
        self.claims.insert(digest((key, what)), what);
    }

    pub fn duty(&mut self, key: impl Hash, what: &'static str) {
        self.duties.insert(digest((key, what)), what);
    }

    /// Something that both sides must do, in the same order.
    pub fn step(&mut self, key: impl Hash, what: &'static str) {
        self.steps += 1;
        self.claim((&key, self.steps), what);
        self.duty((&key, self.steps), what);
    }

    /// Something that may hide a difference even if both sides do it.
    pub fn gap(&mut self, what: &'static str) {
        self.gap.get_or_insert(what);
    }

    /// Why the agreement of this run of the source with one of the target shows nothing.
    pub fn objection(&self, target: &Ledger) -> Option<&'static str> {
        let lacking = |some: &Entries, all: &Entries| {
            some.iter().find(|(key, _)| !all.contains_key(*key)).map(|(_, &what)| what)
        };
        (self.gap.or(target.gap))
            .or_else(|| lacking(&target.claims, &self.claims))
            .or_else(|| lacking(&self.duties, &target.duties))
    }
}

const CALL: &str = "a change to the attributes, convention or bundles of a call";

impl<'a> Machine<'a> {
    /// Notes what the metadata of an access promises about the world's memory.
    pub(super) fn record_access(&mut self, inst: &ValueData, place: Location) {
        if matches!(place.object, Provenance::Outer(_)) {
            if inst.op == Op::Store
                && inst.attachment("captures").is_none()
                && (self.side == Side::Target || self.program.limits_captures)
            {
                self.ledger.duty((place.object, place.offset), "the loss of a store that captures a pointer");
            }
            for attachment in inst.attachments() {
                for promise in self.program.digests.unchecked_promises(attachment) {
                    self.ledger.claim((place.object, place.offset, promise), "new metadata on an access");
                }
            }
        }
    }

    /// `tail` promises that the callee leaves the caller's stack slots alone.
    pub(super) fn record_tail(&mut self, site: Invocation, arguments: &[&[Lane]], is_intrinsic: bool) {
        let first = self.frame().first_slot;
        let is_own =
            |lane: &Lane| matches!(lane.provenance, Provenance::Local(slot) if slot as usize >= first);
        let mut passed = arguments.iter().enumerate().filter(|&(index, _)| site.copied(index).is_none());
        if matches!(site.call.tail, Some(Tail::May | Tail::Must))
            && (passed.any(|(_, lanes)| lanes.iter().any(is_own))
                || !is_intrinsic
                    && rights(site.attributes(), "other") != Rights::NONE
                    && self.slots[first..].iter().any(|(_, contents)| contents.alive && contents.shared))
        {
            self.ledger.claim((), "a new `tail` on a call that can reach a stack slot");
        }
    }

    /// Notes the pledges at a call. Those of the source's declaration count for the source, so the
    /// target may repeat them. `key` tells each position of this call from others.
    pub(super) fn record_pledges<K: Hash>(&mut self, site: Invocation<'a>, key: impl Fn(usize) -> K) {
        let site = if self.side == Side::Source { site } else { Invocation { declared: None, ..site } };
        for (position, attributes) in site.positions().iter().enumerate() {
            for pledge in pledges(attributes.iter().copied()) {
                self.ledger.claim((key(position), pledge), CALL);
            }
        }
    }

    /// Notes all that unknown code is told by a call besides the values, and what is pledged of it.
    pub(super) fn record_contract(&mut self, site: Invocation<'a>, callee: &Callee, has_effects: bool) {
        let name = if let Callee::Named(name) = callee { name.as_str() } else { "" };
        let moment = has_effects.then(|| self.world.clock.get());
        self.record_pledges(site, |position| (name.to_owned(), moment, position));

        // A callee with a body has its own attributes compared, and may get another convention.
        let is_defined = site.declared.is_some_and(|signature| signature.defined);
        let site = if is_defined { Invocation { declared: None, ..site } } else { site };
        let terms = site.positions().into_iter().map(|attributes| {
            let binding =
                [with_role(&attributes, AttributeRole::Abi), with_role(&attributes, AttributeRole::Fixed)]
                    .concat();
            let mut terms: Vec<u64> = binding.into_iter().map(digest).collect();
            terms.sort_unstable();
            terms.dedup();
            terms
        });
        let (terms, call): (Vec<_>, _) = (terms.collect(), site.call);
        let convention = (!is_defined).then_some(&call.convention);
        let inst = self.frame().inst;
        let tail = matches!(call.tail, Some(Tail::Must | Tail::Never)).then_some(call.tail);
        let shape = (call.ty, convention, tail, &call.bundles, self.labels(inst));
        self.ledger.claim((name, moment, terms, shape), CALL);
    }

    /// Notes what a landing pad catches, since a run lands on it whatever is thrown.
    pub(super) fn record_clauses(&mut self, pad: Value) -> Result<(), Stop> {
        let func = self.func();
        let kinds =
            keywords(&func[pad]).into_iter().filter(|word| matches!(*word, "cleanup" | "catch" | "filter"));
        let types: Vec<Datum> =
            self.typed_operands(func.operands(pad))?.into_iter().map(|(_, value)| value).collect();
        let key = (self.world.clock.get(), kinds.collect::<Vec<_>>(), types);
        self.ledger.claim(key, "a change to what a landing pad catches");
        Ok(())
    }

    /// A hash of the operands that are metadata, which have no value.
    pub(super) fn labels(&self, inst: Value) -> u64 {
        let func = self.func();
        let texts = func.operands(inst).iter().filter_map(|&operand| match &func.constant(operand)?.kind {
            ConstantKind::Other { text, .. } if text.starts_with('!') => {
                Some(self.program.digests.of_text(text))
            }
            _ => None,
        });
        digest(texts.collect::<Vec<_>>())
    }
}
