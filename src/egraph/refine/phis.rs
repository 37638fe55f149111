//! The end of the walk, when the operands of all phis are in the graph.

use rustc_hash::FxHashSet;

use super::walk::{LOAN, Walk, share_of};
use super::web::web_of;
use crate::egraph::graph::class::Sweep;

use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::language::Head;

use crate::ir::{Op, Value};

/// So many instructions go with each phi of a loop, such as casts on the ways in and out.
const WEB_SIZE: usize = 3;

impl Walk<'_, '_> {
    /// Joins the phis of loops to their operands. Returns whether there were any.
    pub(super) fn close_loops(&mut self) -> bool {
        self.graph.sweep = Sweep::Closed;
        let phis = self.graph.close_phis(self.round.func);
        let shares: usize = phis.iter().map(|&(phi, _)| share_of(self.round.func, phi)).sum();
        self.simplifier.allow(&self.graph, LOAN + WEB_SIZE * shares);
        for &(phi, node) in &phis {
            let leaf = self.graph.class_of(self.round.func, phi);
            let before = self.graph[leaf].bits;
            self.graph.merge(leaf, node, self.round.trace.justify(None, leaf, node, Vec::new()));
            if self.graph[leaf].bits != before {
                self.graph.touch(leaf);
            }
        }
        for &(phi, _) in &phis {
            self.simplifier.search_instruction(&mut self.graph, self.round.func, &mut self.round.trace, phi);
        }
        self.simplifier.finish(&mut self.graph, self.round.func, &mut self.round.trace);
        !phis.is_empty()
    }

    pub(super) fn revisit(&mut self, inst: Value) {
        self.weights.update(self.round.func, inst);
        if self.graph.lifted(inst).is_some_and(|node| self.graph[node].merged == Some(Sweep::Closed)) {
            self.round.history.has_one_form.remove(inst);
            self.terms.clear();
            self.improve(inst, &[]);
        }
    }

    pub(super) fn move_phis(&mut self) {
        let phis: Vec<Value> =
            self.round.scope.dom.preorder().iter().flat_map(|&block| self.round.func.phis(block)).collect();
        let mut tried = FxHashSet::default();
        for phi in phis {
            if !self.round.func.is_placed(phi) || !self.has_other_phi_form(phi) {
                continue;
            }
            self.terms.clear();
            let mut chosen = self.improver().evict(&[phi].into_iter().collect());
            if chosen.is_none() && !tried.contains(&phi) {
                let web = web_of(self.round.func, phi);
                tried.extend(web.iter().copied());
                chosen = (web.len() > 1).then(|| self.improver().evict(&web)).flatten();
            }
            if let Some(chosen) = chosen {
                self.make(&chosen);
            }
        }
    }

    /// Whether a rule has moved an operation into or out of this phi.
    fn has_other_phi_form(&self, phi: Value) -> bool {
        let (graph, func) = (&self.graph, &*self.round.func);
        let is_operation = |class| graph.nodes(class).iter().any(|node| matches!(node.head, Head::Op(_)));
        let is_phi =
            |user| graph.lifted(user).is_some_and(|class| graph[class].heads.covers(Heads::of(Op::Phi)));
        graph.lifted(phi).is_some_and(is_operation)
            || func.users(phi).any(|user| func[user].op != Op::Phi && is_phi(user))
    }
}
