//! Operands that a dominating condition makes constant, and the edits that all steps share.

use crate::analysis::dominators::Dominators;
use crate::analysis::facts::Facts;
use crate::analysis::promises::{assumption, null_is_invalid};
use crate::analysis::view::View;
use crate::domains::Fact;
use crate::edit::Journal;
use crate::ir::{Constant, Context, EntitySet, Function, Op, Predicate, Value};

/// How many levels of `and`, `or` and `not` are searched for the values that a condition pins down. Nothing
/// is remembered, so each level may double the search.
const CONDITION_DEPTH: u32 = 4;

pub struct Propagator<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
    pub journal: &'a mut Journal,
    pub facts: &'a mut Facts,
    /// The values that some condition so far makes a constant. Only these are asked about at every use.
    pub pinned: EntitySet<Value>,
    /// The values that have lost a use. They stay until the end, since guards may still name them.
    pub released: Vec<Value>,
}

impl Propagator<'_> {
    /// Returns whether `inst` is left as an operator that is in use.
    pub fn visit(&mut self, inst: Value) -> bool {
        let op = self.func[inst].op;
        let tests = matches!(op, Op::Br | Op::Switch) || assumption(self.func, self.cx, inst).is_some();
        for index in 0..self.func.operands(inst).len() {
            let operand = self.func.operands(inst)[index];
            // A condition from another block may have been decided on the way here.
            let is_carried = index == 0
                && (tests || op == Op::Select)
                && self.func.block_of(operand).is_some_and(|home| Some(home) != self.func.block_of(inst));
            if (is_carried || self.pinned.contains(operand))
                && self.journal.may_step()
                && let Some(constant) = self.at(operand, inst).and_then(|fact| self.constant(operand, fact))
            {
                self.set_operand("correlated-propagation/operand", inst, index, constant);
            }
        }
        if tests {
            self.pin_tested(inst);
        }
        self.journal.may_step() && op.is_pure() && self.func.is_used(inst) && !self.fold_to_constant(inst)
    }

    /// Notes what a branch, a switch or an assume may make a constant.
    pub fn pin_tested(&mut self, test: Value) {
        if let Some(&condition) = self.func.operands(test).first() {
            self.pin(condition, CONDITION_DEPTH);
        }
    }

    fn pin(&mut self, value: Value, depth: u32) {
        if self.func.constant(value).is_some() {
            return;
        }
        if self.func.use_count(value) > 1 {
            self.pinned.insert(value);
        }
        let count = match self.func[value].op {
            Op::ICmp(_) if self.func.constant(self.func.operands(value)[1]).is_none() => 0,
            Op::ICmp(Predicate::Eq | Predicate::Ne) | Op::ZExt | Op::SExt => 1,
            op @ (Op::And | Op::Or | Op::Xor | Op::Select) if self.func[value].ty.int_width() == Some(1) => {
                op.arity()
            }
            _ => 0,
        };
        if depth > 0 {
            for index in 0..count {
                self.pin(self.func.operands(value)[index], depth - 1);
            }
        }
    }

    /// The constant that may stand for `value` where it satisfies `fact`. For a pointer that is only
    /// null: any other with the same address might give access to another object.
    pub fn constant(&mut self, value: Value, fact: Fact) -> Option<Value> {
        let (ty, bits) = (self.func[value].ty, fact.as_constant()?);
        let constant = match ty.int_width() {
            Some(_) => Constant::bits(ty, bits),
            None if bits.is_zero() && null_is_invalid(self.func, self.cx, value) => Constant::zero(ty),
            None => return None,
        };
        Some(self.func.intern(constant))
    }

    fn at(&mut self, value: Value, place: Value) -> Option<Fact> {
        self.facts.at(View { func: self.func, cx: self.cx, dom: self.dom }, value, place)
    }

    pub fn replace(&mut self, step: &'static str, old: Value, new: Value) {
        self.note(step, old);
        self.func.replace_all_uses(old, new);
        self.released.push(old);
    }

    pub fn set_operand(&mut self, step: &'static str, user: Value, index: usize, new: Value) {
        let old = self.func.operands(user)[index];
        self.note(step, old);
        self.func.set_operand(user, index, new);
        self.released.push(old);
    }

    fn note(&mut self, step: &'static str, value: Value) {
        self.journal.note(step, || match self.func.name(value).as_str() {
            "" => format!("an unnamed {}", self.func[value].op.name()),
            name => format!("%{name}"),
        });
    }
}
