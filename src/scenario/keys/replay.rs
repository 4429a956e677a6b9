//! `[replay]`: the responses to trace.

use crate::scenario::key::{REQUIRED, declare_keys};

declare_keys! { Replay:
    /// The responses in turn, such as `429,500,200`. An item may be `timeout` or
    /// `connection-error`, or carry a hint: `429:30s`.
    STATUSES: &'static str = "statuses", REQUIRED;
    /// The hint on every retryable response without its own: seconds, or an HTTP date.
    RETRY_AFTER: Option<&'static str> = "retry_after", "none";
    /// The time of the first call, which a hint that is a date needs: an HTTP date, or
    /// `2027-01-04T10:00:00Z`.
    NOW: Option<&'static str> = "now", "none";
}
