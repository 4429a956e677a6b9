//! Finding where a condition changes, in few tries: each may cost millions of trials.

use std::ops::Range;

/// The first index for which a condition holds that stays true from there on; else the range's end.
/// It looks near the start first, where answers mostly are.
pub fn first_where(range: Range<usize>, mut holds: impl FnMut(usize) -> bool) -> usize {
    let Range { mut start, mut end } = range;
    let mut stride = 1;

    while start < end {
        let probe = (start + stride - 1).min(start.midpoint(end));
        if holds(probe) {
            end = probe;
        } else {
            start = probe + 1;
            stride *= 2;
        }
    }
    start
}

/// The greatest number from `least` to `most`, both above 0, for which a condition holds that fails
/// from some point on. It halves ratios, so small answers are as precise as large ones.
pub fn last_to_hold(least: f64, most: f64, holds: impl Fn(f64) -> bool) -> Option<f64> {
    /// In the logarithm.
    const PRECISION: f64 = 1e-3;

    if holds(most) {
        return Some(most);
    }
    if !holds(least) {
        return None;
    }

    let mut holding = libm::log(least);
    let mut failing = libm::log(most);
    while failing - holding > PRECISION {
        let middle = holding.midpoint(failing);
        if holds(libm::exp(middle)) {
            holding = middle;
        } else {
            failing = middle;
        }
    }
    Some(libm::exp(holding))
}
