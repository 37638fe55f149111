//! One choice of types for a rule, and the scalar parts that its values then have.

use std::ops::Range;

use crate::rules::{Field, Form, Rewrite, Sort, Term};
use crate::semantics::Scalar;

/// How deep aggregates may nest. It only has to stop a type that would hold itself, so it lies beyond what a
/// rule spells out.
const MAX_NESTING: u32 = 6;
/// The most fields of one. Each is an input of the claim, and a rule can name a field of any number.
const MAX_AGGREGATE_LEN: usize = 32;

#[derive(Clone, PartialEq, Default)]
pub struct Layout {
    /// For each sort. That of an aggregate means nothing.
    pub types: Vec<Scalar>,
    /// For each shape, `None` for a scalar.
    pub lanes: Vec<Option<u32>>,
    /// Whether each aggregate has a field beyond those that the rule reaches.
    pub has_spare_field: bool,
}

impl Layout {
    /// The types of the lanes or fields of `term`, those of nested ones in line.
    pub fn parts(&self, rewrite: &Rewrite, term: &Term) -> Option<Vec<Scalar>> {
        self.nested_parts(rewrite, term, MAX_NESTING)
    }

    pub fn lanes(&self, term: &Term) -> Option<u32> {
        self.lanes.get(term.shape).copied().flatten()
    }

    /// How many lanes or fields it has.
    pub fn count(&self, rewrite: &Rewrite, term: &Term) -> Option<u32> {
        match rewrite.sorts[term.sort] {
            Sort::Aggregate => self.fields(rewrite, term).map(|fields| fields.len() as u32),
            _ => self.lanes(term),
        }
    }

    /// The parts of `whole` that make up this field.
    pub fn span(&self, rewrite: &Rewrite, whole: &Term, field: Field) -> Option<Range<usize>> {
        let fields = self.fields(rewrite, whole)?.into_iter().take(number(rewrite, field) as usize + 1);
        fields.into_iter().try_fold(0..0, |before, field| {
            let len = field.map_or(Some(1), |term| self.parts(rewrite, term).map(|parts| parts.len()))?;
            Some(before.end..before.end + len)
        })
    }

    fn nested_parts(&self, rewrite: &Rewrite, term: &Term, depth: u32) -> Option<Vec<Scalar>> {
        if rewrite.sorts[term.sort] != Sort::Aggregate {
            return Some(vec![self.types[term.sort]; self.lanes(term).unwrap_or(1) as usize]);
        }
        let mut parts = Vec::new();
        for field in self.fields(rewrite, term)? {
            match field {
                Some(field) => parts.extend(self.nested_parts(rewrite, field, depth.checked_sub(1)?)?),
                None => parts.push(Scalar::Int(1)),
            }
        }
        Some(parts)
    }

    /// For each field of `whole`, a term of its type if the rule reaches it.
    fn fields<'r>(&self, rewrite: &'r Rewrite, whole: &Term) -> Option<Vec<Option<&'r Term>>> {
        let mut fields = Vec::new();
        for access in rewrite.parts() {
            if let [of, inserted @ .., Term { form: Form::Field(field), .. }] = access.operands()
                && of.sort == whole.sort
            {
                let at = number(rewrite, *field) as usize;
                if at >= MAX_AGGREGATE_LEN {
                    return None;
                }
                fields.resize(fields.len().max(at + 1), None);
                fields[at] = Some(inserted.first().unwrap_or(access));
            }
        }
        if self.has_spare_field {
            fields.push(None);
        }
        Some(fields)
    }
}

/// Fields with names take the least numbers that no other has.
fn number(rewrite: &Rewrite, field: Field) -> u32 {
    let is_free = |&at: &u32| rewrite.parts().all(|part| part.form != Form::Field(Field::Number(at)));
    match field {
        Field::Number(at) => at,
        Field::Named(name) => (0..=u32::MAX).filter(is_free).nth(name).unwrap_or(u32::MAX),
    }
}
