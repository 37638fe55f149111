//! The greedy extractor: the cheapest tree for each root in turn, with what earlier roots need for free.

use super::problem::{ClassIndex, Problem};

/// The cheapest tree for each class.
pub struct Trees {
    /// `None` if every way leads round a cycle.
    pub costs: Vec<Option<u64>>,
    pub ways: Vec<usize>,
}

impl Trees {
    pub fn new(problem: &Problem) -> Trees {
        let count = problem.classes.len();
        let mut trees = Trees { costs: vec![None; count], ways: vec![0; count] };
        trees.relax(problem);
        trees
    }

    /// A way takes over only where it is strictly cheaper, so the choices never form a cycle.
    fn relax(&mut self, problem: &Problem) {
        let mut has_fallen = true;
        while std::mem::take(&mut has_fallen) {
            for (class, ways) in problem.classes.iter().enumerate().rev() {
                for (index, way) in ways.iter().enumerate() {
                    let add =
                        |sum: u64, &operand: &ClassIndex| Some(sum.saturating_add(self.costs[operand]?));
                    let Some(cost) = way.operands.iter().try_fold(way.cost, add) else { continue };
                    if self.costs[class].is_none_or(|known| cost < known) {
                        (self.costs[class], self.ways[class], has_fallen) = (Some(cost), index, true);
                    }
                }
            }
        }
    }
}

/// A way for each class, unless some root has none.
pub fn select(problem: &Problem, trees: &Trees) -> Option<Vec<usize>> {
    let mut trees = Trees { costs: trees.costs.clone(), ways: trees.ways.clone() };
    let mut roots = problem.roots.clone();
    // Small results are the likeliest parts of larger ones.
    roots.sort_by_key(|&root| trees.costs[root]);
    for (count, &root) in roots.iter().enumerate() {
        trees.costs[root]?;
        let mut stack = vec![root];
        let mut is_paid = vec![false; problem.classes.len()];
        while let Some(class) = stack.pop() {
            if !std::mem::replace(&mut is_paid[class], true) {
                trees.costs[class] = Some(0);
                stack.extend(&problem.classes[class][trees.ways[class]].operands);
            }
        }
        if count + 1 < roots.len() {
            trees.relax(problem);
        }
    }
    Some(trees.ways)
}
