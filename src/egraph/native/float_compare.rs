//! Tests of floats, alone or joined by `and`, `or` or `xor`, as one comparison or one test of the class.
//!
//! Such tests of one value change their answer only at their constants, and where one class ends. So they
//! are tabulated on each of those numbers and its two neighbours, and the table is matched with a test.

use egg::Id;
use smallvec::{SmallVec, smallvec};

use super::search::Search;
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::Node;
use crate::ir::{Constant, FloatClasses, FloatPredicate, Int, Op, Type};
use crate::semantics::{Format, Scalar, compute_float, evaluate};

/// How many `fneg` and `fabs` are seen through. Any longer chain of them equals one of at most two.
const SIGN_DEPTH: usize = 2;

/// `op` on `subject` under `signs`, innermost last. A comparison is with `bound`, or else with the same again.
struct FloatTest {
    op: Op,
    subject: Id,
    signs: SmallVec<[Op; SIGN_DEPTH]>,
    bound: Option<Int>,
}

pub fn tabulate(search: &mut Search, node: &Node) -> Option<()> {
    if is_test(node) { restate(search, node) } else { combine(search, node) }
}

fn is_test(node: &Node) -> bool {
    matches!(node.op(), Some(Op::FCmp(_) | Op::IsFpClass(_)))
}

/// One test, where a sign, a NaN, an infinity or an operand that is repeated may simplify it.
fn restate(search: &mut Search, node: &Node) -> Option<()> {
    let format = Format::of(search.graph[node.operands[0]].ty.float()?)?;
    let test = FloatTest::of(search.graph, node)?;
    let is_plain = |bound: Int| format.magnitude(bound) < format.infinity() && !bound.is_negative();
    let reads_bound = matches!(test.op, Op::FCmp(predicate) if !matches!(predicate.name(), "ord" | "uno"));
    if test.signs.is_empty() && reads_bound && test.bound.is_some_and(is_plain) {
        return None;
    }
    match_table(search, node.ty, format, &[&test], &|point| test.on(format, point))
}

fn combine(search: &mut Search, node: &Node) -> Option<()> {
    let (join, graph) = (node.op()?, &*search.graph);
    if node.ty.int_width() != Some(1) {
        return None;
    }
    let test_in = |class| graph.nodes(class).iter().find(|node| is_test(node));
    let first = test_in(node.operands[0])?;
    if let (Op::Xor, Some(Op::IsFpClass(classes))) = (join, first.op())
        && graph.int(node.operands[1]).is_some_and(Int::is_one)
    {
        let (others, subject) = (FloatClasses(classes.0 ^ FloatClasses::ALL), first.operands[0]);
        let class = search.graph.apply(Op::IsFpClass(others), node.ty, &[subject]);
        return search.equals(class);
    }
    let second = test_in(node.operands[1])?;
    if let (Some(Op::FCmp(p)), Some(Op::FCmp(q)), &[a, b]) = (first.op(), second.op(), &first.operands[..]) {
        let compares = |x, y| graph.same(second.operands[0], x) && graph.same(second.operands[1], y);
        if compares(a, b) || compares(b, a) {
            let q = if compares(a, b) { q } else { q.swapped() };
            let class = search.graph.apply(joined(join, p, q), node.ty, &[a, b]);
            return search.equals(class);
        }
    }

    let (first, second) = (FloatTest::of(graph, first)?, FloatTest::of(graph, second)?);
    let format = Format::of(graph[first.subject].ty.float()?)?;
    if !graph.same(first.subject, second.subject) {
        return None;
    }
    let answer = |point| evaluate(join, &[first.on(format, point), second.on(format, point)], 1);
    match_table(search, node.ty, format, &[&first, &second], &answer)
}

/// A predicate is a set of outcomes, so `and`, `or` and `xor` apply to it as they are.
fn joined(join: Op, p: FloatPredicate, q: FloatPredicate) -> Op {
    let outcomes = evaluate(join, &[p, q].map(|predicate| Int::new(4, predicate.0.into())), 4);
    Op::FCmp(FloatPredicate(outcomes.unsigned() as u8))
}

impl FloatTest {
    fn of(graph: &Graph, node: &Node) -> Option<FloatTest> {
        let (mut op, mut subject, mut other) = (node.op()?, node.operands[0], *node.operands.last()?);
        if graph.constant(subject).is_some() {
            (op, subject, other) = (op.commuted()?, other, subject);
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
        Some(FloatTest { op, subject, signs, bound })
    }

    fn on(&self, format: Format, point: Int) -> Int {
        let float = Scalar::Float(format);
        let value = self.signs.iter().rfold(point, |value, &op| compute_float(op, float, float, &[value]));
        compute_float(self.op, float, Scalar::Int(1), &[value, self.bound.unwrap_or(value)])
    }
}

/// Concludes with a constant, or a test of the tests' subject or its magnitude, that gives `answer`.
fn match_table(
    search: &mut Search,
    ty: Type,
    format: Format,
    tests: &[&FloatTest],
    answer: &dyn Fn(Int) -> Int,
) -> Option<()> {
    let (one, sign) = (Int::one(format.width()), Int::signed_min(format.width()));
    let mut magnitudes: SmallVec<[Int; 4]> = smallvec![Int::zero(format.width()), format.infinity()];
    for bound in tests.iter().filter_map(|test| test.bound) {
        let magnitude = format.magnitude(bound);
        // A function may take subnormals for zero, which moves them across a bound that is one of them.
        if !format.is_canonical(bound) || (!magnitude.is_zero() && magnitude < format.least_normal()) {
            return None;
        }
        if magnitude < format.infinity() {
            magnitudes.push(magnitude);
        }
    }
    let (subject, float) = (tests[0].subject, search.graph[tests[0].subject].ty);
    let classes = tests.iter().filter(|test| matches!(test.op, Op::IsFpClass(_))).count();
    // A comparison may take a subnormal for zero, or raise an exception, where a test of the class does not.
    let are_alike = search.scope.permissions.has_default_arithmetic(float.float()?);
    if classes > 0 && (format == Format::X87 || classes < tests.len() && !are_alike) {
        return None;
    }
    // One comparison is already the form that LLVM expects, unless it asks whether a number is normal.
    let is_about_classes = classes > 0 || tests.len() > 1 || magnitudes.contains(&format.least_normal());
    let may_be_class = is_about_classes && format != Format::X87 && (are_alike || classes == tests.len());
    if may_be_class {
        magnitudes.push(format.least_normal());
    }
    // The neighbour above infinity is a NaN, and so is the one below zero.
    let mut table = SmallVec::<[(Int, Int); 24]>::new();
    for &at in &magnitudes {
        for point in [at - one, at, at + one] {
            table.push((point, answer(point)));
            table.push((point ^ sign, answer(point ^ sign)));
        }
    }
    if table.iter().all(|&(_, outcome)| outcome == table[0].1) {
        let class = search.graph.add_int(ty, table[0].1);
        return search.equals(class);
    }
    let comparison =
        if classes == 0 || are_alike { fit_comparison(&table, format, &magnitudes) } else { None };
    if let Some((absolute, bound, predicate)) = comparison {
        let value = if absolute { search.graph.apply(Op::FAbs, float, &[subject]) } else { subject };
        let bound = search.graph.add_constant(&Constant::bits(float, bound));
        let class = search.graph.apply(Op::FCmp(predicate), ty, &[value, bound]);
        search.equals(class);
    }
    let is_settled =
        |(absolute, bound, _): (bool, Int, _)| !absolute || classes == 0 && bound != format.least_normal();
    if !may_be_class || comparison.is_some_and(is_settled) {
        return None;
    }
    let op = Op::IsFpClass(fit_classes(&table, format)?);
    if !search.scope.cx.dialect.has(op) {
        return None;
    }
    let class = search.graph.apply(op, ty, &[subject]);
    search.equals(class)
}

/// The first comparison that gives the table: whether it is of the magnitude, its bound and its predicate.
fn fit_comparison(
    table: &[(Int, Int)],
    format: Format,
    magnitudes: &[Int],
) -> Option<(bool, Int, FloatPredicate)> {
    for absolute in [false, true] {
        for &magnitude in magnitudes {
            for bound in [magnitude, magnitude ^ Int::signed_min(format.width())] {
                if let Some(predicate) = fit(table, format, absolute, bound) {
                    return Some((absolute, bound, predicate));
                }
            }
        }
    }
    None
}

/// The classes on which the table says yes, if it says the same all over each.
fn fit_classes(table: &[(Int, Int)], format: Format) -> Option<FloatClasses> {
    let mut classes = [0; 2];
    for &(point, answer) in table {
        classes[usize::from(answer.is_one())] |= class_of(format, point);
    }
    (classes[0] & classes[1] == 0).then_some(FloatClasses(classes[1]))
}

/// The one bit of [`FloatClasses`] that a number has.
pub fn class_of(format: Format, number: Int) -> u16 {
    let is_in = |&mask: &u16| {
        compute_float(Op::IsFpClass(FloatClasses(mask)), Scalar::Float(format), Scalar::Int(1), &[number])
            .is_one()
    };
    (0..FloatClasses::ALL.count_ones()).map(|bit| 1 << bit).find(is_in).unwrap_or_default()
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
