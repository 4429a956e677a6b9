//! The one rule for ties.
//!
//! Users write decimal fractions, whose sums are not exact in binary: 0.1 + 0.2 is above 0.3. So
//! two amounts within one part in 10¹⁰ count as equal. That covers the rounding in a sum of 100,000
//! waits, and is finer than any difference that a user means.

use super::units::Seconds;

const TIE: f64 = 1e-10;

/// Whether an amount is above a limit by more than rounding. Neither is negative.
#[inline(always)]
pub fn exceeds(amount: f64, limit: f64) -> bool {
    amount > limit * (1.0 + TIE)
}

/// Whether an amount is at a limit or above it, but for rounding.
#[inline(always)]
pub fn reaches(amount: f64, limit: f64) -> bool {
    !exceeds(limit, amount)
}

pub fn are_tied(a: f64, b: f64) -> bool {
    reaches(a, b) && reaches(b, a)
}

/// The greatest whole number that an amount reaches.
pub fn floor(amount: f64) -> f64 {
    (amount * (1.0 + TIE)).floor()
}

/// The least whole number that reaches an amount.
pub fn ceil(amount: f64) -> f64 {
    (amount / (1.0 + TIE)).ceil()
}

/// Undoes the error of one multiplication or addition of decimal fractions.
pub fn without_drift(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

impl Seconds {
    #[inline(always)]
    pub(crate) fn exceeds(self, limit: Self) -> bool {
        exceeds(self.0, limit.0)
    }

    #[inline(always)]
    pub(crate) fn reaches(self, limit: Self) -> bool {
        reaches(self.0, limit.0)
    }

    /// The time left until `end`; 0 once it is reached.
    #[inline(always)]
    pub(crate) fn until(self, end: Self) -> Self {
        if self.reaches(end) {
            Self::ZERO
        } else {
            end - self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_of_decimals_tie_but_a_nanosecond_in_a_second_does_not() {
        let many_tenths: f64 = std::iter::repeat_n(0.1, 100_000).sum();
        assert!(are_tied(0.1 + 0.2, 0.3) && are_tied(many_tenths, 10_000.0));
        assert!(exceeds(1.000_000_001, 1.0) && !reaches(1.0, 1.000_000_001));
        assert_eq!([floor(0.3 / 0.1), ceil(0.07 * 100.0)], [3.0, 7.0]);
    }
}
