//! Instructions that are being considered and do not exist yet.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Graph;
use super::scope::{Scope, may_leave_loop};
use super::score::{Score, score};
use crate::cost::Operand;
use crate::ir::{Constant, Flags, Function, Int, Op, Type, Value};

/// A value of the function, or a term.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Item {
    Value(Value),
    Term(u32),
}

pub type Items = SmallVec<[Item; 3]>;

/// An instruction, and what is to replace it.
pub type Switch = (Value, Item);

/// An instruction that may be reused once it promises no more than its twin, or than nothing.
pub type Weakening = (Value, Option<Value>);

/// Switches that have passed every check.
pub struct Move {
    pub switches: SmallVec<[Switch; 1]>,
    /// Phis that only the switched instructions and each other use.
    pub dropped: Vec<Value>,
    pub weakened: Vec<Weakening>,
    /// The refinement that it takes up, if any.
    pub offer: Option<Offer>,
}

/// What a refinement says may replace an instruction.
#[derive(Clone)]
pub struct Offer {
    pub rule: usize,
    pub item: Item,
    /// The refinements whose results the rule has matched.
    pub earlier: Vec<Link>,
}

/// One step of a chain of refinements: another form of a value.
#[derive(Clone, Copy)]
pub struct Link {
    pub rule: usize,
    pub of: Value,
    pub to: Item,
}

/// A term leaves no more loops than this. Each takes a look at all operands, which a generated nest of any
/// depth would make quadratic.
const MAX_HOISTS: usize = 20;

#[derive(Clone)]
pub struct Term {
    /// `Op::Constant` indexes the constants of the [`Terms`].
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// Those of a phi follow the predecessors of its block.
    pub operands: Items,
    /// The instruction that it goes before. A load or store is a copy of that instruction.
    pub place: Value,
    /// The node that it computes.
    pub node: Option<Id>,
}

/// An arena. Only what the chosen items reach is ever lowered.
#[derive(Default)]
pub struct Terms {
    terms: Vec<Term>,
    constants: Vec<Constant>,
}

impl From<Value> for Item {
    fn from(value: Value) -> Item {
        Item::Value(value)
    }
}

impl Terms {
    #[inline]
    pub fn clear(&mut self) {
        self.terms.clear();
        self.constants.clear();
    }

    pub fn push(&mut self, term: Term) -> Item {
        self.terms.push(term);
        Item::Term(self.terms.len() as u32 - 1)
    }

    /// The same, with an overflow bit as the field of a call, which is how LLVM spells it.
    pub fn spell(&mut self, func: &Function, term: Term) -> Item {
        let Some(checked) = term.op.checked() else { return self.push(term) };
        let ty = self.ty(func, term.operands[0]).with_overflow();
        let call = self.push(Term { op: checked, ty, node: None, ..term.clone() });
        self.push(Term { op: Op::field(1), operands: [call][..].into(), ..term })
    }

    pub fn push_constant(&mut self, constant: Constant, place: Value, node: Option<Id>) -> Item {
        let (op, ty) = (Op::Constant(self.constants.len() as u32), constant.ty);
        self.constants.push(constant);
        self.push(Term { op, ty, flags: Flags::empty(), operands: Items::new(), place, node })
    }

    pub fn get(&self, item: Item) -> Option<&Term> {
        if let Item::Term(index) = item { Some(&self.terms[index as usize]) } else { None }
    }

    pub fn get_mut(&mut self, item: Item) -> Option<&mut Term> {
        if let Item::Term(index) = item { Some(&mut self.terms[index as usize]) } else { None }
    }

    pub fn add_flags(&mut self, item: Item, flags: Flags) {
        if let Some(term) = self.get_mut(item) {
            term.flags |= flags;
        }
    }

    pub fn ty(&self, func: &Function, item: Item) -> Type {
        match item {
            Item::Value(value) => func[value].ty,
            Item::Term(index) => self.terms[index as usize].ty,
        }
    }

    pub fn constant<'a>(&'a self, func: &'a Function, item: Item) -> Option<&'a Constant> {
        match (item, self.get(item).map(|term| term.op)) {
            (Item::Value(value), _) => func.constant(value),
            (_, Some(Op::Constant(index))) => Some(&self.constants[index as usize]),
            _ => None,
        }
    }

    /// LLVM's canonical order, in which a term is priced as it will stand.
    pub fn put_constant_last(&self, func: &Function, term: &mut Term) {
        if let (Some(commuted), &[a, b]) = (term.op.commuted(), &term.operands[..])
            && self.constant(func, a).is_some()
            && self.constant(func, b).is_none()
        {
            term.op = commuted;
            term.operands.swap(0, 1);
        }
    }

    /// The place of `term`, or else one before the loops in which it is invariant.
    pub fn hoisted(&self, func: &Function, scope: Scope, term: &Term) -> Value {
        let is_ready = |operand: Item, end: Value| match (operand, self.get(operand)) {
            (Item::Value(value), _) => scope.dom.is_available(func, value, end),
            (_, term) => term.is_some_and(|term| {
                let blocks = func.block_of(term.place).zip(func.block_of(end));
                matches!(term.op, Op::Constant(_))
                    || blocks.is_some_and(|(home, block)| scope.dom.dominates(home, block))
            }),
        };
        let mut place = term.place;
        if !may_leave_loop(term.op) {
            return place;
        }
        for _ in 0..MAX_HOISTS {
            match scope.before_loop(func, place) {
                Some(end) if term.operands.iter().all(|&operand| is_ready(operand, end)) => place = end,
                _ => break,
            }
        }
        place
    }

    /// A copy of `root` that sees `value` through one `freeze`. `None` if its terms do not use that themselves,
    /// or one of them is a phi or an access.
    pub fn with_frozen(&mut self, func: &Function, scope: Scope, root: Item, value: Value) -> Option<Item> {
        let terms = self.reachable([root]);
        let originals: Vec<Term> = terms.iter().filter_map(|&item| self.get(item).cloned()).collect();
        let users = || originals.iter().filter(|term| term.operands.contains(&value.into()));
        if users().any(|term| term.op == Op::Freeze)
            || originals.iter().any(|term| matches!(term.op, Op::Phi | Op::Load | Op::Store))
        {
            return None;
        }
        let place = users().map(|term| term.place).reduce(|a, b| scope.meet(func, a, b))?;
        if func[place].op.is_pad() || !scope.dom.is_available(func, value, place) {
            return None;
        }
        let (flags, operands) = (Flags::empty(), [value.into()][..].into());
        let frozen =
            self.push(Term { op: Op::Freeze, ty: func[value].ty, flags, operands, place, node: None });
        let mut copies = FxHashMap::from_iter([(value.into(), frozen)]);
        for (item, mut term) in terms.into_iter().zip(originals) {
            term.operands.iter_mut().for_each(|operand| *operand = *copies.get(operand).unwrap_or(operand));
            copies.insert(item, self.push(term));
        }
        copies.get(&root).copied()
    }

    /// The terms that `roots` reach, each after its operands unless it is a phi.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Item>) -> SmallVec<[Item; 8]> {
        let mut stack = SmallVec::new();
        for root in roots {
            stack.push(root);
        }
        self.reachable_from(stack)
    }

    fn reachable_from(&self, mut stack: SmallVec<[Item; 8]>) -> SmallVec<[Item; 8]> {
        let mut seen = SmallVec::<[bool; 64]>::from_elem(false, self.terms.len());
        let mut found = SmallVec::<[Item; 8]>::new();
        while let Some(item) = stack.pop() {
            if let Item::Term(index) = item
                && !std::mem::replace(&mut seen[index as usize], true)
            {
                found.push(item);
                stack.extend_from_slice(&self.terms[index as usize].operands);
            }
        }
        found.sort_unstable();
        found
    }
}

/// Reads values and terms alike.
#[derive(Clone, Copy)]
pub struct Draft<'a> {
    pub func: &'a Function,
    pub graph: &'a Graph,
    pub terms: &'a Terms,
    pub scope: Scope<'a>,
}

impl<'a> Draft<'a> {
    pub fn op(&self, item: Item) -> Op {
        self.read(item, |value| self.func[value].op, |term| term.op)
    }

    pub fn ty(&self, item: Item) -> Type {
        self.read(item, |value| self.func[value].ty, |term| term.ty)
    }

    pub fn flags(&self, item: Item) -> Flags {
        self.read(item, |value| self.func[value].flags, |term| term.flags)
    }

    pub fn operands(&self, item: Item) -> Items {
        let of_value = |value| match *self.func.operands(value) {
            // These spare `collect`, which is slow for a `SmallVec`.
            [a] => Items::from_buf_and_len([a.into(); 3], 1),
            [a, b] => Items::from_buf_and_len([a.into(), b.into(), b.into()], 2),
            ref operands => operands.iter().map(|&operand| operand.into()).collect(),
        };
        self.read(item, of_value, |term| Items::from_slice(&term.operands))
    }

    /// The instruction that an item is, or goes before.
    pub fn place(&self, item: Item) -> Value {
        self.read(item, |value| value, |term| term.place)
    }

    pub fn node(&self, item: Item) -> Option<Id> {
        self.read(item, |value| self.graph.lifted(value), |term| term.node)
    }

    pub fn class(&self, item: Item) -> Option<Id> {
        self.node(item).map(|node| self.graph.find(node))
    }

    pub fn same_class(&self, a: Item, b: Item) -> bool {
        self.class(a).is_some() && self.class(a) == self.class(b)
    }

    pub fn constant(&self, item: Item) -> Option<&'a Constant> {
        self.terms.constant(self.func, item)
    }

    pub fn int(&self, item: Item) -> Option<Int> {
        self.constant(item)?.as_int()
    }

    /// Whether an item is, or will be lowered as, a constant: arithmetic on an address needs no instruction.
    pub fn is_constant(&self, item: Item) -> bool {
        let on_constants =
            |term: &Term| term.operands.iter().all(|&operand| self.constant(operand).is_some());
        self.constant(item).is_some()
            || self.terms.get(item).is_some_and(|term| self.has_constant_form(term) && on_constants(term))
    }

    pub fn score(&self, item: Item) -> Score {
        match self.terms.get(item) {
            Some(term) if !self.is_constant(item) => {
                let last = term.operands.last().and_then(|&last| self.int(last));
                let operands = term.operands.iter().map(|&operand| self.as_operand(operand));
                let price = self.scope.model.price(self.scope.cx, term.op, term.ty, operands);
                score(self.scope.cost_at(self.func, price, term.place), term.op, last)
            }
            _ => 0,
        }
    }

    pub fn as_operand(&self, item: Item) -> Operand {
        let of_term = |term: &Term| {
            self.constant(item).map_or_else(|| Operand::computed(term.op, term.ty), Operand::constant)
        };
        self.read(item, |value| Operand::of(self.func, value), of_term)
    }

    fn has_constant_form(&self, term: &Term) -> bool {
        match term.op {
            // LLVM has no constant offsets that depend on `vscale`.
            Op::Gep(source) => term.ty.is_ptr() && self.scope.cx.alloc_size(source).is_some(),
            Op::BitCast | Op::AddrSpaceCast | Op::IntToPtr => term.ty.is_ptr(),
            Op::PtrToInt => !term.ty.is_vector(),
            _ => false,
        }
    }

    fn read<T>(
        &self,
        item: Item,
        of_value: impl FnOnce(Value) -> T,
        of_term: impl FnOnce(&'a Term) -> T,
    ) -> T {
        match item {
            Item::Value(value) => of_value(value),
            Item::Term(index) => of_term(&self.terms.terms[index as usize]),
        }
    }
}
