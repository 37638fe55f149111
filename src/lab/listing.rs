//! Versions of one function, lined up with the input for reading side by side.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Past this time, a huge function is lined up roughly, since a reader would rather not wait.
const PATIENCE: Duration = Duration::from_secs(1);

/// Each row has a cell for the input, then one for each result.
#[derive(Serialize)]
pub struct Listing<'a>(pub Vec<Vec<Cell<'a>>>);

/// A line, or nothing, and whether the input lacks it.
#[derive(Clone, Copy, Default, PartialEq, Debug, Serialize)]
pub struct Cell<'a>(pub &'a str, pub bool);

impl<'a> Listing<'a> {
    pub fn new(input: &'a str, results: &[&'a str]) -> Listing<'a> {
        let input = code(input);
        let columns: Vec<_> = results.iter().map(|result| beside(&input, &code(result), shape)).collect();
        Listing::join(&input, &columns)
    }

    /// Instructions are lined up by their mnemonics, and count as new if an operand differs.
    pub fn of_assembly(first: &'a str, second: &'a str) -> Listing<'a> {
        let [first, second] = [first, second].map(|text| text.lines().collect::<Vec<_>>());
        let first = if first.is_empty() { vec![""] } else { first };
        let mnemonic = |line: &str| {
            if line.ends_with(':') { ":" } else { line.split_whitespace().next().unwrap_or_default() }
                .to_owned()
        };
        let mut column = beside(&first, &second, mnemonic);
        for (cells, old) in column.iter_mut().zip(&first) {
            cells.iter_mut().for_each(|Cell(line, is_new)| *is_new |= line != old);
        }
        Listing::join(&first, &[column])
    }

    fn join(input: &[&'a str], columns: &[Vec<Vec<Cell<'a>>>]) -> Listing<'a> {
        let mut rows = Vec::new();
        for (index, &line) in input.iter().enumerate() {
            let height = columns.iter().map(|column| column[index].len()).fold(1, usize::max);
            for row in 0..height {
                let first = Cell(if row == 0 { line } else { "" }, false);
                let others = columns.iter().map(|column| column[index].get(row).copied().unwrap_or_default());
                rows.push(std::iter::once(first).chain(others).collect());
            }
        }
        Listing(rows)
    }
}

/// For each line of the input, what the result has in its place and just after it.
fn beside<'a>(input: &[&str], result: &[&'a str], shape: fn(&str) -> String) -> Vec<Vec<Cell<'a>>> {
    let shapes = |lines: &[&str]| lines.iter().map(|line| shape(line)).collect::<Vec<_>>();

    let mut column = vec![Vec::new(); input.len()];
    for op in diff(&shapes(input), &shapes(result)) {
        let old = op.old_range();
        for (offset, &line) in result[op.new_range()].iter().enumerate() {
            let row = (old.start + offset).min(old.end.saturating_sub(1));
            column[row].push(Cell(line, !matches!(op, DiffOp::Equal { .. })));
        }
    }
    column
}

/// `similar::capture_diff_slices` would compile all of the library's algorithms.
fn diff(old: &[String], new: &[String]) -> Vec<DiffOp> {
    let mut hook = Compact::new(Replace::new(Capture::new()), old, new);
    let deadline = Some(Instant::now() + PATIENCE);
    let Ok(()) = myers::diff_deadline(&mut hook, old, 0..old.len(), new, 0..new.len(), deadline);
    hook.into_inner().into_inner().into_ops()
}

/// The lines without comments and metadata attachments, which each optimizer numbers in its own way.
fn code(text: &str) -> Vec<&str> {
    text.lines().map(bare).filter(|line| !line.is_empty()).collect()
}

fn bare(line: &str) -> &str {
    let is_record = line.trim_start().starts_with('#');
    let mut quoted = false;
    let end = line.char_indices().find(|&(at, letter)| {
        quoted ^= letter == '"';
        !quoted && (letter == ';' || !is_record && line[at..].starts_with(", !"))
    });
    line[..end.map_or(line.len(), |(at, _)| at)].trim_end()
}

/// A line without its local names and attribute groups, so that renumbering is no difference.
fn shape(line: &str) -> String {
    if line.ends_with(':') {
        return ":".into();
    }
    let mut in_name = false;
    let kept = line.trim_start().chars().filter(|&letter| {
        let continues = in_name && (letter.is_alphanumeric() || "._-$".contains(letter));
        in_name = continues || letter == '%' || letter == '#';
        !continues
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renumbered_lines_stay_beside_their_originals() {
        let input = "{\n%1 = add i8 %0, 0\n%2 = load i8, ptr %p, !tbaa !3\n}";
        let listing = Listing::new(input, &["{\n%1 = load i8, ptr %p ; why\nfence acquire\n}"]);
        let expected = [
            [Cell("{", false), Cell("{", false)],
            [Cell("%1 = add i8 %0, 0", false), Cell("", false)],
            [Cell("%2 = load i8, ptr %p", false), Cell("%1 = load i8, ptr %p", false)],
            [Cell("", false), Cell("fence acquire", true)],
            [Cell("}", false), Cell("}", false)],
        ];
        assert_eq!(listing.0, expected);
    }
}
