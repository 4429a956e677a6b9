//! What was read and what was left out, in words.

use super::slots::{ATTEMPT, END, LATENCY, Labels, RETRY_AFTER, STATUS, TIME};
use crate::error::Result;
use crate::logs::cells::clock::Clock;
use crate::logs::cells::status::Telling;
use crate::logs::layout::Layout;
use crate::logs::names;
use crate::logs::options::Options;
use crate::logs::table::LogTable;
use crate::text;

/// Rows of one kind.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowCount {
    pub count: u64,
    first_line: u64,
}

#[derive(Debug, Default)]
pub struct Account {
    pub rows: u64,
    pub malformed: RowCount,
    pub bad_time: RowCount,
    pub bad_end: RowCount,
    pub backward: RowCount,
    pub bad_status: RowCount,
    pub filtered: RowCount,
    pub not_requests: RowCount,
    pub blank_status: RowCount,
    pub no_latency: RowCount,
    pub incident_lines: Vec<u64>,
}

impl RowCount {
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
        if self.count == 0 {
            return None;
        }
        let rows = text::counted(self.count, "row");
        let first = if self.count > 1 { "the first on " } else { "" };
        Some(format!("{rows} {what} ({first}line {})", self.first_line))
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

    pub fn unreadable_rows(&self, labels: &Labels) -> String {
        let without_time = |slot: usize| format!("with no date and time in {}", labels[slot]);
        let without_status = format!("with no HTTP status or known word in {}", labels[STATUS]);
        let kinds = [
            self.malformed.describe("not in the file's format"),
            self.bad_time.describe(&without_time(TIME)),
            self.bad_end.describe(&without_time(END)),
            self.backward.describe("with the end before the start"),
            self.bad_status.describe(&without_status),
        ];
        text::list(kinds.into_iter().flatten(), "and")
    }

    /// Notes on the rows that were left out, or read by a rule that the user should know of.
    pub fn omissions(&self, options: &Options, layout: &Layout, labels: &Labels) -> Vec<String> {
        let mut notes = Vec::new();

        if self.unreadable() > 0 {
            let rows = self.unreadable_rows(labels);
            notes.push(format!("Left out as unreadable: {rows}."));
        }
        if let Some(rows) = self
            .not_requests
            .describe("with no status, latency or error")
        {
            notes.push(format!("Left out as not requests: {rows}."));
        }
        if options.only.is_some() || options.exclude.is_some() {
            let rows = text::counted(self.filtered.count, "row");
            notes.push(format!("The filter left out {rows}."));
        }
        if let Some(rows) = self.blank_status.describe("with no status") {
            notes.push(format!("Counted as no response: {rows}."));
        }

        let is_timed = layout.latency.is_some() || layout.end.is_some();
        let untimed = self
            .no_latency
            .describe("with a success but no readable latency");
        if is_timed && let Some(rows) = untimed {
            notes.push(format!("Left out of the latency alone: {rows}."));
        }

        let seen = layout.clock.seen;
        if seen.without_zone {
            let note = if seen.with_zone {
                "Some times have a zone and some have none; those without are taken as UTC."
            } else {
                "The times have no zone, so they are taken as UTC, with no change of the clocks."
            };
            notes.push(note.into());
        }
        notes
    }
}

/// A note on columns that may hold the latency, where none has a usual name. Apache's `%D` has no
/// name at all.
pub fn possible_latencies(table: &LogTable, layout: &Layout) -> Option<String> {
    let (status, _) = layout.status?;
    if layout.latency.is_some() || layout.end.is_some() {
        return None;
    }

    let is_number =
        |cell: &Vec<u8>| cell.first().is_some_and(u8::is_ascii_digit) && !cell.contains(&b':');
    let is_candidate = |&column: &usize| {
        let name = &table.names[column];
        let may_name_it = name.is_empty()
            || names::mentions(name, &["latency", "duration", "elapsed", "time"])
            || names::unit(name).is_some();
        let is_taken = column == status || Some(column) == layout.time;
        may_name_it && !is_taken && table.sample(column).iter().any(is_number)
    };
    let candidates = (0..table.names.len().min(60)).filter(is_candidate);
    let labels = text::list(candidates.map(|column| table.label(column)), "or");
    if labels.is_empty() {
        return None;
    }

    let hint = if table.is_access_log() {
        " (Apache's %D is in us)"
    } else {
        ""
    };
    Some(format!(
        "If the latency is in {labels}, name it with --latency-column, \
         and its unit with --latency-unit{hint}."
    ))
}

/// Which columns were taken, and in what units.
pub fn describe(format: &str, layout: &Layout, labels: &Labels) -> String {
    let time = format!("{}{}", labels[TIME], convention(&layout.clock));
    let Some((_, telling)) = layout.status else {
        let end = &labels[END];
        return format!("Read {format} as an incident list: start from {time}, end from {end}.");
    };

    let time = match layout.time {
        Some(_) => format!("time from {time}"),
        None => "no time".into(),
    };
    let status = &labels[STATUS];
    let rule = match telling {
        Telling::Status => "",
        Telling::Success => " (true is a success)",
        Telling::Error => " (empty, false or 0 is a success)",
    };

    let latency = match layout.latency {
        Some((_, durations)) => {
            let unit = durations.unit.map_or("units as written", |unit| unit.name);
            format!("latency from {} ({unit})", labels[LATENCY])
        }
        None if layout.end.is_some() => format!("latency from then until {}", labels[END]),
        None => "no latency".into(),
    };

    let source = match layout.tool.map(|tool| (tool.name, tool.requests)) {
        Some((tool, Some(rows))) => format!("{tool}'s {format} (rows with {rows})"),
        Some((tool, None)) => format!("{tool}'s {format}"),
        None => format.into(),
    };
    let mut others = String::new();
    if layout.attempt.is_some() {
        others += &format!(", attempt from {}", labels[ATTEMPT]);
    }
    if let Some(unit) = layout.retry_after.and_then(|(_, durations)| durations.unit) {
        others += &format!(", Retry-After from {} ({})", labels[RETRY_AFTER], unit.name);
    }
    format!("Read {source}: {time}, status from {status}{rule}, {latency}{others}.")
}

/// How the times were read, in brackets, where that is not plain to see.
fn convention(clock: &Clock) -> String {
    let seen = clock.seen;
    if seen.day_first {
        " (day first)".into()
    } else if seen.month_first {
        " (month first)".into()
    } else if seen.with_zone || seen.without_zone {
        String::new()
    } else if let Some(unit) = clock.unit {
        format!(" ({})", unit.name)
    } else if let Some(unit) = seen.epoch_unit {
        format!(" ({} since 1970)", unit.name)
    } else {
        String::new()
    }
}
