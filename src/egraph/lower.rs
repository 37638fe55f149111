//! Lowering: makes a move in the function. All that it does not name keeps its place, name, flags and metadata.

use compact_str::format_compact;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::Graph;
use super::graph::values::has_latitude;
use super::round::Round;
use super::scope::Scope;
use super::terms::{Draft, Item, Move, Term, Terms};
use crate::analysis::address;
use crate::edit;
use crate::ir::{
    Call, Change, Constant, ConstantExpr, ConstantKind, Detail, Function, Op, Signature, Text, Value,
};

/// The new instructions, each after its operands, with the terms that they were made from.
pub type Made = SmallVec<[(Item, Value); 4]>;

pub fn lower(round: &mut Round, graph: &mut Graph, terms: &Terms, chosen: &Move) -> Made {
    let Round { engine, ref mut func, scope, ref mut trace, .. } = *round;
    if !trace.may_step() {
        return Made::new();
    }
    if trace.is_explaining() {
        let notes = trace.describe(Draft { func, graph, terms, scope }, chosen);
        trace.explain(graph, func, notes, &engine.names);
    }
    Lowering { func, graph, scope, terms }.make(chosen).unwrap_or_default()
}

struct Lowering<'a> {
    func: &'a mut Function,
    graph: &'a mut Graph,
    scope: Scope<'a>,
    terms: &'a Terms,
}

impl Lowering<'_> {
    fn make(&mut self, chosen: &Move) -> Option<Made> {
        for &(value, like) in &chosen.weakened {
            edit::weaken(self.func, value, Change::Reused(like));
        }
        let terms = self.terms.reachable(chosen.switches.iter().map(|&(_, new)| new));
        let first = chosen.switches.first().map(|&(old, _)| old).or(chosen.dropped.first().copied())?;
        let stem = self.func.name(chosen.dropped.first().copied().unwrap_or(first)).clone();
        let mut made = FxHashMap::default();
        let value_of = |made: &FxHashMap<Item, Value>, item| {
            if let Item::Value(value) = item { value } else { made[&item] }
        };
        let mut orphans = SmallVec::<[Value; 8]>::new();
        for &item in &terms {
            let term = self.terms.get(item)?;
            let earlier = if term.op == Op::Phi { &[] } else { &term.operands[..] };
            let operands: SmallVec<[Value; 3]> =
                earlier.iter().map(|&operand| value_of(&made, operand)).collect();
            if term.op == Op::Store {
                orphans.extend_from_slice(self.func.operands(term.place));
            }
            made.insert(item, self.create(item, term, &operands, &stem));
        }
        for &item in &terms {
            let (term, phi) = (self.terms.get(item)?, made[&item]);
            if term.op == Op::Phi {
                let predecessors = self.func.predecessors(self.func.block_of(phi)?).to_vec();
                for (&operand, from) in term.operands.iter().zip(predecessors) {
                    self.func.push_entry(phi, value_of(&made, operand), from);
                }
            }
        }
        for &(old, item) in &chosen.switches {
            let new = self.func.survivor(value_of(&made, item))?;
            if new != old {
                if made.contains_key(&item) && self.func.is_placed(new) {
                    self.func.name_after(new, old);
                }
                orphans.extend_from_slice(self.func.operands(old));
                self.func.replace(old, new);
            }
        }
        for &phi in &chosen.dropped {
            orphans.extend_from_slice(self.func.operands(phi));
            self.func.remove(phi);
        }
        for orphan in orphans {
            edit::remove_if_dead(self.func, self.scope.cx, orphan);
        }
        let mut placed = Made::new();
        for item in terms {
            if self.func.is_placed(made[&item]) {
                placed.push((item, made[&item]));
            }
        }
        Some(placed)
    }

    fn create(&mut self, item: Item, term: &Term, operands: &[Value], stem: &str) -> Value {
        let draft = Draft { func: self.func, graph: self.graph, terms: self.terms, scope: self.scope };
        if draft.is_constant(item) {
            let constant =
                draft.constant(item).cloned().unwrap_or_else(|| expression(self.func, term, operands));
            return self.func.intern(constant);
        }
        let inst = match term.op {
            Op::Load | Op::Store => self.retype(term, operands),
            Op::Phi => {
                let phi = self.func.create(Op::Phi, term.ty, &[]);
                self.func.insert_before(phi, term.place);
                phi
            }
            Op::Call => self.call(term, operands),
            op => self.func.create_before(term.place, op, term.ty, operands),
        };
        self.func[inst].flags = term.flags;
        if !term.ty.is_void() {
            let stem = if term.op == Op::Freeze { self.func.name(operands[0]) } else { stem };
            self.func.set_name(inst, derived_name(stem, term.op));
        }
        if let Some(node) = term.node
            && !has_latitude(term.op, term.flags)
        {
            self.graph.admit(inst, node);
        }
        inst
    }

    /// The call says how its values are passed, and promises nothing.
    fn call(&mut self, term: &Term, operands: &[Value]) -> Value {
        let inst = self.func.create_before(term.place, Op::Call, term.ty, operands);
        let callee = self.func.callee(inst).and_then(|callee| self.scope.cx.signature(callee));
        let Signature { ty, convention, result, params, .. } =
            callee.expect("a rule calls a function").clone();
        let (attributes, bundles) = Default::default();
        let site = Call { tail: None, convention, ty, result, arguments: params, attributes, bundles };
        self.func[inst].set_detail(Detail::from(site));
        edit::weaken(self.func, inst, Change::Rewired);
        inst
    }

    /// A store changes in place, because memory states are named after it.
    fn retype(&mut self, term: &Term, operands: &[Value]) -> Value {
        let (func, model) = (&mut *self.func, term.place);
        let mut access = func[model].access().cloned().unwrap_or_default();
        access.align = Some(address::alignment(func, self.scope.cx, model).ilog2() as u8);
        let inst = if term.op == Op::Store {
            edit::weaken(func, model, Change::Retyped);
            model
        } else {
            let load = func.create_before(model, Op::Load, term.ty, &[]);
            edit::inherit(func, load, model, Change::Retyped);
            load
        };
        func.set_operands(inst, operands);
        func[inst].set_detail(Detail::Access(access));
        inst
    }
}

fn expression(func: &Function, term: &Term, operands: &[Value]) -> Constant {
    let mut operands: Vec<Constant> =
        operands.iter().filter_map(|&operand| func.constant(operand).cloned()).collect();
    if term.op == Op::BitCast {
        if let ConstantKind::Expr(inner) = &operands[0].kind
            && inner.op == Op::BitCast
        {
            operands = inner.operands.clone();
        }
        if operands[0].ty == term.ty {
            return operands.swap_remove(0);
        }
    }
    let expr = ConstantExpr { op: term.op, flags: term.flags, operands, in_range: None };
    Constant::new(term.ty, ConstantKind::Expr(expr.into()))
}

/// Only the part before the first dot is kept, so names do not grow from round to round.
fn derived_name(stem: &str, op: Op) -> Text {
    match stem.split('.').next() {
        Some(first) if !first.is_empty() && !first.starts_with('"') => {
            format_compact!("{first}.{}", if let Op::Gep(_) = op { "gep" } else { op.name() })
        }
        _ => Text::default(),
    }
}
