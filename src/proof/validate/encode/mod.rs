//! A loop-free function as terms for the solver.
//!
//! Integers and floats are exact. Pointers and memory are not: a pointer is a handle, the state of
//! the world is another, and every operation on them is an uninterpreted function. LLVM's semantics
//! is one interpretation, so what holds for all of them holds for it. The price is that both sides
//! must have the same effects in the same order.
//!
//! The n-th choice of some kind is the same unknown on both sides. For the target that is any
//! choice; for the source it is one guess at the choice that matches, which can only lose proofs.

mod compute;
mod effect;
mod lanewise;
mod unknowns;

use rustc_hash::FxHashMap;

use crate::ir::{Attribute, Attributes, Block, Context, Function, Op, Value};
use crate::proof::interpret::{Program, Side};
use crate::proof::smt::Symbolic;
use crate::semantics::Bits;
use unknowns::HANDLE;
pub use unknowns::{SymbolicLane, Unknowns};

pub struct Behaviour<'s> {
    pub undefined: Symbolic<'s>,
    /// Whether it reaches a `ret`. A callee or a volatile store may end it sooner.
    pub returns: Symbolic<'s>,
    pub result: Vec<SymbolicLane<'s>>,
    /// After the last effect.
    pub state: Symbolic<'s>,
    /// The kinds of effects that it has.
    pub effects: Vec<u64>,
}

/// The way to one point of the function.
#[derive(Clone, Copy)]
struct Trail<'s> {
    taken: Symbolic<'s>,
    state: Symbolic<'s>,
}

pub struct Encoder<'a, 's> {
    program: &'a Program<'a>,
    cx: &'a Context,
    func: &'a Function,
    side: Side,
    unknowns: &'a mut Unknowns<'s>,
    values: FxHashMap<Value, Vec<SymbolicLane<'s>>>,
    /// How many choices of each kind were made.
    choices: FxHashMap<u64, u32>,
    path: Trail<'s>,
    behaviour: Behaviour<'s>,
}

impl<'a, 's> Encoder<'a, 's> {
    pub fn new(
        program: &'a Program<'a>,
        func: &'a Function,
        side: Side,
        unknowns: &'a mut Unknowns<'s>,
    ) -> Self {
        let state = unknowns.apply("entry", &[], HANDLE);
        let never = state.truth(false);
        let behaviour =
            Behaviour { undefined: never, returns: never, result: Vec::new(), state, effects: Vec::new() };
        let (values, choices) = Default::default();
        Encoder {
            program,
            cx: program.cx,
            func,
            side,
            unknowns,
            values,
            choices,
            path: Trail { taken: !never, state },
            behaviour,
        }
    }

    /// Gives `None` for a loop, and for whatever else cannot be encoded.
    pub fn run(mut self, arguments: &[Vec<SymbolicLane<'s>>]) -> Option<Behaviour<'s>> {
        let func = self.func;
        for ((&param, attributes), value) in
            func.params().iter().zip(&self.cx.signature(func.global)?.params).zip(arguments)
        {
            let value = self.hold_to(attributes, value.clone());
            self.values.insert(param, value);
        }
        let mut edges = FxHashMap::<Block, Vec<(Block, Trail<'s>)>>::default();
        for block in topological_order(func)? {
            let incoming = edges.remove(&block).unwrap_or_default();
            let merge = |a: Trail<'s>, b: Trail<'s>| Trail {
                taken: a.taken | b.taken,
                state: b.taken.select(b.state, a.state),
            };
            self.path = incoming.iter().map(|&(_, path)| path).reduce(merge).unwrap_or(self.path);
            for inst in func.insts(block) {
                if func[inst].op.is_terminator() {
                    for (condition, &to) in self.terminate(inst)?.into_iter().zip(func.targets(inst)) {
                        let path = Trail { taken: self.path.taken & condition, ..self.path };
                        edges.entry(to).or_default().push((block, path));
                    }
                } else {
                    let value = self.instruction(inst, &incoming)?;
                    self.values.insert(inst, value);
                }
            }
        }
        Some(self.behaviour)
    }

    /// The condition of each edge.
    fn terminate(&mut self, inst: Value) -> Option<Vec<Symbolic<'s>>> {
        let (func, always) = (self.func, self.path.taken.truth(true));
        let operands = self.operands(inst)?;
        Some(match (func[inst].op, &operands[..]) {
            (Op::Br, []) => vec![always],
            (Op::Br, [condition]) => {
                self.undefined_if(condition[0].poison);
                vec![condition[0].bits, !condition[0].bits]
            }
            (Op::Switch, [value, cases @ ..]) => {
                self.undefined_if(value[0].poison);
                let cases = cases.iter().map(|case| value[0].bits.equals(case[0].bits));
                [cases.clone().fold(always, |none, case| none & !case)].into_iter().chain(cases).collect()
            }
            (Op::Ret, _) => {
                let value = self.hold_to(&self.cx.signature(func.global)?.result, operands.concat());
                let (here, behaviour) = (self.path.taken, &mut self.behaviour);
                let earlier = if behaviour.result.is_empty() { &value } else { &behaviour.result };
                behaviour.result = select(here, &value, earlier);
                behaviour.returns = behaviour.returns | here;
                self.end_if(always);
                Vec::new()
            }
            (Op::Unreachable, _) => {
                self.undefined_if(always);
                Vec::new()
            }
            _ => return None,
        })
    }

    fn undefined_if(&mut self, condition: Symbolic<'s>) {
        self.behaviour.undefined = self.behaviour.undefined | (self.path.taken & condition);
    }

    fn end_if(&mut self, condition: Symbolic<'s>) {
        self.behaviour.state = (self.path.taken & condition).select(self.path.state, self.behaviour.state);
        self.path.taken = self.path.taken & !condition;
    }

    /// Applies `range` and `noundef`. Other attributes of the function are the same on both sides.
    fn hold_to(
        &mut self,
        attributes: &Attributes,
        mut value: Vec<SymbolicLane<'s>>,
    ) -> Vec<SymbolicLane<'s>> {
        for lane in &mut value {
            if let Some(&Attribute::Range(low, high)) = attributes.get("range") {
                let bits = lane.bits;
                *lane = lane.poisoned_if(!(bits - bits.constant(low)).ult(bits.constant(high - low)));
            }
            if attributes.has("noundef") {
                // What makes poison without being encoded must still count against a new `noundef`.
                let others = attributes
                    .iter()
                    .filter(|found| matches!(found.keyword(), "nonnull" | "align" | "nofpclass"));
                let broken =
                    others.fold(lane.poison, |any, found| any | self.unknowns.apply(found, &[lane.bits], 1));
                self.undefined_if(broken);
            }
        }
        value
    }
}

fn select<'s>(
    condition: Symbolic<'s>,
    then: &[SymbolicLane<'s>],
    otherwise: &[SymbolicLane<'s>],
) -> Vec<SymbolicLane<'s>> {
    then.iter().zip(otherwise).map(|(lane, &other)| lane.or_else(condition, other)).collect()
}

/// The reachable blocks, each after all its predecessors, unless there is a loop.
pub fn topological_order(func: &Function) -> Option<Vec<Block>> {
    let mut waiting = FxHashMap::<Block, usize>::default();
    let mut pending = vec![func.entry()];
    while let Some(block) = pending.pop() {
        for &next in func.successors(block) {
            let edges = waiting.entry(next).or_default();
            *edges += 1;
            if *edges == 1 {
                pending.push(next);
            }
        }
    }
    let (mut order, mut done) = (vec![func.entry()], 0);
    while let Some(&block) = order.get(done) {
        done += 1;
        for next in func.successors(block) {
            let edges = waiting.get_mut(next)?;
            *edges -= 1;
            if *edges == 0 {
                order.push(*next);
            }
        }
    }
    (order.len() == waiting.len() + 1).then_some(order)
}
