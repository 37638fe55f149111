//! Finding the step that gives a wrong result.

use crate::sandbox::Sandbox;

const INPUT: &str = "
define i8 @fine(i8 %x) {
  %same = add i8 %x, 0
  ret i8 %same
}

define i8 @spoilt(i8 noundef %x, i8 noundef %y) {
entry:
  %slot = alloca i8
  store i8 %x, ptr %slot
  br label %next
next:
  %loaded = load i8, ptr %slot
  %quotient = udiv i8 %loaded, %y
  %idle = or i8 %quotient, 0
  ret i8 %idle
}
";

fn sandbox() -> Sandbox {
    Sandbox::with(&[("in.ll", INPUT), ("wrong.rules", "(rule no-division (udiv ?x ?y) = ?x)")])
}

#[test]
fn each_limit_takes_so_many_steps_and_gives_a_right_result() {
    let sandbox = sandbox();
    let all = sandbox.eqopt("in.ll -opt-bisect-limit=-1").exits(0);
    let steps: Vec<&str> = all.stderr.lines().collect();
    assert!(steps.len() >= 4 && all.stdout == sandbox.eqopt("in.ll").stdout, "{all:?}");
    assert_eq!(sandbox.eqopt("in.ll --opt-bisect-limit=0").exits(0).stdout, INPUT);
    let mut previous = INPUT.to_owned();
    for limit in 1..=steps.len() {
        let run = sandbox.eqopt(&format!("in.ll --opt-bisect-limit={limit} --verify --no-solver")).exits(0);
        assert!(
            run.stderr.lines().filter(|line| line.starts_with("BISECT")).eq(steps[..limit].iter().copied())
        );
        assert_ne!(std::mem::replace(&mut previous, run.stdout), previous);
    }
}

#[test]
fn only_the_named_functions_are_optimized() {
    sandbox().eqopt("in.ll --only-function f*").exits(0).prints(&["ret i8 %x", "alloca"]);
    sandbox().eqopt("in.ll --only-function absent").exits(0).tells(&["matches no function"]);
}

#[test]
fn a_refuted_result_is_traced_to_its_rule() {
    let run = sandbox().eqopt("in.ll --rules wrong.rules --unchecked --verify --no-solver").exits(1);
    let step = "saturate on @spoilt: %quotient by no-division";
    run.tells(&["@spoilt: refuted", step, "before", "after", "udiv i8 %x, %y", "none is written"]);
}
