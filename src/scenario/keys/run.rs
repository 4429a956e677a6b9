//! `[run]`: how much to simulate, and how.

use crate::scenario::key::{Kind::*, declare_keys};

declare_keys! { Run:
    /// Simulated trials for each row.
    TRIALS = "trials", Count(1, 10_000_000_000_000), "1M";
    /// Independent runs of the whole simulation for each row.
    RUNS = "runs", Count(1, 1_000_000), "100";
    /// One seed always gives the same results.
    SEED = "seed", Count(0, u64::MAX), "7";
    /// The level of every interval.
    CONFIDENCE = "confidence", OpenShare, "95%";
    /// Threads to use, if not all cores. Results do not depend on it.
    THREADS = "threads", Count(1, 1024), "none";
    /// Run one slice of the rows: `2/8` is the second of eight.
    SHARD = "shard", Shard, "none";
}
