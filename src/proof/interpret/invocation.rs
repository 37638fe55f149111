//! What the attributes of a call, and those of its callee's declaration, say of it.

use super::Machine;
use super::aliasing::has_alias_metadata;
use super::intrinsic::is_modelled;
use super::promise::Promise;
use super::rights::{Rights, rights};
use crate::ir::{Attribute, Attributes, Call, Context, Function, Signature, Value, ValueData};

/// A call instruction, with the declaration of its callee if it names one.
#[derive(Clone, Copy)]
pub struct Invocation<'a> {
    pub cx: &'a Context,
    pub inst: &'a ValueData,
    pub call: &'a Call,
    pub declared: Option<&'a Signature>,
    /// The name of the callee without `llvm.`, if it is an intrinsic.
    pub intrinsic: Option<&'a str>,
}

impl<'a> Invocation<'a> {
    pub fn of(cx: &'a Context, func: &'a Function, inst: Value) -> Option<Invocation<'a>> {
        let call = func[inst].call()?;
        let declared =
            func.callee(inst).and_then(|callee| cx.signature(callee)).filter(|found| found.ty == call.ty);
        let intrinsic = func.callee(inst).and_then(|callee| cx.globals[callee].name.strip_prefix("llvm."));
        Some(Invocation { cx, inst: &func[inst], call, declared, intrinsic })
    }

    /// The attributes of the call, of its result, and of each argument.
    pub fn positions(self) -> Vec<Vec<&'a Attribute>> {
        let mut positions = vec![self.attributes().collect(), self.of_result().collect()];
        for index in 0..self.call.arguments.len() {
            positions.push(self.of_argument(index).collect());
        }
        positions
    }

    pub fn attributes(self) -> impl Iterator<Item = &'a Attribute> {
        let declared = self.declared.into_iter().flat_map(|signature| self.cx.expand(&signature.attributes));
        self.cx.expand(&self.call.attributes).chain(declared)
    }

    pub fn has(self, keyword: &str) -> bool {
        self.attributes().any(|attribute| attribute.keyword() == keyword)
    }

    /// Whether it has this attribute, or may have it unsaid: LLVM gives an intrinsic its attributes whatever
    /// is declared, so one that is not modelled may have any.
    pub fn may_have(self, keyword: &str) -> bool {
        self.has(keyword) || self.intrinsic.is_some_and(|name| !is_modelled(name))
    }

    /// What stands in the parentheses of this attribute.
    pub fn applied(self, keyword: &str) -> Option<&'a str> {
        self.attributes().find_map(|attribute| match attribute {
            Attribute::Applied(word, text) if word == keyword => Some(text.as_str()),
            _ => None,
        })
    }

    pub fn argument_has(self, index: usize, keyword: &str) -> bool {
        self.of_argument(index).any(|attribute| attribute.keyword() == keyword)
    }

    pub fn of_argument(self, index: usize) -> impl Iterator<Item = &'a Attribute> {
        both(self.call.arguments.get(index), self.declared.and_then(|signature| signature.params.get(index)))
    }

    pub fn of_result(self) -> impl Iterator<Item = &'a Attribute> {
        both(Some(&self.call.result), self.declared.map(|signature| &signature.result))
    }

    pub(super) fn result_promise(self) -> Promise {
        Promise::of_attributes(self.of_result()).with_metadata(self.cx, self.inst)
    }

    /// The size of what this argument passes `byval`.
    pub fn copied(self, index: usize) -> Option<u64> {
        self.of_argument(index).find_map(|attribute| match attribute {
            Attribute::Typed(word, ty) if word == "byval" => self.cx.alloc_size(*ty),
            _ => None,
        })
    }
}

impl<'a> Machine<'a> {
    pub(super) fn site(&self, inst: Value) -> Invocation<'a> {
        Invocation::of(self.cx(), self.func(), inst).expect("a call has its details")
    }

    /// Whether something around the current call limits its access to memory, in ways not followed here.
    pub(super) fn is_restricted(&self) -> bool {
        let cx = self.cx();
        let limits = |attributes: &'a Attributes| {
            ["argmem", "other"].iter().any(|location| rights(cx.expand(attributes), location) != Rights::ALL)
        };
        let limits_pointer = |attributes: &Attributes| {
            ["readonly", "readnone", "writeonly", "nocapture", "captures"]
                .iter()
                .any(|keyword| attributes.has(keyword))
        };
        self.frames.iter().enumerate().any(|(depth, frame)| {
            let (inst, is_current) = (&frame.func[frame.inst], depth + 1 == self.frames.len());
            let call = if is_current { None } else { inst.call() };
            has_alias_metadata(inst)
                || call
                    .is_some_and(|call| limits(&call.attributes) || call.arguments.iter().any(limits_pointer))
                || cx.signature(frame.func.global).is_some_and(|signature| {
                    limits(&signature.attributes) || depth > 0 && signature.params.iter().any(limits_pointer)
                })
        })
    }

    /// Whether a function that is under way, or the call of it, has this attribute.
    pub(super) fn is_within(&self, keyword: &str) -> bool {
        let cx = self.cx();
        self.frames.iter().any(|frame| {
            let at_call = |call: &Call| cx.expand(&call.attributes).any(|found| found.keyword() == keyword);
            cx.has_attribute(frame.func.global, keyword) || frame.func[frame.inst].call().is_some_and(at_call)
        })
    }
}

/// The attributes of one position at a call, and then in the declaration.
fn both<'a>(
    given: Option<&'a Attributes>,
    declared: Option<&'a Attributes>,
) -> impl Iterator<Item = &'a Attribute> {
    let members = |list: Option<&'a Attributes>| list.map_or(&[][..], |list| &list[..]);
    members(given).iter().chain(members(declared))
}
