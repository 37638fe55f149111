//! Runs each file under `tests/ir/` through `eqopt`, and holds the result to the file's own comments.
//!
//! | Anywhere in the file | |
//! |---|---|
//! | `; args: WORD…` | Arguments for `eqopt`. Paths start at the root of the package. |
//! | `; error: TEXT` | `eqopt` refuses the file, and its message holds this text. |
//!
//! | In or just above a function | Its output… |
//! |---|---|
//! | `; check: TEXT` | holds this text, after that of the check before |
//! | `; absent: TEXT` | does not hold this text |
//! | `; count: N` | has exactly N instructions |
//! | `; unchanged` | is the input, byte for byte |
//! | `; unverified: WHY` | is beyond the validator, for this reason |
//!
//! Every result is also verified, validated against its input, and optimized again to no effect and without
//! running out of rounds.
//! A function that the validator can neither test nor refute fails, unless it is marked `unverified`.
//! `cargo test --test ir NAME` runs the files whose paths hold NAME.

use std::fs;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn main() -> ExitCode {
    let folder = Path::new(ROOT).join("tests/ir");
    let files = WalkDir::new(&folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let trials = files.filter(|path| path.extension() == Some("ll".as_ref())).map(|path| {
        let name = path.strip_prefix(&folder).unwrap().display().to_string();
        Trial::test(name, move || test_file(path))
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn test_file(path: PathBuf) -> Result<(), Failed> {
    let input = fs::read_to_string(path)?;
    let said = |wanted| directives(&input).filter(move |&(name, _)| name == wanted).map(|(_, text)| text);
    let args: Vec<&str> = said("args").flat_map(str::split_whitespace).collect();
    if said("error").next().is_some() {
        let refusal = eqopt(&args, &input)?;
        let message = String::from_utf8(refusal.stderr)?;
        return match said("error").find(|text| refusal.status.code() != Some(1) || !message.contains(text)) {
            Some(text) => {
                Err(format!("expected the error `{text}`, got {}:\n{message}", refusal.status).into())
            }
            None => Ok(()),
        };
    }
    let (output, report) = optimize(&[&args[..], &["--verify", "--no-solver"]].concat(), &input)?;
    check_functions(&input, &output)?;
    check_verdicts(&input, &report)?;
    let (again, stats) = optimize(&[&args[..], &["--stats"]].concat(), &output)?;
    if let Some(line) = stats.lines().find(|line| line.starts_with("rounds ")) {
        return Err(format!("some steps undo each other: {line}").into());
    }
    if again != output {
        let diff = similar::TextDiff::from_lines(&output, &again);
        return Err(format!("a second run changes the result:\n{}", diff.unified_diff()).into());
    }
    Ok(())
}

fn eqopt(args: &[&str], input: &str) -> Result<Output, Failed> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = Command::new(env!("CARGO_BIN_EXE_eqopt"));
    command.args(args).current_dir(ROOT).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    Ok(command.stdin(stdin).output()?)
}

/// The result, and what was told on standard error.
fn optimize(args: &[&str], input: &str) -> Result<(String, String), Failed> {
    let run = eqopt(args, input)?;
    // Status 3 says that the validator left something open, which `check_verdicts` looks into.
    if !matches!(run.status.code(), Some(0 | 3)) {
        return Err(format!("eqopt ended with {}:\n{}", run.status, String::from_utf8(run.stderr)?).into());
    }
    Ok((String::from_utf8(run.stdout)?, String::from_utf8(run.stderr)?))
}

/// The functions that the validator left open must be exactly those that say why.
fn check_verdicts(input: &str, report: &str) -> Result<(), Failed> {
    let is_open = |line: &&str| line.contains(": undecided: ") || line.contains(": not checkable: ");
    let mut open: Vec<&str> = report.lines().filter(is_open).collect();
    for function in functions(input).0 {
        if function.directives().any(|(kind, why)| kind == "unverified" && !why.is_empty()) {
            let start = format!("@{}: ", function.name());
            if open.extract_if(.., |line| line.starts_with(&start)).count() == 0 {
                return Err(
                    format!("@{} is marked `unverified`, but needs no excuse", function.name()).into()
                );
            }
        }
    }
    if open.is_empty() {
        return Ok(());
    }
    Err(format!("make these checkable, or say `; unverified: WHY`:\n{}", open.join("\n")).into())
}

/// The name and the text of each directive. A comment that opens with one word and a colon is one.
fn directives(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let comment = line.trim().strip_prefix(';')?.trim();
        let (name, text) = comment.split_once(':').or((comment == "unchanged").then_some((comment, "")))?;
        name.bytes().all(|byte| byte.is_ascii_lowercase()).then(|| (name, text.trim()))
    })
}

fn check_functions(input: &str, output: &str) -> Result<(), Failed> {
    let ((originals, rest), (results, _)) = (functions(input), functions(output));
    let of_function = |&(name, _): &(&str, &str)| name != "args";
    if let Some((name, _)) = directives(rest).find(of_function) {
        return Err(format!("no function follows the last `{name}`").into());
    }
    let mut complaints = String::new();
    for original in &originals {
        let name = original.name();
        let result = results.iter().find(|result| result.name() == name).ok_or(format!("@{name} is gone"))?;
        let code = result.code();
        let mut unseen = code.as_str();
        for (kind, text) in original.directives().filter(of_function) {
            let holds = match kind {
                "check" => unseen.split_once(text).map(|(_, rest)| unseen = rest).is_some(),
                "absent" => !code.contains(text),
                "count" => text.parse() == Ok(instruction_count(&code)),
                "unchanged" => result.text == original.text,
                "unverified" => true,
                _ => return Err(format!("`{kind}` is not a directive").into()),
            };
            if !holds {
                complaints += &format!("`{kind}: {text}` does not hold of\n{code}\n");
                break;
            }
        }
    }
    if complaints.is_empty() { Ok(()) } else { Err(complaints.into()) }
}

struct Function<'a> {
    /// All since the function before.
    above: &'a str,
    text: &'a str,
}

/// Each runs from a line that starts with `define` to one that starts with `}`. Also gives what follows.
fn functions(text: &str) -> (Vec<Function<'_>>, &str) {
    let (mut found, mut above, mut start, mut offset) = (Vec::new(), 0, None, 0);
    for line in text.split_inclusive('\n') {
        if line.starts_with("define ") {
            start = Some(offset);
        }
        offset += line.len();
        let ends = line.starts_with('}') || line.starts_with("define ") && line.trim_end().ends_with('}');
        if let Some(start) = start.take_if(|_| ends) {
            found.push(Function { above: &text[above..start], text: &text[start..offset] });
            above = offset;
        }
    }
    (found, &text[above..])
}

impl Function<'_> {
    fn directives(&self) -> impl Iterator<Item = (&str, &str)> {
        directives(self.above).chain(directives(self.text))
    }

    fn name(&self) -> &str {
        self.text.split(['@']).nth(1).and_then(|rest| rest.split('(').next()).unwrap_or_default()
    }

    /// Without comments, which would let a directive match itself.
    fn code(&self) -> String {
        let lines = self.text.lines().map(|line| {
            let mut quoted = false;
            let code = line.split(|letter| {
                quoted ^= letter == '"';
                letter == ';' && !quoted
            });
            code.take(1).collect::<String>()
        });
        lines.filter(|line| !line.trim().is_empty()).map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

/// An instruction starts on a line that is indented by two spaces. Debug records and calls do not count.
fn instruction_count(code: &str) -> usize {
    let starts = code.lines().filter_map(|line| line.strip_prefix("  "));
    starts.filter(|line| !line.starts_with([' ', ']', '#']) && !line.contains("@llvm.dbg.")).count()
}
