//! A few instructions of a function, made into a function of their own.
//!
//! What they read from outside becomes a parameter, and what outside reads of them is passed to
//! `@use`. Control flow is kept only around phis and the branches that are part of the cut.

pub mod outcome;
pub mod shrink;
mod writer;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use crate::Module;
use crate::analysis::dominators::Dominators;
use crate::ir::{Function, Op, Value};

/// What a cut may call. The effects differ, so that no optimizer merges the blocks that they mark.
const DECLARATIONS: [&str; 7] = [
    "void @use(...)",
    "i1 @choose(i8)",
    "i8 @choose.many(i8)",
    "void @effect.a()",
    "void @effect.b()",
    "void @effect.c()",
    "void @effect.d()",
];
const EFFECTS: [&str; 4] = ["effect.a", "effect.b", "effect.c", "effect.d"];

#[derive(Clone)]
pub struct Cut {
    /// The values that are used outside, and the conditional branches that stay.
    pub anchors: IndexSet<Value>,
    /// The instructions that may compute the anchors.
    pub inside: FxHashSet<Value>,
}

/// Whether an instruction can be inside a cut.
pub fn can_hold(func: &Function, value: Value) -> bool {
    let op = func[value].op;
    func.is_placed(value) && (op.is_pure() || op == Op::Phi && func.operands(value).len() <= EFFECTS.len())
}

/// At most `count` instructions that pass `test`, breadth first from `starts` through operands.
pub fn nearest(
    func: &Function,
    starts: &[Value],
    count: usize,
    test: fn(&Function, Value) -> bool,
) -> IndexSet<Value> {
    let mut found: IndexSet<_> = starts.iter().copied().filter(|&value| test(func, value)).collect();
    let mut next = 0;
    while let Some(&value) = found.get_index(next)
        && found.len() < count
    {
        found.extend(func.operands(value).iter().filter(|&&operand| test(func, operand)));
        next += 1;
    }
    found.truncate(count);
    found
}

/// Leaves out what a cut adds to hold itself together: plain jumps, returns, and calls without a result.
pub fn size(func: &Function) -> usize {
    let is_frame = |inst: Value| match func[inst].op {
        Op::Br => func.operands(inst).is_empty(),
        Op::Call => func[inst].ty.is_void(),
        op => op == Op::Ret,
    };
    func.all_insts().filter(|&inst| !is_frame(inst)).count()
}

pub fn read(target: &str, definition: &str) -> Option<Module> {
    let module = Module::read(module_text(target, definition));
    module.inspect_err(|error| log::warn!("a cut is not valid: {error}\n{definition}")).ok()
}

/// A module of these definitions, with the declarations that they need.
pub fn module_text(target: &str, definitions: &str) -> String {
    let mut declarations = String::new();
    for declared in DECLARATIONS {
        if declared.split_inclusive([' ', '(']).nth(1).is_some_and(|callee| definitions.contains(callee)) {
            declarations += &format!("declare {declared}\n");
        }
    }
    let parts = [target, definitions, &declarations].into_iter().filter(|part| !part.is_empty());
    parts.map(|part| format!("{}\n", part.trim())).collect::<Vec<_>>().join("\n")
}

impl Cut {
    /// The cut that a function made by [`Cut::write`] stands for.
    pub fn whole(func: &Function) -> Cut {
        let inside: FxHashSet<_> = func.all_insts().filter(|&inst| can_hold(func, inst)).collect();
        let anchors = func.all_insts().filter_map(|inst| match (func[inst].op, func.operands(inst)) {
            (Op::Br, &[condition]) if func[condition].op != Op::Call => Some(inst),
            (Op::Ret | Op::Call, &[value, ..]) if inside.contains(&value) => Some(value),
            _ => None,
        });
        Cut { anchors: anchors.collect(), inside }
    }

    /// The anchors, and all inside that they need, in the order of the function.
    pub fn members(&self, func: &Function, dom: &Dominators) -> Vec<Value> {
        let mut members = self.anchors.clone();
        let mut next = 0;
        while let Some(&member) = members.get_index(next) {
            members.extend(func.operands(member).iter().filter(|operand| self.inside.contains(operand)));
            next += 1;
        }
        let rank = |value| func.block_of(value).map(|block| dom.rank(block));
        members.sort_by(|&a, &b| {
            rank(a).cmp(&rank(b)).then_with(|| func.precedes(b, a).cmp(&func.precedes(a, b)))
        });
        members.into_iter().collect()
    }
}
