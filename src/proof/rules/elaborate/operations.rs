//! Operators that work lane by lane, with their flags and what they leave open.

use smallvec::SmallVec;

use super::{Elaborator, Reading, Role};
use crate::ir::{Flags, Op};
use crate::proof::rules::claim::{Computation, Meaning, Operation, Parts};
use crate::rules::{Form, Term};
use crate::semantics::{NAN_CHOICE, Scalar, chooses_nan};

impl<'r> Elaborator<'r, '_> {
    /// An input for each flag that `same` may stand for.
    pub(super) fn declare_flags(&mut self) {
        let (rewrite, types) = (self.claim.rewrite, &self.claim.types);
        let carried = |term: &Term| match term.op() {
            Some(Op::Select) if types[term.sort].format().is_none() => Flags::empty(),
            op => op.map_or(Flags::empty(), Op::flags),
        };
        let borrowers =
            rewrite.right.parts().filter(|term| matches!(term.form, Form::Apply { same: true, .. }));
        let wanted: Flags = borrowers.map(carried).collect();
        // On an edge without a lender, the flags come from the other edges.
        let offered = self.lenders().map(carried).fold(wanted, Flags::intersection);
        let without_exact_meaning = Flags::FAST - (Flags::NNAN | Flags::NINF | Flags::NSZ);
        for flag in offered - self.lent_as_written() - without_exact_meaning - Flags::NUSW {
            self.input(Scalar::Int(1), Meaning::Flag(flag));
        }
    }

    pub(super) fn application(&mut self, term: &'r Term, op: Op, reading: Reading) -> Option<Parts> {
        let visible = match op {
            Op::BitCast | Op::CopySign | Op::IsFpClass(_) => true,
            Op::FCmp(_) | Op::FPToSI | Op::FPToUI => false,
            _ => reading.visible && !chooses_nan(op),
        };
        let values = term.operands().iter().filter(|operand| !matches!(operand.form, Form::Field(_)));
        let operands: Vec<Parts> = values
            .map(|operand| self.term(operand, Reading { visible, ..reading }))
            .collect::<Option<_>>()?;
        if term.is_recast() || !op.is_lanewise() && !matches!(op, Op::Freeze | Op::Gep(_)) {
            return self.restructure(term, op, &operands, reading.role);
        }
        let [first, last] =
            [term.operands().first()?, term.operands().last()?].map(|operand| self.claim.types[operand.sort]);
        self.by_part(term, |this, ty| {
            // One condition selects all the fields of an aggregate.
            let own: SmallVec<_> =
                operands.iter().map(|parts| parts[this.part.min(parts.len() - 1)]).collect();
            match op {
                Op::Freeze => Some(Computation::Freeze(own[0], this.pick(ty, reading.role))),
                Op::AddrSpaceCast => Some(this.unknown_of(term, own[0], ty, reading.role)),
                Op::Gep(_) => (first.width() == last.width()).then(|| this.offset(term, op, own, reading)),
                _ if matches!(term.form, Form::Apply { .. }) && !first.admits(op, ty) => None,
                _ => Some(Computation::Apply(this.operation(term, op, own, reading))),
            }
        })
    }

    fn lenders(&self) -> impl Iterator<Item = &'r Term> + use<'r> {
        self.claim.rewrite.left.parts().filter(|term| matches!(term.form, Form::Apply { lends: true, .. }))
    }

    fn lent_as_written(&self) -> Flags {
        self.lenders().map(Term::flags).reduce(Flags::intersection).unwrap_or_default()
    }

    fn offset(
        &mut self,
        term: &'r Term,
        op: Op,
        operands: SmallVec<[usize; 3]>,
        reading: Reading,
    ) -> Computation {
        let operation = self.operation(term, op, operands, reading);
        let flags = operation.optional.iter().fold(operation.flags, |flags, optional| flags | optional.0);
        Computation::Offset(operation, flags.contains(Flags::INBOUNDS).then(|| self.objects(term)))
    }

    /// Some value, the same for equal terms, that is poison if `operand` is.
    fn unknown_of(&mut self, term: &'r Term, operand: usize, ty: Scalar, role: Role) -> Computation {
        let at = self.opaque.iter().position(|known| known.0 == term).unwrap_or_else(|| {
            self.opaque.push((term, Vec::new()));
            self.opaque.len() - 1
        });
        if self.opaque[at].1.len() == self.part {
            let input = self.input(ty, Meaning::Open);
            self.opaque[at].1.push(input);
        }
        let value = self.push(ty, Computation::Variable { bits: self.opaque[at].1[self.part], poison: None });
        let either = self.equal(operand, operand, role);
        Computation::Apply(Operation::plain(Op::Select, &[either, value, value], role == Role::Total))
    }

    fn operation(
        &mut self,
        term: &'r Term,
        op: Op,
        operands: SmallVec<[usize; 3]>,
        reading: Reading,
    ) -> Operation {
        let Reading { role, visible } = reading;
        let inherits = matches!(term.form, Form::Apply { same: true, .. } | Form::Apply { lends: true, .. });
        let carried = if role == Role::Total { Flags::empty() } else { op.flags() };
        let flags = carried & (term.flags() | if inherits { self.lent_as_written() } else { Flags::empty() });
        let optional =
            self.claim.inputs.iter().enumerate().filter_map(|(index, input)| match input.meaning {
                Meaning::Flag(flag) if inherits && carried.contains(flag) => Some((flag, index)),
                _ => None,
            });
        let optional: SmallVec<[_; 3]> = optional.collect();

        let may_flip = self.claim.types[term.sort].format().is_some()
            && (flags.contains(Flags::NSZ) || optional.iter().any(|&(flag, _)| flag == Flags::NSZ));
        let zeros = match op {
            _ if !may_flip => 0,
            // Elsewhere the sign of a zero operand can show only in the sign of a zero result.
            Op::FDiv | Op::CopySign => operands.len() + 1,
            _ => 1,
        };
        let flips = (0..zeros).map(|_| self.pick(Scalar::Int(1), role)).collect();
        let nan = (chooses_nan(op) && visible).then(|| self.pick(Scalar::Int(NAN_CHOICE), role));
        // Below the root it has other users, which have seen what it chose.
        let chooser = if std::ptr::eq(term, &self.claim.rewrite.left) { role } else { Role::Pinned };
        let rounds = (op == Op::FMulAdd).then(|| self.pick(Scalar::Int(1), chooser));
        Operation { op, operands, total: role == Role::Total, flags, optional, flips, nan, rounds }
    }
}
