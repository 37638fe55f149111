//! How far eqopt is behind the teacher, and what keeps it there.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::Module;
use crate::analysis::effects::is_hint;
use crate::ir::{Family, Function, Op};

/// Why a gap stays. The later ones were met further on the way to a rule.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Obstacle {
    Memory,
    ControlFlow,
    Calls,
    Structure,
    Context,
    Time,
    Language,
    Gain,
    Proof,
}

/// The instructions of a function, by what kind of knowledge would remove them.
#[derive(Clone, Copy, Default)]
pub struct InstructionCounts {
    pub total: usize,
    /// For each obstacle before `Context`.
    kinds: [usize; 4],
}

/// By how many instructions eqopt's results are longer than the teacher's, and in how many functions.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Gap {
    pub instructions: usize,
    pub functions: usize,
}

#[derive(Default, Serialize)]
pub struct Gaps {
    /// Without the learned rules, and with them.
    pub before: Gap,
    pub after: Gap,
    pub rest: BTreeMap<Obstacle, Gap>,
}

impl Obstacle {
    pub fn words(self) -> &'static str {
        match self {
            Obstacle::Memory => "memory",
            Obstacle::ControlFlow => "control flow",
            Obstacle::Calls => "calls",
            Obstacle::Structure => "lanes, fields and addresses",
            Obstacle::Context => "what holds around the term",
            Obstacle::Time => "no time",
            Obstacle::Language => "no rule can say it",
            Obstacle::Gain => "eqopt's costs or checks refuse it",
            Obstacle::Proof => "no proof",
        }
    }
}

impl InstructionCounts {
    pub fn of(module: &Module, func: &Function) -> InstructionCounts {
        let mut counts = InstructionCounts::default();
        for inst in func.all_insts().filter(|&inst| !is_hint(func, &module.ir.context, inst)) {
            counts.total += 1;
            let kind = match (func[inst].op, func[inst].op.family()) {
                (Op::Call, _) => Obstacle::Calls,
                (_, Family::Effect) => Obstacle::Memory,
                (_, Family::Phi | Family::Terminator) => Obstacle::ControlFlow,
                (_, Family::Structure | Family::Reduction) => Obstacle::Structure,
                _ => continue,
            };
            counts.kinds[kind as usize] += 1;
        }
        counts
    }

    /// The first kind of instruction of which the teacher leaves fewer.
    pub fn obstacle(self, teacher: InstructionCounts) -> Obstacle {
        let kinds = [Obstacle::Memory, Obstacle::ControlFlow, Obstacle::Calls, Obstacle::Structure];
        let excess = kinds.into_iter().find(|&kind| self.kinds[kind as usize] > teacher.kinds[kind as usize]);
        excess.unwrap_or(Obstacle::Context)
    }
}

impl Gap {
    pub fn add(&mut self, instructions: usize) {
        self.instructions += instructions;
        self.functions += usize::from(instructions > 0);
    }
}
