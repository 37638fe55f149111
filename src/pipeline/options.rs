//! How to optimize, besides the rules and the costs.

use super::{Costs, Optimizer, Rules, Schedule};
use crate::cost::Goal;
use crate::egraph::{Budget, Extractor, Level};
use crate::ir::Work;

/// What the command's options of the same names say. The default is the command's.
///
/// ```
/// use eqopt::{Costs, Level, Optimizer, Options, Rules};
///
/// let passes = "mem2reg, repeat(saturate, simplifycfg)".parse()?;
/// let options = Options { passes, level: Level::O3, max_nodes: Some(100), ..Options::default() };
/// let optimizer = Optimizer::with_options(Rules::built_in(), Costs::default(), options);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone)]
pub struct Options {
    /// The passes, in their order.
    pub passes: Schedule,
    /// How hard to search.
    pub level: Level,
    /// How to choose among the forms of a region.
    pub extractor: Extractor,
    /// E-graph nodes for each instruction, if not as many as the level allows.
    pub max_nodes: Option<usize>,
    /// Matches of rules for each instruction, if not as many as the level allows.
    pub max_matches: Option<usize>,
    /// How often one pass may change one function.
    pub max_rounds: usize,
    /// The steps of work that the passes may take for each value and operand of a function.
    pub max_work: usize,
    /// Whether functions marked `optnone` are optimized too.
    pub ignore_optnone: bool,
    /// If there are any, a function whose name matches none is left as it is.
    pub only_functions: Vec<glob::Pattern>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            passes: Schedule::default(),
            level: Level::default(),
            extractor: Extractor::default(),
            max_nodes: None,
            max_matches: None,
            max_rounds: Optimizer::ROUNDS,
            max_work: Work::PER_VALUE,
            ignore_optnone: false,
            only_functions: Vec::new(),
        }
    }
}

impl Optimizer {
    /// An optimizer with chosen passes, level and budgets.
    pub fn with_options(rules: Rules, costs: Costs, options: Options) -> Optimizer {
        let usual = Budget::at(options.level);
        let (nodes, matches) =
            (options.max_nodes.unwrap_or(usual.nodes), options.max_matches.unwrap_or(usual.matches));
        let costs = match options.level {
            Level::Os => costs.aiming_at(Goal::Small),
            Level::Oz => costs.aiming_at(Goal::Size),
            _ => costs,
        };
        Optimizer {
            schedule: options.passes.at(options.level),
            rounds: options.max_rounds,
            work: options.max_work,
            ignore_optnone: options.ignore_optnone,
            only: options.only_functions,
            ..Optimizer::with_budget(
                rules,
                costs,
                Budget { extractor: options.extractor, nodes, matches, ..usual },
            )
        }
    }
}
