//! What a `history` says of a service.

use super::history::History;
use super::latency::Latency;
use super::service::{Service, SlowCalls};
use super::units::{Seconds, Share};
use crate::error::Result;
use std::sync::Arc;

#[derive(Debug)]
pub struct Recording {
    pub outages: Arc<History>,
    /// Of the calls between outages.
    pub lone_failure_rate: Share,
    /// `None` if it has no latencies, and an error if they cannot be read.
    pub latency: Result<Option<RecordedLatency>>,
}

#[derive(Debug)]
pub struct RecordedLatency {
    pub usual: Latency,
    pub slow_calls: Option<SlowCalls>,
    pub of_failures: Option<Latency>,
}

impl Recording {
    /// Adds its failures to the service's own, and gives it latencies unless it has some.
    pub(super) fn fill_in(&self, service: &mut Service) {
        let with_lone = |rate: Share| Share(rate.0 + (rate.rest() * self.lone_failure_rate).0);
        service.failure_rate = with_lone(service.failure_rate);
        if let Some(busy) = &mut service.busy {
            busy.failure_rate = with_lone(busy.failure_rate);
        }

        if let Ok(Some(recorded)) = &self.latency
            && service.latency.median == Seconds::ZERO
        {
            service.latency = recorded.usual.clone();
            service.slow_calls = service.slow_calls.take().or(recorded.slow_calls.clone());
            service.failure_latency = service
                .failure_latency
                .take()
                .or(recorded.of_failures.clone());
        }
    }
}
