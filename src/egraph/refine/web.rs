//! The move that does without a set of phis.
//!
//! No single switch pays for a new phi: the old one stays until its last user has moved. So all
//! users move at once, and the gain of the whole decides.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::choose::{Banned, Chooser};
use super::improve::Improver;
use crate::egraph::gain;
use crate::egraph::score::REAL_GAIN;
use crate::egraph::terms::{Move, Switch};
use crate::ir::{Function, Op, Value};

pub type Web = IndexSet<Value, FxBuildHasher>;

/// The phis that are connected to `phi` as operands or users.
pub fn web_of(func: &Function, phi: Value) -> Web {
    let mut web = Web::from_iter([phi]);
    let mut next = 0;
    while let Some(&phi) = web.get_index(next) {
        let neighbours = func.operands(phi).iter().copied().chain(func.users(phi));
        web.extend(neighbours.filter(|&neighbour| func[neighbour].op == Op::Phi));
        next += 1;
    }
    web
}

impl Improver<'_, '_> {
    /// A move that removes all of `web`, if that lowers the cost.
    pub fn evict(&mut self, web: &Web) -> Option<Move> {
        let (func, graph, scope) = (&*self.round.func, self.graph, self.round.scope);
        let mut chooser = Chooser::new(func, graph, scope, self.weights, self.terms);
        chooser.banned = Banned::Web(web);
        chooser.new_phis = Some(Default::default());
        let (mut switches, mut dropped, mut moved) =
            (SmallVec::<[Switch; 1]>::new(), Vec::new(), Web::default());
        for &phi in web {
            let users: Web =
                func.users(phi).filter(|user| !web.contains(user) && !moved.contains(user)).collect();
            // Each user with a term that avoids the web, and by how much that is cheaper than the user.
            let mut escape = |user: Value| {
                let class = graph.lifted(user)?;
                if func[user].op == Op::Phi {
                    return None;
                }
                let choice = chooser.best_alternative(class, user)?;
                Some(((user, choice.item), scope.score(func, user) - choice.cost))
            };
            let escapes: Vec<_> = users.iter().filter_map(|&user| escape(user)).collect();
            let all_escape =
                escapes.len() == users.len() && escapes.iter().all(|&(_, saving)| saving > -REAL_GAIN);
            for (switch, _) in escapes.into_iter().filter(|&(_, saving)| all_escape || saving >= REAL_GAIN) {
                moved.insert(switch.0);
                switches.push(switch);
            }
            if all_escape {
                dropped.push(phi);
            } else {
                switches.push((
                    phi,
                    chooser.best_alternative(graph.lifted(phi)?, scope.place_of(func, phi))?.item,
                ));
            }
        }
        chooser.complete(switches.iter().map(|&(_, new)| new))?;

        let gain = gain::gain(self.draft(), &switches, &dropped);
        if gain < REAL_GAIN {
            return None;
        }
        match self.judge(gain).jointly(&switches) {
            Ok(weakened) => Some(Move { switches, dropped, weakened, offer: None }),
            Err(refusal) => {
                self.refuse(&switches, refusal);
                None
            }
        }
    }
}
