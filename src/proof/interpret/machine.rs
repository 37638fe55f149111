//! The state of one side, and the loop that steps it from one event to the next.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::aliasing::Tagged;
use super::compute::Typed;
use super::digests::{MUST_PROGRESS, digest};
use super::ledger::Ledger;
use super::memory::{Contents, Object};
use super::promise::Promise;
use super::{Choices, Datum, Event, Lane, Program, Reply, Side, Stop, World, mix};
use crate::ir::{Attribute, Block, Context, Function, Global, Int, Op, Signature, Value};

/// A random argument can make a recursion of any depth, and each call looks at all frames. A deeper run
/// counts as out of steps.
const MAX_FRAMES: usize = 48;

/// How the rest of the module is treated, by name.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Whether every function with a body is run. If not, those outside `entered` are unknown code.
    pub deep: bool,
    pub entered: &'a FxHashSet<&'a str>,
    /// The globals that the two modules do not declare alike.
    pub altered: &'a FxHashSet<&'a str>,
    /// The library functions whose meaning the change may rest on.
    pub understood: &'a FxHashSet<&'a str>,
}

pub(super) struct Frame<'a> {
    pub func: &'a Function,
    /// The instruction that runs next, or the call that is under way.
    pub inst: Value,
    pub values: FxHashMap<Value, Datum>,
    /// The stack slots from this one on die with the frame.
    pub first_slot: usize,
}

pub struct Machine<'a> {
    pub program: &'a Program<'a>,
    pub(super) world: &'a World<'a>,
    pub(super) scope: Scope<'a>,
    pub(super) side: Side,
    pub(super) frames: Vec<Frame<'a>>,
    pub(super) slots: Vec<(Object, Contents)>,
    /// What this side knows of the world's objects.
    pub(super) outer: Vec<Contents>,
    pub(super) tagged: Vec<Tagged<'a>>,
    /// How often memory has changed.
    pub(super) writes: u64,
    reply: Option<Reply>,
    doubt: Option<&'static str>,
    pub ledger: Ledger,
    pub choices: Choices,
    pub steps: u64,
    pub step_limit: u64,
    /// The functions that were run.
    pub ran: Vec<Global>,
    /// Whether a function that has a body was treated as unknown code.
    pub skipped_a_body: bool,
    /// Whether a float operation may have rounded.
    pub rounded: bool,
    /// Whether a float operation allowed another formula.
    pub rewritable: bool,
}

impl<'a> Machine<'a> {
    pub fn new(
        program: &'a Program<'a>,
        world: &'a World<'a>,
        scope: Scope<'a>,
        side: Side,
        choices: Choices,
    ) -> Self {
        Machine {
            program,
            world,
            scope,
            side,
            frames: Vec::new(),
            slots: Vec::new(),
            outer: Vec::new(),
            tagged: Vec::new(),
            writes: 0,
            reply: None,
            doubt: None,
            ledger: Ledger::default(),
            choices,
            steps: 0,
            step_limit: 0,
            ran: Vec::new(),
            skipped_a_body: false,
            rounded: false,
            rewritable: false,
        }
    }

    pub fn cx(&self) -> &'a Context {
        self.program.cx
    }

    /// Why a difference between this run and another may mean nothing.
    pub fn doubts(&self) -> Option<&'static str> {
        self.doubt.or_else(|| self.may_have_aliased().then_some("it may break a promise about aliasing"))
    }

    pub fn doubt(&mut self, reason: &'static str) {
        self.doubt.get_or_insert(reason);
    }

    /// Begins a call of `func`. Stack slots from `first_slot` on die with it.
    pub fn enter(
        &mut self,
        func: &'a Function,
        arguments: Vec<Datum>,
        first_slot: usize,
    ) -> Result<(), Stop> {
        if self.frames.len() >= MAX_FRAMES {
            return Err(Stop::OutOfSteps);
        }
        if !self.ran.contains(&func.global) {
            self.ran.push(func.global);
        }
        let inst = func.first(func.entry()).expect("a block is not empty");
        self.frames.push(Frame { func, inst, values: FxHashMap::default(), first_slot });
        let signature = self.signature();
        let changes_arithmetic = |attribute: &Attribute| match attribute {
            Attribute::Pair(key, value) => key.contains("fp-math") && value.as_deref() != Some("false"),
            _ => matches!(attribute.keyword(), "strictfp" | "vscale_range" | "presplitcoroutine" | "naked"),
        };
        if self.cx().expand(&signature.attributes).any(changes_arithmetic) {
            self.doubt("an attribute changes what its instructions mean");
        }
        for ((&param, attributes), mut value) in func.params().iter().zip(&signature.params).zip(arguments) {
            self.hold_to(&Promise::of_attributes(attributes.iter()), func[param].ty, &mut value)?;
            self.frame().values.insert(param, value);
        }
        Ok(())
    }

    /// Ends the call that the last event asked for.
    pub fn answer(&mut self, reply: Reply) {
        self.reply = Some(reply);
    }

    /// Runs to the next event.
    pub fn advance(&mut self) -> Result<Event, Stop> {
        while self.steps < self.step_limit {
            if let Some(event) = self.step()? {
                return Ok(event);
            }
        }
        Err(Stop::OutOfSteps)
    }

    /// Whether a run that is out of steps comes back to the very same state, and so never ends.
    pub fn is_stuck(&mut self) -> bool {
        /// The most steps of one trip round the loop, which is less than a run gets, so the question costs
        /// less than the run did.
        const PATIENCE: usize = 2000;
        // A call that is about to return is in another state than one that is about to be made.
        if self.reply.is_some() && !matches!(self.step(), Ok(None)) {
            return false;
        }
        let position = |machine: &Self| {
            (machine.frames.len(), machine.frames.last().map(|top| top.inst), machine.writes)
        };
        let (start, values) = (position(self), self.frame().values.clone());
        for _ in 0..PATIENCE {
            if !matches!(self.step(), Ok(None)) || self.frames.len() < start.0 {
                return false;
            }
            if position(self) == start && self.frame().values == values {
                return true;
            }
        }
        false
    }

    /// Whether a loop without effects in what is running may be undefined behaviour.
    pub fn must_progress(&self) -> bool {
        let func = self.func();
        let says_so = |block: Block| {
            let mut attachments = func[func.terminator(block)].attachments().iter();
            attachments.any(|found| self.program.digests.promises(found).contains(&digest(MUST_PROGRESS)))
        };
        // A loop must make progress only if each of its back edges says so.
        let is_bound = |&header: &Block| {
            let latches = latches(func, header);
            !latches.is_empty() && latches.into_iter().all(says_so)
        };
        self.is_within("mustprogress")
            || self.is_within("willreturn")
            || func
                .blocks()
                .filter(|&block| says_so(block))
                .flat_map(|block| func.successors(block))
                .any(is_bound)
    }

    pub fn has_ended(&self) -> bool {
        self.frames.is_empty()
    }

    pub(super) fn func(&self) -> &'a Function {
        self.frames.last().expect("a function is running").func
    }

    pub(super) fn has_attribute(&self, keyword: &str) -> bool {
        self.frames.last().is_some_and(|frame| self.cx().has_attribute(frame.func.global, keyword))
    }

    pub(super) fn operand(&mut self, value: Value) -> Result<Datum, Stop> {
        if let Some(known) = self.frame().values.get(&value) {
            return Ok(known.clone());
        }
        let constant =
            self.func().constant(value).ok_or(Stop::Unsupported("a value without a definition"))?;
        let datum = self.constant(constant)?;
        self.frame().values.insert(value, datum.clone());
        Ok(datum)
    }

    pub(super) fn typed_operands(&mut self, values: &[Value]) -> Result<SmallVec<[Typed; 3]>, Stop> {
        values.iter().map(|&value| Ok((self.func()[value].ty, self.operand(value)?))).collect()
    }

    pub(super) fn scalar(&mut self, value: Value) -> Result<Lane, Stop> {
        self.operand(value).map(|datum| datum[0])
    }

    /// A number that must be neither undef nor poison.
    pub(super) fn definite(&mut self, value: Value, otherwise: &'static str) -> Result<Int, Stop> {
        let lane = self.scalar(value)?;
        self.forget_provenance(lane).defined().ok_or(Stop::Undefined(otherwise))
    }

    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.frames.last_mut().expect("a function is running")
    }

    pub(super) fn signature(&self) -> &'a Signature {
        self.cx().signature(self.func().global).expect("a body belongs to a function")
    }

    fn step(&mut self) -> Result<Option<Event>, Stop> {
        self.steps += 1;
        let (func, inst) = (self.func(), self.frame().inst);
        if let Some(reply) = self.reply.take() {
            return self.finish_call(inst, reply);
        }
        let data = &func[inst];
        let (value, event) = match data.op {
            Op::Call | Op::Invoke => return self.call(inst),
            Op::Alloca(content) => (self.alloca(inst, content)?, None),
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg | Op::Fence => self.access(inst)?,
            Op::LandingPad => {
                self.record_clauses(inst)?;
                let promise = Promise { noundef: true, nonnull: true, ..Promise::default() };
                (self.world.result(mix(("exception", self.world.clock.get())), data.ty, &promise)?, None)
            }
            op if op.is_terminator() => return self.terminate(inst),
            op if op.is_pure() => (self.pure(inst)?, None),
            _ => return Err(Stop::Unsupported("`va_arg` or a funclet")),
        };
        self.proceed(inst, value);
        Ok(event)
    }

    fn pure(&mut self, inst: Value) -> Result<Datum, Stop> {
        let func = self.func();
        let data = &func[inst];
        let mut operands = self.typed_operands(func.operands(inst))?;
        for ((ty, value), attributes) in
            operands.iter_mut().zip(data.call().map_or(&[][..], |call| &call.arguments))
        {
            self.hold_to(&Promise::of_attributes(attributes.iter()), *ty, value)?;
        }
        let mut value = self.compute(data.op, data.flags, data.ty, &operands)?;
        if data.op.is_intrinsic() {
            let promise = Promise::of_attributes(data.call().into_iter().flat_map(|call| call.result.iter()));
            self.hold_to(&promise.with_metadata(self.cx(), data), data.ty, &mut value)?;
        }
        Ok(value)
    }

    pub(super) fn proceed(&mut self, inst: Value, value: Datum) {
        let frame = self.frame();
        frame.values.insert(inst, value);
        frame.inst = frame.func.next(inst).unwrap_or(inst);
    }
}

/// The predecessors of `header` that can be reached only through it.
fn latches(func: &Function, header: Block) -> Vec<Block> {
    let (mut pending, mut outside) = (vec![func.entry()], FxHashSet::default());
    while let Some(block) = pending.pop() {
        if block != header && outside.insert(block) {
            pending.extend(func.successors(block));
        }
    }
    func.predecessors(header).iter().copied().filter(|block| !outside.contains(block)).collect()
}
