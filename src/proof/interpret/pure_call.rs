//! Calls of unknown code that changes nothing. Such a call may be moved, merged or dropped, so it is
//! no event: what it does is a function of its inputs, the same on both sides.

use super::invocation::Invocation;
use super::unknown::ResultSource;
use super::{Callee, Ending, Event, Lane, Machine, Provenance, Reply, Request, Side, Stop, mix};

impl<'a> Machine<'a> {
    pub(super) fn call_pure(
        &mut self,
        site: Invocation<'a>,
        request: &Request,
    ) -> Result<Option<Event>, Stop> {
        let key = self.digest_inputs(request)?;
        let must_progress = site.has("mustprogress") || self.is_within("mustprogress");
        let may_halt = request.may_halt && !must_progress;
        if !request.may_return || may_halt && self.world.is_abrupt((key, "halts")) {
            return if may_halt {
                Ok(Some(Event::End(Ending::Halt)))
            } else {
                Err(Stop::Undefined("a call never ends"))
            };
        }
        let is_intrinsic = matches!(&request.callee, Callee::Named(name) if name.starts_with("llvm."));
        if !is_intrinsic && !site.has("speculatable") && self.world.is_abrupt((key, "traps")) {
            return Err(Stop::Undefined(
                "a call that is not `speculatable` is made where the source makes none like it",
            ));
        }
        if matches!(request.origin, ResultSource::Allocation { .. }) {
            self.doubt("a call without effects allocates");
        }
        let result = self.result_of(request, key)?;
        self.answer(Reply::Return(result));
        Ok(None)
    }

    /// A hash of the callee, the arguments, and a little of the memory that the call may read.
    fn digest_inputs(&mut self, request: &Request) -> Result<u64, Stop> {
        let mut key = match request.callee {
            Callee::Named(ref name) => mix(name.as_str()),
            Callee::Pointer(pointer) => self.digest(pointer),
        };
        for argument in &request.arguments {
            for &lane in &argument.value {
                if argument.captures && !lane.is_local() || !argument.ty.is_ptr() {
                    key = mix((key, self.digest(lane)));
                } else if lane.defined().is_none() || lane.is_local() && argument.captures {
                    self.doubt("what a call without effects gives may depend on an address");
                }
                if (argument.reads || argument.copied.is_some())
                    && let Ok(place) = self.locate(lane, 1)
                {
                    let byte = self.read_byte(place.object, place.offset)?;
                    key = mix((key, self.digest(byte)));
                }
            }
        }
        if request.reads {
            for index in 0..self.world.object_count() {
                key = key.wrapping_add(self.digest_change(index)?);
            }
        }
        Ok(key)
    }

    /// A hash of a lane. If the source leaves it open, the target may rightly have another.
    fn digest(&mut self, lane: Lane) -> u64 {
        if self.side == Side::Source && (lane.defined().is_none() || lane.is_local()) {
            self.doubt("a call without effects is given undef, poison or the address of a stack slot");
        }
        if lane.is_local() { 0 } else { mix((lane.bits & !lane.undef, lane.poison)) }
    }

    /// A hash of how the start of an object differs from what it was at first: zero if it does not.
    fn digest_change(&mut self, index: u32) -> Result<u64, Stop> {
        let object = Provenance::Outer(index);
        let contents = self.contents(object);
        let (background, written) = (contents.background, contents.written.get(0));
        if !contents.shared {
            return Ok(0);
        }
        let mut change = 0;
        if let Some(byte) = written {
            let (now, original) = (self.digest(byte), self.background_byte(object, 0)?);
            if now != self.digest(original) {
                change = now;
            }
        }
        let unchanged = change == 0 && background == self.world.object(index).background;
        Ok(if unchanged { 0 } else { mix((index, background, change)) })
    }
}
