//! What sinking some rows saves, and what the phis and jumps for it cost.

use smallvec::SmallVec;

use super::rows::{column, is_uniform};
use crate::cost::{Extra, Operand, Price};
use crate::edit::{Arrivals, Row};
use crate::ir::{Block, Family, Op, Value};
use crate::passes::simplifycfg::sweep::Sweep;

/// The share of the phis for arguments that need no second copy. Only the register allocator can tell which,
/// so the odds are even.
const ARGUMENT_COALESCED: f32 = 0.5;
/// No block counts as hotter. The back end copies a short tail back where that saves a hot jump.
const MAX_FREQUENCY: f32 = 2.0;

/// Where the sunk instructions go.
#[derive(Clone, Copy)]
pub enum Join<'a> {
    /// Into the block that all of them, and no others, jump to.
    Existing(&'a Arrivals),
    /// Into a new block before the one that they jump to.
    Split(&'a Arrivals),
    /// Into a new block that leaves the function for them.
    Exit,
}

/// Prices whose times are for one call of the function.
pub struct Account<'s> {
    sweep: &'s Sweep<'s>,
    blocks: &'s [Block],
    frequencies: SmallVec<[f32; 4]>,
    /// What is saved by the join itself, and by the first `counted` rows.
    saving: Price,
    counted: usize,
    /// What those rows pay on top if these operands of theirs stay behind, as a load does that was fused.
    partings: Vec<(Row, Price)>,
    is_dead_end: bool,
}

impl<'s> Account<'s> {
    /// `wanted` are the rows that the blocks hand on as they stand.
    pub fn open(sweep: &'s Sweep, blocks: &'s [Block], join: Join, wanted: &[Row]) -> Account<'s> {
        let (func, model) = (&*sweep.func, sweep.model);
        let frequencies = blocks.iter().map(|&block| sweep.frequency(block).min(MAX_FREQUENCY)).collect();
        let exit = func[func.terminator(blocks[0])].op;
        let mut account = Account {
            sweep,
            blocks,
            frequencies,
            saving: Price::FREE,
            counted: 0,
            partings: Vec::new(),
            is_dead_end: exit == Op::Unreachable,
        };
        let total: f32 = account.frequencies.iter().sum();
        let jumping = total - account.frequencies.iter().copied().fold(0.0, f32::max);
        let phis: Price = wanted.iter().map(|row| account.phi(row)).sum();
        let new_phis = model.plain(Op::Phi).run(total) * wanted.len() as f32;
        account.saving = match join {
            Join::Existing(_) => phis,
            // Those that do not fall into the new block now jump twice, or it keeps another from falling through.
            Join::Split(_) => phis - new_phis - model.extra(Extra::Jump).run(jumping),
            Join::Exit => {
                let exits = model.plain(exit).run(0.0) * (blocks.len() - 1) as f32;
                phis - new_phis + exits - model.jumps(blocks.len(), jumping)
            }
        };
        account
    }

    /// `left` is the number of instructions that stay in each block.
    pub fn gain<'r>(&mut self, rows: &[Row], wanted: impl Iterator<Item = &'r Row>, left: &[usize]) -> f32 {
        let (func, model) = (&*self.sweep.func, self.sweep.model);
        for row in &rows[std::mem::replace(&mut self.counted, rows.len())..] {
            self.count(row);
        }
        let (mut saving, mut is_bare) =
            (self.saving, SmallVec::<[bool; 4]>::from_iter(left.iter().map(|&left| left == 0)));
        for row in wanted {
            let parting = self.partings.iter().filter(|parting| parting.0 == *row).map(|parting| parting.1);
            saving = saving - self.phi(row) - parting.sum();
            for (is_bare, &value) in is_bare.iter_mut().zip(row) {
                if func.constant(value).is_some() && model.knows_registers() {
                    *is_bare = false;
                } else if func.constant(value).is_some() && self.is_dead_end {
                    // It would be set up before the branch, on the path that does not fail.
                    return 0.0;
                }
            }
        }
        // The branch into a block that is left empty goes straight to the join.
        let bypassed = self.frequencies.iter().zip(is_bare).filter(|block| block.1);
        model.weigh(saving + bypassed.map(|(&often, _)| model.extra(Extra::Jump).run(often / 2.0)).sum(), 1.0)
    }

    fn phi(&self, row: &[Value]) -> Price {
        let (func, model) = (&*self.sweep.func, self.sweep.model);
        let edges = row.iter().zip(self.blocks).zip(&self.frequencies);
        let copies = edges.map(|((&value, &from), &often)| model.on_edge_from(func, value, from).run(often));
        model.plain(Op::Phi).run(self.frequencies.iter().sum()) + copies.sum()
    }

    /// Adds what one instruction saves over those of the row.
    fn count(&mut self, row: &[Value]) {
        let Sweep { ref func, cx, model, .. } = *self.sweep;
        let (operands, total) = (func.operands(row[0]), self.frequencies.iter().sum());
        let before =
            row.iter().zip(&self.frequencies).map(|(&inst, &often)| self.sweep.price(inst).run(often));
        // What is alike in all the blocks may sink too, and then is as it was.
        let (mut alike, mut phis) = (SmallVec::<[Row; 2]>::new(), Row::new());
        for column in (0..operands.len()).map(|index| column(func, row, index)).filter(|it| !is_uniform(it)) {
            if column.iter().all(|&other| func[other].op == func[column[0]].op && func.is_placed(other)) {
                alike.push(column);
            } else {
                phis.push(column[0]);
            }
        }
        let price = |parted: Option<Value>| {
            let see = |operand: Value| {
                if phis.contains(&operand) || parted == Some(operand) {
                    Operand::unknown(func[operand].ty)
                } else {
                    Operand::of(func, operand)
                }
            };
            model.with_operands(func, cx, row[0], see).run(total)
        };
        let after = price(None);
        // The phi for an argument is made in its register, so its copies are counted on the edges alone.
        let varying =
            (0..func.arguments(row[0]).len()).filter(|&index| !is_uniform(&column(func, row, index)));
        let shared = model.extra(Extra::Copy).run(total) * varying.count() as f32;
        self.saving += before.sum::<Price>() - after + shared * ARGUMENT_COALESCED;
        if func[row[0]].op.family() == Family::Cast {
            self.partings
                .extend(alike.into_iter().map(|column| (column.clone(), price(Some(column[0])) - after)));
        }
    }
}
