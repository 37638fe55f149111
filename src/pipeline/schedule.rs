//! A list of passes, as `--passes` spells it.

use std::str::FromStr;

use super::{DEFAULT, PASSES, Pass, Run};

const MAX_NESTING: usize = 16;

/// A list of passes. It is parsed from the text that `--passes` takes, and the default is the whole pipeline.
#[derive(Clone)]
pub struct Schedule(pub(super) Vec<Step>);

#[derive(Clone)]
pub(super) enum Step {
    Pass(&'static Pass),
    Repeat(Vec<Step>),
}

impl Schedule {
    /// Whether it only checks the input.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Default for Schedule {
    fn default() -> Schedule {
        DEFAULT.parse().expect("the default pipeline names only known passes")
    }
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(mut text: &str) -> Result<Schedule, String> {
        let steps = list(&mut text, 0)?;
        match text.trim() {
            "" => Ok(Schedule(steps)),
            rest => Err(format!("expected a comma before `{rest}`")),
        }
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
fn list(text: &mut &str, depth: usize) -> Result<Vec<Step>, String> {
    if depth > MAX_NESTING {
        return Err(format!("brackets nest more than {MAX_NESTING} deep"));
    }
    let mut steps = Vec::new();
    loop {
        let (name, rest) = text.split_at(text.find([',', '(', ')']).unwrap_or(text.len()));
        *text = rest;
        if take(text, '(') {
            let inner = list(text, depth + 1)?;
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
            steps.extend(named(name.trim())?);
        }
        if !take(text, ',') {
            return Ok(steps);
        }
    }
}

fn take(text: &mut &str, mark: char) -> bool {
    text.trim_start().strip_prefix(mark).map(|rest| *text = rest).is_some()
}

fn named(name: &str) -> Result<Vec<Step>, String> {
    match name {
        // The input and the output are verified in any case.
        "verify" => Ok(Vec::new()),
        "default" => Ok(Schedule::default().0),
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
        assert_eq!(spell(&schedule.0), "mem2reg [saturate argpromotion]");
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
