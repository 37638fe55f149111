//! What callers are told of a function: its type, its convention and its attributes.

use super::inference::Inference;
use super::verdict::{Counterexample, Verdict};
use super::version::Version;
use crate::ir::{Attribute, Context, Global, Signature};
use crate::proof::interpret::{AttributeRole, Pledge, pledges, with_role};

/// The attributes of a function, of its result, and of each parameter.
pub fn positions<'a>(cx: &'a Context, signature: &'a Signature) -> Vec<Vec<&'a Attribute>> {
    let lists = [&signature.attributes, &signature.result].into_iter().chain(&signature.params);
    lists.map(|list| cx.expand(list).collect()).collect()
}

/// The verdict on a function that both modules have, apart from its body.
pub fn compare(
    versions @ [old, new]: &[Version; 2],
    globals @ [before, after]: [Global; 2],
) -> Option<Verdict> {
    let (a, b) = old.program.cx.signature(before).zip(new.program.cx.signature(after))?;
    let (mut had, has) = (positions(old.program.cx, a), positions(new.program.cx, b));
    let keeps_abi = a.convention == b.convention
        && had.iter().zip(&has).all(|(had, has)| unshared(had, has, AttributeRole::Abi).is_none());
    if a.ty != b.ty || !keeps_abi {
        if !new.has_only_direct_calls(after) {
            return Some(broken_interface(versions, globals, [&had, &has]));
        } else if !calls_agree(new, after, &has) {
            return Some(Verdict::undecided("it changes how values are passed, and a call does not follow"));
        }
    }
    // Parameters that move take their attributes along.
    if a.ty != b.ty || new.has_only_direct_calls(after) && looks_promoted(versions, globals) {
        let pooled: Vec<_> = had.drain(2..).flatten().collect();
        had.resize(has.len(), pooled);
    } else if let Some(attribute) =
        had[1..].iter().zip(&has[1..]).find_map(|(a, b)| unshared(a, b, AttributeRole::Fixed))
    {
        return Some(unmodelled(attribute));
    }
    let inference = new.program.body(after).map(|func| Inference::new(new, func));
    if inference.as_ref().is_some_and(Inference::has_no_convergent_call) {
        had[0].retain(|attribute| attribute.keyword() != "convergent" || has[0].contains(attribute));
    }
    if let Some(attribute) = unshared(&had[0], &has[0], AttributeRole::Fixed) {
        return Some(unmodelled(attribute));
    }
    unfounded(inference.as_ref(), &had, &has)
}

/// The verdict on a local function that only the second module has.
pub fn added(new: &Version, global: Global) -> Option<Verdict> {
    let has = positions(new.program.cx, new.program.cx.signature(global)?);
    let inference = new.program.body(global).map(|func| Inference::new(new, func));
    unfounded(inference.as_ref(), &vec![Vec::new(); has.len()], &has)
}

/// Promoting a pointer to the pointer that it leads to keeps the function's type, but the parameter
/// gets another name or loses its promises.
pub fn looks_promoted(versions: &[Version; 2], globals: [Global; 2]) -> bool {
    let params = |side: usize| {
        let program = &versions[side].program;
        let (func, signature) = program.body(globals[side]).zip(program.cx.signature(globals[side]))?;
        Some(
            func.params().iter().map(move |&param| (func[param].ty, func.name(param))).zip(&signature.params),
        )
    };
    params(0).zip(params(1)).is_some_and(|(before, after)| {
        before
            .zip(after)
            .any(|(((ty, old), had), ((_, new), has))| ty.is_ptr() && (old != new || has.len() < had.len()))
    })
}

/// An attribute of this role that only one of two lists has.
fn unshared<'a>(a: &[&'a Attribute], b: &[&'a Attribute], role: AttributeRole) -> Option<&'a Attribute> {
    let (a, b) = (with_role(a, role), with_role(b, role));
    a.iter().chain(&b).copied().find(|attribute| !a.contains(attribute) || !b.contains(attribute))
}

fn unmodelled(attribute: &Attribute) -> Verdict {
    Verdict::undecided(format!("its attribute `{}` differs, and is not modelled", attribute.keyword()))
}

/// The verdict on a function whose callers, which may be anywhere, have to pass values in another way.
fn broken_interface(
    [old, new]: &[Version; 2],
    [before, after]: [Global; 2],
    [had, has]: [&[Vec<&Attribute>]; 2],
) -> Verdict {
    let undecided = Verdict::undecided("its type, its calling convention or how a value is passed differs");
    let Some((a, b)) = old.program.cx.signature(before).zip(new.program.cx.signature(after)) else {
        return undecided;
    };
    if old.is_local(before) || !a.defined || a.ty != b.ty {
        return undecided;
    }
    let refuted =
        |[before, after]: [String; 2]| Verdict::Refuted(Counterexample::from_outside(&before, &after));
    // One convention has both a name and a number.
    if a.convention != b.convention && !a.convention.starts_with("cc") && !b.convention.starts_with("cc") {
        let name = |signature: &Signature| {
            if signature.convention.is_empty() { "ccc".into() } else { signature.convention.clone() }
        };
        return refuted([a, b].map(|signature| format!("has the convention `{}`", name(signature))));
    }
    for (position, (had, has)) in had.iter().zip(has).enumerate().skip(1) {
        let Some(keyword) = unshared(had, has, AttributeRole::Abi).map(Attribute::keyword) else { continue };
        let [was, is] = [had, has].map(|list| list.iter().any(|attribute| attribute.keyword() == keyword));
        // It harms no caller to extend a result, or not to count on an extended argument.
        let is_generous = matches!(keyword, "signext" | "zeroext") && is == (position == 1);
        if was != is && !is_generous && !matches!(keyword, "align" | "noext") {
            let place =
                if position == 1 { "its result".into() } else { format!("parameter {}", position - 1) };
            return refuted(
                [was, is].map(|has| format!("has {}`{keyword}` on {place}", if has { "" } else { "no " })),
            );
        }
    }
    undecided
}

/// Whether every call of a local function passes values as its definition takes them.
fn calls_agree(version: &Version, global: Global, positions: &[Vec<&Attribute>]) -> bool {
    let signature = version.program.cx.signature(global);
    version.calls_of(global).into_iter().all(|call| {
        let mut lists = [&call.result].into_iter().chain(&call.arguments).zip(&positions[1..]);
        signature
            .is_some_and(|signature| (signature.ty, &signature.convention) == (call.ty, &call.convention))
            && lists.all(|(given, taken)| {
                with_role(&given.iter().collect::<Vec<_>>(), AttributeRole::Abi)
                    .iter()
                    .all(|found| taken.contains(found))
            })
    })
}

/// The verdict on the promises that a function gains. A definition is run under those of values, and
/// has the others inferred anew. Nothing can show a declaration to keep any.
fn unfounded(
    inference: Option<&Inference>,
    had: &[Vec<&Attribute>],
    has: &[Vec<&Attribute>],
) -> Option<Verdict> {
    for (position, (had, has)) in had.iter().zip(has).enumerate() {
        let known = pledges(had.iter().copied());
        let is_founded = |pledge: &Pledge| {
            known.contains(pledge) || inference.is_some_and(|body| body.keeps(position, *pledge, &known))
        };
        let runs = with_role(has, AttributeRole::Run);
        let is_unfounded = |attribute: &&&Attribute| {
            !pledges([**attribute]).iter().all(is_founded)
                || inference.is_none() && runs.contains(attribute) && !had.contains(attribute)
        };
        if let Some(attribute) = has.iter().find(is_unfounded) {
            let keyword = attribute.keyword();
            return Some(Verdict::undecided(format!(
                "it promises more by `{keyword}`, and is not shown to keep that"
            )));
        }
    }
    None
}
