//! An instruction's operand tree as rules see it, and the terms that they build on it.
//!
//! A value has its own form, and those that refinements have added. The form of a `getelementptr` is made of
//! *imagined* terms: products and partial addresses that no instruction computes. One that a right side uses
//! is built anew, where it is needed.

use std::borrow::Cow;
use std::collections::VecDeque;

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::address::{Offset, PointerSum};
use super::numbering::is_mathematical;
use crate::egraph::graph::as_number;
use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::values::{by_predecessor, has_latitude};
use crate::egraph::pattern::{Application, Subject};
use crate::egraph::site::{Depth, Site};
use crate::egraph::terms::{Item, Items, Link};
use crate::ir::{Block, Constant, ConstantKind, Flags, Int, Op, Type, Value, Work};
use crate::semantics::chooses_nan;

/// How many instructions are read, besides the operands of phis. They are read again for every root.
const MAX_READ: usize = 48;
/// The most edges of a phi below the root, and the most lanes that a mask spells out.
const MAX_WIDTH: usize = 2 * Work::NEAR;

/// One way in which an item is computed, or may be.
#[derive(Clone)]
pub struct Form {
    pub own: Item,
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub operands: Items,
    /// The steps that led to it from the instruction as it stands.
    pub links: Vec<Link>,
}

pub struct Forms<'s, 'a> {
    pub site: &'s mut Site<'a>,
    pub all: Vec<Form>,
    /// Indices into `all`. An item's own form comes first.
    pub of: FxHashMap<Item, SmallVec<[usize; 2]>>,
    pub imagined: SmallVec<[Item; 8]>,
}

impl<'s, 'a> Forms<'s, 'a> {
    /// Also gives each instruction that was read, with its distance from the site's.
    pub fn read(site: &'s mut Site<'a>, depth: Depth) -> (Self, SmallVec<[(Value, u32); 8]>) {
        let (func, root) = (site.func, site.inst);
        let mut forms = Forms { site, all: Vec::new(), of: FxHashMap::default(), imagined: SmallVec::new() };
        let (mut queue, mut read, mut most) = (VecDeque::from([(root, 0)]), SmallVec::new(), MAX_READ);
        while let Some((value, level)) = queue.pop_front() {
            let (op, operands) = func.operation(value);
            let is_open = match op {
                Op::Phi => depth.has_phis && (value == root || operands.len() <= MAX_WIDTH),
                Op::Call => is_mathematical(func, forms.site.scope, value),
                _ => op.is_pure(),
            };
            // All the uses of a value must agree on what it chose, so no one of them may see another form.
            let chooses = op == Op::Freeze || chooses_nan(op) || has_latitude(op, func[value].flags);
            if !is_open || chooses && !forms.site.is_private(value) || forms.of.contains_key(&value.into()) {
                continue;
            }
            if let Some(form) = forms.own_form(value) {
                forms.enter(form);
            }
            read.push((value, level));
            if op == Op::Phi && level <= 1 {
                most += operands.len();
            }
            if read.len() == most {
                break;
            } else if level + 1 < depth.levels {
                queue.extend(operands.iter().map(|&operand| (operand, level + 1)));
            }
        }
        (forms, read)
    }

    pub fn enter(&mut self, form: Form) {
        self.of.entry(form.own).or_default().push(self.all.len());
        self.all.push(form);
    }

    pub fn constant(&self, item: Item) -> Option<&Constant> {
        self.site.terms.constant(self.site.func, item)
    }

    /// `index` is that of the form, if matches are to tell which they took.
    pub fn application<'f>(&self, form: &'f Form, index: Option<usize>) -> Application<'f, Item> {
        let Form { own, op, ty, flags, ref operands, .. } = *form;
        let block =
            if let (Op::Phi, Item::Value(phi)) = (op, own) { self.site.func.block_of(phi) } else { None };
        Application { own, op, ty, flags, operands, block, node: index.map(Id::from) }
    }

    /// Whether `known` is this very operation.
    pub fn is_term(&self, known: Item, (op, ty, flags): (Op, Type, Flags), operands: &[Item]) -> bool {
        self.site.terms.get(known).is_some_and(|known| {
            (known.op, known.ty, known.flags) == (op, ty, flags)
                && known.operands.iter().zip(operands).all(|(&a, &b)| self.same(a, b))
        })
    }

    fn own_form(&mut self, value: Value) -> Option<Form> {
        let (func, own) = (self.site.func, Item::Value(value));
        let (mut op, values) = func.operation(value);
        let operands = match (op, values) {
            (Op::Phi, _) => by_predecessor(func, value).into_iter().map(Item::Value).collect(),
            (Op::Gep(_), _) => {
                op = Op::Gep(Type::int(8));
                self.last_step(value)?
            }
            (Op::ShuffleVector, &[a, b, mask]) => {
                [a.into(), b.into(), self.filled_mask(mask, func[a].ty)?].into()
            }
            _ => values.iter().map(|&operand| operand.into()).collect(),
        };
        Some(Form { own, op, ty: func[value].ty, flags: func[value].flags, operands, links: Vec::new() })
    }

    /// The pointer and the offset of the last `ptradd` that a `getelementptr` stands for.
    fn last_step(&mut self, gep: Value) -> Option<Items> {
        let (func, ty) = (self.site.func, self.site.func[gep].ty);
        let address = PointerSum::of(func, self.site.scope.cx, gep)?;
        let mut pointer = address.base;
        if self.ty(pointer) != ty {
            pointer = self.imagine((Op::BitCast, ty, Flags::empty()), &[pointer]);
        }
        let none = Offset::Bytes(Int::zero(address.width));
        let (&last, earlier) = address.steps.split_last().unwrap_or((&none, &[]));
        for &step in earlier {
            let offset = self.offset(&address, step, ty);
            pointer = self.imagine((Op::Gep(Type::int(8)), ty, address.flags), &[pointer, offset]);
        }
        Some([pointer, self.offset(&address, last, ty)][..].into())
    }

    fn offset(&mut self, address: &PointerSum, step: Offset, pointer: Type) -> Item {
        let ty = pointer.with_scalar(Type::int(address.width));
        let (mut index, stride) = match step {
            Offset::Bytes(bytes) => return self.site.constant(Constant::bits(ty, bytes)),
            Offset::Scaled(index, stride) => (index, Int::new(address.width, stride.into())),
        };
        if self.ty(index) != ty {
            index = self.imagine((Op::SExt, ty, Flags::empty()), &[index]);
        }
        if stride.is_one() {
            return index;
        }
        let stride = self.site.constant(Constant::bits(ty, stride));
        self.imagine((Op::Mul, ty, address.flags_of_product()), &[index, stride])
    }

    fn imagine(&mut self, operator @ (op, ty, flags): (Op, Type, Flags), operands: &[Item]) -> Item {
        if let Some(&known) = self.imagined.iter().find(|&&known| self.is_term(known, operator, operands)) {
            return known;
        }
        let own = self.site.term(op, ty, flags, operands);
        self.imagined.push(own);
        self.enter(Form { own, op, ty, flags, operands: operands.into(), links: Vec::new() });
        own
    }

    /// A lane that the mask leaves poison may be any: that of a splat, or else the one in its own place.
    /// Before LLVM 17, `undef` in a mask gave `undef`, which no other lane can stand for.
    fn filled_mask(&mut self, mask: Value, source: Type) -> Option<Item> {
        let (constant, count) = (self.site.func.constant(mask)?, source.lanes()?.count);
        let mut numbers = constant.lanes().iter().filter_map(Constant::as_int);
        if constant.lanes().len() > MAX_WIDTH
            || self.site.scope.cx.dialect.version < 17 && constant.holds_undef()
        {
            return None;
        }
        let first = numbers.next()?;
        let is_splat = numbers.all(|other| other == first);
        if constant.as_bits().is_some() {
            return Some(mask.into());
        }
        let filled = (0..).zip(constant.lanes()).map(|(at, lane)| {
            Constant::int(lane.as_int().unwrap_or(if is_splat {
                first
            } else {
                Int::new(32, (at % count).into())
            }))
        });
        Some(self.site.constant(Constant::aggregate(constant.ty, filled.collect())))
    }
}

impl Subject for Forms<'_, '_> {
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
        self.of.get(&of).into_iter().flatten().map(|&index| self.application(&self.all[index], Some(index)))
    }

    fn is_named(&self, of: Item, name: &str) -> bool {
        let kind = self.constant(of).map(|constant| &constant.kind);
        matches!(kind, Some(&ConstantKind::Global(global)) if self.site.scope.cx.globals[global].name.trim_matches('"') == name)
    }

    fn is_above(&self, of: Item, block: Block) -> bool {
        match (of, self.site.terms.get(of)) {
            (Item::Value(value), _) => self.site.is_above(value, block),
            (_, Some(term)) if self.imagined.contains(&of) => {
                term.operands.iter().all(|&operand| self.is_above(operand, block))
            }
            _ => self.constant(of).is_some(),
        }
    }
}
