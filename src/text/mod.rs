//! LLVM's textual IR, from version 14 to 22: reading it into a module, and printing it back.
//!
//! A [`Source`] keeps the text beside the module. Printing copies it, and puts in a new text only
//! for the functions that changed. So what the optimizer does not understand cannot get lost.

mod error;
mod float;
mod intrinsic;
mod lexer;
mod name;
mod parser;
mod printer;
mod reader;
mod source;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use lexer::{Lexer, Token};
pub use name::{of_token, unescape};
pub use printer::{Printer, Reprint, print_function, print_pieces};
pub use reader::{MAX_FILE_SIZE, Options, decode, read};
pub use source::Source;

/// A range of bytes of the text.
type Span = std::ops::Range<usize>;
