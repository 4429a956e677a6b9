//! Reading the responses to replay.

use crate::error::{Result, bail};
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::scenario::grid::Row;
use crate::scenario::keys::replay::{NOW, RETRY_AFTER, STATUSES};
use crate::scenario::parse;
use crate::sim::trace::{Response, RetryAfter};
use jiff::{Timestamp, civil, tz::TimeZone};

const DATE_EXAMPLE: &str = "\"Mon, 04 Jan 2027 10:00:00 GMT\"";

pub fn read(keys: Row) -> Result<Vec<Response>> {
    let unreadable = || {
        keys.error(
            &NOW,
            format!("expected a date, such as {DATE_EXAMPLE} or 2027-01-04T10:00:00Z"),
        )
    };
    let now = keys
        .get(&NOW)
        .map(|text| date(text).ok_or_else(unreadable))
        .transpose()?;

    let usual = keys
        .get(&RETRY_AFTER)
        .map(|text| hint(text, now))
        .transpose();
    let usual = usual.map_err(|error| keys.blame(&RETRY_AFTER, error))?;

    let items = items(keys.get(&STATUSES));
    let responses: Result<_> = items
        .iter()
        .map(|item| response(item, usual, now))
        .collect();
    responses.map_err(|error| keys.blame(&STATUSES, error))
}

/// Commas part the items, but for the one after a date's weekday. So do spaces, where no item has a
/// hint.
fn items(list: &str) -> Vec<String> {
    let separators: &[char] = if list.contains(':') {
        &[',', ';', '\n']
    } else {
        &[',', ';', '\n', ' ', '\t']
    };
    let parts = list
        .split(separators)
        .map(str::trim)
        .filter(|part| !part.is_empty());

    let mut items = Vec::<String>::new();
    for part in parts {
        match items.last_mut() {
            Some(last) if ends_in_a_weekday(last) => *last += &format!(", {part}"),
            Some(_) | None => items.push(part.into()),
        }
    }
    items
}

fn ends_in_a_weekday(item: &str) -> bool {
    let (_, hint) = item.split_once(':').unwrap_or_default();
    !hint.is_empty()
        && hint
            .trim()
            .chars()
            .all(|letter| letter.is_ascii_alphabetic())
}

fn response(item: &str, usual: Option<RetryAfter>, now: Option<Timestamp>) -> Result<Response> {
    let mut parts = item.splitn(2, ':');
    let name = parts.next().unwrap_or_default();
    let own = parts.next();

    if name.trim().eq_ignore_ascii_case("timeout") {
        return unanswered(Response::Timeout, own);
    }

    match parse::status(name) {
        Ok(status @ Status::Http(_)) => {
            let own = own.map(|own| hint(own, now)).transpose()?;
            Ok(Response::Status(status, own.or(usual)))
        }
        Ok(status @ Status::ConnectionError) => unanswered(Response::Status(status, None), own),
        Err(error) => Err(error.followed_by(", timeout or connection-error")),
    }
}

fn unanswered(response: Response, hint: Option<&str>) -> Result<Response> {
    if hint.is_some() {
        bail!("a call with no answer carries no hint; write {response} alone");
    }
    Ok(response)
}

fn hint(text: &str, now: Option<Timestamp>) -> Result<RetryAfter> {
    match (date(text), now) {
        (Some(until), Some(now)) => Ok(RetryAfter::Until(Seconds(
            until.duration_since(now).as_secs_f64(),
        ))),
        (Some(_), None) => {
            bail!("a date needs the time of the first call; add --now {DATE_EXAMPLE}")
        }
        (None, _) if text.contains(':') => {
            bail!("expected seconds, or a date with its right weekday, such as {DATE_EXAMPLE}")
        }
        (None, _) => parse::duration(text).map(RetryAfter::In),
    }
}

/// An HTTP date, or one in ISO 8601, which is UTC unless it says otherwise.
fn date(text: &str) -> Option<Timestamp> {
    // Without a time of day, a count of seconds such as 20270104 would read as a date.
    let text = Some(text.trim()).filter(|text| text.contains(':'))?;

    let http = || httpdate::parse_http_date(text).ok()?.try_into().ok();
    let with_zone = || text.parse().ok();
    let without_zone = || {
        TimeZone::UTC
            .to_timestamp(text.parse::<civil::DateTime>().ok()?)
            .ok()
    };
    http().or_else(with_zone).or_else(without_zone)
}
