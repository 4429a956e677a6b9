//! A limit on the rate of calls, and the traffic that meets it.

use super::ties;
use super::units::{Seconds, Share};
use std::fmt;
use strum::{Display, EnumString, VariantNames};

/// So many calls in each period.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CallRate {
    pub calls: f64,
    pub period: Seconds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum LimitRule {
    /// A token bucket, which starts full.
    Bucket,
    /// A count that starts over at each whole period.
    Window,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RateLimit {
    pub rate: CallRate,
    pub rule: LimitRule,
    /// The calls that it admits at one moment, after a rest; at least 1.
    pub burst: f64,
}

/// A limit, and the new requests a second that share it. They come at random, and all follow one
/// policy.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Load {
    pub limit: RateLimit,
    pub rate: f64,
}

/// A limit at work. Times must not go back.
#[derive(Debug, Clone, Copy)]
pub struct Limiter {
    limit: RateLimit,
    per_second: f64,
    gap: Seconds,
    /// So long before it is clear, a bucket has a token.
    slack: Seconds,
    /// When nothing will count against it any more.
    clear_at: Seconds,
    in_window: f64,
}

impl CallRate {
    pub const UNITS: [(&str, Seconds); 4] = [
        ("s", Seconds(1.0)),
        ("m", Seconds(60.0)),
        ("h", Seconds(3600.0)),
        ("d", Seconds::DAY),
    ];

    pub fn per_second(self) -> f64 {
        self.calls / self.period.0
    }
}

/// `500/m`, or `20/10s`.
impl fmt::Display for CallRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match Self::UNITS.iter().find(|(_, unit)| *unit == self.period) {
            Some((name, _)) => write!(f, "{}/{name}", self.calls),
            None => write!(f, "{}/{}s", self.calls, self.period.0),
        }
    }
}

impl RateLimit {
    /// The soonest that the last of so many calls can be admitted.
    pub fn soonest_admission(&self, calls: f64) -> Seconds {
        let CallRate { period, .. } = self.rate;
        match self.rule {
            LimitRule::Bucket => period * ((calls - self.burst).max(0.0) / self.rate.calls),
            LimitRule::Window => period * ties::floor((calls - 1.0) / self.burst),
        }
    }
}

impl Load {
    /// The share of the requests that can get through, if that is not all of them.
    pub fn ceiling(&self) -> Option<Share> {
        let share = self.limit.rate.per_second() / self.rate;
        ties::exceeds(1.0, share).then_some(Share(share))
    }
}

impl Limiter {
    pub fn new(limit: RateLimit) -> Self {
        /// In calls: more than the rounding of a long run's times.
        const ROUNDING: f64 = 1e-6;

        let gap = limit.rate.period / limit.rate.calls;
        Self {
            limit,
            per_second: limit.rate.per_second(),
            gap,
            slack: gap * (limit.burst - 1.0 + ROUNDING),
            clear_at: Seconds::ZERO,
            in_window: 0.0,
        }
    }

    /// Counts the call if it is admitted.
    #[inline(always)]
    pub fn admits(&mut self, now: Seconds) -> bool {
        let has_room = match self.limit.rule {
            LimitRule::Bucket => now >= self.clear_at - self.slack,
            LimitRule::Window => self.used(now) < self.limit.burst,
        };
        if has_room {
            self.count(now);
        }
        has_room
    }

    /// The calls that count against its burst.
    #[inline(always)]
    pub fn used(&self, now: Seconds) -> f64 {
        match self.limit.rule {
            LimitRule::Bucket => (self.clear_at - now).max(Seconds::ZERO).0 * self.per_second,
            LimitRule::Window if now.reaches(self.clear_at) => 0.0,
            LimitRule::Window => self.in_window,
        }
    }

    #[inline(always)]
    pub fn count(&mut self, now: Seconds) {
        match self.limit.rule {
            LimitRule::Bucket => self.clear_at = self.clear_at.max(now) + self.gap,
            LimitRule::Window if now.reaches(self.clear_at) => {
                let period = self.limit.rate.period;
                self.clear_at = period * (ties::floor(now / period) + 1.0);
                self.in_window = 1.0;
            }
            LimitRule::Window => self.in_window += 1.0,
        }
    }
}
