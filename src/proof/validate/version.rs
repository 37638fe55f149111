//! One of the two modules, with what is known of each of its globals.

use rustc_hash::FxHashMap;

use super::outline::{Outline, Symbol};
use super::variables;
use crate::ir::{Call, Constant, ConstantKind, Function, Global, GlobalKind, Linkage, Module};
use crate::proof::interpret::{Program, Usage};

pub struct Version<'a> {
    pub module: &'a Module,
    pub program: Program<'a>,
    pub outline: Outline,
    /// Of the globals that anything names.
    usages: FxHashMap<Global, Usage>,
    /// For the intrinsics that have no declaration.
    blank: Symbol,
}

impl<'a> Version<'a> {
    pub fn new(module: &'a Module, text: &str) -> Version<'a> {
        let mut program = Program::new(module);
        let outline = Outline::read(text, &program);
        for (name, entry) in &outline.globals {
            if let Some((alias, aliasee)) =
                program.global(name).zip(entry.aliasee().and_then(|name| program.global(name)))
                && !module.context.is_interposable(alias)
            {
                program.aliasees.insert(alias, aliasee);
            }
        }
        let usages = variables::usages(module, &program);
        Version { module, program, outline, usages, blank: Symbol::default() }
    }

    pub fn entry(&self, global: Global) -> &Symbol {
        self.outline.globals.get(self.program.name(global)).unwrap_or(&self.blank)
    }

    pub fn usage(&self, global: Global) -> Usage {
        self.usages.get(&global).copied().unwrap_or(Usage::empty())
    }

    pub fn is_named(&self, global: Global) -> bool {
        self.usages.contains_key(&global)
    }

    pub fn is_local(&self, global: Global) -> bool {
        self.program.cx.globals[global].linkage == Linkage::Local
    }

    pub fn is_definition(&self, global: Global) -> bool {
        match &self.program.cx.globals[global].kind {
            GlobalKind::Variable(variable) => variable.initializer.is_some(),
            GlobalKind::Function(signature) => signature.defined,
            GlobalKind::Alias => true,
        }
    }

    /// Whether a function is local, and is named only as a callee.
    pub fn has_only_direct_calls(&self, global: Global) -> bool {
        self.is_local(global) && self.usage(global).is_empty()
    }

    /// Whether a function besides this one calls it.
    pub fn has_other_caller(&self, global: Global) -> bool {
        let names_it = |(constant, _): (&Constant, _)| constant.kind == ConstantKind::Global(global);
        self.module.functions.iter().any(|func| func.global != global && func.constants().any(names_it))
    }

    pub fn calls_of(&self, global: Global) -> Vec<&'a Call> {
        let mut calls = Vec::new();
        for func in &self.module.functions {
            for (constant, value) in func.constants() {
                if constant.kind == ConstantKind::Global(global) {
                    calls.extend(func.users(value).filter_map(|user| func[user].call()));
                }
            }
        }
        calls
    }
}

/// The globals in the operands of a function.
pub fn named_by(func: &Function) -> impl Iterator<Item = Global> {
    let mut found = Vec::new();
    for (constant, _) in func.constants() {
        constant.contains(&mut |part| {
            if let ConstantKind::Global(global) = part.kind {
                found.push(global);
            }
            false
        });
    }
    found.into_iter()
}
