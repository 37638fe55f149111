//! One input: the arguments, the memory that they lead to, and what unknown functions return.
//!
//! Nothing is made until a run asks for it, at the type that it asks for, which is how a function
//! that follows pointers gets pointers. Once made it stays, so every run sees the same world.

mod bias;
mod draw;

use std::cell::{Cell, Ref, RefCell};
use std::hash::{BuildHasher, Hash};

use fastrand::Rng;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::memory::{Image, Object};
use super::promise::Promise;
use super::value::{lane_width, leaves, to_bytes};
use super::{Background, Datum, Fate, Lane, Provenance, Stop};
use crate::ir::{Attribute, Attributes, Context, GlobalData, GlobalKind, Int, Linkage, Text, Type};
use bias::Bias;
pub use bias::Hints;

/// The size of an object that is meant to be large enough for a usual struct or a small index. Bytes cost
/// nothing until they are touched.
const ROOMY: u64 = 1 << 13;

/// The size of an object that is known by its address alone: that of a page on most targets.
pub const PAGE: u64 = 1 << 12;

/// A well-mixed hash that is the same on every run.
pub fn mix(parts: impl Hash) -> u64 {
    Rng::with_seed(FxBuildHasher.hash_one(parts)).u64(..)
}

bitflags::bitflags! {
    /// What a module may do with the address of a global, or a function with a pointer.
    #[derive(Clone, Copy)]
    pub struct Usage: u8 {
        const READ = 1;
        const WRITTEN = 2;
        const ESCAPES = 4;
        /// With another pointer than null.
        const COMPARED = 8;
        const RETURNED = 16;
    }
}

pub struct World<'a> {
    cx: &'a Context,
    hints: &'a Hints,
    usages: &'a FxHashMap<&'a str, Usage>,
    seed: u64,
    bias: Bias,
    /// How many events have passed in the current run.
    pub clock: Cell<u64>,
    made: RefCell<Made>,
}

struct Made {
    rng: Rng,
    objects: Vec<Object>,
    named: FxHashMap<Text, u32>,
    /// The first free address, for each width of pointer.
    frontiers: FxHashMap<u32, u128>,
    images: FxHashMap<u64, Image>,
    results: FxHashMap<(u64, Type), Datum>,
    integers: Vec<Int>,
    pointers: Vec<Lane>,
    /// What was made up for loads: the key of the background, the offset, the type and the value.
    loaded: Vec<(u64, u64, Type, Datum)>,
}

impl<'a> World<'a> {
    pub fn new(
        cx: &'a Context,
        hints: &'a Hints,
        usages: &'a FxHashMap<&'a str, Usage>,
        seed: u64,
    ) -> World<'a> {
        let mut rng = Rng::with_seed(seed);
        let bias = Bias::draw(&mut rng);
        let made = Made {
            rng,
            objects: Vec::new(),
            named: FxHashMap::default(),
            frontiers: FxHashMap::default(),
            images: FxHashMap::default(),
            results: FxHashMap::default(),
            integers: Vec::new(),
            pointers: Vec::new(),
            loaded: Vec::new(),
        };
        World { cx, hints, usages, seed, bias, clock: Cell::new(0), made: made.into() }
    }

    pub fn object_count(&self) -> u32 {
        self.made.borrow().objects.len() as u32
    }

    pub fn object(&self, index: u32) -> Ref<'_, Object> {
        Ref::map(self.made.borrow(), |made| &made.objects[index as usize])
    }

    /// What loads found in the object at `index` before anything changed it.
    pub fn initial_contents(&self, index: u32) -> Vec<(u64, Type, Datum)> {
        let made = self.made.borrow();
        let background = made.objects[index as usize].background;
        let found = made.loaded.iter().filter(|(key, ..)| Background::Arbitrary(*key) == background);
        found.map(|(_, offset, ty, value)| (*offset, *ty, value.clone())).collect()
    }

    /// A toss that depends on `key` alone.
    pub fn toss(&self, key: impl Hash, percent: u8) -> bool {
        mix((self.seed, key)) % 100 < percent.into()
    }

    /// Whether the call that `key` stands for ends in an unusual way.
    pub fn is_abrupt(&self, key: impl Hash) -> bool {
        self.toss(key, self.bias.abrupt)
    }

    /// An argument for a parameter with these attributes.
    pub fn argument(&self, ty: Type, attributes: &Attributes) -> Result<Datum, Stop> {
        let mut promise = Promise::of_attributes(attributes.iter());
        let has = |keyword| attributes.has(keyword);
        let pointee = attributes.iter().find_map(|attribute| match attribute {
            Attribute::Typed(_, pointee) => self.cx.alloc_size(*pointee),
            _ => None,
        });
        promise.dereferenceable = promise.dereferenceable.max(pointee.unwrap_or(0));
        let fate = if has("byval") || has("inalloca") || has("preallocated") || has("dead_on_return") {
            Fate::Lost
        } else if has("dead_on_unwind") {
            Fate::LostOnUnwind
        } else {
            Fate::Seen
        };
        let steady = has("readonly") || has("readnone");
        if ty.is_ptr() && (has("noalias") || fate != Fate::Seen) {
            let size = match pointee {
                Some(size) if has("byval") => size,
                _ => self.size_for(&promise),
            };
            let object = Object { private: true, steady, fate, ..self.arbitrary_object(size) };
            return Ok([self.allocate(object, promise.align.max(16), lane_width(self.cx, ty)?)?].into());
        }
        let value = self.draw(ty, &promise)?;
        if steady && let [Lane { provenance: Provenance::Outer(index), .. }] = value[..] {
            self.made.borrow_mut().objects[index as usize].steady = true;
        }
        Ok(value)
    }

    /// The result of the call that `key` stands for.
    pub fn result(&self, key: u64, ty: Type, promise: &Promise) -> Result<Datum, Stop> {
        self.remembered(key, ty, || self.draw(ty, promise))
    }

    /// The result of the call of an allocator that `key` stands for.
    pub fn allocation(
        &self,
        key: u64,
        ty: Type,
        promise: &Promise,
        size: Option<u64>,
        background: Option<Background>,
    ) -> Result<Datum, Stop> {
        self.remembered(key, ty, || {
            let width = lane_width(self.cx, ty)?;
            let may_fail = !promise.nonnull && promise.dereferenceable == 0;
            if may_fail && (self.chance(self.bias.null) || size.is_some_and(|size| size > 1 << 24)) {
                return Ok([Lane::new(Int::zero(width)).as_pointer()].into());
            }
            let mut object = self.arbitrary_object(size.unwrap_or_else(|| self.size_for(promise)));
            object.background = background.unwrap_or(object.background);
            let object = Object { private: true, fate: Fate::SeenIfReached, ..object };
            Ok([self.allocate(object, promise.align.max(16), width)?].into())
        })
    }

    /// The address of a global, which either module may be the first to ask for.
    pub fn global(&self, cx: &Context, data: &GlobalData) -> Result<Lane, Stop> {
        let width = lane_width(cx, data.ty)?;
        if data.linkage == Linkage::Optional && self.toss(&data.name, 25) {
            return Ok(Lane::new(Int::zero(width)).as_pointer());
        }
        self.named(&data.name, width, || {
            let GlobalKind::Variable(variable) = &data.kind else {
                let size = if matches!(data.kind, GlobalKind::Alias) { ROOMY } else { 1 };
                return (Object { steady: true, ..self.arbitrary_object(size) }, data.align.unwrap_or(16));
            };
            let size = cx.alloc_size(variable.content).filter(|&size| size > 0).unwrap_or(ROOMY);
            let mut object = Object { constant: variable.constant, ..self.arbitrary_object(size) };
            let known = variable.initializer.is_some()
                && data.linkage != Linkage::Interposable
                && !variable.externally_initialized;
            let usage = self.usage(&data.name);
            object.steady = known && !usage.contains(Usage::WRITTEN);
            if !usage.contains(Usage::READ) {
                (object.private, object.fate) = (true, Fate::Lost);
            }
            if known && (variable.constant || object.steady || self.bias.pristine) {
                object.background = Background::Initializer;
            }
            (object, data.align.unwrap_or(cx.abi_align(variable.content).unwrap_or(1).max(16)))
        })
    }

    /// The address of something that is known by its spelling alone.
    pub fn label(&self, spelling: &str, width: u32) -> Result<Lane, Stop> {
        self.named(spelling, width, || (Object { constant: true, ..Object::new(1, Background::Undef) }, 1))
    }

    /// The page of memory at `address`, unless that is where other objects are placed.
    pub fn page(&self, address: Int) -> Option<Provenance> {
        let (start, eighth) =
            (address.unsigned() & !u128::from(PAGE - 1), (1u128 << (address.width() - 1)) >> 2);
        if start < 4 * eighth && start + u128::from(PAGE) > eighth {
            return None;
        }
        let page = Object { address: start, ..self.arbitrary_object(PAGE) };
        let made = &mut *self.made.borrow_mut();
        let index = *made.named.entry(format!(" {start}").into()).or_insert_with(|| {
            made.objects.push(page);
            made.objects.len() as u32 - 1
        });
        Some(Provenance::Outer(index))
    }

    /// Makes up a value of type `ty` at this place of an arbitrary background, if it is still blank.
    pub fn prepare(&self, key: u64, offset: u64, ty: Type, promise: &Promise) -> Result<(), Stop> {
        for (leaf, within) in leaves(self.cx, ty)? {
            let start = offset + within;
            let end = start + self.cx.store_size(leaf).unwrap_or(0);
            let taken = |image: &Image| (start..end).any(|at| image.get(at).is_some());
            if self.made.borrow().images.get(&key).is_some_and(taken) {
                continue;
            }
            let value = self.draw(leaf, promise)?;
            let made = &mut *self.made.borrow_mut();
            let image = made.images.entry(key).or_default();
            for (at, byte) in (start..).zip(to_bytes(self.cx, &value, |width| Lane::new(Int::zero(width)))) {
                image.set(at, byte);
            }
            made.loaded.push((key, start, leaf, value));
        }
        Ok(())
    }

    /// A byte of an arbitrary background.
    pub fn byte(&self, key: u64, offset: u64) -> Lane {
        let made = &mut *self.made.borrow_mut();
        let image = made.images.entry(key).or_default();
        image.get(offset).unwrap_or_else(|| {
            let zero = made.rng.u8(..100) < self.bias.small;
            let byte = Lane::new(Int::new(8, if zero { 0 } else { made.rng.u128(..) }));
            image.set(offset, byte);
            byte
        })
    }

    fn remembered(
        &self,
        key: u64,
        ty: Type,
        make: impl FnOnce() -> Result<Datum, Stop>,
    ) -> Result<Datum, Stop> {
        if let Some(known) = self.made.borrow().results.get(&(key, ty)) {
            return Ok(known.clone());
        }
        let value = make()?;
        self.made.borrow_mut().results.insert((key, ty), value.clone());
        Ok(value)
    }

    fn named(&self, name: &str, width: u32, make: impl FnOnce() -> (Object, u64)) -> Result<Lane, Stop> {
        if let Some(&index) = self.made.borrow().named.get(name) {
            return Ok(Lane::pointer(Int::new(width, self.object(index).address), Provenance::Outer(index)));
        }
        let (object, align) = make();
        let index = self.object_count();
        let address = self.allocate(Object { name: Some(name.into()), ..object }, align, width)?;
        self.made.borrow_mut().named.insert(name.into(), index);
        Ok(address)
    }

    fn usage(&self, name: &str) -> Usage {
        self.usages.get(name).copied().unwrap_or(Usage::all())
    }

    fn arbitrary_object(&self, size: u64) -> Object {
        Object::new(size, Background::Arbitrary(mix(("object", self.object_count()))))
    }

    /// Places an object in the second eighth of the address space. Stack slots get the next quarter.
    fn allocate(&self, object: Object, align: u64, width: u32) -> Result<Lane, Stop> {
        let made = &mut *self.made.borrow_mut();
        let eighth = (1u128 << (width - 1)) >> 2;
        let frontier = made.frontiers.entry(width).or_insert(eighth);
        let (align, is_tight) = (u128::from(align.max(1)), self.toss(("skew", *frontier), self.bias.tight));
        // An object that is better aligned than it must be hides a wrong claim of alignment.
        let address = if is_tight {
            frontier.next_multiple_of(2 * align) + align
        } else {
            frontier.next_multiple_of(align)
        };
        let gap = if self.bias.packed { 0 } else { (eighth >> 10).min(1 << 16) };
        *frontier = address + u128::from(object.size.max(1)) + gap;
        if *frontier >= 2 * eighth {
            return Err(Stop::Exotic("more memory than its pointers can address"));
        }
        made.objects.push(Object { address, born: self.clock.get(), ..object });
        Ok(Lane::pointer(Int::new(width, address), Provenance::Outer(made.objects.len() as u32 - 1)))
    }
}
