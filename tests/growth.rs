//! The inputs of the growth benchmarks, at a size that is quick with every pass verified, and the budget of work.

#[path = "../benches/common/repeat.rs"]
mod repeat;
#[path = "../benches/common/shapes.rs"]
mod shapes;

use eqopt::{Module, Optimizer};

use crate::sandbox::Sandbox;

fn text_of(name: &str, size: usize) -> String {
    let (shape, mut text) =
        (shapes::SHAPES.into_iter().find(|shape| shape.name == name).unwrap(), Vec::new());
    (shape.write)(&mut text, size).unwrap();
    String::from_utf8(text).unwrap()
}

#[test]
fn every_shape_is_optimized_without_a_fault() {
    let sandbox = Sandbox::with(&[]);
    for shape in shapes::SHAPES {
        let file = format!("{}.ll", shape.name);
        sandbox.write(&file, text_of(shape.name, shape.size / 100));
        assert_eq!(sandbox.eqopt(&format!("{file} --disable-output")).exits(0).stderr, "", "{file}");
    }
}

#[test]
fn four_times_the_size_takes_under_six_times_the_work() {
    let optimizer = Optimizer::default();
    for name in ["unrolled", "maximum", "dispatch", "switch"] {
        let work = |size| optimizer.optimize(Module::read(text_of(name, size)).unwrap()).work();
        let (small, large) = (work(150), work(600));
        assert!(large < 6 * small, "{name}: {small} steps, then {large}");
    }
}

#[test]
fn slots_that_would_need_too_many_entries_in_phis_stay() {
    let sandbox = Sandbox::with(&[]);
    let slots = |size| {
        sandbox.write("in.ll", text_of("cleanup", size));
        sandbox.eqopt("in.ll -p mem2reg").exits(0).stdout.matches("alloca").count()
    };
    assert_eq!(slots(40), 0);
    assert!((100..400).contains(&slots(400)));
}

#[test]
fn a_pass_that_runs_out_of_work_is_named_and_leaves_a_right_result() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("in.ll", text_of("options", 12));
    sandbox.eqopt("in.ll --max-work 12 --stats --verify").exits(0).tells(&[
        "--max-work",
        "0 refuted",
        "work, in ",
        "jump-threading",
    ]);
}

#[test]
fn repeated_patterns_are_valid() {
    let optimizer = Optimizer::default();
    for (seed, layout) in (0..12).flat_map(|seed| repeat::Layout::ALL.map(|layout| (seed, layout))) {
        let module = Module::read(repeat::repeat(&eqopt::generate(seed), layout, 3)).unwrap();
        assert!(optimizer.optimize(module).faults().is_empty(), "{seed} {layout:?}");
    }
}

#[test]
fn code_that_the_matches_do_not_reach_starts_no_further_rounds() {
    let link = |at: usize| {
        let (step, next) = (at % 5 + 2, at + 1);
        format!(
            "%both{at} = call {{i32, i1}} @llvm.uadd.with.overflow.i32(i32 %n{at}, i32 {step})
             %n{next} = extractvalue {{i32, i1}} %both{at}, 0
             %carry{at} = extractvalue {{i32, i1}} %both{at}, 1
             br i1 %carry{at}, label %stop, label %on{at}
             on{at}:\n"
        )
    };
    let links: String = (0..200).map(link).collect();
    let end = "ret i32 %n200\nstop:\ncall void @llvm.trap()\nunreachable";
    let module = format!("declare void @llvm.trap()\ndefine i32 @f(i32 %n0) {{\n{links}{end}\n}}");
    let run = Sandbox::with(&[("in.ll", &module)]).eqopt("in.ll --max-matches 2 --stats").exits(0);
    let budgets: Vec<&str> = run.stderr.lines().filter(|line| line.ends_with(" @f")).collect();
    assert!(matches!(budgets[..], [only] if only.starts_with("matches")), "{budgets:?}");
}

/// Otherwise `-g` could change the code of a function that runs out.
#[test]
fn debug_records_take_no_work() {
    let optimizer = Optimizer::default();
    let work = |text: String| optimizer.optimize(Module::read(text).unwrap()).work();
    for text in [
        include_str!("ir/debug/salvage.ll"),
        include_str!("ir/debug/sinking.ll"),
        include_str!("ir/debug/threading.ll"),
    ] {
        let bare: String = text.split_inclusive('\n').filter(|line| !line.contains("#dbg_")).collect();
        assert!(bare.len() < text.len());
        assert_eq!(work(text.into()), work(bare));
    }
}
