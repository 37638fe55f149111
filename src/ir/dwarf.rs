//! Puts computations in place of the values that the `!DIExpression` of a debug record reads.

use std::ops::Range;

use compact_str::{CompactStringExt, ToCompactString, format_compact};
use smallvec::SmallVec;

use super::{DebugArgument, DebugKind, DebugRecord, Text, Value};

/// The most words in an expression. It bounds the debug info, which repeats one for each range of code.
/// LLVM gives up salvaging at the same length.
const MAX_WORDS: usize = 128;

const ARGUMENT: &str = "DW_OP_LLVM_arg";
const STACK_VALUE: &str = "DW_OP_stack_value";

/// A word of a program for DWARF's stack machine.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum DebugWord {
    /// Pushes this value.
    Value(Value),
    /// What follows `DW_OP_`.
    Operator(&'static str),
    /// The operand of the operator before it.
    Number(u64),
}

/// An argument of a record that holds values, and has an expression to go with them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugOperand {
    /// What the variable holds.
    Contents,
    /// Where it lives.
    Address,
}

impl DebugRecord {
    /// Where in `values` those of an operand are, if the record has it.
    pub fn span_of(&self, operand: DebugOperand) -> Option<Range<usize>> {
        let count = |argument: &DebugArgument| match *argument {
            DebugArgument::Value => 1,
            DebugArgument::List(len) => len,
            DebugArgument::Node(_) => 0,
        };
        let (argument, _) = self.arguments_of(operand)?;
        let len = count(self.arguments.get(argument)?);
        let start = self.arguments[..argument].iter().map(count).sum();
        Some(start..start + len)
    }

    /// This record with one program for each value of an operand, if its expression can take them.
    /// Each program starts with a value.
    pub fn computed_by(&self, operand: DebugOperand, programs: &[Vec<DebugWord>]) -> Option<DebugRecord> {
        let (argument, expression) = self.arguments_of(operand)?;
        let mut old: Vec<&str> = self.operations(expression)?.split_terminator(',').map(str::trim).collect();
        // These speak of the register or the variable that the value is, not of its bits.
        if old.iter().any(|word| word.ends_with("entry_value") || word.ends_with("implicit_pointer")) {
            return None;
        }
        let fragment = old.iter().position(|&word| word == "DW_OP_LLVM_fragment").unwrap_or(old.len());
        let fragment = old.split_off(fragment);
        let is_memory = operand == DebugOperand::Address || old.last() == Some(&"DW_OP_deref");
        if !is_memory && old.last() != Some(&STACK_VALUE) {
            old.push(STACK_VALUE);
        }
        if !old.contains(&ARGUMENT) {
            old.splice(..0, [ARGUMENT, "0"]);
        }
        let (mut words, values) = substitute(&old, programs)?;
        let is_list = words.iter().rposition(|word| word == ARGUMENT)? > 0;
        if !is_list {
            words.drain(..2);
        }
        if words.len() > MAX_WORDS || is_list && (is_memory || self.kind != DebugKind::Value) {
            return None;
        }
        words.extend(fragment.into_iter().map(Text::from));
        let (mut record, span) = (self.clone(), self.span_of(operand)?);
        record.arguments[argument] =
            if is_list { DebugArgument::List(values.len()) } else { DebugArgument::Value };
        record.arguments[expression] =
            DebugArgument::Node(format_compact!("!DIExpression({})", words.join_compact(", ")));
        record.values = [&self.values[..span.start], &values, &self.values[span.end..]].concat().into();
        Some(record)
    }

    /// The argument that holds an operand, and the one that holds its expression.
    fn arguments_of(&self, operand: DebugOperand) -> Option<(usize, usize)> {
        match (operand, self.kind) {
            (DebugOperand::Contents, DebugKind::Value | DebugKind::Assign)
            | (DebugOperand::Address, DebugKind::Declare | DebugKind::Addr) => Some((0, 2)),
            (DebugOperand::Address, DebugKind::Assign) => Some((4, 5)),
            _ => None,
        }
    }
}

/// An expression with each argument replaced by its program, and the arguments that it then has.
fn substitute(old: &[&str], programs: &[Vec<DebugWord>]) -> Option<(Vec<Text>, SmallVec<[Value; 4]>)> {
    let (mut words, mut values) = (Vec::new(), SmallVec::new());
    let mut old = old.iter();
    while let Some(&word) = old.next() {
        if word != ARGUMENT {
            words.push(word.into());
            continue;
        }
        for &word in programs.get(old.next()?.parse::<usize>().ok()?)? {
            match word {
                DebugWord::Operator(name) => words.push(format_compact!("DW_OP_{name}")),
                DebugWord::Number(number) => words.push(number.to_compact_string()),
                DebugWord::Value(value) => {
                    let index = values.iter().position(|&known| known == value).unwrap_or(values.len());
                    if index == values.len() {
                        values.push(value);
                    }
                    words.extend([ARGUMENT.into(), index.to_compact_string()]);
                }
            }
        }
    }
    Some((words, values))
}
