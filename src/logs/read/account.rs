//! What was read and what was left out, in words.

use super::{END, LATENCY, Reader, STATUS, TIME};
use crate::error::{Result, bail};
use crate::logs::cells::status::{Fate, Telling};
use crate::logs::layout::Layout;
use crate::logs::names;
use crate::logs::table::Table;
use crate::text;

/// Rows of one kind.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally {
    count: u64,
    first_line: u64,
}

#[derive(Debug, Default)]
pub struct Account {
    pub rows: u64,
    pub malformed: Tally,
    pub bad_time: Tally,
    pub bad_end: Tally,
    pub backward: Tally,
    pub bad_status: Tally,
    pub filtered: Tally,
    pub not_requests: Tally,
    pub blank_status: Tally,
    pub no_latency: Tally,
    pub incident_lines: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, line: u64) {
        self.count += 1;
        if self.count == 1 {
            self.first_line = line;
        }
    }

    /// Counts a row that is left out, and lets the reading go on.
    pub fn skip(&mut self, line: u64) -> Result<()> {
        self.add(line);
        Ok(())
    }

    /// `3 rows with no end (the first on line 7)`, if there are any.
    fn describe(self, what: &str) -> Option<String> {
        let first = if self.count > 1 { "the first on " } else { "" };
        (self.count > 0).then(|| {
            format!(
                "{} {what} ({first}line {})",
                text::counted(self.count, "row"),
                self.first_line
            )
        })
    }
}

impl Account {
    pub fn unreadable(&self) -> u64 {
        [
            self.malformed,
            self.bad_time,
            self.bad_end,
            self.backward,
            self.bad_status,
        ]
        .iter()
        .map(|tally| tally.count)
        .sum()
    }
}

/// A note on columns that may hold the latency, where none has a usual name. Apache's `%D` has no name at all.
pub fn possible_latencies(table: &Table, layout: &Layout) -> Option<String> {
    let (status, _) = layout
        .status
        .filter(|_| layout.latency.is_none() && layout.end.is_none())?;
    let is_number =
        |cell: &Vec<u8>| cell.first().is_some_and(u8::is_ascii_digit) && !cell.contains(&b':');
    let is_candidate = |&column: &usize| {
        let name = &table.names[column];
        let has_hint = ["latency", "duration", "elapsed", "time"]
            .iter()
            .any(|word| names::plain(name).contains(word));
        (has_hint || name.is_empty() || names::unit(name).is_some())
            && ![layout.time, Some(status)].contains(&Some(column))
            && table.sample(column).iter().any(is_number)
    };
    let candidates = (0..table.names.len().min(60))
        .filter(is_candidate)
        .map(|column| table.label(column));
    let labels = Some(text::list(candidates, "or")).filter(|labels| !labels.is_empty())?;
    let hint = if table.is_access_log() {
        " (Apache's %D is in us)"
    } else {
        ""
    };
    Some(format!(
        "If the latency is in {labels}, name it with --latency-column, and its unit with --latency-unit{hint}."
    ))
}

impl Reader<'_> {
    /// Refuses a file of which too little could be read to stand for the whole.
    pub(super) fn check(&self) -> Result<()> {
        let (kept, unreadable) = (
            (self.requests.len() + self.incidents.len()) as u64,
            self.account.unreadable(),
        );
        // A history has no note in which to own up to what it left out.
        let tolerated = if self.options.has_flags {
            kept
        } else {
            kept.min(3).max(kept / 100)
        };
        // Statuses such as 0 and 14 are not HTTP's, and 0 may well be a success.
        let is_foreign = self.account.bad_status.count > 0
            && self.requests.iter().all(|own| own.fate == Fate::NoStatus);
        if unreadable > tolerated || is_foreign {
            let problem = format!("too much of it cannot be read: {}", self.unreadable_rows());
            let flags =
                "mend those rows, or name other columns with --time-column or --status-column";
            return Err(self
                .options
                .refuse(problem, flags, "mend or remove those rows"));
        }
        match kept {
            0 if self.account.filtered.count > 0 => {
                bail!("--only and --exclude leave no rows; check their values")
            }
            0 if self.account.rows > 0 => bail!("none of its rows is a request"),
            0 => bail!("it has a header but no rows"),
            _ => Ok(()),
        }
    }

    fn unreadable_rows(&self) -> String {
        let (account, labels) = (&self.account, &self.labels);
        let kinds = [
            account.malformed.describe("not in the file's format"),
            account
                .bad_time
                .describe(&format!("with no date and time in {}", labels[TIME])),
            account
                .bad_end
                .describe(&format!("with no date and time in {}", labels[END])),
            account.backward.describe("with the end before the start"),
            account.bad_status.describe(&format!(
                "with no HTTP status or known word in {}",
                labels[STATUS]
            )),
        ];
        text::list(kinds.into_iter().flatten(), "and")
    }

    /// Which columns were taken, and in what units.
    pub(super) fn describe(&self, format: &str) -> String {
        let (layout, labels, seen) = (&self.layout, &self.labels, self.layout.clock.seen);
        let clock = match (layout.clock.unit, seen.epoch_unit) {
            _ if seen.day_first => " (day first)".into(),
            _ if seen.month_first => " (month first)".into(),
            _ if seen.with_zone || seen.without_zone => String::new(),
            (Some(unit), _) => format!(" ({})", unit.name),
            (None, unit) => unit
                .map(|unit| format!(" ({} since 1970)", unit.name))
                .unwrap_or_default(),
        };
        let Some((_, telling)) = layout.status else {
            return format!(
                "Read {format} as an incident list: start from {}{clock}, end from {}.",
                labels[TIME], labels[END]
            );
        };
        let time = layout.time.map_or("no time".into(), |_| {
            format!("time from {}{clock}", labels[TIME])
        });
        let status = match telling {
            Telling::Status => "",
            Telling::Success => " (true is a success)",
            Telling::Error => " (empty, false or 0 is a success)",
        };
        let latency = match layout.latency.map(|(_, durations)| durations.unit) {
            Some(unit) => {
                format!(
                    "latency from {} ({})",
                    labels[LATENCY],
                    unit.map_or("units as written", |unit| unit.name)
                )
            }
            None if layout.end.is_some() => format!("latency from then until {}", labels[END]),
            None => "no latency".into(),
        };
        let tool = layout
            .tool
            .map(|tool| format!("{}'s ", tool.name))
            .unwrap_or_default();
        let rows = layout
            .tool
            .and_then(|tool| tool.requests)
            .map(|rows| format!(" (rows with {rows})"))
            .unwrap_or_default();
        format!(
            "Read {tool}{format}{rows}: {time}, status from {}{status}, {latency}.",
            labels[STATUS]
        )
    }

    /// Notes on the rows that were left out, or read by a rule that the user should know of.
    pub(super) fn omissions(&self) -> impl Iterator<Item = String> {
        let (account, seen) = (&self.account, self.layout.clock.seen);
        let is_filtered = self.options.only.or(self.options.exclude).is_some();
        let is_timed = self.layout.latency.is_some() || self.layout.end.is_some();
        let zones = match (seen.with_zone, seen.without_zone) {
            (true, true) => {
                Some("Some times have a zone and some have none; those without are taken as UTC.")
            }
            (false, true) => Some(
                "The times have no zone, so they are taken as UTC, with no change of the clocks.",
            ),
            _ => None,
        };
        [
            (account.unreadable() > 0)
                .then(|| format!("Left out as unreadable: {}.", self.unreadable_rows())),
            account
                .not_requests
                .describe("with no status, latency or error")
                .map(|rows| format!("Left out as not requests: {rows}.")),
            is_filtered.then(|| {
                format!(
                    "The filter left out {}.",
                    text::counted(account.filtered.count, "row")
                )
            }),
            account
                .blank_status
                .describe("with no status")
                .map(|rows| format!("Counted as no response: {rows}.")),
            (account
                .no_latency
                .describe("with a success but no readable latency")
                .filter(|_| is_timed))
            .map(|rows| format!("Left out of the latency alone: {rows}.")),
            zones.map(String::from),
        ]
        .into_iter()
        .flatten()
    }
}
