//! What attributes and metadata promise. A promise whose breach is poison is made freely, since a
//! result that keeps it too long then shows. One whose breach is undefined behaviour is rarer.

use super::{Generator, LaneType, Ty};
use crate::ir::Int;

/// `!7` and `!8` repeat `!1` and `!3`, and so mean the same.
pub const TYPE_TAGS: &str = r#"
!0 = !{!"root"}
!1 = !{!"integer", !0, i64 0}
!2 = !{!"other", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!7 = !{!"integer", !0, i64 0}
!8 = !{!7, !7, i64 0}
"#;

pub const SCOPES: &str = "
!10 = distinct !{!10}
!11 = distinct !{!11, !10}
!12 = !{!11}
";

pub const PROGRESS: &str = r#"
!20 = distinct !{!20, !21}
!21 = !{!"llvm.loop.mustprogress"}
"#;

/// Sets of floats, by name and as a mask of `llvm.is.fpclass`.
const CLASSES: [(&str, u16); 6] = [
    ("nan", 0x003),
    ("inf", 0x204),
    ("nan inf", 0x207),
    ("nzero", 0x020),
    ("zero", 0x060),
    ("ninf nnorm nsub nzero", 0x03c),
];

enum Promise {
    NoUndef,
    NonNull,
    Align(u32),
    Dereferenceable(u32),
    Range(Int, Int),
    NoFpClass(&'static str, u16),
}

impl Promise {
    fn attribute(&self) -> String {
        match self {
            Promise::NoUndef => "noundef ".into(),
            Promise::NonNull => "nonnull ".into(),
            Promise::Align(align) => format!("align {align} "),
            Promise::Dereferenceable(size) => format!("dereferenceable({size}) "),
            Promise::Range(low, high) => format!("range(i{} {low}, {high}) ", low.width()),
            Promise::NoFpClass(names, _) => format!("nofpclass({names}) "),
        }
    }

    fn attachment(&self) -> String {
        match self {
            Promise::NoUndef => ", !noundef !{}".into(),
            Promise::NonNull => ", !nonnull !{}".into(),
            Promise::Align(align) => format!(", !align !{{i64 {align}}}"),
            Promise::Dereferenceable(size) => format!(", !dereferenceable !{{i64 {size}}}"),
            Promise::Range(low, high) => format!(", !range !{{i{0} {low}, i{0} {high}}}", low.width()),
            Promise::NoFpClass(_, mask) => format!(", !nofpclass !{{i32 {mask}}}"),
        }
    }
}

impl Generator<'_> {
    /// Attributes for an argument or a result, each with a space after it.
    pub(super) fn attributes(&mut self, ty: Ty) -> String {
        self.promises(ty).iter().map(Promise::attribute).collect()
    }

    /// Metadata for a load, each with a comma before it.
    pub(super) fn attachments(&mut self, ty: Ty) -> String {
        self.promises(ty).iter().map(Promise::attachment).collect()
    }

    /// Metadata that tells what an access of type `ty` does not alias.
    pub(super) fn alias_tags(&mut self, ty: Ty) -> String {
        if !self.is_tagged {
            return String::new();
        }
        let tag = if matches!(ty.kind, LaneType::Int(_)) { self.pick(&[3, 3, 8]) } else { 4 };
        let scope = self.pick(&["", "", "", "", ", !alias.scope !12", ", !noalias !12"]);
        if self.chance(80) { format!(", !tbaa !{tag}{scope}") } else { scope.into() }
    }

    fn promises(&mut self, ty: Ty) -> Vec<Promise> {
        let (often, seldom) = (self.promise_chance, self.promise_chance / 4);
        let mut promises = Vec::new();
        if self.chance(seldom) {
            promises.push(Promise::NoUndef);
        }
        match ty.kind {
            LaneType::Int(width @ 4..) if self.chance(often) => promises.push(self.range(width)),
            LaneType::Float(_) if self.chance(often) => {
                let (names, mask) = self.float_classes();
                promises.push(Promise::NoFpClass(names, mask));
            }
            LaneType::Pointer(_) if ty.lanes == 0 && !self.plan.null_is_valid => {
                let align = Promise::Align(self.pick(&[2, 4, 8]));
                let size = Promise::Dereferenceable(self.pick(&[1, 4]));
                let odds = [(Promise::NonNull, often), (align, often), (size, seldom)];
                for (promise, percent) in odds {
                    if self.chance(percent) {
                        promises.push(promise);
                    }
                }
            }
            _ => {}
        }
        promises
    }

    pub(super) fn float_classes(&mut self) -> (&'static str, u16) {
        self.pick(&CLASSES)
    }

    /// Most ranges are wide, so that most values keep them.
    fn range(&mut self, width: u32) -> Promise {
        let number = |value| Int::from_signed(width, value);
        let low = self.number(width);
        let (low, high) = self.pick(&[
            (number(0), Int::signed_min(width)),
            (number(1), number(0)),
            (number(0), number(-1)),
            (number(0), number(2)),
            (number(0), number(5)),
            (number(-3), number(7)),
            (low, low + Int::signed_min(width)),
            (low + number(1), low),
        ]);
        Promise::Range(low, high)
    }
}
