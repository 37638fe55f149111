//! What one check is about.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Function;
use crate::proof::interpret::{Program, Scope, Usage};

/// A function before and after.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub programs: [&'a Program<'a>; 2],
    pub functions: [&'a Function; 2],
    pub scope: Scope<'a>,
    /// The globals that the two modules define differently, in ways that a run follows.
    pub revised: &'a FxHashSet<&'a str>,
    pub usages: &'a FxHashMap<&'a str, Usage>,
}
