//! What there is to choose from: for each class that a root may need, the ways to have it, with costs.

use egg::Id;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::cost::{Operand, Price};
use crate::egraph::graph::language::Head;
use crate::egraph::lift::Lifted;
use crate::egraph::scope::{Scope, may_leave_loop};
use crate::ir::{Function, Op, Value};

/// An index into [`Problem::classes`].
pub type ClassIndex = usize;

/// For each class, the index of its chosen way. Only those that the roots reach count.
pub type Selection = [usize];

pub struct Problem {
    /// The ways to have each class. A leaf or a constant has one.
    pub classes: Vec<Vec<Way>>,
    /// One for each root of the region.
    pub roots: Vec<ClassIndex>,
    ids: IndexSet<Id, FxBuildHasher>,
}

pub struct Way {
    pub source: Source,
    price: Price,
    pub cost: u64,
    pub operands: SmallVec<[ClassIndex; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Constant,
    Leaf(Value),
    /// As this member of the region computes it.
    Member(Value),
    Node(Op, Id),
}

impl Problem {
    pub fn new(func: &Function, scope: Scope, lifted: &Lifted) -> Problem {
        let mut problem = Problem { classes: Vec::new(), roots: Vec::new(), ids: IndexSet::default() };
        for &root in &lifted.roots {
            let class = problem.number(lifted, lifted.graph.lifted(root).expect("every member is lifted"));
            problem.roots.push(class);
        }
        while let Some(&id) = problem.ids.get_index(problem.classes.len()) {
            let ways = problem.ways(func, scope, lifted, id);
            problem.classes.push(ways);
        }
        problem.discount_invariants(func, scope, lifted.region.members[0]);
        problem
    }

    pub fn id(&self, class: ClassIndex) -> Id {
        self.ids[class]
    }

    /// What the way that keeps `member` costs.
    pub fn cost_of_member(func: &Function, scope: Scope, lifted: &Lifted, member: Value) -> u64 {
        let operands = func.operands(member).iter().filter_map(|&operand| lifted.graph.lifted(operand));
        let class = lifted.graph.lifted(member).expect("every member is lifted");
        scope.cost_at(func, price(scope, lifted, func[member].op, class, operands), lifted.region.members[0])
    }

    /// Whether the class is there without any instruction.
    pub fn is_given(&self, class: ClassIndex) -> bool {
        matches!(self.classes[class][..], [Way { source: Source::Constant | Source::Leaf(_), .. }])
    }

    /// The classes that a selection needs, each after its operands.
    pub fn needed(&self, selection: &Selection) -> Vec<ClassIndex> {
        let (mut order, mut is_seen) = (Vec::new(), vec![false; self.classes.len()]);
        let mut stack: Vec<(ClassIndex, bool)> = self.roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((class, is_done)) = stack.pop() {
            if is_done {
                order.push(class);
            } else if !std::mem::replace(&mut is_seen[class], true) {
                stack.push((class, true));
                let operands = &self.classes[class][selection[class]].operands;
                stack.extend(operands.iter().rev().map(|&operand| (operand, false)));
            }
        }
        order
    }

    /// What is shared counts once.
    pub fn cost(&self, selection: &Selection) -> u64 {
        self.needed(selection).into_iter().map(|class| self.classes[class][selection[class]].cost).sum()
    }

    /// The nodes of a selection.
    pub fn nodes(&self, lifted: &Lifted, selection: &Selection) -> Vec<Id> {
        let node = |class: ClassIndex| match self.classes[class][selection[class]].source {
            Source::Constant => lifted.graph.constant_node(self.ids[class]),
            Source::Leaf(value) | Source::Member(value) => lifted.graph.lifted(value),
            Source::Node(_, node) => Some(node),
        };
        self.needed(selection).into_iter().filter_map(node).collect()
    }

    fn number(&mut self, lifted: &Lifted, id: Id) -> ClassIndex {
        self.ids.insert_full(lifted.graph.find(id)).0
    }

    /// Members come first, so that a tie keeps them.
    fn ways(&mut self, func: &Function, scope: Scope, lifted: &Lifted, id: Id) -> Vec<Way> {
        let Lifted { graph, region, .. } = lifted;
        let leaf =
            graph[id].members.iter().find(|&&value| !region.contains(value)).map(|&leaf| Source::Leaf(leaf));
        if let Some(source) = graph.constant(id).map(|_| Source::Constant).or(leaf) {
            return vec![Way { source, price: Price::FREE, cost: 0, operands: SmallVec::new() }];
        }
        let members = graph[id].members.iter().map(|&member| {
            let operands = func.operands(member).iter().filter_map(|&operand| graph.lifted(operand));
            (Source::Member(member), func[member].op, operands.collect())
        });
        let nodes = graph.nodes(id).iter().filter_map(|node| match node.head {
            Head::Op(op) => Some((Source::Node(op, node.id), op, node.operands.clone())),
            _ => None,
        });
        // Over the reals, nothing says whether arithmetic on constants would stay in range.
        let is_number = |&id: &Id| graph[id].members.iter().any(|&value| func.constant(value).is_some());
        let (mut ways, mut seen) = (Vec::new(), IndexSet::<_, FxBuildHasher>::default());
        for (source, op, ids) in members.chain(nodes) {
            if ids.iter().any(|&operand| graph.same(operand, id))
                || graph.is_real() && ids.iter().all(is_number)
            {
                continue;
            }
            let operands: SmallVec<[ClassIndex; 3]> =
                ids.iter().map(|&operand| self.number(lifted, operand)).collect();
            let key = match (op.commuted(), &operands[..]) {
                (Some(commuted), &[a, b]) if a > b => (commuted, SmallVec::from_slice(&[b, a])),
                _ => (op, operands.clone()),
            };
            if seen.insert(key) {
                let price = price(scope, lifted, op, id, ids.iter().copied());
                ways.push(Way {
                    source,
                    price,
                    cost: scope.cost_at(func, price, region.members[0]),
                    operands,
                });
            }
        }
        ways
    }

    /// A new instruction whose operands can all be had before the loop is placed there.
    fn discount_invariants(&mut self, func: &Function, scope: Scope, inside: Value) {
        let Some(outside) = scope.before_loop(func, inside) else { return };
        let (mut is_invariant, mut has_grown) = (vec![false; self.classes.len()], true);
        while std::mem::take(&mut has_grown) {
            for (class, ways) in self.classes.iter_mut().enumerate().rev() {
                for way in ways {
                    let leaves_loop = match way.source {
                        Source::Constant => true,
                        Source::Leaf(value) => scope.dom.is_available(func, value, outside),
                        Source::Member(_) => false,
                        Source::Node(op, _) => {
                            may_leave_loop(op) && way.operands.iter().all(|&operand| is_invariant[operand])
                        }
                    };
                    if leaves_loop && matches!(way.source, Source::Node(..)) {
                        way.cost = scope.cost_at(func, way.price, outside);
                    }
                    has_grown |= leaves_loop && !std::mem::replace(&mut is_invariant[class], true);
                }
            }
        }
    }
}

/// Of an operand it is known only whether it is a constant. The final count of a move's gain sees the rest.
fn price(
    scope: Scope,
    Lifted { graph, .. }: &Lifted,
    op: Op,
    class: Id,
    operands: impl Iterator<Item = Id>,
) -> Price {
    let operand =
        |id: Id| graph.constant(id).map_or_else(|| Operand::unknown(graph[id].ty), Operand::constant);
    scope.model.price(scope.cx, op, graph[class].ty, operands.map(operand))
}
