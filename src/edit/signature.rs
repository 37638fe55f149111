//! Changes the parameters of a function, and the arguments of its calls to match.

use crate::analysis::calls::CallSite;
use crate::analysis::motion::is_must_tail;
use crate::ir::{
    Attribute, Attributes, Behavior, Change, Constant, ConstantKind, Context, Fate, Function, Global,
    GlobalKind, Module, Op, Text, Touch, Type, TypeKind, Value,
};

/// For each parameter or argument, the values that take its place, or nothing if it stays.
pub type Replacements = [Option<Vec<Value>>];

/// Why the parameters of a function whose calls are all known must stay as they are, if they must.
pub fn signature_obstacle(module: &Module, func: &Function, sites: &[CallSite]) -> Option<&'static str> {
    let cx = &module.context;
    let signature = cx.signature(func.global)?;
    let exits = func.blocks().map(|block| func.terminator(block)).filter(|&last| func[last].op == Op::Ret);
    let mut last_steps =
        exits.flat_map(|ret| [func.previous(ret), func.previous(ret).and_then(|cast| func.previous(cast))]);
    let has_vector_variants = |site: &CallSite| {
        let Some(call) = module.functions[site.caller][site.call].call() else { return false };
        cx.expand(&call.attributes).any(|attribute| attribute.keyword() == "vector-function-abi-variant")
    };
    if matches!(signature.ty.kind(), TypeKind::Function { variadic: true, .. }) {
        Some("the function is variadic")
    } else if !cx.permissions(func.global).allows_new_signature() {
        Some("the function is naked, a coroutine, or tied to its signature by its convention or attributes")
    } else if sites.iter().any(has_vector_variants) {
        Some("a call names vector forms of the function")
    } else if signature.params.iter().any(|param| param.has("inalloca") || param.has("preallocated")) {
        Some("the arguments have a fixed layout")
    } else if sites.iter().any(|site| is_must_tail(&module.functions[site.caller], site.call))
        || last_steps.any(|inst| inst.is_some_and(|inst| is_must_tail(func, inst)))
    {
        Some("a musttail call ties the signature")
    } else {
        None
    }
}

/// Whether a parameter with these attributes has a role in the calling convention beyond its value.
pub fn is_reserved(attributes: &Attributes) -> bool {
    ["swifterror", "swiftself", "swiftasync", "nest", "returned", "byref"]
        .iter()
        .any(|word| attributes.has(word))
}

/// Leaves the parameter at `index` only the attributes that hold once its uses have another value.
pub fn disown_param(module: &mut Module, function: Global, index: usize, sites: &[CallSite]) {
    let holds = |attribute: &Attribute| Change::Rewired.fate_of_attribute(attribute) != Fate::Drop;
    if let GlobalKind::Function(signature) = &mut module.context.globals[function].kind {
        signature.params[index].retain(holds);
    }
    for site in sites {
        if let Some(call) = module.functions[site.caller][site.call].call_mut() {
            call.arguments[index].retain(holds);
        }
    }
}

/// Takes an attribute from a function. Others may share its group, so the rest of that is written out.
pub fn drop_attribute(func: &mut Function, cx: &mut Context, keyword: &str) {
    let Some(signature) = cx.signature(func.global) else { return };
    let rest = cx
        .expand(&signature.attributes)
        .filter(|attribute| attribute.keyword() != keyword)
        .cloned()
        .collect();
    if let GlobalKind::Function(signature) = &mut cx.globals[func.global].kind {
        signature.attributes = rest;
    }
    func.mark_edited(func.terminator(func.entry()));
}

/// Gives a function new parameters, which are values in no block. The old ones must be unused.
pub fn replace_params(func: &mut Function, cx: &mut Context, new: &Replacements) {
    let params = splice(func.params(), new, |value| value);
    let types = params.iter().map(|&param| func[param].ty).collect();
    func.set_params(params);
    let gains_pointer = gains_pointer(func, new);
    let mut signature = cx.signature(func.global).expect("a function has a signature").clone();
    let TypeKind::Function { result, .. } = *signature.ty.kind() else {
        unreachable!("it has a function type")
    };
    signature.ty = Type::new(TypeKind::Function { result, params: types, variadic: false });
    signature.params = splice(&signature.params, new, |_| Attributes::default());
    adapt_attributes(cx, &mut signature.attributes, new, gains_pointer);

    let behavior = cx.behavior_mut(func.global);
    let mut touches = splice(&behavior.params, new, |_| Touch::all()).into_iter();
    behavior.params = std::array::from_fn(|_| touches.next().unwrap_or(Touch::all()));
    if gains_pointer {
        behavior.arguments |= behavior.other;
    }
    let data = &mut cx.globals[func.global];
    data.ty = data.ty.pointing_to(signature.ty);
    data.kind = GlobalKind::Function(signature);
}

/// Fits a call to the parameters that [`replace_params`] has given its callee.
pub fn replace_arguments(func: &mut Function, cx: &Context, call: Value, callee: Global, new: &Replacements) {
    let mut operands = splice(func.arguments(call), new, |value| value);
    operands.extend(&func.operands(call)[new.len()..func.operands(call).len() - 1]);
    operands.push(func.intern(Constant::new(cx.globals[callee].ty, ConstantKind::Global(callee))));
    func.set_operands(call, &operands);
    let gains_pointer = gains_pointer(func, new);
    if let (Some(site), Some(signature)) = (func[call].call_mut(), cx.signature(callee)) {
        site.ty = signature.ty;
        site.arguments = splice(&site.arguments, new, |_| Attributes::default());
        adapt_attributes(cx, &mut site.attributes, new, gains_pointer);
    }
}

fn splice<T: Clone>(old: &[T], new: &Replacements, fill: impl Fn(Value) -> T) -> Vec<T> {
    let mut spliced = Vec::with_capacity(old.len());
    for (old, new) in old.iter().zip(new) {
        match new {
            Some(values) => spliced.extend(values.iter().map(|&value| fill(value))),
            None => spliced.push(old.clone()),
        }
    }
    spliced
}

fn gains_pointer(func: &Function, new: &Replacements) -> bool {
    new.iter().flatten().flatten().any(|&value| func[value].ty.address_space().is_some())
}

/// `allocsize` counts parameters. What was other memory becomes an argument's if its pointer is now passed.
fn adapt_attributes(cx: &Context, attributes: &mut Attributes, new: &Replacements, gains_pointer: bool) {
    let mut behavior = Behavior::default();
    cx.narrow_behavior(&mut behavior, attributes);
    // The new pointer may lead to any place that could be touched, `errno` included.
    let is_memory_stale = gains_pointer && !behavior.arguments.contains(behavior.other);
    if !is_memory_stale && !cx.expand(attributes).any(|attribute| attribute.keyword() == "allocsize") {
        return;
    }
    let renumber = |index: &str| {
        let index = index.trim().parse::<usize>().ok().filter(|&index| new.get(index) == Some(&None))?;
        Some(new[..index].iter().map(|values| values.as_ref().map_or(1, Vec::len)).sum::<usize>().to_string())
    };
    let adapted = cx.expand(attributes).filter_map(|attribute| match attribute {
        Attribute::Applied(word, _) if word == "memory" && is_memory_stale => None,
        Attribute::Applied(word, indices) if word == "allocsize" => {
            let indices: Vec<String> = indices.split(',').map(renumber).collect::<Option<_>>()?;
            Some(Attribute::Applied(word.clone(), Text::from(indices.join(","))))
        }
        _ => Some(attribute.clone()),
    });
    *attributes = adapted.collect();
}
