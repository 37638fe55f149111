//! What every question to an analysis needs. The analyses borrow none of it, so that their callers can edit.

use super::dominators::Dominators;
use crate::ir::{Context, Function};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
}
