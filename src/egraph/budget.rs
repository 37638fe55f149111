//! How hard to search. Budgets count work, never seconds.

/// The levels of effort, as `opt` spells them.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, clap::ValueEnum)]
pub enum Level {
    /// Take one trip through a few passes, and only what gains at once
    #[value(name = "1")]
    O1,
    /// Search the regions that have something to cancel, factor, gather or share
    #[default]
    #[value(name = "2")]
    O2,
    /// Search every region that a rule can regroup, and for longer
    #[value(name = "3")]
    O3,
    /// As 2, and let time count for little beside size
    #[value(name = "s")]
    Os,
    /// As 2, and let only size count
    #[value(name = "z")]
    Oz,
}

/// How the best form of a region is chosen from its e-graph.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default, clap::ValueEnum)]
pub enum Extractor {
    /// The cheapest term for each result in turn, with what the earlier ones need for free
    Greedy,
    /// Branch and bound over all results at once, as far as its fuel goes
    #[default]
    Exact,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Budget {
    pub level: Level,
    pub extractor: Extractor,
    /// For each instruction, the nodes that an e-graph may hold.
    pub nodes: usize,
    /// For each instruction, the searches and matches of rules.
    pub matches: usize,
}

/// What one e-graph may take in all.
#[derive(Clone, Copy, Default, Debug)]
pub struct Limits {
    pub nodes: usize,
    pub matches: usize,
}

impl Level {
    /// How many times the usual budgets it has. Each step of regrouping multiplies the forms of a term, so only a
    /// multiple takes a search further.
    pub(super) fn effort(self) -> usize {
        if self == Level::O3 { 5 } else { 1 }
    }
}

impl Limits {
    pub fn plus(self, more: Limits) -> Limits {
        Limits {
            nodes: self.nodes.saturating_add(more.nodes),
            matches: self.matches.saturating_add(more.matches),
        }
    }

    pub fn within(self, most: Limits) -> Limits {
        Limits { nodes: self.nodes.min(most.nodes), matches: self.matches.min(most.matches) }
    }
}

impl Default for Budget {
    fn default() -> Budget {
        Budget::at(Level::default())
    }
}

impl Budget {
    pub fn at(level: Level) -> Budget {
        // Most matches add no node, since their conditions fail or their result is there, so more of them are allowed.
        let (nodes, matches) = (12 * level.effort(), 80 * level.effort());
        Budget { level, extractor: Extractor::default(), nodes, matches }
    }

    pub(super) fn for_instructions(self, count: usize) -> Limits {
        Limits { nodes: self.nodes.saturating_mul(count), matches: self.matches.saturating_mul(count) }
    }
}
