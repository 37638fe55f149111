//! Nondeterminism: what `freeze` gives, which NaN, the sign of a zero under `nsz`.
//!
//! Every choice is that of some bits of a lane. A run fixes them by one strategy, and counts them,
//! so that the validator knows whether other runs are possible and whether it can try them all.

use std::collections::VecDeque;

use fastrand::Rng;

use super::Lane;
use crate::ir::Int;

/// The choices that are kept for a replay. It bounds the memory of a long loop, and a replay that lacks the
/// later ones can only leave an input undecided.
const MAX_PICKS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Side {
    /// The function before the change.
    Source,
    Target,
}

#[derive(Clone, Debug)]
pub enum Strategy {
    /// Each open bit is flipped from its usual value if the next bit of this number is set.
    Script(u64),
    Random(Rng),
    /// Open bits stay undef, so that one run covers every choice, and more.
    Blur,
    /// The choices of another run, in their order.
    Replay(VecDeque<Int>),
    /// Open bits are those of this number.
    Like(Int),
    /// Each NaN is the one that these bits stand for in `semantics::choose_nan`.
    Nan(Int),
}

#[derive(Clone, Debug)]
pub struct Choices {
    strategy: Strategy,
    /// How many bits were open.
    pub count: u32,
    /// What the first choices gave.
    pub picks: VecDeque<Int>,
}

impl Choices {
    pub fn new(strategy: Strategy) -> Choices {
        Choices { strategy, count: 0, picks: VecDeque::new() }
    }

    /// Fixes the undef bits of `lane`.
    pub fn settle(&mut self, lane: Lane) -> Lane {
        if !lane.has_undef() {
            return lane;
        }
        let open = lane.undef.count_ones();
        self.count = self.count.saturating_add(open);
        let flips = match &mut self.strategy {
            Strategy::Replay(_) => {
                let model = self.replayed(lane).bits;
                return self.pick(imitation(lane, model));
            }
            &mut Strategy::Like(model) => return self.pick(imitation(lane, model)),
            Strategy::Nan(_) => 0,
            Strategy::Blur => return lane,
            Strategy::Script(script) => {
                let flips = *script;
                *script = script.unbounded_shr(open);
                flips.into()
            }
            Strategy::Random(rng) => [0, 1, u128::MAX, rng.u128(..), rng.u128(..)][rng.usize(..5)],
        };
        self.pick(instance(lane, flips))
    }

    /// `usual`, as one of too many results to try. `all` covers them.
    pub fn among(&mut self, usual: Lane, all: Lane) -> Lane {
        self.count = u32::MAX;
        if matches!(self.strategy, Strategy::Blur) {
            return all;
        }
        let replayed = self.replayed(usual);
        self.pick(if all.allows(replayed) { replayed } else { usual })
    }

    pub fn nan(&self) -> Option<Int> {
        if let Strategy::Nan(choice) = self.strategy { Some(choice) } else { None }
    }

    /// `lane` with the bits of the next choice of its width that is to be replayed, if there is one.
    fn replayed(&mut self, lane: Lane) -> Lane {
        let Strategy::Replay(picks) = &mut self.strategy else { return lane };
        let next = picks.iter().position(|pick| pick.width() == lane.width()).and_then(|at| picks.remove(at));
        Lane { bits: next.unwrap_or(lane.bits), ..lane }
    }

    fn pick(&mut self, lane: Lane) -> Lane {
        if self.picks.len() < MAX_PICKS {
            self.picks.push_back(lane.bits);
        }
        lane
    }
}

/// The member of `lane` whose undef bits are those of `model`.
fn imitation(lane: Lane, model: Int) -> Lane {
    let bits = (lane.bits & !lane.undef) | (model.sext(lane.width()) & lane.undef);
    Lane { bits, undef: Int::zero(lane.width()), ..lane }
}

/// The member of `lane` whose undef bits, from the lowest, are flipped where `flips` has ones.
pub fn instance(lane: Lane, mut flips: u128) -> Lane {
    let (mut open, mut bits) = (lane.undef.unsigned(), lane.bits.unsigned());
    while open != 0 && flips != 0 {
        let lowest = open & open.wrapping_neg();
        bits ^= lowest * (flips & 1);
        (open, flips) = (open ^ lowest, flips >> 1);
    }
    Lane { bits: Int::new(lane.width(), bits), undef: Int::zero(lane.width()), ..lane }
}
