//! Random modules for hunting miscompiles. The same seed gives the same text.
//!
//! Random code rarely matches a rewrite, so each function keeps to one theme, a few narrow types
//! and a few constants, and mostly computes on what it has just computed.

mod control;
mod expression;
mod memory;
mod types;

use std::collections::BTreeSet;
use std::fmt::Display;

use fastrand::Rng;

use types::{Kind, Ty};

const PRELUDE: &str = r#"target datalayout = "e-p:64:64-i64:64-i128:128-n8:16:32:64"

%record = type { i32, i32, i64, [4 x i32] }

@shared = global [8 x i32] zeroinitializer, align 16
@hidden = internal global [8 x i32] [i32 3, i32 0, i32 -1, i32 7, i32 256, i32 0, i32 1, i32 2], align 16
@table = internal constant %record { i32 1, i32 -2, i64 4294967301, [4 x i32] [i32 0, i32 8, i32 255, i32 1] }, align 16
"#;

const TYPE_TAGS: &str = r#"
!0 = !{!"root"}
!1 = !{!"integer", !0, i64 0}
!2 = !{!"other", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
"#;

/// Which operators a function favours.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Theme {
    Sums,
    Bits,
    Comparisons,
    Casts,
    Floats,
    Memory,
    Webs,
    Everything,
}

/// A local function that others may call.
#[derive(Clone)]
struct Callee {
    name: String,
    result: Ty,
    /// Each with the attributes that a call must repeat.
    params: Vec<(Ty, &'static str)>,
}

/// Writes one function.
struct Builder<'a> {
    rng: &'a mut Rng,
    declarations: &'a mut BTreeSet<String>,
    callees: &'a [Callee],
    theme: Theme,
    /// The type that most values have.
    main: Ty,
    /// Another integer type with as many lanes, for casts.
    other: Ty,
    float: Ty,
    /// The chances, in percent, of a flag and of an undef or poison constant.
    flag_chance: u8,
    hole_chance: u8,
    /// Whether accesses carry type-based alias tags.
    is_tagged: bool,
    constants: Vec<i128>,
    /// The values that dominate the current place, the latest last.
    pool: Vec<(Ty, String)>,
    /// The stack slots that hold one value each.
    cells: Vec<(Ty, String)>,
    /// The pointers to the start of 32 bytes.
    objects: Vec<String>,
    lines: Vec<String>,
    next_name: u32,
}

/// A module in LLVM 22's syntax with a function `@f`, and perhaps local functions that it calls.
pub fn generate(seed: u64) -> String {
    use Theme::*;
    let mut rng = Rng::with_seed(seed);
    let theme = pick(
        &mut rng,
        &[Sums, Sums, Bits, Bits, Comparisons, Comparisons, Casts, Floats, Memory, Memory, Webs, Everything],
    );
    let (mut declarations, mut callees, mut bodies) = (BTreeSet::new(), Vec::new(), String::new());
    let locals = if matches!(theme, Memory | Everything) { pick(&mut rng, &[0, 0, 1, 1, 2]) } else { 0 };
    for index in 0..=locals {
        let name = if index == locals { "f".into() } else { format!("local{index}") };
        let (text, callee) =
            Builder::new(&mut rng, &mut declarations, &callees, theme).function(name, index < locals);
        bodies += &text;
        callees.push(callee);
    }
    let declarations: String =
        declarations.iter().map(|declaration| format!("declare {declaration}\n")).collect();
    format!("{PRELUDE}\n{declarations}{bodies}{TYPE_TAGS}")
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

impl<'a> Builder<'a> {
    fn new(
        rng: &'a mut Rng,
        declarations: &'a mut BTreeSet<String>,
        callees: &'a [Callee],
        theme: Theme,
    ) -> Self {
        let lanes = pick(rng, &[0, 0, 0, 0, 0, 0, 2, 4]);
        let widths: &[u32] = match theme {
            Theme::Memory => &[8, 16, 32, 32, 32, 64],
            Theme::Webs => &[16, 32, 32, 64],
            _ => &[1, 3, 4, 4, 8, 8, 8, 8, 8, 13, 16, 32, 32, 64, 128],
        };
        let lanes = if theme == Theme::Memory && lanes > 2 { 0 } else { lanes };
        let (width, floats) = (pick(rng, widths), pick(rng, &[16, 32, 64]));
        let other = pick(rng, &[width / 2, width * 2, width * 2, 8, 16, 32, 64]).clamp(1, 128);
        let other = if other == width { width % 64 + 3 } else { other };
        Builder {
            main: Ty { kind: Kind::Int(width), lanes },
            other: Ty { kind: Kind::Int(other), lanes },
            float: Ty { kind: Kind::Float(floats), lanes },
            flag_chance: pick(rng, &[0, 10, 25, 60]),
            hole_chance: pick(rng, &[0, 0, 0, 3, 12]),
            is_tagged: rng.u8(..8) == 0,
            rng,
            declarations,
            callees,
            theme,
            constants: Vec::new(),
            pool: Vec::new(),
            cells: Vec::new(),
            objects: Vec::new(),
            lines: Vec::new(),
            next_name: 0,
        }
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        pick(self.rng, items)
    }

    /// `text` with this chance, or nothing.
    fn maybe<'t>(&mut self, percent: u8, text: &'t str) -> &'t str {
        if self.chance(percent) { text } else { "" }
    }

    /// Some of these flags, each with a space before it.
    fn flags(&mut self, possible: &[&str]) -> String {
        let chance = self.flag_chance;
        possible.iter().filter(|_| self.chance(chance)).flat_map(|flag| [" ", flag]).collect()
    }

    fn fresh_name(&mut self) -> String {
        self.next_name += 1;
        format!("%v{}", self.next_name)
    }

    fn emit(&mut self, instruction: impl Display) {
        self.lines.push(format!("  {instruction}"));
    }

    /// Emits an instruction whose result later ones are not offered.
    fn temporary(&mut self, instruction: impl Display) -> String {
        let name = self.fresh_name();
        self.emit(format_args!("{name} = {instruction}"));
        name
    }

    fn define(&mut self, ty: Ty, instruction: impl Display) -> String {
        let name = self.temporary(instruction);
        self.pool.push((ty, name.clone()));
        name
    }

    /// A type that suits the theme.
    fn some_type(&mut self) -> Ty {
        let (main, other, float, truth) = (self.main, self.other, self.float, self.main.truth());
        match self.theme {
            Theme::Sums | Theme::Bits => self.pick(&[main, main, main, main, main, truth]),
            Theme::Comparisons => self.pick(&[main, main, truth, truth]),
            Theme::Casts => self.pick(&[main, main, other, other, truth]),
            Theme::Floats => self.pick(&[float, float, float, float, main, truth]),
            Theme::Memory => self.pick(&[main, main, main, main, other, float, Ty::POINTER]),
            Theme::Webs => self.look_alike(main),
            Theme::Everything => self.pick(&[main, main, main, other, float, truth, Ty::POINTER]),
        }
    }

    /// A type of the same size as `ty`, which may be `ty` itself.
    fn look_alike(&mut self, ty: Ty) -> Ty {
        let alike: Vec<Ty> = ty.look_alikes().collect();
        if alike.is_empty() { ty } else { self.pick(&alike) }
    }
}
