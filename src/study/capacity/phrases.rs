//! Wording that headlines, remarks and charts share.

use super::row::CapacityRow;
use super::target::TargetScope;
use crate::findings::results::{Entry, Results};
use crate::model::units::Share;
use crate::scenario::keys::fleet::RATE;
use crate::study::runs::amount;
use crate::text::{count, number};

pub const NO_REQUEST: &str = "No request came in any run; raise rate or duration.";

/// A multiple, to two or three digits.
pub fn multiple(ratio: f64) -> String {
    let scale = if ratio < 2.0 { 100.0 } else { 10.0 };
    number((ratio * scale).round() / scale)
}

/// The peak of calls a second, as a multiple of the rate of requests.
pub fn peak_over_rate(row: Entry<CapacityRow>) -> f64 {
    row.peak_rps / row.keys().get(&RATE).unwrap_or_default()
}

/// `2.5 calls`, for each request.
pub fn mean_calls(row: &CapacityRow) -> String {
    amount(row.mean_calls.unwrap_or_default(), "call")
}

/// A share of a row's runs as a count: `3 of 40 runs`, `all 40 runs`.
pub fn share_of_runs(row: &CapacityRow, share: Share) -> String {
    let some = (share.0 * row.runs as f64).round() as u64;
    match row.runs {
        all if some != all => format!("{} of {} runs", count(some), count(all)),
        1 => "the only run".into(),
        2 => "both runs".into(),
        all => format!("all {} runs", count(all)),
    }
}

/// What follows the word "success".
pub fn scope(scope: TargetScope) -> &'static str {
    match scope {
        TargetScope::WholeRun => "",
        TargetScope::AfterIncident => " after the incident",
    }
}

/// The sentence of the first row that has one, which names that row unless every row has the same.
pub fn once_for_all_rows(
    results: &Results<CapacityRow>,
    sentence: impl Fn(Entry<CapacityRow>) -> Option<String>,
) -> Option<String> {
    let said: Vec<_> = results
        .iter()
        .filter_map(|row| Some((row, sentence(row)?)))
        .collect();
    let (first, text) = said.first()?;
    let is_general = said.len() == results.len() && said.iter().all(|(_, other)| other == text);

    Some(match said.len() as u64 {
        _ if is_general => text.clone(),
        1 => format!("With {}: {text}", first.name()),
        rows => format!("In {} rows, such as {}: {text}", count(rows), first.name()),
    })
}
