//! Builds right sides over [`Forms`], as terms that further rules can match.

use smallvec::SmallVec;

use super::address::PointerSum;
use super::forms::{Form, Forms};
use crate::domains::Fact;
use crate::egraph::pattern::{Application, Candidate, Index, Instance, Matcher, Subject, Target};
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items, Link};
use crate::ir::{
    Block, Change, Constant, ConstantKind, Family, Fate, Flags, Op, Permissions, Predicate, Promises, Type,
    Value, Work,
};
use crate::semantics;

/// How many rules may simplify the parts of one right side. That is one for each lane of the widest vector.
const MAX_FOLDS: usize = 2 * Work::NEAR;

pub struct Builder<'s, 'a> {
    pub forms: Forms<'s, 'a>,
    pub rules: &'s Index,
    /// The rules that have simplified parts of the term being built.
    pub folds: Vec<Link>,
    fuel: usize,
    /// The instruction that the term is for.
    root: Value,
    /// What has been built, so that equal terms are one item.
    built: Vec<Item>,
    /// The steps of the addresses among that, so that one on top of another is one instruction.
    addresses: Vec<(Item, PointerSum)>,
    /// The values that the term being built uses, once for each use.
    values: SmallVec<[Value; 8]>,
}

impl<'s, 'a> Builder<'s, 'a> {
    pub fn new(forms: Forms<'s, 'a>, rules: &'s Index) -> Self {
        let (folds, built, addresses, values) = Default::default();
        Builder { root: forms.site.inst, forms, rules, folds, fuel: 0, built, addresses, values }
    }

    /// Begins another term, for this instruction.
    pub fn start(&mut self, root: Value) {
        (self.root, self.forms.site.inst, self.fuel) = (root, root, MAX_FOLDS);
        self.folds.clear();
        self.values.clear();
    }

    /// A later rule could hide that the last term built is wrong for `undef`, so no rule gets to see it.
    pub fn repeats_undef(&self) -> bool {
        let Site { func, scope, inst, .. } = *self.forms.site;
        let mut uses = self.values.iter().enumerate();
        uses.any(|(at, &value)| self.values[..at].contains(&value) && scope.may_be_undef(func, value, inst))
    }

    fn operation(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Item]) -> Item {
        let site = &mut *self.forms.site;
        let (own, place) = (site.term(op, ty, flags, operands), site.scope.place_of(site.func, site.inst));
        let flags = flags & site.scope.cx.dialect.flags(op, ty);
        // Each `freeze` chooses for itself, and a term can serve only where it has been placed.
        let is_equal = |&known: &Item| {
            self.forms.is_term(known, (op, ty, flags), operands)
                && op != Op::Freeze
                && self.forms.site.terms.get(known).is_some_and(|known| known.place == place)
        };
        self.built.iter().copied().find(is_equal).unwrap_or_else(|| {
            self.built.push(own);
            self.forms.enter(Form { own, op, ty, flags, operands: operands.into(), links: Vec::new() });
            own
        })
    }

    fn address(&mut self, flags: Flags, operands: &[Item]) -> Option<Item> {
        let (&base, offsets) = operands.split_first()?;
        let (steps, width) = (SmallVec::new(), self.forms.ty(offsets[0]).int_width()?);
        let earlier = self.addresses.iter().find(|known| known.0 == base);
        let mut address = earlier.map_or(PointerSum { base, steps, flags, width }, |known| known.1.clone());
        address.extend(self.forms.site, flags, offsets);
        let item = address.spell(self.forms.site)?;
        if !address.steps.is_empty() {
            self.addresses.push((item, address));
        }
        Some(item)
    }

    /// No class of the e-graph sees into lanes and fields, so a term on those is simplified here.
    fn part(&mut self, op: Op, ty: Type, operands: &[Item]) -> Option<Item> {
        let (rules, cx) = (self.rules, self.forms.site.scope.cx);
        if op == Op::ShuffleVector && !self.is_mask(operands[2], self.forms.ty(operands[0])) {
            return None;
        }
        let constants: Option<Vec<_>> =
            operands.iter().map(|&operand| self.forms.constant(operand)).collect();
        if let Some(folded) =
            constants.and_then(|constants| semantics::fold(cx, op, Flags::empty(), ty, &constants))
        {
            return Some(self.forms.site.constant(folded));
        }
        let (own, mut matches) = (self.operation(op, ty, Flags::empty(), operands), Vec::new());
        let root = Application { own, op, ty, flags: Flags::empty(), operands, block: None, node: None };
        for candidate @ Candidate { pattern, .. } in
            rules.candidates(&self.forms, root).into_iter().filter(|found| found.pattern.shrinks)
        {
            Matcher::search(&self.forms, candidate, root, &mut matches);
            if let (Some(found), Some(fuel)) = (matches.first(), self.fuel.checked_sub(1)) {
                self.fuel = fuel;
                if let Some(to) = Instance::new(self, cx, pattern, found).result() {
                    self.folds.push(Link { rule: pattern.rule, of: self.root, to });
                    return Some(to);
                }
            }
        }
        Some(own)
    }

    fn is_mask(&self, mask: Item, source: Type) -> bool {
        let end = self.forms.site.scope.cx.count(source).map_or(1, |count| 2 * u128::from(count));
        let is_lane = |lane: &Constant| lane.as_int().is_some_and(|lane| lane.unsigned() < end);
        self.forms.constant(mask).is_some_and(|mask| mask.lanes().iter().all(is_lane))
    }

    /// Whether the last operand is a function without effects, from the types of the others to `result`.
    fn is_callable(&self, result: Type, operands: &[Item]) -> Option<bool> {
        let ((&callee, arguments), cx) = (operands.split_last()?, self.forms.site.scope.cx);
        let ConstantKind::Global(global) = self.forms.constant(callee)?.kind else { return None };
        let (signature, behavior) = (cx.signature(global)?, cx.behavior(global));
        let types: Vec<Type> = arguments.iter().map(|&argument| self.forms.ty(argument)).collect();
        let mut attributes = signature.params.iter().chain([&signature.result]).flat_map(|list| list.iter());
        Some(
            signature.ty.as_function()? == (result, &types[..], false)
                && global != self.forms.site.func.global
                && behavior.memory().is_empty()
                && behavior.promises.contains(Promises::CONTINUES)
                && behavior.restrictions.is_empty()
                && attributes.all(|it| {
                    Change::Rewired.fate_of_attribute(it) != Fate::Block && it.keyword() != "immarg"
                }),
        )
    }

    /// An edge may be left unused after a term on it has run, and has no room behind an `invoke`.
    fn has_room_for(&self, op: Op) -> bool {
        let Site { func, scope, inst, .. } = *self.forms.site;
        if inst == self.root {
            return !func[scope.place_of(func, inst)].op.is_pad();
        }
        matches!(func[inst].op, Op::Br | Op::Switch) && !op.is_division() && op != Op::Call
    }
}

impl<'s, 'a> Target for Builder<'s, 'a> {
    type Subject = Forms<'s, 'a>;
    type Built = Item;

    fn subject(&self) -> &Forms<'s, 'a> {
        &self.forms
    }

    fn permissions(&self) -> Permissions {
        self.forms.site.scope.permissions
    }

    fn fact(&mut self, of: Item) -> Option<Fact> {
        match of {
            Item::Value(value) => self.forms.site.fact(value),
            Item::Term(_) => self.forms.ty(of).int_width().map(Fact::unknown),
        }
    }

    fn compare(&mut self, predicate: Predicate, a: Item, b: Item) -> Option<bool> {
        let (Item::Value(a), Item::Value(b)) = (a, b) else { return None };
        self.forms.site.compare(predicate, a, b)
    }

    fn is_defined(&mut self, of: Item) -> bool {
        matches!(of, Item::Value(value) if self.forms.site.is_defined(value))
    }

    fn is_never_poison(&mut self, of: Item) -> bool {
        matches!(of, Item::Value(value) if self.forms.site.is_never_poison(value))
    }

    fn move_to(&mut self, edge: Option<(Block, usize)>) {
        let func = self.forms.site.func;
        self.forms.site.inst =
            edge.map_or(self.root, |(block, edge)| func.terminator(func.predecessors(block)[edge]));
    }

    fn reuse(&mut self, of: Item) -> Option<Item> {
        if !self.forms.imagined.contains(&of) {
            return Some(of);
        }
        let term = self.forms.site.terms.get(of)?.clone();
        let operands: Items =
            term.operands.iter().map(|&operand| self.reuse(operand)).collect::<Option<_>>()?;
        self.build(term.op, term.ty, term.flags, &operands)
    }

    fn build_constant(&mut self, constant: Constant) -> Item {
        self.forms.site.constant(constant)
    }

    fn build(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Item]) -> Option<Item> {
        if !self.has_room_for(op) {
            return None;
        }
        for &operand in operands {
            if let Item::Value(value) = operand {
                self.values.push(value);
            }
        }
        match op {
            Op::Gep(_) => self.address(flags, operands),
            Op::Call if !self.is_callable(ty, operands)? => None,
            _ if op.family() == Family::Structure => self.part(op, ty, operands),
            _ => Some(self.operation(op, ty, flags, operands)),
        }
    }

    /// A phi of stack slots would keep them from becoming registers.
    fn build_phi(&mut self, block: Block, ty: Type, operands: &[Item]) -> Option<Item> {
        let site = &mut *self.forms.site;
        let is_slot = |&operand: &Item| matches!(operand, Item::Value(value) if matches!(site.func[value].op, Op::Alloca(_)));
        if operands.iter().any(is_slot) { None } else { site.phi(block, ty, operands) }
    }

    fn build_callee(&mut self, name: &str) -> Option<Item> {
        let site = &mut *self.forms.site;
        let (global, data) =
            site.scope.cx.globals.iter().find(|(_, data)| data.name.trim_matches('"') == name)?;
        Some(site.constant(Constant::new(data.ty, ConstantKind::Global(global))))
    }
}
