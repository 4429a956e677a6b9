//! The rate limit behind a log's 429s, if one explains them.
//!
//! For a guess at the rate, the calls that were let in say how much of the limit was used when each
//! call came. The right guess parts the 429s from the rest, at a level that gives the burst.

use super::lengths::rounded;
use crate::logs::cells::status::Fate;
use crate::logs::records::{LoggedRequest, NO_ATTEMPT};
use crate::logs::slow_runs::at_starts;
use crate::logs::timeline::{Pace, seconds};
use crate::model::rate_limit::{CallRate, LimitRule, Limiter, RateLimit};
use crate::model::units::Seconds;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

/// The calls that a limit is fitted to, at most.
const MOST_CALLS: usize = 30_000;
/// A limit must account for so many separate runs of 429s.
const FEWEST_RUNS: usize = 5;
/// And leave at most this share of the mistakes that are made without it.
const MOST_MISTAKES: f64 = 0.6;
const WINDOWS: [f64; 5] = [1.0, 10.0, 60.0, 3600.0, 86_400.0];
/// Rates are tried in so many steps, and then again around the best.
const STEPS: u32 = 32;

#[derive(Debug, Clone, Copy)]
pub struct FittedLimit {
    pub limit: RateLimit,
    /// New requests a second, and their number.
    pub traffic: f64,
    pub requests: u64,
    /// The steady rate that meets the limit as often as the log's own traffic does. It is `traffic`
    /// unless that comes in bursts, and `None` if no rate under the limit would do.
    pub steady_traffic: Option<f64>,
}

/// A limit, and the calls that it gets wrong.
#[derive(Clone, Copy)]
struct Guess {
    limit: RateLimit,
    /// Seconds to add to a call's time, so that windows start at whole periods.
    shift: f64,
    mistakes: usize,
}

/// The part of a log that a limit is fitted to.
struct Excerpt {
    start: usize,
    /// Seconds from its start, and whether the call got a 429.
    calls: Vec<(f64, bool)>,
}

/// Finds the limit, and marks the requests that it turned away.
pub fn take_out(requests: &mut Vec<LoggedRequest>) -> Option<FittedLimit> {
    let as_stamped = Excerpt::of(requests)?;
    let mut found = best_guess(&as_stamped);

    // Many servers stamp a row when its call ends, and the limit counted it when it began.
    let moved = at_starts(requests);
    // Without latencies nothing moves, and a second search would find the same.
    let excerpt = Excerpt::of(&moved).filter(|own| own.calls != as_stamped.calls);
    let by_starts = excerpt.and_then(|excerpt| best_guess(&excerpt));
    let is_far_better = |(own, _): &(Guess, usize)| {
        found.is_none_or(|(stamped, _)| 2 * own.mistakes < stamped.mistakes)
    };
    if by_starts.as_ref().is_some_and(is_far_better) {
        (*requests, found) = (moved, by_starts);
    }
    // The limit may have changed on the way, and it is the later one that counts.
    let later = requests.len() * 2 / 3;
    let (best, start) = found.or_else(|| {
        let (guess, start) = best_guess(&Excerpt::of(&requests[later..])?)?;
        Some((guess, later + start))
    })?;
    let origin = requests[start].time;

    // A 429 with most of the limit unused has another cause.
    let mut limiter = Limiter::new(best.limit);
    for request in &mut requests[start..] {
        let now = Seconds(seconds(request.time - origin) + best.shift);
        if is_throttled(request) && limiter.used(now) >= (best.limit.burst - 1.0) / 3.0 {
            request.fate = Fate::OverLimit;
        } else {
            limiter.count(now);
        }
    }
    let mut limit = best.limit;
    if limit.rule == LimitRule::Bucket {
        limit.rate.calls = rounded(limit.rate.calls);
    }
    with_traffic(limit, requests)
}

fn is_throttled(request: &LoggedRequest) -> bool {
    request.fate == Fate::Throttled
}

impl Excerpt {
    /// If it has enough 429s to tell.
    fn of(requests: &[LoggedRequest]) -> Option<Self> {
        let first = requests.iter().position(is_throttled)?;
        let start = first.saturating_sub(MOST_CALLS / 4);
        let call =
            |own: &LoggedRequest| (seconds(own.time - requests[start].time), is_throttled(own));
        let calls: Vec<_> = requests[start..]
            .iter()
            .take(MOST_CALLS)
            .map(call)
            .collect();

        let runs = calls.windows(2).filter(|pair| pair[1].1 && !pair[0].1);
        (runs.count() >= FEWEST_RUNS && calls[calls.len() - 1].0 > 0.0)
            .then_some(Self { start, calls })
    }
}

/// With the start of the excerpt.
fn best_guess(Excerpt { start, calls }: &Excerpt) -> Option<(Guess, usize)> {
    let windows: Vec<_> = (WINDOWS.into_iter())
        .flat_map(|period| windows(calls, period))
        .collect();
    let by_the_clock = windows
        .par_iter()
        .map(|window| mistakes_by_the_clock(calls, window))
        .min();
    // Of two that do alike, the window is the more particular claim.
    let guesses = windows.into_iter().chain([best_bucket(calls)]);
    let best = guesses.min_by_key(|guess| guess.mistakes)?;

    let throttled = calls.iter().filter(|call| call.1).count();
    let without_limit = throttled.min(calls.len() - throttled) as f64;
    let explains = best.mistakes as f64 <= MOST_MISTAKES * without_limit
        && by_the_clock.is_none_or(|mistakes| best.mistakes <= mistakes);
    explains.then_some((best, *start))
}

/// Of the view that the 429s come at a set time in each window, whatever the load.
fn mistakes_by_the_clock(calls: &[(f64, bool)], window: &Guess) -> usize {
    let period = window.limit.rate.period.0;
    best_level(calls, |time, _| (time + window.shift) % period).0
}

fn best_bucket(calls: &[(f64, bool)]) -> Guess {
    let bucket = |calls: f64| RateLimit {
        rate: CallRate {
            calls,
            period: Seconds(1.0),
        },
        rule: LimitRule::Bucket,
        burst: 1.0,
    };
    let admitted = calls.iter().filter(|call| !call.1).count() as f64 / calls[calls.len() - 1].0;

    // The best of the rates in a range, and those that do nearly as well.
    let search = |[least, most]: [f64; 2]| {
        let step = libm::pow(most / least, 1.0 / f64::from(STEPS));
        let guess = |place| {
            best_burst(
                calls,
                bucket(least * libm::pow(step, f64::from(place))),
                0.0,
            )
        };
        let guesses: Vec<_> = (0..=STEPS).into_par_iter().map(guess).collect();
        let fewest = guesses
            .iter()
            .map(|guess| guess.mistakes)
            .min()
            .unwrap_or_default() as f64;
        let near = guesses
            .iter()
            .filter(|guess| guess.mistakes as f64 <= fewest + fewest.sqrt());
        let rates: Vec<_> = near.map(|guess| guess.limit.rate.calls).collect();
        (
            rates[rates.len() / 2],
            [rates[0] / step, rates[rates.len() - 1] * step],
        )
    };
    let refined = |range| search(search(search(range).1).1).0;

    // Under overload the limit is about what was admitted, and a rate a little off shows nothing.
    let near = [1e-4, 1e-3, 1e-2, 0.1].map(|width| [1.0 - width, 1.0 + width]);
    let ranges = near.into_iter().chain([[0.7, 200.0]]);
    let rates = ranges.map(|range| refined(range.map(|times| times * admitted)));
    // People set round limits, so the rounded rate is tried too.
    let rates = rates.flat_map(|rate| [rounded(rate), rate]);
    let guesses = rates.map(|rate| best_burst(calls, bucket(rate), 0.0));
    guesses
        .min_by_key(|guess| guess.mistakes)
        .expect("there are ranges")
}

/// A window starts just before the first call that it lets in, after one that was turned away.
fn windows(calls: &[(f64, bool)], period: f64) -> Vec<Guess> {
    const MOST_TRIED: usize = 40;

    let window = RateLimit {
        rate: CallRate {
            calls: 1.0,
            period: Seconds(period),
        },
        rule: LimitRule::Window,
        burst: 1.0,
    };
    let is_seen_often = calls[calls.len() - 1].0 >= period * (FEWEST_RUNS - 1) as f64;
    let reopenings = calls
        .windows(2)
        .filter(|pair| is_seen_often && pair[0].1 && !pair[1].1);
    let shifts = reopenings.map(|pair| (1e-6 - pair[1].0).rem_euclid(period));
    let shifts: Vec<_> = shifts.take(MOST_TRIED).collect();

    let guess = |shift| {
        let mut guess = best_burst(calls, window, shift);
        guess.limit.burst = guess.limit.burst.floor();
        guess.limit.rate.calls = guess.limit.burst;
        guess
    };
    shifts.into_par_iter().map(guess).collect()
}

/// With the burst that best parts the 429s from the other calls.
fn best_burst(calls: &[(f64, bool)], limit: RateLimit, shift: f64) -> Guess {
    let mut limiter = Limiter::new(limit);
    let (mistakes, level) = best_level(calls, |time, is_throttled| {
        let used = limiter.used(Seconds(time + shift));
        if !is_throttled {
            limiter.count(Seconds(time + shift));
        }
        used
    });
    Guess {
        limit: RateLimit {
            burst: rounded(level + 1.0),
            ..limit
        },
        shift,
        mistakes,
    }
}

/// The fewest mistakes of the rule that calls above some level get a 429, and that level.
fn best_level(calls: &[(f64, bool)], mut level_of: impl FnMut(f64, bool) -> f64) -> (usize, f64) {
    // The bits of a float that is not negative sort as it does.
    let level = |&(time, is_throttled): &(f64, bool)| {
        u64::from((level_of(time, is_throttled) as f32).to_bits()) << 1 | u64::from(is_throttled)
    };
    let mut levels: Vec<_> = calls.iter().map(level).collect();
    levels.sort_unstable();

    // From a level that admits nothing, upward.
    let mut mistakes = calls.iter().filter(|call| !call.1).count();
    let mut best = (mistakes, 0.0);
    for equal in levels.chunk_by(|a, b| a >> 1 == b >> 1) {
        let throttled = equal.iter().filter(|&level| level & 1 == 1).count();
        mistakes = mistakes + throttled - (equal.len() - throttled);
        if mistakes < best.0 {
            best = (mistakes, f32::from_bits((equal[0] >> 1) as u32).into());
        }
    }
    best
}

fn with_traffic(limit: RateLimit, requests: &[LoggedRequest]) -> Option<FittedLimit> {
    let first_attempt = requests.iter().map(|own| own.attempt).min()?;
    let is_new = |own: &&LoggedRequest| [first_attempt, NO_ATTEMPT].contains(&own.attempt);
    let times = requests
        .iter()
        .filter(is_new)
        .map(|own| seconds(own.time - requests[0].time));
    let count = times.clone().count() as f64;
    let traffic = count / seconds(Pace::of(requests)?.covered);

    // Chance alone moves a count of bunched 429s by some times its root.
    let seen = share_turned_away(limit, times);
    let steady = share_at_random(limit, traffic);
    let is_steady = seen <= 1.3 * steady + 6.0 * (steady.max(1.0 / count) / count).sqrt();
    let most = limit.rate.per_second();
    let is_enough = |rate: &f64| share_at_random(limit, *rate) >= seen;
    let mut higher = (1..=40).map(|step| traffic + (most - traffic) * f64::from(step) / 40.0);

    Some(FittedLimit {
        limit,
        traffic: rounded(traffic),
        requests: count as u64,
        steady_traffic: match is_steady || traffic >= most {
            true => Some(rounded(traffic)),
            false => higher.find(is_enough).map(rounded),
        },
    })
}

fn share_turned_away(limit: RateLimit, times: impl Iterator<Item = f64>) -> f64 {
    let mut limiter = Limiter::new(limit);
    let (away, all) = times.fold((0.0, 0.0), |(away, all), time| {
        (away + f64::from(!limiter.admits(Seconds(time))), all + 1.0)
    });
    away / all
}

/// The same of calls that come at random.
fn share_at_random(limit: RateLimit, rate: f64) -> f64 {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let times = (0..100_000).scan(0.0, |now, _| {
        *now -= libm::log1p(-rng.random::<f64>()) / rate;
        Some(*now)
    });
    share_turned_away(limit, times)
}
