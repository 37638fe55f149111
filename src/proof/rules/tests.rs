//! The prover on rules that are known to be right or wrong, and on the built-in ones.

use std::hash::BuildHasher;
use std::time::Duration;

use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::prover::QUICK;
use super::testing::Effort;
use super::*;
use crate::proof::smt::Solver;
use crate::rules::{Rule, built_in, read};

const QUICKLY: Prover =
    Prover { solver: None, effort: QUICK, limit: None, ceiling: u32::MAX, is_brief: false };

fn z3() -> Solver {
    Solver::find(Some("z3")).unwrap().unwrap()
}

fn verdict(prover: Prover, text: &str) -> Verdict {
    let rules =
        read("test.rules", &format!("(rule r {text})")).unwrap_or_else(|error| panic!("{text}: {error}"));
    prover.check(rules[0].rewrite.as_ref().unwrap()).unwrap()
}

#[track_caller]
fn assert_all(prover: Prover, status: Status, rules: &[&str]) {
    let verdicts = rules.par_iter().map(|text| (text, verdict(prover, text)));
    let odd = verdicts.filter(|(_, verdict)| verdict.status() != status);
    let odd: Vec<_> =
        odd.map(|(text, verdict)| format!("{text}\n  {}: {verdict}", verdict.status())).collect();
    assert!(odd.is_empty(), "not {status}:\n{}", odd.join("\n"));
}

const RIGHT: &[&str] = &[
    "(add (sub ?a ?b) ?b) = ?a",
    "(udiv ?x #c) = (lshr ?x (log2 #c)) if (pow2 #c)",
    "(trunc (zext ?x)) = (zfit ?x)",
    "(zext (zext (zext ?x))) = (zext ?x)",
    "(bswap (bswap ?x)) = ?x",
    "(lshr ?x #c) = (zfit (slt ?x 0)) if (eq #c (sub (width ?x) 1))",
    "(phi (zext ?x*)) = (zext (phi ?x*))",
    "(select ?c ?x:any ?x) = ?x",
    "(bitcast:T (bitcast ?x:any:T)) = ?x",
    "(ptrtoint:T (inttoptr:P ?x:T)) = ?x if (ule (width ?x) (width null:P))",
    "(ult ?x 1) = (eq ?x 0) if (eq (width ?x) 20)",
    "(slt (add nsw ?x ?y) ?x) => (slt ?y 0)",
    "(add ?x undef) => undef",
    "(sub undef ?x) => undef",
    "(mul ?x undef) => 0",
    "(udiv ?x undef) => poison",
    "(udiv ?x ?x) => 1",
    "(sdiv ?x -1) => (neg nsw ?x)",
    "(shl ?x #c) => poison if (uge #c (width ?x))",
    "(select ?c ?x:any poison) => ?x",
    "(select ?c ?x undef) => ?x if (noundef ?x)",
    "(select ?c ?x false) => (and ?c (freeze ?x))",
    "(freeze undef) => 0",
    "(freeze (add ?x #c)) => (add (freeze ?x) #c)",
    "(add ?x ?x) => (shl same ?x 1) if (ugt (width ?x) 1)",
    "(lshr (lshr ?x #a) #b) => (and (lshr (lshr ?x #b) #a) (lshr -1 #b))",
    "(fsub ?x ?y) = (fadd ?x (fneg ?y))",
    "(fneg (fneg (fadd ?x ?y))) = (fadd ?x ?y)",
    "(fcmp olt (fabs ?x) 0.0) = false",
    "(fmul ?x 1.0) => ?x",
    "(fadd nsz ?x 0.0) => ?x",
    "(fsub nnan ?x ?x) => 0.0",
    "(fadd ?x undef) => nan",
    "(fsub -0.0 ?x) => (fneg same ?x)",
    "(fptrunc:T (fpext ?x:T)) => ?x",
    "(frem (fneg ?x) ?y) => (fneg (frem ?x ?y))",
    "(sitofp (zext ?x)) = (uitofp ?x)",
    "(ult (ptradd nuw ?p ?a) ?p) => false",
    "(ptradd inbounds (ptradd inbounds ?p ?a:T) ?b:T) => (ptradd inbounds ?p (add ?a ?b))",
    "(extractvalue (insertvalue ?a ?x .i) .j) => (extractvalue ?a .j)",
    "(extractelement (add ?v (splat ?x)) #i) => (add (extractelement ?v #i) ?x)",
    "(vector.reduce.umax (splat ?x)) => ?x",
    "(recast:T (recast ?x:T)) = ?x",
    "(phi ?x self) = ?x",
    "(add (phi #a* ?x*) #b) = (phi (add #a* #b) (add ?x* #b))",
    "(recast (load ?p)) = (load ?p)",
    "(add (mul (udiv ?x ?y) ?y) (urem ?x ?y)) = ?x",
    "(select (ult ?c:i128 1) (urem (urem ?x:i8 ?y) ?y) (urem ?x ?y)) = (urem ?x ?y)",
    "(mul (add ?x ?y) (sub ?x ?y)) = (sub (mul ?x ?x) (mul ?y ?y))",
];

const WRONG: &[&str] = &[
    // Bits: everywhere, at one width, at odd widths, at wide ones only, on one value.
    "(sub (add ?a ?b) ?b) = ?b",
    "(sdiv ?x #c) = (ashr ?x (log2 #c)) if (pow2 #c)",
    "(slt 0 1) = true",
    "(fshl ?x ?x ?n) = (fshr ?x ?x (neg ?n))",
    "(lshr ?x 100) = 0",
    "(eq ?x 0x12345678) = false",
    "(ult ?x 1) = false if (eq (width ?x) 20)",
    "(zext (trunc ?x)) = (zfit ?x)",
    "(phi (zext ?x*)) = (sext (phi ?x*))",
    // Poison, flags and undefined behaviour.
    "(slt (add ?x ?y) ?x) => (slt ?y 0)",
    "(add ?x ?y) => (add nsw ?y ?x)",
    "(select ?c ?x false) => (and ?c ?x)",
    "(select ?c 0 (and ?x 0)) => (and ?x 0) if (eq ?x 0)",
    "(sub ?x #c) => (add same ?x (neg #c))",
    "(mul ?x 0) => (and (udiv 1 ?x) 0)",
    "(neg ?x) => (sdiv ?x -1)",
    "(add ?x poison) => (udiv ?x ?x)",
    "(ctlz ?x) => (ctlz edge ?x)",
    // Undef and freeze.
    "(or ?x undef) => undef",
    "(add ?x 0) => undef",
    "(select ?c ?x undef) => ?x",
    "(freeze ?x) => ?x",
    "(freeze undef) => undef",
    "(and (freeze poison) ?x) => 0",
    "(sub ?x ?x) => (sub (freeze ?x) (freeze undef))",
    // Provenance.
    "(select (eq ?p:ptr ?q) ?p ?q) = ?q",
    "(inttoptr:T (ptrtoint:i64 ?p:T)) => ?p",
    "(ptradd ?p (sub (ptrtoint:i64 ?q:P) (ptrtoint ?p:P))) => ?q",
    // Addresses that wrap, or leave their object.
    "(ult (ptradd ?p ?a) ?p) => (slt ?a 0)",
    "(ptradd (ptradd ?p ?a:T) ?b:T) => (ptradd inbounds ?p (add ?a ?b))",
    "(ptradd inbounds (ptradd inbounds ?p ?a:T) ?b:T) => (ptradd inbounds (ptradd inbounds ?p ?b) ?a)",
    "(eq (ptradd inbounds ?p ?a) null) => (eq ?p null)",
    // Fields and lanes, and the poison in them.
    "(extractvalue (insertvalue ?a ?x .i) .i) => (extractvalue ?a .i)",
    "(insertvalue ?a undef .i) => ?a",
    "(extractelement (insertelement ?v ?x ?i) ?j) => ?x",
    "(insertelement ?v ?x #i) => ?v",
    "(vector.reduce.xor (splat ?x)) => ?x",
    "(recast:T (add (recast ?x:int:T) 1)) = (add ?x 1)",
    // Phis with several kinds of edge, and loads.
    "(phi ?x #c*) = ?x",
    "(phi undef ?x) => ?x",
    "(phi (zext ?x*) #c*) = (zext (phi ?x* (trunc #c*)))",
    "(bswap (load ?p)) = (load ?p)",
    // Floats: zeros, NaNs and their bits, infinities, rounding.
    "(fadd ?x 0.0) => ?x",
    "(fmul nnan ?x 0.0) => 0.0",
    "(fsub ninf ?x ?x) => 0.0",
    "(fneg ?x) => (fsub -0.0 ?x)",
    "(fneg (fmul ?x ?y)) = (fmul (fneg ?x) ?y)",
    "(fabs (fmul ?x ?x)) => (fmul ?x ?x)",
    "(fcmp oeq ?x ?x) = true",
    "(fcmp oeq ?x 1234.5) = false",
    "(fadd ?x ?y) => (fadd nsz ?y ?x)",
    "(fdiv (fmul ?x 3.0) 3.0) => ?x",
    "(fptosi:T (sitofp ?x:T)) => ?x",
    // Fast-math rules that are false over the reals, or lack the flag that they need.
    "(fsub reassoc (fadd ?x ?y) ?y) => ?y",
    "(fadd (fadd ?x ?y) ?z) => (fadd ?x (fadd ?y ?z))",
    "(fadd arcp (fadd arcp ?x ?y) ?z) => (fadd ?x (fadd ?y ?z))",
    "(fadd contract (fadd contract ?x ?y) ?z) => (fadd ?x (fadd ?y ?z))",
    "(fadd reassoc (fadd ?x ?y) ?z) => (fadd nnan ?x (fadd ?y ?z))",
    "(fmul reassoc ?x 0.0) => 0.0",
];

/// Only one input in billions shows that these are wrong, and it follows from their constants.
const RARELY_WRONG: &[&str] = &[
    "(eq (mul ?x:i32 0x2545f490) 0x1badb000) = false",
    "(eq (xor (add ?x 0x51ed270b) 0x2c1b3c6d) 0x297a2d39) = false",
    "(ne (sub #a (mul ?x #b)) 77001) = true if (eq #a 90001) (eq (add #b 2) 70001)",
    "(eq (lshr (add ?x 0x1234567) 3) 0x7654321) = false",
    "(urem ?x:T ?y) = (select (and (ugt (width:T ?x) 16) (eq ?x (mul 97 (mul 89 (mul 83 79))))) ?y (urem ?x ?y))",
    "(umin (xor ?x:i32 (mul 97 (mul 89 (mul 83 79)))) 1) = 1",
];

/// These give no such hint.
const SUBTLY_WRONG: &[&str] = &[
    "(eq (add ?x:i32 (lshr ?x 7)) 0x1badb002) = false",
    "(umin (add (xor ?x:i32 0x51ed270b) 0x2c1b3c6d) 1) = 1",
    "(or ?x:i32 undef) => undef",
];

/// These are right up to 8 bits, so it is a relaxed encoding that first meets their fault.
const WRONG_WHEN_WIDE: &[&str] = &[
    "(udiv (mul ?x ?y) ?y) => ?x if (ult (or ?x ?y) (shl 1 (sub (mul 3 (lshr (width ?x) 2)) 2)))",
    "(urem (urem ?x ?y) ?z) = (urem ?x ?z) if (eq (urem (and ?y 127) ?z) 0) (sgt ?y 0) (sgt ?z 0)",
    "(mul (lshr ?x 1) ?y) = (mul (and (lshr ?x 1) 127) ?y)",
    "(fptosi:T (sitofp:float ?x:T)) => ?x",
];

/// It is right, but no encoding helps with it.
const HARD: &str =
    "(add (mul (and ?x ?y) (or ?x ?y)) (mul (and ?x (not ?y)) (and (not ?x) ?y))) = (mul ?x ?y)";

#[test]
fn right_rules_pass_their_tests() {
    assert_all(QUICKLY, Status::Tested, RIGHT);
}

#[test]
fn wrong_rules_are_refuted() {
    assert_all(QUICKLY, Status::Refuted, WRONG);
    assert_all(QUICKLY, Status::Refuted, RARELY_WRONG);
}

#[test]
#[ignore = "needs z3"]
fn right_rules_are_proved() {
    assert_all(Prover::new(Some(&z3())), Status::Proved, RIGHT);
}

#[test]
#[ignore = "needs z3"]
fn a_proof_counts_in_full_only_at_32_bits_or_as_near_as_the_rule_applies() {
    let solver = z3();
    let (prover, hard) = (Prover { ceiling: 1_000_000, ..Prover::new(Some(&solver)) }, HARD);
    let wide = verdict(prover, hard);
    assert!(
        wide.status() == Status::Narrow && wide.to_string().starts_with("proved only at i1 i8"),
        "{wide}"
    );
    assert_eq!(verdict(prover, &format!("{hard} if (ule (width ?x) 8)")).status(), Status::Proved);
    assert_eq!(verdict(prover, &hard.replacen("?x", "?x:i8", 1)).status(), Status::Proved);
    let odd = format!("{hard} if (or (eq (width ?x) 8) (eq (width ?x) 48))");
    assert_eq!(verdict(prover, &odd).status(), Status::Narrow);
}

#[test]
#[ignore = "needs z3"]
fn the_solver_refutes_what_tests_miss() {
    let solver = z3();
    assert_all(Prover::new(Some(&solver)), Status::Refuted, SUBTLY_WRONG);
}

#[test]
#[ignore = "needs z3"]
fn the_solver_alone_refutes_wrong_rules() {
    let solver = z3();
    let untested = Effort { exhaustive_bits: 0, samples: 0 };
    let prover = Prover { effort: untested, ..Prover::new(Some(&solver)) };
    let at_unusual_widths = |text: &&str| ["fshl", "100"].iter().any(|word| text.contains(word));
    assert_all(
        prover,
        Status::Refuted,
        &WRONG.iter().copied().filter(|text| !at_unusual_widths(text)).collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs z3"]
fn no_encoding_proves_a_rule_that_is_wrong_when_wide() {
    let solver = z3();
    let prover = Prover { effort: Effort { exhaustive_bits: 0, samples: 0 }, ..Prover::new(Some(&solver)) };
    for text in WRONG_WHEN_WIDE {
        assert_eq!(verdict(Prover { is_brief: true, ..prover }, text).status(), Status::Narrow, "{text}");
        assert_ne!(verdict(prover, text).status(), Status::Proved, "{text}");
    }
}

#[test]
fn fast_math_rules_are_proved_over_the_reals() {
    for text in [
        "(fsub reassoc (fadd ?x ?y) ?y) => ?x",
        "(fdiv arcp ?x #c) => (fmul same ?x (fdiv 1.0 #c))",
        "(fdiv reassoc arcp (fdiv ?x ?y) (fabs ?z)) => (fdiv same ?x (fmul same ?y (fabs ?z)))",
        "(fadd reassoc (fmul ?x 0.75) ?x) => (fmul ?x 1.75)",
    ] {
        assert!(matches!(verdict(QUICKLY, text), Verdict::ProvedOverReals), "{text}");
    }
}

#[test]
fn a_counterexample_shows_inputs_and_both_sides() {
    let expected =
        "the sides differ\n  with   ?x = i4 0, ?y = i4 1\n  left   i4 -1 (unsigned 15)\n  right  i4 1";
    assert_eq!(verdict(QUICKLY, "(sub ?x ?y) = (sub ?y ?x)").to_string(), expected);
    let report = verdict(QUICKLY, "(sub ?x #c) => (add same ?x (neg #c))").to_string();
    assert!(report.contains("same = ns") && report.ends_with("right  poison"), "{report}");
}

#[test]
fn an_identity_that_only_refines_is_told_so() {
    for (text, told) in
        [("(udiv ?x ?x) = 1", true), ("(fmul ?x 1.0) = ?x", true), ("(udiv ?x ?x) = 0", false)]
    {
        assert_eq!(verdict(QUICKLY, text).to_string().contains("use `=>`"), told, "{text}");
    }
}

#[test]
fn a_rule_that_cannot_apply_is_reported() {
    let never = verdict(QUICKLY, "(add ?x #c) = ?x if (ult #c 0)");
    assert!(matches!(never, Verdict::NeverApplies { .. }) && never.status() == Status::Undecided);
    assert!(matches!(verdict(QUICKLY, "(zext:T (zext ?x:T)) = ?x"), Verdict::NoTypes));
}

#[test]
#[ignore = "needs z3"]
fn the_report_says_what_the_solver_showed() {
    let solver = z3();
    let prover = Prover::new(Some(&solver));
    let report = |text| verdict(prover, text).to_string();
    assert!(report("(xor (xor ?x ?y) ?y) = ?x").starts_with("proved at i1 i8 i16 i32 i64; exhaustive"));
    assert!(report("(zext (not ?x)) = (xor (zext ?x) (zext (or ?x -1)))").contains("i8/i16"));
    assert_eq!(report("(add ?x #c) = ?x if (ult #c 0)"), "its condition can never hold");

    let hurried = Prover { limit: Some(Duration::from_millis(50)), ..prover };
    let hard = verdict(hurried, &HARD.replacen("?x", "?x:i64", 1));
    assert!(hard.status() == Status::Undecided && hard.to_string().starts_with("undecided at i64"), "{hard}");
}

#[test]
fn loading_stops_at_the_first_wrong_rule() {
    let text = "(rule a (add ?x 0) = ?x)\n(native b)\n(rule c (add ?x 1) = ?x)\n(rule d (add ?x 2) = ?x)";
    let rules = read("test.rules", text).unwrap();
    assert_eq!(screen(&rules[..2]), Ok(()));
    let error = screen(&rules).unwrap_err();
    assert!(error.line == 3 && error.message.starts_with("rule `c` is refuted"), "{error}");
}

fn assert_at_worst(prover: Prover, worst: Status, rules: Vec<Rule>) {
    let failures = rules.into_par_iter().with_max_len(1).filter_map(|rule| {
        let verdict = prover.check(rule.rewrite.as_ref()?).unwrap();
        (verdict.status() > worst)
            .then(|| format!("{}:{}: {}: {verdict}", rule.origin.file, rule.origin.line, rule.name))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn built_in_rules_pass_their_tests() {
    assert_at_worst(QUICKLY, Status::Tested, built_in());
}

const PROVED: &str = include_str!("../../../rules/proved.txt");

#[test]
fn the_record_is_of_the_built_in_rules_as_they_stand() {
    let record = Record::read(PROVED);
    let is_stale = |rule: &Rule| rule.is_proved != record.has(rule);
    let stale: Vec<_> = built_in().into_iter().filter(is_stale).map(|rule| rule.name).collect();
    assert!(stale.is_empty(), "run `cargo run -- rules check --record rules` for {stale:?}");
}

/// The sample moves with every change of the record, and is the same for one commit.
#[test]
#[ignore = "needs z3"]
fn a_sample_of_the_recorded_proofs_is_made_again() {
    let mut rng = fastrand::Rng::with_seed(FxBuildHasher.hash_one(PROVED));
    let sample = rng.choose_multiple(built_in().into_iter().filter(|rule| rule.is_proved), 200);
    assert_at_worst(Prover::new(Some(&z3())), Status::Proved, sample);
}

#[test]
#[ignore = "needs z3"]
fn the_few_other_built_in_rules_are_proved_at_8_bits() {
    let others: Vec<_> =
        built_in().into_iter().filter(|rule| rule.rewrite.is_some() && !rule.is_proved).collect();
    assert!(others.len() <= 50, "{} rules lack a proof at 32 bits", others.len());
    assert_at_worst(Prover { is_brief: true, ..Prover::new(Some(&z3())) }, Status::Narrow, others);
}
