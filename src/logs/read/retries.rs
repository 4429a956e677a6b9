//! What rows say about retries: their attempt numbers, and what failures answered.

use super::slots::{ATTEMPT, RETRY_AFTER, SECOND_OPINION, STATUS};
use crate::logs::cells::is_blank;
use crate::logs::cells::status::{self, Fate, Telling};
use crate::logs::layout::Layout;
use crate::logs::records::{FailureAnswers, LoggedRequest, NO_ATTEMPT};
use crate::logs::table::PickedCells;
use crate::logs::timeline::seconds;
use crate::model::status::Status;
use crate::model::units::Seconds;
use std::time::UNIX_EPOCH;

/// So many retries may follow failures from before the log began.
const FEW_RETRIES: u64 = 2;

#[inline]
pub fn attempt(cells: &PickedCells) -> u8 {
    let number = cells[ATTEMPT].and_then(status::code);
    number.map_or(NO_ATTEMPT, |own| own.min(u64::from(NO_ATTEMPT - 1)) as u8)
}

/// If rows are only last calls, gives each the fate of its request's first call, and says so.
///
/// Where every call is logged, each retry follows a row that failed with the number before.
pub fn count_first_calls(requests: &mut [LoggedRequest]) -> bool {
    let mut rows = [0_u64; 256];
    let mut failures = [0_u64; 256];
    for request in &*requests {
        rows[usize::from(request.attempt)] += 1;
        failures[usize::from(request.attempt)] += u64::from(request.fate != Fate::Success);
    }

    // A column with no first attempt in it holds a limit, or something else.
    let Some(first) = (0..2).find(|&number| rows[number] > 0) else {
        return false;
    };
    let later = first + 1..usize::from(NO_ATTEMPT);
    let retries: u64 = rows[later.clone()].iter().sum();
    let unexplained: u64 = later
        .map(|number| rows[number].saturating_sub(failures[number - 1]))
        .sum();
    if unexplained <= FEW_RETRIES.max(retries / 2) {
        return false;
    }

    let is_retry = |own: &&mut LoggedRequest| (first as u8 + 1..NO_ATTEMPT).contains(&own.attempt);
    for request in requests.iter_mut().filter(is_retry) {
        request.latency = f64::NAN;
        if !request.fate.is_failure() {
            request.fate = Fate::NoStatus;
        }
    }
    true
}

impl FailureAnswers {
    /// `time` is the row's, in nanoseconds.
    pub(super) fn add(&mut self, cells: &PickedCells, fate: Fate, time: i64, layout: &Layout) {
        let codes = [STATUS, SECOND_OPINION].map(|slot| cells[slot].and_then(status::code));
        let status = match fate {
            Fate::Throttled => Some(Status::Http(429)),
            Fate::ServerError => {
                let code = codes
                    .into_iter()
                    .flatten()
                    .find(|code| (500..600).contains(code));
                code.map(|code| Status::Http(code as u16))
            }
            // A plain `false` does not say what the answer was, or that there was none.
            _ if matches!(layout.status, Some((_, Telling::Status))) && !says_only_that(cells) => {
                Some(Status::ConnectionError)
            }
            _ => None,
        };
        *self
            .statuses
            .entry(status.unwrap_or(Status::UNAVAILABLE))
            .or_default() += 1;

        if let Some(((_, durations), cell)) = layout.retry_after.zip(cells[RETRY_AFTER])
            && status != Some(Status::ConnectionError)
            && !is_blank(cell)
        {
            let hint = durations.read(cell).ok().or_else(|| until_date(cell, time));
            self.unreadable_hints += u64::from(hint.is_none());
            self.hints.extend(hint.filter(|&hint| hint > 0.0));
        }
    }
}

/// The seconds from a row's time to an HTTP date, if the two can be of one clock.
fn until_date(cell: &[u8], time: i64) -> Option<f64> {
    let date = httpdate::parse_http_date(str::from_utf8(cell).ok()?).ok()?;
    let left = date.duration_since(UNIX_EPOCH).ok()?.as_secs_f64() - seconds(time);
    (left.abs() < 30.0 * Seconds::DAY.0).then_some(left)
}

/// Whether the status is a word for any failure at all.
fn says_only_that(cells: &PickedCells) -> bool {
    let words = [
        "false",
        "ko",
        "error",
        "err",
        "fail",
        "failed",
        "failure",
        "unavailable",
    ];
    let cell = cells[STATUS].unwrap_or_default();
    words
        .iter()
        .any(|word| cell.eq_ignore_ascii_case(word.as_bytes()))
}
