//! The functions of `string.h`, where the first letter of a string decides all that is asked of them.

use super::strings::is_empty;
use crate::edit::{Builder, Place};
use crate::ir::{Constant, Context, Function, Int, Library, Op, Predicate, Type, Value};

/// A value that serves the users of `call` as well as its result.
pub fn fold(func: &mut Function, cx: &Context, call: Value, function: Library) -> Option<Value> {
    use Library::*;
    let (ty, is_one) = (func[call].ty, |count: Value| func.int(count).is_some_and(Int::is_one));
    let has_empty = |pair: [Value; 2]| pair.iter().any(|&string| is_empty(func, cx, string));
    let (first, second) = match (function, func.arguments(call)) {
        _ if ty.int_width()? <= 8 || !func.is_used(call) => return None,
        (StrLen, &[string]) if func.users(call).all(|user| is_zero_test(func, user)) => (string, None),
        (StrCmp, &[a, b]) if has_empty([a, b]) => (a, Some(b)),
        (StrNCmp | MemCmp, &[a, b, count]) if is_one(count) => (a, Some(b)),
        _ => return None,
    };
    let mut builder = Builder { func, cx, next: call };
    let mut letter = |pointer: Value| {
        let byte = builder.load(Place { pointer, offset: 0, align: 1, inbounds: true }, Type::int(8));
        builder.create(Op::ZExt, ty, &[byte])
    };
    let (first, second) = (letter(first), second.map(letter));
    Some(second.map_or(first, |second| builder.create(Op::Sub, ty, &[first, second])))
}

fn is_zero_test(func: &Function, inst: Value) -> bool {
    matches!(func[inst].op, Op::ICmp(Predicate::Eq | Predicate::Ne))
        && func.operands(inst).iter().any(|&operand| func.constant(operand).is_some_and(Constant::is_zero))
}
