//! Printing: types and constants, functions, and whole modules around their source text.

mod constant;
mod function;
mod instruction;
mod labels;
mod module;
mod types;

use std::fmt::{self, Write};

pub use self::function::{Printer, print_function};
pub use self::module::{Reprint, print_pieces};

/// Writes each item, with commas between them.
fn separated<W: Write, T>(
    out: &mut W,
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut W, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_str(", ")?;
        }
        write(out, item)?;
    }
    Ok(())
}

/// Writes a number, several times as fast as `write!` does.
fn write_number(out: &mut impl Write, number: impl itoa::Integer) -> fmt::Result {
    out.write_str(itoa::Buffer::new().format(number))
}
