//! The waits that most libraries offer, and the nearest of them to a policy's own.

use super::nearest::{limit_or, waits_drawn};
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::policy::Policy;
use crate::model::units::Seconds;

/// Stands for "no cap" where a library needs one. About 31 years, which every library's type for
/// durations holds.
const LONGEST_CAP: Seconds = Seconds(1e9);

/// `min(cap, base · factor^(k−1))`, times a draw from `low..high`.
#[derive(Debug, Clone, Copy)]
pub struct Curve {
    pub base: Seconds,
    pub factor: f64,
    pub cap: Seconds,
    pub low: f64,
    pub high: f64,
}

impl Curve {
    pub fn of(policy: &Policy) -> Self {
        let backoff = policy.backoff;
        let nominal = Self {
            factor: factor_of(policy),
            cap: backoff.cap,
            ..Self::constant(backoff.base.max(backoff.floor))
        };

        let adds_jitter = backoff.jitter_add > Seconds::ZERO;
        let mut curve = match backoff.jitter {
            // The same first wait, and the same growth in the mean.
            Jitter::Decorrelated => Self {
                base: nominal.base * 2.0,
                factor: 1.5,
                ..nominal.with_band(0.5, 1.5)
            },
            Jitter::NONE if adds_jitter && nominal.base == Seconds::ZERO => Self {
                base: backoff.jitter_add,
                factor: 1.0,
                ..nominal.with_band(0.0, 1.0)
            },
            Jitter::NONE if adds_jitter => nominal.with_band(0.8, 1.2),
            Jitter::Uniform { low, high } => nominal.with_band(low, high),
        };
        curve.base = curve.base.min(curve.cap);

        if curve.is_jittered() {
            curve
        } else {
            curve.scaled(curve.high).without_jitter()
        }
    }

    fn constant(base: Seconds) -> Self {
        Self {
            base,
            factor: 1.0,
            cap: Seconds::INFINITE,
            low: 1.0,
            high: 1.0,
        }
    }

    pub fn ever_waits(&self) -> bool {
        self.base > Seconds::ZERO
    }

    pub fn is_jittered(&self) -> bool {
        self.low < self.high
    }

    pub fn with_band(self, low: f64, high: f64) -> Self {
        Self { low, high, ..self }
    }

    pub fn without_jitter(self) -> Self {
        self.with_band(1.0, 1.0)
    }

    /// The same waits, with the band evenly about 1.
    pub fn centred(self) -> Self {
        let middle = (self.low + self.high) / 2.0;
        self.scaled(middle)
            .with_band(self.low / middle, self.high / middle)
    }

    /// For jitter that can only lengthen a wait, to twice as long: the same longest waits.
    pub fn lengthening(self) -> Self {
        if self.is_jittered() {
            self.scaled(self.high / 2.0).with_band(1.0, 2.0)
        } else {
            self
        }
    }

    /// For a library that always doubles. A cap at the base still keeps the wait constant.
    pub fn doubling(self) -> Self {
        let cap = if self.factor == 1.0 {
            self.base
        } else {
            self.cap
        };
        Self {
            cap,
            factor: 2.0,
            ..self
        }
    }

    /// For a library that counts whole milliseconds, and at least one.
    pub fn in_whole_milliseconds(self) -> Self {
        let whole = |time: Seconds| Seconds((time.0 * 1e3).round().max(1.0) / 1e3);
        Self {
            base: whole(self.base),
            cap: whole(self.cap),
            ..self
        }
    }

    /// For a library that always has a cap: where the policy has none, one that no wait exceeds.
    pub fn capped(self, policy: &Policy) -> Self {
        let nominal = self.without_jitter().backoff(CapOrder::Both);
        let last_wait = nominal.wait(waits_drawn(policy).max(1), Seconds::ZERO);
        let cap = limit_or(self.cap, last_wait.greatest());
        Self {
            base: self.base.min(LONGEST_CAP),
            cap: cap.min(LONGEST_CAP),
            ..self
        }
    }

    /// The cap for a library that applies it after jitter.
    pub fn longest_wait(self, policy: &Policy) -> Seconds {
        // The second wait, as the first may be immediate.
        let cap_after_jitter = policy.backoff.wait(2, Seconds::ZERO).cap;
        cap_after_jitter.min(self.cap * self.high)
    }

    pub fn backoff(self, cap_order: CapOrder) -> Backoff {
        Backoff {
            base: self.base,
            growth: Growth::Exponential {
                factor: self.factor,
            },
            floor: Seconds::ZERO,
            cap: self.cap,
            cap_order,
            jitter: Jitter::between(self.low, self.high),
            jitter_add: Seconds::ZERO,
            immediate_first_retry: false,
        }
    }

    fn scaled(self, by: f64) -> Self {
        let cap = if self.cap.is_finite() {
            self.cap * by
        } else {
            self.cap
        };
        Self {
            base: self.base * by,
            cap,
            ..self
        }
    }
}

/// The factor that leads from the policy's first wait to its last, or to its tenth.
fn factor_of(policy: &Policy) -> f64 {
    let growth = policy.backoff.growth;
    match growth {
        Growth::Exponential { factor } => factor,
        Growth::Constant | Growth::Linear | Growth::Fibonacci => {
            let last = waits_drawn(policy).clamp(2, 10);
            let unit = Backoff {
                growth,
                ..Curve::constant(Seconds(1.0)).backoff(CapOrder::Both)
            };
            let multiple = unit.wait(last, Seconds::ZERO).least().0;

            let factor = libm::pow(multiple, 1.0 / f64::from(last - 1));
            (factor * 100.0).round() / 100.0
        }
    }
}
