//! Where further attempts stop paying.

use crate::findings::inputs::Group;
use crate::findings::table::Table;
use crate::study::curves::{Curves, SUCCESS};
use crate::study::estimate::{best_success, place, success_in_words};
use crate::text;
use serde_json::json;

/// Attempts that add less success than this, all together, are past the knee.
const WORTH_MORE_ATTEMPTS: f64 = 0.01;

/// The attempt cap on one curve that comes within a point of its largest cap.
pub struct Knee {
    pub curve: String,
    /// `None` if no smaller cap does.
    pub attempts: Option<u64>,
    /// The row of the knee, or else of the largest cap.
    pub row: usize,
    largest: String,
}

/// One for each charted curve; none unless `attempts` varies.
pub fn knees(table: &Table) -> Vec<Knee> {
    let Some(attempts) = table
        .varying_inputs()
        .find(|input| input.name == "attempts")
    else {
        return Vec::new();
    };
    let knee = |curve: Group| {
        let (&last, smaller) = curve
            .rows
            .split_last()
            .filter(|(_, smaller)| !smaller.is_empty())?;
        let near = smaller.iter().find(|&&row| {
            best_success(table, last) - best_success(table, row) < WORTH_MORE_ATTEMPTS
        });
        let cap = near.and_then(|&row| attempts.cell(row).count());
        Some(Knee {
            curve: curve.label,
            attempts: cap,
            row: *near.unwrap_or(&last),
            largest: attempts.show(last),
        })
    };
    Curves::whole(table, attempts, SUCCESS)
        .groups
        .into_iter()
        .filter_map(knee)
        .collect()
}

pub fn summary(knees: &[Knee]) -> serde_json::Value {
    knees
        .iter()
        .map(|knee| json!({ "curve": knee.curve, "attempts": knee.attempts }))
        .collect()
}

pub fn headline(table: &Table, knees: &[Knee]) -> String {
    let figure = |name, row| {
        table
            .column(name)
            .map(|column| column.show(row))
            .unwrap_or_default()
    };
    let outcome = |row| {
        let (success, calls) = (success_in_words(table, row), figure("mean_calls", row));
        let wait = text::bound(table.number("worst_wait_s", row).unwrap_or_default());
        format!(
            "{success} of requests succeed; mean calls are {calls}, and the worst wait is {wait}"
        )
    };
    match knees {
        [] if table.len() == 1 => format!("With this policy {}.", outcome(0)),
        [] => range_of_success(table, "Success"),
        [only] => format!(
            "{}. With {}, {}.",
            title(knees),
            figure("attempts", only.row),
            outcome(only.row)
        ),
        _ if are_alike(knees) => {
            format!("{}. {}", title(knees), range_of_success(table, "Success"))
        }
        _ => {
            let each = knees.iter().filter_map(|knee| {
                Some(format!(
                    "{} at {}",
                    text::counted(knee.attempts?, "attempt"),
                    knee.curve
                ))
            });
            let rising: Vec<_> = knees
                .iter()
                .filter(|knee| knee.attempts.is_none())
                .map(|knee| knee.curve.as_str())
                .collect();
            let rising = if rising.is_empty() {
                String::new()
            } else {
                format!(" They have not yet at {}.", rising.join("; or "))
            };
            let (each, largest) = (each.collect::<Vec<_>>().join("; "), &knees[0].largest);
            format!(
                "Returns diminish after {each}: going on to {largest} adds under one point.{rising}"
            )
        }
    }
}

fn are_alike(knees: &[Knee]) -> bool {
    knees.iter().all(|knee| knee.attempts == knees[0].attempts)
}

/// The finding in a few words: the latest knee.
pub fn title(knees: &[Knee]) -> String {
    let largest = &knees[0].largest;
    match knees
        .iter()
        .filter_map(|knee| Some((knee.attempts?, &knee.curve)))
        .max_by_key(|(attempts, _)| *attempts)
    {
        None => format!("Even the last step, to {largest} attempts, adds over one point"),
        Some((attempts, curve)) => {
            let at = if are_alike(knees) {
                String::new()
            } else {
                format!(" at {curve}")
            };
            format!(
                "After {}{at}, going on to {largest} adds under one point",
                text::counted(attempts, "attempt")
            )
        }
    }
}

/// `Success runs from … to …`, naming both rows.
pub fn range_of_success(table: &Table, subject: &str) -> String {
    let by_success =
        |a: &usize, b: &usize| best_success(table, *a).total_cmp(&best_success(table, *b));
    let (worst, best) = (
        (0..table.len()).min_by(by_success).unwrap_or(0),
        (0..table.len()).rev().max_by(by_success).unwrap_or(0),
    );
    let words = |row| format!("{}{}", success_in_words(table, row), place(table, row));
    match by_success(&worst, &best) {
        std::cmp::Ordering::Equal => {
            format!("{subject} is {} in every row.", success_in_words(table, 0))
        }
        _ => format!("{subject} runs from {} to {}.", words(worst), words(best)),
    }
}
