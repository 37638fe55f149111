//! The text that a module was read from, and where each of its functions stands in it.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use super::{Error, Span};
use crate::ir::{Block, Context, Function, Global, Op, Signature, Type, Value};

/// The text of a module. Printing copies from it all that has not changed.
pub struct Source {
    pub(super) text: String,
    /// The functions that were understood, in the order of the file.
    pub(super) definitions: Vec<Definition>,
    /// For each global, its place in `definitions`.
    pub(super) places: SecondaryMap<Global, Option<u32>>,
    pub(super) left_alone: Vec<LeftAlone>,
    /// The `uselistorder` directives, in the order of the file. Any edit may falsify any of them.
    pub(super) use_orders: Vec<Span>,
}

/// A function that is copied to the output as it is, since it holds syntax that is not understood.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct LeftAlone {
    /// As spelled after the `@`.
    pub name: String,
    /// The number of the line that holds that syntax.
    pub line: usize,
    pub reason: String,
}

pub(super) struct Definition {
    pub header: Header,
    pub landmarks: Landmarks,
    /// The signature and revision of the function as it was read.
    pub signature: Signature,
    pub revision: u64,
}

/// The parts of a `define`. What `Signature` does not hold is in `lead`, `middle` and `trail`.
pub(super) struct Header {
    pub global: Global,
    /// From `define` to the calling convention or the result.
    pub lead: Span,
    /// The name of each parameter that has one.
    pub params: Vec<Option<Span>>,
    /// Between the parameters and the attributes.
    pub middle: Span,
    /// Between the attributes and the body.
    pub trail: Span,
    /// From brace to brace.
    pub body: Span,
}

/// Where the parts of a body are in the text.
#[derive(Default)]
pub(super) struct Landmarks {
    /// The offset of each instruction.
    pub offsets: SecondaryMap<Value, u32>,
    /// The blocks without a name, by rising number.
    pub numbered_blocks: Vec<(u32, Block)>,
    pub callees: Callees,
    /// The `uselistorder` directives at its end.
    pub use_orders: Option<Span>,
}

/// The function that each intrinsic operator was read as a call of: LLVM takes several names for one.
/// A name holds only while the instruction has this operator and type.
pub(super) type Callees = FxHashMap<(Value, Op, Type), Global>;

impl Definition {
    pub fn span(&self) -> Span {
        self.header.lead.start..self.header.body.end
    }

    pub fn is_retyped(&self, cx: &Context) -> bool {
        cx.signature(self.header.global) != Some(&self.signature)
    }
}

impl Source {
    /// All of the text, less a byte-order mark.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn left_alone(&self) -> &[LeftAlone] {
        &self.left_alone
    }

    /// Whether the body or the signature of a function was edited since it was read.
    pub fn is_changed(&self, func: &Function, cx: &Context) -> bool {
        self.find(func.global).is_none_or(|read| read.revision != func.revision() || read.is_retyped(cx))
    }

    /// An error at an instruction of a function as it was read. Without one, or after
    /// [`Self::forget_offsets`], it is at the function.
    pub fn error_at(&self, function: Global, inst: Option<Value>, message: String) -> Error {
        let start = self.find(function).map_or(0, |definition| {
            let offset = inst.map_or(0, |inst| definition.landmarks.offsets[inst] as usize);
            offset.max(definition.header.lead.start)
        });
        let mut lexer = Lexer::new(&self.text[start..]);
        Token::next(&mut lexer);
        Error::new(&self.text, start..start + lexer.span().end, message)
    }

    /// Gives up the room that placing errors at instructions takes.
    pub fn forget_offsets(&mut self) {
        self.definitions.iter_mut().for_each(|definition| definition.landmarks.offsets = SecondaryMap::new());
    }

    pub(super) fn find(&self, global: Global) -> Option<&Definition> {
        Some(&self.definitions[self.places[global]? as usize])
    }
}

/// How the reason begins for which no function of a module is read.
pub(super) const UNKNOWN_LAYOUT: &str = "the layout of the target";

impl LeftAlone {
    pub fn has_unknown_syntax(&self) -> bool {
        !self.reason.starts_with(UNKNOWN_LAYOUT)
    }
}
