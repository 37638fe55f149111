//! LLVM's `opt` as the optimizer to be measured against.

use std::borrow::Cow;
use std::time::Duration;

use super::llvm::{Tool, ToolError, ToolOutput};
use super::pipelines::passes;

pub struct Opt {
    /// In the order in which they are tried. There is at least one.
    pub candidates: Vec<Tool>,
    pub timeout: Duration,
}

impl Opt {
    /// Runs the first `opt` that reads this module. `pipeline` is `classical`, `peer`, a level such as `O2`, or passes.
    pub fn run(&self, pipeline: &str, module: &str) -> (&Tool, Result<ToolOutput, ToolError>) {
        let invoke = |tool: &Tool, args: &[&str]| tool.run(args, module.as_bytes(), self.timeout);
        let mut first_refusal = None;
        for tool in &self.candidates {
            let outcome = invoke(tool, &["-S", &format!("-passes={}", passes(pipeline, tool.version))]);
            let refused = matches!(outcome, Err(ToolError::Refused(_)));
            if !refused || invoke(tool, &["-disable-output", "-passes=verify"]).is_ok() {
                return (tool, outcome);
            }
            first_refusal.get_or_insert((tool, outcome));
        }
        first_refusal.expect("there is a candidate")
    }
}

/// The module without the attribute that makes `opt` skip a function.
pub fn without_optnone(module: &str) -> String {
    let lines = module.split_inclusive('\n').map(|line| {
        let lists_attributes = line.starts_with("attributes ") || line.starts_with("define ");
        if lists_attributes { line.replace(" optnone ", " ").into() } else { Cow::from(line) }
    });
    lines.collect()
}
