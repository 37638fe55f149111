//! Shrinks cuts for as long as a judge finds something in them.
//!
//! It ends because each step takes a use, an instruction or an edge out of a cut, and `MAX_STEPS` bounds
//! the steps besides. All cuts take a step together, so that one run of `opt` judges many.

use indexmap::IndexMap;

use rustc_hash::FxHashMap;

use super::{Cut, read};
use crate::analysis::dominators::Dominators;
use crate::ir::{Block, Function, Op};
use crate::lab::llvm::ToolError;
use crate::parallel;
use crate::{Module, edit};

/// A cut starts with some twenty instructions at most, and each step takes out one of them, a use or an edge.
const MAX_STEPS: usize = 64;

/// A form of a cut that one optimizer finds, and that is shorter than what another leaves.
#[derive(Clone)]
pub struct Gain {
    pub result: String,
    /// The instructions of `result`, and by how many it is the shorter.
    pub size: usize,
    pub saving: usize,
}

/// Gives the gain on each cut, if there is one.
type Judge<'a> = dyn Fn(&[&str]) -> Result<Vec<Option<Gain>>, ToolError> + 'a;

/// A cut that cannot shrink further.
pub struct Minimal {
    pub text: String,
    pub gain: Gain,
    /// The cuts that shrank to it.
    pub origins: Vec<Ancestor>,
}

#[derive(Clone, Copy)]
pub struct Ancestor {
    /// Among the cuts that were given.
    pub index: usize,
    /// Whether the gain lies among the operands of that cut's result.
    pub is_indirect: bool,
}

/// A cut with one thing less.
struct Reduction {
    text: String,
    /// Whether it gives up a result for the operands of that result.
    moves_root: bool,
}

/// Leaves out the cuts in which `judge` finds nothing. It is asked about no cut twice.
pub fn shrink(target: &str, cuts: &[&str], judge: &Judge) -> Result<Vec<Minimal>, ToolError> {
    let mut gains = FxHashMap::default();
    consult(judge, cuts, &mut gains)?;
    let [mut open, mut minimal] = <[IndexMap<String, Vec<Ancestor>>; 2]>::default();
    for (index, &text) in cuts.iter().enumerate() {
        if gains[text].is_some() {
            open.entry(text.to_owned()).or_default().push(Ancestor { index, is_indirect: false });
        }
    }
    for _ in 0..MAX_STEPS {
        let reductions = parallel::map_indices(open.len(), &|index| {
            read(target, &open.keys()[index]).map(reductions).unwrap_or_default()
        });
        let mut texts = Vec::new();
        for of_one in &reductions {
            texts.extend(of_one.iter().map(|smaller| smaller.text.as_str()));
        }
        consult(judge, &texts, &mut gains)?;
        for ((text, mut origins), reductions) in std::mem::take(&mut open).into_iter().zip(&reductions) {
            let Some(smaller) = reductions.iter().find(|smaller| gains[&smaller.text].is_some()) else {
                minimal.entry(text).or_default().append(&mut origins);
                continue;
            };
            origins.iter_mut().for_each(|origin| origin.is_indirect |= smaller.moves_root);
            open.entry(smaller.text.clone()).or_default().append(&mut origins);
        }
    }
    let found = minimal.into_iter().chain(open);
    Ok(found
        .filter_map(|(text, origins)| Some(Minimal { gain: gains[&text].clone()?, text, origins }))
        .collect())
}

/// Adds to `gains` what `judge` says of the cuts that are not there yet.
fn consult(
    judge: &Judge,
    cuts: &[&str],
    gains: &mut FxHashMap<String, Option<Gain>>,
) -> Result<(), ToolError> {
    let mut new = Vec::new();
    for &text in cuts {
        if !gains.contains_key(text) {
            gains.insert(text.to_owned(), None);
            new.push(text);
        }
    }
    for (&text, gain) in new.iter().zip(judge(&new)?) {
        gains.insert(text.to_owned(), gain);
    }
    Ok(())
}

/// In the order in which they are tried.
fn reductions(Module { ir, .. }: Module) -> Vec<Reduction> {
    let (func, cx) = (&ir.functions[0], &ir.context);
    let dom = Dominators::new(func);
    let mut all = Vec::new();
    let mut add =
        |text: Option<String>, moves_root| all.extend(text.map(|text| Reduction { text, moves_root }));
    for (cut, moves_root) in smaller_cuts(func, &dom) {
        add(cut.write(func, cx, &dom), moves_root);
    }
    for block in func.blocks().filter(|&block| func.successors(block).len() > 1) {
        for side in 0..func.successors(block).len() {
            if let Some(pruned) = without_edge(func, block, side) {
                add(Cut::whole(&pruned).write(&pruned, cx, &Dominators::new(&pruned)), false);
            }
        }
    }
    all.sort_by_key(|reduction| (reduction.moves_root, reduction.text.lines().count()));
    all
}

/// Each cut without one use or one instruction, and whether it moves the root.
fn smaller_cuts(func: &Function, dom: &Dominators) -> Vec<(Cut, bool)> {
    let (whole, mut cuts) = (Cut::whole(func), Vec::new());
    for member in whole.members(func, dom) {
        let mut cut = whole.clone();
        let is_anchor = cut.anchors.shift_remove(&member);
        if is_anchor {
            cuts.push((cut.clone(), false));
        }
        if cut.inside.remove(&member) {
            cuts.push((cut.clone(), false));
        }
        if is_anchor {
            cut.anchors.extend(func.operands(member).iter().filter(|operand| cut.inside.contains(operand)));
            cuts.push((cut, true));
        }
    }
    cuts
}

/// The function without one side of the branch that ends `block`, if it can still return.
fn without_edge(func: &Function, block: Block, side: usize) -> Option<Function> {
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
}
