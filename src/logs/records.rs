//! What is kept of a file: a few bytes of each row.

use super::cells::status::Fate;
use super::groups::RowGroup;
use super::options::UnusedOption;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoggedRequest {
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
pub struct LoggedIncident {
    pub start: i64,
    pub end: i64,
    pub group: u16,
}

/// At least one, in order of time.
#[derive(Debug)]
pub enum Records {
    Requests(Vec<LoggedRequest>),
    Incidents(Vec<LoggedIncident>),
}

#[derive(Debug)]
pub struct Log {
    pub rows: Records,
    /// Empty unless the rows are grouped.
    pub groups: Vec<RowGroup>,
    pub has_times: bool,
    /// Whether times count from 1970, and not from the start of a run.
    pub has_dates: bool,
    /// Rows in the file, whatever became of them.
    pub rows_in_file: u64,
    pub unreadable: u64,
    /// Which columns were taken, and what was left out.
    pub notes: Vec<String>,
    pub unused_options: Vec<UnusedOption>,
}
