//! The service to plan for. It is the whole log's, except where one half is worse.

use super::drift::{self, Aspect, Change, Half};
use super::fitted::{Fit, Pattern};
use super::incidents::of_incidents;
use super::load::{self, LoadEffect};
use super::requests::of_requests;
use super::slow::Timings;
use super::spells;
use crate::logs::records::{Log, LoggedIncident, LoggedRequest, Records, Timestamps};
use strum::{Display, EnumString, VariantNames};

#[derive(Debug, Clone)]
pub struct Portrait {
    /// For its failure rate and outages.
    pub failures: Fit,
    pub timings: Timings,
    /// Without outages: the longest mean length in seconds of any that could be behind its failures.
    pub hidden_outages: Option<f64>,
    pub changes: Vec<Change>,
    pub load: Option<LoadEffect>,
    pub flaw: Option<Flaw>,
}

/// Why a log cannot show that a retry helps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Flaw {
    FollowsLoad,
    LastCallsOnly,
    /// Failures cluster, for nobody knows how long.
    NoTimes,
}

impl Portrait {
    pub fn of(log: &Log, whole: &Fit, confidence: f64) -> Self {
        match &log.rows {
            Records::Requests(requests) => Self::of_log(requests, log.times, whole, confidence),
            Records::Incidents(incidents) => Self::of_list(incidents, whole, confidence),
        }
    }

    fn of_log(requests: &[LoggedRequest], times: Timestamps, whole: &Fit, confidence: f64) -> Self {
        let [in_failures, in_latency] = drift::of_requests(requests, whole);
        let part = |change: Option<Change>| match change {
            Some(change) => {
                let rows = change.worse().of(requests);
                (rows, of_requests(rows, times, confidence))
            }
            None => (requests, whole.clone()),
        };

        let in_all_failures = in_failures.filter(|change| change.aspect == Aspect::Failures);
        let (rows, mut failures) = part(in_all_failures);
        let timings = match in_latency {
            None => Timings::of(rows, &failures, confidence),
            Some(_) => {
                let (rows, slower) = part(in_latency);
                Timings::of(rows, &slower, confidence)
            }
        };
        if in_failures.is_some() && in_all_failures.is_none() {
            let (_, worse) = part(in_failures);
            failures.failure_rate = worse.failure_rate;
            failures.calm_calls = worse.calm_calls;
        }

        let load = load::effect(requests, whole);
        let flaw = match whole.pattern {
            _ if times == Timestamps::OfLastCalls => Some(Flaw::LastCallsOnly),
            Some(Pattern::Clustered) if whole.pace.is_none() => Some(Flaw::NoTimes),
            _ => load.map(|_| Flaw::FollowsLoad),
        };
        let pace = failures
            .pace
            .filter(|_| failures.outages.is_none() && timings.spells.is_none());
        Self {
            hidden_outages: pace.and_then(|pace| spells::longest_hidden(rows, pace)),
            failures,
            timings,
            changes: [in_failures, in_latency].into_iter().flatten().collect(),
            load,
            flaw,
        }
    }

    fn of_list(incidents: &[LoggedIncident], whole: &Fit, confidence: f64) -> Self {
        let known = whole.outages.as_ref().zip(whole.period);
        let change = known.and_then(|(outages, period)| drift::of_incidents(outages, period));

        let worse = change.zip(whole.period).map(|(change, (first, last))| {
            let middle = first.midpoint(last);
            let (early, late) =
                incidents.split_at(incidents.partition_point(|own| own.start < middle));
            let ends = early.iter().map(|own| own.end);
            match change.worse() {
                Half::First => {
                    of_incidents(early, (first, ends.fold(middle, i64::max)), confidence)
                }
                Half::Second => of_incidents(late, (middle, last), confidence),
            }
        });
        Self {
            failures: worse.unwrap_or_else(|| whole.clone()),
            timings: Timings::default(),
            hidden_outages: None,
            changes: Vec::from_iter(change),
            load: None,
            flaw: None,
        }
    }
}
