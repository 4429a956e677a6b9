//! The answer for a system: where its load multiplies, what gives way first, and what helps most.

mod candidates;
pub mod changes;
mod drawing;
pub mod measure;
mod tables;
pub mod words;

use super::row::CapacityRow;
use crate::findings::Findings;
use crate::findings::results::{Entry, Results, extremes};
use crate::model::fleet::Fleet;

/// Adds the words, tables and drawing of the row with the fewest successes.
pub fn describe(findings: &mut Findings, results: &Results<CapacityRow>, fleets: &[Fleet]) {
    let success = |row: Entry<CapacityRow>| row.success_rate;
    let Some((row, _)) = extremes(results.iter(), success) else {
        return;
    };
    let fleet = &fleets[row.index];

    let finding = format!(
        "{} {}",
        words::weakest(&row),
        words::multiplying(&row, fleet)
    );
    let place = row.place();
    match results.only() {
        Some(_) => findings.headline += &format!(" {finding}"),
        None => findings
            .remarks
            .insert(0, format!("The fewest requests succeed{place}. {finding}")),
    }
    findings
        .extra_tables
        .extend(tables::of(&row, fleet, &place));
    findings
        .charts
        .insert(0, drawing::chart(&row, fleet, &place));
}
