//! Pointers that reach their accesses by detours: selects, phis, aggregates, vectors, `freeze`, memory,
//! integers and calls. In a function of this theme every pointer in the pool leads to a value of the
//! main type, so that any of them may be accessed.

use fastrand::Rng;

use super::memory::Address;
use super::{Generator, Ty, pick};

#[derive(Clone, Copy)]
pub enum Detour {
    Select,
    Freeze,
    Container,
    Memory,
    Call,
    Integer,
    Offset,
}

impl Detour {
    /// The kinds that one function uses. With all of them, every slot would escape one way or another,
    /// and an analysis would have nothing to say that could be wrong.
    pub fn some(rng: &mut Rng) -> Vec<Detour> {
        use Detour::*;
        let kinds = [Select, Select, Select, Freeze, Container, Container, Memory, Call, Integer, Offset];
        [Select, pick(rng, &kinds), pick(rng, &kinds)][rng.usize(..2)..].to_vec()
    }
}

impl Generator<'_> {
    /// The slots of the entry block. A local function has none, since it may return any pointer.
    pub(super) fn allocate_targets(&mut self, is_local: bool) {
        let (main, pointer) = (self.main, self.plan.pointer);
        let space = pointer.space_clause().map_or(String::new(), |space| format!(", {space}"));
        for _ in 0..if is_local { 0 } else { self.rng.u8(2..5) } {
            let content = if self.chance(25) { format!("[2 x {main}]") } else { main.to_string() };
            let slot = self.define(pointer, format_args!("alloca {content}, align 8{space}"));
            let first = if self.rng.bool() { self.constant(main) } else { self.value(main, 0) };
            self.emit(format_args!("store {main} {first}, {pointer} {slot}, align {}", main.width() / 8));
            self.cells.push((main, slot));
        }
        self.holder = self.temporary(format_args!("alloca [2 x {pointer}], align 16"));
    }

    /// A variable, or null where that is an address like any other.
    pub(super) fn constant_target(&mut self) -> String {
        let variables: &[&str] =
            if self.plan.pointer == Ty::POINTER { &["@shared", "@hidden"] } else { &["@far"] };
        if self.plan.null_is_valid && self.chance(60) { "null" } else { self.pick(variables) }.into()
    }

    /// A pointer that exists, and with this chance a slot.
    fn target(&mut self, percent: u8) -> String {
        let (slot, param) = (self.rng.choice(&self.cells).cloned(), self.rng.choice(&self.objects).cloned());
        match (slot, param, self.existing(self.plan.pointer)) {
            (Some((_, slot)), ..) if self.chance(percent) => slot,
            (.., Some(pointer)) if self.chance(25) => pointer,
            (_, Some(param), _) if self.chance(60) => param,
            _ => self.constant_target(),
        }
    }

    fn target_besides(&mut self, pointer: &str) -> String {
        let other = self.target(40);
        if other == pointer { self.constant_target() } else { other }
    }

    /// A pointer that has taken so many detours.
    pub(super) fn flow(&mut self, detours: u32) -> String {
        // A slot that is only accessed directly is promoted before any analysis looks at it.
        let start = self.target(if detours == 0 { 15 } else { 75 });
        let end = (0..detours).fold(start, |pointer, _| self.detour(&pointer));
        if detours > 0 && self.rng.bool() {
            self.pool.push((self.plan.pointer, end.clone()));
        }
        end
    }

    /// Where an access goes by so many detours.
    pub(super) fn target_place(&mut self, detours: u32) -> Address {
        let pointer = self.flow(detours);
        Address { pointer: format!("{} {pointer}", self.plan.pointer), align: self.main.width() / 8 }
    }

    pub(super) fn some_flow(&mut self) -> String {
        let detours = self.pick(&[0, 1, 1, 2]);
        self.flow(detours)
    }

    /// Another name for `pointer`, or a choice between it and another.
    fn detour(&mut self, pointer: &str) -> String {
        let ty = self.plan.pointer;
        match pick(self.rng, &self.detours) {
            Detour::Select => self.choose(pointer),
            Detour::Freeze => self.temporary(format_args!("freeze {ty} {pointer}")),
            Detour::Container => self.through_container(pointer),
            Detour::Memory => {
                let holder = self.holder.clone();
                if !self.plan.null_is_valid && self.chance(30) {
                    let place = format!("ptr {holder}, align 8");
                    self.emit(format_args!("store {ty} {pointer}, {place}, !captures !{{!\"address\"}}"));
                }
                self.emit(format_args!("store {ty} {pointer}, ptr {holder}, align 8"));
                self.temporary(format_args!("load {ty}, ptr {holder}, align 8"))
            }
            Detour::Call => {
                let name = format!("same.{}", ty.suffix());
                self.declarations
                    .insert(format!("{ty} @{name}({ty} returned) nounwind willreturn memory(none)"));
                self.temporary(format_args!("call {ty} @{name}({ty} {pointer})"))
            }
            Detour::Integer if !self.plan.null_is_valid => {
                let number = self.temporary(format_args!("ptrtoint {ty} {pointer} to i{}", ty.width()));
                self.temporary(format_args!("inttoptr i{} {number} to {ty}", ty.width()))
            }
            Detour::Integer | Detour::Offset => {
                let flags = if self.plan.null_is_valid { "" } else { self.maybe(50, " inbounds") };
                let past = self.temporary(format_args!("getelementptr{flags} i8, {ty} {pointer}, i32 1"));
                self.temporary(format_args!("getelementptr{flags} i8, {ty} {past}, i32 -1"))
            }
        }
    }

    /// A `select`. An arm that is never taken need not lead anywhere.
    fn choose(&mut self, pointer: &str) -> String {
        let (ty, (condition, outcome)) =
            (self.plan.pointer, self.perhaps_decided(self.decided_detour_chance));
        let other = match outcome {
            Some(_) if self.chance(25) => self.pick(&["null", "poison", "undef"]).into(),
            _ => self.target_besides(pointer),
        };
        let (then, otherwise) = if outcome == Some(false) { (&*other, pointer) } else { (pointer, &*other) };
        self.temporary(format_args!("select i1 {condition}, {ty} {then}, {ty} {otherwise}"))
    }

    /// Packs `pointer` and another into a pair, passes that on, and takes one of them out.
    fn through_container(&mut self, pointer: &str) -> String {
        let ty = self.plan.pointer;
        let pair = self.pick(&[format!("{{ {ty}, {ty} }}"), format!("[2 x {ty}]"), format!("<2 x {ty}>")]);
        let (is_vector, other, at) = (pair.starts_with('<'), self.target_besides(pointer), self.rng.u8(..2));
        let insert = |generator: &mut Self, whole: &str, part: &str, at: u8| match is_vector {
            true => generator.temporary(format_args!("insertelement {pair} {whole}, {ty} {part}, i32 {at}")),
            false => generator.temporary(format_args!("insertvalue {pair} {whole}, {ty} {part}, {at}")),
        };
        let half = insert(self, "poison", pointer, at);
        let whole = insert(self, &half, &other, 1 - at);
        let whole = match self.rng.u8(..7) {
            0 => self.temporary(format_args!("freeze {pair} {whole}")),
            1 => {
                let (both, (condition, _)) =
                    (insert(self, &whole, &other, at), self.perhaps_decided(self.decided_detour_chance));
                self.temporary(format_args!("select i1 {condition}, {pair} {whole}, {pair} {both}"))
            }
            2 => {
                let holder = self.holder.clone();
                self.emit(format_args!("store {pair} {whole}, ptr {holder}, align 8"));
                self.temporary(format_args!("load {pair}, ptr {holder}, align 8"))
            }
            3 if is_vector => self.temporary(format_args!(
                "shufflevector {pair} {whole}, {pair} poison, <2 x i32> <i32 1, i32 0>"
            )),
            4 if is_vector => self.temporary(format_args!("getelementptr i8, {pair} {whole}, i32 0")),
            _ => whole,
        };
        if !is_vector {
            return self.temporary(format_args!("extractvalue {pair} {whole}, {at}"));
        }
        let lane = if self.chance(25) {
            format!("i1 {}", self.perhaps_decided(self.decided_detour_chance).0)
        } else {
            format!("i32 {at}")
        };
        self.temporary(format_args!("extractelement {pair} {whole}, {lane}"))
    }

    /// A statement that reads or writes through such a pointer.
    pub(super) fn touch_target(&mut self) {
        let (main, ty) = (self.main, self.plan.pointer);
        match self.rng.u8(..20) {
            0..12 => {
                let value = match self.rng.u8(..4) {
                    0 => self.constant(main),
                    1 => self.value(main, 1),
                    _ => self.load(main),
                };
                // A store that an analysis overlooks does more harm than a load, so it goes the longer way.
                let detours = self.pick(&[0, 1, 1, 1, 1, 2]);
                let place = self.target_place(detours);
                self.store_at(main, &value, &place);
            }
            12 => {
                let (to, from) = (self.some_flow(), self.some_flow());
                let name = format!("llvm.memmove.{0}.{0}.i64", ty.suffix());
                let size = (Ty::int(64), (main.width() / 8).to_string());
                let arguments = [(ty, to), (ty, from), size, (Ty::BOOL, "false".into())];
                self.call_void(&name, &arguments);
            }
            13..17 if self.spreads_pointers => {
                let pointer = self.some_flow();
                self.visit(&pointer);
            }
            _ => {
                let loaded = self.load(main);
                self.observe(main, loaded);
            }
        }
    }

    /// Shows what most slots hold, so that a store to the wrong one, or a lost one, makes a difference.
    pub(super) fn show_targets(&mut self) {
        for (ty, slot) in self.cells.clone() {
            if self.chance(80) {
                let (pointer, align) = (self.plan.pointer, ty.width() / 8);
                let loaded = self.define(ty, format_args!("load {ty}, {pointer} {slot}, align {align}"));
                self.observe(ty, loaded);
            }
        }
    }
}
