//! The types of generated values, and constants of them.

use std::fmt;

use super::{Generator, Theme};
use crate::ir::Int;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub kind: LaneType,
    /// Zero for a scalar.
    pub lanes: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaneType {
    Int(u32),
    Float(u32),
    /// In this address space.
    Pointer(u32),
}

impl Ty {
    pub const BOOL: Ty = Ty::int(1);
    pub const POINTER: Ty = Ty { kind: LaneType::Pointer(0), lanes: 0 };

    pub const fn int(width: u32) -> Ty {
        Ty { kind: LaneType::Int(width), lanes: 0 }
    }

    pub fn with(self, kind: LaneType) -> Ty {
        Ty { kind, ..self }
    }

    /// The type of a comparison of two such values.
    pub fn truth(self) -> Ty {
        self.with(LaneType::Int(1))
    }

    pub fn scalar(self) -> Ty {
        Ty { lanes: 0, ..self }
    }

    pub fn is_float(self) -> bool {
        matches!(self.kind, LaneType::Float(_))
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, LaneType::Pointer(_))
    }

    /// How a pointer names its address space, unless that is the first.
    pub fn space_clause(self) -> Option<String> {
        if let LaneType::Pointer(space @ 1..) = self.kind {
            Some(format!("addrspace({space})"))
        } else {
            None
        }
    }

    /// The constant with this number in every lane.
    pub fn splat(self, number: impl fmt::Display) -> String {
        if self.lanes == 0 { number.to_string() } else { format!("splat ({} {number})", self.scalar()) }
    }

    /// That of one lane.
    pub fn width(self) -> u32 {
        match self.kind {
            LaneType::Int(width) | LaneType::Float(width) => width,
            LaneType::Pointer(0) => 64,
            LaneType::Pointer(_) => 32,
        }
    }

    pub fn bits(self) -> u32 {
        self.width() * self.lanes.max(1)
    }

    /// The types that a `bitcast` can give.
    pub fn look_alikes(self) -> impl Iterator<Item = Ty> {
        let shapes = [0, 2, 4].into_iter().map(move |lanes: u32| (lanes, self.bits() / lanes.max(1)));
        let kinds =
            |(lanes, width)| [LaneType::Int(width), LaneType::Float(width)].map(|kind| Ty { kind, lanes });
        shapes.flat_map(kinds).filter(move |ty| {
            let exists = matches!(ty.kind, LaneType::Int(1..=128) | LaneType::Float(16 | 32 | 64));
            exists && ty.bits() == self.bits() && !self.is_pointer()
        })
    }

    /// As it ends the name of an intrinsic.
    pub fn suffix(self) -> String {
        let vector = if self.lanes > 0 { format!("v{}", self.lanes) } else { String::new() };
        match self.kind {
            LaneType::Int(width) => format!("{vector}i{width}"),
            LaneType::Float(width) => format!("{vector}f{width}"),
            LaneType::Pointer(space) => format!("{vector}p{space}"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.kind {
            _ if self.lanes > 0 => write!(f, "<{} x {}>", self.lanes, self.scalar()),
            LaneType::Int(width) => write!(f, "i{width}"),
            LaneType::Float(16) => f.write_str("half"),
            LaneType::Float(32) => f.write_str("float"),
            LaneType::Float(_) => f.write_str("double"),
            LaneType::Pointer(0) => f.write_str("ptr"),
            LaneType::Pointer(space) => write!(f, "ptr addrspace({space})"),
        }
    }
}

impl Generator<'_> {
    pub(super) fn constant(&mut self, ty: Ty) -> String {
        self.literal(ty, |generator| match ty.kind {
            LaneType::Int(width) => generator.number(width).to_string(),
            LaneType::Float(width) if generator.chance(5) => match width {
                16 => "0xH0001",
                32 => "0x36A0000000000000",
                _ => "0x0000000000000001",
            }
            .into(),
            LaneType::Float(_) => {
                let (infinity, nan) = ("0x7FF0000000000000", "0x7FF8000000000000");
                generator
                    .pick(&[
                        "0.0", "-0.0", "1.0", "1.0", "-1.0", "2.0", "2.0", "3.0", "-4.0", "0.5", infinity,
                        nan,
                    ])
                    .into()
            }
            LaneType::Pointer(_) if generator.plan.theme == Theme::Pointers => generator.constant_target(),
            LaneType::Pointer(_) => generator.pick(&["null", "@shared", "@shared", "@hidden"]).into(),
        })
    }

    /// An integer constant whose lanes are mostly below `bound`.
    pub(super) fn constant_below(&mut self, ty: Ty, bound: u32) -> String {
        self.literal(ty, |generator| Int::new(ty.width(), generator.rng.u32(..bound).into()).to_string())
    }

    fn literal(&mut self, ty: Ty, mut lane: impl FnMut(&mut Self) -> String) -> String {
        let (first, uniform, holes) = (lane(self), self.chance(75), self.hole_chance);
        let mut next = |generator: &mut Self| match generator.chance(holes) {
            true => generator.pick(&["undef", "poison"]).into(),
            false if uniform => first.clone(),
            false => lane(generator),
        };
        if ty.lanes == 0 {
            return next(self);
        }
        let lanes: Vec<String> = (0..ty.lanes).map(|_| format!("{} {}", ty.scalar(), next(self))).collect();
        format!("<{}>", lanes.join(", "))
    }

    /// An edge value, or a relative of a number that the function already has.
    pub(super) fn number(&mut self, width: u32) -> Int {
        let (one, bit) = (Int::one(width), self.rng.u32(..width));
        let earlier =
            self.rng.choice(&self.constants).map_or(one, |&earlier| Int::from_signed(width, earlier));
        let number = match self.rng.u8(..20) {
            0..2 => Int::zero(width),
            2..4 => one,
            4..6 => -one,
            6 => self.pick(&[Int::signed_min(width), Int::signed_max(width)]),
            7..9 => one << bit,
            9 => Int::low_mask(width, bit),
            10 => !Int::low_mask(width, bit),
            11..14 => Int::from_signed(width, self.rng.i128(-4..10)),
            14..16 => earlier,
            16..19 => self.pick(&[-earlier, !earlier, earlier + one, earlier - one]),
            _ => Int::new(width, self.rng.u128(..)),
        };
        self.constants.push(number.signed());
        number
    }
}
