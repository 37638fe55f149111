//! Metadata. Tuples are structured; the nodes of the debug info are kept as text.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::{Mention, Parsed, Parser, redefined, undefined};
use crate::ir::{Attachment, Constant, ConstantKind, DebugSize, Metadata};
use crate::text::lexer::Token;

impl Parser<'_> {
    pub(super) fn metadata_ref(&mut self) -> Parsed<u32> {
        let span = self.span();
        let id = self.number_in(Token::MetadataRef)?;
        match &self.tables {
            tables if tables.metadata.contains(&id) => {}
            Cow::Owned(_) => self.mentions.push((Mention::Metadata(id), span)),
            Cow::Borrowed(_) => return undefined(self.text, span),
        }
        Ok(*self.tables.repeats.get(&id).unwrap_or(&id))
    }

    pub(super) fn at_metadata(&self) -> bool {
        matches!(self.token, Token::MetadataRef | Token::MetadataName | Token::Bang)
    }

    pub(super) fn metadata(&mut self) -> Parsed<Metadata> {
        let start = self.start();
        match self.token {
            Token::MetadataRef => return self.metadata_ref().map(Metadata::Ref),
            Token::Bang => {
                self.advance();
                return match self.token {
                    Token::String => Ok(Metadata::String(self.string()?.into())),
                    _ => self.nested(Self::tuple),
                };
            }
            Token::MetadataName => {
                self.advance();
                self.skip_group(Token::OpenParen)?;
            }
            Token::Word if self.slice() == "null" => self.advance(),
            _ => {
                let constant = self.typed_constant()?;
                if let Some(int) = constant.as_int()
                    && !constant.ty.is_vector()
                {
                    return Ok(Metadata::Int(int));
                }
                self.keep_names_in(&constant);
            }
        }
        Ok(Metadata::Other(self.text_from(start).into()))
    }

    /// Notes that a constant is kept as text, so that the globals in it must stay as they are.
    pub(super) fn keep_names_in(&mut self, constant: &Constant) {
        constant.contains(&mut |part| {
            if let ConstantKind::Global(global) = part.kind {
                self.findings.named_elsewhere.push(global);
            }
            false
        });
    }

    fn tuple(&mut self) -> Parsed<Metadata> {
        self.expect(Token::OpenBrace)?;
        let mut members = Vec::new();
        self.list(Token::CloseBrace, |parser| parser.metadata().map(|member| members.push(member)))?;
        Ok(Metadata::Tuple(members.into()))
    }

    pub(super) fn attachment(&mut self) -> Parsed<Attachment> {
        let kind = self.expect(Token::MetadataName)?[1..].into();
        if !self.at_metadata() {
            return self.expected("a metadata node");
        }
        Ok(Attachment { kind, node: self.metadata()? })
    }

    /// `!N = …`. Adds its number to `distinct` if it is a tuple that equals no other.
    pub(super) fn metadata_definition(&mut self, distinct: &mut FxHashSet<u32>) -> Parsed<()> {
        let span = self.span();
        let id = self.number_in(Token::MetadataRef)?;
        if !self.tables.to_mut().metadata.insert(id) {
            return redefined(self.text, span);
        }
        self.expect(Token::Equals)?;
        let is_distinct = self.eat_word("distinct");
        if self.token == Token::MetadataName {
            return self.debug_node(id);
        }
        self.expect(Token::Bang)?;
        let tuple = self.tuple()?;
        if is_distinct {
            distinct.insert(id);
        }
        self.tables.to_mut().cx.metadata.insert(id, tuple);
        Ok(())
    }

    /// Passes over a node such as `!DIBasicType(…)`, and notes the size of a variable or type.
    fn debug_node(&mut self, id: u32) -> Parsed<()> {
        let same_size = match self.take() {
            "!DILocalVariable" => "type:",
            "!DIDerivedType" => "baseType:",
            _ => "",
        };
        self.expect(Token::OpenParen)?;
        let mut size = None;
        while !self.eat(Token::CloseParen) {
            match self.token {
                Token::Label => match (self.take(), self.token) {
                    ("size:", Token::Integer) => size = self.slice().parse().ok().map(DebugSize::Bits),
                    (field, Token::MetadataRef) if field == same_size => {
                        size = size.or(Some(DebugSize::SameAs(self.metadata_ref()?)));
                    }
                    _ => {}
                },
                Token::OpenParen => _ = self.skip_group(Token::OpenParen)?,
                Token::End | Token::Equals => return self.expected("`)`"),
                _ => self.skip_token()?,
            }
        }
        self.tables.to_mut().cx.debug_sizes.extend(size.map(|size| (id, size)));
        Ok(())
    }
}
