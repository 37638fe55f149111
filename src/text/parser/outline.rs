//! The top level of a module. Bodies are only delimited here, so that they can be parsed in parallel.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::attribute::Place;
use super::{Findings, Mention, Parsed, Parser, Tables, data_layout, fail, redefined, undefined, uniquing};
use crate::ir::{Context, DataLayout, Global, Metadata, Target, Text, Type, TypeKind};
use crate::text::lexer::Token;
use crate::text::source::Header;
use crate::text::{Span, name};

/// A name for a type other than a struct is printed as that type, which chains of such names could
/// make huge.
const MAX_ALIASED_TYPE: usize = 1024;

pub struct Outline {
    pub tables: Tables,
    pub headers: Vec<Header>,
    pub findings: Findings,
    pub use_orders: Vec<Span>,
}

pub(super) struct TopLevel<'s> {
    pub parser: Parser<'s>,
    pub headers: Vec<Header>,
    /// The number of the next global without a name.
    pub next_number: u32,
    /// The first member of each comdat.
    pub comdats: FxHashMap<Text, Global>,
    /// The intrinsics that bodies name.
    pub intrinsics: Vec<&'s str>,
    structs: IndexMap<Type, Span, FxBuildHasher>,
    /// The nodes that name the programs that wrote the file.
    producers: Vec<Metadata>,
    distinct: FxHashSet<u32>,
    has_layout: bool,
    use_orders: Vec<Span>,
}

impl Outline {
    pub fn read(text: &str, typed_pointers: bool) -> Parsed<Outline> {
        let mut tables = Tables::default();
        tables.cx.dialect.typed_pointers = typed_pointers;
        let mut top = TopLevel {
            parser: Parser::with_tables(text, Cow::Owned(tables)),
            headers: Vec::new(),
            next_number: 0,
            comdats: FxHashMap::default(),
            intrinsics: Vec::new(),
            structs: IndexMap::default(),
            producers: Vec::new(),
            distinct: FxHashSet::default(),
            has_layout: false,
            use_orders: Vec::new(),
        };
        top.parser.advance();
        while top.parser.token != Token::End {
            top.item()?;
        }
        top.declare_intrinsics();
        top.check_mentions()?;
        top.lay_out_structs()?;
        let tables = top.parser.tables.to_mut();
        tables.repeats = uniquing::unify(&mut tables.cx.metadata, &top.distinct, &tables.metadata);
        let version = top.producers.iter().filter_map(|node| clang_version(top.parser.cx(), node)).max();
        top.parser.since(version.unwrap_or(0));
        let TopLevel { parser, headers, use_orders, .. } = top;
        Ok(Outline { tables: parser.tables.into_owned(), headers, findings: parser.findings, use_orders })
    }
}

/// Vendors number their builds in their own ways, which match LLVM's only in these.
fn clang_version(cx: &Context, producer: &Metadata) -> Option<u32> {
    let [Metadata::String(producer)] = cx.tuple(producer)? else { return None };
    let (vendor, version) = producer.split_once("clang version ")?;
    let major = version.split('.').next()?.parse().ok();
    if matches!(vendor, "" | "Debian " | "Ubuntu " | "Homebrew " | "FreeBSD " | "Apple ") {
        major
    } else {
        None
    }
}

impl Tables {
    /// LLVM's tools give a module without a data layout that of its triple.
    fn take_layout_of(&mut self, triple: &str) {
        let implied = Target::layout(triple);
        self.unknown_triple = implied.is_none().then(|| triple.into());
        self.cx.layout = DataLayout::default();
        let implied = implied.unwrap_or_default();
        data_layout::parse(&implied, &mut self.cx.layout).expect("an implied layout is well formed");
        // Many targets came to align `i128` after LLVM had given up typed pointers.
        self.cx.layout.wide_ints_vary = self.cx.dialect.typed_pointers && implied.contains("i128");
    }
}

impl TopLevel<'_> {
    fn item(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        match (parser.token, parser.word()) {
            (Token::Global, _) => self.variable_or_alias(),
            (Token::Local, _) => self.type_definition(),
            (Token::MetadataRef, _) => parser.metadata_definition(&mut self.distinct),
            (Token::MetadataName, _) => self.named_metadata(),
            (Token::Comdat, _) => {
                parser.advance();
                parser.expect(Token::Equals)?;
                parser.expect_word("comdat")?;
                parser.expect(Token::Word).map(drop)
            }
            (Token::SummaryRef, _) => {
                parser.advance();
                parser.expect(Token::Equals)?;
                parser.expect(Token::Label)?;
                if parser.eat(Token::Integer) {
                    Ok(())
                } else {
                    parser.skip_group(Token::OpenParen).map(drop)
                }
            }
            (_, "define" | "declare") => self.function(),
            (_, "attributes") => self.attribute_group(),
            (_, "target") => self.target(),
            (_, "source_filename") => {
                parser.advance();
                parser.expect(Token::Equals)?;
                parser.string().map(drop)
            }
            (_, "module") => self.assembly(),
            (_, "deplibs") => {
                parser.advance();
                parser.expect(Token::Equals)?;
                parser.skip_group(Token::OpenBracket).map(drop)
            }
            (_, "uselistorder" | "uselistorder_bb") => {
                parser.use_order().map(|span| self.use_orders.push(span))
            }
            _ => parser.expected("a function, a global, a type or metadata"),
        }
    }

    fn target(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        parser.advance();
        let is_layout = parser.eat_word("datalayout");
        if !is_layout && !parser.eat_word("triple") {
            return parser.expected("`datalayout` or `triple`");
        }
        parser.expect(Token::Equals)?;
        let span = parser.span();
        let string = parser.string()?;
        let tables = parser.tables.to_mut();
        if !is_layout {
            tables.cx.target = Target::new(string);
            if !self.has_layout {
                tables.take_layout_of(string);
            }
        } else if !string.is_empty() {
            (self.has_layout, tables.unknown_triple, tables.cx.layout) = (true, None, DataLayout::default());
            if let Err(spec) = data_layout::parse(string, &mut tables.cx.layout) {
                return fail(span, format!("cannot read `{spec}` in the data layout"));
            }
        }
        Ok(())
    }

    fn assembly(&mut self) -> Parsed<()> {
        self.parser.advance();
        self.parser.expect_word("asm")?;
        self.parser.string().map(drop)
    }

    fn attribute_group(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        parser.advance();
        let id = parser.number_in(Token::AttributeGroup)?;
        parser.expect(Token::Equals)?;
        parser.expect(Token::OpenBrace)?;
        let attributes = parser.attributes(Place::Global)?;
        let group = parser.tables.to_mut().cx.attribute_groups.entry(id).or_default();
        *group = group.iter().chain(&*attributes).cloned().collect();
        parser.expect(Token::CloseBrace).map(drop)
    }

    fn named_metadata(&mut self) -> Parsed<()> {
        let name = self.parser.take();
        self.parser.expect(Token::Equals)?;
        match (name, self.parser.metadata()?) {
            ("!llvm.ident", Metadata::Tuple(nodes)) => self.producers.extend_from_slice(&nodes),
            ("!llvm.module.flags", Metadata::Tuple(nodes)) => {
                self.parser.tables.to_mut().cx.flags.extend_from_slice(&nodes);
            }
            _ => {}
        }
        Ok(())
    }

    fn type_definition(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        let span = parser.span();
        let name = Text::from(name::of_token(parser.take()));
        parser.expect(Token::Equals)?;
        parser.expect_word("type")?;
        let is_struct = parser.token == Token::OpenBrace
            || (parser.token == Token::Less && parser.peek() == Token::OpenBrace);
        let body = if parser.eat_word("opaque") { None } else { Some(parser.ty()?) };
        let tables = parser.tables.to_mut();
        if let Some(ty) = body.filter(|ty| !is_struct || !ty.is_aggregate()) {
            if tables.types.insert(name, ty).is_some() {
                return fail(
                    span,
                    "only a struct may be used before its definition, and none is defined twice",
                );
            } else if ty.to_string().len() > MAX_ALIASED_TYPE {
                return fail(span, format!("this stands for a type of over {MAX_ALIASED_TYPE} characters"));
            }
            return Ok(());
        }
        let named = Type::new(TypeKind::Named(name.clone()));
        if tables.types.insert(name, named).is_some_and(|known| known != named)
            || self.structs.insert(named, span.clone()).is_some()
        {
            return redefined(parser.text, span);
        }
        tables.cx.structs.extend(body.map(|body| (named, body)));
        Ok(())
    }

    fn check_mentions(&self) -> Parsed<()> {
        let parser = &self.parser;
        for (mention, span) in &parser.mentions {
            match *mention {
                Mention::Global(global, ty) if parser.tables.is_defined(global) => {
                    parser.check_global(global, ty, span.clone())?;
                }
                Mention::Struct(ty) if self.structs.contains_key(&ty) => {}
                Mention::Metadata(id) if parser.tables.metadata.contains(&id) => {}
                _ => return undefined(parser.text, span.clone()),
            }
        }
        Ok(())
    }

    /// Lays out each struct after those that it holds, without recursion: they nest without a bound.
    fn lay_out_structs(&mut self) -> Parsed<()> {
        let cx = &mut self.parser.tables.to_mut().cx;
        let mut finished = FxHashMap::default();
        let mut stack: Vec<_> = self.structs.keys().rev().map(|&named| (named, false)).collect();
        while let Some((ty, is_ready)) = stack.pop() {
            match (ty.kind(), finished.get(&ty)) {
                _ if is_ready => {
                    cx.lay_out(ty);
                    finished.insert(ty, true);
                }
                (TypeKind::Named(_), Some(false)) => {
                    return fail(self.structs[&ty].clone(), format!("`{ty}` holds itself"));
                }
                (TypeKind::Named(_), None) if let Some(&body) = cx.structs.get(&ty) => {
                    finished.insert(ty, false);
                    stack.extend([(ty, true), (body, false)]);
                }
                (TypeKind::Struct { fields, .. }, _) => {
                    stack.extend(fields.iter().map(|&field| (field, false)))
                }
                (TypeKind::Array { element, .. }, _) => stack.push((*element, false)),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Parser<'_> {
    /// Passes over a `uselistorder` directive, which ends in `, { 1, 0 }`.
    pub(super) fn use_order(&mut self) -> Parsed<Span> {
        let start = self.start();
        loop {
            match self.token {
                Token::End | Token::Invalid => return self.expected("the order of the uses"),
                Token::OpenBrace if self.peek() == Token::Integer => break,
                _ => self.advance(),
            }
        }
        self.skip_group(Token::OpenBrace)?;
        Ok(self.span_from(start))
    }
}
