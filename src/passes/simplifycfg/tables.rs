//! A switch that only chooses values for phis becomes selects or arithmetic, where that costs no more.

use smallvec::SmallVec;

use super::dispatch::Dispatch;
use super::sweep::Sweep;
use crate::cost::{Extra, Operand, Price};
use crate::domains::Range;
use crate::edit::{self, Arrivals, Row};
use crate::ir::{Block, Constant, Function, Int, Op, Predicate, Type, Value};
use crate::passes::shape::{belongs_to, body, is_undefined, jump_target};

/// More selects than this run longer than the switch did.
const MAX_SELECTS: usize = 2;

/// How to compute one phi's value from the tested one.
struct Lookup {
    /// For the values that none of `exceptions` holds.
    rule: Rule,
    exceptions: SmallVec<[(Range, Value); MAX_SELECTS]>,
}

enum Rule {
    Always(Value),
    /// `x * scale + offset`
    Linear {
        scale: Int,
        offset: Int,
    },
    /// Field number `x - first` of `fields`.
    Packed {
        first: Int,
        fields: Int,
    },
}

pub fn compute(sweep: &mut Sweep, head: Block) -> bool {
    let (func, cx, model) = (&*sweep.func, sweep.cx, sweep.model);
    let terminator = func.terminator(head);
    if func[terminator].op != Op::Switch {
        return false;
    }
    let is_arm = |to: Block| {
        body(func, to).next().is_none() && jump_target(func, to).is_some() && belongs_to(func, to, head)
    };
    let destination = |to: Block| if is_arm(to) { func.successors(to)[0] } else { to };
    let default = func.successors(head)[0];
    let live = &func.successors(head)[usize::from(is_undefined(func, default))..];
    let Some(join) = live.first().map(|&to| destination(to)) else { return false };
    let targets = edit::unique(live);
    if !targets.iter().all(|&to| destination(to) == join) {
        return false;
    }
    let Some(mut switch) = Dispatch::of_switch(func, cx, terminator) else { return false };
    switch.cases.sort_unstable_by_key(|case| case.0.signed());
    let arms: Vec<Block> = targets.iter().copied().filter(|&to| to != join).collect();
    let arrivals = Arrivals::new(func, join);
    let row = |to: Block| arrivals.get(if to == join { head } else { to }).expect("it leads to the join");
    let phis: SmallVec<[Value; 4]> = func.phis(join).collect();
    let lookup = |column: usize| {
        let cases: Vec<_> =
            switch.cases.iter().map(|&(case, edge)| (case, row(edge.target)[column])).collect();
        Lookup::find(func, &cases, (!is_undefined(func, default)).then(|| row(default)[column]))
    };
    let Some(lookups) = (0..phis.len()).map(lookup).collect::<Option<Vec<_>>>() else { return false };
    let is_sole = arrivals.predecessors().len() == targets.len();
    let width = func[switch.value].ty.int_width().expect("the switch was read");
    let share = 1.0 / targets.len() as f32;
    let copies = targets.iter().flat_map(|&to| row(to)).map(|&value| model.on_edge(Operand::of(func, value)));
    let mut saving = sweep.price(terminator) + model.mispredictions(0.5) + copies.sum::<Price>().run(share);
    saving += model.jumps(arms.len(), 1.0 - share);
    saving += if is_sole {
        model.plain(Op::Phi) * phis.len() as f32
    } else {
        Price::FREE - model.extra(Extra::Jump)
    };
    // A step of it is about an addition of a constant.
    let step = model.plain(Op::Add) + model.extra(Extra::LongImmediate);
    let length: usize = lookups.iter().map(|lookup| lookup.length(func, width)).sum();
    if !sweep.pays(saving - step * length as f32, head) {
        return false;
    }
    let func = &mut *sweep.func;
    let mut emitter = Emitter { func, place: terminator, tested: switch.value };
    let values: Row = lookups.iter().zip(&phis).map(|(lookup, &phi)| emitter.build(lookup, phi)).collect();
    edit::collapse(func, head, &arms, join, values);
    edit::remove_if_dead(func, cx, switch.value);
    true
}

impl Lookup {
    /// The shortest for these cases, which are in signed order, and for a default unless it cannot happen.
    fn find(func: &Function, cases: &[(Int, Value)], default: Option<Value>) -> Option<Lookup> {
        let width = cases.first()?.0.width();
        let by_selects = Lookup::by_selects(cases, default);
        let by_arithmetic = Lookup::by_arithmetic(func, cases, default);
        by_selects.into_iter().chain(by_arithmetic).min_by_key(|lookup| lookup.length(func, width))
    }

    fn by_selects(cases: &[(Int, Value)], default: Option<Value>) -> Option<Lookup> {
        let usual = default.unwrap_or(cases.last()?.1);
        let one = Int::one(cases[0].0.width());
        // Where the default cannot happen, a run may span values that are no case.
        let runs = cases.chunk_by(|a, b| a.1 == b.1 && (default.is_none() || a.0 + one == b.0));
        let exceptions = runs
            .filter(|run| run[0].1 != usual)
            .map(|run| (Range::new(run[0].0, run[run.len() - 1].0), run[0].1));
        let exceptions: SmallVec<_> = exceptions.take(MAX_SELECTS + 1).collect();
        (exceptions.len() <= MAX_SELECTS).then_some(Lookup { rule: Rule::Always(usual), exceptions })
    }

    fn by_arithmetic(func: &Function, cases: &[(Int, Value)], default: Option<Value>) -> Option<Lookup> {
        let covered = Range::new(cases.first()?.0, cases.last()?.0);
        let (first, span) = (covered.first(), covered.span().unsigned());
        let results: Vec<Int> = cases.iter().map(|case| func.int(case.1)).collect::<Option<_>>()?;
        let (ty, width) = (func[cases[0].1].ty, results[0].width());
        if ty.is_vector() || cases.len() < 2 {
            return None;
        }
        let exceptions =
            default.zip(covered.complement()).map(|(value, outside)| (outside, value)).into_iter().collect();
        let has_holes = default.is_some() && span >= cases.len() as u128;
        let scale = results[1] - results[0];
        let offset = results[0] - first.zext(width) * scale;
        if !has_holes
            && cases.iter().zip(&results).all(|(case, &result)| case.0.zext(width) * scale + offset == result)
        {
            return Some(Lookup { rule: Rule::Linear { scale, offset }, exceptions });
        }
        let filler = if has_holes { func.int(default?)? } else { Int::zero(width) };
        let bits = span.saturating_add(1).saturating_mul(width.into());
        let word = [32, 64].into_iter().find(|&word| bits <= word.into())?;
        let fields = (0..=span as u32).fold(Int::zero(word), |fields, index| {
            let case = cases.iter().position(|case| (case.0 - first).unsigned() == index.into());
            fields | case.map_or(filler, |case| results[case]).zext(word) << (index * width)
        });
        Some(Lookup { rule: Rule::Packed { first, fields }, exceptions })
    }

    /// The instructions that it comes to once the e-graph has tidied it.
    fn length(&self, func: &Function, tested_width: u32) -> usize {
        let count = |needed: &[bool]| needed.iter().filter(|&&is_needed| is_needed).count();
        let (rule, is_truth) = match self.rule {
            Rule::Always(value) => (0, func.int(value).is_some_and(|value| value.width() == 1)),
            Rule::Linear { scale, offset } => {
                (count(&[scale.width() != tested_width, !scale.is_one(), !offset.is_zero()]), false)
            }
            Rule::Packed { first, fields } => {
                (3 + count(&[!first.is_zero(), fields.width() != tested_width]), false)
            }
        };
        let tests = self.exceptions.iter().map(|(range, _)| 2 + count(&[!range.as_comparison().2.is_zero()]));
        (rule + tests.sum::<usize>()).saturating_sub(is_truth.into())
    }
}

struct Emitter<'a> {
    func: &'a mut Function,
    place: Value,
    tested: Value,
}

impl Emitter<'_> {
    fn build(&mut self, lookup: &Lookup, phi: Value) -> Value {
        let ty = self.func[phi].ty;
        let mut result = match lookup.rule {
            Rule::Always(value) => value,
            Rule::Linear { scale, offset } => {
                let resized = self.resize(self.tested, ty);
                let scaled = self.apply(Op::Mul, resized, scale);
                self.apply(Op::Add, scaled, offset)
            }
            Rule::Packed { first, fields } => {
                let (word, width) = (Type::int(fields.width()), ty.int_width().expect("fields are integers"));
                let index = self.apply(Op::Add, self.tested, -first);
                let index = self.resize(index, word);
                let shift = self.apply(Op::Mul, index, Int::new(fields.width(), width.into()));
                let fields = self.func.intern(Constant::int(fields));
                let shifted = self.func.create_before(self.place, Op::LShr, word, &[fields, shift]);
                self.resize(shifted, ty)
            }
        };
        for &(range, value) in &lookup.exceptions {
            let (predicate, bound, offset): (Predicate, _, _) = range.as_comparison();
            let operands = [self.apply(Op::Add, self.tested, offset), self.func.intern(Constant::int(bound))];
            let is_in = self.func.create_before(self.place, Op::ICmp(predicate), Type::bool(), &operands);
            result = self.func.create_before(self.place, Op::Select, ty, &[is_in, value, result]);
            self.func.name_after(result, phi);
        }
        result
    }

    fn apply(&mut self, op: Op, value: Value, constant: Int) -> Value {
        if if op == Op::Mul { constant.is_one() } else { constant.is_zero() } {
            return value;
        }
        let constant = self.func.intern(Constant::int(constant));
        self.func.create_before(self.place, op, self.func[value].ty, &[value, constant])
    }

    fn resize(&mut self, value: Value, ty: Type) -> Value {
        let op = match self.func[value].ty.int_width().cmp(&ty.int_width()) {
            std::cmp::Ordering::Less => Op::ZExt,
            std::cmp::Ordering::Equal => return value,
            std::cmp::Ordering::Greater => Op::Trunc,
        };
        self.func.create_before(self.place, op, ty, &[value])
    }
}
