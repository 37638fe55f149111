//! Where a function has changed since a pass last went over it.
//!
//! A large function takes several trips to settle, and the later ones each change a few blocks. A pass
//! that has seen the rest looks only near those. That can cost an improvement, but never soundness.

use super::dominators::Dominators;
use crate::ir::{Block, EntitySet, Function, Value};

/// Up to this many blocks, a function is looked at whole: the neighbours of a few changes would leave
/// little of it to skip.
const FEW_BLOCKS: usize = 16;

/// `None` if all of the function is to be looked at.
#[derive(Clone)]
pub struct Changes(Option<EntitySet<Block>>);

impl Changes {
    pub fn since(func: &Function, dom: &Dominators, revision: Option<u64>) -> Changes {
        let blocks = dom.reverse_postorder();
        let Some(revision) = revision else { return Changes(None) };
        if blocks.len() <= FEW_BLOCKS {
            return Changes(None);
        }
        let (mut near, mut count) = (EntitySet::with_capacity(func.block_bound()), 0);
        for &block in blocks.iter().filter(|&&block| func.block_revision(block) > revision) {
            near.insert(block);
            near.extend(func.predecessors(block).iter().copied());
            near.extend(func.successors(block).iter().copied());
            count += 1;
        }
        // Each brings a predecessor and a successor, so a third of the blocks can cover them all.
        Changes((3 * count < blocks.len()).then_some(near))
    }

    /// The same, with every block that dominates one of them.
    pub fn with_dominators(mut self, dom: &Dominators) -> Changes {
        if let Some(near) = &mut self.0 {
            for &block in dom.reverse_postorder().iter().rev() {
                if near.contains(block) {
                    near.extend(dom.parent(block));
                }
            }
        }
        self
    }

    /// Whether the block or one of its neighbours has changed.
    pub fn are_near(&self, block: Block) -> bool {
        self.0.as_ref().is_none_or(|near| near.contains(block))
    }

    /// The instructions of those blocks.
    pub fn insts(&self, func: &Function, dom: &Dominators) -> impl Iterator<Item = Value> {
        self.blocks(dom).flat_map(|block| func.insts(block))
    }

    /// Those blocks, in reverse postorder.
    pub fn blocks(&self, dom: &Dominators) -> impl Iterator<Item = Block> {
        dom.reverse_postorder().iter().copied().filter(|&block| self.are_near(block))
    }
}
