//! `[service]` and `[fallback]`: how calls fail, and how long they take.

use crate::model::latency::Percentile;
use crate::model::status::StatusMix;
use crate::model::units::{Seconds, Share};
use crate::scenario::key::{AnyKey, REQUIRED, declare_keys};
use crate::scenario::kind::Kind;
use std::ops::Range;

declare_keys! { Service:
    /// Chance that a call fails, outside outages. 0 if left out beside outages or a history.
    FAILURE_RATE: Share = "failure_rate", REQUIRED;
    /// What failed calls answer: one status, or shares such as
    /// `429:70%,503:25%,connection-error:5%`.
    FAILURE_STATUSES: StatusMix = "failure_statuses", "503";
    /// Share of requests that are refused on every call, with a 400.
    PERMANENT_RATE: Share = "permanent_rate", "0";
    /// Long-run share of time in outage.
    OUTAGE_SHARE: Option<Share> = "outage_share", "none";
    /// Mean time from the start of one outage to the start of the next, in place of `outage_share`.
    OUTAGE_EVERY: Option<Seconds> = "outage_every", "none", Kind::Period;
    /// Mean length of an outage.
    OUTAGE_LENGTH: Option<Seconds> = "outage_length", "none", Kind::Period;
    /// 99th percentile of an outage's length; makes lengths log-normal instead of exponential.
    OUTAGE_LENGTH_P99: Option<Seconds> = "outage_length_p99", "none", Kind::Period;
    /// Chance that a call fails during an outage.
    OUTAGE_FAILURE_RATE: Share = "outage_failure_rate", "1";
    /// Median duration of a call.
    LATENCY: Seconds = "latency", "0s";
    /// 99th percentile of a call's duration; makes it log-normal instead of constant.
    LATENCY_P99: Option<Seconds> = "latency_p99", "none", Kind::Period;
    /// Further percentiles, which give latency any shape: `90%:0.4s,95%:3s`. A flag for `latency`
    /// or `latency_p99` sets a file's aside.
    LATENCY_PERCENTILES: Option<Vec<Percentile>> = "latency_percentiles", "none";
    /// Median duration of a call that starts in an outage, if it differs from `latency`.
    OUTAGE_LATENCY: Option<Seconds> = "outage_latency", "none";
    /// Other percentiles of that. Without them it has the shape of `latency`.
    OUTAGE_LATENCY_PERCENTILES: Option<Vec<Percentile>> = "outage_latency_percentiles", "none";
    /// Duration of a failed call, if it differs from `latency`.
    FAILURE_LATENCY: Option<Seconds> = "failure_latency", "none";
    /// Other percentiles of that, which is then the median: `70%:20ms,71%:29s,99%:30s`.
    FAILURE_LATENCY_PERCENTILES: Option<Vec<Percentile>> = "failure_latency_percentiles", "none";
    /// Share of failures that never answer, and so cost the whole `timeout`.
    HANG_SHARE: Share = "hang_share", "0";
    /// The hint sent with a failure. A call made before it has passed fails again.
    RETRY_AFTER: Option<Seconds> = "retry_after", "none";
    /// Share of failures that carry the hint.
    RETRY_AFTER_SHARE: Share = "retry_after_share", "1";
    /// Share of failures in which the write was applied all the same.
    LOST_REPLY_SHARE: Share = "lost_reply_share", "0";
    /// A daily window with its own failure rate, such as `09:00-18:00`.
    BUSY_HOURS: Option<Range<Seconds>> = "busy_hours", "none";
    /// Chance that a call fails during `busy_hours`.
    BUSY_FAILURE_RATE: Option<Share> = "busy_failure_rate", "none";
    /// A log or incident list: trials run against its recorded timeline.
    HISTORY: Option<&'static str> = "history", "none", Kind::Path;
    /// Share of answers that arrive and are seen to be wrong.
    BAD_OUTPUT_RATE: Share = "bad_output_rate", "0";
    /// Share of the remaining answers that claim success, wrongly.
    FALSE_SUCCESS_RATE: Share = "false_success_rate", "0";
}

/// The keys about calls, without the last two, which are about what an answer holds.
pub static CALLS: &[&AnyKey] = ALL.split_at(ALL.len() - 2).0;
