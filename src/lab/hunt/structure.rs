//! What a result may not contain, though no run of one thread could show it.

use indexmap::IndexMap;

use crate::ir::{Context, Function, Module, Op, Value};

/// Intrinsics that are convergent whatever their declarations say.
const CONVERGENT: [&str; 1] = ["llvm.nvvm.bar.warp.sync"];

/// The first thing in `after` that an attribute in `before` forbids.
pub fn breach(before: &Module, after: &Module) -> Option<String> {
    before.functions.iter().find_map(|old| {
        let name = &before.context.globals[old.global].name;
        let new = after.functions.iter().find(|new| after.context.globals[new.global].name == *name)?;
        let sides = [(&before.context, old), (&after.context, new)];
        let what = new_float_code(sides).or_else(|| copied_or_merged_call(sides))?;
        Some(format!("@{name} {what}"))
    })
}

type Definition<'a> = (&'a Context, &'a Function);

fn new_float_code([(cx, old), (_, new)]: [Definition; 2]) -> Option<String> {
    let is_new =
        cx.has_attribute(old.global, "noimplicitfloat") && !has_float_code(old) && has_float_code(new);
    is_new.then(|| "computes with floats under `noimplicitfloat`".into())
}

/// Whether it does more with a float than move it.
fn has_float_code(func: &Function) -> bool {
    use Op::*;
    func.all_insts().any(|inst| {
        let op = func[inst].op;
        let moves = matches!(op, BitCast | Select | Phi | Freeze | ExtractValue(_) | InsertValue(_))
            || matches!(op, ExtractElement | InsertElement | ShuffleVector);
        let is_float = |&value: &Value| func[value].ty.float().is_some();
        op.is_pure() && !moves && (is_float(&inst) || func.operands(inst).iter().any(is_float))
    })
}

/// Calls are told apart by a constant first argument, which a merged call no longer has.
fn copied_or_merged_call([old, new]: [Definition; 2]) -> Option<String> {
    let (had, has) = (calls(old), calls(new));
    has.iter().find_map(|(&(callee, number), sites)| {
        let earlier = had.iter().filter(|((name, _), _)| *name == callee).flat_map(|(_, sites)| sites);
        let is = |keyword| earlier.clone().any(|&call| has_attribute(old, call, keyword));
        let is_convergent = is("convergent") || CONVERGENT.contains(&callee);
        match had.get(&(callee, number)) {
            Some(before) if sites.len() > before.len() && (is_convergent || is("noduplicate")) => {
                Some(format!("has a copy of a call of @{callee}"))
            }
            None if number.is_none() && (is_convergent || is("nomerge")) => {
                Some(format!("has merged calls of @{callee}"))
            }
            _ => None,
        }
    })
}

/// The direct calls, by callee and by first argument, if that is a constant.
fn calls<'a>((cx, func): Definition<'a>) -> IndexMap<(&'a str, Option<u128>), Vec<Value>> {
    let mut found = IndexMap::<_, Vec<Value>>::new();
    for inst in func.all_insts().filter(|&inst| func[inst].call().is_some()) {
        let Some(callee) = func.callee(inst) else { continue };
        let number = func.arguments(inst).first().and_then(|&first| func.int(first));
        let key = (cx.globals[callee].name.as_str(), number.map(|number| number.unsigned()));
        found.entry(key).or_default().push(inst);
    }
    found
}

fn has_attribute((cx, func): Definition, call: Value, keyword: &str) -> bool {
    func[call].call().is_some_and(|site| cx.expand(&site.attributes).any(|found| found.keyword() == keyword))
        || func.callee(call).is_some_and(|callee| cx.has_attribute(callee, keyword))
}
