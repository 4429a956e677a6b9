//! How long is wait k?

use super::units::Seconds;
use strum::{EnumDiscriminants, EnumString, VariantNames};

/// How the nominal wait grows with the number of failures.
#[derive(Debug, Clone, Copy, PartialEq, EnumDiscriminants)]
#[strum_discriminants(name(GrowthKind), derive(EnumString, VariantNames))]
#[strum_discriminants(strum(serialize_all = "kebab-case"))]
#[non_exhaustive]
pub enum Growth {
    /// `base · factor^(k−1)` after failure k.
    Exponential {
        /// The ratio of one wait to the one before.
        factor: f64,
    },
    /// `base · k`.
    Linear,
    /// Always the base.
    Constant,
    /// The base times 1, 1, 2, 3, 5 and so on.
    Fibonacci,
}

/// How a wait is drawn.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Jitter {
    /// Uniform between two multiples of the nominal wait.
    Uniform {
        /// The least multiple.
        low: f64,
        /// The greatest multiple.
        high: f64,
    },
    /// Uniform between the base and three times the previous wait.
    Decorrelated,
}

impl Jitter {
    /// Just the nominal wait.
    pub const NONE: Self = Self::between(1.0, 1.0);
    /// From 0 to the nominal wait.
    pub const FULL: Self = Self::between(0.0, 1.0);
    /// From half the nominal wait to all of it.
    pub const EQUAL: Self = Self::between(0.5, 1.0);

    /// Uniform between these multiples of the nominal wait.
    pub const fn between(low: f64, high: f64) -> Self {
        Self::Uniform { low, high }
    }

    /// Whether its band goes from low to high, within 0 to 10 times the nominal wait.
    pub(crate) fn is_valid(self) -> bool {
        match self {
            Self::Uniform { low, high } => 0.0 <= low && low <= high && high <= 10.0,
            Self::Decorrelated => true,
        }
    }
}

/// What the cap on a wait limits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum CapOrder {
    /// The nominal wait.
    BeforeJitter,
    /// The wait that is drawn.
    AfterJitter,
    /// Each of them.
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Backoff {
    pub base: Seconds,
    pub growth: Growth,
    pub floor: Seconds,
    pub cap: Seconds,
    pub cap_order: CapOrder,
    pub jitter: Jitter,
    /// Raises the top of the range that a wait is drawn from.
    pub jitter_add: Seconds,
    pub immediate_first_retry: bool,
}

/// The distribution of one wait: uniform on `low..low + span`, then cut to `cap`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wait {
    pub low: Seconds,
    pub span: Seconds,
    pub cap: Seconds,
}

impl Backoff {
    /// The wait after failure number `failures`, counted from 1. Only decorrelated jitter reads
    /// `previous`, the last wait that this backoff drew, or 0.
    #[inline]
    pub fn wait(&self, failures: u32, previous: Seconds) -> Wait {
        if self.is_immediate(failures) {
            return Wait::between(Seconds::ZERO, Seconds::ZERO, Seconds::ZERO);
        }
        let (low, high) = match self.jitter {
            Jitter::Uniform { low, high } => (low, high),
            Jitter::Decorrelated => return self.decorrelated(previous),
        };
        let (cap_before, cap_after) = match self.cap_order {
            CapOrder::BeforeJitter => (self.cap, Seconds::INFINITE),
            CapOrder::AfterJitter => (Seconds::INFINITE, self.cap),
            CapOrder::Both => (self.cap, self.cap),
        };

        // Growth saturates at infinity, and a base of 0 must still give 0.
        let grown = Seconds(self.growth.after(failures)).times(self.base.0);
        let nominal = cap_before.min(self.floor.max(grown));
        let bottom = self.floor.max(nominal.times(low));
        Wait::between(bottom, nominal.times(high) + self.jitter_add, cap_after)
    }

    /// Whether the wait after this failure depends on the one before.
    #[inline]
    pub fn follows_previous(&self, failures: u32) -> bool {
        self.jitter == Jitter::Decorrelated && !self.is_immediate(failures)
    }

    /// The wait that follows `previous` under decorrelated jitter.
    #[inline(always)]
    pub fn decorrelated(&self, previous: Seconds) -> Wait {
        let top = previous.max(self.base) * 3.0 + self.jitter_add;
        Wait::between(self.floor.max(self.base), top, self.cap)
    }

    pub fn ever_waits(&self) -> bool {
        self.base + self.floor + self.jitter_add > Seconds::ZERO
    }

    /// Whether any wait is left to chance.
    pub fn is_random(&self) -> bool {
        match self.jitter {
            Jitter::Uniform { low, high } if low == high => self.jitter_add > Seconds::ZERO,
            Jitter::Uniform { .. } | Jitter::Decorrelated => self.ever_waits(),
        }
    }

    /// Every wait in turn, each after the longest that can precede it.
    pub fn widest_waits(&self) -> impl Iterator<Item = Wait> + '_ {
        (1..).scan(Seconds::ZERO, |previous, failures| {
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
            // The last that a float holds.
            Self::Fibonacci if failures > 1476 => f64::INFINITY,
            Self::Fibonacci => (1..failures).fold((1.0, 1.0), |(a, b), _| (b, a + b)).0,
            Self::Exponential { factor } => power(factor, failures - 1),
        }
    }
}

/// By squaring: `powi` may round differently on another platform.
#[inline]
fn power(base: f64, mut exponent: u32) -> f64 {
    let mut power = 1.0;
    let mut square = base;
    while exponent > 0 {
        power *= if exponent & 1 == 1 { square } else { 1.0 };
        square *= square;
        exponent >>= 1;
    }
    power
}

impl Wait {
    #[inline(always)]
    fn between(low: Seconds, high: Seconds, cap: Seconds) -> Self {
        let span = if high > low {
            high - low
        } else {
            Seconds::ZERO
        };
        Self { low, span, cap }
    }

    /// The wait for a uniform draw strictly between 0 and 1.
    #[inline(always)]
    pub fn at(self, uniform: f64) -> Seconds {
        (self.low + self.span * uniform).min(self.cap)
    }

    pub fn least(self) -> Seconds {
        self.low.min(self.cap)
    }

    pub fn greatest(self) -> Seconds {
        self.at(1.0)
    }

    pub fn is_fixed(self) -> bool {
        self.least() == self.greatest()
    }

    /// The chance that the draw is at most `limit`, before the cap cuts it.
    pub fn drawn_within(self, limit: Seconds) -> f64 {
        let room = limit - self.low;
        if room >= self.span || !limit.is_finite() {
            1.0
        } else if room <= Seconds::ZERO {
            0.0
        } else {
            room / self.span
        }
    }
}
