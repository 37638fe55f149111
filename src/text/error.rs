//! What is wrong with an input, and where.

use std::ops::Range;

use super::Span;

/// A fault in the text of a module.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    /// The cause.
    pub message: String,
    /// The number of the line, from 1.
    pub line: usize,
    /// The number of the character in that line, from 1.
    pub column: usize,
    /// The text of that line.
    pub excerpt: String,
    /// The bytes of `excerpt` that are at fault.
    pub span: Range<usize>,
}

impl Error {
    pub(super) fn new(text: &str, span: Span, message: String) -> Error {
        // The end of the file is shown at the end of its last line.
        let at = if span.start == text.len() { text.trim_end().len() } else { span.start };
        let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let excerpt = text[start..].lines().next().unwrap_or_default();
        let within = |offset: usize| (offset - start).min(excerpt.len());
        Error {
            message,
            line: 1 + text[..start].matches('\n').count(),
            column: 1 + text[start..at].chars().count(),
            excerpt: excerpt.to_owned(),
            span: within(at)..within(span.end),
        }
    }
}
