//! The verifier: whether a function is well formed, as LLVM and every pass here assume.
//!
//! This file checks the shape of the function: blocks, edges, phis, and that each definition
//! dominates its uses. Unreachable code need only have the right types, so a value there may use itself.

#[cfg(test)]
mod tests;
mod types;

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::dominators::Dominators;
use crate::ir::{Block, Context, Function, Module, Op, Tail, Value};
use crate::text::{self, Printer, Source};

/// What is wrong with a function.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}{}", instruction.as_ref().map(|(_, text)| format!(", in `{text}`")).unwrap_or_default())]
pub struct Fault {
    message: String,
    /// The instruction at fault, and its text.
    instruction: Option<(Value, String)>,
}

/// Passes, or says why not.
type Check = Result<(), String>;

fn require(holds: bool, message: &str) -> Check {
    if holds { Ok(()) } else { Err(message.to_owned()) }
}

/// Verifies each function of a module as it was read, and places the first fault in the text.
pub fn verify_input(module: &Module, source: &Source) -> Result<(), text::Error> {
    let first = module.functions.par_iter().find_map_first(|func| {
        let Fault { message, instruction } = verify(func, &module.context).err()?;
        Some((func.global, instruction.map(|(inst, _)| inst), message))
    });
    first.map_or(Ok(()), |(function, inst, message)| Err(source.error_at(function, inst, message)))
}

pub fn verify(func: &Function, cx: &Context) -> Result<(), Fault> {
    let fault = |inst: Option<Value>, message| {
        let instruction = inst.map(|inst| (inst, Printer::new(func, cx).instruction(inst)));
        Fault { message, instruction }
    };
    require(func.blocks().next().is_some(), "the function has no block")
        .map_err(|message| fault(None, message))?;
    types::check_parameters(func, cx).map_err(|message| fault(None, message))?;
    for block in func.blocks() {
        check_ending(func, block).map_err(|message| fault(func.last(block), message))?;
    }
    let mut verifier = Verifier {
        func,
        cx,
        dominators: Dominators::new(func),
        predecessors: Vec::new(),
        entries: Vec::new(),
    };
    for block in func.blocks() {
        verifier.predecessors.clear();
        for inst in func.insts(block) {
            verifier.check(inst, block).map_err(|message| fault(Some(inst), message))?;
        }
    }
    Ok(())
}

/// What must hold of a block before dominators can be computed.
fn check_ending(func: &Function, block: Block) -> Check {
    let ends = func.last(block).is_some_and(|last| func[last].op.is_terminator());
    require(ends, "a block does not end in a terminator")?;
    func.successors(block).iter().try_for_each(|&target| {
        require(func.has_block(target), "a target is not in the function")?;
        require(target != func.entry(), "nothing may branch to the entry block")
    })
}

struct Verifier<'a> {
    func: &'a Function,
    cx: &'a Context,
    dominators: Dominators,
    /// Those of the current block in order, from its first phi on.
    predecessors: Vec<Block>,
    /// Room to sort the entries of a phi in.
    entries: Vec<(Block, Value)>,
}

impl Verifier<'_> {
    fn check(&mut self, inst: Value, block: Block) -> Check {
        let (func, op) = (self.func, self.func[inst].op);
        types::check_instruction(func, self.cx, inst)?;
        if op == Op::Phi || op.is_pad() {
            let is_early = func.previous(inst).is_none_or(|previous| func[previous].op == Op::Phi);
            require(is_early, "only phis may come before this in its block")?;
        }
        if op == Op::Phi {
            return self.check_phi(inst, block);
        }
        for &operand in func.operands(inst) {
            self.check_use(operand, inst, block)?;
        }
        if op.is_terminator() {
            require(func.next(inst).is_none(), "a terminator is in the middle of a block")?;
            self.check_edges(inst)?;
        }
        if op.is_pad() || op == Op::Resume {
            let personality = self.cx.signature(func.global).and_then(|found| found.personality.as_ref());
            require(personality.is_some(), "this needs its function to have a personality")?;
        }
        if func[inst].call().is_some_and(|call| call.tail == Some(Tail::Must)) {
            self.check_must_tail(inst)?;
        }
        Ok(())
    }

    /// Checks that `value` is there just before `place`, which is in `block`.
    fn check_use(&self, value: Value, place: Value, block: Block) -> Check {
        let func = self.func;
        let exists = match func[value].op {
            Op::Constant(_) => return Ok(()),
            Op::Param(_) => func.exists(value),
            _ => func.block_of(value).is_some_and(|home| func.has_block(home)),
        };
        require(exists, "an operand is not in the function")?;
        if self.dominators.is_reachable(block) && !self.dominators.is_available(func, value, place) {
            let name = Printer::new(func, self.cx).operand(value);
            return Err(format!("the definition of `{name}` does not dominate this use"));
        }
        Ok(())
    }

    fn check_phi(&mut self, phi: Value, block: Block) -> Check {
        let func = self.func;
        if self.predecessors.is_empty() {
            self.predecessors.extend(func.predecessors(block));
            self.predecessors.sort_unstable();
        }
        self.entries.clear();
        self.entries.extend(func.entries(phi).map(|(value, from)| (from, value)));
        self.entries.sort_unstable();
        if !self.entries.iter().map(|(from, _)| from).eq(&self.predecessors) {
            return Err(self.describe_mismatch());
        }
        let agree = self.entries.array_windows().all(|[a, b]| a.0 != b.0 || a.1 == b.1);
        require(agree, "a phi has different values for one predecessor")?;
        self.entries.iter().try_for_each(|&(from, value)| {
            let terminator = func.terminator(from);
            // The result of an `invoke` comes to be on its normal edge, and that of a `callbr` on each.
            let is_defined_on_edge = value == terminator
                && (func[terminator].op == Op::CallBr || func.targets(terminator).first() == Some(&block));
            if is_defined_on_edge { Ok(()) } else { self.check_use(value, terminator, from) }
        })
    }

    /// Names the first block that has not as many entries as edges.
    fn describe_mismatch(&self) -> String {
        let entries: Vec<Block> = self.entries.iter().map(|&(from, _)| from).collect();
        let same = entries.iter().zip(&self.predecessors).take_while(|(a, b)| a == b).count();
        let culprit = entries.get(same).into_iter().chain(self.predecessors.get(same)).min();
        let culprit = *culprit.expect("the lists differ");
        let count = |blocks: &[Block]| blocks.iter().filter(|&&block| block == culprit).count();
        format!(
            "a phi needs one entry for each edge, but has {} for the {} from `{}`",
            count(&entries),
            count(&self.predecessors),
            Printer::new(self.func, self.cx).label(culprit)
        )
    }

    /// Unwinding leads to pads, and nothing else does.
    fn check_edges(&self, terminator: Value) -> Check {
        let (func, op) = (self.func, self.func[terminator].op);
        func.targets(terminator).iter().enumerate().try_for_each(|(index, &target)| {
            let unwinds = matches!((op, index), (Op::Invoke, 1) | (Op::CleanupRet | Op::CatchSwitch, _));
            let head = func.insts(target).map(|inst| func[inst].op).find(|&op| op != Op::Phi);
            match head.filter(|head| head.is_pad()) {
                None => require(!unwinds, "this unwinds to a block that does not start with a pad"),
                Some(Op::LandingPad) => require(
                    unwinds && op == Op::Invoke,
                    "only the unwinding of an `invoke` may lead to a `landingpad`",
                ),
                Some(_) => require(unwinds, "only unwinding may lead to a pad"),
            }
        })
    }

    fn check_must_tail(&self, call: Value) -> Check {
        let func = self.func;
        let cast =
            func.next(call).filter(|&next| func[next].op == Op::BitCast && func.operands(next) == [call]);
        let result = cast.unwrap_or(call);
        let is_result =
            |&value: &Value| value == result || func.constant(value).is_some_and(|c| c.is_undef_or_poison());
        let returns = func
            .next(result)
            .is_some_and(|ret| func[ret].op == Op::Ret && func.operands(ret).iter().all(is_result));
        require(returns, "a `musttail` call must be followed by a `ret` of its result")
    }
}
