//! Stack slots, addresses, accesses and calls. Objects have 32 bytes, and most accesses stay inside.

use super::{Builder, Kind, Theme, Ty};

/// Unknown functions that take a pointer: the name, and the declaration after it.
const VISITORS: [(&str, &str); 6] = [
    ("keep", "(ptr)"),
    ("visit", "(ptr captures(none))"),
    ("inspect", "(ptr readonly captures(none))"),
    ("fill", "(ptr writeonly captures(none)) nounwind willreturn memory(argmem: write)"),
    ("update", "(ptr captures(none)) nounwind memory(argmem: readwrite)"),
    ("log", "(ptr) memory(inaccessiblemem: readwrite)"),
];

impl Builder<'_> {
    pub(super) fn uses_memory(&self) -> bool {
        matches!(self.theme, Theme::Memory | Theme::Everything | Theme::Webs)
    }

    /// The slots of the entry block, most of them with a first value.
    pub(super) fn allocate(&mut self) {
        for _ in 0..self.rng.u8(..3) {
            let ty = self.some_type();
            let cell = self.temporary(format_args!("alloca {ty}, align 8"));
            self.cells.push((ty, cell));
        }
        for _ in 0..self.pick(&[0, 1, 1, 2]) {
            let content = self.pick(&["%record", "[8 x i32]", "[32 x i8]"]);
            let object = self.define(Ty::POINTER, format_args!("alloca {content}, align 8"));
            if self.chance(30) {
                self.mark_lifetime("start", &object);
            }
            if self.chance(60) {
                self.transfer(&object, 32);
            }
            self.objects.push(object);
        }
        for (ty, cell) in self.cells.clone() {
            if self.chance(85) {
                let value = self.value(ty, 0);
                self.emit(format_args!("store {ty} {value}, ptr {cell}, align 8"));
            }
        }
    }

    fn mark_lifetime(&mut self, edge: &str, slot: &str) {
        let call = self.declared_call(
            "void",
            &format!("llvm.lifetime.{edge}.p0"),
            &[(Ty::POINTER, slot.into())],
            "",
        );
        self.emit(format_args!("call {call}"));
    }

    fn object(&mut self) -> String {
        let chosen = self.rng.choice(&self.objects).cloned().filter(|_| self.chance(88));
        chosen.unwrap_or_else(|| self.pick(&["@shared", "@shared", "@hidden"]).into())
    }

    fn pointer(&mut self) -> String {
        match self.rng.u8(..10) {
            0..3 => self.object(),
            3..7 => self.existing(Ty::POINTER).unwrap_or_else(|| self.object()),
            _ => self.address(0),
        }
    }

    /// A new `getelementptr`, or a pointer made from an integer.
    pub(super) fn address(&mut self, depth: u32) -> String {
        let base = if self.chance(25) { self.existing(Ty::POINTER) } else { None };
        let base = base.unwrap_or_else(|| self.object());
        if self.chance(3) {
            let number = self.define(Ty::int(64), format_args!("ptrtoint ptr {base} to i64"));
            return self.define(Ty::POINTER, format_args!("inttoptr i64 {number} to ptr"));
        }
        let flags = self.pick(&["", " inbounds", " inbounds", " inbounds nuw", " nusw", " nuw"]);
        let index = if self.chance(25) {
            let ty = self.main.scalar();
            let wide = self.value(ty, depth);
            let masked = if ty.width() > 2 && self.chance(85) {
                self.define(ty, format_args!("and {ty} {wide}, 3"))
            } else {
                wide
            };
            format!("{ty} {masked}")
        } else {
            format!("i64 {}", self.pick(&[0, 1, 1, 1, 2, 2, 3, -1]))
        };
        let (source, indices) = match self.rng.u8(..8) {
            0..2 => ("i8", format!("i64 {}", self.pick(&[1, 2, 4, 4, 4, 8, 8, 12, 16, -4]))),
            2..4 => ("i32", index),
            4 => (self.pick(&["i8", "i16", "i64"]), index),
            5 => ("[8 x i32]", format!("i64 0, {index}")),
            6 => ("%record", format!("i64 0, i32 3, {index}")),
            _ => ("%record", format!("i64 0, i32 {}", self.rng.u8(..4))),
        };
        self.define(Ty::POINTER, format_args!("getelementptr{flags} {source}, ptr {base}, {indices}"))
    }

    /// The address operand of an access of type `ty`, with what follows it.
    fn place(&mut self, ty: Ty) -> String {
        let fitting = self.cells.iter().filter(|(content, _)| content.bits() >= ty.bits());
        let fitting: Vec<_> =
            fitting.filter(|(content, _)| *content == ty || self.rng.u8(..4) == 0).cloned().collect();
        match self.rng.choice(fitting) {
            Some((_, cell)) if self.chance(55) => format!("ptr {cell}, align 8"),
            _ => {
                let tag = if matches!(ty.kind, Kind::Int(_)) { ", !tbaa !3" } else { ", !tbaa !4" };
                let tag = if self.is_tagged { self.maybe(80, tag) } else { "" };
                format!("ptr {}, align {}{tag}", self.pointer(), self.pick(&[1, 1, 1, 4]))
            }
        }
    }

    pub(super) fn load(&mut self, ty: Ty) -> String {
        let place = if ty.bits() <= 64 && ty != Ty::POINTER && self.chance(6) {
            let offset = self.pick(&[0, 1, 4, 8, 12, 16, 20]);
            format!("ptr getelementptr inbounds (i8, ptr @table, i64 {offset}), align 1")
        } else {
            self.place(ty)
        };
        let promise = match ty.kind {
            _ if !self.chance(self.flag_chance / 2) => String::new(),
            Kind::Int(4..) if self.chance(60) => {
                format!(", !range !{{{0} 0, {0} {1}}}", ty.scalar(), self.pick(&[2, 5, -1]))
            }
            Kind::Pointer if self.chance(60) => ", !nonnull !{}".into(),
            _ => ", !noundef !{}".into(),
        };
        let volatile = self.maybe(3, " volatile");
        self.define(ty, format_args!("load{volatile} {ty}, {place}{promise}"))
    }

    /// A statement that reads or writes memory.
    pub(super) fn touch_memory(&mut self) {
        match self.rng.u8(..40) {
            0..24 => {
                let ty = self.some_type();
                let (value, place, volatile) =
                    (self.value(ty, 1), self.place(ty), self.maybe(3, " volatile"));
                self.emit(format_args!("store{volatile} {ty} {value}, {place}"));
            }
            24..30 => {
                let (to, size) = (self.pointer(), self.pick(&[1, 2, 4, 4, 8, 8, 12, 16, 32]));
                self.transfer(&to, size);
            }
            30..37 => {
                let cell =
                    self.rng.choice(&self.cells).map(|(_, cell)| cell.clone()).filter(|_| self.chance(15));
                let ((name, rest), pointer) = (self.pick(&VISITORS), cell.unwrap_or_else(|| self.pointer()));
                self.declarations.insert(format!("void @{name}{rest}"));
                self.emit(format_args!("call void @{name}(ptr {pointer})"));
            }
            37 => {
                if let Some((_, cell)) = self.rng.choice(&self.cells).cloned() {
                    self.mark_lifetime("end", &cell);
                    self.mark_lifetime("start", &cell);
                }
            }
            _ => self.synchronize(),
        }
    }

    fn synchronize(&mut self) {
        let (ty, object) = (Ty::int(32), self.object());
        let value = self.value(ty, 0);
        match self.rng.u8(..4) {
            0 => self.emit("fence seq_cst"),
            1 => self.emit(format_args!("store atomic i32 {value}, ptr {object} release, align 4")),
            2 => drop(self.define(ty, format_args!("load atomic i32, ptr {object} acquire, align 4"))),
            _ => drop(
                self.define(ty, format_args!("atomicrmw add ptr {object}, i32 {value} seq_cst, align 4")),
            ),
        }
    }

    /// A `memset`, `memcpy` or `memmove`.
    fn transfer(&mut self, to: &str, size: u32) {
        let (name, from) = match self.pick(&["memset.p0", "memcpy.p0.p0", "memcpy.p0.p0", "memmove.p0.p0"]) {
            name @ "memset.p0" => (name, (Ty::int(8), self.constant(Ty::int(8)))),
            name if self.chance(15) => (name, (Ty::POINTER, "@table".into())),
            name => (name, (Ty::POINTER, if size == 32 { self.object() } else { self.pointer() })),
        };
        let arguments =
            [(Ty::POINTER, to.into()), from, (Ty::int(64), size.to_string()), (Ty::BOOL, "false".into())];
        let call = self.declared_call("void", &format!("llvm.{name}.i64"), &arguments, "");
        self.emit(format_args!("call {call}"));
    }

    /// The result of an unknown function.
    pub(super) fn call_for(&mut self, ty: Ty) -> String {
        let (stem, argument, attributes) = self.pick(&[
            ("next", None, ""),
            ("pure", Some(ty), " nounwind willreturn memory(none)"),
            ("partial", Some(ty), " nounwind memory(none)"),
            ("peek", Some(Ty::POINTER), " nounwind willreturn memory(read)"),
        ]);
        let arguments: Vec<_> = argument.map(|ty| (ty, self.value(ty, 0))).into_iter().collect();
        let call =
            self.declared_call(&ty.to_string(), &format!("{stem}.{}", ty.suffix()), &arguments, attributes);
        self.define(ty, format_args!("call {call}"))
    }

    /// What follows `call` or `invoke` to show a value to the outside.
    pub(super) fn observation(&mut self, ty: Ty, value: String) -> String {
        let (stem, attributes) = match self.uses_memory() && self.chance(80) {
            true => ("show", " memory(inaccessiblemem: readwrite)"),
            false => ("use", ""),
        };
        self.declared_call("void", &format!("{stem}.{}", ty.suffix()), &[(ty, value)], attributes)
    }

    pub(super) fn call_local(&mut self) {
        let Some(callee) = self.rng.choice(self.callees) else { return };
        let mut argument = |&(ty, attributes): &(Ty, &str)| match ty.kind {
            Kind::Pointer => {
                format!("ptr{attributes} {}", if self.chance(70) { self.object() } else { self.pointer() })
            }
            _ => format!("{ty} {}", if self.chance(25) { self.constant(ty) } else { self.value(ty, 1) }),
        };
        let arguments: Vec<String> = callee.params.iter().map(&mut argument).collect();
        let result = self.define(
            callee.result,
            format_args!("call {} @{}({})", callee.result, callee.name, arguments.join(", ")),
        );
        let shown = self.observation(callee.result, result);
        self.emit(format_args!("call {shown}"));
    }
}
