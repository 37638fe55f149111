//! Flattens a tree of one associative operator into weighted terms, in time near linear in its size.
//!
//! Instructions are opened latest first, so a value that the tree uses twice is opened once, with the
//! sum of its weights. What only the tree uses is *private*: it dies if the tree is rebuilt.

use std::collections::BinaryHeap;

use egg::Id;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::search::Search;
use crate::analysis::address;
use crate::egraph::scope::Order;
use crate::ir::{Function, Int, Op, Type, Value};
use crate::semantics;

/// A chain of `Add` has coefficients as weights, one of `Xor` masks, and one of `Mul` exponents.
/// Under any other operator, which is idempotent, every weight is 1.
#[derive(Clone)]
pub struct Chain {
    pub op: Op,
    pub ty: Type,
    pub terms: IndexMap<Id, Term, FxBuildHasher>,
    pub constant: Int,
}

#[derive(Clone, Copy)]
pub struct Term {
    pub weight: Int,
    pub value: Option<Value>,
    /// How many of the value's uses are by private instructions.
    uses: usize,
}

/// The private instructions of a tree.
pub type Private = FxHashSet<Value>;

#[derive(Clone, Copy)]
enum Piece {
    Value(Value),
    /// An index of another width than the chain.
    Resized(Value),
    Constant(Int),
}

type Pieces = SmallVec<[(Piece, Int); 3]>;

const EXPONENT_WIDTH: u32 = 64;
const MAX_EXPONENT: u128 = 1 << 16;

/// Shared instructions are opened, and partial results sought, only in chains this short.
pub const SHORT: usize = 10;

impl Chain {
    pub fn new(op: Op, ty: Type) -> Option<Chain> {
        Some(Chain { op, ty, terms: IndexMap::default(), constant: neutral(op, ty.int_width()?) })
    }

    /// The weight that leaves a term as it is.
    pub fn unit(&self) -> Int {
        match self.op {
            Op::Add => Int::one(self.constant.width()),
            Op::Xor => Int::all_ones(self.constant.width()),
            _ => Int::one(EXPONENT_WIDTH),
        }
    }

    pub fn has_constant(&self) -> bool {
        self.constant != neutral(self.op, self.constant.width())
    }

    /// The chain of `root`, unless `root` is inside a larger tree or has nothing to regroup.
    pub fn of_root(search: &mut Search, op: Op, root: Value) -> Option<(Chain, Private)> {
        let func = search.func;
        let continues = |value| may_split(func, op, value);
        let is_inside = func.users(root).take(4).any(continues);
        if is_inside && func.use_count(root) == 1 || !func.operands(root).iter().copied().any(continues) {
            return None;
        }
        let mut chain = Chain::new(op, func[root].ty)?;
        let pieces = chain.split(search, root)?;
        // A value that several parts of a larger tree share is flattened again with that tree.
        let mut private = chain.absorb(search, &pieces, if is_inside { 4 * SHORT } else { usize::MAX });
        private.insert(root);
        Some((chain, private))
    }

    /// The chain of `a - b`, for integers or for pointers as integers of type `ty`.
    pub fn of_difference(search: &mut Search, ty: Type, a: Value, b: Value) -> Option<(Chain, Private)> {
        let mut chain = Chain::new(Op::Add, ty)?;
        let pieces = [(Piece::Value(a), chain.unit()), (Piece::Value(b), -chain.unit())];
        let private = chain.absorb(search, &pieces, 4 * SHORT);
        Some((chain, private))
    }

    /// Of this chain and those that opening a few shared instructions gives, the one of least `cost`.
    pub fn cheapest(
        mut self,
        search: &mut Search,
        place: Value,
        private: &Private,
        cost: fn(&Chain) -> usize,
    ) -> Chain {
        let mut best = self.clone().with_partial_results(search, place, private);
        for _ in 0..6 {
            if self.terms.len() > SHORT || cost(&best) == 0 || self.open_shared(search).is_none() {
                break;
            }
            let opened = self.clone().with_partial_results(search, place, private);
            if cost(&opened) < cost(&best) {
                best = opened;
            }
        }
        best
    }

    /// The terms, those from outer loops first, so that what is invariant is combined first.
    pub fn ranked(&self, search: &Search) -> Vec<(Id, Term)> {
        let Search { func, scope, .. } = search;
        let mut terms: Vec<_> = self.terms.iter().map(|(&class, &term)| (class, term)).collect();
        terms.sort_by_key(|(_, term)| {
            term.value.map(|value| (scope.depth(func, value), scope.order(func, value)))
        });
        terms
    }

    /// Whether two terms or more could be combined outside the loop around `root`, and another not.
    pub fn has_invariant_part(&self, search: &Search, root: Value) -> bool {
        let Search { func, scope, .. } = search;
        scope.before_loop(func, root).is_some_and(|end| {
            let values = self.terms.values().filter_map(|term| term.value);
            (2..self.terms.len())
                .contains(&values.filter(|&value| scope.dom.is_available(func, value, end)).count())
        })
    }

    /// Adds these pieces, and opens up to `limit` instructions that turn out to be private.
    fn absorb(&mut self, search: &mut Search, pieces: &[(Piece, Int)], limit: usize) -> Private {
        let (mut private, mut latest) = (Private::default(), BinaryHeap::new());
        self.add(search, pieces, self.unit(), &mut latest);
        while let Some((_, value)) = latest.pop().filter(|_| private.len() < limit) {
            let class = search.class(value);
            let is_private =
                |term: &Term| term.value == Some(value) && term.uses == search.func.use_count(value);
            if self.terms.get(&class).is_some_and(is_private)
                && self.open(search, class, &mut latest).is_some()
            {
                private.insert(value);
            }
        }
        self.terms.retain(|_, term| !term.weight.is_zero());
        private
    }

    fn open_shared(&mut self, search: &mut Search) -> Option<()> {
        let Search { func, scope, .. } = *search;
        let values = self.terms.iter().filter_map(|(&class, term)| Some((term.value?, class)));
        let mut latest: SmallVec<[_; SHORT]> =
            values.filter(|&(value, _)| may_split(func, self.op, value)).collect();
        latest.sort_by_key(|&(value, _)| scope.order(func, value));
        latest.into_iter().rev().find_map(|(_, class)| self.open(search, class, &mut BinaryHeap::new()))?;
        self.terms.retain(|_, term| !term.weight.is_zero());
        Some(())
    }

    fn open(
        &mut self,
        search: &mut Search,
        class: Id,
        latest: &mut BinaryHeap<(Order, Value)>,
    ) -> Option<()> {
        let Term { weight, value, .. } = self.terms[&class];
        let pieces =
            self.split(search, value?).filter(|_| self.op != Op::Mul || weight.unsigned() < MAX_EXPONENT)?;
        self.terms.swap_remove(&class);
        self.add(search, &pieces, weight, latest);
        Some(())
    }

    fn add(
        &mut self,
        search: &mut Search,
        pieces: &[(Piece, Int)],
        times: Int,
        latest: &mut BinaryHeap<(Order, Value)>,
    ) {
        for &(piece, weight) in pieces {
            let weight = if self.op == Op::Xor { weight & times } else { weight * times };
            let (class, value) = match piece {
                Piece::Constant(constant) => (search.graph.add_int(self.ty, constant), None),
                Piece::Value(value) => (search.class(value), Some(value)),
                Piece::Resized(index) => {
                    let index = search.class(index);
                    (search.graph.resize(index, self.ty, Op::SExt), None)
                }
            };
            let is_null = search.graph[class].ty.is_ptr() && search.graph.constant(class).is_some();
            match search.graph.int(class) {
                Some(constant) => self.add_constant(constant, weight),
                None if is_null => {}
                None => self.add_term(search.graph.find(class), Term { weight, value, uses: 1 }),
            }
            let openable = value.filter(|&value| may_split(search.func, self.op, value));
            latest.extend(openable.map(|value| (search.scope.order(search.func, value), value)));
        }
    }

    fn add_term(&mut self, class: Id, new: Term) {
        let op = self.op;
        let merge = |term: &mut Term| {
            term.uses += usize::from(term.value == new.value);
            term.weight = match op {
                Op::Add | Op::Mul => term.weight + new.weight,
                Op::Xor => term.weight ^ new.weight,
                _ => term.weight,
            };
        };
        self.terms.entry(class).and_modify(merge).or_insert(new);
    }

    fn add_constant(&mut self, constant: Int, weight: Int) {
        let weighted = match self.op {
            Op::Add => constant * weight,
            Op::Xor => constant & weight,
            Op::Mul => power(constant, weight.unsigned()),
            _ => constant,
        };
        self.constant = semantics::evaluate(self.op, &[self.constant, weighted], constant.width());
    }

    /// Replaces pairs of terms by values that are computed anyway.
    fn with_partial_results(mut self, search: &Search, place: Value, private: &Private) -> Chain {
        let (graph, ty) = (&*search.graph, self.ty);
        let computed = |op, operands: [Id; 2]| {
            let class = graph.existing(op, ty, &operands)?;
            Some((
                class,
                graph.available(search.func, class, place).find(|member| !private.contains(member))?,
            ))
        };
        while (2..=SHORT).contains(&self.terms.len()) {
            let pairs = self.terms.iter().flat_map(|a| self.terms.iter().map(move |b| (a, b)));
            let found = pairs.filter(|((a, _), (b, _))| a != b).find_map(|((&a, of_a), (&b, of_b))| {
                let same = (a < b && of_a.weight == of_b.weight).then(|| computed(self.op, [a, b])).flatten();
                let opposite = || {
                    (self.op == Op::Add && of_a.weight == -of_b.weight).then(|| computed(Op::Sub, [a, b]))?
                };
                Some((a, b, of_a.weight, same.or_else(opposite)?))
            });
            let Some((a, b, weight, (class, value))) = found else { break };
            self.terms.retain(|&term, _| term != a && term != b);
            self.add_term(class, Term { weight, value: Some(value), uses: 0 });
            self.terms.retain(|_, term| !term.weight.is_zero());
        }
        self
    }

    /// `value` as a combination of its operands, under this chain's operator.
    fn split(&self, search: &mut Search, value: Value) -> Option<Pieces> {
        let (func, unit, width) = (search.func, self.unit(), self.constant.width());
        let operands = func.operands(value);
        let (a, b) = (*operands.first()?, *operands.last()?);
        let (first, second, constant) = (Piece::Value(a), Piece::Value(b), func.int(b));
        let doubling = |amount: Int| Int::one(width) << amount.shift_amount();
        Some(match (self.op, func[value].op) {
            (op, own) if op == own => smallvec![(first, unit), (second, unit)],
            (Op::Add, Op::Sub) => smallvec![(first, unit), (second, -unit)],
            (Op::Add, Op::Mul) => smallvec![(first, constant?)],
            (Op::Add, Op::Shl) => smallvec![(first, doubling(constant?))],
            (Op::Add, Op::Xor) if constant?.is_all_ones() => smallvec![(first, -unit), (second, unit)],
            (Op::Add | Op::Xor, Op::Or)
                if (search.fact(a).zeros() | search.fact(b).zeros()).is_all_ones() =>
            {
                smallvec![(first, unit), (second, unit)]
            }
            (Op::Add, Op::PtrToInt) if is_plain_address(search, func[a].ty, width) => {
                smallvec![(first, unit)]
            }
            (Op::Add, Op::BitCast) if func[a].ty.is_ptr() => smallvec![(first, unit)],
            (Op::Add, Op::Gep(source)) if func[value].ty.is_ptr() => {
                let indices = operands[1..].iter().map(|&index| func.int(index));
                let (offset, strides) = address::offsets(search.scope.cx, source, indices, width)?;
                let mut pieces: Pieces = smallvec![(first, unit), (Piece::Constant(offset), unit)];
                for (at, stride) in strides {
                    let index = operands[at + 1];
                    let piece = if func[index].ty.int_width()? == width {
                        Piece::Value(index)
                    } else {
                        Piece::Resized(index)
                    };
                    pieces.push((piece, Int::new(width, stride.into())));
                }
                pieces
            }
            (Op::Xor, Op::And) => smallvec![(first, constant?)],
            (Op::Xor, Op::Or) => smallvec![(first, !constant?), (second, unit)],
            (Op::Mul, Op::Shl) => smallvec![(first, unit), (Piece::Constant(doubling(constant?)), unit)],
            (Op::Mul, Op::Sub) if func.int(a)?.is_zero() => {
                smallvec![(second, unit), (Piece::Constant(Int::all_ones(width)), unit)]
            }
            (op, Op::Select) if logical(func, value) == Some(op) => {
                smallvec![(first, unit), (Piece::Value(operands[if op == Op::And { 1 } else { 2 }]), unit)]
            }
            _ => return None,
        })
    }
}

/// A quick test, by form alone, of whether `value` may continue a chain of `op`.
pub fn may_split(func: &Function, op: Op, value: Value) -> bool {
    let last = || func.operands(value).last().and_then(|&last| func.int(last));
    match (op, func[value].op) {
        (op, own) if op == own => true,
        (Op::Add, Op::Sub | Op::Or | Op::PtrToInt) => true,
        (Op::Add, Op::Gep(_) | Op::BitCast) => func[value].ty.is_ptr(),
        (Op::Add, Op::Mul | Op::Shl) | (Op::Xor, Op::And | Op::Or) | (Op::Mul, Op::Shl) => last().is_some(),
        (Op::Add, Op::Xor) => last().is_some_and(Int::is_all_ones),
        (Op::Mul, Op::Sub) => func.int(func.operands(value)[0]).is_some_and(Int::is_zero),
        (_, Op::Select) => logical(func, value) == Some(op),
        _ => false,
    }
}

/// `And` or `Or`, if this select is that operation on its condition and one arm.
pub fn logical(func: &Function, select: Value) -> Option<Op> {
    let &[condition, yes, no] = func.operands(select) else { return None };
    match (func.int(yes), func.int(no)) {
        _ if func[condition].ty != func[select].ty => None,
        (_, Some(no)) if no.is_zero() => Some(Op::And),
        (Some(yes), _) if yes.is_one() => Some(Op::Or),
        _ => None,
    }
}

/// Whether a pointer of this type is an integer of `width` bits, and offsets add to all of them.
pub fn is_plain_address(search: &Search, ty: Type, width: u32) -> bool {
    let layout = &search.scope.cx.layout;
    ty.address_space().is_some_and(|space| {
        let pointer = layout.pointer(space);
        ty.is_ptr()
            && pointer.width == width
            && pointer.index_width == width
            && !layout.non_integral.contains(&space)
    })
}

fn neutral(op: Op, width: u32) -> Int {
    match op {
        Op::Mul => Int::one(width),
        Op::And | Op::UMin => Int::all_ones(width),
        Op::SMin => Int::signed_max(width),
        Op::SMax => Int::signed_min(width),
        _ => Int::zero(width),
    }
}

fn power(base: Int, exponent: u128) -> Int {
    let bits = (0..u128::BITS - exponent.leading_zeros()).rev();
    bits.fold(Int::one(base.width()), |so_far, bit| {
        if exponent >> bit & 1 == 1 { so_far * so_far * base } else { so_far * so_far }
    })
}
