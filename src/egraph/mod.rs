//! The `saturate` pass: lift a function into an e-graph, saturate it, extract and lower the best terms.
//!
//! `round` tells the story in order. Soundness rests on two files: `graph` merges only what has the
//! same bits, and `extract/poison` lets a term replace a value only if it is no more poison.

mod class;
mod cost;
mod engine;
mod extract;
mod graph;
mod heads;
mod history;
mod language;
mod lift;
mod lower;
mod native;
mod notation;
mod numbering;
mod pattern;
mod record;
mod refine;
mod round;
mod saturate;
mod scope;
mod terms;
#[cfg(test)]
mod tests;
mod trace;

pub use cost::CostModel;
pub use engine::Engine;
pub use history::History;
pub use record::{GraphNode, Limit, Record, Recording, RuleRecord};
pub use round::Task;
pub use saturate::Budget;
