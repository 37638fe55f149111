//! Random modules for hunting miscompiles. The same seed gives the same text.
//!
//! Random code rarely matches a rewrite, so each function keeps to one theme, a few narrow types
//! and a few constants, and mostly computes on what it has just computed.

mod conditions;
mod control;
mod expression;
mod memory;
mod permissions;
mod pointers;
mod promises;
mod regions;
mod twins;
mod types;

use std::collections::BTreeSet;
use std::fmt::Display;

use fastrand::Rng;

use permissions::ModulePlan;
use pointers::Detour;
use promises::{PROGRESS, SCOPES, TYPE_TAGS};
use regions::{ALGEBRAS, Algebra, Tree};
use types::{LaneType, Ty};

const PRELUDE: &str = r#"target datalayout = "e-p:64:64-p3:32:32-i64:64-i128:128-n8:16:32:64"

%record = type { i32, i32, i64, [4 x i32] }

@shared = global [8 x i32] zeroinitializer, align 16
@hidden = internal global [8 x i32] [i32 3, i32 0, i32 -1, i32 7, i32 256, i32 0, i32 1, i32 2], align 16
@table = internal constant %record { i32 1, i32 -2, i64 4294967301, [4 x i32] [i32 0, i32 8, i32 255, i32 1] }, align 16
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
    Pointers,
    Twins,
    Regions,
    Everything,
}

/// A local function that others may call.
#[derive(Clone)]
struct LocalFunction {
    name: String,
    result: Ty,
    /// Each with the attributes that a call must repeat.
    params: Vec<(Ty, &'static str)>,
}

/// Writes one function.
struct Generator<'a> {
    rng: &'a mut Rng,
    declarations: &'a mut BTreeSet<String>,
    callees: &'a [LocalFunction],
    plan: ModulePlan,
    /// The type that most values have.
    main: Ty,
    /// Another integer type with as many lanes, for casts.
    other: Ty,
    float: Ty,
    /// The chances, in percent, of a flag, of an attribute or metadata, and of an undef or poison constant.
    flag_chance: u8,
    promise_chance: u8,
    hole_chance: u8,
    /// Whether floats are only moved and cast, under `noimplicitfloat`.
    avoids_floats: bool,
    /// Whether accesses carry alias tags.
    is_tagged: bool,
    constants: Vec<i128>,
    detours: Vec<Detour>,
    /// The chance, in percent, that a choice between pointers has a fixed outcome.
    decided_detour_chance: u8,
    /// Whether the pointers of `Theme::Pointers` also go to phis, results and unknown functions.
    spreads_pointers: bool,
    algebra: Algebra,
    /// The terms that regions have used so far, anywhere in the function.
    terms: Vec<Tree>,
    /// The values that dominate the current place, the latest last.
    pool: Vec<(Ty, String)>,
    /// The conditions whose outcome is fixed at the current place.
    known: Vec<(String, bool)>,
    /// The label of the current place, and the count there of back edges taken.
    label: String,
    counter: String,
    /// A stack slot that always holds the byte 1.
    setting: Option<String>,
    /// A stack slot for two pointers.
    holder: String,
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
    let shares = [
        (Sums, 1),
        (Bits, 2),
        (Comparisons, 2),
        (Casts, 1),
        (Floats, 1),
        (Memory, 2),
        (Webs, 1),
        (Pointers, 4),
        (Twins, 2),
        (Regions, 3),
        (Everything, 1),
    ];
    let themes: Vec<Theme> = shares.iter().flat_map(|&(theme, share)| [theme].repeat(share)).collect();
    let theme = pick(&mut rng, &themes);
    let plan = ModulePlan::draw(&mut rng, theme);
    let (mut declarations, mut callees, mut bodies) = (BTreeSet::new(), Vec::new(), String::new());
    let locals = match theme {
        Memory | Everything => pick(&mut rng, &[0, 0, 1, 1, 2]),
        Pointers | Twins => pick(&mut rng, &[0, 0, 0, 0, 0, 1]),
        _ => 0,
    };
    for index in 0..=locals {
        let name = if index == locals { "f".into() } else { format!("local{index}") };
        let (text, callee) =
            Generator::new(&mut rng, &mut declarations, &callees, plan).function(name, index < locals);
        bodies += &text;
        callees.push(callee);
    }
    let declarations: String =
        declarations.iter().map(|declaration| format!("declare {declaration}\n")).collect();
    let nodes = [(" !tbaa ", TYPE_TAGS), (" !12", SCOPES), (" !llvm.loop ", PROGRESS)];
    let nodes: String =
        nodes.iter().filter(|(used, _)| bodies.contains(used)).map(|(_, text)| *text).collect();
    // A known target has other costs, and passes of its own.
    let triple = match pick(&mut rng, &["", "", "", "x86_64", "x86_64", "aarch64", "riscv64"]) {
        "" => String::new(),
        arch => format!("target triple = \"{arch}-unknown-linux-gnu\"\n"),
    };
    format!("{triple}{PRELUDE}{}\n{declarations}{bodies}{nodes}", plan.variables())
}

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

impl<'a> Generator<'a> {
    fn new(
        rng: &'a mut Rng,
        declarations: &'a mut BTreeSet<String>,
        callees: &'a [LocalFunction],
        plan: ModulePlan,
    ) -> Self {
        let theme = plan.theme;
        let lanes = pick(rng, &[0, 0, 0, 0, 0, 0, 2, 4]);
        let widths: &[u32] = match theme {
            Theme::Memory | Theme::Twins => &[8, 16, 32, 32, 32, 64],
            Theme::Pointers => &[plan.word],
            Theme::Regions => &[4, 4, 8, 8, 8, 16, 32, 32, 64],
            Theme::Webs => &[16, 32, 32, 64],
            _ => &[1, 3, 4, 4, 8, 8, 8, 8, 8, 13, 16, 32, 32, 64, 128],
        };
        let lanes = match theme {
            Theme::Pointers => 0,
            Theme::Memory | Theme::Twins | Theme::Regions if lanes > 2 => 0,
            _ => lanes,
        };
        let (width, floats) = (pick(rng, widths), pick(rng, &[16, 32, 64]));
        let other = pick(rng, &[width / 2, width * 2, width * 2, 8, 16, 32, 64]).clamp(1, 128);
        let other = if other == width { width % 64 + 3 } else { other };
        Generator {
            main: Ty { kind: LaneType::Int(width), lanes },
            other: Ty { kind: LaneType::Int(other), lanes },
            float: Ty { kind: LaneType::Float(floats), lanes },
            flag_chance: pick(rng, if theme == Theme::Twins { &[25, 60] } else { &[0, 10, 25, 60] }),
            promise_chance: pick(rng, if theme == Theme::Twins { &[25, 40] } else { &[0, 0, 4, 15] }),
            hole_chance: if theme == Theme::Pointers { 0 } else { pick(rng, &[0, 0, 0, 3, 12]) },
            avoids_floats: theme == Theme::Webs && rng.u8(..3) == 0,
            is_tagged: rng.u8(..6) == 0,
            detours: Detour::some(rng),
            decided_detour_chance: pick(rng, &[40, 80, 100, 100]),
            spreads_pointers: rng.bool(),
            algebra: pick(rng, &ALGEBRAS),
            rng,
            declarations,
            callees,
            plan,
            constants: Vec::new(),
            terms: Vec::new(),
            known: Vec::new(),
            label: String::new(),
            counter: "0".into(),
            setting: None,
            holder: String::new(),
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
        let mut chosen = String::new();
        for flag in possible {
            if self.chance(self.flag_chance) {
                chosen += &format!(" {flag}");
            }
        }
        chosen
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
        match self.plan.theme {
            Theme::Sums | Theme::Bits => self.pick(&[main, main, main, main, main, truth]),
            Theme::Comparisons => self.pick(&[main, main, truth, truth]),
            Theme::Casts => self.pick(&[main, main, other, other, truth]),
            Theme::Floats => self.pick(&[float, float, float, float, main, truth]),
            Theme::Memory => self.pick(&[main, main, main, main, other, float, Ty::POINTER]),
            Theme::Webs => self.look_alike(main),
            Theme::Pointers if self.spreads_pointers => self.pick(&[main, self.plan.pointer]),
            Theme::Pointers => main,
            Theme::Twins => self.pick(&[main, main, main, float, Ty::POINTER]),
            Theme::Regions => self.carrier(),
            Theme::Everything => self.pick(&[main, main, main, other, float, truth, Ty::POINTER]),
        }
    }

    /// A type of the same size as `ty`, which may be `ty` itself.
    fn look_alike(&mut self, ty: Ty) -> Ty {
        let alike: Vec<Ty> = ty.look_alikes().collect();
        if alike.is_empty() { ty } else { self.pick(&alike) }
    }
}
