//! Minimal functions, grouped by their shape, with the places where they occur.

use std::cmp::Reverse;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use crate::ir::{Function, Op, Type};
use crate::lab::cut::outcome::Code;
use crate::lab::names::label;

#[derive(Clone)]
pub(super) struct Occurrence {
    pub(super) file: String,
    pub(super) short: String,
    pub(super) function: String,
    /// In the source program, as `file:line`.
    pub(super) line: Option<String>,
    /// Whether the improvement lies among the operands of this site, where another site may count it.
    pub(super) is_indirect: bool,
}

/// Minimal functions that differ only in types, flags and constants.
#[derive(Serialize)]
pub struct Shape {
    /// The instructions saved at all of its sites together.
    pub score: usize,
    /// The same in bytes of machine code, if that was generated.
    pub bytes: Option<u64>,
    pub frequency: usize,
    #[serde(flatten)]
    pub example: Reproducer,
    /// The most frequent first.
    pub places: Vec<Place>,
}

#[derive(Serialize)]
pub struct Reproducer {
    /// In instructions.
    pub saving: usize,
    /// The definitions of `@src` and `@tgt`.
    pub src: String,
    pub tgt: String,
    /// What `opt -O2` makes of `@src`.
    pub llvm: String,
    /// What the validator showed.
    pub validation: String,
    pub machine: Option<MachineCode>,
    #[serde(skip)]
    pub(super) target: String,
}

/// The machine code of an example's forms.
#[derive(Serialize)]
pub struct MachineCode {
    pub llvm: Code,
    pub tgt: Code,
    /// Against `opt`'s result or `@src` itself, whichever is shorter.
    pub bytes_saved: i64,
    pub instructions_saved: i64,
}

#[derive(Serialize)]
pub struct Place {
    pub file: String,
    #[serde(skip)]
    pub short: String,
    pub function: String,
    pub count: usize,
    /// In the source program, as `file:line`.
    pub lines: Vec<String>,
}

/// One minimal function, validated.
pub(super) struct Variant {
    pub(super) skeleton: Skeleton,
    pub(super) example: Reproducer,
    pub(super) is_refuted: bool,
    pub(super) sites: Vec<Occurrence>,
}

/// Each instruction's operator, and which earlier-seen value each of its operands is, if no constant.
pub(super) type Skeleton = Vec<(Op, Vec<Option<usize>>)>;

impl MachineCode {
    /// From the code of the cut, of `opt`'s result and of eqopt's.
    pub(super) fn new(forms: &[Option<Code>; 3]) -> Option<MachineCode> {
        let [Some(src), Some(llvm), Some(tgt)] = forms.clone() else { return None };
        let bytes_saved = src.bytes.min(llvm.bytes) as i64 - tgt.bytes as i64;
        let instructions_saved = src.instructions.min(llvm.instructions) as i64 - tgt.instructions as i64;
        Some(MachineCode { llvm, tgt, bytes_saved, instructions_saved })
    }

    pub(super) fn is_longer(&self) -> bool {
        self.bytes_saved < 0 || self.instructions_saved < 0
    }
}

impl Reproducer {
    /// In how many of bytes and instructions its machine code is shorter. A gain in bytes alone may be
    /// luck in the choice of registers.
    pub(super) fn merit(&self) -> usize {
        let Some(machine) = &self.machine else { return 0 };
        usize::from(machine.bytes_saved > 0) + usize::from(machine.instructions_saved > 0)
    }
}

pub(super) fn skeleton(func: &Function) -> Skeleton {
    let mut seen = IndexSet::new();
    let insts = func.all_insts().map(|inst| {
        seen.insert(inst);
        let op = if let Op::Gep(_) = func[inst].op { Op::Gep(Type::void()) } else { func[inst].op };
        let number = |&operand| func.constant(operand).is_none().then(|| seen.insert_full(operand).0);
        (op, func.operands(inst).iter().map(number).collect())
    });
    insts.collect()
}

impl Shape {
    pub(super) fn new(mut variants: Vec<Variant>) -> Shape {
        variants.sort_by_key(|variant| Reverse((variant.example.merit(), variant.sites.len())));
        // An indirect site counts only in a function that has no other, so the direct ones come first.
        let mut sites = Vec::new();
        for is_indirect in [false, true] {
            for variant in &variants {
                let own = variant.sites.iter().filter(|site| site.is_indirect == is_indirect);
                sites.extend(own.map(|site| (site, &variant.example)));
            }
        }
        let (mut places, mut score, mut bytes) = (IndexMap::new(), 0, None);
        for (Occurrence { file, short, function, line, is_indirect }, example) in sites {
            let place = places.entry((file, function)).or_insert_with(|| Place {
                file: file.clone(),
                short: short.clone(),
                function: function.clone(),
                count: 0,
                lines: Vec::new(),
            });
            if !is_indirect || place.count == 0 {
                place.count += 1;
                place.lines.extend(line.clone().filter(|line| !place.lines.contains(line)));
                score += example.saving;
                if let Some(machine) = &example.machine {
                    *bytes.get_or_insert(0) += machine.bytes_saved.unsigned_abs();
                }
            }
        }
        let mut places: Vec<_> = places.into_values().collect();
        places.sort_by(|a, b| (b.count, &a.file, &a.function).cmp(&(a.count, &b.file, &b.function)));
        let frequency = places.iter().map(|place| place.count).sum();
        Shape { score, bytes, frequency, example: variants.swap_remove(0).example, places }
    }
}

impl Place {
    pub(super) fn label(&self) -> String {
        label(&self.function)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} in {} of {}", self.count, self.label(), self.short)?;
        self.lines.iter().try_for_each(|line| write!(f, ", {line}"))
    }
}
