//! The `[evidence]` table of a scenario: how much log is behind its `[service]`.

use super::service::{KeyTable, pairs, spells_of};
use crate::logs::fit::{self, Aspect, Portrait, rounded};
use crate::model::units::{Seconds, Share};
use crate::scenario::keys::evidence::*;

pub fn table(portrait: &Portrait) -> KeyTable {
    let Portrait {
        failures, timings, ..
    } = portrait;
    let count = |count: f64| rounded(count.max(1.0));
    let mut table = KeyTable::default();

    let span = failures.covered().filter(|&span| span > 0.0);
    table.set(&LOGGED_SPAN, span.map(|span| rounded(span.min(1e9))));
    table.set(
        &LOGGED_CALLS,
        failures.counts.map(|_| count(failures.calm_calls)),
    );

    table.set(&LOGGED_REQUESTS, portrait.limit.map(|limit| limit.requests));

    let (outages, outage_latency) = spells_of(portrait);
    if let Some(outages) = outages {
        let sample = outages.sample;
        let classes = fit::histogram(fit::lengths(&outages.found), sample.surely_found);
        let classes = classes
            .iter()
            .map(|(from, count)| format!("{from}s:{count}"));
        table.set(&LOGGED_OUTAGES, count(sample.outages));
        table.set(&LOGGED_OUTAGES_TIMED, count(sample.timed));
        table.set(&LOGGED_LENGTHS, classes.collect::<Vec<_>>().join(","));
        table.set(&LOGGED_OUTAGE_CALLS, sample.calls.map(count));
        table.set(
            &SOME_OUTAGES_TOTAL,
            portrait.may_have_total_outages.then_some(true),
        );
    }
    table.set(
        &HIDDEN_OUTAGE_LENGTH,
        portrait
            .hidden_outages
            .map(|own| rounded(own.clamp(1e-9, 1e9))),
    );
    table.set(
        &LOGGED_LATENCIES,
        timings.usual.as_ref().map(|seen| seen.calls),
    );
    table.set(
        &LOGGED_OUTAGE_LATENCIES,
        outage_latency.map(|seen| seen.calls),
    );

    if let Some(spells) = timings
        .spells
        .as_ref()
        .filter(|_| failures.outages.is_some())
    {
        let mut points = spells.latency.points();
        points.push((Share(0.5), Seconds(spells.latency.median)));
        table.set(&SLOW_SPELLS, count(spells.when.sample.outages));
        table.set(
            &SLOW_SPELL_SHARE,
            spells.when.share.value.clamp(1e-12, 0.9999),
        );
        table.set(
            &SLOW_SPELL_LENGTH,
            spells.when.length.value.clamp(1e-9, 1e9),
        );
        table.set(&SLOW_SPELL_LATENCY, pairs(points));
    }

    for change in &portrait.changes {
        let key = match change.aspect {
            Aspect::Failures | Aspect::CalmFailures => &FAILURES_FROM_HALF,
            Aspect::Latency | Aspect::SlowCalls => &LATENCY_FROM_HALF,
        };
        table.set(key, change.worse().to_string());
    }
    table.set(&LOG_FLAW, portrait.flaw.map(|flaw| flaw.to_string()));
    table
}
