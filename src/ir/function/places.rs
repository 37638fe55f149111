//! Where a block stands in a long list, so that editing one edge of a wide join does not search them all.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Block;
use crate::ir::Work;

/// Up to this length a list fills at most four cache lines, and is searched without a table.
pub const SHORT: usize = 64;

/// By the owner of a list and a block, the index at which the block was last put. It is only a hint.
#[derive(Clone)]
pub struct Places<Owner>(FxHashMap<(Owner, Block), u32>);

impl<Owner> Default for Places<Owner> {
    fn default() -> Self {
        Places(FxHashMap::default())
    }
}

impl<Owner: Eq + Hash> Places<Owner> {
    /// After `list[index]` has changed, or gone.
    #[inline]
    pub fn note(&mut self, owner: Owner, list: &[Block], index: usize) {
        if let Some(&block) = list.get(index) {
            self.expect(owner, block, index);
        }
    }

    /// Has the next search for `block` start at `index`, and go down from there.
    #[inline]
    pub fn expect(&mut self, owner: Owner, block: Block, index: usize) {
        if index >= SHORT {
            self.0.insert((owner, block), index as u32);
        }
    }

    /// An index of `block` in `list`. In a short one it is the last.
    #[inline]
    pub fn find(&self, owner: Owner, list: &[Block], block: Block, work: &Work) -> Option<usize> {
        let search = |list: &[Block]| list.iter().rposition(|&listed| listed == block);
        if list.len() <= SHORT {
            return search(list);
        }
        // The edges from one block stand side by side, and the hint is for the last of them.
        let end = self.0.get(&(owner, block)).map_or(0, |&index| list.len().min(index as usize + 1));
        let start = end.saturating_sub(SHORT);
        if let Some(index) = search(&list[start..end]) {
            return Some(start + index);
        }
        if let Some(index) = search(&list[..SHORT]) {
            return Some(index);
        }
        let found = search(list);
        work.spend(list.len() - found.unwrap_or(0));
        found
    }
}
