//! Refinements of refinements.
//!
//! An offer that gains nothing is not taken, but it is still another form of its instruction, one way.
//! Here such forms are gathered for an instruction's operands and for itself, and rules match any of
//! them, with the flags that earlier rules gave. Nothing is kept, since any edit might outdate it.

use std::borrow::Cow;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::domains::Fact;
use crate::egraph::graph::as_number;
use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::values::has_latitude;
use crate::egraph::pattern::{Application, Index, Instance, Matcher, Subject, Target};
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items, Link, Offer};
use crate::egraph::trace::Trace;
use crate::ir::{Block, Constant, EntitySet, Flags, Op, Permissions, Predicate, Type, Value};
use crate::semantics::chooses_nan;

/// How many operators below an instruction other forms are looked for.
const DEPTH: u32 = 3;
/// The most forms that refinements may add for one value.
const MAX_FORMS: usize = 12;

/// One way in which an item is computed, or may be.
#[derive(Clone)]
struct Form {
    op: Op,
    ty: Type,
    flags: Flags,
    operands: Items,
    /// The steps that led to it from the instruction as it stands.
    links: Vec<Link>,
}

struct Chain<'s, 'a> {
    site: &'s mut Site<'a>,
    forms: Vec<Form>,
    /// Indices into `forms`. An item's own form comes first.
    forms_of: FxHashMap<Item, SmallVec<[usize; 2]>>,
    /// What has been built, so that equal terms are one item.
    built: Vec<Item>,
    /// The values that the term being built uses, once for each use.
    values: SmallVec<[Value; 8]>,
}

/// Whether an operand of `inst`, or one of theirs, has had an offer that was not taken.
pub fn has_other_forms(site: &Site, offered: &EntitySet<Value>) -> bool {
    let operands = |value| site.func.operation(value).1.iter().copied();
    operands(site.inst).any(|operand| {
        offered.contains(operand)
            || site.func[operand].op.is_pure() && operands(operand).any(|inner| offered.contains(inner))
    })
}

/// What takes two refinements or more to reach from the site's instruction.
pub fn offers(site: &mut Site, rules: &Index, offered: &EntitySet<Value>, trace: &mut Trace) -> Vec<Offer> {
    let root = site.inst;
    let mut chain = Chain {
        site,
        forms: Vec::new(),
        forms_of: FxHashMap::default(),
        built: Vec::new(),
        values: SmallVec::new(),
    };
    let mut below = Vec::new();
    chain.read(root, 2 * DEPTH, &mut below);
    below.retain(|&value| offered.contains(value) && value != root);
    for value in below {
        chain.refine(value, rules, trace);
    }
    let mut offers = chain.refine(root, rules, trace);
    offers.retain(|offer| !offer.earlier.is_empty());
    offers
}

impl Chain<'_, '_> {
    /// Enters the own forms of `value` and of its operands. `order` gets them, operands first.
    fn read(&mut self, value: Value, depth: u32, order: &mut Vec<Value>) {
        let func = self.site.func;
        let (op, operands) = func.operation(value);
        // All the uses of a value must agree on what it chose, so no one of them may see another form.
        let chooses = op == Op::Freeze || chooses_nan(op) || has_latitude(func[value].op, func[value].flags);
        if depth == 0
            || !op.is_pure()
            || chooses && !self.site.is_private(value)
            || self.forms_of.contains_key(&value.into())
            || self.forms.len() > 4 * MAX_FORMS
        {
            return;
        }
        let items = operands.iter().map(|&operand| operand.into()).collect();
        self.enter(
            value.into(),
            Form { op, ty: func[value].ty, flags: func[value].flags, operands: items, links: Vec::new() },
        );
        operands.iter().for_each(|&operand| self.read(operand, depth - 1, order));
        if depth >= DEPTH {
            order.push(value);
        }
    }

    fn enter(&mut self, item: Item, form: Form) {
        self.forms_of.entry(item).or_default().push(self.forms.len());
        self.forms.push(form);
    }

    /// Applies the rules to each form of `value`, those that this adds too.
    fn refine(&mut self, value: Value, rules: &Index, trace: &mut Trace) -> Vec<Offer> {
        self.site.inst = value;
        let (mut offers, mut matches, mut next) = (Vec::<Offer>::new(), Vec::new(), 0);
        while let Some(&index) = self.forms_of.get(&value.into()).and_then(|forms| forms.get(next)) {
            next += 1;
            let form = self.forms[index].clone();
            let root = application(&form, None);
            for (pattern, swapped) in rules.candidates(self, root) {
                trace.time(pattern.rule, || Matcher::search(self, (pattern, swapped), root, &mut matches));
                for found in &matches {
                    self.values.clear();
                    let Some(item) = (Instance { target: self, pattern, found }).result() else { continue };
                    if offers.len() == MAX_FORMS || offers.iter().any(|offer| offer.item == item) {
                        continue;
                    }
                    let inner =
                        found.premises.iter().flat_map(|&(_, index)| &self.forms[usize::from(index)].links);
                    let earlier: Vec<Link> = inner.chain(&form.links).copied().collect();
                    let link = Link { rule: pattern.rule, of: value, to: item };
                    if let (Item::Term(_), Some(own), false) =
                        (item, self.forms_of.get(&item), self.repeats_undef())
                    {
                        let links = [&earlier[..], &[link]].concat();
                        self.enter(value.into(), Form { links, ..self.forms[own[0]].clone() });
                    }
                    offers.push(Offer { rule: pattern.rule, item, earlier });
                }
            }
        }
        offers
    }

    /// A later rule could hide that the last term built is wrong for `undef`, so no rule gets to see it.
    fn repeats_undef(&self) -> bool {
        let Site { func, scope, inst, .. } = *self.site;
        let is_repeated = |&(at, value): &(usize, &Value)| self.values[..at].contains(value);
        let mut repeated = self.values.iter().enumerate().filter(is_repeated);
        repeated.any(|(_, &value)| {
            !scope.definedness(func).never_undef(value) && !scope.is_defined_at(func, value, inst)
        })
    }

    fn constant(&self, item: Item) -> Option<&Constant> {
        self.site.terms.constant(self.site.func, item)
    }
}

fn application(form: &Form, index: Option<usize>) -> Application<'_, Item> {
    let Form { op, ty, flags, ref operands, .. } = *form;
    Application { op, ty, flags, operands, block: None, node: index.map(Id::from) }
}

impl Subject for Chain<'_, '_> {
    type Ref = Item;

    fn ty(&self, of: Item) -> Type {
        self.site.terms.ty(self.site.func, of)
    }

    fn same(&self, a: Item, b: Item) -> bool {
        a == b || self.constant(a).is_some_and(|constant| self.constant(b) == Some(constant))
    }

    fn heads(&self, of: Item) -> Heads {
        let of_forms = || {
            self.applications(of).fold(Heads::of_type(self.ty(of)), |all, form| all.with(Heads::of(form.op)))
        };
        self.constant(of).map_or_else(of_forms, Heads::of_constant)
    }

    fn number(&self, of: Item) -> Option<Cow<'_, Constant>> {
        as_number(self.constant(of)?, Constant::is_undef_or_poison)
    }

    fn undefined(&self, of: Item) -> Option<bool> {
        self.constant(of).filter(|constant| constant.is_undef_or_poison()).map(Constant::is_poison)
    }

    fn applications(&self, of: Item) -> impl Iterator<Item = Application<'_, Item>> {
        self.forms_of
            .get(&of)
            .into_iter()
            .flatten()
            .map(|&index| application(&self.forms[index], Some(index)))
    }

    fn is_above(&self, _: Item, _: Block) -> bool {
        false
    }
}

impl Target for Chain<'_, '_> {
    type Built = Item;

    fn permissions(&self) -> Permissions {
        self.site.scope.permissions
    }

    fn fact(&mut self, of: Item) -> Option<Fact> {
        match of {
            Item::Value(value) => self.site.fact(value),
            Item::Term(_) => self.ty(of).int_width().map(Fact::unknown),
        }
    }

    fn compare(&mut self, predicate: Predicate, a: Item, b: Item) -> Option<bool> {
        let (Item::Value(a), Item::Value(b)) = (a, b) else { return None };
        self.site.compare(predicate, a, b)
    }

    fn is_defined(&mut self, of: Item) -> bool {
        matches!(of, Item::Value(value) if self.site.is_defined(value))
    }

    fn build_constant(&mut self, constant: Constant) -> Item {
        self.site.constant(constant)
    }

    fn build(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Item]) -> Option<Item> {
        self.values.extend(
            operands
                .iter()
                .filter_map(|&operand| if let Item::Value(value) = operand { Some(value) } else { None }),
        );
        let item = Target::build(self.site, op, ty, flags, operands)?;
        let term = self.site.terms.get(item)?;
        // Each `freeze` chooses for itself, and a term can serve only where it has been placed.
        let is_equal = |&known: &Item| {
            self.site.terms.get(known).is_some_and(|known| {
                (known.op, known.ty, known.flags, known.place) == (op, ty, term.flags, term.place)
                    && op != Op::Freeze
                    && known.operands.iter().zip(operands).all(|(&a, &b)| self.same(a, b))
            })
        };
        if let Some(known) = self.built.iter().copied().find(is_equal) {
            return Some(known);
        }
        self.built.push(item);
        self.enter(item, Form { op, ty, flags: term.flags, operands: operands.into(), links: Vec::new() });
        Some(item)
    }

    fn build_phi(&mut self, _: Block, _: Type, _: &[Item]) -> Option<Item> {
        None
    }
}
