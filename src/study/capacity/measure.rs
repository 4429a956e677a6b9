//! From a fleet and a question to a row.

use super::figures::row_of_runs;
use super::fleet_runs::{FleetRuns, MeanTimeline};
use super::question::CapacityQuestion;
use super::row::{CapacityRow, HeldTo, TargetCheck, TargetMet, WorkerPlan};
use super::runner::FleetRunner;
use super::screen::FleetScreen;
use super::target::{FleetFault, TargetRule};
use super::{demand, margin, plan, scale, sizes, workload};
use crate::error::{ErrorKind, Result};
use crate::scenario::grid::Row;
use crate::scenario::keys::fleet::{RATE, SPARE_RATE};
use crate::scenario::keys::run::CONFIDENCE;
use crate::sim::events::fleet::MOST_UNDER_WAY;
use crate::text;

/// A row, with what it does not hold.
pub struct MeasuredFleet {
    pub row: CapacityRow,
    /// One for each station.
    pub timelines: Vec<MeanTimeline>,
    pub rule: Option<TargetRule>,
}

pub fn row(runner: &FleetRunner, question: CapacityQuestion, keys: Row) -> Result<MeasuredFleet> {
    let rule = question
        .target()
        .map(|target| TargetRule::new(runner, target, keys.get(&SPARE_RATE)));
    let mut screen = rule.map(FleetScreen::new);

    let is_plan = matches!(question, CapacityQuestion::Plan(_));
    let enough = screen
        .as_mut()
        .filter(|_| is_plan)
        .and_then(|screen| plan::fewest_workers(runner, screen));
    let (fleet, replicas, runs) = match enough {
        Some(enough) => (enough.fleet, Some(enough.replicas), enough.runs),
        None => (runner.fleet.clone(), None, as_given(runner, keys)?),
    };
    let mut row = row_of_runs(&fleet, &runs, replicas.is_some(), keys.get(&CONFIDENCE));

    if let Some(screen) = &mut screen {
        let rate_margin = if is_plan {
            row.plan = Some(worker_plan(runner, screen.rule, replicas.as_deref()));
            replicas.map(|_| margin::of(runner, screen, &fleet, screen.rule.spare_rate, None))
        } else {
            let (check, rate_margin) = checked(runner, screen, &runs);
            row.check = Some(check);
            rate_margin
        };
        row.held_to = Some(HeldTo {
            target_scope: screen.rule.scope,
            rate_margin,
        });
    }

    let timelines = (0..fleet.stations.len()).map(|station| runs.timeline(station));
    Ok(MeasuredFleet {
        row,
        timelines: timelines.collect(),
        rule,
    })
}

/// Refuses at the first runs that are too large to be seen through.
fn as_given(runner: &FleetRunner, keys: Row) -> Result<FleetRuns> {
    let fleet = &runner.fleet;
    let is_known = |runs: &FleetRuns| runs.each().all(|run| !run.health.is_unknown);
    // All at once would keep more cores busy, but only a large run can fail in this way.
    let at_first = if workload::events(fleet) < MOST_UNDER_WAY as f64 / 4.0 {
        runner.runs
    } else {
        2
    };

    let runs = runner.double_while(fleet, runner.run_first(fleet, at_first), is_known);
    if is_known(&runs) {
        return Ok(runs);
    }
    let problem = format!(
        "too large: a run has over {} requests under way at once, or retries without end, before it \
         shows whether the service recovers; divide rate and workers by ten, or limit attempts",
        text::count(MOST_UNDER_WAY as u64)
    );
    Err(keys.error(&RATE, problem).of_kind(ErrorKind::TooLarge))
}

/// Holds the workers that were given to the rule that the planner follows. With their margin.
fn checked(
    runner: &FleetRunner,
    screen: &mut FleetScreen,
    runs: &FleetRuns,
) -> (TargetCheck, Option<f64>) {
    let fleet = &runner.fleet;
    let TargetRule {
        target, spare_rate, ..
    } = screen.rule;
    let overload = || demand::is_overloaded(runner, fleet, target).then_some(FleetFault::Overload);

    let (fault, rate_margin) = match screen.rule.fault(runs).or_else(overload) {
        Some(fault) => (Some(fault), None),
        None if spare_rate == 0.0 || margin::holds(runner, screen, fleet, spare_rate) => (
            None,
            Some(margin::of(runner, screen, fleet, spare_rate, None)),
        ),
        None => {
            let margin = margin::of(runner, screen, fleet, 0.0, Some(spare_rate));
            (Some(FleetFault::NoSpareRate), Some(margin))
        }
    };

    let has_requests = runs.total(|run| run.requests) > 0;
    let check = TargetCheck {
        meets_target: has_requests.then_some(fault.is_none()),
        missed_for: fault.filter(|_| has_requests),
    };
    (check, rate_margin)
}

fn worker_plan(runner: &FleetRunner, rule: TargetRule, replicas: Option<&[u32]>) -> WorkerPlan {
    let workers = |replicas: &[u32]| Some(sizes::sized(&runner.fleet, replicas)?.planned_workers());
    let workers_needed = replicas.and_then(workers);
    let workers_no_retry =
        replicas.and_then(|_| workers(&plan::fewest_without_retries(runner, rule)?));

    // Two estimates from models can come out in the wrong order.
    let is_estimate = scale::fraction(&runner.fleet).is_some();
    let workers_no_retry =
        workers_no_retry.min(workers_needed.filter(|_| is_estimate).or(workers_no_retry));

    let both = workers_needed
        .zip(workers_no_retry)
        .filter(|&(_, need)| need > 0);
    WorkerPlan {
        workers_needed,
        replicas_needed: replicas.map(|replicas| replicas.iter().sum()),
        workers_no_retry,
        headroom: both.map(|(workers, need)| f64::from(workers) / f64::from(need) - 1.0),
        target_met: replicas.map_or(TargetMet::No, |_| TargetMet::Within(rule.scope)),
    }
}
