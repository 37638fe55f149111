//! The `saturate` pass: lift a function into an e-graph, saturate it, extract and lower the best terms.

mod record;

pub use record::{GraphNode, Limit, Record, Recording, Replacement, RuleRecord, Step};

mod pending;
pub use pending::{Budget, CostModel, Engine};
