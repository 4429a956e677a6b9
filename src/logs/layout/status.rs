//! Which column tells success from failure, and how it tells.

use super::{Chooser, mostly};
use crate::error::{Error, ErrorKind, Result};
use crate::logs::cells::status::{Fate, Telling};
use crate::logs::names;
use crate::logs::options::ColumnChoice;

impl Chooser<'_> {
    pub(super) fn status(&self) -> Result<Option<(usize, Telling)>> {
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
    pub(super) fn shows_requests(&self, (column, telling): (usize, Telling)) -> Result<bool> {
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
    pub(super) fn flag_column(&self, taken: Option<usize>) -> Result<Option<(usize, Telling)>> {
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

    pub(super) fn no_status(&self) -> Error {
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
}

fn has_code_of_success(sample: &[Vec<u8>]) -> bool {
    sample
        .iter()
        .any(|cell| Fate::of_code(cell) == Some(Fate::Success))
}
