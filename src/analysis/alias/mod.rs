//! Alias analysis: whether an instruction may read or write some bytes.
//!
//! Two accesses are apart if they are at different offsets from one base, in different objects, or
//! tagged so. A local object is also out of reach of calls and loaded pointers until it is captured.

mod escape;
mod identity;
mod location;
mod origin;
mod tags;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use self::escape::Escapes;
pub use self::identity::are_distinct;
pub use self::location::Location;
pub use self::origin::Origin;
use self::tags::{TagTable, Tags};
use super::address::Base;
use super::effects;
use super::transfer::Transfer;
use super::view::View;
use crate::ir::{Block, Bookmark, Context, Edit, Function, Op, Restrictions, Touch, Value, Work};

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
        self.rewinds = behavior.restrictions.contains(Restrictions::REWINDS);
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

/// How many users of a changed address are followed before all footprints are given up instead. It is done
/// for each edit, and each user is compared with all before it.
const MAX_DEPENDANTS: usize = 2 * Work::NEAR;

#[derive(Default)]
pub struct Aliases {
    bookmark: Bookmark,
    /// One more than the index of each instruction's footprint, once that is computed.
    numbers: SecondaryMap<Value, u32>,
    footprints: Vec<Footprint>,
    /// So many of the first footprints are outdated.
    outdated: u32,
    objects: Objects,
    /// In checking mode, the same analysis without a memory of earlier revisions, and its revision.
    witness: Option<Box<(Aliases, u64)>>,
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
        self.ask(view, |aliases| aliases.find_touch(view, inst, location, trips, wanted))
    }

    fn find_touch(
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
        if self.numbers[inst] <= self.outdated {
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
        let overlap = |aliases: &mut Aliases| {
            if aliases.objects.may_alias(view, a, b, trips) { Touch::ACCESS } else { Touch::empty() }
        };
        !self.ask(view, overlap).is_empty()
    }

    /// Forgets all that was found of the function's code.
    pub(super) fn reset(&mut self) {
        self.numbers.clear();
        self.footprints.clear();
        self.outdated = 0;
        self.objects.escapes = Escapes::default();
    }

    /// A cached answer may allow more than a fresh one, and never less.
    #[inline]
    fn ask(&mut self, view: View, question: impl Fn(&mut Aliases) -> Touch) -> Touch {
        self.catch_up(view);
        view.func.work().spend(Work::QUERY);
        let cached = question(self);
        if view.func.is_checked() {
            view.func.work().waive(|| self.check(view, cached, &question));
        }
        cached
    }

    #[cold]
    fn check(&mut self, view: View, cached: Touch, question: &dyn Fn(&mut Aliases) -> Touch) {
        assert!(view.dom.is_current(view.func), "aliases were asked of an outdated dominator tree");
        let (witness, revision) = &mut **self.witness.get_or_insert_default();
        if std::mem::replace(revision, view.func.revision()) != view.func.revision() {
            witness.reset();
        }
        let fresh = question(witness);
        assert!(cached.contains(fresh), "a stale alias: {cached:?} is cached, but {fresh:?} is found afresh");
    }

    #[inline]
    fn catch_up(&mut self, view: View) {
        let Some(edits) = view.func.catch_up(&mut self.bookmark) else { return self.reset() };
        for &edit in edits {
            if let Edit::Changed(inst) | Edit::Placed(inst) = edit {
                self.forget_footprints(view.func, inst);
                self.objects.escapes.follow_change(view, inst);
            }
        }
    }

    /// Those of `changed`, and of the accesses whose addresses are computed from it.
    fn forget_footprints(&mut self, func: &Function, changed: Value) {
        if self.outdated as usize == self.footprints.len() {
            return;
        }
        let (mut reached, mut next) = (SmallVec::<[Value; 16]>::from_slice(&[changed]), 0);
        while let Some(&value) = reached.get(next) {
            next += 1;
            self.numbers[value] = 0;
            let is_pointer = func[value].ty.address_space().is_some();
            let passes_on = value == changed || func[value].op.is_pure() || func[value].op == Op::Phi;
            if !passes_on || !is_pointer && func[value].op != Op::Add {
                continue;
            }
            for user in func.users(value).filter(|&user| is_pointer || matches!(func[user].op, Op::Gep(_))) {
                if reached.len() == MAX_DEPENDANTS {
                    self.outdated = self.footprints.len() as u32;
                    return;
                } else if !reached.contains(&user) {
                    reached.push(user);
                }
            }
        }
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
        if cancel { 0 } else { x.terms.iter().chain(&y.terms).fold(0, |all, &(_, stride)| all | stride) };
    let period = 1u128 << strides.trailing_zeros().min(x.width);
    let ahead = y.offset.wrapping_sub(x.offset) as u128 & (period - 1);
    let is_apart = ahead >= a_size.into() && period - ahead >= b_size.into();
    if is_apart { Some(false) } else { cancel.then_some(true) }
}
