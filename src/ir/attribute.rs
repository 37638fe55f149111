//! Attributes of functions, parameters, results and call sites.

use thin_vec::ThinVec;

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

#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub struct Attributes(pub ThinVec<Attribute>);

impl Attribute {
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
    pub fn iter(&self) -> std::slice::Iter<'_, Attribute> {
        self.0.iter()
    }

    /// Looks into no group: only attributes of whole functions have those.
    pub fn get(&self, keyword: &str) -> Option<&Attribute> {
        self.iter().find(|attribute| attribute.keyword() == keyword)
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.get(keyword).is_some()
    }
}
