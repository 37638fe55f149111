//! Reduced, ordered binary decision diagrams: two functions of the variables are equal exactly if
//! they are the same node, for as long as the steps last.

use rustc_hash::FxHashMap;

/// A function of the variables, as an index into `Store::nodes`.
pub type Bit = u32;

pub const FALSE: Bit = 0;

pub const TRUE: Bit = 1;

/// `high` where the variable at `level` is set, and `low` elsewhere. Levels fall towards the leaves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub level: u32,
    pub low: Bit,
    pub high: Bit,
}

/// Enough for a typical proof.
const ROOM: usize = 1780;

pub struct Store {
    pub nodes: Vec<Node>,
    unique: FxHashMap<Node, Bit>,
    choices: FxHashMap<[Bit; 3], Bit>,
    /// The bits of all words, least significant first.
    pub words: Vec<Bit>,
    /// Once this is zero, results mean nothing.
    pub steps: u32,
}

impl Store {
    pub fn new(steps: u32) -> Store {
        let nodes = [FALSE, TRUE].map(|bit| Node { level: 0, low: bit, high: bit }).to_vec();
        let (unique, choices) = Default::default();
        Store { nodes, unique, choices, words: Vec::new(), steps }
    }

    pub fn reserve(&mut self) {
        self.words.reserve(ROOM);
        self.nodes.reserve(ROOM);
        self.unique.reserve(ROOM);
        self.choices.reserve(ROOM);
    }

    pub fn node(&mut self, level: u32, low: Bit, high: Bit) -> Bit {
        if low == high {
            return low;
        }
        let node = Node { level, low, high };
        *self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() as Bit - 1
        })
    }

    /// If-then-else. It recurses no deeper than there are variable bits, which the width bounds.
    pub fn choose(&mut self, test: Bit, then: Bit, otherwise: Bit) -> Bit {
        let (then, otherwise) =
            (if then == test { TRUE } else { then }, if otherwise == test { FALSE } else { otherwise });
        let key = [test, then, otherwise];
        match key {
            [TRUE, ..] => return then,
            [FALSE, ..] => return otherwise,
            [_, TRUE, FALSE] => return test,
            _ if then == otherwise || self.steps == 0 => return then,
            _ if let Some(&known) = self.choices.get(&key) => return known,
            _ => self.steps -= 1,
        }
        let nodes = key.map(|bit| self.nodes[bit as usize]);
        let level = nodes[0].level.max(nodes[1].level).max(nodes[2].level);
        let [a, b, c] = [0, 1, 2]
            .map(|i| if nodes[i].level == level { [nodes[i].low, nodes[i].high] } else { [key[i]; 2] });
        let (low, high) = (self.choose(a[0], b[0], c[0]), self.choose(a[1], b[1], c[1]));
        let result = self.node(level, low, high);
        self.choices.insert(key, result);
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
