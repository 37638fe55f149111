//! A list of passes, as `--passes` spells it.

use std::str::FromStr;

use super::{DEFAULT, PASSES, Pass, QUICK, Run};
use crate::egraph::Level;

/// Reading and running a `repeat` recurse. The default pipeline nests two.
const MAX_NESTING: usize = 16;

/// A list of passes. It is parsed from the text that `--passes` takes, and the default is the
/// pipeline of the level.
#[derive(Clone)]
pub struct Schedule {
    text: String,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    Pass(&'static Pass),
    Repeat(Vec<Step>),
}

impl Schedule {
    /// Whether it only checks the input.
    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The same list, in which `default` is the pipeline of this level.
    pub(super) fn at(self, level: Level) -> Schedule {
        Schedule::parse(&self.text, level).expect("it was parsed before")
    }

    fn parse(text: &str, level: Level) -> Result<Schedule, String> {
        let mut rest = text;
        let steps = list(&mut rest, level, 0)?;
        match rest.trim() {
            "" => Ok(Schedule { text: text.into(), steps }),
            rest => Err(format!("expected a comma before `{rest}`")),
        }
    }
}

impl Default for Schedule {
    fn default() -> Schedule {
        "default".parse().expect("the default pipeline names only known passes")
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Schedule, String> {
        Schedule::parse(text, Level::default())
    }
}

impl Step {
    /// Whether each function can take this step without waiting for the others.
    pub fn is_local(&self) -> bool {
        match self {
            Step::Pass(pass) => !matches!(pass.run, Run::Module(_)),
            Step::Repeat(steps) => steps.iter().all(Step::is_local),
        }
    }
}

/// Takes steps and the commas between them from the front of `text`.
fn list(text: &mut &str, level: Level, depth: usize) -> Result<Vec<Step>, String> {
    if depth > MAX_NESTING {
        return Err(format!("brackets nest more than {MAX_NESTING} deep"));
    }
    let mut steps = Vec::new();
    loop {
        let (name, rest) = text.split_at(text.find([',', '(', ')']).unwrap_or(text.len()));
        *text = rest;
        if take(text, '(') {
            let inner = list(text, level, depth + 1)?;
            if !take(text, ')') {
                return Err(format!("`{}(` is not closed", name.trim()));
            }
            match name.trim() {
                "repeat" => steps.push(Step::Repeat(inner)),
                // `opt` needs to be told what a pass works on. Here the table says so.
                "function" | "cgscc" | "module" => steps.extend(inner),
                other => return Err(format!("`{other}` takes no brackets; `repeat` does")),
            }
        } else {
            steps.extend(named(name.trim(), level)?);
        }
        if !take(text, ',') {
            return Ok(steps);
        }
    }
}

fn take(text: &mut &str, mark: char) -> bool {
    text.trim_start().strip_prefix(mark).map(|rest| *text = rest).is_some()
}

fn named(name: &str, level: Level) -> Result<Vec<Step>, String> {
    match name {
        // The input and the output are verified in any case.
        "verify" => Ok(Vec::new()),
        "default" => list(&mut if level == Level::O1 { QUICK } else { DEFAULT }, level, 0),
        "" => Err("expected the name of a pass".into()),
        "instcombine" | "instsimplify" | "reassociate" | "early-cse" | "gvn" => {
            Err(format!("the work of LLVM's `{name}` is done by `saturate`"))
        }
        _ => match PASSES.iter().find(|pass| pass.name == name) {
            Some(pass) => Ok(vec![Step::Pass(pass)]),
            None => {
                let names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
                Err(format!("no pass is named `{name}`; there are default, verify, {}", names.join(", ")))
            }
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spell(steps: &[Step]) -> String {
        let words = steps.iter().map(|step| match step {
            Step::Pass(pass) => pass.name.to_owned(),
            Step::Repeat(steps) => format!("[{}]", spell(steps)),
        });
        words.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn only_repeat_keeps_its_brackets() {
        let schedule: Schedule =
            "function(mem2reg, verify), repeat( saturate,cgscc(argpromotion) )".parse().unwrap();
        assert_eq!(spell(&schedule.steps), "mem2reg [saturate argpromotion]");
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, cause) in [
            ("saturate,", "expected the name"),
            ("repeat(saturate", "not closed"),
            ("saturate)", "expected a comma"),
            ("loop(saturate)", "takes no brackets"),
            ("licm", "no pass is named `licm`"),
            ("instcombine", "`saturate`"),
            (&"repeat(".repeat(100), "nest"),
        ] {
            let error = text.parse::<Schedule>().err().unwrap();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
