//! Tells the cuts on which eqopt does better than `opt -O2`.

use rayon::prelude::*;

use crate::Optimizer;
use crate::lab::cut::outcome::after_opt;
use crate::lab::cut::{read, size};
use crate::lab::llvm::Trouble;
use crate::lab::opt::Opt;

/// What eqopt gains on a cut, and `opt -O2` does not.
#[derive(Clone)]
pub struct Miss {
    pub result: String,
    /// In instructions, against the smaller of the cut and LLVM's result.
    pub saving: usize,
}

pub fn judge(
    optimizer: &Optimizer,
    opt: &Opt,
    target: &str,
    cuts: &[&str],
) -> Result<Vec<Option<Miss>>, Trouble> {
    let gains = cuts.par_iter().enumerate().filter_map(|(index, text)| {
        let module = read(target, text)?;
        let before = size(module.ir.functions.first()?);
        let result = optimizer.optimize(module).module;
        let func = &result.ir.functions[0];
        (size(func) < before).then(|| (index, before, size(func), result.function_text(func)))
    });
    let gains: Vec<_> = gains.collect();
    let texts: Vec<_> = gains.iter().map(|&(index, ..)| cuts[index]).collect();
    let theirs = after_opt(opt, "O2", target, &texts, |_, func| size(func))?;
    let mut misses = vec![None; cuts.len()];
    for ((index, before, ours, result), theirs) in gains.into_iter().zip(theirs) {
        let saving = theirs.map_or(0, |theirs| theirs.min(before).saturating_sub(ours));
        misses[index] = (saving > 0).then_some(Miss { result, saving });
    }
    Ok(misses)
}
