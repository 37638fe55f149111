//! Whether what the target shows the outside refines what the source shows: values and memory.
//!
//! Stack slots lie at different addresses on the two sides. They are matched up as pointers to them
//! are seen, and from then on compared like any other object.

use super::describe;
use super::sides::{Difference, Interruption, Lockstep, Twins};
use crate::ir::Type;
use crate::proof::interpret::{
    Argument, Callee, Fate, Lane, Object, Provenance, Request, Stop, lane_types, reinterpret,
};

/// The most bytes behind one argument that are compared one by one. A page holds a usual struct, and an
/// object may have millions.
const MAX_RANGE: u64 = 1 << 12;

/// The objects that one event shows.
#[derive(Default)]
pub struct Observation {
    /// Those that the observer may read.
    read: Vec<Twins>,
    /// Those that it may write through an argument.
    pub lent: Vec<Twins>,
    /// Those that it may keep a pointer to.
    pub captured: Vec<Twins>,
    /// Those whose contents it makes irrelevant.
    pub clobbered: Vec<Twins>,
    /// Bytes that are passed by value: where each side has them, and how many they are.
    copies: Vec<([Lane; 2], u64)>,
}

impl Lockstep<'_> {
    pub fn values_match(
        &mut self,
        ty: Type,
        source: &[Lane],
        target: &[Lane],
        seen: &mut Observation,
    ) -> Result<bool, Stop> {
        let types = lane_types(self.source.cx(), ty)?;
        let mut lanes = source.iter().zip(target).zip(types);
        Ok(source.len() == target.len()
            && lanes.all(|((&a, &b), ty)| self.lanes_match(a, b, ty.is_ptr(), &mut seen.captured)))
    }

    pub fn calls_match(
        &mut self,
        source: &Request,
        target: &Request,
        seen: &mut Observation,
    ) -> Result<bool, Stop> {
        let same_callee = match (&source.callee, &target.callee) {
            (Callee::Named(a), Callee::Named(b)) => a == b,
            (&Callee::Pointer(a), &Callee::Pointer(b)) => a.allows(b),
            _ => false,
        };
        if !same_callee || source.result != target.result || source.arguments.len() != target.arguments.len()
        {
            return Ok(false);
        }
        for (a, b) in source.arguments.iter().zip(&target.arguments) {
            let alike = match (&a.value[..], &b.value[..]) {
                (&[from], &[to]) if a.ty.is_ptr() => {
                    b.ty.is_ptr() && self.pointer_arguments_match(a, [from, to], seen)
                }
                (from, to) => self.values_match(a.ty, from, to, seen)?,
            };
            if !alike {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn pointer_arguments_match(
        &mut self,
        argument: &Argument,
        pointers @ [source, target]: [Lane; 2],
        seen: &mut Observation,
    ) -> bool {
        if let Some(size) = argument.copied {
            seen.copies.push((pointers, size));
            return true;
        }
        let mut met = seen.captured.clone();
        let known = met.len();
        if self.lanes_match(source, target, true, &mut met) {
            // A pointer outside its object, or made from an integer, gives the callee nothing here.
            let twins = if self.source.locate(source, 0).is_ok() { self.twins(source, target) } else { None };
            if argument.clobbered && twins.is_none() {
                self.source.doubt("a callee overwrites what it is given in a way that is not followed");
            }
            if argument.reads {
                seen.read.extend(twins);
            }
            if argument.writes {
                seen.lent.extend(twins);
            }
            if argument.clobbered {
                seen.clobbered.extend(twins);
            }
            if argument.captures {
                seen.captured.extend(met.drain(known..));
            }
            return true;
        }
        // A callee that keeps no pointer cannot tell a temporary from the original that it copies.
        let Ok(place) = self.source.locate(source, 0) else { return false };
        if argument.captures || !source.is_local() || target.defined().is_none() {
            return false;
        }
        let rest = self.source.inspect(place.object, |object| object.size - place.offset).unwrap_or(0);
        if argument.writes || argument.clobbered || self.target.locate(target, rest).is_err() {
            self.source.doubt("a callee may be given another object in place of a temporary");
            return false;
        }
        if argument.reads {
            seen.copies.push((pointers, rest));
        }
        true
    }

    /// The objects of two pointers that match, if they have any.
    fn twins(&mut self, source: Lane, target: Lane) -> Option<Twins> {
        source.defined()?;
        match (source.provenance, self.target.owner(target, 0)) {
            (outer @ Provenance::Outer(_), _) => Some([outer; 2]),
            (slot @ Provenance::Local(_), twin @ Provenance::Local(_))
                if self.source.contents(slot).alive =>
            {
                Some([slot, twin])
            }
            _ => None,
        }
    }

    /// Whether `target` refines `source`. The object that they point to is added to `met`.
    fn lanes_match(&mut self, source: Lane, target: Lane, is_pointer: bool, met: &mut Vec<Twins>) -> bool {
        if source.width() != target.width() {
            return false;
        }
        if !source.is_local() || source.poison {
            let keeps_access = target.provenance == source.provenance
                || target.provenance == Provenance::Any
                || !is_pointer
                || self.source.locate(source, 1).is_err()
                || source.provenance == Provenance::Any;
            met.extend(self.twins(source, target));
            return source.allows(target) && keeps_access;
        }
        if source.has_undef() || !self.source.contents(source.provenance).alive {
            return !target.poison;
        }
        if !is_pointer && self.source.locate(source, 0).is_err() {
            self.source.doubt("part of the address of a stack slot is used as a number");
        }
        let (Some(twins @ [slot, twin]), Some(_)) = (self.twins(source, target), target.defined()) else {
            if !is_pointer {
                self.source.doubt("the address of a stack slot is used as a number");
            }
            return false;
        };
        let place = |object: &Object, pointer: Lane| {
            (pointer.bits.unsigned().wrapping_sub(object.address), object.size)
        };
        let same_place = self.source.inspect(slot, |object| place(object, source))
            == self.target.inspect(twin, |object| place(object, target));
        let mut others = self.escaped.iter().chain(&*met);
        let rival = others.any(|&[a, b]| (a == slot) != (b == twin) && self.source.contents(a).alive);
        let resized = self.source.inspect(slot, |object| object.size)
            != self.target.inspect(twin, |object| object.size);
        if resized && !rival {
            self.source.doubt("a stack slot has another size");
        }
        let aligns = self
            .source
            .inspect(slot, |object| object.align)
            .zip(self.target.inspect(twin, |object| object.align));
        if matches!(aligns, Some((Some(before), Some(after))) if after < before) {
            self.target.ledger.gap("a lower alignment of a stack slot that others see");
        }
        let matches = same_place && !rival;
        if matches {
            met.push(twins);
        }
        matches
    }

    /// Compares the `visible` objects and those that the event shows. If the observer `follows`
    /// pointers, it also sees all that these lead to.
    pub fn compare_memory(
        &mut self,
        mut visible: Vec<Twins>,
        follows: bool,
        seen: &mut Observation,
    ) -> Result<(), Interruption> {
        let mut met = std::mem::take(&mut seen.captured);
        let given = met.len();
        for &([source, target], size) in &seen.copies {
            let (from, to) = (self.source.locate(source, size)?, self.target.locate(target, size)?);
            self.source.steps += size.min(MAX_RANGE) / 8;
            self.compare_bytes(
                [from.object, to.object],
                [from.offset, to.offset],
                0..size.min(MAX_RANGE),
                &mut met,
            )?;
        }
        for twins in &seen.read {
            if !visible.contains(twins) {
                visible.push(*twins);
            }
        }
        let (mut next, mut followed) = (0, given);
        // At the end the result leads to objects too. What a callee may read through an argument is in `read`.
        if self.source.has_ended() {
            followed = 0;
        }
        loop {
            for twins in if follows { &met[followed..] } else { &[] } {
                let lost = self.source.has_ended()
                    && self.source.inspect(twins[0], |object| object.fate) != Some(Fate::SeenIfReached);
                if !lost && !visible.contains(twins) {
                    visible.push(*twins);
                }
            }
            followed = met.len();
            let Some(&twins @ [source, target]) = visible.get(next) else { break };
            next += 1;
            let mut offsets: Vec<u64> = self.source.contents(source).written.offsets().collect();
            offsets.extend(self.target.contents(target).written.offsets());
            self.look_for_races(twins);
            if !offsets.is_empty() && !seen.clobbered.contains(&twins) {
                offsets.sort_unstable();
                offsets.dedup();
                self.source.steps += offsets.len() as u64 / 16;
                self.compare_bytes(twins, [0, 0], offsets, &mut met)?;
            }
        }
        if !follows {
            met.truncate(given);
        }
        seen.captured = met;
        Ok(())
    }

    /// Other threads would see a store that changes nothing, or an access that is no longer atomic.
    fn look_for_races(&mut self, [source, target]: Twins) {
        if self.source.inspect(source, |object| object.private) != Some(false) {
            return;
        }
        let (before, after) = (self.source.contents(source), self.target.contents(target));
        if after.written.offsets().any(|offset| before.written.get(offset).is_none()) {
            self.target.ledger.gap("a store that the original does not make");
        } else if before.atomically && !before.plainly && after.plainly {
            self.target.ledger.gap("an access that is no longer atomic");
        }
    }

    /// Compares the bytes at these rising offsets from `starts`.
    fn compare_bytes(
        &mut self,
        objects: Twins,
        starts: [u64; 2],
        offsets: impl IntoIterator<Item = u64>,
        met: &mut Vec<Twins>,
    ) -> Result<(), Interruption> {
        let cx = self.source.cx();
        let pointer_size = cx.store_size(Type::ptr()).unwrap_or(8);
        let mut done = 0;
        for offset in offsets {
            if offset < done {
                continue;
            }
            let mut source = self.source.read_byte(objects[0], starts[0] + offset)?;
            let mut target = self.target.read_byte(objects[1], starts[1] + offset)?;
            if source.is_local() {
                done = offset + pointer_size;
                let mut sides = [(&mut self.source, &mut source), (&mut self.target, &mut target)];
                for (side, (machine, lane)) in sides.iter_mut().enumerate() {
                    let bytes = (offset..done).map(|at| machine.read_byte(objects[side], starts[side] + at));
                    **lane = reinterpret(cx, &mut bytes.collect::<Result<Vec<_>, _>>()?, Type::ptr())?[0];
                }
                if !source.is_local() {
                    self.source.doubt("memory holds part of the address of a stack slot");
                }
            }
            let known = met.len();
            if !self.lanes_match(source, target, false, met) {
                let before = describe::bytes(&mut self.source, objects[0], starts[0] + offset);
                let after = describe::bytes(&mut self.target, objects[1], starts[1] + offset);
                return Err(Interruption::Differed(Difference { before, after }));
            }
            if met.len() > known && met[..known].contains(&met[known]) {
                met.pop();
            }
        }
        Ok(())
    }
}
