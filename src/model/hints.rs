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
        self.respected & (self.long_hint == LongHint::Stop) & (hint > self.longest)
    }

    /// The wait, given the policy's own and the hint. A hint of 0 is no hint.
    #[inline(always)]
    pub fn wait(&self, own: f64, hint: f64) -> f64 {
        let obeyed = self.respected & (hint > 0.0) & ((hint <= self.longest) | (self.long_hint == LongHint::Cut));
        let hint = if obeyed { lesser(hint, self.longest) } else { 0.0 };
        if obeyed & self.replace_wait { hint } else { greater(own, hint) }
    }
}
