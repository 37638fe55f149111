//! The end of a round, when the operands of all phis are in the graph.

use rustc_hash::FxHashSet;

use super::Round;
use crate::egraph::class::Sweep;
use crate::egraph::extract::web_of;
use crate::egraph::heads::Heads;
use crate::egraph::language::Head;
use crate::egraph::trace::Phase;
use crate::ir::{Op, Value};

impl Round<'_> {
    /// Joins the phis of loops to their operands. Returns whether there were any.
    pub(super) fn close_loops(&mut self) -> bool {
        self.trace.enter(Phase::Saturate);
        self.graph.sweep = Sweep::Closed;
        let phis = self.graph.close_phis(self.func);
        for &(phi, node) in &phis {
            let leaf = self.graph.class_of(self.func, phi);
            let before = self.graph[leaf].bits;
            self.graph.merge(leaf, node, self.trace.justify(None, leaf, node, Vec::new()));
            if self.graph[leaf].bits != before {
                self.graph.touch(leaf);
            }
        }
        for &(phi, _) in &phis {
            self.saturate_at(phi);
        }
        self.saturator.finish(&mut self.graph, self.func, &mut self.trace);
        !phis.is_empty()
    }

    pub(super) fn revisit(&mut self, inst: Value) {
        self.weights.update(self.func, inst);
        if self.graph.lifted(inst).is_some_and(|node| self.graph[node].merged == Some(Sweep::Closed)) {
            self.history.barren.remove(inst);
            self.terms.clear();
            self.improve(inst, &[]);
        }
    }

    pub(super) fn move_phis(&mut self) {
        let phis: Vec<Value> =
            self.scope.dom.preorder().iter().flat_map(|&block| self.func.phis(block)).collect();
        let mut tried = FxHashSet::default();
        for phi in phis {
            if !self.func.is_placed(phi) || !self.has_other_phi_form(phi) {
                continue;
            }
            self.terms.clear();
            let mut chosen = self.extractor().evict(&[phi].into_iter().collect());
            if chosen.is_none() && !tried.contains(&phi) {
                let web = web_of(self.func, phi);
                tried.extend(web.iter().copied());
                chosen = (web.len() > 1).then(|| self.extractor().evict(&web)).flatten();
            }
            if let Some(chosen) = chosen {
                self.lower(&chosen);
            }
        }
    }

    /// Whether a rule has moved an operation into or out of this phi.
    fn has_other_phi_form(&self, phi: Value) -> bool {
        let Round { graph, func, .. } = self;
        let is_operation = |class| graph.nodes(class).iter().any(|node| matches!(node.head, Head::Op(_)));
        let is_phi =
            |user| graph.lifted(user).is_some_and(|class| graph[class].heads.covers(Heads::of(Op::Phi)));
        graph.lifted(phi).is_some_and(is_operation)
            || func.users(phi).any(|user| func[user].op != Op::Phi && is_phi(user))
    }
}
