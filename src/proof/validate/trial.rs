//! Trying one function on many inputs, and deciding what a difference means.
//!
//! The target makes one set of choices. A difference refutes only if no choices of the source remove
//! it: because the source made none, because one blurred run covers them all and still differs, or
//! because there are few and each was tried. Where there are too many, likely ones are tried, and the
//! input is undecided unless one of them removes the difference.

use fastrand::Rng;
use indexmap::IndexMap;

use super::effort::Effort;
use super::lockstep::Outcome;
use super::pair::Pair;
use super::sides::Lockstep;
use super::symbolic;
use super::verdict::{Counterexample, Verdict};
use super::version::named_by;
use crate::ir::{Function, Global, Int, Value};
use crate::proof::interpret::{Choices, Datum, Hints, Machine, Program, Side, Stop, Strategy, World, mix};
use crate::semantics::NAN_CHOICE;

/// The steps that a function gets in all, for each input that it may be given. A short function so gets all
/// its inputs, and one that always runs to the limit a twelfth of them.
const STEPS_PER_INPUT: u64 = 250;
/// The steps of the source on most inputs. That is enough for loops with small counts, and a random count
/// would not end within any limit.
const STEPS_PER_RUN: u64 = 3000;
/// Up to this many bits of choice, every choice of the source is tried. That covers one frozen byte in 256
/// runs.
const MAX_TRIED_BITS: u32 = 8;
/// How many numbers of each kind are tried as the source's choice. Each costs a run, and a miss only leaves
/// the input undecided.
const MAX_MODELS: usize = 8;
/// One input in so many gets eight times the steps, which adds at most a quarter to the limits of all.
const LONG_RUN_PERIOD: u32 = 32;
/// A model of the solver fixes no pointer, memory or callee, so it is run in several worlds that do.
const WORLDS_PER_MODEL: i32 = 16;

pub struct Checked {
    pub verdict: Verdict,
    /// For each callee that was run, on how many inputs that ran to the end.
    pub ran: IndexMap<Global, u32>,
    pub ran_when_refuted: Vec<Global>,
    pub solver_trouble: Option<String>,
}

/// What one input showed.
enum InputVerdict {
    Agreed,
    /// The run came to no end that counts.
    Stopped(Stop),
    /// The sides differ, in a way that may be allowed for this reason.
    Undecided(&'static str),
    Unmodelled(&'static str),
    Refuted(Counterexample),
    /// The sides differ, but perhaps only because a callee's body was ignored.
    NeedsCallees,
}

impl InputVerdict {
    /// Why the input is undecided, if it is.
    fn obstacle(&self) -> Option<String> {
        match self {
            InputVerdict::Undecided(why) => Some(format!("the two sides differ, but {why}")),
            InputVerdict::Unmodelled(what) => Some(format!("{what} is not modelled")),
            _ => None,
        }
    }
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
        let Some(solver) = effort.solver else { return checked };
        if let Verdict::Refuted(_) = checked.verdict {
            return checked;
        }
        match symbolic::prove(self, solver, effort.solver_limit) {
            symbolic::Proof::Holds { covers_undef } => checked.verdict = Verdict::Proved { covers_undef },
            symbolic::Proof::Suspect(arguments) => {
                tester.pair.scope.deep = true;
                for seed in (0..WORLDS_PER_MODEL).map(|index| mix((effort.seed, "model", index))) {
                    let trial = tester.attempt(seed, &arguments, STEPS_PER_RUN);
                    if let InputVerdict::Refuted(example) = trial {
                        (checked.verdict, checked.ran_when_refuted) = (Verdict::Refuted(example), tester.ran);
                        break;
                    } else if let Some(why) = trial.obstacle() {
                        checked.verdict = checked.verdict.or_worse(Verdict::undecided(why));
                    }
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
        let (mut inputs, mut ran) = (0, IndexMap::<Global, u32>::new());
        let mut obstacles = IndexMap::<String, u32>::new();
        let mut stops = IndexMap::<Stop, u32>::new();
        let budget = u64::from(effort.inputs) * STEPS_PER_INPUT;
        let mut index = 0;
        while index < effort.inputs && self.steps < budget {
            let limit = if (index + 1) % LONG_RUN_PERIOD == 0 { 8 * STEPS_PER_RUN } else { STEPS_PER_RUN };
            match self.attempt(mix((effort.seed, index)), &[], limit) {
                InputVerdict::Agreed => {
                    inputs += 1;
                    self.ran.iter().for_each(|&callee| *ran.entry(callee).or_default() += 1);
                }
                InputVerdict::Stopped(stop) => *stops.entry(stop).or_default() += 1,
                trial @ (InputVerdict::Undecided(_) | InputVerdict::Unmodelled(_)) => {
                    let why = trial.obstacle().unwrap_or_default();
                    log::debug!("@{name}: input {index} is undecided: {why}");
                    *obstacles.entry(why).or_default() += 1;
                }
                InputVerdict::Refuted(example) => {
                    return Checked {
                        verdict: Verdict::Refuted(example),
                        ran,
                        ran_when_refuted: self.ran.clone(),
                        solver_trouble: None,
                    };
                }
                InputVerdict::NeedsCallees => {
                    log::debug!("@{name}: input {index} needs the bodies of callees");
                    (self.pair.scope.deep, self.steps) = (true, 0);
                    continue;
                }
            }
            index += 1;
        }
        let unsupported = commonest(stops.iter().filter(|(stop, _)| matches!(stop, Stop::Unsupported(_))));
        let verdict = match (commonest(&obstacles), unsupported.or(commonest(&stops))) {
            (Some(why), _) => Verdict::Undecided { why: why.clone(), agreed: inputs },
            (None, Some(&stop)) if inputs == 0 => Verdict::Unchecked(explain(stop)),
            (None, Some(&stop @ Stop::Unsupported(_))) => {
                Verdict::Undecided { why: explain(stop), agreed: inputs }
            }
            _ if inputs == 0 => Verdict::Unchecked("no input was tried".into()),
            _ => Verdict::Tested { inputs, through_callers: false },
        };
        Checked { verdict, ran, ran_when_refuted: Vec::new(), solver_trouble: None }
    }

    /// Tries the input that `seed` makes, with the `given` arguments in place of its own.
    fn attempt(&mut self, seed: u64, given: &[Option<Datum>], limit: u64) -> InputVerdict {
        let Pair { programs, functions, scope, usages, .. } = self.pair;
        let world = World::new(programs[0].cx, &self.hints, usages, seed);
        let arguments = match draw_arguments(programs[0], functions[0], &world, given) {
            Ok(arguments) => arguments,
            Err(stop) => return InputVerdict::Stopped(stop),
        };
        let steps = &mut self.steps;
        let mut run = |strategy| {
            let target_strategy = if seed.is_multiple_of(2) {
                Strategy::Script(0)
            } else {
                Strategy::Random(Rng::with_seed(seed))
            };
            let machine = |index: usize, side, strategy, limit| {
                let mut machine = Machine::new(programs[index], &world, scope, side, Choices::new(strategy));
                machine.step_limit = limit;
                machine
            };
            let source = machine(0, Side::Source, strategy, limit);
            let mut lockstep =
                Lockstep::new(&world, source, machine(1, Side::Target, target_strategy, 3 * limit));
            let outcome = lockstep.run(functions, &arguments);
            *steps += lockstep.source.steps;
            (outcome, lockstep)
        };

        let (outcome, first) = run(Strategy::Script(0));
        self.ran.clone_from(&first.source.ran);
        let difference = match outcome {
            Outcome::Agreed => return InputVerdict::Agreed,
            Outcome::Unmodelled(what) => return InputVerdict::Unmodelled(what),
            Outcome::Stopped(stop) => return InputVerdict::Stopped(stop),
            Outcome::Differed(difference) => difference,
        };
        log::trace!("before: {}; after: {}", difference.before, difference.after);
        if first.source.skipped_a_body || first.target.skipped_a_body {
            return InputVerdict::NeedsCallees;
        }
        let others = try_other_choices(first.source.choices.count, &mut run);
        if let Some(InputVerdict::Undecided(_)) = others
            && likely_choices(&first, &arguments, &self.hints)
                .into_iter()
                .any(|strategy| matches!(run(strategy).0, Outcome::Agreed))
        {
            return InputVerdict::Agreed;
        }
        match (others, first.doubts()) {
            (Some(InputVerdict::Undecided(_)) | None, Some(why)) => return InputVerdict::Undecided(why),
            (Some(trial), _) => return trial,
            (None, None) => {}
        }
        let input = first.describe_input(functions[0], &arguments);
        InputVerdict::Refuted(Counterexample {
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
) -> Option<InputVerdict> {
    let is_sure = |run: &Lockstep| run.doubts().is_none() && !run.source.skipped_a_body;
    if open == 0 || matches!(run(Strategy::Blur), (Outcome::Differed(_), blurred) if is_sure(&blurred)) {
        return None;
    }
    let mut script = 1;
    while open <= MAX_TRIED_BITS && script < 1 << open {
        match run(Strategy::Script(script)) {
            (Outcome::Agreed, _) => return Some(InputVerdict::Agreed),
            (Outcome::Unmodelled(what), _) => return Some(InputVerdict::Unmodelled(what)),
            (Outcome::Stopped(stop), _) => return Some(InputVerdict::Stopped(stop)),
            (Outcome::Differed(_), other) if is_sure(&other) => open = open.max(other.source.choices.count),
            (Outcome::Differed(_), _) => open = u32::MAX,
        }
        script += 1;
    }
    (open > MAX_TRIED_BITS)
        .then_some(InputVerdict::Undecided("the source has too many choices to try them all"))
}

/// The choices with which the source is likely to do what the target did in the `first` run.
fn likely_choices(first: &Lockstep, arguments: &[Datum], hints: &Hints) -> Vec<Strategy> {
    let picks = &first.target.choices.picks;
    let mut models = vec![Int::bool(true)];
    models.extend(picks.iter().take(MAX_MODELS));
    models.extend(arguments.iter().flatten().map(|lane| lane.bits).take(MAX_MODELS));
    models.extend(hints.numbers().take(MAX_MODELS));

    let mut strategies = vec![Strategy::Replay(picks.clone())];
    strategies.extend((1..1 << NAN_CHOICE).map(|choice| Strategy::Nan(Int::new(NAN_CHOICE, choice))));
    strategies.extend(models.into_iter().map(Strategy::Like));
    strategies.extend((0..MAX_MODELS as u64).map(|seed| Strategy::Random(Rng::with_seed(seed))));
    strategies
}

fn commonest<'a, T>(counts: impl IntoIterator<Item = (&'a T, &'a u32)>) -> Option<&'a T> {
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(item, _)| item)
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
        Stop::Unsupported(what) | Stop::Exotic(what) => format!("the interpreter cannot run {what}"),
        Stop::OutOfSteps => "no input ran to the end within the limit of steps".into(),
    }
}
