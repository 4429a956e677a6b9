//! What to know of the simulation behind the rows.

use super::phrases::once_for_all_rows;
use super::recovery::{self, LAST_PART};
use super::row::CapacityRow;
use super::scale;
use super::workload::SPARE_ATTEMPTS;
use crate::findings::results::Results;
use crate::model::fleet::{Fleet, Station};
use crate::model::units::{Seconds, Share};
use crate::sim::events::fleet::MOST_UNDER_WAY;
use crate::sim::events::strata::Strata;
use crate::study::runs::note_on_call_limit;
use crate::text::{count, counted, number};
use strum::VariantArray;

/// In the order in which they are made.
#[derive(Debug, Clone, Copy, VariantArray)]
enum CapacityNote {
    /// Some runs reached a limit of the simulation.
    CutShort,
    /// The trouble ends too late for a recovery to be seen.
    LateTrouble,
    /// Runs collapse, but with so few successes that it may be chance.
    FewSuccesses,
    /// Workers are limited or planned, but calls take no time.
    InstantCalls,
    /// Requests with unlimited attempts reached the simulation's limit on calls.
    CallLimit,
    /// Some runs were made to meet rare trouble.
    Weighted,
    /// A plan or a margin was sought on smaller models.
    Modelled,
}

/// `fleets` has each row's fleet.
pub fn all(results: &Results<CapacityRow>, fleets: &[Fleet]) -> Vec<String> {
    let once = |note: &CapacityNote| {
        once_for_all_rows(results, |row| note.about(&row, &fleets[row.index]))
    };
    CapacityNote::VARIANTS.iter().filter_map(once).collect()
}

impl CapacityNote {
    /// Its words, if it is true of the row.
    fn about(self, row: &CapacityRow, fleet: &Fleet) -> Option<String> {
        match self {
            Self::CutShort => cut_short(row),
            Self::LateTrouble => late_trouble(fleet),
            Self::FewSuccesses => few_successes(row, fleet),
            Self::InstantCalls => instant_calls(row, fleet),
            Self::CallLimit => row.met_call_limit(fleet).then(note_on_call_limit),
            Self::Weighted => weighted(row, fleet),
            Self::Modelled => modelled(row, fleet),
        }
    }
}

fn cut_short(row: &CapacityRow) -> Option<String> {
    if row.runs_cut_short == 0 {
        return None;
    }

    Some(format!(
        "{} reached the bound of {} requests under way, or of {SPARE_ATTEMPTS} attempts a request \
         beyond the estimate, and had plainly collapsed by then. What was left counts as unfinished, \
         and its calls are missing from the figures.",
        counted(row.runs_cut_short, "run"),
        count(MOST_UNDER_WAY as u64),
    ))
}

fn late_trouble(fleet: &Fleet) -> Option<String> {
    let trouble = fleet.trouble()?;
    if recovery::can_be_seen(trouble, fleet.duration) {
        return None;
    }

    Some(format!(
        "The incident reaches into the last eighth of the run, so it can count as a collapse and \
         no recovery can be seen. Raise duration to {}.",
        recovery::ample_duration(trouble)
    ))
}

fn few_successes(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let expected = row.healthy_rps * fleet.duration.0 * LAST_PART;
    if !row.has_collapses() || expected >= 20.0 {
        return None;
    }

    Some(format!(
        "Successes in the last eighth of a healthy run come to only {}, so chance can pass for a \
         collapse. Raise duration.",
        number(expected)
    ))
}

fn instant_calls(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let fails_at_once =
        |own: &Station| own.service.latency_of_failures(false).median == Seconds::ZERO;
    let is_instant = fleet.is_instant() && fleet.stations.iter().all(fails_at_once);
    let has_workers = row.has_limited_workers() || row.plan.is_some();

    let words = "Calls take no time, so workers limit nothing. Set latency.";
    (has_workers && is_instant).then(|| words.into())
}

fn weighted(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    let strata = Strata::of(fleet);
    let troubled = row.runs - row.runs.div_ceil(strata.count());

    (troubled > 0).then(|| format!(
        "{} of the {} were made to meet an outage or busy hours, which by chance {} would. Rates and means weight them by that chance; counts of runs do not.",
        count(troubled),
        counted(row.runs, "run"),
        Share(strata.weights()[0]).rest()
    ))
}

fn modelled(row: &CapacityRow, fleet: &Fleet) -> Option<String> {
    row.rate_margin()?;
    let model = number(fleet.rate * scale::fraction(fleet)?);

    let plan = match row.plan {
        Some(_) => {
            "The plan was found on smaller models and confirmed at full size; a few percent fewer workers may do. "
        }
        None => "",
    };
    Some(format!(
        "{plan}Any margin beyond spare_rate is that of a model with {model} requests a second, which errs low."
    ))
}
