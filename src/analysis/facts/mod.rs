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
//!
//! Answers stay true while pure instructions are added, removed, or replaced by refinements. They do
//! not survive a new or redirected edge, nor a change that makes a value less poisonous, such as
//! dropping one of its flags: start afresh after those.

mod definition;
mod flags;
mod guards;
mod leaves;
mod place;
mod relations;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use self::guards::{CONDITION_DEPTH, Guards, Point};
use super::dominators::Dominators;
use super::poison::is_stable_at;
use crate::domains::Fact;
use crate::ir::{Block, Context, Function, Op, Predicate, Type, Value};

/// The steps that one query, or the definition of one value, may take beyond the cached facts.
/// Every recursion here spends it or has a smaller bound of its own.
const FUEL: u32 = 48;
/// How many levels of operands are judged again at the place of a query.
const DEPTH: u32 = 3;

/// Whether the phis of loops are worked out. They take the most time by far.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Induction {
    #[default]
    On,
    Off,
}

/// In place of an index, for a value of which nothing is known.
const BLANK: u32 = u32::MAX;

#[derive(Default)]
pub struct Facts {
    /// One more than the index into `known`, or zero if the value has not been asked about.
    slots: SecondaryMap<Value, u32>,
    known: Vec<Fact>,
    guards: Guards,
    /// By a branch or assume, its outcome, a value, and how deep the other values in it were judged.
    implied: FxHashMap<(Value, bool, Value, u32), Option<Fact>>,
    /// The values whose facts are wanted, each with the index of the next operand to look at.
    stack: Vec<(Value, usize)>,
    induction: Induction,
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
    pub fn reset(&mut self) {
        self.forget_values();
        self.guards.reset();
    }

    pub(super) fn set_induction(&mut self, induction: Induction) {
        if std::mem::replace(&mut self.induction, induction) == Induction::Off && induction == Induction::On {
            self.forget_values();
        }
    }

    fn forget_values(&mut self) {
        self.slots.clear();
        self.known.clear();
        self.implied.clear();
    }

    /// What holds wherever the value is used.
    pub fn of(&mut self, func: &Function, cx: &Context, dom: &Dominators, value: Value) -> Option<Fact> {
        width(cx, func[value].ty)?;
        Some(self.query(func, cx, dom).everywhere(value))
    }

    /// What holds just before `place`.
    pub fn at(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        value: Value,
        place: Value,
    ) -> Option<Fact> {
        let mut query = self.query(func, cx, dom);
        let point = query.before(place);
        query.answer(value, &point)
    }

    /// What holds of the operand at `index` of a pure instruction whenever its result matters: its
    /// only use may be an arm of a select, or one edge of a phi.
    pub fn of_operand(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        inst: Value,
        index: usize,
    ) -> Option<Fact> {
        let (mut query, operand) = (self.query(func, cx, dom), func.operands(inst)[index]);
        let point = query.before(inst);
        let fact = query.answer(operand, &point)?;
        Some(query.where_used(inst, operand, fact, &point).unwrap_or(fact))
    }

    /// What holds on leaving `from` for `to`. A phi of `to` has not yet taken its new value.
    pub fn on_edge(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        value: Value,
        from: Block,
        to: Block,
    ) -> Option<Fact> {
        let mut query = self.query(func, cx, dom);
        let point = query.edge(from, to);
        query.answer(value, &point)
    }

    /// The outcome of `a predicate b` just before `place`, unless one of them is poison.
    /// A value is taken to equal itself, even if it is `undef`.
    #[expect(clippy::too_many_arguments, reason = "`Facts` borrows nothing, so that its caller can edit")]
    pub fn compare(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        predicate: Predicate,
        a: Value,
        b: Value,
        place: Value,
    ) -> Option<bool> {
        let mut query = self.query(func, cx, dom);
        let point = query.before(place);
        query.compare(predicate, a, b, &point)
    }

    /// The same, on leaving `from` for `to`.
    #[expect(clippy::too_many_arguments, reason = "`Facts` borrows nothing, so that its caller can edit")]
    pub fn compare_on_edge(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        predicate: Predicate,
        a: Value,
        b: Value,
        from: Block,
        to: Block,
    ) -> Option<bool> {
        let mut query = self.query(func, cx, dom);
        let point = query.edge(from, to);
        query.compare(predicate, a, b, &point)
    }

    /// Whether a condition between `join` and its immediate dominator may be about `value` or its operands.
    pub fn is_tested_on_way_to(
        &mut self,
        func: &Function,
        cx: &Context,
        dom: &Dominators,
        value: Value,
        join: Block,
    ) -> bool {
        let rank = dom.parent(join).map_or(0, |above| dom.rank(above));
        let mut query = self.query(func, cx, dom);
        let mut tested = 0;
        for &from in func.predecessors(join) {
            let point = query.edge(from, join);
            tested |= query.facts.guards.summary(&point, rank);
        }
        tested & query.summarize(value, CONDITION_DEPTH) != 0
    }

    fn query<'a>(&'a mut self, func: &'a Function, cx: &'a Context, dom: &'a Dominators) -> Query<'a> {
        Query { facts: self, func, cx, dom, fuel: FUEL, hypotheses: Vec::new(), nesting: 0 }
    }
}

impl Query<'_> {
    /// The fact for a caller, who is spared the case that no value is possible.
    fn answer(&mut self, value: Value, point: &Point) -> Option<Fact> {
        let width = width(self.cx, self.func[value].ty)?;
        let fact = self.thoroughly(value, point).unwrap_or(Fact::unknown(width));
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
        match self.facts.slots[value] {
            0 => None,
            BLANK => Some(self.unknown(value)),
            slot => Some(self.facts.known[slot as usize - 1]),
        }
    }

    fn remember(&mut self, value: Value, fact: Fact) {
        let Facts { slots, known, .. } = self.facts;
        slots[value] = if fact.is_unknown() {
            BLANK
        } else {
            known.push(fact);
            known.len() as u32
        };
    }

    fn width(&self, value: Value) -> Option<u32> {
        width(self.cx, self.func[value].ty)
    }

    /// The fact that says nothing, about a value of a type that has facts.
    fn unknown(&self, value: Value) -> Fact {
        Fact::unknown(self.width(value).expect("only integers and pointers are asked about"))
    }

    fn spend(&mut self) -> bool {
        let had_some = self.fuel > 0;
        self.fuel -= u32::from(had_some);
        had_some
    }
}

fn width(cx: &Context, ty: Type) -> Option<u32> {
    ty.int_width()
        .or_else(|| Some(cx.layout.pointer(ty.address_space()?).width).filter(|&width| width <= 128))
}

/// A fact that holds for the values of both, where either may have none.
fn either(a: Option<Fact>, b: Option<Fact>) -> Option<Fact> {
    match (a, b) {
        (Some(a), Some(b)) => Some(a.join(b)),
        _ => a.or(b),
    }
}
