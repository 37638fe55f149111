//! Removes dead code together with the branches and loops that only it needs.
//!
//! An instruction is live if it has an effect or a live one uses it, and a branch if it decides
//! whether a live block runs. Running for ever is an effect, unless the loop is known to end.
//! Each step removes an instruction or an edge.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::Unit;
use crate::analysis::dominators::{Dominators, Graph};
use crate::analysis::effects::is_removable;
use crate::analysis::termination::is_finite;
use crate::edit;
use crate::ir::{Block, EntitySet, Function, Op, Value};

pub fn run(unit: &mut Unit) {
    let (func, cx, dom) = (&*unit.func, unit.cx, &*unit.dominators);
    let mut live = Liveness::new(func);
    let mut dead = Vec::new();
    for &block in dom.reverse_postorder() {
        for inst in func.insts(block) {
            if is_removable(func, cx, inst) {
                dead.push(inst);
            } else if !matches!(func[inst].op, Op::Br | Op::Switch) {
                live.mark(inst);
            }
        }
    }
    // The least rank of a header among the loops that may be dead, of the blocks passed so far.
    let (mut doubtful, mut first_idle) = (Vec::new(), u32::MAX);
    for &block in dom.reverse_postorder().iter().rev() {
        let successors = func.successors(block);
        for &header in successors.iter().filter(|&&to| dom.goes_back(block, to)) {
            if live.blocks.contains(header) || !is_finite(func, cx, dom, block, header) {
                live.mark(func.terminator(block));
            } else {
                first_idle = first_idle.min(dom.rank(header));
            }
        }
        // Most branches plainly guard something live, and most functions have no others.
        let guards_live = |&to: &Block| live.blocks.contains(to) && func.predecessors(to).len() == 1;
        if successors.len() > 1 && dom.rank(block) < first_idle && successors.iter().any(guards_live) {
            live.mark(func.terminator(block));
        } else if successors.len() > 1 {
            doubtful.push(block);
        }
    }
    doubtful.retain(|&block| !live.values.contains(func.terminator(block)));
    let jumps = if doubtful.is_empty() { Vec::new() } else { dead_branches(&mut live, dom, doubtful) };
    dead.retain(|&inst| !live.values.contains(inst));
    // What is dead goes in one step, since its parts use each other.
    match jumps.first() {
        Some(&(block, _)) => unit.journal.note_at("adce/dead-branch", unit.func, block),
        None if dead.is_empty() => return,
        None => unit.journal.note("adce/dead-code", || format!("removed {} instructions", dead.len())),
    }
    for (block, target) in jumps {
        edit::jump(unit.func, block, target);
    }
    for inst in dead {
        unit.func.remove(inst);
    }
    unit.tidy();
}

/// Those of the doubtful branches that no live block depends on, each with its way towards an exit.
fn dead_branches(live: &mut Liveness, dom: &Dominators, mut doubtful: Vec<Block>) -> Vec<(Block, Block)> {
    let func = live.func;
    let reversed = Reversed::new(func, dom);
    for &end in &reversed.ends {
        live.mark(func.terminator(end));
    }
    let post = Dominators::of_graph(&reversed);
    let mut controllers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
    for &branch in &doubtful {
        for &successor in func.successors(branch) {
            let mut block = successor;
            while Some(block) != post.parent(branch) && controllers[block].last() != Some(&branch) {
                controllers[block].push(branch);
                // One block that is live already says all that there is to say.
                let Some(next) = post.parent(block) else { break };
                if live.blocks.contains(block) {
                    break;
                }
                block = next;
            }
        }
    }
    while let Some(block) = live.unexamined.pop() {
        for &branch in &controllers[block] {
            live.mark(func.terminator(branch));
        }
    }
    doubtful.retain(|&block| !live.values.contains(func.terminator(block)));
    // Each block has a successor of lower rank, so these jumps close no cycle.
    let way_out = |block: Block| func.successors(block).iter().copied().min_by_key(|&to| post.rank(to));
    doubtful.into_iter().filter_map(|block| Some((block, way_out(block)?))).collect()
}

struct Liveness<'a> {
    func: &'a Function,
    values: EntitySet<Value>,
    /// The blocks of which it matters whether they run.
    blocks: EntitySet<Block>,
    /// The live blocks whose controlling branches are yet to be marked.
    unexamined: Vec<Block>,
    stack: Vec<Value>,
}

impl Liveness<'_> {
    fn new(func: &Function) -> Liveness<'_> {
        let (values, blocks) =
            (EntitySet::with_capacity(func.value_bound()), EntitySet::with_capacity(func.block_bound()));
        Liveness { func, values, blocks, unexamined: Vec::new(), stack: Vec::new() }
    }

    fn mark(&mut self, root: Value) {
        let func = self.func;
        let mut next = self.values.insert(root).then_some(root);
        while let Some(inst) = next {
            for &operand in func.operands(inst) {
                if self.values.insert(operand) && func.is_placed(operand) {
                    self.stack.push(operand);
                }
            }
            if func[inst].op == Op::Phi {
                func.targets(inst).iter().for_each(|&from| self.mark_block(from));
            }
            if let Some(block) = func.block_of(inst) {
                self.mark_block(block);
            }
            next = self.stack.pop();
        }
    }

    fn mark_block(&mut self, block: Block) {
        if self.blocks.insert(block) {
            self.unexamined.push(block);
        }
    }
}

/// The graph with its edges reversed, entered at one more block that follows all its ends.
struct Reversed<'a> {
    func: &'a Function,
    /// The exits, and the blocks that lead to none.
    ends: Vec<Block>,
    /// For each end, its successors and the root.
    after_end: SecondaryMap<Block, Vec<Block>>,
}

impl<'a> Reversed<'a> {
    fn new(func: &'a Function, dom: &Dominators) -> Reversed<'a> {
        let blocks = || dom.reverse_postorder().iter().copied();
        let mut stack: Vec<Block> = blocks().filter(|&block| func.successors(block).is_empty()).collect();
        let mut leads_out = EntitySet::with_capacity(func.block_bound());
        while let Some(block) = stack.pop() {
            stack.extend(func.predecessors(block).iter().filter(|&&from| leads_out.insert(from)));
        }
        let ends = blocks().filter(|&block| !leads_out.contains(block)).collect();
        let mut reversed = Reversed { func, ends, after_end: SecondaryMap::new() };
        for &end in &reversed.ends {
            reversed.after_end[end] = [func.successors(end), &[reversed.entry()]].concat();
        }
        reversed
    }
}

impl Graph for Reversed<'_> {
    fn entry(&self) -> Block {
        Block::new(self.func.block_bound())
    }

    fn block_bound(&self) -> usize {
        self.func.block_bound() + 1
    }

    fn successors(&self, block: Block) -> &[Block] {
        if block == self.entry() { &self.ends } else { self.func.predecessors(block) }
    }

    fn predecessors(&self, block: Block) -> &[Block] {
        if self.after_end[block].is_empty() { self.func.successors(block) } else { &self.after_end[block] }
    }
}
