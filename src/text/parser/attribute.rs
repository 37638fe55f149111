//! Attributes and calling conventions.
//!
//! Each version of LLVM adds attributes, so there is no list of them here. An attribute is any word
//! that cannot be what follows the attributes in that place.

use std::sync::Arc;

use super::constant::starts_constant;
use super::types::starts_type;
use super::{Parsed, Parser, fail};
use crate::ir::{Attribute, Attributes, Op, Text};
use crate::text::lexer::Token;

/// Where a list of attributes stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Result,
    Parameter,
    /// After a function's parameters or a variable's initializer, or in a group.
    Global,
    /// After a call's arguments.
    Call,
}

const TARGET_CONVENTIONS: [&str; 8] =
    ["aarch64_", "amdgpu_", "arm_", "avr_", "ptx_", "riscv_", "spir_", "x86_"];

/// The version of LLVM that brought an attribute, if that is after 14.
fn introduced(keyword: &str) -> u32 {
    match keyword {
        "memory" => 16,
        "nofpclass" => 17,
        "dead_on_unwind" | "writable" => 18,
        "initializes" | "range" => 19,
        "captures" | "dead_on_return" => 21,
        "nocreateundeforpoison" => 22,
        _ => 0,
    }
}

impl Parser<'_> {
    pub(super) fn attributes(&mut self, place: Place) -> Parsed<Attributes> {
        self.attributes.clear();
        while self.at_attribute(place) {
            let attribute = self.attribute()?;
            self.attributes.push(attribute);
        }
        if self.attributes.is_empty() {
            return Ok(Attributes::default());
        }
        if let Some(known) = self.lists.get(&self.attributes[..]) {
            return Ok(Arc::clone(known).into());
        }
        let list: Arc<[Attribute]> = self.attributes.drain(..).collect();
        self.lists.insert(Arc::clone(&list));
        Ok(list.into())
    }

    fn at_attribute(&self, place: Place) -> bool {
        match self.token {
            Token::AttributeGroup => return matches!(place, Place::Global | Place::Call),
            Token::String => return self.peek() != Token::Colon,
            Token::Word => {}
            _ => return false,
        }
        match (self.slice(), place) {
            ("noundef" | "nonnull" | "align" | "nounwind", _) => true,
            (word, Place::Result) => word != "addrspace" && !starts_type(word),
            (word, Place::Parameter) => !starts_constant(word),
            ("section" | "partition" | "comdat" | "gc" | "prefix" | "prologue" | "personality", _)
            | (
                "define" | "declare" | "attributes" | "target" | "module" | "source_filename" | "deplibs",
                _,
            )
            | ("uselistorder" | "uselistorder_bb" | "to" | "tail" | "musttail" | "notail", _) => false,
            (word, Place::Global) => !starts_type(word),
            // A word that starts a line may be an instruction that is not known here.
            (word, Place::Call) => {
                Op::from_name(word).is_none()
                    && !starts_constant(word)
                    && word != "alloca"
                    && !self.starts_line()
            }
        }
    }

    fn attribute(&mut self) -> Parsed<Attribute> {
        if self.token == Token::AttributeGroup {
            return self.number_in(Token::AttributeGroup).map(Attribute::Group);
        } else if self.token == Token::String {
            let key = self.string()?.into();
            let value = if self.eat(Token::Equals) { Some(self.string()?.into()) } else { None };
            return Ok(Attribute::Pair(key, value));
        }
        let keyword = self.take();
        self.since(introduced(keyword));
        Ok(match (keyword, self.token) {
            ("align", Token::OpenParen) => Attribute::Align(1 << self.parenthesized(Self::alignment)?),
            ("align", _) => {
                self.eat(Token::Equals);
                Attribute::Align(1 << self.alignment()?)
            }
            ("dereferenceable", _) => Attribute::Dereferenceable(self.parenthesized(Self::number)?),
            ("range", _) => self.range()?,
            ("byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype", Token::OpenParen) => {
                Attribute::Typed(keyword.into(), self.parenthesized(Self::ty)?)
            }
            (_, Token::OpenParen) => {
                Attribute::Applied(keyword.into(), self.skip_group(Token::OpenParen)?.into())
            }
            (_, Token::Equals) => {
                self.advance();
                Attribute::Applied(keyword.into(), self.expect(Token::Integer)?.into())
            }
            _ => Attribute::Word(keyword.into()),
        })
    }

    fn range(&mut self) -> Parsed<Attribute> {
        self.parenthesized(|parser| {
            let start = parser.start();
            let low = parser.typed_constant()?;
            parser.expect(Token::Comma)?;
            Ok(match (low.as_int(), parser.constant(low.ty)?.as_int()) {
                (Some(low), Some(high)) => Attribute::Range(low, high),
                _ => Attribute::Applied("range".into(), parser.text_from(start).into()),
            })
        })
    }

    /// The base-2 logarithm of a number of bytes.
    pub(super) fn alignment(&mut self) -> Parsed<u8> {
        let span = self.span();
        match self.number::<u64>()? {
            bytes if bytes.is_power_of_two() && bytes <= 1 << 32 => Ok(bytes.ilog2() as u8),
            _ => fail(span, "an alignment is a power of two, up to 2^32"),
        }
    }

    /// The calling convention as spelled, or nothing for that of C.
    pub(super) fn convention(&mut self) -> Parsed<Text> {
        let (start, word) = (self.start(), self.word());
        let is_convention = word.ends_with("cc")
            || word.starts_with("cc")
            || (word.contains('_')
                && TARGET_CONVENTIONS.iter().any(|target| word.starts_with(target))
                && !starts_type(word));
        if !is_convention {
            return Ok(Text::default());
        }
        self.advance();
        if word == "cc" {
            self.expect(Token::Integer)?;
        } else if self.token == Token::OpenParen {
            self.skip_group(Token::OpenParen)?;
        }
        Ok(match self.text_from(start) {
            "ccc" | "cc0" | "cc 0" => Text::default(),
            spelled => spelled.into(),
        })
    }
}
