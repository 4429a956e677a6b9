//! A flag is taken at its word: it sets aside what the file says to qualify the value that it
//! replaces.

use super::dimension::{Dimension, Source};
use super::key::{AnyKey, any_keys};
use super::keys::evidence::*;
use super::keys::fleet::RATE;
use super::keys::service::*;
use crate::text;

/// Flags, and the keys of a file that any one of them sets aside.
static QUALIFIED: &[(&[&AnyKey], &[&AnyKey])] = &[
    (
        any_keys![FAILURE_RATE],
        any_keys![LOGGED_CALLS, HIDDEN_OUTAGE_LENGTH],
    ),
    (
        any_keys![OUTAGE_SHARE, OUTAGE_EVERY],
        any_keys![LOGGED_OUTAGES],
    ),
    (
        any_keys![OUTAGE_LENGTH],
        any_keys![LOGGED_OUTAGES_TIMED, LOGGED_LENGTHS],
    ),
    (any_keys![OUTAGE_LENGTH_P99], any_keys![LOGGED_LENGTHS]),
    (
        any_keys![OUTAGE_FAILURE_RATE],
        any_keys![LOGGED_OUTAGE_CALLS, SOME_OUTAGES_TOTAL],
    ),
    (
        any_keys![LATENCY, LATENCY_P99, LATENCY_PERCENTILES],
        any_keys![LOGGED_LATENCIES, LATENCY_PERCENTILES],
    ),
    (
        any_keys![OUTAGE_LATENCY, OUTAGE_LATENCY_PERCENTILES],
        any_keys![LOGGED_OUTAGE_LATENCIES, OUTAGE_LATENCY_PERCENTILES],
    ),
    (
        any_keys![FAILURE_LATENCY],
        any_keys![FAILURE_LATENCY_PERCENTILES],
    ),
    (any_keys![RATE], any_keys![LOGGED_REQUESTS]),
];

/// Drops those keys, and gives a note on them.
pub(super) fn set_aside(given: &mut Vec<Dimension>) -> Option<String> {
    let flags = given.iter().filter(|one| one.source == Source::Flag);
    let flags: Vec<_> = flags.map(|one| one.slot).collect();
    let is_set_aside = |one: &mut Dimension| {
        let is_flag = |key: &&AnyKey| {
            let mut flags = flags.iter();
            flags.any(|flag| flag.key == *key && flag.scope == one.slot.scope)
        };
        let mut rules = QUALIFIED.iter();
        one.source != Source::Flag
            && rules.any(|(by, keys)| keys.contains(&one.slot.key) && by.iter().any(is_flag))
    };

    let dropped: Vec<_> = given.extract_if(.., is_set_aside).collect();
    let names = text::list(dropped.iter().map(|one| one.slot.name()), "and");
    (!dropped.is_empty())
        .then(|| format!("A flag is taken at its word, and sets aside the file's {names}."))
}
