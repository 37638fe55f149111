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

use crate::analysis::alias::{Aliases, Location, Origin, Trips};
use crate::analysis::dominators::Dominators;
use crate::analysis::effects;
use crate::analysis::view::View;
use crate::ir::{Block, Bookmark, Context, Edit, EntitySet, Family, Function, Intrinsic, Op, Value, Work};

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
    pub(in crate::analysis) fn list_writes(&mut self, View { func, cx, dom }: View, markers: Markers) {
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
                if is_new {
                    pending.push(previous);
                }
            }
        }
        Some(trips)
    }
}

pub(super) fn is_invariant(func: &Function, load: Value) -> bool {
    func[load].attachment("invariant.load").is_some()
}
