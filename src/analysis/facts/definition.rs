//! What holds of a value wherever it is used: what its operator makes of its operands where it stands.
//!
//! Without the back edges of phis the operands form no cycle, so they are solved first, from a
//! stack. A loop phi then gets a placeholder, under which its back edges are evaluated without
//! caching. The placeholder is widened until they confirm it, which is a proof by induction.

use super::flags::transfer_flagged;
use super::guards::{Point, expect_operand};
use super::{DEPTH, FUEL, Induction, Query, either};
use crate::analysis::poison::is_stable_at;
use crate::analysis::promises::null_is_invalid;
use crate::analysis::view::View;
use crate::domains::{Fact, Range, transfer};
use crate::ir::{Block, Family, Flags, Int, Op, Predicate, Value, Work};

/// How deep the facts that conditions need may nest inside each other. Each level is a recursion with fuel
/// of its own, so only this bounds the stack.
const MAX_NESTING: u32 = 6;

impl Query<'_> {
    #[inline]
    pub(super) fn everywhere(&mut self, value: Value) -> Fact {
        self.cached(value).unwrap_or_else(|| self.find(value))
    }

    #[inline(never)]
    fn find(&mut self, value: Value) -> Fact {
        if let Some(&(outermost, _)) = self.hypotheses.first()
            && self.rank(value) >= self.rank(outermost)
            && (self.func[value].op.is_pure() || matches!(self.func[value].op, Op::Phi | Op::Call))
        {
            if let Some(&(_, assumed)) = self.hypotheses.iter().find(|&&(phi, _)| phi == value) {
                return assumed;
            }
            return if self.spend() { self.define(value) } else { self.unknown(value) };
        }
        if self.nesting >= MAX_NESTING && self.func.is_placed(value) {
            self.facts.depends_on_order = true;
            return self.unknown(value);
        }
        // What is cached must not rest on a placeholder, so it is found by a query that has none.
        let nesting = self.nesting + 1;
        Query { nesting, ..self.facts.query(View { func: self.func, cx: self.cx, dom: self.dom }) }
            .solve(value)
    }

    /// The place of a value's block in reverse postorder. Parameters and constants come first.
    pub(super) fn rank(&self, value: Value) -> Option<u32> {
        self.func.block_of(value).map(|block| self.dom.rank(block))
    }

    fn solve(&mut self, root: Value) -> Fact {
        self.facts.memo.reserve(self.func);
        let floor = self.facts.stack.len();
        let (mut value, mut start) = (root, 0);
        loop {
            if let Some((index, operand)) = self.unsolved_operand(value, start) {
                self.facts.stack.push((value, index + 1));
                (value, start) = (operand, 0);
                continue;
            }
            self.func.work().spend(Work::QUERY);
            self.fuel = FUEL;
            let fact = self.define(value);
            self.facts.memo.insert(value, fact);
            if self.facts.stack.len() == floor {
                return fact;
            }
            (value, start) = self.facts.stack.pop().expect("the stack is above its floor");
        }
    }

    fn unsolved_operand(&self, value: Value, start: usize) -> Option<(usize, Value)> {
        let func = self.func;
        let (op, operands) = func.operation(value);
        let count = match op {
            Op::Gep(_) => 1,
            _ if op.is_pure() || op == Op::Phi => operands.len(),
            _ => 0,
        };
        let enters = |index: usize| {
            func.block_of(value).is_some_and(|block| !self.dom.goes_back(func.targets(value)[index], block))
        };
        (start..count).map(|index| (index, operands[index])).find(|&(index, operand)| {
            !self.facts.memo.has(operand)
                && self.width(operand).is_some()
                && func.constant(operand).is_none()
                && (op != Op::Phi || enters(index))
        })
    }

    fn define(&mut self, value: Value) -> Fact {
        let (func, unknown) = (self.func, self.unknown(value));
        self.facts.memo.read(value);
        let fact = match (func[value].op, func.block_of(value)) {
            (Op::Constant(_), _) => func.constant(value).and_then(|it| self.of_constant(it, unknown.width())),
            (Op::Param(_), _) => self.promised(value),
            (_, None) => None,
            (Op::Phi, Some(block)) => self.define_phi(value, block),
            (Op::Call, _) if let Some(operand) = expect_operand(func, self.cx, value) => {
                Some(self.everywhere(operand))
            }
            (op, _) if op.is_pure() => {
                let point = self.before(value);
                self.compute(value, &point, 1)
            }
            _ => self.promised(value),
        };
        fact.unwrap_or(unknown)
    }

    /// What the operator of a pure instruction makes of its operands as they are at `point`.
    pub(super) fn compute(&mut self, inst: Value, point: &Point, depth: u32) -> Option<Fact> {
        let (func, unknown) = (self.func, self.unknown(inst));
        let ((op, operands), width) = (func.operation(inst), unknown.width());
        if let Op::ExtractValue(_) = func[inst].op {
            self.facts.memo.read(func.operands(inst)[0]);
        }
        let tracked = |operand: &Value| self.width(*operand).is_some();
        if !operands.iter().all(tracked) {
            return Some(unknown);
        }
        let mut operand = |index: usize| self.at(operands[index], point, depth);
        match op {
            Op::Select => self.compute_select(inst, point, depth),
            Op::PtrToInt | Op::IntToPtr => {
                let fact = operand(0)?;
                let resize = if fact.width() < width { Op::ZExt } else { Op::Trunc };
                Some(if fact.width() == width { fact } else { transfer(resize, &[fact], width) })
            }
            Op::BitCast if func[inst].ty.lanes() == func[operands[0]].ty.lanes() => operand(0),
            Op::BitCast if func[inst].ty.int_width().is_some() => Some(transfer(op, &[operand(0)?], width)),
            Op::ExtractElement => operand(0),
            Op::InsertElement => either(operand(0), operand(1)),
            Op::ShuffleVector
                if !func.constant(operands[2])?.contains(&mut |lane| lane.is_undef_or_poison()) =>
            {
                either(operand(0), operand(1))
            }
            Op::Gep(_) if !func[inst].flags.is_empty() => {
                let stays_nonnull = operand(0)?.is_nonzero()
                    && (func[inst].flags.contains(Flags::NUW)
                        || func[inst].flags.contains(Flags::INBOUNDS)
                            && null_is_invalid(self.func, self.cx, inst));
                Some(if stays_nonnull { Fact::nonzero(width) } else { unknown })
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::ICmp(_) => self.compute_arithmetic(inst, point, depth),
            _ if op.is_intrinsic() || matches!(op.family(), Family::Integer | Family::Overflow) => {
                self.compute_arithmetic(inst, point, depth)
            }
            _ => Some(unknown),
        }
    }

    fn compute_arithmetic(&mut self, inst: Value, point: &Point, depth: u32) -> Option<Fact> {
        let (op, operands) = self.func.operation(inst);
        let mut facts = [self.at(operands[0], point, depth)?; 3];
        for (fact, &operand) in facts.iter_mut().zip(operands).skip(1) {
            *fact = self.at(operand, point, depth)?;
        }
        let mut flags = self.flags_at(inst, point);
        let mut bound = if op.is_intrinsic() { self.promised(inst)? } else { self.unknown(inst) };
        if let (Op::Sub | Op::Xor, &[a, b]) = (op, operands)
            && self.are_compared(a, b, point)
            && self.spend()
        {
            match self.relate(Predicate::Eq, a, b, point) {
                Some(true) => return Some(Fact::constant(Int::zero(bound.width()))),
                Some(false) => bound = Fact::nonzero(bound.width()),
                None => {}
            }
            if op == Op::Sub && self.relate(Predicate::Uge, a, b, point) == Some(true) {
                flags |= Flags::NUW;
            }
        }
        transfer_flagged(op, flags, &mut facts[..operands.len()], bound.width())?.meet(bound)
    }

    /// The flags of an instruction. Checked arithmetic has one where its overflow bit is known to be clear.
    pub(super) fn flags_at(&mut self, inst: Value, point: &Point) -> Flags {
        let func = self.func;
        let field =
            |value: Value| if let Op::ExtractValue(path) = func[value].op { Some(path[0]) } else { None };
        if field(inst) != Some(0) {
            return func[inst].flags;
        }
        let checked = func.operands(inst)[0];
        // It has two fields, so this allows for a repeat of each.
        let mut overflow_bits = func.users(checked).take(4).filter(|&user| field(user) == Some(1));
        let is_clear = |bit| self.guarded(bit, Fact::unknown(1), point, 0) == Some(Fact::bool(false));
        match func[checked].op {
            _ if !overflow_bits.any(is_clear) => Flags::empty(),
            Op::UAddChecked | Op::USubChecked | Op::UMulChecked => Flags::NUW,
            _ => Flags::NSW,
        }
    }

    /// Each arm is judged under the condition that picks it.
    fn compute_select(&mut self, select: Value, point: &Point, depth: u32) -> Option<Fact> {
        let &[condition, if_true, if_false] = self.func.operands(select) else { return None };
        let known = self.at(condition, point, depth)?;
        let mut arm = |arm: Value, taken: bool| {
            let fact = self.at(arm, point, depth)?;
            if !known.contains(Int::bool(taken)) {
                return None;
            }
            if fact.as_constant().is_some() {
                return Some(fact);
            }
            let implied = self.under(condition, Fact::bool(taken), arm, fact, point);
            // An `undef` could pass the test and then be anything.
            let counts = implied != Some(fact) && is_stable_at(self.func, self.cx, self.dom, arm, select);
            if counts { implied } else { Some(fact) }
        };
        either(arm(if_true, true), arm(if_false, false))
    }

    fn define_phi(&mut self, phi: Value, block: Block) -> Option<Fact> {
        let is_in_loop = self.func.targets(phi).iter().any(|&from| self.dom.goes_back(from, block));
        if is_in_loop && self.facts.induction == Induction::Off {
            return None;
        }
        self.facts.depends_on_order |= is_in_loop;
        self.facts.knows_loops |= is_in_loop;
        let entry = self.join_edges(phi, block, false, None)?;
        if entry.is_unknown() || !is_in_loop {
            return Some(entry);
        }
        let mut assume = |assumed: Fact| {
            self.hypotheses.push((phi, assumed));
            let fact = self.join_edges(phi, block, true, Some(entry)).unwrap_or(entry);
            self.hypotheses.pop();
            fact
        };
        let first_trip = assume(entry);
        if first_trip == entry || first_trip.is_unknown() {
            return Some(first_trip);
        }
        for assumed in widenings(entry, first_trip) {
            let fact = assume(assumed);
            if fact.implies(&assumed) {
                return Some(fact);
            }
        }
        None
    }

    /// Joins to `fact` the operands of a phi on either its forward or its back edges.
    fn join_edges(&mut self, phi: Value, block: Block, back: bool, mut fact: Option<Fact>) -> Option<Fact> {
        for (operand, from) in self.func.entries(phi) {
            if self.dom.goes_back(from, block) != back || operand == phi {
                continue;
            }
            let point = self.edge(from, block);
            fact = either(fact, self.at(operand, &point, DEPTH - 2));
            if fact.is_some_and(|fact| fact.is_unknown()) {
                break;
            }
        }
        fact
    }
}

/// Ever bolder guesses at a loop phi, from its values on entry and after at most one trip.
fn widenings(entry: Fact, first_trip: Fact) -> impl Iterator<Item = Fact> {
    let width = entry.width();
    let (zero, least) = (Int::zero(width), Int::signed_min(width));
    let steady = first_trip.bits().only(Int::low_mask(width, (!first_trip.bits().known()).trailing_zeros()));
    let bounded = [
        Range::new(entry.unsigned_min(), !least),
        Range::new(zero, entry.unsigned_max()),
        Range::new(entry.signed_min(), !least),
        Range::new(least, entry.signed_max()),
        Range::new(entry.unsigned_min(), !zero),
        Range::full(width),
    ];
    let mut tried = None;
    let ranges = bounded.into_iter().filter(move |&range| {
        range.contains_range(first_trip.range()) && tried.replace(range) != Some(range)
    });
    [first_trip].into_iter().chain(ranges.filter_map(move |range| Fact::new(steady, range)))
}
