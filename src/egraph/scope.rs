//! What stays fixed through one round: saturation changes no edge.

use std::cell::OnceCell;
use std::rc::Rc;

use super::budget::{Budget, Level};
use super::score::{Score, score};
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::loops::Loops;
use crate::analysis::poison::Definedness;
use crate::analysis::view::View;
use crate::cost::{Model, Price};
use crate::ir::{Block, Context, Family, Function, Op, Permissions, Value};

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub cx: &'a Context,
    pub dom: &'a Rc<Dominators>,
    pub flow: &'a Flow,
    pub model: &'a Model,
    pub permissions: Permissions,
    /// Whether the function is so small that the costly rules may do their utmost at each instruction.
    pub is_small: bool,
    /// Computed when first asked for. What is defined stays so under every move.
    pub definedness: &'a OnceCell<Definedness>,
}

/// Sorts values so that each comes after its operands, those of phis aside.
pub type Order = (u32, u64);

impl<'a> Scope<'a> {
    pub fn view(&self, func: &'a Function) -> View<'a> {
        View { func, cx: self.cx, dom: self.dom }
    }

    pub fn loops(&self, func: &Function) -> &'a Loops {
        self.flow.loops(func, self.dom)
    }

    pub fn definedness(&self, func: &Function) -> &'a Definedness {
        self.definedness.get_or_init(|| Definedness::new(func, self.cx, self.dom))
    }

    /// Whether regions are searched at length. Nearly all such searches of a large function are in vain.
    pub fn searches_at_length(&self, budget: Budget) -> bool {
        self.is_small || budget.level == Level::O3
    }

    /// Whether `value` is neither `undef` nor poison just before `place`.
    pub fn is_defined_at(&self, func: &Function, value: Value, place: Value) -> bool {
        self.definedness(func).is_defined_at(func, self.cx, self.dom, value, place)
    }

    /// Whether two uses of `value` just before `place` may see different bits.
    pub fn may_be_undef(&self, func: &Function, value: Value, place: Value) -> bool {
        !self.definedness(func).never_undef(value) && !self.is_defined_at(func, value, place)
    }

    pub fn order(&self, func: &Function, value: Value) -> Order {
        func.block_of(value).map_or((0, 0), |block| (self.dom.rank(block) + 1, func.position(value)))
    }

    /// How many loops are around an instruction.
    pub fn depth(&self, func: &Function, value: Value) -> u32 {
        func.block_of(value).map_or(0, |block| self.loops(func).depth(block))
    }

    /// What paying `price` just before `place` costs.
    pub fn cost_at(&self, func: &Function, price: Price, place: Value) -> u64 {
        let frequency = match func.block_of(place) {
            Some(block) if self.model.minds_time() => {
                self.model.frequencies(self.flow, func, self.cx, self.dom).of(func, block)
            }
            _ => 1.0,
        };
        self.model.cost(price, frequency)
    }

    pub fn score(&self, func: &Function, inst: Value) -> Score {
        let last = func.operands(inst).last().and_then(|&last| func.int(last));
        score(self.cost_at(func, self.model.of(func, self.cx, inst), inst), func[inst].op, last)
    }

    /// Whether `value` is defined before `block` on every path.
    pub fn is_above(&self, func: &Function, value: Value, block: Block) -> bool {
        // The result of an `invoke` is not defined where it unwinds.
        func.block_of(value)
            .is_none_or(|home| home != block && self.dom.is_available(func, value, func.terminator(block)))
    }

    /// The instruction before which a replacement for `inst` goes.
    pub fn place_of(&self, func: &Function, inst: Value) -> Value {
        let (Op::Phi, Some(block)) = (func[inst].op, func.block_of(inst)) else { return inst };
        // A funclet's pad may use the phi, and nothing may go before it.
        let first = func.insts(block).find(|&next| !matches!(func[next].op, Op::Phi | Op::LandingPad));
        first.expect("a block ends in a terminator")
    }

    /// The last instruction before which a value can stand and be there at both `a` and `b`.
    pub fn meet(&self, func: &Function, a: Value, b: Value) -> Value {
        let [of_a, of_b] = [a, b].map(|place| func.block_of(place).expect("a place is in a block"));
        match self.dom.common(of_a, of_b) {
            _ if of_a == of_b && func.precedes(b, a) => b,
            common if common == of_a => a,
            common if common == of_b => b,
            common => func.terminator(common),
        }
    }

    /// The end of the block that leads to the innermost loop around `place`, if it is in fewer loops.
    pub fn before_loop(&self, func: &Function, place: Value) -> Option<Value> {
        let (block, loops) = (func.block_of(place)?, self.loops(func));
        let outside = self.dom.parent(loops.header(loops.innermost(block)?))?;
        let end = func.terminator(outside);
        (loops.depth(outside) < loops.depth(block) && !func[end].op.is_pad()).then_some(end)
    }
}

/// Arithmetic leaves the loops in which it is invariant. Addresses, comparisons and casts stay, because
/// the back end folds them into their users.
pub fn may_leave_loop(op: Op) -> bool {
    matches!(op.family(), Family::Integer | Family::IntegerIntrinsic | Family::Float) && !op.is_division()
}
