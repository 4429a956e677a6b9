//! The round values that are searched for a key that was left out.

use super::goal::Goal;
use crate::model::latency::Latency;
use crate::model::units::Seconds;
use crate::scenario::grid::Grid;
use crate::scenario::key::AnyKey;
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, DEADLINE, JITTER, MAX_DELAY};
use crate::stats::normal;

/// Delays that people write, in seconds: from a millisecond to a week.
#[rustfmt::skip]
const DELAYS: [f64; 28] = [
    0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 30.0, 60.0,
    120.0, 300.0, 600.0, 1200.0, 1800.0, 3600.0, 7200.0, 21_600.0, 43_200.0, 86_400.0, 172_800.0,
    604_800.0,
];
/// Those that suit a request of some seconds to some minutes, and are always searched if they fit.
const USUAL_BASES: [f64; 2] = [0.1, 5.0];
const USUAL_CAPS: [f64; 2] = [1.0, 60.0];
pub const USUAL_ROOM: f64 = 100.0;
/// The shares of healthy calls that a searched timeout cuts off, about.
const CUT_OFF: [f64; 5] = [0.001, 0.01, 0.05, 0.1, 0.2];

/// Each key with its values as a list, for waits that may take `room` seconds in all.
pub fn for_policy(room: f64) -> [(&'static AnyKey, String); 4] {
    let mut bases = delays(USUAL_BASES, room / 20.0, 4);
    bases.retain(|&base| base <= room / 2.0 || base == DELAYS[0] || room == 0.0);

    // Caps beyond the room are all alike, so the longest stands for them.
    let mut caps = delays(USUAL_CAPS, room / 2.0, 3);
    caps.retain(|&cap| cap < room || cap == USUAL_CAPS[1]);
    caps.reverse();

    [
        (&ATTEMPTS.any, "1..100, 150, 200".into()),
        (&BASE_DELAY.any, list(bases)),
        (&MAX_DELAY.any, list(caps) + ", none"),
        (&JITTER.any, "full, equal".into()),
    ]
}

/// Timeouts that may leave time for a retry, the longest first. There are none without a limit on
/// time.
pub fn timeouts(grid: &Grid, goal: &Goal, latency: &Latency) -> Vec<f64> {
    let limit = longest_deadline(grid).min(goal.limits.p99);
    if !limit.is_finite() {
        return Vec::new();
    }

    let beyond_healthy_calls = |share| {
        // Where every call takes the same time, a timeout needs only some room.
        let deviations = normal::exceeded_with(share);
        let spread = (latency.at(deviations) / latency.median).max(libm::exp(0.3 * deviations));
        let least = (limit / 1000.0).max(latency.median);
        rounded(least.0 * spread)
    };
    let mut timeouts = Vec::from(CUT_OFF.map(beyond_healthy_calls));
    timeouts.retain(|&timeout| latency.median.0 < timeout && timeout < limit.0);
    timeouts.dedup();
    timeouts
}

/// The time that a request's waits may take.
pub fn room(grid: &Grid, goal: &Goal) -> f64 {
    let room = longest_deadline(grid).min(goal.limits.wait);
    if room.is_finite() { room.0 } else { USUAL_ROOM }
}

fn longest_deadline(grid: &Grid) -> Seconds {
    let deadlines = grid
        .values(&DEADLINE)
        .map(|one| one.unwrap_or(Seconds::INFINITE));
    deadlines.fold(Seconds::ZERO, Seconds::max)
}

/// The usual range of delays. Unless `top` is well inside that, also the `extra` longest up to it.
fn delays([least, most]: [f64; 2], top: f64, extra: usize) -> Vec<f64> {
    let extra = if (2.0 * least..=most).contains(&top) {
        0
    } else {
        extra
    };
    let end = DELAYS.partition_point(|&delay| delay <= top).max(1);
    let near_top = &DELAYS[end.saturating_sub(extra)..end];
    let is_searched = |delay: &f64| (least..=most).contains(delay) || near_top.contains(delay);
    DELAYS.into_iter().filter(is_searched).collect()
}

/// To the nearest of 1, 1.5, 2, 3, 5 and 7, times a power of ten.
fn rounded(seconds: f64) -> f64 {
    let exponent = libm::log10(seconds).floor();
    let choices = [1.0, 1.5, 2.0, 3.0, 5.0, 7.0, 10.0].into_iter();
    let choices = choices.filter_map(|digits| format!("{digits}e{exponent}").parse().ok());
    let distance = |choice: &f64| libm::log(choice / seconds).abs();
    let nearest = choices.min_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.unwrap_or(seconds).max(1e-9)
}

pub fn list(seconds: Vec<f64>) -> String {
    Vec::from_iter(seconds.iter().map(f64::to_string)).join(", ")
}
