//! A call that writes nothing gives the same as an equal call that dominates it, if its memory is the same.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::alias::{Location, View};
use crate::analysis::clobbers::Clobbers;
use crate::analysis::effects;
use crate::edit;
use crate::ir::{Op, Tail, Touch, Value};
use crate::passes::Unit;

/// How many earlier calls with the same operands are tried.
const MAX_TWINS: usize = 8;

pub fn run(Unit { func, cx, dominators: dom, journal, .. }: &mut Unit) {
    let is_query = |&inst: &Value| {
        func[inst].op == Op::Call
            && func.is_used(inst)
            && !func[inst].ty.is_token()
            && func.callee(inst).is_some()
            && !effects::may_write(func, cx, inst)
            && func[inst].call().is_some_and(|site| site.tail != Some(Tail::Must) && site.bundles.is_empty())
            && !["convergent", "strictfp", "nomerge"]
                .iter()
                .any(|word| effects::call_has(func, cx, inst, word))
    };
    let calls: Vec<Value> =
        dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)).filter(is_query).collect();
    // A coroutine may go on in another thread, where the address of a thread's variable is another.
    if calls.len() < 2 || cx.has_attribute(func.global, "presplitcoroutine") {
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
                edit::share_promises(func, twin, call);
                func.replace(call, twin);
            }
            None => twins.push(call),
        }
    }
}
