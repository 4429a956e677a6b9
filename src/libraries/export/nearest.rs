//! Steps from a policy to the nearest that a library can run.

use super::syntax::number;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::Hints;
use crate::model::policy::{MOST_ATTEMPTS, Policy};
use crate::model::statuses::Statuses;

/// Stands for "no cap" where a library needs one. About 31 years, which every library's type for durations holds.
const LONGEST_CAP: f64 = 1e9;
/// Stands for "unlimited" where a library needs a count.
pub const ENDLESS: u32 = i32::MAX as u32;

/// What most libraries offer: `min(cap, base · factor^(k−1))`, times a draw from `low..high`.
#[derive(Debug, Clone, Copy)]
pub struct Curve {
    pub base: f64,
    pub factor: f64,
    pub cap: f64,
    pub low: f64,
    pub high: f64,
}

impl Curve {
    pub fn of(policy: &Policy) -> Self {
        let Backoff {
            base,
            floor,
            cap,
            jitter,
            jitter_add,
            ..
        } = policy.backoff;
        let base = base.max(floor);
        let (base, factor, low, high) = match jitter {
            // The same first wait, and the same growth in the mean.
            Jitter::Decorrelated => (2.0 * base, 1.5, 0.5, 1.5),
            Jitter::NONE if jitter_add > 0.0 && base == 0.0 => (jitter_add, 1.0, 0.0, 1.0),
            Jitter::NONE if jitter_add > 0.0 => (base, factor_of(policy), 0.8, 1.2),
            Jitter::Uniform { low, high } => (base, factor_of(policy), low, high),
        };
        let curve = Self {
            base: base.min(cap),
            factor,
            cap,
            low,
            high,
        };
        if curve.is_jittered() {
            curve
        } else {
            curve.scaled(high).with_band(1.0, 1.0)
        }
    }

    pub fn is_jittered(&self) -> bool {
        self.low < self.high
    }

    pub fn with_band(self, low: f64, high: f64) -> Self {
        Self { low, high, ..self }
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
        Self {
            cap: if self.factor == 1.0 {
                self.base
            } else {
                self.cap
            },
            factor: 2.0,
            ..self
        }
    }

    /// For a library that counts whole milliseconds, and at least one.
    pub fn in_milliseconds(self) -> Self {
        let whole = |seconds: f64| (seconds * 1e3).round().max(1.0) / 1e3;
        Self {
            base: whole(self.base),
            cap: whole(self.cap),
            ..self
        }
    }

    /// For a library that always has a cap: where the policy has none, one that no wait exceeds.
    pub fn capped(self, policy: &Policy) -> Self {
        let last_wait = Self {
            low: 1.0,
            high: 1.0,
            ..self
        }
        .backoff(CapOrder::Both)
        .wait(waits_drawn(policy).max(1), 0.0);
        let cap = if self.cap.is_finite() {
            self.cap
        } else {
            last_wait.greatest()
        };
        Self {
            base: self.base.min(LONGEST_CAP),
            cap: cap.min(LONGEST_CAP),
            ..self
        }
    }

    /// The cap for a library that applies it after jitter.
    pub fn longest_wait(self, policy: &Policy) -> f64 {
        policy.backoff.wait(2, 0.0).cap.min(self.cap * self.high)
    }

    pub fn backoff(self, cap_order: CapOrder) -> Backoff {
        Backoff {
            base: self.base,
            growth: Growth::Exponential {
                factor: self.factor,
            },
            floor: 0.0,
            cap: self.cap,
            cap_order,
            jitter: Jitter::Uniform {
                low: self.low,
                high: self.high,
            },
            jitter_add: 0.0,
            immediate_first_retry: false,
        }
    }

    fn scaled(self, by: f64) -> Self {
        Self {
            base: self.base * by,
            cap: if self.cap.is_finite() {
                self.cap * by
            } else {
                self.cap
            },
            ..self
        }
    }
}

/// The factor that leads from the policy's first wait to its last, or to its tenth.
fn factor_of(policy: &Policy) -> f64 {
    let last = waits_drawn(policy).clamp(2, 10);
    let unit = Backoff {
        growth: policy.backoff.growth,
        ..UNIT.backoff(CapOrder::Both)
    };
    match policy.backoff.growth {
        Growth::Exponential { factor } => factor,
        _ => {
            (libm::pow(unit.wait(last, 0.0).least(), 1.0 / f64::from(last - 1)) * 100.0).round()
                / 100.0
        }
    }
}

const UNIT: Curve = Curve {
    base: 1.0,
    factor: 1.0,
    cap: f64::INFINITY,
    low: 1.0,
    high: 1.0,
};

/// The most waits that the policy can draw, with one that its deadline refuses.
pub fn waits_drawn(policy: &Policy) -> u32 {
    let attempts = attempts_within(policy, |failures| {
        policy.backoff.wait(failures, 0.0).least()
    });
    attempts.min(policy.last_attempt() - 1)
}

fn attempts_within(policy: &Policy, mut wait: impl FnMut(u32) -> f64) -> u32 {
    if !policy.deadline.is_set() {
        return policy.last_attempt();
    }
    let mut waited = 0.0;
    let is_last = |&failures: &u32| {
        let next = policy.deadline.next(waited, waited, wait(failures));
        waited += next.pause;
        !next.go_on
    };
    (1..policy.last_attempt())
        .find(is_last)
        .unwrap_or(policy.last_attempt())
}

/// The policy with this backoff, and with no regard for hints.
pub fn without_hints(wanted: &Policy, backoff: Backoff) -> Policy {
    let hints = Hints {
        respected: false,
        ..wanted.hints
    };
    Policy {
        backoff,
        hints,
        ..wanted.clone()
    }
}

/// For a library with no deadline: only the attempts that start within it even after the longest waits.
pub fn without_deadline(policy: Policy) -> Policy {
    let mut waits = policy.backoff.widest_waits();
    let fit = attempts_within(&policy, move |_| {
        waits.next().map_or(0.0, |wait| wait.greatest())
    });
    let attempts = if fit < MOST_ATTEMPTS {
        Some(fit)
    } else {
        policy.attempts
    };
    Policy {
        attempts,
        deadline: Deadline {
            limit: f64::INFINITY,
            ..policy.deadline
        },
        ..policy
    }
}

pub fn with_rule(policy: Policy, rule: DeadlineRule) -> Policy {
    Policy {
        deadline: Deadline {
            rule,
            ..policy.deadline
        },
        ..policy
    }
}

/// The count of retries, for a library that cannot say "unlimited".
pub fn retries(policy: &Policy) -> u32 {
    policy.attempts.map_or(ENDLESS, |attempts| attempts - 1)
}

pub fn every_error() -> Statuses {
    Statuses::from_iter([400..=599])
}

pub fn retries_every_error(policy: &Policy) -> bool {
    policy.retry_on.iter().eq(every_error().iter())
}

/// For a library that only waits between calls, and cannot end one.
pub fn timeout_left_to_caller(policy: &Policy) -> Option<String> {
    let seconds = number(policy.timeout);
    policy.timeout.is_finite().then(|| {
        format!("This cannot end a call: give each call its timeout of {seconds}s yourself.")
    })
}
