//! What comes of one case of a hunt.

use std::fmt;

/// What went wrong with one module.
#[derive(Clone, Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub message: String,
    /// The module that shows it.
    pub input: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FlawKind {
    Unreadable,
    Crash,
    Invalid,
    Miscompile,
    Forbidden,
    Nondeterminism,
    Unsettled,
}

/// What became of a case without a flaw.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Outcome {
    Passed,
    /// It showed nothing, as a program that does not end.
    Skipped,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let kind = match self.kind {
            FlawKind::Unreadable => "the input is refused",
            FlawKind::Crash => "an internal error",
            FlawKind::Invalid => "the result is not valid",
            FlawKind::Miscompile => "a miscompile",
            FlawKind::Forbidden => "a change that an attribute forbids",
            FlawKind::Nondeterminism => "two runs give different results",
            FlawKind::Unsettled => "the passes do not come to rest",
        };
        write!(f, "{kind}: {}", self.message)
    }
}

impl FlawKind {
    pub(super) fn of(self, input: &str, message: impl fmt::Display) -> Flaw {
        Flaw { kind: self, message: message.to_string(), input: input.to_owned() }
    }
}
