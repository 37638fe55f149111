//! What instructions cost.

use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::loops::Loops;
use crate::ir::{Context, Family, Function, Int, Op, Predicate};

/// An instruction costs its size, plus its time multiplied by a factor for each loop around it.
#[derive(Clone, Debug)]
pub struct CostModel {
    prices: Vec<Price>,
    loop_factor: u64,
}

#[derive(Clone, Copy, Debug)]
struct Price {
    size: u64,
    time: u64,
}

/// A fault in a cost file.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct CostError {
    pub line: usize,
    pub message: String,
}

/// A cost in the high bits and, to break ties, the distance from LLVM's canonical form in the low ones.
pub type Score = i64;

/// These limits keep the score of the largest function within 63 bits.
const MAX_PRICE: u64 = 10_000;
const MAX_LOOP_FACTOR: u64 = 16;
const MAX_LOOP_DEPTH: u32 = 3;
const TIE_BITS: u32 = 12;

/// Two scores at least this far apart differ in cost.
pub const REAL_GAIN: Score = 1 << (TIE_BITS - 1);

/// The fewest instructions, and of those the fastest.
impl Default for CostModel {
    fn default() -> CostModel {
        CostModel::from_latencies(2, |time| Price { size: 100, time })
    }
}

impl CostModel {
    /// Counts instructions and nothing else.
    pub fn size() -> CostModel {
        CostModel::from_latencies(1, |_| Price { size: 1, time: 0 })
    }

    /// Counts cycles, and spends instructions to save them.
    pub fn speed() -> CostModel {
        CostModel::from_latencies(8, |time| Price { size: 1, time: 4 * time })
    }

    /// Reads a cost file, which changes the default model line by line. `docs/costs.md` has the format.
    pub fn parse(text: &str) -> Result<CostModel, CostError> {
        let mut model = CostModel::default();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let words: Vec<&str> =
                line.split([';', '#']).next().unwrap_or_default().split_whitespace().collect();
            model.set(&words).map_err(|message| CostError { line: index + 1, message })?;
        }
        Ok(model)
    }

    /// The cost of one instruction inside `depth` loops. An overflow bit takes two.
    pub fn of(&self, op: Op, depth: u32) -> u64 {
        if let Some(checked) = op.checked() {
            return self.of(checked, depth) + self.of(Op::field(1), depth);
        }
        let Price { size, time } = self.prices[op.index()];
        size + time * self.loop_factor.pow(depth.min(MAX_LOOP_DEPTH))
    }

    /// The cost of every instruction but the hints.
    pub fn of_function(&self, func: &Function, cx: &Context) -> u64 {
        let loops = Loops::new(func, &Dominators::new(func));
        let insts = func.blocks().flat_map(|block| func.insts(block).map(move |inst| (block, inst)));
        insts
            .filter(|&(_, inst)| !effects::is_hint(func, cx, inst))
            .map(|(block, inst)| self.of(func[inst].op, loops.depth(block)))
            .sum()
    }

    /// `last` is the instruction's last operand, if that is a constant.
    pub(super) fn score(&self, op: Op, last: Option<Int>, depth: u32) -> Score {
        (self.of(op, depth) << TIE_BITS) as Score + awkwardness(op, last)
    }

    fn from_latencies(loop_factor: u64, price: impl Fn(u64) -> Price) -> CostModel {
        CostModel { prices: Op::names().map(|name| price(latency(name))).collect(), loop_factor }
    }

    fn set(&mut self, words: &[&str]) -> Result<(), String> {
        let number = |word: &str, least, most| {
            let parsed = word.parse().ok().filter(|number| (least..=most).contains(number));
            parsed.ok_or_else(|| format!("`{word}` is not a whole number from {least} to {most}"))
        };
        let (name, size, time) = match *words {
            [] => return Ok(()),
            ["loop-factor", factor] => {
                return number(factor, 1, MAX_LOOP_FACTOR).map(|n| self.loop_factor = n);
            }
            [name, size] => (name, size, "0"),
            [name, size, time] => (name, size, time),
            _ => return Err("expected `OPERATOR SIZE [TIME]` or `loop-factor N`".into()),
        };
        let price = Price { size: number(size, 0, MAX_PRICE)?, time: number(time, 0, MAX_PRICE)? };
        match Op::names().position(|known| known == name) {
            Some(row) => self.prices[row] = price,
            None if name == "*" => self.prices.fill(price),
            None => return Err(format!("there is no operator `{name}`")),
        }
        Ok(())
    }
}

/// Roughly, in cycles.
fn latency(name: &str) -> u64 {
    match name {
        "phi" | "bitcast" | "freeze" | "extractvalue" | "insertvalue" => 0,
        "select" | "umin" | "umax" | "smin" | "smax" | "abs" | "fshl" | "fshr" => 2,
        "mul" | "ctpop" | "ctlz" | "cttz" | "load" | "fadd" | "fsub" | "fcmp" => 3,
        "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" | "umul.with.overflow" | "smul.with.overflow" => 3,
        "minnum" | "maxnum" | "minimum" | "maximum" | "ucmp" | "scmp" => 3,
        "floor" | "ceil" | "ftrunc" | "round" | "roundeven" | "rint" | "nearbyint" => 4,
        "fmul" | "fma" | "fmuladd" | "bitreverse" => 4,
        _ if name.starts_with("vector.reduce.") => 6,
        "udiv" | "urem" | "fdiv" | "frem" | "sdiv" | "srem" | "sqrt" | "call" | "invoke" => 11,
        _ => 1,
    }
}

/// How far an instruction is from the form that LLVM's later passes expect.
fn awkwardness(op: Op, last: Option<Int>) -> Score {
    use Predicate::*;
    let at_sign =
        |bound: Int| bound == Int::signed_min(bound.width()) || bound == Int::signed_max(bound.width());
    match (op, last) {
        (Op::ICmp(Eq | Ne), bound) => bound.is_some_and(|bound| !bound.is_zero()).into(),
        (Op::ICmp(Ule | Uge | Sle | Sge), Some(_)) => 5,
        (Op::ICmp(Ult | Ugt), Some(bound)) if at_sign(bound) => 4,
        (Op::ICmp(predicate), _) => 2 + Score::from(predicate.is_signed()),
        (Op::SDiv | Op::SRem, _) => 2,
        (Op::Sub, Some(_)) | (Op::SExt | Op::AShr | Op::SIToFP | Op::FShr, _) => 1,
        (Op::Mul | Op::UDiv | Op::URem, Some(factor)) if factor.is_power_of_two() => 1,
        _ => (op.family() == Family::Select).into(),
    }
}
