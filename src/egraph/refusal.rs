//! Why a cheaper term may not be taken.

use crate::ir::Value;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Refusal {
    /// This value may be poison where the old one is not.
    Poison(Value),
    /// So may a new operation, such as a shift that may be oversized.
    NewPoison,
    /// This value may be `undef`, and would be used twice.
    Undef(Value),
    Unavailable(Value),
    /// Nothing may go before the pad where the term is needed.
    NoPlace,
    MayTrap,
    RunsMoreOften,
    ImplicitFloat,
    /// Over the reals the term is the same, but this value may be infinite or a NaN.
    Unrelated(Value),
}

impl Refusal {
    pub fn describe(self, name: impl Fn(Value) -> String) -> String {
        match self {
            Refusal::Poison(value) => {
                format!("poison: {} may be poison where the old value is not", name(value))
            }
            Refusal::NewPoison => "poison: it may be poison where the old value is not".into(),
            Refusal::Undef(value) => format!("undef: {} may be undef, and would be used twice", name(value)),
            Refusal::Unavailable(value) => format!("{} is not available there", name(value)),
            Refusal::NoPlace => "not available there: nothing may stand before a pad".into(),
            Refusal::MayTrap => "it may trap".into(),
            Refusal::RunsMoreOften => "some path would run more than before".into(),
            Refusal::ImplicitFloat => "the function is noimplicitfloat".into(),
            Refusal::Unrelated(value) => format!("{} may be infinite or a NaN", name(value)),
        }
    }
}
