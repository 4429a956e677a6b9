//! Where further attempts stop paying.

use crate::findings::table::Table;
use crate::study::curves::{Curves, SUCCESS};
use crate::study::estimate::{best_success, place, success_in_words};
use crate::text;
use serde_json::json;

/// An attempt that adds less success than this is past the knee.
const WORTH_AN_ATTEMPT: f64 = 0.01;

/// The attempt cap on one curve after which every further attempt gains under a point.
pub struct Knee {
    pub curve: String,
    /// `None` if even the curve's largest cap still gains more.
    pub attempts: Option<u64>,
    /// The row of the knee, or else of the largest cap.
    pub row: usize,
}

/// One for each charted curve; none unless `attempts` varies.
pub fn knees(table: &Table) -> Vec<Knee> {
    let Some(attempts) = table.varying_inputs().find(|input| input.name == "attempts") else { return Vec::new() };
    let cap = |row| attempts.cell(row).number().unwrap_or(f64::INFINITY);
    let gains_little = |pair: &[usize]| {
        let added = if cap(pair[1]).is_finite() { cap(pair[1]) - cap(pair[0]) } else { 1.0 };
        (best_success(table, pair[1]) - best_success(table, pair[0])) / added < WORTH_AN_ATTEMPT
    };
    let curves = Curves::whole(table, attempts, SUCCESS).groups.into_iter().filter(|curve| curve.rows.len() > 1);
    curves
        .map(|curve| {
            let flat = curve.rows.windows(2).rev().take_while(|pair| gains_little(pair)).count();
            let row = curve.rows[curve.rows.len() - 1 - flat];
            Knee { curve: curve.label, attempts: attempts.cell(row).count().filter(|_| flat > 0), row }
        })
        .collect()
}

pub fn summary(knees: &[Knee]) -> serde_json::Value {
    knees.iter().map(|knee| json!({ "curve": knee.curve, "attempts": knee.attempts })).collect()
}

pub fn headline(table: &Table, knees: &[Knee]) -> String {
    let figure = |name, row| table.column(name).map(|column| column.show(row)).unwrap_or_default();
    let outcome = |row| {
        let (success, calls, wait) =
            (success_in_words(table, row), figure("mean_calls", row), figure("worst_wait_s", row));
        format!("{success} of requests succeed, for {calls} calls each and a worst wait of {wait}")
    };
    match knees {
        [] if table.len() == 1 => format!("With this policy {}.", outcome(0)),
        [] => range_of_success(table, "Success"),
        [only] => format!("{}. With {}, {}.", title(knees), figure("attempts", only.row), outcome(only.row)),
        _ if are_alike(knees) => format!("{}. {}", title(knees), range_of_success(table, "Success")),
        _ => {
            let each = knees.iter().map(|knee| match knee.attempts {
                Some(attempts) => format!("{} at {}", text::counted(attempts, "attempt"), knee.curve),
                None => format!("more than {} at {}", figure("attempts", knee.row), knee.curve),
            });
            format!("Returns diminish, to under one point an attempt, after {}.", each.collect::<Vec<_>>().join("; "))
        }
    }
}

fn are_alike(knees: &[Knee]) -> bool {
    knees.iter().all(|knee| knee.attempts == knees[0].attempts)
}

/// The finding in a few words: the latest knee.
pub fn title(knees: &[Knee]) -> String {
    match knees.iter().filter_map(|knee| Some((knee.attempts?, &knee.curve))).max_by_key(|(attempts, _)| *attempts) {
        None => "Even the last attempt here gains over one point".into(),
        Some((attempts, curve)) => {
            let at = if are_alike(knees) { String::new() } else { format!(" at {curve}") };
            format!("After {}{at}, each further one gains under one point", text::counted(attempts, "attempt"))
        }
    }
}

/// `Success runs from … to …`, naming both rows.
pub fn range_of_success(table: &Table, subject: &str) -> String {
    let by_success = |a: &usize, b: &usize| best_success(table, *a).total_cmp(&best_success(table, *b));
    let (worst, best) =
        ((0..table.len()).min_by(by_success).unwrap_or(0), (0..table.len()).rev().max_by(by_success).unwrap_or(0));
    let words = |row| format!("{}{}", success_in_words(table, row), place(table, row));
    match by_success(&worst, &best) {
        std::cmp::Ordering::Equal => format!("{subject} is {} in every row.", success_in_words(table, 0)),
        _ => format!("{subject} runs from {} to {}.", words(worst), words(best)),
    }
}
