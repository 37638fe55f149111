//! What is wrong with a file of rules.

#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct RuleError {
    pub line: usize,
    pub message: String,
}

impl RuleError {
    pub fn new(line: usize, message: impl Into<String>) -> RuleError {
        RuleError { line, message: message.into() }
    }
}
