//! Tests one operand against the needs of many patterns at once, with a bit for each pattern.

use crate::egraph::graph::heads::Heads;

/// Sets of patterns, each as so many `words` in a row, so that one test reads few cache lines.
pub struct Sieve {
    words: usize,
    /// The patterns that ask for each operator, and last those that ask for none. None asks for two.
    by_operator: Vec<u64>,
    /// Those that each set of traits satisfies.
    by_traits: Vec<u64>,
}

impl Sieve {
    /// The patterns in one word.
    pub const WIDTH: usize = u64::BITS as usize;

    pub fn new(needs: impl ExactSizeIterator<Item = Heads>) -> Sieve {
        let words = needs.len().div_ceil(Sieve::WIDTH);
        let (mut by_operator, mut by_traits) =
            (vec![0; (Heads::OPERATORS + 1) * words], vec![0; Heads::TRAIT_SETS * words]);
        for (at, need) in needs.enumerate() {
            let (word, bit) = (at / Sieve::WIDTH, 1 << (at % Sieve::WIDTH));
            by_operator[need.each_operator().next().unwrap_or(Heads::OPERATORS) * words + word] |= bit;
            by_traits[need.trait_set() * words + word] |= bit;
        }
        // A set satisfies all that its subsets do.
        for bit in 0..Heads::TRAIT_SETS.ilog2() {
            for set in (0..Heads::TRAIT_SETS).filter(|set| set & 1 << bit != 0) {
                for word in 0..words {
                    by_traits[set * words + word] |= by_traits[(set & !(1 << bit)) * words + word];
                }
            }
        }
        Sieve { words, by_operator, by_traits }
    }

    /// Of the patterns in one word, those whose needs these heads cover.
    #[inline]
    pub fn pass(&self, word: usize, heads: Heads) -> u64 {
        let asking_for = |operator: usize| self.by_operator[operator * self.words + word];
        let by_operator =
            heads.each_operator().fold(asking_for(Heads::OPERATORS), |all, one| all | asking_for(one));
        by_operator & self.by_traits[heads.trait_set() * self.words + word]
    }
}
