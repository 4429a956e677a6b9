//! What a plain fit of a request log cannot see in it, or sees too kindly.

use super::fitted::{Fit, FittedOutages};
use super::requests::of_requests;
use super::spells;
use crate::logs::records::{LoggedRequest, NO_ATTEMPT, Timestamps};
use crate::logs::timeline::{among, seconds, ticks};
use crate::stats::across::Estimate;
use crate::stats::estimate::IntervalEstimate;

/// From so many calls to a timestamp on, a short outage can hide among them.
const CROWDED: f64 = 1.5;
/// The calls before an outage that tell the traffic which it meets.
const CALLS_BEFORE: usize = 100;

fn is_crowded(requests: &[LoggedRequest]) -> bool {
    requests.len() as f64 >= CROWDED * ticks(requests).count() as f64
}

/// For a log without outages: the longest mean length in seconds of any that could have caused its
/// failures.
pub fn longest_outages(requests: &[LoggedRequest], fit: &Fit) -> Option<f64> {
    let between_ticks = spells::longest_hidden(requests, fit.pace?);
    let within_ticks = is_crowded(requests).then(|| longest_within_ticks(requests, fit));
    between_ticks
        .into_iter()
        .chain(within_ticks.flatten())
        .reduce(f64::max)
}

/// Outages that each take n calls on average make the failures under a timestamp vary 1 + 2n times
/// as much as single ones do.
fn longest_within_ticks(requests: &[LoggedRequest], fit: &Fit) -> Option<f64> {
    let rate = fit.failure_rate?.value;
    let dispersions = ticks(requests).filter_map(|tick| {
        let calls = tick.iter().filter(|own| !own.fate.is_other()).count() as f64;
        let failures = tick.iter().filter(|own| own.fate.is_failure()).count() as f64;
        let excess = failures - calls * rate;
        (calls > 0.0).then_some((excess * excess, calls * rate * (1.0 - rate)))
    });
    let dispersions: Vec<_> = dispersions.collect();
    let (_, most) = Estimate::ratio(dispersions.iter().copied())?.interval(0.9)?;

    let tick = fit.usual_gap()?;
    let mean_gap = tick * dispersions.len() as f64 / requests.len() as f64;
    Some(((most - 1.0) / 2.0 * mean_gap).min(tick)).filter(|&length| length > 0.0)
}

/// Whether outages that seem to let calls through may let none: more calls failed in a row than
/// their rate allows, or they are too short for the timestamps to tell.
pub fn may_have_total_outages(requests: &[LoggedRequest], fit: &Fit) -> bool {
    let may_have = |outages: &FittedOutages| {
        let rate = outages.failure_rate?;
        let run = fit.counts?.longest_run as f64;
        let has_long_run = libm::pow(rate.high, run) * outages.sample.calls? < 0.01;
        let is_blurred = outages.length.value < 10.0 * fit.usual_gap()? && is_crowded(requests);
        Some(rate.value < 1.0 && (has_long_run || is_blurred))
    };
    fit.outages.as_ref().and_then(may_have) == Some(true)
}

/// Whether late attempts fail far more often than first ones, outside the outages that those meet.
pub fn retries_keep_failing(requests: &[LoggedRequest], confidence: f64) -> bool {
    const FEWEST_CALLS: u64 = 10;

    let Some(first) = requests.iter().map(|own| own.attempt).min() else {
        return false;
    };
    let is_retry = |own: &LoggedRequest| own.attempt != first && own.attempt != NO_ATTEMPT;
    if !requests.iter().any(is_retry) {
        return false;
    }
    let first_calls = Vec::from_iter(requests.iter().copied().filter(|own| !is_retry(own)));
    let fit = of_requests(&first_calls, Timestamps::OfCalls, confidence);

    let mut calls = [0; NO_ATTEMPT as usize + 1];
    let mut failures = calls;
    let windows = fit.outages.as_ref().map_or(&[][..], |own| &own.found);
    for (own, _) in among(requests, windows).filter(|(own, inside)| !inside && !own.fate.is_other())
    {
        calls[usize::from(own.attempt)] += 1;
        failures[usize::from(own.attempt)] += u64::from(own.fate.is_failure());
    }

    // Outages too short to be found fail some retries too.
    let least = if windows.is_empty() { 0.0 } else { 0.5 };
    let expected = fit
        .failure_rate
        .map_or(1.0, |rate| (3.0 * rate.high).min(rate.high.sqrt()));
    (usize::from(first) + 1..usize::from(NO_ATTEMPT))
        .filter(|&number| calls[number] >= FEWEST_CALLS)
        .any(|number| {
            IntervalEstimate::of_count(failures[number], calls[number], 0.999).low
                > expected.max(least)
        })
}

/// How many times the usual traffic the outages meet, if that is clearly more. It is taken just
/// before each, as clients send more while they fail.
pub fn traffic_in_outages(requests: &[LoggedRequest], fit: &Fit) -> Option<f64> {
    let outages = fit.outages.as_ref()?;
    let calm = Vec::from_iter(
        among(requests, &outages.found).filter_map(|(own, inside)| (!inside).then_some(own.time)),
    );
    let usual = calm.len() as f64 / (seconds(fit.pace?.covered) * (1.0 - outages.share.value));

    let times_usual = |&(start, _): &(i64, i64)| {
        let before = calm.partition_point(|&time| time < start);
        let first = calm[before.checked_sub(CALLS_BEFORE)?];
        Some((CALLS_BEFORE - 1) as f64 / seconds(start - first) / usual)
    };
    let ratios: Vec<_> = outages.found.iter().filter_map(times_usual).collect();
    let mean = Estimate::mean(ratios.into_iter())?;
    (mean.interval(0.95)?.0 > 1.15).then_some(mean.value)
}
