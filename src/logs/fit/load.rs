//! Whether failures follow the load, as they do at a rate limit.
//!
//! The reverse happens too: in an outage, clients retry and calls fail fast, so the load follows the
//! failures. But then successes are scarce. A limit shows in failures that begin after many calls
//! and many successes.

use super::fitted::Fit;
use crate::logs::cells::status::Fate;
use crate::logs::records::LoggedRequest;
use crate::logs::timeline::ticks;
use crate::stats::across::Estimate;
use rayon::prelude::*;

/// The lengths of "just before" that are tried, in mean gaps between calls.
const WINDOWS: [f64; 5] = [2.0, 8.0, 32.0, 128.0, 1024.0];
/// The effect must show across these parts of the log, so that one bad spell cannot pass for it.
const PARTS: usize = 20;
/// In standard errors. Chance gives it about once in 5,000 for each window.
const CONVINCING: f64 = 4.3;
/// A smaller ratio of the two failure rates is no reason to distrust a model.
const LEAST_RATIO: f64 = 1.5;

/// The shares of calls that fail after less load than usual, and after more.
#[derive(Debug, Clone, Copy)]
pub struct LoadEffect {
    pub quiet: f64,
    pub busy: f64,
}

/// Calls that follow a success, and the failures among them.
#[derive(Clone, Copy, Default)]
struct Onsets {
    calls: f64,
    failures: f64,
}

pub fn effect(requests: &[LoggedRequest], fit: &Fit) -> Option<LoadEffect> {
    let counts = fit
        .counts
        .filter(|counts| counts.runs >= PARTS as u64 / 2)?;
    let gap = fit.pace?.covered as f64 / requests.len() as f64;
    // Steady traffic above a limit has no busy moments. Its 429s follow the successes.
    let is_throttled = 2 * counts.throttled > counts.failures();

    let windows = WINDOWS.into_par_iter();
    let windows = windows.filter(|&gaps| gaps * PARTS as f64 <= requests.len() as f64);
    let effects = windows.filter_map(|gaps| {
        let window = (gaps * gap) as i64;
        let of_successes = effect_of(requests, window, |own| own.fate == Fate::Success)?;
        if is_throttled {
            return Some(of_successes);
        }
        effect_of(requests, window, |_| true)
    });
    effects.max_by(|a, b| (a.busy - a.quiet).total_cmp(&(b.busy - b.quiet)))
}

/// With the load as the number of counted calls within `window` nanoseconds before.
fn effect_of(
    requests: &[LoggedRequest],
    window: i64,
    is_counted: impl Fn(&LoggedRequest) -> bool + Copy,
) -> Option<LoadEffect> {
    let loads = loads(requests, window, is_counted);
    let after_successes = (requests.windows(2).zip(loads.skip(1)).enumerate())
        .filter(|(_, (pair, _))| pair[0].fate == Fate::Success && !pair[1].fate.is_other());
    let (sum, calls) = after_successes
        .clone()
        .fold((0.0, 0.0), |(sum, calls), (_, (_, load))| {
            (sum + load, calls + 1.0)
        });

    // For each part, at quiet moments and at busy ones.
    let mut parts = [[Onsets::default(); 2]; PARTS];
    for (row, (pair, load)) in after_successes {
        let onsets = &mut parts[row * PARTS / requests.len()][usize::from(load > sum / calls)];
        onsets.calls += 1.0;
        onsets.failures += f64::from(pair[1].fate.is_failure());
    }

    let total = |side: usize, of: fn(&Onsets) -> f64| parts.iter().map(|own| of(&own[side])).sum();
    let [quiet, busy] = [0, 1].map(|side| Onsets {
        calls: total(side, |own| own.calls),
        failures: total(side, |own| own.failures),
    });
    let rate = (quiet.failures + busy.failures) / calls;
    let busy_share = busy.calls / calls;
    let excess = |own: Onsets| own.failures - rate * own.calls;
    let covariances = parts
        .iter()
        .map(|&[quiet, busy]| excess(busy) * (1.0 - busy_share) - excess(quiet) * busy_share);

    let covariance = Estimate::mean(covariances)?;
    let [quiet, busy] = [quiet, busy].map(|own| own.failures / own.calls);
    let is_shown = covariance.value > CONVINCING * covariance.standard_error;
    (is_shown && busy > LEAST_RATIO * quiet).then_some(LoadEffect { quiet, busy })
}

/// For each request. The order under one timestamp is not to be trusted, so all its calls count.
fn loads(
    requests: &[LoggedRequest],
    window: i64,
    is_counted: impl Fn(&LoggedRequest) -> bool + Copy,
) -> impl Iterator<Item = f64> + Clone {
    let mut oldest = 0;
    let mut within = 0;
    ticks(requests).flat_map(move |tick| {
        while tick[0].time - requests[oldest].time > window {
            within -= usize::from(is_counted(&requests[oldest]));
            oldest += 1;
        }
        let load = (within + tick.len()) as f64;
        within += tick.iter().filter(|own| is_counted(own)).count();
        std::iter::repeat_n(load, tick.len())
    })
}
