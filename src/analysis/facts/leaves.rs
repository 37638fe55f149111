//! What constants, attributes, metadata and dereferences say about a value.

use super::guards::Point;
use super::{Query, either};
use crate::analysis::promises::{
    argument_attributes, assumption, null_is_invalid, null_is_invalid_across, result_attributes,
};
use crate::analysis::transfer::Transfer;
use crate::domains::{Fact, KnownBits, Range};
use crate::ir::{
    Attribute, Constant, ConstantKind, Flags, GlobalKind, Int, Linkage, Metadata, Op, Value, Work,
};

impl Query<'_> {
    pub(super) fn of_constant(&self, constant: &Constant, width: u32) -> Option<Fact> {
        let has_no_null_object = |ty| self.cx.permissions(self.func.global).null_is_invalid(ty);
        match &constant.kind {
            ConstantKind::Bits(value) => Some(Fact::constant(*value)),
            ConstantKind::Null => Some(Fact::constant(Int::zero(width))),
            ConstantKind::Poison => None,
            ConstantKind::Aggregate(lanes) => {
                lanes.iter().map(|lane| self.of_constant(lane, width)).fold(None, either)
            }
            ConstantKind::Global(global) => {
                let data = &self.cx.globals[*global];
                let exists = data.linkage != Linkage::Optional && !matches!(data.kind, GlobalKind::Alias);
                // The low bits of a function's address may carry a mode.
                let align = if matches!(data.kind, GlobalKind::Variable(_)) { data.align } else { None };
                address(width, exists && has_no_null_object(data.ty), align.unwrap_or(1))
            }
            ConstantKind::Expr(expr)
                if has_no_null_object(constant.ty)
                    && (expr.op == Op::BitCast || expr.flags.contains(Flags::INBOUNDS)) =>
            {
                address(width, self.of_constant(&expr.operands[0], width)?.is_nonzero(), 1)
            }
            _ => Some(Fact::unknown(width)),
        }
    }

    /// What is promised of a parameter, or of the result of an instruction with effects.
    pub(super) fn promised(&self, value: Value) -> Option<Fact> {
        let data = &self.func[value];
        let mut fact = self.unknown(value);
        let width = fact.width();
        if let Op::Alloca(_) = data.op {
            let align = data.access().and_then(|access| access.align).unwrap_or(0);
            return address(width, null_is_invalid(self.func, self.cx, value), 1 << align);
        }
        for attribute in result_attributes(self.func, self.cx, value) {
            fact = fact.meet(match attribute {
                Attribute::Range(low, high) if low.width() == width => Range::half_open(*low, *high).into(),
                Attribute::Align(align) => address(width, false, *align)?,
                Attribute::Word(word) if word == "nonnull" => Fact::nonzero(width),
                Attribute::Dereferenceable(1..) if null_is_invalid(self.func, self.cx, value) => {
                    Fact::nonzero(width)
                }
                Attribute::Typed(word, _)
                    if word == "byval" && null_is_invalid(self.func, self.cx, value) =>
                {
                    Fact::nonzero(width)
                }
                _ => continue,
            })?;
        }
        for attachment in data.attachments() {
            fact = fact.meet(match attachment.kind.as_str() {
                "range" if let Some(listed) = self.listed_ranges(&attachment.node, width) => listed,
                "nonnull" => Fact::nonzero(width),
                "dereferenceable" if null_is_invalid(self.func, self.cx, value) => Fact::nonzero(width),
                _ => continue,
            })?;
        }
        Some(fact)
    }

    fn listed_ranges(&self, node: &Metadata, width: u32) -> Option<Fact> {
        self.cx.tuple(node)?.chunks(2).try_fold(None, |all, pair| match *pair {
            [Metadata::Int(low), Metadata::Int(high)] if [low.width(), high.width()] == [width; 2] => {
                Some(either(all, Some(Range::half_open(low, high).into())))
            }
            _ => None,
        })?
    }

    /// Whether an instruction on every path to `point` would have been undefined had `pointer` been null.
    pub(super) fn was_dereferenced(&self, pointer: Value, point: &Point) -> bool {
        self.func.constant(pointer).is_none()
            && self.search_dereference(pointer, point.place, &mut { Work::NEAR })
            && null_is_invalid(self.func, self.cx, pointer)
    }

    fn search_dereference(&self, pointer: Value, place: Value, budget: &mut usize) -> bool {
        let func = self.func;
        for (user, index) in func.uses(pointer) {
            let Some(left) = budget.checked_sub(1) else { return false };
            *budget = left;
            let data = &func[user];
            let precedes = || self.dom.is_available(func, user, place);
            let found = match (data.op, index) {
                (Op::Load, 0) | (Op::Store, 1) => data.access().is_some_and(|it| !it.volatile) && precedes(),
                (Op::Gep(_) | Op::BitCast, 0)
                    if data.op == Op::BitCast || data.flags.contains(Flags::INBOUNDS) =>
                {
                    precedes() && self.search_dereference(user, place, budget)
                }
                (Op::Call | Op::Invoke, _) => precedes() && self.rejects_null(user, index),
                _ => false,
            };
            if found {
                return true;
            }
        }
        false
    }

    /// Whether a call is undefined when its operand at `index` is null.
    fn rejects_null(&self, call: Value, index: usize) -> bool {
        let (func, cx) = (self.func, self.cx);
        let arguments = func.arguments(call);
        if index + 1 == func.operands(call).len() {
            return true;
        }
        if assumption(func, cx, call).is_some() {
            let mut start = arguments.len();
            let mut bundles = func[call].call().into_iter().flat_map(|call| &call.bundles);
            return bundles.any(|bundle| {
                start += bundle.len;
                start - bundle.len == index && bundle.tag == "nonnull"
            });
        }
        if let Some(transfer) = Transfer::of(func, cx, call) {
            return index < Transfer::LENGTH && transfer.size.is_some_and(|size| size > 0);
        }
        let attributes = || argument_attributes(func, cx, call, index);
        let has = |keyword: &str| attributes().any(|found| found.is_word(keyword));
        attributes().any(|attribute| matches!(attribute, Attribute::Dereferenceable(1..)))
            && null_is_invalid_across(func, cx, func.operands(call)[index], call)
            || has("nonnull") && has("noundef")
    }
}

fn address(width: u32, nonnull: bool, align: u64) -> Option<Fact> {
    let range = if nonnull { Range::except(Int::zero(width)) } else { Range::full(width) };
    Fact::new(KnownBits::aligned(width, align.max(1).trailing_zeros()), range)
}
