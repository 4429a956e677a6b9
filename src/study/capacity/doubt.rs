//! Runs that are too few to tell on which side of its target a success rate lies.

use super::row::CapacityRow;
use super::target::FleetFault;
use crate::model::ranges;
use crate::model::units::Share;
use crate::text::{counted, number, rounded_up};
use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum TargetDoubt {
    SingleRun,
    /// The interval holds the target.
    TooClose {
        low: Share,
        high: Share,
        runs: u64,
        runs_needed: f64,
    },
}

impl TargetDoubt {
    /// `None` if the rate is clear, or if the row misses its target for another reason.
    pub fn of(row: &CapacityRow, target: Share) -> Option<Self> {
        let has_other_fault = row.missed_for().is_some_and(|fault| {
            ![FleetFault::LowSuccess, FleetFault::NoSpareRate].contains(&fault)
        });
        if has_other_fault || !row.always_recovers() {
            return None;
        }

        let success = row.success_in(row.scope());
        let rate = success.rate?;
        let Some((low, high)) = success.interval() else {
            return Some(Self::SingleRun);
        };
        if target <= low || high <= target {
            return None;
        }

        // An interval narrows with the root of the runs. The gap is itself noise, so aim for half
        // of it, within reason.
        let reach = if target < rate {
            rate.0 - low.0
        } else {
            high.0 - rate.0
        };
        let gap = (target.0 - rate.0).abs();
        let narrowing = (2.0 * reach / gap).clamp(2.0, 10.0);
        let runs_needed =
            rounded_up(row.runs as f64 * narrowing.powi(2)).min(*ranges::RUNS.end() as f64);
        Some(Self::TooClose {
            low,
            high,
            runs: row.runs,
            runs_needed,
        })
    }
}

/// What follows "success is", with the remedy.
impl fmt::Display for TargetDoubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::TooClose {
            low,
            high,
            runs,
            runs_needed,
        } = *self
        else {
            return f.write_str("uncertain, as a single run has no interval; use about 100 runs");
        };

        let range = if high < Share::ALL {
            format!("{low} to {high}")
        } else {
            format!("at least {low}")
        };
        write!(
            f,
            "{range} in {}; use about {} runs",
            counted(runs, "run"),
            number(runs_needed)
        )
    }
}
