//! `[fleet]`: many clients and the workers that serve them.

use crate::model::fleet::{LONGEST_QUEUE, LONGEST_WINDOW, MOST_CLIENTS, MOST_TIERS, MOST_WORKERS};
use crate::scenario::key::{Key, Kind::*, REQUIRED, declare_keys};

declare_keys! { Fleet:
    /// New requests per second, at random (Poisson) moments.
    RATE = "rate", Number(1e-6, 1e9), REQUIRED;
    /// For how long new requests come. Those under way then run to their end.
    DURATION = "duration", Period, "5m";
    /// Calls served at once, each for `latency`, or `unlimited`. Leave it out and set `target` to find the fewest.
    WORKERS = "workers", Limit(1, MOST_WORKERS as u64), "unlimited";
    /// Waiting places, first in, first out, or `unlimited`. A call that finds none is refused at once, retryably.
    QUEUE = "queue", Limit(0, LONGEST_QUEUE as u64), "unlimited";
    /// Nested layers that each apply the policy. `[[tier]]` tables, outermost first, give them policies of their own.
    TIERS = "tiers", Count(1, MOST_TIERS as u64), "1";
    /// Each first attempt earns this share of a token, and a retry costs one.
    RETRY_BUDGET = "retry_budget", Share, "none";
    /// The most tokens that a `retry_budget` saves up. It starts full.
    BUCKET_SIZE = "bucket_size", Number(1.0, 1e12), "10";
    /// A library's bucket, refilled by successes. `aws`: a retry costs tokens, and gets them back if it succeeds.
    /// `grpc`: every failure costs tokens, and retries stop while the bucket is half empty.
    TOKEN_BUCKET = "token_bucket", Choice(&["aws", "grpc"]), "none";
    /// The size of the `token_bucket`, if not the library's (aws 500, grpc 10). It starts full.
    MAX_TOKENS = "max_tokens", Number(1e-3, 1e12), "none";
    /// The tokens that a success earns, if not the library's (aws 1, grpc 0.1).
    TOKEN_REFILL = "token_refill", Number(0.0, 1e12), "none";
    /// The tokens that an aws retry or a grpc failure costs, if not the library's (aws 14, grpc 1).
    TOKEN_COST = "token_cost", Number(0.0, 1e12), "none";
    /// The cost after a timeout, if it differs from `token_cost`.
    TIMEOUT_TOKEN_COST = "timeout_token_cost", Number(0.0, 1e12), "none";
    /// A circuit breaker opens when this share of a client's last `breaker_window` calls has failed.
    BREAKER_THRESHOLD = "breaker_threshold", Share, "none";
    /// The number of calls that a breaker remembers.
    BREAKER_WINDOW = "breaker_window", Count(1, LONGEST_WINDOW as u64), "20";
    /// An open breaker stops all `calls`, but for one trial after each `breaker_cooldown`; or only `retries`.
    BREAKER_STOPS = "breaker_stops", Choice(&["calls", "retries"]), "calls";
    /// The pause before each trial call of an open breaker. A trial that succeeds closes it.
    BREAKER_COOLDOWN = "breaker_cooldown", Period, "5s";
    /// Load shedding: a call that has waited longer when its turn comes is refused, retryably.
    MAX_QUEUE_WAIT = "max_queue_wait", Duration, "none";
    /// Load shedding: a call whose client has timed out when its turn comes is dropped, not served.
    DROP_ABANDONED = "drop_abandoned", Flag, "false";
    /// Added to a call's duration for each call in service when it starts, itself included.
    SLOWDOWN = "slowdown", Duration, "0s";
    /// Makes a call's duration exponential, with `latency` as its mean, as queueing formulas assume.
    EXPONENTIAL_LATENCY = "exponential_latency", Flag, "false";
    /// Mean time that a call takes to reach the service, and its answer to return; exponential.
    NETWORK_DELAY = "network_delay", Duration, "0s";
    /// When a scripted outage starts. In it calls fail, after their usual latency.
    INCIDENT_AT = "incident_at", Duration, "none";
    /// How long the scripted outage lasts.
    INCIDENT_LENGTH = "incident_length", Duration, "none";
    /// Chance that a call fails during the scripted outage.
    INCIDENT_FAILURE_RATE = "incident_failure_rate", Share, "1";
    /// When a load spike starts.
    SPIKE_AT = "spike_at", Duration, "none";
    /// How long the load spike lasts.
    SPIKE_LENGTH = "spike_length", Duration, "none";
    /// New requests during the spike, as a multiple of `rate`.
    SPIKE_FACTOR = "spike_factor", Number(1.0, 1e6), "2";
    /// Independent holders of a budget, bucket or breaker, in each tier. For `contention`: the clients that collide.
    CLIENTS = "clients", Count(1, MOST_CLIENTS as u64), "1";
    /// For `contention`: the mean time that a message takes.
    MESSAGE_DELAY = "message_delay", Period, "10ms";
    /// For `contention`: the standard deviation of that time, which is |Normal|.
    MESSAGE_DELAY_SD = "message_delay_sd", Duration, "2ms";
}

/// The keys of `capacity`: all but the last two.
pub static CAPACITY: &[&Key] = ALL.split_at(ALL.len() - 2).0;
/// The keys of `contention`: the last three.
pub static CONTENTION: &[&Key] = ALL.split_at(ALL.len() - 3).1;
/// The keys that a preset's bucket may set.
pub static BUCKET: [&Key; 5] = [
    &TOKEN_BUCKET,
    &MAX_TOKENS,
    &TOKEN_REFILL,
    &TOKEN_COST,
    &TIMEOUT_TOKEN_COST,
];
