//! The search of regions: its levels, its extractors, and what it reports.

use crate::sandbox::Sandbox;

const BOX: &str = include_str!("../samples/box.ll");

/// Seven terms have too many bracketings to saturate.
const LONG_SUMS: &str = "
define i8 @sums(i8 %a, i8 %b, i8 %c, i8 %d, i8 %e, i8 %f, i8 %g) {
  %ab = add i8 %a, %b
  %abc = add i8 %ab, %c
  %abcd = add i8 %abc, %d
  %abcde = add i8 %abcd, %e
  %abcdef = add i8 %abcde, %f
  %all = add i8 %abcdef, %g
  ret i8 %all
}";

fn function(parameters: &str, body: &str) -> String {
    format!("declare void @keep(i8)\ndefine void @f({parameters}) {{\n{body}\n  ret void\n}}\n")
}

#[test]
fn the_design_page_follows_the_sample_rightly() {
    let (sandbox, page) = (Sandbox::with(&[("box.ll", BOX)]), include_str!("../docs/design.md"));
    let shown: Vec<_> =
        page.split("```llvm\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(BOX).contains(&words(shown[0])));
    assert!(words(&sandbox.eqopt("box.ll").exits(0).stdout).contains(&words(shown[1])));
    let report = [
        "regroup-mul",
        "Search of 3 instructions for %volume, %floor",
        "saturated; cost 309 -> 206",
        "proved optimal",
    ];
    sandbox.eqopt("explain box.ll").exits(0).prints(&report);
}

#[test]
fn only_the_higher_level_searches_where_nothing_repeats() {
    let sandbox = Sandbox::with(&[("sums.ll", LONG_SUMS)]);
    let searches = |level| sandbox.eqopt(&format!("explain sums.ll --json {level}")).exits(0).stdout;
    assert!(!searches("-O2").contains("lower_bound") && searches("-O3").contains("lower_bound"));
    sandbox.eqopt("sums.ll -O7").exits(2);
}

#[test]
fn a_large_function_is_searched_only_where_terms_can_meet() {
    let is_searched = |terms: &str| {
        let body = format!(
            "{terms}\ncall void @keep(i8 %p)\ncall void @keep(i8 %q){}",
            "\ncall void @keep(i8 0)".repeat(60)
        );
        let sandbox = Sandbox::with(&[("large.ll", &function("i8 %a, i8 %b, i8 %c, i8 %d", &body))]);
        sandbox.eqopt("explain large.ll --json").exits(0).stdout.contains("lower_bound")
    };
    assert!(is_searched("%ab = mul i8 %a, %b\n%p = mul i8 %ab, %c\n%q = mul i8 %a, %c"));
    assert!(!is_searched("%ab = mul i8 %a, %b\n%p = mul i8 %ab, %c\n%q = mul i8 %ab, %d"));
}

#[test]
fn stats_show_iterations_bans_and_the_stop_reason() {
    let run = Sandbox::with(&[("sums.ll", LONG_SUMS)]).eqopt("sums.ll -O3 --max-nodes 10 --stats").exits(0);
    run.tells(&[
        "search ended by",
        "lower bound",
        "node limit",
        "iteration",
        "regroup-add",
        "@sums: node limit",
    ]);
}

#[test]
fn the_exact_extractor_finds_sharing_that_the_greedy_one_misses() {
    let sums = ["c", "d", "e"].map(|x| {
        format!("%a{x} = add i8 %a, %{x}\n%sum{x} = add i8 %a{x}, %b\ncall void @keep(i8 %sum{x})\n")
    });
    let sandbox = Sandbox::with(&[("in.ll", &function("i8 %a, i8 %b, i8 %c, i8 %d, i8 %e", &sums.concat()))]);
    let additions = |extractor| {
        sandbox.eqopt(&format!("in.ll --extract {extractor}")).exits(0).stdout.matches("= add").count()
    };
    assert_eq!([additions("greedy"), additions("exact")], [6, 4]);
}

#[test]
fn a_cheaper_form_that_is_not_taken_is_shown_with_its_reason() {
    let rules = "(rule double (mul ?x 2) = (add ?x ?x))";
    for (parameters, body, options, reason) in [
        (
            "i1 %a, i1 %b",
            "%r = select i1 %a, i1 %b, i1 false\n%w = zext i1 %r to i8\ncall void @keep(i8 %w)",
            "",
            "poison: %b",
        ),
        (
            "i8 %a",
            "%r = mul i8 %a, 2\ncall void @keep(i8 %r)",
            "--no-default-rules --rules mine.rules --cost slow.costs",
            "undef: %a",
        ),
        (
            "i8 %a, i8 %b, i1 %c",
            "br i1 %c, label %x, label %y\nx:\n%p = xor i8 %a, 1\ncall void @keep(i8 %p)\nbr label %y\ny:\n%r = xor i8 %a, 1\ncall void @keep(i8 %r)",
            "",
            "is not available there",
        ),
    ] {
        let files =
            [("in.ll", &*function(parameters, body)), ("mine.rules", rules), ("slow.costs", "mul 150")];
        Sandbox::with(&files)
            .eqopt(&format!("explain in.ll --unchecked {options}"))
            .exits(0)
            .prints(&["Cheaper, but not taken", reason]);
    }
}

#[test]
fn a_value_is_frozen_where_that_unlocks_a_cheaper_form() {
    let body = "%r = mul i8 %a, 2\ncall void @keep(i8 %r)";
    let files = [
        ("in.ll", &*function("i8 %a", body)),
        ("mine.rules", "(rule double (mul ?x 2) = (add ?x ?x))"),
        ("slow.costs", "mul 900"),
    ];
    let run =
        Sandbox::with(&files).eqopt("in.ll --no-default-rules --rules mine.rules --cost slow.costs --verify");
    run.exits(0).prints(&["%a.freeze = freeze i8 %a", "add i8 %a.freeze, %a.freeze"]);
}

#[test]
fn a_rule_may_repeat_a_built_in_one_and_is_disabled_in_both_directions() {
    let rules = "(rule mine (add (add ?x ?y) ?z) = (add ?x (add ?y ?z)))\n(rule twice (shl ?x 1) <=> (sub ?x (neg ?x)))";
    let sandbox = Sandbox::with(&[("box.ll", BOX), ("mine.rules", rules)]);
    sandbox
        .eqopt("box.ll --rules mine.rules")
        .exits(0)
        .tells(&["mine.rules:1", "is a duplicate of `regroup-add`"]);
    let list = "rules list twice* --rules mine.rules";
    sandbox.eqopt(list).exits(0).prints(&["twice", "twice/reversed"]);
    assert!(!sandbox.eqopt(&format!("{list} --disable-rule twice")).stdout.contains("twice"));
}
