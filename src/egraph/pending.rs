//! PENDING: the engine's interface, doing nothing. The engine replaces this file.

use super::Record;
use crate::analysis::dominators::Dominators;
use crate::ir::{Context, Function};
use crate::rules::Rule;

pub struct Engine;
#[derive(Clone, Default)]
pub struct CostModel;
pub struct UnknownNative {
    pub rule: usize,
}
pub struct CostError {
    pub line: usize,
    pub message: String,
}
#[derive(Clone, Copy)]
pub struct Budget {
    pub nodes: usize,
    pub matches: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { nodes: 16, matches: 64 }
    }
}

impl Engine {
    pub fn new(_: &[Rule], _: CostModel, _: Budget) -> Result<Engine, UnknownNative> {
        Ok(Engine)
    }

    pub fn run(&self, _: &mut Function, _: &Context, _: &Dominators, _: &mut Record) {}
}

impl CostModel {
    pub fn size() -> CostModel {
        CostModel
    }

    pub fn speed() -> CostModel {
        CostModel
    }

    pub fn parse(_: &str) -> Result<CostModel, CostError> {
        Ok(CostModel)
    }

    pub fn of_function(&self, func: &Function, _: &Context) -> u64 {
        func.all_insts().count() as u64
    }
}
