//! Whether the body of a function plainly keeps a pledge that no run checks.
//!
//! Callees are taken at their word, since each new pledge of theirs is examined too. That is sound
//! round a cycle of calls for what a function never does, and the other pledges ask for no cycle.

use rustc_hash::FxHashSet;

use super::encode::topological_order;
use super::variables;
use super::version::Version;
use crate::ir::{Attribute, ConstantKind, Function, GlobalKind, Op, Value};
use crate::proof::interpret::{Invocation, Pledge, Usage, is_volatile, pledges};

pub struct Inference<'v, 'a> {
    version: &'v Version<'a>,
    func: &'a Function,
}

impl<'v, 'a> Inference<'v, 'a> {
    pub fn new(version: &'v Version<'a>, func: &'a Function) -> Self {
        Inference { version, func }
    }

    /// `position` counts the function, its result, then its parameters. `known` is pledged there already.
    pub fn keeps(&self, position: usize, pledge: Pledge, known: &[Pledge]) -> bool {
        match (position, pledge) {
            (0, Pledge::Spares { location, writes }) => self.spares(location, writes),
            (0, Pledge::Other(attribute)) => self.has_property(attribute.keyword(), known),
            (0 | 1, _) => false,
            _ => self.func.params().get(position - 2).is_some_and(|&param| self.treats(param, pledge)),
        }
    }

    pub fn has_no_convergent_call(&self) -> bool {
        self.calls().into_iter().all(|(_, site)| !site.has("convergent"))
    }

    fn calls(&self) -> Vec<(Value, Invocation<'a>)> {
        let calls = self.func.all_insts().filter(|&inst| !self.func[inst].op.is_pure());
        calls
            .filter_map(|inst| Some((inst, Invocation::of(self.version.program.cx, self.func, inst)?)))
            .collect()
    }

    fn has_property(&self, keyword: &str, known: &[Pledge]) -> bool {
        let func = self.func;
        let is_known =
            |word| known.iter().any(|pledge| matches!(pledge, Pledge::Other(a) if a.keyword() == word));
        let only_reads =
            || ["argmem", "other", "inaccessiblemem"].iter().all(|place| self.spares(place, true));
        let is_plain = |inst: Value| match func[inst].op {
            Op::Load | Op::Store => {
                func[inst].access().is_some_and(|access| !access.volatile && !access.is_ordered())
            }
            op => !matches!(op, Op::AtomicRmw | Op::CmpXchg | Op::Fence),
        };
        let calls_have = |word| {
            self.calls().into_iter().all(|(inst, site)| site.has(word) || self.is_plain_transfer(inst))
        };
        let returns = || {
            let halts = |inst: Value| func[inst].op == Op::Store && is_volatile(&func[inst]);
            topological_order(func).is_some()
                && calls_have("willreturn")
                && !func.all_insts().any(halts)
                && !self.may_recurse(false)
        };
        match keyword {
            "nofree" => calls_have("nofree") || only_reads(),
            "nosync" => {
                func.all_insts().all(is_plain) && self.has_no_convergent_call() && calls_have("nosync")
                    || only_reads() && ["argmem", "other"].iter().all(|place| self.spares(place, false))
            }
            "norecurse" => !self.may_recurse(true),
            "willreturn" => returns() || is_known("mustprogress") && only_reads(),
            "mustprogress" => returns() || is_known("willreturn"),
            _ => false,
        }
    }

    fn is_plain_transfer(&self, call: Value) -> bool {
        let name = self.func.callee(call).map_or("", |callee| self.version.program.name(callee));
        let volatile = self.func.arguments(call).get(3).and_then(|&flag| self.func.int(flag));
        name.starts_with("llvm.mem") && volatile.is_some_and(|bit| bit.is_zero())
    }

    /// Whether calls may lead back to it: direct ones, and `through_unknown` code too.
    fn may_recurse(&self, through_unknown: bool) -> bool {
        let program = &self.version.program;
        let (mut pending, mut seen) = (vec![self.func], FxHashSet::default());
        while let Some(func) = pending.pop() {
            for (inst, site) in Inference::new(self.version, func).calls() {
                match func.callee(inst).and_then(|callee| program.body(callee)) {
                    Some(callee) if callee.global == self.func.global => return true,
                    Some(callee) if seen.insert(callee.global) => pending.push(callee),
                    None if through_unknown && !site.has("nocallback") && !site.has("norecurse") => {
                        return true;
                    }
                    _ => {}
                }
            }
        }
        false
    }

    fn spares(&self, location: &'static str, writes: bool) -> bool {
        let func = self.func;
        let avoids = |pointer: Value| !self.may_point_into(pointer, location);
        let in_calls = self.calls().into_iter().all(|(inst, site)| {
            let is_spared = |location| Pledge::Spares { location, writes };
            let promised = pledges(site.attributes());
            let spares_argument = |(index, &argument): (usize, &Value)| {
                let is_spared = if site.argument_has(index, "byval") {
                    writes
                } else {
                    promised.contains(&is_spared("argmem"))
                        || pledges(site.of_argument(index)).contains(&is_spared("argmem"))
                };
                is_spared || func[argument].ty.address_space().is_none() || avoids(argument)
            };
            // What a callee reaches as other memory may be behind an argument that was captured.
            let beyond = if location == "argmem" { "other" } else { location };
            promised.contains(&is_spared(beyond))
                && func.arguments(inst).iter().enumerate().all(spares_argument)
        });
        in_calls
            && func.all_insts().all(|inst| match (func[inst].op, func.operands(inst)) {
                (Op::Load, &[pointer]) if func[inst].is_simple_access() => writes || avoids(pointer),
                (Op::Store, &[_, pointer]) if func[inst].is_simple_access() => !writes || avoids(pointer),
                (Op::Call | Op::Invoke | Op::Phi | Op::Alloca(_) | Op::LandingPad, _) => true,
                (Op::Br | Op::Switch | Op::Ret | Op::Unreachable | Op::Resume, _) => true,
                (Op::Load | Op::AtomicRmw | Op::CmpXchg, &[pointer, ..]) | (Op::Store, &[_, pointer]) => {
                    avoids(pointer) && !(location == "inaccessiblemem" && is_volatile(&func[inst]))
                }
                (op, _) => op.is_pure(),
            })
    }

    fn may_point_into(&self, pointer: Value, location: &str) -> bool {
        let (func, cx) = (self.func, self.version.program.cx);
        let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
        while let Some(value) = pending.pop() {
            let mut constant = func.constant(value);
            while let Some(ConstantKind::Expr(expr)) = constant.map(|constant| &constant.kind)
                && matches!(expr.op, Op::Gep(_) | Op::BitCast)
            {
                constant = expr.operands.first();
            }
            let reaches: &[&str] = match (func[value].op, constant.map(|constant| &constant.kind)) {
                _ if !seen.insert(value) => &[],
                (_, Some(&ConstantKind::Global(global))) => match &cx.globals[global].kind {
                    GlobalKind::Variable(variable) if variable.constant => &[],
                    _ => &["other"],
                },
                (Op::Alloca(_), None) => &[],
                (Op::Param(_), None) => &["argmem"],
                (op @ (Op::Gep(_) | Op::BitCast | Op::Select | Op::Phi), None) => {
                    let operands = func.operands(value);
                    pending.extend(match op {
                        Op::Select => &operands[1..],
                        Op::Phi => operands,
                        _ => &operands[..1],
                    });
                    &[]
                }
                _ => &["argmem", "other", "errnomem"],
            };
            if reaches.contains(&location) {
                return true;
            }
        }
        false
    }

    fn treats(&self, param: Value, pledge: Pledge) -> bool {
        let func = self.func;
        let usage = || variables::follow(&self.version.program, func, param);
        match pledge {
            Pledge::Spares { writes, .. } => {
                !usage().contains(if writes { Usage::WRITTEN } else { Usage::READ })
            }
            Pledge::Forgets { part, by_result } => {
                let mut keeping = Usage::ESCAPES;
                keeping.set(Usage::RETURNED, by_result);
                keeping.set(Usage::COMPARED, part == "address" && !by_result);
                !usage().intersects(keeping)
            }
            Pledge::Other(Attribute::Applied(word, ranges)) if word == "initializes" => {
                self.initializes(param, ranges)
            }
            Pledge::Other(attribute) => {
                let mut returns = func.all_insts().filter(|&inst| func[inst].op == Op::Ret);
                attribute.keyword() == "returned" && returns.all(|inst| func.operands(inst) == [param])
            }
        }
    }

    /// Whether it stores to all of these `(start, end)` ranges before it does anything else with memory.
    fn initializes(&self, param: Value, ranges: &str) -> bool {
        let (func, cx) = (self.func, self.version.program.cx);
        let offset = |pointer: Value| match func.operation(pointer) {
            _ if pointer == param => Some(0),
            (Op::Gep(ty), &[base, index]) if base == param => {
                func.int(index)?.signed().checked_mul(cx.alloc_size(ty)?.into())
            }
            _ => None,
        };
        let opening = func.insts(func.entry()).filter(|&inst| !func[inst].op.is_pure());
        let stores = opening.take_while(|&inst| func[inst].op == Op::Store && func[inst].is_simple_access());
        let stored = stores.filter_map(|store| {
            let &[value, pointer] = func.operands(store) else { return None };
            let start = offset(pointer)?;
            Some((start, start.checked_add(cx.store_size(func[value].ty)?.into())?))
        });
        let mut stored: Vec<(i128, i128)> = stored.collect();
        stored.sort_unstable();
        let bounds: Vec<i128> =
            ranges.split(['(', ')', ',', ' ']).filter_map(|word| word.parse().ok()).collect();
        bounds.as_chunks().0.iter().all(|&[start, end]| {
            stored.iter().fold(start, |done, &(from, to)| if from <= done { done.max(to) } else { done })
                >= end
        })
    }
}
