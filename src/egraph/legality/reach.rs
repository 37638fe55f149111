//! Whose poison reaches a value, and under which outcomes of the conditions of selects.

use egg::Id;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::egraph::terms::{Draft, Item};
use crate::egraph::truth::COLUMNS;
use crate::ir::{Family, Op, Type, Work};

/// A set of outcomes of up to six conditions, as a truth table.
pub type Cases = u64;

pub const ALWAYS: Cases = Cases::MAX;

/// How many levels of logic in a condition are read. A full tree of those has more leaves than a table has columns.
const LOGIC_DEPTH: u32 = 4;

/// Think of every value as cut into as many equal parts as the root has lanes. In the cases listed
/// for an item, poison anywhere in one of its parts makes that lane of the root poison.
pub struct Reach {
    cases: IndexMap<Item, Cases, FxBuildHasher>,
    conditions: SmallVec<[Id; 6]>,
    /// The classes of the formulas over `conditions` that were met, and where each is true.
    formulas: SmallVec<[(Id, Cases); 2]>,
    /// The lanes of the root, or 0 for an aggregate, whose fields are poison one by one.
    pub parts: u32,
    /// Whether the walk stopped at its limit.
    pub is_partial: bool,
}

impl Reach {
    /// Poison in any of `roots` counts.
    pub fn new(draft: Draft, roots: &[Item], parts: u32, limit: usize) -> Reach {
        let (cases, (conditions, formulas)) =
            (IndexMap::with_capacity_and_hasher(7, FxBuildHasher), Default::default());
        let mut reach = Reach { cases, conditions, formulas, parts, is_partial: false };
        let mut queue: SmallVec<[(Item, Cases); 32]> = roots.iter().map(|&root| (root, ALWAYS)).collect();
        for next in 0..limit + roots.len() {
            let Some(&(item, cases)) = queue.get(next) else { return reach };
            draft.func.work().spend(Work::QUERY);
            let known = reach.cases.entry(item).or_default();
            let fresh = cases & !*known;
            *known |= cases;
            if fresh == 0 || !propagates(draft, item) {
                continue;
            }
            let operands = draft.operands(item);
            let guards = reach.guards(draft, item).unwrap_or([ALWAYS, 0, 0]);
            for (at, &operand) in operands.iter().enumerate() {
                if draft.constant(operand).is_none_or(|constant| constant.as_bits().is_none()) {
                    queue.push((operand, fresh & guards[at.min(2)]));
                }
            }
        }
        reach.is_partial = true;
        reach
    }

    pub fn cases(&self, item: Item) -> Cases {
        self.cases.get(&item).copied().unwrap_or(0)
    }

    /// The items whose poison reaches the root in all of these cases.
    pub fn covering(&self, cases: Cases) -> impl Iterator<Item = Item> {
        self.cases.iter().filter(move |&(_, &known)| cases & !known == 0).map(|(&item, _)| item)
    }

    /// For each operand, the cases in which `item` passes its poison on. `None` if they are not known.
    pub fn guards(&mut self, draft: Draft, item: Item) -> Option<[Cases; 3]> {
        if draft.op(item) != Op::Select {
            return Some([ALWAYS; 3]);
        }
        let condition = draft.operands(item)[0];
        let is_aligned = draft.ty(condition).lanes().is_none_or(|lanes| lanes.count == self.parts);
        if !is_aligned {
            return None;
        }
        let holds = self.truth(draft, condition, LOGIC_DEPTH)?;
        Some([ALWAYS, holds, !holds])
    }

    fn truth(&mut self, draft: Draft, condition: Item, depth: u32) -> Option<Cases> {
        if let Some(constant) = draft.int(condition) {
            return Some(if constant.is_one() { ALWAYS } else { 0 });
        }
        let (op, operands) = (draft.op(condition), draft.operands(condition));
        if depth > 0 && matches!(op, Op::And | Op::Or | Op::Xor | Op::Select) {
            let mut of = |at: usize| self.truth(draft, operands[at], depth - 1);
            let (a, b) = (of(0)?, of(1)?);
            let holds = match op {
                Op::And => a & b,
                Op::Or => a | b,
                Op::Xor => a ^ b,
                _ => a & b | !a & of(2)?,
            };
            self.formulas.extend(draft.class(condition).map(|class| (class, holds)));
            return Some(holds);
        }
        let class = draft.class(condition)?;
        let column = |class| {
            let mut known = self.conditions.iter().copied().zip(COLUMNS).chain(self.formulas.iter().copied());
            known.find_map(|(known, holds)| (known == class).then_some(holds))
        };
        let known = column(class).or_else(|| Some(!column(inverse(draft, condition)?)?));
        known.or_else(|| {
            let column = *COLUMNS.get(self.conditions.len())?;
            self.conditions.push(class);
            Some(column)
        })
    }
}

/// How many parts [`Reach`] cuts a root of this type into.
pub fn parts_of(ty: Type) -> u32 {
    ty.lanes().map_or((!ty.is_aggregate()).into(), |lanes| lanes.count)
}

/// Whether poison in an operand makes the result poison in the same position, guards aside.
pub fn propagates(draft: Draft, item: Item) -> bool {
    match draft.op(item) {
        Op::Gep(_) => true,
        Op::ExtractValue(_) => draft.op(draft.operands(item)[0]).family() == Family::Checked,
        op => op.is_lanewise() || matches!(op.family(), Family::Checked | Family::Reduction),
    }
}

/// The class of the opposite comparison.
fn inverse(draft: Draft, comparison: Item) -> Option<Id> {
    let op = match draft.op(comparison) {
        Op::ICmp(predicate) => Op::ICmp(predicate.inverse()),
        Op::FCmp(predicate) => Op::FCmp(predicate.inverse()),
        _ => return None,
    };
    let operands = draft.operands(comparison);
    draft.graph.existing(op, draft.ty(comparison), &[draft.class(operands[0])?, draft.class(operands[1])?])
}
