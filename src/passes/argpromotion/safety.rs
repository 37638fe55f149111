//! Whether the loads of a callee may move into its callers: they cannot fault there, and read the same.

use super::promotable::{Group, Obstacle, Part, Promotable};
use crate::analysis::address::{Address, may_stray};
use crate::analysis::alias::{Aliases, Location, Origin, Trips};
use crate::analysis::calls::CallSite;
use crate::analysis::clobbers::{Clobbers, State};
use crate::analysis::dominators::Dominators;
use crate::analysis::view::View;
use crate::ir::{Behavior, Module, Touch};

/// Keeps each caller's analyses, which promotion does not spoil, so that a large one pays for them once.
pub struct Safety {
    callers: Vec<Option<Box<(Dominators, Aliases)>>>,
    /// The same for the callee in hand, with its number.
    callee: Option<(usize, Dominators, Clobbers)>,
}

impl Safety {
    pub fn new(module: &Module) -> Safety {
        Safety { callers: module.functions.iter().map(|_| None).collect(), callee: None }
    }

    pub fn check(
        &mut self,
        module: &mut Module,
        index: usize,
        sites: &[CallSite],
        group: &Group,
    ) -> Result<(), Obstacle> {
        let allows_needless_loads = sites.iter().all(|site| {
            module.context.permissions(module.functions[site.caller].global).allows_needless_loads()
        });
        let is_readable = |member: &Promotable, part: &Part| {
            let is_readable_at = |site: &CallSite| {
                let (caller, cx) = (&module.functions[site.caller], &module.context);
                let pointer = caller.arguments(site.call)[member.index];
                let mut address = Address::of(caller, cx, pointer);
                address.advance(part.offset);
                address.is_readable(caller, cx, part.size, 1) && !may_stray(caller, cx, pointer)
            };
            member.sure_load(part).is_some()
                || (member.is_byval || allows_needless_loads)
                    && member.extent.admits(part.offset, part.size, 1)
                || !member.is_byval
                    && allows_needless_loads
                    && fresh_sites(index, sites, group, member).all(is_readable_at)
        };
        if !group.members.iter().all(|member| group.parts.iter().all(|part| is_readable(member, part))) {
            return Err("a load might fault in a caller");
        }
        let may_write_first = |site: &CallSite| {
            let call = module.functions[site.caller][site.call].call();
            call.is_some_and(|call| {
                call.bundles.iter().any(|bundle| Behavior::of_bundle(&bundle.tag).0.contains(Touch::WRITE))
            })
        };
        if !group.parts.is_empty() && sites.iter().any(may_write_first) {
            return Err("an operand bundle may write it before the callee starts");
        }
        let is_unchanged = group.parts.is_empty()
            || group.members[0].is_byval
            || self.is_read_on_entry(module, index, group)
            || self.is_unwritten_by_calls(module, index, sites, group);
        if is_unchanged { Ok(()) } else { Err("a write before a load may alias it") }
    }

    /// Whether nothing may write a part between the entry and a load of it, or a call that passes it on.
    fn is_read_on_entry(&mut self, module: &Module, index: usize, group: &Group) -> bool {
        let (func, cx) = (&module.functions[index], &module.context);
        self.callee.take_if(|callee| callee.0 != index);
        let (_, dom, clobbers) = self.callee.get_or_insert_with(|| {
            let dom = Dominators::new(func);
            let clobbers = Clobbers::new(func, cx, &dom);
            (index, dom, clobbers)
        });
        let mut is_intact = |location: Location| {
            location.is_constant(func, cx)
                || clobbers.state_before(View { func, cx, dom }, &location, location.inst) == State::Entry
        };
        group.members.iter().all(|member| {
            let param = func.params()[member.index];
            member.loads.iter().all(|&(load, _)| Location::of(func, cx, load).is_some_and(&mut is_intact))
                && member
                    .passes
                    .iter()
                    .all(|&(call, _)| is_intact(Location::new(func, cx, call, param, None).untagged()))
        })
    }

    /// Whether each caller can tell that nothing in the whole call writes what it passes.
    fn is_unwritten_by_calls(
        &mut self,
        module: &mut Module,
        index: usize,
        sites: &[CallSite],
        group: &Group,
    ) -> bool {
        let behavior = module.context.behavior_mut(module.functions[index].global);
        for member in &group.members {
            if let Some(touch) = behavior.params.get_mut(member.index) {
                *touch &= Touch::READ;
            }
        }
        group.members.iter().all(|member| {
            fresh_sites(index, sites, group, member).all(|site| {
                let (func, cx) = (&module.functions[site.caller], &module.context);
                let location =
                    Location::new(func, cx, site.call, func.arguments(site.call)[member.index], None)
                        .untagged();
                location.is_constant(func, cx)
                    || matches!(location.origin, Origin::Local(_)) && {
                        let analyses = self.callers[site.caller]
                            .get_or_insert_with(|| Box::new((Dominators::new(func), Aliases::default())));
                        let (dom, aliases) = &mut **analyses;
                        !aliases.may_write(View { func, cx, dom }, site.call, &location, Trips::Same)
                    }
            })
        })
    }
}

/// The calls whose argument for `member` is not just a member of its group, passed on.
fn fresh_sites<'a>(
    callee: usize,
    sites: &'a [CallSite],
    group: &'a Group,
    member: &Promotable,
) -> impl Iterator<Item = &'a CallSite> {
    let index = member.index;
    let is_passed =
        move |site: &CallSite| group.members.iter().any(|other| other.passes.contains(&(site.call, index)));
    sites.iter().filter(move |site| site.caller != callee || !is_passed(site))
}
