//! A row of `capacity`, and which of its columns people see.

pub use super::system_row::{CallRow, ServiceRow};
use super::target::{FleetFault, TargetScope};
use crate::findings::table::Unit;
use crate::findings::typed::{Cell, Heading, Named, declare_row};
use crate::model::fleet::Fleet;
use crate::model::units::{Seconds, Share};
use crate::scenario::value::Value;
use crate::study::success::rate_in_words;

declare_row! {
    /// What became of a fleet, over all its runs. With a plan, that is the planned fleet; where the
    /// planner finds none, it has unlimited workers.
    ///
    /// A figure about requests or calls is `None` if there were none, and an interval across the
    /// runs is `None` for a single run.
    #[derive(Debug, Clone, PartialEq)]
    pub struct CapacityRow(rows) {
        /// With a `target` and no `workers`: the fewest that meet it.
        plan: Option<WorkerPlan>;
        /// With a `target` and `workers`: whether they meet it.
        check: Option<TargetCheck>;
        /// With a `target`: the requests that it is held to.
        held_to: Option<HeldTo>;
        /// The share of all requests that succeed.
        success_rate: Option<Share> = Heading::main("success").unit(unit_of_success(rows));
        /// The low end of its interval across the runs.
        success_low: Option<Share> = Heading::interval();
        /// The high end.
        success_high: Option<Share> = Heading::hidden("high");
        /// The share that succeed of the requests that come after the incident and the spike.
        success_after_rate: Option<Share> = Heading::main("success after")
            .unit(unit_of_success(rows))
            .only_if(any_is_after_incident(rows));
        /// The low end of its interval across the runs.
        success_after_low: Option<Share> = Heading::interval().only_if(any_is_after_incident(rows));
        /// The high end.
        success_after_high: Option<Share> = Heading::hidden("high");
        /// The calls that reach the service, for each request.
        mean_calls: Option<f64> = Heading::main("calls");
        /// The low end of its interval across the runs.
        mean_calls_low: Option<f64> = Heading::hidden("interval");
        /// The high end.
        mean_calls_high: Option<f64> = Heading::hidden("high");
        /// The most calls in one whole second, as a mean over the runs.
        peak_rps: f64 = Heading::main("peak calls/s");
        /// The median time from the end of the incident until successes stay above 90% of healthy;
        /// infinite for never. `None` without an incident that ends before the last eighth.
        recovery: Option<Seconds> =
            Heading::main("recovery").only_if(rows.iter().any(|row| row.recovery.is_some()));
        /// The share of the runs that recover before their last eighth.
        recovery_rate: Option<Share> = Heading::hidden("recovered").observed();
        /// The chance that a run's last eighth gets under half of the healthy successes.
        collapse_rate: Share = Heading::main("collapse").only_if(any_can_collapse(rows));
        /// The low end of its Clopper–Pearson interval.
        collapse_low: Share = Heading::interval().only_if(any_can_collapse(rows));
        /// The high end.
        collapse_high: Share = Heading::hidden("high");
        /// The part of the workers' time that first attempts alone need, which can be above 1.
        /// `None` if workers are unlimited.
        utilisation: Option<f64> = Heading::extra("utilisation")
            .unit(Unit::Share)
            .only_if(rows.iter().any(|row| row.utilisation > Some(0.0)));
        /// The median time from a request's first call to its end, whatever the outcome.
        time_p50: Option<Seconds> = Heading::hidden("p50");
        /// The 99th percentile of that time.
        time_p99: Option<Seconds> = Heading::extra("p99");
        /// The 99.9th.
        time_p999: Option<Seconds> = Heading::hidden("p99.9");
        /// Its mean.
        mean_time: Option<Seconds> = Heading::hidden("mean time");
        /// The share of the time of service that goes to calls that some tier has given up on.
        wasted_work_share: Option<Share> =
            if_seen("wasted work", rows, |row| row.wasted_work_share);
        /// The share of the calls that get a 429 from the rate limit; `None` without one.
        limited_share: Option<Share> = if_seen("over the limit", rows, |row| row.limited_share);
        /// The share of the calls that the service has no room for.
        shed_share: Option<Share> = if_seen("calls shed", rows, |row| row.shed_share);
        /// The share of the requests that a defence of the outermost tier stops.
        throttled_rate: Option<Share> = if_seen("throttled", rows, |row| row.throttled_rate);
        /// The share that end on a failure that is not retried.
        blocked_rate: Option<Share> = if_seen("blocked", rows, |row| row.blocked_rate);
        /// The share that use up their attempts.
        exhausted_rate: Option<Share> = Heading::hidden("exhausted").observed();
        /// The share that the deadline ends.
        deadline_rate: Option<Share> = if_seen("deadline", rows, |row| row.deadline_rate);
        /// The share that have not ended when their run is cut short.
        unfinished_rate: Option<Share> = if_seen("unfinished", rows, |row| row.unfinished_rate);
        /// The share whose write is applied more than once; 0 if every tier is idempotent, and
        /// `None` in a system.
        duplicate_rate: Option<Share> = Heading::hidden("duplicates").observed();
        /// The calls in the queue, as a mean over the run's duration.
        mean_queue: f64 =
            Heading::extra("mean queue").only_if(rows.iter().any(|row| row.mean_queue > 0.0));
        /// The calls in the queue at the end, as a mean over the runs.
        final_queue: f64 = Heading::hidden("final queue");
        /// The share of the runs whose queue is not seen empty in the last eighth, and ends with
        /// more calls than there are workers.
        backlog_rate: Share = Heading::hidden("backlog").observed();
        /// The tiers that may make more than one attempt.
        retrying_tiers: u64 = Heading::hidden("tiers that retry");
        /// The workers that are busy, as a mean over the run's duration.
        mean_busy_workers: f64 = Heading::hidden("busy workers");
        /// The successes a second, in the last eighth, with unlimited workers and no incident.
        healthy_rps: f64 = Heading::hidden("healthy successes/s");
        /// The runs simulated.
        runs: u64 = Heading::hidden("runs");
        /// Those that had plainly collapsed when they reached a limit of the simulation.
        runs_cut_short: u64 = Heading::hidden("runs cut short");
        /// The requests in all the runs.
        requests: u64 = Heading::hidden("requests");
        /// The calls that reached the service in all the runs.
        calls: u64 = Heading::hidden("calls in all");
        /// Whether load slows the service down, so that even unlimited workers can collapse. `None`
        /// in saved results that lack the column.
        slows_down: Option<bool> = Heading::hidden("slows down");
        /// The runs that collapse. With rare outages or busy hours, that is not `collapse_rate` of
        /// them. `None` in saved results that lack the column.
        collapsed_runs: Option<u64> = Heading::hidden("runs that collapse");
        /// Those of a system, each before those that it calls.
        services: Vec<Named<ServiceRow>>;
        /// Those of a system: from outside, and then by their caller and their stage.
        system_calls: Vec<Named<CallRow>>;
    }
}

declare_row! {
    /// The planner's answer.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct WorkerPlan(rows) {
        /// The fewest workers that meet the target, also with `spare_rate` more traffic; `None` if no
        /// number was found. In a system, the sum over the services that are planned.
        workers_needed: Option<u32> = Heading::main("workers");
        /// The same in replicas.
        replicas_needed: Option<u32> = Heading::main("replicas")
            .only_if(rows.iter().any(|row| row.replicas_needed != row.workers_needed));
        /// What the same traffic needs with single attempts and no incident.
        workers_no_retry: Option<u32> = Heading::main("no-retry need");
        /// What the answer adds to that, as a part of it: 1 is twice as many.
        headroom: Option<f64> = Heading::main("headroom").unit(Unit::Share);
        /// Whether the target is met, and by which requests.
        target_met: TargetMet = Heading::hidden("target met");
    }
}

declare_row! {
    /// How the workers that were given stand to the target.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct TargetCheck(_rows) {
        /// By the rule that the planner follows; `None` if no request came.
        meets_target: Option<bool> = Heading::main("meets target");
        /// The first test that they fail.
        missed_for: Option<FleetFault> = Heading::extra("missed for");
    }
}

declare_row! {
    /// What a plan and a check have in common.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct HeldTo(_rows) {
        /// The requests that the target is held to.
        target_scope: TargetScope = Heading::hidden("target scope");
        /// By what share `rate` can grow before the fleet misses its target, to 1% of the rate and up
        /// to ten times it. `None` if it misses already.
        rate_margin: Option<f64> = Heading::main("rate margin").unit(Unit::Share);
    }
}

/// Whether the planner met its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TargetMet {
    /// It found no number of workers that does.
    No,
    /// It did, for these requests.
    Within(TargetScope),
}

impl Cell for TargetMet {
    fn to_value(&self) -> Value {
        match self {
            Self::No => "no".into(),
            Self::Within(scope) => scope.to_value(),
        }
    }

    fn from_value(value: &Value) -> Option<Self> {
        if *value == Self::No.to_value() {
            return Some(Self::No);
        }
        TargetScope::from_value(value).map(Self::Within)
    }
}

/// The success of the requests in one [`TargetScope`].
#[derive(Debug, Clone, Copy)]
pub struct ScopedSuccess {
    pub rate: Option<Share>,
    pub low: Option<Share>,
    pub high: Option<Share>,
}

impl ScopedSuccess {
    pub fn interval(self) -> Option<(Share, Share)> {
        self.low.zip(self.high)
    }

    pub fn in_words(self) -> String {
        rate_in_words(self.rate.unwrap_or_default(), self.interval())
    }
}

impl CapacityRow {
    pub(super) fn workers_needed(&self) -> Option<u32> {
        self.plan?.workers_needed
    }

    pub(super) fn missed_for(&self) -> Option<FleetFault> {
        self.check?.missed_for
    }

    /// The whole run, if there is no target.
    pub(super) fn scope(&self) -> TargetScope {
        self.held_to
            .map_or(TargetScope::WholeRun, |held_to| held_to.target_scope)
    }

    pub(super) fn is_after_incident(&self) -> bool {
        self.scope() == TargetScope::AfterIncident
    }

    pub(super) fn success_in(&self, scope: TargetScope) -> ScopedSuccess {
        match scope {
            TargetScope::WholeRun => ScopedSuccess {
                rate: self.success_rate,
                low: self.success_low,
                high: self.success_high,
            },
            TargetScope::AfterIncident => ScopedSuccess {
                rate: self.success_after_rate,
                low: self.success_after_low,
                high: self.success_after_high,
            },
        }
    }

    /// Whether most requests that fail do so on a failure that is not retried.
    pub(super) fn is_mostly_blocked(&self) -> bool {
        let failing = self.success_rate.unwrap_or(Share::ALL).rest();
        self.blocked_rate
            .is_some_and(|blocked| blocked.0 > failing.0 / 2.0)
    }

    /// Whether requests with unlimited attempts reached the simulation's limit on calls. With
    /// several tiers, a row does not tell which of them ran out of attempts.
    pub(super) fn met_call_limit(&self, fleet: &Fleet) -> bool {
        let is_unlimited = fleet.callers().count() == 1 && fleet.innermost().attempts.is_none();
        is_unlimited && self.exhausted_rate > Some(Share::NONE)
    }

    pub(super) fn has_limited_workers(&self) -> bool {
        self.utilisation.is_some() || self.services.iter().any(|own| own.utilisation.is_some())
    }

    pub(super) fn has_collapses(&self) -> bool {
        self.collapse_rate > Share::NONE
    }

    /// As a share of the runs that were made.
    pub(super) fn collapsed_share(&self) -> Share {
        self.collapsed_runs.map_or(self.collapse_rate, |collapsed| {
            Share::of(collapsed, self.runs)
        })
    }

    pub(super) fn rate_margin(&self) -> Option<f64> {
        self.held_to?.rate_margin
    }

    pub(super) fn has_backlogs(&self) -> bool {
        self.backlog_rate > Share::NONE
    }

    /// Whether every run ends with its successes back at a healthy level.
    pub(super) fn always_recovers(&self) -> bool {
        !self.has_collapses() && self.recovery_rate.is_none_or(|share| share == Share::ALL)
    }
}

/// A single run has no interval to bound a rate of 0% or 100%.
fn unit_of_success(rows: &[&CapacityRow]) -> Unit {
    if rows.iter().any(|row| row.runs == 1) {
        Unit::Observed
    } else {
        Unit::Share
    }
}

fn any_is_after_incident(rows: &[&CapacityRow]) -> bool {
    rows.iter().any(|row| row.is_after_incident())
}

fn any_can_collapse(rows: &[&CapacityRow]) -> bool {
    rows.iter()
        .any(|row| row.has_limited_workers() || row.slows_down == Some(true) || row.has_collapses())
}

/// For a share that people need to see only if it is above 0 somewhere.
fn if_seen(
    label: &str,
    rows: &[&CapacityRow],
    share: fn(&CapacityRow) -> Option<Share>,
) -> Heading {
    let is_seen = rows.iter().any(|row| share(row) > Some(Share::NONE));
    Heading::extra(label).observed().only_if(is_seen)
}
