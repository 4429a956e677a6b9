//! What the rows show beside the headline, each with its remedy.

use super::doubt::TargetDoubt;
use super::phrases::{self, mean_calls, once_for_all_rows, peak_over_rate, share_of_runs};
use super::row::{CapacityRow, TargetMet};
use crate::findings::results::{Entry, Results};
use crate::model::fleet::Fleet;
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::goal::TARGET;
use crate::study::runs::amount;
use crate::study::sweep::case::RequestCase;
use crate::text::percent;
use strum::VariantArray;

/// In the order in which they are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, VariantArray)]
enum CapacityRemark {
    /// The target is held only to the requests after the incident.
    NarrowedScope,
    /// The runs cannot tell whether the target is met.
    CloseCall,
    /// Most failures are of a kind that the policy could retry, and does not.
    Unretried,
    /// First attempts alone need all the workers.
    Overload,
    /// Retries keep up a collapse that neither the trouble nor first attempts would.
    SelfSustainingCollapse,
    /// Some runs neither collapse nor recover.
    SlowRecovery,
    /// Some runs end with a backlog.
    Backlog,
    /// Over a tenth of the work goes to abandoned calls.
    WastedWork,
    /// Several tiers retry, with no defence, and the load shows it.
    Amplification,
}

/// `fleets` has each row's fleet.
pub fn all(results: &Results<CapacityRow>, fleets: &[Fleet]) -> Vec<String> {
    // The headline of a lone row without a plan gives any doubt already.
    let lone_plan = results.only().and_then(|only| only.plan);
    let is_doubt_told = lone_plan.is_some_and(|plan| plan.target_met == TargetMet::No);
    let is_news =
        |remark: &&CapacityRemark| !(is_doubt_told && **remark == CapacityRemark::CloseCall);

    let once = |remark: &CapacityRemark| {
        once_for_all_rows(results, |row| remark.about(row, &fleets[row.index]))
    };
    CapacityRemark::VARIANTS
        .iter()
        .filter(is_news)
        .filter_map(once)
        .collect()
}

impl CapacityRemark {
    /// Its words, if it is true of the row.
    fn about(self, row: Entry<CapacityRow>, fleet: &Fleet) -> Option<String> {
        match self {
            Self::NarrowedScope => narrowed_scope(&row),
            Self::CloseCall => close_call(row),
            Self::Unretried => unretried(&row, fleet),
            Self::Overload => overload(&row),
            Self::SelfSustainingCollapse => self_sustaining_collapse(&row, fleet),
            Self::SlowRecovery => slow_recovery(&row),
            Self::Backlog => backlog(&row, fleet),
            Self::WastedWork => wasted_work(&row, fleet),
            Self::Amplification => amplification(row, fleet),
        }
    }
}

fn narrowed_scope(row: &CapacityRow) -> Option<String> {
    let words = "Over the whole run, with the incident, even unlimited workers miss the target in \
                 these runs. So it is held to the requests that come after the incident.";
    row.is_after_incident().then(|| words.into())
}

fn close_call(row: Entry<CapacityRow>) -> Option<String> {
    let doubt = TargetDoubt::of(&row, row.keys().get(&TARGET)?)?;

    let scope = phrases::scope(row.scope());
    Some(format!(
        "The runs cannot tell on which side of the target success{scope} lies. It is {doubt}."
    ))
}

fn unretried(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let blocked = row.blocked_rate.filter(|_| row.is_mostly_blocked())?;
    let innermost = RequestCase {
        policy: fleet.innermost().clone(),
        service: Service {
            load: fleet.load(),
            ..fleet.service.clone()
        },
    };
    let remedy = innermost.blockers().first()?.remedy(&innermost.policy)?;
    Some(format!(
        "{blocked} of requests end blocked: the policy {remedy}."
    ))
}

fn overload(row: &CapacityRow) -> Option<String> {
    let utilisation = row.utilisation.filter(|&utilisation| utilisation >= 1.0)?;

    Some(format!(
        "First attempts alone need {} of the workers' time. Add workers, or shed the excess with \
         a short queue.",
        percent(utilisation)
    ))
}

fn self_sustaining_collapse(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let slows_down = fleet.server.slowdown > Seconds::ZERO;
    let can_feed_itself = (row.has_limited_workers() || slows_down) && row.retrying_tiers > 0;
    let is_trouble_over = fleet.trouble().is_none() || row.recovery.is_some();
    if !(row.has_collapses() && can_feed_itself && is_trouble_over) || overload(row).is_some() {
        return None;
    }

    let remedy = if slows_down {
        "Spread retries out with longer, jittered waits, or limit workers and the queue"
    } else if fleet.has_defences() {
        "Bound the queue so that its wait is under the timeout, or add workers"
    } else {
        "Add a retry_budget, bound the queue so that its wait is under the timeout, or add workers"
    };
    Some(format!(
        "The overload feeds itself: late answers cause retries, which make answers later. {remedy}."
    ))
}

fn slow_recovery(row: &CapacityRow) -> Option<String> {
    let recovered = row.recovery_rate?;
    if recovered == Share::ALL || row.has_collapses() {
        return None;
    }

    Some(format!(
        "In {} successes are still below 90% of healthy in the last eighth. Add workers, or raise \
         duration to see more.",
        share_of_runs(row, recovered.rest())
    ))
}

fn backlog(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    if !row.has_backlogs() {
        return None;
    }

    let remedy = if fleet.server.queue.is_some() || fleet.server.max_queue_wait.is_some() {
        "Add workers, or lower queue or max_queue_wait"
    } else if row.wasted_work_share > Some(Share::NONE) {
        "Add workers, or shed it with queue or max_queue_wait"
    } else {
        "Add workers, bound the queue, or set a timeout with drop_abandoned"
    };
    Some(format!(
        "A backlog still stands at the end of {}: over all runs the queue ends at {} on average, \
         and p99 is {}. {remedy}.",
        share_of_runs(row, row.backlog_rate),
        amount(row.final_queue, "call"),
        row.time_p99?,
    ))
}

fn wasted_work(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let wasted = row
        .wasted_work_share
        .filter(|&wasted| wasted > Share(0.1))?;

    let share = if wasted == Share::ALL {
        "In these runs all".into()
    } else {
        wasted.to_string()
    };
    let limits_waiting = fleet.server.max_queue_wait > Some(Seconds::ZERO);
    let remedy = if row.mean_queue > 0.0 && !limits_waiting {
        "Set max_queue_wait well under the timeout, or bound the queue"
    } else {
        "Give each timeout room for the calls and retries inside it"
    };
    Some(format!(
        "{share} of the work goes to calls that nobody is waiting for. {remedy}."
    ))
}

fn amplification(row: Entry<CapacityRow>, fleet: &Fleet) -> Option<String> {
    let is_heavy = peak_over_rate(row) > 4.0 && row.mean_calls > Some(1.5);
    if !is_heavy || row.retrying_tiers < 2 || fleet.has_defences() {
        return None;
    }

    Some(format!(
        "Tiers multiply one another's retries, to {} a request over the whole run. Retry in one \
         tier only, or add a retry_budget of 10%.",
        mean_calls(&row)
    ))
}
