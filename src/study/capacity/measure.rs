//! From a fleet and a question to a row.

use super::bisect::EnoughWorkers;
use super::fleet_runs::FleetRuns;
use super::plan;
use super::question::CapacityQuestion;
use super::row::{CapacityRow, HeldTo, ScopedSuccess, TargetCheck, TargetMet, WorkerPlan};
use super::runner::FleetRunner;
use super::target::{FleetFault, TargetRule, TargetScope};
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, Share};
use crate::sim::events::ledger::Outcome;
use crate::sim::events::timeline::Timeline;
use crate::stats::times::Times;
use crate::stats::{binomial, tidy};

/// The row, and the sum of its runs' timelines.
pub fn row(
    runner: &FleetRunner,
    question: CapacityQuestion,
    confidence: Share,
) -> (CapacityRow, Timeline) {
    let (row, runs) = match question {
        CapacityQuestion::Measure => as_given(runner, confidence),
        CapacityQuestion::Check(target) => checked(runner, target, confidence),
        CapacityQuestion::Plan(target) => planned(runner, target, confidence),
    };
    (row, runs.timeline)
}

fn as_given(runner: &FleetRunner, confidence: Share) -> (CapacityRow, FleetRuns) {
    let runs = runner.run_all(runner.fleet);
    (row_of_runs(runner.fleet, &runs, confidence), runs)
}

/// Holds the workers that were given to the rule that the planner follows.
fn checked(runner: &FleetRunner, target: Share, confidence: Share) -> (CapacityRow, FleetRuns) {
    let rule = TargetRule::new(runner, target);
    let (mut row, runs) = as_given(runner, confidence);

    let mut fault = rule.fault(&runs);
    if fault.is_none()
        && let Some(workers) = runner.fleet.server.workers
        && workers < plan::least_stable(runner, target)
    {
        fault = Some(FleetFault::Overload);
    }

    let has_requests = row.requests > 0;
    row.check = Some(TargetCheck {
        meets_target: has_requests.then_some(fault.is_none()),
        missed_for: fault.filter(|_| has_requests),
    });
    row.held_to = Some(HeldTo {
        target_scope: rule.scope,
    });
    (row, runs)
}

fn planned(runner: &FleetRunner, target: Share, confidence: Share) -> (CapacityRow, FleetRuns) {
    let rule = TargetRule::new(runner, target);
    let held_to = Some(HeldTo {
        target_scope: rule.scope,
    });

    let Some(EnoughWorkers { workers, runs }) = plan::fewest_workers(runner, rule) else {
        let plan = Some(WorkerPlan {
            workers_needed: None,
            workers_no_retry: None,
            headroom: None,
            target_met: TargetMet::No,
        });
        let (row, runs) = as_given(runner, confidence);
        return (
            CapacityRow {
                plan,
                held_to,
                ..row
            },
            runs,
        );
    };

    let workers_no_retry = plan::fewest_without_retries(runner, target);
    let plan = Some(WorkerPlan {
        workers_needed: Some(workers),
        workers_no_retry,
        headroom: workers_no_retry.map(|need| f64::from(workers) / f64::from(need) - 1.0),
        target_met: TargetMet::Within(rule.scope),
    });
    let row = row_of_runs(&runner.fleet.with_workers(Some(workers)), &runs, confidence);
    (
        CapacityRow {
            plan,
            held_to,
            ..row
        },
        runs,
    )
}

/// All but the columns about a target.
fn row_of_runs(fleet: &Fleet, runs: &FleetRuns, Share(confidence): Share) -> CapacityRow {
    let success = success_in(TargetScope::WholeRun, runs, confidence);
    let success_after = success_in(TargetScope::AfterIncident, runs, confidence);
    let share_ending = |outcome| runs.share_ending(outcome).map(Share);
    let is_idempotent = fleet.tiers.iter().all(|tier| tier.policy.idempotent);
    let duplicates = runs.per_request(|run| {
        if is_idempotent {
            0.0
        } else {
            run.duplicates as f64
        }
    });

    let calls = runs.ratio(
        |run| run.calls as f64,
        |run| (run.requests - run.never_made) as f64,
    );
    let (mean_calls_low, mean_calls_high) =
        calls.and_then(|calls| calls.interval(confidence)).unzip();
    let shed = runs.ratio(|run| run.shed_calls as f64, |run| run.calls as f64);
    let limited = runs.ratio(|run| run.limited_calls as f64, |run| run.calls as f64);
    let retrying_tiers = fleet
        .tiers
        .iter()
        .filter(|tier| tier.policy.last_attempt() > 1);

    let wasted_work = runs.ratio(|run| run.wasted_work.0, |run| run.work.0);
    let busy_workers = runs.ratio(|run| (run.work - run.overtime).0, |_| fleet.duration.0);
    let queue = runs.ratio(|run| run.queue_time.0, |_| fleet.duration.0);
    let utilisation = |workers: u32| tidy(fleet.first_attempt_load() / f64::from(workers));

    let (collapse_low, collapse_high) =
        binomial::interval(runs.collapses(), runs.count(), confidence);
    let (recovery, recovery_rate) = median_recovery_and_share(runs).unzip();
    let [time_p50, time_p99, time_p999] = match runs.times.quantiles(Times::REPORTED) {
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
        peak_rps: runs.mean(|run| run.counts.peak_calls as f64),
        recovery,
        recovery_rate,
        collapse_rate: Share::of(runs.collapses(), runs.count()),
        collapse_low: Share(collapse_low),
        collapse_high: Share(collapse_high),
        utilisation: fleet.server.workers.map(utilisation),
        time_p50,
        time_p99,
        time_p999,
        mean_time: runs.per_request(|run| run.time.0).map(Seconds),
        wasted_work_share: wasted_work.map(|wasted| Share(wasted.value)),
        limited_share: fleet.rate_limit.and(limited).map(|own| Share(own.value)),
        shed_share: shed.map(|shed| Share(shed.value)),
        throttled_rate: share_ending(Outcome::Throttled),
        blocked_rate: share_ending(Outcome::Blocked),
        exhausted_rate: share_ending(Outcome::Exhausted),
        deadline_rate: share_ending(Outcome::Deadline),
        unfinished_rate: share_ending(Outcome::Unfinished),
        duplicate_rate: duplicates.map(Share),
        mean_queue: queue.map_or(0.0, |queue| queue.value),
        final_queue: runs.mean(|run| run.health.final_queue as f64),
        backlog_rate: Share::of(runs.count_if(|run| run.health.has_backlog), runs.count()),
        retrying_tiers: retrying_tiers.count() as u64,
        mean_busy_workers: busy_workers.map_or(0.0, |busy| busy.value),
        healthy_rps: runs.mean(|run| run.health.healthy_rate),
        runs: runs.count(),
        runs_cut_short: runs.count_if(|run| run.counts.was_cut_short),
        requests: runs.total(|run| run.requests),
        calls: runs.total(|run| run.calls),
        slows_down: Some(fleet.server.slowdown > Seconds::ZERO),
    }
}

fn success_in(scope: TargetScope, runs: &FleetRuns, confidence: f64) -> ScopedSuccess {
    let estimate = scope.success_rate(runs);
    let across_runs = estimate.and_then(|estimate| estimate.interval(confidence));

    // Runs without a failure all agree, so the interval is never narrower than if the requests were
    // independent.
    let widened = |(low, high): (f64, f64)| {
        let successes = runs.total(|run| scope.successes(run));
        let requests = runs.total(|run| scope.requests(run));
        let (least, most) = binomial::interval(successes, requests, confidence);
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
    let times = runs.each.iter().map(|run| run.health.recovery);
    let mut times: Vec<Seconds> = times.collect::<Option<_>>()?;
    times.sort_by(|a, b| a.0.total_cmp(&b.0));

    let median = times[(times.len() - 1) / 2];
    let recovered = times.partition_point(|time| time.is_finite());
    Some((median, Share::of(recovered as u64, runs.count())))
}
