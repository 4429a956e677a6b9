//! `[run]`: how much to simulate, and how.

use crate::model::ranges;
use crate::model::units::Share;
use crate::scenario::key::{AnyKey, any_keys, declare_keys};
use crate::scenario::kind::{Kind, count};
use crate::scenario::parse::Shard;

declare_keys! { Run:
    /// Simulated trials for each row.
    TRIALS: u64 = "trials", "1M", count(ranges::TRIALS);
    /// Independent runs of the whole simulation for each row.
    RUNS: u64 = "runs", "100", count(ranges::RUNS);
    /// One seed always gives the same results.
    SEED: u64 = "seed", "7";
    /// The level of every interval.
    CONFIDENCE: Share = "confidence", "95%", Kind::OpenShare;
    /// Threads to use, if not all cores. Results do not depend on it.
    THREADS: Option<u32> = "threads", "none", Kind::Count(1, 1024);
    /// Run one slice of the rows: `2/8` is the second of eight.
    SHARD: Option<Shard> = "shard", "none";
}

/// Those of the commands that simulate trials, and of those that repeat whole runs.
pub static OF_TRIALS: &[&AnyKey] = any_keys![TRIALS, SEED, CONFIDENCE, THREADS, SHARD];
pub static OF_RUNS: &[&AnyKey] = any_keys![RUNS, SEED, CONFIDENCE, THREADS, SHARD];
