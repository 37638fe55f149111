//! Who calls whom in a module, and which globals are used in other ways.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::{Constant, ConstantKind, Context, Function, Global, Linkage, Module, Op, Value};

/// Functions are numbered as in `Module::functions`.
#[derive(Clone, Copy)]
pub struct Site {
    pub caller: usize,
    pub call: Value,
}

pub struct CallGraph {
    /// By callee, the calls that name it and agree with its type and convention, sorted by caller.
    sites: Vec<Vec<Site>>,
    /// The globals that anything but such a call names.
    exposed: EntitySet<Global>,
    order: Vec<usize>,
    recursive: Vec<bool>,
}

impl CallGraph {
    pub fn new(module: &Module) -> CallGraph {
        let (cx, count) = (&module.context, module.functions.len());
        let mut numbers = SecondaryMap::<Global, Option<usize>>::with_capacity(cx.globals.len());
        for (number, func) in module.functions.iter().enumerate() {
            numbers[func.global] = Some(number);
        }
        let (mut sites, mut exposed) = (vec![Vec::new(); count], named_elsewhere(cx));
        for (caller, func) in module.functions.iter().enumerate() {
            for (constant, value) in func.constants() {
                let ConstantKind::Global(global) = constant.kind else {
                    add_names(constant, &mut exposed);
                    continue;
                };
                let Some(callee) = numbers[global] else { continue };
                for (call, index) in func.uses(value) {
                    if is_plain_call(func, cx, call, index, global) {
                        sites[callee].push(Site { caller, call });
                    } else {
                        exposed.insert(global);
                    }
                }
            }
        }
        let (order, recursive) = components(&sites);
        CallGraph { sites, exposed, order, recursive }
    }

    pub fn sites(&self, callee: usize) -> &[Site] {
        &self.sites[callee]
    }

    /// Whether [`Self::sites`] lists every way in which the function can be entered.
    pub fn knows_callers(&self, cx: &Context, func: &Function) -> bool {
        cx.globals[func.global].linkage == Linkage::Local && !self.exposed.contains(func.global)
    }

    /// Whether this body, and no other, is what every call of the function runs.
    pub fn is_final(&self, cx: &Context, func: &Function) -> bool {
        cx.globals[func.global].linkage != Linkage::Equivalent
            && !cx.is_interposable(func.global)
            && !["naked", "presplitcoroutine"].iter().any(|keyword| cx.has_attribute(func.global, keyword))
    }

    /// Every function, each before its callers except in a cycle.
    pub fn bottom_up(&self) -> &[usize] {
        &self.order
    }

    /// Whether it is in a cycle of direct calls.
    pub fn is_recursive(&self, function: usize) -> bool {
        self.recursive[function]
    }
}

/// The globals that are named outside the bodies of the module's functions.
pub fn named_elsewhere(cx: &Context) -> EntitySet<Global> {
    let mut named = EntitySet::with_capacity(cx.globals.len());
    named.extend(cx.globals.iter().filter(|(_, data)| data.named_elsewhere).map(|(global, _)| global));
    named
}

pub fn add_names(constant: &Constant, named: &mut EntitySet<Global>) {
    constant.contains(&mut |part| {
        match &part.kind {
            ConstantKind::Global(global) => named.extend([*global]),
            ConstantKind::Other { names, .. } => named.extend(names.iter().copied()),
            _ => {}
        }
        false
    });
}

fn is_plain_call(func: &Function, cx: &Context, user: Value, index: usize, callee: Global) -> bool {
    matches!(func[user].op, Op::Call | Op::Invoke)
        && index + 1 == func.operands(user).len()
        && func[user].call().zip(cx.signature(callee)).is_some_and(|(site, signature)| {
            site.ty == signature.ty && site.convention == signature.convention
        })
}

/// Tarjan's algorithm, along the edges from callees to callers: the order, and who is in a cycle.
fn components(sites: &[Vec<Site>]) -> (Vec<usize>, Vec<bool>) {
    const UNSEEN: usize = 0;
    const DONE: usize = usize::MAX;
    let (mut order, mut recursive) = (Vec::with_capacity(sites.len()), vec![false; sites.len()]);
    // `low` holds places on `open`, counted from one.
    let (mut low, mut open, mut path) = (vec![UNSEEN; sites.len()], Vec::new(), Vec::new());
    for root in 0..sites.len() {
        let mut next = Some(root);
        loop {
            if let Some(function) = next.take().filter(|&function| low[function] == UNSEEN) {
                open.push(function);
                low[function] = open.len();
                path.push((function, open.len(), 0));
            }
            let Some((function, place, edge)) = path.last_mut() else { break };
            match sites[*function].get(*edge) {
                Some(site) if low[site.caller] == UNSEEN => next = Some(site.caller),
                Some(site) => {
                    recursive[*function] |= low[site.caller] != DONE;
                    low[*function] = low[*function].min(low[site.caller]);
                    *edge += 1;
                }
                None => {
                    if low[*function] == *place {
                        for member in open.drain(*place - 1..) {
                            low[member] = DONE;
                            order.push(member);
                        }
                    }
                    path.pop();
                }
            }
        }
    }
    order.reverse();
    (order, recursive)
}
