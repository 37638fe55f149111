//! Inputs and events in words.

use std::fmt::Write;

use super::sides::Lockstep;
use crate::ir::{Function, Type, Value};
use crate::proof::interpret::{Callee, Datum, Ending, Event, Lane, Machine, Provenance, Reply, lane_types};
use crate::semantics::Format;

/// The most lines of memory, and of results of calls, that an input shows. A counterexample then fits one
/// screen.
const MAX_LINES: usize = 12;

impl Lockstep<'_> {
    pub fn describe_input(&self, func: &Function, arguments: &[Datum]) -> Vec<String> {
        let machine = &self.source;
        let mut unnamed = 0..;
        let argument = |(&param, argument): (&Value, &Datum)| {
            let (ty, name) = (func[param].ty, func.name(param));
            let name =
                if name.is_empty() { unnamed.next().unwrap_or(0).to_string() } else { name.to_string() };
            format!("{ty} %{name} = {}", value(machine, ty, argument))
        };
        let memory = (0..self.world.object_count()).flat_map(|index| {
            self.world.initial_contents(index).into_iter().map(move |(offset, ty, found)| {
                let place = place(machine, Provenance::Outer(index), offset.into());
                format!("{place} holds {ty} {}", value(machine, ty, &found))
            })
        });
        let replies = self.replies.iter().zip(1..).filter_map(|((callee, ty, reply), number)| {
            let callee = self::callee(machine, callee);
            match reply {
                Reply::Return(result) if result.is_empty() => None,
                Reply::Return(result) => {
                    Some(format!("call {number}, of {callee}, returns {}", value(machine, *ty, result)))
                }
                Reply::Unwind => Some(format!("call {number}, of {callee}, unwinds")),
            }
        });
        let mut lines: Vec<String> = func.params().iter().zip(arguments).map(argument).collect();
        for mut part in [memory.collect::<Vec<_>>(), replies.collect()] {
            if part.len() > MAX_LINES {
                let rest = part.drain(MAX_LINES..).count();
                part.push(format!("and {rest} more"));
            }
            lines.append(&mut part);
        }
        if !self.replies.is_empty() {
            lines.push("callees may have written to the memory that they can reach".into());
        }
        lines
    }
}

/// `result` is the type that the function returns.
pub fn event(machine: &Machine, event: &Event, result: Type) -> String {
    match event {
        Event::End(Ending::Return(_)) if result.is_void() => "returns".into(),
        Event::End(Ending::Return(returned)) => format!("returns {}", value(machine, result, returned)),
        Event::End(Ending::Unwind) => "unwinds".into(),
        Event::End(Ending::Halt) => "traps, or makes a call that never returns".into(),
        Event::Call(request) => {
            let arguments =
                request.arguments.iter().map(|argument| value(machine, argument.ty, &argument.value));
            format!(
                "calls {}({})",
                callee(machine, &request.callee),
                arguments.collect::<Vec<_>>().join(", ")
            )
        }
        Event::Access { volatile: Some(access), .. } => {
            let (size, at) = (access.size, lane(machine, Type::ptr(), access.pointer));
            if access.stored.is_empty() {
                format!("makes a volatile load of {size} bytes at {at}")
            } else {
                format!(
                    "makes a volatile store of [{}] at {at}",
                    hexadecimal(access.stored.iter().copied().take(16))
                )
            }
        }
        &Event::Access { acquire, release, .. } => {
            format!("makes an atomic access that {}", ordering(acquire, release))
        }
        &Event::Fence { acquire, release } => format!("passes a fence that {}", ordering(acquire, release)),
    }
}

/// A few bytes of memory from `offset` on.
pub fn bytes(machine: &mut Machine, object: Provenance, offset: u64) -> String {
    let end = machine.inspect(object, |object| object.size).unwrap_or(0).min(offset + 4);
    let bytes: Vec<Lane> = (offset..end).map_while(|at| machine.read_byte(object, at).ok()).collect();
    format!("bytes [{}] at {}", hexadecimal(bytes.into_iter()), place(machine, object, offset.into()))
}

fn ordering(acquire: bool, release: bool) -> &'static str {
    match (acquire, release) {
        (true, true) => "acquires and releases",
        (true, false) => "acquires",
        (false, _) => "releases",
    }
}

fn hexadecimal(bytes: impl Iterator<Item = Lane>) -> String {
    let spell = |byte: Lane| match byte.defined() {
        Some(bits) => format!("{:02x}", bits.unsigned()),
        None => if byte.poison { "poison" } else { "undef" }.into(),
    };
    bytes.map(spell).collect::<Vec<_>>().join(" ")
}

fn callee(machine: &Machine, callee: &Callee) -> String {
    match callee {
        Callee::Named(name) => format!("@{name}"),
        &Callee::Pointer(pointer) => lane(machine, Type::ptr(), pointer),
    }
}

fn value(machine: &Machine, ty: Type, lanes: &[Lane]) -> String {
    let types = lane_types(machine.cx(), ty).unwrap_or_default();
    let parts: Vec<String> = lanes.iter().zip(types).map(|(&one, ty)| lane(machine, ty, one)).collect();
    match parts.join(", ") {
        list if ty.is_vector() => format!("<{list}>"),
        list if ty.is_aggregate() => format!("{{{list}}}"),
        scalar => scalar,
    }
}

fn lane(machine: &Machine, ty: Type, lane: Lane) -> String {
    let bits = lane.bits.unsigned();
    let start = machine.inspect(lane.provenance, |object| object.address);
    match (ty.float().and_then(Format::of), start) {
        _ if lane.poison => "poison".into(),
        _ if lane.undef.is_all_ones() => "undef".into(),
        _ if lane.has_undef() => {
            format!("{:#x} with the bits {:#x} undef", bits & !lane.undef.unsigned(), lane.undef.unsigned())
        }
        (Some(format), _) => format!("{:?} ({bits:#x})", format.approximate(lane.bits)),
        _ if !ty.is_ptr() => lane.bits.to_string(),
        (_, Some(start)) => place(machine, lane.provenance, bits.wrapping_sub(start) as i128),
        _ if bits == 0 => "null".into(),
        _ => match machine.locate(Lane::new(lane.bits), 0) {
            Ok(at) if lane.provenance == Provenance::None => {
                format!(
                    "a dangling pointer with the address of {}",
                    place(machine, at.object, at.offset.into())
                )
            }
            _ => format!("{bits:#x}"),
        },
    }
}

/// A byte of an object, such as `@table+8` or `object2(16 bytes)+4`.
fn place(machine: &Machine, object: Provenance, offset: i128) -> String {
    let (name, size) =
        machine.inspect(object, |object| (object.name.clone(), object.size)).unwrap_or_default();
    let mut text = match (name, object) {
        (Some(name), _) => format!("@{name}"),
        (None, Provenance::Local(index)) => format!("slot{index}"),
        (None, Provenance::Outer(index)) if size < 256 => format!("object{index}({size} bytes)"),
        (None, Provenance::Outer(index)) => format!("object{index}"),
        (None, Provenance::None | Provenance::Any) => "nothing".into(),
    };
    if offset != 0 {
        let _ = write!(text, "{offset:+}");
    }
    text
}
