//! What some code takes, before it is known how often it runs.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

#[derive(Clone, Copy, Default, PartialEq, Debug)]
pub struct Price {
    pub size: f32,
    pub time: f32,
    /// Its instructions in the IR.
    pub count: f32,
}

impl Price {
    pub const FREE: Price = Price { size: 0.0, time: 0.0, count: 0.0 };

    /// The same code, run on this share of the occasions.
    pub fn run(self, share: f32) -> Price {
        Price { time: self.time * share, ..self }
    }

    /// Its time alone, for code that is there anyway.
    pub fn only_time(self) -> Price {
        Price { time: self.time, ..Price::FREE }
    }
}

impl Add for Price {
    type Output = Price;

    fn add(self, other: Price) -> Price {
        Price { size: self.size + other.size, time: self.time + other.time, count: self.count + other.count }
    }
}

impl AddAssign for Price {
    fn add_assign(&mut self, other: Price) {
        *self = *self + other;
    }
}

impl Sub for Price {
    type Output = Price;

    fn sub(self, other: Price) -> Price {
        self + other * -1.0
    }
}

impl Mul<f32> for Price {
    type Output = Price;

    fn mul(self, times: f32) -> Price {
        Price { size: self.size * times, time: self.time * times, count: self.count * times }
    }
}

impl Sum for Price {
    fn sum<I: Iterator<Item = Price>>(prices: I) -> Price {
        prices.fold(Price::FREE, Price::add)
    }
}
