//! Which column says how long a request took, and in what unit.

use super::{Chooser, mostly};
use crate::duration::TimeUnit;
use crate::error::Result;
use crate::logs::cells::is_blank;
use crate::logs::cells::number::Durations;
use crate::logs::cells::status::Telling;
use crate::logs::names;

impl Chooser<'_> {
    pub(super) fn latency(&self, taken: &[Option<usize>]) -> Result<Option<(usize, Durations)>> {
        let tools_column = self.tool.and_then(|tool| self.table.find(tool.latency));
        let fits = |column, sample: &[Vec<u8>]| {
            let any_unit = Durations {
                unit: TimeUnit::named("ns"),
                mark: Some(b'.'),
            };
            let is_unused = !sample.is_empty() && sample.iter().all(|cell| is_blank(cell));
            !taken.contains(&Some(column))
                && (is_unused || mostly(sample, |cell| any_unit.read(cell).is_ok()))
        };
        let chosen = self.chosen("latency", self.options.latency, || match tools_column {
            Some(column) => Ok(Some(column)),
            None => self.usual("latency", names::LATENCY, fits),
        });

        let Some(column) = chosen? else {
            return Ok(None);
        };

        let tool = self.tool.filter(|_| tools_column == Some(column));
        let stated = self
            .options
            .latency_unit
            .or(tool.map(|tool| tool.latency_unit));
        let in_name = names::unit(&self.table.names[column]);
        let durations = Durations {
            unit: stated.and_then(TimeUnit::named).or(in_name),
            mark: self.mark(&self.table.sample(column)),
        };
        Ok(Some((column, durations)))
    }

    /// A column of latencies may be unused, or filled only beside an error.
    pub(super) fn times_requests(
        &self,
        (status, telling): (usize, Telling),
        latency: usize,
    ) -> bool {
        let filled = |column| {
            let sample = self.table.sample(column);
            sample.iter().filter(|cell| !is_blank(cell)).count()
        };
        let errors = if telling == Telling::Error {
            filled(status)
        } else {
            0
        };
        filled(latency) > errors
    }
}
