//! The values that a setting may take. The builders and the reader of keys both check them here.

use super::units::{Seconds, Share};
use crate::error::{Result, bail};
use crate::text;
use std::ops::RangeInclusive;

/// The most attempts that a policy may name, and where a simulation ends an unlimited one.
pub const MOST_ATTEMPTS: u32 = 100_000;

pub const ATTEMPTS: RangeInclusive<u64> = 1..=MOST_ATTEMPTS as u64;
pub const FACTOR: RangeInclusive<f64> = 1.0..=1e6;
pub const STEPS: RangeInclusive<u64> = 1..=1_000_000;
pub const REASKS: RangeInclusive<u64> = 0..=1000;
pub const KICKS: RangeInclusive<u64> = 0..=10_000;
pub const TRIALS: RangeInclusive<u64> = 1..=10_000_000_000_000;
pub const RUNS: RangeInclusive<u64> = 1..=1_000_000;

/// Up to about 31 years: beyond any real wait, and far from overflowing a sum.
const DURATIONS: RangeInclusive<f64> = 1e-9..=1e9;

pub fn duration(seconds: Seconds) -> Result<Seconds> {
    if seconds != Seconds::ZERO && !DURATIONS.contains(&seconds.0) {
        let longest = text::number(*DURATIONS.end());
        bail!("a duration is 0, or from 1ns to {longest} seconds");
    }
    Ok(seconds)
}

/// A duration above 0.
pub fn period(seconds: Seconds) -> Result<Seconds> {
    if seconds == Seconds::ZERO {
        bail!("it must be above 0, such as 30s");
    }
    duration(seconds)
}

pub fn share(share: Share) -> Result<Share> {
    if !(0.0..=1.0).contains(&share.0) {
        bail!("a share runs from 0 to 1, or from 0% to 100%");
    }
    Ok(share)
}

/// A share strictly between 0 and 1.
pub fn open_share(value: Share) -> Result<Share> {
    if value == Share::NONE || value == Share::ALL {
        bail!("it must be above 0% and below 100%, such as 95%");
    }
    share(value)
}

pub fn number(value: f64, range: RangeInclusive<f64>) -> Result<f64> {
    if !range.contains(&value) {
        let [least, most] = [*range.start(), *range.end()].map(text::number);
        bail!("it must be from {least} to {most}");
    }
    Ok(value)
}

pub fn count(value: u64, range: RangeInclusive<u64>) -> Result<u64> {
    if !range.contains(&value) {
        let [least, most] = [*range.start(), *range.end()].map(text::count);
        bail!("it must be from {least} to {most}");
    }
    Ok(value)
}
