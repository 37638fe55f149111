//! A terminator that chooses by the value of one integer, in a form that is easy to edit.

use crate::analysis::frequency;
use crate::edit;
use crate::ir::{Block, Constant, Context, Function, Int, Op, Predicate, Type, Value};
use crate::passes::shape::is_undefined;

#[derive(Clone, Copy)]
pub struct Edge {
    pub target: Block,
    /// Zero throughout if there is no profile.
    pub weight: u64,
}

pub struct Dispatch {
    pub value: Value,
    pub default: Edge,
    pub cases: Vec<(Int, Edge)>,
}

impl Dispatch {
    pub fn of_switch(func: &Function, cx: &Context, switch: Value) -> Option<Dispatch> {
        if func[switch].op != Op::Switch {
            return None;
        }
        let weights = frequency::weights(func, cx, switch).unwrap_or_default();
        let edge = |index: usize| Edge {
            target: func.targets(switch)[index],
            weight: weights.get(index).copied().unwrap_or(0),
        };
        let operands = func.operands(switch);
        let cases = (1..operands.len()).map(|index| Some((func.int(operands[index])?, edge(index))));
        func[operands[0]].ty.int_width()?;
        Some(Dispatch { value: operands[0], default: edge(0), cases: cases.collect::<Option<_>>()? })
    }

    pub fn target_for(&self, value: Int) -> Block {
        self.cases.iter().find(|case| case.0 == value).map_or(self.default, |case| case.1).target
    }

    /// Makes the target of most cases the default, for a default that is never taken.
    pub fn replace_default(&mut self) {
        let mut targets: Vec<Block> = self.cases.iter().map(|case| case.1.target).collect();
        targets.sort_unstable();
        if let Some(most) = targets.chunk_by(|a, b| a == b).max_by_key(|run| run.len()) {
            self.default = Edge { target: most[0], weight: 0 };
        }
    }

    /// Drops the cases that say no more than the default, or that are never taken.
    pub fn prune(&mut self, func: &Function) {
        self.cases.retain(|case| !is_undefined(func, case.1.target));
        if is_undefined(func, self.default.target) {
            // With more targets, a default that cannot happen spares a jump table its bounds check.
            let differing =
                |from: &(Int, Edge)| self.cases.iter().filter(|case| case.1.target != from.1.target).count();
            if self.cases.iter().take(2).any(|case| differing(case) <= 1) {
                self.replace_default();
            }
        }
        let default = &mut self.default;
        self.cases.retain(|(_, edge)| {
            default.weight += if edge.target == default.target { edge.weight } else { 0 };
            edge.target != default.target
        });
    }

    /// Ends `block` in the simplest terminator that chooses so. Each target is a successor already.
    pub fn write(&self, func: &mut Function, cx: &Context, block: Block) {
        self.write_through(func, cx, block, |_| block);
    }

    /// The same, where the phis of each target take what they take from its `source`.
    pub fn write_through(
        &self,
        func: &mut Function,
        cx: &Context,
        block: Block,
        source: impl Fn(Block) -> Block,
    ) {
        let old = func.terminator(block);
        let tested = func.operands(old)[0];
        let (op, operands, edges) = match self.cases[..] {
            [] => (Op::Br, vec![], vec![self.default]),
            [(case, edge), ..] if case.width() == 1 => {
                let other = self.cases.get(1).map_or(self.default, |case| case.1);
                (Op::Br, vec![self.value], if case.is_one() { vec![edge, other] } else { vec![other, edge] })
            }
            [(case, edge)] => {
                let operands = [self.value, func.intern(Constant::int(case))];
                let is_case = func.create_before(old, Op::ICmp(Predicate::Eq), Type::bool(), &operands);
                (Op::Br, vec![is_case], vec![edge, self.default])
            }
            _ => {
                let constants = self.cases.iter().map(|case| func.intern(Constant::int(case.0)));
                let edges = self.cases.iter().map(|case| case.1);
                (
                    Op::Switch,
                    [self.value].into_iter().chain(constants).collect(),
                    [self.default].into_iter().chain(edges).collect(),
                )
            }
        };
        let (targets, weights): (Vec<Block>, Vec<u64>) =
            edges.iter().map(|edge| (edge.target, edge.weight)).unzip();
        let new = edit::create_terminator(func, op, &operands, &targets);
        edit::set_weights(func, new, &weights);
        edit::replace_terminator_with(func, block, new, |func, to| edit::values_from(func, source(to), to));
        edit::remove_if_dead(func, cx, tested);
    }
}
