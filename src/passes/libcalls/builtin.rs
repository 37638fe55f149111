//! Whether a call may be taken for what its callee's name says.

use crate::analysis::motion;
use crate::ir::{Attribute, Context, Function, Library, Op, Value};

/// Whether `call` has the type of its callee, and nothing depends on its being a call.
pub fn is_plain(func: &Function, cx: &Context, call: Value) -> bool {
    let parts = func[call].call().zip(func.callee(call).and_then(|callee| cx.signature(callee)));
    func[call].op == Op::Call
        && !motion::is_must_tail(func, call)
        && parts.is_some_and(|(site, callee)| {
            (site.ty, &site.convention) == (callee.ty, &callee.convention) && site.bundles.is_empty()
        })
}

/// The function of the library that `call` is a plain call of, if it may be taken for that.
pub fn library_call<'a>(func: &Function, cx: &'a Context, call: Value) -> Option<Library<'a>> {
    let (site, callee) = (func[call].call()?, func.callee(call)?);
    let signature = cx.signature(callee)?;
    let says = |attributes, keyword: &str| {
        cx.expand(attributes).any(|found| matches!(found, Attribute::Word(word) if word == keyword))
    };
    let is_refused = says(&site.attributes, "nobuiltin") || says(&signature.attributes, "nobuiltin");
    let is_builtin = is_plain(func, cx, call)
        && (says(&site.attributes, "builtin") || !is_refused && cx.allows_builtin(func.global, callee));
    if is_builtin { cx.library(callee) } else { None }
}
