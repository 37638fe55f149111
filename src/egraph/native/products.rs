//! Rebuilds a chain of `mul`, `and`, `or`, min or max from its normal form.

use egg::Id;
use smallvec::SmallVec;

use super::chain::{Chain, SHORT, logical};
use super::search::Search;
use crate::ir::{Function, Op, Value};

pub fn regroup(search: &mut Search, root: Value) -> Option<()> {
    let func = search.func;
    let op = if func[root].op == Op::Select { logical(func, root)? } else { func[root].op };
    let (chain, private) = Chain::of_root(search, op, root)?;
    let chain = chain.cheapest(search, root, &private, operations);
    let terms = chain.ranked(search);
    let powers: Vec<_> = terms.iter().map(|(class, term)| (*class, term.weight.unsigned())).collect();
    let (before, after) = (private.len(), operations(&chain));
    if after < before || after == before && chain.has_invariant_part(search, root) {
        finish(search, &chain, &powers);
    }
    // Two terms that are about the same values get to meet, so that other rules can see them together.
    let pairs = (0..terms.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
    let is_related = |&(a, b): &(usize, usize)| {
        let values = terms[a].1.value.zip(terms[b].1.value);
        powers[a].1 == 1 && powers[b].1 == 1 && values.is_some_and(|(a, b)| are_related(func, a, b))
    };
    for (a, b) in pairs.take(SHORT * SHORT / 2).filter(|_| terms.len() <= SHORT).filter(is_related).take(3) {
        let mut regrouped = powers.clone();
        regrouped[a].0 = search.graph.binary(op, powers[a].0, powers[b].0);
        regrouped.remove(b);
        finish(search, &chain, &regrouped);
    }
    Some(())
}

fn finish(search: &mut Search, chain: &Chain, powers: &[(Id, u128)]) -> Option<()> {
    let constant = search.graph.add_int(chain.ty, chain.constant);
    let total = match product(search, chain.op, powers) {
        Some(total) if chain.has_constant() => search.graph.binary(chain.op, total, constant),
        total => total.unwrap_or(constant),
    };
    search.equals(total)
}

/// Repeated factors by squaring: one multiplication for each bit of the highest exponent.
fn product(search: &mut Search, op: Op, powers: &[(Id, u128)]) -> Option<Id> {
    let halves: Vec<_> =
        powers.iter().filter(|power| power.1 > 1).map(|&(class, exponent)| (class, exponent / 2)).collect();
    let root = (!halves.is_empty()).then(|| product(search, op, &halves)).flatten();
    let square = root.map(|root| search.graph.binary(op, root, root));
    let odd = powers.iter().filter(|power| power.1 % 2 == 1).map(|power| power.0);
    let mut factors: Vec<Id> = odd.chain(square).collect();
    while factors.len() > SHORT {
        let pair = |pair: &[Id]| if let &[a, b] = pair { search.graph.binary(op, a, b) } else { pair[0] };
        factors = factors.chunks(2).map(pair).collect();
    }
    factors.into_iter().reduce(|a, b| search.graph.binary(op, a, b))
}

fn operations(chain: &Chain) -> usize {
    let exponents = || chain.terms.values().map(|term| term.weight.unsigned());
    let factors: u32 = exponents().map(u128::count_ones).sum();
    let squarings = exponents().max().map_or(0, u128::ilog2);
    (factors + squarings + u32::from(chain.has_constant())).saturating_sub(1) as usize
}

/// Whether two values share a variable within two operators.
fn are_related(func: &Function, a: Value, b: Value) -> bool {
    let nearby = |value: Value| {
        let mut found = SmallVec::<[Value; 8]>::from_elem(value, 1);
        for at in 0..3 {
            let open = found.get(at).filter(|&&value| func[value].op.is_lanewise());
            let operands = open.map_or(&[][..], |&value| func.operands(value));
            found.extend(operands.iter().copied().filter(|&operand| func.constant(operand).is_none()));
        }
        found
    };
    let of_a = nearby(a);
    nearby(b).iter().any(|value| of_a.contains(value))
}
