//! The memory state of a load: the last write that may have changed its bytes.
//!
//! A state dominates its load, and no path from it to the load changes those bytes. So two loads of
//! one address and size with one state read the same, if the first dominates the second.
//!
//! The search climbs the dominator tree, and passes a join if nothing between the join and its
//! immediate dominator clobbers. It stops at an earlier load of the same pointer and takes over that
//! one's state. When its steps run out, the place that it has reached is the state.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::address::{self, Address, Base};
use super::alias::{Aliases, Location, Origin, Trips, View};
use super::dominators::Dominators;
use super::transfer::Transfer;
use super::{contents, effects};
use crate::ir::{
    Attribute, Block, Bookmark, Constant, Context, Edit, EntitySet, Family, Function, Intrinsic, Op, Type,
    Value, Work,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum State {
    Entry,
    After(Value),
    /// At the top of this block.
    Join(Block),
}

/// A place between two writes.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    /// The index in `Clobbers::writes` of the next write.
    next: u32,
}

/// The writes between a join and its immediate dominator.
#[derive(Clone, Default)]
enum Region {
    #[default]
    Unexplored,
    TooLarge,
    Writes(Range<u32>, Trips),
}

/// Loads through one pointer and of one size, in the order in which they were asked about.
type Anchors = SmallVec<[(Point, State); 1]>;

/// Which lifetime markers count as writes.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Markers {
    /// For loads. Outside its lifetime a slot holds nothing defined, so its old bytes will do for them.
    #[default]
    Starts,
    /// For those who rely on the bytes still being there.
    All,
}

impl Markers {
    #[inline(always)]
    fn is_write(self, func: &Function, cx: &Context, inst: Value) -> bool {
        match func[inst].op {
            Op::Store => true,
            Op::Call => self.is_writing_call(func, cx, inst),
            Op::Br => false,
            op => op.family() >= Family::Effect && effects::may_write(func, cx, inst),
        }
    }

    fn is_writing_call(self, func: &Function, cx: &Context, call: Value) -> bool {
        match effects::intrinsic(func, cx, call) {
            Some(Intrinsic::Assume | Intrinsic::ScopeDeclaration) => false,
            Some(Intrinsic::LifetimeEnd) if self == Markers::Starts => false,
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => true,
            _ => effects::may_write(func, cx, call),
        }
    }
}

#[derive(Default)]
pub struct Clobbers {
    bookmark: Bookmark,
    /// All that is in `writes`.
    listed: EntitySet<Value>,
    /// The writes of each block in order, and then those of each region that was explored.
    writes: Vec<Value>,
    blocks: SecondaryMap<Block, Range<u32>>,
    regions: SecondaryMap<Block, Region>,
    /// By block, the join whose region it was last found in.
    marks: SecondaryMap<Block, Option<Block>>,
    anchors: FxHashMap<(Value, u64), Anchors>,
    pub aliases: Aliases,
    markers: Markers,
}

impl Clobbers {
    pub fn new(func: &Function, cx: &Context, dom: &Dominators) -> Clobbers {
        let mut clobbers = Clobbers::default();
        clobbers.list_writes(View { func, cx, dom }, Markers::Starts);
        clobbers
    }

    /// Starts afresh, but for `aliases`.
    pub(super) fn list_writes(&mut self, View { func, cx, dom }: View, markers: Markers) {
        func.catch_up(&mut self.bookmark);
        self.markers = markers;
        self.writes.clear();
        self.anchors.clear();
        self.regions.clear();
        self.marks.clear();
        self.blocks.resize(func.block_bound());
        self.regions.resize(func.block_bound());
        self.marks.resize(func.block_bound());
        for &block in dom.reverse_postorder() {
            let start = self.writes.len() as u32;
            for inst in func.insts(block) {
                if markers.is_write(func, cx, inst) {
                    self.writes.push(inst);
                }
            }
            self.blocks[block] = start..self.writes.len() as u32;
        }
        self.listed.clear();
        self.listed.extend(self.writes.iter().copied());
    }

    /// Lists the writes again if one has come, gone or moved.
    #[inline]
    fn catch_up(&mut self, view: View) {
        let View { func, cx, .. } = view;
        let is_write = |inst| func.is_placed(inst) && self.markers.is_write(func, cx, inst);
        let matters = |&edit: &Edit| match edit {
            Edit::Changed(inst) => !self.listed.contains(inst) && is_write(inst),
            Edit::Placed(inst) => is_write(inst),
            Edit::Detached(inst) => self.listed.contains(inst),
            Edit::Graph => true,
        };
        let mut bookmark = self.bookmark;
        match func.catch_up(&mut bookmark) {
            Some([]) => {}
            Some(edits) if !edits.iter().any(matters) => {
                self.bookmark = bookmark;
                if func.is_checked() {
                    func.work().waive(|| self.check(view));
                }
            }
            _ => self.list_writes(view, self.markers),
        }
    }

    #[cold]
    fn check(&self, View { func, cx, dom }: View) {
        for &block in dom.reverse_postorder() {
            let Range { start, end } = self.blocks[block];
            let mut cached = self.writes[start as usize..end as usize].iter();
            let mut fresh = func.insts(block).filter(|&inst| self.markers.is_write(func, cx, inst));
            assert!(fresh.all(|write| cached.any(|&listed| listed == write)), "a stale list of writes");
        }
    }

    /// The state of the simple load that reads `location`. Loads are to be asked about in reverse postorder.
    pub fn state(&mut self, view: View, location: &Location) -> State {
        let (View { func, cx, dom }, load) = (view, location.inst);
        if is_invariant(func, load) || location.is_constant(func, cx) {
            return State::Entry;
        }
        self.catch_up(view);
        let point = self.point_before(func, load);
        let Some(size) = location.size else { return self.search(view, location, point, None) };
        if self.anchors.is_empty() {
            self.anchors.reserve(func.value_bound() / 8);
        }
        let key = (func.operands(load)[0], size);
        let is_above = |(earlier, _): &(Point, State)| {
            dom.dominates(earlier.block, point.block) && earlier.next <= point.next
        };
        let anchor =
            self.anchors.get(&key).and_then(|all| all.iter().rev().take(Work::FEW).copied().find(is_above));
        let state = self.search(view, location, point, anchor);
        self.anchors.entry(key).or_default().push((point, state));
        state
    }

    /// The state that a load of `location` would have just before `inst`.
    pub fn state_before(&mut self, view: View, location: &Location, inst: Value) -> State {
        self.catch_up(view);
        self.search(view, location, self.point_before(view.func, inst), None)
    }

    /// The state that a load of `location` would have on leaving `block`.
    pub fn state_after(&mut self, view: View, location: &Location, block: Block) -> State {
        self.catch_up(view);
        self.search(view, location, self.end_of(block), None)
    }

    fn point_before(&self, func: &Function, inst: Value) -> Point {
        let block = func.block_of(inst).expect("the instruction is in a block");
        let Range { start, end } = self.blocks[block];
        let before =
            self.writes[start as usize..end as usize].partition_point(|&write| func.precedes(write, inst));
        Point { block, next: start + before as u32 }
    }

    fn end_of(&self, block: Block) -> Point {
        Point { block, next: self.blocks[block].end }
    }

    fn search(
        &mut self,
        view: View,
        location: &Location,
        mut point: Point,
        anchor: Option<(Point, State)>,
    ) -> State {
        let mut steps = 0;
        loop {
            let anchor = anchor.filter(|(earlier, _)| earlier.block == point.block);
            let first = anchor.map_or(self.blocks[point.block].start, |(earlier, _)| earlier.next);
            for index in (first..point.next).rev() {
                steps += 1;
                let write = self.writes[index as usize];
                if steps > Work::FAR || self.clobbers(view, write, location, Trips::Same) {
                    return State::After(write);
                }
            }
            if let Some((_, state)) = anchor {
                return state;
            }
            let Some(above) = view.dom.parent(point.block) else { return State::Entry };
            view.func.work().spend(1);
            steps += 1;
            if steps > Work::FAR {
                return State::Join(point.block);
            }
            if view.func.predecessors(point.block).len() > 1 {
                let Region::Writes(mut range, trips) = self.region(view, point.block, above) else {
                    return State::Join(point.block);
                };
                steps += range.len();
                if range.any(|index| self.clobbers(view, self.writes[index as usize], location, trips)) {
                    return State::Join(point.block);
                }
            }
            point = self.end_of(above);
        }
    }

    fn clobbers(&mut self, view: View, write: Value, location: &Location, trips: Trips) -> bool {
        (self.markers == Markers::All
            || matches!(location.origin, Origin::Local(_))
            || effects::intrinsic(view.func, view.cx, write) != Some(Intrinsic::LifetimeStart))
            && self.aliases.may_write(view, write, location, trips)
    }

    fn region(&mut self, view: View, join: Block, above: Block) -> Region {
        if let Region::Unexplored = self.regions[join] {
            let start = self.writes.len();
            self.regions[join] = match self.explore(view, join, above) {
                Some(trips) => Region::Writes(start as u32..self.writes.len() as u32, trips),
                None => {
                    self.writes.truncate(start);
                    Region::TooLarge
                }
            };
        }
        self.regions[join].clone()
    }

    /// Appends the writes on the paths from `above` to `join`.
    fn explore(&mut self, View { func, dom, .. }: View, join: Block, above: Block) -> Option<Trips> {
        let (mut pending, mut trips, mut size) =
            (SmallVec::<[Block; 16]>::from_slice(&[join]), Trips::Same, 0);
        while let Some(block) = pending.pop() {
            for &previous in func.predecessors(block) {
                if dom.goes_back(previous, block) {
                    trips = Trips::Below(above);
                }
                let is_new = previous != above && self.marks[previous].replace(join) != Some(join);
                let Range { start, end } = if is_new { self.blocks[previous].clone() } else { 0..0 };
                size += 1 + (end - start) as usize;
                if size > Work::FAR {
                    return None;
                }
                self.writes.extend_from_within(start as usize..end as usize);
                pending.extend(is_new.then_some(previous));
            }
        }
        Some(trips)
    }
}

#[derive(Clone, Debug)]
pub enum Known {
    /// A stored value, of the load's type or one that a `bitcast` turns into it.
    Value(Value),
    Constant(Constant),
}

/// What the simple load of `location` gives in this state, if that is known without another load.
pub fn known_value(func: &Function, cx: &Context, location: &Location, state: State) -> Option<Known> {
    if is_invariant(func, location.inst) && !matches!(location.origin, Origin::Global(_)) {
        return None;
    }
    known_at(func, cx, location, func[location.inst].ty, state)
}

/// What `location` holds in this state, as a value of type `ty`.
pub fn known_at(func: &Function, cx: &Context, location: &Location, ty: Type, state: State) -> Option<Known> {
    let slot = if let Origin::Local(object) = location.origin { Some(object) } else { None };
    let write = match state {
        State::After(write) => write,
        State::Entry if slot.is_some_and(|slot| matches!(func[slot].op, Op::Alloca(_))) => {
            return Some(Known::Constant(Constant::undef(ty)));
        }
        State::Entry => return read_global(cx, &location.address, ty).map(Known::Constant),
        State::Join(_) => return None,
    };
    if let Some(known) = at_any_index(func, cx, &location.address, ty, write) {
        return Some(known);
    }
    if func[write].op == Op::Store {
        let &[value, pointer] = func.operands(write) else { return None };
        let offset = location.position_in(&Address::of(func, cx, pointer), cx.store_size(func[value].ty)?)?;
        if !func[write].is_simple_access() {
            return None;
        }
        let constant = func.constant(value).and_then(|constant| contents::read(cx, constant, offset, ty));
        return constant
            .map(Known::Constant)
            .or_else(|| contents::is_bitcastable(cx, func[value].ty, ty).then_some(Known::Value(value)));
    }
    if slot == Some(write) {
        return fresh_contents(func, cx, write, ty).map(Known::Constant);
    }
    if effects::intrinsic(func, cx, write) == Some(Intrinsic::LifetimeStart) {
        return marks_slot(func, cx, write, slot?).then(|| Known::Constant(Constant::undef(ty)));
    }
    let transfer = Transfer::of(func, cx, write)?;
    let offset = Location::new(func, cx, write, transfer.to, transfer.size).position_of(location)?;
    if !transfer.is_copy() {
        return contents::repeated(cx, func.int(transfer.from)?.unsigned() as u8, ty).map(Known::Constant);
    }
    let mut source = Address::of(func, cx, transfer.from);
    source.advance(offset as i64);
    read_global(cx, &source, ty).map(Known::Constant)
}

/// What a slot holds at `address`, whatever the indices are, if `write` fills all of it with one pattern.
fn at_any_index(func: &Function, cx: &Context, address: &Address, ty: Type, write: Value) -> Option<Known> {
    let (period, Base::Value(slot)) = (address.period()?, address.base) else { return None };
    let all = address::slot_size(func, cx, slot)?;
    let fills =
        |pointer, size| size == Some(all) && Address::of(func, cx, pointer) == Address::of(func, cx, slot);
    if let Some(fill) = Transfer::of(func, cx, write).filter(|it| !it.is_copy() && fills(it.to, it.size)) {
        return contents::repeated(cx, func.int(fill.from)?.unsigned() as u8, ty).map(Known::Constant);
    }
    let (Op::Store, &[value, pointer]) = (func[write].op, func.operands(write)) else { return None };
    if !func[write].is_simple_access() || !fills(pointer, cx.store_size(func[value].ty)) {
        return None;
    }
    if let Some(stored) = func.constant(value) {
        return contents::read_at_any_index(cx, stored, address, ty).map(Known::Constant);
    }
    let size = cx.store_size(ty).filter(|&size| Some(8 * size) == cx.bit_size(ty))?;
    let is_lane = period.is_multiple_of(size) && (address.offset as u64).is_multiple_of(size);
    splatted(func, value).filter(|&lane| is_lane && func[lane].ty == ty).map(Known::Value)
}

/// The value that an instruction puts in every lane.
fn splatted(func: &Function, vector: Value) -> Option<Value> {
    let (Op::ShuffleVector, &[first, _, mask]) = (func[vector].op, func.operands(vector)) else {
        return None;
    };
    let (Op::InsertElement, &[_, lane, index]) = (func[first].op, func.operands(first)) else { return None };
    (func.constant(mask)?.is_zero() && func.int(index)?.is_zero()).then_some(lane)
}

/// Whether a lifetime marker speaks of the whole of `slot`.
pub fn marks_slot(func: &Function, cx: &Context, marker: Value, slot: Value) -> bool {
    let marked = func.arguments(marker).last().map(|&pointer| Address::of(func, cx, pointer));
    marked.is_some_and(|marked| {
        marked.base == Base::Value(slot) && marked.offset == 0 && marked.terms.is_empty()
    }) && address::slot_size(func, cx, slot).is_some_and(|size| effects::marks_whole(func, marker, size))
}

fn is_invariant(func: &Function, load: Value) -> bool {
    func[load].attachment("invariant.load").is_some()
}

fn read_global(cx: &Context, address: &Address, ty: Type) -> Option<Constant> {
    let Base::Global(global) = address.base else { return None };
    let stored = contents::constant_contents(cx, global)?;
    if stored.is_zero() {
        return contents::repeated(cx, 0, ty);
    }
    if !address.terms.is_empty() {
        return contents::read_at_any_index(cx, stored, address, ty);
    }
    contents::read(cx, stored, address.offset.try_into().ok()?, ty)
}

/// What the memory holds that an allocator has just returned.
fn fresh_contents(func: &Function, cx: &Context, call: Value, ty: Type) -> Option<Constant> {
    let kinds =
        cx.expand(&cx.signature(func.callee(call)?)?.attributes).find_map(|attribute| match attribute {
            Attribute::Applied(word, kinds) if word == "allockind" && !kinds.contains("realloc") => {
                Some(kinds)
            }
            _ => None,
        })?;
    if kinds.contains("zeroed") {
        return contents::repeated(cx, 0, ty);
    }
    kinds.contains("uninitialized").then(|| Constant::undef(ty))
}
