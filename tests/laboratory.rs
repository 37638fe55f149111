//! `eqopt rules list`, `profile`, `trial` and `ablate`, and `eqopt explain`.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, assert_holds};

const INPUT: &str = r#"
define i32 @helped(i32 %x) {
  %hour = urem i32 %x, 3600
  %"sec\5C&ond" = urem i32 %hour, 60
  ret i32 %"sec\5C&ond"
dead:
  unreachable
}

define i32 @untouched(i32 %x, i32 %y) {
  %a = udiv i32 %x, 7
  %b = xor i32 %a, %y
  ret i32 %b
}
"#;

const RULES: &str = "\
(rule nested-rem  (urem (urem ?x #a) #b)  =  (urem ?x #b)  if (eq (urem #a #b) 0))
(rule no-match    (bswap (bswap ?x))      =  ?x)
(rule no-luck     (udiv ?x #c)            =  ?x            if (eq #c 1))
";

/// Together they rewrite a product of sums in ever more ways.
const EXPLOSIVE: &str = "\
(rule free-sum      (add (add ?a ?b) ?c)  =  (add ?a (add ?b ?c)))
(rule free-product  (mul (mul ?a ?b) ?c)  =  (mul ?a (mul ?b ?c)))
(rule distribute    (mul ?a (add ?b ?c))  =  (add (mul ?a ?b) (mul ?a ?c)))
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("in.ll", INPUT), ("new.rules", RULES)])
}

fn report(run: Run) -> Value {
    run.exits(0).json()
}

#[test]
fn rules_are_listed_with_their_places() {
    let sandbox = sandbox();
    sandbox.eqopt("rules list").exits(0).prints(&["identity", "rules/", ".rules:"]);
    let listed = report(
        sandbox
            .eqopt("rules list no-* --no-default-rules --rules . --disable-rule *-luck --unchecked --json"),
    );
    assert_eq!(
        listed,
        json!([{ "name": "no-match", "kind": "identity", "file": "./new.rules", "line": 2, "groups": [], "proved": false }])
    );
    sandbox.eqopt("rules list --disable-rule misspelt").exits(1).tells(&["no rule matches `misspelt`"]);
}

#[test]
fn a_glob_disables_built_in_and_added_rules_alike() {
    let listed = report(sandbox().eqopt("rules list --rules . --disable-rule * --disable-rule udiv-* -json"));
    assert_eq!(listed, json!([]));
}

#[test]
fn an_empty_directory_stops_no_other_input() {
    let sandbox = sandbox();
    std::fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox
        .eqopt("explain empty in.ll --function helped")
        .exits(1)
        .tells(&["holds no .ll"])
        .prints(&["@helped"]);
}

#[test]
fn a_function_is_found_however_it_is_spelled_or_said_to_be_unread() {
    let functions =
        "define void @\"gr\\C3\\B6\"() {\n  ret void\n}\ndefine void @odd() {\n  levitate\n  ret void\n}\n";
    let sandbox = Sandbox::with(&[("in.ll", functions)]);
    sandbox.eqopt("explain in.ll --function grö").exits(0).prints(&["Nothing changed"]);
    sandbox.eqopt("explain in.ll --function odd").exits(1).tells(&["@odd has unknown syntax (line 5"]);
}

#[test]
fn added_rules_are_checked_before_they_are_used() {
    let sandbox = sandbox();
    for (rule, cause) in [
        ("(rule wrong (urem (urem ?x #a) #b) = (urem ?x #b))", "refuted"),
        ("(rule short (urem ?x) = ?x)", "operand"),
        ("(native unheard-of)", "no rule named `unheard-of`"),
    ] {
        sandbox.write("bad.rules", format!("\u{feff}; A comment.\r\n\t{rule}"));
        sandbox.eqopt("in.ll --rules bad.rules").exits(1).tells(&[cause, "bad.rules:2:2", rule]);
    }
    sandbox.write("bad.rules", "(rule wrong (xor ?x ?y) = ?x)");
    sandbox.eqopt("in.ll --rules bad.rules --unchecked").exits(0).prints(&["@untouched", "ret i32"]);
    sandbox
        .eqopt("in.ll --no-default-rules --rules new.rules --rules new.rules")
        .exits(1)
        .tells(&["nested-rem"]);
}

#[test]
fn a_trial_says_what_each_rule_did_or_why_it_did_nothing() {
    let sandbox = sandbox();
    sandbox.eqopt_alone("rules trial new.rules in.ll --no-default-rules").exits(0).prints(&[
        "nested-rem (new.rules:1): tested",
        "in the result 1 time",
        "helped 1 function",
        "@helped in in.ll",
        "urem i32 %x, 60",
        "hurt 0 functions",
        "no-match",
        "its pattern matched nothing",
        "no-luck",
        "its condition failed",
    ]);
    let trial = report(sandbox.eqopt_alone("rules trial new.rules in.ll --no-default-rules --json"));
    assert_eq!([&trial["without"]["instructions"], &trial["with"]["instructions"]], [6, 5]);
}

#[test]
#[ignore = "needs llvm-22"]
fn machine_code_judges_a_trial_and_an_ablation() {
    let sandbox = sandbox();
    let trial = report(sandbox.eqopt("rules trial new.rules in.ll --no-default-rules --machine --json"));
    let saved = trial["without"]["bytes"].as_i64().unwrap() - trial["with"]["bytes"].as_i64().unwrap();
    assert!(saved > 0 && trial["rules"][0]["helped"]["bytes_change"] == -saved, "{trial:#}");
    let ablation =
        report(sandbox.eqopt("rules ablate in.ll --no-default-rules --rules . --unchecked --machine --json"));
    assert_eq!(ablation["losses"][0]["bytes"], saved, "{ablation:#}");
}

#[test]
fn an_ablation_reruns_only_what_a_rule_touched() {
    let sandbox = sandbox();
    let ablate = |more| {
        sandbox.eqopt(&format!("rules ablate in.ll --no-default-rules --rules new.rules --unchecked {more}"))
    };
    let figures = |more| {
        let loss = &report(ablate(more))["losses"][0];
        json!([loss["name"], loss["rules"], loss["rerun"], loss["worse"], loss["instructions"]])
    };
    assert_eq!(figures("--json"), json!(["new.rules", 3, 1, 1, 1]));
    assert_eq!(figures("--json --by rule --whole"), json!(["nested-rem", 1, 2, 1, 1]));
    assert_eq!(figures("--json --by rule --only no-l*"), json!(["no-luck", 1, 0, 0, 0]));
    ablate("--by rule").exits(0).prints(&[
        "nested-rem",
        "+1",
        "@helped in in.ll",
        "3 ablations",
        "2 never applied",
    ]);
    ablate("--only misspelt").exits(1).tells(&["no rule matches `misspelt`"]);
}

#[test]
fn an_ablation_blames_no_rule_for_what_was_learnt_across_calls() {
    let module = "define internal i32 @seven() {\n  ret i32 7\n}\n\
                  define i32 @f(i32 %x) {\n  %a = urem i32 %x, 3600\n  %b = urem i32 %a, 60\n  %c = call i32 @seven()\n  %d = xor i32 %b, %c\n  ret i32 %d\n}\n";
    let sandbox = Sandbox::with(&[("in.ll", module), ("new.rules", RULES)]);
    let ablation =
        report(sandbox.eqopt("rules ablate in.ll --no-default-rules --rules new.rules --unchecked --json"));
    assert_eq!([&ablation["losses"][0]["rerun"], &ablation["losses"][0]["instructions"]], [1, 1]);
}

#[test]
fn a_trial_carries_on_without_a_refuted_rule() {
    let sandbox = sandbox();
    sandbox.write("new.rules", format!("(rule wrong (xor ?x ?y) = ?x)\n{RULES}"));
    let run = sandbox.eqopt_alone("rules trial new.rules in.ll --no-default-rules").exits(1);
    run.prints(&["wrong (new.rules:1): refuted", "?y =", "nested-rem", "helped 1 function"]);
}

#[test]
fn explosive_rules_stop_at_the_budget_and_are_named() {
    let sums =
        (0..12).map(|i| format!("  %s{i} = add i32 %p{i}, %y\n  %p{} = mul i32 %p{i}, %s{i}\n", i + 1));
    let input =
        format!("define i32 @f(i32 %p0, i32 %y) {{\n{}  ret i32 %p12\n}}\n", sums.collect::<String>());
    let sandbox = Sandbox::with(&[("in.ll", &input), ("new.rules", RULES), ("wild.rules", EXPLOSIVE)]);
    let run = sandbox.eqopt("in.ll --no-default-rules --rules wild.rules --stats -o out.ll");
    run.exits(0).tells(&["note: stopped at a budget", "@f", "--max-nodes", "1 hit a budget"]);
    sandbox.eqopt("verify in.ll out.ll").exits(0);
    let profile = report(sandbox.eqopt("rules profile in.ll --no-default-rules --rules . --json"));
    let having = |character| {
        profile["rules"].as_array().unwrap().iter().filter(|rule| rule["character"] == character).count()
    };
    assert_eq!([having("explosive"), having("idle")], [1, 3], "{profile:#}");
}

#[test]
fn a_result_is_explained_by_rules_and_passes() {
    let sandbox = sandbox();
    let explain = |more| sandbox.eqopt(&format!("explain in.ll --no-default-rules --rules new.rules {more}"));
    explain("--function helped").exits(0).prints(&[
        "@helped",
        "nested-rem (new.rules:1)",
        "removed unreachable",
    ]);
    explain("--function untouched").exits(0).prints(&["Nothing changed"]);
    explain("").exits(1).tells(&["2 functions", "--function"]);
    explain("--function absent").exits(1).tells(&["named `absent`"]);

    explain("--function helped --dot graph.dot --egraph-json graph.json").exits(0);
    assert_holds(&sandbox.read("graph.dot"), &["digraph", "urem", "filled"]);
    let graph: Value = serde_json::from_str(&sandbox.read("graph.json")).unwrap();
    let nodes = graph["nodes"].as_object().unwrap();
    let at_root: Vec<_> = nodes.values().filter(|node| node["eclass"] == graph["root_eclasses"][0]).collect();
    assert_eq!(at_root.len(), 2, "{graph:#}");
    let mut children = at_root.iter().flat_map(|node| node["children"].as_array().unwrap());
    assert!(children.all(|child| nodes.contains_key(child.as_str().unwrap())), "{graph:#}");
}

#[test]
#[ignore = "needs graphviz"]
fn graphviz_draws_any_name_as_text() {
    let sandbox = Sandbox::with(&[("in.ll", &INPUT.replace("%x", r#"%"x]; \5CN &lt;""#))]);
    sandbox.eqopt("explain in.ll --function helped --dot graph.dot").exits(0);
    let drawn =
        Run::of(&mut sandbox.command("dot", "-Tsvg graph.dot")).exits(0).prints(&[r"x]; \5CN &amp;lt;"]);
    assert_eq!(drawn.stderr, "");
}
