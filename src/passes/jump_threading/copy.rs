//! Copying a block for some of its predecessors, and what that costs.

use smallvec::SmallVec;

use crate::analysis::dominators::Dominators;
use crate::analysis::effects::{is_hint, is_removable};
use crate::analysis::motion;
use crate::cost::{Extra, Model, Operand, Price};
use crate::edit::{self, Arrivals, Row};
use crate::ir::{Block, Context, Function, Op, Type, Value, Work};
use crate::passes::shape::is_local;

/// No longer block is looked at, phis aside. That is twice what is expected to fold in a copy.
const MAX_LENGTH: usize = 2 * Work::FEW;
/// Nor one with more phis. Along a chain of copies, each hands its phis on to the next.
const MAX_PHIS: usize = Work::NEAR;
/// A phi that is handed on has entries, and is likely to be handed on again.
const FUEL_PER_PHI: usize = 4;
/// Each time, all its uses are handed on with it.
const USES_PER_FUEL: usize = 16;

pub fn is_short(func: &Function, block: Block) -> bool {
    func.phis(block).nth(MAX_PHIS).is_none()
        && func.insts(block).skip_while(|&inst| func[inst].op == Op::Phi).nth(MAX_LENGTH).is_none()
}

pub fn may_copy(func: &Function, cx: &Context, block: Block) -> bool {
    func.insts(block).all(|inst| motion::may_copy(func, cx, inst))
}

/// Whether a block does nothing but branch on one of its phis, and keeps them all to itself.
pub fn only_tests_phi(func: &Function, block: Block) -> bool {
    let branch = func.terminator(block);
    func[branch].op == Op::Br
        && func.previous(branch).is_some_and(|last| func[last].op == Op::Phi)
        && func.block_of(func.operands(branch)[0]) == Some(block)
        && func.phis(block).all(|phi| is_local(func, phi, block))
}

/// The instructions of a block, priced by what becomes of them in a copy.
pub struct Body<'a> {
    model: &'a Model,
    /// For each phi, whether a copy needs it.
    phis: SmallVec<[bool; 4]>,
    /// The other instructions that a copy needs, and those that only its branch does, with the branch.
    work: Price,
    test: Price,
    /// Those of the work, which are not going to fold.
    pub calls: usize,
    /// The values that are used beyond it.
    escaping_phis: usize,
    escaping_work: usize,
    /// The uses of those.
    escaping_uses: usize,
}

impl<'a> Body<'a> {
    pub fn new(func: &Function, cx: &Context, model: &'a Model, block: Block) -> Body<'a> {
        let (terminator, mut needed) = (func.terminator(block), Row::new());
        let (phis, work, escaping_phis, escaping_work, escaping_uses) = Default::default();
        let test = model.of(func, cx, terminator);
        let mut body =
            Body { model, phis, work, test, calls: 0, escaping_phis, escaping_work, escaping_uses };
        for inst in func.before(terminator) {
            let is_wanted = |user: Value| {
                func.block_of(user) != Some(block) || func[user].op == Op::Phi || needed.contains(&user)
            };
            let is_needed = !is_removable(func, cx, inst) || func.users(inst).any(is_wanted);
            // A use beyond the block needs a new phi once there is a copy.
            let escapes = usize::from(!is_local(func, inst, block));
            body.escaping_uses += escapes * func.use_count(inst);
            if func[inst].op == Op::Phi {
                body.phis.push(is_needed);
                body.escaping_phis += escapes;
            } else if is_needed {
                needed.push(inst);
                body.work += model.of(func, cx, inst);
                body.calls += usize::from(func[inst].op.is_call() && !is_hint(func, cx, inst));
                body.escaping_work += escapes;
            } else {
                body.test += model.of(func, cx, inst);
            }
        }
        body.phis.reverse();
        body
    }

    /// What one copy costs: its instructions, the phis that take over from its own, and the uses that they get.
    pub fn fuel(&self) -> usize {
        self.work.count as usize + 1 + FUEL_PER_PHI * self.escaping_phis + self.escaping_uses / USES_PER_FUEL
    }

    /// What a copy for these predecessors saves on each of its runs. The size is negative as a rule.
    pub fn saving(&self, func: &Function, arrivals: &Arrivals, group: &[Block], is_complete: bool) -> Price {
        let (model, value) =
            (self.model, |from: Block, column: usize| arrivals.get(from).map(|row| row[column]));
        let differs = |column| group.iter().any(|&from| value(from, column) != value(group[0], column));
        let columns = self.phis.iter().enumerate();
        let own_phis = columns.clone().filter(|&(column, &is_needed)| is_needed && differs(column)).count();
        let merges_away = matches!(group, &[from] if func.successors(from).len() == 1);
        // Where each successor gets its own copy, a phi mostly turns into the values that it merged.
        let mut phis = self.escaping_work + if is_complete { 0 } else { self.escaping_phis };
        let mut growth = Price::FREE;
        if self.work.count > 0.0 {
            phis += own_phis;
            growth = self.work + if merges_away { Price::FREE } else { model.extra(Extra::Jump) };
        }
        growth += (model.plain(Op::Phi) + model.on_edge(Operand::unknown(Type::bool()))) * phis as f32;
        // The edges no longer bring what only the branch has read.
        let tested = columns
            .filter(|column| !column.1)
            .flat_map(|(column, _)| group.iter().filter_map(move |&from| value(from, column)));
        let copies: Price = tested.map(|value| model.on_edge(Operand::of(func, value))).sum();
        self.test.only_time() + copies.run(1.0 / group.len() as f32) - growth.run(0.0)
    }

    /// What the original sheds once only these predecessors are left.
    pub fn shed(&self, func: &Function, left: &[Block], is_decided: bool) -> Price {
        let (phis, jumps) = match left {
            &[from] => (self.phis.len(), usize::from(func.successors(from).len() == 1)),
            _ if is_decided => (self.phis.iter().filter(|&&is_needed| !is_needed).count(), 0),
            _ => (0, 0),
        };
        let joining = self.model.plain(Op::Phi) * phis as f32 + self.model.extra(Extra::Jump) * jumps as f32;
        (joining + if is_decided { self.test } else { Price::FREE }).run(0.0)
    }
}

/// Gives each group of predecessors a copy of `block` that jumps to the group's target, or else
/// ends as `block` does. Blocks that share one `dom` are copied in reverse postorder.
pub fn copy_for(
    func: &mut Function,
    cx: &Context,
    dom: &Dominators,
    block: Block,
    groups: &[(Option<Block>, Vec<Block>)],
) {
    let originals: Vec<Value> = func.insts(block).collect();
    let terminator = func.terminator(block);
    let entries = edit::split_groups(func, block, groups.iter().map(|group| &group.1[..]));
    let arrivals = Arrivals::new(func, block);
    let mut copies = Vec::new();
    for (&(target, _), &copy) in groups.iter().zip(&entries) {
        let mut values: Vec<Value> = arrivals.get(copy).expect("it leads to the block").to_vec();
        let counterpart = |values: &[Value], value: Value| {
            originals[..values.len()]
                .iter()
                .position(|&original| original == value)
                .map_or(value, |at| values[at])
        };
        let duplicate = |func: &mut Function, values: &[Value], original: Value| {
            let new = func.duplicate(original);
            for index in 0..func.operands(new).len() {
                func.set_operand(new, index, counterpart(values, func.operands(new)[index]));
            }
            new
        };
        for &original in &originals[values.len()..originals.len() - 1] {
            let new = duplicate(func, &values, original);
            func.insert_before(new, func.terminator(copy));
            values.push(new);
        }
        let end = match target {
            Some(target) => {
                let jump = edit::create_terminator(func, Op::Br, &[], &[target]);
                func.add_debug_records(jump, func.debug_records(terminator).to_vec());
                jump
            }
            None => duplicate(func, &values, terminator),
        };
        for &inst in values[arrivals.get(copy).map_or(0, <[_]>::len)..].iter().chain([&end]) {
            let mut records = func.take_debug_records(inst);
            for value in records.iter_mut().flat_map(|record| &mut record.values) {
                *value = counterpart(&values, *value);
            }
            func.add_debug_records(inst, records);
        }
        edit::replace_terminator_with(func, copy, end, |func, to| {
            edit::values_from(func, block, to).into_iter().map(|value| counterpart(&values, value)).collect()
        });
        copies.push((copy, values));
    }
    for (index, &original) in originals[..originals.len() - 1].iter().enumerate() {
        let definitions: Vec<_> = copies.iter().map(|(copy, values)| (*copy, values[index])).collect();
        edit::repair_uses(func, dom, original, &definitions);
    }
    for (copy, values) in copies {
        for value in values.into_iter().rev() {
            if func.block_of(value) == Some(copy) {
                edit::remove_if_dead(func, cx, value);
            }
        }
    }
}
