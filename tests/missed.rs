//! `eqopt missed`

use crate::sandbox::{Run, Sandbox, assert_holds};

const RULES: &str = "\
(rule nested-rem  (urem (urem ?x #a) #b)  =  (urem ?x #b)  if (eq (urem #a #b) 0))
(rule add-zero    (add ?x 0)              =  ?x)
";

/// Holds a fold that LLVM lacks, among code that has nothing to do with it, and a fold that LLVM has.
fn function(name: &str, ty: &str, divisor: u32) -> String {
    format!(
        "define {ty} @{name}(ptr %p, {ty} %y) {{
  %x = load {ty}, ptr %p
  %mixed = xor {ty} %x, %y
  store {ty} %mixed, ptr %p
  %wide = urem {ty} %mixed, 3600
  %narrow = urem {ty} %wide, {divisor}
  %same = add {ty} %y, 0
  %sum = mul {ty} %narrow, %same
  ret {ty} %sum
}}\n"
    )
}

fn sandbox() -> Sandbox {
    let input = [function("a", "i32", 60), function("b", "i32", 60), function("c", "i64", 10)].concat();
    Sandbox::with(&[("in\nput/in.ll", &input), ("new.rules", RULES)])
}

#[test]
#[ignore = "needs llvm-22"]
fn equal_shapes_are_shrunk_grouped_and_written() {
    let sandbox = sandbox();
    let run = sandbox.eqopt("missed . --no-default-rules --rules new.rules --opt opt-22 --emit out --json");
    let report = run.exits(0).json();
    let [shape] = &report["shapes"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!([&shape["frequency"], &shape["score"]], [3, 3]);
    let minimal =
        "define i32 @src(i32 %0) {\n  %2 = urem i32 %0, 3600\n  %3 = urem i32 %2, 60\n  ret i32 %3\n}\n";
    assert_eq!(shape["src"], minimal);
    assert_holds(&sandbox.read("out/missed-001.ll"), &["@a", "@b", "@c", minimal, "@tgt", "urem i32 %0, 60"]);
    Run::of(&mut sandbox.command("opt-22", "-disable-output out/missed-001.ll")).exits(0);
}

#[test]
#[ignore = "needs llvm-22"]
fn a_wrong_result_is_no_finding() {
    let sandbox = sandbox();
    sandbox.write("wrong.rules", "(rule wrong (xor ?x ?y) = ?x)");
    let run = sandbox.eqopt("missed . --no-default-rules --rules wrong.rules --unchecked --opt opt-22");
    run.exits(70).tells(&["refuted", "xor"]).prints(&["0 shapes"]);
}

const LOCATED: &str = r#"target triple = "x86_64-pc-linux-gnu"
define i32 @_Z6secondj(i32 %x) !dbg !3 {
  %wide = urem i32 %x, 3600, !dbg !4
  %narrow = urem i32 %wide, 60, !dbg !4
  ret i32 %narrow
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2)
!2 = !DIFile(filename: "clo`ck.cpp", directory: "/")
!3 = distinct !DISubprogram(name: "file: !9", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 12, column: 3, scope: !3)
"#;

#[test]
#[ignore = "needs llvm-22"]
fn a_finding_is_ready_to_file_unless_its_machine_code_is_longer() {
    let sandbox = Sandbox::with(&[("in.ll", LOCATED), ("new.rules", RULES)]);
    let missed = |more| {
        sandbox.eqopt(&format!("missed in.ll --no-default-rules --rules new.rules --unchecked {more}"))
    };
    // A code generator that is bad at the better form.
    sandbox.script("llc", r#"sed '/%0, 60/a call void asm sideeffect ".skip 99", ""()' | llc-22 "$@""#);
    missed("--llc ./llc").exits(0).prints(&["0 shapes", "besides 1 with longer machine code"]);
    missed("--emit out").exits(0).prints(&["1 shape", "machine code: from"]);
    assert_holds(
        &sandbox.read("out/missed-001.md"),
        &[
            "# Missed optimization: `urem`, ",
            " could be `urem`\n",
            "@src",
            "`opt -O2` of LLVM 22.",
            "urem i32 %0, 3600",
            "@tgt",
            "```asm",
            "imul",
            "```asm",
            "validator",
            "- 1 in `second(unsigned int)` of `in.ll`, `` clo`ck.cpp:12 ``",
        ],
    );
}
