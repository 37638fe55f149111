//! Whether each instruction has the operands, targets and flags that its operator takes.

use rustc_hash::FxHashSet;

use super::{Check, require};
use crate::ir::{Call, Constant, ConstantKind, Context, Detail, Flags, Function, Op, Type, TypeKind, Value};

pub fn check_parameters(func: &Function, cx: &Context) -> Check {
    let matches = cx.signature(func.global).is_some_and(|signature| {
        let types = signature.ty.as_function().map_or(&[][..], |(_, params, _)| params);
        signature.params.len() == types.len() && func.params().iter().map(|&param| &func[param].ty).eq(types)
    });
    require(matches, "the parameters do not match the function's type")
}

pub fn check_instruction(func: &Function, cx: &Context, inst: Value) -> Check {
    let (data, operands) = (&func[inst], func.operands(inst));
    let types = func.types_of(operands);
    require(!types.iter().any(|ty| ty.is_void()), "an operand has no value")?;
    if !data.flags.is_empty() {
        let needs_floats = matches!(data.op, Op::Select | Op::Phi | Op::Call);
        let fits = data.op.flags().contains(data.flags) && (!needs_floats || holds_floats(data.ty));
        require(fits, "this instruction cannot carry these flags")?;
        require(
            !data.flags.contains(Flags::INBOUNDS) || data.flags.contains(Flags::NUSW),
            "`inbounds` lacks `nusw`",
        )?;
    }
    if data.op.is_pure() {
        let ty = cx.result_type(data.op, &types, data.ty, &|index| func.int(operands[index]));
        let ty = ty.map_err(|demand| format!("`{}` {demand}", data.op.name()))?;
        require(ty == data.ty, "the result does not have the type that the operands give")?;
        return match data.op {
            Op::ShuffleVector => check_mask(func.constant(operands[2]), types[0]),
            Op::Gep(source) if types.len() > 1 => {
                require(is_sized(cx, source), "the element type has no size")
            }
            _ => Ok(()),
        };
    }
    let points_to =
        |pointer: Type, ty: Type| pointer.is_ptr() && pointer.pointee().is_none_or(|pointee| pointee == ty);
    match (data.op, &types[..], func.targets(inst).len()) {
        (Op::Phi, _, targets) => {
            require(types.len() == targets, "a phi needs a block for each value")?;
            require(!data.ty.is_token(), "a phi cannot choose a token")?;
            require(types.iter().all(|&ty| ty == data.ty), "an entry does not have the phi's type")
        }
        (Op::Alloca(content), [] | [_], 0) => {
            require(
                is_sized(cx, content) && points_to(data.ty, content),
                "`alloca` takes a type with a size",
            )?;
            require(
                types.iter().all(|ty| matches!(ty.kind(), TypeKind::Int(_))),
                "the count is not an integer",
            )
        }
        (Op::Load, &[pointer], 0) | (Op::Store, &[_, pointer], 0) => {
            let ty = if data.op == Op::Load { data.ty } else { types[0] };
            require(points_to(pointer, ty), "the address is not a pointer to the value's type")?;
            require(data.access().is_some(), "an access lacks its details")?;
            require(is_sized(cx, ty), "the value's type has no size")
        }
        (Op::CmpXchg | Op::AtomicRmw, &[pointer, ty, ref rest @ ..], 0) => {
            require(points_to(pointer, ty), "the address is not a pointer to the value's type")?;
            require(rest.iter().all(|&other| other == ty), "the values have different types")
        }
        (Op::Call, _, 0) | (Op::Invoke, _, 2) | (Op::CallBr, _, 1..) if let Some(call) = data.call() => {
            check_call(func, cx, inst, call, &types)
        }
        (Op::Ret, [] | [_], 0) => {
            let result = cx.signature(func.global).and_then(|signature| signature.ty.as_function());
            match result.map(|(result, ..)| result) {
                Some(result) if result != types.first().copied().unwrap_or(Type::void()) => {
                    Err(format!("the function returns `{result}`"))
                }
                _ => Ok(()),
            }
        }
        (Op::Br, [], 1) | (Op::Unreachable, [], 0) | (Op::Resume, [_], 0) => Ok(()),
        (Op::Br, &[condition], 2) => require(condition == Type::bool(), "the condition is not an `i1`"),
        (Op::Switch, &[ty, ..], targets) if targets == types.len() => check_cases(func, ty, &operands[1..]),
        (Op::IndirectBr, &[address], _) => require(address.is_ptr(), "the address is not a pointer"),
        (Op::LandingPad, ..) => require(
            operands.iter().all(|&clause| func.constant(clause).is_some()),
            "a clause is not a constant",
        ),
        (Op::CatchPad | Op::CatchRet | Op::CleanupRet, [_, ..], _) => {
            let opener = match data.op {
                Op::CatchPad => Op::CatchSwitch,
                Op::CatchRet => Op::CatchPad,
                _ => Op::CleanupPad,
            };
            require(func[operands[0]].op == opener, &format!("this takes the token of a `{}`", opener.name()))
        }
        _ => require(
            matches!(data.detail(), Detail::Verbatim(_)),
            "this has the wrong number of operands or targets",
        ),
    }
}

/// Whether fast-math flags apply to a value of this type.
fn holds_floats(ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Array { element, .. } => holds_floats(*element),
        TypeKind::Struct { fields, .. } => fields.first().is_some_and(|&field| holds_floats(field)),
        _ => ty.float().is_some(),
    }
}

/// It does not look into identified structs, which nest without a bound.
fn is_sized(cx: &Context, ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Named(_) => cx.structs.contains_key(&ty),
        TypeKind::Array { element, .. } => is_sized(cx, *element),
        TypeKind::Void
        | TypeKind::Function { .. }
        | TypeKind::Token
        | TypeKind::Label
        | TypeKind::Metadata => false,
        _ => true,
    }
}

fn check_mask(mask: Option<&Constant>, source: Type) -> Check {
    let bound =
        source.lanes().map_or(0, |lanes| if lanes.scalable { 1 } else { 2 * u128::from(lanes.count) });
    let is_wrong = &mut |part: &Constant| match part.kind {
        ConstantKind::Bits(lane) => lane.unsigned() >= bound,
        ConstantKind::Aggregate(_) | ConstantKind::Undef | ConstantKind::Poison => false,
        _ => true,
    };
    require(mask.is_some_and(|mask| !mask.contains(is_wrong)), "the mask is not a constant that names lanes")
}

fn check_cases(func: &Function, ty: Type, cases: &[Value]) -> Check {
    require(matches!(ty.kind(), TypeKind::Int(_)), "`switch` takes an integer")?;
    let mut seen = FxHashSet::default();
    cases.iter().try_for_each(|&case| {
        let is_number = func.constant(case).is_some_and(|case| {
            matches!(case.kind, ConstantKind::Bits(_) | ConstantKind::Null | ConstantKind::Other { .. })
        });
        require(is_number && func[case].ty == ty, "a case is not a number of the value's type")?;
        require(seen.insert(case), "two cases have one value")
    })
}

fn check_call(func: &Function, cx: &Context, inst: Value, call: &Call, types: &[Type]) -> Check {
    let bundled: usize = call.bundles.iter().map(|bundle| bundle.len).sum();
    require(types.len() == call.arguments.len() + bundled + 1, "a call has the wrong number of operands")?;
    let (arguments, callee) = (&types[..call.arguments.len()], types[types.len() - 1]);
    let fits = call.ty.as_function().is_some_and(|(result, params, variadic)| {
        result == func[inst].ty && if variadic { arguments.starts_with(params) } else { arguments == params }
    });
    if !fits {
        return Err(format!("the arguments do not match the type `{}`", call.ty));
    }
    require(
        callee.is_ptr() && callee.pointee().is_none_or(|ty| ty == call.ty),
        "the callee has another type",
    )?;
    let Some(global) = func.callee(inst) else { return Ok(()) };
    require(cx.globals[global].ty == callee || !cx.dialect.typed_pointers, "the callee has another type")?;
    let immediates = cx.check_intrinsic(global, call.ty).map_err(|wanted| {
        format!("`@{}` is an intrinsic of type {wanted}, and not `{}`", cx.globals[global].name, call.ty)
    })?;
    let declared = cx.signature(global).map_or(&[][..], |signature| &signature.params);
    let is_allowed = |(index, &argument): (usize, &Value)| match immediates {
        Some(bits) if index < 8 && bits >> index & 1 == 1 => {
            func.constant(argument).is_some_and(|constant| constant.as_bits().is_some())
        }
        Some(_) => true,
        None => {
            func.constant(argument).is_some() || !declared.get(index).is_some_and(|param| param.has("immarg"))
        }
    };
    require(func.arguments(inst).iter().enumerate().all(is_allowed), "an `immarg` argument is not a constant")
}
