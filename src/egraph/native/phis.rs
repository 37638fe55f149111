//! Phis that say nothing, phis that say the same, and operations that move through a phi.
//!
//! A phi's operand means its value on leaving the predecessor, which on a back edge is that of the
//! previous trip. So only what is defined above the phi's block may move into or out of it.

use egg::Id;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::casts::bitcast;
use super::search::Search;
use crate::egraph::graph::Graph;
use crate::egraph::graph::class::Sweep;
use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::language::{Head, Node, Operands};
use crate::egraph::graph::values::{by_predecessor, has_latitude};
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items};
use crate::ir::{Block, Constant, Family, Flags, Int, Op, Type, Value};

/// How many phis a rule looks at around one phi.
const NEIGHBOURS: usize = 32;

/// `phi(x, x, itself)` is `x`.
pub fn trivial(search: &mut Search, node: &Node) -> Option<()> {
    let (graph, Head::Phi(block)) = (&*search.graph, node.head) else { return None };
    let mut others = node.operands.iter().copied().filter(|&operand| !graph.same(operand, node.id));
    let only = others.next().filter(|&first| others.all(|other| graph.same(other, first)))?;
    graph.is_above(only, block).then(|| search.reduces_to(only))?
}

/// Phis that only pass one value among themselves are that value.
pub fn trivial_web(search: &mut Search, phi: Value) -> Option<()> {
    let func = search.func;
    let (mut web, mut only) = (IndexSet::<Value, FxBuildHasher>::default(), None);
    func.operands(phi).iter().find(|&&operand| func[operand].op == Op::Phi && operand != phi)?;
    web.insert(phi);
    for next in 0..NEIGHBOURS {
        let Some(&member) = web.get_index(next) else {
            let class = search.class(only?);
            return search.graph.is_above(class, func.block_of(phi)?).then(|| search.equals(class))?;
        };
        for &operand in func.operands(member) {
            if func[operand].op == Op::Phi && func[operand].flags.is_empty() {
                web.insert(operand);
            } else if *only.get_or_insert(operand) != operand {
                return None;
            }
        }
    }
    None
}

/// Two phis of a loop are equal if assuming so makes their operands equal.
pub fn twins(search: &mut Search, phi: Value) -> Option<()> {
    let Search { func, scope, .. } = *search;
    // Until the walk has passed the loop, a refinement may still change what the phis are computed from.
    let block = func.block_of(phi).filter(|_| search.graph.sweep == Sweep::Closed)?;
    func.targets(phi).iter().find(|&&from| scope.dom.rank(from) >= scope.dom.rank(block))?;
    let earlier = std::iter::successors(func.previous(phi), |&other| func.previous(other)).take(NEIGHBOURS);
    let twin = earlier.into_iter().find(|&other| Bisimulation::default().holds(search, phi, other))?;
    let class = search.class(twin);
    search.equals(class)
}

#[derive(Default)]
struct Bisimulation {
    assumed: SmallVec<[(Value, Value); 4]>,
    steps: usize,
}

impl Bisimulation {
    fn holds(&mut self, search: &mut Search, a: Value, b: Value) -> bool {
        let (func, graph) = (search.func, &*search.graph);
        let classes = graph.lifted(a).zip(graph.lifted(b));
        if classes.is_some_and(|(a, b)| graph.same(a, b)) || self.assumed.contains(&(a, b)) {
            return true;
        }
        self.steps += 1;
        let (op, of_a, of_b) = (func[a].op, func.operands(a), func.operands(b));
        let is_alike = op == func[b].op && func[a].ty == func[b].ty && of_a.len() == of_b.len();
        if !is_alike || self.steps > NEIGHBOURS || has_latitude(func[a].op, func[a].flags | func[b].flags) {
            return false;
        }
        let before = self.assumed.len();
        let mut all = |of_a: &[Value], of_b: &[Value]| {
            self.assumed.truncate(before);
            self.assumed.extend((op == Op::Phi).then_some((a, b)));
            of_a.iter().zip(of_b).all(|(&a, &b)| self.holds(search, a, b))
        };
        match op {
            Op::Phi => {
                func.block_of(a) == func.block_of(b)
                    && all(&by_predecessor(func, a), &by_predecessor(func, b))
            }
            _ if op.family() >= Family::Freeze => false,
            _ => all(of_a, of_b) || op.commuted() == Some(op) && all(of_a, &[of_b[1], of_b[0]]),
        }
    }
}

/// An edge that brings poison may bring any value instead, and one that brings `undef` any but poison.
pub fn undefined(site: &mut Site, phi: Value) -> Option<Item> {
    let (func, mut only, mut has_undef) = (site.func, None, false);
    for &operand in func.operands(phi) {
        match func.constant(operand).filter(|constant| constant.is_undef_or_poison()) {
            Some(constant) => has_undef |= !constant.is_poison(),
            None if operand == phi || *only.get_or_insert(operand) == operand => {}
            None => return None,
        }
    }
    let Some(only) = only else {
        return Some(site.constant(if has_undef { Constant::undef } else { Constant::poison }(func[phi].ty)));
    };
    let is_available = site.scope.dom.is_available(func, only, func.first(func.block_of(phi)?)?);
    (is_available && (!has_undef || site.scope.definedness(site.func).never_poison(only)))
        .then_some(only.into())
}

/// An operation that every edge makes, on operands that differ in one place, is made once after the
/// phi, with the flags that all had.
pub fn sink(site: &mut Site, phi: Value) -> Option<Item> {
    let Site { func, scope, .. } = *site;
    let (block, first) = (func.block_of(phi)?, func.operands(phi)[0]);
    let (op, model) = (func[first].op, func.operands(first));
    let is_alike = |&value: &Value| {
        let types = |value| func.operands(value).iter().map(|&operand| func[operand].ty);
        func[value].op == op
            && func.users(value).take(NEIGHBOURS).all(|user| user == phi)
            && types(value).eq(types(first))
    };
    if op.family() >= Family::Freeze
        || !func.operands(phi).iter().all(is_alike)
        || func[scope.place_of(func, phi)].op.is_pad()
    {
        return None;
    }
    let incoming = by_predecessor(func, phi);
    let (mut operands, mut phis) = (Items::new(), 0);
    for (at, &operand) in model.iter().enumerate() {
        let column: Items = incoming.iter().map(|&value| func.operands(value)[at].into()).collect();
        if column.iter().all(|&item| item == operand.into()) && scope.is_above(func, operand, block) {
            operands.push(operand.into());
            continue;
        }
        // A constant in these places is part of the instruction, or far cheaper than a variable.
        let is_fixed = at > 0 && (op.family() == Family::Structure || op.is_division());
        let has_constant = incoming.iter().any(|&value| func.constant(func.operands(value)[at]).is_some());
        let is_slot =
            incoming.iter().any(|&value| matches!(func[func.operands(value)[at]].op, Op::Alloca(_)));
        phis += 1;
        if is_fixed && has_constant || is_slot || phis > 1 || func[operand].ty.is_token() {
            return None;
        }
        operands.push(site.phi(block, func[operand].ty, &column)?);
    }
    let flags = incoming.iter().fold(Flags::all(), |flags, &value| flags & func[value].flags);
    Some(site.term(op, func[phi].ty, flags, &operands))
}

/// `phi(cast x, y)` is `cast(phi(x, y'))`, where each `y` is a cast of some `y'`.
pub fn cast_out(search: &mut Search, node: &Node) -> Option<()> {
    let Head::Phi(block) = node.head else { return None };
    for cast in [Op::BitCast, Op::ZExt, Op::SExt] {
        let graph = &mut *search.graph;
        let source =
            node.operands.iter().find_map(|&operand| Some(graph.applications(operand, cast).next()?[0]));
        let Some(ty) = source.map(|source| graph[source].ty) else { continue };
        if cast != Op::BitCast && !node.operands.iter().all(|&operand| is_extension(graph, operand, cast, ty))
        {
            continue;
        }
        let inverse = if cast == Op::BitCast { cast } else { Op::Trunc };
        let phi = phi_of_casts(graph, block, inverse, ty, &node.operands);
        let class = graph.apply(cast, node.ty, &[phi]);
        search.equals(class);
    }
    Some(())
}

/// `cast(phi(x, y))` is `phi(cast x, cast y)`. It is built where at most one of those casts must stay.
pub fn cast_in(search: &mut Search, node: &Node) -> Option<()> {
    let (graph, Head::Op(cast)) = (&mut *search.graph, node.head) else { return None };
    graph[node.operands[0]].heads.covers(Heads::of(Op::Phi)).then_some(())?;
    let phi = graph.nodes(node.operands[0]).iter().find(|node| matches!(node.head, Head::Phi(_)))?.clone();
    let Head::Phi(block) = phi.head else { return None };
    let may_absorb = |node: &Node| match node.head {
        Head::Op(op) => op.family() == Family::Cast,
        Head::Constant(_) | Head::Phi(_) => true,
        Head::Leaf(..) => cast == Op::BitCast,
        Head::Access(..) => false,
    };
    let staying =
        phi.operands.iter().filter(|&&operand| !graph.nodes(operand).iter().any(may_absorb)).count();
    let class = (staying <= 1).then(|| phi_of_casts(graph, block, cast, node.ty, &phi.operands))?;
    search.equals(class)
}

/// An operation on phis that are partly constant is a phi of operations, some of which fold.
pub fn fold_in(search: &mut Search, inst: Value) -> Option<()> {
    let Search { func, scope, .. } = *search;
    let (op, operands) = (func[inst].op, func.operands(inst));
    let is_foldable = |&operand: &Value| {
        func[operand].op == Op::Phi
            && func.operands(operand).len() <= NEIGHBOURS
            && func.operands(operand).iter().filter(|&&incoming| func.constant(incoming).is_none()).count()
                <= 1
            && func.users(operand).take(NEIGHBOURS).all(|user| user == inst)
    };
    let phi = operands.iter().copied().find(is_foldable).filter(|_| op.is_lanewise() && op != Op::BitCast)?;
    let block = func.block_of(phi)?;
    let is_own = |operand: Value| func[operand].op == Op::Phi && func.block_of(operand) == Some(block);
    if func.predecessors(block).iter().any(|&from| scope.dom.rank(from) >= scope.dom.rank(block))
        || !operands.iter().all(|&operand| is_own(operand) || scope.is_above(func, operand, block))
        || operands.iter().any(|&operand| has_latitude(func[operand].op, func[operand].flags))
    {
        return None;
    }
    let mut on_edge = |&from: &Block| {
        let values = operands
            .iter()
            .map(|&operand| if is_own(operand) { func.incoming(operand, from) } else { Some(operand) });
        let classes: Operands = values.map(|value| Some(search.class(value?))).collect::<Option<_>>()?;
        Some(search.graph.apply(op, func[inst].ty, &classes))
    };
    let incoming: Operands = func.predecessors(block).iter().map(&mut on_edge).collect::<Option<_>>()?;
    let class = search.graph.add(Node::new(Head::Phi(block), func[inst].ty, &incoming));
    search.equals(class)
}

fn phi_of_casts(graph: &mut Graph, block: Block, cast: Op, ty: Type, operands: &[Id]) -> Id {
    // What folds at once is not built, or each pass through a phi would wrap it in one more cast.
    let convert = |&operand: &Id| match (cast, graph.int(operand).zip(ty.int_width())) {
        (Op::BitCast, _) => bitcast(graph, operand, ty),
        (Op::SExt, Some((constant, width))) => graph.add_int(ty, constant.sext(width)),
        (_, Some((constant, width))) => graph.add_int(ty, constant.zext(width)),
        _ => {
            let extended = [Op::ZExt, Op::SExt].into_iter().flat_map(|op| graph.applications(operand, op));
            let source = extended.map(|operands| operands[0]).find(|&source| graph[source].ty == ty);
            source.unwrap_or_else(|| graph.apply(cast, ty, &[operand]))
        }
    };
    let operands: Operands = operands.iter().map(convert).collect();
    graph.add(Node::new(Head::Phi(block), ty, &operands))
}

/// Whether `class` is a constant that fits the type `from`, or is extended from it.
fn is_extension(graph: &Graph, class: Id, cast: Op, from: Type) -> bool {
    let fits = |constant: Int, width| {
        let narrow = constant.zext(width);
        constant
            == if cast == Op::ZExt { narrow.zext(constant.width()) } else { narrow.sext(constant.width()) }
    };
    match graph.int(class).zip(from.int_width()) {
        Some((constant, width)) => fits(constant, width),
        None => graph.applications(class, cast).any(|source| graph[source[0]].ty == from),
    }
}
