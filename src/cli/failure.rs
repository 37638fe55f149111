//! Why a command stops, in words for its user.

use std::fmt::Display;
use std::io::{IsTerminal, stderr};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::{Error, text};

/// Bad input, or a tool that is missing. The exit status is 1.
#[derive(Debug)]
pub struct Failure {
    message: String,
    /// The name of the file, and the mistake in it.
    place: Option<(String, Box<text::Error>)>,
}

impl Failure {
    pub fn new(message: impl Display) -> Failure {
        Failure { message: message.to_string(), place: None }
    }

    /// A failure to do something with a file, such as to "read" it.
    pub fn cannot(verb: &str, path: &Path, cause: impl Display) -> Failure {
        Failure::new(format!("cannot {verb} {}: {cause}", name(path)))
    }

    pub fn no_function(wanted: &str) -> Failure {
        Failure::new(format!("no input defines a function named `{wanted}`"))
    }

    pub fn no_rule(pattern: &glob::Pattern) -> Failure {
        Failure::new(format!("no rule matches `{pattern}`; `eqopt rules list` shows all"))
    }

    /// A mistake in the text of this file.
    pub fn in_file(path: &Path, error: Error) -> Failure {
        Failure { message: error.message().to_owned(), place: Some((name(path), Box::new(error.0))) }
    }

    /// With the line at fault, and in colour if standard error is a terminal.
    pub fn render(&self) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some((file, error)) = &self.place {
            let snippet = Snippet::source(&error.excerpt).path(file).line_start(error.line);
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(error.span.clone())));
        }
        let colour = stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// On one line.
impl Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.place {
            Some((file, error)) => write!(f, "{file}:{error}"),
            None => f.write_str(&self.message),
        }
    }
}

/// What messages call a file.
pub fn name(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}
