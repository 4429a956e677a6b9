//! The headline on load and recovery.

use super::phrases::{NO_REQUEST, mean_calls, multiple, peak_over_rate, share_of_runs};
use super::row::CapacityRow;
use super::target::TargetScope;
use crate::findings::results::{Entry, Results, extremes};
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::fleet::RATE;
use crate::study::runs::amount;
use crate::text::{count, counted, number};

/// For at least one row.
pub fn of_load(results: &Results<CapacityRow>) -> String {
    let of_systems =
        |row: Entry<CapacityRow>| row.success_rate.filter(|_| !row.services.is_empty());
    if let Some((worst, best)) = extremes(results.iter(), of_systems).filter(|_| results.len() > 1)
    {
        return format!(
            "{} {}",
            range_of_success(worst, best),
            collapsing_rows(results)
        );
    }

    match extremes(results.iter(), |row| row.mean_calls) {
        Some((least, most)) if results.len() > 1 => {
            format!(
                "{} {}",
                range_of_calls(least, most),
                collapsing_rows(results)
            )
        }
        Some(_) | None => of_one_row(results.get(0)),
    }
}

fn range_of_success(worst: Entry<CapacityRow>, best: Entry<CapacityRow>) -> String {
    if worst.success_rate == best.success_rate {
        return format!("In every row {}.", success(worst));
    }
    format!(
        "At best ({}) {}, and at worst ({}) {}.",
        best.name(),
        success(best),
        worst.name(),
        worst.success_in(TargetScope::WholeRun).in_words()
    )
}

fn range_of_calls(least: Entry<CapacityRow>, most: Entry<CapacityRow>) -> String {
    let fewest_calls = mean_calls(&least);
    let most_calls = mean_calls(&most);
    if fewest_calls == most_calls {
        return format!("A request makes {fewest_calls} on average in every row.");
    }

    format!(
        "A request makes from {fewest_calls} ({}) to {most_calls} ({}).",
        least.name(),
        most.name()
    )
}

fn collapsing_rows(results: &Results<CapacityRow>) -> String {
    match results.iter().filter(|row| row.has_collapses()).count() as u64 {
        0 => "No run collapses.".into(),
        rows => format!(
            "Runs collapse in {} of {} rows.",
            count(rows),
            count(results.len() as u64)
        ),
    }
}

fn of_one_row(row: Entry<CapacityRow>) -> String {
    if row.requests == 0 {
        return NO_REQUEST.into();
    }

    if !row.services.is_empty() {
        let fate = collapse_or_recovery(&row, "system").map(|fate| fate + " ");
        return format!("{}In all, {}.", fate.unwrap_or_default(), success(row));
    }

    let load = format!(
        "A request makes {} on average, and {}. Load peaks at {} a second, {}× the rate of {}.",
        mean_calls(&row),
        success(row),
        amount(row.peak_rps, "call"),
        multiple(peak_over_rate(row)),
        number(row.keys().get(&RATE).unwrap_or_default()),
    );
    match collapse_or_recovery(&row, "service") {
        Some(fate) => format!("{fate} {load}"),
        None => load,
    }
}

fn success(row: Entry<CapacityRow>) -> String {
    let success = row.success_in(TargetScope::WholeRun);
    let is_bound = row
        .keys()
        .fleet()
        .is_ok_and(|fleet| row.met_call_limit(&fleet));
    match (success.rate, success.interval()) {
        (Some(rate), _) if is_bound => {
            format!(
                "at least {} of requests succeed",
                success.low.unwrap_or(rate)
            )
        }
        (Some(Share::ALL), None) => "no request is seen to fail".into(),
        (Some(Share::NONE), None) => "no request is seen to succeed".into(),
        _ => format!("{} of requests succeed", success.in_words()),
    }
}

/// `None` if there is nothing to recover from, and no limit on the workers.
fn collapse_or_recovery(row: &CapacityRow, subject: &str) -> Option<String> {
    if row.has_collapses() {
        return Some(collapse(row, subject));
    }

    let runs = counted(row.runs, "run");
    let none = format!(
        "no collapse in {runs} (a chance below {})",
        row.collapse_high
    );
    let Some(time) = row.recovery else {
        return row
            .has_limited_workers()
            .then(|| format!("There is {none}."));
    };

    Some(match time {
        Seconds::INFINITE => {
            format!("The {subject} has not recovered when the run ends, though there is {none}.")
        }
        _ if row.has_backlogs() => format!(
            "Successes return {time} after the incident, with {none}, but a backlog remains in {}.",
            share_of_runs(row, row.backlog_rate)
        ),
        Seconds::ZERO => {
            format!("The {subject} recovers as soon as the incident ends, with {none}.")
        }
        _ => format!("The {subject} recovers {time} after the incident, with {none}."),
    })
}

fn collapse(row: &CapacityRow, subject: &str) -> String {
    let runs = share_of_runs(row, row.collapsed_share());
    let chance = if row.collapsed_share() < Share::ALL {
        format!("of {} to {}", row.collapse_low, row.collapse_high)
    } else {
        format!("above {}", row.collapse_low)
    };
    format!("The {subject} collapses in {runs} (a chance {chance}).")
}
