//! The distribution of one wait, as a mixture of uniform bands.

use super::drift::{Drift, Memory, scaled, sum};
use crate::model::backoff::Wait;
use crate::model::hints::Hints;
use crate::model::units::Seconds;

/// A share of the waits, uniform from `low` to `high`. They are equal for a fixed wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Band {
    pub share: f64,
    pub low: Seconds,
    pub high: Seconds,
}

/// The policy's own wait, after the client has heard this hint; one of 0 is none. The hint raises
/// short draws to one value, and the cap cuts long ones to another.
pub fn bands(wait: Wait, hints: Hints, hint: Seconds) -> impl Iterator<Item = Band> + Clone {
    let least = hints.wait(wait.least(), hint);
    let greatest = hints.wait(wait.greatest(), hint);

    let (raised, uncut) = if least == greatest || !greatest.is_finite() {
        (0.0, 0.0)
    } else {
        (wait.drawn_within(least), wait.drawn_within(greatest))
    };
    let all = [
        (raised, least, least),
        (uncut - raised, least, greatest),
        (1.0 - uncut, greatest, greatest),
    ];

    // A share that is only the rounding of the draw's top is no band.
    let all = all.map(|(share, low, high)| Band { share, low, high });
    all.into_iter().filter(|band| band.share > 1e-14)
}

/// What is kept and forgotten of the service's state over these waits.
pub fn memory(bands: impl IntoIterator<Item = Band>, drift: Drift) -> Memory {
    let of_band = |band: Band| scaled(drift.mean_memory(band.low, band.high), band.share);
    bands.into_iter().map(of_band).fold([0.0; 2], sum)
}

impl Band {
    pub fn is_fixed(self) -> bool {
        self.low == self.high
    }

    /// Its parts below `time`, and from there on. Either may have no share.
    pub fn split(self, time: Seconds) -> [Self; 2] {
        let none = Self { share: 0.0, ..self };
        if self.low.reaches(time) {
            return [none, self];
        } else if time.reaches(self.high) {
            return [self, none];
        }

        let part = |low: Seconds, high: Seconds| Self {
            share: self.share * ((high - low) / (self.high - self.low)),
            low,
            high,
        };
        [part(self.low, time), part(time, self.high)]
    }
}
