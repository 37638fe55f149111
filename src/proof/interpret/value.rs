//! Values at run time.

use std::ops::Range;

use smallvec::SmallVec;

use super::Stop;
use crate::ir::{Context, Int, Type, TypeKind};

/// The most scalars that one value may hold. Each use copies them all, and a type can name billions.
const MAX_LANES: u64 = 1024;

/// Which object a pointer may access. An integer keeps that of the pointer it was made from until
/// something is computed from it, so that a pointer survives being copied as an integer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Provenance {
    None,
    /// Whichever object is at the address.
    Any,
    /// An object of the world, which has one index on both sides.
    Outer(u32),
    /// A stack slot of one side.
    Local(u32),
}

/// An integer, float or pointer: the set of all that agree with `bits` outside `undef`, or poison.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Lane {
    pub bits: Int,
    pub undef: Int,
    pub poison: bool,
    pub provenance: Provenance,
}

/// A value of any type, flattened to its scalars.
pub type Datum = SmallVec<[Lane; 1]>;

impl Lane {
    pub fn new(bits: Int) -> Lane {
        Lane::pointer(bits, Provenance::Any)
    }

    pub fn pointer(bits: Int, provenance: Provenance) -> Lane {
        Lane { bits, undef: Int::zero(bits.width()), poison: false, provenance }
    }

    pub fn undef(width: u32) -> Lane {
        Lane::new(Int::zero(width)).loosened(Int::all_ones(width))
    }

    pub fn poison(width: u32) -> Lane {
        Lane { poison: true, ..Lane::new(Int::zero(width)) }
    }

    pub fn width(self) -> u32 {
        self.bits.width()
    }

    /// This lane with these bits undef as well.
    pub fn loosened(self, mask: Int) -> Lane {
        Lane { undef: self.undef | mask, ..self }
    }

    pub fn poisoned_if(self, condition: bool) -> Lane {
        if condition { Lane::poison(self.width()) } else { self }
    }

    pub fn has_undef(self) -> bool {
        !self.undef.is_zero()
    }

    /// The one value that this lane stands for.
    pub fn defined(self) -> Option<Int> {
        (!self.poison && !self.has_undef()).then_some(self.bits)
    }

    pub fn is_local(self) -> bool {
        matches!(self.provenance, Provenance::Local(_))
    }

    /// These bits, read as a pointer. Nothing is at address zero.
    pub fn as_pointer(self) -> Lane {
        let null = self.provenance == Provenance::Any && self.bits.is_zero();
        if null { Lane { provenance: Provenance::None, ..self } } else { self }
    }

    /// The least lane that holds both.
    pub fn hull(self, other: Lane) -> Lane {
        let differing = if self.provenance == other.provenance {
            self.bits ^ other.bits
        } else {
            Int::all_ones(self.width())
        };
        self.loosened(other.undef | differing).poisoned_if(self.poison || other.poison)
    }

    /// Whether every value of `other` is one of this lane's, provenance aside.
    pub fn allows(self, other: Lane) -> bool {
        self.poison || !other.poison && (((self.bits ^ other.bits) | other.undef) & !self.undef).is_zero()
    }
}

/// Cuts the bits of these lanes into lanes of another width, lowest bits first.
pub fn repack(lanes: &[Lane], width: u32) -> impl Iterator<Item = Lane> {
    let (mut index, mut used) = (0, 0);
    std::iter::from_fn(move || {
        let mut packed = Lane::pointer(Int::zero(width), lanes.get(index)?.provenance);
        let mut filled = 0;
        while filled < width
            && let Some(lane) = lanes.get(index)
        {
            let count = (width - filled).min(lane.width() - used);
            let piece = |bits: Int| bits.lshr(used).zext(count).zext(width) << filled;
            packed.bits = packed.bits | piece(lane.bits);
            packed.undef = packed.undef | piece(lane.undef);
            packed.poison |= lane.poison;
            if lane.provenance != packed.provenance {
                packed.provenance = Provenance::Any;
            }
            (filled, used) = (filled + count, used + count);
            if used == lane.width() {
                (index, used) = (index + 1, 0);
            }
        }
        Some(packed)
    })
}

/// The width of a scalar, or of each lane of a vector.
pub fn lane_width(cx: &Context, ty: Type) -> Result<u32, Stop> {
    match cx.bit_size(ty.scalar()) {
        Some(width) if width <= Int::MAX_WIDTH.into() => Ok(width as u32),
        Some(_) => Err(Stop::Unsupported("an integer wider than 128 bits")),
        None => Err(Stop::Unsupported("a value of a target's own type")),
    }
}

/// The scalars and vectors in a value of this type, each with its offset in bytes.
pub fn leaves(cx: &Context, ty: Type) -> Result<SmallVec<[(Type, u64); 1]>, Stop> {
    const TOO_LARGE: Stop = Stop::Unsupported("a very large aggregate or vector");
    let mut found = SmallVec::new();
    let mut pending = SmallVec::<[_; 4]>::from_slice(&[(ty, 0u64)]);
    let mut visited = 0;
    while let Some((ty, offset)) = pending.pop() {
        visited += ty.lanes().map_or(1, |lanes| lanes.count.into());
        match *cx.resolve(ty).kind() {
            _ if visited > MAX_LANES => return Err(TOO_LARGE),
            TypeKind::Void | TypeKind::Token | TypeKind::Label | TypeKind::Metadata => {}
            TypeKind::Struct { ref fields, .. } => {
                let place = |index| offset.wrapping_add(cx.field_offset(ty, index).unwrap_or(0));
                pending.extend(fields.iter().enumerate().rev().map(|(index, &field)| (field, place(index))));
            }
            TypeKind::Array { len, .. } if len > MAX_LANES => return Err(TOO_LARGE),
            TypeKind::Array { len, element } => {
                let stride = cx.alloc_size(element).unwrap_or(0);
                pending
                    .extend((0..len).rev().map(|at| (element, offset.wrapping_add(at.wrapping_mul(stride)))));
            }
            _ => {
                lane_width(cx, ty)?;
                found.push((ty, offset));
            }
        }
    }
    Ok(found)
}

/// The lanes of a scalar or vector. `vscale` is 1.
pub fn lane_count(ty: Type) -> usize {
    ty.lanes().map_or(1, |lanes| lanes.count as usize)
}

/// The type of each lane of a value of this type.
pub fn lane_types(cx: &Context, ty: Type) -> Result<SmallVec<[Type; 4]>, Stop> {
    let spread = |(leaf, _): (Type, u64)| std::iter::repeat_n(leaf.scalar(), lane_count(leaf));
    Ok(leaves(cx, ty)?.into_iter().flat_map(spread).collect())
}

/// The lanes of the part of an aggregate at `path`.
pub fn field_lanes(cx: &Context, mut ty: Type, path: &[u32]) -> Result<Range<usize>, Stop> {
    let element = |ty, index: u32| cx.element(ty, index.into()).ok_or(Stop::Unsupported("an opaque type"));
    let mut start = 0;
    for &index in path {
        for earlier in 0..index {
            start += lane_types(cx, element(ty, earlier)?)?.len();
        }
        ty = element(ty, index)?;
    }
    Ok(start..start + lane_types(cx, ty)?.len())
}

/// The bytes that hold a scalar or vector, in the order of their addresses. `padding` makes the
/// bits that fill the last one.
pub fn to_bytes(cx: &Context, lanes: &[Lane], padding: impl Fn(u32) -> Lane) -> SmallVec<[Lane; 8]> {
    let mut ordered = SmallVec::<[Lane; 2]>::from_slice(lanes);
    reverse_if_big_endian(cx, &mut ordered);
    let spare = lanes.iter().map(|lane| lane.width()).sum::<u32>().wrapping_neg() % 8;
    ordered.extend((spare > 0).then(|| padding(spare)));
    let mut bytes: SmallVec<_> = repack(&ordered, 8).collect();
    reverse_if_big_endian(cx, &mut bytes);
    bytes
}

/// A scalar or vector of type `ty` with the bits of `parts`, as a `bitcast` or a load gives it.
pub fn reinterpret(cx: &Context, parts: &mut [Lane], ty: Type) -> Result<Datum, Stop> {
    reverse_if_big_endian(cx, parts);
    let mut lanes: Datum = repack(parts, lane_width(cx, ty)?).take(lane_count(ty)).collect();
    reverse_if_big_endian(cx, &mut lanes);
    if ty.address_space().is_some() {
        lanes.iter_mut().for_each(|lane| *lane = lane.as_pointer());
    }
    Ok(lanes)
}

fn reverse_if_big_endian(cx: &Context, lanes: &mut [Lane]) {
    if cx.layout.big_endian {
        lanes.reverse();
    }
}
