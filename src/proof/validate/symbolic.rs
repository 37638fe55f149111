//! Asking the solver whether one loop-free function refines another.

use std::time::Duration;

use smallvec::SmallVec;

use super::encode::{Encoder, Unknowns};
use super::fingerprint::Fingerprint;
use super::pair::Pair;
use super::signatures::positions;
use super::unmodelled::calls_with;
use super::version::named_by;
use crate::ir::{Attribute, Attributes, Function, Int, Op, Type};
use crate::proof::interpret::{AttributeRole, Datum, Lane, Program, Side, lane_types, role};
use crate::proof::smt::{Answer, Encoding, Limit, Script, Solver, SolverError};
use crate::semantics::Bits;

/// Larger functions are only tested. Each effect is compared with all like ones before it, so a query grows
/// with the square of this.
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
        let mut names = named_by(func).map(|global| program.name(global));
        // What a convergent call does depends on the other threads that make it.
        calls_with(program, func, "convergent").is_empty()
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
    let (had, has) = (positions(old, before), positions(new, after));
    let changes_arithmetic = |attribute: &&Attribute| {
        attribute.keyword().contains("fp-math") || attribute.keyword() == "denormal_fpenv"
    };
    let has_no_effects = !touches_memory(functions[1]);
    let is_encodable = |position: usize, attribute: &Attribute| {
        had.get(position).is_some_and(|given| given.contains(&attribute))
            || matches!(attribute.keyword(), "noundef" | "range")
            || has_no_effects && attribute.keyword() == "nounwind"
            || role(attribute) != AttributeRole::Run
    };
    !had.iter().any(|list| list.iter().any(changes_arithmetic))
        && has
            .iter()
            .enumerate()
            .all(|(position, list)| list.iter().all(|attribute| is_encodable(position, attribute)))
}

fn touches_memory(func: &Function) -> bool {
    func.all_insts()
        .any(|inst| !func[inst].op.is_pure() && func[inst].op != Op::Phi && !func[inst].op.is_terminator())
}

fn ask(Pair { programs, functions, .. }: Pair, solver: &Solver, limit: Duration) -> Option<Proof> {
    let script = Script::default();
    let mut unknowns = Unknowns::new(&script);
    let (cx, source) = (programs[0].cx, functions[0]);
    let (mut types, mut arguments, mut wanted) = (Vec::new(), Vec::new(), Vec::new());
    for &param in source.params() {
        let (own_types, mut lanes) = (lane_types(cx, source[param].ty).ok()?, Vec::new());
        for &ty in &own_types {
            let lane = unknowns.value(ty)?;
            wanted.extend_from_slice(&[lane.bits, lane.poison]);
            lanes.push(lane);
        }
        types.push(own_types);
        arguments.push(lanes);
    }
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
