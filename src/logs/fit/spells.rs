//! The stretches of a log in which requests fail more often than at other times.

use super::clusters::{self, Clusters, Scales};
use super::fitted::{FittedOutages, OutageSample};
use super::lengths::{lengths, rounded, unusual_p99};
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::{Pace, seconds, ticks};
use crate::stats::estimate::{IntervalEstimate, relative_variance};
use crate::stats::two_state::CallSequence;
use std::ops::Range;

/// Calls under one timestamp, from which on its mixture of up and down would blur the rates of
/// both.
const CROWDED: usize = 5;
/// With fewer requests to each silence, silences are the rhythm of the log and not breaks in it.
const BETWEEN_BREAKS: usize = 100;

pub struct Spells {
    pub outages: FittedOutages,
    /// The failure rate between them, and the independent calls that it is as good as.
    pub calm_rate: IntervalEstimate,
    pub calm_calls: f64,
}

/// `None` if failures look independent.
pub fn find(requests: &[LoggedRequest], pace: Pace, confidence: f64) -> Option<Spells> {
    let span = requests[requests.len() - 1].time - requests[0].time;
    let scales = Scales {
        usual_gap: seconds(pace.median_gap),
        span: seconds(span),
    };
    let mut sequence = sequence_of(ticks(requests), &[]);
    let mut clusters = clusters::find(&sequence, scales)?;

    let stretches = in_requests(sequence.down_stretches(&clusters.chain()), requests);
    let found: Vec<_> = stretches
        .iter()
        .map(|own| window(own, requests, pace))
        .collect();
    let (cut_off, breaks) = cuts(&stretches, requests, pace);
    if !breaks.is_empty() {
        sequence = sequence_of(ticks(requests), &breaks);
        clusters = Clusters::near(&clusters.chain(), &sequence, scales);
    }

    let mut lengths = lengths(&found);
    let count = lengths.len() as f64;
    let spread = relative_variance(&lengths);
    let (share, length) = clusters.share_and_length(spread, confidence);
    let [outages, timed] = clusters.outages_known();
    let share = shortened(share);
    let mut length = shortened(length);

    // Missing the shortest outages makes the rest look alike, so only a wide spread counts. It must
    // not come from a few that stand out among many that do not.
    let is_most_seen = 2.0 * count >= scales.span * share.value / length.value;

    // The chain expects as many brief, unseen outages as exponential lengths have. A long tail may
    // come without them. Lengths that happen to lack their tail look neither long nor widely
    // spread, so only a spread that is two standard errors below 1 rules a tail out.
    if spread + 4.0 / count.sqrt() > 1.0 && is_most_seen {
        let mean = lengths.iter().sum::<f64>() / count;
        let seen = IntervalEstimate::of_mean_length(mean, spread.max(1.0) / count, confidence);
        length.high = length.high.max(seen.high);
    }
    let length_p99 =
        unusual_p99(&mut lengths, length.value).filter(|_| spread > 1.0 && is_most_seen);

    // The rates come from the ticks that lie wholly in one state.
    let blurred = blurred_ticks(&stretches, requests);
    let clear_ticks = ticks(requests).filter(|tick| blurred.binary_search(&tick[0].time).is_err());
    if !blurred.is_empty() {
        sequence = sequence_of(clear_ticks.clone(), &breaks);
        clusters = Clusters::near(&clusters.chain(), &sequence, scales);
    }
    let mut up_rate = shortened(clusters.failure_rate(0, &sequence, confidence));
    let mut down_rate = shortened(clusters.failure_rate(1, &sequence, confidence));
    let [surplus, shortfall] = brief_changes(clear_ticks, [up_rate.value, down_rate.value]);
    up_rate.low = (up_rate.low - surplus).max(0.0);
    down_rate.high = (down_rate.high + shortfall).min(1.0);

    let calls = sequence.calls() as f64;
    let outages = FittedOutages {
        share,
        length,
        length_p99,
        failure_rate: Some(down_rate),
        found,
        cut_off,
        sample: OutageSample {
            outages,
            timed,
            calls: Some(clusters.calls_known(1).min(calls * share.value)),
            surely_found: clusters.surely_found(calls),
        },
    };
    Some(Spells {
        outages,
        calm_rate: up_rate,
        calm_calls: clusters.calls_known(0).min(calls * (1.0 - share.value)),
    })
}

/// The longest mean length of outages that could have caused all the failures and yet look like
/// none.
pub fn longest_hidden(requests: &[LoggedRequest], pace: Pace) -> Option<f64> {
    clusters::longest_hidden(&sequence_of(ticks(requests), &[]), seconds(pace.median_gap))
}

fn shortened(estimate: IntervalEstimate) -> IntervalEstimate {
    IntervalEstimate {
        value: rounded(estimate.value).max(estimate.low).min(estimate.high),
        ..estimate
    }
}

/// A silence beside an outage. It is taken out, since a chain would stretch the outage far into it.
struct LogBreak {
    /// The time at which the log goes on.
    end: i64,
    /// The nanoseconds to take out before then.
    excess: i64,
}

/// How many outages reach an end of the log or a break in it, and those breaks.
fn cuts(
    stretches: &[Range<usize>],
    requests: &[LoggedRequest],
    pace: Pace,
) -> (usize, Vec<LogBreak>) {
    let gap = |pair: &[LoggedRequest]| pair[1].time - pair[0].time;
    let is_silence = |pair: &&[LoggedRequest]| gap(pair) > pace.longest_gap;
    let silences = requests.windows(2).filter(is_silence).count();
    let are_breaks = silences * BETWEEN_BREAKS <= requests.len();

    // From the last success or failure before a place to the next. `None` at an end of the log.
    let across = |place: usize| {
        let is_judged = |request: &LoggedRequest| !request.fate.is_other();
        let before = requests[..place].iter().rposition(is_judged)?;
        let after = place + requests[place..].iter().position(is_judged)?;
        Some(&requests[before..=after])
    };

    let mut cut_off = 0;
    let mut breaks = Vec::new();
    for stretch in stretches {
        let edges = [across(stretch.start), across(stretch.end)];
        let earlier_breaks = breaks.len();
        if are_breaks {
            let pairs = edges.iter().flatten().flat_map(|edge| edge.windows(2));
            breaks.extend(pairs.filter(is_silence).map(|pair| LogBreak {
                end: pair[1].time,
                excess: gap(pair) - pace.median_gap,
            }));
        }
        if edges.contains(&None) || breaks.len() > earlier_breaks {
            cut_off += 1;
        }
    }
    (cut_off, breaks)
}

/// The successes and failures together.
fn count_judged(tick: &[LoggedRequest]) -> usize {
    tick.iter().filter(|own| !own.fate.is_other()).count()
}

fn count_failures(tick: &[LoggedRequest]) -> usize {
    tick.iter().filter(|own| own.fate.is_failure()).count()
}

/// A crowded tick whose failures lie clearly between the two rates may hold a change of state too
/// brief to be found. Returns how far such ticks have raised the rate when up, and lowered it when
/// down.
fn brief_changes<'a>(
    ticks: impl Iterator<Item = &'a [LoggedRequest]>,
    rates: [f64; 2],
) -> [f64; 2] {
    let mut pulls = [0.0; 2];
    let mut totals = [1.0; 2];
    for tick in ticks.filter(|tick| tick.len() >= CROWDED) {
        let calls = count_judged(tick) as f64;
        let failures = count_failures(tick) as f64;
        let distances = [failures - calls * rates[0], calls * rates[1] - failures];
        let is_clear = |state: usize| {
            distances[state] > 3.0 * (calls * rates[state] * (1.0 - rates[state])).sqrt()
        };
        let nearer = usize::from(distances[1] < distances[0]);
        if is_clear(0) && is_clear(1) {
            pulls[nearer] += distances[nearer];
        }
        totals[nearer] += calls;
    }

    [0, 1].map(|state| pulls[state] / totals[state])
}

/// The order of rows under one timestamp may come from a sort or a merge, so their failures are
/// spread evenly.
fn sequence_of<'a>(
    ticks: impl Iterator<Item = &'a [LoggedRequest]>,
    breaks: &[LogBreak],
) -> CallSequence {
    let mut breaks = breaks.iter().peekable();
    let mut taken_out = 0;
    CallSequence::new(ticks.flat_map(|tick| {
        while let Some(passed) = breaks.next_if(|next| next.end <= tick[0].time) {
            taken_out += passed.excess;
        }
        let time = tick[0].time - taken_out;

        // As in Bresenham's line: each call owes a share of a failure, and fails once that adds up
        // to a whole one.
        let calls = count_judged(tick);
        let failures = count_failures(tick);
        let mut owed = 0;
        (0..calls).map(move |_| {
            owed += failures;
            let failed = owed >= calls;
            if failed {
                owed -= calls;
            }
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

/// The crowded timestamps on either side of each outage's start and end, in order. None, if no
/// outage would be left.
fn blurred_ticks(stretches: &[Range<usize>], requests: &[LoggedRequest]) -> Vec<i64> {
    let is_crowded = |&time: &i64| {
        let first = requests.partition_point(|request| request.time < time);
        requests
            .get(first + CROWDED - 1)
            .is_some_and(|request| request.time == time)
    };
    let has_inner_tick = |own: &Range<usize>| ticks(&requests[own.clone()]).nth(2).is_some();
    if !stretches.iter().any(has_inner_tick) {
        return Vec::new();
    }

    // Before the first request the place wraps, and so names none.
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
    let margin = |gap: Option<i64>| match gap {
        None => 0,
        Some(gap) if gap > pace.longest_gap => pace.median_gap / 2,
        Some(gap) => gap / 2,
    };

    let first = requests[stretch.start].time;
    let last = requests[stretch.end - 1].time;
    let gap_before = requests[..stretch.start]
        .last()
        .map(|previous| first - previous.time);
    let gap_after = requests.get(stretch.end).map(|next| next.time - last);
    (first - margin(gap_before), last + margin(gap_after))
}
