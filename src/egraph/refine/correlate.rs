//! Refinements for `correlated-propagation`, whose facts are sharper and dearer than the walk's.
//!
//! Those follow the phis of loops, and hold only where the instruction's result is used. Elsewhere
//! its replacement may be anything, even poison, but it still runs there.

use std::rc::Rc;

use super::improve::Improver;
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::Facts;
use crate::analysis::flow::Flow;
use crate::cost::Model;
use crate::edit::Journal;
use crate::egraph::engine::Engine;
use crate::egraph::gain::Weights;
use crate::egraph::graph::Graph;
use crate::egraph::history::History;
use crate::egraph::lower::lower;
use crate::egraph::record::Record;
use crate::egraph::round::{Round, Surroundings};
use crate::egraph::site::Site;
use crate::egraph::terms::Terms;
use crate::egraph::trace::Trace;
use crate::ir::{Context, Function, Value};

pub struct Correlation<'a> {
    pub engine: &'a Engine,
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
    pub flow: Rc<Flow>,
    pub model: &'a Model,
    pub facts: &'a mut Facts,
    pub record: &'a mut Record,
    pub journal: &'a mut Journal,
}

impl Correlation<'_> {
    /// Switches each of `insts` to the best of its offers, if one gains.
    pub fn refine(self, insts: &[Value]) {
        let Correlation { engine, func, cx, dom, flow, model, facts, record, journal } = self;
        let surroundings = Surroundings::of(dom, flow);
        let scope = surroundings.scope(model, func, cx);
        let trace = Trace::new("correlated-propagation", record, journal, func);
        let round = &mut Round { engine, func, scope, since: None, history: &mut History::default(), trace };
        let (terms, mut means) = (&mut Terms::default(), None);
        for &inst in insts {
            if !round.func.is_placed(inst) {
                continue;
            }
            terms.clear();
            let mut site = Site { func: round.func, scope, inst, terms, facts, looks_at_uses: true };
            let (offers, _) = site.offers(&engine.correlated, &mut round.trace);
            if offers.is_empty() {
                continue;
            }
            // The graph stays empty: an offer is taken as it is, or not at all.
            let (graph, weights) =
                means.get_or_insert_with(|| (Graph::new(scope, None, false), Weights::new(round.func)));
            if let Some(chosen) =
                (Improver { round, graph, weights, terms, reserve: &mut 0 }).improve(inst, &offers)
            {
                lower(round, graph, terms, &chosen);
            }
        }
    }
}
