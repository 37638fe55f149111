//! Comparisons of one value with constants, as the intervals that they test for.

use egg::Id;
use smallvec::SmallVec;

use super::search::Search;
use crate::domains::Range;
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::{Head, Node};
use crate::ir::{Int, Op, Predicate};

/// How many comparisons of a class are read, and how many operations under the subject of each. Every test may
/// become a node of that class, which is then read again, so their product is kept small.
const MAX_COMPARISONS: usize = 4;
const MAX_SUBJECTS: usize = 3;

/// "`subject` lies in `range`".
#[derive(Clone, Copy)]
pub struct RangeTest {
    pub subject: Id,
    pub range: Range,
}

/// Each way in which a class of booleans is a test.
pub fn tests(graph: &Graph, class: Id) -> SmallVec<[RangeTest; 4]> {
    let mut tests = SmallVec::<[RangeTest; 4]>::new();
    for test in graph.nodes(class).iter().filter_map(|node| RangeTest::of(graph, node)).take(MAX_COMPARISONS)
    {
        for test in std::iter::once(test).chain(test.on_operands(graph)) {
            if tests.iter().all(|known| known.subject != test.subject) {
                tests.push(test);
            }
        }
    }
    tests
}

/// The canonical comparison for the same interval, on the same value or on what that is made from.
pub fn restate(search: &mut Search, node: &Node) -> Option<()> {
    let own = RangeTest::of(search.graph, node)?;
    let inner = own.on_operands(search.graph);
    let tests = || std::iter::once(own).chain(inner.iter().copied());
    // A test of a boolean is that boolean or its opposite. Any other form could only lead back to them.
    if let Some(RangeTest { subject, range }) = tests().find(|test| search.graph[test.subject].ty == node.ty)
    {
        let truth = range.as_constant()?.is_one();
        let class = if truth { subject } else { search.graph.not(subject) };
        return search.reduces_to(class);
    }
    for test in tests() {
        let test = test.sharpened(search.graph);
        let (predicate, bound, offset) = test.range.as_comparison();
        let is_itself = test.subject == own.subject
            && node.head == Head::Op(Op::ICmp(predicate))
            && search.graph.int(node.operands[1]) == Some(bound);
        if offset.is_zero() && !is_itself {
            let class = test.build(search.graph);
            search.equals(class);
        }
    }
    Some(())
}

/// Two tests of one value are one, where their intervals join without a gap.
pub fn combine(search: &mut Search, node: &Node) -> Option<()> {
    let (Head::Op(op), &[a, b], 1) = (node.head, &node.operands[..], node.ty.int_width()?) else {
        return None;
    };
    let (of_a, of_b) = (tests(search.graph, a), tests(search.graph, b));
    for a in of_a {
        // `tests` has at most one for each subject.
        let Some(b) = of_b.iter().find(|b| b.subject == a.subject) else { continue };
        let (graph, subject, a, b) = (&mut *search.graph, a.subject, a.range, b.range);
        let combined = match op {
            Op::And if !a.overlaps(b) => Some(graph.add_int(node.ty, Int::bool(false))),
            Op::And => intersection(graph, subject, a, b),
            Op::Xor if a.overlaps(b) => {
                difference(a, b).map(|range| RangeTest { subject, range }.build(graph))
            }
            _ => union(graph, subject, a, b),
        };
        if let Some(class) = combined {
            search.equals(class);
        }
    }
    Some(())
}

fn intersection(graph: &mut Graph, subject: Id, a: Range, b: Range) -> Option<Id> {
    if let Some(range) = a.exact_intersection(b) {
        return Some(RangeTest { subject, range }.build(graph));
    }
    let outside = union(graph, subject, a.complement()?, b.complement()?)?;
    Some(graph.not(outside))
}

/// What lies in exactly one of two overlapping intervals.
fn difference(a: Range, b: Range) -> Option<Range> {
    a.exact_union(b)?.exact_intersection(a.exact_intersection(b)?.complement()?)
}

fn union(graph: &mut Graph, subject: Id, a: Range, b: Range) -> Option<Id> {
    let joined = a.exact_union(b).or_else(|| {
        // A gap does not matter if the value cannot fall into it.
        let impossible = graph.fact(subject).range().complement()?;
        a.exact_union(impossible)
            .and_then(|a| a.exact_union(b))
            .or_else(|| b.exact_union(impossible)?.exact_union(a))
    });
    if let Some(range) = joined {
        return Some(RangeTest { subject, range }.build(graph));
    }
    // Intervals that differ in one bit are one interval with that bit masked off.
    let bit = a.first() ^ b.first();
    let is_copy =
        bit.is_power_of_two() && bit == a.last() ^ b.last() && a.span() == b.span() && a.span() < bit;
    let range = if a.first() < b.first() { a } else { b };
    (is_copy && !a.wraps() && !b.wraps())
        .then(|| RangeTest { subject: graph.binary_with(Op::And, subject, !bit), range }.build(graph))
}

impl RangeTest {
    fn of(graph: &Graph, node: &Node) -> Option<RangeTest> {
        let (Head::Op(Op::ICmp(predicate)), &[a, b]) = (node.head, &node.operands[..]) else { return None };
        Some(RangeTest { subject: graph.find(a), range: Range::satisfying(predicate, graph.int(b)?)? })
    }

    /// The same test, on the operand of each operation that computes the subject and keeps intervals whole.
    fn on_operands(self, graph: &Graph) -> SmallVec<[RangeTest; 2]> {
        let undo = |node: &Node| {
            let (Head::Op(op), &a, &b) = (node.head, node.operands.first()?, node.operands.last()?) else {
                return None;
            };
            let (range, width) = (self.range, self.range.width());
            let (subject, range) = match (op, graph[a].bits?.as_constant(), graph.int(b)) {
                (Op::Add, _, Some(offset)) => (a, range.offset(-offset)),
                (Op::Sub, Some(total), None) => (b, range.negated().offset(total)),
                (Op::Xor, _, Some(mask)) if mask.is_all_ones() => (a, range.negated().offset(mask)),
                (Op::Xor, _, Some(mask)) if mask == Int::signed_min(width) => (a, range.offset(mask)),
                (Op::Xor, _, Some(mask)) if mask == Int::signed_max(width) => {
                    (a, range.negated().offset(mask))
                }
                (Op::ZExt | Op::SExt, ..) => (a, self.narrowed(op, graph.fact(a).width())?),
                (Op::Select, _, Some(if_false)) if graph[a].ty.lanes() == node.ty.lanes() => {
                    let passes = range.contains(graph.int(node.operands[1])?);
                    (passes != range.contains(if_false)).then_some((a, Range::single(Int::bool(passes))))?
                }
                (Op::LShr, _, Some(amount)) => (a, self.undivided(Int::one(width) << amount.shift_amount())?),
                (Op::UDiv, _, Some(divisor)) => (a, self.undivided(divisor)?),
                (Op::And, _, Some(mask)) if (-mask).is_power_of_two() => (a, self.unrounded(mask)?),
                _ => return None,
            };
            Some(RangeTest { subject: graph.find(subject), range })
        };
        graph.nodes(self.subject).iter().filter_map(undo).take(MAX_SUBJECTS).collect()
    }

    /// The values of `width` bits whose extension passes.
    fn narrowed(self, extension: Op, width: u32) -> Option<Range> {
        let wide = self.range.width();
        let image = match extension {
            Op::ZExt => Range::new(Int::zero(wide), Int::low_mask(wide, width)),
            _ => Range::new(Int::signed_min(width).sext(wide), Int::signed_max(width).sext(wide)),
        };
        self.preimage(image, |part| Some(Range::new(part.first().zext(width), part.last().zext(width))))
    }

    /// The values whose quotient passes.
    fn undivided(self, divisor: Int) -> Option<Range> {
        let (width, divisor) = (divisor.width(), divisor.unsigned());
        let most = Int::all_ones(width).unsigned();
        if divisor <= 1 {
            return None;
        }
        let image = Range::new(Int::zero(width), Int::new(width, most / divisor));
        self.preimage(image, |part| {
            let last = (part.last().unsigned() * divisor).saturating_add(divisor - 1).min(most);
            Some(Range::new(Int::new(width, part.first().unsigned() * divisor), Int::new(width, last)))
        })
    }

    /// The values that pass with the bits below `mask` cleared.
    fn unrounded(self, mask: Int) -> Option<Range> {
        let (first, last) = ((self.range.first() + !mask) & mask, self.range.last() | !mask);
        self.range.contains(first).then(|| Range::new(first, last))
    }

    /// Maps back the part of `image` that passes, or else the part that fails, if that is one interval.
    fn preimage(self, image: Range, back: impl Fn(Range) -> Option<Range>) -> Option<Range> {
        let part =
            |range: Range| if range.overlaps(image) { back(range.exact_intersection(image)?) } else { None };
        part(self.range).or_else(|| part(self.range.complement()?)?.complement())
    }

    /// An equality, if only one possible value passes or only one fails.
    fn sharpened(self, graph: &Graph) -> RangeTest {
        let possible = graph.fact(self.subject).range();
        let single = |range: Range| {
            if range.overlaps(possible) { range.exact_intersection(possible)?.as_constant() } else { None }
        };
        let passing = single(self.range).map(Range::single);
        RangeTest {
            range: passing
                .or_else(|| single(self.range.complement()?).map(Range::except))
                .unwrap_or(self.range),
            ..self
        }
    }

    fn build(self, graph: &mut Graph) -> Id {
        let (predicate, bound, offset): (Predicate, _, _) = self.range.as_comparison();
        let subject =
            if offset.is_zero() { self.subject } else { graph.binary_with(Op::Add, self.subject, offset) };
        graph.binary_with(Op::ICmp(predicate), subject, bound)
    }
}
