//! Rebuilds a sum from its normal form, in the few shapes worth having.
//!
//! `xor` with `and` is a ring just as `add` with `mul` is, so masks are collected like coefficients.

use egg::Id;
use indexmap::IndexMap;
use smallvec::{SmallVec, smallvec};

use super::chain::{Chain, SHORT, is_plain_address, may_split};
use super::search::Search;
use crate::ir::{Int, Op, Type, Value};

pub fn arithmetic(search: &mut Search, root: Value) -> Option<()> {
    rebuild(search, Op::Add, root)
}

pub fn boolean(search: &mut Search, root: Value) -> Option<()> {
    rebuild(search, Op::Xor, root)
}

/// `a == b` is `a - b == 0`, so what the two sides share cancels. So does the base of two addresses.
pub fn compare(search: &mut Search, root: Value) -> Option<()> {
    let (func, cx) = (search.func, search.scope.cx);
    let (op @ Op::ICmp(predicate), &[a, b]) = (func[root].op, func.operands(root)) else { return None };
    if !predicate.is_equality() || !may_split(func, Op::Add, a) && !may_split(func, Op::Add, b) {
        return None;
    }
    let ty = match cx.index_width(func[a].ty) {
        Some(width) if func.constant(b).is_none() && is_plain_address(search, func[a].ty, width) => {
            Type::int(width)
        }
        _ => func[a].ty,
    };
    let (chain, private) = Chain::of_difference(search, ty, a, b)?;
    // Moving terms across the comparison is free, and so is a constant that has a side to itself.
    let cost = |chain: &Chain| operations(chain).saturating_sub(1);
    let chain = chain.cheapest(search, root, &private, cost);
    if cost(&chain) >= private.len().max(1) || chain.terms.keys().any(|&class| search.graph[class].ty != ty) {
        return None;
    }
    let (mut left, mut right): (Vec<_>, Vec<_>) =
        products(search, &chain).into_iter().partition(|term| !term.weight.is_negative());
    right.iter_mut().for_each(|term| term.weight = -term.weight);
    let mut constant = chain.constant;
    if left.is_empty() {
        (left, right, constant) = (right, left, -constant);
    }
    let ring = Ring::of(&chain);
    let sides = [ring.sum(search, &left, Int::zero(constant.width())), ring.sum(search, &right, -constant)];
    let comparison = search.graph.binary(op, sides[0], sides[1]);
    search.equals(comparison)
}

fn rebuild(search: &mut Search, op: Op, root: Value) -> Option<()> {
    let (chain, private) = Chain::of_root(search, op, root)?;
    let chain = chain.cheapest(search, root, &private, operations);
    let (ring, mut terms) = (Ring::of(&chain), products(search, &chain));
    // The casts of addresses that remain are needed as much as before.
    let casts = chain.terms.keys().filter(|&&class| search.graph[class].ty != chain.ty).count();
    let (before, after) = (private.len(), operations(&chain) + casts);
    if after < before || after == before && chain.has_invariant_part(search, root) {
        let sum = ring.sum(search, &terms, chain.constant);
        search.equals(sum);
    }
    if terms.len() > 2 * SHORT {
        return None;
    }
    for (term, (_, original)) in terms.iter_mut().zip(chain.ranked(search)) {
        term.factors = original.value.map_or_else(SmallVec::new, |value| ring.factors(search, value));
    }
    common_factor(&terms)?;
    let factored = ring.factored(search, terms, chain.constant, 4);
    search.equals(factored)
}

/// How many instructions [`Ring::sum`] needs, about.
fn operations(chain: &Chain) -> usize {
    let ring = Ring::of(chain);
    let mut scales: SmallVec<[Int; SHORT]> =
        chain.terms.values().map(|term| ring.magnitude(term.weight).0).collect();
    scales.sort_unstable();
    scales.dedup();
    let is_negated = !chain.has_constant()
        && chain.terms.values().all(|term| ring.magnitude(term.weight) == (ring.unit, true));
    let absorbs_constant = |&scale: &Int| chain.op == Op::Xor && scale == !chain.constant;
    let has_constant = chain.has_constant() && !scales.iter().any(absorbs_constant);
    let additions = (chain.terms.len() + usize::from(has_constant || is_negated)).saturating_sub(1);
    additions + scales.iter().filter(|&&scale| scale != ring.unit).count()
}

#[derive(Clone)]
struct Product {
    weight: Int,
    class: Id,
    /// Those of `class`, once they are needed.
    factors: SmallVec<[Id; 4]>,
}

fn products(search: &mut Search, chain: &Chain) -> Vec<Product> {
    let terms = chain.ranked(search).into_iter().map(|(class, term)| {
        let is_address = search.graph[class].ty != chain.ty;
        let class = if is_address { search.graph.apply(Op::PtrToInt, chain.ty, &[class]) } else { class };
        Product { weight: term.weight, class, factors: SmallVec::new() }
    });
    terms.collect()
}

/// The factor that most terms have, if two have it.
fn common_factor(terms: &[Product]) -> Option<Id> {
    let count = |factor| terms.iter().filter(|term| term.factors.contains(factor)).count();
    let counted = terms.iter().flat_map(|term| &term.factors).map(|factor| (count(factor), *factor));
    counted
        .filter(|&(count, _)| count > 1)
        .min_by_key(|&(count, _)| usize::MAX - count)
        .map(|(_, factor)| factor)
}

#[derive(Clone, Copy)]
struct Ring {
    plus: Op,
    times: Op,
    ty: Type,
    unit: Int,
}

/// A class, and whether it is to be subtracted.
type Signed = (Id, bool);

impl Ring {
    fn of(chain: &Chain) -> Ring {
        let times = if chain.op == Op::Add { Op::Mul } else { Op::And };
        Ring { plus: chain.op, times, ty: chain.ty, unit: chain.unit() }
    }

    fn magnitude(self, weight: Int) -> (Int, bool) {
        let is_negative = self.plus == Op::Add && weight.is_negative() && weight != -weight;
        (if is_negative { -weight } else { weight }, is_negative)
    }

    /// Terms of equal magnitude are scaled together, and the constant comes last.
    fn sum(self, search: &mut Search, terms: &[Product], mut constant: Int) -> Id {
        let mut groups = IndexMap::<Int, Vec<Signed>>::new();
        for term in terms {
            let (scale, is_negative) = self.magnitude(term.weight);
            groups.entry(scale).or_default().push((term.class, is_negative));
        }
        let (mut summands, is_alone) = (Vec::new(), groups.len() == 1 && constant.is_zero());
        for (scale, group) in groups {
            if scale == self.unit {
                summands.extend(group);
                continue;
            }
            let (total, is_negative) = self.combine(search, &group);
            summands.push(if self.plus == Op::Xor && scale == !constant {
                (
                    search.graph.binary_with(
                        Op::Or,
                        total,
                        std::mem::replace(&mut constant, Int::zero(scale.width())),
                    ),
                    false,
                )
            } else if is_negative && (is_alone || !scale.is_power_of_two()) {
                (search.graph.binary_with(self.times, total, -scale), false)
            } else {
                (search.graph.binary_with(self.times, total, scale), is_negative)
            });
        }
        let rest = search.graph.add_int(self.ty, constant);
        match (!summands.is_empty()).then(|| self.combine(search, &summands)) {
            None => rest,
            Some((total, true)) => search.graph.binary(Op::Sub, rest, total),
            Some((total, false)) if constant.is_zero() => total,
            Some((total, false)) => search.graph.binary(self.plus, total, rest),
        }
    }

    /// A short list is added from the left, so that its first terms can leave a loop together.
    /// A long one is halved, which keeps the term shallow.
    fn combine(self, search: &mut Search, summands: &[Signed]) -> Signed {
        let (left, right) = match summands.len() {
            1 => return summands[0],
            len => summands.split_at(if len <= SHORT / 2 + 1 { len - 1 } else { len / 2 }),
        };
        match (self.combine(search, left), self.combine(search, right)) {
            ((a, false), (b, true)) | ((b, true), (a, false)) => (search.graph.binary(Op::Sub, a, b), false),
            ((a, is_negative), (b, _)) => (search.graph.binary(self.plus, a, b), is_negative),
        }
    }

    fn factors(self, search: &mut Search, value: Value) -> SmallVec<[Id; 4]> {
        let (func, mut factors) = (search.func, SmallVec::new());
        let mut stack: SmallVec<[Value; 8]> = smallvec![value];
        while let Some(value) = stack.pop() {
            if func[value].op == self.times && factors.len() + stack.len() < 6 {
                stack.extend(func.operands(value).iter().rev().copied());
            } else if func[value].ty == self.ty {
                factors.push(search.class(value));
            }
        }
        factors
    }

    /// Pulls out the commonest factor, and does the same on both sides of it.
    fn factored(self, search: &mut Search, terms: Vec<Product>, constant: Int, depth: u32) -> Id {
        let Some(factor) = common_factor(&terms).filter(|_| depth > 0) else {
            return self.sum(search, &terms, constant);
        };
        let (with, mut without): (Vec<_>, Vec<_>) =
            terms.into_iter().partition(|term| term.factors.contains(&factor));
        let (mut quotients, mut remainder) = (Vec::new(), Int::zero(constant.width()));
        for Product { weight, mut factors, .. } in with {
            factors.remove(factors.iter().position(|&other| other == factor).unwrap_or_default());
            match factors.iter().copied().reduce(|a, b| search.graph.binary(self.times, a, b)) {
                Some(class) => quotients.push(Product { weight, class, factors }),
                None => {
                    remainder = if self.plus == Op::Add { remainder + weight } else { remainder ^ weight }
                }
            }
        }
        let quotient = self.factored(search, quotients, remainder, depth - 1);
        let class = search.graph.binary(self.times, quotient, factor);
        without.push(Product { weight: self.unit, class, factors: SmallVec::new() });
        self.factored(search, without, constant, depth - 1)
    }
}
