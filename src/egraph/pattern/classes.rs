//! Patterns over the classes of an e-graph.

use std::borrow::Cow;

use egg::Id;

use super::subject::{Application, Subject};
use super::target::Target;
use crate::domains::Fact;
use crate::egraph::graph::Graph;
use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::language::{Head, Node};
use crate::ir::{Block, Constant, Flags, Op, Permissions, Type};

impl Graph {
    /// A node as the root of a match.
    pub fn application<'a>(&self, node: &'a Node) -> Option<Application<'a, Id>> {
        let block = if let Head::Phi(block) = node.head { Some(block) } else { None };
        let (ty, operands) = (node.ty, &node.operands[..]);
        Some(Application {
            own: node.id,
            op: node.op()?,
            ty,
            flags: self.licence(),
            operands,
            block,
            node: None,
        })
    }
}

impl Subject for Graph {
    type Ref = Id;

    fn ty(&self, of: Id) -> Type {
        self.node(of).ty
    }

    fn same(&self, a: Id, b: Id) -> bool {
        Graph::same(self, a, b)
    }

    fn heads(&self, of: Id) -> Heads {
        self[of].heads
    }

    fn number(&self, of: Id) -> Option<Cow<'_, Constant>> {
        self.constant(of).map(Cow::Borrowed)
    }

    fn undefined(&self, _: Id) -> Option<bool> {
        None
    }

    fn applications(&self, of: Id) -> impl Iterator<Item = Application<'_, Id>> {
        let is_explained = self.egraph.are_explanations_enabled();
        self.nodes(of).iter().filter_map(move |node| {
            Some(Application { node: is_explained.then_some(node.id), ..self.application(node)? })
        })
    }

    fn is_above(&self, of: Id, block: Block) -> bool {
        Graph::is_above(self, of, block)
    }
}

impl Target for Graph {
    type Subject = Self;
    type Built = Id;

    fn subject(&self) -> &Self {
        self
    }

    fn permissions(&self) -> Permissions {
        self.permissions
    }

    fn fact(&mut self, of: Id) -> Option<Fact> {
        self[of].bits
    }

    fn build_constant(&mut self, constant: Constant) -> Id {
        self.add_constant(&constant)
    }

    fn build(&mut self, op: Op, ty: Type, _: Flags, operands: &[Id]) -> Option<Id> {
        Some(self.apply(op, ty, operands))
    }

    fn build_phi(&mut self, block: Block, ty: Type, operands: &[Id]) -> Option<Id> {
        Some(self.add(Node::new(Head::Phi(block), ty, operands)))
    }

    fn build_access(&mut self, model: Id, accessed: Type, operands: &[Id]) -> Option<Id> {
        let (mut node, &address) = (self.node(model).clone(), operands.last()?);
        let pointer = self[address].ty.pointing_to(accessed);
        node.operands = operands.into();
        if pointer != self[address].ty {
            node.operands[operands.len() - 1] = self.apply(Op::BitCast, pointer, &[address]);
        }
        if !node.ty.is_void() {
            node.ty = accessed;
        }
        Some(self.add(node))
    }
}
