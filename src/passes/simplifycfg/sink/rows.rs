//! Finds the rows that may sink.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::cost::Model;
use crate::edit::Row;
use crate::ir::{Block, Context, Function, Value};
use crate::passes::simplifycfg::likeness::{are_alike, may_vary};

pub struct RowSearch<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub model: &'a Model,
    pub blocks: &'a [Block],
    /// The rows of differing values that are needed after the join, and how often.
    pub wanted: IndexMap<Row, usize, FxBuildHasher>,
}

impl RowSearch<'_> {
    pub fn want(&mut self, row: Row) {
        if !is_uniform(&row) {
            *self.wanted.entry(row).or_default() += 1;
        }
    }

    pub fn want_operands(&mut self, row: &[Value]) {
        for index in 0..self.func.operands(row[0]).len() {
            self.want(column(self.func, row, index));
        }
    }

    /// A wanted row of passive instructions that can sink for at most this many new phis.
    pub fn passive_row(&self, max_phis: usize) -> Option<Row> {
        let func = self.func;
        let is_fit = |row: &&Row| {
            let operands = (0..func.operands(row[0]).len()).map(|index| column(func, row, index));
            is_passive(func, row[0])
                && self.may_sink(row)
                && operands.filter(|row| !is_uniform(row) && !self.wanted.contains_key(row)).count()
                    <= max_phis
        };
        self.wanted.keys().find(is_fit).cloned()
    }

    /// Whether one instruction after the join can stand for the row, given that all its uses are there.
    pub fn may_sink(&self, row: &Row) -> bool {
        let (func, cx) = (self.func, self.cx);
        let uses = self.wanted.get(row).copied().unwrap_or(0);
        let fits = |(&inst, &block): (&Value, &Block)| {
            func.block_of(inst) == Some(block)
                && func.use_count(inst) == uses
                && (inst == row[0] || are_alike(func, cx, row[0], inst))
        };
        let may_join = |index: usize| {
            is_uniform(&column(func, row, index))
                || row.iter().all(|&inst| may_vary(func, cx, self.model, inst, index))
        };
        !func[row[0]].op.is_pad()
            && row.iter().zip(self.blocks).all(fits)
            && (0..func.operands(row[0]).len()).all(may_join)
    }
}

/// The operand at `index` of each instruction of a row.
pub fn column(func: &Function, row: &[Value], index: usize) -> Row {
    row.iter().map(|&inst| func.operands(inst)[index]).collect()
}

pub fn is_uniform(row: &[Value]) -> bool {
    row.iter().all(|&value| value == row[0])
}

/// Whether an instruction may stay behind while an earlier one sinks past it.
pub fn is_passive(func: &Function, inst: Value) -> bool {
    func[inst].op.is_pure() && !func[inst].op.is_division()
}
