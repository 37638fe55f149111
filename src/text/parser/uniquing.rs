//! LLVM knows a metadata tuple by its contents, unless it is `distinct`. So equal tuples get one number
//! here, and whoever compares numbers compares contents.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Metadata;
use crate::text::name;

/// Makes every tuple name its members by the one number of each, also those that were written in place.
/// Gives the number that stands for each tuple that repeats another.
pub fn unify(
    nodes: &mut FxHashMap<u32, Metadata>,
    distinct: &FxHashSet<u32>,
    defined: &FxHashSet<u32>,
) -> FxHashMap<u32, u32> {
    let mut pending: Vec<(u32, bool)> = nodes.keys().map(|&id| (id, false)).collect();
    pending.sort_unstable_by(|a, b| b.cmp(a));
    let mut table = Table {
        nodes,
        defined,
        by_contents: FxHashMap::default(),
        repeats: FxHashMap::default(),
        unused: u32::MAX,
    };
    // Members come first. A tuple in a cycle is met again while it is open, and keeps its number there.
    let (mut seen, mut ids) = (FxHashSet::default(), Vec::with_capacity(pending.len()));
    while let Some((id, is_ready)) = pending.pop() {
        let Some(Metadata::Tuple(members)) = table.nodes.get(&id).cloned() else { continue };
        if is_ready {
            let members = table.resolved(&members);
            if !members.contains(&Metadata::Ref(id)) {
                let first = *table.by_contents.entry(members).or_insert(id);
                if first != id {
                    table.repeats.insert(id, first);
                }
            }
        } else if seen.insert(id) {
            ids.push(id);
            if !distinct.contains(&id) {
                pending.push((id, true));
                push_references(&members, &mut pending);
            }
        }
    }
    for id in ids {
        if let Metadata::Tuple(members) = table.nodes[&id].clone() {
            let members = table.resolved(&members);
            table.nodes.insert(id, Metadata::Tuple(members));
        }
    }
    table.repeats
}

/// The reader bounds the nesting of tuples that are written in place.
fn push_references(members: &[Metadata], pending: &mut Vec<(u32, bool)>) {
    for member in members {
        match member {
            Metadata::Ref(id) => pending.push((*id, false)),
            Metadata::Tuple(inner) => push_references(inner, pending),
            _ => {}
        }
    }
}

struct Table<'a> {
    nodes: &'a mut FxHashMap<u32, Metadata>,
    defined: &'a FxHashSet<u32>,
    by_contents: FxHashMap<Arc<[Metadata]>, u32>,
    repeats: FxHashMap<u32, u32>,
    /// Tuples without a number get one from here down.
    unused: u32,
}

impl Table<'_> {
    fn resolved(&mut self, members: &Arc<[Metadata]>) -> Arc<[Metadata]> {
        let is_final = |member: &Metadata| match member {
            Metadata::Ref(id) => !self.repeats.contains_key(id),
            Metadata::String(text) => !text.contains('\\') && text.is_ascii(),
            _ => !matches!(member, Metadata::Tuple(_)),
        };
        if members.iter().all(is_final) {
            return Arc::clone(members);
        }
        members.iter().map(|member| self.resolve(member)).collect()
    }

    fn resolve(&mut self, member: &Metadata) -> Metadata {
        match member {
            Metadata::Ref(id) => Metadata::Ref(*self.repeats.get(id).unwrap_or(id)),
            Metadata::String(text) => {
                let mut spelled = String::new();
                name::escape(&mut spelled, &name::unescape(text));
                Metadata::String(spelled.into())
            }
            Metadata::Tuple(inner) => {
                let inner = self.resolved(inner);
                Metadata::Ref(self.by_contents.get(&inner).copied().unwrap_or_else(|| self.add(inner)))
            }
            _ => member.clone(),
        }
    }

    fn add(&mut self, members: Arc<[Metadata]>) -> u32 {
        self.unused -= 1;
        while self.defined.contains(&self.unused) {
            self.unused -= 1;
        }
        self.nodes.insert(self.unused, Metadata::Tuple(Arc::clone(&members)));
        self.by_contents.insert(members, self.unused);
        self.unused
    }
}
