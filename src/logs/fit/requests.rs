//! The service behind a request log.

use super::clusters::{self, Scales};
use super::fitted::{FateCounts, Fit, Pattern};
use super::spells;
use crate::logs::cells::clock::SECOND;
use crate::logs::cells::status::Fate;
use crate::logs::records::{LoggedRequest, Timestamps};
use crate::logs::timeline::Pace;
use crate::stats::estimate::IntervalEstimate;
use crate::stats::two_state::CallSequence;

/// From at least one request, in order of time.
pub fn of_requests(requests: &[LoggedRequest], times: Timestamps, confidence: f64) -> Fit {
    let counts = FateCounts::of(requests);
    let period = (requests[0].time, requests[requests.len() - 1].time);
    let has_times = times == Timestamps::OfCalls || period.0 < period.1;
    let pace = Pace::of(requests).filter(|_| times == Timestamps::OfCalls);
    let mut fit = Fit {
        counts: Some(counts),
        period: has_times.then_some(period),
        pace,
        calm_calls: counts.judged() as f64,
        pattern: Some(counts.plain_pattern()),
        failure_rate: (counts.judged() > 0)
            .then(|| IntervalEstimate::of_count(counts.failures(), counts.judged(), confidence)),
        ..Fit::default()
    };

    add_latency(&mut fit, requests, confidence);
    let Some(pace) = pace else {
        add_clusters_in_file_order(&mut fit, requests, confidence);
        return fit;
    };
    if let Some(spells) = spells::find(requests, pace, confidence) {
        fit.pattern = Some(Pattern::Clustered);
        fit.failure_rate = Some(spells.calm_rate);
        fit.calm_calls = spells.calm_calls;
        fit.outages = Some(spells.outages);
    }
    fit
}

fn add_latency(fit: &mut Fit, requests: &[LoggedRequest], confidence: f64) {
    // One buffer serves all three, to save memory on a long log.
    let mut buffer = Vec::new();
    let gather = |buffer: &mut Vec<f64>, is_wanted: fn(Fate) -> bool| {
        let wanted = requests
            .iter()
            .filter(|own| is_wanted(own.fate) && !own.latency.is_nan());
        buffer.clear();
        buffer.extend(wanted.map(|request| request.latency));
    };
    let quantile = |values: &mut [f64], share| {
        (!values.is_empty()).then(|| IntervalEstimate::of_quantile(values, share, confidence))
    };

    gather(&mut buffer, |_| true);
    fit.median_latency_of_all = quantile(&mut buffer, 0.5).map(|median| median.value);

    gather(&mut buffer, Fate::is_failure);
    fit.median_latency_of_failures = quantile(&mut buffer, 0.5).map(|median| median.value);

    gather(&mut buffer, |fate| fate == Fate::Success);
    let median = quantile(&mut buffer, 0.5);
    let p99 = quantile(&mut buffer, 0.99);
    fit.latency = median.zip(p99).map(Into::into);
}

/// Without times, clusters have no length in seconds, but they still make the rate less certain.
fn add_clusters_in_file_order(fit: &mut Fit, requests: &[LoggedRequest], confidence: f64) {
    let judged = requests.iter().filter(|request| !request.fate.is_other());
    let failed = judged.map(|request| request.fate.is_failure());
    let one_a_second = (0..).map(|place| place * SECOND);
    let sequence = CallSequence::new(one_a_second.zip(failed));

    let calls = sequence.calls() as f64;
    let scales = Scales {
        usual_gap: 1.0,
        span: calls,
    };
    let Some(clusters) = clusters::find(&sequence, scales) else {
        return;
    };

    let rate = sequence.failures() as f64 / calls;
    let effective_calls = calls / clusters.variance_factor();
    fit.pattern = Some(Pattern::Clustered);
    fit.calm_calls = effective_calls;
    fit.failure_rate = Some(IntervalEstimate::of_share(
        rate,
        effective_calls,
        confidence,
    ));
}
