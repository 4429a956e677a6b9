//! One attempt of a schedule.

use crate::exact::schedule::Spread;
use crate::findings::typed::{Heading, declare_row, named_cells};
use crate::model::units::{Seconds, Share};
use strum::{Display, EnumString};

declare_row! {
    /// When an attempt is made, if every call fails at once. The figures are about the requests
    /// that get so far before the deadline.
    #[derive(Debug, Clone, Copy, PartialEq)]
    pub struct AttemptRow(rows) {
        /// Its number, from 1.
        attempt: u32 = Heading::main("attempt");
        /// The shortest wait before it.
        wait_min: Seconds = Heading::main("wait min").only_if(is_random(rows));
        /// The mean wait; `None` if the attempt is too rare to tell.
        wait_mean: Option<Seconds> = mean_heading("wait", rows);
        /// The longest wait.
        wait_max: Seconds = Heading::main("wait max").only_if(is_random(rows));
        /// The least sum of the waits so far.
        total_wait_min: Seconds = Heading::main("total min").only_if(is_random(rows));
        /// Their mean sum.
        total_wait_mean: Option<Seconds> = mean_heading("total", rows);
        /// Their greatest sum.
        total_wait_max: Seconds = Heading::main("total max").only_if(is_random(rows));
        /// The chance that the deadline allows it; `None` if that is too rare to tell.
        chance_made: Option<Share> =
            Heading::main("made").only_if(rows.iter().any(|row| !row.is_certain()));
        /// Where the means and the chance come from.
        mean_source: MeanSource = Heading::main("means")
            .only_if(rows.iter().any(|row| row.mean_source == MeanSource::Simulated));
    }
}

/// Where a schedule's means come from. Its least and greatest values are always exact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum MeanSource {
    /// A closed form.
    Exact,
    /// Trials.
    Simulated,
}

named_cells!(MeanSource);

impl AttemptRow {
    pub(super) fn is_certain(&self) -> bool {
        self.chance_made == Some(Share::ALL)
    }

    pub(super) fn wait(&self) -> Spread {
        Spread {
            least: self.wait_min,
            mean: self.wait_mean,
            greatest: self.wait_max,
        }
    }

    pub(super) fn total(&self) -> Spread {
        Spread {
            least: self.total_wait_min,
            mean: self.total_wait_mean,
            greatest: self.total_wait_max,
        }
    }
}

fn is_random(rows: &[&AttemptRow]) -> bool {
    rows.iter()
        .any(|row| row.total_wait_min != row.total_wait_max)
}

fn mean_heading(label: &str, rows: &[&AttemptRow]) -> Heading {
    Heading::main(if is_random(rows) {
        format!("{label} mean")
    } else {
        label.into()
    })
}
