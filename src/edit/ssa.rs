//! SSA form for a variable with several definitions, built on demand.
//!
//! A query walks back from its block to the definitions and supposes a phi in each block on the way.
//! It strikes out those that merge only one value, and creates the rest. The work is in proportion
//! to the blocks walked, and no block is walked twice.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Block, Constant, Function, Op, Text, Type, Value};

/// A new phi without entries, first in `block`.
pub fn create_phi(func: &mut Function, block: Block, ty: Type, name: Text) -> Value {
    let phi = func.create(Op::Phi, ty, &[]);
    func.set_name(phi, name);
    func.insert_before(phi, func.first(block).expect("every block ends in a terminator"));
    phi
}

/// One variable. All its definitions come before the first query, and no edge changes in between.
pub struct SsaUpdater {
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

impl SsaUpdater {
    /// New phis take this name. Where no definition reaches, the variable is `undef`.
    pub fn new(ty: Type, name: Text) -> SsaUpdater {
        SsaUpdater { ty, name, at_end: FxHashMap::default(), at_start: FxHashMap::default() }
    }

    /// The variable is `value` at the end of `block`.
    pub fn define(&mut self, block: Block, value: Value) {
        self.at_end.insert(block, value);
    }

    pub fn at_end(&mut self, func: &mut Function, block: Block) -> Value {
        self.at_end.get(&block).copied().unwrap_or_else(|| self.at_start(func, block))
    }

    /// The value on entering `block`, before any definition in it.
    pub fn at_start(&mut self, func: &mut Function, block: Block) -> Value {
        if !self.at_start.contains_key(&block) {
            let mut joins = self.suppose(func, block);
            self.strike_out(func, &mut joins);
            self.create(func, &mut joins);
        }
        self.at_start[&block]
    }

    fn suppose(&self, func: &Function, start: Block) -> Vec<Join> {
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
                let known = self.at_end.get(&from).or_else(|| self.at_start.get(&from));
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

    fn strike_out(&self, func: &mut Function, joins: &mut [Join]) {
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
pub fn repair_uses(func: &mut Function, original: Value, copies: &[(Block, Value)]) {
    let home = func.block_of(original).expect("the original is in a block");
    let place = |(user, index): (Value, usize)| match func[user].op {
        Op::Phi => (user, index, func.targets(user)[index]),
        _ => (user, index, func.block_of(user).expect("every user is in a block")),
    };
    let uses: SmallVec<[_; 8]> = func.uses(original).map(place).filter(|used| used.2 != home).collect();
    if uses.is_empty() {
        return;
    }
    let mut updater = SsaUpdater::new(func[original].ty, func.name(original).clone());
    updater.define(home, original);
    for &(block, copy) in copies {
        updater.define(block, copy);
    }
    for (user, index, block) in uses {
        let value = if func[user].op == Op::Phi {
            updater.at_end(func, block)
        } else {
            updater.at_start(func, block)
        };
        func.set_operand(user, index, value);
    }
}
