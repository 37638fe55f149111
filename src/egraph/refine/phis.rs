//! The end of the walk, when the operands of all phis are in the graph.

use rustc_hash::FxHashSet;

use super::walk::{LOAN, Walk, share_of};
use super::web::web_of;
use crate::egraph::graph::class::Sweep;
use crate::egraph::graph::heads::Heads;
use crate::egraph::graph::language::Head;
use crate::ir::{Family, Op, Value, Work};

/// So many instructions go with each phi of a loop, such as casts on the ways in and out.
const WEB_SIZE: usize = 3;

impl Walk<'_, '_> {
    /// Joins the phis of loops to their operands. Returns whether any class has changed.
    pub(super) fn close_loops(&mut self) -> bool {
        self.graph.sweep = Sweep::Closed;
        let mut phis = self.graph.take_open_phis(self.round.func);
        phis.retain(|&phi| self.changed_phis.contains(phi));
        let shares: usize = phis.iter().map(|&phi| share_of(self.round.func, phi)).sum();
        self.earn(LOAN);
        self.simplifier.allow(&self.graph, LOAN + WEB_SIZE * shares);
        let mut nodes = Vec::new();
        for &phi in &phis {
            if self.may_show_more(phi) {
                nodes.extend(self.graph.close_phi(self.round.func, phi).map(|node| (phi, node)));
            }
        }
        let progress = self.graph.progress();
        for (phi, node) in nodes {
            let leaf = self.graph.class_of(self.round.func, phi);
            let before = self.graph[leaf].bits;
            self.graph.merge(leaf, node, self.round.trace.justify(None, leaf, node, Vec::new()));
            if self.graph[leaf].bits != before {
                self.graph.touch(leaf);
            }
        }
        for &phi in &phis {
            self.simplifier.search_instruction(&mut self.graph, self.round.func, &mut self.round.trace, phi);
        }
        self.simplifier.finish(&mut self.graph, self.round.func, &mut self.round.trace);
        self.graph.progress() > progress
    }

    /// Whether a rule may match a loop's phi once it has its operands, or its bits may follow from theirs.
    /// A cast that moves in must vanish on every edge, or it would stay in the loop beside the phi.
    fn may_show_more(&mut self, phi: Value) -> bool {
        let (func, engine) = (&*self.round.func, self.round.engine);
        let is_known = |&value: &Value| {
            let bits = self.graph.lifted(value).and_then(|class| self.graph[class].bits);
            value == phi || func.int(value).is_some() || bits.is_some_and(|bits| !bits.is_unknown())
        };
        let is_computed =
            |&value: &Value| func[value].op.is_pure() && func[value].op.family() != Family::Cast;
        if engine.has_added_phi || func.operands(phi).iter().all(is_known) {
            return true;
        }
        let is_carried = func.operands(phi).iter().any(is_computed);
        let users = func.users(phi).filter(|&user| !is_carried || func[user].op == Op::BitCast);
        let near: Vec<Value> = users.take(Work::NEAR).chain([phi]).collect();
        !is_carried && near.iter().any(|&user| user != phi && func[user].op == Op::Phi)
            || near.into_iter().any(|inst| self.site(inst).may_match_phi(&engine.simplifying))
    }

    pub(super) fn revisit(&mut self, inst: Value) {
        self.weights.update(self.round.func, inst);
        if self.graph.lifted(inst).is_some_and(|node| self.graph[node].merged == Some(Sweep::Closed)) {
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
                if web.len() > 1 {
                    chosen = self.improver().evict(&web);
                }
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
