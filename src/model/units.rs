//! Seconds and shares as types, so that one cannot pass for the other.

use crate::text;
use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, AddAssign, Div, Mul, Sub};
use std::time::Duration;

/// A length of time. Unlike a [`Duration`] it can be infinite, for a time without bound.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Seconds(pub f64);

/// A chance, or a part of a whole: from 0 to 1.
#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Share(pub f64);

impl Seconds {
    /// No time at all.
    pub const ZERO: Self = Self(0.0);
    /// A time without bound, or a limit that is not set.
    pub const INFINITE: Self = Self(f64::INFINITY);
    pub(crate) const DAY: Self = Self(86_400.0);

    /// `None` if it has no bound, or is too long for a [`Duration`].
    pub fn to_duration(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.0).ok()
    }

    /// Whether it has a bound.
    #[inline(always)]
    pub fn is_finite(self) -> bool {
        self.0 < f64::INFINITY
    }

    #[inline(always)]
    pub(crate) fn min(self, other: Self) -> Self {
        Self(lesser(self.0, other.0))
    }

    #[inline(always)]
    pub(crate) fn max(self, other: Self) -> Self {
        Self(greater(self.0, other.0))
    }

    /// A product in which a factor of 0 beats an infinite time.
    #[inline(always)]
    pub(crate) fn times(self, factor: f64) -> Self {
        if factor == 0.0 {
            Self::ZERO
        } else {
            self * factor
        }
    }

    /// Without the noise that adding decimal fractions leaves.
    pub(crate) fn tidy(self) -> Self {
        Self(crate::stats::tidy(self.0))
    }

    /// As an upper bound in a sentence: `1.5s` or `unbounded`.
    pub(crate) fn as_bound(self) -> String {
        text::bound(self.0)
    }
}

impl Share {
    /// 0%.
    pub const NONE: Self = Self(0.0);
    /// 100%.
    pub const ALL: Self = Self(1.0);

    /// What is left of the whole.
    #[inline(always)]
    pub fn rest(self) -> Self {
        Self(1.0 - self.0)
    }

    /// `count` out of `all`.
    pub(crate) fn of(count: u64, all: u64) -> Self {
        Self(count as f64 / all as f64)
    }

    /// Whether it is above 0.
    #[inline(always)]
    pub(crate) fn is_some(self) -> bool {
        self.0 > 0.0
    }
}

/// The lesser of two numbers. Unlike `f64::min` it ignores NaN, and so is one vector instruction.
#[inline(always)]
pub fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The greater of two numbers; see [`lesser`].
#[inline(always)]
pub fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

impl From<Duration> for Seconds {
    fn from(duration: Duration) -> Self {
        // One division rounds as reading the decimal would, so 1100 ms is just the flag's 1.1s.
        Self(duration.as_nanos() as f64 / 1e9)
    }
}

impl From<f64> for Share {
    fn from(share: f64) -> Self {
        Self(share)
    }
}

/// As people read it: `250ms`, `1.5s`, `12m30s`.
impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::duration(self.0))
    }
}

/// As a percentage, with digits enough to tell it from 0% and 100%.
impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&text::percent(self.0))
    }
}

/// Derived comparisons go through an `Ordering`, which keeps a loop from vectorising.
impl PartialOrd for Seconds {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }

    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        self.0 <= other.0
    }

    #[inline(always)]
    fn gt(&self, other: &Self) -> bool {
        self.0 > other.0
    }

    #[inline(always)]
    fn ge(&self, other: &Self) -> bool {
        self.0 >= other.0
    }
}

/// The arithmetic that keeps its units right.
macro_rules! operators {
    ($(
        $operator:ident::$method:ident($a:ident: $left:ty, $b:ident: $right:ty) -> $out:ty
        $body:block
    )*) => {$(
        impl $operator<$right> for $left {
            type Output = $out;

            #[inline(always)]
            fn $method(self, $b: $right) -> $out {
                let $a = self;
                $body
            }
        }
    )*};
}

operators! {
    Add::add(a: Seconds, b: Seconds) -> Seconds { Seconds(a.0 + b.0) }
    Sub::sub(a: Seconds, b: Seconds) -> Seconds { Seconds(a.0 - b.0) }
    Mul::mul(a: Seconds, b: f64) -> Seconds { Seconds(a.0 * b) }
    Div::div(a: Seconds, b: f64) -> Seconds { Seconds(a.0 / b) }
    Div::div(a: Seconds, b: Seconds) -> f64 { a.0 / b.0 }
    Mul::mul(a: Share, b: Share) -> Share { Share(a.0 * b.0) }
}

impl AddAssign for Seconds {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}
