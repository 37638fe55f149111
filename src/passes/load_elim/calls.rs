//! A call that writes nothing gives the same as an equal call that dominates it, if its memory is the same.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::alias::{Location, View};
use crate::analysis::clobbers::Clobbers;
use crate::analysis::{effects, motion};
use crate::edit;
use crate::ir::{Change, Op, Touch, Value};
use crate::passes::Unit;

/// How many earlier calls with the same operands are tried.
const MAX_TWINS: usize = 8;

pub fn run(Unit { func, cx, dominators: dom, journal, .. }: &mut Unit) {
    let is_query = |&inst: &Value| {
        func[inst].op == Op::Call && func.is_used(inst) && motion::may_reuse_call(func, cx, inst)
    };
    let calls: Vec<Value> =
        dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)).filter(is_query).collect();
    if calls.len() < 2 {
        return;
    }
    let mut earlier = FxHashMap::<SmallVec<[Value; 4]>, Vec<Value>>::default();
    let mut clobbers = None;
    for call in calls {
        if !journal.may_step() {
            return;
        }
        let twins = earlier.entry(func.operands(call).into()).or_default();
        let is_equal = |&twin: &Value| {
            dom.is_available(func, twin, call)
                && func[twin].detail == func[call].detail
                && (effects::touch(func, cx, call) == Touch::empty() || {
                    let clobbers = clobbers.get_or_insert_with(|| Clobbers::new(func, cx, dom));
                    let (view, everything) = (View { func, cx, dom }, Location::anywhere(call));
                    clobbers.state_before(view, &everything, twin)
                        == clobbers.state_before(view, &everything, call)
                })
        };
        match twins.iter().rev().take(MAX_TWINS).copied().find(is_equal) {
            Some(twin) => {
                journal.note("load-elim/call", || format!("reused an earlier call for %{}", func.name(call)));
                edit::weaken(func, twin, Change::Reused(Some(call)));
                func.replace(call, twin);
            }
            None => twins.push(call),
        }
    }
}
