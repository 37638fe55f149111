//! A finding as a file: a pair for Alive2, and a report for LLVM's issue tracker.

use super::shape::{MachineCode, Reproducer, Shape};
use crate::lab::counted;
use crate::lab::cut::module_text;
use crate::lab::cut::outcome::LLC_FLAGS;
use crate::lab::machine::FLAGS;

/// The most places that a report lists. The count of the rest tells a reader as much as their names.
const PLACES: usize = 10;

/// The versions of LLVM's tools, such as `22.1.8`.
pub struct Releases {
    pub opt: String,
    pub llc: String,
}

impl Shape {
    /// A module with `@src` and `@tgt` for Alive2, which says in comments where the shape occurs.
    pub fn pair(&self) -> String {
        let Reproducer { saving, src, tgt, validation, target, .. } = &self.example;
        let mut comments = format!(
            "Instructions saved: {saving}. Validator: {validation}.\nOccurrences: {}\n",
            self.frequency
        );
        comments.extend(self.places.iter().map(|place| format!("  {place}\n")));
        // A file's name may hold the end of a line, after which the comment must go on.
        let comments: String =
            comments.split_terminator(['\n', '\r']).map(|line| format!("; {line}\n")).collect();
        format!("{comments}\n{}", module_text(target, &format!("{src}\n{tgt}")))
    }

    pub fn markdown(&self, releases: &Releases) -> String {
        let Reproducer { saving, src, llvm, tgt, validation, target, machine } = &self.example;
        let mut text = format!("# Missed optimization: {} could be {}\n\n", operators(llvm), operators(tgt));
        text += &format!(
            "This function is reduced from real code:\n\n{}\n",
            block("llvm", &module_text(target, src))
        );
        text += &format!("`opt -O2` of LLVM {} gives:\n\n{}\n", releases.opt, block("llvm", llvm));
        text +=
            &format!("This form has {} fewer:\n\n{}\n", counted(*saving, "instruction"), block("llvm", tgt));
        if let Some(MachineCode { llvm, tgt, .. }) = machine {
            let flags = [&FLAGS[..], &LLC_FLAGS].concat().join(" ");
            text += &format!("## Machine code\n\nBy `llc {flags}` of LLVM {}.\n\n", releases.llc);
            for (title, code) in [("From the result of `opt`", llvm), ("From the better form", tgt)] {
                let (instructions, bytes) =
                    (counted(code.instructions, "instruction"), counted(code.bytes as usize, "byte"));
                text += &format!("{title}, {instructions} in {bytes}:\n\n{}\n", block("asm", &code.assembly));
            }
        }
        text += &format!(
            "## Correctness\n\nThe verdict of eqopt's validator on whether `@tgt` refines `@src`: {}\n\n",
            span(validation)
        );
        text += &format!(
            "## Where it occurs\n\nIn {}, counting other types, flags and constants:\n\n",
            counted(self.frequency, "place")
        );
        text.extend(self.places.iter().take(PLACES).map(|place| {
            let lines: String = place.lines.iter().map(|line| format!(", {}", span(line))).collect();
            format!("- {} in {} of {}{lines}\n", place.count, span(&place.label()), span(&place.short))
        }));
        if self.places.len() > PLACES {
            text += &format!("- and in {}\n", counted(self.places.len() - PLACES, "more function"));
        }
        text
    }
}

/// What a function computes with, such as "`trunc`, `and`".
fn operators(function: &str) -> String {
    let names = function.lines().filter_map(|line| {
        let Some((_, computation)) = line.split_once(" = ") else {
            return ["br i1", "switch"]
                .into_iter()
                .find(|fork| line.trim_start().starts_with(fork))?
                .split(' ')
                .next();
        };
        match computation.split_once('@') {
            Some((_, callee)) => callee.strip_prefix("llvm.")?.split(['.', '(']).next(),
            None => computation.split(' ').next(),
        }
    });
    let names: Vec<_> = names.map(span).collect();
    if names.is_empty() { "nothing".into() } else { names.join(", ") }
}

/// A run of backticks that is longer than any in `text`, which so cannot end it.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

fn span(text: &str) -> String {
    let (fence, text) = (fence(text, 1), text.replace(char::is_control, " "));
    let padding = if text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_gets_out_of_its_code() {
        assert_eq!(span("a`` <b>\n# c"), "``` a`` <b> # c ```");
        assert_eq!(block("llvm", "; ```\n"), "````llvm\n; ```\n````\n");
    }
}
