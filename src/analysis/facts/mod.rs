//! Lazy value information: what is known of an integer or pointer, everywhere or at one place.
//!
//! A fact means "this, or poison", of every lane of a vector and of every choice of `undef`. It is
//! about the latest execution of the value's definition. Only a phi sees an earlier one, so a phi's
//! operands are judged on their edges and never at the place of the query.
//!
//! | File | Gives |
//! |---|---|
//! | `definition` | what holds everywhere, from operands, flags and induction; cached |
//! | `leaves` | what constants, attributes, metadata and dereferences say |
//! | `guards` | the conditions that dominate each block |
//! | `place` | what those conditions add to a fact |
//! | `relations` | the order of two values |
//! | `arithmetic` | that order, through products, quotients and differences |
//! | `supposition` | whether the conditions rule out one value |
//!
//! `memo` holds what was found, and takes back what an edit may have made false.

mod arithmetic;
mod definition;
mod flags;
mod guards;
mod leaves;
mod memo;
mod order;
mod place;
mod relations;
mod supposition;

use rustc_hash::FxHashMap;

use self::guards::{CONDITION_DEPTH, Guards, Point};
use self::memo::Memo;
use super::dominators::Dominators;
use super::poison::is_stable_at;
use super::view::View;
use crate::domains::Fact;
use crate::ir::{Block, Bookmark, Context, Edit, Function, Int, Op, Predicate, Type, Value, Work};

/// The steps that one query, or the definition of one value, may take beyond the cached facts. Every
/// recursion here spends it or has a smaller bound of its own. Each step counts as a question, so all of it
/// is well within the budget of one value.
const FUEL: u32 = 3 * Work::NEAR as u32 / 2;
/// How many levels are judged again at the place of a query: the value, its operands and theirs. Nothing
/// there is cached, so each further level would multiply the work.
const DEPTH: u32 = 3;

/// Whether the phis of loops are worked out. They take the most time by far.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Induction {
    #[default]
    On,
    Off,
}

#[derive(Default)]
pub struct Facts {
    bookmark: Bookmark,
    memo: Memo,
    guards: Guards,
    /// By a branch or assume, its outcome, a value, and how deep the other values in it were judged.
    implied: FxHashMap<(Value, bool, Value, u32), Option<Fact>>,
    /// The values whose facts are wanted, each with the index of the next operand to look at.
    stack: Vec<(Value, usize)>,
    induction: Induction,
    /// Whether any answer has depended on the order of the questions, by a bound on the work or a guess at a loop.
    depends_on_order: bool,
    /// Whether loops have been worked out since the last reset.
    knows_loops: bool,
    /// In checking mode, the same analysis without a memory of earlier revisions, and its revision.
    witness: Option<Box<(Facts, u64)>>,
}

/// One question to [`Facts`]. In its methods, `None` for a fact means that the value can only be
/// poison there, or that the place is never reached.
struct Query<'a> {
    facts: &'a mut Facts,
    func: &'a Function,
    cx: &'a Context,
    dom: &'a Dominators,
    fuel: u32,
    /// The loop phis whose facts are being worked out, outermost first, each with its placeholder.
    hypotheses: Vec<(Value, Fact)>,
    /// How many queries this one serves.
    nesting: u32,
}

/// Each fact is `None` unless the value is an integer of at most 128 bits, a pointer, or a vector of those.
/// That of a pointer is about its address, and says nothing of provenance.
impl Facts {
    pub fn new(induction: Induction) -> Facts {
        Facts { induction, ..Facts::default() }
    }

    /// Forgets all that was found.
    pub(super) fn reset(&mut self) {
        self.memo.clear();
        self.implied.clear();
        self.guards.reset();
        (self.depends_on_order, self.knows_loops) = (false, false);
    }

    /// Makes ready for another pass.
    pub(super) fn resume(&mut self, func: &Function, induction: Induction) {
        self.catch_up(func);
        if self.guards.are_stale {
            self.reset();
        }
        self.set_induction(induction);
    }

    fn set_induction(&mut self, induction: Induction) {
        if std::mem::replace(&mut self.induction, induction) == Induction::Off && induction == Induction::On {
            self.memo.forget_facts();
            self.implied.clear();
        }
    }

    /// What holds wherever the value is used.
    pub fn of(&mut self, view: View, value: Value) -> Option<Fact> {
        width(view.cx, view.func[value].ty)?;
        self.ask(view, |query| Some(query.everywhere(value)))
    }

    /// What holds just before `place`.
    pub fn at(&mut self, view: View, value: Value, place: Value) -> Option<Fact> {
        self.ask(view, |query| {
            let point = query.before(place);
            query.answer(value, &point)
        })
    }

    /// What holds of `operand`, from which the lanewise `inst` is computed, whenever the result matters:
    /// its only use may be an arm of a select, or one edge of a phi.
    pub fn at_uses(&mut self, view: View, operand: Value, inst: Value) -> Option<Fact> {
        self.ask(view, |query| {
            let point = query.before(inst);
            let fact = query.answer(operand, &point)?;
            Some(query.where_used(inst, operand, fact, &point).unwrap_or(fact))
        })
    }

    /// What holds on leaving `from` for `to`. A phi of `to` has not yet taken its new value.
    pub fn on_edge(&mut self, view: View, value: Value, from: Block, to: Block) -> Option<Fact> {
        self.ask(view, |query| {
            let point = query.edge(from, to);
            query.answer(value, &point)
        })
    }

    /// The outcome of `a predicate b` just before `place`, unless one of them is poison.
    /// A value is taken to equal itself, even if it is `undef`.
    pub fn compare(
        &mut self,
        view: View,
        predicate: Predicate,
        [a, b]: [Value; 2],
        place: Value,
    ) -> Option<bool> {
        let outcome = self.ask(view, |query| {
            let point = query.before(place);
            query.compare(predicate, a, b, &point).map(Fact::bool)
        });
        outcome?.as_bool()
    }

    /// The same, on leaving `from` for `to`.
    pub fn compare_on_edge(
        &mut self,
        view: View,
        predicate: Predicate,
        [a, b]: [Value; 2],
        from: Block,
        to: Block,
    ) -> Option<bool> {
        let outcome = self.ask(view, |query| {
            let point = query.edge(from, to);
            query.compare(predicate, a, b, &point).map(Fact::bool)
        });
        outcome?.as_bool()
    }

    /// Whether a condition between `join` and its immediate dominator may be about `value` or its operands.
    pub fn is_tested_on_way_to(
        &mut self,
        view @ View { func, dom, .. }: View,
        value: Value,
        join: Block,
    ) -> bool {
        let rank = dom.parent(join).map_or(0, |above| dom.rank(above));
        self.catch_up(func);
        let mut query = self.query(view);
        let mut tested = 0;
        for &from in func.predecessors(join) {
            let point = query.edge(from, join);
            tested |= query.facts.guards.summary(&point, rank);
        }
        tested & query.summarize(value, CONDITION_DEPTH) != 0
    }

    #[inline]
    fn ask(
        &mut self,
        view @ View { func, .. }: View,
        question: impl Fn(&mut Query) -> Option<Fact>,
    ) -> Option<Fact> {
        self.catch_up(func);
        let answer = question(&mut self.query(view));
        if func.is_checked()
            && let Some(cached) = answer
        {
            func.work().waive(|| self.check(view, cached, &question));
        }
        answer
    }

    /// A cached answer may know less than a fresh one. It may know more only if that depended on order.
    #[cold]
    fn check(
        &mut self,
        view @ View { func, dom, .. }: View,
        cached: Fact,
        question: &dyn Fn(&mut Query) -> Option<Fact>,
    ) {
        assert!(dom.is_current(func), "facts were asked of an outdated dominator tree");
        let (witness, revision) = &mut **self.witness.get_or_insert_default();
        if std::mem::replace(revision, func.revision()) != func.revision() {
            witness.reset();
            // Guards only say where to look, and those from before an edit may lead to more that is true.
            if self.guards.are_stale {
                witness.guards = self.guards.without_findings();
            }
        }
        witness.set_induction(if self.knows_loops { Induction::On } else { self.induction });
        if cached.is_unknown() {
            return;
        }
        let fresh = question(&mut witness.query(view));
        // Of two ranges that both hold, only one can be kept, so either answer may know what the other does not.
        let is_confirmed =
            |fresh: Fact| fresh.implies(&cached) || !cached.implies(&fresh) && fresh.meet(cached).is_some();
        let agrees = witness.depends_on_order || fresh.is_some_and(is_confirmed);
        assert!(agrees, "a stale fact: {cached:?} is cached, but {fresh:?} is found afresh");
    }

    #[inline]
    fn catch_up(&mut self, func: &Function) {
        let Some(edits) = func.catch_up(&mut self.bookmark) else { return self.reset() };
        for &edit in edits {
            match edit {
                Edit::Changed(value) | Edit::Placed(value) => self.retract(func, value),
                // Of all that is removed, only an `assume` says something about what stays.
                Edit::Detached(call) if func[call].op == Op::Call => self.retract(func, call),
                Edit::Detached(_) | Edit::Graph => {}
            }
        }
    }

    fn retract(&mut self, func: &Function, value: Value) {
        if self.memo.retract(value) {
            if !self.implied.is_empty() {
                self.implied = FxHashMap::default();
            }
            self.guards.follow_change(func, value, &mut self.memo);
        }
    }

    fn query<'a>(&'a mut self, View { func, cx, dom }: View<'a>) -> Query<'a> {
        func.work().spend(Work::QUERY);
        Query { facts: self, func, cx, dom, fuel: FUEL, hypotheses: Vec::new(), nesting: 0 }
    }
}

impl Query<'_> {
    /// The fact for a caller, who is spared the case that no value is possible.
    fn answer(&mut self, value: Value, point: &Point) -> Option<Fact> {
        let width = width(self.cx, self.func[value].ty)?;
        let fact = self.best_at(value, point).unwrap_or(Fact::unknown(width));
        if let (Op::ICmp(predicate), &[a, b], None) =
            (self.func[value].op, self.func.operands(value), fact.as_bool())
            && (a != b || is_stable_at(self.func, self.cx, self.dom, a, point.place))
            && let Some(outcome) = self.compare(predicate, a, b, point)
        {
            return Some(Fact::bool(outcome));
        }
        Some(fact)
    }

    fn cached(&self, value: Value) -> Option<Fact> {
        Some(self.facts.memo.get(value)?.unwrap_or_else(|| self.unknown(value)))
    }

    fn width(&self, value: Value) -> Option<u32> {
        width(self.cx, self.func[value].ty)
    }

    /// The fact that says nothing, about a value of a type that has facts.
    fn unknown(&self, value: Value) -> Fact {
        Fact::unknown(self.width(value).expect("only integers and pointers are asked about"))
    }

    fn spend(&mut self) -> bool {
        self.func.work().spend(Work::QUERY);
        let had_some = self.fuel > 0;
        self.fuel -= u32::from(had_some);
        self.facts.depends_on_order |= !had_some;
        had_some
    }
}

fn width(cx: &Context, ty: Type) -> Option<u32> {
    ty.int_width().or_else(|| {
        Some(cx.layout.pointer(ty.address_space()?).width).filter(|&width| width <= Int::MAX_WIDTH)
    })
}

/// A fact that holds for the values of both, where either may have none.
fn either(a: Option<Fact>, b: Option<Fact>) -> Option<Fact> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.join(b)),
        _ => a.or(b),
    }
}
