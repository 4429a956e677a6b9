//! Comparing times, with the manual's rule for ties.

pub const DAY: f64 = 86_400.0;

/// Two times that differ by less than this part are a tie.
const TIE: f64 = 1e-10;

/// Whether `time` is later than `limit`, and no tie with it. Either may be infinite.
pub fn passes(time: f64, limit: f64) -> bool {
    time > limit * (1.0 + TIE)
}

/// Whether `time` is later than `limit`, or ties with it.
pub fn reaches(time: f64, limit: f64) -> bool {
    !passes(limit, time)
}
