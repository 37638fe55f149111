//! Columns of text for a terminal.

use std::fmt::{self, Display};

pub use crate::lab::counted;
use crate::lab::listing::{Cell, Listing};

/// A heading that starts with `>` is that of a column aligned to the right.
pub struct Table {
    right: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Table {
        let right = headings.iter().map(|heading| heading.starts_with('>')).collect();
        Table {
            right,
            rows: vec![headings.iter().map(|heading| heading.trim_start_matches('>').into()).collect()],
        }
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.rows.push(cells.iter().map(|cell| cell.to_string()).collect());
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width =
            |column: usize| self.rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        let mut widths: Vec<usize> = (0..self.right.len()).map(|column| width(column).unwrap_or(0)).collect();
        // Nothing follows the last column, which may hold names of any length.
        if let (Some(last), Some(false)) = (widths.last_mut(), self.right.last()) {
            *last = 0;
        }
        for row in &self.rows {
            let cells = row.iter().zip(&widths).zip(&self.right).map(|((cell, &width), &right)| {
                let padding = " ".repeat(width.saturating_sub(cell.chars().count()));
                if right { padding + cell } else { format!("{cell}{padding}") }
            });
            writeln!(f, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
        }
        Ok(())
    }
}

/// How `new` differs from `old`, such as `-12.5%`.
pub fn change(old: u64, new: u64) -> String {
    if old == 0 { "n/a".into() } else { format!("{:+.1}%", (new as f64 / old as f64 - 1.0) * 100.0) }
}

/// A function beside other versions of it, with `+` on the lines that it lacks. Long lines wrap.
pub fn side_by_side(headings: &[String], input: &str, results: &[&str]) -> String {
    columns(headings, Listing::new(input, results))
}

pub fn columns(headings: &[String], listing: Listing) -> String {
    /// A usual instruction fits, and two columns then take 120 characters.
    const WIDTH: usize = 56;
    let mut table = Table::new(&headings.iter().map(String::as_str).collect::<Vec<_>>());
    for row in listing.0 {
        let cells: Vec<Vec<char>> = row.iter().map(|Cell(line, _)| line.chars().collect()).collect();
        for part in 0..cells.iter().map(|cell| cell.len().div_ceil(WIDTH)).fold(1, usize::max) {
            let parts = row.iter().zip(&cells).map(|(&Cell(_, is_new), cell)| {
                let text: String = cell.chunks(WIDTH).nth(part).unwrap_or_default().iter().collect();
                let mark = if is_new && !text.is_empty() { '+' } else { '|' };
                format!("{mark} {}{text}", if part > 0 { "      " } else { "" })
            });
            table.rows.push(parts.collect());
        }
    }
    table.to_string()
}
