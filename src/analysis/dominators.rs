//! The dominator tree, by the Semi-NCA algorithm, with constant-time queries.

use std::borrow::Cow;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::ir::{Block, Function, Op, Value, Work};

/// The default one is current for no function.
#[derive(Clone, Default)]
pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    reverse_postorder: Vec<Block>,
    preorder: Vec<Block>,
    cfg_revision: u64,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: PackedOption<Block>,
    /// An ancestor by which any other is reached in logarithmic time.
    jump: PackedOption<Block>,
    /// The place in `reverse_postorder`.
    rank: u32,
    depth: u32,
    /// Its subtree is `preorder[start..start + size]`. An unreachable block has size 0.
    start: u32,
    size: u32,
}

/// Blocks and edges: those of a function, or the same reversed for post-dominators.
pub trait Graph {
    fn entry(&self) -> Block;
    fn block_bound(&self) -> usize;
    fn successors(&self, block: Block) -> &[Block];
    fn predecessors(&self, block: Block) -> &[Block];
}

impl Graph for Function {
    fn entry(&self) -> Block {
        self.entry()
    }

    fn block_bound(&self) -> usize {
        self.block_bound()
    }

    fn successors(&self, block: Block) -> &[Block] {
        self.successors(block)
    }

    fn predecessors(&self, block: Block) -> &[Block] {
        self.predecessors(block)
    }
}

impl Dominators {
    pub fn new(func: &Function) -> Dominators {
        func.work().spend(Work::QUERY * func.block_bound());
        Dominators { cfg_revision: func.cfg_revision(), ..Dominators::of_graph(func) }
    }

    pub fn of_graph(graph: &impl Graph) -> Dominators {
        let mut search = Search::new(graph);
        let tree = search.immediate_dominators(graph);
        let mut nodes = SecondaryMap::<Block, Node>::new();
        nodes.resize(graph.block_bound());
        for (&block, links) in search.blocks.iter().zip(&tree).skip(1) {
            let [parent, jump] =
                [links.parent, links.jump].map(|number| search.blocks[number as usize].into());
            nodes[block] = Node { parent, jump, depth: links.depth, ..Node::default() };
        }
        for &block in &search.postorder {
            nodes[block].size += 1;
            if let Some(parent) = nodes[block].parent.expand() {
                nodes[parent].size += nodes[block].size;
            }
        }
        search.postorder.reverse();
        let (reverse_postorder, mut preorder) = (search.postorder, search.blocks);
        // By block: the start of its next child.
        let mut free = search.numbers;
        for (rank, &block) in reverse_postorder.iter().enumerate() {
            if let Some(parent) = nodes[block].parent.expand() {
                nodes[block].start = free[parent];
                free[parent] += nodes[block].size;
            }
            nodes[block].rank = rank as u32;
            free[block] = nodes[block].start + 1;
            preorder[nodes[block].start as usize] = block;
        }
        Dominators { nodes, reverse_postorder, preorder, cfg_revision: 0 }
    }

    pub fn is_current(&self, func: &Function) -> bool {
        self.cfg_revision == func.cfg_revision()
    }

    /// Itself, or a new tree if an edge has changed since.
    pub fn current(&self, func: &Function) -> Cow<'_, Dominators> {
        if self.is_current(func) { Cow::Borrowed(self) } else { Cow::Owned(Dominators::new(func)) }
    }

    /// Computes the tree again if an edge has changed since.
    pub fn refresh(&mut self, func: &Function) {
        if !self.is_current(func) {
            *self = Dominators::new(func);
        }
    }

    /// Takes the tree as current, after edits that have only removed unreachable blocks.
    pub fn follow_removal(&mut self, func: &Function) {
        self.cfg_revision = func.cfg_revision();
    }

    /// The reachable blocks, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    /// The reachable blocks, each followed by all that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// A block's place in [`Self::reverse_postorder`].
    pub fn rank(&self, block: Block) -> u32 {
        self.nodes[block].rank
    }

    /// Whether an edge leads against the reverse postorder, and so closes a cycle.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.rank(to) <= self.rank(from)
    }

    pub fn has_cycle(&self, func: &Function) -> bool {
        let mut blocks = self.reverse_postorder.iter();
        blocks.any(|&from| func.successors(from).iter().any(|&to| self.goes_back(from, to)))
    }

    /// The places in [`Self::preorder`] of the blocks that this one dominates.
    pub fn subtree(&self, block: Block) -> Range<u32> {
        let Node { start, size, .. } = self.nodes[block];
        start..start + size
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block].depth
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent.expand()
    }

    /// Whether both are reachable and every path to `b` passes `a`.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (a, b) = (&self.nodes[a], &self.nodes[b]);
        b.size > 0 && b.start.wrapping_sub(a.start) < a.size
    }

    pub fn strictly_dominates(&self, a: Block, b: Block) -> bool {
        a != b && self.dominates(a, b)
    }

    /// The nearest block that dominates two reachable blocks.
    pub fn common(&self, a: Block, b: Block) -> Block {
        if self.dominates(a, b) {
            return a;
        }
        let top = self.climb(a, |above| !self.dominates(above, b));
        self.parent(top).expect("the entry dominates every reachable block")
    }

    /// The child of `top` that dominates `block`, if `top` strictly dominates that.
    pub fn child_towards(&self, top: Block, block: Block) -> Option<Block> {
        self.strictly_dominates(top, block)
            .then(|| self.climb(block, |above| self.depth(above) > self.depth(top)))
    }

    /// The highest of a block's dominators that passes a test, which all below it pass too.
    fn climb(&self, mut block: Block, passes: impl Fn(Block) -> bool) -> Block {
        loop {
            let Node { parent, jump, .. } = self.nodes[block];
            match [jump, parent].into_iter().filter_map(PackedOption::expand).find(|&above| passes(above)) {
                Some(above) => block = above,
                None => return block,
            }
        }
    }

    /// Whether every path to `block` takes the one edge from `from` to `to`.
    pub fn edge_dominates(&self, func: &Function, from: Block, to: Block, block: Block) -> bool {
        let mut ways_in =
            func.predecessors(to).iter().filter(|&&p| self.is_reachable(p) && !self.dominates(to, p));
        self.dominates(to, block) && ways_in.next() == Some(&from) && ways_in.next().is_none()
    }

    /// Whether an instruction put just before `place` could use `value`.
    #[inline]
    pub fn is_available(&self, func: &Function, value: Value, place: Value) -> bool {
        let (Some(home), Some(block)) = (func.block_of(value), func.block_of(place)) else {
            return matches!(func[value].op, Op::Param(_) | Op::Constant(_));
        };
        match func[value].op {
            Op::Invoke => self.edge_dominates(func, home, func.targets(value)[0], block),
            _ if home == block => func.precedes(value, place),
            _ => self.dominates(home, block),
        }
    }
}

/// A depth-first search from the entry. It numbers blocks in the order of discovery.
struct Search {
    blocks: Vec<Block>,
    numbers: SecondaryMap<Block, u32>,
    parents: Vec<u32>,
    postorder: Vec<Block>,
}

/// A block's place in the tree, by numbers. Jumps double in length as in a skew binary number.
#[derive(Clone, Copy, Default)]
struct Links {
    parent: u32,
    jump: u32,
    depth: u32,
}

const UNSEEN: u32 = u32::MAX;

impl Search {
    fn new(graph: &impl Graph) -> Search {
        let (entry, bound) = (graph.entry(), graph.block_bound());
        let mut search = Search {
            blocks: Vec::with_capacity(bound),
            numbers: SecondaryMap::with_default(UNSEEN),
            parents: Vec::with_capacity(bound),
            postorder: Vec::with_capacity(bound),
        };
        search.numbers.resize(bound);
        search.numbers[entry] = 0;
        search.blocks.push(entry);
        search.parents.push(0);
        let mut stack = Vec::with_capacity(bound);
        stack.push((entry, graph.successors(entry).iter()));
        while let Some((block, successors)) = stack.last_mut() {
            match successors.next_back() {
                Some(&next) if search.numbers[next] == UNSEEN => {
                    search.numbers[next] = search.blocks.len() as u32;
                    search.parents.push(search.numbers[*block]);
                    search.blocks.push(next);
                    stack.push((next, graph.successors(next).iter()));
                }
                Some(_) => {}
                None => search.postorder.extend(stack.pop().map(|(block, _)| block)),
            }
        }
        search
    }

    /// The tree, by number.
    fn immediate_dominators(&self, graph: &impl Graph) -> Vec<Links> {
        let count = self.blocks.len();
        let mut semi: Vec<u32> = (0..count as u32).collect();
        // A forest over the blocks done so far, with the least semidominator on each compressed path.
        let (mut ancestor, mut least) = (self.parents.clone(), semi.clone());
        let mut path = Vec::new();
        for number in (1..count).rev() {
            for &predecessor in graph.predecessors(self.blocks[number]) {
                if self.numbers[predecessor] == UNSEEN {
                    continue;
                }
                let start = self.numbers[predecessor] as usize;
                let mut top = start;
                while top > number && ancestor[top] as usize > number {
                    path.push(top);
                    top = ancestor[top] as usize;
                }
                while let Some(below) = path.pop() {
                    (least[below], ancestor[below]) = (least[below].min(least[top]), ancestor[top]);
                    top = below;
                }
                semi[number] = semi[number].min(least[start]);
            }
            least[number] = semi[number];
        }
        let mut tree = vec![Links::default(); count];
        for number in 1..count {
            let mut parent = self.parents[number];
            while parent > semi[number] {
                let above = tree[parent as usize];
                parent = if above.jump > semi[number] { above.jump } else { above.parent };
            }
            let near = tree[parent as usize];
            let far = tree[near.jump as usize];
            let is_pair = near.depth - far.depth == far.depth - tree[far.jump as usize].depth;
            tree[number] =
                Links { parent, jump: if is_pair { far.jump } else { parent }, depth: near.depth + 1 };
        }
        tree
    }
}
