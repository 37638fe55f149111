//! Optimistic congruence: a phi equals another value if assuming so makes their operands equal.

use smallvec::SmallVec;

use super::search::Search;
use crate::egraph::graph::class::Sweep;
use crate::egraph::graph::values::{by_predecessor, has_latitude};
use crate::ir::{Family, Function, Op, Value, Work};

/// How many values are compared with one phi, and how many steps each comparison takes.
const NEIGHBOURS: usize = Work::NEAR;

/// The other value is an earlier phi of the same loop, or the one that a web of phis passes among itself.
pub fn twins(search: &mut Search, phi: Value) -> Option<()> {
    let Search { func, scope, .. } = *search;
    let block = func.block_of(phi)?;
    let is_loop = func.targets(phi).iter().any(|&from| scope.dom.goes_back(from, block));
    let siblings = if is_loop && search.graph.sweep == Sweep::Closed { NEIGHBOURS } else { 0 };
    let earlier = std::iter::successors(func.previous(phi), |&other| func.previous(other)).take(siblings);
    let twin = source(func, phi)
        .into_iter()
        .chain(earlier)
        .find(|&other| Bisimulation::default().holds(search, phi, other))?;
    let class = search.class(twin);
    search.equals(class)
}

/// A value that enters the web of `phi`, if it has another phi as an operand.
fn source(func: &Function, phi: Value) -> Option<Value> {
    func.operands(phi).iter().find(|&&operand| func[operand].op == Op::Phi && operand != phi)?;
    let mut web = SmallVec::<[Value; 8]>::from_elem(phi, 1);
    for next in 0..NEIGHBOURS {
        for &operand in func.operands(*web.get(next)?).iter().take(NEIGHBOURS) {
            if func[operand].op != Op::Phi {
                return Some(operand);
            } else if !web.contains(&operand) {
                web.push(operand);
            }
        }
    }
    None
}

#[derive(Default)]
struct Bisimulation {
    assumed: SmallVec<[(Value, Value); 4]>,
    steps: usize,
}

impl Bisimulation {
    fn holds(&mut self, search: &mut Search, a: Value, b: Value) -> bool {
        let (Search { func, scope, .. }, graph) = (&*search, &*search.graph);
        let (func, classes) = (*func, graph.lifted(a).zip(graph.lifted(b)));
        let is_same = a == b && func.constant(a).is_none_or(|constant| !constant.holds_undef());
        if is_same || classes.is_some_and(|(a, b)| graph.same(a, b)) || self.assumed.contains(&(a, b)) {
            return true;
        }
        self.steps += 1;
        let (op, of_a, of_b) = (func[a].op, func.operands(a), func.operands(b));
        if self.steps > NEIGHBOURS || has_latitude(op, func[a].flags) {
            return false;
        }
        // What is defined above a block is the same on each edge into it.
        let is_invariant =
            op == Op::Phi && func.block_of(a).is_some_and(|block| scope.is_above(func, b, block));
        // Until the walk has passed a loop, a refinement may still change what its phis are computed from.
        let is_alike = graph.sweep == Sweep::Closed
            && (op, func[a].ty, of_a.len()) == (func[b].op, func[b].ty, of_b.len())
            && !has_latitude(op, func[b].flags);
        let before = self.assumed.len();
        let mut all = |of_a: &[Value], of_b: &[Value]| {
            self.assumed.truncate(before);
            if op == Op::Phi {
                self.assumed.push((a, b));
            }
            of_a.iter().zip(of_b.iter().cycle()).all(|(&a, &b)| self.holds(search, a, b))
        };
        match op {
            _ if is_invariant => all(of_a, &[b]),
            _ if !is_alike => false,
            Op::Phi => {
                func.block_of(a) == func.block_of(b)
                    && all(&by_predecessor(func, a), &by_predecessor(func, b))
            }
            _ if op.family() >= Family::Freeze => false,
            _ => all(of_a, of_b) || op.commuted() == Some(op) && all(of_a, &[of_b[1], of_b[0]]),
        }
    }
}
