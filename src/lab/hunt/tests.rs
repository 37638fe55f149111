//! The properties that every pass must have, on generated functions.

use std::ops::Range;
use std::time::Duration;

use rayon::prelude::*;

use super::examine::judge;
use super::*;
use crate::egraph::{Budget, Level};
use crate::lab::llvm::Tool;
use crate::pipeline::PASSES;

/// Checks these seeds, and gives how many showed something.
fn hold(optimizer: &Optimizer, seeds: Range<u64>) -> usize {
    let passes = |&seed: &u64| match generated(optimizer, seed) {
        Ok(outcome) => outcome == Outcome::Passed,
        Err(flaw) => panic!("seed {seed}: {flaw}\n{}", flaw.input),
    };
    seeds.into_par_iter().filter(passes).count()
}

#[test]
fn the_default_pipeline_is_valid_right_and_deterministic() {
    assert!(hold(&Optimizer::default(), 0..600) > 400);
}

#[test]
fn the_highest_level_is_valid_right_and_deterministic() {
    let optimizer = Optimizer::with_budget(Rules::built_in(), Costs::default(), Budget::at(Level::O3));
    assert!(hold(&optimizer, 600..900) > 200);
}

#[test]
fn each_pass_alone_is_valid_right_and_deterministic() {
    let mut optimizer = Optimizer::default();
    for (pass, start) in PASSES.iter().zip((1000..).step_by(200)) {
        optimizer.schedule = pass.name.parse().unwrap();
        assert!(hold(&optimizer, start..start + 200) > 0, "{}", pass.name);
    }
}

#[test]
fn a_wrong_rule_is_found_and_its_module_reduced() {
    let mut rules = Rules::none();
    rules.add_checked_by("wrong.rules", "(rule wrong (xor ?x #c) = ?x)", |_| Ok(())).unwrap();
    let exercise = exercise(&rules, 100);
    assert!(matches!(exercise.verdict(0), rules::Verdict::Suspect(_)));
    let smallest = exercise.flaws.iter().map(|(flaw, _)| flaw.input.lines().count()).min();
    assert!(smallest < Some(12), "{:?}", exercise.flaws);
}

#[test]
fn generated_modules_depend_on_the_seed_alone_and_cover_the_language() {
    let text: String = (0..600).map(generate).collect();
    assert_eq!(text, (0..600).map(generate).collect::<String>());
    let features = "nsw exact poison undef freeze shufflevector fadd bitcast getelementptr alloca memcpy \
        switch phi invoke volatile byval orphan with.overflow @local1 addrspace null_pointer_is_valid \
        noimplicitfloat denormal convergent noduplicate nomerge returned nofpclass( range( !captures !range \
        !nofpclass !nonnull !noundef !align !alias.scope !llvm.loop";
    assert_eq!(features.split_whitespace().find(|feature| !text.contains(feature)), None);
}

#[test]
#[ignore = "needs LLVM"]
fn llvm_accepts_generated_modules() {
    let opt = Tool::newest("opt").unwrap();
    for text in (0..400).map(generate) {
        let verified =
            opt.run(&["-passes=verify", "-disable-output"], text.as_bytes(), Duration::from_secs(60));
        assert_eq!(verified.err().map(|trouble| trouble.to_string()), None, "{text}");
    }
}

/// What is wrong with the result that these replacements make of `text`.
fn flaw_after(text: &str, replacements: &[(&str, &str)]) -> Option<FlawKind> {
    let result = replacements.iter().fold(text.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
    assert_ne!(result, text);
    judge(text, &result, INPUTS).err().map(|flaw| flaw.kind)
}

#[test]
fn new_float_code_is_forbidden_under_noimplicitfloat() {
    let text = "define float @f(float %x) noimplicitfloat {
  %bits = bitcast float %x to i32
  %flipped = xor i32 %bits, -2147483648
  %y = bitcast i32 %flipped to float
  ret float %y
}
";
    let negate = [("bitcast i32 %flipped to float", "fneg float %x")];
    assert_eq!(flaw_after(text, &negate), Some(FlawKind::Forbidden));
    assert_eq!(flaw_after(&text.replace(" noimplicitfloat", ""), &negate), None);
}

#[test]
fn restricted_calls_are_neither_copied_nor_merged() {
    let text = "declare void @g(i32) RESTRICTION
define void @f(i1 %c) {
  br i1 %c, label %left, label %right
left:
  call void @g(i32 1)
  br label %end
right:
  call void @g(i32 2)
  br label %end
end:
  call void @g(i32 3)
  ret void
}
";
    let copy = [("  br label %end", "  call void @g(i32 3)\n  ret void")];
    let merge = [
        ("  call void @g(i32 1)\n", ""),
        ("  call void @g(i32 2)\n", ""),
        ("end:", "end:\n  %n = phi i32 [ 1, %left ], [ 2, %right ]\n  call void @g(i32 %n)"),
    ];
    let forbidden = Some(FlawKind::Forbidden);
    for (restriction, flaws) in [
        ("convergent", [forbidden, forbidden]),
        ("noduplicate", [forbidden, None]),
        ("nomerge", [None, forbidden]),
        ("", [None, None]),
    ] {
        let text = text.replace("RESTRICTION", restriction);
        assert_eq!([flaw_after(&text, &copy), flaw_after(&text, &merge)], flaws, "{restriction}");
    }
}

#[test]
fn a_store_to_a_valid_null_counts() {
    let text = "@at.null = global [8 x i32] zeroinitializer, align 16
define void @f() null_pointer_is_valid {
  store i32 1, ptr null, align 4
  ret void
}
";
    assert_eq!(flaw_after(text, &[("ret void", "unreachable")]), Some(FlawKind::Miscompile));
    assert_eq!(flaw_after(text, &[("align 4", "align 1")]), None);
}

#[test]
fn a_store_that_promises_no_capture_stands_for_no_other() {
    let text = r#"define void @f(ptr %p, ptr %q) {
  store ptr %p, ptr %q, align 1, !captures !{!"address"}
  store ptr %p, ptr %q, align 8
  ret void
}
"#;
    let drop_line = |at| [(text.lines().nth(at).unwrap(), "")];
    assert_eq!(flaw_after(text, &drop_line(1)), None);
    assert_eq!(flaw_after(text, &drop_line(2)), Some(FlawKind::Miscompile));
}

#[test]
fn type_tags_with_one_content_are_one_tag() {
    let text = r#"define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}
!0 = !{!"root"}
!1 = !{!"integer", !0, i64 0}
!2 = !{!"integer", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;
    let forward = [("ret i32 %v", "ret i32 1")];
    assert_eq!(flaw_after(text, &forward), Some(FlawKind::Miscompile));
    assert_eq!(flaw_after(&text.replacen("integer", "other", 1), &forward), None);
}

#[test]
#[ignore = "needs csmith, clang and LLVM"]
fn csmith_programs_print_the_same() {
    let (csmith, optimizer) = (Csmith::find().unwrap(), Optimizer::default());
    let outcomes: Vec<_> =
        (0..6).into_par_iter().map(|seed| csmith.check(&optimizer, seed).unwrap()).collect();
    let outcomes: Vec<_> =
        outcomes.into_iter().map(|outcome| outcome.map_err(|flaw| flaw.to_string()).unwrap()).collect();
    assert!(outcomes.contains(&Outcome::Passed));
}

#[test]
#[ignore = "needs LLVM"]
fn stress_modules_come_out_valid() {
    let (stress, optimizer) = (Stress::find().unwrap(), Optimizer::default());
    for seed in 0..32 {
        assert_eq!(
            stress.check(&optimizer, seed).unwrap().map_err(|flaw| flaw.to_string()),
            Ok(Outcome::Passed)
        );
    }
}

#[test]
fn every_native_rule_has_a_part_in_a_validated_result() {
    let rules = Rules::built_in();
    let exercise = exercise(&rules, 600);
    let natives = rules.0.iter().enumerate().filter(|(_, rule)| rule.rewrite.is_none());
    let untested = natives.filter_map(|(index, rule)| match exercise.verdict(index) {
        rules::Verdict::Native { contributed: 1.., .. } => None,
        verdict => Some(format!("{}: {verdict}", rule.name)),
    });
    let untested = untested.collect::<Vec<_>>().join("\n");
    assert!(untested.is_empty(), "these need a repair, or a function in rules/examples.ll:\n{untested}");
}
