//! Where the scenario departs from the whole log's plain figures, and why.

use super::service;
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
             busy moments and {} at quiet ones. No fitted limit explains that, so \
             `recommend` passes no policy on it.",
            percent(load.busy),
            percent(load.quiet)
        ));
    }

    if let Some(flaw @ (Flaw::RetriesFail | Flaw::BurstyTraffic)) = portrait.flaw {
        remarks.push(flaw_in_words(flaw).into());
    }
    if let Some(limit) = portrait.limit
        && let Some(steady) = limit
            .steady_traffic
            .filter(|&steady| steady > limit.traffic)
    {
        remarks.push(format!(
            "The traffic comes in bursts. So the scenario's rate is {steady}, at which steady \
             traffic meets the limit as often."
        ));
    }
    if portrait.may_have_total_outages {
        let words = "Some outages may let no call through: they differ, or the timestamps are too \
                     coarse to tell. `recommend` allows for that.";
        remarks.push(words.into());
    }
    remarks.extend(portrait.traffic_in_outages.map(|times| {
        format!(
            "Outages come when traffic is high, at {times:.1} times the usual. So the scenario's \
             outage_share is the share of requests that meet one, which is more than that of time."
        )
    }));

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
         {second}. The scenario takes that from the worse half, the {}, or from its worst part if \
         the trend goes on.",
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

    if let Some(seen) = &timings.of_failures {
        let contrast = whole.latency.map_or("", |_| ", unlike a success");
        let tail = match seen.points().last() {
            Some((_, longest)) => format!(" and sometimes {longest}"),
            None => String::new(),
        };
        remarks.push(format!(
            "A failure typically takes {}{tail}{contrast}: that is the scenario's failure_latency.",
            duration(seen.median)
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
    let hint = duration(hint);
    let share = percent(share);
    Some(
        if answers.hints.iter().all(|&own| own == answers.hints[0]) {
            format!(
                "{share} of the answered failures carry a Retry-After of {hint}, as in the scenario."
            )
        } else {
            format!(
                "Failures carry a Retry-After of up to {hint}. The scenario has one length, so it gives \
             that to {share} of them, and leaves out any far shorter."
            )
        },
    )
}
