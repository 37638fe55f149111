//! The passes, and the order in which they run.

mod driver;
mod error;
mod module;
mod optimizer;
mod options;
mod progress;
mod report;
mod schedule;
mod settings;

pub use error::Error;
pub use module::Module;
pub use optimizer::{Optimized, Optimizer};
pub use options::Options;
pub use report::{Fault, FunctionReport, Report, Watch};
pub use schedule::Schedule;
pub use settings::{Costs, Rules};

use crate::passes::{self, Program, Unit};

/// The default pipeline, as `--passes` would spell it. `repeat` goes round until nothing changes.
///
/// One plain trip comes first. What is then learnt across calls is learnt of clean code, and in time.
/// The last passes shape the code for the back end, once nothing is left to simplify. Those of them that bring
/// more to light also end the first trip, so that the later ones see that.
pub const DEFAULT: &str = "
    mem2reg, function-attrs, ipsccp, argpromotion,
    early-simplifycfg, saturate, correlated-propagation, infer-flags, jump-threading,
    load-elim, libcalls, memcpyopt, dse, mem2reg, adce,
    split-branches, sink, loop-rotate,
    repeat(
        function-attrs, ipsccp, argpromotion,
        repeat(
            simplifycfg, saturate, correlated-propagation, infer-flags, jump-threading, simplifycfg,
            join-latches, loop-rotate, load-elim, libcalls, memcpyopt, dse, mem2reg, adce, indvars
        )
    ),
    split-branches, repeat(sink), loop-weights, tail-calls, preserve-registers";

/// The pipeline of `-O1`: one trip through the passes that remove most for their time. Jump threading
/// cleans up the graph after itself.
pub const QUICK: &str = "
    mem2reg, libcalls, jump-threading, saturate, memcpyopt, mem2reg, simplifycfg";

pub static PASSES: &[Pass] = &[
    Pass { name: "saturate", run: Run::Saturate },
    Pass { name: "simplifycfg", run: Run::Fixpoint(passes::simplifycfg::run) },
    Pass { name: "early-simplifycfg", run: Run::Fixpoint(passes::simplifycfg::run_early) },
    Pass { name: "jump-threading", run: Run::Fixpoint(passes::jump_threading::run) },
    Pass { name: "loop-rotate", run: Run::Function(passes::loop_rotate::run) },
    Pass { name: "adce", run: Run::Fixpoint(passes::adce::run) },
    Pass { name: "correlated-propagation", run: Run::Function(passes::correlated_propagation::run) },
    Pass { name: "infer-flags", run: Run::Function(passes::infer_flags::run) },
    Pass { name: "indvars", run: Run::Function(passes::indvars::run) },
    Pass { name: "mem2reg", run: Run::Fixpoint(passes::mem2reg::run) },
    Pass { name: "load-elim", run: Run::Function(passes::load_elim::run) },
    Pass { name: "memcpyopt", run: Run::Function(passes::memcpyopt::run) },
    Pass { name: "dse", run: Run::Function(passes::dse::run) },
    Pass { name: "libcalls", run: Run::Function(passes::libcalls::run) },
    Pass { name: "split-branches", run: Run::Fixpoint(passes::split_branches::run) },
    Pass { name: "sink", run: Run::Function(passes::sink::run) },
    Pass { name: "join-latches", run: Run::Fixpoint(passes::join_latches::run) },
    Pass { name: "loop-weights", run: Run::Fixpoint(passes::loop_weights::run) },
    Pass { name: "tail-calls", run: Run::Fixpoint(passes::tail_calls::run) },
    Pass { name: "function-attrs", run: Run::Module(passes::function_attrs::run) },
    Pass { name: "ipsccp", run: Run::Module(passes::ipsccp::run) },
    Pass { name: "argpromotion", run: Run::Module(passes::argpromotion::run) },
    Pass { name: "preserve-registers", run: Run::Module(passes::preserve_registers::run) },
];

pub struct Pass {
    pub name: &'static str,
    run: Run,
}

#[derive(Clone, Copy)]
enum Run {
    /// One round of the e-graph, from lifting to lowering.
    Saturate,
    Function(fn(&mut Unit)),
    /// The same, for one that goes on until it has nothing left to do.
    Fixpoint(fn(&mut Unit)),
    Module(fn(&mut Program)),
}
