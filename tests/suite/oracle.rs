//! A slow simulation of requests and tasks, one call at a time, written from the manual alone.
//!
//! It shares no code with the product, so that their agreement is evidence.

mod backoff;
mod keys;
mod latency;
mod outages;
mod policy;
mod reply;
mod request;
mod service;
mod task;
mod time;
mod trial;

pub use reply::Reply;
pub use trial::{End, Trial};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use task::Task;

const SEED: u64 = 99;

/// Trials of the scenario in these `key=value` words. Without task keys, a trial is one request.
pub fn trials(keys: &str, count: usize) -> Vec<Trial> {
    let task = Task::new(keys);
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);

    (0..count).map(|_| task.run(&mut rng).trial).collect()
}

/// What each call of the first trial brings.
pub fn replies(keys: &str) -> Vec<Reply> {
    let mut rng = ChaCha8Rng::seed_from_u64(SEED);
    Task::new(keys).run(&mut rng).replies
}
