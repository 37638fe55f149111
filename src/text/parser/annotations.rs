//! The annotations of instructions. Those that are written alike are read once, and shared.

use std::sync::Arc;

use super::{Parsed, Parser};
use crate::ir::{Access, Annotations, Attachment, Attachments, Detail, Metadata};
use crate::text::lexer::Token;

/// A detail, and the text of the attachments that follow it on the line.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ending<'s> {
    Plain(&'s str),
    Aligned(Option<u8>, &'s str),
    /// By the address of the shared [`crate::ir::Call`].
    Call(usize, &'s str),
}

impl<'s> Ending<'s> {
    /// `None` for the details that are rare.
    fn of(detail: &Detail, line: &'s str) -> Option<Ending<'s>> {
        match detail {
            Detail::None => Some(Ending::Plain(line)),
            Detail::Access(access @ Access { align, .. }) if access.is_simple() => {
                Some(Ending::Aligned(*align, line))
            }
            Detail::Call(call) => Some(Ending::Call(Arc::as_ptr(call).addr(), line)),
            _ => None,
        }
    }
}

impl Parser<'_> {
    /// Reads the attachments that end an instruction with this detail. The first comma may be taken already.
    pub(super) fn annotations(&mut self, detail: Detail) -> Parsed<Annotations> {
        let has_attachments = self.eat(Token::Comma) || self.text.as_bytes()[self.previous_end - 1] == b',';
        if !has_attachments && matches!(detail, Detail::None) {
            return Ok(Annotations::default());
        }
        let (start, line) = (self.start(), if has_attachments { self.rest_of_line() } else { "" });
        let is_too_long = has_attachments && line.is_empty();
        let key = if is_too_long { None } else { Ending::of(&detail, line) };
        if let Some(known) = key.and_then(|key| self.line_endings.get(&key)).cloned() {
            if !has_attachments {
                return Ok(known);
            }
            self.seek(start + line.len());
            if self.token != Token::Comma {
                return Ok(known);
            }
            self.seek(start);
        }
        let attachments = if has_attachments { self.attachments()? } else { Attachments::new() };
        // Source locations seldom repeat, and an inline node must be read for the names in it.
        let is_shareable = |found: &Attachment| found.kind != "dbg" && matches!(found.node, Metadata::Ref(_));
        let annotations = Annotations::new(detail, attachments);
        if self.text_from(start) == line && annotations.attachments().iter().all(is_shareable) {
            self.line_endings.extend(key.map(|key| (key, annotations.clone())));
        }
        Ok(annotations)
    }

    /// One or more, with commas between them. Of two of one kind, the later counts.
    fn attachments(&mut self) -> Parsed<Attachments> {
        let mut attachments = Attachments::new();
        loop {
            let later = self.attachment()?;
            attachments.retain(|earlier| earlier.kind != later.kind);
            attachments.push(later);
            if !self.eat(Token::Comma) {
                return Ok(attachments);
            }
        }
    }
}
