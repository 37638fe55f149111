//! Conditions whose outcome is fixed, and which each pass learns at another time. What depends on
//! one thus folds after some analysis has seen it unfolded.

use super::{Generator, Ty};

impl Generator<'_> {
    /// A condition that is `truth` on every run.
    pub(super) fn decided(&mut self, truth: bool) -> String {
        let (condition, outcome) = match self.rng.choice(self.known.clone()) {
            Some(known) if self.chance(35) => known,
            _ if self.chance(15) => return truth.to_string(),
            _ => (self.tautology(truth), truth),
        };
        if outcome == truth { condition } else { self.temporary(format_args!("xor i1 {condition}, true")) }
    }

    /// A condition with its outcome, if that is fixed.
    pub(super) fn perhaps_decided(&mut self, percent: u8) -> (String, Option<bool>) {
        if self.chance(percent) {
            let truth = self.rng.bool();
            return (self.decided(truth), Some(truth));
        }
        (self.condition(), None)
    }

    /// A new comparison, or a condition that is known on some edge.
    pub(super) fn condition(&mut self) -> String {
        match self.existing(Ty::BOOL) {
            Some(known) if self.chance(40) => known,
            _ => self.compute(Ty::BOOL, 1),
        }
    }

    /// The slot of the entry block that holds a 1 for good.
    pub(super) fn allocate_setting(&mut self) {
        let slot = self.temporary("alloca i8, align 1");
        self.emit(format_args!("store i8 1, ptr {slot}, align 1"));
        self.setting = Some(slot);
    }

    fn tautology(&mut self, truth: bool) -> String {
        let (equal, below) = if truth { ("eq", "ult") } else { ("ne", "uge") };
        let ty = self.main.scalar();
        let comparison = match (self.rng.u8(..7), self.setting.clone()) {
            (0..2, Some(slot)) => {
                let loaded = self.temporary(format_args!("load i8, ptr {slot}, align 1"));
                format!("{equal} i8 {loaded}, 1")
            }
            (2, _) => format!("{equal} i32 {}, 1", self.temporary("load i32, ptr @table, align 4")),
            (3, _) => format!("{below} i8 {}, 64", self.counter),
            (4, _) if ty.width() > 3 => {
                let any = self.definite(ty);
                format!("{below} {ty} {}, 4", self.temporary(format_args!("and {ty} {any}, 3")))
            }
            (5, _) => {
                let (a, b) = (self.definite(ty), self.definite(ty));
                let (there, back) = self.pick(&[("add", "sub"), ("sub", "add"), ("xor", "xor")]);
                let moved = self.temporary(format_args!("{there} {ty} {a}, {b}"));
                format!("{equal} {ty} {}, {a}", self.temporary(format_args!("{back} {ty} {moved}, {b}")))
            }
            _ => format!("{equal} {ty} {0}, {0}", self.definite(ty)),
        };
        self.temporary(format_args!("icmp {comparison}"))
    }

    /// A value that is neither undef nor poison.
    fn definite(&mut self, ty: Ty) -> String {
        match self.existing(ty) {
            Some(value) => self.temporary(format_args!("freeze {ty} {value}")),
            None => self.number(ty.width()).to_string(),
        }
    }
}
