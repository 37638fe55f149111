//! The quantities that the laboratory reports.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;
use std::time::Duration;

use serde::Serialize;

use super::counted;
use super::machine::Bytes;
use crate::ir::Function;
use crate::parallel;
use crate::{Costs, Module, edit};

/// How large some code is.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug, Serialize)]
pub struct Size {
    /// Without hints, such as lifetime markers.
    pub instructions: u64,
    /// By the optimizer's [`Costs`].
    pub cost: u64,
    /// Of machine code, which only the laboratory's commands generate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Debug, Serialize)]
pub struct Milliseconds(pub f64);

impl Size {
    pub(crate) fn of(func: &Function, module: &Module, costs: &Costs) -> Size {
        // Costs weigh loops, which are only found in a function without unreachable code.
        let mut reachable = func.clone();
        edit::remove_unreachable(&mut reachable);
        let cx = &module.ir.context;
        let cost = costs.0.model(cx, func.global).of_function(&reachable, cx);
        Size { instructions: module.instructions_in(func) as u64, cost, bytes: None }
    }

    /// Of each function of `module`, in their order.
    pub(crate) fn of_each(module: &Module, costs: &Costs, code: Option<&Bytes>) -> Vec<Size> {
        parallel::map(&module.ir.functions, |func| {
            Size::of(func, module, costs).with_bytes(code.map(|code| code.of(module.name(func.global))))
        })
    }

    pub(crate) fn with_bytes(self, bytes: Option<u64>) -> Size {
        Size { bytes, ..self }
    }

    /// By how much it is larger than `other`: in machine code if both have that, or else in cost.
    pub(crate) fn excess_over(self, other: Size) -> i128 {
        let (own, other) = self.bytes.zip(other.bytes).unwrap_or((self.cost, other.cost));
        i128::from(own) - i128::from(other)
    }
}

impl Add for Size {
    type Output = Size;

    fn add(self, other: Size) -> Size {
        let bytes = match (self.bytes, other.bytes) {
            (Some(a), Some(b)) => Some(a + b),
            (a, b) => a.or(b),
        };
        Size {
            instructions: self.instructions + other.instructions,
            cost: self.cost.saturating_add(other.cost),
            bytes,
        }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Size>>(sizes: I) -> Size {
        sizes.fold(Size::default(), Size::add)
    }
}

impl From<Duration> for Milliseconds {
    fn from(time: Duration) -> Milliseconds {
        Milliseconds(time.as_micros() as f64 / 1e3)
    }
}

impl Add for Milliseconds {
    type Output = Milliseconds;

    fn add(self, other: Milliseconds) -> Milliseconds {
        Milliseconds(self.0 + other.0)
    }
}

impl fmt::Display for Milliseconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.1}", self.0)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, cost {}", counted(self.instructions as usize, "instruction"), self.cost)?;
        self.bytes.map_or(Ok(()), |bytes| write!(f, ", {}", counted(bytes as usize, "byte")))
    }
}
