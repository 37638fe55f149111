//! The text of a file of learned rules: by family, the most useful first, each with its gain and its example.

use std::cmp::Reverse;
use std::fmt::Write;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;

use super::generalize::Learned;
use super::notation::spelling;
use crate::ir::{Family, Op};
use crate::lab::counted;
use crate::rules::{Rewrite, Rule};

/// How many operators make a name: enough to tell most rules apart, and few enough to type.
const NAMED_OPERATORS: usize = 3;
/// A longer rule is broken before its condition or its arrow, so that it fits an editor's window.
const LINE: usize = 120;

/// Gives each rule a name that is made of its operators, and that no `known` rule or group has.
pub fn name_rules(rules: &mut [Learned], known: &[Rule]) {
    rules.sort_by_key(|rule| Reverse((rule.saving, rule.functions)));
    let mut taken = FxHashSet::default();
    for rule in known {
        taken.extend(rule.names().map(String::from));
    }
    for Learned { rule, .. } in rules {
        let rewrite @ Rewrite { left, right, .. } = rule.rewrite.as_deref().expect("it is text");
        let mut parts = vec![left];
        for next in 0..NAMED_OPERATORS * NAMED_OPERATORS {
            let Some(&part) = parts.get(next) else { break };
            parts.extend(part.operands().iter().filter(|operand| operand.op().is_some()));
        }
        let words: IndexSet<&str> = parts.into_iter().map(|part| spelling(part).0).collect();
        let stem = Vec::from_iter(words.into_iter().take(NAMED_OPERATORS)).join("-");
        let is_built = right.op().is_some() && !rewrite.is_constant(right);
        let stem = if is_built { format!("{stem}-to-{}", spelling(right).0) } else { format!("fold-{stem}") };
        let (mut name, mut number) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}-{number}");
        }
        rule.name = name.into();
    }
}

/// The rules have their names, and are in order.
pub fn text(rules: &[Learned]) -> String {
    let mut families = IndexMap::<&str, Vec<&Learned>>::new();
    for rule in rules {
        let root = rule.rule.rewrite.as_ref().and_then(|rewrite| rewrite.left.op());
        families.entry(root.map_or("", family)).or_default().push(rule);
    }
    families.sort_by_cached_key(|_, rules| Reverse(rules.iter().map(|rule| rule.saving).sum::<usize>()));
    let mut text = format!("; {} that `eqopt rules learn` found and proved.\n", counted(rules.len(), "rule"));
    for (family, rules) in families {
        let _ = writeln!(text, "\n; ---- {family}");
        for Learned { rule, text: body, example, saving, functions } in rules {
            let (saving, functions) = (counted(*saving, "instruction"), counted(*functions, "function"));
            let mut form = format!("(rule {}  {body})", rule.name);
            for gap in ["  if ", "  =>  ", "  =  "] {
                if form.lines().next().is_some_and(|line| line.len() > LINE) {
                    form = form.replacen(gap, &format!("\n{gap}"), 1);
                }
            }
            let _ = writeln!(text, "\n; Saves {saving} in {functions}. For example,\n; {example}\n{form}");
        }
    }
    text
}

fn family(root: Op) -> &'static str {
    use Op::*;
    match (root, root.family()) {
        (Shl | LShr | AShr | FShl | FShr, _) => "Shifts",
        (UDiv | SDiv | URem | SRem, _) => "Division",
        (Add | Sub | Mul, _) => "Arithmetic",
        (UMin | UMax | SMin | SMax | Abs, _) => "Minima and maxima",
        (UAddSat | USubSat | SAddSat | SSubSat, _) | (_, Family::Overflow) => "Overflow",
        (_, Family::Integer | Family::IntegerIntrinsic) => "Bitwise operations",
        (FCmp(_) | IsFpClass(_), _) | (_, Family::Float | Family::FloatIntrinsic) => "Floats",
        (_, Family::Compare | Family::ThreeWay) => "Comparisons",
        (_, Family::Cast) => "Casts",
        (_, Family::Select | Family::Freeze) => "Selects",
        _ => "Addresses",
    }
}
