//! Asking the solver whether one loop-free function refines another.

use std::time::Duration;

use smallvec::SmallVec;

use super::encode::{Encoder, Term, Unknowns};
use super::fingerprint::Fingerprint;
use super::pair::Pair;
use super::version::named_by;
use crate::ir::{Attribute, Attributes, Context, Function, Int, Op, Signature, Type};
use crate::proof::interpret::{Datum, Invocation, Lane, Program, Role, Side, lane_types, role};
use crate::proof::smt::{Answer, Encoding, Limit, Script, Solver, SolverError};
use crate::semantics::Bits;

/// Larger functions are only tested.
const MAX_INSTRUCTIONS: usize = 250;

pub enum Proof {
    Holds {
        covers_undef: bool,
    },
    /// Arguments on which the sides may differ. Those that hold pointers are left open.
    Suspect(Vec<Option<Datum>>),
    Unknown,
    Failed(SolverError),
}

pub fn prove(pair: Pair, solver: &Solver, limit: Duration) -> Proof {
    if is_in_reach(pair) { ask(pair, solver, limit).unwrap_or(Proof::Unknown) } else { Proof::Unknown }
}

/// Whether the encoding says all that matters of these functions, and has a chance.
fn is_in_reach(pair @ Pair { programs, functions, scope, revised, .. }: Pair) -> bool {
    let is_plain = |(program, func): (&Program, &Function)| {
        // What such a call does depends on the other threads that make it.
        let is_convergent =
            |inst| Invocation::of(program.cx, func, inst).is_some_and(|site| site.may_have("convergent"));
        let mut names = named_by(func).map(|global| program.name(global));
        !func.all_insts().any(is_convergent)
            && func.all_insts().nth(MAX_INSTRUCTIONS).is_none()
            && !names.any(|name| [scope.entered, scope.altered, revised].iter().any(|set| set.contains(name)))
    };
    programs.into_iter().zip(functions).all(is_plain)
        && has_encodable_attributes(pair)
        && Fingerprint::have_one_layout(programs[0].cx, programs[1].cx)
}

/// Whether no attribute changes the arithmetic, and each promise of a value that the target adds is
/// encoded or plainly true. The other attributes are compared apart from the bodies.
fn has_encodable_attributes(Pair { programs, functions, .. }: Pair) -> bool {
    let [old, new] = programs.each_ref().map(|program| program.cx);
    let Some((before, after)) = old.signature(functions[0].global).zip(new.signature(functions[1].global))
    else {
        return false;
    };
    let given: Vec<_> = attributes(old, before).collect();
    let has_no_effects = !touches_memory(functions[1]);
    !given.iter().any(|(_, attribute)| {
        attribute.keyword().contains("fp-math") || attribute.keyword() == "denormal_fpenv"
    }) && attributes(new, after).all(|found @ (_, attribute)| {
        let keyword = attribute.keyword();
        given.contains(&found)
            || matches!(keyword, "noundef" | "range")
            || has_no_effects && keyword == "nounwind"
            || role(attribute) != Role::Run
    })
}

/// Each attribute of a function, with a number for its position.
fn attributes<'a>(cx: &'a Context, signature: &'a Signature) -> impl Iterator<Item = (usize, &'a Attribute)> {
    let lists = [&signature.attributes, &signature.result].into_iter().chain(&signature.params);
    lists
        .enumerate()
        .flat_map(move |(position, list)| cx.expand(list).map(move |attribute| (position, attribute)))
}

fn touches_memory(func: &Function) -> bool {
    func.all_insts()
        .any(|inst| !func[inst].op.is_pure() && func[inst].op != Op::Phi && !func[inst].op.is_terminator())
}

fn ask(Pair { programs, functions, .. }: Pair, solver: &Solver, limit: Duration) -> Option<Proof> {
    let script = Script::default();
    let mut unknowns = Unknowns::new(&script);
    let (cx, source) = (programs[0].cx, functions[0]);
    let types = source
        .params()
        .iter()
        .map(|&param| lane_types(cx, source[param].ty).ok())
        .collect::<Option<Vec<_>>>()?;
    let arguments =
        types.iter().map(|types| types.iter().map(|&ty| unknowns.value(ty)).collect::<Option<Vec<Term>>>());
    let arguments = arguments.collect::<Option<Vec<_>>>()?;
    let before = Encoder::new(programs[0], source, Side::Source, &mut unknowns).run(&arguments)?;
    let after = Encoder::new(programs[1], functions[1], Side::Target, &mut unknowns).run(&arguments)?;
    if after.effects.iter().any(|effect| !before.effects.contains(effect)) {
        return None;
    }

    let spoilt =
        before.result.iter().zip(&after.result).map(|(a, b)| !a.poison & (b.poison | !a.bits.equals(b.bits)));
    let wrong_result = spoilt.fold(script.constant(Int::bool(false)), |a, b| a | b);
    let wrong_effects = !before.state.equals(after.state) | (before.returns ^ after.returns);
    let goal = !before.undefined & (after.undefined | wrong_effects | (before.returns & wrong_result));
    let wanted: Vec<_> = arguments.iter().flatten().flat_map(|term| [term.bits, term.poison]).collect();
    Some(match solver.check(Encoding::Exact, goal, &wanted, Limit::Time(limit)) {
        Err(error) => Proof::Failed(error),
        Ok(Answer::Unknown) => Proof::Unknown,
        Ok(Answer::Unsatisfiable) => {
            let is_definite = |attributes: &Attributes| attributes.has("noundef");
            let definite = cx.signature(source.global)?.params.iter().all(is_definite);
            Proof::Holds {
                covers_undef: definite && !touches_memory(source) && !touches_memory(functions[1]),
            }
        }
        Ok(Answer::Satisfied(values)) => {
            let mut lanes = values.chunks(2).map(|pair| Lane::new(pair[0]).poisoned_if(pair[1].is_one()));
            let argument = |types: &SmallVec<[Type; 4]>| {
                let value: Datum = lanes.by_ref().take(types.len()).collect();
                types.iter().all(|ty| !ty.is_ptr()).then_some(value)
            };
            Proof::Suspect(types.iter().map(argument).collect())
        }
    })
}
