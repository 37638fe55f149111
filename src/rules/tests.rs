use super::*;
use crate::ir::{Flags, Op, Predicate, Type};

fn rules(text: &str) -> Result<Vec<Rule>, RuleError> {
    let rules = read("test.rules", text)?;
    check_distinct(&[], &rules)?;
    Ok(rules)
}

fn rewrite(text: &str) -> Rewrite {
    Rewrite::clone(&rules(&format!("(rule r {text})")).unwrap().remove(0).rewrite.unwrap())
}

#[track_caller]
fn assert_refused(text: &str, line: usize, cause: &str) {
    let error = rules(text).expect_err(text);
    assert!(error.line == line && error.message.contains(cause), "{text}\ngave {error}");
}

#[test]
fn built_in_rules_are_well_formed_and_distinct() {
    built_in().iter().try_for_each(lint::check).unwrap();
    check_distinct(&[], &built_in()).unwrap();
}

fn manual_rows(section: &str) -> impl Iterator<Item = Vec<&'static str>> {
    let text = include_str!("../../docs/rules.md").split("\n## ").find(|text| text.starts_with(section));
    let rows = text.unwrap().lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| row.split('|').skip(1).map(str::trim).collect())
}

fn quoted(cell: &str) -> impl Iterator<Item = &str> {
    cell.split('`').skip(1).step_by(2)
}

#[test]
fn the_manual_lists_every_operator_with_its_types_and_flags() {
    let mut listed = Vec::new();
    for row in manual_rows("Operators") {
        for name in quoted(row[0]) {
            let predicate = match name {
                "icmp" | "fcmp" => "ult",
                "is.fpclass" => "nan|pinf",
                _ => "",
            };
            let head = |flags: &str, suffix: &str| format!("{name}{suffix} {predicate} {flags}");
            for signature in row[1].split("; ") {
                let (operands, result) = signature.split_once(" → ").unwrap();
                let reads = |flags, wrong| reads_as(&head, flags, operands, result, wrong);
                assert_eq!(reads("", false), Ok(()), "{name}");
                // The operators that take any type accept the wrong one too.
                assert!(reads("", true).is_err() || operands.contains('T'), "{name}");
                for (flag, bits) in Flags::KEYWORDS.into_iter().chain([("edge", Flags::EDGE)]) {
                    let is_listed =
                        quoted(row[2]).any(|it| it == flag || it == "fast" && Flags::FAST.contains(bits));
                    let is_refused = reads(flag, false).is_err_and(|cause| cause.contains("cannot carry"));
                    assert_eq!(is_listed, !is_refused, "{name} {flag}");
                }
            }
            listed.push(if name == "ptradd" { "getelementptr" } else { name });
        }
    }
    let pure = Op::names().take_while(|&name| name != "parameter").filter(|name| !name.contains(".with."));
    let mut expected: Vec<_> = pure.chain(["load", "store", "call"]).collect();
    expected.sort_unstable();
    listed.sort_unstable();
    assert_eq!(listed, expected);
}

/// Reads a term with the types of a row of the manual. `is_wrong` gives its first operand another kind.
fn reads_as(
    head: &dyn Fn(&str, &str) -> String,
    flags: &str,
    operands: &str,
    result: &str,
    is_wrong: bool,
) -> Result<(), String> {
    let suffix = |ty: &str| match ty {
        "I" => ":int:I",
        "I′" => ":int",
        "F" => ":fp:F",
        "F′" => ":fp",
        "P" => ":ptr:P",
        "P′" => ":ptr",
        "i1" => ":i1",
        "T" => ":fp:T",
        "V" => ":vector:V",
        "V′" => ":vector",
        "E" => ":scalar",
        "A" => ":A",
        _ => "",
    };
    let operand = |(at, ty): (usize, &str)| match ty {
        "field" => ".i".to_owned(),
        "mask" => "#m".to_owned(),
        "callee" => "@f".to_owned(),
        "F" if is_wrong && at == 0 => "?wrong:i8".to_owned(),
        _ if is_wrong && at == 0 => "?wrong:float:scalar".to_owned(),
        _ => format!("?x{at}{}", suffix(ty)),
    };
    let operands: Vec<String> = operands.split(", ").enumerate().map(operand).collect();
    let text = format!("(({} {}))", head(flags, suffix(result)), operands.join(" "));
    let parsed = syntax::forms(&text).unwrap();
    let list = &parsed[0];
    terms::Parser::default().left(&list.items[0], list).map(drop).map_err(|error| error.message)
}

#[test]
fn the_manual_gives_the_reason_for_each_rule_in_rust() {
    let mut listed: Vec<_> = manual_rows("Rules in Rust").flat_map(|row| quoted(row[0])).collect();
    let rules = built_in();
    let mut native: Vec<_> =
        rules.iter().filter(|rule| rule.rewrite.is_none()).map(|rule| &*rule.name).collect();
    listed.sort_unstable();
    native.sort_unstable();
    assert_eq!(listed, native);
}

#[test]
fn the_examples_of_the_manual_are_rules() {
    let examples: Vec<_> = include_str!("../../docs/rules.md").split("```lisp").skip(1).collect();
    assert!(!examples.is_empty());
    for example in examples {
        assert!(!rules(example.split("```").next().unwrap()).unwrap().is_empty());
    }
}

#[test]
fn groups_nest_and_take_the_words_of_loops() {
    let text = "(group zeros (for $op (add sub) (group $op-zeros (rule $op ($op ?x 0) = ?x))) (group none))
        (rule alone (mul ?x 1) = ?x)";
    let rules = rules(text).unwrap();
    let names: Vec<Vec<&str>> = rules.iter().map(|rule| rule.names().collect()).collect();
    assert_eq!(names, [&["add", "zeros", "add-zeros"][..], &["sub", "zeros", "sub-zeros"], &["alone"]]);
    assert!(rules[0].is_in_file("test") && rules[0].is_in_file("test.rules") && !rules[0].is_in_file("est"));
}

#[test]
fn shorthands_stand_for_their_long_forms() {
    for (short, long) in [
        ("(not (neg ?x)) = (add ?x -0x1)", "(xor (sub 0 ?x) -1) = (add ?x -1)"),
        ("(ult samesign ?x ?y) => (slt ?x ?y)", "(icmp samesign ult ?x ?y) => (icmp slt ?x ?y)"),
        ("(udiv ?x #c) = (log2 #c) if (pow2 #c)", "(udiv ?x #c) = (cttz #c) if (eq (ctpop #c) 1)"),
        ("(finite ?x) = true", "(fcmp olt (fabs ?x) inf) = true"),
        ("(add (nuw nsw) () ?x 0) => ?x", "(add nuw nsw ?x 0) => ?x"),
    ] {
        assert_eq!(rewrite(short), rewrite(long));
    }
    let Form::Apply { op, flags, .. } = rewrite("(sle samesign ?x ?y) => true").left.form else { panic!() };
    assert_eq!((op, flags), (Op::ICmp(Predicate::Sle), Flags::SAMESIGN));
}

#[test]
fn types_are_inferred() {
    use Sort::*;
    let (bit, word) = (Exactly(Type::bool()), Exactly(Type::int(32)));
    for (text, sorts) in [
        ("(zext (zext ?x)) = (zext ?x)", vec![Integer; 3]),
        ("(select (eq ?x ?y) ?x ?y) = ?y", vec![Integer, bit]),
        ("(select ?c ?x:any ?x) = ?x", vec![Any, bit]),
        ("(eq ?p null) = (ule ?p null)", vec![bit, Pointer]),
        ("(fcmp oeq (fneg ?x) 0.0) = (fcmp oeq ?x 0.0)", vec![bit, Float]),
        ("(bitcast (bitcast ?x:any)) = (bitcast ?x)", vec![Any; 3]),
        ("(trunc:T (zext ?x:T)) = ?x", vec![Integer; 2]),
        ("(add ?x 1) = ?x if (ult (width ?x) 9)", vec![Integer, bit, word]),
    ] {
        assert_eq!(rewrite(text).sorts, sorts, "{text}");
    }
}

#[test]
fn loops_nest_and_rules_keep_their_lines() {
    let text = "; (rule
        (for ($s $sx) ((u zext) (s sext))
          (for ($name $term) ((twice ($sx ?x)))
            (rule $sx-$name ($sx $term) = ($sx ?x)))
          (rule $smin-self ($smin ?x ?x) ; )
             = ?x))
        (native last)";
    let rules = rules(text).unwrap();
    let found: Vec<_> = rules.iter().map(|rule| (rule.name.as_str(), rule.origin.line)).collect();
    assert_eq!(
        found,
        [("zext-twice", 4), ("umin-self", 5), ("sext-twice", 4), ("smin-self", 5), ("last", 7)]
    );
    let spelled_out = self::rules("(rule sext-twice (sext (sext ?x)) = (sext ?x))").unwrap();
    assert_eq!(rules[2].rewrite, spelled_out[0].rewrite);
}

#[test]
fn files_as_editors_save_them_read_alike() {
    let clean = "; caf\u{e9}\n(rule a (add ?x 0) = ?x)\n\n(rule b\n  (sub ?x 0) = ?x)\n";
    let summary = |text: &str| -> Vec<_> {
        rules(text).unwrap().into_iter().map(|rule| (rule.origin, rule.name, rule.rewrite)).collect()
    };
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(' ', "\t"),
        format!("\u{feff}{}", clean.trim_end()),
    ] {
        assert_eq!(summary(&text), summary(clean));
    }
    assert!(summary("").is_empty());
}

#[test]
fn malformed_files_are_refused_with_line_and_cause() {
    for (text, line, cause) in [
        ("\n(rule a (add ?x 0 = ?x)\n(rule b (sub ?x 0) = ?x)", 2, "never closed"),
        ("(rule a (add ?x 0) = ?x)\n)", 2, "closes nothing"),
        ("// add", 1, "not `//`"),
        ("(rule \"a\" (add ?x 0) = ?x)", 1, "'\"'"),
        ("(rule a (add ?x 0) \u{21d2} ?x)", 1, "only stand in a comment"),
        ("(\0r\0", 1, "not UTF-8"),
        ("()", 1, "starts with `rule`"),
        ("(rule (add ?x 0) = ?x)", 1, "(rule NAME LEFT = RIGHT)"),
        ("(rule a (add ?x 0) -> ?x)", 1, "(rule NAME LEFT = RIGHT)"),
        ("(rule a (add ?x 0) = ?x if)", 1, "(rule NAME LEFT = RIGHT)"),
        ("(rule a* (add ?x 0) = ?x)", 1, "only letters"),
        ("(native)", 1, "(native NAME)"),
        ("(group (native a))", 1, "(group NAME FORM…)"),
        ("(group g a)", 1, "(group NAME FORM…)"),
        ("(for a (x) (native y))", 1, "(for $NAME"),
        ("(for $a () (native y))", 1, "(for $NAME"),
        ("(for ($a $b) ((x y)\n(z)) (native $a))", 2, "`(z)` does not match"),
        ("(for $a (x)\n(native $b))", 2, "no `for` around `$b`"),
        ("(for $a ((x)) (native n-$a))", 1, "cannot be part of"),
        ("(rule a\n(add ?x\n(plus ?x 0)) = ?x)", 3, "rule `a`: `plus` is not an operator"),
    ] {
        assert_refused(text, line, cause);
    }
}

#[test]
fn ill_formed_rules_are_refused() {
    for (text, cause) in [
        ("(add ?x) = ?x", "takes 2 operands, but has 1"),
        ("(add x 0) = x", "`x` is neither"),
        ("(add ?x 0 nsw) => ?x", "right after its operator"),
        ("(add ?x 999999999999999999999999999999999999999999) = ?x", "is neither"),
        ("((add) ?x 0) = ?x", "must start with an operator"),
        ("(icmp olt ?x ?y) = true", "one of its predicates"),
        ("(fence ?x) = ?x", "cannot name `fence`"),
        ("(getelementptr ?p 0) => ?p", "with `ptradd`"),
        ("(ptradd ?p 0 0) => ?p", "each `ptradd` has one offset"),
        ("(extractvalue ?a first) => poison", "`first` is no field"),
        ("(extractvalue ?a .i) => (extractvalue ?a .j)", "`.j` does not occur on the left"),
        ("(extractelement ?v:scalar 0) => poison", "a scalar meets a vector"),
        ("(shufflevector ?a ?a ?m) => poison", "must be a constant"),
        ("(call f ?x) => ?x", "a name such as `@f`"),
        ("(load ?p) = 0", "cannot start with `load`"),
        ("(add (load ?p) (load ?q)) = (load ?p)", "only the one `load`"),
        ("(add nsw (load ?p) 0) => (load ?p)", "only stand in an identity"),
        ("(store ?x ?p:P) = (store ?x null:P)", "only the one `store`"),
        ("(add exact ?x 0) => ?x", "cannot carry the flag `exact`"),
        ("(add ?x 0) = ?y", "`?y` does not occur on the left"),
        ("(add ?x 0) = ?x if (eq #c 0)", "`#c` does not occur on the left"),
        ("?x = (add ?x 0)", "must start with an operator"),
        ("(add ?x 0) = (add ?x 0)", "both sides are the same"),
        ("(fadd ?x 0) = ?x", "an integer meets a float"),
        ("(add ?x:any 0) = ?x", "any type meets an integer"),
        ("(add ?x:i8 ?y:i16) = ?x", "i8 meets i16"),
        ("(add ?x:word 0) = ?x", "`word` is not a type"),
        ("(fcmp oeq ?x ?x) = ?x", "left side is i1, but the right side is a float"),
        ("(fneg ?x) = ?x if ?x", "must be i1"),
        ("(add ?x ?y) = (trunc (zext ?x))", "type of `zext` does not follow"),
        ("(zext ?x) = ?x", "have the same type"),
        ("(zext:i8 ?x:i16) = 0", "no `zext` from i16 to i8"),
        ("(add ?x:i8 300) = ?x", "300 does not fit i8"),
        ("(add nsw ?x 0) = ?x", "flags on `add`; use `=>`"),
        ("(add ?x undef) = undef", "`undef`; use `=>`"),
        ("(freeze ?x) = ?x", "`freeze`; use `=>`"),
        ("(add ?x 1) => ?x if (eq (add nsw ?x 1) 0)", "a condition cannot name flags"),
        ("(add same ?x 0) => ?x", "only stand on the right"),
        ("(add ?x (width ?x)) = ?x", "`width` cannot stand on the left"),
        ("(add ?x 0) = ?x if (noundef ?x)", "whole condition of a refinement"),
        ("(add ?x* 0) = ?x*", "inside `phi`"),
        ("(phi (phi ?x)) = ?x", "cannot nest"),
        ("(add (phi ?x self) 0) = ?x", "a left side that starts with `phi`"),
        ("(phi #a* ?x* self) = (phi #a* ?x*)", "one term, or 3"),
        ("(add ?x 0) = (phi ?x)", "needs one on the left"),
    ] {
        assert_refused(&format!("\n(rule r {text})"), 2, cause);
    }
}

#[test]
fn duplicates_are_found_up_to_renaming_and_commutation() {
    assert_refused("(native a)\n(rule a (add ?x 0) = ?x)", 2, "same name as `a` at test.rules:1");
    let both = |first, second| format!("(rule a {first})\n(rule b {second})");
    for (first, second) in [
        ("(add (sub ?a ?b) ?b) = ?a", "(add ?y (sub ?x ?y)) = ?x"),
        ("(ult (or ?a ?b) ?a) = false", "(ugt ?y (or ?x ?y)) = false"),
        ("(and #a #b) = 0 if (eq #a 1) (ult #b 1)", "(and #c #d) = 0 if (ugt 1 #c) (eq 1 #d)"),
    ] {
        assert_refused(&both(first, second), 2, "`b` is a duplicate of `a` at test.rules:1");
    }
    for (first, second) in [
        ("(sub ?a ?b) = ?a", "(sub ?a ?b) = ?b"),
        ("(add ?a ?b) = 0", "(add ?a ?a) = 0"),
        ("(add ?a ?b) = 0", "(add ?a #b) = 0"),
        ("(add ?a ?b) = 0", "(add ?a ?b) => 0"),
        ("(ult ?a ?b) = (eq ?a 0)", "(ugt ?a ?b) = (eq ?a 0)"),
        ("(trunc (zext ?a)) = 0", "(trunc:T (zext ?a:T)) = 0"),
    ] {
        assert!(rules(&both(first, second)).is_ok(), "{first} and {second}");
    }
}

#[test]
fn input_past_a_limit_is_refused() {
    let nest = |open: &str, inner: &str, depth| format!("{}{inner}{}", open.repeat(depth), ")".repeat(depth));
    assert_refused(&"(".repeat(1_000_000), 1, "more than 64 deep");
    assert_refused(&nest("(for $a (1 2 3 4 5 6 7 8)", "(native n)", 50), 1, "more than 20000 rules");
    let doubling = |row| format!("(for $a (x) {})", nest(&format!("(for $a ({row})"), "(native $a)", 50));
    assert_refused(&doubling("(add $a $a)"), 1, "at most 500 words");
    assert_refused(&doubling("$a$a"), 1, "at most 200 characters");
    assert_refused(&doubling("(((($a))))"), 1, "more than 64 deep");
    assert_refused(&format!("(rule r {} = 0)", nest("(add ?x ", "0", 13)), 1, "at most 12 commutative");
}

#[test]
fn a_double_arrow_states_both_directions() {
    let both = rules("(rule r (mul ?a (add ?b ?c)) <=> (add (mul ?a ?b) (mul ?a ?c)))").unwrap();
    assert_eq!(both[1].name, "r/reversed");
    assert_eq!(both[1].rewrite, Some(rewrite("(add (mul ?a ?b) (mul ?a ?c)) = (mul ?a (add ?b ?c))").into()));
    assert_eq!(rewrite("(shl nuw ?x 1) <=> (add nuw ?x ?x)").kind, Kind::Refinement);
    assert_eq!(rules("(rule r (add (add ?a ?b) ?c) <=> (add ?a (add ?b ?c)))").unwrap().len(), 1);
    assert_refused(
        "(rule r (sub (add ?a ?b) ?b) <=> ?a)",
        1,
        "`r/reversed`: `?b` does not occur on the left",
    );
}

#[test]
fn every_name_that_a_stored_file_may_give_to_native_resolves() {
    let names = "fold-constants fold-undefined forward-store sum-normal-form xor-normal-form compare-sums
        product-normal-form set-normal-form truth-table spelled-reversal demanded-bits change-width
        compare-interval combine-intervals compare-three-way fcmp-table combine-fcmps
        combine-fast-fcmps fcmp-bounds fptoi-bounds fast-normal-form assume-condition smaller-term
        phi-trivial phi-web-trivial phi-twins phi-undefined phi-sink cast-out-of-phi cast-into-phi
        fold-into-phi bitcast-bitcast retype-load retype-store pointer-round-trip
        compare-pointer-casts address-zero address-constant address-distance address-merge
        address-order checked-field extract-inserted insert-extracted extract-lane blend-operations
        gather-lanes";
    for name in names.split_whitespace() {
        let found = resolve(&rules(&format!("(native {name})")).unwrap()).unwrap();
        assert_eq!(found.is_empty(), name == "forward-store", "{name}");
    }
}
