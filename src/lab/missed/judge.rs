//! Tells the cuts on which eqopt does better than `opt -O2`.

use crate::Optimizer;
use crate::lab::cut::outcome::after_opt;
use crate::lab::cut::shrink::Gain;
use crate::lab::cut::{read, size};
use crate::lab::llvm::ToolError;
use crate::lab::opt::Opt;
use crate::parallel;

/// What eqopt gains on each cut, against the smaller of the cut and LLVM's result.
pub fn judge(
    optimizer: &Optimizer,
    opt: &Opt,
    target: &str,
    cuts: &[&str],
) -> Result<Vec<Option<Gain>>, ToolError> {
    let gains = parallel::filter_map_indices(cuts.len(), &|index| {
        let module = read(target, cuts[index])?;
        let before = size(module.ir.functions.first()?);
        let result = optimizer.optimize(module).module;
        let func = &result.ir.functions[0];
        (size(func) < before).then(|| (index, before, size(func), result.function_text(func)))
    });

    let texts: Vec<_> = gains.iter().map(|&(index, ..)| cuts[index]).collect();
    let theirs = after_opt(opt, "O2", target, &texts)?;
    let mut misses = vec![None; cuts.len()];
    for ((index, before, ours, result), theirs) in gains.into_iter().zip(theirs) {
        let saving = theirs.map_or(0, |theirs| theirs.size.min(before).saturating_sub(ours));
        misses[index] = (saving > 0).then_some(Gain { result, size: ours, saving });
    }
    Ok(misses)
}
