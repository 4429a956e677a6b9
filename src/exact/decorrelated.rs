//! How long a decorrelated wait can be, if it and those before it must fit in a given time.
//!
//! A wait is at most three times the one before, plus `jitter_add`. Read backward, a long wait
//! needs a long one before it, and those use up the time too.

use crate::model::backoff::Backoff;
use crate::model::units::Seconds;

/// Each step back divides by 3, so beyond this many nothing is left of any wait.
const MOST_STEPS_BACK: usize = 40;

/// A time that depends on the last wait w, as `slope · w + offset`.
#[derive(Debug, Clone, Copy, Default)]
struct Linear {
    slope: f64,
    offset: Seconds,
}

/// The longest that wait number `failures` can be, if it and all before it sum to at most `room`.
pub fn longest_within(backoff: &Backoff, failures: u32, room: Seconds) -> Seconds {
    let shortest_wait = backoff.decorrelated(Seconds::ZERO).least();
    let drawn_waits = failures.saturating_sub(backoff.immediate_first_retry.into());

    // Walk back from the last wait, with the least that the one at hand must be, and the sum of it
    // and those after it.
    let mut needed = Linear {
        slope: 1.0,
        offset: Seconds::ZERO,
    };
    let mut sum = Linear::default();
    let mut longest = room;
    for waits_before in (0..drawn_waits).rev().take(MOST_STEPS_BACK) {
        sum = sum.plus(needed);
        let left = room - shortest_wait * f64::from(waits_before);
        longest = longest.min(sum.solved_for(left));

        needed = needed.least_before(backoff.jitter_add);
        if needed.at(longest) <= shortest_wait {
            // From here back the shortest waits will do, and they have been counted.
            break;
        }
    }
    longest
}

impl Linear {
    fn at(self, last_wait: Seconds) -> Seconds {
        last_wait * self.slope + self.offset
    }

    /// The last wait at which it comes to `total`.
    fn solved_for(self, total: Seconds) -> Seconds {
        (total - self.offset) / self.slope
    }

    fn plus(self, other: Self) -> Self {
        Self {
            slope: self.slope + other.slope,
            offset: self.offset + other.offset,
        }
    }

    /// The least wait that this one can follow.
    fn least_before(self, jitter_add: Seconds) -> Self {
        Self {
            slope: self.slope / 3.0,
            offset: (self.offset - jitter_add) / 3.0,
        }
    }
}
