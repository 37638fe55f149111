//! `sink`: moves a computation or a load down to the block that needs it.
//!
//! That pays if the block runs less often, if the load becomes an operand of its user, or if fewer values
//! are alive on the way. It terminates because each step moves an instruction down the dominator tree.

use std::iter::successors;

use smallvec::{SmallVec, smallvec};

use super::Unit;
use crate::analysis::alias::{Aliases, Location, Trips};
use crate::analysis::dominators::Dominators;
use crate::analysis::frequency::Frequencies;
use crate::analysis::view::View;
use crate::cost::{Extra, Model, Price};
use crate::ir::{Block, Flags, Function, Op, Value, Work};
use crate::semantics::chooses_nan;

/// The most uses that are looked at. They are read again for each place that is tried.
const MAX_USES: usize = Work::NEAR;
/// The most instructions that a load passes. Each is asked whether it writes there.
const MAX_DISTANCE: usize = Work::FAR;
/// The shares of the live values that lose their register on a way with a call, and on one without. They are
/// estimates: a call keeps only some of the registers, and other code seldom runs out of them.
const SPILLED_AT_CALLS: f32 = 0.5;
const SPILLED_ELSEWHERE: f32 = 0.1;
/// Enough of a register to break a tie.
const NUDGE: f32 = 0.01;

struct Sinker<'a> {
    view: View<'a>,
    model: &'a Model,
    frequencies: &'a Frequencies,
    /// Whether every cycle is a loop. Only then is it known that a target runs at most once for each run of a source.
    is_reducible: bool,
}

pub fn run(Unit { func, cx, dominators: dom, cache, model, journal, .. }: &mut Unit) {
    if !model.knows_registers()
        || !cx.permissions(func.global).has_plain_paths()
        || dom.reverse_postorder().len() < 2
    {
        return;
    }
    let flow = cache.flow(func);
    let frequencies = model.frequencies(&flow, func, cx, dom);
    let (aliases, is_reducible) = (cache.aliases(func), is_reducible(func, dom));
    for &block in dom.reverse_postorder().iter().rev() {
        let mut cursor = func.previous(func.terminator(block));
        while let Some(inst) = cursor
            && journal.may_step()
        {
            cursor = func.previous(inst);
            let sinker = Sinker { view: View { func, cx, dom }, model, frequencies, is_reducible };
            if let Some(place) = sinker.better_place(aliases, inst, block) {
                journal.note("sink/move", || format!("moved %{} to where it is needed", func.name(inst)));
                func.move_before(inst, place);
            }
        }
    }
}

impl Sinker<'_> {
    fn better_place(&self, aliases: &mut Aliases, inst: Value, home: Block) -> Option<Value> {
        let func = self.view.func;
        let is_load = func[inst].op == Op::Load && func[inst].is_simple_access();
        if !(is_load || func[inst].op.is_pure()) || func.use_count(inst) > MAX_USES {
            return None;
        }
        if !self.is_reducible && may_choose(func, inst) {
            return None;
        }
        let target = self.target(inst, home)?;
        let start = func.insertion_point(target)?;
        let first = func
            .uses(inst)
            .map(|used| place_of(func, used))
            .filter(|&user| func.block_of(user) == Some(target));
        let first = first.min_by_key(|&user| func.position(user)).filter(|&user| !func.precedes(user, start));
        let places = first.into_iter().chain([start]);
        let mut places = places.filter(|&place| self.model.weigh(self.saving(inst, home, place), 1.0) > 0.0);
        places.find(|&place| !is_load || self.is_unclobbered(aliases, inst, place))
    }

    /// The lowest block that is before all uses, and in no loop that `home` is not in.
    fn target(&self, inst: Value, home: Block) -> Option<Block> {
        let (View { func, dom, .. }, loops) = (self.view, self.frequencies.loops());
        let blocks = || func.uses(inst).filter_map(|used| func.block_of(place_of(func, used)));
        if blocks().any(|block| block == home) {
            return None;
        }
        let mut target = blocks().reduce(|a, b| dom.common(a, b))?;
        while let Some(inner) = loops.innermost(target).filter(|&inner| !loops.contains(inner, home)) {
            target = dom.parent(loops.header(inner))?;
        }
        let is_funclet = func
            .insts(target)
            .find(|&first| func[first].op != Op::Phi)
            .is_some_and(|first| func[first].op.is_pad() && func[first].op != Op::LandingPad);
        // An irreducible cycle is no loop, but is entered against the order.
        let is_entered_again = func.predecessors(target).iter().any(|&from| dom.goes_back(from, target));
        (target != home && !is_funclet && !is_entered_again).then_some(target)
    }

    /// For one call of the function.
    fn saving(&self, inst: Value, home: Block, place: Value) -> Price {
        let (View { func, cx, .. }, model) = (self.view, self.model);
        let target = func.block_of(place).expect("a place is in a block");
        let [before, after] = [home, target].map(|block| self.frequencies.of(func, block));
        let fusion = if func[inst].op == Op::Load { model.fusion(func, inst, place) } else { Price::FREE };
        let is_user = func.operands(place).contains(&inst);
        // An address or a comparison takes no register, and the back end moves it to its users anyway.
        let freed = if is_folded(func, inst) { NUDGE } else { 1.0 - self.prolonged(inst, target) as f32 };
        let scarcity = if passes_call(func, inst, place) { SPILLED_AT_CALLS } else { SPILLED_ELSEWHERE };
        let kept = model.extra(Extra::Keep) * freed * scarcity;
        model.of(func, cx, inst).only_time() * (before - after)
            + if is_user { fusion.run(after) } else { Price::FREE }
            + kept.run(after)
    }

    /// How many values would be alive until `target` only for the sake of `inst`.
    fn prolonged(&self, inst: Value, target: Block) -> usize {
        let View { func, dom, .. } = self.view;
        let (mut open, mut count): (SmallVec<[(Value, Value); 4]>, _) =
            (func.operands(inst).iter().map(|&operand| (operand, inst)).collect(), 0);
        for _ in 0..MAX_USES {
            let Some((value, user)) = open.pop() else { break };
            let is_needed_there = |used: (Value, usize)| {
                let block = func.block_of(place_of(func, used));
                used.0 != user
                    && block.is_some_and(|block| {
                        dom.rank(block) >= dom.rank(target) && self.may_follow(target, block)
                    })
            };
            if func.constant(value).is_some() || matches!(func[value].op, Op::Alloca(_)) {
                continue;
            } else if is_folded(func, value) {
                open.extend(func.operands(value).iter().map(|&operand| (operand, value)));
            } else if !func.uses(value).take(MAX_USES).any(is_needed_there) {
                count += 1;
            }
        }
        count
    }

    /// A guess at whether `later` can be reached from `block`: it is below it, or a join that it may lead to.
    fn may_follow(&self, block: Block, later: Block) -> bool {
        let View { func, dom, .. } = self.view;
        let common = dom.common(block, later);
        common == block || func.predecessors(later).len() > 1 && dom.parent(later) == Some(common)
    }

    /// Whether no write on any way from `load` to `place` may change what it reads.
    fn is_unclobbered(&self, aliases: &mut Aliases, load: Value, place: Value) -> bool {
        let View { func, cx, dom } = self.view;
        let Some(location) = Location::of(func, cx, load) else { return false };
        let (mut pending, mut seen): (SmallVec<[Value; 8]>, SmallVec<[Block; 8]>) =
            (smallvec![place], smallvec![]);
        for _ in 0..MAX_DISTANCE {
            let Some(later) = pending.pop() else { return true };
            let mut earlier: SmallVec<[Value; 2]> = func.previous(later).into_iter().collect();
            if earlier.is_empty()
                && let Some(block) = func.block_of(later)
            {
                for &from in func.predecessors(block) {
                    if dom.goes_back(from, block) || seen.len() > MAX_USES {
                        return false;
                    } else if !seen.contains(&from) {
                        seen.push(from);
                        earlier.push(func.terminator(from));
                    }
                }
            }
            for inst in earlier.into_iter().filter(|&inst| inst != load) {
                if !func[inst].op.is_pure() && aliases.may_write(self.view, inst, &location, Trips::Same) {
                    return false;
                }
                pending.push(inst);
            }
        }
        false
    }
}

fn is_reducible(func: &Function, dom: &Dominators) -> bool {
    dom.reverse_postorder().iter().all(|&from| {
        func.successors(from).iter().all(|&to| !dom.goes_back(from, to) || dom.dominates(to, from))
    })
}

/// Whether two runs of an instruction on the same operands may give different results.
fn may_choose(func: &Function, inst: Value) -> bool {
    let data = &func[inst];
    data.op == Op::Freeze || chooses_nan(data.op) || data.flags.intersects(Flags::FAST)
}

/// Whether a call may lie between the two: unless they are in adjacent blocks, one is taken to.
fn passes_call(func: &Function, inst: Value, place: Value) -> bool {
    let is_adjacent =
        func.block_of(place).is_some_and(|block| func.predecessors(block) == func.block_of(inst).as_slice());
    let after = successors(Some(inst), |&inst| func.next(inst));
    let before = func.before(place);
    !is_adjacent || after.chain(before).take(MAX_DISTANCE).any(|inst| func[inst].op.is_call())
}

fn is_folded(func: &Function, value: Value) -> bool {
    use Op::*;
    matches!(
        func[value].op,
        Gep(_) | ICmp(_) | FCmp(_) | Freeze | Trunc | BitCast | PtrToInt | IntToPtr | ExtractValue(_)
    )
}

/// The instruction before which a use needs its value.
fn place_of(func: &Function, (user, index): (Value, usize)) -> Value {
    if func[user].op == Op::Phi { func.terminator(func.targets(user)[index]) } else { user }
}
