//! What steers the values that are drawn.

use fastrand::Rng;

use crate::ir::{Function, Int};

/// The numbers that the functions under test mention, which are likely to decide their branches.
#[derive(Default)]
pub struct Hints {
    pub(super) integers: Vec<Int>,
    pub(super) floats: Vec<Int>,
}

impl Hints {
    pub fn new(functions: [&Function; 2]) -> Hints {
        let mut hints = Hints::default();
        for (constant, _) in functions.into_iter().flat_map(Function::constants) {
            constant.contains(&mut |part| {
                let list = if part.ty.float().is_some() { &mut hints.floats } else { &mut hints.integers };
                list.extend(part.as_bits());
                false
            });
        }
        hints
    }

    pub fn numbers(&self) -> impl Iterator<Item = Int> {
        self.integers.iter().chain(&self.floats).copied()
    }
}

/// How harsh an input is. Mild ones run far into real code, and harsh ones find the corners.
/// The numbers are chances in percent.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bias {
    /// Of a small number.
    pub small: u8,
    pub zero: u8,
    pub poison: u8,
    pub undef: u8,
    pub null: u8,
    /// That a pointer leads to an object that exists.
    pub alias: u8,
    /// That an object is small or badly aligned.
    pub tight: u8,
    /// That a call unwinds, traps or never returns.
    pub abrupt: u8,
    /// Whether objects have no gaps between them.
    pub packed: bool,
    /// Whether variables still hold their initializers.
    pub pristine: bool,
}

impl Bias {
    pub fn draw(rng: &mut Rng) -> Bias {
        let harsh = rng.bool();
        let mut pick = |mild: &[u8], hard: &[u8]| {
            let chances = if harsh { hard } else { mild };
            chances[rng.usize(..chances.len())]
        };
        Bias {
            small: pick(&[30, 70, 95], &[0, 10, 30]),
            zero: pick(&[5, 25, 60], &[0, 10]),
            poison: pick(&[0], &[0, 0, 10, 30]),
            undef: pick(&[0], &[0, 0, 10, 40]),
            null: pick(&[0, 5, 20], &[0, 20]),
            alias: pick(&[0, 0, 10], &[0, 30, 70]),
            tight: pick(&[0], &[0, 0, 50]),
            abrupt: pick(&[0, 5], &[0, 25]),
            packed: pick(&[0], &[0, 1]) == 1,
            pristine: pick(&[0, 1], &[0, 0, 1]) == 1,
        }
    }
}
