//! Who calls whom in a module, and which globals are used in other ways.

use cranelift_entity::SecondaryMap;
use rayon::prelude::*;

use crate::ir::{Constant, ConstantKind, Context, EntitySet, Function, Global, Linkage, Module, Op, Value};

/// Functions are numbered as in `Module::functions`.
#[derive(Clone, Copy)]
pub struct CallSite {
    pub caller: usize,
    pub call: Value,
}

#[derive(Default)]
pub struct CallGraph {
    /// By callee, the calls that name it and agree with its type and convention, sorted by caller.
    sites: Vec<Vec<CallSite>>,
    /// The globals that anything but such a call names.
    exposed: EntitySet<Global>,
    /// The functions that have had a call at some time.
    once_called: EntitySet<Global>,
    order: Vec<usize>,
    recursive: Vec<bool>,
    mentions: Vec<Mentions>,
}

/// How one function names the others.
#[derive(Default)]
struct Mentions {
    revision: Option<u64>,
    /// The callee and the instruction of each plain call.
    calls: Vec<(usize, Value)>,
    exposed: Vec<Global>,
}

impl Mentions {
    fn new(func: &Function, cx: &Context, numbers: &SecondaryMap<Global, Option<usize>>) -> Mentions {
        let mut mentions = Mentions { revision: Some(func.revision()), ..Mentions::default() };
        for (constant, value) in func.constants_that(|constant| constant.as_bits().is_none()) {
            let ConstantKind::Global(global) = constant.kind else {
                add_names(constant, &mut mentions.exposed);
                continue;
            };
            let Some(callee) = numbers[global] else { continue };
            for (call, index) in func.uses(value) {
                if is_plain_call(func, cx, call, index, global) {
                    mentions.calls.push((callee, call));
                } else {
                    mentions.exposed.push(global);
                }
            }
        }
        mentions
    }
}

impl CallGraph {
    /// Reads the functions that have changed since the last time. Returns whether [`Self::knows_callers`]
    /// has new answers.
    pub fn refresh(&mut self, module: &Module) -> bool {
        let (cx, count) = (&module.context, module.functions.len());
        self.mentions.resize_with(count, Mentions::default);
        let is_stale = |func: &Function, mentions: &Mentions| mentions.revision != Some(func.revision());
        if !module.functions.iter().zip(&self.mentions).any(|(func, mentions)| is_stale(func, mentions)) {
            return false;
        }
        let mut numbers = SecondaryMap::with_capacity(cx.globals.len());
        for (number, func) in module.functions.iter().enumerate() {
            numbers[func.global] = Some(number);
        }
        let stale =
            module.functions.par_iter().zip(&mut self.mentions).filter(|(func, old)| is_stale(func, old));
        stale.for_each(|(func, mentions)| *mentions = Mentions::new(func, cx, &numbers));

        let before = std::mem::replace(&mut self.exposed, named_elsewhere(cx));
        self.sites.resize(count, Vec::new());
        self.sites.iter_mut().for_each(Vec::clear);
        for (caller, mentions) in self.mentions.iter().enumerate() {
            self.exposed.extend(mentions.exposed.iter().copied());
            for &(callee, call) in &mentions.calls {
                self.sites[callee].push(CallSite { caller, call });
                self.once_called.insert(module.functions[callee].global);
            }
        }
        (self.order, self.recursive) = components(&self.sites);
        module.functions.iter().any(|func| before.contains(func.global) != self.exposed.contains(func.global))
    }

    pub fn sites(&self, callee: usize) -> &[CallSite] {
        &self.sites[callee]
    }

    /// Whether [`Self::sites`] lists every way in which the function can be entered.
    pub fn knows_callers(&self, cx: &Context, func: &Function) -> bool {
        cx.globals[func.global].linkage == Linkage::Local && !self.exposed.contains(func.global)
    }

    /// Whether it has lost the last of its calls, and cannot be entered in any other way.
    pub fn is_abandoned(&self, cx: &Context, index: usize, func: &Function) -> bool {
        self.sites[index].is_empty() && self.once_called.contains(func.global) && self.knows_callers(cx, func)
    }

    /// Whether this body, and no other, is what every call of the function runs.
    pub fn is_final(&self, cx: &Context, func: &Function) -> bool {
        cx.globals[func.global].linkage != Linkage::Equivalent
            && !cx.is_interposable(func.global)
            && cx.permissions(func.global).shows_its_behavior()
    }

    /// Every function, each before its callers except in a cycle.
    pub fn bottom_up(&self) -> &[usize] {
        &self.order
    }

    /// The same, in groups. Within one, a call can only be part of a cycle.
    pub fn levels(&self) -> Vec<Vec<usize>> {
        let (mut levels, mut heights) = (Vec::<Vec<usize>>::new(), vec![0; self.sites.len()]);
        for &callee in &self.order {
            let height = heights[callee];
            levels.resize(levels.len().max(height + 1), Vec::new());
            levels[height].push(callee);
            for site in &self.sites[callee] {
                heights[site.caller] = heights[site.caller].max(height + 1);
            }
        }
        levels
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

pub fn add_names(constant: &Constant, named: &mut impl Extend<Global>) {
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
fn components(sites: &[Vec<CallSite>]) -> (Vec<usize>, Vec<bool>) {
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
