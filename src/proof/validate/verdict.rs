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
    /// As spelled after the `@`, or empty for the module as a whole.
    pub name: Text,
    pub verdict: Verdict,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// For all defined and poison values. `covers_undef` says that no value can be undef.
    Proved {
        covers_undef: bool,
    },
    /// The sides agreed on `inputs` that ran to the end.
    Tested {
        inputs: u32,
        through_callers: bool,
    },
    /// The sides differ, in a way that may or may not be allowed. On `agreed` inputs they did not.
    Undecided {
        why: String,
        agreed: u32,
    },
    Refuted(Counterexample),
    /// A local function that differs, but on none of the `inputs` that reached it through its callers.
    Specialized {
        example: Counterexample,
        inputs: u32,
    },
    /// A function that nothing names any more, and that no other module can need.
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
    pub(super) fn from_outside(before: &str, after: &str) -> Counterexample {
        let input = vec!["a use from another module".into()];
        Counterexample { caller: None, input, before: before.into(), after: after.into() }
    }
}

impl Verdict {
    pub(super) fn undecided(why: impl Into<String>) -> Verdict {
        Verdict::Undecided { why: why.into(), agreed: 0 }
    }

    /// Whether the sides were run to the end on some input, and agreed there.
    pub fn has_agreed(&self) -> bool {
        matches!(self, Verdict::Tested { .. } | Verdict::Undecided { agreed: 1.., .. })
    }

    /// Of two verdicts on parts of one thing, that on the whole.
    pub(super) fn or_worse(self, other: Verdict) -> Verdict {
        if other.rank() > self.rank() { other } else { self }
    }

    /// From the best to the worst. It is also the place in [`Validation::totals`].
    fn rank(&self) -> usize {
        match self {
            Verdict::Removed => 0,
            Verdict::Proved { .. } => 1,
            Verdict::Tested { .. } => 2,
            Verdict::Specialized { .. } | Verdict::Unchecked(_) => 3,
            Verdict::Undecided { .. } => 4,
            Verdict::Refuted(_) => 5,
        }
    }
}

impl Validation {
    pub fn refuted(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| matches!(finding.verdict, Verdict::Refuted(_)))
    }

    /// Whether some difference is neither refuted nor shown to be harmless.
    pub fn is_inconclusive(&self) -> bool {
        let [.., unchecked, undecided, _] = self.totals();
        unchecked + undecided > 0
    }

    /// One line of totals.
    pub fn summary(&self) -> String {
        let [_, proved, tested, unchecked, undecided, refuted] = self.totals();
        let unchanged = self.unchanged;
        let rest = if undecided > 0 { format!(", {undecided} undecided") } else { String::new() };
        format!(
            "{proved} proved, {tested} tested, {refuted} refuted, {unchecked} not checkable, {unchanged} unchanged{rest}"
        )
    }

    fn totals(&self) -> [usize; 6] {
        let mut totals = [0; 6];
        self.findings.iter().for_each(|finding| totals[finding.verdict.rank()] += 1);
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
        match self.name.as_str() {
            "" => write!(f, "module: {}", self.verdict),
            name => write!(f, "@{name}: {}", self.verdict),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let inputs = |count: u32| format!("{count} input{}", if count == 1 { "" } else { "s" });
        match self {
            Verdict::Proved { covers_undef: true } => f.write_str("proved"),
            Verdict::Proved { covers_undef: false } => f.write_str("proved (undef values are only sampled)"),
            &Verdict::Tested { inputs: count, through_callers } => {
                let route = if through_callers { " through its callers" } else { "" };
                write!(f, "tested{route} on {} that ran to the end", inputs(count))
            }
            Verdict::Undecided { why, agreed: 0 } => write!(f, "undecided: {why}"),
            Verdict::Undecided { why, agreed } => {
                write!(f, "undecided: {why} (agreed on {})", inputs(*agreed))
            }
            Verdict::Refuted(example) => write!(f, "refuted{example}"),
            &Verdict::Specialized { ref example, inputs: count } => {
                write!(
                    f,
                    "not checkable: it differs on an input that no caller passed in {}{example}",
                    inputs(count)
                )
            }
            Verdict::Removed => {
                f.write_str("removed: nothing names it any more, and no other module needs it")
            }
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
