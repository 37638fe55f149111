//! The forest of natural loops, in near linear time at any depth.
//!
//! A cycle with several entries is no loop of its own: its blocks belong to the loop around it.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::dominators::Dominators;
use crate::ir::{Block, Function};

/// An inner loop has a lower number than those around it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, PackedOption<Loop>>,
}

struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    /// In a preorder of the forest, it and the loops inside it are the `size` from `start` on.
    start: u32,
    size: u32,
}

impl Loops {
    pub fn new(func: &Function, dom: &Dominators) -> Loops {
        let mut forest = Loops { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        // A union-find forest whose roots are the outermost loops found so far.
        let mut outer = PrimaryMap::<Loop, Loop>::new();
        let mut stack = Vec::new();
        for &header in dom.reverse_postorder().iter().rev() {
            stack.extend(func.predecessors(header).iter().filter(|&&latch| dom.dominates(header, latch)));
            if stack.is_empty() {
                continue;
            }
            forest.innermost.resize(func.block_bound());
            let this = forest.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
            outer.push(this);
            forest.innermost[header] = this.into();
            while let Some(mut block) = stack.pop() {
                if let Some(mut inner) = forest.innermost(block) {
                    while outer[inner] != inner {
                        outer[inner] = outer[outer[inner]];
                        inner = outer[inner];
                    }
                    if inner == this {
                        continue;
                    }
                    (outer[inner], forest.loops[inner].parent) = (this, Some(this));
                    forest.loops[this].size += forest.loops[inner].size;
                    block = forest.header(inner);
                } else {
                    forest.innermost[block] = this.into();
                }
                stack.extend(func.predecessors(block).iter().filter(|&&from| dom.is_reachable(from)));
            }
        }
        forest.number();
        forest
    }

    fn number(&mut self) {
        // The start of the next outermost loop, and of the next child of each loop.
        let (mut free_outside, mut free) = (0, SecondaryMap::<Loop, u32>::new());
        for this in self.loops.keys().rev() {
            let parent = self.parent(this);
            let depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            let next = parent.map_or(&mut free_outside, |parent| &mut free[parent]);
            let data = &mut self.loops[this];
            (data.start, data.depth) = (*next, depth);
            *next += data.size;
            free[this] = data.start + 1;
        }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block].expand()
    }

    /// The number of loops that a block is in.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |inner| self.loops[inner].depth)
    }

    pub fn header(&self, of: Loop) -> Block {
        self.loops[of].header
    }

    pub fn parent(&self, of: Loop) -> Option<Loop> {
        self.loops[of].parent
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let outer = &self.loops[outer];
        self.innermost(block)
            .is_some_and(|inner| self.loops[inner].start.wrapping_sub(outer.start) < outer.size)
    }
}
