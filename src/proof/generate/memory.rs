//! Stack slots, addresses, accesses and calls. Objects have 32 bytes, and most accesses stay inside.

use super::{Generator, LaneType, Theme, Ty};

/// Unknown functions that take a pointer: the name, the attributes of the parameter, and its own.
const VISITORS: [(&str, &str, &str); 7] = [
    ("keep", "", ""),
    ("visit", " captures(none)", ""),
    ("compare", " captures(address)", ""),
    ("inspect", " readonly captures(none)", ""),
    ("fill", " writeonly captures(none)", " nounwind willreturn memory(argmem: write)"),
    ("update", " captures(none)", " nounwind memory(argmem: readwrite)"),
    ("log", "", " memory(inaccessiblemem: readwrite)"),
];

/// Unknown functions that give a value, with their attributes.
const SOURCES: [(&str, &str); 4] = [
    ("next", ""),
    ("pure", " nounwind willreturn memory(none)"),
    ("partial", " nounwind memory(none)"),
    ("peek", " nounwind willreturn memory(read)"),
];

/// The address of an access, with the most alignment that it may claim.
#[derive(Clone)]
pub struct Address {
    /// With its type.
    pub pointer: String,
    pub align: u32,
}

/// A `memset`, `memcpy` or `memmove`.
#[derive(Clone)]
pub struct Transfer {
    name: &'static str,
    to: String,
    from: (Ty, String),
    size: u32,
}

impl Generator<'_> {
    pub(super) fn uses_memory(&self) -> bool {
        use Theme::*;
        matches!(self.plan.theme, Memory | Everything | Webs | Pointers | Twins)
    }

    pub(super) fn may_load(&self, ty: Ty) -> bool {
        self.uses_memory() && (self.plan.theme != Theme::Pointers || ty == self.main)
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
                let transfer = self.transfer_to(object.clone(), 32);
                self.transfer(&transfer);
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
        self.call_void(&format!("llvm.lifetime.{edge}.p0"), &[(Ty::POINTER, slot.into())]);
    }

    pub(super) fn call_void(&mut self, name: &str, arguments: &[(Ty, String)]) {
        let call = self.declared_call("void", name, arguments, "");
        self.emit(format_args!("call {call}"));
    }

    fn object(&mut self) -> String {
        match self.rng.choice(&self.objects).cloned() {
            Some(chosen) if self.chance(88) => chosen,
            _ => self.pick(&["@shared", "@shared", "@hidden"]).into(),
        }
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

    /// Where an access of type `ty` goes.
    pub(super) fn place(&mut self, ty: Ty) -> Address {
        if self.plan.theme == Theme::Pointers {
            let detours = self.pick(&[0, 0, 0, 1]);
            return self.target_place(detours);
        }
        let fitting = self.cells.iter().filter(|(content, _)| content.bits() >= ty.bits());
        let fitting: Vec<_> =
            fitting.filter(|(content, _)| *content == ty || self.rng.u8(..4) == 0).cloned().collect();
        match self.rng.choice(fitting) {
            Some((_, cell)) if self.chance(55) => Address { pointer: format!("ptr {cell}"), align: 8 },
            _ => Address { pointer: format!("ptr {}", self.pointer()), align: self.pick(&[1, 1, 1, 4]) },
        }
    }

    /// The address operand of an access of type `ty`, with what follows it.
    fn address_operand(&mut self, ty: Ty, Address { pointer, align }: &Address) -> String {
        let align = if self.chance(15) { 1 } else { *align };
        format!("{pointer}, align {align}{}", self.alias_tags(ty))
    }

    pub(super) fn load(&mut self, ty: Ty) -> String {
        let place = if ty.bits() <= 64 && ty != Ty::POINTER && self.chance(6) {
            let offset = self.pick(&[0, 1, 4, 8, 12, 16, 20]);
            Address {
                pointer: format!("ptr getelementptr inbounds (i8, ptr @table, i64 {offset})"),
                align: 1,
            }
        } else {
            self.place(ty)
        };
        self.load_at(ty, &place)
    }

    pub(super) fn load_at(&mut self, ty: Ty, place: &Address) -> String {
        let (address, promises) = (self.address_operand(ty, place), self.attachments(ty));
        let volatile = self.maybe(3, " volatile");
        self.define(ty, format_args!("load{volatile} {ty}, {address}{promises}"))
    }

    pub(super) fn store_at(&mut self, ty: Ty, value: &str, place: &Address) {
        let (address, volatile) = (self.address_operand(ty, place), self.maybe(3, " volatile"));
        self.emit(format_args!("store{volatile} {ty} {value}, {address}"));
    }

    /// A statement that reads or writes memory.
    pub(super) fn touch_memory(&mut self) {
        match self.rng.u8(..40) {
            0..24 => {
                let ty = self.some_type();
                let (value, place) = (self.value(ty, 1), self.place(ty));
                self.store_at(ty, &value, &place);
            }
            24..30 => {
                let first = self.some_transfer();
                self.transfer(&first);
                // A copy of what was just written can be made from where that came from.
                if self.chance(35) {
                    let (to, size) = (self.object(), first.size.div_ceil(self.pick(&[1, 2])));
                    self.transfer(&Transfer {
                        name: "memcpy.p0.p0",
                        to,
                        from: (Ty::POINTER, first.to),
                        size,
                    });
                }
            }
            30..37 => {
                let pointer = match self.rng.choice(&self.cells).cloned() {
                    Some((_, cell)) if self.chance(15) => cell,
                    _ => self.pointer(),
                };
                self.visit(&pointer);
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

    /// Hands a pointer to an unknown function.
    pub(super) fn visit(&mut self, pointer: &str) {
        let (ty, (name, param, attributes)) = (self.plan.pointer, self.pick(&VISITORS));
        self.declarations
            .insert(format!("void @{name}({ty}{param}){attributes}{}", self.plan.null_attribute()));
        let promises = self.attributes(ty);
        self.emit(format_args!("call void @{name}({ty} {promises}{pointer})"));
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

    pub(super) fn some_transfer(&mut self) -> Transfer {
        let (to, size) = (self.pointer(), self.pick(&[1, 2, 4, 4, 8, 8, 12, 16, 32]));
        self.transfer_to(to, size)
    }

    fn transfer_to(&mut self, to: String, size: u32) -> Transfer {
        let (name, from) = match self.pick(&["memset.p0", "memcpy.p0.p0", "memcpy.p0.p0", "memmove.p0.p0"]) {
            name @ "memset.p0" => (name, (Ty::int(8), self.constant(Ty::int(8)))),
            name if self.chance(15) => (name, (Ty::POINTER, "@table".into())),
            name => (name, (Ty::POINTER, if size == 32 { self.object() } else { self.pointer() })),
        };
        Transfer { name, to, from, size }
    }

    /// Its attributes hold of this call, and need not hold of one that is made from it.
    pub(super) fn transfer(&mut self, Transfer { name, to, from, size }: &Transfer) {
        let percent = 2 * self.promise_chance;
        let mut promised = |(ty, value): (Ty, &String)| {
            let promises = match ty.kind {
                _ if !self.chance(percent) => String::new(),
                LaneType::Pointer(_) if self.objects.contains(value) => {
                    format!("align {} ", self.pick(&[2, 4, 8]))
                }
                LaneType::Pointer(_) => format!("noundef nonnull dereferenceable({size}) "),
                LaneType::Int(64) => format!("noundef range(i64 {size}, {}) ", size + 1),
                _ => String::new(),
            };
            (ty, promises + value)
        };
        let operands = [(Ty::POINTER, to), (from.0, &from.1), (Ty::int(64), &size.to_string())];
        let mut arguments = operands.map(&mut promised).to_vec();
        arguments.push((Ty::BOOL, self.chance(2).to_string()));
        self.call_void(&format!("llvm.{name}.i64"), &arguments);
    }

    /// The result of an unknown function.
    pub(super) fn call_for(&mut self, ty: Ty) -> String {
        let (callee, arguments) = self.unknown_callee(ty);
        self.call_unknown(ty, callee, &arguments)
    }

    /// One of `SOURCES`, and arguments for it.
    pub(super) fn unknown_callee(&mut self, ty: Ty) -> (usize, Vec<(Ty, String)>) {
        let callee = self.rng.usize(..SOURCES.len());
        let argument = match SOURCES[callee].0 {
            "next" => None,
            "peek" => Some(self.plan.pointer),
            _ => Some(ty),
        };
        (callee, argument.map(|ty| (ty, self.value(ty, 0))).into_iter().collect())
    }

    pub(super) fn call_unknown(&mut self, ty: Ty, callee: usize, arguments: &[(Ty, String)]) -> String {
        let (stem, attributes) = SOURCES[callee];
        let arguments: Vec<_> =
            arguments.iter().map(|(ty, value)| (*ty, self.attributes(*ty) + value)).collect();
        let (name, attributes) =
            (format!("{stem}.{}", ty.suffix()), [attributes, self.plan.null_attribute()].concat());
        let (call, promises) =
            (self.declared_call(&ty.to_string(), &name, &arguments, &attributes), self.attributes(ty));
        self.define(ty, format_args!("call {promises}{call}"))
    }

    pub(super) fn observe(&mut self, ty: Ty, value: String) {
        let call = self.observation(ty, value);
        self.emit(format_args!("call {call}"));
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
            LaneType::Pointer(_) if self.plan.theme == Theme::Pointers => {
                format!("{ty} {}", self.some_flow())
            }
            LaneType::Pointer(_) => {
                format!("ptr{attributes} {}", if self.chance(70) { self.object() } else { self.pointer() })
            }
            _ => {
                let value = if self.chance(25) { self.constant(ty) } else { self.value(ty, 1) };
                format!("{ty} {}{value}", self.attributes(ty))
            }
        };
        let arguments: Vec<String> = callee.params.iter().map(&mut argument).collect();
        let (ty, promises) = (callee.result, self.attributes(callee.result));
        let result =
            self.define(ty, format_args!("call {promises}{ty} @{}({})", callee.name, arguments.join(", ")));
        self.observe(ty, result);
    }
}
