//! LLVM's `opt` as the optimizer to be measured against.

use std::borrow::Cow;
use std::time::Duration;

use super::llvm::{Run, Tool, Trouble};

pub struct Opt {
    /// In the order in which they are tried. There is at least one.
    pub candidates: Vec<Tool>,
    pub timeout: Duration,
}

impl Opt {
    /// Runs the first `opt` that reads this module. `pipeline` is `classical`, `peer`, a level such as `O2`, or passes.
    pub fn run(&self, pipeline: &str, module: &str) -> (&Tool, Result<Run, Trouble>) {
        let invoke = |tool: &Tool, args: &[&str]| tool.run(args, module.as_bytes(), self.timeout);
        let mut first_refusal = None;
        for tool in &self.candidates {
            let outcome = invoke(tool, &["-S", &format!("-passes={}", passes(pipeline, tool.version))]);
            let refused = matches!(outcome, Err(Trouble::Refused(_)));
            if !refused || invoke(tool, &["-disable-output", "-passes=verify"]).is_ok() {
                return (tool, outcome);
            }
            first_refusal.get_or_insert((tool, outcome));
        }
        first_refusal.expect("there is a candidate")
    }
}

fn passes(pipeline: &str, version: u32) -> Cow<'_, str> {
    // From LLVM 18, a bare `instcombine` aborts unless its one iteration reaches a fixpoint.
    let instcombine = if version >= 18 { "instcombine<no-verify-fixpoint>" } else { "instcombine" };
    match pipeline {
        // The four passes that eqopt re-implements, with the clean-up that LLVM runs around them.
        "classical" => format!(
            "function(mem2reg,early-cse,{instcombine},simplifycfg,reassociate,jump-threading,\
             correlated-propagation),cgscc(argpromotion),function(early-cse,{instcombine},simplifycfg,adce)"
        )
        .into(),
        // LLVM's counterpart of each pass that eqopt has, in as many trips as eqopt takes on real code.
        "peer" => {
            let trip = format!(
                "function(sroa,early-cse<memssa>,{instcombine},simplifycfg,reassociate,jump-threading,\
                 correlated-propagation,gvn,memcpyopt,dse,bdce,{instcombine},\
                 simplifycfg<hoist-common-insts;sink-common-insts>,adce)"
            );
            format!("ipsccp,cgscc(function-attrs),{trip},cgscc(function-attrs,argpromotion),{trip},{trip}")
                .into()
        }
        "instcombine" => instcombine.into(),
        "O1" | "O2" | "O3" | "Os" | "Oz" => format!("default<{pipeline}>").into(),
        _ => pipeline.into(),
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
