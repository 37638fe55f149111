//! A `getelementptr` as the bytes that it adds, whatever its source type, and back.

use smallvec::SmallVec;

use crate::analysis::address::offsets;
use crate::egraph::site::Site;
use crate::egraph::terms::{Item, Items};
use crate::ir::{Constant, Context, Flags, Function, Int, Op, Type, TypeKind, Value};

/// Each step of an address nests its type once more.
const MAX_STEPS: usize = 6;

/// Additions to a pointer, in order: the flags speak of each partial sum.
#[derive(Clone)]
pub struct PointerSum {
    pub base: Item,
    pub steps: SmallVec<[Offset; 3]>,
    pub flags: Flags,
    pub width: u32,
}

#[derive(Clone, Copy)]
pub enum Offset {
    Bytes(Int),
    /// An index, which is sign-extended, times a stride.
    Scaled(Item, u64),
}

impl PointerSum {
    /// `None` if the pointer is no plain number, or an offset does not fit its width.
    pub fn of(func: &Function, cx: &Context, gep: Value) -> Option<PointerSum> {
        let (Op::Gep(source), ty) = (func[gep].op, func[gep].ty) else { return None };
        let ((&base, indices), width) = (func.operands(gep).split_first()?, cx.address_width(ty)?);
        let prefix = |len: usize| {
            offsets(cx, source, indices[..len].iter().map(|&index| func.int(index)), Int::MAX_WIDTH)
        };
        let narrow = |bytes: Int| Some(bytes.zext(width)).filter(|narrow| narrow.signed() == bytes.signed());
        let mut address =
            PointerSum { base: base.into(), steps: SmallVec::new(), flags: func[gep].flags, width };
        let ((total, strides), mut done) = (prefix(indices.len())?, Int::zero(Int::MAX_WIDTH));
        if func[base].ty.lanes() != ty.lanes() || strides.len() > MAX_STEPS {
            return None;
        }
        for (at, stride) in strides {
            let (before, index) = (prefix(at)?.0, func[indices[at]].ty);
            if index.lanes() != ty.lanes() || index.int_width()? > width {
                return None;
            }
            narrow(Int::new(Int::MAX_WIDTH, stride.into()))?;
            address.push(Offset::Bytes(narrow(before - done)?));
            address.push(Offset::Scaled(indices[at].into(), stride));
            done = before;
        }
        address.push(Offset::Bytes(narrow(total - done)?));
        Some(address)
    }

    /// Goes on with more offsets, under the flags that hold of the whole.
    pub fn extend(&mut self, site: &Site, flags: Flags, offsets: &[Item]) {
        let both = self.flags & flags;
        // Offsets that stay inside one object cannot overflow when they are added. Others may.
        self.flags = if both.contains(Flags::INBOUNDS) || self.steps.len() + offsets.len() == 1 {
            both
        } else {
            both & Flags::NUW
        };
        offsets.iter().for_each(|&offset| self.push(self.step_of(site, offset)));
    }

    /// One `getelementptr` that makes all the steps.
    pub fn spell(&self, site: &mut Site) -> Option<Item> {
        let ty = site.terms.ty(site.func, self.base);
        let (source, mut operands) = match (ty.scalar().pointee(), &self.steps[..]) {
            (_, []) => return Some(self.base),
            (None, steps) if steps.len() <= MAX_STEPS => self.indices(site, steps)?,
            (Some(pointee), &[Offset::Scaled(index, stride)])
                if site.scope.cx.alloc_size(pointee) == Some(stride) =>
            {
                (pointee, [index][..].into())
            }
            (Some(pointee), &[Offset::Bytes(bytes)]) => {
                let size = i128::from(site.scope.cx.alloc_size(pointee)?);
                if bytes.signed().checked_rem(size)? != 0 {
                    return None;
                }
                let count = bytes.signed() / size;
                (pointee, [site.int(Int::from_signed(self.width, count))][..].into())
            }
            _ => return None,
        };
        operands.insert(0, self.base);
        Some(site.term(Op::Gep(source), ty, self.flags, &operands))
    }

    fn push(&mut self, step: Offset) {
        match (self.steps.last().copied(), step) {
            (Some(Offset::Bytes(earlier)), Offset::Bytes(bytes)) => {
                self.steps.pop();
                self.push(Offset::Bytes(earlier + bytes));
            }
            (_, Offset::Bytes(bytes)) if bytes.is_zero() => {}
            (_, Offset::Scaled(_, 0)) => {}
            _ => self.steps.push(step),
        }
    }

    /// The instruction does a new extension and a new product itself, if that promises no more than they do.
    fn step_of(&self, site: &Site, offset: Item) -> Offset {
        let int = |item| site.terms.constant(site.func, item).and_then(Constant::as_int);
        let unextended = |item| {
            site.terms.get(item).filter(|term| term.op == Op::SExt).map_or(item, |term| term.operands[0])
        };
        let product = site
            .terms
            .get(offset)
            .filter(|term| term.op == Op::Mul && term.flags.contains(self.flags_of_product()));
        let scaled = product.and_then(|term| {
            let stride = u32::try_from(int(term.operands[1])?.signed()).ok()?;
            Some(Offset::Scaled(unextended(term.operands[0]), stride.into()))
        });
        int(offset).map(Offset::Bytes).or(scaled).unwrap_or_else(|| Offset::Scaled(unextended(offset), 1))
    }

    /// What the flags say of each index times its stride.
    pub fn flags_of_product(&self) -> Flags {
        let signed = if self.flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        signed | self.flags & Flags::NUW
    }

    /// A source type and indices that make these steps, in this order.
    fn indices(&self, site: &mut Site, steps: &[Offset]) -> Option<(Type, Items)> {
        use Offset::{Bytes, Scaled};
        let byte = Type::int(8);
        Some(match *steps {
            [] => return None,
            [Bytes(offset)] => (byte, [site.int(offset)][..].into()),
            [Scaled(index, 1)] => (byte, [index][..].into()),
            [Scaled(index, stride)] => (Type::array(stride, byte), [index][..].into()),
            [Scaled(index, stride), ref rest @ ..] => {
                let (element, mut indices) = self.indices(site, rest)?;
                let size = site
                    .scope
                    .cx
                    .alloc_size(element)
                    .filter(|&size| size > 0 && stride.is_multiple_of(size))?;
                indices.insert(0, index);
                (Type::array(stride / size, element), indices)
            }
            [Bytes(offset), ref rest @ ..] => {
                let (element, mut indices) = self.indices(site, rest)?;
                let offset = u32::try_from(offset.signed()).ok()?;
                let fields = [Type::array(offset.into(), byte), Type::array(0, element)];
                indices.insert_many(0, [site.int(Int::zero(self.width)), site.int(Int::one(32))]);
                (Type::new(TypeKind::Struct { packed: true, fields: fields.into() }), indices)
            }
        })
    }
}
