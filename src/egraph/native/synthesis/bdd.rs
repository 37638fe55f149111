//! Reduced, ordered binary decision diagrams: two functions of the variables are equal exactly if
//! they are the same node, for as long as the steps last.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// A function of the variables, as an index into `Store::nodes`.
pub type Bit = u32;

pub const FALSE: Bit = 0;

pub const TRUE: Bit = 1;

/// `high` where the variable at `level` is set, and `low` elsewhere. Levels fall towards the leaves.
#[derive(Clone, Copy)]
pub struct Decision {
    pub level: u32,
    pub low: Bit,
    pub high: Bit,
    /// The next node in its bucket.
    next: Bit,
}

/// The length of both tables: enough for a typical proof, and few enough to stay in the cache.
const ROOM: usize = 1 << 12;

pub struct Store {
    pub nodes: Vec<Decision>,
    /// By hash, the latest node. `FALSE` ends each chain.
    buckets: Vec<Bit>,
    /// By hash, the operands and result of the latest choice.
    choices: Vec<[Bit; 4]>,
    /// The bits of all words, least significant first.
    pub words: Vec<Bit>,
    /// Once this is zero, results mean nothing.
    pub steps: u32,
}

impl Store {
    pub fn new(steps: u32) -> Store {
        let nodes = [FALSE, TRUE].map(|bit| Decision { level: 0, low: bit, high: bit, next: FALSE }).to_vec();
        Store { nodes, buckets: Vec::new(), choices: Vec::new(), words: Vec::new(), steps }
    }

    /// Must come before the first node.
    pub fn reserve(&mut self) {
        self.words.reserve(ROOM);
        self.nodes.reserve(ROOM);
        (self.buckets, self.choices) = (vec![FALSE; ROOM], vec![[FALSE; 4]; ROOM]);
    }

    pub fn node(&mut self, level: u32, low: Bit, high: Bit) -> Bit {
        if low == high {
            return low;
        }
        let bucket = &mut self.buckets[slot([level, low, high])];
        let mut bit = *bucket;
        while bit != FALSE {
            let node = self.nodes[bit as usize];
            if (node.level, node.low, node.high) == (level, low, high) {
                return bit;
            }
            bit = node.next;
        }
        self.nodes.push(Decision { level, low, high, next: *bucket });
        *bucket = self.nodes.len() as Bit - 1;
        *bucket
    }

    /// If-then-else. It recurses no deeper than there are variable bits, which the width bounds.
    #[inline]
    pub fn choose(&mut self, test: Bit, then: Bit, otherwise: Bit) -> Bit {
        let (then, otherwise) =
            (if then == test { TRUE } else { then }, if otherwise == test { FALSE } else { otherwise });
        match [test, then, otherwise] {
            [TRUE, ..] => then,
            [FALSE, ..] => otherwise,
            [_, TRUE, FALSE] => test,
            _ if then == otherwise || self.steps == 0 => then,
            key => self.expand(key),
        }
    }

    fn expand(&mut self, key: [Bit; 3]) -> Bit {
        let slot = slot(key);
        if let [known @ .., result] = self.choices[slot]
            && known == key
        {
            return result;
        }
        self.steps -= 1;
        let nodes = key.map(|bit| self.nodes[bit as usize]);
        let level = nodes[0].level.max(nodes[1].level).max(nodes[2].level);
        let [a, b, c] = [0, 1, 2]
            .map(|i| if nodes[i].level == level { [nodes[i].low, nodes[i].high] } else { [key[i]; 2] });
        let (low, high) = (self.choose(a[0], b[0], c[0]), self.choose(a[1], b[1], c[1]));
        let result = self.node(level, low, high);
        self.choices[slot] = [key[0], key[1], key[2], result];
        result
    }

    pub fn not(&mut self, a: Bit) -> Bit {
        self.choose(a, FALSE, TRUE)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        if a == b {
            return FALSE;
        }
        let flipped = if a == FALSE { FALSE } else { self.not(b) };
        self.choose(a, flipped, b)
    }

    pub fn majority(&mut self, a: Bit, b: Bit, c: Bit) -> Bit {
        let (either, both) = (self.choose(b, TRUE, c), self.choose(b, c, FALSE));
        self.choose(a, either, both)
    }
}

fn slot([a, b, c]: [u32; 3]) -> usize {
    FxBuildHasher.hash_one((a, b, c)) as usize % ROOM
}
