//! What validation found, and how it is told.

use std::fmt;

use crate::ir::Text;

#[derive(Clone, Debug)]
pub struct Validation {
    /// In the order of the first module.
    pub findings: Vec<Finding>,
    /// How many functions are the same in both modules.
    pub unchanged: usize,
    /// The first failure of the solver. The function that met it is tested instead.
    pub solver_trouble: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    /// As spelled after the `@`.
    pub name: Text,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// For all defined and poison values. `covers_undef` says that no value can be undef.
    Proved {
        covers_undef: bool,
    },
    /// The sides agreed on `inputs` that ran to the end. On `undecided` more they differed, in a way
    /// that may be allowed.
    Tested {
        inputs: u32,
        undecided: u32,
        through_callers: bool,
    },
    Refuted(Counterexample),
    /// A local function that differs, but on none of the `inputs` that reached it through its callers.
    Specialized {
        example: Counterexample,
        inputs: u32,
    },
    /// A local function that nothing names any more.
    Removed,
    Unchecked(String),
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    /// The function that was given the input, if it is not the one that is judged.
    pub caller: Option<Text>,
    /// Arguments, memory and the results of calls, one a line.
    pub input: Vec<String>,
    pub before: String,
    pub after: String,
}

impl Counterexample {
    pub(super) fn lost_definition() -> Counterexample {
        let input = vec!["a call from another module".into()];
        Counterexample { caller: None, input, before: "is defined".into(), after: "has no definition".into() }
    }
}

impl Validation {
    pub fn refuted(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| matches!(finding.verdict, Verdict::Refuted(_)))
    }

    /// Whether something changed, and none of it could be checked.
    pub fn is_inconclusive(&self) -> bool {
        let [proved, tested, refuted, unchecked] = self.totals();
        proved + tested + refuted == 0 && unchecked > 0
    }

    /// One line of totals.
    pub fn summary(&self) -> String {
        let [proved, tested, refuted, unchecked] = self.totals();
        let unchanged = self.unchanged;
        format!(
            "{proved} proved, {tested} tested, {refuted} refuted, {unchecked} not checkable, {unchanged} unchanged"
        )
    }

    fn totals(&self) -> [usize; 4] {
        let mut totals = [0; 4];
        for finding in &self.findings {
            match finding.verdict {
                Verdict::Proved { .. } => totals[0] += 1,
                Verdict::Tested { .. } => totals[1] += 1,
                Verdict::Refuted(_) => totals[2] += 1,
                Verdict::Specialized { .. } | Verdict::Unchecked(_) => totals[3] += 1,
                Verdict::Removed => {}
            }
        }
        totals
    }
}

impl fmt::Display for Validation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        f.write_str(&self.summary())
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "@{}: {}", self.name, self.verdict)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let inputs = |count: u32| format!("{count} input{}", if count == 1 { "" } else { "s" });
        match self {
            Verdict::Proved { covers_undef: true } => f.write_str("proved"),
            Verdict::Proved { covers_undef: false } => f.write_str("proved (undef values are only sampled)"),
            &Verdict::Tested { inputs: count, undecided, through_callers } => {
                let route = if through_callers { " through its callers" } else { "" };
                write!(f, "tested{route} on {} that ran to the end", inputs(count))?;
                if undecided > 0 { write!(f, " ({undecided} more undecided)") } else { Ok(()) }
            }
            Verdict::Refuted(example) => write!(f, "refuted{example}"),
            &Verdict::Specialized { ref example, inputs: count } => {
                write!(
                    f,
                    "not checkable: it differs on an input that no caller passed in {}{example}",
                    inputs(count)
                )
            }
            Verdict::Removed => f.write_str("removed: it is local, and nothing names it any more"),
            Verdict::Unchecked(why) => write!(f, "not checkable: {why}"),
        }
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(caller) = &self.caller {
            write!(f, " through its caller @{caller}")?;
        }
        let input = if self.input.is_empty() { "none".into() } else { self.input.join("\n          ") };
        write!(f, "\n  input:  {input}\n  before: {}\n  after:  {}", self.before, self.after)
    }
}
