//! The exact extractor: branch and bound over the classes that the choices so far need.
//!
//! A class is *open* if it is needed and has no way yet. The bound is the cost so far and the cheapest
//! way of each open class. The open class with the fewest ways within the bound is decided next.

use smallvec::SmallVec;

use super::greedy::Trees;
use super::problem::{ClassIndex, Problem, Selection, Way};

/// No selection has more instructions: four for each member of the largest region. It bounds the recursion
/// where a cost file makes some free.
const MAX_DEPTH: usize = 128;

/// What became of a selection that is cheaper than the best so far.
pub enum Verdict {
    /// At this cost, with what had to be added to it.
    Taken(u64),
    Refused,
    /// Refused, and no more are to be offered.
    Enough,
}

struct BranchAndBound<'a> {
    problem: &'a Problem,
    trees: &'a Trees,
    /// By class, the cost of its cheapest way alone.
    least: Vec<u64>,
    states: Vec<State>,
    selection: Vec<usize>,
    open: Vec<ClassIndex>,
    best: u64,
    /// How many more ways may be looked at, or `None` once the search is cut short.
    fuel: Option<usize>,
    offer: &'a mut dyn FnMut(&Selection, u64) -> Verdict,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unneeded,
    Open,
    Decided,
}

/// A way of an open class, and the least that it adds to the bound.
struct Subproblem {
    way: usize,
    added: u64,
}

/// Offers ever cheaper selections, starting below `best`. Returns a cost that none is below, but
/// for those that were refused.
pub fn search(
    problem: &Problem,
    trees: &Trees,
    best: u64,
    fuel: usize,
    offer: &mut dyn FnMut(&Selection, u64) -> Verdict,
) -> u64 {
    let count = problem.classes.len();
    let least =
        problem.classes.iter().map(|ways| ways.iter().map(|way| way.cost).min().unwrap_or(best)).collect();
    let states =
        (0..count).map(|class| if problem.is_given(class) { State::Decided } else { State::Unneeded });
    let (states, selection) = (states.collect(), vec![0; count]);
    let mut search = BranchAndBound {
        problem,
        trees,
        least,
        states,
        selection,
        open: Vec::new(),
        best,
        fuel: Some(fuel),
        offer,
    };
    search.need(&problem.roots);
    let floor: u64 = search.open.iter().map(|&class| search.least[class]).sum();
    let cheapest =
        |&class: &ClassIndex| problem.classes[class].iter().map(|way| search.added(class, way)).min();
    let first = floor + search.open.iter().filter_map(cheapest).max().unwrap_or(0);
    if floor < best {
        search.descend(floor, 0);
    }
    if search.fuel.is_some() { search.best } else { first.min(search.best) }
}

impl BranchAndBound<'_> {
    fn descend(&mut self, bound: u64, depth: usize) {
        if depth == MAX_DEPTH {
            self.fuel = None;
        }
        let Some((at, branches)) = self.narrowest(bound) else {
            match (self.offer)(&self.selection, bound) {
                Verdict::Taken(cost) => self.best = cost,
                Verdict::Refused => {}
                Verdict::Enough => self.fuel = None,
            }
            return;
        };
        let class = self.open.remove(at);
        self.states[class] = State::Decided;
        for Subproblem { way, added } in branches {
            let operands = &self.problem.classes[class][way].operands;
            if self.fuel.is_none() || bound + added >= self.best || self.reaches(operands, class) {
                continue;
            }
            self.selection[class] = way;
            let before = self.open.len();
            self.need(operands);
            self.descend(bound + added, depth + 1);
            self.open.drain(before..).for_each(|operand| self.states[operand] = State::Unneeded);
        }
        self.states[class] = State::Open;
        self.open.insert(at, class);
    }

    /// The place in `open` of the class with the fewest branches, and those, the likeliest first.
    fn narrowest(&mut self, bound: u64) -> Option<(usize, SmallVec<[Subproblem; 8]>)> {
        let mut narrowest: Option<(usize, SmallVec<[Subproblem; 8]>)> = None;
        for (at, &class) in self.open.iter().enumerate().rev() {
            let ways = &self.problem.classes[class];
            self.fuel = self.fuel.and_then(|fuel| fuel.checked_sub(1 + ways.len()));
            let branches =
                ways.iter().enumerate().map(|(way, it)| Subproblem { way, added: self.added(class, it) });
            let branches: SmallVec<_> = branches.filter(|branch| bound + branch.added < self.best).collect();
            if branches.is_empty() {
                return Some((at, branches));
            } else if narrowest.as_ref().is_none_or(|(_, fewest)| branches.len() < fewest.len()) {
                narrowest = Some((at, branches));
            }
        }
        let (at, mut branches) = narrowest?;
        let ways = &self.problem.classes[self.open[at]];
        branches.sort_by_cached_key(|branch| {
            let trees =
                self.unneeded(&ways[branch.way]).map(|operand| self.trees.costs[operand].unwrap_or(u64::MAX));
            trees.fold(ways[branch.way].cost, u64::saturating_add)
        });
        Some((at, branches))
    }

    fn added(&self, class: ClassIndex, way: &Way) -> u64 {
        way.cost - self.least[class] + self.unneeded(way).map(|operand| self.least[operand]).sum::<u64>()
    }

    /// The operands that nothing needs so far, each once.
    fn unneeded(&self, way: &Way) -> impl Iterator<Item = ClassIndex> {
        let is_new = |&(at, operand): &(usize, &ClassIndex)| {
            self.states[*operand] == State::Unneeded && !way.operands[..at].contains(operand)
        };
        way.operands.iter().enumerate().filter(is_new).map(|(_, &operand)| operand)
    }

    fn need(&mut self, classes: &[ClassIndex]) {
        for &class in classes {
            if self.states[class] == State::Unneeded {
                self.states[class] = State::Open;
                self.open.push(class);
            }
        }
    }

    /// Whether the ways decided so far lead from one of `starts` to `goal`.
    fn reaches(&self, starts: &[ClassIndex], goal: ClassIndex) -> bool {
        let (mut reached, mut next) = (SmallVec::<[ClassIndex; 16]>::from_slice(starts), 0);
        while let Some(&class) = reached.get(next) {
            next += 1;
            if class == goal {
                return true;
            } else if self.states[class] == State::Decided {
                for &operand in &self.problem.classes[class][self.selection[class]].operands {
                    if !reached.contains(&operand) {
                        reached.push(operand);
                    }
                }
            }
        }
        false
    }
}
