//! How a service fails, and how long it takes.

use super::history::History;
use super::latency::Latency;
use super::policy::{Failure, Policy};
use super::rate_limit::Load;
use super::status::{Status, StatusMix};
use super::units::{Seconds, Share};
use crate::stats::normal::{self, Z99};
use libm::{exp, log};
use std::sync::Arc;

/// How the calls to a service fail, and how long they take. [`Service::builder`] makes one.
#[derive(Debug, Clone, PartialEq)]
pub struct Service {
    pub(crate) failure_rate: Share,
    pub(crate) failure_statuses: StatusMix,
    pub(crate) permanent_rate: Share,
    pub(crate) outages: Option<Outages>,
    pub(crate) outage_failure_rate: Share,
    pub(crate) latency: Latency,
    pub(crate) slow_calls: Option<SlowCalls>,
    /// The duration of a failed call, where it differs from `latency`.
    pub(crate) failure_latency: Option<Latency>,
    pub(crate) hang_share: Share,
    pub(crate) hint: Option<Hint>,
    pub(crate) lost_reply_share: Share,
    pub(crate) busy: Option<BusyHours>,
    /// A rate limit and its traffic, for a command that judges one request at a time.
    pub(crate) load: Option<Load>,
    pub(crate) bad_output_rate: Share,
    pub(crate) false_success_rate: Share,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outages {
    Random(RandomOutages),
    Recorded(Arc<History>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RandomOutages {
    pub share: Share,
    pub mean_length: Seconds,
    /// The lengths, where they are not exponential.
    pub long_tail: Option<LogNormal>,
}

/// The latency of calls that start in an outage.
#[derive(Debug, Clone, PartialEq)]
pub struct SlowCalls {
    pub latency: Latency,
    /// A history's slow spells. It holds in these, and not in the outages.
    pub spells: Option<Arc<History>>,
}

/// The `Retry-After` that a share of the failures carries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hint {
    pub length: Seconds,
    pub share: Share,
}

/// A daily window with its own failure rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BusyHours {
    pub window: DailyWindow,
    pub failure_rate: Share,
}

/// The same hours of every day. It may run past midnight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DailyWindow {
    /// After midnight.
    pub from: Seconds,
    pub length: Seconds,
}

/// Durations of `median · exp(sigma · Z)`: a constant if `sigma` is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogNormal {
    pub median: Seconds,
    pub sigma: f64,
}

impl Service {
    /// Every answer that a failed call can bring, with its share of those that are answered.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (Failure, Share)> + Clone + '_ {
        let both_ways = |(status, share): (Status, Share)| {
            let hint = self.hint_with(status);
            let hinted = hint.map_or(Share::NONE, |hint| hint.share);
            let hint = hint.map(|hint| hint.length);
            [
                (Failure { status, hint }, share * hinted),
                (Failure::plain(status), share * hinted.rest()),
            ]
        };
        let all = self.failure_statuses.iter().flat_map(both_ways);
        all.filter(|(_, share)| share.is_some())
    }

    /// The answers that a call over its rate limit can get.
    pub(crate) fn answers_over_limit(&self) -> impl Iterator<Item = Failure> + Clone {
        let status = Status::TOO_MANY_REQUESTS;
        let hinted = self.hint.map(|hint| Failure {
            status,
            hint: Some(hint.length),
        });
        let is_ever_bare = self.hint.is_none_or(|hint| hint.share < Share::ALL);
        let bare = is_ever_bare.then_some(Failure::plain(status));
        self.load
            .into_iter()
            .flat_map(move |_| hinted.into_iter().chain(bare))
    }

    /// Whether any of its failures carries a hint.
    pub(crate) fn gives_hints(&self) -> bool {
        self.failures().any(|(failure, _)| failure.hint.is_some())
    }

    /// The hint that a failure with this status may carry.
    #[inline(always)]
    pub(crate) fn hint_with(&self, status: Status) -> Option<Hint> {
        match status {
            Status::Http(_) => self.hint,
            Status::ConnectionError => None,
        }
    }

    /// The chance that a call fails at a moment, counted from any midnight.
    #[inline]
    pub(crate) fn failure_rate_at(&self, is_down: bool, time_of_day: Seconds) -> Share {
        match self.busy {
            _ if is_down => self.outage_failure_rate,
            Some(busy) if busy.window.holds(time_of_day) => busy.failure_rate,
            Some(_) | None => self.failure_rate,
        }
    }

    /// The long-run share of time in outage.
    pub(crate) fn outage_share(&self) -> Share {
        match &self.outages {
            None => Share::NONE,
            Some(Outages::Random(outages)) => outages.share,
            Some(Outages::Recorded(history)) => Share(history.outage_share()),
        }
    }

    /// The long-run chance that a call fails, timeouts and permanent errors aside.
    pub(crate) fn long_run_failure_rate(&self) -> Share {
        let mix =
            |usual: Share, other: Share, part: f64| Share(usual.0 + (other.0 - usual.0) * part);
        let calm = self.busy.map_or(self.failure_rate, |busy| {
            mix(
                self.failure_rate,
                busy.failure_rate,
                busy.window.length / Seconds::DAY,
            )
        });
        mix(calm, self.outage_failure_rate, self.outage_share().0)
    }

    /// How long a success takes, at a usual moment or at a slow one.
    #[inline]
    pub(crate) fn latency_when(&self, is_slow: bool) -> &Latency {
        match &self.slow_calls {
            Some(slow) if is_slow => &slow.latency,
            Some(_) | None => &self.latency,
        }
    }

    /// The same for a call that fails and does not hang.
    #[inline]
    pub(crate) fn latency_of_failures(&self, is_slow: bool) -> &Latency {
        let own = self.failure_latency.as_ref();
        own.unwrap_or(self.latency_when(is_slow))
    }

    /// The long-run chance that a call which would succeed outlasts `timeout`.
    pub(crate) fn long_run_timeout_share(&self, timeout: Seconds) -> Share {
        let [usual, slow] = [false, true].map(|is_slow| self.latency_when(is_slow).above(timeout));
        let spells = self.slow_calls.as_ref().and_then(|own| own.spells.as_ref());
        let of_successes = || {
            let in_outages = self.outage_share() * self.outage_failure_rate.rest();
            in_outages.0 / self.long_run_failure_rate().rest().0.max(f64::MIN_POSITIVE)
        };
        let part = spells.map_or_else(of_successes, |spells| spells.outage_share());
        Share(usual.0 + (slow.0 - usual.0) * part.min(1.0))
    }

    /// Whether every call takes one of a few times.
    pub(crate) fn has_fixed_latencies(&self) -> bool {
        let all = [
            &self.latency,
            self.latency_when(true),
            self.latency_of_failures(false),
        ];
        all.iter().all(|latency| latency.is_constant())
    }

    /// The time that every call takes, if there is just one.
    pub(crate) fn sole_duration(&self) -> Option<Seconds> {
        let is_sole = self.latency.is_constant()
            && self.slow_calls.is_none()
            && *self.latency_of_failures(false) == self.latency
            && !self.hang_share.is_some();
        is_sole.then_some(self.latency.median)
    }

    /// Whether nothing continuous is drawn into the time of a request under this policy.
    pub(crate) fn gives_few_times(&self, policy: &Policy) -> bool {
        self.has_fixed_latencies() && !policy.backoff.is_random()
    }

    /// Whether a call's chance of failing is the same at every moment.
    pub(crate) fn is_steady(&self) -> bool {
        self.outages.is_none() && self.busy.is_none() && self.load.is_none()
    }

    /// Whether an answer that counts as a success can be wrong.
    pub(crate) fn can_answer_wrongly(&self) -> bool {
        self.bad_output_rate.is_some() || self.false_success_rate.is_some()
    }
}

impl Outages {
    /// For recorded ones, the nearest random ones; `None` if the record has none.
    pub fn as_random(&self) -> Option<RandomOutages> {
        let history = match self {
            Self::Random(random) => return Some(*random),
            Self::Recorded(history) => history,
        };
        let outages = history.edges().chunks(2);
        let lengths: Vec<_> = outages.map(|ends| Seconds(ends[1] - ends[0])).collect();
        (!lengths.is_empty()).then(|| RandomOutages::like(&lengths, Seconds(history.span())))
    }
}

impl RandomOutages {
    /// With the share, the mean and the spread of these lengths, which all fall in one span.
    pub fn like(lengths: &[Seconds], span: Seconds) -> Self {
        let count = lengths.len() as f64;
        let total: f64 = lengths.iter().map(|length| length.0).sum();
        let squares: f64 = lengths.iter().map(|length| length.0 * length.0).sum();

        let mean_length = Seconds(total / count);
        let variance_of_logs = log(squares * count / (total * total)).max(0.0);
        Self {
            share: Share(total / span.0),
            mean_length,
            long_tail: Some(LogNormal {
                median: mean_length * exp(-variance_of_logs / 2.0),
                sigma: variance_of_logs.sqrt(),
            }),
        }
    }

    /// With every outage and every gap so many times as long.
    pub fn stretched(self, times: f64) -> Self {
        let stretch = |lengths: LogNormal| LogNormal {
            median: lengths.median * times,
            ..lengths
        };
        Self {
            share: self.share,
            mean_length: self.mean_length * times,
            long_tail: self.long_tail.map(stretch),
        }
    }

    /// The mean time between the end of one outage and the start of the next.
    pub fn mean_gap(&self) -> Seconds {
        self.mean_length * self.share.rest().0 / self.share.0
    }

    /// The rate a second at which exponential outages forget their state: after `t`,
    /// `exp(-rate · t)` of it is left.
    pub fn forgetting_rate(&self) -> f64 {
        1.0 / (self.mean_length.0 * self.share.rest().0)
    }
}

impl DailyWindow {
    /// From one time of day to another, which is on the next day unless it is later.
    pub fn between(from: Seconds, until: Seconds) -> Self {
        let until = if until > from {
            until
        } else {
            until + Seconds::DAY
        };
        Self {
            from,
            length: until - from,
        }
    }

    /// Whether it holds a time, counted from any midnight.
    #[inline(always)]
    pub fn holds(&self, time: Seconds) -> bool {
        self.since_opening(time) < self.length
    }

    /// How long before `time` it last opened.
    #[inline(always)]
    pub fn since_opening(&self, time: Seconds) -> Seconds {
        let since_first = time - self.from;
        since_first - Seconds::DAY * (since_first / Seconds::DAY).floor()
    }
}

impl LogNormal {
    /// The narrower of the two with this mean and 99th percentile, if there is any.
    pub fn from_mean(mean: Seconds, p99: Seconds) -> Option<Self> {
        let sigma = Z99 - (Z99 * Z99 - 2.0 * log(p99 / mean)).sqrt();
        let median = mean * exp(-sigma * sigma / 2.0);
        (sigma >= 0.0).then_some(Self { median, sigma })
    }

    pub fn mean(&self) -> Seconds {
        self.median * exp(self.sigma * self.sigma / 2.0)
    }

    pub fn is_constant(&self) -> bool {
        self.sigma == 0.0
    }

    /// The chance of a duration above `limit`.
    pub fn above(&self, limit: Seconds) -> Share {
        if self.is_constant() {
            return Share(self.median.exceeds(limit).into());
        }
        Share(normal::above(log(limit / self.median) / self.sigma))
    }
}
