//! `[goal]`: what a policy must achieve.

use crate::scenario::key::{Kind::*, declare_keys};

declare_keys! { Goal:
    /// The least success rate, within `deadline` if there is one.
    TARGET = "target", Share, "none";
    /// Limit on the worst sum of waits. With no limit on time at all it is 1m.
    MAX_WAIT = "max_wait", Duration, "none";
    /// Limit on the 99th percentile of the time taken.
    MAX_P99 = "max_p99", Duration, "none";
    /// Limit on the mean number of calls.
    MAX_MEAN_CALLS = "max_mean_calls", Number(1.0, 1e12), "none";
    /// Search only what this library can express, and print its configuration.
    EXPORT = "export", Text, "none";
}
