//! What an identity that is written in Rust works with.

use egg::Id;

use crate::domains::Fact;
use crate::egraph::graph::Graph;
use crate::egraph::graph::language::Operands;
use crate::egraph::scope::Scope;
use crate::ir::{Function, Value};

/// A class that a rule found equal to the node being searched.
pub struct Conclusion {
    pub rule: usize,
    pub class: Id,
    /// The class is one of the node's own parts, or a constant, so the node adds nothing to it.
    pub subsumes: bool,
    /// Equalities that the match relied on.
    pub premises: Vec<(Id, Id)>,
}

/// A rule adds nodes freely, and says which classes equal its subject.
pub struct Search<'s> {
    pub graph: &'s mut Graph,
    pub func: &'s Function,
    pub scope: Scope<'s>,
    pub rule: usize,
    pub conclusions: &'s mut Vec<Conclusion>,
}

impl Search<'_> {
    pub(super) fn equals(&mut self, class: Id) -> Option<()> {
        self.conclusions.push(Conclusion { rule: self.rule, class, subsumes: false, premises: Vec::new() });
        Some(())
    }

    /// The subject equals one of its own parts.
    pub(super) fn reduces_to(&mut self, class: Id) -> Option<()> {
        self.conclusions.push(Conclusion { rule: self.rule, class, subsumes: true, premises: Vec::new() });
        Some(())
    }

    /// The classes of `operands`, each replaced by the simpler one that it has.
    pub(super) fn substituted(&mut self, operands: &[Value], simpler: &[Option<Id>]) -> Operands {
        let mut classes = Operands::new();
        for (&operand, new) in operands.iter().zip(simpler) {
            classes.push(new.unwrap_or_else(|| self.class(operand)));
        }
        classes
    }

    pub(super) fn class(&mut self, value: Value) -> Id {
        let id = self.graph.class_of(self.func, value);
        self.graph.find(id)
    }

    /// What is known of a value of an integer type.
    pub(super) fn fact(&mut self, value: Value) -> Fact {
        let class = self.class(value);
        self.graph.fact(class)
    }
}
