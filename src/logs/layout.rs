//! Which columns to read, and how: by the user's word, else by the tool, else by usual names and the first rows.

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
    /// Whether requests come with a latency, so that a row with no latency and no fate is something else.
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
        let end = chooser.time_column("end", options.end, names::END);
        let status = chooser.status()?;
        let status = match status {
            Some(status) if options.status == ColumnChoice::Usual && end != Ok(None) => {
                chooser.shows_requests(status)?.then_some(status)
            }
            status => status,
        };
        let (time, end, latency) = match status {
            Some((status, _)) => {
                let time = chooser.request_time()?;
                let latency = chooser.latency(&[time, Some(status)])?;
                if latency.is_none()
                    && (options.time, options.latency) == (ColumnChoice::Usual, ColumnChoice::Usual)
                {
                    time.map(|time| chooser.refuse_if_durations(time))
                        .transpose()?;
                }
                let may_end =
                    latency.is_none() && time.is_some() && options.latency != ColumnChoice::None;
                let end = if options.end == ColumnChoice::Usual {
                    end.unwrap_or_default()
                } else {
                    end?
                };
                (
                    time,
                    end.filter(|&end| may_end && Some(end) != time),
                    latency,
                )
            }
            None => {
                let end = end?.ok_or_else(|| chooser.no_status())?;
                (Some(chooser.start(end)?), Some(end), None)
            }
        };
        Ok(Self {
            tool: chooser.tool,
            time,
            date: time
                .map(|time| chooser.date_beside(time, status.is_some()))
                .transpose()?
                .flatten(),
            end,
            clock: time
                .map(|time| chooser.clock(time))
                .transpose()?
                .unwrap_or_default(),
            status,
            second_opinion: chooser.flag_column(status.unzip().0).unwrap_or_default(),
            latency,
            times_requests: status
                .zip(latency)
                .is_some_and(|(status, (latency, _))| chooser.times_requests(status, latency)),
            group: options
                .group_by
                .map(|name| chooser.named("group_by", name))
                .transpose()?,
        })
    }
}

impl Chooser<'_> {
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
        let ranked = self
            .table
            .names
            .iter()
            .enumerate()
            .filter_map(|(at, name)| Some((names::rank(ranks, name)?, at)));
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_unstable();
        for rivals in ranked.chunk_by(|a, b| a.0 == b.0) {
            let samples = rivals
                .iter()
                .take(8)
                .map(|&(_, column)| (column, self.table.sample(column)));
            let fitting: Vec<_> = samples
                .filter(|(column, sample)| fits(*column, sample))
                .collect();
            match &fitting[..] {
                [] => {}
                [(column, _)] => return Ok(Some(*column)),
                _ => {
                    let labels = text::list(
                        fitting.iter().map(|(column, _)| self.table.label(*column)),
                        "or",
                    );
                    let problem = format!("the {part} could be {labels}");
                    return Err(self.options.refuse(
                        problem,
                        &format!("choose with --{part}-column"),
                        "rename all but one",
                    ));
                }
            }
        }
        Ok(None)
    }

    fn time_column(&self, part: &str, choice: ColumnChoice, ranks: Ranks) -> Result<Option<usize>> {
        self.chosen(part, choice, || {
            // Moments beat plain numbers, which may be durations under the same name.
            let moments = self.usual(part, ranks, |_, sample| {
                let mut clock = Clock::new(None, Some(b'.'), self.options.date_order);
                mostly(sample, |cell| clock.read(cell).is_ok() || clock::is_time_of_day(cell))
            })?;
            let is_other = |column: usize, sample: &[Vec<u8>]| {
                let is_latency = names::rank(&names::LATENCY[..1], &self.table.names[column]).is_some();
                let is_chosen =
                    matches!(self.options.latency, ColumnChoice::Named(name) if self.table.find(name) == Some(column));
                !is_latency && !is_chosen && mostly(sample, |cell| cell.iter().any(u8::is_ascii_digit))
            };
            moments.map_or_else(|| self.usual(part, ranks, is_other), |column| Ok(Some(column)))
        })
    }

    fn request_time(&self) -> Result<Option<usize>> {
        match self
            .tool
            .filter(|_| self.options.time == ColumnChoice::Usual)
        {
            Some(tool) => Ok(self.table.find(tool.time)),
            None => match self.time_column("time", self.options.time, names::TIME)? {
                None if self.options.time == ColumnChoice::Usual => self.only_column_of_moments(),
                column => Ok(column),
            },
        }
    }

    /// Dates show what they are under any name, and leaving them out would hide the outages.
    fn only_column_of_moments(&self) -> Result<Option<usize>> {
        let holds_moments = |&column: &usize| {
            let mut clock = Clock::new(None, Some(b'.'), self.options.date_order);
            let name = names::plain(&self.table.names[column]);
            let may_count = name.is_empty() || name.contains("time") || name.contains("date");
            let is_date = |cell: &[u8]| cell.iter().any(|byte| b":-/".contains(byte));
            mostly(&self.table.sample(column), |cell| {
                (may_count || is_date(cell)) && clock.read(cell).is_ok()
            })
        };
        match (0..self.table.names.len().min(40))
            .filter(holds_moments)
            .collect::<Vec<_>>()[..]
        {
            [] => Ok(None),
            [column] => Ok(Some(column)),
            ref columns => {
                let labels =
                    text::list(columns.iter().map(|&column| self.table.label(column)), "or");
                Err(self.options.refuse(
                    format!("the time could be {labels}"),
                    "choose with --time-column",
                    "name one `time`",
                ))
            }
        }
    }

    fn start(&self, end: usize) -> Result<usize> {
        self.time_column("time", self.options.time, names::START)?.filter(|&start| start != end).ok_or_else(|| {
            let problem =
                format!("found no status, and no start to go with {}: {}", self.table.label(end), self.table.listing());
            let flags = "name a log's status with --status-column, or an incident's start with --time-column";
            self.options.refuse(problem, flags, "name a log's status `status`, or an incident's start `start`")
        })
    }

    fn date_beside(&self, time: usize, is_request_log: bool) -> Result<Option<usize>> {
        if !mostly(&self.table.sample(time), clock::is_time_of_day) {
            return Ok(None);
        }
        let date = ["date", "day"]
            .into_iter()
            .find_map(|name| self.table.find(name))
            .filter(|&date| date != time);
        date.filter(|_| is_request_log).map(Some).ok_or_else(|| {
            let problem = format!("{} holds times of day with no date", self.table.label(time));
            self.options.refuse(
                problem,
                "put the date in each cell, or pass --time-column none",
                "put the date in each cell",
            )
        })
    }

    fn clock(&self, time: usize) -> Result<Clock> {
        let sample = self.table.sample(time);
        let given = self
            .options
            .time_unit
            .or(self.tool.and_then(|tool| tool.time_unit))
            .and_then(TimeUnit::named);
        let mut clock = Clock::new(given, self.mark(&sample), self.options.date_order);
        // A count since 1970 shows its own unit, which beats the one in the name.
        if given.is_none() && !mostly(&sample, |cell| clock.clone().read(cell).is_ok()) {
            clock.unit = names::unit(&self.table.names[time]);
        }
        let label = self.table.label(time);
        let is_rounded = |cell: &[u8]| {
            cell.len() <= 11 && matches!(cell, [_, b'.' | b',', .., b'E' | b'e', b'+', b'1', _])
        };
        if mostly(&sample, is_rounded) && sample.windows(2).all(|pair| pair[0].len() <= 11) {
            bail!(
                InvalidFile,
                "a spreadsheet has rounded the times in {label} to a few digits; use the file as it was first written"
            );
        } else if mostly(&sample, |cell| {
            clock.clone().read(cell) == Err(CellFault::NoUnit)
        }) {
            let flags =
                "add --time-unit s, ms, us, ns or d (a spreadsheet's days), or --time-column none";
            let problem =
                format!("the numbers in {label} do not count from 1970, and have no unit");
            return Err(self
                .options
                .refuse(problem, flags, "end the column's name in _s or _ms"));
        }
        Ok(clock)
    }

    fn mark(&self, sample: &[Vec<u8>]) -> Option<u8> {
        let count = |test: &dyn Fn(&[u8]) -> bool| sample.iter().filter(|cell| test(cell)).count();
        // Among whole numbers, a few such as 1.234 may well be thousands.
        let with_point = count(&|cell| cell.contains(&b'.'));
        let may_group = with_point > 0
            && count(&|cell| cell.len() == 3 && cell.iter().all(u8::is_ascii_digit)) > with_point;
        let is_in_doubt =
            may_group || self.table.has_semicolons() || count(&|cell| cell.contains(&b',')) > 0;
        let usual = (!is_in_doubt).then_some(b'.');
        self.options
            .decimal_mark
            .or_else(|| number::decimal_mark(sample))
            .or(usual)
    }

    fn status(&self) -> Result<Option<(usize, Telling)>> {
        if self.options.status != ColumnChoice::Usual {
            return Ok(self
                .chosen("status", self.options.status, || Ok(None))?
                .map(|column| (column, self.telling(column))));
        }
        let has_codes = |_, sample: &[Vec<u8>]| {
            sample.iter().any(|cell| Fate::of_code(cell).is_some())
                && mostly(sample, |cell| Telling::Status.read(cell).is_some())
        };
        // A column of zeros may be a log that starts in an outage, but one of zeros and ones is not.
        let has_words = |_, sample: &[Vec<u8>]| {
            !sample.iter().any(|cell| cell == b"1")
                && mostly(sample, |cell| Telling::Status.read(cell).is_some())
        };
        let with_codes = self.usual("status", names::STATUS, has_codes)?;
        match with_codes.map_or_else(
            || self.usual("status", names::STATUS, has_words),
            |column| Ok(Some(column)),
        )? {
            Some(column) => Ok(Some((column, Telling::Status))),
            None => self.flag_column(None),
        }
    }

    /// Whether rows that have an end are requests, although incidents too may have a status or an error.
    fn shows_requests(&self, (column, telling): (usize, Telling)) -> Result<bool> {
        let sample = self.table.sample(column);
        if sample
            .iter()
            .any(|cell| Fate::of_code(cell) == Some(Fate::Success))
        {
            return Ok(true);
        }
        let tells_of_incidents = |text: &str| {
            names::INCIDENT_WORDS
                .iter()
                .any(|word| names::plain(text).contains(word))
        };
        // An error's text may hold any word, as in `host could not be resolved`.
        let cells = sample
            .iter()
            .filter_map(|cell| str::from_utf8(cell).ok())
            .filter(|cell| names::INCIDENT_WORDS.contains(&names::plain(cell).as_str()));
        if self
            .table
            .names
            .iter()
            .map(String::as_str)
            .chain(cells)
            .any(tells_of_incidents)
        {
            return Ok(false);
        }
        if mostly(&sample, |cell| cell.eq_ignore_ascii_case(b"completed"))
            && !sample
                .iter()
                .any(|cell| telling.read(cell).is_some_and(Fate::is_failure))
        {
            let label = self.table.label(column);
            let problem = format!(
                "{label} says `completed`, which could be of requests or of maintenance windows"
            );
            let flags = "for requests name it with --status-column, and for incidents pass --status-column none";
            return Err(self
                .options
                .refuse(problem, flags, "for incidents remove that column"));
        }
        Ok(sample
            .iter()
            .any(|cell| telling.read(cell) == Some(Fate::Success)))
    }

    /// The best column but `taken` that tells success from failure by other means than a status.
    fn flag_column(&self, taken: Option<usize>) -> Result<Option<(usize, Telling)>> {
        type Test = fn(&[Vec<u8>]) -> bool;
        let kinds: [(Ranks, Telling, Test); 3] = [
            (names::ERROR, Telling::Error, |sample| {
                sample.iter().any(|cell| Fate::of_code(cell).is_some())
            }),
            (names::SUCCESS, Telling::Success, |sample| {
                mostly(sample, |cell| Telling::Success.read(cell).is_some())
            }),
            (names::ERROR, Telling::Error, |_| true),
        ];
        for (ranks, telling, fits) in kinds {
            if let Some(column) = self.usual("status", ranks, |column, sample| {
                Some(column) != taken && fits(sample)
            })? {
                return Ok(Some((column, telling)));
            }
        }
        Ok(None)
    }

    /// `time_ms` may count from the start of a run, or be how long each request took.
    fn refuse_if_durations(&self, time: usize) -> Result<()> {
        let numbers = self
            .table
            .sample(time)
            .into_iter()
            .filter_map(|cell| str::from_utf8(&cell).ok()?.parse().ok());
        let numbers: Vec<f64> = numbers.filter(|&number| number < 1e8).collect();
        let falls = numbers.windows(2).filter(|pair| pair[1] < pair[0]).count();
        if names::rank(names::LATENCY, &self.table.names[time]).is_none()
            || 4 * falls <= numbers.len()
        {
            return Ok(());
        }
        let problem = format!(
            "{} could be when each request was made, or how long it took",
            self.table.label(time)
        );
        Err(self.options.refuse(
            problem,
            "name it with --time-column or --latency-column",
            "name it `timestamp_s`, if it is when",
        ))
    }

    /// How to read a column that the user named.
    fn telling(&self, column: usize) -> Telling {
        let (name, sample) = (&self.table.names[column], self.table.sample(column));
        let is_trouble = ["err", "fail", "exception", "timeout"]
            .iter()
            .any(|word| names::plain(name).contains(word));
        let has_codes = sample
            .iter()
            .any(|cell| Fate::of_code(cell) == Some(Fate::Success));
        match () {
            () if is_trouble && !has_codes => Telling::Error,
            () if names::rank(names::SUCCESS, name).is_some() && !has_codes => Telling::Success,
            () => Telling::Status,
        }
    }

    /// A column of latencies may be unused, or filled only beside an error.
    fn times_requests(&self, (status, telling): (usize, Telling), latency: usize) -> bool {
        let filled = |column| {
            self.table
                .sample(column)
                .iter()
                .filter(|cell| !is_blank(cell))
                .count()
        };
        filled(latency)
            > if telling == Telling::Error {
                filled(status)
            } else {
                0
            }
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
        let of_tool = self.tool.and_then(|tool| {
            Some((
                self.table.find(tool.latency)?,
                TimeUnit::named(tool.latency_unit),
            ))
        });
        let column = self.chosen("latency", self.options.latency, || match of_tool {
            Some((column, _)) => Ok(Some(column)),
            None => self.usual("latency", names::LATENCY, |column, sample| {
                let any_unit = Durations {
                    unit: TimeUnit::named("ns"),
                    mark: Some(b'.'),
                };
                let is_unused = sample.iter().all(|cell| is_blank(cell)) && !sample.is_empty();
                !taken.contains(&Some(column))
                    && (is_unused || mostly(sample, |cell| any_unit.read(cell).is_ok()))
            }),
        });
        // A history needs no latency, so a doubt about it is no fault.
        let column = if self.options.has_flags {
            column?
        } else {
            column.unwrap_or_default()
        };
        Ok(column.map(|column| {
            let of_tool = of_tool
                .filter(|(own, _)| *own == column)
                .and_then(|(_, unit)| unit);
            let unit = self
                .options
                .latency_unit
                .and_then(TimeUnit::named)
                .or(of_tool)
                .or(names::unit(&self.table.names[column]));
            (
                column,
                Durations {
                    unit,
                    mark: self.mark(&self.table.sample(column)),
                },
            )
        }))
    }
}

/// Whether at least half of the cells that are not blank pass, and there is one.
fn mostly(sample: &[Vec<u8>], mut passes: impl FnMut(&[u8]) -> bool) -> bool {
    let filled = sample.iter().filter(|cell| !is_blank(cell));
    let (passed, all) = filled.fold((0, 0), |(passed, all), cell| {
        (passed + usize::from(passes(cell)), all + 1)
    });
    passed > 0 && 2 * passed >= all
}
