//! Numbers and durations, with either decimal mark.

use super::digits;
use crate::duration::{self, TimeUnit};
use std::borrow::Cow;
use std::time::Duration;

/// Why a cell gave no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CellFault {
    Unreadable,
    NoUnit,
    /// `1,234` or `1.234`, where nothing shows which mark is the decimal one.
    UnclearMark,
}

/// What a column's cells show of its decimal mark.
pub fn decimal_mark(sample: &[Vec<u8>]) -> Option<u8> {
    let shown = |mark| {
        sample
            .iter()
            .filter(|cell| shown_mark(split_unit(cell).0) == Some(mark))
            .count()
    };
    match (shown(b'.'), shown(b',')) {
        (0, 0) => None,
        (points, commas) => Some(if commas > points { b',' } else { b'.' }),
    }
}

/// The decimal mark, if the number can be read in one way only.
fn shown_mark(number: &[u8]) -> Option<u8> {
    let last = number.iter().rposition(|byte| b".,".contains(byte))?;
    let whole = &number[..last];
    let mark = number[last];
    let rest = &number[last + 1..];

    // A mark that occurs twice stands between thousands, so the other is the decimal one.
    if whole.contains(&mark) {
        return Some(if mark == b'.' { b',' } else { b'.' });
    }
    let may_group =
        rest.len() == 3 && whole.len() <= 3 && digits(rest).is_some() && digits(whole) > Some(0);
    (!may_group).then_some(mark)
}

/// The number at the start of a cell, and what follows it.
fn split_unit(cell: &[u8]) -> (&[u8], &[u8]) {
    let end = cell
        .iter()
        .rposition(u8::is_ascii_digit)
        .map_or(0, |last| last + 1);
    cell.split_at(end)
}

/// The cell with a decimal point, and without marks between thousands.
pub fn with_point(cell: &[u8], mark: Option<u8>) -> Result<Cow<'_, str>, CellFault> {
    let text = str::from_utf8(cell).map_err(|_| CellFault::Unreadable)?;
    let is_plain = |byte: &u8| byte.is_ascii_digit() || *byte == b'.' && mark == Some(b'.');
    if cell.iter().all(is_plain) {
        return Ok(text.into());
    }
    let (number, unit) = text.split_at(split_unit(cell).0.len());
    let mark = match shown_mark(number.as_bytes()).or(mark) {
        None if number.contains(['.', ',']) => return Err(CellFault::UnclearMark),
        mark => char::from(mark.unwrap_or(b'.')),
    };
    let is_separator = |c: char| c != mark && (".,'’".contains(c) || c.is_whitespace());
    let is_thousands = |group: &str| group.find(mark).unwrap_or(group.len()) == 3;
    let mut later_groups = number.split(is_separator).skip(1);
    // In `1m 30s` a space separates no thousands.
    if !number.contains(char::is_alphabetic) && !later_groups.all(is_thousands) {
        return Err(CellFault::Unreadable);
    }

    let number = number
        .chars()
        .filter(|&c| !is_separator(c))
        .map(|c| if c == mark { '.' } else { c });
    Ok(number.chain(unit.trim().chars()).collect())
}

/// How a column writes durations.
#[derive(Debug, Clone, Copy)]
pub struct Durations {
    pub unit: Option<TimeUnit>,
    pub mark: Option<u8>,
}

impl Durations {
    /// Seconds, from a number in the column's unit or from text with its own: `12ms`, `1m30s`,
    /// `00:00:01.5`.
    #[inline]
    pub fn read(self, cell: &[u8]) -> Result<f64, CellFault> {
        let in_unit = |amount: f64| match self.unit {
            Some(unit) => Ok(unit.seconds(amount)),
            None if amount == 0.0 => Ok(0.0),
            None => Err(CellFault::NoUnit),
        };
        let seconds = match digits(cell) {
            Some(whole) => in_unit(whole as f64)?,
            None => {
                let text = with_point(cell, self.mark)?;
                match text.parse::<f64>() {
                    Ok(amount) if amount.is_finite() && amount >= 0.0 => in_unit(amount.abs())?,
                    _ => with_own_unit(&text).ok_or(CellFault::Unreadable)?,
                }
            }
        };

        // Over three years: a time of day or a marker, not a duration.
        if (0.0..1e8).contains(&seconds) {
            Ok(seconds)
        } else {
            Err(CellFault::Unreadable)
        }
    }
}

fn with_own_unit(text: &str) -> Option<f64> {
    // Most cells have one unit, and come out as they would with that unit in the column's name.
    let (number, unit) = text.split_at(split_unit(text.as_bytes()).0.len());
    if let Ok(amount) = number.parse()
        && let Some(unit) = TimeUnit::named(unit)
    {
        return Some(unit.seconds(amount));
    }

    // Both give whole nanoseconds. jiff knows `00:00:01.5`, and ISO 8601's `PT1.5S`.
    let length: Duration = match duration::parse(text) {
        Some(seconds) => Duration::try_from_secs_f64(seconds).ok()?,
        None => text.parse::<jiff::SignedDuration>().ok()?.try_into().ok()?,
    };
    Some(length.as_secs_f64())
}

/// Whether a cell has a point or a comma.
pub fn has_mark(cell: &[u8]) -> bool {
    cell.iter().any(|byte| b".,".contains(byte))
}

/// Whether a duration is written with its own unit, as `12ms` and `00:00:01.5` are.
pub fn has_own_unit(cell: &[u8]) -> bool {
    cell.last().is_some_and(u8::is_ascii_alphabetic) || cell.contains(&b':')
}
