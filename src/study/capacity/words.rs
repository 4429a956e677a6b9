//! What the rows say, in sentences.

use super::recovery::{self, LAST_PART};
use super::{size, target, target_to_plan_for};
use crate::findings::Findings;
use crate::findings::table::Table;
use crate::model::policy::MOST_ATTEMPTS;
use crate::scenario::grid::Grid;
use crate::scenario::keys::goal;
use crate::sim::events::fleet::MOST_UNDER_WAY;
use crate::study::runs::{Line, amount, lines};
use crate::text::{count, counted, duration, number, percent};

/// For a table with at least one row.
pub fn describe(grid: &Grid, findings: &mut Findings) {
    let table = &findings.table;
    let (goal, is_planned) = (
        grid.first().optional(&goal::TARGET),
        target_to_plan_for(grid).is_some(),
    );
    findings.headline = match goal {
        Some(goal) if is_planned => target::planned(table, goal),
        Some(goal) => outcomes(table) + &target::checked(table, goal),
        None => outcomes(table),
    };
    let headline_says_it = table.len() == 1 && Line::new(table, 0).text("target_met") == "no";
    let close_call = |line: Line| target::close_call(line, goal.filter(|_| !headline_says_it)?);
    findings.remarks = first_that_apply(
        table,
        &[
            &target::narrowed_scope,
            &close_call,
            &overload,
            &collapse,
            &lingering,
            &backlog,
            &waste,
            &amplification,
        ],
    );
    findings.notes.extend(first_that_apply(
        table,
        &[
            &cut_short,
            &late_trouble,
            &few_successes,
            &idle_keys,
            &endless,
        ],
    ));
    findings.assumptions = ASSUMPTIONS.map(String::from).into();
    if findings.table.len() == 1 {
        for name in [
            "workers_needed",
            "workers_no_retry",
            "headroom",
            "target_met",
        ] {
            if let Some(cell) = findings
                .table
                .column(name)
                .map(|column| column.cell(0).clone())
            {
                findings.summarise(name, cell);
            }
        }
    }
}

const ASSUMPTIONS: [&str; 4] = [
    "Requests arrive at random, however the service is doing, and every run starts empty.",
    "Workers share one first-in, first-out queue. Tiers only call and retry: they have no workers of their own.",
    "Healthy is what unlimited workers would get without the incident. A run has collapsed if its last eighth gets \
     under half of that, and has recovered once successes stay above 90% of it.",
    "Intervals are taken across runs, as the calls within one are not independent.",
];

type Sentence<'a> = &'a dyn Fn(Line) -> Option<String>;

/// Each sentence once, for the first row that it applies to.
fn first_that_apply(table: &Table, sentences: &[Sentence]) -> Vec<String> {
    let first = |sentence: &Sentence| {
        let mut found = lines(table).filter_map(|line| Some((line, sentence(line)?)));
        let (line, text) = found.next()?;
        Some(match 1 + found.count() {
            _ if lines(table).all(|line| sentence(line).as_ref() == Some(&text)) => text,
            1 => format!("With {}: {text}", line.name()),
            rows => format!(
                "In {} rows, such as {}: {text}",
                count(rows as u64),
                line.name()
            ),
        })
    };
    sentences.iter().filter_map(first).collect()
}

fn outcome(line: Line) -> String {
    if line.get("requests") == 0.0 {
        return "No request came in any run; raise rate or duration.".into();
    }
    let success = match (line.get("success_rate"), line.optional("success_low")) {
        (1.0, None) => "no request is seen to fail".into(),
        (0.0, None) => "no request is seen to succeed".into(),
        _ => format!("{} of requests succeed", line.rate_in_words("success")),
    };
    let load = format!(
        "A request makes {} on average, and {success}. Load peaks at {} a second, {}× the rate of {}.",
        calls(line),
        amount(line.get("peak_rps"), "call"),
        times(line.get("peak_rps") / line.get("rate")),
        number(line.get("rate")),
    );
    [fate(line), Some(load)]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(" ")
}

fn calls(line: Line) -> String {
    amount(line.get("mean_calls"), "call")
}

/// A share of a row's runs as a count: `3 of 40 runs`, `all 40 runs`.
pub fn runs_in_words(line: Line, share: f64) -> String {
    match (
        (share * line.get("runs")).round() as u64,
        line.get("runs") as u64,
    ) {
        (1, 1) => "the only run".into(),
        (2, 2) => "both runs".into(),
        (some, all) if some == all => format!("all {} runs", count(all)),
        (some, all) => format!("{} of {} runs", count(some), count(all)),
    }
}

fn fate(line: Line) -> Option<String> {
    let (runs, collapse) = (line.get("runs"), line.get("collapse_rate"));
    let [low, high] = ["collapse_low", "collapse_high"].map(|name| percent(line.get(name)));
    let none = format!(
        "no collapse in {} (a chance below {high})",
        counted(runs as u64, "run")
    );
    Some(match line.optional("recovery_s") {
        _ if collapse > 0.0 => {
            let chance = if collapse < 1.0 {
                format!("of {low} to {high}")
            } else {
                format!("above {low}")
            };
            format!(
                "The service collapses in {} (a chance {chance}).",
                runs_in_words(line, collapse)
            )
        }
        Some(f64::INFINITY) => {
            format!("The service has not recovered when the run ends, though there is {none}.")
        }
        Some(time) if line.get("backlog_rate") > 0.0 => format!(
            "Successes return {} after the incident, with {none}, but a backlog remains in {}.",
            duration(time),
            runs_in_words(line, line.get("backlog_rate"))
        ),
        Some(0.0) => format!("The service recovers as soon as the incident ends, with {none}."),
        Some(time) => format!(
            "The service recovers {} after the incident, with {none}.",
            duration(time)
        ),
        None if line.optional("utilisation").is_some() => format!("There is {none}."),
        None => return None,
    })
}

fn outcomes(table: &Table) -> String {
    let Some((least, most)) =
        Line::extremes(lines(table), "mean_calls").filter(|_| table.len() > 1)
    else {
        return outcome(Line::new(table, 0));
    };
    let [fewest, most_calls] = [least, most].map(calls);
    let load = match fewest == most_calls {
        true => format!("A request makes {fewest} on average in every row."),
        false => format!(
            "A request makes from {fewest} ({}) to {most_calls} ({}).",
            least.name(),
            most.name()
        ),
    };
    match lines(table)
        .filter(|line| line.get("collapse_rate") > 0.0)
        .count()
    {
        0 => format!("{load} No run collapses."),
        rows => format!(
            "{load} Runs collapse in {} of {} rows.",
            count(rows as u64),
            count(table.len() as u64)
        ),
    }
}

/// A multiple, to two or three digits.
pub fn times(ratio: f64) -> String {
    number(if ratio < 2.0 {
        (ratio * 100.0).round() / 100.0
    } else {
        (ratio * 10.0).round() / 10.0
    })
}

fn overload(line: Line) -> Option<String> {
    (line.get("utilisation") >= 1.0).then(|| {
        let load = percent(line.get("utilisation"));
        format!(
            "First attempts alone need {load} of the workers' time. Add workers, or shed the excess with a short queue."
        )
    })
}

fn collapse(line: Line) -> Option<String> {
    let has_ended = trouble_ends(line).is_none() || line.optional("recovery_s").is_some();
    let can_overload = line.optional("utilisation").is_some() || line.get("slowdown_s") > 0.0;
    let can_feed_itself = can_overload && line.get("retrying_tiers") > 0.0;
    (line.get("collapse_rate") > 0.0 && can_feed_itself && has_ended && overload(line).is_none()).then(|| {
        let remedy = match line.get("slowdown_s") > 0.0 {
            true => "Spread retries out with longer, jittered waits, or limit workers and the queue",
            false if is_defended(line) => "Bound the queue so that its wait is under the timeout, or add workers",
            false => "Add a retry_budget, bound the queue so that its wait is under the timeout, or add workers",
        };
        format!("The overload feeds itself: late answers cause retries, which make answers later. {remedy}.")
    })
}

fn lingering(line: Line) -> Option<String> {
    let recovered = line.optional("recovery_rate")?;
    (recovered < 1.0 && line.get("collapse_rate") == 0.0).then(|| {
        let runs = runs_in_words(line, 1.0 - recovered);
        format!("In {runs} successes are still below 90% of healthy in the last eighth. Add workers, or raise duration to see more.")
    })
}

fn backlog(line: Line) -> Option<String> {
    (line.get("backlog_rate") > 0.0).then(|| {
        let remedy = match line.get("queue").is_finite() || line.optional("max_queue_wait_s").is_some() {
            true => "Add workers, or lower queue or max_queue_wait",
            false if line.get("wasted_work_share") > 0.0 => "Add workers, or shed it with queue or max_queue_wait",
            false => "Add workers, bound the queue, or set a timeout with drop_abandoned",
        };
        format!(
            "A backlog still stands at the end of {}: over all runs the queue ends at {} on average, and p99 is {}. {remedy}.",
            runs_in_words(line, line.get("backlog_rate")),
            amount(line.get("final_queue"), "call"),
            duration(line.get("time_p99_s")),
        )
    })
}

fn waste(line: Line) -> Option<String> {
    (line.get("wasted_work_share") > 0.1).then(|| {
        let remedy = match line.get("mean_queue") > 0.0 && line.get("max_queue_wait_s") == 0.0 {
            true => "Set max_queue_wait well under the timeout, or bound the queue",
            false => "Give each timeout room for the calls and retries inside it",
        };
        let share = match line.get("wasted_work_share") {
            1.0 => "In these runs all".into(),
            share => percent(share),
        };
        format!("{share} of the work goes to calls that nobody is waiting for. {remedy}.")
    })
}

fn amplification(line: Line) -> Option<String> {
    let is_multiplied =
        line.get("retrying_tiers") > 1.0 && line.get("peak_rps") > 4.0 * line.get("rate");
    (is_multiplied && line.get("mean_calls") > 1.5 && !is_defended(line)).then(|| {
        format!(
            "Tiers multiply one another's retries, to {} a request over the whole run. Retry in one tier only, or add a retry_budget of 10%.",
            calls(line)
        )
    })
}

fn is_defended(line: Line) -> bool {
    line.optional("retry_budget")
        .or(line.optional("breaker_threshold"))
        .is_some()
        || !line.text("token_bucket").is_empty()
}

fn trouble_ends(line: Line) -> Option<f64> {
    let end = |stem| {
        let length = line
            .optional(&format!("{stem}_length_s"))
            .filter(|&length| length > 0.0)?;
        Some(line.optional(&format!("{stem}_at_s"))? + length)
    };
    ["incident", "spike"]
        .into_iter()
        .filter_map(end)
        .reduce(f64::max)
}

fn cut_short(line: Line) -> Option<String> {
    (line.get("runs_cut_short") > 0.0).then(|| {
        format!(
            "{} reached the bound of {} requests under way, or of {} attempts a request beyond the estimate, and ended \
             there as a collapse. What was left counts as unfinished, and its calls are missing from the figures.",
            counted(line.get("runs_cut_short") as u64, "run"),
            count(MOST_UNDER_WAY as u64),
            size::SPARE_ATTEMPTS,
        )
    })
}

fn late_trouble(line: Line) -> Option<String> {
    let end =
        trouble_ends(line).filter(|&end| !recovery::can_be_seen(end, line.get("duration_s")))?;
    Some(format!(
        "The incident reaches into the last eighth of the run, so it can count as a collapse and no recovery can be \
         seen. Raise duration to {}.",
        duration(2.0 * end)
    ))
}

fn few_successes(line: Line) -> Option<String> {
    let expected = line.get("healthy_rps") * line.get("duration_s") * LAST_PART;
    (line.get("collapse_rate") > 0.0 && expected < 20.0).then(|| {
        format!("Successes in the last eighth of a healthy run come to only {}, so chance can pass for a collapse. Raise duration.", number(expected))
    })
}

fn idle_keys(line: Line) -> Option<String> {
    let has_workers = line.get("workers").is_finite() || !line.text("target_met").is_empty();
    let text = match has_workers {
        true if line.get("latency_s") + line.get("slowdown_s") + line.get("failure_latency_s")
            == 0.0 =>
        {
            "Calls take no time, so workers limit nothing. Set latency."
        }
        false if line.get("queue").is_finite() || line.optional("max_queue_wait_s").is_some() => {
            "Workers are unlimited, so no call ever queues. Set workers."
        }
        _ => return None,
    };
    Some(text.into())
}

fn endless(line: Line) -> Option<String> {
    (line.get("attempts").is_infinite()
        && line.get("tiers") == 1.0
        && line.optional("attempts_limit").is_none())
    .then(|| {
        format!(
            "Unlimited attempts end at {} calls, as exhausted.",
            count(MOST_ATTEMPTS.into())
        )
    })
    .filter(|_| line.get("exhausted_rate") > 0.0)
}
