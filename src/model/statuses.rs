//! A set of HTTP statuses.

use std::ops::RangeInclusive;

/// The statuses that exist.
pub const VALID: RangeInclusive<u16> = 100..=599;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Statuses(Vec<RangeInclusive<u16>>);

impl Statuses {
    pub fn contains(&self, status: u16) -> bool {
        self.0.iter().any(|range| range.contains(&status))
    }

    /// Every member, in order.
    pub fn iter(&self) -> impl Iterator<Item = u16> + '_ {
        VALID.filter(|&status| self.contains(status))
    }
}

impl FromIterator<RangeInclusive<u16>> for Statuses {
    fn from_iter<I: IntoIterator<Item = RangeInclusive<u16>>>(ranges: I) -> Self {
        Self(ranges.into_iter().collect())
    }
}
