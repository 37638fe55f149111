//! The normal form of a chain that has too many bracketings to saturate.
//!
//! The chain is read as a polynomial over a [`Ring`], and written again if that takes fewer operations.
//! For integers the result is an identity. For floats it rounds differently, so it is only an offer.

mod read;
mod recipe;

use smallvec::SmallVec;

pub use self::read::logical;
use self::read::{LICENCE, Opening, Polynomial, Reader, continues, operator};
use self::recipe::{Monomial, Operand, Recipe};
use super::search::Search;
use crate::egraph::graph::Graph;
use crate::egraph::linear::Ring;
use crate::egraph::scope::Scope;
use crate::egraph::site::Site;
use crate::egraph::terms::Item;
use crate::ir::{Flags, Function, Op, Type, Value, Work};

/// Shared instructions are opened, and related terms paired, only in chains of up to so many terms, since the
/// pairs are quadratic in them.
const SHORT: usize = 10;
/// The most shared sums that are opened. The chain is read once more for each.
const MAX_SHARED: usize = 6;
/// The most pairs that get to meet. Each adds a whole chain to the graph.
const MAX_PAIRINGS: usize = 3;
/// How many instructions are read of a tree that is a part of another, and so will be read again.
const MAX_INNER: usize = 4 * SHORT;
/// An offer is costed and checked term by term, by recursion.
const MAX_OFFERED: usize = 96;

pub fn equate(search: &mut Search, root: Value) -> Option<()> {
    let (func, scope, first) = (search.func, search.scope, search.func[search.func.operands(root)[0]].ty);
    let (sums, ty): (&[Op], _) = match operator(func, root) {
        Op::ICmp(predicate) if predicate.is_equality() => (&[Op::Add], compared_as(func, scope, root, first)),
        Op::Add | Op::Sub | Op::Mul | Op::Shl => (&[Op::Add], first),
        Op::Or if func[root].op == Op::Or => (&[Op::Add, Op::Or], first),
        op => (&[op], first),
    };
    for ring in sums.iter().filter_map(|&plus| Ring::of(plus, ty)) {
        let Some(limit) = limit(func, ring, root) else { continue };
        let are_disjoint = &mut |a, b| (search.fact(a).zeros() | search.fact(b).zeros()).is_all_ones();
        for recipe in recipes(Reader { func, scope, ring, ty, root, limit, are_disjoint }).unwrap_or_default()
        {
            let class = recipe.build(search.graph, |graph: &mut Graph, leaf| {
                let class = graph.class_of(func, leaf);
                if func[leaf].ty.is_ptr() {
                    graph.apply(Op::PtrToInt, ty, &[class])
                } else {
                    graph.resize(class, ty, Op::SExt)
                }
            })?;
            search.equals(class);
        }
    }
    Some(())
}

pub fn offer(site: &mut Site, root: Value) -> Option<Item> {
    let (func, scope, ty) = (site.func, site.scope, site.func[root].ty);
    if !func[root].flags.contains(LICENCE) {
        return None;
    }
    let ring = Ring::of(Op::FAdd, ty)?;
    let limit = limit(func, ring, root)?.min(MAX_OFFERED);
    let reader = Reader { func, scope, ring, ty, root, limit, are_disjoint: &mut |_, _| false };
    recipes(reader)?.pop()?.build(site, |_, leaf| leaf.into())
}

/// Two addresses compare as integers, so that their base may cancel.
fn compared_as(func: &Function, scope: Scope, root: Value, ty: Type) -> Type {
    match scope.cx.index_width(ty) {
        Some(width)
            if func.constant(func.operands(root)[1]).is_none()
                && ty.is_ptr()
                && scope.cx.address_width(ty) == Some(width) =>
        {
            Type::int(width)
        }
        _ => ty,
    }
}

/// How much to read at `root`. `None` if no chain goes on below it, or if its one user will read it all.
fn limit(func: &Function, ring: Ring, root: Value) -> Option<usize> {
    let is_in_ring = |value| continues(func, ring.plus, value) || continues(func, ring.times, value);
    let is_comparison = matches!(func[root].op, Op::ICmp(_));
    if !is_comparison && !is_in_ring(root) || !func.operands(root).iter().copied().any(is_in_ring) {
        return None;
    }
    let own = if continues(func, ring.plus, root) { ring.plus } else { ring.times };
    if !is_comparison && func.sole_user(root).is_some_and(|user| continues(func, own, user)) {
        return None;
    }
    // A `select` may yet become a minimum or a logical operator, and so the next link of the chain.
    let may_go_on = |user| is_in_ring(user) || func[user].op == Op::Select;
    Some(if is_comparison || func.users(root).take(Work::FEW / 2).any(may_go_on) {
        MAX_INNER
    } else {
        usize::MAX
    })
}

/// The ways to compute the root that are worth costing exactly, the shortest last.
fn recipes(mut reader: Reader) -> Option<Vec<Recipe>> {
    let sum = reader.polynomial(Opening::Sums(0))?;
    let mut recipes = pairings(&reader, &sum);
    let mut others = Vec::new();
    if !sum.products.is_empty() {
        others.extend(reader.polynomial(Opening::Products));
    }
    // Opening what is shared pays only if terms then meet.
    if sum.has_shared_sum && sum.terms.len() <= SHORT {
        let most = reader.polynomial(Opening::Sums(MAX_SHARED)).filter(|most| most.collected > sum.collected);
        for shared in 1..most.as_ref().map_or(0, |most| most.shared.len()) {
            others.extend(reader.polynomial(Opening::Sums(shared)).filter(|it| it.collected > sum.collected));
        }
        others.extend(most);
    }
    let mut best = None;
    for read in std::iter::once(sum).chain(others) {
        let may_tie = read.shared.is_empty() && has_invariant_part(&reader, &read);
        // Two operations in which nothing meets are for the rules.
        if !may_tie && read.private.len() < 3 && read.collected == 0 && !is_comparison(&reader) {
            continue;
        }
        let casts = leaves(&read.terms).filter(|&leaf| reader.func[leaf].ty != reader.ty).count();
        let recipe = recipe(&reader, &read, read.terms.clone());
        // A comparison without arithmetic is the simpler one, even if nothing dies.
        let may_tie = may_tie || is_comparison(&reader) && recipe.operations() == 1;
        let saved = read.private.len().checked_sub(recipe.operations() + casts);
        if saved > best && (saved > Some(0) || may_tie) && !(is_comparison(&reader) && casts > 0) {
            recipes.push(recipe);
            best = saved;
        }
    }
    Some(recipes)
}

fn recipe(reader: &Reader, read: &Polynomial, terms: Vec<Monomial>) -> Recipe {
    let Reader { func, ring, ty, root, .. } = *reader;
    let rounding = read.private.iter().chain(&read.shared).filter(|&&inst| func[inst].op != Op::FNeg);
    let flags = rounding.fold(func[root].flags & Flags::FAST, |flags, &inst| flags & func[inst].flags);
    Recipe::new(ring, ty, flags, terms, is_comparison(reader).then_some(func[root].op))
}

fn is_comparison(reader: &Reader) -> bool {
    matches!(reader.func[reader.root].op, Op::ICmp(_))
}

fn leaves(terms: &[Monomial]) -> impl Iterator<Item = Value> {
    let factors = terms.iter().flat_map(|term| &term.factors);
    factors.filter_map(|factor| if let Operand::Value(value) = factor.0 { Some(value) } else { None })
}

/// Whether two leaves or more could be combined outside the loop around the root, and another not.
fn has_invariant_part(&Reader { func, scope, root, .. }: &Reader, read: &Polynomial) -> bool {
    scope.before_loop(func, root).is_some_and(|end| {
        let invariant = leaves(&read.terms).filter(|&leaf| scope.dom.is_available(func, leaf, end));
        (2..leaves(&read.terms).count()).contains(&invariant.count())
    })
}

/// Two terms get to meet if their sum may be at hand. In a set they also do if they are about the same
/// values, so that other rules see them together.
fn pairings(reader: &Reader, sum: &Polynomial) -> Vec<Recipe> {
    let Reader { func, ring, .. } = *reader;
    let is_set = !matches!(ring.plus, Op::Add | Op::FAdd | Op::Xor);
    // To collect `x + y + x` gains nothing, and would hide from regions what `x + y` is shared with.
    let is_plain_sum = ring.plus != Op::FAdd && !is_comparison(reader) && sum.collected == 0;
    if !(is_set || is_plain_sum) || sum.private.len() < 2 || sum.terms.len() > SHORT {
        return Vec::new();
    }
    let values: SmallVec<[Value; SHORT]> = leaves(&sum.terms).collect();
    let are_combined = |a: Value, b: Value| {
        let combines = |&user: &Value| continues(func, ring.plus, user) && func.operands(user).contains(&b);
        func.users(a).take(SHORT).filter(combines).any(|user| !sum.private.contains(&user))
    };
    let are_related = |a, b| {
        let of_a = nearby(func, a);
        nearby(func, b).iter().any(|value| of_a.contains(value))
    };
    let mut recipes = Vec::new();
    for (second, &b) in values.iter().enumerate() {
        for (first, &a) in values[..second].iter().enumerate() {
            if recipes.len() < MAX_PAIRINGS && (are_combined(a, b) || is_set && are_related(a, b)) {
                let mut terms = sum.terms.clone();
                terms.sort_by_key(|term| term.factors.is_empty());
                terms[..=first].rotate_right(1);
                terms[1..=second].rotate_right(1);
                recipes.push(recipe(reader, sum, terms));
            }
        }
    }
    recipes
}

/// A value, and the variables within two operators of it.
fn nearby(func: &Function, value: Value) -> SmallVec<[Value; 8]> {
    let mut found = SmallVec::<[Value; 8]>::from_elem(value, 1);
    for at in 0..3 {
        let open = found.get(at).filter(|&&value| func[value].op.is_lanewise());
        let operands = open.map_or(&[][..], |&value| func.operands(value));
        found.extend(operands.iter().copied().filter(|&operand| func.constant(operand).is_none()));
    }
    found
}
