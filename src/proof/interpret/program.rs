//! A module, indexed for running.

use rustc_hash::FxHashMap;

use super::digests::Digests;
use crate::ir::{Context, Function, Global, Module};

/// Names are what the two sides of a comparison have in common.
pub struct Program<'a> {
    pub cx: &'a Context,
    pub digests: Digests<'a>,
    /// For the aliases that are known to be other names for a global.
    pub aliasees: FxHashMap<Global, Global>,
    /// Whether any store says that it does not capture the pointer that it stores.
    pub limits_captures: bool,
    bodies: FxHashMap<Global, &'a Function>,
    globals: FxHashMap<&'a str, Global>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module) -> Program<'a> {
        let cx = &module.context;
        Program {
            cx,
            digests: Digests::new(cx),
            aliasees: FxHashMap::default(),
            limits_captures: module
                .functions
                .iter()
                .any(|func| func.all_insts().any(|inst| func[inst].attachment("captures").is_some())),
            bodies: module.functions.iter().map(|func| (func.global, func)).collect(),
            globals: cx.globals.iter().map(|(global, data)| (data.name.as_str(), global)).collect(),
        }
    }

    pub fn name(&self, global: Global) -> &'a str {
        &self.cx.globals[global].name
    }

    pub fn global(&self, name: &str) -> Option<Global> {
        self.globals.get(name).copied()
    }

    /// The global that this one is, or is another name for. Aliases in a cycle stay aliases.
    pub fn resolve(&self, global: Global) -> Global {
        let chain = std::iter::successors(Some(global), |alias| self.aliasees.get(alias).copied());
        chain.take(self.aliasees.len() + 1).last().unwrap_or(global)
    }

    pub fn body(&self, global: Global) -> Option<&'a Function> {
        self.bodies.get(&global).copied()
    }

    pub fn function(&self, name: &str) -> Option<&'a Function> {
        self.body(self.global(name)?)
    }
}
