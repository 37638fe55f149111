//! The phis of a loop that go up or down by a constant on each trip.

use crate::analysis::address::constant_offset;
use crate::analysis::poison::{is_never_poison_at, is_stable_at};
use crate::analysis::view::View;
use crate::ir::{Block, Context, Function, Int, Op, Value, Work};

/// A loop with one edge in and one edge back.
#[derive(Clone, Copy)]
pub struct Cycle {
    pub header: Block,
    pub entry: Block,
    pub latch: Block,
}

/// An integer of at most 64 bits, or a pointer.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub start: Value,
    /// Its value for the next trip.
    pub next: Value,
    /// In bytes, for a pointer.
    pub step: Int,
}

/// A comparison of a counter, on which every trip round the loop branches.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub branch: Value,
    pub comparison: Value,
    /// The counter's `phi` or `next`.
    pub tested: Value,
}

impl Cycle {
    pub fn at(View { func, dom, .. }: View, header: Block) -> Option<Cycle> {
        let &[a, b] = func.predecessors(header) else { return None };
        let (entry, latch) = if dom.dominates(header, b) { (a, b) } else { (b, a) };
        let has_room = matches!(func[func.terminator(entry)].op, Op::Br | Op::Switch);
        (dom.dominates(header, latch) && has_room).then_some(Cycle { header, entry, latch })
    }

    /// Whether a value from outside is neither `undef` nor poison on the way in.
    pub fn is_defined(self, View { func, cx, dom }: View, value: Value) -> bool {
        let place = func.terminator(self.entry);
        is_stable_at(func, cx, dom, value, place) && is_never_poison_at(func, cx, dom, value, place)
    }
}

impl Counter {
    pub fn of(func: &Function, cx: &Context, cycle: Cycle, phi: Value) -> Option<Counter> {
        let (start, next, ty) =
            (func.incoming(phi, cycle.entry)?, func.incoming(phi, cycle.latch)?, func[phi].ty);
        let step = match (func[next].op, func.operands(next)) {
            (Op::Add, &[from, step]) if from == phi && !ty.is_vector() => func.int(step)?,
            (Op::Gep(_), &[from, ..]) if from == phi => {
                let width = cx.index_width(ty).filter(|&width| Some(width) == cx.address_width(ty))?;
                constant_offset(func, cx, next).map(|bytes| Int::from_signed(width, bytes.into()))?
            }
            _ => return None,
        };
        (!step.is_zero() && step.width() <= 64).then_some(Counter { phi, start, next, step })
    }

    /// The uses of its two values, besides those by each other.
    pub fn other_uses(self, func: &Function) -> [usize; 2] {
        [self.phi, self.next].map(|value| func.use_count(value) - 1)
    }

    pub fn test(self, View { func, dom, .. }: View, cycle: Cycle) -> Option<ExitTest> {
        let is_on_every_trip = |&branch: &Value| {
            func[branch].op == Op::Br
                && func.block_of(branch).is_some_and(|block| dom.dominates(block, cycle.latch))
        };
        for tested in [self.next, self.phi] {
            for comparison in func.users(tested).take(Work::FEW) {
                if matches!(func[comparison].op, Op::ICmp(_))
                    && let Some(branch) = func.users(comparison).take(Work::FEW).find(is_on_every_trip)
                {
                    return Some(ExitTest { branch, comparison, tested });
                }
            }
        }
        None
    }
}
