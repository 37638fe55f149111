//! Lifting: a region becomes an e-graph of its own, in which all that it takes from outside is a leaf.

use super::budget::Limits;
use super::graph::Graph;
use super::graph::language::{Home, Operands};
use super::record::Limit;
use super::region::{MAX_SHARES, Region};
use super::round::Round;
use super::trace::Phase;
use crate::ir::{Op, Value, Work};

/// Searches that find nothing may spend the budget of one instruction in so many. Long ones also get that of two
/// large regions.
const VALUES_PER_WASTED_SHARE: usize = 16;

pub struct Lifted {
    pub region: Region,
    pub graph: Graph,
    /// The members that something outside uses.
    pub roots: Vec<Value>,
    pub limits: Limits,
    /// What the function's history knows the region by.
    pub shape: u64,
}

/// `None` if a search of the same has been in vain before, or too many others have, or if it is to wait for the next round.
pub fn lift(round: &mut Round, mut region: Region) -> Option<Lifted> {
    round.trace.enter(Phase::Lift);
    region.members.retain(|&member| round.func.is_placed(member));
    let budget = round.engine.budget;
    let head_start = if round.scope.searches_at_length(budget) { 2 * MAX_SHARES } else { 0 };
    let patience = budget.for_instructions(head_start + round.func.value_bound() / VALUES_PER_WASTED_SHARE);
    if region.members.is_empty() || !round.trace.may_step() {
        return None;
    }
    // Regrouping through a select would hide from the costly rules that it is a minimum, say.
    if !round.history.is_thorough()
        && region.members.iter().any(|&member| round.func[member].op == Op::Select)
    {
        region.members.iter().for_each(|&member| round.history.postpone(member));
        return None;
    }
    let shape = region.shape(round);
    if round.history.has_searched(shape, region.members[0]) {
        return None;
    }
    if round.history.wasted > patience.nodes {
        round.trace.note_limit(Some(Limit::Nodes));
        return None;
    }
    let func = &*round.func;
    let mut graph = Graph::new(round.scope, Some(region.licence), round.trace.is_explaining());
    let limits = budget.for_instructions(region.shares);
    graph.reserve(limits.nodes.min(Work::FAR));
    for &member in &region.members {
        let mut operands = Operands::new();
        for &operand in func.operands(member) {
            // Arithmetic on floats rounds, so over the reals their constants must stay unknowns.
            if graph.is_real() && graph.lifted(operand).is_none() {
                let leaf = graph.add_leaf(func[operand].ty, Home::Nowhere);
                graph.admit(operand, leaf);
            }
            operands.push(graph.class_of(func, operand));
        }
        let node = graph.apply(func[member].op, func[member].ty, &operands);
        graph.admit(member, node);
    }
    let roots = region.members.iter().copied().filter(|&member| region.is_root(func, member)).collect();
    Some(Lifted { region, graph, roots, limits, shape })
}
