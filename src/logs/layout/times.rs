//! Which columns say when a row began and ended, and the clock that reads them.

use super::{Chooser, mostly};
use crate::duration::TimeUnit;
use crate::error::{Result, bail};
use crate::logs::cells::clock::{self, Clock};
use crate::logs::cells::number::CellFault;
use crate::logs::names::{self, Ranks};
use crate::logs::options::ColumnChoice;

impl Chooser<'_> {
    /// A clock for trying out a column, before the file's conventions are known.
    fn trial_clock(&self) -> Clock {
        Clock::new(None, Some(b'.'), self.options.date_order)
    }

    pub(super) fn time_column(
        &self,
        part: &str,
        choice: ColumnChoice,
        ranks: Ranks,
    ) -> Result<Option<usize>> {
        let holds_moments = |_, sample: &[Vec<u8>]| {
            let mut clock = self.trial_clock();
            mostly(sample, |cell| {
                clock.read(cell).is_ok() || clock::is_time_of_day(cell)
            })
        };
        let holds_numbers = |column, sample: &[Vec<u8>]| {
            !self.is_surely_latency(column)
                && mostly(sample, |cell| cell.iter().any(u8::is_ascii_digit))
        };

        // Moments beat plain numbers, which may be durations under the same name.
        self.chosen(part, choice, || {
            match self.usual(part, ranks, holds_moments)? {
                Some(column) => Ok(Some(column)),
                None => self.usual(part, ranks, holds_numbers),
            }
        })
    }

    fn is_surely_latency(&self, column: usize) -> bool {
        let likeliest_names = &names::LATENCY[..1];
        let chosen = self
            .options
            .latency
            .name()
            .and_then(|name| self.table.find(name));
        chosen == Some(column) || names::rank(likeliest_names, &self.table.names[column]).is_some()
    }

    pub(super) fn request_time(&self) -> Result<Option<usize>> {
        let is_guessed = self.options.time == ColumnChoice::Usual;
        if is_guessed && let Some(tool) = self.tool {
            return Ok(self.table.find(tool.time));
        }

        match self.time_column("time", self.options.time, names::TIME)? {
            None if is_guessed => self.only_column_of_moments(),
            column => Ok(column),
        }
    }

    /// Dates show what they are under any name, and leaving them out would hide the outages.
    fn only_column_of_moments(&self) -> Result<Option<usize>> {
        let holds_moments = |&column: &usize| {
            let mut clock = self.trial_clock();
            let name = names::plain(&self.table.names[column]);
            let may_count = name.is_empty() || name.contains("time") || name.contains("date");
            let is_date = |cell: &[u8]| cell.iter().any(|byte| b":-/".contains(byte));
            mostly(&self.table.sample(column), |cell| {
                (may_count || is_date(cell)) && clock.read(cell).is_ok()
            })
        };

        let searched = 0..self.table.names.len().min(40);
        let columns: Vec<usize> = searched.filter(holds_moments).collect();
        if columns.len() > 1 {
            return Err(self.tie("time", &columns, "name one `time`"));
        }
        Ok(columns.first().copied())
    }

    pub(super) fn start(&self, end: usize) -> Result<usize> {
        let start = self.time_column("time", self.options.time, names::START)?;
        if let Some(start) = start.filter(|&start| start != end) {
            return Ok(start);
        }

        let end = self.table.label(end);
        let listing = self.table.listing();
        Err(self.options.refuse(
            format!("found no status, and no start to go with {end}: {listing}"),
            "name a log's status with --status-column, or an incident's start with --time-column",
            "name a log's status `status`, or an incident's start `start`",
        ))
    }

    pub(super) fn date_beside(&self, time: usize, is_request_log: bool) -> Result<Option<usize>> {
        if !mostly(&self.table.sample(time), clock::is_time_of_day) {
            return Ok(None);
        }

        // One date would not do for both ends of an incident.
        let date = self.table.find("date").or_else(|| self.table.find("day"));
        if is_request_log && date.is_some_and(|date| date != time) {
            return Ok(date);
        }

        Err(self.options.refuse(
            format!("{} holds times of day with no date", self.table.label(time)),
            "put the date in each cell, or pass --time-column none",
            "put the date in each cell",
        ))
    }

    pub(super) fn clock(&self, time: usize) -> Result<Clock> {
        let sample = self.table.sample(time);
        let of_tool = self.tool.and_then(|tool| tool.time_unit);
        let given = self.options.time_unit.or(of_tool).and_then(TimeUnit::named);
        let mut clock = Clock::new(given, self.mark(&sample), self.options.date_order);

        // A count since 1970 shows its own unit, which beats the one in the name.
        if given.is_none() && !mostly(&sample, |cell| clock.clone().read(cell).is_ok()) {
            clock.unit = names::unit(&self.table.names[time]);
        }

        // Such as `1.70929E+12`.
        let is_rounded = |cell: &[u8]| {
            cell.len() <= 11 && matches!(cell, [_, b'.' | b',', .., b'E' | b'e', b'+', b'1', _])
        };
        let label = self.table.label(time);
        if mostly(&sample, is_rounded) && sample.windows(2).all(|pair| pair[0].len() <= 11) {
            bail!(
                InvalidFile,
                "a spreadsheet has rounded the times in {label} to a few digits; \
                 use the file as it was first written"
            );
        }

        let lacks_unit = |cell: &[u8]| clock.clone().read(cell) == Err(CellFault::NoUnit);
        if mostly(&sample, lacks_unit) {
            return Err(self.options.refuse(
                format!("the numbers in {label} do not count from 1970, and have no unit"),
                "add --time-unit s, ms, us, ns or d (a spreadsheet's days), or --time-column none",
                "end the column's name in _s or _ms",
            ));
        }
        Ok(clock)
    }

    /// `time_ms` may count from the start of a run, or be how long each request took.
    pub(super) fn refuse_if_durations(&self, time: usize) -> Result<()> {
        let sample = self.table.sample(time);
        let numbers: Vec<f64> = sample
            .iter()
            .filter_map(|cell| str::from_utf8(cell).ok()?.parse().ok())
            .filter(|&number| number < 1e8)
            .collect();

        // Times mostly rise from row to row, where durations fall as often.
        let falls = numbers.windows(2).filter(|pair| pair[1] < pair[0]).count();
        let may_name_latency = names::rank(names::LATENCY, &self.table.names[time]).is_some();
        if !may_name_latency || 4 * falls <= numbers.len() {
            return Ok(());
        }

        let label = self.table.label(time);
        Err(self.options.refuse(
            format!("{label} could be when each request was made, or how long it took"),
            "name it with --time-column or --latency-column",
            "name it `timestamp_s`, if it is when",
        ))
    }
}
