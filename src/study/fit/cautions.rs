//! Where the scenario departs from the whole log's plain figures, and why.

use super::service::{self, HINTS_COVERED};
use crate::logs::FailureAnswers;
use crate::logs::fit::{Aspect, Change, Fit, Flaw, Portrait};
use crate::study::evidence::remarks::flaw_in_words;
use crate::text::{duration, percent};

/// Those on which the scenario's worth depends come first.
pub fn on_trust(whole: &Fit, portrait: &Portrait) -> Vec<String> {
    let mut remarks = Vec::new();
    if portrait.flaw == Some(Flaw::LastCallsOnly) {
        remarks.push(format!(
            "{} Here a request that was retried counts as a failed first call. If the rows are \
             what your own client got, add --attempt-column none.",
            flaw_in_words(Flaw::LastCallsOnly)
        ));
    }
    if let Some(load) = portrait.load {
        remarks.push(format!(
            "Failures follow the load, as at a rate limit: after a success, {} of calls fail at \
             busy moments and {} at quiet ones. The scenario has no load, so `recommend` passes no \
             policy on it.",
            percent(load.busy),
            percent(load.quiet)
        ));
    }

    if portrait.failures.has_some_total_outages() {
        let words = "Outages differ: some let calls through, and some let none. `recommend` takes \
                     all as total.";
        remarks.push(words.into());
    }

    let is_list = whole.counts.is_none();
    remarks.extend(portrait.changes.iter().map(|own| on_change(own, is_list)));
    remarks
}

fn on_change(change: &Change, is_list: bool) -> String {
    let (what, show): (_, fn(f64) -> String) = match change.aspect {
        Aspect::Failures if is_list => ("the share of time in an incident", percent),
        Aspect::Failures => ("the share of calls that fail", percent),
        Aspect::CalmFailures => ("the failure rate outside outages", percent),
        Aspect::Latency => ("the typical latency", duration),
        Aspect::SlowCalls => ("the share of very slow calls", percent),
    };
    let [first, second] = change.values.map(show);
    format!(
        "The second half differs from the first beyond chance: {what} went from {first} to \
         {second}. The scenario takes that from the worse half, the {}.",
        change.worse()
    )
}

pub fn on_latency(whole: &Fit, portrait: &Portrait) -> Vec<String> {
    let timings = &portrait.timings;
    let mut remarks = Vec::new();

    if let Some(usual) = &timings.usual {
        let otherwise = duration(usual.median);
        remarks.extend(timings.spells.as_ref().map(|spells| {
            let place = match portrait.failures.outages {
                Some(_) => "under [evidence], for `sweep`'s range and `recommend`'s verdict",
                None => "as its outages, with outage_latency",
            };
            format!(
                "Slow calls come in spells: for {} of the time, {} on average, a call typically \
                 takes {}, against {otherwise} otherwise. To a client with a timeout those are \
                 outages. The scenario has them {place}.",
                percent(spells.when.share.value),
                duration(spells.when.length.value),
                duration(spells.latency.median),
            )
        }));
        remarks.extend(timings.in_outages.as_ref().map(|slow| {
            format!(
                "Calls slow down in outages: they typically take {}, and 1% over {}, against \
                 {otherwise} and {}. That is the scenario's outage_latency.",
                duration(slow.median),
                duration(slow.p99),
                duration(usual.p99),
            )
        }));
        if !usual.others.is_empty() {
            let words = "Latency is not log-normal, so the scenario has latency_percentiles too.";
            remarks.push(words.into());
        }
    }

    if let Some(latency) = timings.of_failures {
        let contrast = whole.latency.map_or("", |_| ", unlike a success");
        remarks.push(format!(
            "A failure typically takes {}{contrast}: that is the scenario's failure_latency.",
            duration(latency)
        ));
    }
    if whole.latency.is_some() && timings.usual.is_none() {
        let words = "Most successes took less than the log's clock can show, so the scenario has \
                     no latency.";
        remarks.push(words.into());
    }
    remarks
}

pub fn on_hints(answers: &FailureAnswers) -> Option<String> {
    let (hint, share) = service::hint(answers)?;
    let length = if answers.hints.iter().all(|&own| own == hint) {
        duration(hint)
    } else {
        format!(
            "up to {} for {} of them",
            duration(hint),
            percent(HINTS_COVERED)
        )
    };
    Some(format!(
        "{} of the failures that were answered carry a Retry-After, of {length}: that is the \
         scenario's retry_after.",
        percent(share)
    ))
}
