//! Plain value numbering, ahead of the e-graph: an earlier instruction does the very same.
//!
//! Half of all instructions are loads and constant offsets, for which that is all the graph could find,
//! at several times the price.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::analysis::clobbers::State;
use crate::analysis::{address, effects, motion};
use crate::egraph::graph::values::by_predecessor;
use crate::egraph::scope::Scope;
use crate::ir::{Block, Function, Op, Type, Value};

type Operands = SmallVec<[Value; 4]>;

#[derive(PartialEq, Eq, Hash)]
enum Key<'f> {
    Binary(Op, Type, Value, Value),
    Operation(Op, Type, &'f [Value]),
    Phi(Block, Operands),
    /// Bytes past a pointer, reached so that the flags mean the same.
    Offset(Value, Type, i64),
    /// What memory holds at an address, after the last write that may clobber it.
    Load(Value, Type, State),
    /// A call that writes nothing, after the last write of any kind if it reads.
    Call(Type, &'f [Value], State),
}

/// The latest instruction of each kind. In a walk down the dominator tree no earlier one is available.
/// The table holds hashes in place of keys, which keeps it small.
pub struct Numbering(FxHashMap<u64, (Value, Option<State>)>);

impl Numbering {
    pub fn new(func: &Function) -> Numbering {
        Numbering(FxHashMap::with_capacity_and_hasher(func.value_bound() / 3, FxBuildHasher))
    }

    /// An available instruction that differs from `inst` only in what it promises. If there is none,
    /// `inst` is remembered. `state` is that of a simple load, or of a call that may be reused.
    pub fn twin(
        &mut self,
        func: &Function,
        scope: Scope,
        inst: Value,
        state: Option<State>,
    ) -> Option<Value> {
        let own = key(func, scope, inst, state)?;
        let entry = self.0.entry(FxBuildHasher.hash_one(&own)).or_insert((inst, state));
        let (earlier, earlier_state) = *entry;
        let is_twin = earlier != inst
            && scope.dom.is_available(func, earlier, inst)
            && key(func, scope, earlier, earlier_state) == Some(own)
            && (func[inst].op != Op::Call || func[inst].detail() == func[earlier].detail());
        if !is_twin {
            *entry = (inst, state);
        }
        is_twin.then_some(earlier)
    }
}

#[inline(always)]
fn key<'f>(func: &'f Function, scope: Scope, inst: Value, state: Option<State>) -> Option<Key<'f>> {
    let (op, ty, operands) = (func[inst].op, func[inst].ty, func.operands(inst));
    Some(match (op, operands) {
        (Op::Load, &[address]) => Key::Load(address, ty, state?),
        (Op::Call, _) => Key::Call(ty, operands, state?),
        (Op::Phi, _) => Key::Phi(func.block_of(inst)?, by_predecessor(func, inst)),
        (Op::Gep(_), &[base, ..]) if let Some(offset) = address::forward_offset(func, scope.cx, inst) => {
            Key::Offset(base, ty, offset)
        }
        (_, &[a, b]) if let Some(commuted) = op.commuted() => {
            if a > b {
                Key::Binary(commuted, ty, b, a)
            } else {
                Key::Binary(op, ty, a, b)
            }
        }
        // One `freeze` may serve all the uses of two.
        _ if op.is_pure() => Key::Operation(op, ty, operands),
        _ => return None,
    })
}

/// Whether a call's result is a function of its operands.
pub fn is_mathematical(func: &Function, scope: Scope, call: Value) -> bool {
    let (cx, data) = (scope.cx, &func[call]);
    !data.ty.is_void()
        && motion::may_reuse_call(func, cx, call)
        && !effects::may_read(func, cx, call)
        && effects::is_removable(func, cx, call)
}
