//! Loads whose value can be had from earlier accesses, by a phi, a select or a shift, or shared with other loads.

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::{hoist, partial};
use crate::analysis::address::{self, Address, Base};
use crate::analysis::alias::Location;
use crate::analysis::clobbers::{self, Clobbers, Known, Markers, State};
use crate::analysis::view::View;
use crate::cost::{Model, Price};
use crate::edit::{self, Builder, is_convertible, is_whole_bytes};
use crate::ir::{Block, Change, Context, Function, Op, Type, Value, Work};
use crate::passes::Unit;

/// The most edges into a join that are looked at, and the most loads of one address. Each load is asked about
/// on each edge, so their product is `Work::FAR`.
const MAX_EDGES: usize = 2 * Work::FEW;
const MAX_LOADS: usize = Work::FAR / MAX_EDGES;

/// The accesses of each address, in reverse postorder.
type Accesses = FxHashMap<Address, SmallVec<[Value; 2]>>;

struct Availability<'a> {
    accesses: Accesses,
    clobbers: &'a mut Clobbers,
}

pub fn run(Unit { func, cx, dominators: dom, cache, model, changes, journal, .. }: &mut Unit) {
    let (accesses, mut loads) = survey(View { func, cx, dom }, model);
    loads.retain(|&(load, _)| func.block_of(load).is_some_and(|block| changes.are_near(block)));
    if loads.is_empty() {
        return;
    }
    let flow = cache.flow(func);
    let mut availability =
        Availability { accesses, clobbers: cache.clobbers(View { func, cx, dom }, Markers::Starts) };
    for (load, rank) in loads {
        if !journal.may_step() {
            return;
        }
        let view = View { func, cx, dom };
        let Some(location) = Location::of(func, cx, load) else { continue };
        let state = availability.clobbers.state_before(view, &location, load);
        let frequencies = |func: &Function| model.frequencies(&flow, func, cx, dom);
        let (step, value) = if let State::Join(join) = state
            && let Some(values) = availability.on_edges(view, &location, join)
            && let gap = values.iter().position(Option::is_none).map(|edge| func.predecessors(join)[edge])
            && gap.is_none_or(|from| {
                partial::may_fill(view, load, from, join)
                    && partial::pays(view, model, frequencies(func), load, &values)
            }) {
            let filled = gap.map(|from| Known::Value(partial::fill(func, cx, dom, load, from)));
            let values = values.into_iter().filter_map(|known| known.or(filled.clone())).collect();
            (
                if gap.is_some() { "load-elim/partial" } else { "load-elim/phi" },
                merge(func, load, join, values),
            )
        } else if let Some((select, arms)) = availability.on_arms(view, &location) {
            ("load-elim/select", choose(func, load, select, arms))
        } else if let State::After(store) = state
            && let Some(value) = from_store(func, cx, &location, store)
        {
            ("load-elim/coerce", value)
        } else {
            let earlier = availability.accesses.get(&location.address).and_then(|same| same.get(..rank));
            let plan = |earlier| {
                hoist::plan(View { func, cx, dom }, availability.clobbers, &location, state, earlier)
            };
            let Some((top, twins)) = earlier.and_then(plan) else { continue };
            let fusions: Price = twins.iter().map(|&twin| model.present_fusion(func, twin)).sum();
            let saving = model.of(func, cx, load).run(0.0) * (twins.len() - 1) as f32
                - fusions.run(1.0 / twins.len() as f32);
            if fusions != Price::FREE && model.weigh(saving, frequencies(func).of(func, top)) < 0.0 {
                continue;
            }
            ("load-elim/hoist", hoist::apply(func, cx, dom, top, &twins))
        };
        journal.note(step, || format!("replaced the load %{}", func.name(load)));
        func.replace_all_uses(load, value);
        edit::remove_with_operands(func, cx, load);
    }
}

/// All simple accesses, and the loads for which there is hope, each with its place among those of its address.
/// Outside a cycle there is none if the last access of the address dominates: `saturate` has seen to that.
fn survey(View { func, cx, dom }: View, model: &Model) -> (Accesses, Vec<(Value, usize)>) {
    let (mut accesses, mut loads) =
        (Accesses::with_capacity_and_hasher(func.value_bound() / 8, FxBuildHasher), Vec::new());
    // The widest integer that is stored from each base.
    let mut widest = FxHashMap::<Base, u32>::default();
    let mut cycle_end = None;
    let insts = dom.reverse_postorder().iter().flat_map(|&block| {
        let latches = func.predecessors(block).iter().map(|&from| dom.rank(from));
        cycle_end = latches.max().max(cycle_end).filter(|&end| end >= dom.rank(block));
        func.insts(block).zip(std::iter::repeat(cycle_end.is_some()))
    });
    for (inst, is_in_cycle) in insts {
        let Some((pointer, ty)) = address::accessed(func, inst) else {
            continue;
        };
        if !func[inst].is_simple_access() {
            continue;
        }
        let address = Address::of(func, cx, pointer);
        let base = address.base;
        let same = accesses.entry(address).or_default();
        if func[inst].op == Op::Store {
            if let Some(stored) = ty.int_width().filter(|&width| width > 8) {
                let width = widest.entry(base).or_default();
                *width = stored.max(*width);
            }
        } else if same.last().is_some_and(|&last| is_in_cycle || !dom.is_available(func, last, inst))
            || is_in_cycle
                && model.knows_registers()
                && func.block_of(inst).is_some_and(|block| func.predecessors(block).len() > 1)
            || matches!(base, Base::Value(base) if matches!(func[base].op, Op::Phi | Op::Select))
            || widest.get(&base).is_some_and(|&width| cx.bit_size(ty).is_some_and(|bits| bits < width.into()))
        {
            loads.push((inst, same.len()));
        }
        same.push(inst);
    }
    (accesses, loads)
}

impl Availability<'_> {
    /// What the load's bytes hold on each edge into `join`, if that is known of all but one.
    fn on_edges(&mut self, view: View, location: &Location, join: Block) -> Option<Vec<Option<Known>>> {
        let edges = view.func.predecessors(join);
        if edges.len() > MAX_EDGES {
            return None;
        }
        let mut on_edge = |from: Block| {
            let location = location.across_edge(view, from, join)?;
            self.accesses.get(&location.address)?;
            let state = self.clobbers.state_after(view, &location, from);
            self.held(view, &location, state, view.func.terminator(from))
        };
        let (mut values, mut has_gap) = (Vec::new(), false);
        for &from in edges {
            let known = on_edge(from);
            if known.is_none() && std::mem::replace(&mut has_gap, true) {
                return None;
            }
            values.push(known);
        }
        Some(values)
    }

    /// The `select` that a load's address is based on, and what the load would read with either arm.
    fn on_arms(&mut self, view: View, location: &Location) -> Option<(Value, [Known; 2])> {
        let View { func, cx, .. } = view;
        let Base::Value(select) = location.address.base else { return None };
        let (Op::Select, &[_, first, second]) = (func[select].op, func.operands(select)) else { return None };
        let mut on_arm = |arm| {
            let location = location.rebased(func, cx, arm);
            self.accesses.get(&location.address)?;
            let state = self.clobbers.state_before(view, &location, location.inst);
            self.held(view, &location, state, location.inst)
        };
        Some((select, [on_arm(first)?, on_arm(second)?]))
    }

    /// A value that `place` can use for what `location` holds in `state`.
    fn held(&mut self, view: View, location: &Location, state: State, place: Value) -> Option<Known> {
        let View { func, cx, dom } = view;
        let ty = func[location.inst].ty;
        let known = clobbers::known_at(func, cx, location, ty, state);
        let stored = known.filter(|known| !matches!(known, Known::Value(value) if func[*value].ty != ty));
        let is_equal = |&earlier: &Value| {
            func[earlier].op == Op::Load
                && func[earlier].ty == ty
                && dom.is_available(func, earlier, place)
                && self.clobbers.state_before(view, location, earlier) == state
        };
        let same = self.accesses.get(&location.address)?;
        stored.or_else(|| same.iter().copied().take(MAX_LOADS).find(is_equal).map(Known::Value))
    }
}

/// The value that is to stand in for `load`.
fn stand_in(func: &mut Function, load: Value, known: Known) -> Value {
    match known {
        Known::Value(value) if func[value].op == Op::Load => {
            edit::weaken(func, value, Change::Reused(Some(load)));
            value
        }
        Known::Value(value) => value,
        Known::Constant(constant) => func.intern(constant),
    }
}

fn merge(func: &mut Function, load: Value, join: Block, values: Vec<Known>) -> Value {
    let phi = edit::create_phi(func, join, func[load].ty, func.name(load).clone());
    for (edge, known) in values.into_iter().enumerate() {
        let value = stand_in(func, load, known);
        func.push_entry(phi, value, func.predecessors(join)[edge]);
    }
    phi
}

fn choose(func: &mut Function, load: Value, select: Value, arms: [Known; 2]) -> Value {
    let [first, second] = arms.map(|known| stand_in(func, load, known));
    let chosen =
        func.create_before(load, Op::Select, func[load].ty, &[func.operands(select)[0], first, second]);
    edit::inherit(func, chosen, select, Change::Retyped);
    func.name_after(chosen, load);
    chosen
}

/// The loaded value, cut or cast from what `store` wrote, if that takes no more instructions than it frees.
fn from_store(func: &mut Function, cx: &Context, location: &Location, store: Value) -> Option<Value> {
    let (load, size) = (location.inst, location.size?);
    if !func[store].is_simple_access() {
        return None;
    }
    let offset = Location::of(func, cx, store)?.position_of(location)?;
    let (value, ty, pointer) = (func.operands(store)[0], func[load].ty, func.operands(load)[0]);
    let from = func[value].ty;
    let freed = 1 + usize::from(func.is_placed(pointer) && func.use_count(pointer) == 1);
    let needed = 1 + usize::from(offset > 0 || cx.layout.big_endian) + usize::from(!is_whole_bytes(ty));
    let mut builder = Builder { func, cx, next: load };
    if is_convertible(cx, from, ty) {
        Some(builder.convert(value, ty))
    } else if is_whole_bytes(from)
        && needed <= freed
        && size > 0
        && is_convertible(cx, Type::int(8 * size as u32), ty)
    {
        let piece = builder.extract(value, offset, size);
        Some(builder.convert(piece, ty))
    } else {
        None
    }
}
