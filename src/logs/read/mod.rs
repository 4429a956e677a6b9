//! One pass over a file, keeping a few bytes of each row.

use super::cells::clock::{DAY, Moment, SECOND};
use super::cells::number::Fault;
use super::cells::status::{Fate, Telling};
use super::filter::{self, Condition};
use super::groups::{Group, Groups};
use super::layout::Layout;
use super::table::{Cells, MOST_PICKED, Picks, Table};
use super::{Choice, Options, names};
use crate::error::{Error, Result, bail};
use crate::progress::Progress;
use crate::text;
use std::path::Path;

mod account;
mod verdict;

use account::Account;
use verdict::Verdict;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Request {
    /// In nanoseconds; 0 if the log has no times.
    pub time: i64,
    /// In seconds; NaN if the row has none.
    pub latency: f64,
    /// Its place in the file, by which a sort keeps ties in order without needing more memory.
    pub place: u32,
    pub group: u16,
    pub fate: Fate,
}

/// From `start` to `end`, in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Incident {
    pub start: i64,
    pub end: i64,
    pub group: u16,
}

/// At least one, in order of time.
#[derive(Debug)]
pub enum Rows {
    Requests(Vec<Request>),
    Incidents(Vec<Incident>),
}

#[derive(Debug)]
pub struct Log {
    pub rows: Rows,
    /// Empty unless the rows are grouped.
    pub groups: Vec<Group>,
    pub has_times: bool,
    /// Whether times count from 1970, and not from the start of a run.
    pub has_dates: bool,
    /// Rows in the file, whatever became of them.
    pub rows_in_file: u64,
    pub unreadable: u64,
    /// Which columns were taken, and what was left out.
    pub notes: Vec<String>,
}

/// The slots of a row's picked cells. Those of the filters follow.
const TIME: usize = 0;
const DATE: usize = 1;
const END: usize = 2;
const STATUS: usize = 3;
const SECOND_OPINION: usize = 4;
const LATENCY: usize = 5;
const GROUP: usize = 6;

struct Reader<'a> {
    options: &'a Options<'a>,
    layout: Layout,
    is_sparse: bool,
    /// Which rows the tool writes for requests, which the user keeps, and which the user leaves out.
    filters: [Vec<Condition>; 3],
    /// Of the picked columns, by slot.
    labels: [String; MOST_PICKED],
    groups: Groups,
    requests: Vec<Request>,
    incidents: Vec<Incident>,
    /// [`Moment::swap`] for each time kept.
    swaps: Vec<i16>,
    account: Account,
}

/// Reads a file, or standard input if the path is `-`.
pub fn read(path: &Path, options: &Options, progress: &Progress) -> Result<Log> {
    let named = |choice| {
        if let Choice::Named(name) = choice {
            Some(name)
        } else {
            None
        }
    };
    let given: Vec<_> = [options.time, options.end, options.status, options.latency]
        .into_iter()
        .filter_map(named)
        .collect();
    let table = Table::open(path, &given, progress)?;
    let (mut reader, picks) = Reader::new(&table, options)?;
    let format = table.format_name();
    let on_table = [
        table.skipped_opening(),
        (options.latency == Choice::Usual)
            .then(|| account::possible_latencies(&table, &reader.layout))
            .flatten(),
    ]
    .into_iter()
    .flatten();
    table.scan(&picks, |line, cells| reader.add(line, cells))?;
    reader.settle_date_order()?;
    reader.drop_backward_incidents();
    reader.check()?;
    let notes = std::iter::once(reader.describe(format))
        .chain(on_table)
        .chain(reader.omissions())
        .collect();
    Ok(reader.finish(notes))
}

impl<'a> Reader<'a> {
    fn new(table: &Table, options: &'a Options) -> Result<(Self, Picks)> {
        let layout =
            Layout::of(table, options).map_err(|error| table.early_fault().unwrap_or(error))?;
        let (status, second_opinion) = (layout.status.unzip().0, layout.second_opinion.unzip().0);
        let mut picks = vec![
            layout.time,
            layout.date,
            layout.end,
            status,
            second_opinion,
            layout.latency.unzip().0,
            layout.group,
        ];
        let specs = [
            ("", layout.tool.and_then(|tool| tool.requests)),
            ("only", options.only),
            ("exclude", options.exclude),
        ];
        let mut filters = <[Vec<Condition>; 3]>::default();
        for (filter, (flag, spec)) in filters.iter_mut().zip(specs) {
            let Some(spec) = spec else { continue };
            let blame = |error: Error| error.at(format_args!("--{flag} {}", text::excerpt(spec)));
            *filter = filter::conditions(spec, table, picks.len()).map_err(blame)?;
            picks.extend(filter.iter().map(|condition| Some(condition.column)));
        }
        if picks.len() > MOST_PICKED {
            bail!(
                "--only and --exclude may name {} columns together",
                MOST_PICKED - GROUP - 1 - filters[0].len()
            );
        }
        let picks: Picks = std::array::from_fn(|slot| picks.get(slot).copied().flatten());
        let reader = Self {
            options,
            is_sparse: table.is_sparse(),
            filters,
            labels: picks
                .map(|column| column.map(|column| table.label(column)).unwrap_or_default()),
            groups: Groups::new(
                layout
                    .group
                    .is_some_and(|column| names::is_secret(&table.names[column])),
            ),
            layout,
            requests: Vec::new(),
            incidents: Vec::new(),
            swaps: Vec::new(),
            account: Account::default(),
        };
        Ok((reader, picks))
    }

    #[inline]
    fn add(&mut self, line: u64, cells: Option<&Cells>) -> Result<()> {
        self.account.rows += 1;
        let Some(cells) = cells else {
            return self.account.malformed.skip(line);
        };
        // Each condition sees every request, since it may be waiting for a group's line.
        let held = |filter: &mut [Condition]| {
            filter
                .iter_mut()
                .map(|own| usize::from(own.holds(line, cells)))
                .sum::<usize>()
        };
        let [of_tool, only, exclude] = &mut self.filters;
        if held(of_tool) < of_tool.len() {
            Ok(())
        } else if (held(only), held(exclude)) != (only.len(), 0) {
            self.account.filtered.skip(line)
        } else if let Some((_, telling)) = self.layout.status {
            self.add_request(line, cells, telling)
        } else {
            self.add_incident(line, cells)
        }
    }

    fn add_request(&mut self, line: u64, cells: &Cells, telling: Telling) -> Result<()> {
        let fate = match self.verdict(cells, telling) {
            Verdict::Told(fate) => Some(fate),
            Verdict::Unanswered => None,
            Verdict::NoRequest => return self.account.not_requests.skip(line),
            Verdict::Unreadable => return self.account.bad_status.skip(line),
            Verdict::CutShort => return self.account.malformed.skip(line),
        };
        let start = if self.layout.time.is_some() {
            self.moment(line, cells, TIME)?
        } else {
            Some(Moment::default())
        };
        let Some(start) = start else {
            return self.account.bad_time.skip(line);
        };
        let fate = fate.unwrap_or_else(|| {
            self.account.blank_status.add(line);
            Fate::NoStatus
        });
        let Ok(place) = u32::try_from(self.requests.len()) else {
            bail!(
                "it has over {} requests, the limit; split it",
                text::count(u32::MAX.into())
            );
        };
        let (latency, group) = (self.latency(line, cells, start)?, self.group(line, cells)?);
        if latency.is_nan() && fate == Fate::Success {
            self.account.no_latency.add(line);
        }
        self.requests.push(Request {
            time: start.nanoseconds,
            latency,
            place,
            group,
            fate,
        });
        self.keep_swap(self.requests.len() - 1, start);
        Ok(())
    }

    fn latency(&mut self, line: u64, cells: &Cells, start: Moment) -> Result<f64> {
        if !self.options.has_flags {
            return Ok(f64::NAN);
        } else if self.layout.end.is_some() {
            // Across midnight, the length would depend on an order of day and month that may not be known yet.
            let end = self
                .moment(line, cells, END)?
                .filter(|end| end.swap == start.swap);
            let length = end
                .map(|end| end.nanoseconds - start.nanoseconds)
                .filter(|&length| length >= 0);
            return Ok(length.map_or(f64::NAN, |length| length as f64 / SECOND as f64));
        }
        let Some(((_, durations), cell)) = self.layout.latency.zip(cells[LATENCY]) else {
            return Ok(f64::NAN);
        };
        match durations.read(cell) {
            Ok(seconds) => Ok(seconds),
            Err(Fault::Unreadable) => Ok(f64::NAN),
            Err(Fault::UnclearMark) => Err(self.unclear_mark(line, LATENCY)),
            Err(Fault::NoUnit) => bail!(
                "the latency in {} has no unit; add --latency-unit s, ms, us or ns, or --latency-column none",
                self.labels[LATENCY]
            ),
        }
    }

    fn add_incident(&mut self, line: u64, cells: &Cells) -> Result<()> {
        let (Some(start), end) = (
            self.moment(line, cells, TIME)?,
            self.moment(line, cells, END)?,
        ) else {
            return self.account.bad_time.skip(line);
        };
        let Some(end) = end else {
            return self.account.bad_end.skip(line);
        };
        let group = self.group(line, cells)?;
        self.incidents.push(Incident {
            start: start.nanoseconds,
            end: end.nanoseconds,
            group,
        });
        self.account.incident_lines.push(line);
        self.keep_swap(2 * self.incidents.len() - 2, start);
        self.keep_swap(2 * self.incidents.len() - 1, end);
        Ok(())
    }

    fn moment(&mut self, line: u64, cells: &Cells, slot: usize) -> Result<Option<Moment>> {
        let cell = cells[slot].unwrap_or_default();
        let moment = match cells[DATE] {
            Some(date) if !cell.is_empty() => self.layout.clock.read(&[date, b" ", cell].concat()),
            _ => self.layout.clock.read(cell),
        };
        if moment == Err(Fault::UnclearMark) {
            Err(self.unclear_mark(line, slot))
        } else {
            Ok(moment.ok())
        }
    }

    fn unclear_mark(&self, line: u64, slot: usize) -> Error {
        let problem = format!(
            "line {line}: in {}, a number like 1,234 or 1.234 may hold decimals or thousands",
            self.labels[slot]
        );
        self.options.refuse(
            problem,
            "add --decimal-mark point or comma",
            "write it with a decimal point alone",
        )
    }

    fn group(&mut self, line: u64, cells: &Cells) -> Result<u16> {
        self.layout.group.map_or(Ok(0), |_| {
            self.groups.place(cells[GROUP].unwrap_or_default(), line)
        })
    }

    /// Costs no memory until a date comes that can be read both ways.
    fn keep_swap(&mut self, index: usize, moment: Moment) {
        if moment.swap != 0 {
            self.swaps.resize(index, 0);
            self.swaps.push(moment.swap);
        }
    }

    /// One date such as 13/02/2024, anywhere in the file, settles all the others.
    fn settle_date_order(&mut self) -> Result<()> {
        let seen = self.layout.clock.seen;
        let problem = match (seen.day_first, seen.month_first) {
            (true, true) => "put the day first in some rows and the month in others",
            (false, false) if seen.either_order => "could have the day or the month first",
            _ => "",
        };
        if !problem.is_empty() {
            let flag = "add --date-order day-first, month-first or year-first";
            let problem = format!("the dates in {} {problem}", self.labels[TIME]);
            return Err(self
                .options
                .refuse(problem, flag, "write them as 2024-03-01 10:00:00"));
        }
        let of_incidents = self
            .incidents
            .iter_mut()
            .flat_map(|incident| [&mut incident.start, &mut incident.end]);
        let times = self
            .requests
            .iter_mut()
            .map(|request| &mut request.time)
            .chain(of_incidents);
        for (time, swap) in times
            .zip(std::mem::take(&mut self.swaps))
            .filter(|_| seen.month_first)
        {
            *time += i64::from(swap) * DAY;
        }
        Ok(())
    }

    /// Only once the dates are settled is it known which incidents end before they start.
    fn drop_backward_incidents(&mut self) {
        let is_backward = |incident: &Incident| incident.end < incident.start;
        let placed = self
            .incidents
            .iter()
            .zip(std::mem::take(&mut self.account.incident_lines));
        placed
            .filter(|(incident, _)| is_backward(incident))
            .for_each(|(_, line)| self.account.backward.add(line));
        self.incidents.retain(|incident| !is_backward(incident));
    }

    fn finish(mut self, notes: Vec<String>) -> Log {
        self.requests
            .sort_unstable_by_key(|request| (request.time, request.place));
        self.incidents
            .sort_unstable_by_key(|incident| (incident.start, incident.end));
        let first = self
            .requests
            .first()
            .map(|request| request.time)
            .or(self.incidents.first().map(|first| first.start));
        Log {
            has_times: self.layout.time.is_some(),
            has_dates: first > Some(20 * 365 * DAY)
                && self
                    .layout
                    .clock
                    .unit
                    .is_none_or(|unit| unit.nanoseconds <= SECOND),
            rows_in_file: self.account.rows,
            unreadable: self.account.unreadable(),
            rows: if self.requests.is_empty() {
                Rows::Incidents(self.incidents)
            } else {
                Rows::Requests(self.requests)
            },
            groups: self.groups.all,
            notes,
        }
    }
}
