//! The byte that holds a trial's state.

use crate::sim::simd::vectorised;

/// The bits that say how its latest call or request ended.
pub const OUTCOME: u8 = 0b111;
/// In a way that may be retried; once the request is over, exhausted.
pub const FAILED: u8 = 0;
/// Ended by the deadline.
pub const LATE: u8 = 1;
pub const BLOCKED: u8 = 2;
/// Answered, but visibly wrong.
pub const BAD_OUTPUT: u8 = 3;
pub const SUCCESS: u8 = 4;
/// Its next call has been drawn already, and fails.
pub const BOUND_TO_FAIL: u8 = 7;

/// The request is one that the service refuses on every call.
pub const REFUSED: u8 = 1 << 3;
/// Its write has been applied.
pub const APPLIED: u8 = 1 << 4;
/// Harm that the client cannot see: a write applied twice, or in a task a false success.
pub const SPOILT: u8 = 1 << 5;
/// The primary service is in an outage; the fallback is.
pub const DOWN: [u8; 2] = [1 << 6, 1 << 7];

/// How many of up to 65,535 states have this `value` in these `bits`.
pub fn count(states: &[u8], bits: u8, value: u8) -> u64 {
    vectorised!({
        let mut count = 0_u16;
        for state in states {
            count += u16::from(state & bits == value);
        }
        count.into()
    })
}
