//! How a service fails, and how long it takes.

use super::history::History;
use crate::stats::normal::{self, Z99};
use libm::{exp, log};
use std::sync::Arc;

pub const DAY: f64 = 86_400.0;

#[derive(Debug, Clone, PartialEq)]
pub struct Service {
    pub failure_rate: f64,
    pub permanent_rate: f64,
    pub outages: Option<Outages>,
    pub outage_failure_rate: f64,
    pub latency: LogNormal,
    /// The duration of a failed call, where it differs from `latency`.
    pub failure_latency: Option<f64>,
    pub hang_share: f64,
    pub hint: Option<Hint>,
    pub lost_reply_share: f64,
    pub busy: Option<BusyHours>,
    pub bad_output_rate: f64,
    pub false_success_rate: f64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Outages {
    Random(RandomOutages),
    Recorded(Arc<History>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RandomOutages {
    pub share: f64,
    pub mean_length: f64,
    /// The lengths, where they are not exponential.
    pub long_tail: Option<LogNormal>,
}

/// The `Retry-After` that a share of the failures carries.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hint {
    pub seconds: f64,
    pub share: f64,
}

/// A daily window, in seconds after midnight, with its own failure rate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BusyHours {
    pub from: f64,
    pub length: f64,
    pub failure_rate: f64,
}

/// `median · exp(sigma · Z)`: a constant if `sigma` is 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LogNormal {
    pub median: f64,
    pub sigma: f64,
}

impl Service {
    /// The long-run share of time in outage.
    pub fn outage_share(&self) -> f64 {
        match &self.outages {
            None => 0.0,
            Some(Outages::Random(outages)) => outages.share,
            Some(Outages::Recorded(history)) => history.outage_share(),
        }
    }

    /// The long-run chance that a call fails in a retryable way, timeouts aside.
    pub fn long_run_failure_rate(&self) -> f64 {
        let mix = |usual: f64, other: f64, share: f64| usual + (other - usual) * share;
        let calm = self.busy.map_or(self.failure_rate, |busy| {
            mix(self.failure_rate, busy.failure_rate, busy.length / DAY)
        });
        mix(calm, self.outage_failure_rate, self.outage_share())
    }

    /// The time that every call takes, if there is just one.
    pub fn sole_duration(&self) -> Option<f64> {
        let seconds = self.latency.median;
        let is_sole = self.latency.is_constant()
            && self.hang_share == 0.0
            && self.failure_latency.is_none_or(|other| other == seconds);
        is_sole.then_some(seconds)
    }

    /// Whether a call's chance of failing is the same at every moment.
    pub fn is_steady(&self) -> bool {
        self.outages.is_none() && self.busy.is_none()
    }
}

impl RandomOutages {
    /// The mean time between the end of one outage and the start of the next.
    pub fn mean_gap(&self) -> f64 {
        self.mean_length * (1.0 - self.share) / self.share
    }

    /// The rate at which exponential outages forget their state: after `t`, `exp(-rate · t)` of it is left.
    pub fn forgetting_rate(&self) -> f64 {
        1.0 / (self.mean_length * (1.0 - self.share))
    }
}

impl BusyHours {
    /// Whether the window holds a time, given in seconds after any midnight.
    #[inline(always)]
    pub fn holds(&self, time: f64) -> bool {
        let since_opening = time - self.from;
        since_opening - DAY * (since_opening / DAY).floor() < self.length
    }
}

impl LogNormal {
    /// For a 99th percentile at or above a median that is above 0.
    pub fn from_median(median: f64, p99: f64) -> Self {
        Self {
            median,
            sigma: log(p99 / median) / Z99,
        }
    }

    /// The narrower of the two with this mean and 99th percentile, if there is any.
    pub fn from_mean(mean: f64, p99: f64) -> Option<Self> {
        let sigma = Z99 - (Z99 * Z99 - 2.0 * log(p99 / mean)).sqrt();
        (sigma >= 0.0).then(|| Self {
            median: mean * exp(-sigma * sigma / 2.0),
            sigma,
        })
    }

    pub fn mean(&self) -> f64 {
        self.median * exp(self.sigma * self.sigma / 2.0)
    }

    pub fn is_constant(&self) -> bool {
        self.sigma == 0.0
    }

    /// The chance of a value above `limit`.
    pub fn above(&self, limit: f64) -> f64 {
        if self.is_constant() {
            return f64::from(self.median > limit);
        }
        normal::above(log(limit / self.median) / self.sigma)
    }
}
