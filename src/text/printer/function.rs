//! Functions: their headers, their blocks and their debug records.

use std::fmt::{self, Write};

use super::constant::{write_constant, write_typed_constant};
use super::labels::Labels;
use super::separated;
use super::types::{close_parameters, write_attributes, write_type};
use crate::ir::{
    Block, Constant, ConstantKind, Context, DebugArgument, DebugForm, DebugRecord, Function, Linkage, Op,
    Value,
};
use crate::text::source::Callees;

/// Prints the parts of one function, under the names that they have in the whole of it.
pub struct Printer<'a> {
    pub(super) func: &'a Function,
    pub(super) cx: &'a Context,
    pub(super) labels: Labels<'a>,
    pub(super) newline: &'static str,
    pub(super) callees: Option<&'a Callees>,
}

/// The text of a header that a `Signature` does not hold.
pub(super) struct Frame<'t> {
    pub lead: &'t str,
    pub middle: &'t str,
    pub trail: &'t str,
}

/// A definition of this function. It leaves out what only the source text has, such as a section.
pub fn print_function(func: &Function, cx: &Context) -> String {
    let lead = if cx.globals[func.global].linkage == Linkage::Local { "define internal" } else { "define" };
    let trail = printed(|out| match cx.signature(func.global).and_then(|found| found.personality.as_ref()) {
        Some(personality) => out.write_str("personality ").and(write_typed_constant(out, cx, personality)),
        None => Ok(()),
    });
    let printer = Printer::new(func, cx);
    printed(|out| {
        printer.write_header(out, &Frame { lead, middle: "", trail: &trail })?;
        printer.write_blocks(out)?;
        out.write_str("}\n")
    })
}

pub(super) fn printed(write: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut out = String::new();
    write(&mut out).expect("a string takes any text");
    out
}

/// Whether a constant names a function that has another type now. Only debug records can still hold one.
pub(super) fn is_stale(constant: &Constant, cx: &Context) -> bool {
    constant.contains(
        &mut |part| matches!(part.kind, ConstantKind::Global(global) if cx.globals[global].ty != part.ty),
    )
}

impl<'a> Printer<'a> {
    pub fn new(func: &'a Function, cx: &'a Context) -> Printer<'a> {
        Printer { func, cx, labels: Labels::new(func), newline: "\n", callees: None }
    }

    /// A value as an operand, without its type: `%x` or `7`.
    pub fn operand(&self, value: Value) -> String {
        printed(|out| self.write_value(out, value))
    }

    /// A block as an operand: `%loop`.
    pub fn label(&self, block: Block) -> String {
        printed(|out| self.write_block(out, block))
    }

    /// An instruction, with the name of its result.
    pub fn instruction(&self, inst: Value) -> String {
        printed(|out| self.write_instruction(out, inst))
    }

    pub(super) fn write_value(&self, out: &mut String, value: Value) -> fmt::Result {
        if let Some(constant) = self.func.constant(value) {
            return write_constant(out, self.cx, constant);
        }
        out.push('%');
        self.labels.write_value(out, value)
    }

    pub(super) fn write_typed(&self, out: &mut String, value: Value) -> fmt::Result {
        write_type(out, self.func[value].ty)?;
        out.push(' ');
        self.write_value(out, value)
    }

    pub(super) fn write_block(&self, out: &mut String, block: Block) -> fmt::Result {
        out.push('%');
        self.labels.write_block(out, block)
    }

    pub(super) fn is_variadic(&self) -> bool {
        self.cx.signature(self.func.global).and_then(|found| found.ty.as_function()).is_some_and(|ty| ty.2)
    }

    /// From `define` to the end of the line with the opening brace.
    pub(super) fn write_header(&self, out: &mut String, frame: &Frame) -> fmt::Result {
        let signature = self.cx.signature(self.func.global).expect("a body belongs to a function");
        let (result, ..) = signature.ty.as_function().expect("a function has a function type");
        out.push_str(frame.lead);
        write_clause(out, &signature.convention);
        write_attributes(out, signature.result.iter())?;
        write!(out, " {result} @{}(", self.cx.globals[self.func.global].name)?;
        separated(out, self.func.params().iter().enumerate(), |out, (index, &param)| {
            write_type(out, self.func[param].ty)?;
            write_attributes(out, signature.params.get(index).into_iter().flat_map(|list| list.iter()))?;
            out.push(' ');
            self.write_value(out, param)
        })?;
        close_parameters(out, self.func.params().len(), self.is_variadic())?;
        write_clause(out, frame.middle);
        write_attributes(out, signature.attributes.iter())?;
        write_clause(out, frame.trail);
        write!(out, " {{{}", self.newline)
    }

    pub(super) fn write_blocks(&self, out: &mut String) -> fmt::Result {
        let func = self.func;
        // Nothing may stand before a phi or a pad, so records wait for the first instruction after them.
        let mut records = Vec::new();
        for block in func.blocks() {
            if block != func.entry() {
                out.push_str(self.newline);
            }
            if block != func.entry() || self.labels.number(block).is_none() {
                self.labels.write_block(out, block)?;
                out.extend([":", self.newline]);
            }
            records.clear();
            for inst in func.insts(block) {
                records.extend(func.debug_records(inst));
                if func[inst].op != Op::Phi && !func[inst].op.is_pad() {
                    records.drain(..).try_for_each(|record| self.write_record(out, record))?;
                }
                out.push_str("  ");
                self.write_instruction(out, inst)?;
                out.push_str(self.newline);
            }
        }
        Ok(())
    }

    fn write_record(&self, out: &mut String, record: &DebugRecord) -> fmt::Result {
        let (start, prefix, end) = match record.form {
            DebugForm::Record => ("    #dbg_", "", [", ", &record.location, ")"]),
            DebugForm::Call { tail: false } => {
                ("  call void @llvm.dbg.", "metadata ", [")", &record.location, ""])
            }
            DebugForm::Call { tail: true } => {
                ("  tail call void @llvm.dbg.", "metadata ", [")", &record.location, ""])
            }
        };
        out.extend([start, record.kind.name(), "("]);
        let mut values = record.values.iter().copied();
        separated(out, record.arguments.iter().enumerate(), |out, (index, argument)| {
            let is_lost = record.is_lost && index == 0;
            let write_value = |out: &mut String, value| self.write_debug_value(out, value, is_lost);
            out.push_str(prefix);
            match argument {
                DebugArgument::Node(text) => out.write_str(text),
                DebugArgument::Value => separated(out, values.next(), write_value),
                DebugArgument::List(len) => {
                    out.push_str("!DIArgList(");
                    separated(out, values.by_ref().take(*len), write_value)?;
                    out.write_char(')')
                }
            }
        })?;
        out.extend(end);
        out.write_str(self.newline)
    }

    fn write_debug_value(&self, out: &mut String, value: Value, is_lost: bool) -> fmt::Result {
        let ty = self.func[value].ty;
        let is_stale = |constant| is_stale(constant, self.cx);
        match self.func.survivor(value) {
            Some(survivor)
                if !is_lost
                    && self.func[survivor].ty == ty
                    && !self.func.constant(survivor).is_some_and(is_stale) =>
            {
                self.write_typed(out, survivor)
            }
            _ => write!(out, "{ty} poison"),
        }
    }
}

/// Writes text after a space, unless there is none.
pub(super) fn write_clause(out: &mut String, text: &str) {
    if !text.is_empty() {
        out.extend([" ", text]);
    }
}
