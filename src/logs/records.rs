//! What is kept of a file: a few bytes of each row.

use super::cells::status::Fate;
use super::groups::RowGroup;
use super::options::UnusedOption;
use crate::error::Error;
use crate::model::status::Status;
use std::collections::BTreeMap;

pub const NO_ATTEMPT: u8 = u8::MAX;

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
    /// Its number among its request's calls, as the log counts them; else [`NO_ATTEMPT`].
    pub attempt: u8,
}

/// From `start` to `end`, in nanoseconds.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct LoggedIncident {
    pub start: i64,
    pub end: i64,
    pub group: u16,
}

impl LoggedIncident {
    pub fn window(&self) -> (i64, i64) {
        (self.start, self.end)
    }
}

/// At least one, in order of time.
#[derive(Debug)]
pub enum Records {
    Requests(Vec<LoggedRequest>),
    Incidents(Vec<LoggedIncident>),
}

/// What a log's times are the times of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Timestamps {
    None,
    OfCalls,
    /// Each row is a whole request, and stands for its first call, which may have come earlier.
    OfLastCalls,
}

/// What failed calls answered.
#[derive(Debug, Default)]
pub struct FailureAnswers {
    /// Those whose rows tell it.
    pub statuses: BTreeMap<Status, u64>,
    /// Each `Retry-After`, in seconds.
    pub hints: Vec<f64>,
    pub unreadable_hints: u64,
}

#[derive(Debug)]
pub struct Log {
    pub rows: Records,
    /// Empty unless the rows are grouped.
    pub groups: Vec<RowGroup>,
    pub times: Timestamps,
    pub answers: FailureAnswers,
    /// Why its latencies could not be read, where that did not stop the reading.
    pub latency_fault: Option<Error>,
    /// Whether times count from 1970, and not from the start of a run.
    pub has_dates: bool,
    /// Rows in the file, whatever became of them.
    pub rows_in_file: u64,
    pub unreadable: u64,
    /// Which columns were taken, and what was left out.
    pub notes: Vec<String>,
    pub unused_options: Vec<UnusedOption>,
}
