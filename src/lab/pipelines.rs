//! The pipelines of LLVM that eqopt is measured against. The benchmarks include this file too.

use std::borrow::Cow;

/// What `-passes=` takes for `classical`, `peer` or a level, in this version of LLVM.
pub fn passes(pipeline: &str, version: u32) -> Cow<'_, str> {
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
