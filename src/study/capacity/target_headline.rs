//! The headline on a target: the workers that it takes, or whether those given meet it.

use super::doubt::TargetDoubt;
use super::margin::WIDEST_MARGIN;
use super::phrases::{self, NO_REQUEST, multiple};
use super::row::{CapacityRow, ServiceRow};
use super::system;
use super::target::FleetFault;
use crate::findings::results::{Entry, Results, extremes};
use crate::findings::typed::Named;
use crate::model::fleet::MOST_WORKERS;
use crate::model::units::Share;
use crate::scenario::keys::fleet::SPARE_RATE;
use crate::scenario::keys::goal::TARGET;
use crate::text::{self, count, counted, percent};

/// For at least one row.
pub fn of_plans(results: &Results<CapacityRow>, target: Share) -> String {
    let Some(row) = results.only() else {
        return range_of_plans(results, target)
            + &least_margin(results)
            + &rows_without_plan(results, target);
    };

    match row.workers_needed() {
        Some(workers) => {
            let rule = rule(&[row], target);
            format!(
                "It takes {} {rule}{}.{}",
                plan_in_words(&row, workers),
                beside_no_retries(&row, workers),
                margin(&row)
            )
        }
        None => why_no_plan(row, target),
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
        Some(Some(FleetFault::NoSpareRate)) => format!(
            "it is met at this rate, but missed with the {} more that spare_rate asks for",
            results.get(0).keys().get(&SPARE_RATE)
        ),
        Some(Some(fault)) => format!("it is missed ({fault})"),
        Some(None) if met == 1 => "it is met".into(),
        // No request came, as the headline has said.
        Some(None) => return String::new(),
    };
    let rule = rule(&Vec::from_iter(results.iter()), target);
    let margin = results.only().map(|only| margin(&only)).unwrap_or_default();
    format!(" The target is {rule}: {verdict}.{margin}")
}

/// A sentence with a space before it, if the row has a margin.
fn margin(row: &CapacityRow) -> String {
    match row.rate_margin() {
        None => String::new(),
        Some(0.0) => " There is no margin: 1% more traffic is not shown to meet it.".into(),
        Some(WIDEST_MARGIN) => " That holds with ten times the traffic.".into(),
        Some(margin) => format!(" That holds with up to {} more traffic.", percent(margin)),
    }
}

fn least_margin(results: &Results<CapacityRow>) -> String {
    match results
        .iter()
        .filter_map(|row| row.rate_margin())
        .reduce(f64::min)
    {
        None => String::new(),
        Some(0.0) => " Not every plan has a margin for more traffic.".into(),
        Some(least) => format!(" Each plan holds with {} more traffic.", percent(least)),
    }
}

/// `48 workers (6 replicas)`; for a system, `48 workers (32 for checkout and 16 for payment)`.
fn plan_in_words(row: &CapacityRow, workers: u32) -> String {
    /// The table has the rest.
    const MOST_NAMED: usize = 6;

    let in_replicas = |workers, replicas: Option<u32>| {
        replicas
            .filter(|&replicas| replicas != workers)
            .map(|own| counted(own.into(), "replica"))
    };
    let of_service = |own: &Named<ServiceRow>| {
        let workers = own.workers_needed?;
        let replicas = in_replicas(workers, own.replicas_needed).map(|own| format!(" in {own}"));
        Some(format!(
            "{}{} for {}",
            count(workers.into()),
            replicas.unwrap_or_default(),
            own.name
        ))
    };

    let services: Vec<_> = row.services.iter().filter_map(of_service).collect();
    let parts = match services.len() {
        1..=MOST_NAMED => Some(text::list(services, "and")),
        _ => in_replicas(workers, row.plan.and_then(|plan| plan.replicas_needed)),
    };
    workers_in_words(workers) + &parts.map(|parts| format!(" ({parts})")).unwrap_or_default()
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
fn why_no_plan(row: Entry<CapacityRow>, target: Share) -> String {
    if row.requests == 0 {
        return NO_REQUEST.into();
    }

    let goal = format!("{target} success{}", phrases::scope(row.scope()));
    if let Some(reason) = fixed_limit(row) {
        return format!("No number of workers reaches {goal}. {reason}.");
    }
    if let Some(doubt) = TargetDoubt::of(&row, target) {
        return format!(
            "Cannot tell whether any number of workers reaches {goal}. With unlimited workers, \
             success is {doubt}."
        );
    }

    let success = row.success_in(row.scope());
    let fullest = system::words::first_to_give_way(&row).map(|index| &row.services[index].name);
    let spare_rate = row.keys().get(&SPARE_RATE);
    let reason = if let Some(name) = fullest {
        format!("Even with the others unlimited, {name} gives way")
    } else if !row.always_recovers() {
        "Even unlimited workers do not always recover: add a retry_budget, or shed load".into()
    } else if success.rate.unwrap_or_default() >= target {
        let is_huge = row.mean_busy_workers * 10.0 > MOST_WORKERS.into();
        match spare_rate.is_some() && !is_huge {
            true => format!(
                "Unlimited workers do at this rate, but no number was found that does with the {spare_rate} more traffic of spare_rate"
            ),
            false if is_huge => format!(
                "It takes more than the {} that can be simulated",
                workers_in_words(MOST_WORKERS)
            ),
            false => {
                "Unlimited workers do in these runs, but the load, with its retries, cannot last"
                    .into()
            }
        }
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

/// What no plan can raise, if first attempts with the spare traffic are too much for it: a rate
/// limit, or workers that were given.
fn fixed_limit(row: Entry<CapacityRow>) -> Option<String> {
    let spare_rate = row.keys().get(&SPARE_RATE);
    let busier = row.keys().fleet().ok()?.busier(spare_rate.0);
    let with_spare = match spare_rate.is_some() {
        true => format!("With the {spare_rate} more traffic of spare_rate, first attempts"),
        false => "First attempts".into(),
    };

    let target = row.keys().get(&TARGET)?;
    let over_limit = busier.needed_stations().find_map(|station| {
        let load = busier
            .load_on(station)
            .filter(|load| load.ceiling().is_some_and(|share| share < target))?;
        let place = text::at(busier.stations[station].name);
        Some(format!(
            "{with_spare} are over the rate limit of {}{place}",
            load.limit.rate
        ))
    });
    over_limit.or_else(|| {
        let need = |own: &ServiceRow| Some(own.utilisation? * (1.0 + spare_rate.0));
        let short = row.services.iter().find(|own| need(own) >= Some(1.0))?;
        Some(format!(
            "{with_spare} need {} of the workers' time at {}: raise its workers, or leave them out",
            percent(need(short)?),
            short.name
        ))
    })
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
