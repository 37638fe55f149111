//! Shrinks cuts for as long as a judge finds something in them.
//!
//! It ends because each step takes a use, an instruction or an edge out of a cut, and `MAX_STEPS` bounds
//! the steps besides. All cuts take a step together, so that one run of `opt` judges many.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Cut, read};
use crate::analysis::dominators::Dominators;
use crate::ir::{Function, Op};
use crate::lab::llvm::Trouble;
use crate::{Module, edit};

const MAX_STEPS: usize = 64;

/// A cut that cannot shrink further.
pub struct Minimal<F> {
    pub text: String,
    pub finding: F,
    /// The cuts that shrank to it.
    pub origins: Vec<Origin>,
}

#[derive(Clone, Copy)]
pub struct Origin {
    /// Among the cuts that were given.
    pub index: usize,
    /// Whether the finding lies among the operands of that cut's result.
    pub is_indirect: bool,
}

/// A cut with one thing less.
struct Reduction {
    text: String,
    /// Whether it gives up a result for the operands of that result.
    moves_root: bool,
}

/// Leaves out the cuts in which `judge` finds nothing. It is asked about no cut twice.
pub fn shrink<F: Clone>(
    target: &str,
    cuts: &[&str],
    judge: impl Fn(&[&str]) -> Result<Vec<Option<F>>, Trouble>,
) -> Result<Vec<Minimal<F>>, Trouble> {
    let mut findings = FxHashMap::<String, Option<F>>::default();
    let consult = |findings: &mut FxHashMap<_, _>, texts: IndexSet<&str>| {
        let new: Vec<&str> = texts.into_iter().filter(|&text| !findings.contains_key(text)).collect();
        judge(&new).map(|found| findings.extend(new.iter().map(|&text| text.to_owned()).zip(found)))
    };
    consult(&mut findings, cuts.iter().copied().collect())?;
    let [mut open, mut minimal] = <[IndexMap<String, Vec<Origin>>; 2]>::default();
    for (index, &text) in cuts.iter().enumerate().filter(|&(_, &text)| findings[text].is_some()) {
        open.entry(text.to_owned()).or_default().push(Origin { index, is_indirect: false });
    }
    for _ in 0..MAX_STEPS {
        let texts: Vec<_> = open.keys().collect();
        let reductions: Vec<_> =
            texts.par_iter().map(|text| read(target, text).map(reductions).unwrap_or_default()).collect();
        consult(&mut findings, reductions.iter().flatten().map(|smaller| smaller.text.as_str()).collect())?;
        for ((text, mut origins), reductions) in std::mem::take(&mut open).into_iter().zip(reductions) {
            let Some(smaller) = reductions.into_iter().find(|smaller| findings[&smaller.text].is_some())
            else {
                minimal.entry(text).or_default().extend(origins);
                continue;
            };
            origins.iter_mut().for_each(|origin| origin.is_indirect |= smaller.moves_root);
            open.entry(smaller.text).or_default().extend(origins);
        }
    }
    let found = minimal.into_iter().chain(open);
    Ok(found
        .filter_map(|(text, origins)| Some(Minimal { finding: findings[&text].clone()?, text, origins }))
        .collect())
}

/// In the order in which they are tried.
fn reductions(Module { ir, .. }: Module) -> Vec<Reduction> {
    let (func, cx) = (&ir.functions[0], &ir.context);
    let dom = Dominators::new(func);
    let smaller =
        smaller_cuts(func, &dom).into_iter().map(|(cut, moves_root)| (cut.write(func, cx, &dom), moves_root));
    let pruned = without_an_edge(func)
        .map(|func| (Cut::whole(&func).write(&func, cx, &Dominators::new(&func)), false));
    let all =
        smaller.chain(pruned).filter_map(|(text, moves_root)| Some(Reduction { text: text?, moves_root }));
    let mut all: Vec<_> = all.collect();
    all.sort_by_key(|reduction| (reduction.moves_root, reduction.text.lines().count()));
    all
}

/// Each cut without one use or one instruction, and whether it moves the root.
fn smaller_cuts(func: &Function, dom: &Dominators) -> Vec<(Cut, bool)> {
    let (whole, mut cuts) = (Cut::whole(func), Vec::new());
    for member in whole.members(func, dom) {
        let mut cut = whole.clone();
        let is_anchor = cut.anchors.shift_remove(&member);
        cuts.extend(is_anchor.then(|| (cut.clone(), false)));
        cuts.extend(cut.inside.remove(&member).then(|| (cut.clone(), false)));
        if is_anchor {
            cut.anchors.extend(func.operands(member).iter().filter(|operand| cut.inside.contains(operand)));
            cuts.push((cut, true));
        }
    }
    cuts
}

/// Each function without one side of a branch, if it can still return.
fn without_an_edge(func: &Function) -> impl Iterator<Item = Function> {
    let forks = func.blocks().filter(|&block| func.successors(block).len() > 1);
    let edges = forks.flat_map(|block| (0..func.successors(block).len()).map(move |side| (block, side)));
    edges.filter_map(|(block, side)| {
        let (mut pruned, mut targets) = (func.clone(), func.successors(block).to_vec());
        targets.remove(side);
        if let [target] = targets[..] {
            edit::jump(&mut pruned, block, target);
        } else {
            let operands = &func.operands(func.terminator(block))[..targets.len()];
            let switch = edit::create_terminator(&mut pruned, Op::Switch, operands, &targets);
            edit::replace_terminator(&mut pruned, block, switch);
        }
        edit::remove_unreachable(&mut pruned);
        let returns = pruned.blocks().any(|block| pruned.successors(block).is_empty());
        returns.then_some(pruned)
    })
}
