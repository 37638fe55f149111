//! A mistake in a text that the user wrote.

use crate::text;

/// A mistake in IR, in rules or in a table of costs. It displays as `line:column: cause`.
#[derive(Clone, Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(pub(crate) text::Error);

impl Error {
    /// The line of the mistake, counted from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// Its column, in characters, counted from 1.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// Its cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A mistake in the whole of one line of `text`.
    pub(crate) fn on_line(text: &str, line: usize, message: String) -> Error {
        let excerpt = text.trim_start_matches('\u{feff}').lines().nth(line.saturating_sub(1));
        let excerpt = excerpt.unwrap_or_default().trim_end().to_owned();
        let span = excerpt.len() - excerpt.trim_start().len()..excerpt.len();
        let column = excerpt[..span.start].chars().count() + 1;
        Error(text::Error { message, line, column, excerpt, span })
    }
}
