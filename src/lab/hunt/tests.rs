//! The properties that every pass must have, on generated functions.

use std::ops::Range;

use super::*;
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
    rules.add_unchecked("wrong.rules", "(rule wrong (xor ?x #c) = ?x)").unwrap();
    let exercise = exercise(&rules, 100);
    assert!(matches!(exercise.verdict(0), rules::Verdict::Suspect(_)));
    let smallest = exercise.flaws.iter().map(|(flaw, _)| flaw.input.lines().count()).min();
    assert!(smallest < Some(12), "{:?}", exercise.flaws);
}

#[test]
fn generated_modules_depend_on_the_seed_alone_and_cover_the_language() {
    let text: String = (0..300).map(generate).collect();
    assert_eq!(text, (0..300).map(generate).collect::<String>());
    let features = "nsw exact poison undef freeze shufflevector fadd bitcast getelementptr alloca memcpy \
        switch phi invoke volatile byval orphan with.overflow @local1";
    assert_eq!(features.split_whitespace().find(|feature| !text.contains(feature)), None);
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
    let exercise = exercise(&rules, 100);
    let natives = rules.0.iter().enumerate().filter(|(_, rule)| rule.rewrite.is_none());
    let untested = natives.filter_map(|(index, rule)| match exercise.verdict(index) {
        rules::Verdict::Native { contributed: 1.., .. } => None,
        verdict => Some(format!("{}: {verdict}", rule.name)),
    });
    let untested = untested.collect::<Vec<_>>().join("\n");
    assert!(untested.is_empty(), "these need a repair, or a function in rules/examples.ll:\n{untested}");
}
