//! A log or an incident list as a record to run trials against.

use super::fit::{self, ENOUGH_TO_TELL, Fit, Timings};
use super::records::{Log, LoggedIncident, LoggedRequest, Records, Timestamps};
use super::timeline::{Pace, among, merged, seconds, ticks};
use crate::error::{Error, Result, bail};
use crate::model::history::History;
use crate::model::recording::{RecordedLatency, Recording};
use crate::model::service::SlowCalls;
use crate::model::units::Share;
use crate::text;
use std::sync::Arc;

/// No interval is used, but a fit needs one.
const CONFIDENCE: f64 = 0.95;

pub fn of(log: Log) -> Result<Recording> {
    match (log.rows, log.times) {
        (Records::Incidents(incidents), _) => of_incidents(&incidents),
        (Records::Requests(mut requests), Timestamps::OfCalls) => {
            requests.retain(|request| !request.fate.is_other());
            of_requests(&requests, log.latency_fault)
        }
        (Records::Requests(_), Timestamps::None) => bail!(
            InvalidFile,
            "the log has no times, so it records no timeline; name their column `time`, or use \
             `retrylab fit`"
        ),
        (Records::Requests(_), Timestamps::OfLastCalls) => bail!(
            InvalidFile,
            "its attempt numbers show that it holds only each request's last call, which hides \
             most failures; log every call"
        ),
    }
}

fn of_incidents(incidents: &[LoggedIncident]) -> Result<Recording> {
    let windows @ [(first, _), .., (_, last)] =
        &merged(incidents.iter().map(LoggedIncident::window))[..]
    else {
        bail!(
            InvalidFile,
            "with {} and no time between, the list does not show the service up; give a longer one",
            text::counted(incidents.len() as u64, "incident")
        )
    };

    let outages = windows
        .iter()
        .map(|(start, end)| (seconds(start - first), seconds(end - first)));
    Ok(Recording {
        outages: Arc::new(History::new(outages, seconds(last - first))),
        lone_failure_rate: Share::NONE,
        latency: Ok(None),
    })
}

fn of_requests(requests: &[LoggedRequest], latency_fault: Option<Error>) -> Result<Recording> {
    let Some(pace) = Pace::of(requests) else {
        bail!(
            InvalidFile,
            "the log needs successes or failures at two different times, at least, to record a \
             timeline"
        );
    };
    let fit = fit::of_requests(requests, Timestamps::OfCalls, CONFIDENCE);

    // A failure that holds until the next request would be an outage to a quicker retry. So those
    // that are shown to come singly are drawn afresh for each call.
    let windows = fit.outages.as_ref().map_or(&[][..], |own| &own.found);
    let placed = among(requests, windows);
    let is_lone = |&(own, is_inside): &(&LoggedRequest, bool)| own.fate.is_failure() && !is_inside;
    let successes = fit.counts.map_or(0, |counts| counts.successes);
    let mut lone = placed.clone().filter(is_lone).count() as u64;
    if lone.min(successes) < ENOUGH_TO_TELL {
        lone = 0;
    }

    let is_down = placed.map(|(own, is_inside)| own.fate.is_failure() && (is_inside || lone == 0));
    Ok(Recording {
        outages: Arc::new(timeline(requests, pace, is_down)),
        lone_failure_rate: Share::of(lone, (lone + successes).max(1)),
        latency: latency_fault.map_or_else(|| Ok(latency(requests, &fit, pace)), Err),
    })
}

fn latency(requests: &[LoggedRequest], fit: &Fit, pace: Pace) -> Option<RecordedLatency> {
    let timings = Timings::of(requests, fit, CONFIDENCE);
    let slow_calls = timings.all_slow(requests).map(|(latency, windows)| {
        let is_slow = among(requests, &windows).map(|(_, is_inside)| is_inside);
        SlowCalls {
            latency: latency.shape(),
            spells: Some(Arc::new(timeline(requests, pace, is_slow))),
        }
    });
    Some(RecordedLatency {
        usual: timings.usual?.shape(),
        slow_calls,
        of_failures: timings.of_failures.map(|seen| seen.shape()),
    })
}

/// The stretches of marked requests. Each request's mark holds until the next. Silences are cut
/// out: filling them either way would invent data.
fn timeline(
    requests: &[LoggedRequest],
    pace: Pace,
    mut marks: impl Iterator<Item = bool>,
) -> History {
    let mut stretches = Vec::new();
    let mut marked_since = None;
    let mut now = 0_i64;
    let mut passed = 0;

    for tick in ticks(requests) {
        for (place, is_marked) in (0..tick.len()).zip(&mut marks) {
            // Requests under one timestamp share its tick evenly.
            let time = seconds(now) + seconds(pace.tick) * place as f64 / tick.len() as f64;
            if is_marked {
                marked_since.get_or_insert(time);
            } else if let Some(start) = marked_since.take() {
                stretches.push((start, time));
            }
        }

        passed += tick.len();
        let gap = match requests.get(passed).map(|next| next.time - tick[0].time) {
            Some(gap) if gap <= pace.longest_gap => gap,
            _ => pace.median_gap,
        };
        now = now.saturating_add(gap);
    }

    stretches.extend(marked_since.map(|start| (start, seconds(now))));
    History::new(stretches, seconds(now))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logs::cells::clock::SECOND;
    use crate::logs::cells::status::Fate;

    fn history(calls: impl IntoIterator<Item = (i64, bool)>) -> History {
        let request = |(second, fails): (i64, bool)| {
            let fate = if fails { Fate::NoStatus } else { Fate::Success };
            LoggedRequest {
                time: second * SECOND,
                latency: f64::NAN,
                place: 0,
                group: 0,
                fate,
                attempt: 1,
            }
        };
        let requests: Vec<_> = calls.into_iter().map(request).collect();
        let marked = requests.iter().map(|own| own.fate.is_failure());
        timeline(&requests, Pace::of(&requests).unwrap(), marked)
    }

    #[test]
    fn a_fate_holds_until_the_next_request() {
        let got = history([(10, false), (12, true), (14, true), (17, false), (19, true)]);
        assert_eq!(got, History::new([(2.0, 7.0), (9.0, 11.0)], 11.0));
    }

    #[test]
    fn requests_under_one_timestamp_share_its_tick() {
        let got = history([
            (0, false),
            (1, false),
            (1, true),
            (1, false),
            (1, false),
            (2, false),
        ]);
        assert_eq!(got, History::new([(1.25, 1.5)], 3.0));
    }

    #[test]
    fn a_failure_before_a_silence_is_no_long_outage() {
        let day = |start: i64| (0..100).map(move |second| (start + second, second == 99));
        assert_eq!(
            history(day(0).chain(day(86_400))),
            History::new([(99.0, 100.0), (199.0, 200.0)], 200.0)
        );
    }

    #[test]
    fn pauses_between_rounds_of_probes_keep_their_length() {
        let calls = (0..20).flat_map(|round| {
            (0..5).map(move |second| (60 * round + second, round == 3 || round == 4))
        });
        assert_eq!(history(calls), History::new([(180.0, 300.0)], 1145.0));
    }
}
