//! The body of a function: its blocks, and the names of its values.
//!
//! A name that is used before its definition gets its value or block at that first use, and the
//! definition fills it in. So nothing is patched afterwards.

use memchr::memchr_iter;
use thin_vec::ThinVec;

use super::locals::{Binding, Local, Locals, Name};
use super::{Parsed, Parser, fail, give_up, mistyped, redefined, undefined};
use crate::ir::{
    Block, DebugRecord, Detail, Flags, Function, Global, Op, Piece, Text, Type, TypeKind, Value,
};
use crate::text::lexer::Token;
use crate::text::source::{Header, Landmarks, UNKNOWN_LAYOUT};
use crate::text::{Span, name};

/// Few instructions are shorter, so blank lines cannot make a body seem large.
const SHORT_LINE: usize = 16;

/// The parts of an instruction, gathered before its result is named.
#[derive(Default)]
pub(super) struct Parts {
    pub flags: Flags,
    pub operands: Vec<Value>,
    pub targets: Vec<Block>,
    pub detail: Detail,
    /// The function that is called for an operator.
    pub callee: Option<Global>,
}

pub(super) struct Body<'p, 's> {
    pub parser: &'p mut Parser<'s>,
    pub func: Function,
    /// The instruction being read.
    pub parts: Parts,
    /// The records that wait for the next instruction.
    pub records: ThinVec<DebugRecord>,
    /// Where the operands and targets stand, while an instruction is read that is kept as text.
    pub holes: Option<Vec<(Span, Piece)>>,
    locals: Locals<'s>,
    awaited: usize,
    next_number: u32,
    landmarks: Landmarks,
}

impl<'s> Parser<'s> {
    pub fn body(&mut self, header: &Header) -> Parsed<(Function, Landmarks)> {
        if let Some(triple) = &self.tables.unknown_triple {
            let reason = format!("{UNKNOWN_LAYOUT} `{triple}` is not known: add a `target datalayout`");
            return give_up(header.body.clone(), reason);
        }
        self.seek(header.body.start + 1);
        // Blank lines and labels make up for the constants, and leave some room for new values.
        let lines = memchr_iter(b'\n', self.text[header.body.clone()].as_bytes()).count();
        let capacity = lines.min(header.body.len() / SHORT_LINE) + header.params.len() + 4;
        let mut body = Body {
            parser: self,
            func: Function::with_capacity(header.global, capacity),
            parts: Parts::default(),
            records: ThinVec::new(),
            holes: None,
            locals: Locals::new(capacity),
            awaited: 0,
            next_number: 0,
            landmarks: Landmarks::default(),
        };
        body.landmarks.offsets.resize(capacity);
        body.params(header)?;
        body.blocks()?;
        body.check_awaited()?;
        Ok((body.func, body.landmarks))
    }

    /// Notes all that a body names without parsing it, and gives its `uselistorder` directives.
    pub fn skim_body(&mut self, header: &Header) -> Parsed<Vec<Span>> {
        self.findings.named_elsewhere.push(header.global);
        self.seek(header.body.start);
        let mut use_orders = Vec::new();
        while self.start() < header.body.end {
            match self.token {
                Token::Word if self.slice() == "uselistorder" => use_orders.push(self.use_order()?),
                Token::Invalid => self.advance(),
                _ => self.skip_token()?,
            }
        }
        Ok(use_orders)
    }
}

impl<'s> Body<'_, 's> {
    fn params(&mut self, header: &Header) -> Parsed<()> {
        let signature = self.parser.cx().signature(header.global);
        let (_, types, _) = signature.and_then(|found| found.ty.as_function()).expect("a body has a header");
        let params = types.iter().zip(&header.params).map(|(&ty, name)| self.define_value(name.clone(), ty));
        let params = params.collect::<Parsed<_>>()?;
        self.func.set_params(params);
        Ok(())
    }

    fn blocks(&mut self) -> Parsed<()> {
        loop {
            let block = self.define_block()?;
            self.func.append_block(block);
            while !self.statement(block)? {}
            if self.parser.word() == "uselistorder" {
                let start = self.parser.start();
                while self.parser.word() == "uselistorder" {
                    self.parser.use_order()?;
                }
                self.landmarks.use_orders = Some(self.parser.span_from(start));
                return self.parser.expect(Token::CloseBrace).map(drop);
            } else if self.parser.token == Token::CloseBrace {
                return Ok(());
            }
        }
    }

    /// Reads an instruction or a debug record, and tells whether it ends the block.
    fn statement(&mut self, block: Block) -> Parsed<bool> {
        let (start, mut name) = (self.parser.start(), None);
        match self.parser.token {
            Token::DebugRecord => return self.debug_record().map(|()| false),
            Token::Label | Token::CloseBrace => {
                return fail(self.parser.span(), "the block before this does not end in a terminator");
            }
            Token::Local => {
                name = Some(self.parser.span());
                self.parser.advance();
                self.parser.expect(Token::Equals)?;
            }
            _ => {}
        }
        let Some((op, ty)) = self.instruction()? else { return Ok(false) };
        let annotations = self.parser.annotations(std::mem::take(&mut self.parts.detail))?;
        let inst = match name {
            Some(span) if ty.is_void() => return fail(span, "this instruction has no result to name"),
            None if ty.is_void() => self.func.create(op, ty, &[]),
            name => self.define_value(name, ty)?,
        };
        let Parts { flags, operands, targets, .. } = &self.parts;
        self.func.fill(inst, op, operands, targets);
        let data = &mut self.func[inst];
        (data.flags, data.annotations) = (*flags, annotations);
        self.func.add_debug_records(inst, self.records.drain(..));
        self.func.append(inst, block);
        self.landmarks.offsets[inst] = start as u32;
        if let Some(callee) = self.parts.callee.take() {
            self.landmarks.callees.insert((inst, op, ty), callee);
        }
        Ok(op.is_terminator())
    }

    /// The name that a local or a label spells.
    #[inline]
    fn name(&self, spelled: &'s str, span: &Span) -> Parsed<Name<'s>> {
        Ok(match spelled.as_bytes()[0] {
            b'0'..=b'9' if let Ok(number) = spelled.parse() => Name::Number(number),
            b'0'..=b'9' if name::is_numeric(spelled) => {
                return fail(span.clone(), "this number is out of range");
            }
            b'0'..=b'9' | b'"' => Name::Text(name::canonical(spelled)),
            _ => Name::Text(spelled.into()),
        })
    }

    fn local_name(&self, span: &Span) -> Parsed<Name<'s>> {
        self.name(&self.parser.text[span.start + 1..span.end], span)
    }

    /// Defines a name, or the next number if there is none. `create` makes its value or block unless a
    /// use did. Gives that, and the name unless it is a number.
    fn define(
        &mut self,
        name: Option<Name<'s>>,
        span: &Span,
        create: impl FnOnce(&mut Function) -> Local,
    ) -> Parsed<(Local, Text)> {
        let name = name.filter(|name| !matches!(name, Name::Text(text) if text.is_empty()));
        let name = name.unwrap_or(Name::Number(self.next_number));
        let text = match &name {
            &Name::Number(number) if number < self.next_number || number == u32::MAX => {
                return fail(
                    span.clone(),
                    format!("the next free number is {}, not {number}", self.next_number),
                );
            }
            Name::Number(number) => {
                self.next_number = number + 1;
                Text::default()
            }
            Name::Text(text) => Text::new(text),
        };
        let local = match self.locals.slot(name) {
            slot @ None => slot.insert(Binding { local: create(&mut self.func), awaited: None }).local,
            Some(Binding { awaited: None, .. }) => return redefined(self.parser.text, span.clone()),
            Some(binding) => {
                (binding.awaited, self.awaited) = (None, self.awaited - 1);
                binding.local
            }
        };
        Ok((local, text))
    }

    fn define_value(&mut self, name: Option<Span>, ty: Type) -> Parsed<Value> {
        let span = name.clone().unwrap_or(self.parser.previous_end..self.parser.previous_end);
        let name = name.map(|span| self.local_name(&span)).transpose()?;
        match self.define(name, &span, |func| placeholder(func, ty))? {
            (Local::Value(value), name) if self.func[value].ty == ty => {
                if !name.is_empty() {
                    self.func.set_name(value, name);
                }
                Ok(value)
            }
            (Local::Value(value), _) => {
                fail(span, format!("this has type `{ty}`, but is used before as `{}`", self.func[value].ty))
            }
            (Local::Block(_), _) => fail(span, "this value is used before as a block"),
        }
    }

    fn define_block(&mut self) -> Parsed<Block> {
        let span = self.parser.span();
        let label = match self.parser.token {
            Token::Label => self.parser.take().strip_suffix(':'),
            Token::String => {
                let quoted = self.parser.take();
                self.parser.expect(Token::Colon)?;
                Some(quoted)
            }
            Token::CloseBrace => return fail(span, "a function needs at least one block"),
            _ => None,
        };
        let name = label.map(|label| self.name(label, &span)).transpose()?;
        let (Local::Block(block), name) =
            self.define(name, &span, |func| Local::Block(func.create_block()))?
        else {
            return fail(span, "this block is used before as a value");
        };
        if name.is_empty() {
            self.landmarks.numbered_blocks.push((self.next_number - 1, block));
        }
        self.func.set_block_name(block, name);
        Ok(block)
    }

    /// Takes a use of a local. `create` makes its value or block if this is the first.
    fn mention(&mut self, create: impl FnOnce(&mut Function) -> Local) -> Parsed<Local> {
        let span = self.parser.span();
        self.parser.expect(Token::Local)?;
        let binding = self.locals.slot(self.local_name(&span)?).get_or_insert_with(|| {
            self.awaited += 1;
            Binding { local: create(&mut self.func), awaited: Some(span.start as u32) }
        });
        Ok(binding.local)
    }

    fn check_awaited(&mut self) -> Parsed<()> {
        if self.awaited > 0
            && let Some(first_use) = self.locals.bindings().filter_map(|binding| binding.awaited).min()
        {
            self.parser.seek(first_use as usize);
            return undefined(self.parser.text, self.parser.span());
        }
        Ok(())
    }

    pub fn value(&mut self, ty: Type) -> Parsed<Value> {
        if self.parser.token != Token::Local {
            let constant = self.parser.constant(ty)?;
            return Ok(self.func.intern(constant));
        }
        let span = self.parser.span();
        if *ty.kind() == TypeKind::Label {
            return give_up(span, "a block is used as a value");
        }
        match self.mention(|func| placeholder(func, ty))? {
            Local::Value(value) if self.func[value].ty == ty => Ok(value),
            Local::Value(value) => mistyped(self.parser.text, span, self.func[value].ty, ty),
            Local::Block(_) => fail(span, "this is a block, not a value"),
        }
    }

    pub fn block(&mut self) -> Parsed<Block> {
        let span = self.parser.span();
        match self.mention(|func| Local::Block(func.create_block()))? {
            Local::Block(block) => Ok(block),
            Local::Value(_) => fail(span, "this is a value, not a block"),
        }
    }
}

/// A value whose operator and operands are still to be read.
fn placeholder(func: &mut Function, ty: Type) -> Local {
    Local::Value(func.create(Op::Unreachable, ty, &[]))
}
