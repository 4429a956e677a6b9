//! The keys of `[service]` for a rate limit. Only commands that know the load take them.

use crate::model::rate_limit::{CallRate, LimitRule};
use crate::scenario::key::declare_keys;
use crate::scenario::kind::Kind;

declare_keys! { Service:
    /// Calls admitted: `20/s`, `500/m`. A call over it gets a 429 at once, or after
    /// `failure_latency`, with `retry_after` as a hint that is only advice.
    RATE_LIMIT: Option<CallRate> = "rate_limit", "none";
    /// The size of the limit's token bucket, if not one period's calls. It starts full. nginx's
    /// `burst=5 nodelay` is 6.
    RATE_BURST: Option<f64> = "rate_burst", "none", Kind::Number(1.0, 1e12);
    /// A token `bucket`, or a `window`: the count starts over at each whole period.
    RATE_LIMIT_RULE: LimitRule = "rate_limit_rule", "bucket";
}
