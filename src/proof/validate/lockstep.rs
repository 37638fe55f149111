//! Running both sides from event to event, and playing the part of the unknown code between.
//!
//! A difference counts once the source has reached a point that it could be stopped at: its end, a
//! call that need not return, or a volatile store. Undefined behaviour before that excuses everything.

use super::describe;
use super::observe::Observation;
use super::sides::{Difference, Interruption, Lockstep, Twins};
use crate::ir::{Function, Global, Op, Type, TypeKind};
use crate::proof::interpret::{
    Background, Callee, Datum, Ending, Event, Fate, Machine, Provenance, Reply, Request, Stop, Volatile,
    World, mix,
};

/// What an event costs, in steps. It compares memory, and so takes several times as long as an instruction.
const EVENT_STEPS: u64 = 8;
/// The chance, in percent, that unknown code writes to an object that it may. A value that is wrongly kept
/// across a call shows only if it does, and a store that is wrongly dropped only if it does not.
const HAVOC_CHANCE: u8 = 35;

pub enum Outcome {
    Agreed,
    /// The sides agreed, apart from this, which the interpreter has no meaning for.
    Unmodelled(&'static str),
    Stopped(Stop),
    Differed(Difference),
}

impl<'a> Lockstep<'a> {
    pub fn new(world: &'a World<'a>, source: Machine<'a>, target: Machine<'a>) -> Self {
        Lockstep { world, source, target, escaped: Vec::new(), replies: Vec::new(), difference: None }
    }

    /// Why a difference may mean nothing.
    pub fn doubts(&self) -> Option<&'static str> {
        let rewritten = self.source.rewritable && (self.source.rounded || self.target.rounded);
        let rounding = rewritten.then_some("fast-math flags allow another rounding");
        self.source.doubts().or_else(|| self.target.doubts()).or(rounding)
    }

    pub fn run(&mut self, functions: [&'a Function; 2], arguments: &[Datum]) -> Outcome {
        match (self.run_to_the_end(functions, arguments), self.difference.take()) {
            (Ok(()), None) => {
                self.source.ledger.objection(&self.target.ledger).map_or(Outcome::Agreed, Outcome::Unmodelled)
            }
            (Ok(()), Some(difference)) => Outcome::Differed(difference),
            (Err(Stop::OutOfSteps), Some(difference)) => {
                self.source.doubt("the original comes to no end after that");
                Outcome::Differed(difference)
            }
            (Err(stop), _) => Outcome::Stopped(stop),
        }
    }

    /// A source that is out of steps may be in a loop that never ends. Then nor may the target do more.
    fn outlast(&mut self, entered: Result<(), Stop>, result: Type) -> Result<(), Stop> {
        if self.difference.is_some() || self.source.must_progress() || !self.source.is_stuck() {
            return Err(Stop::OutOfSteps);
        }
        let after = match entered.and_then(|()| self.target.advance()) {
            Ok(event) => describe::event(&self.target, &event, result),
            Err(Stop::Undefined(why)) => format!("has undefined behaviour: {why}"),
            Err(Stop::OutOfSteps) if self.target.is_stuck() && !self.target.must_progress() => return Ok(()),
            Err(stop) => return Err(stop),
        };
        self.difference = Some(Difference { before: "loops for ever".into(), after });
        Ok(())
    }

    fn run_to_the_end(
        &mut self,
        [source, target]: [&'a Function; 2],
        arguments: &[Datum],
    ) -> Result<(), Stop> {
        self.world.clock.set(0);
        self.source.enter(source, arguments.to_vec(), 0)?;
        let mut entered = self.target.enter(target, arguments.to_vec(), 0);
        let result = match self.source.cx().signature(source.global).map(|signature| signature.ty.kind()) {
            Some(&TypeKind::Function { result, .. }) => result,
            _ => Type::void(),
        };
        loop {
            let event = match self.source.advance() {
                Err(Stop::OutOfSteps) => return self.outlast(entered, result),
                event => event?,
            };
            self.source.steps += EVENT_STEPS;
            let mut observation = Observation::default();
            let mut answering = None;
            if self.difference.is_none() {
                let other = std::mem::replace(&mut entered, Ok(())).and_then(|()| self.target.advance());
                match self.compare(&event, other, result, &mut observation) {
                    Ok(other) => answering = other,
                    Err(Interruption::Differed(difference)) => self.difference = Some(difference),
                    Err(Interruption::Stopped(stop)) => return Err(stop),
                }
            }
            match &event {
                Event::End(_) => return Ok(()),
                Event::Call(request) => {
                    let unwinds =
                        request.may_unwind && self.world.is_abrupt(("unwinds", self.world.clock.get()));
                    if request.may_halt && (self.difference.is_some() || !request.may_return && !unwinds) {
                        return Ok(());
                    }
                    self.overwrite(request, &observation);
                    self.reply(request, answering, unwinds || !request.may_return)?;
                }
                Event::Access { volatile: Some(Volatile { may_halt: true, .. }), .. }
                    if self.difference.is_some() =>
                {
                    return Ok(());
                }
                &(Event::Access { acquire, release, .. } | Event::Fence { acquire, release }) => {
                    self.synchronize(acquire, release);
                }
            }
            self.world.clock.update(|clock| clock + 1);
        }
    }

    /// Checks the target's next event against the source's. Gives the target's call, if it is one.
    fn compare(
        &mut self,
        event: &Event,
        other: Result<Event, Stop>,
        result: Type,
        seen: &mut Observation,
    ) -> Result<Option<Box<Request>>, Interruption> {
        let differ = |this: &Self, after: String| {
            Interruption::Differed(Difference { before: describe::event(&this.source, event, result), after })
        };
        let other = match other {
            Ok(other) => other,
            Err(Stop::Undefined(why)) => return Err(differ(self, format!("has undefined behaviour: {why}"))),
            Err(Stop::OutOfSteps) if self.target.is_stuck() => {
                return Err(differ(self, "loops for ever".into()));
            }
            Err(Stop::OutOfSteps) => {
                return Err(Stop::Unsupported("a result that takes so many more steps").into());
            }
            Err(stop) => return Err(stop.into()),
        };
        let alike = match (event, &other) {
            (Event::End(Ending::Return(a)), Event::End(Ending::Return(b))) => {
                self.values_match(result, a, b, seen)?
            }
            (Event::End(Ending::Unwind), Event::End(Ending::Unwind)) => true,
            (Event::End(Ending::Halt), Event::End(Ending::Halt)) => return Ok(None),
            (Event::Call(a), Event::Call(b)) => self.calls_match(a, b, seen)?,
            (&Event::Fence { acquire, release }, &Event::Fence { acquire: a, release: r }) => {
                a >= acquire && r >= release
            }
            (
                Event::Access { volatile, acquire, release },
                Event::Access { volatile: v, acquire: a, release: r },
            ) => a >= acquire && r >= release && self.volatiles_match(volatile.as_ref(), v.as_ref()),
            _ => false,
        };
        if !alike {
            self.excuse(event, &other);
            return Err(differ(self, describe::event(&self.target, &other, result)));
        }

        let visible = self.visible_at(event);
        let follows =
            matches!(event, Event::End(_)) || matches!(event, Event::Call(request) if request.reads);
        self.compare_memory(visible, follows, seen).map_err(|interruption| match interruption {
            Interruption::Differed(Difference { before, after }) => Interruption::Differed(Difference {
                before: format!("{}, with {before}", describe::event(&self.source, event, result)),
                after: format!("{}, with {after}", describe::event(&self.target, &other, result)),
            }),
            stopped => stopped,
        })?;
        Ok(if let Event::Call(request) = other { Some(request) } else { None })
    }

    /// Notes the events that an optimizer may drop or merge on grounds that are not followed here.
    fn excuse(&mut self, event: &Event, other: &Event) {
        let program = self.target.program;
        let has_fence = |&global: &Global| {
            program.body(global).is_some_and(|func| func.all_insts().any(|inst| func[inst].op == Op::Fence))
        };
        match (event, other) {
            (Event::Fence { .. }, _) if self.target.ran.iter().any(has_fence) => {
                self.source.doubt("fences may be merged")
            }
            (Event::Call(request), _) if request.confined && !request.may_halt && !request.may_unwind => {
                let is_same = matches!((&request.callee, other), (Callee::Named(name), Event::Call(other))
                    if matches!(&other.callee, Callee::Named(other) if other == name));
                let mut written = request.arguments.iter().filter(|argument| argument.writes);
                if !is_same && written.all(|argument| argument.value[0].is_local()) {
                    self.source.doubt("a call that only writes to stack slots may be dead");
                }
            }
            _ => {}
        }
    }

    /// A stack slot may be split or moved, so only the accesses to it are fixed, not their addresses.
    fn volatiles_match(&self, source: Option<&Volatile>, target: Option<&Volatile>) -> bool {
        let (Some(a), Some(b)) = (source, target) else { return source.is_none() && target.is_none() };
        let place = a.pointer.is_local() || a.pointer.allows(b.pointer);
        let mut bytes = a.stored.iter().zip(&b.stored);
        place
            && a.size == b.size
            && a.stored.len() == b.stored.len()
            && bytes.all(|(a, &b)| a.is_local() || a.allows(b))
    }

    /// The objects that whoever observes `event` may read without being given a pointer.
    fn visible_at(&mut self, event: &Event) -> Vec<Twins> {
        match event {
            Event::End(ending) => self.outer_objects(&|fate, shared| match fate {
                Fate::Seen => true,
                Fate::SeenIfReached => shared,
                Fate::LostOnUnwind => !matches!(ending, Ending::Unwind),
                Fate::Lost => false,
            }),
            Event::Call(request) if request.reads => self.shared_objects(),
            Event::Access { acquire: true, .. } | Event::Fence { acquire: true, .. } => {
                self.released_objects()
            }
            _ => Vec::new(),
        }
    }

    fn outer_objects(&mut self, wanted: &dyn Fn(Fate, bool) -> bool) -> Vec<Twins> {
        let is_wanted = |&index: &u32| {
            let fate = self.world.object(index).fate;
            wanted(fate, self.source.contents(Provenance::Outer(index)).shared)
        };
        (0..self.world.object_count()).filter(is_wanted).map(|index| [Provenance::Outer(index); 2]).collect()
    }

    fn shared_objects(&mut self) -> Vec<Twins> {
        let mut objects = self.outer_objects(&|_, shared| shared);
        objects.extend(self.escaped.iter().filter(|[slot, _]| self.source.contents(*slot).alive));
        objects
    }

    /// The objects that another thread may have accessed without a race.
    fn released_objects(&mut self) -> Vec<Twins> {
        let mut objects = self.shared_objects();
        objects.retain(|&[object, _]| self.source.contents(object).released);
        objects
    }

    fn synchronize(&mut self, acquire: bool, release: bool) {
        if acquire {
            for twins in self.released_objects() {
                self.havoc(twins, false);
            }
        }
        if release {
            for [object, _] in self.shared_objects() {
                self.source.contents(object).released = true;
            }
        }
    }

    /// Does to memory what the callee may.
    fn overwrite(&mut self, request: &Request, seen: &Observation) {
        for &twins in &seen.clobbered {
            if !self.havoc(twins, true) {
                self.source.doubt("a callee is said to overwrite what it may not write");
            }
        }
        for &twins in &seen.lent {
            self.havoc(twins, false);
        }
        if request.writes {
            for &twins @ [source, target] in &seen.captured {
                self.source.contents(source).shared = true;
                self.target.contents(target).shared = true;
                if matches!(source, Provenance::Local(_)) && !self.escaped.contains(&twins) {
                    self.escaped.push(twins);
                }
            }
            for twins in self.shared_objects() {
                self.havoc(twins, false);
            }
        }
    }

    /// Gives an object new contents on both sides: surely, or as the world decides. Says whether it did.
    fn havoc(&mut self, [source, target]: Twins, surely: bool) -> bool {
        let clock = self.world.clock.get();
        // The target makes the same choices in every run, so its index of a slot stays the same too.
        let key = mix(("scribble", clock, target));
        let writable =
            self.source.inspect(source, |object| !object.constant && !object.steady && object.born <= clock);
        let happens = writable == Some(true) && (surely || self.world.toss(key, HAVOC_CHANCE));
        if happens {
            self.source.contents(source).reset(Background::Arbitrary(key));
            self.target.contents(target).reset(Background::Arbitrary(key));
        }
        happens
    }

    fn reply(&mut self, request: &Request, other: Option<Box<Request>>, unwinds: bool) -> Result<(), Stop> {
        let key = mix(("result", self.world.clock.get()));
        // What the result points to is made after the callee's writes.
        self.world.clock.update(|clock| clock + 1);
        let answer = |machine: &Machine, request: &Request| {
            if unwinds { Ok(Reply::Unwind) } else { machine.result_of(request, key).map(Reply::Return) }
        };
        let reply = answer(&self.source, request)?;
        self.replies.push((request.callee.clone(), request.result, reply.clone()));
        self.source.answer(reply);
        if let Some(mut other) = other {
            other.answer_like(request);
            let reply = answer(&self.target, &other)?;
            self.target.answer(reply);
        }
        Ok(())
    }
}
