//! Drawing numbers and pointers, most of them near an edge or near one that was drawn before.

use super::{ROOMY, Usage, World};
use crate::ir::{Int, Type};
use crate::proof::interpret::promise::Promise;
use crate::proof::interpret::value::{lane_types, lane_width};
use crate::proof::interpret::{Datum, Lane, Object, Provenance, Stop};
use crate::semantics::Format;

/// From this many objects on, new pointers lead to old objects. A walk along a list would make them without
/// end, and each event looks at all.
const MAX_OBJECTS: usize = 96;

impl World<'_> {
    pub(super) fn chance(&self, percent: u8) -> bool {
        self.below(100) < percent.into()
    }

    fn below(&self, bound: usize) -> usize {
        self.made.borrow_mut().rng.usize(..bound)
    }

    fn one_of<T: Copy>(&self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| items[self.below(items.len())])
    }

    pub(super) fn size_for(&self, promise: &Promise) -> u64 {
        let tight = self.chance(self.bias.tight);
        let size = if tight { self.one_of(&[0, 1, 2, 4, 8, 12, 16, 32]).unwrap_or(0) } else { ROOMY };
        size.max(promise.dereferenceable).max(promise.dereferenceable_or_null)
    }

    /// A value that is likely to keep `promise`.
    pub(super) fn draw(&self, ty: Type, promise: &Promise) -> Result<Datum, Stop> {
        let draw_lane = |ty: Type| {
            let width = lane_width(self.cx, ty)?;
            if !promise.needs_definite() && self.chance(self.bias.poison) {
                return Ok(Lane::poison(width));
            }
            if !promise.needs_definite() && self.chance(self.bias.undef) {
                return Ok(Lane::undef(width));
            }
            if ty.is_ptr() {
                return self.draw_pointer(width, promise);
            }
            let format = ty.float().and_then(Format::of);
            let number = || format.map_or_else(|| self.draw_integer(width), |format| self.draw_float(format));
            let admitted = std::iter::repeat_with(number).take(6).find(|&bits| promise.admits(ty, bits));
            let bound = || self.one_of(promise.ranges.first()?).map(|(low, _)| low.zext(width));
            Ok(Lane::new(admitted.or_else(bound).unwrap_or_else(number)))
        };
        lane_types(self.cx, ty)?.into_iter().map(draw_lane).collect()
    }

    fn draw_integer(&self, width: u32) -> Int {
        let number = |value: usize| Int::new(width, value as u128);
        let nearby = |value: Int| value.sext(width) + number([1, 1, 1, 0, 2][self.below(5)]) - number(1);
        let random = Int::new(width, self.made.borrow_mut().rng.u128(..));
        let earlier = || {
            let index = self.below(usize::MAX);
            let integers = &self.made.borrow().integers;
            integers.get(index % integers.len().max(1)).copied()
        };
        let value = match self.below(12) {
            _ if width == 1 => random,
            _ if self.chance(self.bias.zero) => number(0),
            _ if self.chance(25) => self.one_of(&self.hints.integers).map_or(random, nearby),
            _ if self.chance(self.bias.small) => number(self.below(9)),
            0..2 => nearby(number(0)),
            2..5 => nearby([Int::signed_min(width), Int::all_ones(width)][self.below(2)]),
            5 => nearby(number(1) << self.below(width as usize) as u32),
            6 => number(self.below(width as usize + 1)),
            7 => earlier().map_or(random, nearby),
            8 => earlier().map_or(random, |value| nearby(-value)),
            9 => random.ashr(self.below(width as usize) as u32),
            _ => random,
        };
        self.made.borrow_mut().integers.push(value);
        value
    }

    fn draw_float(&self, format: Format) -> Int {
        let width = format.width();
        let exactly = |value: f64| format.exactly(value).unwrap_or(Int::zero(width));
        let one = Int::one(width);
        let magnitude = match self.below(12) {
            _ if self.chance(self.bias.small) => exactly(self.below(6) as f64),
            0..2 => Int::zero(width),
            2 => format.infinity(),
            3 => format.nan() | Int::new(width, self.below(4) as u128),
            4 => {
                [one, format.least_normal(), format.infinity() - one, format.infinity() | one][self.below(4)]
            }
            5..7 => exactly(self.below(64) as f64 / 8.0),
            7 => exactly(2f64.powi(self.below(66) as i32)),
            8..10 => {
                self.one_of(&self.hints.floats).filter(|hint| hint.width() == width).unwrap_or(exactly(1.0))
            }
            _ => Int::new(width, self.made.borrow_mut().rng.u128(..)),
        };
        let bits = if self.chance(40) { magnitude ^ Int::signed_min(width) } else { magnitude };
        if format.is_canonical(bits) { bits } else { exactly(1.5) }
    }

    fn draw_pointer(&self, width: u32, promise: &Promise) -> Result<Lane, Stop> {
        if !promise.nonnull && promise.dereferenceable == 0 && self.chance(self.bias.null) {
            return Ok(Lane::new(Int::zero(width)).as_pointer());
        }
        let crowded = self.object_count() as usize >= MAX_OBJECTS;
        if let Some(old) = self.old_pointer(width)
            && (crowded || self.chance(self.bias.alias))
        {
            let step =
                if self.chance(70) { 0 } else { self.one_of(&[1, 2, 4, 4, 8, 8, 16, -4, -8]).unwrap_or(0) };
            let bits = old.bits + Int::from_signed(width, step);
            let dangling = promise.dereferenceable == 0;
            let provenance =
                if dangling && self.chance(self.bias.tight / 2) { Provenance::None } else { old.provenance };
            return Ok(Lane::pointer(bits, provenance));
        }
        let size = self.size_for(promise).min(((1u128 << (width - 1)) >> 7).min(1 << 40) as u64);
        let align = promise.align.max(if self.chance(self.bias.tight) { 1 << self.below(4) } else { 16 });
        // Real code also reads before the place that a pointer points to.
        let lead = if size >= ROOMY { 256.max(align) } else { 0 };
        let mut pointer = self.allocate(self.arbitrary_object(lead + size), align, width)?;
        pointer.bits = pointer.bits + Int::new(width, lead.into());
        self.made.borrow_mut().pointers.push(pointer);
        Ok(pointer)
    }

    /// A pointer that was drawn before, or the address of a variable.
    fn old_pointer(&self, width: u32) -> Option<Lane> {
        let (index, prefer_variable) = (self.below(usize::MAX), self.chance(30));
        let made = self.made.borrow();
        let is_variable = |(_, object): &(u32, &Object)| {
            let escapes = object.name.as_ref().is_some_and(|name| self.usage(name).contains(Usage::ESCAPES));
            escapes && !object.steady && !object.constant
        };
        let variables = (0..).zip(&made.objects).filter(is_variable);
        let variable = variables.clone().nth(index % variables.count().max(1)).and_then(|(index, object)| {
            let address = Int::new(width, object.address);
            (address.unsigned() == object.address).then(|| Lane::pointer(address, Provenance::Outer(index)))
        });
        let drawn = made.pointers.get(index % made.pointers.len().max(1)).copied();
        let drawn = drawn.filter(|pointer| pointer.width() == width);
        if prefer_variable { variable.or(drawn) } else { drawn.or(variable) }
    }
}
