//! What metadata says about aliasing: type-based tags, and `noalias` scopes.

use std::iter::successors;

use rustc_hash::FxHashMap;

use crate::ir::{Context, Metadata, ValueData};

/// How deep types may nest. It is there to end the walk over malformed, cyclic metadata, so it need only be
/// deeper than the types that people write.
const MAX_DEPTH: usize = 64;

/// The numbers of an access's `!tbaa`, `!alias.scope` and `!noalias` nodes.
#[derive(Clone, Copy, Default, Debug)]
pub struct Tags {
    ty: Tag,
    scopes: Tag,
    noalias: Tag,
}

/// One more than the number of a node, which keeps a location small.
#[derive(Clone, Copy, Default, Debug)]
struct Tag(u32);

impl Tag {
    fn of(node: &Metadata) -> Tag {
        Tag(number(node).map_or(0, |number| number.wrapping_add(1)))
    }

    fn and(self, other: Tag) -> Option<(u32, u32)> {
        self.0.checked_sub(1).zip(other.0.checked_sub(1))
    }
}

impl Tags {
    pub fn without_scopes(self) -> Tags {
        Tags { ty: self.ty, ..Tags::default() }
    }

    pub fn of(data: &ValueData) -> Tags {
        let mut tags = Tags::default();
        for attachment in data.attachments() {
            match attachment.kind.as_str() {
                "tbaa" => tags.ty = Tag::of(&attachment.node),
                "alias.scope" => tags.scopes = Tag::of(&attachment.node),
                "noalias" => tags.noalias = Tag::of(&attachment.node),
                _ => {}
            }
        }
        tags
    }
}

/// Remembers the answer for each pair of nodes.
#[derive(Default)]
pub struct TagTable {
    paths: FxHashMap<u32, Option<AccessPath>>,
    types: FxHashMap<(u32, u32), bool>,
    scopes: FxHashMap<(u32, u32), bool>,
}

impl TagTable {
    pub fn types_differ(&mut self, cx: &Context, a: Tags, b: Tags) -> bool {
        let Some((a, b)) = a.ty.and(b.ty).filter(|(a, b)| a != b) else { return false };
        if let Some(&differ) = self.types.get(&(a.min(b), a.max(b))) {
            return differ;
        }
        let [Some(first), Some(second)] =
            [a, b].map(|tag| *self.paths.entry(tag).or_insert_with(|| AccessPath::of(cx, tag)))
        else {
            return false;
        };
        // The pairs of fields of a wide struct are too many to remember.
        if first.is_other_field_than(second) {
            return true;
        }
        *self.types.entry((a.min(b), a.max(b))).or_insert(may_overlap(cx, first, second) == Some(false))
    }

    pub fn scopes_differ(&mut self, cx: &Context, a: Tags, b: Tags) -> bool {
        [a.scopes.and(b.noalias), b.scopes.and(a.noalias)].into_iter().flatten().any(|(scopes, noalias)| {
            *self.scopes.entry((scopes, noalias)).or_insert_with(|| excludes(cx, scopes, noalias))
        })
    }
}

/// Whether, in some domain, `noalias` lists every one of `scopes`.
fn excludes(cx: &Context, scopes: u32, noalias: u32) -> bool {
    let domain = |scope: &Metadata| number(members(cx, number(scope)?).get(1)?);
    let (scopes, noalias) = (members(cx, scopes), members(cx, noalias));
    scopes.iter().filter_map(domain).any(|wanted| {
        scopes
            .iter()
            .all(|scope| domain(scope).is_some_and(|found| found != wanted) || noalias.contains(scope))
    })
}

/// An access of a scalar type, at an offset in a base type.
#[derive(Clone, Copy)]
struct AccessPath {
    base: u32,
    scalar: u32,
    offset: u128,
}

impl AccessPath {
    fn of(cx: &Context, tag: u32) -> Option<AccessPath> {
        let path = match members(cx, tag) {
            [Metadata::Ref(base), Metadata::Ref(scalar), Metadata::Int(offset), ..] => {
                AccessPath { base: *base, scalar: *scalar, offset: offset.unsigned() }
            }
            _ => return None,
        };
        // Types that do not start with a name are of the newer, sized format.
        matches!(members(cx, path.scalar), [Metadata::String(_), ..]).then_some(path)
    }

    fn is_other_field_than(self, other: AccessPath) -> bool {
        let is_field = |path: AccessPath| path.base != path.scalar;
        self.base == other.base && self.offset != other.offset && is_field(self) && is_field(other)
    }

    /// If this access passes through the base type of `inner`, whether the two can meet there.
    fn meets(self, cx: &Context, inner: AccessPath, common: u32) -> Option<bool> {
        if self.base == self.scalar && self.scalar == common {
            return Some(true);
        }
        let mut steps = successors(Some((self.base, self.offset)), |&(ty, offset)| field_at(cx, ty, offset));
        match steps.by_ref().take(MAX_DEPTH).find(|&(ty, _)| ty == inner.base) {
            Some((ty, offset)) => {
                Some(offset == inner.offset || ty == self.scalar || inner.base == inner.scalar)
            }
            None => steps.next().map(|_| true),
        }
    }
}

/// `None` for tags from different type systems.
fn may_overlap(cx: &Context, a: AccessPath, b: AccessPath) -> Option<bool> {
    let ancestors = |ty| successors(Some(ty), |&ty| number(members(cx, ty).get(1)?)).take(MAX_DEPTH);
    let common = ancestors(a.scalar).find(|&ty| ancestors(b.scalar).any(|other| other == ty))?;
    Some(a.meets(cx, b, common).or_else(|| b.meets(cx, a, common)).unwrap_or(false))
}

/// The field of a struct type that holds `offset`, or a scalar type's parent; and the offset in that.
fn field_at(cx: &Context, ty: u32, offset: u128) -> Option<(u32, u128)> {
    let (fields, parent) = members(cx, ty).get(1..)?.as_chunks();
    let start = |start: &Metadata| if let Metadata::Int(start) = start { start.unsigned() } else { 0 };
    if let [parent] = parent {
        return Some((number(parent)?, offset));
    }
    // LLVM's verifier has the offsets rise.
    let [field, at] = fields[..fields.partition_point(|[_, at]| start(at) <= offset)].last()?;
    Some((number(field)?, offset.checked_sub(start(at))?))
}

fn number(node: &Metadata) -> Option<u32> {
    if let Metadata::Ref(id) = node { Some(*id) } else { None }
}

fn members(cx: &Context, id: u32) -> &[Metadata] {
    cx.metadata.get(&id).and_then(|node| cx.tuple(node)).unwrap_or_default()
}
