//! What is written of an instruction besides its operator, type, flags and operands.

use std::sync::Arc;

use super::{Attachment, Attachments, Detail, Metadata};

/// Most instructions have none, and many share theirs until they change them.
#[derive(Clone, Default)]
pub struct Annotations(Option<Arc<Shared>>);

#[derive(Clone, Default)]
struct Shared {
    detail: Detail,
    attachments: Attachments,
}

impl Annotations {
    pub fn new(detail: Detail, attachments: Attachments) -> Annotations {
        let is_blank = matches!(detail, Detail::None) && attachments.is_empty();
        Annotations((!is_blank).then(|| Arc::new(Shared { detail, attachments })))
    }

    #[inline]
    pub fn detail(&self) -> &Detail {
        self.0.as_ref().map_or(&Detail::None, |shared| &shared.detail)
    }

    #[inline]
    pub fn attachments(&self) -> &[Attachment] {
        self.0.as_ref().map_or(&[], |shared| &shared.attachments)
    }

    #[inline]
    pub fn attachment(&self, kind: &str) -> Option<&Metadata> {
        self.attachments()
            .iter()
            .find(|attachment| attachment.kind == kind)
            .map(|attachment| &attachment.node)
    }

    pub fn detail_mut(&mut self) -> &mut Detail {
        &mut self.own().detail
    }

    pub fn attach(&mut self, attachments: impl IntoIterator<Item = Attachment>) {
        attachments.into_iter().for_each(|attachment| self.own().attachments.push(attachment));
    }

    pub fn retain(&mut self, keep: impl Fn(&Attachment) -> bool) {
        if !self.attachments().iter().all(&keep) {
            self.own().attachments.retain(|attachment| keep(attachment));
        }
    }

    fn own(&mut self) -> &mut Shared {
        Arc::make_mut(self.0.get_or_insert_default())
    }
}
