//! Trying one function on many inputs, and deciding what a difference means.
//!
//! The target makes one set of choices. A difference refutes only if no choices of the source remove
//! it: because the source made none, because one blurred run covers them all and still differs, or
//! because there are few and each was tried.

use fastrand::Rng;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::lockstep::{Lockstep, Outcome};
use super::{Counterexample, Effort, Verdict, named_by, symbolic};
use crate::ir::{Function, Global, Value};
use crate::proof::interpret::{
    Choices, Datum, Hints, Machine, Program, Scope, Side, Stop, Strategy, Usage, World, mix,
};

/// The steps that a function gets in all, for each input that it may be given.
const STEPS_PER_INPUT: u64 = 250;
/// The steps of the source on most inputs. A few get more.
const STEPS_PER_RUN: u64 = 3000;
/// Up to this many bits of choice, every choice of the source is tried.
const MAX_TRIED_BITS: u32 = 8;

/// A function before and after.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub programs: &'a [Program<'a>; 2],
    pub functions: [&'a Function; 2],
    pub scope: Scope<'a>,
    pub usages: &'a FxHashMap<&'a str, Usage>,
}

pub struct Checked {
    pub verdict: Verdict,
    /// For each callee that was run, on how many inputs that ran to the end.
    pub ran: IndexMap<Global, u32>,
    pub ran_when_refuted: Vec<Global>,
    pub solver_trouble: Option<String>,
}

/// What one input showed.
enum Trial {
    Agreed,
    /// The run came to no end that counts.
    Stopped(Stop),
    Undecided(&'static str),
    Refuted(Counterexample),
    /// The sides differ, but perhaps only because a callee's body was ignored.
    NeedsCallees,
}

struct Tester<'a> {
    pair: Pair<'a>,
    hints: Hints,
    steps: u64,
    /// The callees that the source ran on the latest input.
    ran: Vec<Global>,
}

impl<'a> Pair<'a> {
    pub fn check(self, effort: &Effort) -> Checked {
        let mut tester = Tester { pair: self, hints: Hints::new(self.functions), steps: 0, ran: Vec::new() };
        let mut checked = tester.sample(effort);
        let Some(solver) = effort.solver.filter(|_| !matches!(checked.verdict, Verdict::Refuted(_))) else {
            return checked;
        };
        match symbolic::prove(self, solver, effort.solver_limit) {
            symbolic::Proof::Holds { covers_undef } => checked.verdict = Verdict::Proved { covers_undef },
            symbolic::Proof::Suspect(arguments) => {
                tester.pair.scope.deep = true;
                let seeds = (0..16).map(|index| mix((effort.seed, "model", index)));
                let mut trials = seeds.map(|seed| tester.attempt(seed, &arguments, STEPS_PER_RUN));
                if let Some(Trial::Refuted(example)) = trials.find(|trial| matches!(trial, Trial::Refuted(_)))
                {
                    (checked.verdict, checked.ran_when_refuted) = (Verdict::Refuted(example), tester.ran);
                }
            }
            symbolic::Proof::Failed(error) => checked.solver_trouble = Some(error.to_string()),
            symbolic::Proof::Unknown => {}
        }
        checked
    }
}

impl Tester<'_> {
    fn sample(&mut self, effort: &Effort) -> Checked {
        let name = self.pair.programs[0].name(self.pair.functions[0].global);
        let (mut inputs, mut undecided, mut ran) = (0, 0, IndexMap::<Global, u32>::new());
        let mut obstacles = IndexMap::<String, u32>::new();
        let mut stops = IndexMap::<Stop, u32>::new();
        let budget = u64::from(effort.inputs) * STEPS_PER_INPUT;
        let mut index = 0;
        while index < effort.inputs && self.steps < budget {
            let limit = if index % 32 == 31 { 8 * STEPS_PER_RUN } else { STEPS_PER_RUN };
            match self.attempt(mix((effort.seed, index)), &[], limit) {
                Trial::Agreed => {
                    inputs += 1;
                    self.ran.iter().for_each(|&callee| *ran.entry(callee).or_default() += 1);
                }
                Trial::Stopped(stop) => *stops.entry(stop).or_default() += 1,
                Trial::Undecided(why) => {
                    log::debug!("@{name}: input {index} is undecided: {why}");
                    undecided += 1;
                    *obstacles.entry(format!("the two sides differ, but {why}")).or_default() += 1;
                }
                Trial::Refuted(example) => {
                    return Checked {
                        verdict: Verdict::Refuted(example),
                        ran,
                        ran_when_refuted: self.ran.clone(),
                        solver_trouble: None,
                    };
                }
                Trial::NeedsCallees => {
                    log::debug!("@{name}: input {index} needs the bodies of callees");
                    (self.pair.scope.deep, self.steps) = (true, 0);
                    continue;
                }
            }
            index += 1;
        }
        obstacles.extend(stops.into_iter().map(|(stop, count)| (explain(stop), count)));
        let commonest = obstacles.into_iter().max_by_key(|&(_, count)| count);
        let verdict = match commonest {
            _ if inputs > 0 => Verdict::Tested { inputs, undecided, through_callers: false },
            Some((why, _)) => Verdict::Unchecked(why),
            None => Verdict::Unchecked("no input was tried".into()),
        };
        Checked { verdict, ran, ran_when_refuted: Vec::new(), solver_trouble: None }
    }

    /// Tries the input that `seed` makes, with the `given` arguments in place of its own.
    fn attempt(&mut self, seed: u64, given: &[Option<Datum>], limit: u64) -> Trial {
        let Pair { programs, functions, scope, usages } = self.pair;
        let world = World::new(programs[0].cx, &self.hints, usages, seed);
        let arguments = match draw_arguments(&programs[0], functions[0], &world, given) {
            Ok(arguments) => arguments,
            Err(stop) => return Trial::Stopped(stop),
        };
        let steps = &mut self.steps;
        let mut run = |strategy| {
            let luck = if seed.is_multiple_of(2) {
                Strategy::Script(0)
            } else {
                Strategy::Random(Rng::with_seed(seed))
            };
            let machine = |index: usize, side, strategy, limit| {
                let mut machine = Machine::new(&programs[index], &world, scope, side, Choices::new(strategy));
                machine.step_limit = limit;
                machine
            };
            let source = machine(0, Side::Source, strategy, limit);
            let mut lockstep = Lockstep::new(&world, source, machine(1, Side::Target, luck, 3 * limit));
            let outcome = lockstep.run(functions, &arguments);
            *steps += lockstep.source.steps;
            (outcome, lockstep)
        };

        let (outcome, first) = run(Strategy::Script(0));
        self.ran.clone_from(&first.source.ran);
        let difference = match outcome {
            Outcome::Agreed => return Trial::Agreed,
            Outcome::Stopped(stop) => return Trial::Stopped(stop),
            Outcome::Differed(difference) => difference,
        };
        log::trace!("before: {}; after: {}", difference.before, difference.after);
        if first.source.skipped_a_body || first.target.skipped_a_body {
            return Trial::NeedsCallees;
        }
        if let Some(why) = first.doubts() {
            return Trial::Undecided(why);
        }
        if let Some(trial) = try_other_choices(first.source.choices.count, run) {
            return trial;
        }
        let input = first.describe_input(functions[0], &arguments);
        Trial::Refuted(Counterexample {
            caller: None,
            input,
            before: difference.before,
            after: difference.after,
        })
    }
}

/// What the other choices of the source make of a difference, or `None` if it stays with all of them.
/// The first run left so many bits `open`.
fn try_other_choices<'a>(
    mut open: u32,
    mut run: impl FnMut(Strategy) -> (Outcome, Lockstep<'a>),
) -> Option<Trial> {
    let is_sure = |run: &Lockstep| run.doubts().is_none() && !run.source.skipped_a_body;
    if open == 0 || matches!(run(Strategy::Blur), (Outcome::Differed(_), blurred) if is_sure(&blurred)) {
        return None;
    }
    let mut script = 1;
    while open <= MAX_TRIED_BITS && script < 1 << open {
        match run(Strategy::Script(script)) {
            (Outcome::Agreed, _) => return Some(Trial::Agreed),
            (Outcome::Stopped(stop), _) => return Some(Trial::Stopped(stop)),
            (Outcome::Differed(_), other) if is_sure(&other) => open = open.max(other.source.choices.count),
            (Outcome::Differed(_), _) => open = u32::MAX,
        }
        script += 1;
    }
    (open > MAX_TRIED_BITS).then_some(Trial::Undecided("the source has too many choices to try them all"))
}

fn draw_arguments(
    program: &Program,
    func: &Function,
    world: &World,
    given: &[Option<Datum>],
) -> Result<Vec<Datum>, Stop> {
    // A pointer can only be made to alias a variable that exists.
    if func.params().iter().any(|&param| func[param].ty.is_ptr()) {
        for global in named_by(func).filter(|&global| program.cx.signature(global).is_none()).take(4) {
            world.global(program.cx, &program.cx.globals[global])?;
        }
    }
    let attributes = program.cx.signature(func.global).map_or(&[][..], |signature| &signature.params);
    let draw = |(index, (&param, attributes)): (usize, (&Value, _))| match given.get(index) {
        Some(Some(value)) => Ok(Datum::clone(value)),
        _ => world.argument(func[param].ty, attributes),
    };
    func.params().iter().zip(attributes).enumerate().map(draw).collect()
}

fn explain(stop: Stop) -> String {
    match stop {
        Stop::Undefined(why) => format!("no input ran to the end; most met undefined behaviour ({why})"),
        Stop::Unsupported(what) => format!("the interpreter cannot run {what}"),
        Stop::OutOfSteps => "no input ran to the end within the limit of steps".into(),
    }
}
