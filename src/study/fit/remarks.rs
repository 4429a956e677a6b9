//! What the fit means, in plain words.

use super::groups::GroupFit;
use super::service;
use crate::logs::fit::{FateCounts, Fit, FittedLimit, FittedOutages, Flaw, Pattern, Portrait};
use crate::logs::{Timestamps, UnusedOption, seconds};
use crate::model::rate_limit::LimitRule;
use crate::text::{self, count, counted, duration, percent};

/// With fewer outages, their share and length are known only roughly.
const FEW_OUTAGES: usize = 10;

pub fn headline(fit: &Fit, portrait: &Portrait) -> String {
    let mut rows = size(fit);
    if let Some((first, last)) = fit.period
        && last > first
    {
        rows += &format!(" over {}", duration(seconds(last - first)));
    }

    if let Some((limit, counts)) = portrait.limit.zip(fit.counts) {
        return with_limit(&rows, fit, counts, limit);
    }
    match (fit.counts, &fit.outages) {
        (Some(counts), _) if counts.failures() == 0 => {
            format!("Of {rows}, none failed in a way that a retry could mend.")
        }
        (Some(counts), _) => {
            let share = percent(counts.failures() as f64 / counts.judged() as f64);
            let basis = if counts.judged() < counts.requests() {
                ", leaving out other 4xx"
            } else {
                ""
            };
            let (when, pattern) = match portrait.flaw {
                Some(Flaw::LastCallsOnly) => (
                    " at their first call",
                    "Rows are only last calls, so no outage can be fitted.".into(),
                ),
                Some(Flaw::FollowsLoad) => ("", "Failures follow the load.".into()),
                Some(Flaw::NoTimes | Flaw::RetriesFail | Flaw::BurstyTraffic) | None => {
                    ("", pattern(fit))
                }
            };
            let failures = count(counts.failures());
            format!("Of {rows}, {failures} failed{when} ({share}{basis}). {pattern}")
        }
        (None, Some(outages)) => format!(
            "{rows}: {} after merging overlaps, {} long on average, for {} of the time.",
            counted(outages.found.len() as u64, "outage"),
            duration(outages.length.value),
            percent(outages.share.value)
        ),
        (None, None) => format!("{rows}, none with any length."),
    }
}

fn with_limit(rows: &str, fit: &Fit, counts: FateCounts, fitted: FittedLimit) -> String {
    let limit = fitted.limit;
    let shape = match limit.rule {
        LimitRule::Bucket => format!("with a burst of {}", text::number(limit.burst)),
        LimitRule::Window => "in fixed windows".into(),
    };
    let others = match counts.failures() {
        0 => "No other call failed.".into(),
        failures => format!("Of the rest, {} failed. {}", count(failures), pattern(fit)),
    };
    format!(
        "Of {rows}, {} ({}) met a rate limit of about {} {shape}, at {} new requests a second. {others}",
        count(counts.over_limit),
        percent(counts.over_limit as f64 / counts.requests() as f64),
        limit.rate,
        text::number(fitted.traffic),
    )
}

/// `12 requests` or `3 incidents`.
fn size(fit: &Fit) -> String {
    match fit.counts {
        Some(counts) => counted(counts.requests(), "request"),
        None => counted(fit.incidents.unwrap_or_default(), "incident"),
    }
}

fn pattern(fit: &Fit) -> String {
    if let Some(outages) = &fit.outages
        && let Some(inside) = outages.failure_rate
        && let Some(outside) = fit.failure_rate
    {
        let spells = if inside.value < 0.5 {
            "bad spells"
        } else {
            "outages"
        };
        return format!(
            "Failures cluster: for {} of the time, in {spells} of {} on average, \
             {} of calls fail, against {} otherwise.",
            percent(outages.share.value),
            duration(outages.length.value),
            percent(inside.value),
            percent(outside.value)
        );
    }

    match fit.pattern {
        Some(Pattern::Clustered) => "Failures cluster in the order of the file.".into(),
        Some(Pattern::Independent) => "Failures look independent: no outage shows.".into(),
        Some(Pattern::AllFailed) => "The log never shows the service working.".into(),
        Some(Pattern::TooLittleData) | None => {
            let lack = match fit.counts.filter(|counts| !counts.are_few()) {
                Some(counts) if counts.successes < counts.failures() => "few successes",
                Some(_) => "few failures",
                None => "little data",
            };
            format!("That is too {lack} to tell whether failures are independent.")
        }
    }
}

pub fn remarks(fit: &Fit, parts: &[GroupFit], times: Timestamps, counts_4xx: bool) -> Vec<String> {
    let mut remarks = Vec::from_iter(hidden_clusters(fit, parts));
    if let Some(counts) = fit.counts {
        remarks.extend(on_failures(fit, counts).filter(|_| times != Timestamps::OfLastCalls));
        remarks.extend(on_other_statuses(fit, counts, counts_4xx));
    }
    if let Some(outages) = &fit.outages {
        remarks.extend(on_outages(fit, outages));
    }
    remarks
}

fn hidden_clusters(fit: &Fit, parts: &[GroupFit]) -> Option<String> {
    const MOST_NAMED: usize = 3;

    let is_clustered = |fit: &Fit| fit.pattern == Some(Pattern::Clustered);
    let clustered: Vec<_> = parts
        .iter()
        .filter(|part| is_clustered(&part.fit))
        .collect();
    let total_tells_all = is_clustered(fit) && clustered.len() == parts.len();
    if clustered.is_empty() || total_tells_all {
        return None;
    }

    let named = clustered.iter().take(MOST_NAMED);
    let mut names: Vec<_> = named.map(|part| text::excerpt(&part.group.name)).collect();
    if clustered.len() > MOST_NAMED {
        names.push(format!(
            "{} more",
            count((clustered.len() - MOST_NAMED) as u64)
        ));
    }
    let names = text::list(names, "and");

    let contrast = if is_clustered(fit) {
        ""
    } else {
        ", though the total does not show it"
    };
    Some(format!(
        "Failures cluster for {names}{contrast}. A retry meets its own group's failures: \
         fit that group with --only."
    ))
}

fn on_failures(fit: &Fit, counts: FateCounts) -> Option<String> {
    if counts.failures() == 0 {
        let lead = if counts.are_few() {
            "That is too little data to tell"
        } else {
            "Without a failure there is no telling"
        };
        let bound = percent(fit.failure_rate?.high);
        return Some(format!(
            "{lead} how failures come, and the rate may still be up to {bound}: \
             plan with that, not with 0."
        ));
    }

    let remark = match (fit.pattern?, fit.usual_gap()) {
        (Pattern::Clustered, None) => format!(
            "Up to {} failed in a row, but without times there is no telling for how long. \
             The scenario takes failures as independent, which flatters retries: \
             log a timestamp with each request.",
            count(counts.longest_run)
        ),
        (Pattern::AllFailed, _) => String::from(
            "No retry can succeed in this scenario. If the log lies within one outage, \
             fit one that reaches beyond it; if some requests did succeed, \
             check the filters and the status column (--status-column).",
        ),
        (Pattern::TooLittleData, _) => String::from(
            "The scenario takes failures as independent, which flatters retries if they are not: \
             fit a longer log.",
        ),
        (Pattern::Independent, None) => {
            "Without times, only the order of the rows could be tested for clusters.".into()
        }
        (Pattern::Independent, Some(gap)) if gap > 2.0 => format!(
            "Requests are about {} apart. A shorter outage looks like a single failure here, \
             yet defeats a quick retry: a denser log would show it.",
            duration(gap)
        ),
        (Pattern::Independent | Pattern::Clustered, Some(_)) => return None,
    };
    Some(remark)
}

fn on_other_statuses(fit: &Fit, counts: FateCounts, counts_4xx: bool) -> Option<String> {
    let share = percent(service::permanent_rate(fit).filter(|&share| share > 0.0)?);
    let fate = if counts_4xx {
        "That is the scenario's permanent_rate."
    } else {
        "The scenario leaves them out; --count-4xx makes them its permanent_rate."
    };
    Some(format!(
        "{} ({share}) got a 4xx other than 429, which no retry mends. {fate}",
        counted(counts.refused, "request")
    ))
}

fn on_outages(fit: &Fit, outages: &FittedOutages) -> Vec<String> {
    let mut remarks = Vec::new();
    let found = outages.found.len();
    let length = outages.length.value;

    if let Some(gap) = fit.usual_gap().filter(|&gap| length < 2.0 * gap) {
        remarks.push(format!(
            "Outages last about as long as the {} between timestamps, or less, \
             so their length is poorly known: a denser log, or finer times, would show it.",
            duration(gap)
        ));
    } else {
        if outages.cut_off > 0 {
            remarks.push(format!(
                "The log starts, ends or falls silent during {}, which may have been longer. \
                 The share and length count only the time that it shows: \
                 fit a log that reaches further, if there is one.",
                counted(outages.cut_off as u64, "outage")
            ));
        }
        if (1..FEW_OUTAGES).contains(&found) {
            remarks.push(format!(
                "With only {}, their share and length are rough: \
                 try the ends of the intervals too, or fit a longer period.",
                counted(found as u64, "outage")
            ));
        }
    }

    if let Some(p99) = outages.length_p99 {
        // Exponential lengths have their 99th percentile at ln 100 times the mean.
        let shape = if p99 > 4.6 * length {
            "have a long tail"
        } else {
            "are not exponential"
        };
        remarks.push(format!(
            "Outage lengths {shape}, so the scenario makes them log-normal, \
             with outage_length_p99 {}.",
            duration(p99)
        ));
    }
    remarks
}

pub fn assumptions(fit: &Fit, confidence: f64) -> Vec<String> {
    let own: &[&str] = match fit.counts {
        Some(_) => &[
            "A failure is a 429, a 5xx or no response; 2xx and 3xx are successes. failure_rate \
             leaves out outages and other statuses.",
            "The service is either in outage or not, with one failure rate for each, throughout \
             the log.",
            "Latency is that of the successes. Each row is one call, so a client's retries count \
             as requests.",
        ],
        None => &[
            "The period runs from the first start to the last end, and the list holds every \
             incident in it.",
            "No call fails outside an incident; set failure_rate in the scenario if some do.",
        ],
    };

    let mut assumptions: Vec<String> = own.iter().map(|&line| line.into()).collect();
    let confidence = percent(confidence);
    assumptions.push(format!("Intervals are at {confidence} confidence."));
    assumptions
}

pub fn note_on_unused(UnusedOption { key, reason }: &UnusedOption) -> String {
    format!("`fit` does not use {key}: {reason}.")
}

pub fn notes_on_groups(parts: &[GroupFit]) -> impl Iterator<Item = String> {
    let mut notes = Vec::new();
    if parts.iter().any(|part| part.group.name.contains("/:id")) {
        notes.push("Paths that differ only in an id or a query are one group.");
    }

    if parts.iter().any(|part| part.group.is_withheld) {
        notes.push(
            "A group whose name may be an address or a token goes by the line on which it first \
             appears.",
        );
    }

    if !parts.is_empty() {
        notes.push(
            "The summary and the scenario are of all groups together; --only COLUMN=VALUE gives \
             one group's.",
        );
    }

    notes.into_iter().map(String::from)
}
