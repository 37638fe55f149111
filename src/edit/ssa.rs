//! SSA form again, after an instruction has been copied into other blocks.
//!
//! A query walks back from its block to the definitions and supposes a phi in each block on the way.
//! It strikes out those that merge only one value, and creates the rest. Paths from the copies can first
//! meet only in a child of the original's block in the dominator tree, so the walk skips all below those.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::dominators::Dominators;
use crate::ir::{Block, Constant, Function, Op, Text, Type, Value, Work};

/// A new phi without entries, first in `block`.
pub fn create_phi(func: &mut Function, block: Block, ty: Type, name: Text) -> Value {
    let phi = func.create(Op::Phi, ty, &[]);
    func.set_name(phi, name);
    func.insert_before(phi, func.first(block).expect("every block ends in a terminator"));
    phi
}

/// One variable. Where no definition reaches, it is `undef`.
struct SsaUpdater<'a> {
    dom: &'a Dominators,
    /// The block of the original.
    home: Block,
    ty: Type,
    name: Text,
    at_end: FxHashMap<Block, Value>,
    at_start: FxHashMap<Block, Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Value(Value),
    /// The index of a supposed phi.
    Join(usize),
}

struct Join {
    block: Block,
    /// One for each edge.
    inputs: SmallVec<[Source; 2]>,
    users: SmallVec<[usize; 2]>,
    /// Itself, unless it was struck out.
    stands_for: Source,
    is_queued: bool,
}

impl SsaUpdater<'_> {
    fn at_end(&mut self, func: &mut Function, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.at_start(func, block))
    }

    /// The value on entering `block`, before any definition in it.
    fn at_start(&mut self, func: &mut Function, block: Block) -> Value {
        let block = self.last_merge(block);
        if !self.at_start.contains_key(&block) {
            let mut joins = self.place_phis(func, block);
            self.remove_trivial(func, &mut joins);
            self.create(func, &mut joins);
        }
        self.at_start[&block]
    }

    /// The highest block that is known to start with the same value as `block`.
    fn last_merge(&self, block: Block) -> Block {
        self.dom.child_towards(self.home, block).unwrap_or(block)
    }

    fn place_phis(&self, func: &Function, start: Block) -> Vec<Join> {
        let join = |block, index| Join {
            block,
            inputs: SmallVec::new(),
            users: SmallVec::new(),
            stands_for: Source::Join(index),
            is_queued: true,
        };
        let (mut joins, mut indices) = (vec![join(start, 0)], FxHashMap::from_iter([(start, 0)]));
        let mut user = 0;
        while user < joins.len() {
            for &from in func.predecessors(joins[user].block) {
                func.work().spend(Work::QUERY);
                let defined = self.at_end.get(&from);
                let from = self.last_merge(from);
                let known = defined.or_else(|| self.at_start.get(&from));
                let input = known.map(|&value| Source::Value(value)).unwrap_or_else(|| {
                    let index = *indices.entry(from).or_insert_with(|| {
                        joins.push(join(from, joins.len()));
                        joins.len() - 1
                    });
                    joins[index].users.push(user);
                    Source::Join(index)
                });
                joins[user].inputs.push(input);
            }
            user += 1;
        }
        joins
    }

    fn remove_trivial(&self, func: &mut Function, joins: &mut [Join]) {
        let mut queue: VecDeque<usize> = (0..joins.len()).rev().collect();
        'queue: while let Some(index) = queue.pop_front() {
            joins[index].is_queued = false;
            let mut only = None;
            for edge in 0..joins[index].inputs.len() {
                let input = resolve(joins, joins[index].inputs[edge]);
                if input != Source::Join(index) && *only.get_or_insert(input) != input {
                    continue 'queue;
                }
            }
            let only = only.unwrap_or_else(|| Source::Value(func.intern(Constant::undef(self.ty))));
            joins[index].stands_for = only;
            let mut users = std::mem::take(&mut joins[index].users);
            users.retain(|&mut user| joins[user].stands_for == Source::Join(user));
            queue.extend(users.iter().filter(|&&user| !std::mem::replace(&mut joins[user].is_queued, true)));
            if let Source::Join(heir) = only {
                joins[heir].users.extend(users);
            }
        }
    }

    fn create(&mut self, func: &mut Function, joins: &mut [Join]) {
        let kept: Vec<usize> =
            (0..joins.len()).filter(|&index| joins[index].stands_for == Source::Join(index)).collect();
        for &index in &kept {
            let phi = create_phi(func, joins[index].block, self.ty, self.name.clone());
            joins[index].stands_for = Source::Value(phi);
        }
        let value = |joins: &mut [Join], source| match resolve(joins, source) {
            Source::Value(value) => value,
            Source::Join(_) => unreachable!("each join is struck out or created"),
        };
        for index in 0..joins.len() {
            self.at_start.insert(joins[index].block, value(joins, Source::Join(index)));
        }
        for index in kept {
            let (phi, block) = (value(joins, Source::Join(index)), joins[index].block);
            for edge in 0..joins[index].inputs.len() {
                let input = value(joins, joins[index].inputs[edge]);
                func.push_entry(phi, input, func.predecessors(block)[edge]);
            }
        }
    }
}

/// What a source stands for by now. Compresses the path there.
fn resolve(joins: &mut [Join], source: Source) -> Source {
    let mut root = source;
    while let Source::Join(index) = root
        && joins[index].stands_for != root
    {
        root = joins[index].stands_for;
    }
    let mut step = source;
    while let Source::Join(index) = step
        && step != root
    {
        step = std::mem::replace(&mut joins[index].stands_for, root);
    }
    root
}

/// Gives each use of the instruction `original` outside its block the definition that reaches it,
/// now that each of `copies` stands for it at the end of some other block.
///
/// `dom` is from before the copying. It may also predate the copying of blocks that come earlier in
/// reverse postorder, since that opens no way round a block below the original's.
pub fn repair_uses(func: &mut Function, dom: &Dominators, original: Value, copies: &[(Block, Value)]) {
    let home = func.block_of(original).expect("the original is in a block");
    let place = |(user, index): (Value, usize)| match func[user].op {
        Op::Phi => (user, index, func.targets(user)[index]),
        _ => (user, index, func.block_of(user).expect("every user is in a block")),
    };
    let uses: SmallVec<[_; 8]> = func.uses(original).map(place).filter(|used| used.2 != home).collect();
    if uses.is_empty() {
        return;
    }
    let (ty, name) = (func[original].ty, func.name(original).clone());
    let at_end = copies.iter().copied().chain([(home, original)]).collect();
    let mut updater = SsaUpdater { dom, home, ty, name, at_end, at_start: FxHashMap::default() };
    for (user, index, block) in uses {
        let value = if func[user].op == Op::Phi {
            updater.at_end(func, block)
        } else {
            updater.at_start(func, block)
        };
        func.set_operand(user, index, value);
    }
}
