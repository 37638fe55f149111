//! Functions: a random graph of blocks, filled with statements and tied together by phis.
//!
//! Any block may jump back to any other, so loops nest, overlap and have several entries. One counter
//! runs through all of them and ends them soon.

use super::{Generator, LaneType, LocalFunction, Theme, Ty};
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
    /// The conditions whose outcome is fixed in it, and in all that it dominates.
    known: Vec<(String, bool)>,
    /// The counter and the label as it leaves. A statement may have split it.
    counter: String,
    label: String,
    /// What it branches on, if it has two successors.
    condition: Option<String>,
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

    /// The outcome of the branch that is the only way into a block.
    fn guard(&self, at: usize) -> Option<(String, bool)> {
        let &[from] = &edges_into(&self.blocks, at)[..] else { return None };
        Some((self.blocks[from].condition.clone()?, self.blocks[from].successors[0] == at))
    }
}

impl Generator<'_> {
    pub(super) fn function(mut self, name: String, is_local: bool) -> (String, LocalFunction) {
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
        if !personality.is_empty() {
            self.declarations.insert("i32 @personality(...)".into());
        }
        let (linkage, LocalFunction { name, result, .. }) =
            (if is_local { "internal " } else { "" }, &callee);
        let (promises, attributes) = (self.attributes(*result), self.function_attributes());
        let header = format!("{linkage}{promises}{result} @{name}({params}){attributes}{personality}");
        (format!("\ndefine {header} {{\n{text}}}\n"), callee)
    }

    /// Goes on at the end of what this block has so far.
    fn resume(&mut self, body: &Body, at: usize) {
        (self.pool, self.known) = (body.params.clone(), Vec::new());
        for (above, block) in body.blocks.iter().enumerate() {
            if body.dominates(above, at) {
                self.pool.extend_from_slice(&block.values);
                self.known.extend_from_slice(&block.known);
            }
        }
        self.counter.clone_from(&body.blocks[at].counter);
    }

    /// Names the phis of a block, and writes the rest of it. In a function with loops the counter's comes first.
    fn write_block(&mut self, body: &mut Body, at: usize, callee: &LocalFunction, is_local: bool) {
        let (joins, guard) = (edges_into(&body.blocks, at).len() > 1, body.guard(at));
        let counts = at > 0 && body.has_loop();
        let block = &mut body.blocks[at];
        block.counter = if counts { self.fresh_name() } else { "0".into() };
        if counts {
            block.phis.push((COUNTER, block.counter.clone()));
        }
        block.known.extend(guard);
        if joins && self.chance(self.decided_chance()) {
            let name = self.fresh_name();
            block.phis.push((Ty::BOOL, name.clone()));
            block.known.push((name, self.rng.bool()));
        }
        for _ in 0..if joins { self.pick(&[0, 1, 1, 2, 2, 3]) } else { 0 } {
            let ty = if self.chance(25) { Ty::BOOL } else { self.some_type() };
            block.phis.push((ty, self.fresh_name()));
        }
        self.resume(body, at);
        let (outside, block) = (self.pool.len(), &mut body.blocks[at]);
        self.pool.extend(block.phis.iter().cloned());
        self.label = format!("b{at}");
        self.statements(at, block.successors.is_empty(), is_local);
        self.terminate(block, at, callee);
        (block.lines, block.values) = (std::mem::take(&mut self.lines), self.pool.split_off(outside));
        block.label.clone_from(&self.label);
    }

    /// The phis of a block. What their operands need is added to its predecessors.
    fn write_phis(&mut self, body: &mut Body, at: usize, follows_orphan: bool) -> String {
        let mut text = String::new();
        for (position, (ty, name)) in body.blocks[at].phis.clone().into_iter().enumerate() {
            let outcome = body.blocks[at].known.iter().find(|(known, _)| *known == name).map(|known| known.1);
            let mut entries: Vec<(usize, String)> = Vec::new();
            for from in edges_into(&body.blocks, at) {
                self.resume(body, from);
                let is_back_edge = from >= at && body.dominates(at, from);
                let value = match entries.iter().find(|(earlier, _)| *earlier == from) {
                    Some((_, value)) => value.clone(),
                    None if position == 0 && body.has_loop() => body.blocks[from].counter.clone(),
                    None if let Some(truth) = outcome => self.decided(truth),
                    None => self.incoming(ty, &name, is_back_edge),
                };
                body.blocks[from].lines.append(&mut self.lines);
                entries.push((from, value));
            }
            let mut entries: Vec<String> = entries
                .iter()
                .map(|(from, value)| format!("[ {value}, %{} ]", body.blocks[*from].label))
                .collect();
            if follows_orphan {
                entries.push(format!("[ {name}, %orphan ]"));
            }
            text += &format!("  {name} = phi {ty} {}\n", entries.join(", "));
        }
        text
    }

    fn parameters(&mut self, name: String, is_local: bool) -> (String, LocalFunction) {
        let theme = self.plan.theme;
        let first = match theme {
            Theme::Floats => self.float,
            Theme::Regions => self.carrier(),
            _ => self.main,
        };
        let mut types = vec![first, first, self.some_type(), Ty::BOOL];
        types.truncate(self.rng.usize(if theme == Theme::Regions { 2 } else { 1 }..=4));
        let pointers = if self.uses_memory() {
            self.rng.usize(usize::from(is_local || theme == Theme::Pointers)..3)
        } else {
            0
        };
        types.extend([self.plan.pointer].repeat(pointers));
        let definite = self.pick(&[0, 50, 100]);
        let (mut spelled, mut params) = (Vec::new(), Vec::new());
        for ty in types {
            let name = self.fresh_name();
            let is_copied = is_local && ty.is_pointer() && theme != Theme::Pointers && self.chance(12);
            let copied = if is_copied { " byval(%record) align 8" } else { "" };
            let promise = match ty.kind {
                LaneType::Pointer(_) if is_copied => copied,
                LaneType::Pointer(_) if self.plan.null_is_valid => " align 8 dereferenceable(8)",
                LaneType::Pointer(_) if theme == Theme::Pointers => {
                    self.pick(&["", " align 8 dereferenceable(1)", " nonnull"])
                }
                LaneType::Pointer(_) => {
                    self.pick(&["", "", " align 8 dereferenceable(32)", " noalias", " nonnull"])
                }
                LaneType::Int(4..) if self.chance(8) => {
                    &format!(" range({} {}, 7)", ty.scalar(), self.pick(&[0, 1, -3]))
                }
                LaneType::Float(_) if self.chance(8) => &format!(" nofpclass({})", self.float_classes().0),
                _ => "",
            };
            spelled.push(format!("{ty}{}{promise} {name}", self.maybe(definite, " noundef")));
            params.push((ty, copied));
            if ty == Ty::POINTER {
                self.objects.push(name.clone());
            }
            self.pool.push((ty, name));
        }
        (spelled.join(", "), LocalFunction { name, result: self.some_type(), params })
    }

    /// Every block has an edge from an earlier one, and every block but an exit has one to a later one.
    fn graph(&mut self, is_local: bool) -> Vec<Block> {
        let count = match self.plan.theme {
            _ if is_local && self.plan.theme == Theme::Pointers => 3,
            _ if is_local => self.pick(&[1, 1, 3, 4]),
            Theme::Webs => self.rng.usize(3..7),
            Theme::Pointers => self.pick(&[3, 3, 3, 4, 4, 5]),
            Theme::Twins => self.pick(&[1, 1, 1, 3]),
            Theme::Regions => self.pick(&[1, 1, 2, 3, 3, 4, 4, 5]),
            Theme::Sums | Theme::Bits | Theme::Floats | Theme::Casts => self.pick(&[1, 1, 1, 1, 3, 4, 5]),
            _ => self.pick(&[1, 1, 3, 4, 5, 6, 7, 8, 10]),
        };
        let loops_often = matches!(self.plan.theme, Theme::Pointers | Theme::Regions);
        let backward = if loops_often { 45 } else { self.pick(&[0, 0, 25, 50]) };
        let mut blocks: Vec<Block> =
            (0..count).map(|_| Block { dominators: u32::MAX, ..Block::default() }).collect();
        for at in 1..count {
            let from = at - self.pick(&[1, 1, 1, 2, 2, 3]).min(at);
            blocks[from].successors.push(at);
        }
        for (at, block) in blocks.iter_mut().enumerate().take(count - 1) {
            let wanted = self.pick(if loops_often { &[1, 1, 1, 2] } else { &[0, 1, 1, 1, 2, 2, 2, 2, 2, 4] });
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
            let common = edges_into(&blocks, at)
                .iter()
                .fold(u32::MAX, |common, &from| common & blocks[from].dominators);
            blocks[at].dominators = common | 1 << at;
        }
        blocks
    }

    fn statements(&mut self, at: usize, is_exit: bool, is_local: bool) {
        let theme = self.plan.theme;
        if at == 0 && self.uses_memory() && self.chance(self.decided_chance()) {
            self.allocate_setting();
        }
        if at == 0 && theme == Theme::Pointers {
            self.allocate_targets(is_local);
        } else if at == 0 && self.uses_memory() {
            // A load at the very start is the easiest to move into the callers.
            for _ in 0..if is_local { self.rng.u8(..3) } else { 0 } {
                let ty = self.some_type();
                self.load(ty);
            }
            self.allocate();
        }
        let count = match theme {
            Theme::Pointers if at > 0 && !is_exit => self.rng.u8(1..3),
            Theme::Pointers => self.pick(&[0, 0, 0, 1]),
            Theme::Regions => self.rng.u8(..2),
            Theme::Twins if at == 0 => self.rng.u8(1..3),
            _ if at > 0 && self.chance(35) => 0,
            Theme::Memory => self.rng.u8(..6),
            _ => self.rng.u8(..3),
        };
        for _ in 0..count {
            self.statement();
        }
        if at == 0 || self.chance(if theme == Theme::Pointers { 8 } else { 20 }) {
            self.call_local();
        }
    }

    fn terminate(&mut self, block: &mut Block, at: usize, callee: &LocalFunction) {
        let label = |to: &usize| format!("label %b{to}");
        if block.successors.is_empty() && self.plan.theme == Theme::Pointers {
            self.show_targets();
        }
        let terminator = match block.successors[..] {
            [] if at > 0 && self.plan.theme != Theme::Pointers && self.chance(6) => "unreachable".into(),
            [] if self.plan.theme == Theme::Regions => format!("ret {} {}", callee.result, self.region()),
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
                let progress = self.maybe(25, ", !llvm.loop !20");
                format!("br i1 {again}, {}, {}{progress}", label(&back), label(&on))
            }
            [then, otherwise] => {
                let condition = block.condition.insert(self.perhaps_decided(self.decided_chance()).0);
                format!("br i1 {condition}, {}, {}", label(&then), label(&otherwise))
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
        if block.successors.is_empty() && !self.plan.null_is_valid && self.chance(8) {
            block.terminator = self.invoke(callee.result) + &block.terminator;
        }
    }

    /// The chance, in percent, that a branch or a phi is on a condition whose outcome is fixed.
    fn decided_chance(&self) -> u8 {
        if self.plan.theme == Theme::Pointers { 40 } else { 6 }
    }

    fn statement(&mut self) {
        let theme = self.plan.theme;
        match theme {
            _ if self.chance(if theme == Theme::Twins { 80 } else { 4 }) => return self.twins(),
            Theme::Pointers => return self.touch_target(),
            Theme::Regions if self.chance(90) => return self.use_region(),
            _ if self.chance(4) => {
                let callee = self.restricted_callee();
                return self.restricted_call(callee);
            }
            _ => {}
        }
        if self.uses_memory() && self.chance(if self.plan.theme == Theme::Memory { 75 } else { 45 }) {
            return self.touch_memory();
        }
        if self.chance(4) {
            let condition = self.condition();
            return self.call_void("llvm.assume", &[(Ty::BOOL, condition)]);
        }
        let (ty, depth) = (self.some_type(), self.rng.u32(..3));
        let value = if self.chance(20) { self.value(ty, 0) } else { self.compute(ty, depth) };
        if self.chance(60) {
            self.observe(ty, value);
        }
    }

    /// The operand of `phi` on one edge. Along a back edge it is often the phi's next value.
    fn incoming(&mut self, ty: Ty, phi: &str, is_back_edge: bool) -> String {
        match ty.kind {
            LaneType::Pointer(_) if self.plan.theme == Theme::Pointers => self.some_flow(),
            _ if self.plan.theme == Theme::Regions && ty == self.carrier() && self.chance(25) => {
                self.region()
            }
            LaneType::Int(_) if is_back_edge && self.plan.theme != Theme::Webs && self.chance(50) => {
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
fn edges_into(blocks: &[Block], to: usize) -> Vec<usize> {
    let mut sources = Vec::new();
    for (from, block) in blocks.iter().enumerate() {
        for &target in &block.successors {
            if target == to {
                sources.push(from);
            }
        }
    }
    sources
}
