//! A row of `batch`.

use crate::findings::typed::{Heading, declare_row};
use crate::model::units::{Seconds, Share};

declare_row! {
    /// What becomes of a batch, as means over the runs. An interval is that of the mean, and is
    /// `None` for a single run.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct BatchRow(rows) {
        /// When the last request ends.
        finish: Seconds = Heading::main("finish");
        /// The low end of its interval.
        finish_low: Option<Seconds> = Heading::interval();
        /// The high end.
        finish_high: Option<Seconds> = Heading::hidden("high");
        /// The share of the requests that succeed.
        success_rate: Share = Heading::main("success");
        /// The low end of its interval, which allows for outages that few runs meet.
        success_low: Share = Heading::interval();
        /// The high end.
        success_high: Share = Heading::hidden("high");
        /// The requests that do not succeed.
        failed_requests: f64 = Heading::main("lost");
        /// The low end of its interval.
        failed_requests_low: f64 = Heading::hidden("interval");
        /// The high end.
        failed_requests_high: f64 = Heading::hidden("high");
        /// The calls that reach the service, those turned away included.
        total_calls: f64 = Heading::main("calls");
        /// The low end of its interval.
        total_calls_low: Option<f64> = Heading::hidden("interval");
        /// The high end.
        total_calls_high: Option<f64> = Heading::hidden("high");
        /// Those that the rate limit turns away.
        limited_calls: f64 = Heading::extra("over the limit").only_if(rows.iter().any(|row| row.limited_calls > 0.0));
        /// The price of the calls that the service works on.
        cost: f64 = Heading::main("cost").only_if(rows.iter().any(|row| row.cost > 0.0));
        /// The low end of its interval.
        cost_low: Option<f64> = Heading::hidden("interval");
        /// The high end.
        cost_high: Option<f64> = Heading::hidden("high");
        /// Whether it reaches the target; `None` if the runs cannot tell.
        meets: Option<bool> = Heading::main("meets");
        /// The latest finish of any run.
        slowest_finish: Seconds = Heading::extra("slowest run");
        /// The soonest that the rate limit lets the last request in; `None` without a limit.
        floor: Option<Seconds> = Heading::hidden("floor");
        /// The share of the requests that end on a failure that is not retried.
        blocked_rate: Share = Heading::hidden("blocked").observed();
        /// The share that use up their attempts.
        exhausted_rate: Share = Heading::hidden("exhausted").observed();
        /// The share that the deadline ends.
        deadline_rate: Share = Heading::hidden("deadline").observed();
        /// The share that a budget, bucket or breaker stops.
        throttled_rate: Share = Heading::hidden("throttled").observed();
        /// The chance that a run meets an outage or busy hours, if too few runs do to show the harm.
        rare_trouble_chance: Option<Share> = Heading::hidden("chance of rare trouble");
    }
}
