//! Tests one operand against the needs of many patterns at once, with a bit for each pattern.

use crate::egraph::graph::heads::Heads;

pub struct Sieve {
    /// The patterns that ask for no operator.
    undemanding: u64,
    /// Those that ask for each operator. None asks for two.
    by_operator: [u64; Heads::OPERATORS],
    /// Those that each set of traits satisfies.
    by_traits: [u64; Heads::TRAIT_SETS],
}

impl Sieve {
    /// The most patterns of one sieve.
    pub const WIDTH: usize = u64::BITS as usize;

    pub fn new(needs: impl Iterator<Item = Heads>) -> Sieve {
        let mut sieve =
            Sieve { undemanding: 0, by_operator: [0; Heads::OPERATORS], by_traits: [0; Heads::TRAIT_SETS] };
        for (at, need) in needs.enumerate() {
            match need.each_operator().next() {
                Some(operator) => sieve.by_operator[operator] |= 1 << at,
                None => sieve.undemanding |= 1 << at,
            }
            sieve.by_traits[need.trait_set()] |= 1 << at;
        }
        // A set satisfies all that its subsets do.
        for bit in 0..Heads::TRAIT_SETS.ilog2() {
            for set in 0..Heads::TRAIT_SETS {
                sieve.by_traits[set] |= sieve.by_traits[set & !(1 << bit)];
            }
        }
        sieve
    }

    /// The patterns whose needs these heads cover.
    #[inline]
    pub fn pass(&self, heads: Heads) -> u64 {
        let by_operator = heads.each_operator().map(|operator| self.by_operator[operator]);
        by_operator.fold(self.undemanding, |all, more| all | more) & self.by_traits[heads.trait_set()]
    }
}
