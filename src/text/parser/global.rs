//! Global variables, aliases, and the headers of functions.

use super::attribute::Place;
use super::constant::pure_operator;
use super::outline::TopLevel;
use super::{Parsed, Parser, Tables, fail, redefined};
use crate::ir::{
    Attribute, Attributes, Constant, Global, GlobalData, GlobalKind, Linkage, Signature, Text, Type,
    TypeKind, Variable,
};
use crate::text::lexer::{self, Lexer, Token};
use crate::text::source::Header;
use crate::text::{Span, name};

/// The keywords that come first in a definition or declaration.
#[derive(Default)]
struct Qualifiers {
    /// If one is written.
    linkage: Option<Linkage>,
    unnamed_addr: bool,
    externally_initialized: bool,
    space: Option<u32>,
}

impl Tables {
    /// The global of this name. Until it is defined, its address has type `void`.
    pub(super) fn mention_global(&mut self, name: &str) -> Global {
        if let Some(&global) = self.globals.get(name) {
            return global;
        }
        let global = self.cx.globals.push(GlobalData {
            name: name.into(),
            ty: Type::void(),
            linkage: Linkage::External,
            unnamed_addr: false,
            align: None,
            named_elsewhere: false,
            kind: GlobalKind::Alias,
        });
        self.globals.insert(name.into(), global);
        global
    }

    pub(super) fn is_defined(&self, global: Global) -> bool {
        !self.cx.globals[global].ty.is_void()
    }
}

impl Parser<'_> {
    fn qualifiers(&mut self, found: &mut Qualifiers) -> Parsed<()> {
        loop {
            match self.word() {
                "private" | "internal" => found.linkage = Some(Linkage::Local),
                "external" => found.linkage = Some(Linkage::External),
                "linkonce_odr" | "weak_odr" | "available_externally" => {
                    found.linkage = Some(Linkage::Equivalent)
                }
                "weak" | "linkonce" | "common" | "appending" => found.linkage = Some(Linkage::Interposable),
                "extern_weak" => found.linkage = Some(Linkage::Optional),
                "unnamed_addr" => found.unnamed_addr = true,
                "externally_initialized" => found.externally_initialized = true,
                "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected" | "dllimport"
                | "dllexport" | "local_unnamed_addr" => {}
                "thread_local" => {
                    if self.peek() == Token::OpenParen {
                        self.advance();
                        self.skip_group(Token::OpenParen)?;
                        continue;
                    }
                }
                "addrspace" => {
                    found.space = self.address_space()?;
                    continue;
                }
                _ => return Ok(()),
            }
            self.advance();
        }
    }

    /// A constant outside any body, which is never printed anew.
    fn kept_constant(&mut self, ty: Option<Type>) -> Parsed<Constant> {
        let constant = match ty {
            Some(ty) => self.constant(ty),
            None if pure_operator(self.word()).is_some() => self.expression(),
            None => self.typed_constant(),
        }?;
        self.keep_names_in(&constant);
        Ok(constant)
    }

    fn at_attachment(&self) -> bool {
        self.token == Token::MetadataName && self.peek() != Token::Equals
    }
}

impl TopLevel<'_> {
    /// Takes the name in a definition, and gives the global its type.
    fn name(&mut self, span: Span, ty: Type, qualifiers: &Qualifiers) -> Parsed<Global> {
        let parser = &mut self.parser;
        let mut name = name::of_token(&parser.text[span.clone()]);
        if name.is_empty() {
            name = self.next_number.to_string().into();
        }
        let tables = parser.tables.to_mut();
        let global = tables.mention_global(&name);
        if tables.is_defined(global) {
            return redefined(parser.text, span);
        }
        let data = &mut tables.cx.globals[global];
        data.ty = ty;
        data.linkage = qualifiers.linkage.unwrap_or(Linkage::External);
        data.unnamed_addr = qualifiers.unnamed_addr;
        if let Some(number) = name::number(&name) {
            // Without it there would be a gap in the numbers, which older LLVMs refuse.
            data.named_elsewhere = true;
            self.next_number = number.saturating_add(1);
        }
        Ok(global)
    }

    fn data(&mut self, global: Global) -> &mut GlobalData {
        &mut self.parser.tables.to_mut().cx.globals[global]
    }

    pub(super) fn variable_or_alias(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        let span = parser.span();
        parser.advance();
        parser.expect(Token::Equals)?;
        let mut qualifiers = Qualifiers::default();
        parser.qualifiers(&mut qualifiers)?;
        let keyword = parser.word();
        if !matches!(keyword, "global" | "constant" | "alias" | "ifunc") {
            return parser.expected("`global`, `constant`, `alias` or `ifunc`");
        }
        parser.advance();
        let content = parser.ty()?;
        let kind = if matches!(keyword, "alias" | "ifunc") {
            parser.expect(Token::Comma)?;
            qualifiers.space = parser.kept_constant(None)?.ty.address_space();
            GlobalKind::Alias
        } else {
            let is_declaration = matches!(qualifiers.linkage, Some(Linkage::External | Linkage::Optional));
            GlobalKind::Variable(Variable {
                content,
                constant: keyword == "constant",
                externally_initialized: qualifiers.externally_initialized,
                initializer: if is_declaration { None } else { Some(parser.kept_constant(Some(content))?) },
            })
        };
        let ty = parser.pointer(content, qualifiers.space.unwrap_or(0));
        let global = self.name(span, ty, &qualifiers)?;
        self.data(global).kind = kind;
        while self.parser.eat(Token::Comma) {
            if self.parser.token == Token::MetadataName {
                if self.parser.attachment()?.kind == "absolute_symbol" {
                    self.data(global).linkage = Linkage::Optional;
                }
            } else if !self.placement(global)? {
                self.parser.expect(Token::Word)?;
            }
        }
        if matches!(self.parser.token, Token::String | Token::AttributeGroup) {
            self.parser.attributes(Place::Global)?;
        }
        Ok(())
    }

    /// Takes a clause that says where a global is put, if there is one.
    fn placement(&mut self, global: Global) -> Parsed<bool> {
        let parser = &mut self.parser;
        match parser.word() {
            "section" | "partition" | "code_model" | "gc" => {
                parser.advance();
                parser.string()?;
            }
            "align" => {
                parser.advance();
                self.data(global).align = Some(1 << self.parser.alignment()?);
            }
            "comdat" => {
                parser.advance();
                let comdat: Text = match parser.token {
                    Token::OpenParen => {
                        name::of_token(parser.parenthesized(|p| p.expect(Token::Comdat))?).into()
                    }
                    _ => parser.cx().globals[global].name.clone(),
                };
                // The linker keeps or drops a comdat as a whole, so none of several members may go.
                let first = *self.comdats.entry(comdat).or_insert(global);
                if first != global {
                    parser.findings.named_elsewhere.extend([first, global]);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn function(&mut self) -> Parsed<()> {
        let parser = &mut self.parser;
        let start = parser.start();
        let defined = parser.take() == "define";
        while parser.at_attachment() {
            parser.attachment()?;
        }
        let mut qualifiers = Qualifiers::default();
        parser.qualifiers(&mut qualifiers)?;
        let lead = parser.span_from(start);
        let convention = parser.convention()?;
        let result_attributes = parser.attributes(Place::Result)?;
        let result = parser.ty()?;
        let name = parser.span();
        parser.expect(Token::Global)?;
        if !result.is_void() && !result.is_first_class() {
            return fail(name, format!("no function returns `{result}`"));
        }

        let (mut types, mut params, mut names, mut variadic) = (Vec::new(), Vec::new(), Vec::new(), false);
        parser.expect(Token::OpenParen)?;
        parser.list(Token::CloseParen, |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                types.push(parser.value_type()?);
                params.push(parser.attributes(Place::Parameter)?);
                let span = parser.span();
                names.push(parser.eat(Token::Local).then_some(span));
            }
            Ok(())
        })?;
        let start = parser.start();
        parser.qualifiers(&mut qualifiers)?;
        let middle = parser.span_from(start);
        let attributes = parser.attributes(Place::Global)?;

        let ty = parser.intern(TypeKind::Function { result, params: types.into(), variadic });
        let address = parser.pointer(ty, qualifiers.space.unwrap_or(parser.cx().layout.program_space));
        let global = self.name(name, address, &qualifiers)?;
        if let Some(&Attribute::Align(align)) = attributes.get("align") {
            self.data(global).align = Some(align);
        }
        let mut signature = Signature {
            ty,
            defined,
            convention,
            result: result_attributes,
            params,
            attributes,
            personality: None,
        };
        let trail = self.function_clauses(global, &mut signature)?;
        self.data(global).kind = GlobalKind::Function(signature);
        if defined {
            let body = self.skip_body()?;
            self.headers.push(Header { global, lead, params: names, middle, trail, body });
        }
        Ok(())
    }

    /// All that follows the attributes of a function, short of its body.
    fn function_clauses(&mut self, global: Global, signature: &mut Signature) -> Parsed<Span> {
        let start = self.parser.start();
        loop {
            let parser = &mut self.parser;
            if parser.eat_word("personality") {
                signature.personality = Some(parser.kept_constant(None)?);
            } else if parser.eat_word("prefix") {
                parser.kept_constant(None)?;
            } else if parser.eat_word("prologue") {
                // This code runs first, and may read the arguments.
                parser.kept_constant(None)?;
                parser.findings.named_elsewhere.push(global);
            } else if signature.defined && parser.at_attachment() {
                // It names parameters by their numbers.
                if parser.attachment()?.kind == "callback" {
                    parser.findings.named_elsewhere.push(global);
                }
            } else if !self.placement(global)? {
                return Ok(self.parser.span_from(start));
            }
        }
    }

    fn skip_body(&mut self) -> Parsed<Span> {
        let (text, brace) = (self.parser.text, self.parser.span());
        if self.parser.token != Token::OpenBrace {
            return self.parser.expected("`{`");
        }
        let end = lexer::skip_body(text, brace.end, |at| {
            if text[at..].starts_with("@llvm.") || text[at..].starts_with("@\"llvm.") {
                let mut lexer = Lexer::new(&text[at..]);
                if Token::next(&mut lexer) == Token::Global {
                    self.intrinsics.push(lexer.slice());
                }
            }
        });
        let Some(end) = end else { return fail(brace, "this body, or a string in it, is never closed") };
        self.parser.seek(end);
        Ok(brace.start..end)
    }

    /// Makes a global for each intrinsic that has no declaration. Its first call gives it a type.
    pub(super) fn declare_intrinsics(&mut self) {
        let tables = self.parser.tables.to_mut();
        for token in &self.intrinsics {
            let global = tables.mention_global(&name::of_token(token));
            if !tables.is_defined(global) {
                tables.undeclared.insert(global);
                let space = tables.cx.layout.program_space;
                let data = &mut tables.cx.globals[global];
                data.ty = Type::new(TypeKind::Ptr { space, pointee: None });
                data.kind = GlobalKind::Function(Signature {
                    ty: Type::new(TypeKind::Function {
                        result: Type::void(),
                        params: [].into(),
                        variadic: true,
                    }),
                    defined: false,
                    convention: Text::default(),
                    result: Attributes::default(),
                    params: Vec::new(),
                    attributes: Attributes::default(),
                    personality: None,
                });
            }
        }
    }
}
