//! Alias analysis: whether an instruction may read or write some bytes.
//!
//! Two accesses are apart if they are at different offsets from one base, in different objects, or
//! tagged so. A local object is also out of reach of calls and loaded pointers until it is captured.

mod identity;
mod origin;
mod tags;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

pub use self::identity::are_distinct;
use self::origin::Escapes;
pub use self::origin::Origin;
use self::tags::{TagTable, Tags};
use super::address::{self, Address, Base};
use super::dominators::Dominators;
use super::effects;
use super::transfer::Transfer;
use crate::ir::{Block, Context, Function, GlobalKind, Op, Promises, Touch, Value};

/// What every question about memory needs.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub func: &'a Function,
    pub cx: &'a Context,
    pub dom: &'a Dominators,
}

/// The bytes that an instruction accesses through one pointer.
#[derive(Clone, Debug)]
pub struct Location {
    pub address: Address,
    /// `None` for any part of the object, before the address or after.
    pub size: Option<u64>,
    pub origin: Origin,
    /// The instruction that accesses them.
    pub inst: Value,
    tags: Tags,
}

impl Location {
    pub fn new(func: &Function, cx: &Context, inst: Value, pointer: Value, size: Option<u64>) -> Location {
        let address = Address::of(func, cx, pointer);
        Location {
            origin: Origin::of(func, cx, address.base),
            address,
            size,
            inst,
            tags: Tags::of(&func[inst]),
        }
    }

    /// That of a load or a store.
    pub fn of(func: &Function, cx: &Context, access: Value) -> Option<Location> {
        let (pointer, ty) = address::accessed(func, access)?;
        Some(Location::new(func, cx, access, pointer, cx.store_size(ty)))
    }

    /// All memory, even that which the module cannot reach.
    pub fn anywhere(inst: Value) -> Location {
        let address = Address { base: Base::Value(inst), offset: 0, terms: SmallVec::new(), width: 64 };
        Location { address, size: None, origin: Origin::Unknown, inst, tags: Tags::default() }
    }

    /// The same bytes, as the values at the end of `from` name them on the way into `join`.
    pub fn across_edge(&self, View { func, cx, dom }: View, from: Block, join: Block) -> Option<Location> {
        let is_above = |value| func.block_of(value).is_none_or(|home| dom.strictly_dominates(home, join));
        if !self.address.terms.iter().all(|&(index, _)| is_above(index)) {
            return None;
        }
        let mut location = match self.address.base {
            Base::Value(base) if !is_above(base) => {
                let is_own = func[base].op == Op::Phi && func.block_of(base) == Some(join);
                self.rebased(func, cx, is_own.then(|| func.incoming(base, from))??)
            }
            _ => self.clone(),
        };
        if dom.rank(from) >= dom.rank(join) {
            location.tags = self.tags.without_scopes();
        }
        Some(location)
    }

    /// The bytes that the access would touch if its base were `pointer`.
    pub fn rebased(&self, func: &Function, cx: &Context, pointer: Value) -> Location {
        let mut address = Address::of(func, cx, pointer);
        address.advance(self.address.offset);
        address.terms.extend(self.address.terms.iter().copied());
        address.terms.sort_unstable();
        Location { origin: Origin::of(func, cx, address.base), address, ..*self }
    }

    /// The same bytes, for an access that the metadata does not speak of.
    pub fn untagged(self) -> Location {
        Location { tags: Tags::default(), ..self }
    }

    /// Where `inner` starts in this location, if all of it is inside.
    pub fn position_of(&self, inner: &Location) -> Option<u64> {
        inner.position_in(&self.address, self.size?)
    }

    /// Where it starts in the `size` bytes from `address` on, if all of it is inside.
    pub fn position_in(&self, address: &Address, size: u64) -> Option<u64> {
        let start = u64::try_from(self.address.distance_from(address)?).ok()?;
        (start.checked_add(self.size?)? <= size).then_some(start)
    }

    /// Whether nothing changes these bytes while the function runs.
    pub fn is_constant(&self, func: &Function, cx: &Context) -> bool {
        match self.origin {
            Origin::Global(global) => {
                matches!(&cx.globals[global].kind, GlobalKind::Variable(variable) if variable.constant)
            }
            Origin::Local(object) => address::param_attributes(func, cx, object)
                .is_some_and(|attributes| attributes.has("noalias") && attributes.has("readonly")),
            _ => false,
        }
    }
}

/// How far apart in time two accesses may be.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Trips {
    /// No cycle is closed between them: a value is the same at both.
    Same,
    /// They may be in different trips round a cycle, which this block strictly dominates.
    Below(Block),
}

/// All that an instruction may do to memory.
#[derive(Default)]
struct Footprint {
    /// What it does to all memory but local objects that are not captured.
    shared: Touch,
    hidden: Touch,
    /// Whether it reaches those objects too.
    rewinds: bool,
    places: SmallVec<[(Location, Touch); 1]>,
    tags: Tags,
}

impl Footprint {
    fn of(func: &Function, cx: &Context, inst: Value) -> Footprint {
        let data = &func[inst];
        let mut footprint = Footprint { tags: Tags::of(data), ..Footprint::default() };
        match data.op {
            Op::Load | Op::Store => {
                let touch = if data.op == Op::Load { Touch::READ } else { Touch::WRITE };
                footprint.places.extend(Location::of(func, cx, inst).map(|location| (location, touch)));
                if data.access().is_some_and(|access| access.is_ordered()) {
                    (footprint.shared, footprint.tags) = (Touch::ACCESS, Tags::default());
                }
            }
            Op::Call | Op::Invoke | Op::CallBr => footprint.add_call(func, cx, inst),
            _ => (footprint.shared, footprint.tags) = (effects::touch(func, cx, inst), Tags::default()),
        }
        footprint
    }

    fn add_call(&mut self, func: &Function, cx: &Context, call: Value) {
        let behavior = effects::behavior(func, cx, call);
        let size = Transfer::of(func, cx, call).and_then(|transfer| transfer.size);
        (self.shared, self.hidden) = (behavior.other, behavior.hidden);
        self.rewinds = behavior.promises.contains(Promises::REWINDS);
        for (index, &argument) in func.arguments(call).iter().enumerate() {
            if func[argument].ty.address_space().is_none() {
                continue;
            }
            let touch = effects::argument_touch(func, &behavior, call, index);
            let access = touch & Touch::ACCESS;
            if func[argument].ty.is_vector() {
                self.shared |= access;
            } else if !(access.is_empty() || touch.contains(Touch::CAPTURE) && self.shared.contains(access)) {
                self.places.push((Location::new(func, cx, call, argument, size), access));
            }
        }
    }
}

/// Its answers stay right while instructions are removed or replaced by equal values, and no edge changes.
#[derive(Default)]
pub struct Aliases {
    /// One more than the index of each instruction's footprint, once that is computed.
    numbers: SecondaryMap<Value, u32>,
    footprints: Vec<Footprint>,
    objects: Objects,
}

#[derive(Default)]
struct Objects {
    escapes: Escapes,
    tags: TagTable,
}

impl Aliases {
    /// Which of the `wanted` things `inst` may do to `location`.
    pub fn touch(
        &mut self,
        view: View,
        inst: Value,
        location: &Location,
        trips: Trips,
        wanted: Touch,
    ) -> Touch {
        if location.origin == Origin::Local(inst) {
            return wanted;
        }
        if self.footprints.is_empty() {
            self.numbers.resize(view.func.value_bound());
            self.footprints.reserve(view.func.value_bound() / 8);
        }
        if self.numbers[inst] == 0 {
            self.footprints.push(Footprint::of(view.func, view.cx, inst));
            self.numbers[inst] = self.footprints.len() as u32;
        }
        let footprint = &self.footprints[self.numbers[inst] as usize - 1];
        if footprint.rewinds {
            return wanted;
        }
        let hidden = if location.origin == Origin::Unknown { footprint.hidden } else { Touch::empty() };
        let mut touch = (footprint.shared | hidden) & wanted;
        if !touch.is_empty() {
            let is_private = matches!(location.origin, Origin::Local(object)
                if !self.objects.escapes.of(view, object).is_captured_by(view, inst));
            if is_private || self.objects.tags_differ(view.cx, footprint.tags, location.tags, trips) {
                touch = Touch::empty();
            }
        }
        for (place, access) in &footprint.places {
            if !touch.contains(*access & wanted) && self.objects.may_alias(view, place, location, trips) {
                touch |= *access & wanted;
            }
        }
        touch
    }

    pub fn may_write(&mut self, view: View, inst: Value, location: &Location, trips: Trips) -> bool {
        !self.touch(view, inst, location, trips, Touch::WRITE).is_empty()
    }

    pub fn may_read(&mut self, view: View, inst: Value, location: &Location, trips: Trips) -> bool {
        !self.touch(view, inst, location, trips, Touch::READ).is_empty()
    }

    pub fn may_alias(&mut self, view: View, a: &Location, b: &Location, trips: Trips) -> bool {
        self.objects.may_alias(view, a, b, trips)
    }

    /// Forgets all that was found of the function's code.
    pub fn reset(&mut self) {
        self.numbers.clear();
        self.footprints.clear();
        self.objects.escapes = Escapes::default();
    }

    /// Must follow a change of the pointers that `inst` uses.
    pub fn forget(&mut self, inst: Value) {
        self.numbers[inst] = 0;
        self.objects.escapes.clear();
    }
}

impl Objects {
    fn may_alias(&mut self, view: View, a: &Location, b: &Location, trips: Trips) -> bool {
        if let Some(overlap) = overlap(view, a, b, trips) {
            return overlap;
        }
        !(self.objects_differ(view, a, b) || self.tags_differ(view.cx, a.tags, b.tags, trips))
    }

    fn objects_differ(&mut self, view: View, a: &Location, b: &Location) -> bool {
        use Origin::*;
        let (object, other) = match (a.origin, b.origin) {
            (Local(_) | Global(_), Local(_) | Global(_)) => return a.origin != b.origin,
            (Local(object), _) => (object, b),
            (_, Local(object)) => (object, a),
            _ => return false,
        };
        match other.origin {
            Param => true,
            Foreign | Merged => {
                let escape = self.escapes.of(view, object);
                !(escape.is_captured_by(view, other.inst) || other.origin == Merged && escape.merged)
            }
            _ => false,
        }
    }

    /// A scope that is declared inside a loop holds within one trip only.
    fn tags_differ(&mut self, cx: &Context, a: Tags, b: Tags, trips: Trips) -> bool {
        self.tags.types_differ(cx, a, b) || trips == Trips::Same && self.tags.scopes_differ(cx, a, b)
    }
}

/// Whether two locations with one base share a byte, if their offsets decide that.
fn overlap(View { func, dom, .. }: View, a: &Location, b: &Location, trips: Trips) -> Option<bool> {
    let is_stable = |value: Value| match (trips, func.block_of(value)) {
        (Trips::Below(top), Some(home)) => dom.dominates(home, top),
        (Trips::Below(_), None) => matches!(func[value].op, Op::Param(_) | Op::Constant(_)),
        (Trips::Same, _) => true,
    };
    let (x, y) = (&a.address, &b.address);
    if x.base != y.base || matches!(x.base, Base::Value(base) if !is_stable(base)) {
        return None;
    }
    let (a_size, b_size) = (a.size?, b.size?);
    let cancel = x.terms == y.terms && x.terms.iter().all(|&(index, _)| is_stable(index));
    // Addresses wrap, so of the strides only their common power of two counts.
    let strides =
        x.terms.iter().chain(&y.terms).filter(|_| !cancel).fold(0, |all, &(_, stride)| all | stride);
    let period = 1u128 << strides.trailing_zeros().min(x.width);
    let ahead = y.offset.wrapping_sub(x.offset) as u128 & (period - 1);
    let is_apart = ahead >= a_size.into() && period - ahead >= b_size.into();
    if is_apart { Some(false) } else { cancel.then_some(true) }
}
