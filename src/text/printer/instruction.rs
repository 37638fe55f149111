//! Instructions.

use std::fmt::{self, Write};

use super::constant::{write_ending, write_flags, write_opcode};
use super::function::{Printer, write_clause};
use super::types::{close_parameters, write_attributes, write_metadata, write_type};
use super::{separated, write_number};
use crate::ir::{Access, Block, Call, Detail, Family, Flags, Global, Op, Piece, Tail, Value};
use crate::text::intrinsic;

impl Printer<'_> {
    pub(super) fn write_instruction(&self, out: &mut String, inst: Value) -> fmt::Result {
        let data = &self.func[inst];
        if !data.ty.is_void() {
            self.write_value(out, inst)?;
            out.push_str(" = ");
        }
        if data.op.is_call() || data.op.is_intrinsic() {
            self.write_call(out, inst)?;
        } else {
            write_opcode(out, data.op, data.flags);
            match (data.detail(), data.op) {
                (Detail::Verbatim(pieces), _) => self.write_pieces(out, inst, pieces),
                (_, Op::Load | Op::Store | Op::Alloca(_)) => self.write_access(out, inst),
                (_, Op::Phi) => self.write_phi(out, inst),
                (_, op) if op.is_terminator() => self.write_terminator(out, inst),
                _ => self.write_pure(out, inst),
            }?;
        }
        for attachment in data.attachments() {
            out.extend([", !", &attachment.kind, " "]);
            write_metadata(out, &attachment.node)?;
        }
        Ok(())
    }

    fn write_operands(&self, out: &mut String, operands: &[Value]) -> fmt::Result {
        separated(out, operands, |out, &operand| self.write_typed(out, operand))
    }

    fn write_targets(&self, out: &mut String, targets: &[Block]) -> fmt::Result {
        separated(out, targets, |out, &target| {
            out.push_str("label ");
            self.write_block(out, target)
        })
    }

    fn write_pure(&self, out: &mut String, inst: Value) -> fmt::Result {
        let (op, operands) = (self.func[inst].op, self.func.operands(inst));
        out.push(' ');
        if let Op::Gep(source) = op {
            write_type(out, source)?;
            out.push_str(", ");
        }
        if let (Family::Integer | Family::Float | Family::Compare, &[a, b]) = (op.family(), operands) {
            self.write_typed(out, a)?;
            out.push_str(", ");
            return self.write_value(out, b);
        }
        self.write_operands(out, operands)?;
        write_ending(out, op, self.func[inst].ty)
    }

    fn write_phi(&self, out: &mut String, phi: Value) -> fmt::Result {
        out.push(' ');
        write_type(out, self.func[phi].ty)?;
        out.push_str(if self.func.operands(phi).is_empty() { "" } else { " " });
        separated(out, self.func.entries(phi), |out, (value, block)| {
            out.push_str("[ ");
            self.write_value(out, value)?;
            out.push_str(", ");
            self.write_block(out, block)?;
            out.write_str(" ]")
        })
    }

    fn write_access(&self, out: &mut String, inst: Value) -> fmt::Result {
        let (data, operands, plain) = (&self.func[inst], self.func.operands(inst), Access::default());
        let access = data.access().unwrap_or(&plain);
        let special = access.special.as_deref().map_or("", |text| text);
        if let Op::Alloca(content) = data.op {
            write_clause(out, special);
            out.push(' ');
            write_type(out, content)?;
            out.push_str(if operands.is_empty() { "" } else { ", " });
            self.write_operands(out, operands)?;
        } else {
            out.push_str(if special.is_empty() { " " } else { " atomic " });
            out.push_str(if access.volatile { "volatile " } else { "" });
            if data.op == Op::Load {
                write_type(out, data.ty)?;
                out.push_str(", ");
            }
            self.write_operands(out, operands)?;
            write_clause(out, special);
        }
        if let Some(align) = access.align {
            out.push_str(", align ");
            write_number(out, 1u64 << align)?;
        }
        match (data.op, data.ty.address_space()) {
            (Op::Alloca(_), Some(space @ 1..)) => write!(out, ", addrspace({space})"),
            _ => Ok(()),
        }
    }

    fn write_terminator(&self, out: &mut String, inst: Value) -> fmt::Result {
        let (operands, targets) = (self.func.operands(inst), self.func.targets(inst));
        match self.func[inst].op {
            Op::Unreachable => Ok(()),
            Op::Ret if operands.is_empty() => out.write_str(" void"),
            Op::Switch => {
                for (index, (value, target)) in self.func.entries(inst).enumerate() {
                    out.push_str(if index == 0 { " " } else { "  " });
                    self.write_typed(out, value)?;
                    out.push_str(", ");
                    self.write_targets(out, &[target])?;
                    out.extend([if index == 0 { " [" } else { "" }, self.newline, "  "]);
                }
                out.write_char(']')
            }
            Op::IndirectBr => {
                out.push(' ');
                self.write_operands(out, operands)?;
                out.push_str(", [");
                self.write_targets(out, targets)?;
                out.write_char(']')
            }
            _ => {
                out.push(' ');
                self.write_operands(out, operands)?;
                out.push_str(if operands.is_empty() || targets.is_empty() { "" } else { ", " });
                self.write_targets(out, targets)
            }
        }
    }

    fn write_pieces(&self, out: &mut String, inst: Value, pieces: &[Piece]) -> fmt::Result {
        out.push(' ');
        pieces.iter().try_for_each(|piece| match *piece {
            Piece::Text(ref text) => out.write_str(text),
            Piece::Operand(index) => self.write_value(out, self.func.operands(inst)[index as usize]),
            Piece::Target(index) => self.write_block(out, self.func.targets(inst)[index as usize]),
        })
    }

    /// A call of any kind, or an operator that is written as one.
    fn write_call(&self, out: &mut String, inst: Value) -> fmt::Result {
        let (data, operands) = (&self.func[inst], self.func.operands(inst));
        let call = data.call();
        out.push_str(match call.and_then(|call| call.tail) {
            Some(Tail::May) => "tail ",
            Some(Tail::Must) => "musttail ",
            Some(Tail::Never) => "notail ",
            None => "",
        });
        out.push_str(if data.op.is_call() { data.op.name() } else { "call" });
        write_flags(out, data.flags - Flags::EDGE);
        if let Some(call) = call {
            write_clause(out, &call.convention);
            write_attributes(out, call.result.iter())?;
        }
        let arguments = if data.op.is_call() { self.func.arguments(inst) } else { operands };
        self.write_callee(out, inst)?;
        out.push('(');
        separated(out, arguments.iter().enumerate(), |out, (index, &argument)| {
            write_type(out, self.func[argument].ty)?;
            if let Some(attributes) = call.and_then(|call| call.arguments.get(index)) {
                write_attributes(out, attributes.iter())?;
            }
            out.push(' ');
            self.write_value(out, argument)
        })?;
        if data.op.flags() == Flags::EDGE {
            write!(out, ", i1 {}", data.flags.contains(Flags::EDGE))?;
        } else if let Op::IsFpClass(classes) = data.op {
            write!(out, ", i32 {}", classes.0)?;
        }
        let forwards = call.is_some_and(|call| call.tail == Some(Tail::Must)) && self.is_variadic();
        close_parameters(out, arguments.len(), forwards)?;
        if let Some(call) = call {
            write_attributes(out, call.attributes.iter())?;
            self.write_bundles(out, call, &operands[arguments.len()..])?;
        }
        if let Some((normal, others)) = self.func.targets(inst).split_first() {
            out.extend([self.newline, "          to "]);
            self.write_targets(out, &[*normal])?;
            out.push_str(if data.op == Op::Invoke { " unwind " } else { " [" });
            self.write_targets(out, others)?;
            out.push_str(if data.op == Op::Invoke { "" } else { "]" });
        }
        Ok(())
    }

    pub(super) fn callee_as_read(&self, inst: Value) -> Option<Global> {
        self.callees?.get(&(inst, self.func[inst].op, self.func[inst].ty)).copied()
    }

    /// The type of a call and what it calls.
    fn write_callee(&self, out: &mut String, inst: Value) -> fmt::Result {
        let data = &self.func[inst];
        let Some(&last) = self.func.operands(inst).last() else { return Ok(()) };
        let (Some(call), true) = (data.call(), data.op.is_call()) else {
            write!(out, " {} @", data.ty)?;
            match self.callee_as_read(inst) {
                Some(global) => out.push_str(&self.cx.globals[global].name),
                None => intrinsic::mangle(out, data.op, self.func[last].ty, data.ty),
            }
            return Ok(());
        };
        if let Some(space) = self.func[last].ty.address_space()
            && (space != 0 || self.cx.layout.program_space != 0)
        {
            write!(out, " addrspace({space})")?;
        }
        let is_variadic = call.ty.as_function().is_some_and(|(.., variadic)| variadic);
        out.push(' ');
        write_type(out, if is_variadic { call.ty } else { data.ty })?;
        out.push(' ');
        self.write_value(out, last)
    }

    fn write_bundles(&self, out: &mut String, call: &Call, mut operands: &[Value]) -> fmt::Result {
        if call.bundles.is_empty() {
            return Ok(());
        }
        out.push_str(" [ ");
        separated(out, &call.bundles, |out, bundle| {
            write!(out, "\"{}\"(", bundle.tag)?;
            self.write_operands(out, operands.split_off(..bundle.len).unwrap_or_default())?;
            out.write_char(')')
        })?;
        out.write_str(" ]")
    }
}
