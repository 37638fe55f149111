//! Leaving a block or a function: terminators, the phis that they lead to, and the end of a call.

use smallvec::SmallVec;

use super::promise::Promise;
use super::{Datum, Ending, Event, Machine, Reply, Stop};
use crate::ir::{Block, Op, Value};

impl Machine<'_> {
    pub(super) fn finish_call(&mut self, inst: Value, reply: Reply) -> Result<Option<Event>, Stop> {
        let func = self.func();
        let (data, site) = (&func[inst], self.site(inst));
        match reply {
            Reply::Unwind if site.has("nounwind") => {
                return Err(Stop::Undefined("a `nounwind` call unwinds"));
            }
            Reply::Unwind if data.op == Op::Invoke => self.jump(inst, func.targets(inst)[1])?,
            Reply::Unwind => return self.leave(Reply::Unwind),
            Reply::Return(_) if site.has("noreturn") => {
                return Err(Stop::Undefined("a `noreturn` call returns"));
            }
            Reply::Return(mut value) => {
                self.apply_float_flags_to_all(data.flags, data.ty, &mut value);
                self.hold_to(&site.result_promise(), data.ty, &mut value)?;
                self.proceed(inst, value);
                if data.op == Op::Invoke {
                    self.jump(inst, func.targets(inst)[0])?;
                }
            }
        }
        Ok(None)
    }

    pub(super) fn terminate(&mut self, inst: Value) -> Result<Option<Event>, Stop> {
        const ON_UNDEF: &str = "a branch on undef or poison";
        let func = self.func();
        let (operands, targets) = (func.operands(inst), func.targets(inst));
        let target = match (func[inst].op, operands) {
            (Op::Br, []) => targets[0],
            (Op::Br, &[condition]) => targets[usize::from(self.definite(condition, ON_UNDEF)?.is_zero())],
            (Op::Switch, &[value, ..]) => {
                let value = self.definite(value, ON_UNDEF)?;
                let case = func.entries(inst).skip(1).find(|&(case, _)| func.int(case) == Some(value));
                case.map_or(targets[0], |(_, to)| to)
            }
            (Op::IndirectBr, &[address]) => self.indirect_target(address, targets)?,
            (Op::Ret, _) => {
                let mut value = Datum::new();
                if let &[result] = operands {
                    value = self.operand(result)?;
                    self.hold_to(
                        &Promise::of_attributes(self.signature().result.iter()),
                        func[result].ty,
                        &mut value,
                    )?;
                }
                return self.leave(Reply::Return(value));
            }
            (Op::Resume, &[exception]) => {
                let thrown = self.operand(exception)?.first().copied();
                self.ledger.claim(thrown, "a change to which exception is rethrown");
                return self.leave(Reply::Unwind);
            }
            (Op::Unreachable, _) => return Err(Stop::Undefined("it reaches `unreachable`")),
            _ => return Err(Stop::Unsupported("`callbr` or a funclet")),
        };
        self.jump(inst, target).map(|()| None)
    }

    fn indirect_target(&mut self, address: Value, targets: &[Block]) -> Result<Block, Stop> {
        let (func, address) = (self.func(), self.scalar(address)?);
        let spelling = self.inspect(self.locate(address, 1)?.object, |object| object.name.clone()).flatten();
        let label = spelling.as_ref().and_then(|spelling| spelling.strip_suffix(')')?.rsplit_once('%'));
        let named = |&target: &Block| label.is_some_and(|(_, label)| func.block_name(target) == label.trim());
        match targets.iter().copied().find(named) {
            Some(target) => Ok(target),
            None if targets.iter().any(|&target| func.block_name(target).is_empty()) => {
                Err(Stop::Unsupported("an `indirectbr` to a block without a name"))
            }
            None => Err(Stop::Undefined("an `indirectbr` to a block that it does not list")),
        }
    }

    fn jump(&mut self, terminator: Value, to: Block) -> Result<(), Stop> {
        let func = self.func();
        let from = func.block_of(terminator).expect("a terminator is in a block");
        let mut arriving = SmallVec::<[(Value, Datum); 4]>::new();
        for phi in func.phis(to) {
            let mut value =
                self.operand(func.incoming(phi, from).expect("a phi has an entry for each edge"))?;
            self.apply_float_flags_to_all(func[phi].flags, func[phi].ty, &mut value);
            arriving.push((phi, value));
        }
        self.steps += arriving.len() as u64;
        let frame = self.frame();
        frame.inst = func.insts(to).nth(arriving.len()).expect("a block ends in a terminator");
        frame.values.extend(arriving);
        Ok(())
    }

    fn leave(&mut self, reply: Reply) -> Result<Option<Event>, Stop> {
        match reply {
            Reply::Unwind if self.has_attribute("nounwind") => {
                return Err(Stop::Undefined("a `nounwind` function unwinds"));
            }
            Reply::Return(_) if self.has_attribute("noreturn") => {
                return Err(Stop::Undefined("a `noreturn` function returns"));
            }
            _ => {}
        }
        let first_slot = self.frame().first_slot;
        self.slots[first_slot..].iter_mut().for_each(|(_, contents)| contents.alive = false);
        self.frames.pop();
        Ok(match reply {
            _ if !self.frames.is_empty() => {
                self.answer(reply);
                None
            }
            Reply::Return(value) => Some(Event::End(Ending::Return(value))),
            Reply::Unwind => Some(Event::End(Ending::Unwind)),
        })
    }
}
