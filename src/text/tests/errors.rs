//! Bad input: each case gives a text, the part of it that is blamed, and the cause.

use crate::text::{Error, Options, decode, read};

#[track_caller]
fn error(text: &str) -> Error {
    read(text.to_owned(), Options::default()).err().unwrap_or_else(|| panic!("this is accepted: {text}"))
}

fn assert_blames(text: &str, culprit: &str, cause: &str) {
    let error = error(text);
    assert!(error.message.contains(cause), "{text}\n{error}");
    assert_eq!(&error.excerpt[error.span.clone()], culprit, "{text}\n{error}");
}

#[test]
fn an_error_has_a_line_and_a_column() {
    let error = error("\u{feff}define i8 @f() {\r\n\t%\"é\" = add i8 1, %y\r\n\tret i8 0\r\n}");
    assert_eq!(error.to_string(), "2:19: `%y` is not defined");
    assert_eq!(error.excerpt, "\t%\"é\" = add i8 1, %y");
}

#[test]
fn the_first_bad_body_is_the_one_reported() {
    let bodies: String =
        (0..100).map(|n| format!("define i8 @f{n}() {{ {} ret i8 %x }}\n", " ".repeat(n))).collect();
    assert_eq!(error(&bodies).line, 1);
}

#[test]
fn bytes_that_are_not_utf8_are_named() {
    let error = decode(b"\n; caf\xe9 au lait".to_vec()).unwrap_err();
    assert_eq!(error.to_string(), "2:6: the file is not UTF-8 text: it has the byte 0xe9 here");
}

#[test]
fn faults_at_the_top_level() {
    for (text, culprit, cause) in [
        ("int main() {}", "int", "expected a function, a global, a type or metadata"),
        ("@g = global i8", "", "found the end of the file"),
        ("@g = global i8 0 ?", "?", "found \"?\""),
        ("@g = global [1 x i8] c\"a", "\"", "this string is never closed"),
        ("/* to be continued", "/*", "this comment is never closed"),
        ("define void @f() { ret void", "{", "never closed"),
        ("define void @f() ret void }", "void", "expected `{`"),
        ("declare void @f() declare i8 @f()", "@f", "`@f` is already defined"),
        ("@g = global ptr @h", "@h", "`@h` is not defined"),
        ("@g = global i8* @h @h = global i16 0", "@h", "has type `i16*`, not `i8*`"),
        ("@g = external global %t", "%t", "`%t` is not defined"),
        ("%t = type {} %t = type opaque", "%t", "already defined"),
        ("%a = type { %b } %b = type { [1 x %a] }", "%a", "`%a` holds itself"),
        ("!0 = !{!1}", "!1", "`!1` is not defined"),
        ("!0 = !{} !0 = !{}", "!0", "already defined"),
        ("target datalayout = \"e-p:0:8\"", "\"e-p:0:8\"", "cannot read `p:0:8`"),
        ("@g = global i8 0, align 3", "3", "a power of two"),
        ("@g = global i0 0", "i0", "an integer has 1 to"),
        ("@g = global <0 x i8> undef", "0 x i8", "one or more"),
        ("@g = global [99999999999999999999 x i8] undef", "99999999999999999999", "out of range"),
        ("declare void* @f()", "*", "no pointers to `void`"),
        ("declare void @f(void)", "void", "no value has type `void`"),
        ("@g = global float 0.1", "0.1", "no `float` has exactly this value"),
        ("@g = global double 1", "1", "expected a value of type `double`"),
        ("@g = global [2 x i8] [i8 1]", "[i8 1]", "has 2 elements, not 1"),
        ("@g = global { i8 } { i16 1 }", "i16", "expected an element of type `i8`"),
        ("@g = global [2 x i8] c\"abc\"", "c\"abc\"", "has 3 bytes, not 2"),
        ("@g = global i8 add (i8 1, i16 1)", "add", "takes integers of one type"),
        ("@g = global ptr blockaddress(@f, %b) define void @f() { ret void }", "%b", "has no block `%b`"),
    ] {
        assert_blames(text, culprit, cause);
    }
}

#[test]
fn faults_in_a_body() {
    for (body, culprit, cause) in [
        ("", "}", "at least one block"),
        ("%y = add i8 %x, 1", "}", "does not end in a terminator"),
        ("%y = add i8 %x, 1 next: ret void", "next:", "does not end in a terminator"),
        ("%y = add i8 %x 1", "1", "expected `,`"),
        ("%y = add i8 %x, 1 more ret void", "more", "expected the end of the instruction"),
        ("%y = add i8 %x, 1, ret void", "ret", "expected metadata"),
        ("%y = add exact i8 %x, 1", "exact", "expected a type"),
        ("%y = add i16 %x, 1", "%x", "`%x` has type `i8`, not `i16`"),
        ("%y = add i8 %z, 1 %z = add i16 1, 1", "%z", "is used before as `i8`"),
        ("%x = add i8 1, 1", "%x", "`%x` is already defined"),
        ("%0 = add i8 1, 1", "%0", "the next free number is 1"),
        ("%y = store i8 1, ptr null", "%y", "no result to name"),
        ("%y = fadd i8 1, 1", "fadd", "takes floating-point values"),
        ("%y = zext i8 1 to i8", "zext", "cannot convert"),
        ("%y = icmp oeq i8 1, 1", "oeq", "a predicate of `icmp`"),
        ("%y = extractvalue { i8 } undef, 1", "extractvalue", "names no field"),
        ("%y = getelementptr { i8 }, ptr null, i8 0, i8 %x", "getelementptr", "the number of a field"),
        ("%y = load atomic i8, ptr null, align 1", ",", "an atomic ordering"),
        ("br label %nowhere", "%nowhere", "is not defined"),
        ("br label %x", "%x", "a value, not a block"),
        ("call void @g() ret void", "@g", "is not defined"),
        ("ret void, !note !7", "!7", "is not defined"),
        ("#dbg_value(i8 %x) ret void", "(i8 %x)", "ends with its location"),
    ] {
        assert_blames(&format!("define void @f(i8 %x) {{ {body} }}"), culprit, cause);
    }
}

#[test]
fn nesting_has_a_limit() {
    let shapes = [
        ("@g = external global ", "[1 x ", "i8", "]"),
        ("@g = external global ", "", "i8", "*"),
        ("@g = external global ", "{ ", "i8", "* }"),
        ("@g = global i8 ", "add (i8 1, i8 ", "1", ")"),
        ("!0 = ", "!{", "", "}"),
    ];
    for (start, open, core, close) in shapes {
        let text = |depth| [start, &open.repeat(depth), core, &close.repeat(depth)].concat();
        assert!(read(text(120), Options::default()).is_ok(), "{open}{close}");
        for depth in [300, 100_000] {
            assert_eq!(error(&text(depth)).message, "this is nested more than 256 levels deep");
        }
    }
}

#[test]
fn names_of_types_cannot_blow_up() {
    let doubling: String =
        (0..64).map(|n| format!("%t{} = type [1 x {{ %t{n}, %t{n} }}]\n", n + 1)).collect();
    assert!(error(&format!("%t0 = type i8\n{doubling}")).message.contains("over 1024 characters"));
}
