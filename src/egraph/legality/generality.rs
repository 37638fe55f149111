//! A proof that a new term equals the old one even if their uses of `undef` do not agree.
//!
//! Both are copied into a function of their own, over one parameter for each use that the new term
//! makes. Each use by the old term is given one of those. If the rules still find the two equal, then
//! whatever the new term's uses see, the old term's could have seen the same. So `rotl(x, x)` may
//! replace two shifts of `x`, and `x * x` may not replace `|x| * |x|`.

use std::cell::OnceCell;
use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::polynomial;
use crate::analysis::dominators::Dominators;
use crate::analysis::flow::Flow;
use crate::domains::{self, Fact};
use crate::edit::{self, Journal};
use crate::egraph::engine::Engine;
use crate::egraph::graph::Graph;
use crate::egraph::graph::class::{has_transfer, of_constant};
use crate::egraph::graph::values::has_latitude;
use crate::egraph::record::Record;
use crate::egraph::scope::Scope;
use crate::egraph::simplify::Simplifier;
use crate::egraph::terms::{Draft, Item};
use crate::egraph::trace::Trace;
use crate::ir::{Block, Function, Op, Predicate, Type, Value};

/// The most operations in each tree. A proof gets the budget of so many instructions, and may be tried eight
/// times.
const MAX_SIZE: usize = 48;
/// How deep the old term is copied where that leads to nothing which the new term uses. Such parts matter
/// only to a pattern that reaches them, and few are deeper.
const DEPTH: usize = 4;

type Atoms = IndexSet<Item, FxBuildHasher>;

pub fn holds(engine: &Engine, draft: Draft, old: Item, new: Item, place: Value) -> bool {
    let cone = Cone::of(draft, old);
    let Some(shallow) = cone.cut(new, &|item| cone.depths.contains_key(&item)) else { return false };
    // One of those values may be computed from another, and the rules may have known that.
    let is_lowest =
        |item| cone.depths.contains_key(&item) && !cone.leads_to(item, &shallow, &mut { MAX_SIZE });
    let deep = cone.cut(new, &is_lowest).filter(|deep| *deep != shallow);
    for atoms in std::iter::once(&shallow).chain(&deep) {
        // The uses are paired in the order of writing or against it, for each of the first two that repeat.
        for pairing in 0..4 {
            let Some(replica) = Replica::new(&cone, atoms, pairing, place).of(old, new) else { break };
            if replica.prove(engine) {
                return true;
            }
        }
    }
    false
}

/// What the old term is computed from.
struct Cone<'a> {
    draft: Draft<'a>,
    depths: IndexMap<Item, usize, FxBuildHasher>,
}

impl<'a> Cone<'a> {
    fn of(draft: Draft<'a>, old: Item) -> Cone<'a> {
        let mut cone = Cone { draft, depths: IndexMap::from_iter([(old, 0)]) };
        for next in 0..MAX_SIZE {
            let Some((&item, &depth)) = cone.depths.get_index(next) else { break };
            for operand in cone.parts(item) {
                cone.depths.entry(operand).or_insert(depth + 1);
            }
        }
        cone
    }

    /// The operands of an item that is an exact function of them.
    fn parts(&self, item: Item) -> SmallVec<[Item; 3]> {
        let op = self.draft.op(item);
        let is_exact = op.is_pure() && op != Op::Freeze && !has_latitude(op, self.draft.flags(item));
        if is_exact && !self.draft.graph.is_real() { self.draft.operands(item) } else { SmallVec::new() }
    }

    /// The items at which the new term's tree ends.
    fn cut(&self, new: Item, ends: &dyn Fn(Item) -> bool) -> Option<Atoms> {
        let (mut atoms, mut stack) = (Atoms::default(), vec![new]);
        for _ in 0..3 * MAX_SIZE {
            let Some(item) = stack.pop() else { return Some(atoms) };
            let parts = self.parts(item);
            if !parts.is_empty() && !ends(item) {
                stack.extend(parts);
            } else if self.draft.constant(item).is_none_or(|constant| constant.holds_undef()) {
                atoms.insert(item);
            }
        }
        None
    }

    fn leads_to(&self, item: Item, atoms: &Atoms, fuel: &mut usize) -> bool {
        *fuel = fuel.saturating_sub(1);
        *fuel > 0
            && self
                .parts(item)
                .into_iter()
                .any(|part| atoms.contains(&part) || self.leads_to(part, atoms, fuel))
    }

    /// What holds of an integer whatever each use of `undef` in it sees.
    fn fact(&self, item: Item, depth: usize) -> Option<Fact> {
        let (op, width) = (self.draft.op(item), self.draft.ty(item).int_width()?);
        let known = match self.draft.constant(item) {
            Some(constant) if !constant.holds_undef() => of_constant(constant),
            None if depth > 0 && has_transfer(op) && !self.parts(item).is_empty() => {
                let facts: Option<SmallVec<[Fact; 3]>> =
                    self.parts(item).into_iter().map(|part| self.fact(part, depth - 1)).collect();
                facts.map(|facts| domains::transfer(op, &facts, width))
            }
            _ => None,
        };
        known.or(Some(Fact::unknown(width)))
    }
}

/// The two terms as instructions of a function of their own.
struct Replica<'a> {
    cone: &'a Cone<'a>,
    atoms: &'a Atoms,
    /// One bit for each atom with several parameters, set if the old term takes them last first.
    pairing: u32,
    place: Value,
    func: Function,
    block: Block,
    /// For each value that is not written out, its parameters and how many the old term has taken.
    params: IndexMap<Item, (SmallVec<[Value; 2]>, usize), FxBuildHasher>,
    operations: FxHashMap<(Op, Type, SmallVec<[Value; 3]>), Value>,
    fuel: usize,
    sides: SmallVec<[Value; 2]>,
}

impl<'a> Replica<'a> {
    fn new(cone: &'a Cone<'a>, atoms: &'a Atoms, pairing: u32, place: Value) -> Replica<'a> {
        let mut func = Function::new(cone.draft.func.global);
        let block = func.create_block();
        func.append_block(block);
        let (params, operations, sides) = Default::default();
        Replica { cone, atoms, pairing, place, func, block, params, operations, fuel: 6 * MAX_SIZE, sides }
    }

    /// `None` if the trees are too large, or there is no such pairing.
    fn of(mut self, old: Item, new: Item) -> Option<Replica<'a>> {
        let new = self.copy(new)?;
        self.sides.push(new);
        if self.pairing >> self.params.values().filter(|(params, _)| params.len() > 1).take(2).count() != 0 {
            return None;
        }
        let old = self.copy(old)?;
        self.sides.push(old);
        Some(self)
    }

    fn copy(&mut self, item: Item) -> Option<Value> {
        let (&Cone { draft, ref depths }, is_new) = (self.cone, self.sides.is_empty());
        self.fuel = self.fuel.checked_sub(1)?;
        if let Some(constant) = draft.constant(item).filter(|constant| !constant.holds_undef()) {
            return Some(self.func.intern(constant.clone()));
        }
        let parts = self.cone.parts(item);
        let is_relevant = || {
            depths.get(&item).is_some_and(|&depth| depth < DEPTH)
                || self.cone.leads_to(item, self.atoms, &mut { MAX_SIZE })
        };
        if parts.is_empty() || self.atoms.contains(&item) || !is_new && !is_relevant() {
            return Some(self.param(item, is_new));
        }
        let operands = parts.into_iter().map(|part| self.copy(part)).collect::<Option<_>>()?;
        Some(self.operation(draft.op(item), draft.ty(item), operands))
    }

    fn param(&mut self, mut item: Item, is_new: bool) -> Value {
        let draft = self.cone.draft;
        let may_differ = match item {
            Item::Value(value) => draft.scope.may_be_undef(draft.func, value, self.place),
            Item::Term(_) => draft.op(item) != Op::Freeze,
        };
        // The one use that a new `freeze` makes can be all of the old term's.
        if let (Item::Term(_), Op::Freeze, false) =
            (item, draft.op(item), self.cone.depths.contains_key(&item))
        {
            let frozen = draft.operands(item)[0];
            item = if self.atoms.contains(&frozen) { item } else { frozen };
        }
        let entry = self.params.entry(item);
        let index = entry.index();
        let (params, _) = entry.or_default();
        if params.is_empty() || is_new && may_differ {
            params.push(self.func.create(Op::Param(0), draft.ty(item), &[]));
            return params[params.len() - 1];
        }
        let bit = self.params.values().take(index).filter(|(params, _)| params.len() > 1).count();
        let (params, taken) = &mut self.params[index];
        let turn = std::mem::replace(taken, *taken + 1) % params.len();
        params[if self.pairing.unbounded_shr(bit as u32) & 1 == 1 { params.len() - 1 - turn } else { turn }]
    }

    fn operation(&mut self, op: Op, ty: Type, operands: SmallVec<[Value; 3]>) -> Value {
        let Replica { func, block, operations, .. } = self;
        *operations.entry((op, ty, operands)).or_insert_with_key(|(_, _, operands)| {
            let inst = func.create(op, ty, operands);
            func.append(inst, *block);
            inst
        })
    }

    fn prove(mut self, engine: &Engine) -> bool {
        let (sides, ty) = (self.sides.clone(), self.func[self.sides[0]].ty);
        if polynomial::are_equal(&self.func, sides[0], sides[1]) {
            return true;
        }
        // The normal form of the difference is read at a comparison.
        let test = ty
            .int_width()
            .map(|_| self.operation(Op::ICmp(Predicate::Eq), ty.with_scalar(Type::bool()), sides[..].into()));
        let Replica { cone, mut func, block, params, .. } = self;
        let end = edit::create_terminator(&mut func, Op::Ret, &sides, &[]);
        func.append(end, block);
        func.set_params(params.values().flat_map(|(params, _)| params).copied().collect());

        let dom = Rc::new(Dominators::new(&func));
        let scope =
            Scope { dom: &dom, flow: &Flow::of(&func), definedness: &OnceCell::new(), ..cone.draft.scope };
        let mut graph = Graph::new(scope, None, false);
        for (&item, (params, _)) in &params {
            for &param in params {
                let class = graph.class_of(&func, param);
                graph[class].bits = cone.fact(item, DEPTH);
            }
        }
        let (mut record, mut journal) = (Record::default(), Journal::default());
        let mut trace = Trace::new("saturate", &mut record, &mut journal, &func);
        let mut simplifier = Simplifier::new(engine, scope, engine.budget.for_instructions(MAX_SIZE));
        for inst in func.insts(block).filter(|&inst| inst != end) {
            let node = graph.lift(&func, inst).expect("a pure instruction without flags is a node");
            simplifier.search_instruction(&mut graph, &func, &mut trace, inst);
            graph.admit(inst, node);
        }
        simplifier.finish(&mut graph, &func, &mut trace);
        let [new, old] = [sides[0], sides[1]].map(|side| graph.class_of(&func, side));
        graph.same(new, old)
            || test.and_then(|test| graph.int(graph.lifted(test)?)).is_some_and(|truth| truth.is_one())
    }
}
