use super::{verify, verify_input};
use crate::ir::{Flags, Function, Module, Op, Type, Value};
use crate::text::{Error, Options, read};

const HEADER: &str = "declare i8 @g(i8 immarg)\ndefine i8 @f(i8 %x, i1 %c, ptr %p) personality ptr null {";

/// Verifies a body, in which `|` stands for the end of a line.
fn verdict(body: &str) -> Result<(), Error> {
    let text = format!("{HEADER}\n{}\n}}", body.replace(" | ", "\n"));
    let (module, source) = read(text, Options::default()).unwrap_or_else(|error| panic!("{body}\n{error}"));
    verify_input(&module, &source)
}

#[test]
fn a_fault_in_the_input_is_placed_at_its_instruction() {
    for (body, culprit, cause) in [
        ("%y = add i8 %y, 1 | ret i8 0", "%y =", "`%y` does not dominate"),
        ("%y = add i8 %z, 1 | %z = add i8 1, 1 | ret i8 0", "%y =", "`%z` does not dominate"),
        (
            "br i1 %c, label %a, label %b | a: %y = add i8 1, 1 | br label %b | b: | ret i8 %y",
            "ret",
            "dominate",
        ),
        ("ret i8 %y | dead: %y = add i8 1, 1 | ret i8 0", "ret i8 %y", "dominate"),
        ("a: | br label %a", "br", "the entry block"),
        (
            "br i1 %c, label %a, label %a | a: | %y = phi i8 [1, %0] | ret i8 0",
            "%y",
            "has 1 for the 2 from `%0`",
        ),
        ("br label %a | a: | %y = phi i8 [1, %0], [1, %a] | ret i8 0", "%y", "has 1 for the 0 from `%a`"),
        (
            "br i1 %c, label %a, label %a | a: | %y = phi i8 [1, %0], [2, %0] | ret i8 0",
            "%y",
            "different values",
        ),
        ("br label %a | a: | %y = phi i8 [%z, %0] | %z = add i8 1, 1 | ret i8 0", "%y", "dominate"),
        ("br label %a | a: | %z = add i8 1, 1 | %y = phi i8 [1, %0] | ret i8 0", "%y", "only phis"),
        ("ret i16 0", "ret", "returns `i8`"),
        ("br i8 %x, label %a, label %a | a: ret i8 0", "br", "not an `i1`"),
        ("switch i8 %x, label %a [i8 1, label %a i8 1, label %a] | a: ret i8 0", "switch", "two cases"),
        ("switch i8 %x, label %a [i8 %x, label %a] | a: ret i8 0", "switch", "not a number"),
        ("%y = load i8, i8 %x | ret i8 0", "%y", "not a pointer"),
        ("%y = select nnan i1 %c, i8 1, i8 2 | ret i8 0", "%y", "flags"),
        ("shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2> | ret i8 0", "shuffle", "mask"),
        ("call i8 (i16) %p(i8 1) | ret i8 0", "call", "do not match the type `i8 (i16)`"),
        ("call i8 @g(i8 %x) | ret i8 0", "call", "immarg"),
        ("call void @llvm.assume(i8 %x) | ret i8 0", "call", "of type `void (i1)`, and not `void (i8)`"),
        ("call i8 @llvm.umin.i8(i8 %x, i1 %c) | ret i8 0", "call", "of type `I (I, I)`"),
        ("call i8 @llvm.expect.i1(i1 %c, i1 true) | ret i8 0", "call", "is an intrinsic"),
        ("call i1 @llvm.scmp.i1.i8(i8 %x, i8 1) | ret i8 0", "call", "two bits or more"),
        ("call void @llvm.lifetime.end.p0(i64 1, ptr %p, ptr %p) | ret i8 0", "call", "is an intrinsic"),
        ("call ptr @llvm.memset.p0.i8(ptr %p, i8 0, i8 1, i1 false) | ret i8 0", "call", "is an intrinsic"),
        ("call void @llvm.memset.p0.i8(ptr %p, i8 0, i8 1, i1 %c) | ret i8 0", "call", "immarg"),
        ("call i8 @llvm.ctlz.i8(i8 %x, i1 undef) | ret i8 0", "call", "immarg"),
        ("call i8 @llvm.vector.reduce.or.v2i16(<2 x i16> undef) | ret i8 0", "call", "`lane (V)`"),
        ("musttail call i8 %p() | ret i8 0", "musttail", "followed by a `ret`"),
        ("invoke void %p() to label %a unwind label %a | a: ret i8 0", "invoke", "does not start with a pad"),
        ("br label %a | a: landingpad i8 cleanup | ret i8 0", "br", "only the unwinding"),
        (
            "%y = invoke i8 %p() to label %a unwind label %b | a: ret i8 0 | b: landingpad i8 cleanup | ret i8 %y",
            "ret i8 %y",
            "dominate",
        ),
    ] {
        let error = verdict(body).err().unwrap_or_else(|| panic!("this is accepted: {body}"));
        assert!(error.message.contains(cause), "{body}\n{error}");
        assert!(error.excerpt[error.span.start..].starts_with(culprit), "{body}\n{error}");
    }
}

#[test]
fn unreachable_code_may_use_itself() {
    assert_eq!(verdict("ret i8 0 | dead: %a = or i8 %b, %a | %b = or i8 %a, 1 | br label %dead"), Ok(()));
    assert_eq!(
        verdict("br label %a | dead: br label %a | a: %y = phi i8 [0, %0], [%y, %dead] | ret i8 %y"),
        Ok(())
    );
}

#[test]
fn older_and_unknown_intrinsics_are_accepted() {
    for call in [
        "call i8 @llvm.ctlz.i8(i8 %x)",
        "call void @llvm.memset.p0.i8(ptr %p, i8 0, i8 %x, i32 1, i1 false)",
        "call void @llvm.lifetime.start.p0(i64 1, ptr %p)",
        "call i8 @llvm.memset.of.the.future.i8(i8 %x)",
    ] {
        assert_eq!(verdict(&format!("{call} | ret i8 0")), Ok(()), "{call}");
    }
}

#[test]
fn a_bad_edit_is_caught() {
    let broken = |edit: fn(&mut Function, Value)| {
        let text = format!("{HEADER} %y = add i8 %x, 1 ret i8 %y }}");
        let (Module { context, mut functions }, _) = read(text, Options::default()).unwrap();
        let func = &mut functions[0];
        edit(func, func.first(func.entry()).unwrap());
        verify(func, &context).unwrap_err().to_string()
    };
    assert_eq!(broken(|func, y| func.remove(y)), "an operand is not in the function, in `ret i8 %<removed>`");
    assert!(broken(|func, y| func.remove(func.next(y).unwrap())).contains("does not end in a terminator"));
    assert!(broken(|func, y| func.set_operand(y, 0, func.params()[1])).contains("integers of one type"));
    assert!(broken(|func, y| func[y].ty = Type::bool()).contains("the result"));
    assert!(broken(|func, y| func[y].flags = Flags::EXACT).contains("flags"));
    assert!(broken(|func, y| func[y].op = Op::UAddOverflow).contains("is not an instruction"));
    assert!(broken(|func, _| func.set_params(Vec::new())).contains("parameters"));
}
