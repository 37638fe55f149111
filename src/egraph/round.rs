//! One round over a function: what it is given, and what its phases share.

use std::cell::OnceCell;
use std::rc::Rc;

use super::engine::Engine;
use super::history::History;
use super::record::Record;
use super::scope::Scope;
use super::trace::Trace;
use crate::analysis::cache::Cache;
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::analysis::poison::Definedness;
use crate::cost::Model;
use crate::edit::{self, Journal};
use crate::ir::{Context, Function};

/// The most instructions that a small function has. There the costly rules and regions are searched in depth, which
/// in the larger functions of real programs takes much time and finds next to nothing.
const SMALL_FUNCTION: usize = 48;

/// A function to improve, and what is kept of it from round to round.
pub struct Task<'a> {
    pub func: &'a mut Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
    pub model: &'a Model,
    pub cache: &'a mut Cache,
    /// The revision at which the last round began.
    pub since: Option<u64>,
    pub history: &'a mut History,
    pub record: &'a mut Record,
    pub journal: &'a mut Journal,
}

/// What a [`Scope`] borrows.
pub struct Surroundings {
    dom: Rc<Dominators>,
    flow: Rc<Flow>,
    definedness: OnceCell<Definedness>,
}

pub struct Round<'a> {
    pub engine: &'a Engine,
    pub func: &'a mut Function,
    pub scope: Scope<'a>,
    pub since: Option<u64>,
    pub history: &'a mut History,
    pub trace: Trace<'a>,
}

impl Surroundings {
    pub fn of(dom: &Dominators, flow: Rc<Flow>) -> Surroundings {
        Surroundings { dom: Rc::new(dom.clone()), flow, definedness: OnceCell::new() }
    }

    pub fn scope<'a>(&'a self, model: &'a Model, func: &Function, cx: &'a Context) -> Scope<'a> {
        let Surroundings { dom, flow, definedness } = self;
        let is_small = func.all_insts().nth(SMALL_FUNCTION).is_none();
        Scope { cx, dom, flow, model, permissions: cx.permissions(func.global), is_small, definedness }
    }
}

impl<'a> Round<'a> {
    /// Removes dead code first, since it would count as a use.
    pub fn new(
        engine: &'a Engine,
        task: &'a mut Task,
        around: &'a Surroundings,
    ) -> (Round<'a>, &'a mut Cache) {
        let Task {
            ref mut func,
            cx,
            model,
            ref mut cache,
            since,
            ref mut history,
            ref mut record,
            ref mut journal,
            ..
        } = *task;
        match since {
            None => edit::remove_dead(func, cx),
            Some(last) => edit::remove_unused_since(func, cx, last),
        }
        let scope = around.scope(model, func, cx);
        history.note_size(scope.is_small);
        let trace = Trace::new("saturate", record, journal, func);
        (Round { engine, func, scope, since, history, trace }, cache)
    }
}
