//! Finds the places where eqopt changed a module, and cuts each out of the input.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;

use rustc_hash::FxHashSet;

use super::lines::SourceLines;
use super::shape::Occurrence;
use crate::analysis::dominators::Dominators;
use crate::ir::{Context, Function, Op, Value};
use crate::lab::cut::{Cut, can_hold, nearest};
use crate::parallel;
use crate::{Module, Optimized, Optimizer, edit};

/// The most instructions that are taken from the old computation. The cut is shrunk later, so this need only
/// exceed what a rule matches.
const OLD: usize = 10;
/// Of the values that only the new computation draws on, which is the shorter one.
const NEW: usize = 4;
/// Of each guard: a comparison and one operator on each side.
const GUARD: usize = 3;
/// How many dominators are searched for branches on the same values. It keeps the work for a cut from growing
/// with its function.
const GUARD_DISTANCE: usize = 8;
/// How many of those branches are taken: two bound a value from both sides.
const GUARDS: usize = 2;

/// A cut around one improvement.
pub struct Sample {
    /// The `target` lines of its module, or nothing.
    pub(super) target: String,
    pub(super) text: String,
    pub(super) site: Occurrence,
}

/// `short` is as much of the name of the file as tells it from others. Also gives eqopt's result, for the notes on it.
pub fn harvest(file: &str, short: &str, module: Module, optimizer: &Optimizer) -> (Vec<Sample>, Optimized) {
    // A pass edits a function in place, so a value has the same index before and after.
    let inputs = module.ir.functions.clone();
    let optimized = optimizer.optimize(module);
    let Module { ir, source, .. } = &optimized.module;
    let target =
        source.text().lines().filter(|line| line.starts_with("target ")).collect::<Vec<_>>().join("\n");
    let lines = SourceLines::of(source.text());
    let of_each = parallel::filter_map_indices(inputs.len(), &|index| {
        let (input, new) = (&inputs[index], &ir.functions[index]);
        if input.revision() == new.revision() {
            return None;
        }
        let mut old = input.clone();
        edit::remove_unreachable(&mut old);
        let function = optimized.module.name(old.global);
        let sample = |(root, text)| {
            let (file, short, function) = (file.to_owned(), short.to_owned(), function.to_owned());
            let site =
                Occurrence { file, short, function, line: lines.place(&old, root), is_indirect: false };
            Sample { target: target.clone(), text, site }
        };
        Some(cuts(&old, new, &ir.context).into_iter().map(sample).collect::<Vec<_>>())
    });
    (of_each.into_iter().flatten().collect(), optimized)
}

/// One for each value that is gone though a user of it stays.
fn cuts(old: &Function, new: &Function, cx: &Context) -> Vec<(Value, String)> {
    let dom = Dominators::new(old);
    let is_old = |value: Value| value.index() < old.value_bound();
    let stays = |value| new.is_placed(value) && new[value].op == old[value].op;
    let roots = old.all_insts().filter(|&inst| can_hold(old, inst) && !stays(inst));
    let roots = roots.filter(|&root| old.users(root).any(|user| stays(user) || !can_hold(old, user)));
    let cuts = roots.filter_map(|root| {
        let mut inside = nearest(old, &[root], OLD, can_hold);
        // The new computation may draw on values that the old one had nothing to do with.
        let mut drawn_on: IndexSet<Value> = new.survivor(root).into_iter().collect();
        let mut next = 0;
        while let Some(&value) = drawn_on.get_index(next)
            && next < OLD
        {
            if !is_old(value) || value == root {
                drawn_on.extend(new.operands(value));
            }
            next += 1;
        }
        drawn_on.retain(|&value| is_old(value) && can_hold(old, value) && !inside.contains(&value));
        inside.extend(nearest(old, &Vec::from_iter(drawn_on), NEW, can_hold));

        let guards = guards(old, &dom, root, &inside);
        for &guard in &guards {
            inside.extend(nearest(old, old.operands(guard), GUARD, can_hold));
        }
        let is_inside = |value| inside.contains(&value) || guards.contains(&value);
        let used_outside = inside.iter().copied().filter(|&value| !old.users(value).all(is_inside));
        let anchors = used_outside.chain([root]).chain(guards.iter().copied()).collect();
        Some((root, Cut { anchors, inside: inside.into_iter().collect() }.write(old, cx, &dom)?))
    });
    cuts.collect()
}

/// The branches that decide whether `root` is reached, by a value that the cut reads or computes.
fn guards(func: &Function, dom: &Dominators, root: Value, inside: &IndexSet<Value>) -> Vec<Value> {
    let Some(home) = func.block_of(root) else { return Vec::new() };
    let mut known = FxHashSet::default();
    for &value in inside {
        known.insert(value);
        known.extend(func.operands(value).iter().filter(|&&operand| func.constant(operand).is_none()));
    }
    let touches_cut =
        |&value: &Value| known.contains(&value) || func.operands(value).iter().any(|it| known.contains(it));
    let above = std::iter::successors(dom.parent(home), |&block| dom.parent(block)).take(GUARD_DISTANCE);
    let guards = above.filter_map(|block| {
        let branch = func.terminator(block);
        let (Op::Br, &[condition]) = (func[branch].op, func.operands(branch)) else { return None };
        let decides = func.successors(block).iter().any(|&side| dom.edge_dominates(func, block, side, home));
        let tested = nearest(func, &[condition], GUARD, can_hold);
        let is_related = known.contains(&condition) || tested.iter().any(touches_cut);
        (decides && is_related).then_some(branch)
    });
    guards.take(GUARDS).collect()
}
