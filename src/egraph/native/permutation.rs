//! Byte swaps and bit reversals that are spelled out in shifts and masks.

use egg::Id;
use rustc_hash::FxHashMap;

use super::search::Search;
use crate::ir::{Function, Int, Op, Type, Value};

/// How many instructions are followed. Reversing 64 bits by halves takes 30, and 32 bits one by one takes
/// about 100.
const MAX_STEPS: usize = 160;
/// How deep they are followed, by recursion. The `or`s that join 32 single bits may stand in one chain.
const MAX_DEPTH: u32 = 48;

/// For each bit of a value, lowest first, the bit of the source that it is, or `None` if it is zero.
type Wiring = Vec<Option<u8>>;

/// An `or` or a sum that only moves the bits of one value, into reverse order of bytes or of bits.
pub fn reverse(search: &mut Search, root: Value) -> Option<()> {
    let (func, ty) = (search.func, search.func[root].ty);
    if !func.operands(root).iter().take(2).all(|&operand| moves_bits(func, operand)) {
        return None;
    }
    let mut tracer = Tracer { func, source: None, known: FxHashMap::default() };
    let wiring = tracer.trace(root, MAX_DEPTH)?;
    let source = search.class(tracer.source?);
    let class =
        [Op::BSwap, Op::BitReverse].into_iter().find_map(|op| build(search, op, source, &wiring, ty))?;
    search.equals(class)
}

/// The reversal of the low bits of `source`, with the bits that `wiring` lacks masked off.
fn build(search: &mut Search, op: Op, source: Id, wiring: &Wiring, ty: Type) -> Option<Id> {
    let wires = || wiring.iter().enumerate().filter_map(|(to, from)| Some((to, usize::from((*from)?))));
    let (to, from) = wires().next()?;
    let width = if op == Op::BSwap { 8 * (to / 8 + from / 8 + 1) } else { to + from + 1 };
    let mirror =
        |bit: usize| if op == Op::BSwap { width - 8 - bit / 8 * 8 + bit % 8 } else { width - 1 - bit };
    let is_reversal = width.is_power_of_two()
        && (if op == Op::BSwap { 16 } else { 8 }..=wiring.len()).contains(&width)
        && 2 * wires().count() >= width
        && wires().all(|(to, from)| to < width && from == mirror(to));
    if !is_reversal {
        return None;
    }
    let narrow = ty.with_scalar(Type::int(width as u32));
    let graph = &mut *search.graph;
    let low = graph.resize(source, narrow, Op::ZExt);
    let reversed = graph.apply(op, narrow, &[low]);
    let mask = Int::new(width as u32, wires().fold(0, |mask, (to, _)| mask | 1 << to));
    let masked = if mask.is_all_ones() { reversed } else { graph.binary_with(Op::And, reversed, mask) };
    Some(graph.resize(masked, ty, Op::ZExt))
}

fn moves_bits(func: &Function, value: Value) -> bool {
    match func[value].op {
        Op::Or | Op::ZExt | Op::Trunc | Op::BSwap | Op::BitReverse => true,
        Op::Add => func
            .operands(value)
            .iter()
            .any(|&operand| matches!(func[operand].op, Op::And | Op::Shl | Op::LShr | Op::FShl)),
        Op::And | Op::Shl | Op::LShr | Op::FShl => {
            func.operands(value).last().is_some_and(|&last| func.int(last).is_some())
        }
        _ => false,
    }
}

struct Tracer<'a> {
    func: &'a Function,
    source: Option<Value>,
    known: FxHashMap<Value, Wiring>,
}

impl Tracer<'_> {
    fn trace(&mut self, value: Value, depth: u32) -> Option<Wiring> {
        if let Some(known) = self.known.get(&value) {
            return Some(known.clone());
        }
        if self.known.len() >= MAX_STEPS {
            return None;
        }
        let width = self.func[value].ty.int_width()? as usize;
        let wiring = if self.source != Some(value) && moves_bits(self.func, value) {
            self.rewire(value, width, depth.checked_sub(1)?)?
        } else if *self.source.get_or_insert(value) == value {
            (0..width as u8).map(Some).collect()
        } else {
            return None;
        };
        Some(self.known.entry(value).or_insert(wiring).clone())
    }

    fn rewire(&mut self, inst: Value, width: usize, depth: u32) -> Option<Wiring> {
        let (op, operands) = (self.func[inst].op, self.func.operands(inst));
        let first = self.trace(operands[0], depth)?;
        let second = if matches!(op, Op::Or | Op::Add | Op::FShl) {
            self.trace(operands[1], depth)?
        } else {
            Vec::new()
        };
        let constant = self.func.int(operands[operands.len() - 1]).map_or(0, Int::unsigned);
        let (amount, turn) = (constant.min(width as u128) as usize, (constant % width as u128) as usize);
        let wire = |bit: usize| {
            let own = |bit: usize| first.get(bit).copied().flatten();
            Some(match op {
                Op::Or if own(bit).zip(second[bit]).is_some_and(|(a, b)| a != b) => return None,
                Op::Add if own(bit).and(second[bit]).is_some() => return None,
                Op::Or | Op::Add => own(bit).or(second[bit]),
                Op::And if constant >> bit & 1 == 0 => None,
                Op::Shl => bit.checked_sub(amount).and_then(own),
                Op::LShr => own(bit + amount),
                Op::FShl => bit.checked_sub(turn).map_or_else(|| second[width + bit - turn], own),
                Op::BSwap => own(width - 8 - bit / 8 * 8 + bit % 8),
                Op::BitReverse => own(width - 1 - bit),
                _ => own(bit),
            })
        };
        (0..width).map(wire).collect()
    }
}
