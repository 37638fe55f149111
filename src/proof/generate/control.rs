//! Functions: a random graph of blocks, filled with statements and tied together by phis.
//!
//! Any block may jump back to any other, so loops nest, overlap and have several entries. One counter
//! runs through all of them and ends them soon.

use super::{Builder, Callee, Kind, Theme, Ty};
use crate::ir::Int;

const COUNTER: Ty = Ty::int(8);

#[derive(Default)]
struct Block {
    /// One for each edge. One that is not later than the block comes first.
    successors: Vec<usize>,
    /// One bit for each block that dominates it.
    dominators: u32,
    phis: Vec<(Ty, String)>,
    lines: Vec<String>,
    /// The values that it defines.
    values: Vec<(Ty, String)>,
    /// The counter as it leaves.
    counter: String,
    terminator: String,
}

struct Body {
    params: Vec<(Ty, String)>,
    blocks: Vec<Block>,
}

impl Body {
    fn has_loop(&self) -> bool {
        self.blocks.iter().enumerate().any(|(at, block)| block.successors.iter().any(|&to| to <= at))
    }

    fn dominates(&self, above: usize, below: usize) -> bool {
        self.blocks[below].dominators >> above & 1 == 1
    }

    /// The parameters, and the values so far of the blocks that dominate this one.
    fn available(&self, at: usize) -> Vec<(Ty, String)> {
        let dominating = (0..self.blocks.len()).filter(|&above| self.dominates(above, at));
        self.params.iter().chain(dominating.flat_map(|above| &self.blocks[above].values)).cloned().collect()
    }
}

impl Builder<'_> {
    pub(super) fn function(mut self, name: String, is_local: bool) -> (String, Callee) {
        let (params, callee) = self.parameters(name, is_local);
        let blocks = self.graph(is_local);
        let mut body = Body { blocks, params: self.pool.clone() };
        for at in 0..body.blocks.len() {
            self.write_block(&mut body, at, &callee, is_local);
        }
        let count = body.blocks.len();
        let orphan_target = (count > 1 && self.chance(15)).then(|| self.rng.usize(1..count));
        // The operands of phis add lines to other blocks, so all phis come before any text.
        let phis: Vec<_> =
            (0..count).map(|at| self.write_phis(&mut body, at, orphan_target == Some(at))).collect();

        let mut text = String::new();
        for (at, (block, phis)) in body.blocks.iter().zip(phis).enumerate() {
            text += &format!("b{at}:\n{phis}");
            text.extend(block.lines.iter().chain([&block.terminator]).flat_map(|line| [line, "\n"]));
        }
        text.extend(orphan_target.map(|target| self.orphan(target)));
        let personality = if text.contains("landingpad") { " personality ptr @personality" } else { "" };
        self.declarations.extend((!personality.is_empty()).then(|| "i32 @personality(...)".into()));
        let (linkage, Callee { name, result, .. }) = (if is_local { "internal " } else { "" }, &callee);
        (format!("\ndefine {linkage}{result} @{name}({params}){personality} {{\n{text}}}\n"), callee)
    }

    /// Names the phis of a block, and writes the rest of it. In a function with loops the counter's comes first.
    fn write_block(&mut self, body: &mut Body, at: usize, callee: &Callee, is_local: bool) {
        self.pool = body.available(at);
        let (known, joins) = (self.pool.len(), edges_into(&body.blocks, at).count() > 1);
        let counts = at > 0 && body.has_loop();
        let block = &mut body.blocks[at];
        block.counter = if counts { self.fresh_name() } else { "0".into() };
        block.phis.extend(counts.then(|| (COUNTER, block.counter.clone())));
        for _ in 0..if joins { self.pick(&[0, 1, 1, 2, 2, 3]) } else { 0 } {
            let ty = if self.chance(25) { Ty::BOOL } else { self.some_type() };
            block.phis.push((ty, self.fresh_name()));
        }
        self.pool.extend(block.phis.iter().cloned());
        self.statements(at, is_local);
        self.terminate(block, at, callee);
        (block.lines, block.values) = (std::mem::take(&mut self.lines), self.pool.split_off(known));
    }

    /// The phis of a block. What their operands need is added to its predecessors.
    fn write_phis(&mut self, body: &mut Body, at: usize, follows_orphan: bool) -> String {
        let mut text = String::new();
        for (position, (ty, name)) in body.blocks[at].phis.clone().into_iter().enumerate() {
            let mut entries: Vec<(usize, String)> = Vec::new();
            for from in edges_into(&body.blocks, at).collect::<Vec<_>>() {
                self.pool = body.available(from);
                let is_back_edge = from >= at && body.dominates(at, from);
                let value = match entries.iter().find(|(earlier, _)| *earlier == from) {
                    Some((_, value)) => value.clone(),
                    None if position == 0 && body.has_loop() => body.blocks[from].counter.clone(),
                    None => self.incoming(ty, &name, is_back_edge),
                };
                body.blocks[from].lines.append(&mut self.lines);
                entries.push((from, value));
            }
            let mut entries: Vec<String> =
                entries.iter().map(|(from, value)| format!("[ {value}, %b{from} ]")).collect();
            entries.extend(follows_orphan.then(|| format!("[ {name}, %orphan ]")));
            text += &format!("  {name} = phi {ty} {}\n", entries.join(", "));
        }
        text
    }

    fn parameters(&mut self, name: String, is_local: bool) -> (String, Callee) {
        let first = if self.theme == Theme::Floats { self.float } else { self.main };
        let mut types = vec![first, first, self.some_type(), Ty::BOOL];
        types.truncate(self.rng.usize(1..=4));
        let pointers = if self.uses_memory() { self.rng.usize(usize::from(is_local)..3) } else { 0 };
        types.extend([Ty::POINTER].repeat(pointers));
        let definite = self.pick(&[0, 50, 100]);
        let (mut spelled, mut params) = (Vec::new(), Vec::new());
        for ty in types {
            let name = self.fresh_name();
            let copied =
                if is_local && ty == Ty::POINTER { self.maybe(12, " byval(%record) align 8") } else { "" };
            let promise = match ty.kind {
                Kind::Pointer if !copied.is_empty() => copied,
                Kind::Pointer => self.pick(&["", "", " align 8 dereferenceable(32)", " noalias", " nonnull"]),
                Kind::Int(4..) if self.chance(8) => {
                    &format!(" range({} {}, 7)", ty.scalar(), self.pick(&[0, 1, -3]))
                }
                _ => "",
            };
            spelled.push(format!("{ty}{}{promise} {name}", self.maybe(definite, " noundef")));
            params.push((ty, copied));
            self.objects.extend((ty == Ty::POINTER).then(|| name.clone()));
            self.pool.push((ty, name));
        }
        (spelled.join(", "), Callee { name, result: self.some_type(), params })
    }

    /// Every block has an edge from an earlier one, and every block but an exit has one to a later one.
    fn graph(&mut self, is_local: bool) -> Vec<Block> {
        let count = match self.theme {
            _ if is_local => self.pick(&[1, 1, 3, 4]),
            Theme::Webs => self.rng.usize(3..7),
            Theme::Sums | Theme::Bits | Theme::Floats | Theme::Casts => self.pick(&[1, 1, 1, 1, 3, 4, 5]),
            _ => self.pick(&[1, 1, 3, 4, 5, 6, 7, 8, 10]),
        };
        let backward = self.pick(&[0, 0, 25, 50]);
        let mut blocks: Vec<Block> =
            (0..count).map(|_| Block { dominators: u32::MAX, ..Block::default() }).collect();
        for at in 1..count {
            let from = at - self.pick(&[1, 1, 1, 2, 2, 3]).min(at);
            blocks[from].successors.push(at);
        }
        for (at, block) in blocks.iter_mut().enumerate().take(count - 1) {
            let wanted = self.pick(&[0, 1, 1, 1, 2, 2, 2, 2, 2, 4]);
            while block.successors.len() < wanted {
                block.successors.push(self.rng.usize(at + 1..count.min(at + 4)));
            }
            self.rng.shuffle(&mut block.successors);
            if at > 0 && block.successors.len() == 1 && self.chance(2 * backward) {
                block.successors.insert(0, self.rng.usize(1..=at));
            }
        }
        blocks[0].dominators = 1;
        for at in (0..count).flat_map(|_| 1..count) {
            let common =
                edges_into(&blocks, at).fold(u32::MAX, |common, from| common & blocks[from].dominators);
            blocks[at].dominators = common | 1 << at;
        }
        blocks
    }

    fn statements(&mut self, at: usize, is_local: bool) {
        if at == 0 && self.uses_memory() {
            // A load at the very start is the easiest to move into the callers.
            for _ in 0..if is_local { self.rng.u8(..3) } else { 0 } {
                let ty = self.some_type();
                self.load(ty);
            }
            self.allocate();
        }
        let most = if self.theme == Theme::Memory { 6 } else { 3 };
        for _ in 0..if at > 0 && self.chance(35) { 0 } else { self.rng.u8(..most) } {
            self.statement();
        }
        if at == 0 || self.chance(20) {
            self.call_local();
        }
    }

    fn terminate(&mut self, block: &mut Block, at: usize, callee: &Callee) {
        let label = |to: &usize| format!("label %b{to}");
        let terminator = match block.successors[..] {
            [] if at > 0 && self.chance(6) => "unreachable".into(),
            [] => {
                let depth = if at == 0 { self.rng.u32(1..4) } else { self.rng.u32(..3) };
                let result = if at == 0 {
                    self.compute(callee.result, depth)
                } else {
                    self.value(callee.result, depth)
                };
                format!("ret {} {result}", callee.result)
            }
            [to] => format!("br {}", label(&to)),
            [back, on] if back <= at => {
                block.counter = self.define(COUNTER, format_args!("add i8 {}, 1", block.counter));
                let bound = self.rng.u8(2..6);
                let mut again = self.define(Ty::BOOL, format_args!("icmp ult i8 {}, {bound}", block.counter));
                if self.chance(35) {
                    let also = self.value(Ty::BOOL, 1);
                    again = self.temporary(format_args!("select i1 {again}, i1 {also}, i1 false"));
                }
                format!("br i1 {again}, {}, {}", label(&back), label(&on))
            }
            [then, otherwise] => {
                format!("br i1 {}, {}, {}", self.condition(), label(&then), label(&otherwise))
            }
            _ => {
                let ty = if self.main.width() > 2 { self.main.scalar() } else { COUNTER };
                let (value, first, step) =
                    (self.value(ty, 1), self.number(ty.width()), self.pick(&[1, 1, 3]));
                let case = |(index, to): (u128, &usize)| {
                    format!(" {ty} {}, {}", first + Int::new(ty.width(), index * step), label(to))
                };
                let cases: String = (0..).zip(&block.successors[1..]).map(case).collect();
                format!("switch {ty} {value}, {} [{cases} ]", label(&block.successors[0]))
            }
        };
        block.terminator = format!("  {terminator}");
        if block.successors.is_empty() && self.chance(8) {
            block.terminator = self.invoke(callee.result) + &block.terminator;
        }
    }

    /// A new comparison, or a condition that is known on some edge.
    fn condition(&mut self) -> String {
        let known = self.existing(Ty::BOOL).filter(|_| self.chance(40));
        known.unwrap_or_else(|| self.compute(Ty::BOOL, 1))
    }

    fn statement(&mut self) {
        if self.uses_memory() && self.chance(if self.theme == Theme::Memory { 75 } else { 45 }) {
            return self.touch_memory();
        }
        if self.chance(4) {
            let condition = self.condition();
            let call = self.declared_call("void", "llvm.assume", &[(Ty::BOOL, condition)], "");
            return self.emit(format_args!("call {call}"));
        }
        let (ty, depth) = (self.some_type(), self.rng.u32(..3));
        let value = if self.chance(20) { self.value(ty, 0) } else { self.compute(ty, depth) };
        if self.chance(60) {
            let call = self.observation(ty, value);
            self.emit(format_args!("call {call}"));
        }
    }

    /// The operand of `phi` on one edge. Along a back edge it is often the phi's next value.
    fn incoming(&mut self, ty: Ty, phi: &str, is_back_edge: bool) -> String {
        match ty.kind {
            Kind::Int(_) if is_back_edge && self.theme != Theme::Webs && self.chance(50) => {
                let (op, flags, step) = (
                    self.pick(&["add", "add", "sub", "mul"]),
                    self.flags(&["nuw", "nsw"]),
                    self.value(ty, 0),
                );
                let step = if self.chance(60) { self.constant(ty) } else { step };
                self.temporary(format_args!("{op}{flags} {ty} {phi}, {step}"))
            }
            _ if self.chance(30) => self.constant(ty),
            _ => self.value(ty, 1),
        }
    }

    /// A call that may unwind, with its landing pad and the label at which it goes on.
    fn invoke(&mut self, result: Ty) -> String {
        let (main, name) = (self.main, self.fresh_name());
        let shown = self.value(main, 0);
        let (call, label) = (self.observation(main, shown), &name[1..]);
        let after = if self.rng.bool() {
            format!("resume {{ ptr, i32 }} {name}")
        } else {
            format!("ret {result} {}", self.value(result, 0))
        };
        format!(
            "  invoke {call} to label %{label}.next unwind label %{label}.pad\n\
             {label}.pad:\n  {name} = landingpad {{ ptr, i32 }} cleanup\n  {after}\n{label}.next:\n"
        )
    }

    /// An unreachable block whose instructions use themselves and each other.
    fn orphan(&mut self, target: usize) -> String {
        let (ty, [a, b, c]) = (self.main.scalar(), [(); 3].map(|()| self.fresh_name()));
        let op = self.pick(&["or", "add", "xor", "mul"]);
        format!(
            "orphan:\n  {a} = {op} {ty} {b}, {a}\n  {b} = {op} {ty} {a}, {b}\n  {c} = icmp eq {ty} {a}, {b}\n  \
             br i1 {c}, label %orphan, label %b{target}\n"
        )
    }
}

/// The source of each edge into a block.
fn edges_into(blocks: &[Block], to: usize) -> impl Iterator<Item = usize> {
    let edges = blocks
        .iter()
        .enumerate()
        .flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)));
    edges.filter(move |&(_, target)| target == to).map(|(from, _)| from)
}
