//! A small experiment with the library: what does one new rule bring, at two levels of effort?
//!
//! `cargo run --example rule_experiment [FILE.ll]`

use std::error::Error;

use eqopt::{Costs, Level, Module, Optimizer, Options, Rules, Statistics};

const NAME: &str = "two-zero-digits";
const RULE: &str = "(rule two-zero-digits  (eq (or (urem ?x #a) (urem (udiv ?x #a) #b)) 0)
    =>  (eq (urem ?x (mul #a #b)) 0)  if (not (umul.overflow #a #b)))";

const SAMPLE: &str = "
define i1 @on_the_hour(i32 %time) {
  %seconds = urem i32 %time, 60
  %all_minutes = udiv i32 %time, 60
  %minutes = urem i32 %all_minutes, 60
  %both = or i32 %seconds, %minutes
  %is_full = icmp eq i32 %both, 0
  ret i1 %is_full
}";

fn main() -> Result<(), Box<dyn Error>> {
    let input = std::env::args_os().nth(1).map_or(Ok(SAMPLE.into()), std::fs::read_to_string)?;
    for level in [Level::O2, Level::O3] {
        let [without, with] = experiment(&input, level)?;
        let used: usize = with.rules.iter().filter(|rule| rule.name == NAME).map(|rule| rule.used).sum();
        println!("{level:?}: {} without the rule; {} with it. Uses: {used}", without.after, with.after);
        for (old, new) in
            without.functions.iter().zip(&with.functions).filter(|(old, new)| old.after != new.after)
        {
            println!("  @{}: cost {} -> {}", new.name, old.after.cost, new.after.cost);
        }
    }
    Ok(())
}

/// The statistics without the rule, and with it.
fn experiment(input: &str, level: Level) -> Result<[Statistics; 2], Box<dyn Error>> {
    let mut extended = Rules::built_in();
    extended.add("experiment.rules", RULE)?;
    let options =
        Options { passes: "mem2reg, repeat(saturate, simplifycfg)".parse()?, level, ..Options::default() };
    let run = |rules| {
        let optimizer = Optimizer::with_options(rules, Costs::default(), options.clone());
        Module::read(input).map(|module| optimizer.optimize_with_statistics(module).1)
    };
    Ok([run(Rules::built_in())?, run(extended)?])
}

#[test]
fn the_rule_saves_three_instructions() {
    let sizes = experiment(SAMPLE, Level::O2).unwrap().map(|statistics| statistics.after.instructions);
    assert_eq!(sizes, [6, 3]);
}
