//! A pointer as a base, a constant number of bytes, and indices with their strides.

use smallvec::SmallVec;

use crate::ir::{
    Attribute, Attributes, Constant, ConstantKind, Context, Function, Global, GlobalKind, Int, Linkage, Op,
    Type, TypeKind, Value,
};

/// How many casts and `getelementptr`s are looked through. The walk is made for each access and pays no
/// work, so it must be short. With typed pointers, this allows six fields with a cast before each.
const MAX_STEPS: usize = 12;

/// The indices of a `getelementptr` that are not constant: which each is, and its stride in bytes.
pub type Strides = SmallVec<[(usize, u64); 1]>;

/// What a `getelementptr` over `source` adds to its pointer, given those of its indices that are
/// constant. `None` if a stride is not a fixed number of bytes.
pub fn offsets(
    cx: &Context,
    source: Type,
    indices: impl Iterator<Item = Option<Int>>,
    index_width: u32,
) -> Option<(Int, Strides)> {
    if !(1..=Int::MAX_WIDTH).contains(&index_width) {
        return None;
    }
    let (mut ty, mut offset, mut strides) = (source, 0i128, Strides::new());
    for (position, index) in indices.enumerate() {
        if position > 0 {
            match ty.kind() {
                TypeKind::Named(_) | TypeKind::Struct { .. } => {
                    let (start, field) = cx.field(ty, usize::try_from(index?.unsigned()).ok()?)?;
                    (ty, offset) = (field, offset.wrapping_add(start.into()));
                    continue;
                }
                TypeKind::Array { element, .. } => ty = *element,
                TypeKind::Vector { element, .. }
                    if cx.bit_size(*element)? == 8 * cx.alloc_size(*element)? =>
                {
                    ty = *element;
                }
                _ => return None,
            }
        }
        match index {
            Some(index) if index.is_zero() => {}
            Some(index) => {
                offset = offset.wrapping_add(index.signed().wrapping_mul(cx.alloc_size(ty)?.into()))
            }
            None => strides.push((position, cx.alloc_size(ty)?)),
        }
    }
    Some((Int::from_signed(index_width, offset), strides))
}

/// The bytes that a `getelementptr` instruction adds, if all its indices are constant.
pub fn constant_offset(func: &Function, cx: &Context, gep: Value) -> Option<i64> {
    let (offset, strides) = gep_offsets(func, cx, gep)?;
    strides.is_empty().then_some(offset)
}

/// The same, if no index is negative and nothing wraps. Then the flags say only that the sum is in bounds.
pub fn forward_offset(func: &Function, cx: &Context, gep: Value) -> Option<i64> {
    let (Op::Gep(source), width) = (func[gep].op, narrow_index_width(cx, func[gep].ty)?) else { return None };
    let limit = 1 << (width - 1).min(32);
    if let Some(bytes) = plain_offset(func, cx, source, gep) {
        return (0..limit).contains(&i128::from(bytes)).then_some(bytes);
    }
    let small = |&index: &Value| func.int(index).filter(|index| (0..limit).contains(&index.signed()));
    let indices = func.operands(gep)[1..].iter().map(small);
    let (offset, strides) = offsets(cx, source, indices, Int::MAX_WIDTH)?;
    (strides.is_empty() && (0..limit).contains(&offset.signed())).then_some(offset.signed() as i64)
}

/// Whether a pointer may be poison for having left its object on the way, though it ends inside.
pub fn may_stray(func: &Function, cx: &Context, pointer: Value) -> bool {
    let is_step = |&value: &Value| matches!(func[value].op, Op::Gep(_) | Op::BitCast);
    let chain = std::iter::successors(Some(pointer).filter(is_step), |&step| {
        Some(func.operands(step)[0]).filter(is_step)
    });
    let mut geps = chain.take(MAX_STEPS).filter(|&step| func[step].op != Op::BitCast);
    geps.clone().any(|gep| !func[gep].flags.is_empty())
        && geps.any(|gep| forward_offset(func, cx, gep).is_none())
}

#[inline]
fn gep_offsets(func: &Function, cx: &Context, gep: Value) -> Option<(i64, Strides)> {
    let Op::Gep(source) = func[gep].op else { return None };
    let width = narrow_index_width(cx, func[gep].ty)?;
    if width == 64
        && let Some(bytes) = plain_offset(func, cx, source, gep)
    {
        return Some((bytes, Strides::new()));
    }
    let indices = func.operands(gep)[1..].iter().map(|&index| func.int(index));
    let (offset, strides) = offsets(cx, source, indices, width)?;
    Some((offset.signed() as i64, strides))
}

/// The offset of a `getelementptr` in one of its commonest forms: a number of bytes, or a field of the
/// struct at the pointer.
#[inline]
fn plain_offset(func: &Function, cx: &Context, source: Type, gep: Value) -> Option<i64> {
    match (source.kind(), func.operands(gep)) {
        (TypeKind::Int(8), &[_, bytes]) => func.int(bytes)?.signed().try_into().ok(),
        (TypeKind::Named(_), &[_, first, field]) if func.int(first)?.is_zero() => {
            cx.field_offset(source, func.int(field)?.unsigned().try_into().ok()?)?.try_into().ok()
        }
        _ => None,
    }
}

/// The index width of a lone pointer, if an `i64` holds its offsets.
fn narrow_index_width(cx: &Context, ty: Type) -> Option<u32> {
    cx.index_width(ty).filter(|&width| ty.is_ptr() && (1..=64).contains(&width))
}

/// The pointer that a load or store goes through, and the type that it reads or writes.
pub fn accessed(func: &Function, access: Value) -> Option<(Value, Type)> {
    match (func[access].op, func.operands(access)) {
        (Op::Load, &[pointer]) => Some((pointer, func[access].ty)),
        (Op::Store, &[value, pointer]) => Some((pointer, func[value].ty)),
        _ => None,
    }
}

/// The alignment in bytes of a load, a store or an `alloca`.
pub fn alignment(func: &Function, cx: &Context, inst: Value) -> u64 {
    let by_type = || match func[inst].op {
        Op::Alloca(ty) => cx.abi_align(ty),
        _ => cx.abi_align(accessed(func, inst)?.1),
    };
    let written = func[inst].access().and_then(|access| access.align);
    written.map(|log| 1 << log).or_else(by_type).unwrap_or(1)
}

/// What is left of an alignment at this offset.
pub fn align_at(align: u64, offset: i64) -> u64 {
    1 << (align | offset as u64).trailing_zeros()
}

/// The bytes that an `alloca` reserves, if that is a constant.
pub fn slot_size(func: &Function, cx: &Context, slot: Value) -> Option<u64> {
    let Op::Alloca(ty) = func[slot].op else { return None };
    let count = func.operands(slot).first().map_or(Some(1), |&count| Some(func.int(count)?.unsigned()))?;
    cx.alloc_size(ty)?.checked_mul(count.try_into().ok()?)
}

/// The `alloca` of the entry block that a pointer is an offset from.
pub fn entry_slot(func: &Function, cx: &Context, pointer: Value) -> Option<Value> {
    let Base::Value(base) = Address::of(func, cx, pointer).base else { return None };
    (matches!(func[base].op, Op::Alloca(_)) && func.block_of(base) == Some(func.entry())).then_some(base)
}

/// The attributes of a parameter.
pub fn param_attributes<'a>(func: &Function, cx: &'a Context, param: Value) -> Option<&'a Attributes> {
    let Op::Param(index) = func[param].op else { return None };
    cx.signature(func.global)?.params.get(index as usize)
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Base {
    Value(Value),
    Global(Global),
}

/// `base + offset + Σ index × stride`, wrapping in the index width, to which each index is sign-extended.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Address {
    pub base: Base,
    pub offset: i64,
    /// Each index and its stride, sorted.
    pub terms: SmallVec<[(Value, u64); 1]>,
    /// The index width.
    pub width: u32,
}

/// How many bytes from a pointer on may be read without a fault, and how the pointer is aligned.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub size: u64,
    pub align: u64,
}

impl Address {
    pub fn of(func: &Function, cx: &Context, mut pointer: Value) -> Address {
        let width = narrow_index_width(cx, func[pointer].ty).unwrap_or(64);
        let mut address = Address { base: Base::Value(pointer), offset: 0, terms: SmallVec::new(), width };
        for _ in 0..MAX_STEPS {
            let operands = func.operands(pointer);
            match func[pointer].op {
                Op::BitCast if func[operands[0]].ty.is_ptr() => {}
                Op::Gep(_) => {
                    let Some((offset, strides)) = gep_offsets(func, cx, pointer) else { break };
                    address.advance(offset);
                    for (position, stride) in strides {
                        address.add_term(func, operands[1 + position], stride);
                    }
                }
                _ => break,
            }
            pointer = operands[0];
        }
        address.base = Base::Value(pointer);
        if let Some((global, offset)) =
            func.constant(pointer).and_then(|constant| within_global(cx, constant))
        {
            address.base = Base::Global(global);
            address.advance(offset);
        }
        address.terms.sort_unstable();
        address
    }

    pub fn advance(&mut self, bytes: i64) {
        self.offset = self.wrap(self.offset.wrapping_add(bytes));
    }

    /// The bytes from `other` up to this address, if that is a constant.
    pub fn distance_from(&self, other: &Address) -> Option<i64> {
        (self.base == other.base && self.terms == other.terms)
            .then(|| self.wrap(self.offset.wrapping_sub(other.offset)))
    }

    /// A power of two of which its indices add only multiples, if it has any. Addresses wrap, so the
    /// other factors of the strides do not count.
    pub fn period(&self) -> Option<u64> {
        let strides = self.terms.iter().fold(0, |all, &(_, stride)| all | stride);
        (strides != 0).then(|| 1 << strides.trailing_zeros().min(self.width))
    }

    /// The values that it is computed from.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let base = if let Base::Value(base) = self.base { Some(base) } else { None };
        base.into_iter().chain(self.terms.iter().map(|&(index, _)| index))
    }

    /// Whether a load of `size` bytes with this alignment is defined wherever the address is.
    pub fn is_readable(&self, func: &Function, cx: &Context, size: u64, align: u64) -> bool {
        self.terms.is_empty() && self.base.extent(func, cx).admits(self.offset, size, align)
    }

    fn wrap(&self, bytes: i64) -> i64 {
        (bytes << (64 - self.width)) >> (64 - self.width)
    }

    /// Moves the constant of `index = x + c` into the offset, where extending the index allows.
    fn add_term(&mut self, func: &Function, mut index: Value, stride: u64) {
        let is_wide = func[index].ty.int_width().is_some_and(|width| width >= self.width);
        if is_wide
            && let (Op::Add, &[variable, constant]) = (func[index].op, func.operands(index))
            && let Some(constant) = func.int(constant)
        {
            self.advance((constant.signed() as i64).wrapping_mul(stride as i64));
            index = variable;
        }
        self.terms.push((index, stride));
    }
}

impl Base {
    pub fn extent(self, func: &Function, cx: &Context) -> Extent {
        let known = match self {
            Base::Global(global) => global_extent(cx, global),
            Base::Value(value) => match func[value].op {
                Op::Alloca(_) => {
                    slot_size(func, cx, value).map(|size| Extent { size, align: alignment(func, cx, value) })
                }
                // What was promised may have been freed while a coroutine was suspended.
                _ if cx.permissions(func.global).is_coroutine() => None,
                Op::Param(_) => param_attributes(func, cx, value).map(|found| Extent::promised_by(cx, found)),
                Op::Call | Op::Invoke => func[value].call().map(|site| Extent::promised_by(cx, &site.result)),
                _ => None,
            },
        };
        known.unwrap_or(Extent::NONE)
    }
}

impl Extent {
    pub const NONE: Extent = Extent { size: 0, align: 1 };

    pub fn promised_by(cx: &Context, attributes: &Attributes) -> Extent {
        attributes.iter().fold(Extent::NONE, |extent, attribute| match attribute {
            &Attribute::Align(align) => Extent { align, ..extent },
            &Attribute::Dereferenceable(size) => Extent { size: size.max(extent.size), ..extent },
            Attribute::Typed(word, ty) if word == "byval" || word == "sret" => {
                Extent { size: cx.store_size(*ty).unwrap_or(0).max(extent.size), ..extent }
            }
            _ => extent,
        })
    }

    /// Whether a load of `size` bytes at `offset` is inside, and has this alignment.
    pub fn admits(self, offset: i64, size: u64, align: u64) -> bool {
        let end = u64::try_from(offset).ok().and_then(|start| start.checked_add(size));
        self.size > 0
            && end.is_some_and(|end| end <= self.size)
            && align_at(self.align.max(1), offset) >= align
    }
}

fn global_extent(cx: &Context, global: Global) -> Option<Extent> {
    let data = &cx.globals[global];
    let GlobalKind::Variable(variable) = &data.kind else { return None };
    let size = cx.store_size(variable.content)?;
    if data.linkage == Linkage::Optional {
        return None;
    }
    Some(Extent { size, align: data.align.or_else(|| cx.abi_align(variable.content))? })
}

/// A constant pointer as a global and an offset.
pub fn within_global(cx: &Context, mut constant: &Constant) -> Option<(Global, i64)> {
    let mut total = 0i64;
    loop {
        let expr = match &constant.kind {
            ConstantKind::Global(global) => return Some((*global, total)),
            ConstantKind::Expr(expr) => expr,
            _ => return None,
        };
        match expr.op {
            Op::BitCast => {}
            Op::Gep(source) => {
                let indices = expr.operands[1..].iter().map(Constant::as_int);
                let found = offsets(cx, source, indices, narrow_index_width(cx, constant.ty)?);
                let (offset, _) = found.filter(|(_, strides)| strides.is_empty())?;
                total = total.wrapping_add(offset.signed() as i64);
            }
            _ => return None,
        }
        constant = &expr.operands[0];
    }
}
