//! Shrinks cuts for as long as eqopt does better on them than `opt -O2`.
//!
//! It ends because each step takes a use, an instruction or an edge out of a cut, and `MAX_STEPS` bounds
//! the steps besides. All cuts take a step together, so that one run of `opt` judges many.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Site;
use super::cut::{Cut, module_text};
use super::outcome::after_opt;
use crate::analysis::dominators::Dominators;
use crate::ir::{Function, Op, Value};
use crate::lab::llvm::Trouble;
use crate::lab::opt::Opt;
use crate::{Module, Optimizer, edit};

const MAX_STEPS: usize = 64;
/// The most functions in one run of `opt`.
const BATCH: usize = 1000;

/// Judges the cuts from modules for one target.
pub struct Judge<'a> {
    optimizer: &'a Optimizer,
    opt: &'a Opt,
    target: &'a str,
    verdicts: FxHashMap<String, Option<Miss>>,
}

/// A cut on which eqopt gains something that `opt -O2` does not.
#[derive(Clone)]
pub struct Miss {
    pub result: String,
    /// In instructions, against the smaller of the cut and LLVM's result.
    pub saving: usize,
}

/// A cut with one thing less.
struct Reduction {
    text: String,
    /// Whether it gives up a result for the operands of that result.
    moves_root: bool,
}

impl<'a> Judge<'a> {
    pub fn new(optimizer: &'a Optimizer, opt: &'a Opt, target: &'a str) -> Judge<'a> {
        Judge { optimizer, opt, target, verdicts: FxHashMap::default() }
    }

    /// The cuts that are missed and cannot shrink further, with the sites of all that shrank to each.
    pub fn shrink(
        mut self,
        mut cuts: IndexMap<String, Vec<Site>>,
    ) -> Result<Vec<(String, Miss, Vec<Site>)>, Trouble> {
        self.judge(cuts.keys())?;
        cuts.retain(|text, _| self.verdicts[text].is_some());
        let mut minimal = IndexMap::<String, Vec<Site>>::new();
        for _ in 0..MAX_STEPS {
            let texts: Vec<_> = cuts.keys().collect();
            let reductions: Vec<_> =
                texts.par_iter().map(|text| self.read(text).map(reductions).unwrap_or_default()).collect();
            self.judge(reductions.iter().flatten().map(|reduction| &reduction.text))?;
            for ((text, mut sites), reductions) in std::mem::take(&mut cuts).into_iter().zip(reductions) {
                let smaller =
                    reductions.into_iter().find(|reduction| self.verdicts[&reduction.text].is_some());
                let Some(smaller) = smaller else {
                    minimal.entry(text).or_default().extend(sites);
                    continue;
                };
                sites.iter_mut().for_each(|site| site.is_indirect |= smaller.moves_root);
                cuts.entry(smaller.text).or_default().extend(sites);
            }
        }
        let found = minimal.into_iter().chain(cuts);
        Ok(found
            .filter_map(|(text, sites)| self.verdicts[&text].clone().map(|miss| (text, miss, sites)))
            .collect())
    }

    fn read(&self, definition: &str) -> Option<Module> {
        let module = Module::read(module_text(self.target, definition));
        module.inspect_err(|error| log::warn!("a cut is not valid: {error}\n{definition}")).ok()
    }

    fn judge<'t>(&mut self, texts: impl Iterator<Item = &'t String>) -> Result<(), Trouble> {
        let new: IndexSet<_> = texts.filter(|&text| !self.verdicts.contains_key(text)).collect();
        let new: Vec<&String> = new.into_iter().collect();
        self.verdicts.extend(new.iter().map(|&text| (text.clone(), None)));
        let gains = new.par_iter().filter_map(|&text| {
            let module = self.read(text)?;
            let before = size(module.ir.functions.first()?);
            let result = self.optimizer.optimize(module).module;
            let func = &result.ir.functions[0];
            (size(func) < before).then(|| (text, before, size(func), result.function_text(func)))
        });
        let gains: Vec<_> = gains.collect();
        let texts: Vec<_> = gains.iter().map(|&(text, ..)| text.as_str()).collect();
        let theirs = texts
            .par_chunks(BATCH)
            .map(|batch| after_opt(self.opt, self.target, batch, |_, func| size(func)));
        let theirs = theirs.collect::<Result<Vec<_>, _>>()?.concat();
        for ((text, before, ours, result), theirs) in gains.into_iter().zip(theirs) {
            let saving =
                theirs.and_then(|theirs| theirs.min(before).checked_sub(ours)).filter(|&saving| saving > 0);
            self.verdicts.insert(text.clone(), saving.map(|saving| Miss { result, saving }));
        }
        Ok(())
    }
}

/// Leaves out what a cut adds to hold itself together: plain jumps, returns, and calls without a result.
fn size(func: &Function) -> usize {
    let is_frame = |inst: Value| match func[inst].op {
        Op::Br => func.operands(inst).is_empty(),
        Op::Call => func[inst].ty.is_void(),
        op => op == Op::Ret,
    };
    func.all_insts().filter(|&inst| !is_frame(inst)).count()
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
