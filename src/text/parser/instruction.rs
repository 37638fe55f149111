//! Instructions, other than calls.

use super::body::Body;
use super::constant::pure_operator;
use super::{Parsed, fail, give_up};
use crate::ir::{Access, Detail, Family, Flags, Int, Op, Path, Piece, Tail, Type, TypeKind};
use crate::text::Span;
use crate::text::lexer::Token;

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];
pub(super) const BRACKETS: (Token, Token) = (Token::OpenBracket, Token::CloseBracket);
pub(super) const PARENTHESES: (Token, Token) = (Token::OpenParen, Token::CloseParen);

impl Body<'_, '_> {
    /// Gathers the parts of an instruction, and gives its operator and type. A call that is a debug record gives nothing.
    pub(super) fn instruction(&mut self) -> Parsed<Option<(Op, Type)>> {
        self.parts.flags = Flags::empty();
        self.parts.operands.clear();
        self.parts.targets.clear();
        if self.parser.token != Token::Word {
            return self.parser.expected("an instruction");
        }
        let (span, before) = (self.parser.span(), self.parser.previous_end);
        let opcode = self.parser.take();
        let (op, ty) = match opcode {
            "call" => return self.call(Op::Call, None),
            "tail" => return self.tail_call(Tail::May),
            "musttail" => return self.tail_call(Tail::Must),
            "notail" => return self.tail_call(Tail::Never),
            "invoke" => return self.call(Op::Invoke, None),
            "callbr" => return self.call(Op::CallBr, None),
            "load" => (Op::Load, self.access(Op::Load)?),
            "store" => (Op::Store, self.access(Op::Store)?),
            "alloca" => self.alloca()?,
            "phi" => (Op::Phi, self.phi()?),
            _ if let Some(op) = pure_operator(opcode) => self.pure(op, span)?,
            _ => match Op::from_name(opcode) {
                Some(
                    op @ (Op::Ret | Op::Br | Op::Switch | Op::IndirectBr | Op::Resume | Op::Unreachable),
                ) => (op, self.terminator(op).map(|()| Type::void())?),
                Some(op) if op.family() > Family::Leaf => (op, self.verbatim(op)?),
                _ => return self.unknown(span, before),
            },
        };
        Ok(Some((op, ty)))
    }

    /// A strange word may be an instruction of a later LLVM, unless it trails another instruction.
    fn unknown<T>(&self, word: Span, before: usize) -> Parsed<T> {
        let text = self.parser.text;
        let spelled = &text[word.clone()];
        if text[..before].ends_with(['=', ':', '{']) || text[before..word.start].contains('\n') {
            give_up(word, format!("unknown instruction `{spelled:.60}`"))
        } else {
            fail(word, format!("expected the end of the instruction, found `{spelled:.60}`"))
        }
    }

    pub(super) fn operand(&mut self, ty: Type) -> Parsed<()> {
        let start = self.parser.start();
        let value = self.value(ty)?;
        if let Some(holes) = &mut self.holes {
            holes.push((self.parser.span_from(start), Piece::Operand(self.parts.operands.len() as u32)));
        }
        self.parts.operands.push(value);
        Ok(())
    }

    pub(super) fn typed_operand(&mut self) -> Parsed<Type> {
        let ty = self.parser.value_type()?;
        self.operand(ty)?;
        Ok(ty)
    }

    /// `, ty value`
    fn next_operand(&mut self) -> Parsed<Type> {
        self.parser.expect(Token::Comma)?;
        self.typed_operand()
    }

    pub(super) fn target(&mut self) -> Parsed<()> {
        self.parser.expect_word("label")?;
        if let Some(holes) = &mut self.holes {
            holes.push((self.parser.span(), Piece::Target(self.parts.targets.len() as u32)));
        }
        self.block().map(|block| self.parts.targets.push(block))
    }

    /// Items between a pair of brackets, with commas between them.
    pub(super) fn list(
        &mut self,
        (open, close): (Token, Token),
        mut item: impl FnMut(&mut Self) -> Parsed<()>,
    ) -> Parsed<()> {
        self.parser.expect(open)?;
        let mut more = self.parser.token != close;
        while more {
            item(self)?;
            more = self.parser.eat(Token::Comma);
        }
        self.parser.expect(close).map(drop)
    }

    /// Takes a comma, and tells whether more than attachments follows it.
    fn more(&mut self) -> bool {
        self.parser.eat(Token::Comma) && self.parser.token != Token::MetadataName
    }

    fn pure(&mut self, op: Op, opcode: Span) -> Parsed<(Op, Type)> {
        self.parts.flags = self.parser.flags(op);
        let mut op = self.parser.predicate(op)?;
        if let Op::Gep(source) = &mut op {
            *source = self.parser.ty()?;
            self.parser.expect(Token::Comma)?;
        }
        let mut target = self.typed_operand()?;
        match op.family() {
            Family::Integer | Family::Float | Family::Compare if op != Op::FNeg => {
                self.parser.expect(Token::Comma)?;
                self.operand(target)?;
            }
            Family::Cast => {
                self.parser.expect_word("to")?;
                target = self.parser.value_type()?;
            }
            _ => (1..op.arity()).try_for_each(|_| self.next_operand().map(drop))?,
        }
        match &mut op {
            Op::Gep(_) => {
                while self.more() {
                    self.typed_operand()?;
                }
            }
            Op::ExtractValue(path) | Op::InsertValue(path) => {
                let mut indices = Vec::new();
                while self.more() {
                    indices.push(self.parser.number()?);
                }
                *path = Path::new(indices);
            }
            Op::PtrToAddr => self.parser.since(22),
            _ => {}
        }
        let (func, operands) = (&self.func, &self.parts.operands);
        let types = func.types_of(operands);
        Ok((op, self.parser.result_type(op, &types, target, &|index| func.int(operands[index]), opcode)?))
    }

    fn phi(&mut self) -> Parsed<Type> {
        self.parts.flags = self.parser.flags(Op::Phi);
        let ty = self.parser.value_type()?;
        let mut more = self.parser.token == Token::OpenBracket;
        while more {
            self.parser.expect(Token::OpenBracket)?;
            self.operand(ty)?;
            self.parser.expect(Token::Comma)?;
            self.block().map(|block| self.parts.targets.push(block))?;
            self.parser.expect(Token::CloseBracket)?;
            more = self.more();
        }
        Ok(ty)
    }

    /// A `load` or `store`.
    fn access(&mut self, op: Op) -> Parsed<Type> {
        let atomic = self.parser.eat_word("atomic");
        let mut access = Access { volatile: self.parser.eat_word("volatile"), ..Access::default() };
        let ty = if op == Op::Load {
            self.parser.value_type()?
        } else {
            self.typed_operand().map(|_| Type::void())?
        };
        self.next_operand()?;
        if atomic {
            let start = self.parser.start();
            self.orderings(1)?;
            access.special = Some(Box::new(self.parser.text_from(start).into()));
        }
        access.align = self.alignment()?;
        self.parts.detail = Detail::Access(access);
        Ok(ty)
    }

    fn alignment(&mut self) -> Parsed<Option<u8>> {
        if !self.more() {
            return Ok(None);
        }
        self.parser.expect_word("align")?;
        self.parser.alignment().map(Some)
    }

    /// The scope of an atomic operation, if one is written, and so many orderings.
    fn orderings(&mut self, count: usize) -> Parsed<()> {
        if self.parser.eat_word("syncscope") {
            self.parser.parenthesized(|parser| parser.string())?;
        }
        for _ in 0..count {
            if !ORDERINGS.contains(&self.parser.word()) {
                return self.parser.expected("an atomic ordering");
            }
            self.parser.advance();
        }
        Ok(())
    }

    fn alloca(&mut self) -> Parsed<(Op, Type)> {
        let (start, mut access, mut space) = (self.parser.start(), Access::default(), 0);
        if self.parser.eat_word("inalloca") | self.parser.eat_word("swifterror") {
            access.special = Some(Box::new(self.parser.text_from(start).into()));
        }
        let content = self.parser.value_type()?;
        while self.more() {
            if self.parser.eat_word("align") {
                access.align = Some(self.parser.alignment()?);
            } else if let Some(written) = self.parser.address_space()? {
                space = written;
            } else {
                self.typed_operand()?;
            }
        }
        // LLVM makes no difference between a count of `i32 1` and none.
        self.parts.operands.pop_if(|count| self.func.int(*count) == Some(Int::one(32)));
        self.parts.detail = Detail::Access(access);
        Ok((Op::Alloca(content), self.parser.pointer(content, space)))
    }

    fn terminator(&mut self, op: Op) -> Parsed<()> {
        match op {
            Op::Ret => {
                let start = self.parser.start();
                match self.parser.ty()? {
                    ty if ty.is_void() => Ok(()),
                    ty if ty.is_first_class() => self.operand(ty),
                    ty => fail(self.parser.span_from(start), format!("no value has type `{ty}`")),
                }
            }
            Op::Br if self.parser.word() == "label" => self.target(),
            Op::Br => {
                self.case()?;
                self.parser.expect(Token::Comma)?;
                self.target()
            }
            Op::Switch => {
                self.case()?;
                self.parser.expect(Token::OpenBracket)?;
                while !self.parser.eat(Token::CloseBracket) {
                    self.case()?;
                }
                Ok(())
            }
            Op::IndirectBr => {
                self.typed_operand()?;
                self.parser.expect(Token::Comma)?;
                self.list(BRACKETS, Self::target)
            }
            Op::Resume => self.typed_operand().map(drop),
            _ => Ok(()),
        }
    }

    /// `ty value, label %block`
    fn case(&mut self) -> Parsed<()> {
        self.typed_operand()?;
        self.parser.expect(Token::Comma)?;
        self.target()
    }

    /// An instruction that no pass looks into. It is kept as its text, with holes for the names.
    fn verbatim(&mut self, op: Op) -> Parsed<Type> {
        let mut start = self.parser.start();
        self.holes = Some(Vec::new());
        let ty = match op {
            Op::Fence => self.orderings(1).map(|()| Type::void()),
            Op::CmpXchg | Op::AtomicRmw => self.atomic_update(op),
            Op::VaArg => {
                self.typed_operand()?;
                self.parser.expect(Token::Comma)?;
                self.parser.value_type()
            }
            Op::LandingPad => self.landing_pad(),
            _ => self.funclet(op),
        }?;
        let (text, mut pieces) = (self.parser.text, Vec::new());
        for (span, hole) in self.holes.take().into_iter().flatten() {
            pieces.extend([Piece::Text(text[start..span.start].into()), hole]);
            start = span.end;
        }
        pieces.push(Piece::Text(self.parser.text_from(start).trim_end_matches(',').into()));
        self.parts.detail = Detail::Verbatim(pieces.into());
        Ok(ty)
    }

    fn atomic_update(&mut self, op: Op) -> Parsed<Type> {
        self.parser.eat_word("weak");
        self.parser.eat_word("volatile");
        if op == Op::AtomicRmw {
            self.parser.expect(Token::Word)?;
        }
        self.typed_operand()?;
        let mut ty = self.next_operand()?;
        if op == Op::CmpXchg {
            self.parser.expect(Token::Comma)?;
            self.typed_operand()?;
            ty = self.parser.intern(TypeKind::Struct { packed: false, fields: [ty, Type::bool()].into() });
        }
        self.orderings(op.arity() - 1)?;
        self.alignment()?;
        Ok(ty)
    }

    fn landing_pad(&mut self) -> Parsed<Type> {
        let ty = self.parser.value_type()?;
        self.parser.eat_word("cleanup");
        while self.parser.eat_word("catch") || self.parser.eat_word("filter") {
            self.typed_operand()?;
        }
        Ok(ty)
    }

    /// The pads and returns of Windows' and WebAssembly's exception handling.
    fn funclet(&mut self, op: Op) -> Parsed<Type> {
        let token = self.parser.intern(TypeKind::Token);
        self.parser.expect_word(if op.is_pad() { "within" } else { "from" })?;
        self.operand(token)?;
        match op {
            Op::CatchPad | Op::CleanupPad => self.list(BRACKETS, |body| {
                let ty = body.parser.value_type()?;
                body.argument(ty)
            })?,
            Op::CatchRet => {
                self.parser.expect_word("to")?;
                self.target()?;
            }
            _ => {
                if op == Op::CatchSwitch {
                    self.list(BRACKETS, Self::target)?;
                }
                self.parser.expect_word("unwind")?;
                if self.parser.eat_word("to") { self.parser.expect_word("caller") } else { self.target() }?;
            }
        }
        Ok(if op.is_pad() { token } else { Type::void() })
    }
}
