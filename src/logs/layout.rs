//! Which columns to read, and how: by the user's word, else by the tool, else by usual names and
//! the first rows.

use super::cells::clock::{self, Clock};
use super::cells::is_blank;
use super::cells::number::{self, CellFault, Durations};
use super::cells::status::{Fate, Telling};
use super::names::{self, Ranks};
use super::options::{ColumnChoice, Options};
use super::table::LogTable;
use super::tools::{self, Tool};
use crate::duration::TimeUnit;
use crate::error::{Error, ErrorKind, Result, bail};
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
    pub group: Option<usize>,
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
        let TimeColumns { time, end, latency } = match status_column {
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
            group: group.transpose()?,
        })
    }
}

/// The columns that say when a row began, and how long it took.
struct TimeColumns {
    time: Option<usize>,
    end: Option<usize>,
    latency: Option<(usize, Durations)>,
}

impl Chooser<'_> {
    fn of_requests(&self, status: usize, end: Result<Option<usize>>) -> Result<TimeColumns> {
        let options = self.options;
        let time = self.request_time()?;
        let latency = self.latency(&[time, Some(status)])?;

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
        Ok(TimeColumns { time, end, latency })
    }

    fn of_incidents(&self, end: Option<usize>) -> Result<TimeColumns> {
        let end = end.ok_or_else(|| self.no_status())?;
        Ok(TimeColumns {
            time: Some(self.start(end)?),
            end: Some(end),
            latency: None,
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
        self.options
            .refuse(problem, &format!("choose with --{part}-column"), edit)
    }

    /// A clock for trying out a column, before the file's conventions are known.
    fn trial_clock(&self) -> Clock {
        Clock::new(None, Some(b'.'), self.options.date_order)
    }

    fn time_column(&self, part: &str, choice: ColumnChoice, ranks: Ranks) -> Result<Option<usize>> {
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

    fn request_time(&self) -> Result<Option<usize>> {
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

    fn start(&self, end: usize) -> Result<usize> {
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

    fn date_beside(&self, time: usize, is_request_log: bool) -> Result<Option<usize>> {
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

    fn clock(&self, time: usize) -> Result<Clock> {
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

    fn status(&self) -> Result<Option<(usize, Telling)>> {
        if self.options.status != ColumnChoice::Usual {
            let column = self.chosen("status", self.options.status, || Ok(None))?;
            return Ok(column.map(|column| (column, self.telling(column))));
        }

        let is_status = |cell: &[u8]| Telling::Status.read(cell).is_some();
        let has_codes = |_, sample: &[Vec<u8>]| {
            sample.iter().any(|cell| Fate::of_code(cell).is_some()) && mostly(sample, is_status)
        };
        if let Some(column) = self.usual("status", names::STATUS, has_codes)? {
            return Ok(Some((column, Telling::Status)));
        }

        // A column of zeros may be a log that starts in an outage, but one of zeros and ones is
        // not.
        let has_words = |_, sample: &[Vec<u8>]| {
            !sample.iter().any(|cell| cell == b"1") && mostly(sample, is_status)
        };
        if let Some(column) = self.usual("status", names::STATUS, has_words)? {
            return Ok(Some((column, Telling::Status)));
        }

        self.flag_column(None)
    }

    /// Whether rows that have an end are requests, although incidents too may have a status or an
    /// error.
    fn shows_requests(&self, (column, telling): (usize, Telling)) -> Result<bool> {
        let sample = self.table.sample(column);
        if has_code_of_success(&sample) {
            return Ok(true);
        }

        // A cell must be the word alone, since an error's text may hold any word, as in
        // `host could not be resolved`.
        let is_incident_word = |cell: &str| names::INCIDENT_WORDS.contains(&&*names::plain(cell));
        let mut cells = sample.iter().filter_map(|cell| str::from_utf8(cell).ok());
        let mut headers = self.table.names.iter();
        if headers.any(|name| names::mentions(name, &names::INCIDENT_WORDS))
            || cells.any(is_incident_word)
        {
            return Ok(false);
        }

        let fates = || sample.iter().filter_map(|cell| telling.read(cell));
        let is_completed = |cell: &[u8]| cell.eq_ignore_ascii_case(b"completed");
        if mostly(&sample, is_completed) && !fates().any(Fate::is_failure) {
            let label = self.table.label(column);
            let problem = format!(
                "{label} says `completed`, which could be of requests or of maintenance windows"
            );
            return Err(self.options.refuse(
                problem,
                "for requests name it with --status-column, \
                 and for incidents pass --status-column none",
                "for incidents remove that column",
            ));
        }
        Ok(fates().any(|fate| fate == Fate::Success))
    }

    /// The best column but `taken` that tells success from failure by other means than a status.
    fn flag_column(&self, taken: Option<usize>) -> Result<Option<(usize, Telling)>> {
        type SampleTest = fn(&[Vec<u8>]) -> bool;
        let has_codes: SampleTest =
            |sample| sample.iter().any(|cell| Fate::of_code(cell).is_some());
        let has_booleans: SampleTest =
            |sample| mostly(sample, |cell| Telling::Success.read(cell).is_some());
        let has_anything: SampleTest = |_| true;

        for (ranks, telling, fits) in [
            (names::ERROR, Telling::Error, has_codes),
            (names::SUCCESS, Telling::Success, has_booleans),
            (names::ERROR, Telling::Error, has_anything),
        ] {
            let is_free_and_fits =
                |column, sample: &[Vec<u8>]| Some(column) != taken && fits(sample);
            if let Some(column) = self.usual("status", ranks, is_free_and_fits)? {
                return Ok(Some((column, telling)));
            }
        }
        Ok(None)
    }

    /// `time_ms` may count from the start of a run, or be how long each request took.
    fn refuse_if_durations(&self, time: usize) -> Result<()> {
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

    /// How to read a column that the user named.
    fn telling(&self, column: usize) -> Telling {
        let name = &self.table.names[column];
        if has_code_of_success(&self.table.sample(column)) {
            Telling::Status
        } else if names::mentions(name, &["err", "fail", "exception", "timeout"]) {
            Telling::Error
        } else if names::rank(names::SUCCESS, name).is_some() {
            Telling::Success
        } else {
            Telling::Status
        }
    }

    /// A column of latencies may be unused, or filled only beside an error.
    fn times_requests(&self, (status, telling): (usize, Telling), latency: usize) -> bool {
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

    fn no_status(&self) -> Error {
        if (0..self.table.names.len().min(8)).all(|column| self.table.sample(column).is_empty()) {
            return Error::new("it has a header but no rows").of_kind(ErrorKind::InvalidFile);
        }

        let problem = format!(
            "found no column of HTTP statuses or successes, nor an incident's end: {}",
            self.table.listing()
        );
        let flags = "name one with --status-column, or with --time-column and --end-column";
        self.options.refuse(
            problem,
            flags,
            "name them `time` and `status`, or `start` and `end`",
        )
    }

    fn latency(&self, taken: &[Option<usize>]) -> Result<Option<(usize, Durations)>> {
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

        let column = match chosen {
            Ok(Some(column)) => column,
            Err(error) if self.options.has_flags => return Err(error),
            // A history needs no latency, so a doubt about it is no fault.
            Ok(None) | Err(_) => return Ok(None),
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
}

/// Whether at least half of the cells that are not blank pass, and there is one.
fn mostly(sample: &[Vec<u8>], mut passes: impl FnMut(&[u8]) -> bool) -> bool {
    let filled = || sample.iter().filter(|cell| !is_blank(cell));
    let passed = filled().filter(|cell| passes(cell)).count();
    passed > 0 && 2 * passed >= filled().count()
}

fn has_code_of_success(sample: &[Vec<u8>]) -> bool {
    sample
        .iter()
        .any(|cell| Fate::of_code(cell) == Some(Fate::Success))
}
