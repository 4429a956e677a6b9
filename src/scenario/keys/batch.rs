//! `[batch]`: a job of many independent requests, run by a pool of workers in the client.

use crate::model::fleet::MOST_WORKERS;
use crate::scenario::key::{REQUIRED, declare_keys};
use crate::scenario::kind::Kind;

declare_keys! { Batch:
    /// Requests to make. One that fails does not stop the rest.
    REQUESTS: u64 = "requests", REQUIRED, Kind::Count(1, 10_000_000_000);
    /// Requests under way at once. A request keeps its place through its waits.
    CONCURRENCY: u32 = "concurrency", "1", Kind::Count(1, MOST_WORKERS as u64);
    /// The price of each call that the service works on, timed out or not. A call turned away is
    /// free.
    COST_PER_CALL: f64 = "cost_per_call", "0";
}
