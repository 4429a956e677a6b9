//! `[goal]`: what a policy must achieve.

use crate::model::units::{Seconds, Share};
use crate::scenario::key::declare_keys;
use crate::scenario::kind::Kind;

declare_keys! { Goal:
    /// The least success rate. `recommend` counts only what succeeds within `deadline`.
    TARGET: Option<Share> = "target", "none";
    /// Limit on the worst sum of waits. With no limit on time at all it is 1m.
    MAX_WAIT: Option<Seconds> = "max_wait", "none";
    /// Limit on the 99th percentile of the time taken.
    MAX_P99: Option<Seconds> = "max_p99", "none";
    /// Limit on the mean number of calls.
    MAX_MEAN_CALLS: Option<f64> = "max_mean_calls", "none", Kind::Number(1.0, 1e12);
    /// Search only what this library can express, and print its configuration.
    EXPORT: Option<&'static str> = "export", "none";
}
