//! Promises about aliasing. They are not enforced: a run that may have broken one is in doubt.

use super::objects::Location;
use super::{Lane, Machine, Side, Stop};
use crate::ir::{GlobalKind, Metadata, Op, Value, ValueData};

/// An access whose metadata promises that it overlaps certain others never.
pub(super) struct Tagged<'a> {
    place: Location,
    size: u64,
    writes: bool,
    inst: &'a ValueData,
}

impl<'a> Machine<'a> {
    /// Checks an access by `inst`, and records what it promises.
    pub(super) fn reach(
        &mut self,
        inst: Value,
        pointer: Lane,
        size: u64,
        writes: bool,
    ) -> Result<Location, Stop> {
        let data = &self.func()[inst];
        let place =
            self.locate(pointer, size).or_else(|stop| self.locate_device(inst, pointer, size).ok_or(stop))?;
        self.record_access(data, place);
        let global =
            self.inspect(place.object, |object| self.program.global(object.name.as_ref()?)).flatten();
        if global.is_some_and(|global| matches!(self.cx().globals[global].kind, GlobalKind::Alias)) {
            self.ledger.gap("what an alias that may be replaced, or has an offset, overlaps");
        }
        let atomic = data.op != Op::Call && data.access().is_none_or(|access| access.special.is_some());
        let constant_tag =
            data.attachment("tbaa").and_then(|tag| self.cx().tuple(tag)).is_some_and(|tag| tag.len() > 3);
        let contents = self.contents(place.object);
        contents.released &= atomic;
        contents.atomically |= atomic;
        contents.plainly |= !atomic;
        contents.invariant |=
            constant_tag || data.attachments().iter().any(|found| found.kind.starts_with("invariant"));
        if self.side == Side::Source && has_alias_metadata(data) {
            self.tagged.push(Tagged { place, size, writes, inst: data });
        }
        Ok(place)
    }

    /// Whether the run may have broken a promise about aliasing, which would be undefined behaviour.
    pub(super) fn may_have_aliased(&self) -> bool {
        let tag = |inst: &'a ValueData| -> Option<&'a Metadata> {
            inst.attachment("tbaa").or(inst.attachment("tbaa.struct"))
        };
        let clash = |a: &Tagged<'a>, b: &Tagged<'a>| {
            let overlap =
                a.place.offset < b.place.offset + b.size && b.place.offset < a.place.offset + a.size;
            let typed_apart = tag(a.inst).zip(tag(b.inst)).is_some_and(|(a, b)| a != b);
            let scoped_apart =
                a.inst.attachment("noalias").is_some() && b.inst.attachment("alias.scope").is_some();
            a.place.object == b.place.object
                && overlap
                && (a.writes || b.writes)
                && (typed_apart || scoped_apart)
        };
        let mut contents = self.outer.iter().chain(self.slots.iter().map(|(_, contents)| contents));
        contents.any(|contents| contents.invariant && contents.changed)
            || self.tagged.iter().any(|a| self.tagged.iter().any(|b| clash(a, b)))
    }
}

pub(super) fn has_alias_metadata(inst: &ValueData) -> bool {
    inst.attachments()
        .iter()
        .any(|found| matches!(&*found.kind, "tbaa" | "tbaa.struct" | "noalias" | "alias.scope"))
}
