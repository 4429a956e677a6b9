//! The service to plan for. It is the whole log's, except where one half is worse.

use super::drift::{self, Aspect, Change, Half};
use super::fitted::{Fit, Pattern};
use super::hidden;
use super::incidents::of_incidents;
use super::lengths::rounded;
use super::limit::FittedLimit;
use super::load::{self, LoadEffect};
use super::requests::of_requests;
use super::slow::Timings;
use crate::logs::records::{Log, LoggedIncident, LoggedRequest, Records, Timestamps};
use crate::stats::{from_log_odds, log_odds};
use strum::{Display, EnumString, VariantNames};

const MOST_HALVINGS: usize = 3;

#[derive(Debug, Clone)]
pub struct Portrait {
    /// For its failure rate and outages.
    pub failures: Fit,
    pub timings: Timings,
    /// Without outages: the longest mean length in seconds of any that could be behind its failures.
    pub hidden_outages: Option<f64>,
    pub may_have_total_outages: bool,
    /// How many times the usual traffic its outages meet, where their share allows for that.
    pub traffic_in_outages: Option<f64>,
    pub changes: Vec<Change>,
    pub limit: Option<FittedLimit>,
    /// Of the failures that no limit accounts for.
    pub load: Option<LoadEffect>,
    pub flaw: Option<Flaw>,
}

/// Why a log cannot show that a retry helps.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Flaw {
    FollowsLoad,
    /// It meets its rate limit in bursts, which no steady rate stands for.
    BurstyTraffic,
    LastCallsOnly,
    /// Failures cluster, for nobody knows how long.
    NoTimes,
    /// The log's own retries fail far more often than its other calls.
    RetriesFail,
}

impl Portrait {
    pub fn of(log: &Log, whole: &Fit, limit: Option<FittedLimit>, confidence: f64) -> Self {
        let mut portrait = match &log.rows {
            Records::Requests(requests) => Self::of_log(requests, log.times, whole, confidence),
            Records::Incidents(incidents) => Self::of_list(incidents, whole, confidence),
        };

        portrait.limit = limit;
        if limit.is_some_and(|limit| limit.steady_traffic.is_none()) {
            portrait.flaw = Some(Flaw::BurstyTraffic);
        }
        portrait
    }

    fn of_log(requests: &[LoggedRequest], times: Timestamps, whole: &Fit, confidence: f64) -> Self {
        let [in_failures, in_latency] = drift::of_requests(requests, whole);
        // A steady trend goes on within the worse half, and then its worse half is taken in turn.
        let part = |mut change: Option<Change>, of_latency: bool| {
            let mut part = (requests, whole.clone());
            for _ in 0..MOST_HALVINGS {
                let Some(shown) = change else { break };
                let rows = shown.worse().of(part.0);
                part = (rows, of_requests(rows, times, confidence));
                change = drift::of_requests(rows, &part.1)[usize::from(of_latency)]
                    .filter(|next| next.aspect == shown.aspect && next.worse() == shown.worse());
            }
            part
        };

        let in_all_failures = in_failures.filter(|change| change.aspect == Aspect::Failures);
        let (rows, mut failures) = part(in_all_failures, false);
        let timings = match in_latency {
            None => Timings::of(rows, &failures, confidence),
            Some(_) => {
                let (rows, slower) = part(in_latency, true);
                Timings::of(rows, &slower, confidence)
            }
        };
        if in_failures.is_some() && in_all_failures.is_none() {
            let (_, worse) = part(in_failures, false);
            failures.failure_rate = worse.failure_rate;
            failures.calm_calls = worse.calm_calls;
        }

        let load = load::effect(requests, whole);
        let flaw = match whole.pattern {
            _ if times == Timestamps::OfLastCalls => Some(Flaw::LastCallsOnly),
            Some(Pattern::Clustered) if whole.pace.is_none() => Some(Flaw::NoTimes),
            _ if load.is_some() => Some(Flaw::FollowsLoad),
            _ => hidden::retries_keep_failing(requests, confidence).then_some(Flaw::RetriesFail),
        };
        let traffic_in_outages = hidden::traffic_in_outages(rows, &failures);
        if let Some((outages, times)) = failures.outages.as_mut().zip(traffic_in_outages) {
            outages.share.value = rounded(from_log_odds(
                log_odds(outages.share.value) + libm::log(times),
            ));
        }
        let has_no_spells = failures.outages.is_none() && timings.spells.is_none();
        Self {
            hidden_outages: has_no_spells
                .then(|| hidden::longest_outages(rows, &failures))
                .flatten(),
            may_have_total_outages: hidden::may_have_total_outages(rows, &failures),
            traffic_in_outages,
            failures,
            timings,
            changes: [in_failures, in_latency].into_iter().flatten().collect(),
            limit: None,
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
            may_have_total_outages: false,
            traffic_in_outages: None,
            changes: Vec::from_iter(change),
            limit: None,
            load: None,
            flaw: None,
        }
    }
}
