//! The parts that the accesses of a slot cut it into, and the scalars that an access consists of.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::contents;
use crate::edit::{Place, is_convertible};
use crate::ir::{Context, Type, Value, Work};

/// The most scalars in an aggregate that is loaded or stored as one. Each takes an instruction at every such
/// access.
pub const MAX_LEAVES: usize = 2 * Work::FEW;

pub struct Part {
    pub bytes: Range<u64>,
    ty: Option<Type>,
    pub is_read: bool,
    /// Whether one load reads both it and other parts.
    pub is_rejoined: bool,
    /// Whether it is accessed both as a pointer and as a number.
    pub is_punned: bool,
    /// Whether it is accessed as a float or vector, which no one cast makes a pointer of.
    is_float: bool,
    pub slot: Option<Value>,
}

/// A scalar or vector inside a type.
pub struct Leaf {
    pub offset: u64,
    pub size: u64,
    pub ty: Type,
    pub path: Vec<u32>,
}

impl Part {
    pub fn ty(&self) -> Type {
        self.ty.expect("some access gave each part its type")
    }

    pub fn place(&self) -> Option<Place> {
        Some(Place { pointer: self.slot?, offset: 0, align: 1, inbounds: true })
    }

    /// Whether a load or store of its type moves all the bits of its bytes.
    pub fn is_copyable(&self, cx: &Context) -> bool {
        cx.bit_size(self.ty()).is_some_and(|bits| bits % 8 == 0)
    }

    /// Chooses a type that holds values of `ty` too without loss: a pointer for its provenance, and
    /// the finest lanes since poison spreads through a lane.
    pub fn accommodate(&mut self, cx: &Context, ty: Type) -> Option<()> {
        let old = *self.ty.get_or_insert(ty);
        let lanes = |ty: Type| ty.lanes().map_or(1, |lanes| lanes.count);
        let (coarse, fine) =
            if (lanes(ty), ty.is_ptr()) > (lanes(old), old.is_ptr()) { (old, ty) } else { (ty, old) };
        self.ty = Some(fine);
        self.is_punned |= fine.is_ptr() != coarse.is_ptr();
        let is_number = |ty: Type| ty.float().is_some() || ty.is_vector();
        let is_lossless = is_convertible(cx, coarse, fine) && lanes(fine) % lanes(coarse) == 0;
        self.is_float |= is_number(ty);
        (is_lossless && !(self.is_float && fine.is_ptr())).then_some(())
    }
}

/// The runs of bytes that some scalar covers, and none starts or ends in.
pub fn cut(scalars: &[(Range<u64>, Type, bool)]) -> Vec<Part> {
    let mut ends: Vec<(u64, i32)> =
        scalars.iter().flat_map(|(bytes, ..)| [(bytes.start, 1), (bytes.end, -1)]).collect();
    ends.sort_unstable();
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (end, change) in ends {
        if depth > 0 && end > start {
            parts.push(Part {
                bytes: start..end,
                ty: None,
                is_read: false,
                is_rejoined: false,
                is_punned: false,
                is_float: false,
                slot: None,
            });
        }
        (depth, start) = (depth + change, end);
    }
    parts
}

/// The indices of the parts inside `bytes`, unless one is only partly so.
pub fn within(parts: &[Part], bytes: &Range<u64>) -> Option<Range<usize>> {
    let first = parts.partition_point(|part| part.bytes.end <= bytes.start);
    let last = parts.partition_point(|part| part.bytes.start < bytes.end).max(first);
    let is_clean =
        first == last || parts[first].bytes.start >= bytes.start && parts[last - 1].bytes.end <= bytes.end;
    is_clean.then_some(first..last)
}

pub fn leaves(cx: &Context, ty: Type) -> Option<SmallVec<[Leaf; 1]>> {
    let mut leaves = SmallVec::new();
    let mut pending = SmallVec::<[_; 1]>::from_buf([(0, ty, Vec::new())]);
    for _ in 0..4 * MAX_LEAVES {
        let Some((offset, ty, path)) = pending.pop() else { break };
        if !ty.is_aggregate() {
            leaves.push(Leaf { offset, size: cx.store_size(ty)?, ty, path });
            continue;
        }
        for (index, (at, element)) in contents::elements(cx, ty)?.into_iter().enumerate().rev() {
            pending.push((offset + at, element, [&path[..], &[index as u32]].concat()));
        }
    }
    (pending.is_empty() && (1..=MAX_LEAVES).contains(&leaves.len())).then_some(leaves)
}

pub fn parts_of<'a>(parts: &'a [Part], start: u64, leaf: &Leaf) -> &'a [Part] {
    let first = start + leaf.offset;
    &parts[within(parts, &(first..first + leaf.size)).expect("every scalar cuts at its ends")]
}
