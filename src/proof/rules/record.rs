//! Which rules of a set are proved, as two files that are kept beside the rules.
//!
//! One has the name and a checksum of each rule that is proved, so a rule that changes drops out of it.
//! The other names the rest, and is what a build knows of its built-in rules.

use flate2::Crc;
use rustc_hash::FxHashSet;

use crate::rules::Rule;

#[derive(Default)]
pub struct Record(FxHashSet<String>);

impl Record {
    pub const PROVED: &str = "proved.txt";
    pub const UNPROVED: &str = "unproved.txt";

    /// From the text of [`Record::PROVED`]. A line that is damaged is the entry of no rule.
    pub fn read(text: &str) -> Record {
        Record(text.lines().map(str::to_owned).collect())
    }

    /// Whether `rule` was proved as it now stands.
    pub fn has(&self, rule: &Rule) -> bool {
        self.0.contains(&entry(rule))
    }

    pub fn add(&mut self, rule: &Rule) {
        self.0.insert(entry(rule));
    }

    /// The name and text of each file. They tell of these rules only, and of none that is written in Rust.
    pub fn files(&self, rules: &[Rule]) -> [(&'static str, String); 2] {
        let (proved, unproved): (Vec<_>, Vec<_>) =
            rules.iter().filter(|rule| rule.rewrite.is_some()).partition(|rule| self.has(rule));
        let text = |subject: &str, mut lines: Vec<String>| {
            lines.sort_unstable();
            let heading = format!("; {subject}\n; `eqopt rules check --record` writes this file.\n\n");
            lines.iter().fold(heading, |text, line| text + line + "\n")
        };
        let entries = proved.into_iter().map(entry).collect();
        let names = unproved.iter().map(|rule| rule.name.to_string()).collect();
        [
            (
                Record::PROVED,
                text("The rules that are proved at 32 bits, each with a checksum of what it says.", entries),
            ),
            (
                Record::UNPROVED,
                text("The rules that lack a proof at 32 bits. --proved-only leaves them out.", names),
            ),
        ]
    }
}

/// Unlike the hashers of the standard library, a CRC is the same in every build.
fn entry(rule: &Rule) -> String {
    let mut checksum = Crc::new();
    checksum.update(format!("{:?}", rule.rewrite).as_bytes());
    format!("{} {:08x}", rule.name, checksum.sum())
}
