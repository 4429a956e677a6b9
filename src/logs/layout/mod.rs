//! Which columns to read, and how: by the user's word, else by the tool, else by usual names and
//! the first rows.

mod latency;
mod retries;
mod status;
mod times;

use super::cells::clock::Clock;
use super::cells::is_blank;
use super::cells::number::{self, Durations};
use super::cells::status::Telling;
use super::names::{self, Ranks};
use super::options::{ColumnChoice, Options};
use super::table::LogTable;
use super::tools::{self, Tool};
use crate::error::{Error, Result};
use crate::text;

pub struct Layout {
    pub tool: Option<&'static Tool>,
    pub time: Option<usize>,
    /// Where `time` holds only the time of day.
    pub date: Option<usize>,
    pub end: Option<usize>,
    pub clock: Clock,
    /// An incident list has none.
    pub status: Option<(usize, Telling)>,
    /// What decides where the status is empty, or is only a word.
    pub second_opinion: Option<(usize, Telling)>,
    pub latency: Option<(usize, Durations)>,
    /// Whether requests come with a latency, so that a row with no latency and no fate is something
    /// else.
    pub times_requests: bool,
    /// Without flags, a doubt about latency is a fault only once a policy proves to need it.
    pub latency_fault: Option<Error>,
    pub group: Option<usize>,
    pub attempt: Option<usize>,
    pub retry_after: Option<(usize, Durations)>,
}

struct Chooser<'a> {
    table: &'a LogTable<'a>,
    options: &'a Options<'a>,
    tool: Option<&'static Tool>,
}

impl Layout {
    pub fn of(table: &LogTable, options: &Options) -> Result<Self> {
        let chooser = Chooser {
            table,
            options,
            tool: tools::recognise(table),
        };

        // A doubt about the end is a fault only if the end proves to be needed.
        let end = chooser.time_column("end", options.end, names::END);
        let mut status = chooser.status()?;
        let may_be_incidents = options.status == ColumnChoice::Usual && end != Ok(None);
        if let Some(found) = status
            && may_be_incidents
            && !chooser.shows_requests(found)?
        {
            status = None;
        }

        let status_column = status.map(|(column, _)| column);
        let TimeColumns {
            time,
            end,
            latency,
            latency_fault,
        } = match status_column {
            Some(column) => chooser.of_requests(column, end)?,
            None => chooser.of_incidents(end?)?,
        };

        let mut date = None;
        let mut clock = Clock::default();
        if let Some(time) = time {
            date = chooser.date_beside(time, status.is_some())?;
            clock = chooser.clock(time)?;
        }

        let times_requests = status
            .zip(latency)
            .is_some_and(|(status, (latency, _))| chooser.times_requests(status, latency));
        let group = options.group_by.map(|name| chooser.named("group_by", name));
        Ok(Self {
            tool: chooser.tool,
            time,
            date,
            end,
            clock,
            status,
            second_opinion: chooser.flag_column(status_column).unwrap_or_default(),
            latency,
            times_requests,
            latency_fault,
            group: group.transpose()?,
            attempt: status.map_or(Ok(None), |_| chooser.attempt())?,
            retry_after: status.map_or(Ok(None), |_| chooser.retry_after())?,
        })
    }
}

/// The columns that say when a row began, and how long it took.
struct TimeColumns {
    time: Option<usize>,
    end: Option<usize>,
    latency: Option<(usize, Durations)>,
    latency_fault: Option<Error>,
}

impl Chooser<'_> {
    fn of_requests(&self, status: usize, end: Result<Option<usize>>) -> Result<TimeColumns> {
        let options = self.options;
        let time = self.request_time()?;
        let (latency, latency_fault) = match self.latency(&[time, Some(status)]) {
            Err(fault) if !options.has_flags => (None, Some(fault)),
            chosen => (chosen?, None),
        };

        let is_guessed =
            options.time == ColumnChoice::Usual && options.latency == ColumnChoice::Usual;
        if let Some(time) = time
            && latency.is_none()
            && is_guessed
        {
            self.refuse_if_durations(time)?;
        }

        // The end serves only in place of a latency.
        let end = if options.end == ColumnChoice::Usual {
            end.unwrap_or_default()
        } else {
            end?
        };
        let needs_end =
            latency.is_none() && time.is_some() && options.latency != ColumnChoice::None;
        let end = end.filter(|&end| needs_end && Some(end) != time);
        Ok(TimeColumns {
            time,
            end,
            latency,
            latency_fault,
        })
    }

    fn of_incidents(&self, end: Option<usize>) -> Result<TimeColumns> {
        let end = end.ok_or_else(|| self.no_status())?;
        Ok(TimeColumns {
            time: Some(self.start(end)?),
            end: Some(end),
            latency: None,
            latency_fault: None,
        })
    }

    /// The column that the value of this key names.
    fn named(&self, key: &str, name: &str) -> Result<usize> {
        self.table.find(name).ok_or_else(|| {
            let flag = key.replace('_', "-");
            let name = text::excerpt(name);
            let listing = self.table.listing();
            Error::new(format!(
                "--{flag} {name}: there is no such column; {listing}"
            ))
            .about(key)
        })
    }

    /// The column that the user chose, or the one that `usual` finds.
    fn chosen(
        &self,
        part: &str,
        choice: ColumnChoice,
        usual: impl FnOnce() -> Result<Option<usize>>,
    ) -> Result<Option<usize>> {
        match choice {
            ColumnChoice::Usual => usual(),
            ColumnChoice::None => Ok(None),
            ColumnChoice::Named(name) => self.named(&format!("{part}_column"), name).map(Some),
        }
    }

    /// Of the columns whose first cells fit the part, the one with the most usual name.
    fn usual(
        &self,
        part: &str,
        ranks: Ranks,
        fits: impl Fn(usize, &[Vec<u8>]) -> bool,
    ) -> Result<Option<usize>> {
        let names = self.table.names.iter().enumerate();
        let mut ranked: Vec<_> = names
            .filter_map(|(column, name)| Some((names::rank(ranks, name)?, column)))
            .collect();
        ranked.sort_unstable();

        for rivals in ranked.chunk_by(|a, b| a.0 == b.0) {
            // Each sample is a pass over the head, so a file of many such columns gets few.
            let fitting: Vec<usize> = rivals
                .iter()
                .take(8)
                .map(|&(_, column)| column)
                .filter(|&column| fits(column, &self.table.sample(column)))
                .collect();
            match fitting[..] {
                [] => {}
                [column] => return Ok(Some(column)),
                _ => return Err(self.tie(part, &fitting, "rename all but one")),
            }
        }
        Ok(None)
    }

    /// The error for columns that fit a part equally well.
    fn tie(&self, part: &str, columns: &[usize], edit: &str) -> Error {
        let labels = columns.iter().map(|&column| self.table.label(column));
        let problem = format!("the {part} could be {}", text::list(labels, "or"));
        self.options.refuse(
            problem,
            &format!("choose with --{}-column", part.replace('_', "-")),
            edit,
        )
    }

    /// The decimal mark of a column; `None` if it is in doubt.
    fn mark(&self, sample: &[Vec<u8>]) -> Option<u8> {
        if let Some(mark) = self
            .options
            .decimal_mark
            .map(|mark| mark.byte())
            .or_else(|| number::decimal_mark(sample))
        {
            return Some(mark);
        }

        let count = |test: fn(&[u8]) -> bool| sample.iter().filter(|cell| test(cell)).count();
        let with_point = count(|cell| cell.contains(&b'.'));
        let with_comma = count(|cell| cell.contains(&b','));
        let hundreds = count(|cell| cell.len() == 3 && cell.iter().all(u8::is_ascii_digit));

        // Among whole numbers, a few such as 1.234 may well be thousands.
        let may_group = with_point > 0 && hundreds > with_point;
        let is_in_doubt = may_group || with_comma > 0 || self.table.has_semicolons();
        (!is_in_doubt).then_some(b'.')
    }
}

/// Whether at least half of the cells that are not blank pass, and there is one.
fn mostly(sample: &[Vec<u8>], mut passes: impl FnMut(&[u8]) -> bool) -> bool {
    let filled = || sample.iter().filter(|cell| !is_blank(cell));
    let passed = filled().filter(|cell| passes(cell)).count();
    passed > 0 && 2 * passed >= filled().count()
}
