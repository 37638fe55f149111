//! The prices of one target.

use std::sync::{Arc, LazyLock};

use super::operand::{Operand, Source};
use super::price::Price;
use crate::ir::{Float, Int, Op, Type};

/// The name of each target that has a table, the architectures that it serves, and its cost file.
const TARGETS: [(&str, &str, &str); 3] = [
    ("x86-64", "x86_64 x86_64h amd64", include_str!("../../costs/x86-64.costs")),
    ("aarch64", "aarch64 aarch64_be arm64 arm64e arm64ec", include_str!("../../costs/aarch64.costs")),
    ("riscv64", "riscv64", include_str!("../../costs/riscv64.costs")),
];

#[derive(Clone)]
pub struct Table {
    /// By operator.
    pub(super) rows: Vec<Row>,
    pub(super) extras: [Price; Extra::NAMES.len()],
    pub(super) weights: Weights,
    /// The signed width of each kind of [`Immediate`].
    pub(super) immediate_bits: [u32; 2],
    /// The most that an addressing mode multiplies an index by. At 0 an index is free, whatever its stride.
    pub(super) max_scale: u64,
    pub(super) minds_operands: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Immediate {
    /// It takes no more room than a register.
    Short,
    /// It still fits in the instruction.
    Long,
}

#[derive(Clone, Copy)]
pub(super) struct Weights {
    pub size: f32,
    pub time: f32,
    pub count: f32,
    /// Of a loop without a profile.
    pub trips: f32,
}

#[derive(Clone)]
pub(super) struct Row {
    pub plain: Price,
    /// The last that matches counts.
    pub shapes: Vec<ShapePrice>,
}

/// A price for some of the instructions of one operator.
#[derive(Clone)]
pub(super) struct ShapePrice {
    pub ty: TypePattern,
    /// None, or one for each operand.
    pub operands: Vec<(SourcePattern, TypePattern)>,
    pub price: Price,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TypePattern {
    Any,
    Int(u32),
    Float(Float),
    Pointer,
    Vector,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SourcePattern {
    Any,
    /// A number that fits an immediate.
    Constant,
    Number(i128),
    /// The address of a global, or of a part of one.
    Global,
    /// By its row.
    Operator(usize),
}

/// What the back end pays for that is no instruction of the IR.
#[derive(Clone, Copy)]
pub enum Extra {
    /// From one register to another.
    Copy,
    /// These five put a value in a register.
    Constant,
    WideConstant,
    Global,
    Address,
    Condition,
    /// From a register into the flags.
    Test,
    LongImmediate,
    Index,
    /// The mask or extension that an illegal width needs.
    OddWidth,
    /// What a load saves as the operand of its only user.
    FusedLoad,
    /// To keep a value across a call.
    Keep,
    /// For a function to keep all registers for its callers.
    Preserve,
    Jump,
    Case,
    Mispredict,
}

impl Extra {
    pub(super) const NAMES: [&str; 16] = [
        "copy",
        "constant",
        "wide-constant",
        "global",
        "address",
        "condition",
        "test",
        "long-immediate",
        "index",
        "odd-width",
        "fused-load",
        "keep",
        "preserve",
        "jump",
        "case",
        "mispredict",
    ];
}

impl Table {
    /// The fewest instructions, and of those the fastest.
    pub(super) fn neutral() -> Table {
        // The size is several times the longest latency, so that time mostly breaks ties.
        let instruction = |time| Price { size: 100.0, time, count: 1.0 };
        let mut extras = [Price::FREE; Extra::NAMES.len()];
        extras[Extra::Jump as usize] = instruction(1.0);
        // About the cycles that it takes to refill a pipeline.
        extras[Extra::Mispredict as usize].time = 16.0;
        Table {
            rows: Op::names()
                .map(|name| Row { plain: instruction(latency(name)), shapes: Vec::new() })
                .collect(),
            extras,
            weights: Weights { size: 1.0, time: 1.0, count: 0.0, trips: 2.0 },
            immediate_bits: [Int::MAX_WIDTH; 2],
            max_scale: 0,
            minds_operands: false,
        }
    }

    pub(super) fn target_names() -> impl Iterator<Item = &'static str> {
        TARGETS.iter().map(|target| target.0).chain(["neutral"])
    }

    pub(super) fn named(name: &str) -> Option<Arc<Table>> {
        static TABLES: [LazyLock<Arc<Table>>; 4] = [
            LazyLock::new(|| Table::built_in(0)),
            LazyLock::new(|| Table::built_in(1)),
            LazyLock::new(|| Table::built_in(2)),
            LazyLock::new(|| Table::neutral().into()),
        ];
        Table::target_names().position(|known| known == name).map(|index| TABLES[index].clone())
    }

    pub(super) fn for_arch(arch: &str) -> Arc<Table> {
        let target = TARGETS.iter().find(|target| target.1.split(' ').any(|known| known == arch));
        Table::named(target.map_or("neutral", |target| target.0)).expect("it is listed")
    }

    fn built_in(index: usize) -> Arc<Table> {
        Table::parse(TARGETS[index].2).expect("the built-in cost files are well formed").into()
    }

    pub(super) fn plain(&self, op: Op) -> Price {
        self.rows[op.index()].plain
    }

    /// The last shape that matches, with the operands in the order in which it does.
    pub(super) fn shape(&self, op: Op, ty: Type, operands: &mut [Operand]) -> Option<&ShapePrice> {
        let fits = |shape: &ShapePrice, operands: &[Operand]| {
            shape
                .operands
                .iter()
                .zip(operands)
                .all(|(&(source, ty), &operand)| self.matches(source, operand) && ty.matches(operand.ty))
        };
        self.rows[op.index()].shapes.iter().rev().filter(|shape| shape.ty.matches(ty)).find(|shape| {
            fits(shape, operands)
                || op.commuted().is_some() && {
                    operands.swap(0, 1);
                    fits(shape, operands)
                }
        })
    }

    fn matches(&self, pattern: SourcePattern, operand: Operand) -> bool {
        match (pattern, operand.source) {
            (SourcePattern::Any, _) | (SourcePattern::Global, Source::Global) => true,
            (SourcePattern::Constant, Source::Number(_)) => self.fits(operand, Immediate::Long),
            (SourcePattern::Number(wanted), Source::Number(number)) => number.signed() == wanted,
            (SourcePattern::Operator(row), Source::Computed(op)) => op.index() == row,
            _ => false,
        }
    }

    /// Whether it is a number that fits this kind of immediate.
    pub(super) fn fits(&self, operand: Operand, kind: Immediate) -> bool {
        let bits = self.immediate_bits[kind as usize];
        operand.number().is_some_and(|number| matches!(number.signed() >> (bits - 1), 0 | -1))
    }
}

impl TypePattern {
    /// Whether it says how many registers a value fills.
    pub fn is_exact(self) -> bool {
        !matches!(self, TypePattern::Any | TypePattern::Vector)
    }

    fn matches(self, ty: Type) -> bool {
        match self {
            TypePattern::Any => true,
            _ if ty.is_vector() => self == TypePattern::Vector,
            TypePattern::Int(width) => ty.int_width() == Some(width),
            TypePattern::Float(float) => ty.float() == Some(float),
            TypePattern::Pointer => ty.is_ptr(),
            TypePattern::Vector => false,
        }
    }
}

/// Roughly, in cycles.
fn latency(name: &str) -> f32 {
    match name {
        "phi" | "bitcast" | "freeze" | "extractvalue" | "insertvalue" => 0.0,
        "select" | "umin" | "umax" | "smin" | "smax" | "abs" | "fshl" | "fshr" => 2.0,
        "mul" | "ctpop" | "ctlz" | "cttz" | "load" | "fadd" | "fsub" | "fcmp" => 3.0,
        "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "umul.with.overflow" | "smul.with.overflow" => {
            3.0
        }
        "minnum" | "maxnum" | "minimum" | "maximum" | "ucmp" | "scmp" => 3.0,
        "floor" | "ceil" | "ftrunc" | "round" | "roundeven" | "rint" | "nearbyint" => 4.0,
        "fmul" | "fma" | "fmuladd" | "bitreverse" => 4.0,
        _ if name.starts_with("vector.reduce.") => 6.0,
        "udiv" | "urem" | "fdiv" | "frem" | "sdiv" | "srem" | "sqrt" | "call" | "invoke" => 11.0,
        _ => 1.0,
    }
}
