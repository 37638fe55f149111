//! What code costs on a target: its size, and its time as often as it runs.
//!
//! Extraction and the graph passes all ask one [`Model`], so they cannot disagree. `docs/costs.md` is the manual.

mod file;
mod operand;
mod price;
mod pricing;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub use self::operand::Operand;
pub use self::price::Price;
use self::table::Weights;
pub use self::table::{Extra, Table};
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::frequency::Frequencies;
use crate::ir::{Context, Function, Global, Op};

/// No single price weighs more, which keeps the sum over the largest function within 63 bits.
const MAX_COST: f32 = u32::MAX as f32;
/// How much less time weighs for [`Goal::Small`]. An instruction that runs once usually weighs as much as
/// four bytes, and then as one.
const SMALL_DISCOUNT: f32 = 4.0;
/// How much more it weighs for [`Goal::Speed`], which is the same step the other way. A cycle is then also
/// worth at least so many instructions.
const SPEED_PREMIUM: f32 = SMALL_DISCOUNT;
/// The fewest trips of a loop for [`Goal::Speed`], so that its body outweighs the code around it.
const SPEED_TRIPS: f32 = 8.0;

/// How much time weighs beside size.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Goal {
    Size,
    Small,
    Both,
    Speed,
}

/// What the user has asked for. The module and the function decide the rest.
#[derive(Clone, Default)]
pub struct Preference {
    pub table: Option<Arc<Table>>,
    pub goal: Option<Goal>,
}

/// The costs of one function.
#[derive(Clone)]
pub struct Model {
    table: Arc<Table>,
    weights: Weights,
}

impl Preference {
    pub fn model(&self, cx: &Context, function: Global) -> Model {
        let goal = match self.goal {
            Some(goal) => goal,
            None if cx.has_attribute(function, "minsize") => Goal::Size,
            None if cx.has_attribute(function, "optsize") => Goal::Small,
            None => Goal::Both,
        };
        Model::new(self.table.clone().unwrap_or_else(|| Table::for_arch(&cx.target.arch)), goal)
    }

    /// The model of a function of which nothing is known.
    pub fn general_model(&self) -> Model {
        Model::new(self.table.clone().unwrap_or_else(|| Table::for_arch("")), self.goal.unwrap_or(Goal::Both))
    }
}

impl Model {
    fn new(table: Arc<Table>, goal: Goal) -> Model {
        let usual = table.weights;
        let weights = match goal {
            Goal::Size => Weights { time: 0.0, ..usual },
            Goal::Small => Weights { time: usual.time / SMALL_DISCOUNT, ..usual },
            Goal::Both => usual,
            Goal::Speed => {
                let instruction = table.plain(Op::Add).size * usual.size;
                Weights {
                    time: SPEED_PREMIUM * usual.time.max(instruction),
                    trips: usual.trips.max(SPEED_TRIPS),
                    ..usual
                }
            }
        };
        Model { table, weights }
    }

    /// What paying `price` costs in a block that runs so often. It is negative for a saving.
    pub fn weigh(&self, price: Price, frequency: f32) -> f32 {
        let Weights { size, time, count, .. } = self.weights;
        price.size * size + price.count * count + price.time * time * frequency
    }

    /// The same as a whole number. Time never rounds to nothing.
    pub fn cost(&self, price: Price, frequency: f32) -> u64 {
        // The margin absorbs the rounding of frequencies that should add up to a whole.
        (self.weigh(price, frequency) - 0.01).ceil().clamp(0.0, MAX_COST) as u64
    }

    /// The price of an operator, whatever its types and operands.
    pub fn plain(&self, op: Op) -> Price {
        match op.checked() {
            Some(checked) => self.table.plain(checked) + self.table.plain(Op::field(1)),
            None => self.table.plain(op),
        }
    }

    pub fn extra(&self, extra: Extra) -> Price {
        self.table.extras[extra as usize]
    }

    pub fn minds_time(&self) -> bool {
        self.weights.time > 0.0
    }

    /// Whether a price depends on more than the operator.
    pub fn minds_operands(&self) -> bool {
        self.table.minds_operands
    }

    /// Whether the table describes a machine with registers, as one does that prices a copy between them.
    pub fn knows_registers(&self) -> bool {
        self.extra(Extra::Copy) != Price::FREE
    }

    #[inline]
    pub fn frequencies<'f>(
        &self,
        flow: &'f Flow,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
    ) -> &'f Frequencies {
        flow.frequencies(func, cx, dom, self.weights.trips)
    }

    pub fn of_function(&self, func: &Function, cx: &Context) -> u64 {
        let flow = Flow::of(func);
        let frequencies = self.frequencies(&flow, func, cx, &Dominators::new(func));
        let insts = func.blocks().flat_map(|block| func.insts(block).map(move |inst| (block, inst)));
        insts.map(|(block, inst)| self.cost(self.of(func, cx, inst), frequencies.of(func, block))).sum()
    }
}
