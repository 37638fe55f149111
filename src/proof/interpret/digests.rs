//! Hashes of metadata that go by its content, however a module numbers its nodes.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Attachment, Context, Metadata};

/// The kinds of attachments that say nothing of what a program does.
const HINTS: [&str; 9] = [
    "DIAssignID",
    "annotation",
    "callsite",
    "dbg",
    "heapallocsite",
    "nontemporal",
    "prof",
    "srcloc",
    "unpredictable",
];

/// Those that the interpreter holds a load or call to.
const RUN: [&str; 7] =
    ["align", "dereferenceable", "dereferenceable_or_null", "nofpclass", "nonnull", "noundef", "range"];

/// The properties of a loop that promise something. The others ask for a transformation.
const LOOP_PROMISES: [&str; 2] = [MUST_PROGRESS, "llvm.loop.parallel_accesses"];
pub const MUST_PROGRESS: &str = "llvm.loop.mustprogress";

pub struct Digests<'a> {
    cx: &'a Context,
    nodes: FxHashMap<u32, u64>,
}

/// Unlike `mix`, it is strong enough to stand for its input.
pub fn digest(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

pub fn is_hint(kind: &str) -> bool {
    HINTS.contains(&kind)
}

impl<'a> Digests<'a> {
    pub fn new(cx: &'a Context) -> Digests<'a> {
        let mut digests = Digests { cx, nodes: FxHashMap::default() };
        let mut pending: Vec<(u32, bool)> = cx.metadata.keys().map(|&id| (id, false)).collect();
        pending.sort_unstable_by(|a, b| b.cmp(a));
        let (mut met, mut namesakes) = (FxHashSet::default(), FxHashMap::<u64, u32>::default());
        while let Some((id, is_ready)) = pending.pop() {
            let Some(node) = cx.metadata.get(&id) else { continue };
            if is_ready {
                let mut content = digests.of(node);
                // A node that names itself, such as an alias scope, differs from all that look like it.
                if references(node).contains(&id) {
                    let rank = namesakes.entry(content).or_default();
                    *rank += 1;
                    content = digest((content, *rank));
                }
                digests.nodes.insert(id, content);
            } else if met.insert(id) {
                pending.push((id, true));
                pending.extend(references(node).into_iter().map(|id| (id, false)));
            }
        }
        digests
    }

    /// All nodes of the debug info count as one.
    pub fn of(&self, node: &Metadata) -> u64 {
        match node {
            Metadata::Ref(id) => self.nodes.get(id).copied().unwrap_or_default(),
            Metadata::Tuple(members) => {
                digest(members.iter().map(|member| self.of(member)).collect::<Vec<_>>())
            }
            plain => digest(plain),
        }
    }

    /// Of a token such as `!7`, or of any other text as it is.
    pub fn of_text(&self, text: &str) -> u64 {
        let id = text.strip_prefix('!').and_then(|number| number.parse().ok());
        id.map_or_else(|| digest(text), |id| self.of(&Metadata::Ref(id)))
    }

    /// One hash for each thing that an attachment promises.
    pub fn promises(&self, Attachment { kind, node }: &Attachment) -> Vec<u64> {
        match kind.as_str() {
            kind if is_hint(kind) => Vec::new(),
            "llvm.loop" => {
                let properties = self.cx.tuple(node).unwrap_or_default().iter();
                let promise = |property| match self.cx.tuple(property)? {
                    [Metadata::String(name)] if name == MUST_PROGRESS => Some(digest(MUST_PROGRESS)),
                    [Metadata::String(name), ..] if LOOP_PROMISES.contains(&name.as_str()) => {
                        Some(self.of(property))
                    }
                    _ => None,
                };
                properties.filter_map(promise).collect()
            }
            kind => vec![digest((kind, self.of(node)))],
        }
    }

    /// Those that no run checks.
    pub fn unchecked_promises(&self, attachment: &Attachment) -> Vec<u64> {
        if RUN.contains(&attachment.kind.as_str()) { Vec::new() } else { self.promises(attachment) }
    }
}

/// The reader bounds how deep tuples nest without a number.
fn references(node: &Metadata) -> Vec<u32> {
    match node {
        &Metadata::Ref(id) => vec![id],
        Metadata::Tuple(members) => members.iter().flat_map(references).collect(),
        _ => Vec::new(),
    }
}
