//! What does the server's `Retry-After` do to a wait?

use super::{greater, lesser};

/// What becomes of a hint above the longest that the client accepts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LongHint {
    Cut,
    Ignore,
    Stop,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hints {
    pub respected: bool,
    /// The hint stands in for the policy's wait even when it is shorter.
    pub replace_wait: bool,
    pub longest: f64,
    pub long_hint: LongHint,
}

impl Hints {
    /// Whether the client gives up on hearing this hint.
    #[inline(always)]
    pub fn stops(&self, hint: f64) -> bool {
        hint > if self.respected & (self.long_hint == LongHint::Stop) {
            self.longest
        } else {
            f64::INFINITY
        }
    }

    /// The wait, given the policy's own and the hint. A hint of 0 is no hint.
    #[inline(always)]
    pub fn wait(&self, own: f64, hint: f64) -> f64 {
        // The rules become numbers, so that a loop over many trials has nothing to branch on.
        let heard_up_to = if self.long_hint == LongHint::Cut {
            f64::INFINITY
        } else {
            self.longest
        };
        let (heard_up_to, kept) = (
            if self.respected { heard_up_to } else { 0.0 },
            if self.replace_wait {
                0.0
            } else {
                f64::INFINITY
            },
        );
        let obeyed = greater(lesser(own, kept), lesser(hint, self.longest));
        if (hint > 0.0) & (hint <= heard_up_to) {
            obeyed
        } else {
            own
        }
    }
}
