//! From a row's keys to its figures.

use super::row::BatchRow;
use crate::error::{ErrorKind, Result};
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::service::{Outages, Service};
use crate::model::units::{Seconds, Share};
use crate::progress::Progress;
use crate::scenario::grid::Row;
use crate::scenario::keys::goal::TARGET;
use crate::scenario::keys::policy::ATTEMPTS;
use crate::scenario::keys::run::{CONFIDENCE, RUNS, SEED};
use crate::sim::events::batch::{self, BatchTally, MOST_CALLS_EACH};
use crate::sim::events::ledger::Outcome;
use crate::sim::rng::Seed;
use crate::stats::across::Estimate;
use crate::stats::binomial;
use crate::study::success::Standing;
use crate::text;
use rayon::prelude::*;

/// So many runs that meet an outage show what outages do.
pub const ENOUGH_TROUBLED_RUNS: f64 = 10.0;

/// The row, and the mean time at which each hundredth of the requests has ended.
pub fn row(keys: Row, progress: &Progress) -> Result<(BatchRow, Vec<Seconds>)> {
    let (fleet, job) = keys.batch()?;
    let seed = Seed::new(keys.get(&SEED));

    let run = |number| batch::run(&fleet, &job, seed, number).inspect(|_| progress.advance(1));
    let runs: Option<Vec<_>> = (0..keys.get(&RUNS)).into_par_iter().map(run).collect();
    let Some(runs) = runs else {
        let most = text::count(MOST_CALLS_EACH);
        let problem = format!("requests make over {most} calls each; limit them, or wait longer");
        return Err(keys.error(&ATTEMPTS, problem).of_kind(ErrorKind::TooLarge));
    };

    let milestone = |place: usize| Seconds(mean(&runs, |run| run.milestones[place].0).value);
    let milestones = (0..batch::MILESTONES as usize).map(milestone).collect();
    Ok((row_of_runs(keys, &fleet, &job, &runs), milestones))
}

fn mean(runs: &[BatchTally], figure: impl Fn(&BatchTally) -> f64) -> Estimate {
    Estimate::mean(runs.iter().map(&figure)).expect("there is a run")
}

fn row_of_runs(keys: Row, fleet: &Fleet, job: &BatchJob, runs: &[BatchTally]) -> BatchRow {
    let Share(confidence) = keys.get(&CONFIDENCE);
    let requests = job.requests as f64;
    let all = job.requests * runs.len() as u64;
    let ended = |outcome: Outcome| runs.iter().map(|run| run.outcomes[outcome as usize]).sum();
    let share_ending = |outcome| Share::of(ended(outcome), all);

    let finish = mean(runs, |run| run.finish().0);
    let calls = mean(runs, |run| run.calls as f64);
    let cost = mean(runs, |run| {
        (run.calls - run.turned_away) as f64 * job.cost_per_call
    });
    let (finish_low, finish_high) = finish.interval(confidence).unzip();
    let (total_calls_low, total_calls_high) = calls.interval(confidence).unzip();
    let (cost_low, cost_high) = cost.interval(confidence).unzip();

    // Never narrower than if the requests were independent. One run says nothing of the others.
    let success = mean(runs, |run| {
        run.outcomes[Outcome::Success as usize] as f64 / requests
    });
    let (least, most) = binomial::interval(ended(Outcome::Success), all, confidence);
    let (low, high) = success.interval(confidence).unwrap_or((0.0, 1.0));
    // A run that meets rare trouble might lose everything.
    let rare_trouble = chance_of_trouble(&fleet.front().service, Seconds(finish.value))
        .filter(|chance| chance.0 * (runs.len() as f64) < ENOUGH_TROUBLED_RUNS);
    let success_low = Share((low.min(least) - rare_trouble.unwrap_or_default().0).max(0.0));
    let success_high = Share(high.max(most).min(1.0));

    let target = keys.get(&TARGET).unwrap_or_default();
    BatchRow {
        finish: Seconds(finish.value),
        finish_low: finish_low.map(Seconds),
        finish_high: finish_high.map(Seconds),
        success_rate: share_ending(Outcome::Success),
        success_low,
        success_high,
        failed_requests: (all - ended(Outcome::Success)) as f64 / runs.len() as f64,
        failed_requests_low: success_high.rest().0 * requests,
        failed_requests_high: success_low.rest().0 * requests,
        total_calls: calls.value,
        total_calls_low,
        total_calls_high,
        limited_calls: mean(runs, |run| run.over_limit as f64).value,
        cost: cost.value,
        cost_low,
        cost_high,
        meets: Standing::of_interval(success_low, success_high, target).if_sure(),
        slowest_finish: runs
            .iter()
            .map(BatchTally::finish)
            .fold(Seconds::ZERO, Seconds::max),
        floor: fleet
            .front()
            .rate_limit
            .map(|limit| limit.soonest_admission(requests)),
        blocked_rate: share_ending(Outcome::Blocked),
        exhausted_rate: share_ending(Outcome::Exhausted),
        deadline_rate: share_ending(Outcome::Deadline),
        throttled_rate: share_ending(Outcome::Throttled),
        rare_trouble_chance: rare_trouble,
    }
}

/// At most, that a run of this length meets an outage, or else busy hours: whichever is rarer.
fn chance_of_trouble(service: &Service, length: Seconds) -> Option<Share> {
    let of_outages = service.outages.as_ref().map(|outages| {
        let starts = match outages {
            Outages::Random(random) => length / random.mean_gap(),
            Outages::Recorded(history) => {
                length.0 / history.span() * history.edges().len() as f64 / 2.0
            }
        };
        service.outage_share().0 + starts
    });
    let of_busy_hours = service
        .busy
        .map(|busy| (busy.window.length + length) / Seconds::DAY);

    let chances = of_outages.into_iter().chain(of_busy_hours);
    let rarer = chances.filter(|&chance| chance > 0.0).reduce(f64::min)?;
    Some(Share(rarer.min(1.0)))
}
