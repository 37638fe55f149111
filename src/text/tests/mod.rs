mod edits;
mod errors;
mod syntax;

use std::borrow::Cow;

use super::{Options, Reprint, Source, print_pieces, read};
use crate::ir::{Function, Module, Value};

const DEBUG_RECORDS: &str = include_str!("../../../tests/syntax/debug-records.ll");
const DEBUG_CALLS: &str = include_str!("../../../tests/syntax/typed-debug-calls.ll");

#[track_caller]
fn module(text: &str) -> (Module, Source) {
    read(text.to_owned(), Options::default()).unwrap_or_else(|error| panic!("{error}\n{}", error.excerpt))
}

fn print(module: &Module, source: &Source) -> String {
    print_with(module, source, Reprint::Changed)
}

/// The text with each function forced through the printer.
#[track_caller]
fn reprinted(text: &str) -> String {
    let (module, source) = module(text);
    print_with(&module, &source, Reprint::All)
}

#[track_caller]
fn named(func: &Function, name: &str) -> Value {
    let mut values = func.params().iter().copied().chain(func.all_insts());
    values.find(|&value| func.name(value) == name).unwrap_or_else(|| panic!("no %{name}"))
}

#[track_caller]
fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

fn print_with(module: &Module, source: &Source, reprint: Reprint) -> String {
    print_pieces(&module.context, module.functions.iter().map(Cow::Borrowed).collect(), source, reprint)
        .concat()
}
