//! The `saturate` pass.
//!
//! ```text
//! refine ─▶ lift ─▶ saturate ─▶ extract ─▶ lower
//! ```
//!
//! Soundness rests on two places: `graph` merges only what has the same bits, and `legality` lets a
//! term replace a value only if it is no less defined. `docs/design.md` follows a function through.

mod budget;
mod engine;
mod extract;
mod gain;
mod graph;
mod history;
mod legality;
mod lift;
mod linear;
mod lower;
mod native;
mod notation;
mod pattern;
mod pressure;
mod prospects;
mod record;
mod refine;
mod refusal;
mod region;
mod round;
mod saturate;
mod scope;
mod score;
mod simplify;
mod site;
mod terms;
#[cfg(test)]
mod tests;
mod trace;
mod truth;

pub use budget::{Budget, Extractor, Level};
pub use engine::Engine;
pub use history::History;
pub use record::{GraphNode, Limit, Record, Recording, RegionRecord, RuleRecord};
pub use refine::Correlation;
pub use round::Task;

use self::region::Region;
use self::round::{Round, Surroundings};

/// Changes no edge, and edits the function only to lower its measure.
pub fn run(engine: &Engine, mut task: Task) {
    let before = task.func.revision();
    run_round(engine, &mut task);
    // The costly rules sit out the first round, in which the others clear away most of the code.
    if engine.searches() && task.history.admit_costly_rules() && task.func.revision() == before {
        task.since = Some(before);
        run_round(engine, &mut task);
    }
}

fn run_round(engine: &Engine, task: &mut Task) {
    let surroundings = Surroundings::of(task.dom, task.cache.flow(task.func));
    let (mut round, cache) = Round::new(engine, task, &surroundings);
    if engine.budget.level == Level::O3 && round.since.is_none() {
        // The walk's canonical forms can hide what the input still shows.
        let mut regions = region::around(&round, region::all_seeds(&round));
        // Until it has found the loads and phis that are equal, though, what is computed from them seems unshared.
        regions.retain(|region| !region.has_unsettled_leaf(round.func));
        search(&mut round, regions);
    }
    let seeds = refine::refine(&mut round, cache);
    if engine.searches() {
        let regions = region::around(&round, seeds);
        search(&mut round, regions);
    }
    round.trace.finish();
}

fn search(round: &mut Round, regions: Vec<Region>) {
    for region in regions {
        let Some(mut lifted) = lift::lift(round, region) else { continue };
        let saturation = saturate::saturate(round, &mut lifted);
        if let Some((terms, chosen)) = extract::extract(round, &lifted, saturation) {
            lower::lower(round, &mut lifted.graph, &terms, &chosen);
        }
    }
}
