//! A loop-free function as terms for the solver.
//!
//! Integers and floats are exact. Pointers and memory are not: a pointer is a handle, the state of
//! the world is another, and every operation on them is an uninterpreted function. LLVM's semantics
//! is one interpretation, so what holds for all of them holds for it. The price is that both sides
//! must have the same effects in the same order.
//!
//! The n-th choice of some kind is the same unknown on both sides. For the target that is any
//! choice; for the source it is one guess at the choice that matches, which can only lose proofs.

use rustc_hash::FxHashMap;

use super::fingerprint::Fingerprint;
use crate::ir::{
    Attribute, Attributes, Block, Constant, ConstantKind, Context, Family, Flags, Function, Int, Op, Type,
    TypeKind, Value,
};
use crate::proof::interpret::{Side, field_lanes, lane_types, mix};
use crate::proof::smt::{Script, Symbolic};
use crate::semantics::{self, Bits, Scalar};

/// The width of a pointer's handle, and of a state's: far more values than a function has terms.
const HANDLE: u32 = 24;
const MAX_LANES: usize = 16;

/// One lane.
#[derive(Clone, Copy)]
pub struct Term<'s> {
    pub bits: Symbolic<'s>,
    pub poison: Symbolic<'s>,
}

/// What both sides share.
pub struct Unknowns<'s> {
    script: &'s Script,
    /// For each uninterpreted function, the arguments that it was applied to and the results.
    functions: FxHashMap<u64, Vec<(Vec<Symbolic<'s>>, Symbolic<'s>)>>,
}

pub struct Behaviour<'s> {
    pub undefined: Symbolic<'s>,
    /// Whether it reaches a `ret`. A callee may end it sooner.
    pub returns: Symbolic<'s>,
    pub result: Vec<Term<'s>>,
    /// After the last effect.
    pub state: Symbolic<'s>,
    /// The kinds of effects that it has.
    pub effects: Vec<u64>,
}

/// The way to one point of the function.
#[derive(Clone, Copy)]
struct Path<'s> {
    taken: Symbolic<'s>,
    state: Symbolic<'s>,
}

pub struct Encoder<'a, 's> {
    cx: &'a Context,
    func: &'a Function,
    side: Side,
    unknowns: &'a mut Unknowns<'s>,
    values: FxHashMap<Value, Vec<Term<'s>>>,
    /// How many choices of each kind were made.
    choices: FxHashMap<u64, u32>,
    path: Path<'s>,
    behaviour: Behaviour<'s>,
}

fn width_of(ty: Type) -> Option<u32> {
    if ty.is_ptr() { Some(HANDLE) } else { Scalar::of(ty).map(Scalar::width) }
}

impl<'s> Term<'s> {
    fn or_else(self, condition: Symbolic<'s>, other: Term<'s>) -> Term<'s> {
        Term {
            bits: condition.select(self.bits, other.bits),
            poison: condition.select(self.poison, other.poison),
        }
    }

    fn poisoned_if(self, condition: Symbolic<'s>) -> Term<'s> {
        Term { poison: self.poison | condition, ..self }
    }
}

impl<'s> Unknowns<'s> {
    pub fn new(script: &'s Script) -> Self {
        Unknowns { script, functions: FxHashMap::default() }
    }

    pub fn value(&self, ty: Type) -> Option<Term<'s>> {
        Some(Term { bits: self.script.variable(width_of(ty)?), poison: self.script.variable(1) })
    }

    /// The uninterpreted function `name`: a new unknown, unless an earlier application has equal arguments.
    fn apply(&mut self, name: impl std::hash::Hash, arguments: &[Symbolic<'s>], width: u32) -> Symbolic<'s> {
        let widths: Vec<u32> = arguments.iter().map(|argument| argument.width()).collect();
        let earlier = self.functions.entry(mix((name, widths, width))).or_default();
        let pairs = |known: &Vec<Symbolic<'s>>| {
            known.iter().copied().zip(arguments.iter().copied()).collect::<Vec<_>>()
        };
        if let Some(&(_, result)) =
            earlier.iter().find(|(known, _)| pairs(known).iter().all(|&(a, b)| a.is_identical(b)))
        {
            return result;
        }
        let result = earlier.iter().fold(self.script.variable(width), |otherwise, (known, result)| {
            let equal = pairs(known).into_iter().fold(otherwise.truth(true), |all, (a, b)| all & a.equals(b));
            equal.select(*result, otherwise)
        });
        earlier.push((arguments.to_vec(), result));
        result
    }
}

/// Control.
impl<'a, 's> Encoder<'a, 's> {
    pub fn new(cx: &'a Context, func: &'a Function, side: Side, unknowns: &'a mut Unknowns<'s>) -> Self {
        let state = unknowns.apply("entry", &[], HANDLE);
        let never = state.truth(false);
        let behaviour =
            Behaviour { undefined: never, returns: never, result: Vec::new(), state, effects: Vec::new() };
        let (values, choices) = Default::default();
        Encoder { cx, func, side, unknowns, values, choices, path: Path { taken: !never, state }, behaviour }
    }

    /// Gives `None` for a loop, and for whatever else cannot be encoded.
    pub fn run(mut self, arguments: &[Vec<Term<'s>>]) -> Option<Behaviour<'s>> {
        let func = self.func;
        for ((&param, attributes), value) in
            func.params().iter().zip(&self.cx.signature(func.global)?.params).zip(arguments)
        {
            let value = self.hold_to(attributes, value.clone());
            self.values.insert(param, value);
        }
        let mut edges = FxHashMap::<Block, Vec<(Block, Path<'s>)>>::default();
        for block in topological_order(func)? {
            let incoming = edges.remove(&block).unwrap_or_default();
            let merge = |a: Path<'s>, b: Path<'s>| Path {
                taken: a.taken | b.taken,
                state: b.taken.select(b.state, a.state),
            };
            self.path = incoming.iter().map(|&(_, path)| path).reduce(merge).unwrap_or(self.path);
            for inst in func.insts(block) {
                if func[inst].op.is_terminator() {
                    for (condition, &to) in self.terminate(inst)?.into_iter().zip(func.targets(inst)) {
                        edges
                            .entry(to)
                            .or_default()
                            .push((block, Path { taken: self.path.taken & condition, ..self.path }));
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
                behaviour.result =
                    value.iter().zip(earlier).map(|(lane, &earlier)| lane.or_else(here, earlier)).collect();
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
    fn hold_to(&mut self, attributes: &Attributes, mut value: Vec<Term<'s>>) -> Vec<Term<'s>> {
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

/// Values.
impl<'s> Encoder<'_, 's> {
    fn operands(&mut self, inst: Value) -> Option<Vec<Vec<Term<'s>>>> {
        self.func.operands(inst).iter().map(|&operand| self.operand(operand)).collect()
    }

    fn operand(&mut self, value: Value) -> Option<Vec<Term<'s>>> {
        self.values.get(&value).cloned().or_else(|| self.constant(self.func.constant(value)?))
    }

    fn lanes_of(cx: &Context, ty: Type) -> Option<Vec<Type>> {
        let fixed = ty.lanes().is_none_or(|lanes| !lanes.scalable);
        Some(lane_types(cx, ty).ok()?.into_vec()).filter(|lanes| fixed && lanes.len() <= MAX_LANES)
    }

    fn constant(&mut self, constant: &Constant) -> Option<Vec<Term<'s>>> {
        if let ConstantKind::Aggregate(parts) = &constant.kind {
            return Some(parts.iter().map(|part| self.constant(part)).collect::<Option<Vec<_>>>()?.concat());
        }
        let (script, lanes) = (self.unknowns.script, Self::lanes_of(self.cx, constant.ty)?);
        let lane = |ty: Type| {
            let zero = Int::zero(width_of(ty)?);
            let bits = match constant.kind {
                ConstantKind::Bits(bits) => script.constant(bits),
                ConstantKind::Null | ConstantKind::Poison => script.constant(zero),
                // Zero is one choice for the source. The target may make another at each use.
                ConstantKind::Undef if self.side == Side::Source => script.constant(zero),
                ConstantKind::Global(_) => {
                    self.unknowns.apply(Fingerprint::of_constant(self.cx, constant), &[], HANDLE)
                }
                _ => return None,
            };
            Some(Term { bits, poison: bits.truth(constant.is_poison()) })
        };
        lanes.into_iter().map(lane).collect()
    }

    fn choose(&mut self, kind: impl std::hash::Hash, width: u32) -> Symbolic<'s> {
        let kind = mix((kind, width));
        let serial = self.choices.entry(kind).or_default();
        *serial += 1;
        self.unknowns.apply(("choice", kind, *serial), &[], width)
    }

    fn instruction(&mut self, inst: Value, incoming: &[(Block, Path<'s>)]) -> Option<Vec<Term<'s>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let types = Self::lanes_of(self.cx, data.ty)?;
        if data.op == Op::Phi {
            let mut merged = None::<Vec<Term>>;
            for &(from, path) in incoming {
                let value = self.operand(func.incoming(inst, from)?)?;
                let earlier = merged.as_ref().unwrap_or(&value);
                merged = Some(
                    value
                        .iter()
                        .zip(earlier)
                        .map(|(lane, &earlier)| lane.or_else(path.taken, earlier))
                        .collect(),
                );
            }
            return merged.filter(|_| data.flags.is_empty() || self.side == Side::Source);
        }
        if !data.op.is_pure() {
            return self.effect(inst, &types);
        }
        let mut operands = self.operands(inst)?;
        let lists = data.call().into_iter().flat_map(|call| call.arguments.iter().chain([&call.result]));
        let is_encoded = |found: &Attribute| matches!(found.keyword(), "range" | "noundef" | "immarg");
        let has_promise =
            data.attachments.iter().any(|found| matches!(&*found.kind, "range" | "noundef" | "fpmath"));
        if self.side == Side::Target && (has_promise || !lists.flat_map(Attributes::iter).all(is_encoded)) {
            return None;
        }
        for (operand, attributes) in
            operands.iter_mut().zip(data.call().map_or(&[][..], |call| &call.arguments))
        {
            *operand = self.hold_to(attributes, std::mem::take(operand));
        }
        let value = self.pure(inst, &types, &operands)?;
        Some(match data.call() {
            Some(call) => self.hold_to(&call.result, value),
            None => value,
        })
    }

    fn pure(&mut self, inst: Value, types: &[Type], operands: &[Vec<Term<'s>>]) -> Option<Vec<Term<'s>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let (first, last) = (operands.first()?, operands.last()?);
        let [first_ty, last_ty] = [0, operands.len() - 1].map(|index| func[func.operands(inst)[index]].ty);
        let across = |at: usize| operands.iter().map(|value| value[at % value.len()]).collect::<Vec<_>>();
        let is = |index: Term<'s>, at: usize| {
            let width = index.bits.width().max(32);
            !index.poison & index.bits.zext(width).is(at as i128)
        };
        let poison = |lane: Term<'s>| lane.poisoned_if(lane.poison.truth(true));
        match data.op {
            Op::Freeze => {
                let freeze = |lane: &Term<'s>| {
                    let bits = lane.poison.select(self.choose("freeze", lane.bits.width()), lane.bits);
                    Term { bits, poison: bits.truth(false) }
                };
                Some(first.iter().map(freeze).collect())
            }
            Op::BitCast if first.len() == types.len() => Some(first.clone()),
            Op::BitCast => self.regroup(first, types),
            Op::ExtractValue(path) => Some(first[field_lanes(self.cx, first_ty, &path).ok()?].to_vec()),
            Op::InsertValue(path) => {
                let mut whole = first.clone();
                whole[field_lanes(self.cx, first_ty, &path).ok()?].copy_from_slice(last);
                Some(whole)
            }
            Op::ExtractElement => {
                let lanes = first.iter().enumerate();
                Some(vec![
                    lanes.fold(poison(first[0]), |other, (at, lane)| lane.or_else(is(last[0], at), other)),
                ])
            }
            Op::InsertElement => {
                let outside =
                    (0..first.len()).fold(last[0].poison.truth(true), |none, at| none & !is(last[0], at));
                let lane = |(at, &lane): (usize, &Term<'s>)| {
                    operands[1][0].or_else(is(last[0], at), lane).poisoned_if(outside)
                };
                Some(first.iter().enumerate().map(lane).collect())
            }
            Op::ShuffleVector => {
                let mask = func.constant(func.operands(inst)[2])?;
                let pick = |at| {
                    let index = mask.element(at, Type::int(32))?.as_int();
                    let lane = index
                        .and_then(|index| first.iter().chain(&operands[1]).nth(index.unsigned() as usize));
                    Some(lane.copied().unwrap_or(poison(first[0])))
                };
                (0..types.len()).map(pick).collect()
            }
            op => {
                let ops = op.fields().map_or(vec![op], Vec::from);
                let count = types.len() / ops.len();
                let lane = |(at, &ty): (usize, &Type)| {
                    let from = if op == Op::Select { ty } else { last_ty.scalar() };
                    self.lane(ops[at / count], data.flags, from, ty, &across(at % count))
                };
                types.iter().enumerate().map(lane).collect()
            }
        }
    }

    /// A `bitcast` that changes the number of lanes.
    fn regroup(&self, lanes: &[Term<'s>], types: &[Type]) -> Option<Vec<Term<'s>>> {
        let (from, to) = (lanes[0].bits.width(), width_of(types[0])?);
        let total = Some(from * lanes.len() as u32).filter(|&total| total <= Int::MAX_WIDTH)?;
        let start = |at: usize, width: u32| {
            if self.cx.layout.big_endian { total - (at as u32 + 1) * width } else { at as u32 * width }
        };
        let place = |(at, lane): (usize, &Term<'s>)| {
            lane.bits.zext(total).shift_left(lane.bits.zext(total).number(start(at, from).into()))
        };
        let whole = lanes.iter().enumerate().map(place).reduce(|a, b| a | b)?;
        let cut = |at: usize| {
            let low = start(at, to);
            let overlapping = lanes
                .iter()
                .enumerate()
                .filter(|&(at, _)| start(at, from) < low + to && low < start(at, from) + from);
            let poison = overlapping.fold(whole.truth(false), |any, (_, lane)| any | lane.poison);
            Term { bits: whole.shift_right(whole.number(low.into())).zext(to), poison }
        };
        Some((0..types.len()).map(cut).collect())
    }

    fn lane(
        &mut self,
        op: Op,
        flags: Flags,
        from: Type,
        to: Type,
        operands: &[Term<'s>],
    ) -> Option<Term<'s>> {
        let mut bits: Vec<Symbolic<'s>> = operands.iter().map(|lane| lane.bits).collect();
        let mut poison = operands.iter().fold(bits[0].truth(false), |any, lane| any | lane.poison);
        if op == Op::Select {
            poison = operands[0].poison | bits[0].select(operands[1].poison, operands[2].poison);
        }
        let Some((from, to)) = Scalar::of(from).zip(Scalar::of(to)) else {
            return Some(self.pointer_lane(op, flags, from, to, &bits)?.poisoned_if(poison));
        };
        if op.is_division() {
            let worst = operands[0].poison.select(bits[0].constant(Int::signed_min(to.width())), bits[0]);
            self.undefined_if(operands[1].poison | semantics::undefined(op, &[worst, bits[1]]));
        }
        if self.side == Side::Target
            && flags.intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
        {
            return None;
        }
        let free_zero = |this: &mut Self, ty: Scalar, bits: Symbolic<'s>| match ty.format() {
            Some(format) if flags.contains(Flags::NSZ) => {
                let flips = format.is_zero(bits) & this.choose("zero", 1);
                flips.select(bits ^ bits.constant(Int::signed_min(format.width())), bits)
            }
            _ => bits,
        };
        if !matches!(op.family(), Family::Select | Family::Compare) {
            bits.iter_mut().for_each(|operand| *operand = free_zero(self, from, *operand));
        }
        let mut result = semantics::compute_float(op, from, to, &bits);
        if let (Some(from), Some(to), true) = (from.format(), to.format(), semantics::chooses_nan(op)) {
            let nan = semantics::choose_nan(from, to, &bits, self.choose(op, semantics::NAN_CHOICE));
            result = to.is_nan(result).select(nan, result);
        }
        Some(Term {
            bits: free_zero(self, to, result),
            poison: poison | semantics::float_poison(op, flags, from, to, &bits),
        })
    }

    fn pointer_lane(
        &mut self,
        op: Op,
        flags: Flags,
        from: Type,
        to: Type,
        bits: &[Symbolic<'s>],
    ) -> Option<Term<'s>> {
        let result = match op {
            Op::Select => bits[0].select(bits[1], bits[2]),
            Op::ICmp(_) => {
                let width = u32::try_from(self.cx.bit_size(from)?)
                    .ok()
                    .filter(|&width| from.is_ptr() && width <= Int::MAX_WIDTH)?;
                let address = |&handle: &Symbolic<'s>| {
                    let address = self.unknowns.apply("address", &[handle], width);
                    handle.is(0).select(address.number(0), address)
                };
                let addresses: Vec<_> = bits.iter().map(address).collect();
                let poison = semantics::poison(op, flags, &addresses, 1);
                return Some(Term { bits: semantics::compute(op, &addresses, 1), poison });
            }
            Op::Gep(_) | Op::PtrToInt | Op::IntToPtr => {
                self.unknowns.apply((op, from, to), bits, width_of(to)?)
            }
            _ => return None,
        };
        let broken = |any, flag: Flags| any | self.unknowns.apply((op, to, flag), bits, 1);
        Some(Term { bits: result, poison: flags.iter().fold(result.truth(false), broken) })
    }

    /// A load, store, call or the like, as a function of the state and of its operands.
    fn effect(&mut self, inst: Value, types: &[Type]) -> Option<Vec<Term<'s>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let operands = self.operands(inst)?;
        let callee = func.callee(inst).map(|callee| self.cx.globals[callee].name.as_str());
        if let (Some("llvm.assume"), [condition, _]) = (callee, &operands[..]) {
            self.undefined_if(condition[0].poison | !condition[0].bits);
            return Some(Vec::new());
        }
        if func
            .operands(inst)
            .iter()
            .any(|&operand| func[operand].ty.is_token() || *func[operand].ty.kind() == TypeKind::Metadata)
        {
            return None;
        }
        let operand_types: Vec<Type> = func.operands(inst).iter().map(|&operand| func[operand].ty).collect();
        let kind = mix((Fingerprint::of_instruction(self.cx, data), operand_types, callee));
        let inputs = operands
            .iter()
            .flatten()
            .flat_map(|lane| [lane.poison.select(lane.bits.number(0), lane.bits), lane.poison]);
        let inputs: Vec<Symbolic<'s>> = inputs.chain([self.path.state]).collect();
        self.behaviour.effects.push(kind);

        // Each piece of metadata is one more way to be undefined or poison, so dropping it is provable.
        let promises = data.attachments.iter().filter(|found| found.kind != "dbg");
        let promises = promises.map(|found| Fingerprint::of_attachment(self.cx, found));
        let mut any = |what: &str, at: usize| {
            let reasons = promises
                .clone()
                .chain([0])
                .map(|promise| self.unknowns.apply((kind, what, at, promise), &inputs, 1));
            reasons.reduce(|a, b| a | b)
        };
        let undefined = any("undefined", 0)?;
        let poison = (0..types.len()).map(|at| any("poison", at)).collect::<Option<Vec<_>>>()?;
        self.undefined_if(undefined);
        if data.op != Op::Load || !data.access()?.is_simple() {
            self.path.state = self.unknowns.apply((kind, "state"), &inputs, HANDLE);
        }
        if data.op == Op::Call {
            let halts = self.unknowns.apply((kind, "halts"), &inputs, 1);
            self.end_if(halts);
        }
        let lane = |(at, (&ty, poison))| {
            Some(Term { bits: self.unknowns.apply((kind, at), &inputs, width_of(ty)?), poison })
        };
        types.iter().zip(poison).enumerate().map(lane).collect()
    }
}

/// The reachable blocks, each after all its predecessors, unless there is a loop.
fn topological_order(func: &Function) -> Option<Vec<Block>> {
    let mut waiting = FxHashMap::<Block, usize>::default();
    let mut pending = vec![func.entry()];
    while let Some(block) = pending.pop() {
        for &next in func.successors(block) {
            let edges = waiting.entry(next).or_default();
            *edges += 1;
            pending.extend(Some(next).filter(|_| *edges == 1));
        }
    }
    let (mut order, mut done) = (vec![func.entry()], 0);
    while let Some(&block) = order.get(done) {
        done += 1;
        for next in func.successors(block) {
            let edges = waiting.get_mut(next)?;
            *edges -= 1;
            order.extend(Some(*next).filter(|_| *edges == 0));
        }
    }
    (order.len() == waiting.len() + 1).then_some(order)
}
