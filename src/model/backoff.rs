//! How long is wait k?

use super::{greater, lesser};

/// How the nominal wait grows with the number of failures.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Growth {
    Exponential { factor: f64 },
    Linear,
    Constant,
    Fibonacci,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Jitter {
    /// Uniform between these multiples of the nominal wait.
    Uniform { low: f64, high: f64 },
    /// Uniform between the base and three times the previous wait.
    Decorrelated,
}

impl Jitter {
    pub const NONE: Self = Self::Uniform {
        low: 1.0,
        high: 1.0,
    };
    pub const FULL: Self = Self::Uniform {
        low: 0.0,
        high: 1.0,
    };
    pub const EQUAL: Self = Self::Uniform {
        low: 0.5,
        high: 1.0,
    };
}

/// Whether the cap limits the nominal wait, the drawn wait or both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CapOrder {
    BeforeJitter,
    AfterJitter,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Backoff {
    pub base: f64,
    pub growth: Growth,
    pub floor: f64,
    pub cap: f64,
    pub cap_order: CapOrder,
    pub jitter: Jitter,
    /// Raises the top of the range that a wait is drawn from.
    pub jitter_add: f64,
    pub immediate_first_retry: bool,
}

/// The distribution of one wait: uniform on `low..low + span`, then cut to `cap`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wait {
    pub low: f64,
    pub span: f64,
    pub cap: f64,
}

impl Backoff {
    /// The wait after failure number `failures`, counted from 1. Only decorrelated jitter reads
    /// `previous`, the last wait that this backoff drew, or 0.
    #[inline]
    pub fn wait(&self, failures: u32, previous: f64) -> Wait {
        if self.is_immediate(failures) {
            return Wait::between(0.0, 0.0, 0.0);
        }
        let Jitter::Uniform { low, high } = self.jitter else {
            return self.decorrelated(previous);
        };
        let (before, after) = match self.cap_order {
            CapOrder::BeforeJitter => (self.cap, f64::INFINITY),
            CapOrder::AfterJitter => (f64::INFINITY, self.cap),
            CapOrder::Both => (self.cap, self.cap),
        };
        let nominal = lesser(
            before,
            greater(self.floor, scaled(self.base, self.growth.after(failures))),
        );
        Wait::between(
            greater(self.floor, scaled(low, nominal)),
            scaled(high, nominal) + self.jitter_add,
            after,
        )
    }

    /// Whether the wait after this failure depends on the one before.
    #[inline]
    pub fn follows_previous(&self, failures: u32) -> bool {
        self.jitter == Jitter::Decorrelated && !self.is_immediate(failures)
    }

    /// The wait that follows `previous` under decorrelated jitter.
    #[inline(always)]
    pub fn decorrelated(&self, previous: f64) -> Wait {
        let top = 3.0 * greater(previous, self.base) + self.jitter_add;
        Wait::between(greater(self.floor, self.base), top, self.cap)
    }

    /// Whether any wait is left to chance.
    pub fn is_random(&self) -> bool {
        match self.jitter {
            Jitter::Uniform { low, high } if low == high => self.jitter_add > 0.0,
            _ => self.base + self.floor + self.jitter_add > 0.0,
        }
    }

    /// Every wait in turn, each after the longest that can precede it.
    pub fn widest_waits(&self) -> impl Iterator<Item = Wait> + '_ {
        (1..).scan(0.0, |previous, failures| {
            let wait = self.wait(failures, *previous);
            *previous = wait.greatest();
            Some(wait)
        })
    }

    #[inline]
    fn is_immediate(&self, failures: u32) -> bool {
        self.immediate_first_retry && failures == 1
    }
}

impl Growth {
    /// The multiple of the base after so many failures. It saturates at infinity.
    #[inline]
    fn after(self, failures: u32) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Linear => f64::from(failures),
            Self::Fibonacci if failures > 1476 => f64::INFINITY,
            Self::Fibonacci => (1..failures).fold((1.0, 1.0), |(a, b), _| (b, a + b)).0,
            // By squaring: `powi` may round differently on another platform.
            Self::Exponential { factor } => {
                let (mut power, mut square, mut exponent) = (1.0, factor, failures - 1);
                while exponent > 0 {
                    power *= if exponent & 1 == 1 { square } else { 1.0 };
                    (square, exponent) = (square * square, exponent >> 1);
                }
                power
            }
        }
    }
}

/// A product in which zero beats infinity.
#[inline(always)]
fn scaled(by: f64, value: f64) -> f64 {
    if by == 0.0 { 0.0 } else { by * value }
}

impl Wait {
    #[inline(always)]
    fn between(low: f64, high: f64, cap: f64) -> Self {
        Self {
            low,
            span: if high > low { high - low } else { 0.0 },
            cap,
        }
    }

    /// The wait for a uniform draw strictly between 0 and 1.
    #[inline(always)]
    pub fn at(&self, uniform: f64) -> f64 {
        lesser(self.low + uniform * self.span, self.cap)
    }

    pub fn least(&self) -> f64 {
        lesser(self.low, self.cap)
    }

    pub fn greatest(&self) -> f64 {
        self.at(1.0)
    }

    pub fn is_fixed(&self) -> bool {
        self.least() == self.greatest()
    }

    /// The chance that the draw is at most `seconds`, before the cap cuts it.
    pub fn drawn_within(&self, seconds: f64) -> f64 {
        match (seconds - self.low, self.span) {
            (room, span) if room >= span || seconds == f64::INFINITY => 1.0,
            (..=0.0, _) => 0.0,
            (room, span) => room / span,
        }
    }
}
