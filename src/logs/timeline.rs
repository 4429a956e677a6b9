//! A log or an incident list as the times at which the service was down.

use super::cells::clock::SECOND;
use super::records::{Log, LoggedIncident, LoggedRequest, Records};
use crate::error::{Result, bail};
use crate::model::history::History;
use crate::text;

/// Gaps up to this long are part of a log's rhythm if they recur, as between rounds of probes.
const LONGEST_PAUSE: i64 = 300 * SECOND;
const RECURRING: usize = 10;

pub fn seconds(nanoseconds: i64) -> f64 {
    nanoseconds as f64 / SECOND as f64
}

pub fn of(log: Log) -> Result<History> {
    match log.rows {
        Records::Requests(_) if !log.has_times => {
            bail!(
                InvalidFile,
                "the log has no times, so it records no timeline; name their column `time`, or \
                 use `retrylab fit`"
            )
        }
        Records::Requests(mut requests) => {
            requests.retain(|request| !request.fate.is_other());
            of_requests(&requests)
        }
        Records::Incidents(incidents) => match &merged(&incidents)[..] {
            windows @ [(first, _), .., (_, last)] => {
                let outages = windows
                    .iter()
                    .map(|(start, end)| (seconds(start - first), seconds(end - first)));
                Ok(History::new(outages, seconds(last - first)))
            }
            _ => bail!(
                InvalidFile,
                "with {} and no time between, the list does not show the service up; give a \
                 longer one",
                text::counted(incidents.len() as u64, "incident")
            ),
        },
    }
}

/// From incidents in order of their starts. Those that overlap or touch become one window.
pub fn merged(incidents: &[LoggedIncident]) -> Vec<(i64, i64)> {
    let mut windows: Vec<(i64, i64)> = Vec::new();
    for incident in incidents {
        match windows.last_mut() {
            Some((_, end)) if incident.start <= *end => *end = incident.end.max(*end),
            _ => windows.push((incident.start, incident.end)),
        }
    }
    windows
}

/// The requests that share each timestamp.
pub fn ticks(requests: &[LoggedRequest]) -> impl Iterator<Item = &[LoggedRequest]> + Clone {
    requests.chunk_by(|a, b| a.time == b.time)
}

/// The pace of a log, in nanoseconds.
#[derive(Debug, Clone, Copy)]
pub struct Pace {
    /// The least gap between two timestamps.
    pub tick: i64,
    pub median_gap: i64,
    /// A longer gap is a silence, of which the log says nothing.
    pub longest_gap: i64,
}

impl Pace {
    /// `None` without two different times.
    pub fn of(requests: &[LoggedRequest]) -> Option<Self> {
        let mut gaps: Vec<_> = requests
            .windows(2)
            .map(|pair| pair[1].time - pair[0].time)
            .filter(|&gap| gap > 0)
            .collect();
        let tick = *gaps.iter().min()?;

        let count = gaps.len();
        let mut nth_shortest = |rank| *gaps.select_nth_unstable(rank).1;
        let median_gap = nth_shortest((count - 1) / 2);
        let recurring = count.checked_sub(RECURRING).map_or(0, nth_shortest);

        let longest_pause = recurring.saturating_mul(2).min(LONGEST_PAUSE);
        let longest_gap = median_gap.saturating_mul(20).max(longest_pause);
        Some(Self {
            tick,
            median_gap,
            longest_gap,
        })
    }
}

/// Each request's fate holds until the next. Silences are cut out: filling them with either fate
/// would invent data.
fn of_requests(requests: &[LoggedRequest]) -> Result<History> {
    let Some(pace) = Pace::of(requests) else {
        bail!(
            InvalidFile,
            "the log needs successes or failures at two different times, at least, to record a \
             timeline"
        );
    };

    let mut outages = Vec::new();
    let mut down_since = None;
    let mut now = 0_i64;
    let mut passed = 0;

    for tick in ticks(requests) {
        for (place, request) in tick.iter().enumerate() {
            // Requests under one timestamp share its tick evenly.
            let time = seconds(now) + seconds(pace.tick) * place as f64 / tick.len() as f64;
            if request.fate.is_failure() {
                down_since.get_or_insert(time);
            } else if let Some(start) = down_since.take() {
                outages.push((start, time));
            }
        }

        passed += tick.len();
        let gap = match requests.get(passed).map(|next| next.time - tick[0].time) {
            Some(gap) if gap <= pace.longest_gap => gap,
            _ => pace.median_gap,
        };
        now = now.saturating_add(gap);
    }

    outages.extend(down_since.map(|start| (start, seconds(now))));
    Ok(History::new(outages, seconds(now)))
}

#[cfg(test)]
mod tests {
    use super::*;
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
            }
        };
        of_requests(&calls.into_iter().map(request).collect::<Vec<_>>()).unwrap()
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
