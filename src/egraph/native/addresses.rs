//! `getelementptr`, read as byte offsets.

use smallvec::SmallVec;

use crate::analysis::address;
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items};
use crate::ir::{
    Constant, ConstantKind, Context, Flags, Function, Int, Op, Predicate, Type, TypeKind, Value,
};

/// Each step of a merged address nests its type once more.
const MAX_STEPS: usize = 6;

/// An offset of nothing leaves the pointer, or with typed pointers a cast of it.
pub fn zero(site: &mut Site, gep: Value) -> Option<Item> {
    let (func, ty) = (site.func, site.func[gep].ty);
    let (&base, indices) = func.operands(gep).split_first()?;
    let is_zero = |&index: &Value| {
        func.constant(index).is_some_and(|index| index.is_zero() || index.is_undef_or_poison())
    };
    let is_empty = || {
        let Op::Gep(source) = func[gep].op else { return None };
        let indices = indices.iter().map(|&index| func.int(index));
        let (offset, strides) =
            address::offsets(site.scope.cx, source, indices, site.scope.cx.index_width(ty)?)?;
        Some(offset.is_zero() && strides.iter().all(|&(_, stride)| stride == 0))
    };
    if func[base].ty.lanes() != ty.lanes() || !indices.iter().all(is_zero) && !is_empty()? {
        return None;
    }
    Some(if func[base].ty == ty {
        base.into()
    } else {
        site.term(Op::BitCast, ty, Flags::empty(), &[base.into()])
    })
}

/// Arithmetic on a constant address is a constant expression.
pub fn constant(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, data) = (site.func, &site.func[inst]);
    let is_plain =
        |&operand: &Value| func.constant(operand).is_some_and(|constant| !constant.is_undef_or_poison());
    let operands: Items = func
        .operands(inst)
        .iter()
        .all(is_plain)
        .then(|| func.operands(inst).iter().map(|&operand| operand.into()).collect())?;
    Some(site.term(data.op, data.ty, data.flags, &operands))
}

/// Two constant addresses in one global differ as their offsets do.
pub fn distance(site: &mut Site, sub: Value) -> Option<Item> {
    let (func, cx, width) = (site.func, site.scope.cx, site.func[sub].ty.int_width()?);
    let place = |number: Value| {
        let ConstantKind::Expr(expr) = &func.constant(number)?.kind else { return None };
        let pointer =
            expr.operands.first().filter(|pointer| expr.op == Op::PtrToInt && pointer.ty.is_ptr())?;
        address::within_global(cx, pointer).filter(|_| cx.index_width(pointer.ty) >= Some(width))
    };
    let ((global, end), (other, start)) = (place(func.operands(sub)[0])?, place(func.operands(sub)[1])?);
    (global == other).then(|| site.int(Int::from_signed(width, i128::from(end) - i128::from(start))))
}

/// One addition to a pointer.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Bytes(Int),
    Scaled(Value, u64),
}

type Steps = SmallVec<[Step; 4]>;

/// The additions of a scalar `getelementptr`, in order: `inbounds` speaks of each partial sum.
fn steps(func: &Function, cx: &Context, gep: Value) -> Option<Steps> {
    let (Op::Gep(source), true) = (func[gep].op, func[gep].ty.is_ptr()) else { return None };
    let (indices, width) = (&func.operands(gep)[1..], cx.index_width(func[gep].ty)?);
    let prefix =
        |len: usize| address::offsets(cx, source, indices[..len].iter().map(|&index| func.int(index)), width);
    let (total, strides) = prefix(indices.len())?;
    let (mut steps, mut done) = (Steps::new(), Int::zero(width));
    for (at, stride) in strides {
        let before = prefix(at)?.0;
        push(&mut steps, Step::Bytes(before - done));
        push(&mut steps, Step::Scaled(indices[at], stride));
        done = before;
    }
    push(&mut steps, Step::Bytes(total - done));
    Some(steps)
}

fn push(steps: &mut Steps, step: Step) {
    match (steps.last().copied(), step) {
        (Some(Step::Bytes(earlier)), Step::Bytes(bytes)) => {
            steps.pop();
            push(steps, Step::Bytes(earlier + bytes));
        }
        (_, Step::Bytes(bytes)) if bytes.is_zero() => {}
        (_, Step::Scaled(_, 0)) => {}
        _ => steps.push(step),
    }
}

/// Two `getelementptr`s in a row are one, and so are one and the scaling of its index.
pub fn merge(site: &mut Site, gep: Value) -> Option<Item> {
    let (func, cx) = (site.func, site.scope.cx);
    let (mut base, mut flags) = (func.operands(gep)[0], func[gep].flags);
    let is_chained = matches!(func[base].op, Op::Gep(_));
    let is_scaling =
        |&index: &Value| matches!(func[index].op, Op::Shl | Op::Mul) && func.use_count(index) == 1;
    if cx.dialect.typed_pointers || !is_chained && !func.operands(gep)[1..].iter().any(is_scaling) {
        return None;
    }
    let own = steps(func, cx, gep)?;
    let mut all = Steps::new();
    // Copying a variable index would repeat its multiplication.
    let is_free = |inner: &Steps| {
        func.use_count(base) == 1 || inner.iter().chain(&own).all(|step| matches!(step, Step::Bytes(_)))
    };
    if let Some(inner) = steps(func, cx, base).filter(is_free) {
        let both = flags & func[base].flags;
        // Offsets that stay inside one object cannot overflow when they are added. Others may.
        flags = if both.contains(Flags::INBOUNDS) { both } else { both & Flags::NUW };
        (all, base) = (inner, func.operands(base)[0]);
    }
    for &step in &own {
        push(&mut all, unscaled(func, cx, gep, step, &mut flags).unwrap_or(step));
    }
    if all.len() > MAX_STEPS || all == own && base == func.operands(gep)[0] {
        return None;
    }
    let (source, indices) = spell(site, &all, cx.index_width(func[gep].ty)?)?;
    let operands: Items = std::iter::once(base.into()).chain(indices).collect();
    Some(site.term(Op::Gep(source), func[gep].ty, flags, &operands))
}

/// `(x * c) * stride` as `x * (c * stride)`, with those of `flags` that the product's own flags bear out.
fn unscaled(func: &Function, cx: &Context, gep: Value, step: Step, flags: &mut Flags) -> Option<Step> {
    let Step::Scaled(index, stride) = step else { return None };
    let (op @ (Op::Shl | Op::Mul), &[variable, constant]) = (func[index].op, func.operands(index)) else {
        return None;
    };
    let constant =
        func.int(constant).filter(|constant| Some(constant.width()) == cx.index_width(func[gep].ty))?;
    let factor = if op == Op::Shl {
        1u64.checked_shl(constant.shift_amount())?
    } else {
        constant.unsigned().try_into().ok()?
    };
    let stride = stride
        .checked_mul(factor)
        .filter(|&stride| stride > 0 && stride.ilog2() < constant.width().min(32) - 1)?;
    let keeps_promise = func[index].flags.contains(Flags::NSW) || !flags.contains(Flags::NUSW);
    (keeps_promise && func.use_count(index) == 1).then(|| {
        flags.set(Flags::NUW, flags.contains(Flags::NUW) && func[index].flags.contains(Flags::NUW));
        Step::Scaled(variable, stride)
    })
}

/// A source type and indices that make these steps, in this order.
fn spell(site: &mut Site, steps: &[Step], width: u32) -> Option<(Type, Items)> {
    use Step::{Bytes, Scaled};
    let byte = Type::int(8);
    let bytes = |count| if count == 1 { byte } else { Type::array(count, byte) };
    Some(match *steps {
        [] => (byte, [site.int(Int::zero(width))][..].into()),
        [Bytes(offset)] => (byte, [site.int(offset)][..].into()),
        [Scaled(index, stride)] => (bytes(stride), [index.into()][..].into()),
        [Scaled(index, stride), Bytes(offset)] => {
            (Type::array(stride, byte), [index.into(), site.int(offset)][..].into())
        }
        [Scaled(index, stride), ref rest @ ..] => {
            let (element, mut indices) = spell(site, rest, width)?;
            let size =
                site.scope.cx.alloc_size(element).filter(|&size| size > 0 && stride.is_multiple_of(size))?;
            indices.insert(0, index.into());
            (Type::array(stride / size, element), indices)
        }
        [Bytes(offset), ref rest @ ..] => {
            let (element, mut indices) = spell(site, rest, width)?;
            let offset = u32::try_from(offset.signed()).ok()?;
            let fields = [Type::array(offset.into(), byte), Type::array(0, element)];
            indices.insert_many(0, [site.int(Int::zero(width)), site.int(Int::one(32))]);
            (Type::new(TypeKind::Struct { packed: true, fields: fields.into() }), indices)
        }
    })
}

/// Addresses that stay inside one object are ordered as their offsets are, and only null is null.
pub fn compare(site: &mut Site, inst: Value) -> Option<Item> {
    let (func, cx, ty) = (site.func, site.scope.cx, site.func[inst].ty);
    let (Op::ICmp(predicate), &[a, b]) = (func[inst].op, func.operands(inst)) else { return None };
    let is_inside =
        |value: Value| matches!(func[value].op, Op::Gep(_)) && func[value].flags.contains(Flags::INBOUNDS);
    if !func[a].ty.is_ptr() || !is_inside(a) && !is_inside(b) || predicate.is_signed() {
        return None;
    }
    if func.constant(b).is_some_and(Constant::is_zero) {
        let has_null_object = !site.scope.permissions.null_is_invalid(func[a].ty);
        let base = func.operands(a)[0];
        let null = (predicate.is_equality() && !has_null_object)
            .then(|| site.constant(Constant::zero(func[base].ty)))?;
        return Some(site.term(func[inst].op, ty, Flags::empty(), &[base.into(), null]));
    }
    let views = |value: Value| {
        let inner =
            is_inside(value).then(|| Some((func.operands(value)[0], steps(func, cx, value)?))).flatten();
        std::iter::once((value, Steps::new())).chain(inner)
    };
    let pairs = views(a).flat_map(|a| views(b).map(move |b| (a.clone(), b)));
    let ((_, ours), (_, theirs)) = pairs.into_iter().find(|(a, b)| a.0 == b.0)?;
    let shared = ours.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
    let width = cx.index_width(func[a].ty)?;
    let as_index = |steps: &[Step]| match *steps {
        [] => Some(Step::Bytes(Int::zero(width))),
        [Step::Scaled(index, _)] if func[index].ty.int_width()? > width => None,
        [step] => Some(step),
        _ => None,
    };
    let mut in_strides = |offset: Int, index: Value, stride: u64| {
        let count = Int::from_signed(func[index].ty.int_width()?, offset.signed() / i128::from(stride));
        (count.signed() * i128::from(stride) == offset.signed()).then(|| site.int(count))
    };
    let sides = match (as_index(&ours[shared..])?, as_index(&theirs[shared..])?) {
        (Step::Scaled(i, ours), Step::Scaled(j, theirs)) if ours == theirs && func[i].ty == func[j].ty => {
            [i.into(), j.into()]
        }
        (Step::Scaled(index, stride), Step::Bytes(offset)) => {
            [index.into(), in_strides(offset, index, stride)?]
        }
        (Step::Bytes(offset), Step::Scaled(index, stride)) => {
            [in_strides(offset, index, stride)?, index.into()]
        }
        (Step::Bytes(ours), Step::Bytes(theirs)) => [site.int(ours), site.int(theirs)],
        _ => return None,
    };
    let signed = if predicate.is_equality() { predicate } else { Predicate::ALL[predicate as usize + 4] };
    Some(site.term(Op::ICmp(signed), ty, Flags::empty(), &sides))
}
