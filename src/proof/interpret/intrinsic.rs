//! The intrinsics that are calls, not operators. The reader does not check their signatures, so one
//! that is called at other types than its own counts as unknown.

use super::compute::{SCALABLE, Typed};
use super::objects::Location;
use super::promise::{Promise, class_bit};
use super::rights::rights;
use super::{
    Background, Callee, Datum, Ending, Event, Lane, Machine, Provenance, Reply, Side, Stop, Volatile, mix,
};
use crate::ir::{Int, Type, Value};

/// The most bytes that one `memcpy` or `memset` may touch, since they go one by one. It is the size of a
/// roomy object of the world.
const MAX_TRANSFER: u64 = 1 << 13;

/// Hints that promise nothing which is checked here.
const IDLE: [&str; 8] = [
    "dbg",
    "donothing",
    "experimental.noalias.scope.decl",
    "fake.use",
    "prefetch",
    "pseudoprobe",
    "sideeffect",
    "var.annotation",
];

const IDENTITIES: [&str; 5] = ["expect", "ssa.copy", "threadlocal.address", "annotation", "arithmetic.fence"];

/// The rest of those that [`Machine::intrinsic`] runs, but for transfers.
const OTHERS: [&str; 8] = [
    "assume",
    "eh.typeid.for",
    "is.fpclass",
    "lifetime.end",
    "lifetime.start",
    "trap",
    "ubsantrap",
    "vector.reverse",
];

/// Whether a call of `llvm.NAME` has a meaning here.
pub(super) fn is_modelled(name: &str) -> bool {
    IDLE.iter().chain(&IDENTITIES).chain(&OTHERS).any(|stem| has_stem(name, stem)) || is_transfer(name)
}

fn has_stem(name: &str, stem: &str) -> bool {
    name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn is_transfer(name: &str) -> bool {
    ["memcpy", "memmove", "memset"].iter().any(|stem| has_stem(name, stem))
        && !name.contains(".element")
        && !name.contains(".pattern")
}

impl<'a> Machine<'a> {
    /// Runs `llvm.NAME`, where `name` still has its type suffixes.
    pub(super) fn intrinsic(
        &mut self,
        inst: Value,
        name: &str,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        let ty = self.func()[inst].ty;
        let is = |stem: &str| has_stem(name, stem);
        if arguments.iter().any(|(ty, _)| ty.lanes().is_some_and(|lanes| lanes.scalable))
            && name.starts_with("vector.")
        {
            self.ledger.gap(SCALABLE);
        }
        let mut event = None;
        let result = match &arguments[..] {
            _ if is("trap") || is("ubsantrap") => {
                self.ledger.claim((name, &arguments), "a change to the kind of a trap");
                return Ok(Some(Event::End(Ending::Halt)));
            }
            _ if ty.is_void() && IDLE.into_iter().any(is) => Datum::new(),
            [(from, value), ..] if *from == ty && IDENTITIES.into_iter().any(is) => value.clone(),
            [(condition, _), ..] if is("assume") && ty.is_void() && *condition == Type::bool() => {
                self.assume(inst, &arguments)?;
                Datum::new()
            }
            [.., (slot, pointer)]
                if (is("lifetime.start") || is("lifetime.end")) && ty.is_void() && slot.is_ptr() =>
            {
                self.mark_lifetime(pointer[0], is("lifetime.start"));
                Datum::new()
            }
            _ if is_transfer(name) && ty.is_void() && suit_a_transfer(&arguments) => {
                event = self.transfer(inst, &arguments, is("memcpy"))?;
                Datum::new()
            }
            [(from, value), (classes, mask)]
                if is("is.fpclass")
                    && ty == from.with_scalar(Type::bool())
                    && from.float().is_some()
                    && is_number(*classes) =>
            {
                let lane = |&lane| self.is_in_class(from.scalar(), lane, mask[0].bits);
                value.iter().map(lane).collect::<Result<_, _>>()?
            }
            [(from, lanes)] if is("vector.reverse") && *from == ty => lanes.iter().rev().copied().collect(),
            [(from, type_info)] if is("eh.typeid.for") && from.is_ptr() => {
                let promise = Promise { noundef: true, ..Promise::default() };
                self.world.result(mix(type_info[0].bits), ty, &promise)?
            }
            _ => return self.unknown_intrinsic(inst, name, arguments),
        };
        self.answer(Reply::Return(result));
        Ok(event)
    }

    /// LLVM knows more of an intrinsic than its declaration shows, so only agreement counts.
    fn unknown_intrinsic(
        &mut self,
        inst: Value,
        name: &str,
        arguments: Vec<Typed>,
    ) -> Result<Option<Event>, Stop> {
        self.doubt("it calls an intrinsic that the interpreter does not know");
        let ty = self.func()[inst].ty;
        let takes_pointer = arguments.iter().any(|(ty, _)| ty.address_space().is_some());
        if takes_pointer || ty.is_void() || arguments.is_empty() {
            return self.call_unknown(
                self.site(inst),
                Callee::Named(format!("llvm.{name}").into()),
                arguments,
            );
        }
        let lanes = arguments.iter().flat_map(|(_, value)| value);
        let key = mix((name, self.labels(inst), lanes.clone().map(|lane| lane.bits).collect::<Vec<_>>()));
        let site = self.site(inst);
        let is_described = site.declared.is_some_and(|signature| !signature.attributes.is_empty());
        if is_described && rights(site.attributes(), "inaccessiblemem").write || name.contains("constrained")
        {
            self.ledger.step(key, "a change to the calls of an unknown intrinsic");
        }
        let mut result = self.world.result(key, ty, &Promise { noundef: true, ..Promise::default() })?;
        let is_spoilt = lanes.clone().any(|lane| lane.poison);
        result.iter_mut().for_each(|lane| *lane = lane.poisoned_if(is_spoilt));
        self.answer(Reply::Return(result));
        Ok(None)
    }

    fn assume(&mut self, inst: Value, arguments: &[Typed]) -> Result<(), Stop> {
        const BROKEN: Stop = Stop::Undefined("an `assume` does not hold");
        let mut rest = &arguments[1..];
        arguments[0].1[0].defined().filter(|condition| condition.is_one()).ok_or(BROKEN)?;
        for bundle in &self.site(inst).call.bundles {
            let operands = rest.split_off(..bundle.len).unwrap_or_default();
            let number = |(_, value): &Typed| {
                let number = value.first().and_then(|lane| lane.defined());
                number.map(|number| number.unsigned() as u64).ok_or(BROKEN)
            };
            let mut promise = Promise { noundef: true, ..Promise::default() };
            match (bundle.tag.as_str(), operands) {
                ("ignore" | "cold", _) => continue,
                ("noundef", [_]) => {}
                ("nonnull", [_]) => promise.nonnull = true,
                ("align", [_, align]) if number(align)?.is_power_of_two() => promise.align = number(align)?,
                ("dereferenceable", [_, size]) => promise.dereferenceable = number(size)?,
                _ => {
                    self.doubt("it has an `assume` of a kind that the interpreter does not know");
                    continue;
                }
            }
            let (ty, mut value) = operands[0].clone();
            if value.iter().any(|lane| lane.is_local()) && promise.align > 1 {
                self.check_alignment(value[0], promise.align)?;
            }
            self.hold_to(&promise, ty, &mut value).map_err(|_| BROKEN)?;
        }
        Ok(())
    }

    fn mark_lifetime(&mut self, pointer: Lane, starts: bool) {
        match self.locate(pointer, 0) {
            Ok(Location { object: object @ Provenance::Local(_), offset: 0 }) => {
                self.writes += 1;
                let contents = self.contents(object);
                contents.reset(Background::Undef);
                contents.alive = starts;
            }
            _ if pointer.poison => {}
            _ => self.doubt("it marks the lifetime of something that is no stack slot"),
        }
    }

    /// Runs a `memcpy`, `memmove` or `memset`.
    fn transfer(
        &mut self,
        inst: Value,
        arguments: &[Typed],
        must_not_overlap: bool,
    ) -> Result<Option<Event>, Stop> {
        let [to, from, length, volatile] = [0, 1, 2, 3].map(|index| arguments[index].1[0]);
        let length = self
            .forget_provenance(length)
            .defined()
            .ok_or(Stop::Undefined("a transfer of undef or poison length"))?;
        let size = u64::try_from(length.unsigned()).unwrap_or(u64::MAX);
        if size == 0 {
            return Ok(None);
        }
        let target = self.reach(inst, to, size, true)?;
        let source = arguments[1].0.is_ptr().then(|| self.reach(inst, from, size, false)).transpose()?;
        if size > MAX_TRANSFER {
            return Err(Stop::OutOfSteps);
        }
        self.steps += size / 8;
        let bytes = match source {
            None => vec![from; size as usize],
            Some(source) => {
                let distance = source.offset.abs_diff(target.offset);
                if must_not_overlap && source.object == target.object && (1..size).contains(&distance) {
                    return Err(Stop::Undefined("a `memcpy` between ranges that overlap"));
                }
                self.read_range(source, size)?
            }
        };
        self.write_bytes(target, &bytes)?;
        let volatile =
            volatile.bits.is_one().then_some(Volatile { pointer: to, size, stored: bytes, may_halt: false });
        Ok(volatile.map(|volatile| Event::Access {
            volatile: Some(volatile),
            acquire: false,
            release: false,
        }))
    }

    fn is_in_class(&mut self, ty: Type, lane: Lane, mask: Int) -> Result<Lane, Stop> {
        let lane = if self.side == Side::Target { self.choices.settle(lane) } else { lane };
        let class = class_bit(ty, lane.bits).ok_or(Stop::Unsupported("the class of what is no float"))?;
        let answer = Lane::new(Int::bool(u128::from(class) & mask.unsigned() != 0));
        Ok(answer.loosened(Int::bool(lane.has_undef())).poisoned_if(lane.poison))
    }
}

/// Whether it is one integer.
fn is_number(ty: Type) -> bool {
    ty.int_width().is_some() && !ty.is_vector()
}

/// Whether these are a destination, a source or a byte, a length, and whether it is volatile.
fn suit_a_transfer(arguments: &[Typed]) -> bool {
    let &[(to, _), (from, _), (length, _), (volatile, _)] = arguments else { return false };
    to.is_ptr() && (from.is_ptr() || from == Type::int(8)) && is_number(length) && volatile == Type::bool()
}
