//! The headline on a target: the workers that it takes, or whether those given meet it.

use super::doubt::TargetDoubt;
use super::phrases::{self, NO_REQUEST, multiple};
use super::row::CapacityRow;
use crate::findings::results::{Entry, Results, extremes};
use crate::model::fleet::MOST_WORKERS;
use crate::model::units::Share;
use crate::text::{count, counted};

/// For at least one row.
pub fn of_plans(results: &Results<CapacityRow>, target: Share) -> String {
    let Some(row) = results.only() else {
        return range_of_plans(results, target) + &rows_without_plan(results, target);
    };

    match row.workers_needed() {
        Some(workers) => {
            let rule = rule(&[row], target);
            format!(
                "It takes {} {rule}{}.",
                workers_in_words(workers),
                beside_no_retries(&row, workers)
            )
        }
        None => why_no_plan(&row, target),
    }
}

/// A sentence to follow the headline on load, with the space before it.
pub fn of_checks(results: &Results<CapacityRow>, target: Share) -> String {
    let is_met = |row: &Entry<CapacityRow>| {
        row.check
            .is_some_and(|check| check.meets_target == Some(true))
    };
    let met = results.iter().filter(is_met).count() as u64;

    let verdict = match results.only().map(|only| only.missed_for()) {
        None => format!(
            "it is met in {} of {} rows",
            count(met),
            count(results.len() as u64)
        ),
        Some(Some(fault)) => format!("it is missed ({fault})"),
        Some(None) if met == 1 => "it is met".into(),
        // No request came, as the headline has said.
        Some(None) => return String::new(),
    };
    let rule = rule(&Vec::from_iter(results.iter()), target);
    format!(" The target is {rule}: {verdict}.")
}

/// What these rows are held to: `to reach 99% success`.
fn rule(rows: &[Entry<CapacityRow>], target: Share) -> String {
    let scope = match rows.iter().filter(|row| row.is_after_incident()).count() {
        0 => String::new(),
        after if after == rows.len() => " after the incident".into(),
        after => format!(
            " (in {}, only after the incident)",
            counted(after as u64, "row")
        ),
    };

    let has_incident = rows.iter().any(|row| row.recovery.is_some());
    let recover = if has_incident {
        "recover and clear the backlog in every run, and to "
    } else {
        ""
    };
    format!("to {recover}reach {target} success{scope}")
}

fn workers_in_words(workers: u32) -> String {
    counted(workers.into(), "worker")
}

fn beside_no_retries(row: &CapacityRow, workers: u32) -> String {
    let or_incident = if row.recovery.is_some() {
        " or an incident"
    } else {
        ""
    };
    match row.plan.and_then(|plan| plan.workers_no_retry) {
        None => String::new(),
        Some(need) if need == workers => format!(", the same as without retries{or_incident}"),
        Some(need) => {
            let ratio = multiple(f64::from(workers) / f64::from(need));
            format!(
                ": {ratio}× the {} needed without retries{or_incident}",
                count(need.into())
            )
        }
    }
}

/// The row then describes unlimited workers.
fn why_no_plan(row: &CapacityRow, target: Share) -> String {
    if row.requests == 0 {
        return NO_REQUEST.into();
    }

    let goal = format!("{target} success{}", phrases::scope(row.scope()));
    if let Some(doubt) = TargetDoubt::of(row, target) {
        return format!(
            "Cannot tell whether any number of workers reaches {goal}. With unlimited workers, \
             success is {doubt}."
        );
    }

    let success = row.success_in(row.scope());
    let reason = if !row.always_recovers() {
        "Even unlimited workers do not always recover: add a retry_budget, or shed load".into()
    } else if success.rate.unwrap_or_default() >= target {
        format!(
            "It takes more than the {} that can be simulated",
            workers_in_words(MOST_WORKERS)
        )
    } else if row.is_mostly_blocked() {
        format!(
            "With unlimited workers, success is {}, as most failures are not retried",
            success.in_words()
        )
    } else {
        format!(
            "With unlimited workers, success is {}: raise attempts or timeout, or lower target",
            success.in_words()
        )
    };
    format!("No number of workers reaches {goal}. {reason}.")
}

fn range_of_plans(results: &Results<CapacityRow>, target: Share) -> String {
    let plans = results
        .iter()
        .filter_map(|row| Some((row, row.workers_needed()?)));
    let Some(((least_row, least), (most_row, most))) =
        extremes(plans.clone(), |(_, workers)| Some(workers))
    else {
        let rule = rule(&Vec::from_iter(results.iter()), target);
        return format!("No number of workers was found {rule}.");
    };

    let mut range = workers_in_words(least);
    if least < most {
        range = format!(
            "from {range} ({}) to {} ({})",
            least_row.name(),
            count(most.into()),
            most_row.name()
        );
    }
    let planned: Vec<_> = plans.map(|(row, _)| row).collect();
    format!("It takes {range} {}.", rule(&planned, target))
}

/// Sentences with a space before each.
fn rows_without_plan(results: &Results<CapacityRow>, target: Share) -> String {
    let unplanned = results.iter().filter(|row| row.workers_needed().is_none());
    let is_unsure =
        |row: &Entry<CapacityRow>| row.requests == 0 || TargetDoubt::of(row, target).is_some();
    let unsure = unplanned.clone().filter(is_unsure).count();
    let out_of_reach = unplanned.count() - unsure;

    let sentence = |rows: usize, finding: &str| match rows {
        0 => String::new(),
        _ => format!(" In {} {finding}.", counted(rows as u64, "row")),
    };
    sentence(out_of_reach, "no number is enough")
        + &sentence(unsure, "the runs are too few to tell")
}
