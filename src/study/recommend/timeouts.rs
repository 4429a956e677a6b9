//! Whether to search again with timeouts. One can repeat a write, so it is chosen only if no policy
//! meets the goal without.

use super::judge::{Judge, QUICK_TRIALS};
use super::round_values;
use super::space::Space;
use super::verdict::Verdict;
use crate::model::units::Seconds;
use crate::scenario::dimension::Dimension;
use crate::scenario::grid::Grid;
use crate::scenario::key::{AnyKey, any_keys};
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, JITTER, MAX_DELAY, PRESET, TIMEOUT};

/// A policy that has all of these fixed is only checked.
static SHAPING: &[&AnyKey] = any_keys![ATTEMPTS, BASE_DELAY, MAX_DELAY, JITTER];
/// A timeout must leave at most this share of the failures to be worth a search.
const WORTH_A_SEARCH: f64 = 0.7;

/// The same policies with round timeouts as well, if one would help the policy that came nearest.
pub fn wider_space(judge: &Judge, given: &Grid, nearest: &Verdict) -> Option<Space> {
    let grid = &judge.space.grid;
    let is_shaping = |list: &Dimension| SHAPING.contains(&list.slot.key);
    let is_left_out = !given.is_given(&TIMEOUT)
        && grid.values(&TIMEOUT).all(|timeout| timeout.is_none())
        && given.values(&PRESET).all(|preset| preset.is_none());
    if !is_left_out || judge.load_past_target().is_some() || !grid.lists().any(is_shaping) {
        return None;
    }

    let mut case = judge.space.case(nearest.row);
    let timeouts = round_values::timeouts(given, &judge.goal, &case.request.service.latency);
    // The nearest has no attempts to spare, and those after a timeout are what would help.
    let caps = judge.space.caps(nearest.candidate.shape);
    let most = judge
        .space
        .policy(judge.space.row(nearest.candidate.with_cap(caps - 1)).index);
    case.request.policy.attempts = most.attempts;

    let with_timeout = |timeout| {
        let mut case = case.clone();
        case.request.policy.timeout = timeout;
        case
    };
    let weigh = |timeout| judge.weigh_case(&with_timeout(timeout), judge.scaled(QUICK_TRIALS));
    // A log may leave room for slow calls that the fitted service hardly has.
    let settles = |timeout| judge.evidence.is_some() && judge.reaches(&with_timeout(timeout));
    let is_unsettled = !settles(Seconds::INFINITE);
    let without = weigh(Seconds::INFINITE);
    let helps = |&timeout: &f64| {
        let with = weigh(Seconds(timeout));
        with.failure < WORTH_A_SEARCH * without.failure
            || with.is_likely && !without.is_likely
            || is_unsettled && settles(Seconds(timeout))
    };
    let can_cut_p99 = judge.goal.limits.p99.is_finite() && without.is_likely;
    if timeouts.is_empty() || !(can_cut_p99 || timeouts.iter().any(helps)) {
        return None;
    }

    // Too many policies for one grid leave the search as it was.
    let values = format!("none, {}", round_values::list(timeouts));
    judge.space.with_timeouts(&values).ok()
}
