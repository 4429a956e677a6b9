//! `[fleet]`: many clients and the workers that serve them.

use crate::model::defences::{BreakerStops, BucketRule, LONGEST_WINDOW};
use crate::model::fleet::{LONGEST_QUEUE, MOST_CLIENTS, MOST_TIERS, MOST_WORKERS, QueueOrder};
use crate::model::units::{Seconds, Share};
use crate::scenario::key::{AnyKey, any_keys, declare_keys};
use crate::scenario::kind::Kind;

declare_keys! { Fleet:
    /// New requests per second, at random (Poisson) moments. `capacity` requires it, and so does
    /// `recommend` with a `rate_limit`.
    RATE: Option<f64> = "rate", "none", Kind::Number(1e-6, 1e9);
    /// For how long new requests come. Those under way then run to their end.
    DURATION: Seconds = "duration", "5m", Kind::Period;
    /// Calls served at once, each for `latency`, or `unlimited`. Leave it out and set `target` to
    /// find the fewest.
    WORKERS: Option<u32> = "workers", "unlimited", Kind::Limit(1, MOST_WORKERS as u64);
    /// A plan comes in whole replicas of so many workers.
    WORKERS_PER_REPLICA: u32 = "workers_per_replica", "1", Kind::Count(1, MOST_WORKERS as u64);
    /// With a `target`: the workers must also meet it with this much more traffic.
    SPARE_RATE: Share = "spare_rate", "10%";
    /// Waiting places, or `unlimited`. A call that finds none gets a 503 at once.
    QUEUE: Option<u32> = "queue", "unlimited", Kind::Limit(0, LONGEST_QUEUE as u64);
    /// A free worker takes the call that has waited longest (`fifo`), or the newest (`lifo`).
    QUEUE_ORDER: QueueOrder = "queue_order", "fifo";
    /// Nested layers that each apply the policy. `[[tier]]` tables, outermost first, give them
    /// policies of their own.
    TIERS: u32 = "tiers", "1", Kind::Count(1, MOST_TIERS as u64);
    /// Each first attempt earns this share of a token, and a retry costs one.
    RETRY_BUDGET: Option<Share> = "retry_budget", "none";
    /// The most tokens that a `retry_budget` saves up. It starts full.
    BUCKET_SIZE: f64 = "bucket_size", "10", Kind::Number(1.0, 1e12);
    /// Envoy's budget: the retries under way, each from the start of its wait, may be this share of
    /// the requests under way.
    CONCURRENT_RETRY_BUDGET: Option<Share> = "concurrent_retry_budget", "none";
    /// The retries that a `concurrent_retry_budget` allows at once, however few the requests.
    MIN_CONCURRENT_RETRIES: u32 = "min_concurrent_retries", "3", Kind::Count(0, 1_000_000_000);
    /// A library's bucket, refilled by successes. `aws`: a retry costs tokens, and gets them back
    /// if it succeeds. `grpc`: every failure costs tokens, and retries stop while the bucket is
    /// half empty.
    TOKEN_BUCKET: Option<BucketRule> = "token_bucket", "none";
    /// The size of the `token_bucket`, if not the library's (aws 500, grpc 10). It starts full.
    MAX_TOKENS: Option<f64> = "max_tokens", "none", Kind::Number(1e-3, 1e12);
    /// The tokens that a success earns, if not the library's (aws 1, grpc 0.1).
    TOKEN_REFILL: Option<f64> = "token_refill", "none";
    /// The tokens that an aws retry or a grpc failure costs, if not the library's (aws 14, grpc 1).
    TOKEN_COST: Option<f64> = "token_cost", "none";
    /// The cost after a timeout, if it differs from `token_cost`.
    TIMEOUT_TOKEN_COST: Option<f64> = "timeout_token_cost", "none";
    /// A circuit breaker opens when this share of a client's last `breaker_window` calls has
    /// failed.
    BREAKER_THRESHOLD: Option<Share> = "breaker_threshold", "none";
    /// The number of calls that a breaker remembers.
    BREAKER_WINDOW: u32 = "breaker_window", "20", Kind::Count(1, LONGEST_WINDOW as u64);
    /// The calls after which a breaker may open, if fewer than its window.
    BREAKER_MIN_CALLS: Option<u32> = "breaker_min_calls", "none", Kind::Count(1, 1_000_000_000);
    /// An open breaker stops all `calls`, but for one trial after each `breaker_cooldown`; or only
    /// `retries`.
    BREAKER_STOPS: BreakerStops = "breaker_stops", "calls";
    /// The pause before each trial call of an open breaker. A trial that succeeds closes it.
    BREAKER_COOLDOWN: Seconds = "breaker_cooldown", "5s", Kind::Period;
    /// Load shedding: a call that has waited longer when its turn comes gets a 503.
    MAX_QUEUE_WAIT: Option<Seconds> = "max_queue_wait", "none";
    /// Load shedding: a call whose client has timed out when its turn comes is dropped, not served.
    DROP_ABANDONED: bool = "drop_abandoned", "false";
    /// Added to a call's duration for each call in service when it starts, itself included.
    SLOWDOWN: Seconds = "slowdown", "0s";
    /// Makes a call's duration exponential, with `latency` as its mean, as queueing formulas
    /// assume.
    EXPONENTIAL_LATENCY: bool = "exponential_latency", "false";
    /// Mean time that a call takes to reach the service, and its answer to return; exponential.
    NETWORK_DELAY: Seconds = "network_delay", "0s";
    /// When a scripted incident starts. In it calls fail, are slow, or find fewer workers.
    INCIDENT_AT: Option<Seconds> = "incident_at", "none";
    /// How long the incident lasts.
    INCIDENT_LENGTH: Option<Seconds> = "incident_length", "none";
    /// Chance that a call fails during the incident. With either of the next two keys its default
    /// is 0.
    INCIDENT_FAILURE_RATE: Share = "incident_failure_rate", "1";
    /// Share of the workers, rounded up, that take no new call during the incident.
    INCIDENT_WORKERS_LOST: Share = "incident_workers_lost", "0";
    /// Calls that start in the incident take this many times as long.
    INCIDENT_LATENCY_FACTOR: f64 = "incident_latency_factor", "1", Kind::Number(1e-3, 1e6);
    /// When a load spike starts.
    SPIKE_AT: Option<Seconds> = "spike_at", "none";
    /// How long the load spike lasts.
    SPIKE_LENGTH: Option<Seconds> = "spike_length", "none";
    /// New requests during the spike, as a multiple of `rate`.
    SPIKE_FACTOR: f64 = "spike_factor", "2", Kind::Number(1.0, 1e6);
    /// Independent holders of a budget, bucket or breaker, in each tier. For `contention`: the
    /// clients that collide.
    CLIENTS: u32 = "clients", "1", Kind::Count(1, MOST_CLIENTS as u64);
    /// For `contention`: the mean time that a message takes.
    MESSAGE_DELAY: Seconds = "message_delay", "10ms", Kind::Period;
    /// For `contention`: the standard deviation of that time, which is |Normal|.
    MESSAGE_DELAY_SD: Seconds = "message_delay_sd", "2ms";
}

/// The keys of `capacity`: all but the last two.
pub static CAPACITY: &[&AnyKey] = ALL.split_at(ALL.len() - 2).0;
/// The keys about the server, and about a client's defences but for its bucket.
pub static OF_SERVER: &[&AnyKey] = any_keys![
    WORKERS,
    QUEUE,
    QUEUE_ORDER,
    MAX_QUEUE_WAIT,
    DROP_ABANDONED,
    SLOWDOWN,
    EXPONENTIAL_LATENCY,
    INCIDENT_AT,
    INCIDENT_LENGTH,
    INCIDENT_FAILURE_RATE,
    INCIDENT_WORKERS_LOST,
    INCIDENT_LATENCY_FACTOR
];
pub static OF_DEFENCES: &[&AnyKey] = any_keys![
    RETRY_BUDGET,
    BUCKET_SIZE,
    CONCURRENT_RETRY_BUDGET,
    MIN_CONCURRENT_RETRIES,
    BREAKER_THRESHOLD,
    BREAKER_WINDOW,
    BREAKER_MIN_CALLS,
    BREAKER_STOPS,
    BREAKER_COOLDOWN
];
pub static HOLDERS: &[&AnyKey] = any_keys![CLIENTS];
/// What a service of a system takes beside its server's.
pub static OF_STATION: &[&AnyKey] = any_keys![NETWORK_DELAY, WORKERS_PER_REPLICA];
/// The keys of `contention`.
pub static CONTENTION: &[&AnyKey] = any_keys![CLIENTS, MESSAGE_DELAY, MESSAGE_DELAY_SD];
/// The keys that a preset's bucket may set.
pub static BUCKET: &[&AnyKey] = any_keys![
    TOKEN_BUCKET,
    MAX_TOKENS,
    TOKEN_REFILL,
    TOKEN_COST,
    TIMEOUT_TOKEN_COST
];
