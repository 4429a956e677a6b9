//! What the rows say of the target, in sentences.

use super::plan::Scope;
use super::words::times;
use crate::findings::table::Table;
use crate::model::fleet::MOST_WORKERS;
use crate::study::runs::{Line, amount, lines};
use crate::text::{count, counted, number, percent};

/// The limit of the key `runs`.
const MOST_RUNS: f64 = 1e6;

/// The planner's headline.
pub fn planned(table: &Table, target: f64) -> String {
    if table.len() == 1 {
        plan(Line::new(table, 0), target)
    } else {
        plans(table, target)
    }
}

/// Whether the workers that were given meet the target, and by what rule.
pub fn checked(table: &Table, target: f64) -> String {
    let met = lines(table)
        .filter(|line| line.get("requests") > 0.0 && line.text("missed_for").is_empty())
        .count();
    let verdict = match (table.len(), Line::new(table, 0).text("missed_for")) {
        (1, _) if met == 1 => "it is met".into(),
        (1, "") => return String::new(),
        (1, fault) => format!("it is missed ({fault})"),
        (rows, _) => format!(
            "it is met in {} of {} rows",
            count(met as u64),
            count(rows as u64)
        ),
    };
    format!(" The target is {}: {verdict}.", goal(lines(table), target))
}

pub fn is_after_incident(line: Line) -> bool {
    line.text("target_scope") == Scope::AfterIncident.name()
}

/// The rule that these rows are held to.
fn goal<'t>(rows: impl Iterator<Item = Line<'t>> + Clone, target: f64) -> String {
    let scope = match rows.clone().filter(|&line| is_after_incident(line)).count() {
        0 => String::new(),
        after if after == rows.clone().count() => " after the incident".into(),
        after => format!(
            " (in {}, only after the incident)",
            counted(after as u64, "row")
        ),
    };
    let has_incident = rows
        .clone()
        .any(|line| line.optional("recovery_s").is_some());
    let recover = if has_incident {
        "recover and clear the backlog in every run, and to "
    } else {
        ""
    };
    format!("to {recover}reach {} success{scope}", percent(target))
}

fn plan(line: Line, target: f64) -> String {
    let Some(workers) = line.optional("workers_needed") else {
        return no_plan(line, target);
    };
    let yardstick = line
        .optional("workers_no_retry")
        .map_or(String::new(), |need| {
            let calm = if line.optional("recovery_s").is_some() {
                " or an incident"
            } else {
                ""
            };
            match workers / need {
                1.0 => format!(", the same as without retries{calm}"),
                ratio => format!(
                    ": {}× the {} needed without retries{calm}",
                    times(ratio),
                    number(need)
                ),
            }
        });
    format!(
        "It takes {} {}{yardstick}.",
        amount(workers, "worker"),
        goal(std::iter::once(line), target)
    )
}

fn no_plan(line: Line, target: f64) -> String {
    let (stem, scope) = judged(line);
    let goal = format!("{} success{scope}", percent(target));
    let reason = match doubt(line, target) {
        _ if line.get("requests") == 0.0 => {
            return "No request came in any run; raise rate or duration.".into();
        }
        Some(doubt) => {
            return format!(
                "Cannot tell whether any number of workers reaches {goal}. With unlimited workers, success is {doubt}."
            );
        }
        None if is_unwell(line) => {
            "Even unlimited workers do not always recover: add a retry_budget, or shed load".into()
        }
        None if line.get(&format!("{stem}_rate")) >= target => {
            format!(
                "It takes more than the {} that can be simulated",
                counted(MOST_WORKERS.into(), "worker")
            )
        }
        None => format!(
            "With unlimited workers, success is {}: raise attempts or timeout, or lower target",
            line.rate_in_words(stem)
        ),
    };
    format!("No number of workers reaches {goal}. {reason}.")
}

fn plans(table: &Table, target: f64) -> String {
    let is_planned = |line: &Line| line.optional("workers_needed").is_some();
    let unplanned = || lines(table).filter(|line| !is_planned(line));
    let unsure = unplanned()
        .filter(|&line| line.get("requests") == 0.0 || doubt(line, target).is_some())
        .count();
    let rest = [
        (unplanned().count() - unsure, "no number is enough"),
        (unsure, "the runs are too few to tell"),
    ];
    let rest: String = rest
        .iter()
        .filter(|(rows, _)| *rows > 0)
        .map(|(rows, fate)| format!(" In {} {fate}.", counted(*rows as u64, "row")))
        .collect();
    let Some((least, most)) = Line::extremes(lines(table), "workers_needed") else {
        return format!(
            "No number of workers was found {}.{rest}",
            goal(lines(table), target)
        );
    };
    let [fewest, most_workers] = [least, most].map(|line| line.get("workers_needed"));
    let range = match fewest == most_workers {
        true => amount(fewest, "worker"),
        false => format!(
            "from {} ({}) to {} ({})",
            amount(fewest, "worker"),
            least.name(),
            number(most_workers),
            most.name()
        ),
    };
    format!(
        "It takes {range} {}.{rest}",
        goal(lines(table).filter(is_planned), target)
    )
}

/// The stem of the success columns that the target is held to, and words for their scope.
fn judged(line: Line) -> (&'static str, &'static str) {
    if is_after_incident(line) {
        ("success_after", " after the incident")
    } else {
        ("success", "")
    }
}

fn is_unwell(line: Line) -> bool {
    line.get("collapse_rate") > 0.0
        || line
            .optional("recovery_rate")
            .is_some_and(|share| share < 1.0)
}

/// The success rate and the runs to use, if the verdict rests on that rate and its interval holds the target.
fn doubt(line: Line, target: f64) -> Option<String> {
    let (stem, runs) = (judged(line).0, line.get("runs"));
    if is_unwell(line) || !["", "low success"].contains(&line.text("missed_for")) {
        return None;
    }
    let [rate, low, high] =
        ["rate", "low", "high"].map(|part| line.optional(&format!("{stem}_{part}")));
    let (rate, Some((low, high))) = (rate?, low.zip(high)) else {
        return Some("uncertain, as a single run has no interval; use about 100 runs".into());
    };
    // An interval narrows with the root of the runs. The gap is itself noise, so aim for half of it, within reason.
    let reach = if target < rate {
        rate - low
    } else {
        high - rate
    };
    let needed = runs
        * (2.0 * reach / (target - rate).abs())
            .clamp(2.0, 10.0)
            .powi(2);
    let unit = libm::exp10(libm::log10(needed).floor());
    let range = if high < 1.0 {
        format!("{} to {}", percent(low), percent(high))
    } else {
        format!("at least {}", percent(low))
    };
    (low < target && target < high).then(|| {
        format!(
            "{range} in {}; use about {} runs",
            counted(runs as u64, "run"),
            number(((needed / unit).ceil() * unit).min(MOST_RUNS))
        )
    })
}

pub fn close_call(line: Line, target: f64) -> Option<String> {
    let doubt = doubt(line, target)?;
    Some(format!(
        "The runs cannot tell on which side of the target success{} lies. It is {doubt}.",
        judged(line).1
    ))
}

pub fn narrowed_scope(line: Line) -> Option<String> {
    let text = "Over the whole run, with the incident, even unlimited workers miss the target in these runs. So it is \
                held to the requests that come after the incident.";
    is_after_incident(line).then(|| text.into())
}
