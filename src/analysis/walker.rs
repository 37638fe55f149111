//! The one walk over the users of a pointer, and of all pointers derived from it.

use rustc_hash::FxHashSet;

use super::{address, effects};
use crate::ir::{Context, Function, Op, Touch, Value};

/// What a user does with a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    /// A `bitcast` or `getelementptr`. The walk goes on to its users.
    Derive,
    /// A `phi` or `select`. The walk goes on to its users.
    Merge,
    Load,
    /// A store through the pointer, not of it.
    Store,
    /// The operand of a call at this index.
    Argument(usize),
    Compare,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct PointerUse {
    pub user: Value,
    pub role: Role,
    /// The bytes from the root to the pointer that is used, if that is a constant.
    pub offset: Option<i64>,
}

impl PointerUse {
    /// What the user itself may do through the pointer, or to it. A volatile access shows it to the world.
    pub fn touch(self, func: &Function, cx: &Context) -> Touch {
        match self.role {
            Role::Derive | Role::Merge => Touch::empty(),
            Role::Compare => Touch::ADDRESS,
            Role::Load | Role::Store if func[self.user].access().is_some_and(|access| access.volatile) => {
                Touch::all()
            }
            Role::Load => Touch::READ,
            Role::Store => Touch::WRITE,
            Role::Argument(index) => {
                effects::argument_touch(func, &effects::behavior(func, cx, self.user), self.user, index)
            }
            Role::Other => Touch::all(),
        }
    }
}

/// Keeps its buffers from one walk to the next.
#[derive(Default)]
pub struct Walker {
    pending: Vec<(Value, Option<i64>)>,
    /// Only a merge has two pointer operands, so only merges can be reached twice.
    visited: FxHashSet<Value>,
}

impl Walker {
    /// Whether `accept` holds of every use. Each is shown once, after the use that leads to it.
    pub fn all(
        &mut self,
        func: &Function,
        cx: &Context,
        root: Value,
        mut accept: impl FnMut(PointerUse) -> bool,
    ) -> bool {
        self.pending.clear();
        self.visited.clear();
        self.pending.push((root, Some(0)));
        while let Some((pointer, offset)) = self.pending.pop() {
            for (user, index) in func.uses(pointer) {
                let role = match func[user].op {
                    Op::BitCast | Op::Gep(_) if func[user].ty.is_ptr() => Role::Derive,
                    Op::Phi | Op::Select => Role::Merge,
                    Op::Load => Role::Load,
                    Op::Store if index == 1 => Role::Store,
                    Op::Call | Op::Invoke | Op::CallBr => Role::Argument(index),
                    Op::ICmp(_) => Role::Compare,
                    _ => Role::Other,
                };
                if !accept(PointerUse { user, role, offset }) {
                    return false;
                }
                match role {
                    Role::Derive if func[user].op == Op::BitCast => self.pending.push((user, offset)),
                    Role::Derive => {
                        let moved =
                            offset.and_then(|at| at.checked_add(address::constant_offset(func, cx, user)?));
                        self.pending.push((user, moved));
                    }
                    Role::Merge if user != root && self.visited.insert(user) => {
                        self.pending.push((user, None))
                    }
                    _ => {}
                }
            }
        }
        true
    }
}
