//! Attributes of functions, parameters, results and call sites.

use std::ops::Deref;
use std::sync::Arc;

use super::{Int, Text, Type};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Attribute {
    /// A lone keyword, such as `noundef`.
    Word(Text),
    Align(u64),
    Dereferenceable(u64),
    /// `range(ty low, high)`: from `low` up to, but without, `high`, wrapping.
    Range(Int, Int),
    /// A keyword with a type, such as `byval(ty)` or `sret(ty)`.
    Typed(Text, Type),
    /// Any other keyword with arguments, such as `memory(read)`: the keyword, and what is in the brackets.
    Applied(Text, Text),
    /// `"key"` or `"key"="value"`, without the quotes.
    Pair(Text, Option<Text>),
    /// `#N`. `Context::expand` gives its members.
    Group(u32),
}

/// A file has few different lists, which are shared. An empty one is `None`.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attributes(Option<Arc<[Attribute]>>);

impl Attribute {
    /// Whether it is this lone keyword.
    #[inline]
    pub fn is_word(&self, keyword: &str) -> bool {
        matches!(self, Attribute::Word(word) if word == keyword)
    }

    pub fn keyword(&self) -> &str {
        match self {
            Attribute::Word(word)
            | Attribute::Typed(word, _)
            | Attribute::Applied(word, _)
            | Attribute::Pair(word, _) => word,
            Attribute::Align(_) => "align",
            Attribute::Dereferenceable(_) => "dereferenceable",
            Attribute::Range(..) => "range",
            Attribute::Group(_) => "#",
        }
    }
}

impl Attributes {
    pub fn retain(&mut self, keep: impl Fn(&Attribute) -> bool) {
        if !self.iter().all(&keep) {
            *self = self.iter().filter(|attribute| keep(attribute)).cloned().collect();
        }
    }

    /// Looks into no group, which only attributes of whole functions have, and at no string.
    pub fn get(&self, keyword: &str) -> Option<&Attribute> {
        self.iter()
            .find(|attribute| attribute.keyword() == keyword && !matches!(attribute, Attribute::Pair(..)))
    }

    /// Whether a pointer parameter with these stands for a copy that is the callee's own.
    pub fn passes_copy(&self) -> bool {
        ["byval", "inalloca", "preallocated"].iter().any(|keyword| self.has(keyword))
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }
}

impl Deref for Attributes {
    type Target = [Attribute];

    fn deref(&self) -> &[Attribute] {
        self.0.as_deref().unwrap_or_default()
    }
}

impl From<Arc<[Attribute]>> for Attributes {
    fn from(list: Arc<[Attribute]>) -> Attributes {
        Attributes(if list.is_empty() { None } else { Some(list) })
    }
}

impl FromIterator<Attribute> for Attributes {
    fn from_iter<I: IntoIterator<Item = Attribute>>(attributes: I) -> Attributes {
        Arc::from_iter(attributes).into()
    }
}
