//! The one record of a function's edits.
//!
//! Every method that changes a function writes here, so no editor has to tell anyone. An analysis
//! keeps a [`Bookmark`] and catches up before it answers. If the log no longer reaches back that far,
//! the analysis starts afresh. Passes ask the same record where it is worth looking again.

use cranelift_entity::SecondaryMap;

use super::{Block, Function, Value};
use crate::ir::Work;

/// How many of the latest edits the log is sure to hold while it is open. It holds up to twice as many, in
/// 16 KiB. An analysis that is further behind only has to start afresh.
const WINDOW: usize = 1024;

/// An edit that may make false what was known before it. A new name or a further flag cannot.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Edit {
    /// Anything about this value may be different: its operator, operands, promises or type.
    Changed(Value),
    /// This instruction has entered a block, as a new one or from elsewhere.
    Placed(Value),
    /// It has left its block.
    Detached(Value),
    /// A block or an edge has come or gone.
    Graph,
}

/// How far an analysis has read the log. The default is before all edits.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Bookmark(u64);

/// How much the log keeps.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Logging {
    /// Only when each part was last edited. Any edit has analyses start afresh.
    #[default]
    Closed,
    Open,
    /// As `Open`, and analyses compare each cached answer with a fresh one.
    Checked,
}

#[derive(Clone, Default)]
pub(super) struct Log {
    logging: Logging,
    revision: u64,
    graph_revision: u64,
    block_revisions: SecondaryMap<Block, u64>,
    /// How many edits there have been, and the latest of them.
    count: u64,
    latest: Vec<Edit>,
}

impl Log {
    fn push(&mut self, edit: Edit) {
        if self.latest.len() == 2 * WINDOW {
            self.latest.drain(..WINDOW);
        }
        self.latest.push(edit);
    }
}

impl Function {
    pub fn set_logging(&mut self, logging: Logging) {
        self.log.logging = logging;
        if logging == Logging::Closed {
            self.log.latest = Vec::new();
        }
    }

    pub fn is_checked(&self) -> bool {
        self.log.logging == Logging::Checked
    }

    /// Rises with every edit.
    pub fn revision(&self) -> u64 {
        self.log.revision
    }

    /// The revision of the last edit of blocks or edges.
    pub fn cfg_revision(&self) -> u64 {
        self.log.graph_revision
    }

    /// The revision of the last edit of this block, of an edge into it, or of the uses of its values.
    pub fn block_revision(&self, block: Block) -> u64 {
        self.log.block_revisions[block]
    }

    /// The edits since `bookmark`, which moves past them. `None` if they are forgotten, or changed the graph.
    #[inline]
    pub fn catch_up(&self, bookmark: &mut Bookmark) -> Option<&[Edit]> {
        let Log { count, ref latest, .. } = self.log;
        let missed = count.checked_sub(std::mem::replace(&mut bookmark.0, count))?;
        let edits = &latest[latest.len().checked_sub(missed as usize)?..];
        (!edits.contains(&Edit::Graph)).then_some(edits)
    }

    /// Counts as an edit of `value`, for a change that is kept elsewhere, such as one of the signature.
    pub fn mark_edited(&mut self, value: Value) {
        self.record(Edit::Changed(value));
    }

    #[inline]
    pub(super) fn record(&mut self, edit: Edit) {
        match edit {
            Edit::Changed(value) | Edit::Placed(value) | Edit::Detached(value) => self.touch(value),
            Edit::Graph => {
                self.log.revision += 1;
                self.log.graph_revision = self.log.revision;
            }
        }
        self.work.spend(Work::QUERY);
        self.log.count += 1;
        if self.log.logging != Logging::Closed {
            self.log.push(edit);
        }
    }

    /// Counts an edit near a value that leaves true all that was known of it.
    pub(super) fn touch(&mut self, value: Value) {
        match self.values[value].block.expand() {
            Some(block) => self.touch_block(block),
            None => self.log.revision += 1,
        }
    }

    pub(super) fn touch_block(&mut self, block: Block) {
        self.log.revision += 1;
        self.log.block_revisions[block] = self.log.revision;
    }

    pub(super) fn touch_operands(&mut self, user: Value) {
        for index in 0..self.operands(user).len() {
            self.touch(self.operands(user)[index]);
        }
    }
}
