//! Which object a pointer points into.

use smallvec::{SmallVec, smallvec};

use crate::analysis::address::{self, Base};
use crate::analysis::promises::result_attributes;
use crate::ir::{Attribute, Constant, Context, Function, Global, GlobalKind, Op, Value, Work};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// An object that nothing else points to at first: a slot, a `noalias` result, or a `noalias`
    /// or `byval` parameter.
    Local(Value),
    Global(Global),
    /// Any other parameter.
    Param,
    /// Memory, a call or an integer. It can point to a local object only once that is captured.
    Foreign,
    /// A `phi` or `select` of pointers with different origins.
    Merged,
    Unknown,
}

impl Origin {
    pub fn of(func: &Function, cx: &Context, base: Base) -> Origin {
        Origin::search(func, cx, base, |_| false)
    }

    /// That of an address which is accessed, and so does not come from an invalid null.
    pub(super) fn of_access(func: &Function, cx: &Context, base: Base) -> Origin {
        Origin::search(func, cx, base, |source| {
            func.constant(source).is_some_and(Constant::is_zero)
                && cx.permissions(func.global).null_is_invalid(func[source].ty)
        })
    }

    fn search(func: &Function, cx: &Context, base: Base, is_ruled_out: impl Fn(Value) -> bool) -> Origin {
        let start = match base {
            Base::Global(global) => return Origin::of_global(cx, global),
            Base::Value(value) => value,
        };
        let unclear = match func[start].op {
            Op::Phi | Op::Select => Origin::Merged,
            Op::Gep(_) | Op::BitCast => Origin::Unknown,
            _ => return Origin::of_root(func, cx, start),
        };
        Origin::of_sources(func, cx, start, is_ruled_out).unwrap_or(unclear)
    }

    /// What all the pointers that `start` is made from agree on.
    #[inline(never)]
    fn of_sources(
        func: &Function,
        cx: &Context,
        start: Value,
        is_ruled_out: impl Fn(Value) -> bool,
    ) -> Option<Origin> {
        let (mut values, mut next): (SmallVec<[Value; Work::NEAR]>, _) = (smallvec![start], 0);
        let mut found = None;
        while let Some(&value) = values.get(next) {
            next += 1;
            let sources = match func[value].op {
                Op::Phi => func.operands(value),
                Op::Select => &func.operands(value)[1..],
                Op::Gep(_) | Op::BitCast if func[func.operands(value)[0]].ty.is_ptr() => {
                    &func.operands(value)[..1]
                }
                _ if is_ruled_out(value) => continue,
                _ => {
                    found = match (found, Origin::of_root(func, cx, value)) {
                        (None, origin) => Some(origin),
                        (Some(old), origin) if old == origin => found,
                        (Some(Origin::Local(_)), _) | (_, Origin::Local(_)) => return None,
                        _ => Some(Origin::Foreign),
                    };
                    continue;
                }
            };
            for &source in sources {
                if !values.contains(&source) {
                    if values.len() == Work::NEAR {
                        return None;
                    }
                    values.push(source);
                }
            }
        }
        found
    }

    fn of_root(func: &Function, cx: &Context, root: Value) -> Origin {
        let is_fresh = |found: &Attribute| found.is_word("noalias");
        match func[root].op {
            Op::Alloca(_) => Origin::Local(root),
            // `noalias` holds of one call, and the caller of a coroutine goes on while that is suspended.
            Op::Param(_) => {
                let is_own = |attribute: &Attribute| match attribute {
                    Attribute::Typed(word, _) => word == "byval",
                    Attribute::Word(word) => {
                        word == "byval" || word == "noalias" && !cx.permissions(func.global).is_coroutine()
                    }
                    _ => false,
                };
                let attributes = address::param_attributes(func, cx, root);
                if attributes.is_some_and(|list| list.iter().any(is_own)) {
                    Origin::Local(root)
                } else {
                    Origin::Param
                }
            }
            Op::Call | Op::Invoke if result_attributes(func, cx, root).any(is_fresh) => Origin::Local(root),
            _ if let Some(constant) = func.constant(root)
                && let Some((global, _)) = address::within_global(cx, constant) =>
            {
                Origin::of_global(cx, global)
            }
            _ => Origin::Foreign,
        }
    }

    fn of_global(cx: &Context, global: Global) -> Origin {
        if let GlobalKind::Alias = cx.globals[global].kind { Origin::Foreign } else { Origin::Global(global) }
    }
}
