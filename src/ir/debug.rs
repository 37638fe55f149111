//! Debug records: where a variable of the source program is, or what it holds.

use std::iter::successors;
use std::ops::Range;

use compact_str::format_compact;
use smallvec::{SmallVec, smallvec};

use super::{Context, Text, Value};

/// A `#dbg_…` record or a call of `llvm.dbg.…`. It hangs on the instruction that follows it.
///
/// Its values are not uses. `Function::survivor` says what each stands for when it is printed.
#[derive(Clone, PartialEq, Debug)]
pub struct DebugRecord {
    pub kind: DebugKind,
    pub form: DebugForm,
    pub arguments: Vec<DebugArgument>,
    /// The values in `arguments`, in their order.
    pub values: SmallVec<[Value; 4]>,
    /// As spelled: the last argument of a record, or all that follows the arguments of a call.
    pub location: Text,
    /// Whether the values of the first argument no longer tell what the variable holds here.
    pub is_lost: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugKind {
    Value,
    Declare,
    DeclareValue,
    Addr,
    Assign,
    Label,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugForm {
    Record,
    Call { tail: bool },
}

#[derive(Clone, PartialEq, Debug)]
pub enum DebugArgument {
    Value,
    /// A `!DIArgList` of so many values.
    List(usize),
    /// Metadata, as spelled.
    Node(Text),
}

/// The size of a variable or type in the debug info.
#[derive(Clone, Copy, Debug)]
pub enum DebugSize {
    Bits(u64),
    /// That of the node with this number.
    SameAs(u32),
}

/// Bounds the chain of typedefs and qualifiers, which damaged input can make a cycle. So it need only be
/// longer than any that people write.
const MAX_TYPE_CHAIN: usize = 64;

impl DebugKind {
    const NAMES: [(DebugKind, &str); 6] = [
        (DebugKind::Value, "value"),
        (DebugKind::Declare, "declare"),
        (DebugKind::DeclareValue, "declare_value"),
        (DebugKind::Addr, "addr"),
        (DebugKind::Assign, "assign"),
        (DebugKind::Label, "label"),
    ];

    /// What follows `#dbg_` or `llvm.dbg.`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<DebugKind> {
        Self::NAMES.iter().find(|&&(_, found)| found == name).map(|&(kind, _)| kind)
    }
}

impl DebugRecord {
    /// The address at which this record says that its variable lives.
    pub fn slot(&self) -> Option<Value> {
        match (self.kind, &self.arguments[..]) {
            (DebugKind::Declare | DebugKind::Addr, [DebugArgument::Value, ..])
            | (DebugKind::Assign, [.., DebugArgument::Value, _]) => self.values.last().copied(),
            _ => None,
        }
    }

    /// A record saying that the [slot](Self::slot), or these bits of it, now holds `value`.
    /// There is none where that is no part of the variable, or a part too intricate to name.
    pub fn with_value(&self, cx: &Context, value: Value, bits: Option<Range<u64>>) -> Option<DebugRecord> {
        let variable = self.node(1)?;
        if self.kind == DebugKind::Assign && !self.operations(5)?.is_empty() {
            return None;
        }
        let expression = match (self.operations(2)?, bits) {
            ("" | "DW_OP_deref", None) => self.node(2)?.clone(),
            (operations, None) => fragment(operations).and(self.node(2))?.clone(),
            (operations, Some(bits)) => {
                let held =
                    if operations.is_empty() { 0..size_of(cx, variable)? } else { fragment(operations)? };
                let (offset, size) = (held.start.checked_add(bits.start)?, bits.end - bits.start);
                if size == 0 || offset.checked_add(size)? > held.end {
                    return None;
                } else if size == held.end - held.start {
                    self.node(2)?.clone()
                } else {
                    format_compact!("!DIExpression(DW_OP_LLVM_fragment, {offset}, {size})")
                }
            }
        };
        Some(DebugRecord {
            kind: DebugKind::Value,
            form: self.form,
            arguments: vec![
                DebugArgument::Value,
                DebugArgument::Node(variable.clone()),
                DebugArgument::Node(expression),
            ],
            values: smallvec![value],
            location: self.location.clone(),
            is_lost: false,
        })
    }

    fn node(&self, index: usize) -> Option<&Text> {
        if let DebugArgument::Node(text) = self.arguments.get(index)? { Some(text) } else { None }
    }

    /// What is in the brackets of the `!DIExpression` at `index`.
    pub(super) fn operations(&self, index: usize) -> Option<&str> {
        Some(self.node(index)?.strip_prefix("!DIExpression(")?.strip_suffix(')')?.trim())
    }
}

/// The bits of the variable that an expression names, if it does nothing else.
fn fragment(operations: &str) -> Option<Range<u64>> {
    let (offset, size) = operations.strip_prefix("DW_OP_LLVM_fragment,")?.split_once(',')?;
    let offset: u64 = offset.trim().parse().ok()?;
    Some(offset..offset.checked_add(size.trim().parse().ok()?)?)
}

fn size_of(cx: &Context, variable: &str) -> Option<u64> {
    let first = cx.debug_sizes.get(&variable.strip_prefix('!')?.parse().ok()?);
    let chain = successors(first, |size| match size {
        DebugSize::SameAs(node) => cx.debug_sizes.get(node),
        DebugSize::Bits(_) => None,
    });
    if let DebugSize::Bits(bits) = chain.take(MAX_TYPE_CHAIN).last()? { Some(*bits) } else { None }
}
