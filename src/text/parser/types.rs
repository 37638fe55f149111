//! Types.

use std::borrow::Cow;

use compact_str::format_compact;

use super::{Mention, Parsed, Parser, fail, undefined};
use crate::ir::{Lanes, Text, Type, TypeKind};
use crate::text::lexer::Token;
use crate::text::{float, name};

/// That of LLVM.
const MAX_INT_WIDTH: u32 = 1 << 23;

/// The type that one word stands for, other than an integer or pointer.
fn simple_type(word: &str) -> Option<TypeKind> {
    Some(match word {
        "token" => TypeKind::Token,
        "label" => TypeKind::Label,
        "metadata" => TypeKind::Metadata,
        "x86_mmx" | "x86_amx" => TypeKind::Other(word.into()),
        _ => TypeKind::Float(float::NAMES.iter().find(|(_, name)| *name == word)?.0),
    })
}

fn int_width(word: &str) -> Option<&str> {
    word.strip_prefix('i').filter(|digits| name::is_numeric(digits))
}

pub fn starts_type(word: &str) -> bool {
    matches!(word, "ptr" | "void" | "target") || int_width(word).is_some() || simple_type(word).is_some()
}

impl Parser<'_> {
    pub(super) fn intern(&mut self, kind: TypeKind) -> Type {
        *self.interned.entry(kind).or_insert_with_key(|kind| Type::new(kind.clone()))
    }

    /// A pointer in the dialect of the file.
    pub(super) fn pointer(&mut self, pointee: Type, space: u32) -> Type {
        match self.cx().dialect.typed_pointers {
            false if space == 0 => Type::ptr(),
            typed => self.intern(TypeKind::Ptr { space, pointee: typed.then_some(pointee) }),
        }
    }

    /// A type that values can have.
    pub(super) fn value_type(&mut self) -> Parsed<Type> {
        let start = self.start();
        let ty = self.ty()?;
        if ty.is_first_class() {
            Ok(ty)
        } else {
            fail(self.span_from(start), format!("no value has type `{ty}`"))
        }
    }

    pub(super) fn ty(&mut self) -> Parsed<Type> {
        if let Some(ty) = self.common_type() {
            return Ok(ty);
        }
        self.nested(|parser| {
            let beside = std::mem::replace(&mut parser.deepest, parser.depth);
            let mut ty = parser.base_type()?;
            while let Some(wrapped) = parser.with_suffix(ty)? {
                // A suffix wraps all that came before it.
                (ty, parser.deepest) = (wrapped, parser.deepest + 1);
                parser.check_depth(parser.deepest)?;
            }
            parser.deepest = parser.deepest.max(beside);
            Ok(ty)
        })
    }

    /// Most types are one of a few words, and what follows shows at once that it is no suffix.
    #[inline]
    fn common_type(&mut self) -> Option<Type> {
        let (after, is_opaque) =
            (&self.text.as_bytes()[self.span().end..], !self.cx().dialect.typed_pointers);
        if self.depth > 0
            || !matches!(after, [b',', ..] | [b' ', b'%' | b'@' | b'0'..=b'9' | b'[' | b'n', ..])
        {
            return None;
        }
        let ty = match self.word() {
            "ptr" if is_opaque => {
                self.since(15);
                Type::ptr()
            }
            "i32" => Type::int(32),
            "i64" => Type::int(64),
            "i8" => Type::int(8),
            "i1" => Type::bool(),
            _ => return None,
        };
        self.advance();
        Some(ty)
    }

    fn with_suffix(&mut self, ty: Type) -> Parsed<Option<Type>> {
        match self.token {
            Token::OpenParen => self.function_type(ty).map(Some),
            Token::Star => self.pointer_to(ty).map(Some),
            Token::Word if self.slice() == "addrspace" => self.pointer_to(ty).map(Some),
            _ => Ok(None),
        }
    }

    fn base_type(&mut self) -> Parsed<Type> {
        match self.token {
            Token::Word => self.word_type(),
            Token::Local => self.named_type(),
            Token::OpenBrace => self.struct_type(false),
            Token::OpenBracket => {
                self.advance();
                let len = self.number()?;
                self.expect_word("x")?;
                let element = self.element_type()?;
                self.expect(Token::CloseBracket)?;
                Ok(self.intern(TypeKind::Array { len, element }))
            }
            Token::Less => {
                self.advance();
                let ty =
                    if self.token == Token::OpenBrace { self.struct_type(true) } else { self.vector_type() }?;
                self.expect(Token::Greater)?;
                Ok(ty)
            }
            _ => self.expected("a type"),
        }
    }

    fn word_type(&mut self) -> Parsed<Type> {
        let ty = match self.slice() {
            "ptr" => {
                self.advance();
                self.since(15);
                let space = self.address_space()?.unwrap_or(0);
                return Ok(self.pointer(Type::ptr(), space));
            }
            "target" => return self.target_type(),
            "void" => Type::void(),
            "i8" => Type::int(8),
            "i32" => Type::int(32),
            "i64" => Type::int(64),
            word if let Some(digits) = int_width(word) => match digits.parse() {
                Ok(width @ 1..=MAX_INT_WIDTH) => Type::int(width),
                _ => return fail(self.span(), format!("an integer has 1 to {MAX_INT_WIDTH} bits")),
            },
            word if let Some(kind) = simple_type(word) => self.intern(kind),
            _ => return self.expected("a type"),
        };
        self.advance();
        Ok(ty)
    }

    fn named_type(&mut self) -> Parsed<Type> {
        let span = self.span();
        let name = name::of_token(self.take());
        if let Some(&ty) = self.tables.types.get(&*name) {
            return Ok(ty);
        }
        let Cow::Owned(tables) = &mut self.tables else { return undefined(self.text, span) };
        let ty = Type::new(TypeKind::Named(Text::new(&name)));
        tables.types.insert(name.into(), ty);
        self.mentions.push((Mention::Struct(ty), span));
        Ok(ty)
    }

    /// It is held in one spelling, so that equal types are equal.
    #[inline(never)]
    fn target_type(&mut self) -> Parsed<Type> {
        self.advance();
        self.expect(Token::OpenParen)?;
        let mut parts = Vec::new();
        self.list(Token::CloseParen, |parser| {
            parts.push(match parser.token {
                Token::String | Token::Integer => parser.take().to_owned(),
                _ => parser.ty()?.to_string(),
            });
            Ok(())
        })?;
        self.since(16);
        Ok(self.intern(TypeKind::Other(format_compact!("target({})", parts.join(", ")))))
    }

    fn element_type(&mut self) -> Parsed<Type> {
        let start = self.start();
        let ty = self.value_type()?;
        match ty.kind() {
            TypeKind::Label | TypeKind::Metadata | TypeKind::Token => {
                fail(self.span_from(start), format!("no other type can hold a `{ty}`"))
            }
            _ => Ok(ty),
        }
    }

    #[inline(never)]
    fn struct_type(&mut self, packed: bool) -> Parsed<Type> {
        self.advance();
        let mut fields = Vec::new();
        self.list(Token::CloseBrace, |parser| parser.element_type().map(|field| fields.push(field)))?;
        Ok(self.intern(TypeKind::Struct { packed, fields: fields.into() }))
    }

    #[inline(never)]
    fn vector_type(&mut self) -> Parsed<Type> {
        let start = self.start();
        let scalable = self.eat_word("vscale");
        if scalable {
            self.expect_word("x")?;
        }
        let count = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        match element.kind() {
            TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Ptr { .. } | TypeKind::Other(_)
                if count > 0 =>
            {
                Ok(self.intern(TypeKind::Vector { lanes: Lanes { count, scalable }, element }))
            }
            _ => fail(self.span_from(start), "a vector holds one or more integers, floats or pointers"),
        }
    }

    #[inline(never)]
    fn pointer_to(&mut self, pointee: Type) -> Parsed<Type> {
        let space = self.address_space()?.unwrap_or(0);
        if pointee.is_void() {
            return fail(self.span(), "there are no pointers to `void`: write `ptr` or `i8*`");
        }
        self.expect(Token::Star)?;
        Ok(self.pointer(pointee, space))
    }

    #[inline(never)]
    fn function_type(&mut self, result: Type) -> Parsed<Type> {
        self.advance();
        let (mut params, mut variadic) = (Vec::new(), false);
        self.list(Token::CloseParen, |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                params.push(parser.value_type()?);
            }
            Ok(())
        })?;
        Ok(self.intern(TypeKind::Function { result, params: params.into(), variadic }))
    }

    /// Takes the `...` that may end a list of parameters.
    pub(super) fn ellipsis(&mut self) -> Parsed<bool> {
        let found = self.eat(Token::Ellipsis);
        if found && self.token != Token::CloseParen { self.expected("`)`") } else { Ok(found) }
    }

    pub(super) fn address_space(&mut self) -> Parsed<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.parenthesized(|parser| {
            let layout = &parser.cx().layout;
            let space = match parser.slice() {
                "\"A\"" => layout.alloca_space,
                "\"G\"" => layout.global_space,
                "\"P\"" => layout.program_space,
                _ => return parser.number().map(Some),
            };
            parser.advance();
            Ok(Some(space))
        })
    }
}
