//! The price of an instruction, with what the back end adds for its operands.
//!
//! A constant, an address or a comparison is free, or nearly, where its user can take it as an immediate,
//! an addressing mode or the flags. Any other user pays for putting it in a register.

use smallvec::SmallVec;

use super::Model;
use super::operand::{Operand, Source};
use super::price::Price;
use super::table::{Extra, Immediate, SourcePattern};
use crate::analysis::{address, effects};
use crate::ir::{Block, Context, Family, Float, Function, Op, Type, Value};

/// The widest integer and vector that one instruction handles, on the base models of x86-64 and AArch64.
const WORD_BITS: u64 = 64;
const VECTOR_BITS: u64 = 128;
/// The share of the copies into phis that the register allocator fails to remove. It is an estimate: most
/// go, but a phi must not seem free. [`Model::on_edge_from`] halves or doubles it, and stays below one
/// copy.
const UNCOALESCED: f32 = 0.4;

impl Model {
    /// Hints are free.
    pub fn of(&self, func: &Function, cx: &Context, inst: Value) -> Price {
        self.with_operands(func, cx, inst, |operand| Operand::of(func, operand))
    }

    /// The price of `inst` if its operands were as `see` has them.
    pub fn with_operands(
        &self,
        func: &Function,
        cx: &Context,
        inst: Value,
        see: impl Fn(Value) -> Operand,
    ) -> Price {
        match (func[inst].op, func.operands(inst)) {
            (Op::Call, _) if effects::is_hint(func, cx, inst) => Price::FREE,
            (Op::Br, []) => self.extra(Extra::Jump),
            (op, operands) => self.price(cx, op, func[inst].ty, operands.iter().map(|&operand| see(operand))),
        }
    }

    pub fn price(&self, cx: &Context, op: Op, ty: Type, operands: impl Iterator<Item = Operand>) -> Price {
        if !self.minds_operands() {
            return self.plain(op);
        }
        let mut all = SmallVec::<[Operand; 4]>::new();
        operands.for_each(|operand| all.push(operand));
        match (op, &all[..]) {
            (Op::Phi, edges) => {
                let copies: Price = edges.iter().map(|&operand| self.on_edge(operand)).sum();
                self.plain(op) + copies.run(1.0 / edges.len().max(1) as f32)
            }
            (Op::Call | Op::Invoke | Op::CallBr, [arguments @ .., _]) => {
                self.plain(op) + arguments.iter().map(|&argument| self.as_argument(argument)).sum()
            }
            (Op::Ret, results) => self.plain(op) + results.iter().map(|&result| self.on_edge(result)).sum(),
            (Op::Br, &[condition]) => self.plain(op) + self.as_condition(condition),
            (Op::Switch, [_, cases @ ..]) => self.plain(op) + self.cases(cases.len()),
            (Op::Gep(source), &[base, ref indices @ ..]) => self.address(cx, source, base, indices),
            _ => self.operation(cx, op.checked().unwrap_or(op), ty, &mut all),
        }
    }

    /// A search among so many cases looks at the logarithm of their number.
    pub fn cases(&self, count: usize) -> Price {
        let Price { size, time, .. } = self.extra(Extra::Case);
        Price { size: size * count as f32, time: time * (count + 1).ilog2() as f32, count: 0.0 }
    }

    /// The jumps that end so many blocks on their ways to one join. One of the blocks falls through, and the
    /// others run on this share of the occasions.
    pub fn jumps(&self, blocks: usize, share: f32) -> Price {
        let jump = self.extra(Extra::Jump);
        let falling = if self.knows_registers() { blocks.min(1) } else { 0 };
        Price { time: if blocks > 1 { jump.time * share } else { 0.0 }, ..jump * (blocks - falling) as f32 }
    }

    /// What an edge pays to bring this value to a phi.
    pub fn on_edge(&self, operand: Operand) -> Price {
        self.materializing(operand).unwrap_or_else(|| self.extra(Extra::Copy) * UNCOALESCED)
    }

    /// The same for a value as it stands in `from`. One that is made there for the phi alone is made in its register.
    pub fn on_edge_from(&self, func: &Function, value: Value, from: Block) -> Price {
        let is_own = func.block_of(value) == Some(from) && func.use_count(value) == 1;
        let share = if is_own { UNCOALESCED / 2.0 } else { 2.0 * UNCOALESCED };
        self.materializing(Operand::of(func, value)).unwrap_or_else(|| self.extra(Extra::Copy) * share)
    }

    pub fn as_argument(&self, operand: Operand) -> Price {
        self.materializing(operand).unwrap_or_else(|| self.extra(Extra::Copy))
    }

    /// What a branch pays to test the `and` or the `or` of two conditions, beyond what testing each would take.
    pub fn joining(&self, cx: &Context, conditions: [Operand; 2]) -> Price {
        self.price(cx, Op::And, Type::bool(), conditions.into_iter())
            - conditions.into_iter().map(|condition| self.as_condition(condition)).sum()
            + self.extra(Extra::Test)
    }

    /// What a branch that goes one way at these odds loses, on average, to being mispredicted.
    pub fn mispredictions(&self, odds: f32) -> Price {
        self.extra(Extra::Mispredict) * (odds * (1.0 - odds))
    }

    /// What a load saves by standing in the block of `user`, which is its only one.
    pub fn fusion(&self, func: &Function, load: Value, user: Value) -> Price {
        let takes_memory =
            matches!(func[user].op.family(), Family::Integer | Family::Float | Family::Compare)
                || matches!(func[user].op, Op::ZExt | Op::SExt);
        if takes_memory && func.use_count(load) == 1 { self.extra(Extra::FusedLoad) } else { Price::FREE }
    }

    /// The same, for a load as it stands.
    pub fn present_fusion(&self, func: &Function, load: Value) -> Price {
        let user = func.users(load).next().filter(|&user| func.block_of(user) == func.block_of(load));
        match user {
            Some(user) if func[load].op == Op::Load => self.fusion(func, load, user),
            _ => Price::FREE,
        }
    }

    /// What a branch or a select pays to have it in the flags.
    pub fn as_condition(&self, operand: Operand) -> Price {
        if operand.is_comparison() { Price::FREE } else { self.extra(Extra::Test) }
    }

    /// What putting it in a register takes. `None` if it is in one.
    fn materializing(&self, operand: Operand) -> Option<Price> {
        let extra = match operand.source {
            Source::Undefined => return Some(Price::FREE),
            Source::Number(number) if number.is_zero() => Extra::Copy,
            Source::Number(_) if self.table.fits(operand, Immediate::Long) => Extra::Constant,
            Source::Number(_) | Source::Pooled => Extra::WideConstant,
            Source::Global => Extra::Global,
            _ if operand.is_address() => Extra::Address,
            _ if operand.is_comparison() => Extra::Condition,
            _ => return None,
        };
        Some(self.extra(extra))
    }

    fn operation(&self, cx: &Context, op: Op, result: Type, operands: &mut [Operand]) -> Price {
        let ty = match (op.family(), operands.first()) {
            (Family::Compare | Family::Checked, Some(first)) => first.ty,
            (_, Some(value)) if op == Op::Store => value.ty,
            _ => result,
        };
        let shape = self.table.shape(op, ty, operands);
        let mut price = shape.map_or(self.table.plain(op), |shape| shape.price);
        if shape.is_none_or(|shape| !shape.ty.is_exact()) {
            price = self.at_width(cx, op, ty, price);
        }
        for (at, &operand) in operands.iter().enumerate() {
            let pattern = shape.and_then(|shape| shape.operands.get(at)).map(|pattern| pattern.0);
            price += match (op, at, pattern) {
                (_, _, Some(SourcePattern::Constant)) if !self.table.fits(operand, Immediate::Short) => {
                    self.extra(Extra::LongImmediate)
                }
                (_, _, Some(pattern)) if pattern != SourcePattern::Any => Price::FREE,
                (Op::Load, 0, _) | (Op::Store, 1, _) if operand.is_address() => Price::FREE,
                // The flags had the answer already.
                (Op::ICmp(_), ..) if operand.is_ordering() => self.extra(Extra::Condition),
                (Op::Select, 0, _) => self.as_condition(operand),
                (Op::ExtractElement, 1, _) | (Op::InsertElement | Op::ShuffleVector, 2, _) => Price::FREE,
                (Op::Alloca(_) | Op::Freeze | Op::BitCast, ..) => Price::FREE,
                _ => self.materializing(operand).unwrap_or_default(),
            };
        }
        price
    }

    /// A value that fills several registers takes as many instructions, and one that fills part of one a mask.
    fn at_width(&self, cx: &Context, op: Op, ty: Type, price: Price) -> Price {
        let register = if ty.is_vector() { VECTOR_BITS } else { WORD_BITS };
        if self.table.max_scale == 0 {
            return price;
        }
        let Some(width) = ty.int_width().or(ty.float().map(Float::width)) else { return price };
        let registers = cx.bit_size(ty).unwrap_or(register).div_ceil(register).max(1) as f32;
        let is_odd = !width.is_power_of_two() || (2..8).contains(&width);
        let reads_top =
            !matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or | Op::Xor | Op::Trunc);
        let mask = if is_odd && reads_top { self.extra(Extra::OddWidth) } else { Price::FREE };
        Price { count: price.count, ..price * registers } + mask
    }

    /// One index with a small stride is part of the addressing mode. Others are multiplied and added.
    fn address(&self, cx: &Context, source: Type, base: Operand, indices: &[Operand]) -> Price {
        let mut price = self.plain(Op::Gep(source));
        if self.table.max_scale == 0 {
            return price;
        }
        let numbers = indices.iter().map(|index| index.number());
        let Some((_, strides)) = address::offsets(cx, source, numbers, WORD_BITS as u32) else {
            return price;
        };
        for (at, (_, stride)) in strides.into_iter().enumerate() {
            let step = |op| Price { count: 0.0, ..self.table.plain(op) };
            price += if at == 0 { self.extra(Extra::Index) } else { step(Op::Add) };
            if !stride.is_power_of_two() {
                price += step(Op::Mul);
            } else if stride > self.table.max_scale {
                price += step(Op::Shl);
            }
            if at == 0 && base.source == Source::Global {
                price += self.extra(Extra::Global);
            }
        }
        price
    }
}
