//! What every call shows of an argument becomes an attribute of the parameter: a `range`, or `nonnull`.
//!
//! A range is replaced only by one at most half its size, so this comes to an end.

use rustc_hash::FxHashMap;

use crate::analysis::address;
use crate::analysis::calls::CallSite;
use crate::analysis::dominators::Dominators;
use crate::analysis::facts::{Facts, Induction};
use crate::analysis::promises::has_promises;
use crate::analysis::view::View;
use crate::domains::{Fact, Range};
use crate::edit::Journal;
use crate::ir::{Attribute, Function, GlobalKind, Int, Module, Op, Value};

/// The version of LLVM that brought the attribute `range`.
const RANGE_VERSION: u32 = 19;

/// The analyses of the callers that have been asked, each with the revision that it is of.
#[derive(Default)]
pub struct Callers(FxHashMap<usize, (u64, Dominators, Facts)>);

impl Callers {
    pub fn narrow_params(
        &mut self,
        module: &mut Module,
        index: usize,
        sites: &[CallSite],
        journal: &mut Journal,
    ) {
        for position in 0..module.functions[index].params().len() {
            let Some(attribute) = self.attribute(module, index, position, sites) else {
                continue;
            };
            if !journal.may_step() {
                continue;
            }
            let func = &mut module.functions[index];
            let param = func.params()[position];
            journal.note("ipsccp/range", || format!("found what every call passes as %{}", func.name(param)));
            if let GlobalKind::Function(signature) = &mut module.context.globals[func.global].kind {
                let others =
                    signature.params[position].iter().filter(|old| old.keyword() != attribute.keyword());
                signature.params[position] = others.chain([&attribute]).cloned().collect();
            }
            func.mark_edited(param);
            journal.revisit = true;
            self.0.remove(&index);
        }
    }

    fn attribute(
        &mut self,
        module: &Module,
        index: usize,
        position: usize,
        sites: &[CallSite],
    ) -> Option<Attribute> {
        let (func, cx) = (&module.functions[index], &module.context);
        let param = func.params()[position];
        let (ty, known) = (func[param].ty, address::param_attributes(func, cx, param)?);
        let is_tested = func.users(param).any(|user| match func[user].op {
            Op::ICmp(_) => true,
            op => !ty.is_ptr() && !matches!(op, Op::Store | Op::Ret),
        });
        let old = match known.get("range") {
            _ if !is_tested || ty.is_vector() || !cx.permissions(func.global).shows_its_behavior() => {
                return None;
            }
            _ if ty.is_ptr() && (known.has("nonnull") || known.has("byval")) => return None,
            _ if ty.is_ptr() => None,
            _ if cx.dialect.version < RANGE_VERSION => return None,
            Some(&Attribute::Range(low, high)) => Some(Range::half_open(low, high)),
            _ => Some(Range::full(ty.int_width().filter(|width| (2..=Int::MAX_WIDTH).contains(width))?)),
        };
        let is_news = |range: Range| match old {
            Some(old) => {
                old.contains_range(range) && range.span().unsigned() < old.span().unsigned().div_ceil(2)
            }
            None => !range.contains(Int::zero(range.width())),
        };
        let argument = |site: &CallSite| module.functions[site.caller].arguments(site.call)[position];
        let mut sites: Vec<&CallSite> =
            sites.iter().filter(|site| (site.caller, argument(site)) != (index, param)).collect();
        if sites.iter().any(|site| is_opaque(&module.functions[site.caller], argument(site))) {
            return None;
        }
        // Most searches fail, and the sooner for starting with the callers that are quick to analyse.
        sites.sort_by_key(|site| {
            let caller = &module.functions[site.caller];
            if caller.int(argument(site)).is_some() { 0 } else { caller.block_bound() }
        });
        let mut all = None::<Range>;
        for site in sites {
            let range = self.fact(module, site, argument(site))?.range();
            let joined = all.map_or(range, |all| all.union(range));
            if !is_news(joined) {
                return None;
            }
            all = Some(joined);
        }
        let all = all?;
        Some(match old {
            Some(_) => Attribute::Range(all.first(), all.last() + Int::one(all.width())),
            None => Attribute::Word("nonnull".into()),
        })
    }

    fn fact(&mut self, module: &Module, site: &CallSite, argument: Value) -> Option<Fact> {
        let (func, cx) = (&module.functions[site.caller], &module.context);
        if let Some(number) = func.int(argument) {
            return Some(Fact::constant(number));
        }
        let analyse = |func: &Function| (func.revision(), Dominators::new(func), Facts::new(Induction::Off));
        let entry = self.0.entry(site.caller).or_insert_with(|| analyse(func));
        if entry.0 != func.revision() {
            *entry = analyse(func);
        }
        let (_, dom, facts) = entry;
        facts.at(View { func, cx, dom }, argument, site.call)
    }
}

/// Whether an argument comes from memory or a call, with no word about its value.
fn is_opaque(caller: &Function, argument: Value) -> bool {
    matches!(caller[argument].op, Op::Load | Op::Call) && !has_promises(caller, argument)
}
