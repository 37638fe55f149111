//! Calls of unknown code, which does whatever its attributes allow.

use super::compute::Typed;
use super::invocation::Invocation;
use super::promise::Promise;
use super::rights::rights;
use super::{Background, Datum, Event, Lane, Machine, Stop};
use crate::ir::{Op, Text, Type};

/// A call of unknown code, with all that it may do.
#[derive(Clone, Debug)]
pub struct Request {
    pub callee: Callee,
    pub arguments: Vec<Argument>,
    /// Its access to the memory that anyone can reach.
    pub reads: bool,
    pub writes: bool,
    /// Whether it writes to nothing but what its arguments point to.
    pub confined: bool,
    pub may_unwind: bool,
    pub may_return: bool,
    /// Whether it may end the program, so that all before it has happened whatever comes after.
    pub may_halt: bool,
    pub result: Type,
    promise: Promise,
    pub(super) origin: ResultSource,
}

#[derive(Clone, Debug)]
pub enum Callee {
    Named(Text),
    Pointer(Lane),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub ty: Type,
    pub value: Datum,
    pub reads: bool,
    pub writes: bool,
    pub captures: bool,
    /// Whether what it points to is gone after the call, so that a store to it before may be dropped.
    pub clobbered: bool,
    /// The size of what is passed `byval`.
    pub copied: Option<u64>,
}

/// Where the result of a call comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum ResultSource {
    Anywhere,
    Argument(usize),
    Allocation { size: Option<u64>, background: Option<Background> },
}

impl<'a> Machine<'a> {
    pub(super) fn call_unknown(
        &mut self,
        site: Invocation<'a>,
        callee: Callee,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        let [through_arguments, other, hidden, errno] = ["argmem", "other", "inaccessiblemem", "errnomem"]
            .map(|location| rights(site.attributes(), location));
        let free = !self.is_restricted();
        let argument = |(index, typed)| Argument::new(site, index, typed, free);
        let arguments: Vec<Argument> = arguments.into_iter().enumerate().map(argument).collect();
        let writes_through = |(index, argument): (usize, &Argument)| {
            through_arguments.write
                && argument.ty.address_space().is_some()
                && rights(site.of_argument(index), "argmem").write
        };
        let confined = !other.write && !hidden.write && !errno.write;
        let has_effects = !confined || arguments.iter().enumerate().any(writes_through);
        let lands = site.inst.op != Op::Invoke || self.lands_on_a_pad();
        let request = Request {
            origin: origin(site, &arguments),
            callee,
            arguments,
            reads: other.read && free,
            writes: other.write && free,
            confined,
            may_unwind: lands
                && !site.has("nounwind")
                && (site.inst.op == Op::Invoke || !self.has_attribute("nounwind")),
            may_return: !site.has("noreturn"),
            may_halt: !site.has("willreturn") && !self.is_within("willreturn"),
            result: site.inst.ty,
            promise: site.result_promise(),
        };
        if site.has("returns_twice") {
            self.doubt("it calls a function that returns twice");
        }
        self.record_contract(site, &request.callee, has_effects);
        if has_effects { Ok(Some(Event::Call(request.into()))) } else { self.call_pure(site, &request) }
    }

    fn lands_on_a_pad(&self) -> bool {
        self.frames.last().is_some_and(|frame| {
            let func = frame.func;
            func.insts(func.targets(frame.inst)[1]).any(|inst| func[inst].op == Op::LandingPad)
        })
    }

    /// What the call returns, where `key` stands for all that this may depend on.
    pub fn result_of(&self, request: &Request, key: u64) -> Result<Datum, Stop> {
        match request.origin {
            ResultSource::Anywhere => self.world.result(key, request.result, &request.promise),
            ResultSource::Argument(index) => Ok(request.arguments[index].value.clone()),
            ResultSource::Allocation { size, background } => {
                self.world.allocation(key, request.result, &request.promise, size, background)
            }
        }
    }
}

impl Request {
    /// Makes this call return what `other` does. Attributes that only this one has are checked on return.
    pub fn answer_like(&mut self, other: &Request) {
        self.origin = other.origin;
    }
}

impl Argument {
    /// Unless the call is `free` of restrictions around it, it is taken to access nothing.
    fn new(site: Invocation, index: usize, (ty, value): Typed, free: bool) -> Argument {
        let has = |keywords: &[&str]| keywords.iter().any(|keyword| site.argument_has(index, keyword));
        let allowed = rights(site.attributes().chain(site.of_argument(index)), "argmem");
        let (copied, in_bundle) = (site.copied(index), index >= site.call.arguments.len());
        let deallocates = site.applied("allockind").is_some_and(|kinds| kinds.contains("free"));
        let clobbered = deallocates || has(&["initializes", "dead_on_return", "dead_on_unwind"]);
        let reachable = ty.is_ptr() && !in_bundle && copied.is_none();
        Argument {
            reads: reachable && free && allowed.read && !clobbered,
            writes: reachable && free && allowed.write,
            captures: !in_bundle && !has(&["nocapture", "captures", "sret", "byval"]),
            clobbered: reachable && clobbered,
            ty,
            value,
            copied,
        }
    }
}

fn origin(site: Invocation, arguments: &[Argument]) -> ResultSource {
    let returned =
        |&index: &usize| arguments[index].ty == site.inst.ty && site.argument_has(index, "returned");
    if let Some(index) = (0..arguments.len()).find(returned) {
        return ResultSource::Argument(index);
    }
    let (factors, kinds) = (site.applied("allocsize"), site.applied("allockind").unwrap_or_default());
    if !site.inst.ty.is_ptr()
        || factors.is_none() && !site.of_result().any(|found| found.keyword() == "noalias")
    {
        return ResultSource::Anywhere;
    }
    let factor = |index: &str| {
        let argument = arguments.get(index.trim().parse::<usize>().ok()?)?;
        u64::try_from(argument.value.first()?.bits.unsigned()).ok()
    };
    let size = factors.and_then(|factors| {
        factors.split(',').try_fold(1u64, |size, at| Some(size.saturating_mul(factor(at)?)))
    });
    let background = [("uninitialized", Background::Undef), ("zeroed", Background::Zero)]
        .into_iter()
        .find_map(|(kind, background)| kinds.contains(kind).then_some(background));
    ResultSource::Allocation { size, background }
}
