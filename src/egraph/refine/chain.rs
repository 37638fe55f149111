//! Refinements of refinements, and those that are about phis, addresses, lanes, fields and calls.
//!
//! An offer that gains nothing is not taken, but it is still another form of its instruction, one way.
//! Here such forms are gathered for an instruction's operands and for itself, and rules match any of
//! them, with the flags that earlier rules gave. Nothing is kept, since any edit might outdate it.

use super::build::Builder;
use super::forms::{Form, Forms};
use crate::egraph::pattern::{Candidate, Index, Instance, Matcher};
use crate::egraph::site::{Depth, Site};
use crate::egraph::terms::{Item, Link, Offer};
use crate::egraph::trace::Trace;
use crate::ir::{EntitySet, Value};

/// How many operators below an instruction other forms are looked for. Few patterns reach further.
const DEPTH: u32 = 3;
/// The most forms that refinements may add for one value. Each is matched in turn, so rules that undo each
/// other need this to end.
const MAX_FORMS: usize = 12;

/// Whether an operand of `inst`, or one of theirs, has had an offer that was not taken.
pub fn has_other_forms(site: &Site, offered: &EntitySet<Value>) -> bool {
    let operands = |value| site.func.operation(value).1.iter().copied();
    operands(site.inst).any(|operand| {
        offered.contains(operand)
            || site.func[operand].op.is_pure() && operands(operand).any(|inner| offered.contains(inner))
    })
}

/// What must be read for these patterns, and for a chain if there may be one.
pub fn depth(patterns: Depth, is_chained: bool) -> Depth {
    Depth { levels: patterns.levels.max(if is_chained { 2 * DEPTH } else { 0 }), ..patterns }
}

/// What refinements offer the site's instruction, besides what [`Site::offers`] finds. The searches and
/// matches that this takes are added to `spent`.
pub fn offers(
    site: &mut Site,
    rules: &Index,
    depth: Depth,
    offered: &EntitySet<Value>,
    spent: &mut usize,
    trace: &mut Trace,
) -> Vec<Offer> {
    let (func, scope, root) = (site.func, site.scope, site.inst);
    let (forms, mut below) = Forms::read(site, depth);
    below.retain(|&mut (value, level)| (1..=DEPTH).contains(&level) && offered.contains(value));
    below.sort_by_key(|&(value, _)| scope.order(func, value));
    // To read a form is less work than a match.
    *spent += forms.all.len() / 4;
    let mut builder = Builder::new(forms, rules);
    for (value, _) in below {
        refine(&mut builder, value, spent, trace);
    }
    refine(&mut builder, root, spent, trace)
}

/// Applies the rules to each form of `value`, those that this adds too.
fn refine(builder: &mut Builder, value: Value, spent: &mut usize, trace: &mut Trace) -> Vec<Offer> {
    let (rules, cx) = (builder.rules, builder.forms.site.scope.cx);
    let (mut offers, mut items, mut matches, mut next) = (Vec::new(), Vec::new(), Vec::new(), 0);
    while let Some(&index) = builder.forms.of.get(&value.into()).and_then(|forms| forms.get(next)) {
        next += 1;
        let form = builder.forms.all[index].clone();
        let root = builder.forms.application(&form, None);
        for candidate @ Candidate { pattern, .. } in rules.candidates(&builder.forms, root) {
            let rule = pattern.rule;
            trace.time(rule, || Matcher::search(&builder.forms, candidate, root, &mut matches));
            *spent += 1 + matches.len();
            for found in &matches {
                builder.start(value);
                let item = trace.time(rule, || Instance::new(builder, cx, pattern, found).result());
                if pattern.reach.is_some() {
                    trace.count_match(rule, item.is_some());
                }
                let Some(item) = item.filter(|item| items.len() < MAX_FORMS && !items.contains(item)) else {
                    continue;
                };
                items.push(item);
                let forms = &builder.forms;
                let inner =
                    found.premises.iter().flat_map(|&(_, index)| &forms.all[usize::from(index)].links);
                let earlier: Vec<Link> = inner.chain(&form.links).chain(&builder.folds).copied().collect();
                if let (Item::Term(_), Some(own), false) =
                    (item, forms.of.get(&item), builder.repeats_undef())
                {
                    let links = [&earlier[..], &[Link { rule, of: value, to: item }]].concat();
                    builder.forms.enter(Form { own: value.into(), links, ..forms.all[own[0]].clone() });
                }
                if pattern.reach.is_some() || !earlier.is_empty() {
                    offers.push(Offer { rule, item, earlier });
                }
            }
        }
    }
    offers
}
