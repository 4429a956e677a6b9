//! Reading the responses to replay.

use crate::error::{Error, Result, bail};
use crate::scenario::grid::Row;
use crate::scenario::keys::replay::{NOW, RETRY_AFTER, STATUSES};
use crate::scenario::units;
use crate::sim::trace::{Response, RetryAfter};
use crate::text;
use jiff::{Timestamp, civil, tz::TimeZone};

const DATE_EXAMPLE: &str = "\"Mon, 04 Jan 2027 10:00:00 GMT\"";

pub fn read(row: Row) -> Result<Vec<Response>> {
    let unreadable = || {
        row.error(
            &NOW,
            format!("expected a date, such as {DATE_EXAMPLE} or 2027-01-04T10:00:00Z"),
        )
    };
    let now = row
        .text(&NOW)
        .map(|text| date(text).ok_or_else(unreadable))
        .transpose()?;
    let usual = row
        .text(&RETRY_AFTER)
        .map(|text| hint(text, now).map_err(|error| row.error(&RETRY_AFTER, error)));
    let usual = usual.transpose()?;
    let responses = items(row.text(&STATUSES).unwrap_or_default())
        .into_iter()
        .map(|item| response(&item, usual, now));
    responses
        .collect::<Result<_>>()
        .map_err(|error| row.error(&STATUSES, error))
}

/// Commas part the items, but for the one after a date's weekday. So do spaces, where no item has a hint.
fn items(list: &str) -> Vec<String> {
    let mut items = Vec::<String>::new();
    let separators: &[char] = if list.contains(':') {
        &[',', ';', '\n']
    } else {
        &[',', ';', '\n', ' ', '\t']
    };
    for part in list
        .split(separators)
        .map(str::trim)
        .filter(|part| !part.is_empty())
    {
        let is_weekday =
            |hint: &str| !hint.is_empty() && hint.trim().chars().all(|c| c.is_ascii_alphabetic());
        match items.last_mut() {
            Some(last)
                if last
                    .split_once(':')
                    .is_some_and(|(_, hint)| is_weekday(hint)) =>
            {
                *last += &format!(", {part}")
            }
            _ => items.push(part.into()),
        }
    }
    items
}

fn response(item: &str, usual: Option<RetryAfter>, now: Option<Timestamp>) -> Result<Response> {
    let (name, own) = item
        .split_once(':')
        .map_or((item, None), |(name, own)| (name, Some(own)));
    let unanswered = match name.trim().to_lowercase().replace('_', "-").as_str() {
        "timeout" => Response::Timeout,
        "connection-error" => Response::ConnectionError,
        _ => {
            let status = units::status(name)
                .map_err(|error| Error::new(format!("{error}, timeout or connection-error")))?;
            return Ok(Response::Status(
                status,
                own.map(|own| hint(own, now)).transpose()?.or(usual),
            ));
        }
    };
    match own {
        Some(_) => bail!(
            "a call with no answer carries no hint; write {} alone",
            text::excerpt(name)
        ),
        None => Ok(unanswered),
    }
}

fn hint(text: &str, now: Option<Timestamp>) -> Result<RetryAfter> {
    match (date(text), now) {
        (Some(until), Some(now)) => Ok(RetryAfter::Until(until.duration_since(now).as_secs_f64())),
        (Some(_), None) => {
            bail!("a date needs the time of the first call; add --now {DATE_EXAMPLE}")
        }
        (None, _) if text.contains(':') => {
            bail!("expected seconds, or a date with its right weekday, such as {DATE_EXAMPLE}")
        }
        (None, _) => units::duration(text).map(RetryAfter::Seconds),
    }
}

/// An HTTP date, or one in ISO 8601, which is UTC unless it says otherwise.
fn date(text: &str) -> Option<Timestamp> {
    // Without a time of day, a count of seconds such as 20270104 would read as a date.
    let text = Some(text.trim()).filter(|text| text.contains(':'))?;
    let http = httpdate::parse_http_date(text)
        .ok()
        .and_then(|time| time.try_into().ok());
    http.or_else(|| text.parse().ok()).or_else(|| {
        TimeZone::UTC
            .to_timestamp(text.parse::<civil::DateTime>().ok()?)
            .ok()
    })
}
