//! Calls, and the two things that are written as calls but held otherwise: intrinsics that are
//! operators, and debug records.

use std::sync::Arc;

use smallvec::SmallVec;

use super::attribute::Place;
use super::body::Body;
use super::instruction::{BRACKETS, PARENTHESES};
use super::{Parsed, Parser, fail, give_up};
use crate::ir::{
    Attributes, Bundle, Call, Constant, ConstantKind, DebugArgument, DebugForm, DebugKind, DebugRecord,
    Detail, Flags, Float, FloatClasses, Global, Op, Tail, Type, TypeKind,
};
use crate::text::lexer::Token;
use crate::text::{Span, intrinsic};

type Types = SmallVec<[Type; 8]>;

impl Parser<'_> {
    fn share(&mut self, call: Call) -> Detail {
        let shared = self.calls.get(&call).cloned().unwrap_or_else(|| {
            let new = Arc::new(call);
            self.calls.insert(new.clone());
            new
        });
        Detail::Call(shared)
    }
}

impl Body<'_, '_> {
    pub(super) fn tail_call(&mut self, tail: Tail) -> Parsed<Option<(Op, Type)>> {
        self.parser.expect_word("call")?;
        self.call(Op::Call, Some(tail))
    }

    pub(super) fn call(&mut self, op: Op, tail: Option<Tail>) -> Parsed<Option<(Op, Type)>> {
        self.parts.flags = self.parser.flags(op);
        let convention = self.parser.convention()?;
        let result = self.parser.attributes(Place::Result)?;
        let space = self.parser.address_space()?.unwrap_or(self.parser.cx().layout.program_space);
        let written = self.parser.ty()?;

        let callee = self.parser.span();
        if op == Op::Call
            && let Some(kind) = self.parser.slice().strip_prefix("@llvm.dbg.").and_then(DebugKind::from_name)
        {
            self.parser.global(None)?;
            return self.debug_arguments(kind, DebugForm::Call { tail: tail.is_some() }).map(|()| None);
        }
        let direct = self.skip_callee()?;
        let (types, arguments) = self.arguments()?;
        let attributes = self.parser.attributes(Place::Call)?;
        let bundles = self.bundles()?;
        let ty = self.called_type(written, &types, direct);
        let call = Call { tail, convention, ty, result, arguments, attributes, bundles };
        let result = ty.as_function().map_or(written, |(result, ..)| result);

        if let Some(global) = direct {
            if self.parser.tables.undeclared.contains(&global) {
                self.parser.since(19);
                self.parser.findings.undeclared.push((global, ty));
            }
            if op == Op::Call
                && let Some(op) = self.as_operator(global, &call, &types, result)
            {
                match op {
                    Op::UCmp | Op::SCmp => self.parser.since(19),
                    Op::IsFpClass(_) => self.parser.since(15),
                    _ => {}
                }
                self.parts.callee = Some(global);
                self.take_as_operator(op, call);
                return Ok(Some((op, result)));
            }
        }
        self.callee(callee, direct, ty, space)?;
        self.parts.detail = self.parser.share(call);
        if op != Op::Call {
            self.parser.expect_word("to")?;
            self.target()?;
            if op == Op::Invoke {
                self.parser.expect_word("unwind")?;
                self.target()?;
            } else {
                self.list(BRACKETS, Self::target)?;
            }
        }
        Ok(Some((op, result)))
    }

    /// The type of the callee depends on the arguments, so it is passed over until those are read.
    /// Gives it if it is a global.
    fn skip_callee(&mut self) -> Parsed<Option<Global>> {
        let parser = &mut self.parser;
        match (parser.token, parser.word()) {
            (Token::Global, _) => return parser.global(None).map(Some),
            (Token::Local, _) | (_, "null" | "undef" | "poison" | "zeroinitializer") => parser.advance(),
            (_, "asm" | "dso_local_equivalent" | "no_cfi") => _ = parser.constant(Type::ptr())?,
            (Token::Word, _) => {
                while parser.eat(Token::Word) {}
                let named = parser.findings.named_elsewhere.len();
                parser.skip_group(Token::OpenParen)?;
                parser.findings.named_elsewhere.truncate(named);
            }
            _ => return parser.expected("a function to call"),
        }
        Ok(None)
    }

    fn callee(&mut self, span: Span, direct: Option<Global>, called: Type, space: u32) -> Parsed<()> {
        let ty = self.parser.pointer(called, space);
        if let Some(global) = direct {
            if !self.parser.tables.undeclared.contains(&global) {
                self.parser.check_global(global, Some(ty), span)?;
            }
            self.parts.operands.push(self.func.intern(Constant::new(ty, ConstantKind::Global(global))));
            return Ok(());
        }
        let resume = self.parser.previous_end;
        self.parser.seek(span.start);
        self.operand(ty)?;
        self.parser.seek(resume);
        Ok(())
    }

    /// A call spells out its function type, or else only the result.
    fn called_type(&mut self, written: Type, arguments: &[Type], direct: Option<Global>) -> Type {
        match direct.and_then(|global| self.parser.cx().signature(global)) {
            _ if written.as_function().is_some() => written,
            Some(declared) if declared.ty.as_function() == Some((written, arguments, false)) => declared.ty,
            _ => self.parser.intern(TypeKind::Function {
                result: written,
                params: arguments.into(),
                variadic: false,
            }),
        }
    }

    fn arguments(&mut self) -> Parsed<(Types, Vec<Attributes>)> {
        let (mut types, mut attributes) = (Types::new(), Vec::new());
        self.list(PARENTHESES, |body| {
            if !body.parser.ellipsis()? {
                let ty = body.parser.value_type()?;
                let is_metadata = *ty.kind() == TypeKind::Metadata;
                types.push(ty);
                attributes.push(if is_metadata {
                    Attributes::default()
                } else {
                    body.parser.attributes(Place::Parameter)?
                });
                body.argument(ty)?;
            }
            Ok(())
        })?;
        Ok((types, attributes))
    }

    /// An operand that may be metadata.
    pub(super) fn argument(&mut self, ty: Type) -> Parsed<()> {
        if *ty.kind() != TypeKind::Metadata {
            return self.operand(ty);
        }
        let start = self.parser.start();
        if !self.parser.at_metadata() {
            self.parser.ty()?;
        }
        if self.parser.token == Token::Local || self.parser.slice() == "!DIArgList" {
            return give_up(self.parser.span(), "a local value is passed as metadata");
        }
        self.parser.seek(start);
        let node = self.parser.spelled(ty, |parser| parser.metadata().map(drop))?;
        self.parts.operands.push(self.func.intern(node));
        Ok(())
    }

    fn bundles(&mut self) -> Parsed<Vec<Bundle>> {
        let mut bundles = Vec::new();
        if self.parser.token == Token::OpenBracket {
            self.list(BRACKETS, |body| {
                let (tag, first) = (body.parser.string()?.into(), body.parts.operands.len());
                body.list(PARENTHESES, |body| body.parser.value_type().and_then(|ty| body.argument(ty)))?;
                bundles.push(Bundle { tag, len: body.parts.operands.len() - first });
                Ok(())
            })?;
        }
        Ok(bundles)
    }

    /// The operator that a call computes, if it says nothing that the operator cannot.
    fn as_operator(&self, callee: Global, call: &Call, types: &[Type], result: Type) -> Option<Op> {
        let cx = self.parser.cx();
        let op = intrinsic::operator(&cx.globals[callee].name)?;
        let (operands, rest) = types.split_at_checked(op.arity())?;
        let immediate = |ty: Type| {
            let is_bare = rest == [ty] && call.arguments[op.arity()].is_empty();
            if is_bare { self.func.int(*self.parts.operands.get(op.arity())?) } else { None }
        };
        let op = match op {
            // The class of a pair of doubles is not that of a format which is modelled.
            Op::IsFpClass(_) if operands[0].float() == Some(Float::DoubleDouble) => return None,
            Op::IsFpClass(_) => {
                let mask = u16::try_from(immediate(Type::int(32))?.unsigned()).ok();
                Op::IsFpClass(FloatClasses(mask.filter(|&mask| mask <= FloatClasses::ALL)?))
            }
            _ if op.flags() == Flags::EDGE => immediate(Type::bool()).and(Some(op))?,
            _ => rest.is_empty().then_some(op)?,
        };
        let is_plain = call.tail != Some(Tail::Must)
            && call.convention.is_empty()
            && call.bundles.is_empty()
            && op.flags().contains(self.parts.flags)
            && cx.expand(&call.attributes).all(|attribute| attribute.keyword() != "strictfp");
        (is_plain && cx.result_type(op, operands, result, &|_| None) == Ok(result)).then_some(op)
    }

    fn take_as_operator(&mut self, op: Op, mut call: Call) {
        if let Some(&immediate) = self.parts.operands.get(op.arity()) {
            let is_set = self.func.int(immediate).is_some_and(|bits| bits.is_one());
            self.parts.flags.set(Flags::EDGE, is_set && op.flags() == Flags::EDGE);
            self.parts.operands.pop();
            call.arguments.pop();
        }
        let lists = [&call.result, &call.attributes];
        if call.tail.is_some() || lists.into_iter().chain(&call.arguments).any(|list| !list.is_empty()) {
            self.parts.detail = self.parser.share(call);
        }
    }

    /// `#dbg_kind(…)`
    pub(super) fn debug_record(&mut self) -> Parsed<()> {
        let span = self.parser.span();
        let keyword = self.parser.take();
        let Some(kind) = DebugKind::from_name(&keyword["#dbg_".len()..]) else {
            return give_up(span, format!("unknown debug record `{keyword}`"));
        };
        self.parser.since(19);
        self.debug_arguments(kind, DebugForm::Record)
    }

    fn debug_arguments(&mut self, kind: DebugKind, form: DebugForm) -> Parsed<()> {
        let (start, arguments) = (self.parser.start(), Vec::with_capacity(4));
        let mut record = DebugRecord {
            kind,
            form,
            arguments,
            values: SmallVec::new(),
            location: "".into(),
            is_lost: false,
        };
        self.list(PARENTHESES, |body| {
            if form != DebugForm::Record && !body.parser.eat_word("metadata") {
                return give_up(body.parser.span(), "a debug intrinsic has an argument that is not metadata");
            }
            body.debug_argument(&mut record).map(|argument| record.arguments.push(argument))
        })?;
        record.location = if form == DebugForm::Record {
            let Some(DebugArgument::Node(location)) = record.arguments.pop() else {
                return fail(self.parser.span_from(start), "a debug record ends with its location");
            };
            location
        } else {
            let start = self.parser.previous_end;
            self.parser.attributes(Place::Call)?;
            self.parser.annotations(Detail::None)?;
            self.parser.text_from(start).into()
        };
        if self.records.is_empty() {
            self.records.reserve_exact(1);
        }
        self.records.push(record);
        Ok(())
    }

    fn debug_argument(&mut self, record: &mut DebugRecord) -> Parsed<DebugArgument> {
        let (start, first) = (self.parser.start(), record.values.len());
        let mut value = |body: &mut Self| {
            let ty = body.parser.value_type()?;
            body.value(ty).map(|value| record.values.push(value))
        };
        if self.parser.slice() == "!DIArgList" {
            self.parser.advance();
            self.list(PARENTHESES, value)?;
            Ok(DebugArgument::List(record.values.len() - first))
        } else if self.parser.at_metadata() {
            self.parser.metadata()?;
            Ok(DebugArgument::Node(self.parser.text_from(start).into()))
        } else {
            value(self).map(|()| DebugArgument::Value)
        }
    }
}
