//! The passes that work on the control-flow graph and on memory.

mod unit;

pub use unit::{Fuel, Journal, Unit};
