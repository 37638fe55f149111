//! `eqopt rules learn`

use crate::sandbox::{Sandbox, assert_holds};

/// The two lowest digits of `%x` in a mixed radix, put together again.
fn digits(name: &str, ty: &str, low: u32, high: u32) -> String {
    format!(
        "define {ty} @{name}({ty} %x) {{
  %low = urem {ty} %x, {low}
  %rest = udiv {ty} %x, {low}
  %high = urem {ty} %rest, {high}
  %scaled = mul {ty} %high, {low}
  %both = add {ty} %low, %scaled
  ret {ty} %both
}}\n"
    )
}

/// A function of `%x` and `%y` that returns `%r`.
fn function(name: &str, body: &str) -> String {
    format!("define i32 @{name}(i32 %x, i32 %y) {{\n{body}\n  ret i32 %r\n}}\n")
}

/// An example that `x ^ a ^ b` is `x ^ folded`.
fn flips(suffix: &str, a: u32, b: u32, folded: u32) -> String {
    function(&format!("src{suffix}"), &format!("%t = xor i32 %x, {a}\n%r = xor i32 %t, {b}"))
        + &function(&format!("tgt{suffix}"), &format!("%r = xor i32 %x, {folded}"))
}

const CANCELS: &str =
    "%t = add nsw i32 %x, %y\n%u = mul i32 %t, %t\n%v = add i32 %u, %y\n%r = sub i32 %v, %y";

#[test]
#[ignore = "needs z3"]
fn one_example_gives_a_rule_for_other_constants_and_widths() {
    let example =
        digits("src", "i32", 7, 5) + "define i32 @tgt(i32 %x) {\n  %r = urem i32 %x, 35\n  ret i32 %r\n}\n";
    let others = digits("seconds", "i64", 10, 6) + &digits("overflows", "i8", 20, 13);
    let sandbox = Sandbox::with(&[("pair.ll", &example), ("others.ll", &others)]);
    let run = sandbox.eqopt("rules learn pair.ll -o new.rules --no-default-rules");
    run.exits(0).prints(&["Learned 1 rule from 1 example", "closes 100% of the gap"]);
    assert_holds(
        &sandbox.read("new.rules"),
        &["; Saves 4 instructions", "(urem ?x 35)", "(rule add-urem-mul", "umul.overflow"],
    );
    let run = sandbox.eqopt("others.ll --no-default-rules --rules new.rules --proved-only");
    run.exits(0).prints(&["urem i64 %x, 60\n  ret", "udiv i8 %x, 20", "urem i8 %rest, 13"]);
}

#[test]
#[ignore = "needs z3"]
fn equal_shapes_give_one_identity_and_a_wrong_example_none() {
    let wrong = function("src_wrong", "%t = lshr i32 %x, 3\n%r = shl i32 %t, 3")
        + &function("tgt_wrong", "%r = or i32 %x, 7");
    let sandbox =
        Sandbox::with(&[("pairs.ll", &[flips("1", 12, 5, 9), flips("2", 48, 17, 33), wrong].concat())]);
    let report = sandbox.eqopt("rules learn pairs.ll -o new.rules --no-default-rules --json").exits(0).json();
    let [rule] = &report["rules"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_holds(rule["rule"].as_str().unwrap(), &["(xor (xor ?x #a) #b)  =  (xor ?x (xor #"]);
    assert_eq!([&rule["functions"], &report["gap"]["rest"]["proof"]["functions"]], [2, 1]);
}

#[test]
#[ignore = "needs z3"]
fn a_flag_or_an_assumption_stays_only_if_it_is_needed() {
    let example = function(
        "src",
        "%t = shl nuw nsw i32 %x, 3\n%u = lshr exact i32 %t, 3\n%r = and i32 %u, %y",
    ) + &function("tgt", "%r = and i32 %x, %y")
        + &function(
            "src2",
            "%c = icmp sge i32 %x, 0\ncall void @llvm.assume(i1 %c)\n%t = call i32 @llvm.abs.i32(i32 %x, i1 false)\n%r = mul i32 %t, %y",
        )
        + &function("tgt2", "%r = mul i32 %x, %y");
    let sandbox = Sandbox::with(&[("pairs.ll", &example)]);
    sandbox.eqopt("rules learn pairs.ll -o new.rules --no-default-rules --passes saturate").exits(0);
    let rules = sandbox.read("new.rules");
    assert_holds(&rules, &["(rule", "(lshr (shl nuw ?x ?n) ?n)  =>  ?x)"]);
    assert_holds(&rules, &["(rule", "(abs ?x)", "if (sge ?x 0)"]);
}

#[test]
#[ignore = "needs z3"]
fn a_respelling_that_lets_a_known_rule_apply_is_preferred() {
    let example = "define i1 @src(i1 %a, i1 %b) {\n  %both = and i1 %a, %b\n  %r = select i1 %both, i1 true, i1 %a\n  ret i1 %r\n}
        define i1 @tgt(i1 %a, i1 %b) {\n  ret i1 %a\n}\n";
    let sandbox =
        Sandbox::with(&[("pair.ll", example), ("known.rules", "(rule absorb (or ?x (and ?x ?y)) = ?x)")]);
    sandbox
        .eqopt("rules learn pair.ll -o new.rules --no-default-rules --rules known.rules")
        .exits(0)
        .prints(&["100%"]);
    assert_holds(&sandbox.read("new.rules"), &["(rule select-to-or  (select ?c true ?d)  =  (or ?"]);
}

#[test]
#[ignore = "needs z3"]
fn the_search_needs_no_llvm() {
    let sandbox = Sandbox::with(&[("in.ll", &function("f", CANCELS))]);
    sandbox.script("bin/z3", &format!("exec {} \"$@\"", which::which("z3").unwrap().display()));
    let learn = |more: &str| {
        sandbox.eqopt_alone(&format!("rules learn in.ll -o new.rules --no-default-rules {more}"))
    };
    learn("").exits(1).tells(&["`opt` is not on PATH", "--against none"]);
    learn("--against none").exits(0).prints(&["Learned 1 rule"]);
    assert_holds(&sandbox.read("new.rules"), &["(sub (add ?x ?y) ?y)  =  ?x)"]);
}

#[test]
#[ignore = "needs llvm-22 and z3"]
fn what_opt_does_better_is_cut_out_or_accounted_for() {
    let stores = "define void @g(ptr %p) {\n  store i8 1, ptr %p\n  store i8 2, ptr %p\n  ret void\n}\n";
    let sandbox = Sandbox::with(&[("in.ll", &(function("f", CANCELS) + stores))]);
    let run = sandbox.eqopt("rules learn in.ll -o new.rules --no-default-rules --passes saturate");
    run.exits(0).prints(&["Learned 1 rule", "closes 67% of the gap", "2 of 3 instructions", "memory"]);
    assert_holds(
        &sandbox.read("new.rules"),
        &["; ---- Arithmetic", "(rule fold-sub-add  (sub (add ?x ?y) ?y)  =  ?x)"],
    );
}

#[test]
#[ignore = "needs llvm-22 and z3"]
fn an_interrupt_writes_what_is_learned_by_then() {
    let sandbox = Sandbox::with(&[("pair.ll", &flips("", 12, 5, 9)), ("in.ll", &function("f", CANCELS))]);
    // It runs on the file, then the pair is studied, and then it runs on the cuts.
    sandbox.script(
        "opt",
        r#"case "$*" in *passes*) [ -e ran ] && kill -INT $PPID; touch ran;; esac; exec opt-22 "$@""#,
    );
    let run = sandbox.eqopt("rules learn pair.ll in.ll -o new.rules --no-default-rules --opt ./opt");
    run.exits(0).prints(&["Learned 1 rule", "(interrupted)", "Judged by its examples alone", "no time"]);
    assert_holds(&sandbox.read("new.rules"), &["(xor (xor ?x #a) #b)"]);
}

#[test]
fn it_stops_without_a_solver_a_place_to_write_or_time() {
    let sandbox = Sandbox::with(&[("pair.ll", &flips("", 12, 5, 9))]);
    sandbox.eqopt_alone("rules learn pair.ll -o new.rules").exits(1).tells(&["no z3 is on PATH"]);
    assert!(!sandbox.path("new.rules").exists());
    sandbox.script("bin/z3", "exit 1");
    sandbox.eqopt_alone("rules learn pair.ll -o no/new.rules").exits(1).tells(&["cannot write"]);
    sandbox.eqopt_alone("rules learn pair.ll -o new.rules --minutes 0").exits(2);
    sandbox
        .eqopt_alone("rules learn pair.ll -o new.rules --no-default-rules")
        .exits(1)
        .tells(&["ended without an answer"]);
    sandbox.script("bin/z3", "exec /bin/sleep 100");
    let run = sandbox.eqopt_alone("rules learn pair.ll -o new.rules --no-default-rules --minutes 0.005");
    run.exits(0).prints(&["Learned 0 rules", "(out of time)"]);
}
