//! What is promised of a value, and what of that is left when its instruction is changed.
//!
//! Attributes count whether they stand on a call or on the function that it calls.

use crate::ir::{
    Attachment, Attribute, Attributes, Block, Change, Constant, ConstantKind, Context, EntitySet, Fate,
    Flags, Function, Op, Signature, Tail, Value, ValueData,
};

/// The promises that an instruction keeps through a change, by the table of promises.
#[derive(Clone, Copy)]
pub struct Kept<'a> {
    func: &'a Function,
    inst: Value,
    change: Change,
}

impl<'a> Kept<'a> {
    pub fn new(func: &'a Function, inst: Value, change: Change) -> Kept<'a> {
        Kept { func, inst, change }
    }

    pub fn flags(self) -> Flags {
        let own = self.own().flags;
        match self.change.fate_of_flags() {
            Fate::Keep => own,
            _ => own & self.other().map_or(Flags::empty(), |other| other.flags),
        }
    }

    pub fn has_metadata(self, attachment: &Attachment) -> bool {
        let is_shared = || self.other().is_some_and(|other| other.attachments().contains(attachment));
        match self.change.fate_of_metadata(&attachment.kind) {
            Fate::Keep => true,
            Fate::Bind => self.own().attachment("noundef").is_some() || is_shared(),
            Fate::Share | Fate::Block => is_shared(),
            Fate::Drop => false,
        }
    }

    /// The alignment of a load or store, as a logarithm.
    pub fn align(self) -> Option<u8> {
        let (own, other) = (self.own().access()?.align, self.other().and_then(ValueData::access));
        match (self.change, other) {
            (Change::Merged(_), Some(other)) => own.min(other.align),
            _ => own,
        }
    }

    /// `tail` promises that the call touches none of the caller's slots.
    pub fn tail(self) -> Option<Tail> {
        let tail = self.own().call()?.tail;
        let holds = match self.change {
            Change::Merged(other) => self.func[other].call().is_some_and(|other| other.tail == tail),
            change => change != Change::Rewired,
        };
        if holds || tail != Some(Tail::May) { tail } else { None }
    }

    /// The attributes of the argument at `place`, or of the result at the place after the last.
    pub fn attributes(self, place: usize) -> impl Iterator<Item = Attribute> + 'a {
        let (own, theirs) = self.lists(place);
        own.iter().filter_map(move |attribute| match fate(self.change, own, attribute) {
            Fate::Keep | Fate::Block => Some(attribute.clone()),
            Fate::Bind if own.iter().any(is_noundef) => Some(attribute.clone()),
            Fate::Bind | Fate::Share => theirs.iter().find_map(|other| weaker(attribute, other)),
            Fate::Drop => None,
        })
    }

    fn own(self) -> &'a ValueData {
        &self.func[self.inst]
    }

    fn other(self) -> Option<&'a ValueData> {
        self.change.other().map(|other| &self.func[other])
    }

    /// The attributes of both instructions at one place.
    fn lists(self, place: usize) -> (&'a [Attribute], &'a [Attribute]) {
        let at = |data: &'a ValueData| {
            data.call().map_or(&[][..], |site| site.arguments.get(place).unwrap_or(&site.result))
        };
        // Two operators are also alike with their operands exchanged.
        let operand = |inst: Value| self.func.operands(inst).get(place);
        let corresponds = |&other: &Value| self.own().op.is_call() || operand(other) == operand(self.inst);
        (at(self.own()), self.change.other().filter(corresponds).map_or(&[], |other| at(&self.func[other])))
    }

    fn places(self) -> std::ops::Range<usize> {
        0..self.own().call().map_or(0, |site| site.arguments.len() + 1)
    }
}

/// Next to `byval` and its like, `align` says how the value is passed.
fn fate(change: Change, list: &[Attribute], attribute: &Attribute) -> Fate {
    let is_passed_in_memory = || list.iter().any(|other| matches!(other, Attribute::Typed(..)));
    if matches!(attribute, Attribute::Align(_)) && is_passed_in_memory() {
        Fate::Block
    } else {
        change.fate_of_attribute(attribute)
    }
}

fn is_noundef(attribute: &Attribute) -> bool {
    attribute.is_word("noundef")
}

/// The promise that both attributes make, if they are of one kind.
fn weaker(a: &Attribute, b: &Attribute) -> Option<Attribute> {
    match (a, b) {
        (Attribute::Align(a), Attribute::Align(b)) => Some(Attribute::Align(*a.min(b))),
        (Attribute::Dereferenceable(a), Attribute::Dereferenceable(b)) => {
            Some(Attribute::Dereferenceable(*a.min(b)))
        }
        _ => (a == b).then(|| a.clone()),
    }
}

/// Whether `inst` has a promise that does not hold after `change`.
pub fn loses(func: &Function, inst: Value, change: Change) -> bool {
    let (kept, data) = (Kept::new(func, inst, change), &func[inst]);
    kept.flags() != data.flags
        || !data.attachments().iter().all(|attachment| kept.has_metadata(attachment))
        || data.access().is_some_and(|access| kept.align() != access.align)
        || data.call().is_some_and(|site| kept.tail() != site.tail)
        || kept.places().any(|place| !kept.attributes(place).eq(kept.lists(place).0.iter().cloned()))
}

/// Whether `inst` has an attribute that can neither be dropped nor outlast `change`.
pub fn blocks(func: &Function, inst: Value, change: Change) -> bool {
    let kept = Kept::new(func, inst, change);
    kept.places().map(|place| kept.lists(place)).any(|(own, theirs)| {
        own.iter().any(|attribute| fate(change, own, attribute) == Fate::Block && !theirs.contains(attribute))
    })
}

/// Whether the declaration of a callee makes a promise that speculating the call could break.
pub fn callee_demands(func: &Function, cx: &Context, call: Value) -> bool {
    let demands = |list: &Attributes| {
        list.iter()
            .any(|attribute| is_noundef(attribute) || attribute.keyword().starts_with("dereferenceable"))
    };
    callee(func, cx, call).is_some_and(|callee| callee.params.iter().chain([&callee.result]).any(demands))
}

/// The attributes of a parameter, or of the result of a call.
pub fn result_attributes<'a>(
    func: &'a Function,
    cx: &'a Context,
    value: Value,
) -> impl Iterator<Item = &'a Attribute> {
    let declared = match func[value].op {
        Op::Param(index) => cx.signature(func.global).and_then(|own| own.params.get(index as usize)),
        _ => callee(func, cx, value).map(|callee| &callee.result),
    };
    func[value].call().map(|call| &call.result).into_iter().chain(declared).flat_map(|list| list.iter())
}

/// The attributes of the operand at `index` of a call. Only arguments have any.
pub fn argument_attributes<'a>(
    func: &'a Function,
    cx: &'a Context,
    call: Value,
    index: usize,
) -> impl Iterator<Item = &'a Attribute> {
    let written = func[call].call().and_then(|call| call.arguments.get(index));
    let declared = callee(func, cx, call).and_then(|callee| callee.params.get(index));
    written.into_iter().chain(declared).flat_map(|list| list.iter())
}

/// Whether an intrinsic operator has attributes or metadata that may make it poison.
pub fn has_promises(func: &Function, inst: Value) -> bool {
    let data = &func[inst];
    data.call().is_some_and(|call| call.arguments.iter().chain([&call.result]).any(|on| !on.is_empty()))
        || data
            .attachments()
            .iter()
            .any(|found| Change::Reused(None).fate_of_metadata(&found.kind) == Fate::Bind)
}

/// The condition that holds after a call of `llvm.assume` or `llvm.experimental.guard`.
pub fn assumption(func: &Function, cx: &Context, inst: Value) -> Option<Value> {
    let assumes = func[inst].op == Op::Call && cx.assumers().contains(&func.callee(inst)?);
    if assumes { func.arguments(inst).first().copied() } else { None }
}

/// The blocks that may hold a call with an [`assumption`].
pub fn assuming_blocks(func: &Function, cx: &Context) -> EntitySet<Block> {
    let assumes = |callee: &Constant| matches!(callee.kind, ConstantKind::Global(global) if cx.assumers().contains(&global));
    let mut blocks = EntitySet::default();
    if !cx.assumers().is_empty() {
        let calls = func.constants_that(assumes).flat_map(|(_, callee)| func.users(callee));
        blocks.extend(calls.filter_map(|call| func.block_of(call)));
    }
    blocks
}

/// Whether no object is at the null of this pointer's address space: here, and in the callee that returned it.
pub fn null_is_invalid(func: &Function, cx: &Context, pointer: Value) -> bool {
    null_is_invalid_across(func, cx, pointer, pointer)
}

/// The same for a pointer that `call` is given.
pub fn null_is_invalid_across(func: &Function, cx: &Context, pointer: Value, call: Value) -> bool {
    let mut functions = [func.global].into_iter().chain(func.callee(call));
    functions.all(|function| cx.permissions(function).null_is_invalid(func[pointer].ty))
}

/// A declaration speaks for a call only if that is made at its type, and never for an intrinsic.
fn callee<'a>(func: &Function, cx: &'a Context, call: Value) -> Option<&'a Signature> {
    let (ty, callee) = (func[call].call()?.ty, func.callee(call)?);
    cx.signature(callee).filter(|signature| signature.ty == ty && cx.behavior(callee).intrinsic.is_none())
}
