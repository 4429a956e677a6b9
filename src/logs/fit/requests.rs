//! The service behind a request log.

use super::clusters::{self, Clusters, Scales};
use super::fitted::{FateCounts, Fit, FittedOutages, Pattern};
use super::lengths::{lengths, rounded, unusual_p99};
use crate::logs::cells::clock::SECOND;
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::{Pace, seconds, ticks};
use crate::stats::estimate::{IntervalEstimate, relative_variance};
use crate::stats::two_state::CallSequence;
use std::ops::Range;

/// Calls under one timestamp, from which on its mixture of up and down would blur the rates of both.
const CROWDED: usize = 5;
/// With fewer requests to each silence, silences are the rhythm of the log and not breaks in it.
const BETWEEN_BREAKS: usize = 100;

/// From at least one request, in order of time.
pub fn of_requests(requests: &[LoggedRequest], has_times: bool, confidence: f64) -> Fit {
    let (counts, pace) = (FateCounts::of(requests), Pace::of(requests));
    let mut fit = Fit {
        counts: Some(counts),
        period: has_times.then(|| (requests[0].time, requests[requests.len() - 1].time)),
        usual_gap: pace.map(|pace| seconds(pace.median_gap)),
        pattern: Some(counts.plain_pattern()),
        failure_rate: (counts.judged() > 0)
            .then(|| IntervalEstimate::of_count(counts.failures(), counts.judged(), confidence)),
        ..Fit::default()
    };
    add_latency(&mut fit, requests, confidence);
    match pace {
        Some(pace) => add_outages(&mut fit, requests, pace, confidence),
        None => add_clusters_in_file_order(&mut fit, requests, confidence),
    }
    fit
}

fn add_latency(fit: &mut Fit, requests: &[LoggedRequest], confidence: f64) {
    let mut buffer = Vec::new();
    let mut quantiles = |is_wanted: fn(Fate) -> bool, shares: &[f64]| {
        let wanted = requests
            .iter()
            .filter(|request| is_wanted(request.fate) && !request.latency.is_nan());
        buffer.clear();
        buffer.extend(wanted.map(|request| request.latency));
        let shares = if buffer.is_empty() { &[] } else { shares };
        shares
            .iter()
            .map(|&share| IntervalEstimate::of_quantile(&mut buffer, share, confidence))
            .collect::<Vec<_>>()
    };
    fit.median_latency_of_all = quantiles(|_| true, &[0.5]).pop().map(|median| median.value);
    fit.median_latency_of_failures = quantiles(Fate::is_failure, &[0.5])
        .pop()
        .map(|median| median.value);
    fit.latency = quantiles(|fate| fate == Fate::Success, &[0.5, 0.99])
        .try_into()
        .ok();
}

/// Without times, clusters have no length in seconds, but they still make the rate less certain.
fn add_clusters_in_file_order(fit: &mut Fit, requests: &[LoggedRequest], confidence: f64) {
    let judged = requests.iter().filter(|request| !request.fate.is_other());
    let trace = CallSequence::new(
        (0..)
            .zip(judged)
            .map(|(place, request)| (place * SECOND, request.fate.is_failure())),
    );
    let calls = trace.calls() as f64;
    if let Some(clusters) = clusters::find(
        &trace,
        Scales {
            usual_gap: 1.0,
            span: calls,
        },
    ) {
        let rate = trace.failures() as f64 / calls;
        fit.pattern = Some(Pattern::Clustered);
        fit.failure_rate = Some(IntervalEstimate::of_share(
            rate,
            calls / clusters.variance_factor(),
            confidence,
        ));
    }
}

fn add_outages(fit: &mut Fit, requests: &[LoggedRequest], pace: Pace, confidence: f64) {
    let span = requests[requests.len() - 1].time - requests[0].time;
    let scales = Scales {
        usual_gap: seconds(pace.median_gap),
        span: seconds(span),
    };
    let mut trace = trace_of(ticks(requests), &[]);
    let Some(mut clusters) = clusters::find(&trace, scales) else {
        return;
    };
    let stretches = in_requests(trace.down_stretches(&clusters.chain()), requests);
    let found: Vec<_> = stretches
        .iter()
        .map(|stretch| window(stretch, requests, pace))
        .collect();
    let (cut_off, breaks) = cuts(&stretches, requests, pace);
    if !breaks.is_empty() {
        trace = trace_of(ticks(requests), &breaks);
        clusters = Clusters::near(&clusters.chain(), &trace, scales);
    }
    let mut lengths = lengths(&found);
    let spread = relative_variance(&lengths);
    let (share, mut length) = <[_; 2]>::from(clusters.share_and_length(spread, confidence))
        .map(shortened)
        .into();
    // Missing the shortest outages makes the rest look alike, so only a wide spread counts. It must not come from
    // a few that stand out among many that do not.
    let is_most_seen = 2.0 * lengths.len() as f64 >= scales.span * share.value / length.value;
    // The chain expects as many brief, unseen outages as exponential lengths have. A long tail may come without them.
    // Lengths that happen to lack their tail look neither long nor widely spread, so only a spread that is two
    // standard errors below 1 rules a tail out.
    let count = lengths.len() as f64;
    if spread + 4.0 / count.sqrt() > 1.0 && is_most_seen {
        let seen = IntervalEstimate::of_mean_length(
            lengths.iter().sum::<f64>() / count,
            spread.max(1.0) / count,
            confidence,
        );
        length.high = length.high.max(seen.high);
    }
    let length_p99 =
        unusual_p99(&mut lengths, length.value).filter(|_| spread > 1.0 && is_most_seen);
    let blurred = blurred_ticks(&stretches, requests);
    if !blurred.is_empty() {
        trace = trace_of(
            ticks(requests).filter(|tick| blurred.binary_search(&tick[0].time).is_err()),
            &breaks,
        );
        clusters = Clusters::near(&clusters.chain(), &trace, scales);
    }
    let [mut up_rate, mut down_rate] =
        [0, 1].map(|state| shortened(clusters.failure_rate(state, &trace, confidence)));
    let kept = ticks(requests).filter(|tick| blurred.binary_search(&tick[0].time).is_err());
    let [surplus, shortfall] = brief_changes(kept, [up_rate.value, down_rate.value]);
    up_rate.low = (up_rate.low - surplus).max(0.0);
    down_rate.high = (down_rate.high + shortfall).min(1.0);
    fit.pattern = Some(Pattern::Clustered);
    fit.failure_rate = Some(up_rate);
    fit.outages = Some(FittedOutages {
        share,
        length,
        length_p99,
        failure_rate: Some(down_rate),
        found,
        cut_off,
    });
}

fn shortened(estimate: IntervalEstimate) -> IntervalEstimate {
    IntervalEstimate {
        value: rounded(estimate.value).max(estimate.low).min(estimate.high),
        ..estimate
    }
}

/// How many outages reach an end of the log or a break in it. And those breaks, each as the time at which the log
/// goes on and the nanoseconds to take out before it, since a chain would stretch the outage far into the break.
fn cuts(
    stretches: &[Range<usize>],
    requests: &[LoggedRequest],
    pace: Pace,
) -> (usize, Vec<(i64, i64)>) {
    let silences = requests
        .windows(2)
        .filter(|pair| pair[1].time - pair[0].time > pace.longest_gap)
        .count();
    let is_judged = |request: &LoggedRequest| !request.fate.is_other();
    let (mut cut_off, mut breaks) = (0, Vec::new());
    for stretch in stretches {
        let edges = [stretch.start, stretch.end].map(|place| {
            let before = requests[..place].iter().rposition(is_judged)?;
            let after = place + requests[place..].iter().position(is_judged)?;
            let gaps = requests[before..=after]
                .windows(2)
                .map(|pair| (pair[1].time, pair[1].time - pair[0].time));
            let is_break = |&(_, gap): &(i64, i64)| {
                gap > pace.longest_gap && silences * BETWEEN_BREAKS <= requests.len()
            };
            Some(
                gaps.filter(is_break)
                    .map(|(time, gap)| (time, gap - pace.median_gap))
                    .collect::<Vec<_>>(),
            )
        });
        cut_off += usize::from(
            edges
                .iter()
                .any(|edge| edge.as_ref().is_none_or(|breaks| !breaks.is_empty())),
        );
        breaks.extend(edges.into_iter().flatten().flatten());
    }
    (cut_off, breaks)
}

/// A crowded tick whose failures lie clearly between the two rates may hold a change of state too brief to be found.
/// Returns how far such ticks have raised the rate when up, and lowered it when down.
fn brief_changes<'a>(
    ticks: impl Iterator<Item = &'a [LoggedRequest]>,
    rates: [f64; 2],
) -> [f64; 2] {
    let (mut pulls, mut totals) = ([0.0; 2], [1.0; 2]);
    for tick in ticks.filter(|tick| tick.len() >= CROWDED) {
        let calls = tick
            .iter()
            .filter(|request| !request.fate.is_other())
            .count() as f64;
        let failures = tick
            .iter()
            .filter(|request| request.fate.is_failure())
            .count() as f64;
        let distances = [failures - calls * rates[0], calls * rates[1] - failures];
        let is_clear = |state: usize| {
            distances[state] > 3.0 * (calls * rates[state] * (1.0 - rates[state])).sqrt()
        };
        let nearer = usize::from(distances[1] < distances[0]);
        pulls[nearer] += if is_clear(0) && is_clear(1) {
            distances[nearer]
        } else {
            0.0
        };
        totals[nearer] += calls;
    }
    [0, 1].map(|state| pulls[state] / totals[state])
}

/// The order of rows under one timestamp may come from a sort or a merge, so their failures are spread evenly.
fn trace_of<'a>(
    ticks: impl Iterator<Item = &'a [LoggedRequest]>,
    breaks: &[(i64, i64)],
) -> CallSequence {
    let (mut breaks, mut taken_out) = (breaks.iter().peekable(), 0);
    CallSequence::new(ticks.flat_map(|tick| {
        while let Some((_, length)) = breaks.next_if(|(end, _)| *end <= tick[0].time) {
            taken_out += length;
        }
        let time = tick[0].time - taken_out;
        let calls = tick
            .iter()
            .filter(|request| !request.fate.is_other())
            .count();
        let failures = tick
            .iter()
            .filter(|request| request.fate.is_failure())
            .count();
        let mut owed = 0;
        (0..calls).map(move |_| {
            owed += failures;
            let failed = owed >= calls;
            owed -= if failed { calls } else { 0 };
            (time, failed)
        })
    }))
}

/// From places among the successes and failures to places among all requests.
fn in_requests(stretches: Vec<Range<usize>>, requests: &[LoggedRequest]) -> Vec<Range<usize>> {
    let mut places = (0..requests.len())
        .filter(|&place| !requests[place].fate.is_other())
        .enumerate()
        .peekable();
    let mut place_of = |call: usize| {
        while places.next_if(|&(own, _)| own < call).is_some() {}
        places.peek().map_or(0, |&(_, place)| place)
    };
    stretches
        .into_iter()
        .map(|calls| place_of(calls.start)..place_of(calls.end - 1) + 1)
        .collect()
}

/// The crowded timestamps on either side of each outage's start and end, in order. None, if no outage would be left.
fn blurred_ticks(stretches: &[Range<usize>], requests: &[LoggedRequest]) -> Vec<i64> {
    let is_crowded = |&time: &i64| {
        let first = requests.partition_point(|request| request.time < time);
        requests
            .get(first + CROWDED - 1)
            .is_some_and(|request| request.time == time)
    };
    if !stretches
        .iter()
        .any(|stretch| ticks(&requests[stretch.clone()]).nth(2).is_some())
    {
        return Vec::new();
    }
    let edges = stretches
        .iter()
        .flat_map(|own| [own.start.wrapping_sub(1), own.start, own.end - 1, own.end]);
    let mut times: Vec<_> = edges
        .filter_map(|place| Some(requests.get(place)?.time))
        .filter(is_crowded)
        .collect();
    times.sort_unstable();
    times
}

/// An outage reaches halfway to the requests on either side, but not into a silence.
fn window(stretch: &Range<usize>, requests: &[LoggedRequest], pace: Pace) -> (i64, i64) {
    let (first, last) = (requests[stretch.start].time, requests[stretch.end - 1].time);
    let margin = |gap: Option<i64>| {
        gap.map_or(0, |gap| if gap > pace.longest_gap { pace.median_gap } else { gap } / 2)
    };
    let before = stretch
        .start
        .checked_sub(1)
        .map(|place| first - requests[place].time);
    (
        first - margin(before),
        last + margin(requests.get(stretch.end).map(|next| next.time - last)),
    )
}
