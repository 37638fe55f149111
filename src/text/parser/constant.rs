//! Constants, and the operators and flags that constant expressions share with instructions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{BlockAddress, Parsed, Parser, fail, mistyped};
use crate::ir::{
    Constant, ConstantExpr, ConstantKind, Family, Flags, FloatPredicate, Int, Op, Path, Predicate, Type,
    TypeKind,
};
use crate::text::lexer::Token;
use crate::text::{Span, float, name};

/// A `splat` of anything but a number is spelled out, up to this many lanes. A type can have billions of
/// them, so this only keeps a short text from taking much memory.
const MAX_SPELLED_LANES: u32 = 1024;

/// The pure operator that an opcode names, with a stand-in for its predicate, type or indices.
pub fn pure_operator(word: &str) -> Option<Op> {
    match word {
        "icmp" => Some(Op::ICmp(Predicate::Eq)),
        "fcmp" => Some(Op::FCmp(FloatPredicate(0))),
        "getelementptr" => Some(Op::Gep(Type::void())),
        "extractvalue" => Some(Op::ExtractValue(Path::default())),
        "insertvalue" => Some(Op::InsertValue(Path::default())),
        _ => Op::from_name(word).filter(|op| op.is_pure() && !op.is_intrinsic()),
    }
}

pub fn starts_constant(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "c")
        || matches!(word, "splat" | "asm" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth")
        || is_hexadecimal(word)
        || pure_operator(word).is_some()
}

fn is_hexadecimal(word: &str) -> bool {
    matches!(word.as_bytes(), [b'u' | b's', b'0', b'x', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit))
}

/// The low 128 bits of an integer literal.
fn literal_bits(literal: &str) -> u128 {
    let value = |digits: &str, radix: u32| {
        let digits = digits.bytes().filter_map(|digit| char::from(digit).to_digit(radix));
        digits.fold(0u128, |value, digit| value.wrapping_mul(radix.into()).wrapping_add(digit.into()))
    };
    match literal.as_bytes()[0] {
        b'-' => value(&literal[1..], 10).wrapping_neg(),
        b'u' => value(&literal[3..], 16),
        // The highest set bit is the sign.
        b's' => match value(&literal[3..], 16) {
            0 => 0,
            bits => bits | !(u128::MAX >> bits.leading_zeros()),
        },
        _ => value(literal, 10),
    }
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Parsed<Constant> {
        let ty = self.value_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.start();
        let kind = match (self.token, ty.kind()) {
            (Token::Integer, &TypeKind::Int(width)) => self.integer(width),
            (Token::Float, &TypeKind::Float(format)) => match float::parse(self.take(), format) {
                Some(bits) => ConstantKind::Bits(bits),
                None => return fail(self.span_from(start), format!("no `{ty}` has exactly this value")),
            },
            (Token::Global, _) => ConstantKind::Global(self.global(Some(ty))?),
            (Token::OpenBracket | Token::OpenBrace | Token::Less, _) => {
                return self.nested(|parser| parser.aggregate(ty));
            }
            (Token::Word, _) => return self.nested(|parser| parser.word_constant(ty)),
            _ => return self.not_a(ty),
        };
        Ok(Constant::new(ty, kind))
    }

    fn not_a<T>(&self, ty: Type) -> Parsed<T> {
        self.expected(&format!("a value of type `{ty}`"))
    }

    fn integer(&mut self, width: u32) -> ConstantKind {
        match self.take() {
            literal if width <= Int::MAX_WIDTH => ConstantKind::Bits(Int::new(width, literal_bits(literal))),
            "0" => ConstantKind::Null,
            literal => ConstantKind::Other { text: literal.into(), names: Arc::default() },
        }
    }

    fn word_constant(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.start();
        let constant = match (self.slice(), ty.kind()) {
            (_, TypeKind::Label | TypeKind::Metadata) => return self.not_a(ty),
            ("true", TypeKind::Int(1)) => Constant::int(Int::bool(true)),
            ("false", TypeKind::Int(1)) => Constant::int(Int::bool(false)),
            ("null", TypeKind::Ptr { .. }) | ("none", TypeKind::Token) | ("zeroinitializer", _) => {
                Constant::zero(ty)
            }
            ("undef", _) => Constant::undef(ty),
            ("poison", _) => Constant::poison(ty),
            ("c", &TypeKind::Array { len, element }) if element == Type::int(8) => {
                self.advance();
                let bytes = name::unescape(self.string()?);
                if bytes.len() as u64 != len {
                    return fail(self.span_from(start), format!("this has {} bytes, not {len}", bytes.len()));
                }
                return Ok(Constant::new(ty, ConstantKind::Bytes(bytes.into())));
            }
            ("splat", TypeKind::Vector { .. }) => return self.splat(ty),
            (
                "asm" | "blockaddress" | "dso_local_equivalent" | "no_cfi" | "ptrauth",
                TypeKind::Ptr { .. },
            ) => {
                return self.spelled(ty, Self::special_address);
            }
            (word, &TypeKind::Int(width)) if is_hexadecimal(word) => {
                return Ok(Constant::new(ty, self.integer(width)));
            }
            (word, _) if pure_operator(word).is_some() => {
                let found = self.expression()?;
                return if found.ty == ty {
                    Ok(found)
                } else {
                    mistyped(self.text, self.span_from(start), found.ty, ty)
                };
            }
            _ => return self.not_a(ty),
        };
        self.advance();
        Ok(constant)
    }

    /// A constant that is kept as the text that `skip` passes over.
    pub(super) fn spelled(
        &mut self,
        ty: Type,
        skip: impl FnOnce(&mut Self) -> Parsed<()>,
    ) -> Parsed<Constant> {
        let (start, known) = (self.start(), self.findings.named_elsewhere.len());
        skip(self)?;
        let names = Arc::new(self.findings.named_elsewhere[known..].to_vec());
        Ok(Constant::new(ty, ConstantKind::Other { text: self.text_from(start).into(), names }))
    }

    fn special_address(&mut self) -> Parsed<()> {
        if self.word() == "blockaddress" {
            return self.block_address();
        }
        match self.take() {
            "asm" => {
                while self.eat(Token::Word) {}
                self.string()?;
                self.expect(Token::Comma)?;
                self.string().map(drop)
            }
            "ptrauth" => self.skip_group(Token::OpenParen).map(drop),
            _ if self.token == Token::Global => self.skip_token(),
            _ => self.expected("a function"),
        }
    }

    pub(super) fn block_address(&mut self) -> Parsed<()> {
        self.advance();
        self.parenthesized(|parser| {
            let function = parser.global(None)?;
            parser.expect(Token::Comma)?;
            let span = parser.span();
            let label = name::of_token(parser.expect(Token::Local)?).into();
            parser.findings.named_elsewhere.push(function);
            parser.findings.block_addresses.push(BlockAddress { function, label, span });
            Ok(())
        })
    }

    fn splat(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.start();
        self.advance();
        self.since(18);
        let lane = self.parenthesized(|parser| parser.element(ty.scalar()))?;
        match (ty.lanes(), &lane.kind) {
            (_, ConstantKind::Bits(_) | ConstantKind::Null | ConstantKind::Undef | ConstantKind::Poison) => {
                Ok(Constant::new(ty, lane.kind))
            }
            (Some(lanes), _) if !lanes.scalable && lanes.count <= MAX_SPELLED_LANES => {
                Ok(Constant::aggregate(ty, vec![lane; lanes.count as usize]))
            }
            _ => {
                self.seek(start);
                self.spelled(ty, |parser| {
                    parser.advance();
                    parser.skip_group(Token::OpenParen).map(drop)
                })
            }
        }
    }

    /// A constant after its type, which must be `ty`.
    fn element(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.start();
        match self.ty()? {
            found if found == ty => self.constant(ty),
            found => {
                fail(self.span_from(start), format!("expected an element of type `{ty}`, found `{found}`"))
            }
        }
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<Constant> {
        let start = self.start();
        let (len, close, packed) = match (self.token, self.cx().resolve(ty).kind()) {
            (Token::OpenBracket, TypeKind::Array { len, .. }) => (*len, Token::CloseBracket, false),
            (Token::Less, TypeKind::Vector { lanes, .. }) if !lanes.scalable => {
                (lanes.count.into(), Token::Greater, false)
            }
            (Token::OpenBrace, TypeKind::Struct { packed: packed @ false, fields })
            | (Token::Less, TypeKind::Struct { packed: packed @ true, fields }) => {
                (fields.len() as u64, Token::CloseBrace, *packed)
            }
            _ => return self.not_a(ty),
        };
        self.advance();
        if packed {
            self.expect(Token::OpenBrace)?;
        }
        let mut elements = Vec::new();
        self.list(close, |parser| {
            let element = match parser.cx().element(ty, elements.len() as u64) {
                Some(element) => parser.element(element),
                None => parser.typed_constant(),
            };
            element.map(|element| elements.push(element))
        })?;
        if packed {
            self.expect(Token::Greater)?;
        }
        if elements.len() as u64 != len {
            return fail(self.span_from(start), format!("`{ty}` has {len} elements, not {}", elements.len()));
        }
        Ok(Constant::aggregate(ty, elements))
    }

    /// A constant expression, whose type follows from its operands.
    pub(super) fn expression(&mut self) -> Parsed<Constant> {
        let span = self.span();
        let Some(op) = pure_operator(self.word()) else { return self.expected("a constant expression") };
        self.advance();
        let flags = self.flags(op);
        let mut op = self.predicate(op)?;
        let mut in_range = None;
        if self.word() == "inrange" {
            let start = self.start();
            self.advance();
            self.skip_group(Token::OpenParen)?;
            self.since(19);
            in_range = Some(self.text_from(start).into());
        }
        self.expect(Token::OpenParen)?;
        if let Op::Gep(source) = &mut op {
            *source = self.ty()?;
            self.expect(Token::Comma)?;
        }
        let (mut operands, mut path, mut target) = (Vec::new(), Vec::new(), Type::void());
        self.list(Token::CloseParen, |parser| {
            if parser.eat_word("inrange") {
                in_range = Some(operands.len().to_string().into());
            }
            if parser.token == Token::Integer && matches!(op, Op::ExtractValue(_) | Op::InsertValue(_)) {
                return parser.number().map(|index| path.push(index));
            }
            operands.push(parser.typed_constant()?);
            if op.family() == Family::Cast {
                parser.expect_word("to")?;
                target = parser.value_type()?;
            }
            Ok(())
        })?;
        if let Op::ExtractValue(indices) | Op::InsertValue(indices) = &mut op {
            *indices = Path::new(path);
        }
        let types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.ty).collect();
        let ty = self.result_type(op, &types, target, &|index| operands[index].as_int(), span)?;
        Ok(Constant::new(ty, ConstantKind::Expr(Arc::new(ConstantExpr { op, flags, operands, in_range }))))
    }

    pub(super) fn result_type(
        &self,
        op: Op,
        operands: &[Type],
        target: Type,
        constant: &dyn Fn(usize) -> Option<Int>,
        opcode: Span,
    ) -> Parsed<Type> {
        let ty = self.cx().result_type(op, operands, target, constant);
        ty.or_else(|demand| fail(opcode, format!("`{}` {demand}", op.name())))
    }

    /// The flags after an opcode.
    pub(super) fn flags(&mut self, op: Op) -> Flags {
        let mut flags = Flags::empty();
        while self.token == Token::Word
            && !op.flags().is_empty()
            && let Some(flag) = Flags::from_keyword(self.slice()).filter(|&flag| op.flags().contains(flag))
        {
            flags |= flag;
            self.advance();
            self.since(op.flag_version(flag));
        }
        flags
    }

    /// Gives a comparison its predicate. Any other operator stays as it is.
    pub(super) fn predicate(&mut self, op: Op) -> Parsed<Op> {
        let compare = match op {
            Op::ICmp(_) => Predicate::from_name(self.word()).map(Op::ICmp),
            Op::FCmp(_) => FloatPredicate::from_name(self.word()).map(Op::FCmp),
            _ => return Ok(op),
        };
        let Some(compare) = compare else { return self.expected(&format!("a predicate of `{}`", op.name())) };
        self.advance();
        Ok(compare)
    }
}
