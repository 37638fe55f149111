//! Constant folding.

use smallvec::SmallVec;

use super::search::Search;
use crate::analysis::address;
use crate::egraph::graph::as_number;
use crate::egraph::graph::language::{Head, Node};
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items};
use crate::ir::{Constant, ConstantKind, Context, Family, Flags, Int, Op, Permissions, Value};
use crate::semantics::{self, Class};

/// A class whose every bit is known is that constant, and so is an operation on numbers.
pub fn fold(search: &mut Search, node: &Node) -> Option<()> {
    let graph = &mut *search.graph;
    let known =
        graph[node.id].bits.and_then(|fact| fact.as_constant()).map(|bits| Constant::bits(node.ty, bits));
    let folded = known.or_else(|| {
        let Head::Op(op) = node.head else { return None };
        let operands: SmallVec<[_; 3]> =
            node.operands.iter().map(|&operand| graph.constant(operand)).collect::<Option<_>>()?;
        // Without poison in the result, LLVM's operator and the total one agree.
        let result = semantics::fold(search.scope.cx, op, Flags::empty(), node.ty, &operands)?;
        let is_exact = as_number(&result, |_| false).is_some()
            && !(semantics::chooses_nan(op) && has_float(&result, Class::Nan))
            && !may_differ(search.scope.permissions, op, &operands, &result);
        is_exact.then_some(result)
    })?;
    let class = search.graph.add_constant(&folded);
    search.reduces_to(class)
}

/// What no identity can fold: operations on `undef`, poison, aggregates and addresses, and those that give a NaN.
pub fn fold_undefined(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, cx, data) = (site.func, site.scope.cx, &site.func[inst]);
    let constants = || func.operands(inst).iter().map(|&operand| func.constant(operand));
    let spreads_poison =
        data.op.is_lanewise() || matches!(data.op, Op::Gep(_)) || data.op.family() == Family::Checked;
    let mut deciding = constants().take(if data.op == Op::Select { 1 } else { usize::MAX });
    if spreads_poison && deciding.any(|constant| constant.is_some_and(Constant::is_poison)) {
        return Some(site.constant(Constant::poison(data.ty)));
    }
    if !data.op.is_pure() {
        return None;
    }
    let operands: SmallVec<[_; 3]> = constants().collect::<Option<_>>()?;
    match (semantics::fold(cx, data.op, data.flags, data.ty, &operands), data.op) {
        (Some(result), op) => {
            (!may_differ(site.scope.permissions, op, &operands, &result)).then(|| site.constant(result))
        }
        (_, Op::Sub) => distance(cx, operands[0], operands[1]).map(|bytes| site.int(bytes)),
        // Lowering writes this as a constant expression.
        (_, Op::Gep(_) | Op::BitCast | Op::AddrSpaceCast | Op::IntToPtr | Op::PtrToInt)
            if !operands.iter().any(|operand| operand.is_undef_or_poison()) =>
        {
            let operands: Items = func.operands(inst).iter().map(|&operand| operand.into()).collect();
            Some(site.term(data.op, data.ty, data.flags, &operands))
        }
        _ => None,
    }
}

/// Two addresses in one global differ as their offsets do.
fn distance(cx: &Context, end: &Constant, start: &Constant) -> Option<Int> {
    let width = end.ty.int_width()?;
    let place = |number: &Constant| {
        let ConstantKind::Expr(expr) = &number.kind else { return None };
        let pointer = expr.operands.first()?;
        let is_whole =
            expr.op == Op::PtrToInt && pointer.ty.is_ptr() && cx.index_width(pointer.ty) >= Some(width);
        if is_whole { address::within_global(cx, pointer) } else { None }
    };
    let ((global, end), (other, start)) = (place(end)?, place(start)?);
    (global == other).then(|| Int::from_signed(width, i128::from(end) - i128::from(start)))
}

fn has_float(constant: &Constant, class: Class) -> bool {
    constant.contains(&mut |part| {
        part.ty
            .float()
            .zip(part.as_bits())
            .is_some_and(|(float, bits)| semantics::classify(float, bits) == class)
    })
}

/// Whether the function may round this operation in another way, or treat a subnormal in it as zero.
fn may_differ(permissions: Permissions, op: Op, operands: &[&Constant], result: &Constant) -> bool {
    let is_flushed = |constant: &&Constant| {
        constant.ty.float().is_some_and(|float| {
            permissions.is_strict_float()
                || permissions.flushes_denormals(float) && has_float(constant, Class::Subnormal)
        })
    };
    !matches!(op, Op::BitCast | Op::Select | Op::FNeg | Op::FAbs | Op::CopySign | Op::IsFpClass(_))
        && operands.iter().chain([&result]).any(is_flushed)
}
