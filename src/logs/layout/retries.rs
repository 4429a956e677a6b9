//! Which columns number a request's calls, and hold `Retry-After`.

use super::{Chooser, mostly};
use crate::duration::TimeUnit;
use crate::error::Result;
use crate::logs::cells::number::Durations;
use crate::logs::cells::{is_blank, status};
use crate::logs::names;

impl Chooser<'_> {
    pub(super) fn attempt(&self) -> Result<Option<usize>> {
        let fits = |_, sample: &[Vec<u8>]| {
            sample.iter().all(|cell| is_blank(cell))
                || mostly(sample, |cell| status::code(cell).is_some())
        };
        self.chosen("attempt", self.options.attempt, || {
            self.usual("attempt", names::ATTEMPT, fits)
        })
    }

    pub(super) fn retry_after(&self) -> Result<Option<(usize, Durations)>> {
        // Its first rows may well be empty.
        let column = self.chosen("retry_after", self.options.retry_after, || {
            self.usual("retry_after", names::RETRY_AFTER, |_, _| true)
        })?;

        let durations = |column: usize| Durations {
            unit: names::unit(&self.table.names[column]).or(TimeUnit::named("s")),
            mark: self.mark(&self.table.sample(column)),
        };
        Ok(column.map(|column| (column, durations(column))))
    }
}
