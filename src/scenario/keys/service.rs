//! `[service]` and `[fallback]`: how calls fail, and how long they take.

use crate::scenario::key::{Key, Kind::*, REQUIRED, declare_keys};

declare_keys! { Service:
    /// Chance that a call fails in a retryable way, outside outages. 0 if left out beside outages or a history.
    FAILURE_RATE = "failure_rate", Share, REQUIRED;
    /// Share of requests that are refused on every call (400, 403).
    PERMANENT_RATE = "permanent_rate", Share, "0";
    /// Long-run share of time in outage.
    OUTAGE_SHARE = "outage_share", Share, "none";
    /// Mean length of an outage.
    OUTAGE_LENGTH = "outage_length", Period, "none";
    /// 99th percentile of an outage's length; makes lengths log-normal instead of exponential.
    OUTAGE_LENGTH_P99 = "outage_length_p99", Period, "none";
    /// Chance that a call fails during an outage.
    OUTAGE_FAILURE_RATE = "outage_failure_rate", Share, "1";
    /// Median duration of a call.
    LATENCY = "latency", Duration, "0s";
    /// 99th percentile of a call's duration; makes it log-normal instead of constant.
    LATENCY_P99 = "latency_p99", Period, "none";
    /// Duration of a failed call, if it differs from `latency`.
    FAILURE_LATENCY = "failure_latency", Duration, "none";
    /// Share of failures that never answer, and so cost the whole `timeout`.
    HANG_SHARE = "hang_share", Share, "0";
    /// The hint sent with a failure. A call made before it has passed fails again.
    RETRY_AFTER = "retry_after", Duration, "none";
    /// Share of failures that carry the hint.
    RETRY_AFTER_SHARE = "retry_after_share", Share, "1";
    /// Share of failures in which the write was applied all the same.
    LOST_REPLY_SHARE = "lost_reply_share", Share, "0";
    /// A daily window with its own failure rate, such as `09:00-18:00`.
    BUSY_HOURS = "busy_hours", Hours, "none";
    /// Chance that a call fails during `busy_hours`.
    BUSY_FAILURE_RATE = "busy_failure_rate", Share, "none";
    /// A log or incident list: trials run against its recorded timeline.
    HISTORY = "history", Path, "none";
    /// Share of answers that arrive and are seen to be wrong.
    BAD_OUTPUT_RATE = "bad_output_rate", Share, "0";
    /// Share of the remaining answers that claim success, wrongly.
    FALSE_SUCCESS_RATE = "false_success_rate", Share, "0";
}

/// The keys about calls, without the last two, which are about what an answer holds.
pub static CALLS: &[&Key] = ALL.split_at(ALL.len() - 2).0;
