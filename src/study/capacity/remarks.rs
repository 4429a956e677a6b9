//! What the rows show beside the headline, each with its remedy.

use super::doubt::TargetDoubt;
use super::phrases::{self, mean_calls, once_for_all_rows, peak_over_rate, share_of_runs};
use super::row::{CapacityRow, TargetMet};
use crate::findings::results::{Entry, Results, extremes};
use crate::model::fleet::{Fleet, Server};
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::fleet::SPARE_RATE;
use crate::scenario::keys::goal::TARGET;
use crate::study::runs::amount;
use crate::study::sweep::case::RequestCase;
use crate::text::{self, count, percent};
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
    let of_rows = CapacityRemark::VARIANTS
        .iter()
        .filter(is_news)
        .filter_map(once);
    best_defence(results, fleets)
        .into_iter()
        .chain(of_rows)
        .collect()
}

/// For a few plans that differ in nothing but their defences.
fn best_defence(results: &Results<CapacityRow>, fleets: &[Fleet]) -> Option<String> {
    const MOST_NAMED: usize = 8;

    let bare = |fleet: &Fleet| fleet.with_defences(Default::default());
    let are_alike = fleets.iter().all(|fleet| bare(fleet) == bare(&fleets[0]));
    // The spare rate is no part of a fleet, and less of it makes no plan better.
    let ask_the_same = !results.inputs.vary_in(&SPARE_RATE);
    if !are_alike || !ask_the_same || !(2..=MOST_NAMED).contains(&results.len()) {
        return None;
    }

    // A plan for the whole run meets a harder target than one for after the incident.
    let mut plans: Vec<_> = results
        .iter()
        .filter_map(|row| Some((row.workers_needed()?, row)))
        .collect();
    plans.sort_by_key(|&(workers, row)| (row.is_after_incident(), workers));
    let ((fewest, best), others) = plans.split_first()?;

    let mut words = format!(
        "The best plan is with {}: {}.",
        best.name(),
        text::counted((*fewest).into(), "worker")
    );
    for (workers, row) in others {
        let scope = if row.scope() == best.scope() {
            ""
        } else {
            ", and only after the incident"
        };
        words += &format!(
            " With {} it takes {}{scope}.",
            row.name(),
            count((*workers).into())
        );
    }
    for row in results.iter().filter(|row| row.workers_needed().is_none()) {
        words += &format!(" With {} there is no plan.", row.name());
    }
    Some(words)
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
    let blocked = row
        .blocked_rate
        .filter(|_| row.is_mostly_blocked() && fleet.dependencies.is_empty())?;
    let innermost = RequestCase {
        policy: fleet.innermost().clone(),
        service: Service {
            load: fleet.load_on(0),
            ..fleet.front().service.clone()
        },
    };
    let remedy = innermost.blockers().first()?.remedy(&innermost.policy)?;
    Some(format!(
        "{blocked} of requests end blocked: the policy {remedy}."
    ))
}

fn overload(row: &CapacityRow) -> Option<String> {
    let fullest = extremes(row.services.iter(), |own| own.utilisation).map(|(_, fullest)| fullest);
    let utilisation = fullest
        .map_or(row.utilisation, |own| own.utilisation)
        .filter(|&own| own >= 1.0)?;
    let place = fullest.map(|own| text::at(&own.name)).unwrap_or_default();

    Some(format!(
        "First attempts alone need {} of the workers' time{place}. Add workers, or shed the excess \
         with a short queue.",
        percent(utilisation)
    ))
}

fn self_sustaining_collapse(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let slows_down = fleet.slows_down();
    let can_feed_itself = (row.has_limited_workers() || slows_down) && row.retrying_tiers > 0;
    let is_trouble_over = fleet.trouble().is_none() || row.recovery.is_some();
    if !(row.has_collapses() && can_feed_itself && is_trouble_over) || overload(row).is_some() {
        return None;
    }

    let words = "The overload feeds itself: late answers cause retries, which make answers later.";
    let remedy = if fleet.is_system() {
        // What helps depends on where it is done, and is tried for a single row.
        return Some(words.into());
    } else if slows_down {
        "Spread retries out with longer, jittered waits, or limit workers and the queue"
    } else if fleet.has_defences() {
        "Bound the queue so that its wait is under the timeout, or add workers"
    } else {
        "Add a retry_budget, bound the queue so that its wait is under the timeout, or add workers"
    };
    Some(format!("{words} {remedy}."))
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

    let remedy = if servers(fleet).all(|own| own.queue.is_some() || own.max_queue_wait.is_some()) {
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

fn servers(fleet: &Fleet) -> impl Iterator<Item = &Server> {
    fleet.stations.iter().map(|own| &own.server)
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
    let limits_waiting = servers(fleet).any(|own| own.max_queue_wait > Some(Seconds::ZERO));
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
    if !is_heavy || row.retrying_tiers < 2 || fleet.is_system() || fleet.has_defences() {
        return None;
    }

    Some(format!(
        "Tiers multiply one another's retries, to {} a request over the whole run. Retry in one \
         tier only, or add a retry_budget of 10%.",
        mean_calls(&row)
    ))
}
