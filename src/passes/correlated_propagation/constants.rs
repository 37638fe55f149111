//! Instructions that can have only one value.

use super::propagator::Propagator;
use crate::analysis::view::View;
use crate::domains::{Fact, transfer};
use crate::ir::{Constant, Op, Predicate, Value, Work};

impl Propagator<'_> {
    pub(super) fn fold_to_constant(&mut self, inst: Value) -> bool {
        if self.func[inst].ty.int_width().is_none() {
            return false;
        }
        let (func, cx, dom) = (&*self.func, self.cx, self.dom);
        let fact = match (func[inst].op, func.operands(inst)) {
            (Op::ICmp(predicate), &[a, b]) => {
                let outcome = self.facts.compare(View { func, cx, dom }, predicate, [a, b], inst);
                let outcome = outcome.or_else(|| self.despite_undef(predicate, a, b));
                outcome.map(Fact::bool).or_else(|| self.where_chosen(inst))
            }
            // These lose nothing of their operands, so they are constant only if those are.
            (Op::ZExt | Op::SExt | Op::PtrToInt, _) => None,
            (Op::Add, &[_, offset]) if func.constant(offset).is_some() => None,
            (op, _) if op.is_division() => {
                let everywhere = self.facts.of(View { func, cx, dom }, inst);
                everywhere.filter(|fact| fact.as_constant().is_some()).or_else(|| self.where_chosen(inst))
            }
            _ => self.facts.of(View { func, cx, dom }, inst),
        };
        let Some(constant) = fact.and_then(|fact| self.constant(inst, fact)) else { return false };
        self.replace("correlated-propagation/constant", inst, constant);
        true
    }

    /// What a binary operator gives whenever the select or phi that is its only user takes it.
    fn where_chosen(&mut self, inst: Value) -> Option<Fact> {
        let (func, user) = (&*self.func, self.func.sole_user(inst)?);
        if !matches!(func[user].op, Op::Select | Op::Phi) {
            return None;
        }
        let mut fact = |index: usize| {
            self.facts.at_uses(View { func, cx: self.cx, dom: self.dom }, func.operands(inst)[index], inst)
        };
        Some(transfer(func[inst].op, &[fact(0)?, fact(1)?], func[inst].ty.int_width()?))
    }

    /// A comparison of a phi that comes out the same on each edge but those with `undef`, which may follow suit.
    fn despite_undef(&mut self, predicate: Predicate, phi: Value, bound: Value) -> Option<bool> {
        let func = &*self.func;
        let is_undef = |value: Value| func.constant(value).is_some_and(Constant::is_undef_or_poison);
        if func[phi].op != Op::Phi
            || func.int(bound).is_none()
            || func.operands(phi).len() > Work::FEW
            || !func.operands(phi).iter().any(|&operand| is_undef(operand))
        {
            return None;
        }
        let block = func.block_of(phi)?;
        let mut outcomes =
            func.entries(phi).filter(|&(operand, _)| !is_undef(operand)).map(|(operand, from)| {
                self.facts.compare_on_edge(
                    View { func, cx: self.cx, dom: self.dom },
                    predicate,
                    [operand, bound],
                    from,
                    block,
                )
            });
        let outcome = outcomes.next()??;
        outcomes.all(|other| other == Some(outcome)).then_some(outcome)
    }
}
