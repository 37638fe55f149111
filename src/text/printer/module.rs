//! A whole module: its source text, with a new text in place of each function that changed.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::iter::{ParallelBridge, ParallelIterator};
use rustc_hash::{FxHashMap, FxHashSet};

use super::function::{Frame, Printer, is_stale, printed};
use crate::ir::{Context, DebugForm, DebugKind, Flags, Function, Op, Type};
use crate::text::lexer::{Lexer, Token};
use crate::text::source::{Definition, Source};
use crate::text::{Span, intrinsic, name};

/// Which functions go through the printer. The others are copied from the source.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Reprint {
    Changed,
    All,
}

/// The new text of a function, and what that asks of the rest of the module.
struct Reprinted<'s> {
    definition: &'s Definition,
    text: String,
    /// The intrinsics that it calls, and that the source may not declare.
    intrinsics: FxHashSet<Intrinsic>,
    /// The old and the new number of each numbered block whose address is taken.
    moved_blocks: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Intrinsic {
    Operator {
        op: Op,
        operand: Type,
        result: Type,
    },
    /// `llvm.dbg.value`, the one kind of debug record that passes make.
    DebugValue,
}

struct Output<'s> {
    source: &'s Source,
    cx: &'s Context,
    newline: &'static str,
    /// Whether the module is as it was read, so that its `uselistorder` directives still hold.
    is_intact: bool,
}

/// The text of a module in pieces, which can be written out without first copying the source.
/// All that is not reprinted is as in `source`, byte for byte.
/// A function that is handed over is freed as soon as it is printed.
pub fn print_pieces<'s>(
    cx: &'s Context,
    mut functions: Vec<Cow<Function>>,
    source: &'s Source,
    reprint: Reprint,
) -> Vec<Cow<'s, str>> {
    let has_retyped = source.definitions.iter().any(|read| read.is_retyped(cx));
    let is_intact = !has_retyped && !functions.iter().any(|func| source.is_changed(func, cx));
    let is_crlf = source.text.find('\n').is_some_and(|end| source.text[..end].ends_with('\r'));
    let output = Output { source, cx, newline: if is_crlf { "\r\n" } else { "\n" }, is_intact };

    functions.retain(|func| {
        reprint == Reprint::All
            || source.is_changed(func, cx)
            || (has_retyped && output.has_stale_record(func))
    });
    functions.sort_by_key(|func| Reverse(func.value_bound()));
    let reprinted: Vec<_> = functions.into_iter().par_bridge().map(|func| output.reprint(&func)).collect();

    let declarations = output.missing_declarations(&reprinted);
    let mut moved = FxHashMap::default();
    for function in &reprinted {
        let name = &*cx.globals[function.definition.header.global].name;
        moved.extend(function.moved_blocks.iter().map(|&(old, new)| ((name, old), new)));
    }
    let mut pieces = output.splice(reprinted);
    pieces.push(declarations.into());
    if !moved.is_empty() {
        for piece in pieces.iter_mut().filter(|piece| piece.contains("blockaddress")) {
            *piece = renumber_addresses(piece, &moved).into();
        }
    }
    pieces
}

impl<'s> Output<'s> {
    fn has_stale_record(&self, func: &Function) -> bool {
        let values = func
            .debug_places()
            .into_iter()
            .flat_map(|inst| func.debug_records(inst))
            .flat_map(|record| &record.values);
        values.filter_map(|&value| func.constant(value)).any(|found| is_stale(found, self.cx))
    }

    fn reprint(&self, func: &Function) -> Reprinted<'s> {
        let definition = self.source.find(func.global).expect("passes add no functions");
        let (header, landmarks) = (&definition.header, &definition.landmarks);
        let slice = |span: &Span| &self.source.text[span.clone()];
        let printer = Printer {
            newline: self.newline,
            callees: Some(&landmarks.callees),
            ..Printer::new(func, self.cx)
        };
        let text = printed(|out| {
            out.reserve(definition.span().len());
            let frame = Frame {
                lead: slice(&header.lead),
                middle: slice(&header.middle),
                trail: slice(&header.trail),
            };
            printer.write_header(out, &frame)?;
            printer.write_blocks(out)?;
            if let Some(use_orders) = landmarks.use_orders.as_ref()
                && self.is_intact
            {
                out.extend(["  ", slice(use_orders), self.newline]);
            }
            out.write_char('}')
        });

        let mut intrinsics = FxHashSet::default();
        for inst in func.all_insts() {
            let data = &func[inst];
            if data.op.is_intrinsic() && printer.callee_as_read(inst).is_none() {
                let operand = func[func.operands(inst)[0]].ty;
                intrinsics.insert(Intrinsic::Operator { op: data.op, operand, result: data.ty });
            }
            if func
                .debug_records(inst)
                .iter()
                .any(|record| record.kind == DebugKind::Value && record.form != DebugForm::Record)
            {
                intrinsics.insert(Intrinsic::DebugValue);
            }
        }
        let moved_blocks = (landmarks.numbered_blocks.iter())
            .filter(|&&(_, block)| func[block].address_taken)
            .filter_map(|&(old, block)| Some((old, printer.labels.number(block).filter(|&new| new != old)?)))
            .collect();
        Reprinted { definition, text, intrinsics, moved_blocks }
    }

    /// Older LLVMs know an intrinsic only by its declaration.
    fn missing_declarations(&self, reprinted: &[Reprinted]) -> String {
        let called: FxHashSet<_> = reprinted.iter().flat_map(|function| &function.intrinsics).collect();
        let mut missing: BTreeMap<_, _> =
            called.into_iter().map(|intrinsic| intrinsic.declaration()).collect();
        for global in self.cx.globals.values() {
            missing.remove(&*global.name);
        }
        missing.values().flat_map(|declaration| [self.newline, declaration, self.newline]).collect()
    }

    /// The text that a reprinted function replaces. The comment on its attributes goes once they change.
    fn replaced(&self, definition: &Definition) -> Span {
        let (span, signature) = (definition.span(), self.cx.signature(definition.header.global));
        if signature.is_some_and(|now| now.attributes == definition.signature.attributes) {
            return span;
        }
        start_of_comment(&self.source.text, span.start)..span.end
    }

    fn splice(&self, reprinted: Vec<Reprinted>) -> Vec<Cow<'s, str>> {
        let text = &self.source.text;
        let mut edits: Vec<(Span, String)> = reprinted
            .into_iter()
            .map(|function| (self.replaced(function.definition), function.text))
            .collect();
        if !self.is_intact {
            edits.extend(self.source.use_orders.iter().map(|span| (span.clone(), String::new())));
        }
        edits.sort_by_key(|(span, _)| span.start);

        let (mut pieces, mut copied) = (Vec::with_capacity(2 * edits.len() + 2), 0);
        for (span, replacement) in edits {
            // A directive in a body goes with that body.
            if span.start >= copied {
                pieces.extend([text[copied..span.start].into(), replacement.into()]);
                copied = span.end;
            }
        }
        pieces.push(text[copied..].into());
        pieces
    }
}

impl Intrinsic {
    /// Its name, and a line that declares it.
    fn declaration(self) -> (String, String) {
        let Intrinsic::Operator { op, operand, result } = self else {
            return (
                "llvm.dbg.value".into(),
                "declare void @llvm.dbg.value(metadata, metadata, metadata)".into(),
            );
        };
        let mut name = String::new();
        intrinsic::mangle(&mut name, op, operand, result);
        let mut params = vec![operand.to_string(); op.arity()];
        if op.flags() == Flags::EDGE {
            params.push("i1".into());
        } else if let Op::IsFpClass(_) = op {
            params.push("i32".into());
        }
        let declaration = format!("declare {result} @{name}({})", params.join(", "));
        (name, declaration)
    }
}

/// Where the comment starts in which LLVM lists the attributes of the definition at `start`, or else `start`.
fn start_of_comment(text: &str, start: usize) -> usize {
    let before = text[..start].strip_suffix('\n').unwrap_or_default();
    let line = before.rfind('\n').map_or(0, |newline| newline + 1);
    if before[line..].starts_with("; Function Attrs:") { line } else { start }
}

/// Gives each `blockaddress(@function, %number)` the number that its block has now.
fn renumber_addresses(text: &str, moved: &FxHashMap<(&str, u32), u32>) -> String {
    let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        if token == Ok(Token::Word) && lexer.slice() == "blockaddress" {
            let [_, function, _, block] = std::array::from_fn(|_| {
                lexer.next();
                name::of_token(lexer.slice())
            });
            if let Some(new) = name::number(&block).and_then(|old| moved.get(&(&*function, old))) {
                _ = write!(out, "{}%{new}", &text[copied..lexer.span().start]);
                copied = lexer.span().end;
            }
        }
    }
    out + &text[copied..]
}
