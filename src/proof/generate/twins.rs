//! One step written twice, with other promises each time, where a pass will merge, hoist, sink or
//! speculate it. The step that is left may promise only what both did.

use super::memory::{Address, Transfer};
use super::{Generator, LaneType, Theme, Ty};
use crate::ir::Op;

/// An instruction without its promises.
#[derive(Clone)]
enum Action {
    Operator(Op, Vec<String>),
    Load(Address),
    Store(String, Address),
    Call(usize, Vec<(Ty, String)>),
    Transfer(Transfer),
    Restricted(usize),
}

impl Generator<'_> {
    pub(super) fn twins(&mut self) {
        let ty = if self.plan.theme == Theme::Pointers { self.main } else { self.some_type() };
        let step = self.step(ty);
        if self.chance(30) {
            let first = self.perform(ty, &step);
            if self.rng.bool() {
                self.show(ty, first);
            }
            let second = self.perform(ty, &step);
            return self.show(ty, second);
        }
        let result = self.fork(ty, &step);
        self.show(ty, result);
        if self.chance(30) {
            let again = self.perform(ty, &step);
            self.show(ty, again);
        }
    }

    fn show(&mut self, ty: Ty, value: Option<String>) {
        if let Some(value) = value {
            self.observe(ty, value);
        }
    }

    fn step(&mut self, ty: Ty) -> Action {
        let computes = matches!(ty.kind, LaneType::Int(_)) || ty.is_float() && !self.avoids_floats;
        match self.rng.u8(..20) {
            0 => Action::Restricted(self.restricted_callee()),
            1..8 if self.uses_memory() => Action::Load(self.place(ty)),
            8..11 if self.uses_memory() => Action::Store(self.value(ty, 0), self.place(ty)),
            11..13 if self.uses_memory() && self.plan.theme != Theme::Pointers => {
                Action::Transfer(self.some_transfer())
            }
            _ if computes && self.chance(60) => {
                let op = self.some_operator(ty);
                Action::Operator(op, self.operands(op, ty, 0))
            }
            _ => {
                let (callee, arguments) = self.unknown_callee(ty);
                Action::Call(callee, arguments)
            }
        }
    }

    fn perform(&mut self, ty: Ty, step: &Action) -> Option<String> {
        match step {
            Action::Operator(op, operands) => return Some(self.apply(*op, ty, operands)),
            Action::Load(place) => return Some(self.load_at(ty, place)),
            Action::Call(callee, arguments) => return Some(self.call_unknown(ty, *callee, arguments)),
            Action::Store(value, place) => self.store_at(ty, value, place),
            Action::Transfer(transfer) => self.transfer(transfer),
            Action::Restricted(callee) => self.restricted_call(*callee),
        }
        None
    }

    /// The step with one operand changed, so that merging the two needs a phi.
    fn vary(&mut self, ty: Ty, step: &Action) -> Action {
        let mut step = step.clone();
        match &mut step {
            Action::Operator(_, operands) => operands[0] = self.value(ty, 0),
            Action::Store(value, _) => *value = self.value(ty, 0),
            Action::Load(place) => *place = self.place(ty),
            Action::Call(_, arguments) => {
                for (ty, value) in arguments {
                    *value = self.value(*ty, 0);
                }
            }
            Action::Transfer(_) | Action::Restricted(_) => {}
        }
        step
    }

    /// Branches, performs the step in one arm or in both, and joins the results.
    fn fork(&mut self, ty: Ty, step: &Action) -> Option<String> {
        let other = if self.chance(25) { self.vary(ty, step) } else { step.clone() };
        let (condition, fallback) = (self.perhaps_decided(10).0, self.value(ty, 0));
        let stem = self.fresh_name()[1..].to_owned();
        self.emit(format_args!("br i1 {condition}, label %{stem}.then, label %{stem}.else"));
        let mut results = Vec::new();
        for (arm, step, percent) in [("then", step, 100), ("else", &other, 70)] {
            self.lines.push(format!("{stem}.{arm}:"));
            let (outside, aside) = (self.pool.len(), self.rng.u8(..6));
            // An effect before the step leaves only sinking, and one after it only hoisting.
            self.show(ty, (aside == 0).then(|| fallback.clone()));
            let result = if self.chance(percent) { self.perform(ty, step) } else { None };
            self.show(ty, (aside == 1).then(|| fallback.clone()));
            self.emit(format_args!("br label %{stem}.join"));
            self.pool.truncate(outside);
            results.push(result);
        }
        self.label = format!("{stem}.join");
        self.lines.push(format!("{stem}.join:"));
        let (then, otherwise) = (results[0].as_ref()?, results[1].as_ref().unwrap_or(&fallback));
        Some(
            self.define(ty, format_args!("phi {ty} [ {then}, %{stem}.then ], [ {otherwise}, %{stem}.else ]")),
        )
    }
}
