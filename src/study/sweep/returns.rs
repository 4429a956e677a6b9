//! Where further attempts stop paying.

use super::row::RequestRow;
use crate::findings::inputs::{Group, Input};
use crate::findings::results::{Entry, Results};
use crate::scenario::keys::policy::ATTEMPTS;
use crate::study::curves::{Curves, differ_in_success};
use crate::study::success::{HasSuccess, range_of_success};
use crate::text;
use serde_json::json;

/// Attempts that add less success than this, all together, are past the knee.
pub const WORTH_MORE_ATTEMPTS: f64 = 0.01;

/// The attempt cap on one curve that comes within a point of its largest cap.
pub struct Knee {
    curve: String,
    /// `None` if no smaller cap does.
    attempts: Option<u64>,
    /// The row of the knee, or else of the largest cap.
    row: usize,
    /// The caps of that row and of the last, as people read them.
    cap: String,
    largest_cap: String,
}

/// The input `attempts`, if it varies.
pub fn attempts_input<'r>(results: &'r Results<RequestRow>) -> Option<&'r Input> {
    results
        .inputs
        .varying()
        .find(|input| input.slot.key.is(&ATTEMPTS))
}

/// One for each charted curve; none unless `attempts` varies.
pub fn knees(results: &Results<RequestRow>) -> Vec<Knee> {
    let Some(attempts) = attempts_input(results) else {
        return Vec::new();
    };
    let success = |row| results.get(row).success.best().0;

    let knee = |curve: Group| {
        let (&last, smaller) = curve.rows.split_last().filter(|_| curve.rows.len() > 1)?;
        let is_near = |&row: &usize| success(last) - success(row) < WORTH_MORE_ATTEMPTS;
        let near = smaller.iter().copied().find(is_near);
        let row = near.unwrap_or(last);
        Some(Knee {
            curve: curve.label,
            attempts: near.and_then(|row| attempts.cell(row).count()),
            row,
            cap: attempts.show(row),
            largest_cap: attempts.show(last),
        })
    };
    let curves = Curves::whole(results, attempts, differ_in_success);
    curves.groups.into_iter().filter_map(knee).collect()
}

pub fn summary(knees: &[Knee]) -> serde_json::Value {
    let record = |knee: &Knee| json!({ "curve": knee.curve, "attempts": knee.attempts });
    knees.iter().map(record).collect()
}

pub fn headline(results: &Results<RequestRow>, knees: &[Knee]) -> String {
    if let Some(row) = results.only() {
        return format!("With this policy {}.", outcome(row));
    }

    match knees {
        [] => range_of_success(results, "Success"),
        [only] => format!(
            "{}. With {}, {}.",
            title(knees),
            only.cap,
            outcome(results.get(only.row))
        ),
        _ if are_alike(knees) => {
            format!("{}. {}", title(knees), range_of_success(results, "Success"))
        }
        _ => each_knee(knees),
    }
}

/// The finding in a few words: the latest knee.
pub fn title(knees: &[Knee]) -> String {
    let largest = &knees[0].largest_cap;
    let latest = knees.iter().max_by_key(|knee| knee.attempts);
    let Some(Knee {
        attempts: Some(attempts),
        curve,
        ..
    }) = latest
    else {
        return format!("Even the last step, to {largest} attempts, adds over one point");
    };

    let attempts = text::counted(*attempts, "attempt");
    let at = if are_alike(knees) {
        String::new()
    } else {
        format!(" at {curve}")
    };
    format!("After {attempts}{at}, going on to {largest} adds under one point")
}

fn outcome(row: Entry<RequestRow>) -> String {
    format!(
        "{} of requests succeed; mean calls are {}, and the worst wait is {}",
        row.success_in_words(),
        text::number(row.mean_calls),
        row.worst_wait.as_bound(),
    )
}

fn each_knee(knees: &[Knee]) -> String {
    let mut found = Vec::new();
    let mut rising = Vec::new();
    for knee in knees {
        match knee.attempts {
            Some(count) => found.push(format!(
                "{} at {}",
                text::counted(count, "attempt"),
                knee.curve
            )),
            None => rising.push(knee.curve.as_str()),
        }
    }

    let mut sentence = format!(
        "Returns diminish after {}: going on to {} adds under one point.",
        found.join("; "),
        knees[0].largest_cap,
    );
    if !rising.is_empty() {
        sentence += &format!(" They have not yet at {}.", rising.join("; or "));
    }
    sentence
}

fn are_alike(knees: &[Knee]) -> bool {
    knees.iter().all(|knee| knee.attempts == knees[0].attempts)
}
