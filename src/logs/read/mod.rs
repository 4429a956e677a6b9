//! One pass over a file, keeping a few bytes of each row.

mod account;
mod retries;
mod row_fate;
mod slots;
mod unused;

use super::cells::clock::{DAY, Moment, SECOND};
use super::cells::number::{self, CellFault};
use super::cells::status::{Fate, Telling};
use super::filter::{self, Condition};
use super::groups::Groups;
use super::layout::Layout;
use super::names;
use super::options::{ColumnChoice, Options};
use super::records::{FailureAnswers, Log, LoggedIncident, LoggedRequest, Records, Timestamps};
use super::slow_runs;
use super::table::{LogTable, MOST_PICKED, PickedCells, Picks};
use crate::error::{Error, Result, bail};
use crate::files::Stream;
use crate::progress::Progress;
use crate::text;
use account::Account;
use row_fate::RowFate;
use slots::{DATE, END, FIRST_FILTER, GROUP, LATENCY, Labels, RETRY_AFTER, TIME};
use unused::LatenciesSeen;

struct LogReader<'a> {
    options: &'a Options<'a>,
    layout: Layout,
    is_sparse: bool,
    /// The rows that the tool writes for requests.
    of_tool: Vec<Condition>,
    only: Vec<Condition>,
    exclude: Vec<Condition>,
    labels: Labels,
    groups: Groups,
    requests: Vec<LoggedRequest>,
    incidents: Vec<LoggedIncident>,
    /// [`Moment::swap`] for each time kept.
    swaps: Vec<i16>,
    account: Account,
    latencies_seen: LatenciesSeen,
    answers: FailureAnswers,
}

/// Reads a request log or an incident list, plain or with gzip.
pub fn read(stream: Stream, options: &Options, progress: &Progress) -> Result<Log> {
    let table = LogTable::open(stream, &options.named_columns(), progress)?;
    let (mut reader, picks) = LogReader::new(&table, options)?;

    // The pass uses up the table, so what is said of it comes first.
    let format = table.format_name();
    let mut on_table = Vec::from_iter(table.skipped_opening());
    if options.latency == ColumnChoice::Usual {
        on_table.extend(account::possible_latencies(&table, &reader.layout));
    }

    table.scan(&picks, |line, cells| reader.add(line, cells))?;
    reader.settle_date_order()?;
    reader.drop_backward_incidents();
    reader.check()?;

    let mut notes = vec![account::describe(format, &reader.layout, &reader.labels)];
    notes.extend(on_table);
    notes.extend(
        reader
            .account
            .omissions(options, &reader.layout, &reader.labels),
    );
    Ok(reader.finish(notes))
}

impl<'a> LogReader<'a> {
    fn new(table: &LogTable, options: &'a Options) -> Result<(Self, Picks)> {
        let layout =
            Layout::of(table, options).map_err(|error| table.early_fault().unwrap_or(error))?;

        // In the order of the slots.
        let mut columns = vec![
            layout.time,
            layout.date,
            layout.end,
            layout.status.map(|(column, _)| column),
            layout.second_opinion.map(|(column, _)| column),
            layout.latency.map(|(column, _)| column),
            layout.group,
            layout.attempt,
            layout.retry_after.map(|(column, _)| column),
        ];

        let mut pick_filter = |key: &str, spec: Option<&str>| -> Result<Vec<Condition>> {
            let Some(spec) = spec else {
                return Ok(Vec::new());
            };
            let place = format!("--{key} {}", text::excerpt(spec));
            let conditions = filter::conditions(spec, table, columns.len())
                .map_err(|error| error.at(place).about(key))?;
            columns.extend(conditions.iter().map(|condition| Some(condition.column)));
            Ok(conditions)
        };

        let of_tool = pick_filter("", layout.tool.and_then(|tool| tool.requests))?;
        let only = pick_filter("only", options.only)?;
        let exclude = pick_filter("exclude", options.exclude)?;
        if columns.len() > MOST_PICKED {
            let most = MOST_PICKED - FIRST_FILTER - of_tool.len();
            bail!(
                TooLarge,
                "--only and --exclude may name {most} columns together"
            );
        }

        let picks: Picks = std::array::from_fn(|slot| columns.get(slot).copied().flatten());
        let label = |pick: Option<usize>| pick.map_or(String::new(), |column| table.label(column));
        let is_secret = |column: usize| names::is_secret(&table.names[column]);
        let reader = Self {
            options,
            is_sparse: table.is_sparse(),
            of_tool,
            only,
            exclude,
            labels: picks.map(label),
            groups: Groups::new(layout.group.is_some_and(is_secret)),
            layout,
            requests: Vec::new(),
            incidents: Vec::new(),
            swaps: Vec::new(),
            account: Account::default(),
            latencies_seen: LatenciesSeen::default(),
            answers: FailureAnswers::default(),
        };
        Ok((reader, picks))
    }

    #[inline]
    fn add(&mut self, line: u64, cells: Option<&PickedCells>) -> Result<()> {
        self.account.rows += 1;
        let Some(cells) = cells else {
            return self.account.malformed.skip(line);
        };

        // Each condition sees every request, since it may be waiting for a group's line.
        let count_held = |filter: &mut [Condition]| -> usize {
            let held = filter.iter_mut().map(|own| own.holds(line, cells));
            held.map(usize::from).sum()
        };
        if count_held(&mut self.of_tool) < self.of_tool.len() {
            return Ok(());
        }
        let is_wanted = count_held(&mut self.only) == self.only.len();
        let is_excluded = count_held(&mut self.exclude) > 0;
        if !is_wanted || is_excluded {
            return self.account.filtered.skip(line);
        }

        match self.layout.status {
            Some((_, telling)) => self.add_request(line, cells, telling),
            None => self.add_incident(line, cells),
        }
    }

    fn add_request(&mut self, line: u64, cells: &PickedCells, telling: Telling) -> Result<()> {
        let fate = match RowFate::of(cells, telling, &self.layout, self.is_sparse) {
            RowFate::Told(fate) => Some(fate),
            RowFate::Unanswered => None,
            RowFate::NoRequest => return self.account.not_requests.skip(line),
            RowFate::Unreadable => return self.account.bad_status.skip(line),
            RowFate::CutShort => return self.account.malformed.skip(line),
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
                TooLarge,
                "it has over {} requests, the limit; split it",
                text::count(u32::MAX.into())
            );
        };

        let latency = match self.latency(line, cells, start) {
            Err(fault) if !self.options.has_flags => {
                self.layout.latency_fault = Some(fault);
                f64::NAN
            }
            read => read?,
        };
        if fate.is_failure() {
            self.answers
                .add(cells, fate, start.nanoseconds, &self.layout);
        }
        let group = self.group(line, cells)?;
        if latency.is_nan() && fate == Fate::Success {
            self.account.no_latency.add(line);
        }

        self.requests.push(LoggedRequest {
            time: start.nanoseconds,
            latency,
            place,
            group,
            fate,
            attempt: retries::attempt(cells),
        });
        self.keep_swap(self.requests.len() - 1, start);
        Ok(())
    }

    /// In seconds; NaN if the row has none.
    fn latency(&mut self, line: u64, cells: &PickedCells, start: Moment) -> Result<f64> {
        if self.layout.latency_fault.is_some() {
            return Ok(f64::NAN);
        }
        if self.layout.end.is_some() {
            return self.time_until_end(line, cells, start);
        }
        let Some(((_, durations), cell)) = self.layout.latency.zip(cells[LATENCY]) else {
            return Ok(f64::NAN);
        };

        let seen = &mut self.latencies_seen;
        if self.options.decimal_mark.is_some() && !seen.with_mark {
            seen.with_mark = number::has_mark(cell);
        }
        if self.options.latency_unit.is_some() && !seen.without_unit {
            seen.without_unit = cell.iter().any(u8::is_ascii_digit) && !number::has_own_unit(cell);
        }

        match durations.read(cell) {
            Ok(seconds) => Ok(seconds),
            Err(CellFault::Unreadable) => Ok(f64::NAN),
            Err(CellFault::UnclearMark) => Err(self.unclear_mark(line, LATENCY)),
            Err(CellFault::NoUnit) => Err(self.options.refuse(
                format!("the latency in {} has no unit", self.labels[LATENCY]),
                "add --latency-unit s, ms, us or ns, or --latency-column none",
                "put it in the column's name, as in latency_ms",
            )),
        }
    }

    fn time_until_end(&mut self, line: u64, cells: &PickedCells, start: Moment) -> Result<f64> {
        // Across midnight, the length would depend on an order of day and month that may not be
        // known yet.
        Ok(match self.moment(line, cells, END)? {
            Some(end) if end.swap == start.swap && end.nanoseconds >= start.nanoseconds => {
                (end.nanoseconds - start.nanoseconds) as f64 / SECOND as f64
            }
            _ => f64::NAN,
        })
    }

    fn add_incident(&mut self, line: u64, cells: &PickedCells) -> Result<()> {
        let start = self.moment(line, cells, TIME)?;
        let end = self.moment(line, cells, END)?;
        let Some(start) = start else {
            return self.account.bad_time.skip(line);
        };

        let Some(end) = end else {
            return self.account.bad_end.skip(line);
        };

        let group = self.group(line, cells)?;
        self.incidents.push(LoggedIncident {
            start: start.nanoseconds,
            end: end.nanoseconds,
            group,
        });
        self.account.incident_lines.push(line);
        self.keep_swap(2 * self.incidents.len() - 2, start);
        self.keep_swap(2 * self.incidents.len() - 1, end);
        Ok(())
    }

    fn moment(&mut self, line: u64, cells: &PickedCells, slot: usize) -> Result<Option<Moment>> {
        let cell = cells[slot].unwrap_or_default();
        let moment = match cells[DATE] {
            Some(date) if !cell.is_empty() => self.layout.clock.read(&[date, b" ", cell].concat()),
            _ => self.layout.clock.read(cell),
        };
        if moment == Err(CellFault::UnclearMark) {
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

    fn group(&mut self, line: u64, cells: &PickedCells) -> Result<u16> {
        match self.layout.group {
            Some(_) => self.groups.place(cells[GROUP].unwrap_or_default(), line),
            None => Ok(0),
        }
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
        let doubt = match (seen.day_first, seen.month_first) {
            (true, true) => Some("put the day first in some rows and the month in others"),
            (false, false) if seen.either_order => Some("could have the day or the month first"),
            _ => None,
        };
        if let Some(doubt) = doubt {
            return Err(self.options.refuse(
                format!("the dates in {} {doubt}", self.labels[TIME]),
                "add --date-order day-first, month-first or year-first",
                "write them as 2024-03-01 10:00:00",
            ));
        }

        let swaps = std::mem::take(&mut self.swaps);
        if seen.month_first {
            // One of the two is empty.
            let of_requests = self.requests.iter_mut().map(|request| &mut request.time);
            let of_incidents = self
                .incidents
                .iter_mut()
                .flat_map(|own| [&mut own.start, &mut own.end]);
            for (time, swap) in of_requests.chain(of_incidents).zip(swaps) {
                *time += i64::from(swap) * DAY;
            }
        }
        Ok(())
    }

    /// Only once the dates are settled is it known which incidents end before they start.
    fn drop_backward_incidents(&mut self) {
        let is_backward = |incident: &LoggedIncident| incident.end < incident.start;
        let lines = std::mem::take(&mut self.account.incident_lines);
        for (incident, line) in self.incidents.iter().zip(lines) {
            if is_backward(incident) {
                self.account.backward.add(line);
            }
        }

        self.incidents.retain(|incident| !is_backward(incident));
    }

    /// Refuses a file of which too little could be read to stand for the whole.
    fn check(&self) -> Result<()> {
        let account = &self.account;
        let kept = (self.requests.len() + self.incidents.len()) as u64;

        // A history has no note in which to own up to what it left out.
        let tolerated = if self.options.has_flags {
            kept
        } else {
            kept.min(3).max(kept / 100)
        };
        // Statuses such as 0 and 14 are not HTTP's, and 0 may well be a success.
        let is_foreign = account.bad_status.count > 0
            && self.requests.iter().all(|own| own.fate == Fate::NoStatus);
        if account.unreadable() > tolerated || is_foreign {
            let rows = account.unreadable_rows(&self.labels);
            return Err(self.options.refuse(
                format!("too much of it cannot be read: {rows}"),
                "mend those rows, or name other columns with --time-column or --status-column",
                "mend or remove those rows",
            ));
        }

        match kept {
            0 if account.filtered.count > 0 => Err(self.all_filtered_out()),
            0 if account.rows > 0 => bail!(InvalidFile, "none of its rows is a request"),
            0 => bail!(InvalidFile, "it has a header but no rows"),
            _ => Ok(()),
        }
    }

    fn all_filtered_out(&self) -> Error {
        let error = Error::new("--only and --exclude leave no rows; check their values");
        match (self.options.only, self.options.exclude) {
            (Some(_), None) => error.about("only"),
            (None, Some(_)) => error.about("exclude"),
            _ => error,
        }
    }

    fn finish(mut self, mut notes: Vec<String>) -> Log {
        self.requests
            .sort_unstable_by_key(|request| (request.time, request.place));
        self.incidents
            .sort_unstable_by_key(|incident| (incident.start, incident.end));

        let first_time = match self.requests.first() {
            Some(request) => Some(request.time),
            None => self.incidents.first().map(|incident| incident.start),
        };
        // No run lasts twenty years, and a spreadsheet's days do not count from 1970.
        let unit = self.layout.clock.unit;
        let has_dates =
            first_time > Some(20 * 365 * DAY) && unit.is_none_or(|unit| unit.nanoseconds <= SECOND);

        if self.answers.unreadable_hints > 0 {
            let cells = text::counted(self.answers.unreadable_hints, "cell");
            notes.push(format!(
                "Left out {cells} of {} with no duration or HTTP date.",
                self.labels[RETRY_AFTER]
            ));
        }
        let times = match self.layout.time {
            _ if retries::count_first_calls(&mut self.requests) => Timestamps::OfLastCalls,
            Some(_) => Timestamps::OfCalls,
            None => Timestamps::None,
        };
        if times == Timestamps::OfCalls && slow_runs::move_to_starts(&mut self.requests) {
            notes.push("Its slow calls show that rows are stamped when a call ends, so each is moved back by its latency.".into());
        }
        Log {
            times,
            answers: self.answers,
            has_dates,
            rows_in_file: self.account.rows,
            unreadable: self.account.unreadable(),
            rows: if self.requests.is_empty() {
                Records::Incidents(self.incidents)
            } else {
                Records::Requests(self.requests)
            },
            groups: self.groups.all,
            notes,
            unused_options: unused::options(self.options, &self.layout, self.latencies_seen),
            latency_fault: self.layout.latency_fault,
        }
    }
}
