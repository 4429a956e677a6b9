//! From a row's runs to its cells.

use super::lab::Runs;
use super::plan::{Plan, Scope, Standing};
use super::recovery::Fault;
use super::target_to_plan_for;
use crate::findings::table::Role::{self, Extra, Hidden, Interval, Main};
use crate::findings::table::Table;
use crate::findings::table::Unit::{self, Observed, Plain, Seconds, Share};
use crate::model::fleet::Fleet;
use crate::scenario::grid::Grid;
use crate::scenario::keys::goal;
use crate::scenario::value::Value;
use crate::sim::events::tally::{Counts, Ending};
use crate::stats::binomial;
use crate::stats::times::Times;

/// One row's results.
pub struct Measured {
    pub plan: Option<Plan>,
    standing: Option<Standing>,
    pub runs: u64,
    pub collapses: u64,
    collapse_interval: (f64, f64),
    cut_short: u64,
    requests: u64,
    calls: u64,
    /// By [`Ending`].
    endings: [Option<f64>; 6],
    success_interval: Option<(f64, f64)>,
    success_after: Option<f64>,
    after_interval: Option<(f64, f64)>,
    duplicates: Option<f64>,
    mean_calls: Option<f64>,
    calls_interval: Option<(f64, f64)>,
    peak_rate: Option<f64>,
    healthy_rate: f64,
    /// The median time, and the share of the runs that recovered.
    recovery: Option<(f64, f64)>,
    utilisation: Option<f64>,
    busy_workers: Option<f64>,
    queue: Option<f64>,
    final_queue: f64,
    backlogs: u64,
    retrying_tiers: u64,
    shed: Option<f64>,
    wasted: Option<f64>,
    mean_time: Option<f64>,
    times: Option<[f64; 3]>,
    /// Whether anything could make it collapse.
    is_at_risk: bool,
}

impl Measured {
    pub fn new(
        fleet: &Fleet,
        runs: &Runs,
        healthy_rate: f64,
        standing: Option<Standing>,
        confidence: f64,
    ) -> Self {
        use Ending::*;
        let ratio = |parts: &dyn Fn(&Counts) -> (f64, f64)| {
            runs.ratio(parts).map(|estimate| estimate.value)
        };
        let mean_calls =
            runs.ratio(|run| (run.calls as f64, (run.requests - run.never_made) as f64));
        let (count, collapses) = (runs.each.len() as u64, runs.collapses());
        let plan = standing.and_then(|standing| standing.plan);
        let workers = plan.map(|plan| plan.workers).or(fleet.server.workers);
        let is_idempotent = fleet.tiers.iter().all(|tier| tier.policy.idempotent);
        Self {
            plan,
            standing,
            runs: count,
            collapses,
            collapse_interval: binomial::interval(collapses, count, confidence),
            cut_short: runs.total(|run, _| run.was_cut_short.into()),
            requests: runs.total(|run, _| run.requests),
            calls: runs.total(|run, _| run.calls),
            endings: [Success, Blocked, Exhausted, Deadline, Throttled, Unfinished]
                .map(|ending| runs.share(ending).map(|share| share.value)),
            success_interval: success_interval(runs, Scope::WholeRun, confidence),
            success_after: ratio(&|run| Scope::AfterIncident.successes_and_requests(run)),
            after_interval: success_interval(runs, Scope::AfterIncident, confidence),
            duplicates: ratio(&|run| {
                (
                    if is_idempotent {
                        0.0
                    } else {
                        run.duplicates as f64
                    },
                    run.requests as f64,
                )
            }),
            mean_calls: mean_calls.map(|calls| calls.value),
            calls_interval: mean_calls.and_then(|calls| calls.interval(confidence)),
            peak_rate: ratio(&|run| (run.peak_calls as f64, 1.0)),
            healthy_rate,
            recovery: recovery(runs),
            utilisation: workers
                .map(|workers| crate::stats::tidy(fleet.first_attempt_load() / f64::from(workers))),
            busy_workers: ratio(&|run| (run.work - run.overtime, fleet.duration)),
            queue: ratio(&|run| (run.queue_time, fleet.duration)),
            final_queue: runs.total(|_, verdict| verdict.final_queue) as f64 / count as f64,
            backlogs: runs.total(|_, verdict| verdict.has_backlog.into()),
            retrying_tiers: fleet
                .tiers
                .iter()
                .filter(|tier| tier.policy.last_attempt() > 1)
                .count() as u64,
            shed: ratio(&|run| (run.shed_calls as f64, run.calls as f64)),
            wasted: ratio(&|run| (run.wasted_work, run.work)),
            mean_time: ratio(&|run| (run.time, run.requests as f64)),
            times: runs.times.quantiles(Times::REPORTED),
            is_at_risk: workers.is_some() || fleet.server.slowdown > 0.0 || collapses > 0,
        }
    }

    fn scope(&self) -> Option<Scope> {
        self.standing.map(|standing| standing.scope)
    }

    fn ended(&self, ending: Ending) -> Option<f64> {
        self.endings[ending as usize]
    }
}

/// Across the runs, and never narrower than if requests were independent: runs without a failure all agree.
fn success_interval(runs: &Runs, scope: Scope, confidence: f64) -> Option<(f64, f64)> {
    let across = runs
        .ratio(|run| scope.successes_and_requests(run))?
        .interval(confidence)?;
    let successes = runs.total(|run, _| scope.successes_and_requests(run).0 as u64);
    let requests = runs.total(|run, _| scope.successes_and_requests(run).1 as u64);
    let independent = binomial::interval(successes, requests, confidence);
    Some((
        across.0.min(independent.0),
        across.1.max(independent.1).min(1.0),
    ))
}

fn recovery(runs: &Runs) -> Option<(f64, f64)> {
    let mut times: Vec<f64> = runs
        .each
        .iter()
        .map(|(_, verdict)| verdict.recovery)
        .collect::<Option<_>>()?;
    times.sort_by(f64::total_cmp);
    Some((
        times[(times.len() - 1) / 2],
        times.partition_point(|time| time.is_finite()) as f64 / times.len() as f64,
    ))
}

struct Columns<'r> {
    table: Table,
    rows: &'r [Measured],
}

impl Columns<'_> {
    fn add<V: Into<Value>>(
        &mut self,
        name: &str,
        label: &str,
        unit: Unit,
        role: Role,
        cell: impl Fn(&Measured) -> V,
    ) {
        self.table
            .add(name, label, unit, role, self.rows.iter().map(cell));
    }

    /// A figure that people need to see only if it is above 0 somewhere.
    fn add_if_any(
        &mut self,
        name: &str,
        label: &str,
        unit: Unit,
        cell: impl Fn(&Measured) -> Option<f64>,
    ) {
        let role = self.shown_if(Extra, |row| cell(row) > Some(0.0));
        self.add(name, label, unit, role, cell);
    }

    fn add_interval(
        &mut self,
        stem: &str,
        unit: Unit,
        role: Role,
        ends: impl Fn(&Measured) -> Option<(f64, f64)>,
    ) {
        self.add(&format!("{stem}_low"), "interval", unit, role, |row| {
            ends(row).map(|ends| ends.0)
        });
        self.add(&format!("{stem}_high"), "high", unit, Hidden, |row| {
            ends(row).map(|ends| ends.1)
        });
    }

    fn shown_if(&self, role: Role, applies: impl Fn(&Measured) -> bool) -> Role {
        if self.rows.iter().any(applies) {
            role
        } else {
            Hidden
        }
    }
}

pub fn table(grid: &Grid, rows: &[Measured]) -> Table {
    let mut columns = Columns {
        table: Table::of_inputs(grid, grid.range()),
        rows,
    };
    if target_to_plan_for(grid).is_some() {
        add_plan(&mut columns);
    } else if grid.first().optional(&goal::TARGET).is_some() {
        add_check(&mut columns);
    }
    add_outcome(&mut columns);
    add_details(&mut columns);
    columns.table
}

fn add_plan(columns: &mut Columns) {
    columns.add("workers_needed", "workers", Plain, Main, |row| {
        row.plan.map(|plan| plan.workers)
    });
    columns.add("workers_no_retry", "no-retry need", Plain, Main, |row| {
        row.plan?.without_retries
    });
    columns.add("headroom", "headroom", Share, Main, |row| {
        row.plan
            .and_then(|plan| Some(f64::from(plan.workers) / f64::from(plan.without_retries?) - 1.0))
    });
    columns.add("target_met", "target met", Plain, Hidden, |row| {
        row.plan.and(row.scope()).map_or("no", Scope::name)
    });
    add_scope(columns);
}

fn add_check(columns: &mut Columns) {
    let fault = |row: &Measured| row.standing?.fault;
    columns.add("meets_target", "meets target", Plain, Main, |row| {
        (row.requests > 0).then(|| fault(row).is_none())
    });
    columns.add("missed_for", "missed for", Plain, Extra, |row| {
        fault(row).filter(|_| row.requests > 0).map(Fault::name)
    });
    add_scope(columns);
}

fn add_scope(columns: &mut Columns) {
    columns.add("target_scope", "target scope", Plain, Hidden, |row| {
        row.scope().map(Scope::name)
    });
}

fn add_outcome(columns: &mut Columns) {
    let is_at_risk = |row: &Measured| row.is_at_risk;
    let is_after = |row: &Measured| row.scope() == Some(Scope::AfterIncident);
    let recovery = columns.shown_if(Main, |row| row.recovery.is_some());
    let [after, after_interval] = [Main, Interval].map(|role| columns.shown_if(role, is_after));
    let [collapse, collapse_interval] =
        [Main, Interval].map(|role| columns.shown_if(role, is_at_risk));
    // A single run has no interval to bound a rate of 0% or 100%.
    let success = if columns.rows.iter().any(|row| row.runs == 1) {
        Observed
    } else {
        Share
    };
    columns.add("success_rate", "success", success, Main, |row| {
        row.ended(Ending::Success)
    });
    columns.add_interval("success", Share, Interval, |row| row.success_interval);
    columns.add(
        "success_after_rate",
        "success after",
        success,
        after,
        |row| row.success_after,
    );
    columns.add_interval("success_after", Share, after_interval, |row| {
        row.after_interval
    });
    columns.add("mean_calls", "calls", Plain, Main, |row| row.mean_calls);
    columns.add_interval("mean_calls", Plain, Hidden, |row| row.calls_interval);
    columns.add("peak_rps", "peak calls/s", Plain, Main, |row| row.peak_rate);
    columns.add("recovery_s", "recovery", Seconds, recovery, |row| {
        row.recovery.map(|recovery| recovery.0)
    });
    columns.add("recovery_rate", "recovered", Observed, Hidden, |row| {
        row.recovery.map(|recovery| recovery.1)
    });
    columns.add("collapse_rate", "collapse", Share, collapse, |row| {
        row.collapses as f64 / row.runs as f64
    });
    columns.add_interval("collapse", Share, collapse_interval, |row| {
        Some(row.collapse_interval)
    });
}

fn add_details(columns: &mut Columns) {
    columns.add_if_any("utilisation", "utilisation", Share, |row| row.utilisation);
    for (index, (name, label, role)) in [
        ("time_p50_s", "p50", Hidden),
        ("time_p99_s", "p99", Extra),
        ("time_p999_s", "p99.9", Hidden),
    ]
    .into_iter()
    .enumerate()
    {
        columns.add(name, label, Seconds, role, |row| {
            row.times.map(|times| times[index])
        });
    }
    columns.add("mean_time_s", "mean time", Seconds, Hidden, |row| {
        row.mean_time
    });
    columns.add_if_any("wasted_work_share", "wasted work", Observed, |row| {
        row.wasted
    });
    columns.add_if_any("shed_share", "calls shed", Observed, |row| row.shed);
    columns.add_if_any("throttled_rate", "throttled", Observed, |row| {
        row.ended(Ending::Throttled)
    });
    columns.add_if_any("blocked_rate", "blocked", Observed, |row| {
        row.ended(Ending::Blocked)
    });
    columns.add("exhausted_rate", "exhausted", Observed, Hidden, |row| {
        row.ended(Ending::Exhausted)
    });
    columns.add_if_any("deadline_rate", "deadline", Observed, |row| {
        row.ended(Ending::Deadline)
    });
    columns.add_if_any("unfinished_rate", "unfinished", Observed, |row| {
        row.ended(Ending::Unfinished)
    });
    columns.add("duplicate_rate", "duplicates", Observed, Hidden, |row| {
        row.duplicates
    });
    columns.add_if_any("mean_queue", "mean queue", Plain, |row| row.queue);
    columns.add("final_queue", "final queue", Plain, Hidden, |row| {
        row.final_queue
    });
    columns.add("backlog_rate", "backlog", Observed, Hidden, |row| {
        row.backlogs as f64 / row.runs as f64
    });
    columns.add("retrying_tiers", "tiers that retry", Plain, Hidden, |row| {
        row.retrying_tiers
    });
    columns.add("mean_busy_workers", "busy workers", Plain, Hidden, |row| {
        row.busy_workers
    });
    columns.add("healthy_rps", "healthy successes/s", Plain, Hidden, |row| {
        row.healthy_rate
    });
    columns.add("runs", "runs", Plain, Hidden, |row| row.runs);
    columns.add("runs_cut_short", "runs cut short", Plain, Hidden, |row| {
        row.cut_short
    });
    columns.add("requests", "requests", Plain, Hidden, |row| row.requests);
    columns.add("calls", "calls in all", Plain, Hidden, |row| row.calls);
}
