//! `eqopt rules check`, and the check of added rules as they load.

use std::fs;

use crate::sandbox::Sandbox;

const RIGHT: &str = "(rule my-cancel (xor (add ?x (sub ?y ?x)) ?y) = 0)\n";
const WRONG: &str = "; Not for negative numbers.\n(rule my-halve (sdiv ?x 2) = (ashr ?x 1))\n";
const NEVER: &str = "(rule my-never (add ?x #c) = ?x if (ult #c 0))\n";
const INPUT: &str = "define i8 @f(i8 %x) {\n  ret i8 %x\n}\n";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("right.rules", RIGHT), ("wrong.rules", WRONG), ("never.rules", NEVER), ("in.ll", INPUT)])
}

/// With a shell script as the solver `./solver`.
fn with_solver(script: &str) -> Sandbox {
    let sandbox = sandbox();
    sandbox.script("solver", script);
    sandbox
}

#[test]
fn without_a_solver_rules_are_tested_and_the_user_is_told() {
    let run = sandbox().eqopt_alone("rules check right.rules").exits(0).tells(&["no z3", "only tested"]);
    run.prints(&[
        "tested",
        "right.rules:1: my-cancel",
        "exhaustive at 8 types from i1 to i8",
        "i128",
        "1 tested",
    ]);
}

#[test]
fn the_worst_verdict_sets_the_exit_status() {
    let sandbox = sandbox();
    let run = sandbox.eqopt("rules check --no-solver wrong.rules never.rules right.rules").exits(1);
    run.prints(&["my-cancel", "my-never", "refuted", "wrong.rules:2: my-halve", "?x = i4", "left", "right"]);
    let run = sandbox.eqopt("rules check --no-solver -q right.rules never.rules").exits(3);
    assert!(
        !run.prints(&["my-never", "never hold", "2 rules: 1 tested, 1 undecided"])
            .stdout
            .contains("my-cancel")
    );
    sandbox.eqopt("rules check --no-solver --only my-c* .").exits(0).prints(&["1 rule: 1 tested"]);
    sandbox.eqopt("rules check --only nothing").exits(1).tells(&["no rule that matches `nothing`"]);
}

#[test]
fn the_report_can_be_json() {
    let report = sandbox().eqopt("rules check --no-solver --json wrong.rules").exits(1).json();
    assert_eq!((&report[0]["status"], &report[0]["line"]), (&"refuted".into(), &2.into()));
    assert!(report[0]["counterexample"]["inputs"][0].as_str().unwrap().starts_with("?x = "));
}

#[test]
fn a_refuted_rule_stops_a_run_unless_unchecked() {
    let sandbox = sandbox();
    let run = sandbox.eqopt("in.ll --rules wrong.rules").exits(1);
    assert_eq!(run.tells(&["`my-halve` is refuted", "?x = ", "wrong.rules:2"]).stdout, "");
    sandbox.eqopt("in.ll --rules wrong.rules --unchecked").exits(0).prints(&["ret i8 %x"]);
    sandbox.eqopt("in.ll --rules right.rules").exits(0);
}

/// With a `z3` in `bin` that calls every query unsatisfiable, and notes each in the file `asked`.
fn with_agreeable_z3() -> Sandbox {
    let sandbox = sandbox();
    let answer = "case $line in *check-sat*) echo >> asked; echo unsat;; esac";
    sandbox.script("bin/z3", &format!("while read -r line; do {answer}; done"));
    sandbox
}

/// Whether loading `right.rules` asks the solver.
fn asks(sandbox: &Sandbox) -> bool {
    sandbox.write("asked", "");
    assert_eq!(sandbox.eqopt_alone("in.ll --rules right.rules").exits(0).prints(&["ret i8 %x"]).stderr, "");
    !sandbox.read("asked").is_empty()
}

#[test]
fn a_verdict_is_kept_until_the_rule_or_the_solver_changes() {
    let sandbox = with_agreeable_z3();
    assert!(asks(&sandbox) && !asks(&sandbox));
    sandbox.write("right.rules", format!("; Renamed.\n{}", RIGHT.replace("my-", "our-")));
    assert!(!asks(&sandbox));
    sandbox.write("right.rules", RIGHT.replace("= 0", "= (xor ?x ?x)"));
    assert!(asks(&sandbox));
    sandbox.script("bin/z3", &sandbox.read("bin/z3"));
    assert!(asks(&sandbox) && !asks(&sandbox));
}

#[test]
fn a_damaged_or_unwritable_cache_only_costs_time() {
    let sandbox = with_agreeable_z3();
    assert!(asks(&sandbox));
    for entry in fs::read_dir(sandbox.path("cache/eqopt/verdicts")).unwrap() {
        fs::write(entry.unwrap().path(), b"proved\n\xff").unwrap();
    }
    assert!(asks(&sandbox) && !asks(&sandbox));
    fs::remove_dir_all(sandbox.path("cache")).unwrap();
    sandbox.write("cache", "not a directory");
    assert!(asks(&sandbox) && asks(&sandbox));
}

#[test]
fn runs_that_start_together_prove_a_rule_once() {
    let (alone, together) = (with_agreeable_z3(), with_agreeable_z3());
    assert!(asks(&alone));
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| together.eqopt_alone("in.ll --rules right.rules").exits(0));
        }
    });
    assert_eq!(together.read("asked"), alone.read("asked"));
}

#[test]
fn added_rules_that_are_only_tested_get_a_note() {
    let sandbox = sandbox();
    let load = "in.ll --rules right.rules";
    sandbox.eqopt_alone(load).exits(0).tells(&["no z3", "1 added rule", "only tested"]);
    assert_eq!(sandbox.eqopt_alone(&format!("{load} --unchecked")).exits(0).stderr, "");
    sandbox.script("bin/z3", "exit 0");
    sandbox.eqopt_alone(load).exits(0).tells(&["ended without an answer", "only tested"]);
    sandbox.script("bin/z3", "while read -r line; do case $line in *check-sat*) echo unknown;; esac; done");
    for _ in 0..2 {
        sandbox.eqopt_alone(load).exits(0).tells(&["only tested at 32 bits", "`my-cancel`"]);
    }
}

#[test]
fn proved_only_keeps_constant_folding_and_the_proved_built_in_rules() {
    let sandbox = sandbox();
    let listed = |options: &str| -> Vec<serde_json::Value> {
        serde_json::from_str(&sandbox.eqopt_alone(&format!("rules list --json {options}")).exits(0).stdout)
            .unwrap()
    };
    let (proved, rest): (Vec<_>, Vec<_>) =
        listed("--proved-only").into_iter().partition(|rule| rule["proved"] == true);
    assert_eq!(
        rest.iter().map(|rule| &rule["name"]).collect::<Vec<_>>(),
        ["fold-undefined", "fold-constants"]
    );
    assert_eq!(proved, listed("").into_iter().filter(|rule| rule["proved"] == true).collect::<Vec<_>>());
    assert!(proved.iter().all(|rule| rule["kind"] != "native" && rule["name"] != "fptrunc-fdiv"));

    let body = "%k = add i8 2, 3\n  %d = sub i8 %k, %x\n  %r = add i8 %d, %x\n  ret i8 %r";
    sandbox.write("in.ll", INPUT.replace("ret i8 %x", body));
    sandbox.eqopt_alone("in.ll --proved-only").exits(0).prints(&["ret i8 5"]);
}

#[test]
fn proved_only_keeps_an_added_rule_only_if_it_is_proved_as_it_loads() {
    let list = "rules list --no-default-rules --rules right.rules --proved-only";
    let (bare, solving) = (sandbox(), with_agreeable_z3());
    let run = bare.eqopt_alone(list).exits(0).tells(&["no z3", "leaves out 1 added rule"]);
    assert!(!run.stdout.contains("my-cancel"));
    // The second verdict comes from the cache.
    for _ in 0..2 {
        assert_eq!(solving.eqopt_alone(list).exits(0).prints(&["my-cancel", "yes"]).stderr, "");
    }
    let run =
        solving.eqopt_alone(&format!("{list} --unchecked")).exits(0).tells(&["--unchecked proves none"]);
    assert!(!run.stdout.contains("my-cancel"));
}

#[test]
#[ignore = "needs z3"]
fn a_rule_that_only_the_solver_refutes_stops_every_run() {
    let sandbox = sandbox();
    sandbox.write("rare.rules", "(rule my-rare (eq (add ?x:i32 (lshr ?x 7)) 0x1badb002) = false)");
    sandbox.eqopt_alone("in.ll --rules rare.rules").exits(0);
    for _ in 0..2 {
        sandbox.eqopt("in.ll --rules rare.rules").exits(1).tells(&["`my-rare` is refuted", "rare.rules:1"]);
    }
}

#[test]
#[ignore = "needs z3"]
fn a_proof_at_narrow_widths_has_its_own_verdict() {
    let run = sandbox().eqopt("rules check right.rules --brief").exits(0);
    run.prints(&["narrow ", "proved only at i1 i8;", "1 rule: 1 narrow"]);
    let mixed = "(rule my-mix (trunc:T (zext:W ?x:T)) = ?x if (uge (width 0:W) 64))";
    let sandbox = Sandbox::with(&[("mixed.rules", mixed)]);
    sandbox.eqopt("rules check mixed.rules --brief").exits(0).prints(&["1 rule: 1 narrow"]);
    sandbox.eqopt("rules check mixed.rules").exits(0).prints(&["1 rule: 1 proved"]);
}

#[test]
fn a_record_is_renewed_by_checking_the_rules_that_it_lacks() {
    let (sandbox, renew) = (with_agreeable_z3(), "rules check right.rules --record .");
    sandbox.eqopt_alone("rules check right.rules wrong.rules --record .").exits(1).prints(&["2 rules"]);
    let (proved, unproved) = (sandbox.read("proved.txt"), sandbox.read("unproved.txt"));
    assert!(proved.contains("\nmy-cancel ") && !proved.contains("my-halve"), "{proved}");
    assert!(unproved.ends_with("\n\nmy-halve\n"), "{unproved}");

    sandbox.eqopt_alone(renew).exits(0).prints(&["no rule is left"]);
    assert_eq!(sandbox.read("proved.txt"), proved);
    sandbox.write("right.rules", RIGHT.replace("xor", "sub"));
    sandbox.eqopt_alone(renew).exits(0).prints(&["1 rule: 1 proved"]);
    assert_ne!(sandbox.read("proved.txt"), proved);

    sandbox.eqopt_alone("rules check right.rules --record nowhere").exits(1).tells(&["cannot read"]);
    self::sandbox().eqopt_alone(renew).exits(1).tells(&["needs a solver"]);
}

#[test]
fn a_solver_that_does_not_work_is_reported() {
    sandbox()
        .eqopt("rules check right.rules --solver no-such-solver")
        .exits(1)
        .tells(&["cannot find", "no-such-solver"]);
    let check = "rules check right.rules --solver ./solver";
    with_solver("exit 0").eqopt(check).exits(1).tells(&["ended without an answer"]);
    with_solver("echo hello; exec cat >/dev/null").eqopt(check).exits(1).tells(&["unexpected answer: hello"]);
}

#[test]
fn a_solver_that_overstays_is_killed() {
    let sandbox = with_solver("echo $$ >> pids; exec sleep 600");
    sandbox.write("word.rules", "(rule my-word (xor (add ?x:i32 (sub ?y ?x)) ?y) = 0)");
    let run = sandbox.eqopt("rules check word.rules --solver ./solver --timeout 0.5").exits(3);
    run.prints(&["undecided at i32", "tested on"]);
    for pid in sandbox.read("pids").lines() {
        let mut probe = sandbox.command("sh", "-c");
        assert!(!probe.arg(format!("kill -0 {pid}")).output().unwrap().status.success());
    }
}

#[test]
#[ignore = "needs z3"]
fn z3_proves_rules_under_its_own_name_and_as_any_solver() {
    let sandbox = with_solver("exec z3 -in");
    for solver in ["", "--solver ./solver"] {
        let run = sandbox.eqopt(&format!("rules check right.rules --timeout 60 {solver}")).exits(0);
        run.prints(&["proved at i1 i8 i16 i32 i64", "1 rule: 1 proved"]);
    }
}
