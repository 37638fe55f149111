//! Collects the replacements that refinements offer one instruction.
//!
//! A refinement reads the instruction's own operand tree and the facts at its place. It is taken up
//! before any user of the instruction is lifted, so no class ever rests on what it changed.

use std::borrow::Cow;

use egg::Id;
use smallvec::SmallVec;

use super::graph::heads::Heads;
use super::graph::language::{Head, Home, Node};
use super::graph::values::has_latitude;
use super::graph::{Graph, as_number};
use super::pattern::{
    Application, Candidate, Index, Instance, Matcher, Subject, Target, inner_heads, operand_heads,
};
use super::scope::Scope;
use super::terms::{Draft, Item, Offer, Term, Terms};
use super::trace::Trace;
use crate::analysis::address::constant_offset;
use crate::analysis::facts::Facts;
use crate::domains::Fact;
use crate::ir::{Block, Constant, Flags, Function, Int, Op, Permissions, Predicate, Type, Value, Work};

/// A refinement that is written in Rust.
pub type Offering = fn(&mut Site, Value) -> Option<Item>;

/// How much of an operand tree some patterns look at.
#[derive(Clone, Copy, Default)]
pub struct Depth {
    pub levels: u32,
    pub has_phis: bool,
}

/// An instruction, and the means to build what may replace it.
pub struct Site<'a> {
    pub func: &'a Function,
    pub scope: Scope<'a>,
    pub inst: Value,
    pub terms: &'a mut Terms,
    pub facts: &'a mut Facts,
    /// Whether a fact need only hold where the instruction's result matters.
    pub looks_at_uses: bool,
}

impl Site<'_> {
    /// What the rules offer that match instructions as they stand, and the others that may match.
    pub fn offers(&mut self, rules: &Index, trace: &mut Trace) -> (Vec<Offer>, Option<Depth>) {
        let (root, mut offers, mut matches) = (application(self.func, self.inst), Vec::new(), Vec::new());
        let (cx, mut deferred) = (self.scope.cx, None::<Depth>);
        for candidate @ Candidate { pattern, .. } in rules.candidates(self, root) {
            if pattern.respells && !self.has_parts(candidate)
                || self.looks_at_uses && self.is_decided(candidate)
            {
                continue;
            } else if let Some(levels) = pattern.reach {
                let depth = deferred.get_or_insert_default();
                *depth = Depth {
                    levels: depth.levels.max(levels),
                    has_phis: depth.has_phis || pattern.alternatives > 0,
                };
                continue;
            }
            let rule = pattern.rule;
            trace.time(rule, || Matcher::search(self, candidate, root, &mut matches));
            for found in &matches {
                let item = trace.time(rule, || Instance::new(self, cx, pattern, found).result());
                trace.count_match(rule, item.is_some());
                offers.extend(item.map(|item| Offer { rule, item, earlier: Vec::new() }));
            }
        }
        (offers, deferred)
    }

    /// Whether the instruction's operands have the heads that some pattern asks for.
    pub fn may_match(&self, index: &Index) -> bool {
        !index.candidates(self, application(self.func, self.inst)).is_empty()
    }

    /// The same for the patterns with a phi.
    pub fn may_match_phi(&self, index: &Index) -> bool {
        let candidates = index.candidates(self, application(self.func, self.inst));
        candidates.iter().any(|candidate| candidate.pattern.alternatives > 0)
    }

    /// Whether a pattern's conditions are about constant operands alone, of which no fact can tell more.
    fn is_decided(&self, Candidate { pattern, swapped, .. }: &Candidate) -> bool {
        let operands = self.func.operation(self.inst).1;
        pattern
            .tested_operand
            .is_some_and(|at| self.func.constant(operands[at ^ usize::from(*swapped)]).is_some())
    }

    /// Whether the operators that a pattern asks of an address are instructions, and no steps of the address itself.
    fn has_parts(&self, Candidate { needs: [pointer, offset, _], .. }: &Candidate) -> bool {
        let (base, indices) = self.func.operands(self.inst).split_first().expect("an address has a pointer");
        self.heads(*base).covers(pointer.operators())
            && (offset.operators().is_empty()
                || indices.iter().any(|&index| self.heads(index).covers(offset.operators())))
    }

    pub fn native_offers(&mut self, rules: &[(usize, Offering)], trace: &mut Trace) -> Vec<Offer> {
        let (inst, mut offers) = (self.inst, Vec::new());
        for &(rule, offer) in rules {
            if let Some(item) = trace.time(rule, || offer(self, inst)) {
                trace.count_match(rule, true);
                offers.push(Offer { rule, item, earlier: Vec::new() });
            }
        }
        offers
    }

    /// A term with those of `flags` that it can carry.
    pub fn term(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Item]) -> Item {
        let flags = flags & self.scope.cx.dialect.flags(op, ty);
        let place = self.scope.place_of(self.func, self.inst);
        let mut term = Term { op, ty, flags, operands: operands.into(), place, node: None };
        self.terms.put_constant_last(self.func, &mut term);
        self.terms.spell(self.func, term)
    }

    /// A phi in `block`, with an operand for each predecessor in turn.
    pub fn phi(&mut self, block: Block, ty: Type, operands: &[Item]) -> Option<Item> {
        let func = self.func;
        let edges = || func.predecessors(block).iter().zip(operands);
        let is_same = |&phi: &Value| {
            func[phi].flags.is_empty()
                && edges().all(|(&from, &item)| func.incoming(phi, from).map(Item::Value) == Some(item))
        };
        let existing =
            if operands.len() <= Work::NEAR { func.phis(block).take(Work::NEAR).find(is_same) } else { None };
        let (flags, place) = (Flags::empty(), func.first(block)?);
        let term = Term { op: Op::Phi, ty, flags, operands: operands.into(), place, node: None };
        Some(existing.map_or_else(|| self.terms.push(term), Item::Value))
    }

    pub fn constant(&mut self, constant: Constant) -> Item {
        self.terms.push_constant(constant, self.inst, None)
    }

    pub fn int(&mut self, value: Int) -> Item {
        self.constant(Constant::int(value))
    }
}

/// Gives each term of an offer a class, so that identities can improve it before it is costed.
pub fn lift_offer(
    graph: &mut Graph,
    func: &Function,
    scope: Scope,
    terms: &mut Terms,
    offer: Item,
) -> Option<()> {
    for item in terms.reachable([offer]) {
        let constant = Draft { func, graph, terms, scope }.constant(item).cloned();
        let term = terms.get(item)?;
        let class_of = |&operand: &Item| match operand {
            Item::Value(value) => Some(graph.class_of(func, value)),
            Item::Term(_) => terms.get(operand)?.node,
        };
        let operands: SmallVec<[Id; 3]> = term.operands.iter().map(class_of).collect::<Option<_>>()?;
        let node = match constant {
            Some(constant) => graph.add_constant(&constant),
            None if term.op == Op::Phi => {
                graph.add(Node::new(Head::Phi(func.block_of(term.place)?), term.ty, &operands))
            }
            None if matches!(term.op, Op::Freeze | Op::Call) || has_latitude(term.op, term.flags) => {
                graph.add_leaf(term.ty, Home::In(func.block_of(term.place)?))
            }
            None => graph.apply(term.op, term.ty, &operands),
        };
        terms.get_mut(item)?.node = Some(node);
    }
    Some(())
}

/// Rules see the fields of a checked operation as operations of their own.
fn application(func: &Function, inst: Value) -> Application<'_, Value> {
    let (data, (op, operands)) = (&func[inst], func.operation(inst));
    Application { own: inst, op, ty: data.ty, flags: data.flags, operands, block: None, node: None }
}

impl Subject for Site<'_> {
    type Ref = Value;

    fn ty(&self, of: Value) -> Type {
        self.func[of].ty
    }

    fn same(&self, a: Value, b: Value) -> bool {
        a == b
    }

    fn heads(&self, of: Value) -> Heads {
        let of_operation = || Heads::of(self.func.operation(of).0).with(Heads::of_type(self.func[of].ty));
        self.func.constant(of).map_or_else(of_operation, Heads::of_constant)
    }

    /// Those of a `getelementptr` are what its last `ptradd` may have.
    fn operand_heads(&self, root: Application<Value>) -> [Heads; 3] {
        let (Op::Gep(_), &[base, ref indices @ ..]) = (root.op, root.operands) else {
            return operand_heads(self, root);
        };
        let (func, mut pointer) = (self.func, self.heads(base));
        if func[base].ty != root.ty {
            pointer = pointer.with(Heads::of(Op::BitCast));
        }
        let Some(&index) = indices.iter().rfind(|&&index| func.int(index).is_none()) else {
            let offset = match constant_offset(func, self.scope.cx, root.own) {
                None | Some(0) => Heads::ZERO,
                Some(-1) => Heads::ALL_ONES,
                Some(_) => Heads::default(),
            };
            return [pointer, offset.with(Heads::CONSTANT), Heads::default()];
        };
        let mut offset = self.heads(index).with(Heads::of(Op::Mul)).with(Heads::of(Op::SExt));
        if indices.iter().filter(|&&index| !func.int(index).is_some_and(Int::is_zero)).count() > 1 {
            (pointer, offset) = (pointer.with(Heads::of(root.op)), offset.with(Heads::CONSTANT));
        }
        [pointer, offset, Heads::default()]
    }

    fn inner_heads(&self, root: Application<Value>, at: usize) -> Heads {
        let own = |value| inner_heads(self, value);
        match (root.op, root.operands, at) {
            // The offset is an index, or its extension, or the product of either and a stride.
            (Op::Gep(_), [_, indices @ ..], 1) => {
                let start = Heads::ANY_CONSTANT.with(Heads::of(Op::SExt));
                indices.iter().fold(start, |all, &index| all.with(self.heads(index)).with(own(index)))
            }
            (Op::Gep(_), ..) => Heads::ALL,
            (_, operands, _) => match operands.get(at) {
                Some(&operand) if matches!(self.func[operand].op, Op::Gep(_) | Op::ShuffleVector) => {
                    Heads::ALL
                }
                operand => operand.map_or_else(Heads::default, |&operand| own(operand)),
            },
        }
    }

    fn number(&self, of: Value) -> Option<Cow<'_, Constant>> {
        as_number(self.func.constant(of)?, Constant::is_undef_or_poison)
    }

    fn undefined(&self, of: Value) -> Option<bool> {
        self.func.constant(of).filter(|constant| constant.is_undef_or_poison()).map(Constant::is_poison)
    }

    fn applications(&self, of: Value) -> impl Iterator<Item = Application<'_, Value>> {
        std::iter::once(application(self.func, of))
    }

    fn is_private(&self, of: Value) -> bool {
        std::iter::successors(Some(of), |&value| self.func.sole_user(value))
            .take(Work::NEAR)
            .any(|user| user == self.inst)
    }

    fn is_above(&self, of: Value, block: Block) -> bool {
        self.scope.is_above(self.func, of, block)
    }
}

impl Target for Site<'_> {
    type Subject = Self;
    type Built = Item;

    fn subject(&self) -> &Self {
        self
    }

    fn permissions(&self) -> Permissions {
        self.scope.permissions
    }

    fn fact(&mut self, of: Value) -> Option<Fact> {
        let ask = if self.looks_at_uses { Facts::at_uses } else { Facts::at };
        ask(self.facts, self.scope.view(self.func), of, self.inst)
    }

    fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<bool> {
        self.facts.compare(self.scope.view(self.func), predicate, [a, b], self.inst)
    }

    fn is_defined(&mut self, of: Value) -> bool {
        self.scope.is_defined_at(self.func, of, self.inst)
    }

    fn is_never_poison(&mut self, of: Value) -> bool {
        self.scope.definedness(self.func).never_poison(of) || self.is_defined(of)
    }

    fn build_constant(&mut self, constant: Constant) -> Item {
        self.constant(constant)
    }

    fn build(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Item]) -> Option<Item> {
        Some(self.term(op, ty, flags, operands))
    }
}
