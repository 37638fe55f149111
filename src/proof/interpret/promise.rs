//! What attributes and metadata promise of a value, and what becomes of one that breaks it.

use smallvec::SmallVec;

use super::value::lane_types;
use super::{Lane, Machine, Side, Stop};
use crate::ir::{Attribute, Context, Float, FloatClasses, Int, Metadata, Type, ValueData};
use crate::semantics::{Class, Format, classify};

#[derive(Clone, Default, Debug)]
pub struct Promise {
    pub noundef: bool,
    pub nonnull: bool,
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// Each is a union of wrapping, half-open ranges, and the value is in all of them.
    pub ranges: Vec<SmallVec<[(Int, Int); 1]>>,
    /// The classes of floats that it is not in, as a mask of `llvm.is.fpclass`.
    pub excluded: u16,
}

/// The bit of this float's class in a mask of `llvm.is.fpclass`.
pub fn class_bit(ty: Type, bits: Int) -> Option<u16> {
    // A pair of doubles has the class and the sign of its first, which is in the low bits.
    let (float, bits) = match ty.float()? {
        Float::DoubleDouble => (Float::Double, bits.zext(64)),
        float => (float, bits),
    };
    let rank = match classify(float, bits) {
        Class::Nan => {
            let quiet = Format::of(float)?.nan();
            return Some(if bits & quiet == quiet { 2 } else { 1 });
        }
        Class::Zero => 0,
        Class::Subnormal => 1,
        Class::Normal => 2,
        Class::Infinite => 3,
    };
    Some(if bits.is_negative() { 0x20 >> rank } else { 0x40 << rank })
}

impl Promise {
    pub fn of_attributes<'a>(attributes: impl IntoIterator<Item = &'a Attribute>) -> Promise {
        let mut promise = Promise::default();
        for attribute in attributes {
            promise.add(attribute);
        }
        promise
    }

    fn add(&mut self, attribute: &Attribute) {
        match (attribute, attribute.keyword()) {
            (_, "noundef") => self.noundef = true,
            (_, "nonnull") => self.nonnull = true,
            (&Attribute::Align(align), _) => self.align = self.align.max(align),
            (&Attribute::Dereferenceable(size), _) => self.dereferenceable = self.dereferenceable.max(size),
            (&Attribute::Range(low, high), _) => self.ranges.push([(low, high)].into()),
            (Attribute::Applied(_, size), "dereferenceable_or_null") => {
                self.dereferenceable_or_null = size.trim().parse().unwrap_or(0);
            }
            (Attribute::Applied(_, classes), "nofpclass") => {
                self.excluded |= FloatClasses::from_names(classes).map_or(0, |classes| classes.0);
            }
            _ => {}
        }
    }

    /// Adds what the metadata of a load or call says.
    pub fn with_metadata(mut self, cx: &Context, inst: &ValueData) -> Promise {
        for attachment in inst.attachments() {
            let members = || cx.tuple(&attachment.node).unwrap_or_default().iter();
            let numbers =
                || members().filter_map(|node| if let Metadata::Int(n) = node { Some(*n) } else { None });
            let number = || numbers().next().map_or(0, |number| number.unsigned() as u64);
            match attachment.kind.as_str() {
                "noundef" => self.noundef = true,
                "nonnull" => self.nonnull = true,
                "align" => self.align = self.align.max(number()),
                "dereferenceable" => self.dereferenceable = self.dereferenceable.max(number()),
                "dereferenceable_or_null" => self.dereferenceable_or_null = number(),
                "nofpclass" => self.excluded |= number() as u16,
                "range" => self.ranges.push(numbers().step_by(2).zip(numbers().skip(1).step_by(2)).collect()),
                _ => {}
            }
        }
        self
    }

    /// Whether undef or poison is undefined behaviour.
    pub fn needs_definite(&self) -> bool {
        self.noundef || self.dereferenceable > 0 || self.dereferenceable_or_null > 0
    }

    /// Whether these bits of a scalar of type `ty` keep the promises that would make them poison.
    pub fn admits(&self, ty: Type, bits: Int) -> bool {
        let holds = |&(low, high): &(Int, Int)| low.width() != bits.width() || bits - low < high - low;
        !(self.nonnull && bits.is_zero())
            && (self.align <= 1 || bits.unsigned().is_multiple_of(self.align.into()))
            && self.ranges.iter().all(|ranges| ranges.is_empty() || ranges.iter().any(holds))
            && (self.excluded == 0 || class_bit(ty, bits).is_none_or(|class| class & self.excluded == 0))
    }

    fn limits_bits(&self) -> bool {
        self.nonnull || self.align > 1 || !self.ranges.is_empty() || self.excluded != 0
    }
}

impl Machine<'_> {
    /// Makes poison of the lanes that break `promise`, or finds undefined behaviour.
    pub(super) fn hold_to(&self, promise: &Promise, ty: Type, lanes: &mut [Lane]) -> Result<(), Stop> {
        if promise.limits_bits() {
            for (lane, ty) in lanes.iter_mut().zip(lane_types(self.cx(), ty)?) {
                let might_break = self.side == Side::Source && lane.has_undef();
                *lane = lane.poisoned_if(might_break || !promise.admits(ty, lane.bits));
            }
        }
        if promise.needs_definite() && lanes.iter().any(|lane| lane.defined().is_none()) {
            return Err(Stop::Undefined("undef or poison where `noundef` or `dereferenceable` is promised"));
        }
        if let &mut [pointer] = lanes {
            let unless_null = if pointer.bits.is_zero() { 0 } else { promise.dereferenceable_or_null };
            let size = promise.dereferenceable.max(unless_null);
            if size > 0 && self.locate(pointer, size).is_err() {
                return Err(Stop::Undefined("a pointer is not as `dereferenceable` as promised"));
            }
        }
        Ok(())
    }
}
