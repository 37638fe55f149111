//! Loads whose value can be had from earlier accesses, by a phi or a shift, or shared with other loads.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::hoist;
use crate::analysis::address::{self, Address, Base};
use crate::analysis::alias::{Location, View};
use crate::analysis::clobbers::{self, Clobbers, Known, State};
use crate::edit::{self, Builder, is_convertible, is_whole_bytes};
use crate::ir::{Block, Context, Function, Op, Type, Value};
use crate::passes::Unit;

/// The most edges into a join that are looked at, and the most loads of one address.
const MAX_EDGES: usize = 16;
const MAX_LOADS: usize = 16;

/// The accesses of each address, in reverse postorder.
type Accesses = FxHashMap<Address, SmallVec<[Value; 2]>>;

pub fn run(Unit { func, cx, dominators: dom, journal, .. }: &mut Unit) {
    let (mut accesses, mut loads) = (Accesses::default(), Vec::new());
    // The widest integer that is stored from each base.
    let mut widest = FxHashMap::<Base, u32>::default();
    for inst in dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
        let Some((pointer, ty)) = address::accessed(func, inst).filter(|_| func[inst].is_simple_access())
        else {
            continue;
        };
        let address = Address::of(func, cx, pointer);
        let base = address.base;
        let same = accesses.entry(address).or_default();
        if func[inst].op == Op::Store {
            let width = widest.entry(base).or_default();
            *width = ty.int_width().unwrap_or(0).max(*width);
        } else if !same.is_empty()
            || matches!(base, Base::Value(base) if func[base].op == Op::Phi)
            || widest.get(&base).is_some_and(|&width| cx.bit_size(ty).is_some_and(|bits| bits < width.into()))
        {
            loads.push((inst, same.len()));
        }
        same.push(inst);
    }
    if loads.is_empty() {
        return;
    }
    let mut clobbers = Clobbers::new(func, cx, dom);
    for (load, rank) in loads {
        let view = View { func, cx, dom };
        let Some(location) = Location::of(func, cx, load).filter(|_| func.is_placed(load)) else { continue };
        let state = clobbers.state_before(view, &location, load);
        let value = match state {
            State::Join(join) => on_edges(view, &mut clobbers, &accesses, &location, join).map(|values| {
                journal.note("load-elim/phi", || format!("made a phi of the load %{}", func[load].name));
                merge(func, load, join, values)
            }),
            State::After(store) => from_store(func, cx, &location, store).inspect(|_| {
                journal
                    .note("load-elim/coerce", || format!("took the load %{} from a store", func[load].name));
            }),
            State::Entry => None,
        };
        if let Some(value) = value {
            let pointer = func.operands(load)[0];
            func.replace(load, value);
            edit::remove_if_dead(func, cx, pointer);
        } else if let Some(same) = accesses.get(&location.address).and_then(|same| same.get(..rank))
            && let Some((top, twins)) =
                hoist::plan(View { func, cx, dom }, &mut clobbers, &location, state, same)
        {
            journal
                .note("load-elim/hoist", || format!("loaded %{} once, before the branch", func[load].name));
            hoist::apply(func, cx, dom, top, &twins);
        }
    }
}

/// What the load's bytes hold on each edge into `join`.
fn on_edges(
    view: View,
    clobbers: &mut Clobbers,
    accesses: &Accesses,
    location: &Location,
    join: Block,
) -> Option<Vec<Known>> {
    let View { func, cx, dom } = view;
    let ty = func[location.inst].ty;
    let edges = Some(func.predecessors(join)).filter(|edges| edges.len() <= MAX_EDGES)?;
    let on_edge = |&from: &Block| {
        let location = location.across_edge(view, from, join)?;
        let same = accesses.get(&location.address)?;
        let state = clobbers.state_after(view, &location, from);
        let is_equal = |&earlier: &Value| {
            func[earlier].op == Op::Load
                && func[earlier].ty == ty
                && func.block_of(earlier).is_some_and(|home| dom.dominates(home, from))
                && clobbers.state_before(view, &location, earlier) == state
        };
        let known = clobbers::known_at(func, cx, &location, ty, state);
        let stored = known.filter(|known| !matches!(known, Known::Value(value) if func[*value].ty != ty));
        stored.or_else(|| same.iter().copied().take(MAX_LOADS).find(is_equal).map(Known::Value))
    };
    edges.iter().map(on_edge).collect()
}

fn merge(func: &mut Function, load: Value, join: Block, values: Vec<Known>) -> Value {
    let phi = edit::create_phi(func, join, func[load].ty, func[load].name.clone());
    for (edge, known) in values.into_iter().enumerate() {
        let value = match known {
            Known::Value(value) => value,
            Known::Constant(constant) => func.intern(constant),
        };
        if func[value].op == Op::Load {
            edit::share_promises(func, value, load);
        }
        func.push_entry(phi, value, func.predecessors(join)[edge]);
    }
    phi
}

/// The loaded value, cut or cast from what `store` wrote, if that takes no more instructions than it frees.
fn from_store(func: &mut Function, cx: &Context, location: &Location, store: Value) -> Option<Value> {
    let (load, size) = (location.inst, location.size?);
    let offset =
        Location::of(func, cx, store).filter(|_| func[store].is_simple_access())?.position_of(location)?;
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
