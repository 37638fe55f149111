//! Unrolls `rules/*.rules` for `src/rules/built_in.rs` to embed. So adding a file is all it takes, and no run
//! spends its start on comments and loops.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs, io};

#[path = "src/rules/error.rs"]
mod error;
#[path = "src/rules/expand.rs"]
mod expand;
#[path = "src/rules/syntax.rs"]
mod syntax;

/// What those three take from the rest of the crate.
mod ir {
    pub type Text = compact_str::CompactString;
}
use error::RuleError;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut names = Vec::new();
    for entry in fs::read_dir("rules")? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.ends_with(".rules") && !name.starts_with('.'));
    names.sort();
    let (mut files, mut groups) = (Vec::new(), Vec::new());
    for file in names.iter().map(|name| format!("rules/{name}")) {
        match unroll(&fs::read_to_string(&file)?, &mut groups) {
            Ok(rules) => files.push((file, rules)),
            Err(RuleError { line, message }) => println!("cargo::error={file}:{line}: {message}"),
        }
    }
    let out = env::var_os("OUT_DIR").expect("cargo sets it");
    let text = format!("const FILES: &[(&str, &str)] = &{files:?};\nconst GROUPS: &[&str] = &{groups:?};\n");
    fs::write(Path::new(&out).join("unrolled.rs"), text)
}

/// One line for each rule: the line that it comes from, its groups and its form, with tabs between them.
fn unroll(text: &str, all_groups: &mut Vec<ir::Text>) -> Result<String, RuleError> {
    let mut lines = String::new();
    all_groups.extend(expand::each_rule(&syntax::forms(text)?, &mut |form, groups| {
        let _ = writeln!(lines, "{}\t{}\t{form}", form.line, groups.join(" "));
        Ok(())
    })?);
    Ok(lines)
}
