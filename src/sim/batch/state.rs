//! The byte that holds a trial's state.
//!
//! Trials are selected by bits that they lack, so the outcomes are numbered to make each set that
//! is needed one mask.

use crate::simd::vectorised;

/// The bits that say how its latest call or request ended.
pub const OUTCOME: u8 = 0b111;
/// The bit that the outcomes have which no kick cures.
const BEYOND_KICKS: u8 = 0b010;

/// In a way that is retried; once the request is over, exhausted. The only outcome without a bit.
pub const FAILED: u8 = 0;
pub const PAST_DEADLINE: u8 = 0b001;
pub const BLOCKED: u8 = BEYOND_KICKS;
/// Answered, but visibly wrong.
pub const BAD_OUTPUT: u8 = BEYOND_KICKS | 0b001;
/// The only outcome of a request with this bit.
pub const SUCCESS: u8 = 0b100;
/// Between two steps of a task: its next call has been drawn already, and fails.
pub const BOUND_TO_FAIL: u8 = 0b111;

/// The request is one that the service refuses on every call.
pub const REFUSED: u8 = 1 << 3;
/// A single request's write has been applied.
pub const APPLIED: u8 = 1 << 4;
/// A task's latest reply was a refusal that its policy retries. Tasks count no writes, so they
/// have that bit to spare.
pub const HEARD_REFUSAL: u8 = APPLIED;
/// Harm that the client cannot see: a write applied twice, or in a task a false success.
pub const SPOILT: u8 = 1 << 5;
/// The primary service is in an outage; the fallback is.
pub const DOWN: [u8; 2] = [1 << 6, 1 << 7];

/// Of the tasks without an answer, a watchdog kicks those that have none of these bits.
pub const NOT_STALLED: u8 = BEYOND_KICKS | HEARD_REFUSAL;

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
