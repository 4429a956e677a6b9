//! The policy that `recommend` gives: its keys in the summary, and its export.

use super::judge::Judge;
use super::space::TASK_CHOICES;
use super::verdict::Verdict;
use crate::error::Result;
use crate::findings::Findings;
use crate::libraries::export::{Library, export};
use crate::scenario::grid::Row;
use crate::scenario::key::{AnyKey, any_keys};
use crate::scenario::keys::policy::{self, *};
use crate::scenario::value::Value;
use crate::study::export::listing;
use serde_json::{Map, Value as Json, json};

pub fn add_policy(findings: &mut Findings, judge: &Judge, verdict: &Verdict) {
    let keys = judge.space.row(verdict.candidate);
    let mut policy = settings(keys);
    if !judge.space.policy(verdict.row).timeout.is_finite() {
        policy.shift_remove(TIMEOUT.name);
    }
    findings.summary.insert("policy".into(), policy.into());

    if judge.space.is_task {
        let chosen = TASK_CHOICES
            .iter()
            .map(|key| (key.name, json!(keys.value(key))));
        findings.summary.insert("task".into(), chosen.collect());
    }
}

pub fn add_export(
    findings: &mut Findings,
    judge: &Judge,
    verdict: &Verdict,
    library: Option<&Library>,
) -> Result<()> {
    let Some(library) = library else {
        return Ok(());
    };
    let policy = judge.space.row(verdict.candidate).policy()?;
    let mut export = export(library, &policy)?;
    findings.listing = Some(listing(&mut export, &policy));

    if export.leaves_timeout_to_caller() {
        findings.remarks.push(format!(
            "{} does not time calls out. The verdict holds only if you give each call a timeout \
             of {} yourself.",
            library.name, policy.timeout
        ));
    }
    if !export.differences.is_empty() {
        let differences = export.differences.join(" ");
        findings.remarks.push(format!(
            "{} cannot keep to all of it. {differences}",
            library.name
        ));
    }
    Ok(())
}

/// The keys that set a policy apart from the defaults, with values that the flags accept.
fn settings(keys: Row) -> Map<String, Json> {
    static BASIC: &[&AnyKey] = any_keys![ATTEMPTS, BASE_DELAY, BACKOFF, FACTOR, JITTER];

    let is_telling =
        |key: &&&AnyKey| !key.is(&PRESET) && (BASIC.contains(key) || !keys.has_default(key));
    let value = |key: &AnyKey| match keys.value(key) {
        _ if key.is(&MAX_DELAY) => json!(Value::from(keys.max_delay())),
        unlimited @ Value::Number(f64::INFINITY) => json!(key.write(unlimited)),
        value => json!(value),
    };
    policy::ALL
        .iter()
        .filter(is_telling)
        .map(|key| (key.name.into(), value(key)))
        .collect()
}
