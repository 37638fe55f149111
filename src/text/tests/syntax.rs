//! What is read, and how it is printed.

use std::io::Write;
use std::process::Command;

use super::{DEBUG_CALLS, DEBUG_RECORDS, assert_holds, module, named, print, reprinted};
use crate::ir::{Flags, Linkage, Op, Type};
use crate::text::source::LeftAlone;
use crate::text::{Options, read};

const INSTRUCTIONS: &str = include_str!("../../../tests/syntax/instructions.ll");

/// Files in the printer's own spelling, and an `opt` that reads each.
const FILES: [(&str, &str); 5] = [
    (INSTRUCTIONS, "opt-22"),
    (include_str!("../../../tests/syntax/globals.ll"), "opt-22"),
    (DEBUG_RECORDS, "opt-22"),
    (include_str!("../../../tests/syntax/typed-pointers.ll"), "opt-14"),
    (DEBUG_CALLS, "opt-14"),
];

#[test]
fn the_printer_loses_nothing() {
    for (text, _) in FILES {
        assert_eq!(module(text).1.left_alone(), []);
        let printed = reprinted(text);
        printed.lines().zip(text.lines()).for_each(|(printed, read)| assert_eq!(printed, read));
        assert_eq!(printed, text);
    }
}

#[test]
#[ignore = "needs opt-14 and opt-22"]
fn llvm_accepts_the_sample_files() {
    for (text, opt) in FILES {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let run = Command::new(opt).arg("-disable-output").arg(file.path()).output().unwrap();
        assert!(run.status.success() && run.stderr.is_empty(), "{}", String::from_utf8_lossy(&run.stderr));
    }
}

#[test]
fn files_are_read_as_editors_save_them() {
    let crlf = INSTRUCTIONS.replace('\n', "\r\n");
    assert_eq!(reprinted(&crlf), crlf);
    assert_eq!(reprinted(&format!("\u{feff}{INSTRUCTIONS}")), INSTRUCTIONS);
    assert_eq!(reprinted(INSTRUCTIONS.trim_end()), INSTRUCTIONS.trim_end());
    assert_eq!(reprinted("define\tvoid @f() {\n\tret\tvoid\n}"), "define void @f() {\n  ret void\n}");
    assert_eq!(reprinted(""), "");
}

#[test]
fn an_unchanged_function_keeps_its_layout_and_comments() {
    let text = "define i8 @f( i8 %x ){ ; } \"\n /* } ; */ %y = add\n i8 %x,\n 1 ret i8 %y}; the end";
    let (module, source) = module(text);
    assert_eq!(print(&module, &source), text);
    assert_eq!(reprinted(text), "define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}; the end");
}

#[test]
fn what_has_no_name_takes_a_number() {
    let text = "define i8 @f(i8, i8 %\"\") {\n add i8 %0, %1\n br label %4\n %9 = add i8 %3, 1\n add i8 %9, 2\n ret i8 %10 }";
    let expected = "@f(i8 %0, i8 %1) {\n  %3 = add i8 %0, %1\n  br label %4\n\n4:\n  %5 = add i8 %3, 1\n  %6 = add i8 %5, 2\n  ret i8 %6\n}";
    assert_holds(&reprinted(text), expected);
}

#[test]
fn a_name_has_many_spellings() {
    let text = r#"define i8 @"f"(i8 %"\61", i8 %"0", i8 %"é") { br label %"2b" 2b: %r = call i8 @f(i8 %a, i8 %"0", i8 %"\c3\a9") ret i8 %"r" }"#;
    assert_holds(
        &reprinted(text),
        "\"2b\":\n  %r = call i8 @f(i8 %a, i8 %\"0\", i8 %\"\\C3\\A9\")\n  ret i8 %r",
    );
}

#[test]
fn each_number_has_one_form() {
    for (ty, written, printed) in [
        ("i8", "255", "-1"),
        ("i8", "u0x80", "-128"),
        ("i16", "s0x80", "-128"),
        ("i1", "-1", "true"),
        ("i32", "zeroinitializer", "0"),
        ("float", "0.5", "5.000000e-01"),
        ("float", "0x36a0000000000000", "0x36A0000000000000"),
        ("double", "+1.e2", "1.000000e+02"),
        ("half", "1.0", "0xH3C00"),
        ("half", "0x7FF4000000000000", "0xH7D00"),
        ("fp128", "0xL01", "0xL00000000000000000000000000000001"),
        ("<2 x i8>", "<i8 0, i8 0>", "zeroinitializer"),
        ("<2 x i8>", "<i8 undef, i8 undef>", "undef"),
    ] {
        let text = reprinted(&format!("define {ty} @f() {{ ret {ty} {written} }}"));
        assert_holds(&text, &format!("ret {ty} {printed}\n"));
    }
}

#[test]
fn intrinsics_become_operators_unless_the_call_says_more() {
    let (module, _) = module(INSTRUCTIONS);
    let function =
        |name| module.functions.iter().find(|func| module.context.globals[func.global].name == name);
    let (plain, strict) = (function("intrinsics").unwrap(), function("strict").unwrap());
    let zeros = named(plain, "b");
    assert_eq!((plain[zeros].op, plain[zeros].flags), (Op::Ctlz, Flags::EDGE));
    assert_eq!(plain.operands(zeros), [named(plain, "a")]);
    assert_eq!(plain[named(plain, "c")].op, Op::Abs);
    assert_eq!(strict[named(strict, "size")].op, Op::Call);
}

#[test]
fn debug_info_is_neither_an_instruction_nor_a_use() {
    for text in [DEBUG_RECORDS, DEBUG_CALLS] {
        let func = &module(text).0.functions[0];
        assert_eq!(func.all_insts().count(), 3);
        assert!(!func.is_used(named(func, "slot")));
    }
}

#[test]
fn the_dialect_is_the_oldest_that_fits() {
    let ident = |producer| format!("!llvm.ident = !{{!0}}\n!0 = !{{!\"{producer}\"}}");
    for (text, version, typed_pointers) in [
        ("define i8 @f() { ret i8 0 } ; ptr", 14, false),
        ("declare i8* @f()", 14, true),
        ("declare ptr @f()", 15, false),
        ("declare i8* @f() declare ptr @g()", 15, false),
        ("declare void @f() memory(none)", 16, false),
        ("define i8 @f(i8 %x) { %y = or disjoint i8 %x, 1 ret i8 %y }", 18, false),
        ("define void @f() { call void @llvm.trap() ret void }", 19, false),
        ("declare void @f(ptr captures(none))", 21, false),
        (&ident("Debian clang version 20.1.2"), 20, false),
        (&ident("Another clang version 2024.1"), 14, false),
    ] {
        let dialect = module(text).0.context.dialect;
        assert_eq!((dialect.version, dialect.typed_pointers), (version, typed_pointers), "{text}");
    }
    let dialect = read("declare i8* @f()".into(), Options { llvm: Some(20) }).unwrap().0.context.dialect;
    assert_eq!((dialect.version, dialect.typed_pointers), (20, false));
}

#[test]
fn the_data_layout_sizes_structs_defined_in_any_order() {
    let text = "%outer = type { i8, %inner } %inner = type { i8, i64, ptr addrspace(3) }
                target datalayout = \"E-p3:16:16-i64:64\" declare %outer @f()";
    let cx = module(text).0.context;
    let (outer, ..) = cx.signature(cx.globals.keys().next().unwrap()).unwrap().ty.as_function().unwrap();
    assert_eq!((cx.alloc_size(outer), cx.field_offset(outer, 1)), (Some(32), Some(8)));
    assert!(cx.layout.big_endian && cx.alloc_size(Type::ptr()) == Some(8));
}

#[test]
fn structs_nest_without_a_bound() {
    let chain: String = (0..50_000).map(|n| format!("%s{n} = type {{ i8, %s{} }}\n", n + 1)).collect();
    let cx = module(&(chain + "%s50000 = type {}")).0.context;
    assert_eq!(cx.structs.keys().filter_map(|&named| cx.alloc_size(named)).max(), Some(50_000));
}

#[test]
fn a_token_may_be_of_any_length() {
    let long = "a1".repeat(1 << 20);
    let text = format!(
        "; {long}\n@{long} = global i8 {}{}, section \"{long}\"",
        " ".repeat(1 << 20),
        "1".repeat(1 << 20)
    );
    assert_eq!(module(&text).0.context.globals.len(), 1);
}

#[test]
fn a_function_with_an_unknown_instruction_is_left_alone() {
    let text = "define internal void @used() { ret void }
                define void @strange() {
                  call void @used()
                  teleport ptr @used ? { 1 }
                  ret void
                }";
    let (module, source) = module(text);
    let reason = "unknown instruction `teleport`".to_owned();
    assert_eq!(source.left_alone(), [LeftAlone { name: "strange".into(), line: 4, reason }]);
    assert_eq!(module.functions.len(), 1);
    assert!(module.context.globals[module.functions[0].global].named_elsewhere);
    assert!(reprinted(text).ends_with(text.split_once('\n').unwrap().1));
}

#[test]
fn all_that_a_pass_cannot_see_pins_a_function() {
    for (text, pinned) in [
        ("define void @g() { call void @f() ret void }", false),
        ("uselistorder ptr @f, { 1, 0 }", false),
        ("@g = global [1 x ptr] [ptr @f]", true),
        ("@g = alias void (), ptr @f", true),
        ("!0 = !{ptr @f}", true),
        ("!0 = !DITemplateValueParameter(value: ptr @f)", true),
        ("define void @g() personality ptr @f { ret void }", true),
        ("define void @g() { ret void, !note !{ptr @f} }", true),
        ("define ptr @g() { ret ptr no_cfi @f }", true),
        ("@g = global i8 0, comdat($f)", true),
    ] {
        let cx = module(&format!("$f = comdat any define internal void @f() comdat {{ ret void }} {text}"))
            .0
            .context;
        let f = cx.globals.values().next().unwrap();
        assert_eq!((f.linkage, f.named_elsewhere), (Linkage::Local, pinned), "{text}");
    }
}

#[test]
fn lines_that_end_alike_may_go_on_differently() {
    let text = "define void @f(ptr %p) {
  store i8 1, ptr %p, !a !0
  store i8 2, ptr %p, !a !0
    , !b !0
  store i8 3, ptr %p, !a !0
  ret void
}
!0 = !{}";
    assert_holds(
        &reprinted(text),
        "!a !0\n  store i8 2, ptr %p, !a !0, !b !0\n  store i8 3, ptr %p, !a !0\n",
    );
}
