//! Where a branch goes for the runs that enter a join by one edge.

use smallvec::SmallVec;

use crate::analysis::alias::Location;
use crate::analysis::cache::Cache;
use crate::analysis::clobbers::{self, Known, Markers, State};
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::Induction;
use crate::analysis::view::View;
use crate::domains::{Fact, transfer};
use crate::edit::Arrivals;
use crate::ir::{Block, Constant, Context, Family, Flags, Function, Op, Type, Value};
use crate::passes::shape::taken_on;
use crate::semantics;

/// How many levels of instructions between the phis and the branch are evaluated. A full binary tree of so
/// many fills the longest block that is copied.
const DEPTH: u32 = 4;
/// How far before an edge a store may stand and still decide a load after it. The search is made for every
/// edge, and must cost less than the memory states that it spares.
const STORE_REACH: usize = 12;

pub struct Analyses<'a> {
    dom: &'a Dominators,
    cache: &'a mut Cache,
}

impl<'a> Analyses<'a> {
    pub fn new(dom: &'a Dominators, cache: &'a mut Cache) -> Analyses<'a> {
        Analyses { dom, cache }
    }

    /// A quick test of whether the edges into a join can tell more about its branch than the join itself.
    pub fn may_depend_on_edge(&mut self, func: &Function, cx: &Context, join: Block) -> bool {
        let tested = func.operands(func.terminator(join))[0];
        self.may_differ(func, cx, join, tested, DEPTH + 1)
    }

    fn may_differ(&mut self, func: &Function, cx: &Context, join: Block, value: Value, depth: u32) -> bool {
        match func[value].op {
            Op::Constant(_) => false,
            // One of the ways in may have gone through the pointer.
            _ if func.block_of(value) != Some(join) => {
                func[value].ty.is_ptr()
                    || self.cache.facts(func, Induction::On).is_tested_on_way_to(
                        View { func, cx, dom: self.dom },
                        value,
                        join,
                    )
            }
            Op::Phi => true,
            Op::Load => func.predecessors(join).iter().any(|&from| has_store_for(func, from, value)),
            op => {
                let mut operands = func.operands(value).iter();
                op.is_pure()
                    && depth > 0
                    && operands.any(|&operand| self.may_differ(func, cx, join, operand, depth - 1))
            }
        }
    }
}

/// An edge into a join, and the blocks that follow it, each the only predecessor of the next.
pub struct Path<'a, 'dom> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub from: Block,
    pub blocks: &'a [Block],
    /// Those of the join.
    pub arrivals: &'a Arrivals,
    /// Without them, only constants are followed.
    pub analyses: Option<&'a mut Analyses<'dom>>,
}

impl Path<'_, '_> {
    /// The successor that one of the path's blocks takes, unless it branches on poison.
    pub fn target(&mut self, block: Block) -> Option<Block> {
        let func = self.func;
        let terminator = func.terminator(block);
        if !matches!(func[terminator].op, Op::Br | Op::Switch | Op::IndirectBr) {
            return None;
        }
        let mut tested = *func.operands(terminator).first()?;
        // Where only the branch to be folded sees a frozen poison, it may see any value.
        let is_private = func.use_count(tested) == 1 && func.block_of(tested) == Some(block);
        if func[tested].op == Op::Freeze && is_private && self.blocks.last() == Some(&block) {
            tested = func.operands(tested)[0];
        }
        if let Some(constant) = self.constant(tested, DEPTH) {
            if constant.is_undef_or_poison() {
                func.work().spend(func.targets(terminator).len());
                return func
                    .targets(terminator)
                    .iter()
                    .copied()
                    .min_by_key(|&to| func.predecessors(to).len());
            }
            return taken_on(func, self.cx, terminator, &constant);
        }
        self.analyses.as_ref()?;
        let fact = self.fact(tested, DEPTH)?;
        if let Some(value) = fact.as_constant() {
            return func.target_for(terminator, value);
        }
        let is_case = |(case, _): (Value, Block)| func.int(case).is_none_or(|case| fact.contains(case));
        let is_default = func[terminator].op == Op::Switch && !func.entries(terminator).skip(1).any(is_case);
        is_default.then(|| func.targets(terminator)[0])
    }

    /// What `value` equals among the values that exist on the edge.
    fn on_edge(&mut self, value: Value) -> Option<Value> {
        let func = self.func;
        let Some(home) = func.block_of(value).filter(|home| self.blocks.contains(home)) else {
            return Some(value);
        };
        match func[value].op {
            Op::Phi if home == self.blocks[0] => {
                Some(self.arrivals.get(self.from)?[func.phis(home).position(|phi| phi == value)?])
            }
            Op::Load => match self.loaded(value)? {
                Known::Value(stored) => Some(stored).filter(|&stored| func[stored].ty == func[value].ty),
                Known::Constant(_) => None,
            },
            _ => None,
        }
    }

    /// What memory holds on the edge for a load in the join.
    fn loaded(&mut self, load: Value) -> Option<Known> {
        let (func, cx, join) = (self.func, self.cx, self.blocks[0]);
        let analyses = self.analyses.as_mut()?;
        if !func[load].is_simple_access() || !has_store_for(func, self.from, load) {
            return None;
        }
        let location = Location::of(func, cx, load)?.untagged();
        let view = View { func, cx, dom: analyses.dom };
        let clobbers = analyses.cache.clobbers(view, Markers::Starts);
        if location.address.values().any(|part| func.block_of(part) == Some(join))
            || clobbers.state_before(view, &location, load) != State::Join(join)
        {
            return None;
        }
        clobbers::known_at(
            func,
            cx,
            &location,
            func[load].ty,
            clobbers.state_after(view, &location, self.from),
        )
    }

    fn constant(&mut self, value: Value, depth: u32) -> Option<Constant> {
        let (func, data) = (self.func, &self.func[value]);
        let is_inside = func.block_of(value).is_some_and(|home| self.blocks.contains(&home));
        if data.op == Op::Load && is_inside {
            return match self.loaded(value)? {
                Known::Constant(constant) => Some(constant),
                Known::Value(_) => None,
            };
        }
        if let Some(earlier) = self.on_edge(value) {
            return func.constant(earlier).cloned();
        }
        let depth = depth.checked_sub(1)?;
        if !data.op.is_pure() {
            return None;
        }
        let operands = func.operands(value);
        let mut constants = SmallVec::<[Option<Constant>; 3]>::new();
        operands.iter().for_each(|&operand| constants.push(self.constant(operand, depth)));
        if constants.iter().all(Option::is_none) && data.op != Op::Freeze {
            return None;
        }
        let truth = |index: usize| {
            if func[operands[index]].ty.is_vector() { None } else { constants[index].as_ref()?.as_int() }
        };
        let permissions = self.cx.permissions(func.global);
        let has_plain_arithmetic =
            |ty: Type| ty.float().is_none_or(|float| permissions.has_default_arithmetic(float));
        match data.op {
            Op::Select if let Some(condition) = truth(0) => {
                constants[1 + usize::from(condition.is_zero())].clone()
            }
            Op::And | Op::Or
                if let Some(absorbing) = (0..2)
                    .filter_map(truth)
                    .find(|&bits| if data.op == Op::Or { bits.is_all_ones() } else { bits.is_zero() }) =>
            {
                Some(Constant::int(absorbing))
            }
            // Other users would have to see the same choice for `undef` or poison.
            Op::Freeze => self
                .on_edge(operands[0])
                .and_then(|frozen| func.int(frozen))
                .map(|bits| Constant::bits(data.ty, bits)),
            _ if operands.iter().chain([&value]).any(|&part| !has_plain_arithmetic(func[part].ty)) => None,
            _ => {
                let constants: SmallVec<[&Constant; 3]> =
                    constants.iter().map(Option::as_ref).collect::<Option<_>>()?;
                semantics::fold(self.cx, data.op, Flags::empty(), data.ty, &constants)
            }
        }
    }

    fn fact(&mut self, value: Value, depth: u32) -> Option<Fact> {
        let (func, cx, from, join) = (self.func, self.cx, self.from, self.blocks[0]);
        let (data, operands) = (&func[value], func.operands(value));
        if let Some(earlier) = self.on_edge(value) {
            let Analyses { dom, cache } = self.analyses.as_mut()?;
            return cache.facts(func, Induction::On).on_edge(View { func, cx, dom }, earlier, from, join);
        }
        if let (Op::ICmp(predicate), &[a, b]) = (data.op, operands)
            && let (Some(a), Some(b)) = (self.on_edge(a), self.on_edge(b))
        {
            let Analyses { dom, cache } = self.analyses.as_mut()?;
            return cache
                .facts(func, Induction::On)
                .compare_on_edge(View { func, cx, dom }, predicate, [a, b], from, join)
                .map(Fact::bool);
        }
        let has_transfer =
            matches!(data.op.family(), Family::Integer | Family::IntegerIntrinsic | Family::Select)
                || matches!(data.op, Op::ICmp(_) | Op::Trunc | Op::ZExt | Op::SExt);
        let width = data.ty.int_width()?;
        if !has_transfer || depth == 0 || data.ty.is_vector() {
            return None;
        }
        let mut facts = SmallVec::<[Fact; 3]>::new();
        for &operand in operands {
            let known = self.fact(operand, depth - 1);
            facts.push(known.or_else(|| Some(Fact::unknown(func[operand].ty.int_width()?)))?);
        }
        Some(transfer(data.op, &facts, width))
    }
}

/// The memory states are dear, and seldom help without a store to that very address at the end of `from`.
fn has_store_for(func: &Function, from: Block, load: Value) -> bool {
    let writes_there =
        |inst: Value| func[inst].op == Op::Store && func.operands(inst)[1] == func.operands(load)[0];
    std::iter::successors(func.last(from), |&inst| func.previous(inst)).take(STORE_REACH).any(writes_there)
}
