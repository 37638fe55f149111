//! Metadata on instructions.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Int, Text};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Metadata {
    /// `!N`. `Context::tuple` looks through it.
    Ref(u32),
    /// `!{…}`. An attachment may hold one directly.
    Tuple(Arc<[Metadata]>),
    /// `!"…"`, without the quotes.
    String(Text),
    Int(Int),
    /// Anything else, as spelled.
    Other(Text),
}

/// `!kind node` after an instruction.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Attachment {
    pub kind: Text,
    pub node: Metadata,
}

/// Those of one instruction. Many instructions share one list, until they change it.
#[derive(Clone, Default)]
pub struct Attachments(Option<Arc<SmallVec<[Attachment; 1]>>>);

impl Attachments {
    pub fn push(&mut self, attachment: Attachment) {
        Arc::make_mut(self.0.get_or_insert_default()).push(attachment);
    }

    pub fn retain(&mut self, keep: impl Fn(&Attachment) -> bool) {
        if let Some(list) = &mut self.0
            && !list.iter().all(&keep)
        {
            Arc::make_mut(list).retain(|attachment| keep(attachment));
        }
    }
}

impl Deref for Attachments {
    type Target = [Attachment];

    fn deref(&self) -> &[Attachment] {
        self.0.as_deref().map_or(&[], |list| list)
    }
}

impl Extend<Attachment> for Attachments {
    fn extend<I: IntoIterator<Item = Attachment>>(&mut self, attachments: I) {
        attachments.into_iter().for_each(|attachment| self.push(attachment));
    }
}
