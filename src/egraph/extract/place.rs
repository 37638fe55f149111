//! From a selection to terms: what stays where it is, what is new, and where that goes.
//!
//! A member whose way is chosen stays, with its name, flags and metadata, unless a new user comes
//! before it. Then it is made again further up. A new term goes just before the first of its users,
//! or where all of them meet in the dominator tree, and out of the loops in which it is invariant.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::problem::{ClassIndex, Problem, Selection, Source};
use crate::egraph::lift::Lifted;
use crate::egraph::refusal::Refusal;
use crate::egraph::scope::Scope;
use crate::egraph::terms::{Item, Items, Switch, Term, Terms};
use crate::ir::{Flags, Function, Op, Value};

pub struct Placement<'a> {
    pub func: &'a Function,
    pub scope: Scope<'a>,
    pub lifted: &'a Lifted,
    pub problem: &'a Problem,
    pub selection: &'a Selection,
    /// The leaves that new terms see through a `freeze`.
    pub frozen: &'a [Value],
}

pub struct Placed {
    pub terms: Terms,
    pub switches: SmallVec<[Switch; 1]>,
    /// Why the terms cannot stand where they have to, if they cannot.
    pub obstacle: Option<Refusal>,
}

/// What the users of each class ask of it.
#[derive(Default)]
struct Demands {
    /// The instruction before which it must be there.
    places: FxHashMap<ClassIndex, Value>,
    /// The members that stay.
    kept: FxHashMap<ClassIndex, Value>,
    /// The members that something goes on using.
    used: IndexMap<Value, ClassIndex, FxBuildHasher>,
}

impl Placement<'_> {
    pub fn place(&self) -> Placed {
        let order = self.problem.needed(self.selection);
        let demands = self.demands(&order);
        let mut placed = Placed { terms: Terms::default(), switches: SmallVec::new(), obstacle: None };
        let mut items = FxHashMap::default();
        for class in order {
            let item = match (demands.kept.get(&class), demands.places.get(&class)) {
                (Some(&member), _) => member.into(),
                (_, Some(&place)) => self.build(class, place, &items, &mut placed),
                _ => continue,
            };
            items.insert(class, item);
        }
        let switches = demands.used.iter().map(|(&member, class)| (member, items[class]));
        placed.switches = switches.filter(|&(member, item)| item != member.into()).collect();
        placed
    }

    fn demands(&self, order: &[ClassIndex]) -> Demands {
        let Placement { func, scope, lifted, problem, selection, .. } = *self;
        let (mut demands, thawed) = (Demands::default(), self.reached_by_frozen(order));
        let roots = lifted.roots.iter().copied().zip(problem.roots.iter().copied());
        let (twins, roots): (Vec<_>, Vec<_>) =
            roots.partition(|&(root, class)| self.may_stay_apart(root, class));
        for (root, class) in roots {
            self.demand(&mut demands, class, root);
            demands.used.insert(root, class);
        }
        for &class in order.iter().rev() {
            for &(twin, _) in twins.iter().filter(|&&(_, of)| of == class) {
                let is_in_line = |&place: &Value| [place, twin].contains(&scope.meet(func, place, twin));
                if demands.places.get(&class).is_some_and(is_in_line) {
                    self.demand(&mut demands, class, twin);
                    demands.used.insert(twin, class);
                }
            }
            let (way, Some(&place)) = (&problem.classes[class][selection[class]], demands.places.get(&class))
            else {
                continue;
            };
            match way.source {
                Source::Member(member)
                    if !thawed.contains(&class)
                        && (place == member || scope.dom.is_available(func, member, place)) =>
                {
                    demands.kept.insert(class, member);
                    for (&operand, &class) in func.operands(member).iter().zip(&way.operands) {
                        if lifted.region.contains(operand) {
                            self.demand(&mut demands, class, operand);
                            demands.used.insert(operand, class);
                        }
                    }
                }
                _ => way.operands.iter().for_each(|&operand| self.demand(&mut demands, operand, place)),
            }
        }
        demands
    }

    /// Whether a root has twins and needs no member. It then shares a term only with what is on its own paths.
    fn may_stay_apart(&self, root: Value, class: ClassIndex) -> bool {
        let Lifted { graph, region, .. } = self.lifted;
        let twins = &graph[self.problem.id(class)].members;
        matches!(self.problem.classes[class][self.selection[class]].source, Source::Member(_))
            && twins.len() > 1
            && twins.iter().all(|&twin| self.func.operands(twin) == self.func.operands(root))
            && !self.func.operands(root).iter().any(|&operand| region.contains(operand))
    }

    /// The classes that are computed from a frozen leaf. No old instruction will do for those.
    fn reached_by_frozen(&self, order: &[ClassIndex]) -> Vec<ClassIndex> {
        let mut reached = Vec::new();
        for &class in order {
            let way = &self.problem.classes[class][self.selection[class]];
            if matches!(way.source, Source::Leaf(leaf) if self.frozen.contains(&leaf))
                || way.operands.iter().any(|operand| reached.contains(operand))
            {
                reached.push(class);
            }
        }
        reached
    }

    fn demand(&self, demands: &mut Demands, class: ClassIndex, place: Value) {
        let meet = |known: &mut Value| *known = self.scope.meet(self.func, *known, place);
        demands.places.entry(class).and_modify(meet).or_insert(place);
    }

    fn build(
        &self,
        class: ClassIndex,
        place: Value,
        items: &FxHashMap<ClassIndex, Item>,
        placed: &mut Placed,
    ) -> Item {
        let Placement { func, scope, lifted: Lifted { graph, .. }, .. } = *self;
        let (way, id) = (&self.problem.classes[class][self.selection[class]], self.problem.id(class));
        let (op, node, operands): (_, _, Items) = match way.source {
            Source::Constant => {
                let constant = graph.constant(id).expect("the class is a constant").clone();
                return placed.terms.push_constant(constant, place, graph.constant_node(id));
            }
            Source::Leaf(leaf) => {
                if !scope.dom.is_available(func, leaf, place) {
                    placed.obstacle = Some(Refusal::Unavailable(leaf));
                }
                if !self.frozen.contains(&leaf) {
                    return leaf.into();
                }
                (Op::Freeze, graph.lifted(leaf), [leaf.into()][..].into())
            }
            Source::Member(member) => (
                func[member].op,
                graph.lifted(member),
                way.operands.iter().map(|operand| items[operand]).collect(),
            ),
            Source::Node(op, node) => {
                (op, Some(node), way.operands.iter().map(|operand| items[operand]).collect())
            }
        };
        if func[place].op.is_pad() {
            placed.obstacle = Some(Refusal::NoPlace);
        }
        let mut term = Term { op, ty: graph[id].ty, flags: Flags::empty(), operands, place, node };
        placed.terms.put_constant_last(func, &mut term);
        term.place = placed.terms.hoisted(func, scope, &term);
        placed.terms.spell(func, term)
    }
}
