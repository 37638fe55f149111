//! `eqopt verify`, `--verify` and `eqopt hunt`.

use crate::sandbox::{Run, Sandbox};

const SUM: &str = "define i8 @f(i8 %x) {\n  %r = add i8 %x, 1\n  ret i8 %r\n}\n";

/// Verifies the two modules that `pairs` spells, in which `«a|b»` is `a` before and `b` after.
fn verify(pairs: &str, options: &str) -> Run {
    let side = |index: usize| -> String {
        let pieces = pairs.split(['«', '»']).enumerate();
        pieces
            .map(|(at, piece)| if at % 2 == 0 { piece } else { piece.split('|').nth(index).unwrap() })
            .collect()
    };
    Sandbox::with(&[("before.ll", &side(0)), ("after.ll", &side(1))])
        .eqopt(&format!("verify before.ll after.ll {options}"))
}

/// Every function that differs gets this verdict.
fn all_are(verdict: &str, pairs: &str, options: &str) -> Run {
    let run = verify(pairs, options);
    for definition in pairs.split("\ndefine ").skip(1).filter(|definition| definition.contains('«')) {
        let name = definition.split(['@', '(']).nth(1).unwrap();
        assert!(run.stdout.contains(&format!("@{name}: {verdict}")), "@{name}\n{}{}", run.stdout, run.stderr);
    }
    run
}

#[test]
fn wrong_changes_are_refuted() {
    all_are("refuted", include_str!("verify/wrong.pairs"), "--no-solver").exits(1);
}

#[test]
fn right_changes_are_not_refuted() {
    all_are("tested", include_str!("verify/right.pairs"), "--no-solver").exits(0);
}

#[test]
fn right_changes_that_rest_on_what_is_not_modelled_are_undecided() {
    all_are("undecided", include_str!("verify/undecided.pairs"), "--no-solver").exits(3);
}

fn modules_get_their_verdicts(options: &str) {
    let cases = include_str!("verify/modules.cases").split("\n;; ").skip(1);
    let failures = cases.filter_map(|case| {
        let (expected, pairs) = case.split_once('\n').unwrap();
        let (status, text) = expected.split_once(' ').unwrap();
        let run = verify(pairs, options);
        let holds = run.status == status.parse().ok() && run.stdout.contains(text);
        (!holds).then(|| format!("{case}{:?}\n{}{}", run.status, run.stdout, run.stderr))
    });
    let failures: Vec<String> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn all_that_a_caller_or_a_linker_sees_is_compared() {
    modules_get_their_verdicts("--no-solver");
}

#[test]
#[ignore = "needs z3"]
fn no_proof_hides_what_a_caller_or_a_linker_sees() {
    modules_get_their_verdicts("--solver z3");
}

#[test]
#[ignore = "needs llvm-22"]
fn the_results_of_llvm_are_not_refuted() {
    let sandbox = Sandbox::with(&[("tour.ll", include_str!("../samples/tour.ll"))]);
    Run::of(&mut sandbox.command("opt-22", "-O2 -S tour.ll -o O2.ll")).exits(0);
    sandbox.eqopt("verify tour.ll O2.ll --no-solver").prints(&[" 0 refuted"]);
}

#[test]
fn a_lost_external_function_is_refuted() {
    verify(&format!("«{SUM}|declare i8 @f(i8)»"), "--no-solver").exits(1).prints(&["has no definition"]);
    verify(&format!("«{SUM}|»"), "--no-solver").exits(1).prints(&["has no definition"]);
}

#[test]
fn half_the_address_of_a_slot_refutes_nothing() {
    let pairs = "define ptr @f() {
  «%unused = alloca [64 x i8]|»
  %slot = alloca [16 x i8], align 8
  %inside = getelementptr i8, ptr %slot, i64 4
  store ptr %slot, ptr %inside, align 1
  %torn = load ptr, ptr %slot
  ret ptr %torn
}
";
    let run = verify(pairs, "--no-solver");
    assert!(run.stdout.contains(" 0 refuted"), "{}", run.stdout);
}

/// LLVM refuses these, and the reader lets some pass. A result is used, so that a wrong width would show.
#[test]
fn ill_typed_intrinsics_and_attributes_get_a_verdict_or_an_error() {
    for instruction in [
        "call i8 @llvm.donothing()",
        "call i8 @llvm.assume(i1 true)",
        "call i8 @llvm.expect.i8(i16 1, i16 0)",
        "call i8 @llvm.vector.reduce.add.v2i8(<2 x i16> zeroinitializer)",
        "call i8 @llvm.vector.reduce.select.v2i8(<2 x i8> zeroinitializer)",
        "call i8 @llvm.vector.reverse.v2i8({} undef)",
        "call i8 @llvm.scmp.i8.i8(i8 1, i16 3)",
        "call i8 @llvm.is.fpclass.f32(float 1.0, {} undef)",
        "call i8 @llvm.eh.typeid.for.p0({} undef)",
        "atomicrmw select ptr %p, i8 1 seq_cst",
        "add i8 0, 0\n call void @llvm.assume({} undef)",
        "add i8 0, 0\n call void @llvm.assume(i1 true) [\"align\"(ptr %p, {} undef)]",
        "add i8 0, 0\n call void @llvm.lifetime.start.p0({} undef)",
        "add i8 0, 0\n call void @llvm.memset.p0.i64(ptr %p, {} undef, i64 1, i1 false)",
        "call i8 @g({} byval(i8) undef)",
        "call i8 @g({} noalias undef)",
    ] {
        let pairs = format!(
            "define i8 @g({{}} %x) {{\n ret i8 0\n}}\n\
             define i8 @f(ptr %p) {{\n %r = {instruction}\n %s = add i8 %r, «1|2»\n ret i8 %s\n}}"
        );
        let run = verify(&pairs, "--inputs 20");
        let is_refused = run.status == Some(1) && run.stderr.contains("--> before.ll");
        assert!(is_refused || run.stdout.starts_with("@f: "), "{instruction}\n{}", run.stderr);
    }
}

#[test]
fn a_broken_solver_is_reported() {
    verify(&SUM.replace("add i8 %x, 1", "«add i8 %x, 1|sub i8 %x, -1»"), "--solver false")
        .exits(0)
        .prints(&["1 tested"])
        .tells(&["ended without an answer"]);
}

#[test]
#[ignore = "needs z3"]
fn loop_free_functions_are_proved() {
    all_are("proved", include_str!("verify/proved.pairs"), "--solver z3 --solver-limit 60000").exits(0);
    verify(include_str!("verify/right.pairs"), "--solver z3").exits(0);
}

/// With a single input to try, nearly all of them reach the solver.
#[test]
#[ignore = "needs z3"]
fn no_wrong_change_is_proved() {
    let run = verify(include_str!("verify/wrong.pairs"), "--solver z3 --inputs 1").exits(1);
    let proved: Vec<&str> = run.stdout.lines().filter(|line| line.contains(": proved")).collect();
    assert!(
        proved.iter().all(|&line| line == "@undef_used_again: proved (undef values are only sampled)"),
        "{proved:?}"
    );
}

#[test]
#[ignore = "needs z3"]
fn the_solver_finds_an_input_that_sampling_misses() {
    let pairs = "define i1 @f(i32 %x) {
      %product = mul i32 %x, 1000003
      %r = icmp eq i32 %product, 123456789
      ret i1 «%r|false»
    }";
    verify(pairs, "--no-solver").exits(0).prints(&["@f: tested"]);
    verify(pairs, "--solver z3 --solver-limit 60000")
        .exits(1)
        .prints(&["before: returns true", "after:  returns false"]);
}

#[test]
fn a_refutation_shows_the_input_and_both_results() {
    let pairs = "define i8 @f(i8 noundef %x) {\n %c = icmp eq i8 %x, 77\n %r = select i1 %c, i8 «1|2», i8 0\n ret i8 %r\n}";
    let shown = ["@f: refuted", "input:  i8 %x = 77", "before: returns 1", "after:  returns 2", "1 refuted"];
    verify(pairs, "--no-solver").exits(1).prints(&shown);
}

#[test]
fn equal_modules_pass_and_an_invalid_result_fails() {
    verify(SUM, "").exits(0).prints(&["0 refuted", "1 unchanged"]);
    verify(&SUM.replace("%x, 1", "«%x|%r», 1"), "").exits(1).tells(&["refuted", "after.ll"]);
}

#[test]
fn nothing_checked_has_its_own_status() {
    verify(&SUM.replace("i8", "i200").replace(", 1", ", «%x|0»"), "")
        .exits(3)
        .prints(&["not checkable", "128 bits"]);
    verify("define void @f() {\n  «unreachable|ret void»\n}", "--no-solver")
        .exits(3)
        .prints(&["`unreachable`"]);
}

#[test]
fn a_local_function_may_go_or_be_specialized() {
    let removed = "«define internal i8 @g() {\n ret i8 3\n}|»\ndefine i8 @f() {\n %r = «call i8 @g()|add i8 1, 2»\n ret i8 %r\n}";
    verify(removed, "").exits(0).prints(&["@g: removed", "@f: tested"]);
    let specialized = "define internal i8 @g(i8 %x) {\n ret i8 «%x|3»\n}\n\
        define i8 @f() {\n %r = call i8 @g(i8 ARGUMENT)\n ret i8 %r\n}";
    verify(&specialized.replace("ARGUMENT", "3"), "")
        .exits(3)
        .prints(&["@g: not checkable", "no caller passed"]);
    verify(&specialized.replace("ARGUMENT", "4"), "").exits(1).prints(&["@g: refuted", "@f: refuted"]);
}

#[test]
fn the_main_command_writes_no_refuted_result() {
    let sandbox =
        Sandbox::with(&[("in.ll", SUM), ("wrong.rules", "(rule wrong (add ?x 1) = ?x)"), ("out.ll", "kept")]);
    sandbox
        .eqopt("in.ll -o out.ll --rules wrong.rules --unchecked --verify")
        .exits(1)
        .tells(&["@f: refuted"]);
    assert_eq!(sandbox.read("out.ll"), "kept");
    sandbox.write("in.ll", SUM.replace(", 1", ", 0"));
    sandbox.eqopt("in.ll --verify --no-solver").exits(0).prints(&["ret i8 %x"]).tells(&["@f: tested"]);
}

#[test]
fn a_hunt_keeps_what_fails() {
    let sandbox = Sandbox::with(&[("wrong.rules", "(rule wrong (add ?x ?y) = ?x)")]);
    sandbox.eqopt("hunt --generated 5").exits(0).prints(&["generated: 5 passed, 0 failed"]);
    let run = sandbox
        .eqopt("hunt --generated 8 --rules wrong.rules --unchecked")
        .exits(1)
        .prints(&["a miscompile"]);
    let kept = run.stdout.split(':').next().unwrap();
    assert!(sandbox.read(kept).contains(" add "));
    sandbox.eqopt_alone("hunt --csmith 1").exits(1).tells(&["install csmith"]);
}
