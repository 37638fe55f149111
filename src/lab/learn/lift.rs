//! From the result of a function without control flow to a term of the rule language.
//!
//! Vectors are read in one lane, since a rule holds lane by lane.

use super::draft::{Draft, apply, builtin, integer, leaf, set_flags, without_flags};
use crate::Module;
use crate::analysis::address::offsets;
use crate::analysis::effects::intrinsic;
use crate::ir::{Constant, ConstantKind, Context, Family, Function, Int, Intrinsic, Op, Type, Value};
use crate::rules::{Builtin, Form, Literal, Sort, Term};
use crate::semantics::Scalar;

/// The most parts of one side, written out as a tree, which can be exponentially larger than its function.
/// The search keeps a bit for each in a `u64`.
const MAX_PARTS: usize = 64;

/// Whether a term can stand for this instruction.
pub fn can_lift(func: &Function, value: Value) -> bool {
    let (op, operands) = func.operation(value);
    func.is_placed(value)
        && match op {
            Op::BitCast => func[operands[0]].ty.lanes() == func[value].ty.lanes(),
            Op::Freeze | Op::Gep(_) => true,
            _ => op.is_lanewise() || op.family() == Family::Checked,
        }
}

/// A draft whose left side is what `func` returns. Its first variables are the parameters, and its conditions are
/// what the function is promised of them. Its right side is still to be set.
pub fn left_side(module: &Module, func: &Function) -> Option<Draft> {
    let (cx, mut draft) = (&module.ir.context, Draft::new());
    let mut lifter = Lifter::new(&mut draft, func, cx);
    for (&param, attributes) in func.params().iter().zip(&cx.signature(func.global)?.params) {
        let sort = lifter.sort(func[param].ty).unwrap_or(Draft::BOOL);
        let variable = lifter.draft.add_variable(sort, None);
        if attributes.has("noundef") {
            lifter.draft.rewrite.conditions.push(builtin(Builtin::NoUndef, Draft::BOOL, variable));
        }
    }
    for call in func.all_insts().filter(|&inst| intrinsic(func, cx, inst) == Some(Intrinsic::Assume)) {
        let assumed = lifter.whole(func.arguments(call)[0]).map(|term| without_flags(&term));
        lifter.draft.rewrite.conditions.extend(assumed);
    }
    draft.rewrite.left = result(&mut draft, module, func)?;
    Some(draft)
}

/// What `func` returns, in the sorts and variables of a draft that has the same parameters.
pub fn result(draft: &mut Draft, module: &Module, func: &Function) -> Option<Term> {
    let ret = func.terminator(func.entry());
    let (Op::Ret, &[returned]) = (func[ret].op, func.operands(ret)) else { return None };
    Lifter::new(draft, func, &module.ir.context).whole(returned)
}

/// The values that a cut passes to `@use`.
pub fn used_elsewhere(draft: &mut Draft, module: &Module, func: &Function) -> Vec<Term> {
    let calls = func.all_insts().filter(|&inst| func[inst].op == Op::Call);
    let mut lifter = Lifter::new(draft, func, &module.ir.context);
    calls.flat_map(|call| func.arguments(call)).filter_map(|&value| lifter.whole(value)).collect()
}

struct Lifter<'a> {
    draft: &'a mut Draft,
    func: &'a Function,
    cx: &'a Context,
    lane: usize,
    /// How many more parts the term may have, which bounds the recursion too.
    fuel: usize,
}

impl<'a> Lifter<'a> {
    /// It reads the first lane that is defined in every constant.
    fn new(draft: &'a mut Draft, func: &'a Function, cx: &'a Context) -> Lifter<'a> {
        let is_defined = |lane: &usize| {
            let mut lanes = func.constants().filter_map(|(constant, _)| match &constant.kind {
                ConstantKind::Aggregate(lanes) => lanes.get(*lane),
                _ => None,
            });
            !lanes.any(Constant::is_undef_or_poison)
        };
        let most = func.constants().map(|(constant, _)| constant.lanes().len()).max().unwrap_or(1);
        Lifter { draft, func, cx, lane: (0..most).find(is_defined).unwrap_or(0), fuel: 0 }
    }

    fn sort(&mut self, ty: Type) -> Option<usize> {
        let lane = ty.scalar();
        Some(match Scalar::of(lane) {
            Some(scalar) => self.draft.add_sort(Sort::Exactly(lane), scalar),
            None if lane.is_ptr() => self.draft.add_sort(
                Sort::Pointer,
                Scalar::Pointer(self.cx.address_width(lane).filter(|&width| width <= 64)?),
            ),
            None => return None,
        })
    }

    fn whole(&mut self, value: Value) -> Option<Term> {
        self.fuel = MAX_PARTS;
        self.term(value)
    }

    fn term(&mut self, value: Value) -> Option<Term> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (func, sort) = (self.func, self.sort(self.func[value].ty)?);
        if let Some(constant) = func.constant(value) {
            return self.constant(constant, sort);
        }
        let mut term = match func.operation(value) {
            (Op::Param(index), _) => return Some(leaf(sort, Form::Variable(index as usize))),
            _ if !can_lift(func, value) => return None,
            (Op::Gep(source), operands) => self.address(source, operands, sort)?,
            (op, operands) => apply(
                op,
                sort,
                operands.iter().map(|&operand| self.term(operand)).collect::<Option<Vec<_>>>()?,
            ),
        };
        set_flags(&mut term, func[value].flags);
        Some(term)
    }

    fn constant(&self, constant: &Constant, sort: usize) -> Option<Term> {
        let form =
            match (constant.element(self.lane, constant.ty.scalar())?.kind, self.draft.example.types[sort]) {
                (ConstantKind::Bits(bits), Scalar::Float(format)) => {
                    let value = if bits == format.nan() { f64::NAN } else { format.approximate(bits) };
                    Form::Literal(Literal::Float(
                        (format.exactly(value) == Some(bits)).then_some(value)?.to_bits(),
                    ))
                }
                (ConstantKind::Bits(bits), _) => return Some(integer(sort, bits)),
                (ConstantKind::Null, _) => Form::Literal(Literal::Null),
                (ConstantKind::Undef, _) => Form::Undef,
                (ConstantKind::Poison, _) => Form::Poison,
                _ => return None,
            };
        Some(leaf(sort, form))
    }

    /// An address that takes one step: by some bytes, or by one index.
    fn address(&mut self, source: Type, operands: &[Value], sort: usize) -> Option<Term> {
        let (func, (&base, indices)) = (self.func, operands.split_first()?);
        let width = self.draft.example.types[sort].width();
        let (bytes, strides) = offsets(self.cx, source, indices.iter().map(|&index| func.int(index)), width)?;
        let own = self.sort(Type::int(width))?;
        let offset = match strides[..] {
            [] => integer(own, bytes),
            [(at, stride)] if bytes.is_zero() && func[indices[at]].ty.int_width() == Some(width) => {
                let index = self.term(indices[at])?;
                let stride = Int::new(width, stride.into());
                if stride.is_one() { index } else { apply(Op::Mul, own, [index, integer(own, stride)]) }
            }
            _ => return None,
        };
        Some(apply(Op::Gep(Type::int(8)), sort, [self.term(base)?, offset]))
    }
}
