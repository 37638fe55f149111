//! Nondeterminism: what `freeze` gives, which NaN, the sign of a zero under `nsz`.
//!
//! Every choice is that of some bits of a lane. A run fixes them by one strategy, and counts them,
//! so that the validator knows whether other runs are possible and whether it can try them all.

use fastrand::Rng;

use super::Lane;
use crate::ir::Int;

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
}

#[derive(Clone, Debug)]
pub struct Choices {
    strategy: Strategy,
    /// How many bits were open.
    pub count: u32,
}

impl Choices {
    pub fn new(strategy: Strategy) -> Choices {
        Choices { strategy, count: 0 }
    }

    /// Fixes the undef bits of `lane`.
    pub fn settle(&mut self, lane: Lane) -> Lane {
        if !lane.has_undef() {
            return lane;
        }
        let open = lane.undef.count_ones();
        self.count = self.count.saturating_add(open);
        let flips = match &mut self.strategy {
            Strategy::Blur => return lane,
            Strategy::Script(script) => {
                let flips = *script;
                *script = script.unbounded_shr(open);
                flips.into()
            }
            Strategy::Random(rng) => [0, 1, u128::MAX, rng.u128(..), rng.u128(..)][rng.usize(..5)],
        };
        instance(lane, flips)
    }

    /// `usual`, as one of too many results to try. `all` covers them.
    pub fn among(&mut self, usual: Lane, all: Lane) -> Lane {
        self.count = u32::MAX;
        if matches!(self.strategy, Strategy::Blur) { all } else { usual }
    }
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
