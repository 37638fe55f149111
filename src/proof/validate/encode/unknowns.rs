//! The solver's terms for one lane, and the unknowns and uninterpreted functions that they are made of.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::ir::Type;
use crate::proof::interpret::mix;
use crate::proof::smt::{Script, Symbolic};
use crate::semantics::{Bits, Scalar};

/// The width of a pointer's handle, and of a state's: far more values than a function has terms.
pub(super) const HANDLE: u32 = 24;

/// One lane.
#[derive(Clone, Copy)]
pub struct SymbolicLane<'s> {
    pub bits: Symbolic<'s>,
    pub poison: Symbolic<'s>,
}

/// What both sides share.
pub struct Unknowns<'s> {
    pub(super) script: &'s Script,
    /// For each uninterpreted function, the arguments that it was applied to and the results.
    functions: FxHashMap<u64, Vec<(Vec<Symbolic<'s>>, Symbolic<'s>)>>,
}

pub(super) fn width_of(ty: Type) -> Option<u32> {
    if ty.is_ptr() { Some(HANDLE) } else { Scalar::of(ty).map(Scalar::width) }
}

impl<'s> SymbolicLane<'s> {
    pub(super) fn or_else(self, condition: Symbolic<'s>, other: SymbolicLane<'s>) -> SymbolicLane<'s> {
        SymbolicLane {
            bits: condition.select(self.bits, other.bits),
            poison: condition.select(self.poison, other.poison),
        }
    }

    pub(super) fn poisoned_if(self, condition: Symbolic<'s>) -> SymbolicLane<'s> {
        SymbolicLane { poison: self.poison | condition, ..self }
    }
}

impl<'s> Unknowns<'s> {
    pub fn new(script: &'s Script) -> Self {
        Unknowns { script, functions: FxHashMap::default() }
    }

    pub fn value(&self, ty: Type) -> Option<SymbolicLane<'s>> {
        Some(SymbolicLane { bits: self.script.variable(width_of(ty)?), poison: self.script.variable(1) })
    }

    /// The uninterpreted function `name`: a new unknown, unless an earlier application has equal arguments.
    pub(super) fn apply(&mut self, name: impl Hash, arguments: &[Symbolic<'s>], width: u32) -> Symbolic<'s> {
        self.apply_hashed(mix(name), arguments, width)
    }

    fn apply_hashed(&mut self, name: u64, arguments: &[Symbolic<'s>], width: u32) -> Symbolic<'s> {
        let widths: Vec<u32> = arguments.iter().map(|argument| argument.width()).collect();
        let earlier = self.functions.entry(mix((name, widths, width))).or_default();
        let is_repeated = |known: &[Symbolic]| known.iter().zip(arguments).all(|(a, &b)| a.is_identical(b));
        if let Some(&(_, result)) = earlier.iter().find(|(known, _)| is_repeated(known)) {
            return result;
        }
        let result = earlier.iter().fold(self.script.variable(width), |otherwise, (known, result)| {
            let equal =
                known.iter().zip(arguments).fold(otherwise.truth(true), |all, (a, &b)| all & a.equals(b));
            equal.select(*result, otherwise)
        });
        earlier.push((arguments.to_vec(), result));
        result
    }
}
