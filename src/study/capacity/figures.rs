//! From a full set of runs to the figures of a row.

use super::fleet_runs::{FleetRuns, JudgedRun};
use super::row::{CapacityRow, ScopedSuccess};
use super::target::TargetScope;
use super::{demand, system};
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, Share};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::station_tally::StationCounts;
use crate::sim::events::tally::RunCounts;
use crate::stats::tidy;
use crate::stats::times::Times;

/// All but the columns about a target.
pub fn row_of_runs(
    fleet: &Fleet,
    runs: &FleetRuns,
    is_planned: bool,
    Share(confidence): Share,
) -> CapacityRow {
    let success = success_in(TargetScope::WholeRun, runs, confidence);
    let success_after = success_in(TargetScope::AfterIncident, runs, confidence);
    let share_ending = |outcome| runs.share_ending(outcome).map(Share);
    let is_idempotent = fleet.tiers.iter().all(|tier| tier.policy.idempotent);
    let duplicates = runs.per_request(|run| {
        if is_idempotent {
            0.0
        } else {
            run.front().duplicates as f64
        }
    });

    let calls = runs.ratio(
        |run| run.front().calls as f64,
        |run| (run.requests - run.never_made) as f64,
    );
    let (mean_calls_low, mean_calls_high) =
        calls.and_then(|calls| calls.interval(confidence)).unzip();
    let shed = runs.ratio(
        |run| run.front().shed_calls as f64,
        |run| run.front().calls as f64,
    );
    let limited = runs.ratio(
        |run| run.front().limited_calls as f64,
        |run| run.front().calls as f64,
    );
    let retrying_tiers = fleet
        .callers()
        .filter(|tier| tier.policy.last_attempt() > 1);

    let in_all = |time: fn(&StationCounts) -> Seconds| {
        move |run: &RunCounts| run.stations.iter().map(|own| time(own).0).sum()
    };
    let wasted_work = runs.ratio(in_all(|own| own.wasted_work), in_all(StationCounts::work));
    // The two sums round differently, and both can be infinite.
    let wasted_work_share = wasted_work
        .filter(|own| !own.value.is_nan())
        .map(|own| Share(tidy(own.value)));
    let busy_workers = runs.ratio(|run| run.front().busy_time.0, |_| fleet.duration.0);
    let queue = runs.ratio(in_all(|own| own.queue_time), |_| fleet.duration.0);
    let loads = demand::of_first_attempts(fleet);
    let utilisation = |workers: u32| tidy(loads[0] / f64::from(workers));

    let (collapse_rate, (collapse_low, collapse_high)) = runs.chance_of_collapse(confidence);
    let (services, system_calls) = match fleet.is_system() {
        true => (
            system::measure::services(fleet, runs, &loads, is_planned),
            system::measure::calls(fleet, runs),
        ),
        false => Default::default(),
    };
    let (recovery, recovery_rate) = median_recovery_and_share(runs).unzip();
    let [time_p50, time_p99, time_p999] = match runs.times().quantiles(Times::REPORTED) {
        Some(times) => times.map(|time| Some(Seconds(time))),
        None => [None; 3],
    };

    CapacityRow {
        plan: None,
        check: None,
        held_to: None,
        success_rate: success.rate,
        success_low: success.low,
        success_high: success.high,
        success_after_rate: success_after.rate,
        success_after_low: success_after.low,
        success_after_high: success_after.high,
        mean_calls: calls.map(|calls| calls.value),
        mean_calls_low,
        mean_calls_high,
        peak_rps: runs.mean(|run| run.counts.front().peak_calls as f64),
        recovery,
        recovery_rate,
        collapse_rate: Share(collapse_rate),
        collapse_low: Share(collapse_low),
        collapse_high: Share(collapse_high),
        utilisation: fleet.front().server.workers.map(utilisation),
        time_p50,
        time_p99,
        time_p999,
        mean_time: runs.per_request(|run| run.time.0).map(Seconds),
        wasted_work_share,
        limited_share: fleet
            .front()
            .rate_limit
            .and(limited)
            .map(|own| Share(own.value)),
        shed_share: shed.map(|shed| Share(shed.value)),
        throttled_rate: share_ending(Outcome::Throttled),
        blocked_rate: share_ending(Outcome::Blocked),
        exhausted_rate: share_ending(Outcome::Exhausted),
        deadline_rate: share_ending(Outcome::Deadline),
        unfinished_rate: share_ending(Outcome::Unfinished),
        duplicate_rate: duplicates.filter(|_| !fleet.is_system()).map(Share),
        mean_queue: queue.map_or(0.0, |queue| queue.value),
        final_queue: runs.mean(|run| run.health.final_queue as f64),
        backlog_rate: Share::of(runs.count_if(|run| run.health.has_backlog), runs.count()),
        retrying_tiers: retrying_tiers.count() as u64,
        mean_busy_workers: busy_workers.map_or(0.0, |busy| busy.value),
        healthy_rps: runs.mean(|run| run.health.healthy_rate),
        runs: runs.count(),
        runs_cut_short: runs.count_if(|run| run.counts.cut_at.is_some()),
        requests: runs.total(|run| run.requests),
        calls: runs.total(|run| run.front().calls),
        slows_down: Some(fleet.slows_down()),
        collapsed_runs: Some(runs.collapses()),
        services,
        system_calls,
    }
}

fn success_in(scope: TargetScope, runs: &FleetRuns, confidence: f64) -> ScopedSuccess {
    let estimate = scope.success_rate(runs);
    let across_runs = estimate.and_then(|estimate| estimate.interval(confidence));

    // Runs without a failure all agree, so the interval is never narrower than if the requests were
    // independent.
    let widened = |(low, high): (f64, f64)| {
        let successes = |run: &JudgedRun| scope.successes(&run.counts);
        let (least, most) =
            runs.interval_if_independent(successes, |run| scope.requests(&run.counts), confidence);
        (Share(low.min(least)), Share(high.max(most).min(1.0)))
    };
    let (low, high) = across_runs.map(widened).unzip();

    ScopedSuccess {
        rate: estimate.map(|estimate| Share(estimate.value)),
        low,
        high,
    }
}

/// The median time to recover, and the share of the runs that do.
fn median_recovery_and_share(runs: &FleetRuns) -> Option<(Seconds, Share)> {
    let times = runs.each().map(|run| run.health.recovery);
    let mut times: Vec<Seconds> = times.collect::<Option<_>>()?;
    times.sort_by(|a, b| a.0.total_cmp(&b.0));

    let median = times[(times.len() - 1) / 2];
    let recovered = times.partition_point(|time| time.is_finite());
    Some((median, Share::of(recovered as u64, runs.count())))
}
