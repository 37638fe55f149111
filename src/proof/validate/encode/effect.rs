//! Instructions with effects, of which only this is known: equal ones in equal states do the same.

use super::unknowns::{HANDLE, width_of};
use super::{Encoder, SymbolicLane};
use crate::ir::{Op, Type, TypeKind, Value};
use crate::proof::interpret::mix;
use crate::proof::smt::Symbolic;
use crate::proof::validate::fingerprint::Fingerprint;
use crate::semantics::Bits;

impl<'s> Encoder<'_, 's> {
    /// A load, store, call or the like, as a function of the state and of its operands.
    pub(super) fn effect(&mut self, inst: Value, types: &[Type]) -> Option<Vec<SymbolicLane<'s>>> {
        let (func, data) = (self.func, &self.func[inst]);
        let operands = self.operands(inst)?;
        let callee = func.callee(inst).map(|callee| self.cx.globals[callee].name.as_str());
        if let (Some("llvm.assume"), [condition, _], []) = (callee, &operands[..], types)
            && func[func.operands(inst)[0]].ty == Type::bool()
        {
            self.undefined_if(condition[0].poison | !condition[0].bits);
            return Some(Vec::new());
        }
        let operand_types: Vec<Type> = func.operands(inst).iter().map(|&operand| func[operand].ty).collect();
        if operand_types.iter().any(|ty| ty.is_token() || *ty.kind() == TypeKind::Metadata) {
            return None;
        }
        let kind = mix((Fingerprint::of_instruction(self.program, data), operand_types, callee));
        let mut inputs: Vec<Symbolic<'s>> = Vec::new();
        for lane in operands.concat() {
            inputs.push(lane.poison.select(lane.bits.number(0), lane.bits));
            inputs.push(lane.poison);
        }
        inputs.push(self.path.state);
        self.behaviour.effects.push(kind);

        // Each piece of metadata is one more way to be undefined or poison, so dropping it is provable.
        let mut promises = Vec::new();
        for attachment in data.attachments() {
            promises.append(&mut self.program.digests.promises(attachment));
        }
        promises.push(0);
        let mut any = |what: &str, at: usize| {
            let reasons =
                promises.iter().map(|promise| self.unknowns.apply((kind, what, at, promise), &inputs, 1));
            reasons.reduce(|a, b| a | b)
        };
        let undefined = any("undefined", 0)?;
        let poison = (0..types.len()).map(|at| any("poison", at)).collect::<Option<Vec<_>>>()?;
        self.undefined_if(undefined);
        if data.op != Op::Load || !data.access()?.is_simple() {
            self.path.state = self.unknowns.apply((kind, "state"), &inputs, HANDLE);
        }
        if data.op == Op::Call || data.op == Op::Store && data.access()?.volatile {
            let halts = self.unknowns.apply((kind, "halts"), &inputs, 1);
            self.end_if(halts);
        }
        let lane = |(at, (&ty, poison))| {
            Some(SymbolicLane { bits: self.unknowns.apply((kind, at), &inputs, width_of(ty)?), poison })
        };
        types.iter().zip(poison).enumerate().map(lane).collect()
    }
}
