//! Reading a module: one pass over the top level, then all bodies in parallel.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use rayon::iter::{ParallelBridge, ParallelIterator};
use rustc_hash::FxHashMap;

use super::lexer::{Lexer, Token};
use super::parser::{BlockAddress, Findings, Outline, Parsed, Parser, Tables};
use super::source::{Definition, Header, Landmarks, LeftAlone, Source};
use super::{Error, Span, name};
use crate::ir::{Block, Context, Dialect, Function, GlobalKind, Module};

/// The longest text that is read, in bytes. Offsets into it are kept in 32 bits.
pub const MAX_FILE_SIZE: usize = 1 << 31;

/// From this version on, LLVM reads `i8*` as `ptr`.
const ONLY_OPAQUE_POINTERS: u32 = 17;

/// How to read a module.
#[derive(Clone, Copy, Default, Debug)]
pub struct Options {
    /// The version of LLVM that will read the output. Without it, the oldest that the input allows.
    pub llvm: Option<u32>,
}

/// The text in the bytes of a file.
pub fn decode(bytes: Vec<u8>) -> Result<String, Error> {
    String::from_utf8(bytes).map_err(|error| {
        let at = error.utf8_error().valid_up_to();
        let text = String::from_utf8_lossy(&error.as_bytes()[..=at]);
        let message =
            format!("the file is not UTF-8 text: it has the byte {:#04x} here", error.as_bytes()[at]);
        Error::new(&text, at..text.len(), message)
    })
}

/// Parses a module. It checks names and the types that are written, and leaves the rest to the verifier.
pub fn read(mut text: String, options: Options) -> Result<(Module, Source), Error> {
    if text.len() > MAX_FILE_SIZE {
        return Err(Error::new("", 0..0, format!("the file is larger than {} GiB", MAX_FILE_SIZE >> 30)));
    }
    if text.starts_with('\u{feff}') {
        text.remove(0);
    }
    match parse(&text, options) {
        Ok((module, source)) => Ok((module, Source { text, ..source })),
        Err(failure) => Err(Error::new(&text, failure.span, failure.message)),
    }
}

fn parse(text: &str, options: Options) -> Parsed<(Module, Source)> {
    let typed_pointers =
        options.llvm.is_none_or(|llvm| llvm < ONLY_OPAQUE_POINTERS) && has_typed_pointers(text);
    let Outline { mut tables, headers, mut findings, use_orders } = Outline::read(text, typed_pointers)?;
    let bodies = parse_bodies(text, &tables, &headers);

    let mut functions = Vec::with_capacity(headers.len());
    let mut source = Source {
        text: String::new(),
        definitions: Vec::with_capacity(headers.len()),
        places: SecondaryMap::new(),
        left_alone: Vec::new(),
        use_orders,
    };
    let (mut line, mut counted) = (1, 0);
    for (header, (body, found)) in headers.into_iter().zip(bodies) {
        findings.absorb(found);
        match body {
            Ok((func, landmarks)) => {
                let signature = tables.cx.signature(header.global).expect("a body has a header").clone();
                source.use_orders.extend(landmarks.use_orders.clone());
                source.places[header.global] = Some(functions.len() as u32);
                source.definitions.push(Definition { header, landmarks, signature, revision: 0 });
                functions.push(func);
            }
            Err(failure) if failure.unknown => {
                let mut parser = Parser::new(text, &tables);
                source.use_orders.extend(parser.skim_body(&header)?);
                findings.absorb(parser.take_findings());
                line += text[counted..failure.span.start].matches('\n').count();
                counted = failure.span.start;
                let name = tables.cx.globals[header.global].name.to_string();
                source.left_alone.push(LeftAlone { name, line, reason: failure.message });
            }
            Err(failure) => return Err(failure),
        }
    }
    source.use_orders.sort_by_key(|span: &Span| span.start);
    take_addresses(&findings.block_addresses, &mut functions, &source, &tables.cx)?;
    for (definition, func) in source.definitions.iter_mut().zip(&functions) {
        definition.revision = func.revision();
    }
    let version = options.llvm.unwrap_or(findings.version.max(Dialect::default().version));
    tables.cx.dialect = Dialect { version, typed_pointers };
    record(findings, &mut tables.cx);
    let mut module = Module { context: tables.cx, functions };
    module.settle_permissions();
    Ok((module, source))
}

/// Whether the file writes a pointer type, and never as `ptr`. One `ptr` makes all pointers opaque.
fn has_typed_pointers(text: &str) -> bool {
    let (mut lexer, mut starred) = (Lexer::new(text), false);
    loop {
        match Token::next(&mut lexer) {
            Token::Word if lexer.slice() == "ptr" => return false,
            Token::Star => starred = true,
            Token::End | Token::Invalid => return starred,
            _ => {}
        }
    }
}

type Body = (Parsed<(Function, Landmarks)>, Findings);

/// The largest bodies go first, so that no thread is left alone with one at the end.
fn parse_bodies(text: &str, tables: &Tables, headers: &[Header]) -> Vec<Body> {
    let mut bodies: Vec<Option<Body>> = headers.iter().map(|_| None).collect();
    let mut jobs: Vec<_> = headers.iter().zip(&mut bodies).collect();
    jobs.sort_by_key(|(header, _)| Reverse(header.body.len()));
    jobs.into_iter().par_bridge().for_each_init(
        || Parser::new(text, tables),
        |parser, (header, body)| *body = Some((parser.body(header), parser.take_findings())),
    );
    bodies.into_iter().map(|body| body.expect("every body is parsed")).collect()
}

/// Marks the blocks that a `blockaddress` names.
fn take_addresses(
    addresses: &[BlockAddress],
    functions: &mut [Function],
    source: &Source,
    cx: &Context,
) -> Parsed<()> {
    let mut labels = FxHashMap::default();
    for address in addresses {
        let Some(place) = source.places[address.function] else {
            if cx.signature(address.function).is_some_and(|signature| signature.defined) {
                continue;
            }
            return address.unresolved();
        };
        let func = &mut functions[place as usize];
        let block = match name::number(&address.label) {
            Some(number) => {
                let numbered = &source.definitions[place as usize].landmarks.numbered_blocks;
                numbered.binary_search_by_key(&number, |&(number, _)| number).ok().map(|at| numbered[at].1)
            }
            None => {
                let by_name = || func.blocks().map(|block| (func.block_name(block).clone(), block)).collect();
                let named: &FxHashMap<_, Block> = labels.entry(place).or_insert_with(by_name);
                named.get(&address.label).copied()
            }
        };
        let Some(block) = block else { return address.unresolved() };
        func[block].address_taken = true;
    }
    Ok(())
}

fn record(findings: Findings, cx: &mut Context) {
    for global in findings.named_elsewhere {
        cx.globals[global].named_elsewhere = true;
    }
    for (global, ty) in findings.undeclared {
        if let (GlobalKind::Function(signature), Some((_, params, _))) =
            (&mut cx.globals[global].kind, ty.as_function())
        {
            signature.ty = ty;
            signature.params.resize(params.len(), Default::default());
        }
    }
}
