//! What a launcher tells the user. In the output of a build, each message must say whose it is.

use std::fmt::Display;

pub fn note(source: &str, message: impl Display) -> String {
    format!("eqopt: note: {source}: {message}\n")
}

pub fn left_alone(source: &str, reason: impl Display) -> String {
    note(source, format_args!("not optimized, since {reason}"))
}

pub fn warning(source: &str, cause: impl Display) -> String {
    format!(
        "eqopt: warning: {source}: the compiler's own result is used, since {}\n",
        cause.to_string().trim_end()
    )
}
