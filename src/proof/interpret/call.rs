//! Calls. A function that is not run is unknown code, which does whatever its attributes allow.

use super::access::has_alias_metadata;
use super::compute::Typed;
use super::promise::Promise;
use super::{Background, Datum, Ending, Event, Lane, Machine, Provenance, Reply, Side, Stop, mix};
use crate::ir::{
    Attribute, Attributes, Call, ConstantKind, Context, Flags, Function, Global, Linkage, Op, Signature,
    Text, Type, TypeKind, Value, ValueData,
};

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
    origin: Origin,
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
enum Origin {
    Anywhere,
    Argument(usize),
    Allocation { size: Option<u64>, background: Option<Background> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Rights {
    read: bool,
    write: bool,
}

/// A call instruction, with the declaration of its callee if it names one.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    cx: &'a Context,
    inst: &'a ValueData,
    pub call: &'a Call,
    declared: Option<&'a Signature>,
}

impl<'a> Site<'a> {
    fn attributes(self) -> impl Iterator<Item = &'a Attribute> {
        let declared = self.declared.into_iter().flat_map(|signature| self.cx.expand(&signature.attributes));
        self.cx.expand(&self.call.attributes).chain(declared)
    }

    pub fn has(self, keyword: &str) -> bool {
        self.attributes().any(|attribute| attribute.keyword() == keyword)
    }

    fn applied(self, keyword: &str) -> Option<&'a str> {
        self.attributes().find_map(|attribute| match attribute {
            Attribute::Applied(word, text) if word == keyword => Some(text.as_str()),
            _ => None,
        })
    }

    fn of_argument(self, index: usize) -> impl Iterator<Item = &'a Attribute> {
        let declared = self.declared.and_then(|signature| signature.params.get(index));
        self.call.arguments.get(index).into_iter().chain(declared).flat_map(Attributes::iter)
    }

    fn of_result(self) -> impl Iterator<Item = &'a Attribute> {
        self.call.result.iter().chain(self.declared.into_iter().flat_map(|signature| signature.result.iter()))
    }

    pub fn result_promise(self) -> Promise {
        Promise::of_attributes(self.of_result()).with_metadata(self.cx, self.inst)
    }

    fn copied(self, index: usize) -> Option<u64> {
        self.of_argument(index).find_map(|attribute| match attribute {
            Attribute::Typed(word, ty) if word == "byval" => self.cx.alloc_size(*ty),
            _ => None,
        })
    }
}

/// What these attributes of a function allow at `location`, which is named as in `memory(…)`.
fn rights<'a>(attributes: impl Iterator<Item = &'a Attribute>, location: &str) -> Rights {
    let mut rights = Rights { read: true, write: true };
    for attribute in attributes {
        let allowed = match (attribute, attribute.keyword()) {
            (Attribute::Applied(_, text), "memory") => {
                let parts = || text.split(',').map(|part| part.split_once(':').unwrap_or(("", part)));
                let at = |wanted| parts().find(|(place, _)| place.trim() == wanted);
                at(location).or(at("")).map_or("none", |(_, access)| access.trim())
            }
            (_, "readnone") => "none",
            (_, "readonly") => "read",
            (_, "writeonly") => "write",
            (_, "argmemonly") if location != "argmem" => "none",
            (_, "inaccessiblememonly") if location != "inaccessiblemem" => "none",
            (_, "inaccessiblemem_or_argmemonly") if location == "other" => "none",
            _ => continue,
        };
        rights.read &= allowed.starts_with("read");
        rights.write &= allowed.ends_with("write");
    }
    rights
}

impl<'a> Machine<'a> {
    pub(super) fn site(&self, inst: Value) -> Site<'a> {
        let (cx, func) = (self.cx(), self.func());
        let call = func[inst].call().expect("a call has its details");
        let declared =
            func.callee(inst).and_then(|callee| cx.signature(callee)).filter(|found| found.ty == call.ty);
        Site { cx, inst: &func[inst], call, declared }
    }

    pub(super) fn call(&mut self, inst: Value) -> Result<Option<Event>, Stop> {
        let (func, site) = (self.func(), self.site(inst));
        let (&callee, operands) = func.operands(inst).split_last().expect("a call has a callee");
        let mut arguments = self.typed_operands(operands)?.into_vec();
        for (index, (ty, value)) in arguments.iter_mut().enumerate() {
            let mut promise = Promise::of_attributes(site.of_argument(index));
            promise.dereferenceable = promise.dereferenceable.max(site.copied(index).unwrap_or(0));
            self.hold_to(&promise, *ty, value)?;
            if func[inst].flags.intersects(Flags::FAST) {
                value
                    .iter_mut()
                    .for_each(|lane| *lane = self.apply_float_flags(func[inst].flags, *ty, *lane));
                self.doubt("it makes a call with fast-math flags");
            }
        }

        let global = match (func.callee(inst), func.constant(callee).map(|constant| &constant.kind)) {
            (Some(global), _) if self.cx().signature(global).is_some() => global,
            (_, Some(ConstantKind::Other { text, .. })) => {
                return self.call_unknown(site, Callee::Named(text.as_ref().into()), arguments);
            }
            _ => {
                let pointer = self.scalar(callee)?;
                match self.function_at(pointer)? {
                    Some(global) => global,
                    None => return self.call_unknown(site, Callee::Pointer(pointer), arguments),
                }
            }
        };
        self.call_global(inst, global, arguments)
    }

    fn function_at(&self, pointer: Lane) -> Result<Option<Global>, Stop> {
        if pointer.defined().is_none_or(|address| address.is_zero()) {
            return Err(Stop::Undefined("a call of null, undef or poison"));
        }
        let name = self.inspect(self.owner(pointer, 1), |object| {
            self.program.global(object.name.as_ref().filter(|_| object.address == pointer.bits.unsigned())?)
        });
        Ok(name.flatten().filter(|&global| self.cx().signature(global).is_some()))
    }

    fn call_global(
        &mut self,
        inst: Value,
        global: Global,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        let (name, mut site) = (self.program.name(global), self.site(inst));
        if let Some(intrinsic) = name.strip_prefix("llvm.") {
            return self.intrinsic(inst, intrinsic, arguments);
        }
        let signature = self.cx().signature(global).expect("the callee is a function");
        let convention = |spelled: &'a Text| if spelled == "ccc" { "" } else { spelled.as_str() };
        if convention(&signature.convention) != convention(&site.call.convention) {
            return Err(Stop::Undefined("a call with the wrong calling convention"));
        }
        let variadic = matches!(signature.ty.kind(), TypeKind::Function { variadic: true, .. });
        let exact = self.cx().globals[global].linkage != Linkage::Interposable;
        let body = self.program.body(global).filter(|_| exact);
        let wanted = self.scope.deep || self.scope.entered.contains(name);
        match body {
            Some(_) if signature.ty != site.call.ty && self.scope.entered.contains(name) => {
                return Err(Stop::Undefined("a call at the wrong function type"));
            }
            _ if signature.ty != site.call.ty => self.doubt("it calls a function at another type"),
            Some(body) if wanted && !variadic => return self.call_body(site, body, arguments).map(|()| None),
            Some(_) if !wanted => self.skipped_a_body = true,
            _ if signature.defined && exact => self.doubt("it calls a function that cannot be run"),
            _ if self.scope.altered.contains(name) => {
                self.doubt("the two modules declare a callee differently")
            }
            _ if self.scope.understood.contains(name) => {
                self.doubt("the change may rest on what a library function does")
            }
            _ => {}
        }
        if site.declared.is_none() && signature.ty == site.call.ty {
            self.doubt("it calls a known function through a pointer");
            site.declared = Some(signature);
        }
        self.call_unknown(site, Callee::Named(name.into()), arguments)
    }

    fn call_body(&mut self, site: Site<'a>, body: &'a Function, arguments: Vec<Typed>) -> Result<(), Stop> {
        let first_slot = self.slots.len();
        let mut values: Vec<Datum> = Vec::new();
        for (index, (ty, value)) in arguments.iter().enumerate().take(body.params().len()) {
            let mut value = value.clone();
            if let Some(size) = site.copied(index) {
                let bytes = self.read_range(self.locate(value[0], size)?, size)?;
                value[0] =
                    self.push_slot(size, Promise::of_attributes(site.of_argument(index)).align.max(16), *ty)?;
                self.write_bytes(self.locate(value[0], size)?, &bytes)?;
            } else if site.of_argument(index).any(|attribute| attribute.keyword() == "noalias") {
                let object = self.owner(value[0], 0);
                let passed =
                    arguments.iter().flat_map(|(_, value)| value).filter(|lane| lane.provenance == object);
                let alone = passed.count() == 1 && self.inspect(object, |_| ()).is_some() && {
                    let contents = self.contents(object);
                    !contents.shared && !contents.stored
                };
                if !alone {
                    self.doubt("it may break a callee's promise of `noalias`");
                }
            }
            values.push(value);
        }
        self.enter(body, values, first_slot)
    }

    /// Whether something around the current call limits its access to memory, in ways not followed here.
    fn is_restricted(&self) -> bool {
        let cx = self.cx();
        let limits = |attributes: &'a Attributes| {
            ["argmem", "other"].map(|location| rights(cx.expand(attributes), location))
                != [Rights { read: true, write: true }; 2]
        };
        let limits_pointer = |attributes: &Attributes| {
            ["readonly", "readnone", "writeonly", "nocapture", "captures"]
                .iter()
                .any(|keyword| attributes.has(keyword))
        };
        self.frames.iter().enumerate().any(|(depth, frame)| {
            let (inst, is_current) = (&frame.func[frame.inst], depth + 1 == self.frames.len());
            let call = inst.call().filter(|_| !is_current);
            has_alias_metadata(inst)
                || call
                    .is_some_and(|call| limits(&call.attributes) || call.arguments.iter().any(limits_pointer))
                || cx.signature(frame.func.global).is_some_and(|signature| {
                    limits(&signature.attributes) || depth > 0 && signature.params.iter().any(limits_pointer)
                })
        })
    }

    /// Whether a function that is under way, or the call of it, has this attribute.
    fn is_within(&self, keyword: &str) -> bool {
        let cx = self.cx();
        self.frames.iter().any(|frame| {
            let at_call = |call: &Call| cx.expand(&call.attributes).any(|found| found.keyword() == keyword);
            cx.has_attribute(frame.func.global, keyword) || frame.func[frame.inst].call().is_some_and(at_call)
        })
    }

    pub(super) fn call_unknown(
        &mut self,
        site: Site<'a>,
        callee: Callee,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        let [through_arguments, other, hidden, errno] = ["argmem", "other", "inaccessiblemem", "errnomem"]
            .map(|location| rights(site.attributes(), location));
        let free = !self.is_restricted();
        let deallocates = site.applied("allockind").is_some_and(|kinds| kinds.contains("free"));
        let argument = |(index, (ty, value)): (usize, Typed)| {
            let has =
                |keywords: &[&str]| site.of_argument(index).any(|found| keywords.contains(&found.keyword()));
            let own = rights(site.of_argument(index), "argmem");
            let (copied, in_bundle) = (site.copied(index), index >= site.call.arguments.len());
            let clobbered = deallocates || has(&["initializes", "dead_on_return", "dead_on_unwind"]);
            let reachable = ty.is_ptr() && !in_bundle && copied.is_none();
            Argument {
                reads: reachable && free && through_arguments.read && own.read && !clobbered,
                writes: reachable && free && through_arguments.write && own.write,
                captures: !in_bundle && !has(&["nocapture", "captures", "sret", "byval"]),
                clobbered: reachable && clobbered,
                ty,
                value,
                copied,
            }
        };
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
        if has_effects { Ok(Some(Event::Call(request.into()))) } else { self.call_pure(site, &request) }
    }

    fn lands_on_a_pad(&self) -> bool {
        self.frames.last().is_some_and(|frame| {
            let func = frame.func;
            func.insts(func.targets(frame.inst)[1]).any(|inst| func[inst].op == Op::LandingPad)
        })
    }

    /// A call that changes nothing may be moved, merged or dropped, so it is no event. It is a
    /// function of its arguments and of a little of the memory that it may read.
    fn call_pure(&mut self, site: Site<'a>, request: &Request) -> Result<Option<Event>, Stop> {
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
                if let (true, Ok(place)) = (argument.reads || argument.copied.is_some(), self.locate(lane, 1))
                {
                    let byte = self.read_byte(place.object, place.offset)?;
                    key = mix((key, self.digest(byte)));
                }
            }
        }
        for index in (0..self.world.object_count()).filter(|_| request.reads) {
            key = key.wrapping_add(self.digest_change(index)?);
        }

        let must_progress = site.has("mustprogress") || self.is_within("mustprogress");
        if !request.may_return || request.may_halt && !must_progress && self.world.is_abrupt((key, "halts")) {
            let may_halt = request.may_halt && !must_progress;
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
        if matches!(request.origin, Origin::Allocation { .. }) {
            self.doubt("a call without effects allocates");
        }
        let result = self.result_of(request, key)?;
        self.answer(Reply::Return(result));
        Ok(None)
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
        let written = match written {
            Some(byte)
                if self.digest(byte) != {
                    let original = self.background_byte(object, 0)?;
                    self.digest(original)
                } =>
            {
                self.digest(byte)
            }
            _ => 0,
        };
        let unchanged = written == 0 && background == self.world.object(index).background;
        Ok(if unchanged { 0 } else { mix((index, background, written)) })
    }

    /// What the call returns, where `key` stands for all that this may depend on.
    pub fn result_of(&self, request: &Request, key: u64) -> Result<Datum, Stop> {
        match request.origin {
            Origin::Anywhere => self.world.result(key, request.result, &request.promise),
            Origin::Argument(index) => Ok(request.arguments[index].value.clone()),
            Origin::Allocation { size, background } => {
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

fn origin(site: Site, arguments: &[Argument]) -> Origin {
    let returned = |&index: &usize| {
        arguments[index].ty == site.inst.ty
            && site.of_argument(index).any(|found| found.keyword() == "returned")
    };
    if let Some(index) = (0..arguments.len()).find(returned) {
        return Origin::Argument(index);
    }
    let (factors, kinds) = (site.applied("allocsize"), site.applied("allockind").unwrap_or_default());
    if !site.inst.ty.is_ptr()
        || factors.is_none() && !site.of_result().any(|found| found.keyword() == "noalias")
    {
        return Origin::Anywhere;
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
    Origin::Allocation { size, background }
}
