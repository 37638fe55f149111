//! Operands of phis that are decided on their edge.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::propagator::Propagator;
use crate::analysis::poison::is_never_poison_at;
use crate::analysis::promises::null_is_invalid;
use crate::analysis::view::View;
use crate::domains::Fact;
use crate::ir::{Block, Op, Predicate, Value};

impl Propagator<'_> {
    pub(super) fn simplify_phi(&mut self, phi: Value) {
        let Some(block) = self.func.block_of(phi) else { return };
        if !self.func.is_used(phi) {
            return;
        }
        if let Some(common) = self.common_value(phi, block) {
            return self.replace("correlated-propagation/phi", phi, common);
        }
        // Several edges from one block must agree, so each answer is given to all of them.
        let mut decided = FxHashMap::default();
        for (operand, from) in self.func.entries(phi).collect::<SmallVec<[_; 8]>>() {
            // To stay as it is costs a phi nothing, and `common_value` would take the constant back.
            if operand != phi {
                decided.extend(self.on_edge(operand, from, block).map(|new| (from, new)));
            }
        }
        if decided.is_empty() {
            return;
        }
        for index in 0..self.func.operands(phi).len() {
            if let Some(&new) = decided.get(&self.func.targets(phi)[index]) {
                self.set_operand("correlated-propagation/phi-operand", phi, index, new);
            }
        }
    }

    /// The one variable operand of a phi, if it equals each of the constant ones on that one's edge.
    fn common_value(&mut self, phi: Value, block: Block) -> Option<Value> {
        let (func, cx, dom) = (&*self.func, self.cx, self.dom);
        let mut variables = func.operands(phi).iter().filter(|&&it| it != phi && func.constant(it).is_none());
        let &common = variables.next()?;
        let is_candidate = variables.all(|&other| other == common)
            && func.block_of(common) != Some(block)
            && dom.is_available(func, common, phi);
        let mut agrees = |(constant, from): (Value, Block)| {
            func.constant(constant).is_none_or(|it| {
                (it.as_int().is_some() || it.is_zero() && null_is_invalid(func, cx, common))
                    && self.facts.compare_on_edge(
                        View { func, cx, dom },
                        Predicate::Eq,
                        [common, constant],
                        from,
                        block,
                    ) == Some(true)
                    && is_never_poison_at(func, cx, dom, common, func.terminator(from))
            })
        };
        (is_candidate && func.entries(phi).all(&mut agrees)).then_some(common)
    }

    fn on_edge(&mut self, value: Value, from: Block, to: Block) -> Option<Value> {
        let (cx, dom) = (self.cx, self.dom);
        let is_carried = self.func[value].ty.int_width() == Some(1) && self.func.is_placed(value);
        if (is_carried || self.pinned.contains(value))
            && let Some(fact) = self.facts.on_edge(View { func: self.func, cx, dom }, value, from, to)
            && let Some(constant) = self.constant(value, fact)
        {
            return Some(constant);
        }
        let func = &*self.func;
        let (Op::Select, &[condition, if_true, if_false]) = (func[value].op, func.operands(value)) else {
            return None;
        };
        if let Some(taken) =
            self.facts.on_edge(View { func, cx, dom }, condition, from, to).as_ref().and_then(Fact::as_bool)
        {
            return Some(if taken { if_true } else { if_false });
        }
        // A select that is known to differ from its constant arm has taken the other.
        [(if_true, if_false), (if_false, if_true)].into_iter().find_map(|(constant, other)| {
            func.constant(constant).filter(|it| it.as_int().is_some() || it.is_zero())?;
            self.facts
                .compare_on_edge(View { func, cx, dom }, Predicate::Ne, [value, constant], from, to)?
                .then_some(other)
        })
    }
}
