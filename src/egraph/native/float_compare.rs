//! Comparisons of floats, alone or joined by `and`, `or` or `xor`, as one comparison.
//!
//! Comparisons of one value with constants change their answer only at those constants. So they
//! are tabulated on each constant and its two neighbours, and the table is matched with a comparison.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::search::Search;
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::Node;
use crate::ir::{Constant, FloatPredicate, Int, Op, Type};
use crate::semantics::{Format, Scalar, compute_float, evaluate};

/// How many `fneg` and `fabs` are seen through.
const SIGN_DEPTH: usize = 2;

/// `predicate` of `subject` under `signs`, innermost last, and of `bound` or else the same again.
struct Test {
    predicate: FloatPredicate,
    subject: Id,
    signs: SmallVec<[Op; SIGN_DEPTH]>,
    bound: Option<Int>,
}

pub fn tabulate(search: &mut Search, node: &Node) -> Option<()> {
    if let Some(Op::FCmp(_)) = node.op() { restate(search, node) } else { combine(search, node) }
}

/// One comparison, where a sign, a NaN, an infinity or an operand that is repeated may simplify it.
fn restate(search: &mut Search, node: &Node) -> Option<()> {
    let format = Format::of(search.graph[node.operands[0]].ty.float()?)?;
    let test = Test::of(search.graph, node)?;
    let is_plain = |bound: Int| format.magnitude(bound) < format.infinity() && !bound.is_negative();
    let reads_bound = !matches!(test.predicate.name(), "ord" | "uno");
    if test.signs.is_empty() && reads_bound && test.bound.is_some_and(is_plain) {
        return None;
    }
    match_table(search, node.ty, format, &[&test], |point| test.on(format, point))
}

fn combine(search: &mut Search, node: &Node) -> Option<()> {
    let (join, graph) = (node.op()?, &*search.graph);
    if node.ty.int_width() != Some(1) {
        return None;
    }
    let comparison = |class| {
        graph.nodes(class).iter().find_map(|node| match node.op()? {
            Op::FCmp(predicate) => Some((predicate, node)),
            _ => None,
        })
    };
    let ((p, first), (q, second)) = (comparison(node.operands[0])?, comparison(node.operands[1])?);
    let [a, b] = [first.operands[0], first.operands[1]];
    let compares = |x, y| graph.same(second.operands[0], x) && graph.same(second.operands[1], y);
    if compares(a, b) || compares(b, a) {
        let q = if compares(a, b) { q } else { q.swapped() };
        let class = search.graph.apply(joined(join, p, q), node.ty, &[a, b]);
        return search.equals(class);
    }

    let (first, second) = (Test::of(graph, first)?, Test::of(graph, second)?);
    let format =
        Format::of(graph[first.subject].ty.float()?).filter(|_| graph.same(first.subject, second.subject))?;
    let answer = |point| evaluate(join, &[first.on(format, point), second.on(format, point)], 1);
    match_table(search, node.ty, format, &[&first, &second], answer)
}

/// A predicate is a set of outcomes, so `and`, `or` and `xor` apply to it as they are.
fn joined(join: Op, p: FloatPredicate, q: FloatPredicate) -> Op {
    let outcomes = evaluate(join, &[p, q].map(|predicate| Int::new(4, predicate.0.into())), 4);
    Op::FCmp(FloatPredicate(outcomes.unsigned() as u8))
}

impl Test {
    fn of(graph: &Graph, node: &Node) -> Option<Test> {
        let (Op::FCmp(mut predicate), &[mut subject, mut other]) = (node.op()?, &node.operands[..]) else {
            return None;
        };
        if graph.constant(subject).is_some() {
            (predicate, subject, other) = (predicate.swapped(), other, subject);
        }
        let bound = if graph.same(subject, other) { None } else { Some(graph.constant(other)?.as_bits()?) };
        let mut signs = SmallVec::new();
        while signs.len() < SIGN_DEPTH {
            let under = |op| {
                graph
                    .applications(subject, op)
                    .find(|inner| !graph.same(inner[0], subject))
                    .map(|inner| (op, inner[0]))
            };
            let Some((op, inner)) = under(Op::FAbs).or_else(|| under(Op::FNeg)) else { break };
            signs.push(op);
            subject = inner;
        }
        Some(Test { predicate, subject, signs, bound })
    }

    fn on(&self, format: Format, point: Int) -> Int {
        let float = Scalar::Float(format);
        let value = self.signs.iter().rfold(point, |value, &op| compute_float(op, float, float, &[value]));
        compute_float(Op::FCmp(self.predicate), float, Scalar::Int(1), &[value, self.bound.unwrap_or(value)])
    }
}

/// Concludes with a constant, or a comparison of the tests' subject or its magnitude, that gives `answer`.
fn match_table(
    search: &mut Search,
    ty: Type,
    format: Format,
    tests: &[&Test],
    answer: impl Fn(Int) -> Int,
) -> Option<()> {
    let (one, sign) = (Int::one(format.width()), Int::signed_min(format.width()));
    let mut magnitudes: SmallVec<[Int; 4]> = smallvec![Int::zero(format.width()), format.infinity()];
    for bound in tests.iter().filter_map(|test| test.bound) {
        let magnitude = format.magnitude(bound);
        // A function may take subnormals for zero, which moves them across a bound that is one of them.
        if !format.is_canonical(bound) || (!magnitude.is_zero() && magnitude < format.least_normal()) {
            return None;
        }
        magnitudes.extend((magnitude < format.infinity()).then_some(magnitude));
    }
    // The neighbour above infinity is a NaN, and so is the one below zero.
    let points =
        magnitudes.iter().flat_map(|&at| [at - one, at, at + one]).flat_map(|point| [point, point ^ sign]);
    let table: SmallVec<[(Int, Int); 24]> = points.map(|point| (point, answer(point))).collect();
    if table.iter().all(|&(_, outcome)| outcome == table[0].1) {
        let class = search.graph.add_int(ty, table[0].1);
        return search.equals(class);
    }

    let bounds = || magnitudes.iter().flat_map(|&bound| [bound, bound ^ sign]);
    let mut forms =
        [false, true].into_iter().flat_map(|absolute| bounds().map(move |bound| (absolute, bound)));
    let (absolute, bound, predicate) =
        forms.find_map(|(absolute, bound)| Some((absolute, bound, fit(&table, format, absolute, bound)?)))?;
    let (subject, float) = (tests[0].subject, search.graph[tests[0].subject].ty);
    let value = if absolute { search.graph.apply(Op::FAbs, float, &[subject]) } else { subject };
    let bound = search.graph.add_constant(&Constant::bits(float, bound));
    let class = search.graph.apply(Op::FCmp(predicate), ty, &[value, bound]);
    search.equals(class)
}

/// The predicate with which a point, or its magnitude, compares to `bound` as the table says.
fn fit(table: &[(Int, Int)], format: Format, absolute: bool, bound: Int) -> Option<FloatPredicate> {
    use FloatPredicate as P;
    let mut outcomes = [0; 2];
    for &(point, answer) in table {
        let operands = [if absolute { format.magnitude(point) } else { point }, bound];
        let holds = |outcome| {
            compute_float(Op::FCmp(P(outcome)), Scalar::Float(format), Scalar::Int(1), &operands).is_one()
        };
        let outcome = [P::LESS, P::GREATER, P::EQUAL].into_iter().find(|&outcome| holds(outcome));
        outcomes[usize::from(answer.is_one())] |= outcome.unwrap_or(P::UNORDERED);
        if outcomes[0] & outcomes[1] != 0 {
            return None;
        }
    }
    // An order that no point has goes with the opposite one, which gives LLVM's forms: `ord`, `one inf`.
    let order = P::LESS | P::GREATER;
    let unseen = order & !(outcomes[0] | outcomes[1]);
    Some(P(outcomes[1] | if outcomes[1] & order == 0 { 0 } else { unseen }))
}
