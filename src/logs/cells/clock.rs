//! Moments, as nanoseconds since 1970.

use super::digits;
use super::number::{self, CellFault};
use crate::duration::{TimeUnit, UNITS};
use jiff::civil::{Date, Time};
use jiff::fmt::temporal::Pieces;

pub const SECOND: i64 = 1_000_000_000;
pub const DAY: i64 = 86_400 * SECOND;
/// Up to the year 2200, and narrow enough that any difference fits.
const RANGE: std::ops::Range<i64> = -1_000_000_000 * SECOND..7_258_118_400 * SECOND;
/// 1990 to 2100, in seconds. A count since 1970 lies here in one unit at most.
const RECENT: std::ops::Range<u64> = 631_152_000..4_102_444_800;
const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// Zones that logs name, by their hours ahead of UTC.
#[rustfmt::skip]
const ZONES: [(&str, i64); 19] = [
    ("z", 0), ("utc", 0), ("gmt", 0),
    ("bst", 1), ("cet", 1), ("cest", 2), ("eet", 2), ("eest", 3),
    ("jst", 9), ("aest", 10), ("aedt", 11),
    ("est", -5), ("edt", -4), ("cst", -6), ("cdt", -5),
    ("mst", -7), ("mdt", -6), ("pst", -8), ("pdt", -7),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[expect(clippy::enum_variant_names, reason = "as the key's values are spelt")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Moment {
    /// With `01/02/2024` read day first.
    pub nanoseconds: i64,
    /// The days to add if the file proves to put months first.
    pub swap: i16,
}

/// Reads a file's times, and gathers what they show of its conventions.
#[derive(Debug, Clone, Default)]
pub struct Clock {
    /// Of times that are plain numbers. Without it they must count from 1970.
    pub unit: Option<TimeUnit>,
    pub mark: Option<u8>,
    pub order: Option<DateOrder>,
    pub seen: Seen,
    /// Many rows in a row share a time, and more a date.
    last_cell: Vec<u8>,
    last_moment: Moment,
    last_date: Option<(String, (Date, i16))>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Seen {
    pub day_first: bool,
    pub month_first: bool,
    pub either_order: bool,
    pub with_zone: bool,
    pub without_zone: bool,
    /// The unit in which numbers count from 1970.
    pub epoch_unit: Option<TimeUnit>,
    /// A time that is a number, and one with a point or a comma.
    pub number: bool,
    pub marked_number: bool,
    /// A date whose reading depends on the order that is given.
    pub ordered_date: bool,
}

impl Clock {
    pub fn new(unit: Option<TimeUnit>, mark: Option<u8>, order: Option<DateOrder>) -> Self {
        Self {
            unit,
            mark,
            order,
            ..Self::default()
        }
    }

    #[inline]
    pub fn read(&mut self, cell: &[u8]) -> Result<Moment, CellFault> {
        if let Some(whole) = digits(cell) {
            return self.count(whole, 0.0);
        }
        if cell.is_empty() || cell.len() > 80 {
            return Err(CellFault::Unreadable);
        }
        if cell == self.last_cell {
            return Ok(self.last_moment);
        }

        let dated = self
            .iso(cell)
            .or_else(|| self.written(str::from_utf8(cell).ok()?));
        let moment = match dated {
            Some(moment) => moment,
            None => self.decimal(cell)?,
        };

        self.last_cell.clear();
        self.last_cell.extend_from_slice(cell);
        self.last_moment = moment;
        Ok(moment)
    }

    fn decimal(&mut self, cell: &[u8]) -> Result<Moment, CellFault> {
        self.seen.marked_number |= number::has_mark(cell);
        let mut text = number::with_point(cell, self.mark)?;
        if text.contains(['e', 'E']) {
            let number: f64 = text.parse().map_err(|_| CellFault::Unreadable)?;
            text = number.to_string().into();
        }

        // The two parts are read apart, as one float would lose the microseconds.
        let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
        let whole = digits(whole.as_bytes()).ok_or(CellFault::Unreadable)?;
        let fraction = match fraction {
            "" => 0.0,
            _ => fraction.parse().map_err(|_| CellFault::Unreadable)?,
        };
        self.count(whole, fraction)
    }

    fn count(&mut self, whole: u64, fraction: f64) -> Result<Moment, CellFault> {
        self.seen.number = true;

        let is_recent = |unit: &TimeUnit| {
            let per_second = (SECOND / unit.nanoseconds) as u64;
            (RECENT.start * per_second..RECENT.end * per_second).contains(&whole)
        };
        let unit = match (self.unit, self.seen.epoch_unit) {
            (Some(unit), _) => unit,
            (None, Some(unit)) if is_recent(&unit) => unit,
            _ => {
                let up_to_seconds = &UNITS[..4];
                let unit = up_to_seconds.iter().copied().find(is_recent);
                *self.seen.epoch_unit.insert(unit.ok_or(CellFault::NoUnit)?)
            }
        };

        let part = (fraction * unit.nanoseconds as f64 + 0.5) as i64;
        let nanoseconds = i64::try_from(whole)
            .ok()
            .and_then(|whole| whole.checked_mul(unit.nanoseconds)?.checked_add(part));
        let nanoseconds = nanoseconds
            .filter(|time| RANGE.contains(time))
            .ok_or(CellFault::Unreadable)?;
        Ok(Moment {
            nanoseconds,
            swap: 0,
        })
    }

    fn iso(&mut self, cell: &[u8]) -> Option<Moment> {
        // A failed parse is slow, as it builds a message.
        let has_dashes = cell.get(4) == Some(&b'-');
        let has_later_words = || cell.iter().skip(11).any(|&byte| byte == b' ');
        let is_compact = cell.get(8) == Some(&b'T');
        let may_be_iso = is_compact || (has_dashes && !has_later_words());
        if !may_be_iso {
            return None;
        }

        let pieces = Pieces::parse(cell).ok()?;
        let offset = pieces
            .to_numeric_offset()
            .map(|offset| i64::from(offset.seconds()));
        self.moment(pieces.date(), 0, pieces.time().unwrap_or_default(), offset)
    }

    /// A date in numbers or with the month's name, then a time of day and a zone: as servers and
    /// spreadsheets write.
    fn written(&mut self, text: &str) -> Option<Moment> {
        let text = text.trim_matches(['[', ']']);
        if text.bytes().filter(|byte| !byte.is_ascii_digit()).count() < 2 {
            return None;
        }

        let (date, time, rest) = match clock_start(text) {
            Some(start) => {
                let (time, rest) = time_of_day(&text[start..])?;
                (&text[..start], time, rest)
            }
            None => (text, Time::MIN, ""),
        };
        let mut offset = None;
        let mut year = "";

        for word in rest.split([' ', '(', ')']).filter(|word| !word.is_empty()) {
            match zone(word) {
                // C's `ctime` puts the year last.
                _ if word.len() == 4 && digits(word.as_bytes()).is_some() => year = word,
                Some(ahead) => offset = offset.or(Some(ahead)),
                // The name of a zone, or Go's monotonic reading, after the offset.
                None if offset.is_some() => {}
                None => return None,
            }
        }

        if !year.is_empty() || self.last_date.as_ref().is_none_or(|(last, _)| last != date) {
            self.last_date = Some((format!("{date}{year}"), self.date(date, year)?));
        }

        let (date, swap) = self.last_date.as_ref()?.1;
        self.moment(date, swap, time, offset)
    }

    fn date(&mut self, text: &str, late_year: &str) -> Option<(Date, i16)> {
        // Each number with the count of its digits.
        let mut numbers = [(0, 0); 3];
        let mut count = 0;
        let mut month = None;

        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .chain([late_year]);
        for word in words.filter(|word| !word.is_empty()) {
            let figure = ["T", "st", "nd", "rd", "th"]
                .iter()
                .find_map(|end| word.strip_suffix(end))
                .unwrap_or(word);
            let starts = |name: &&str| {
                word.get(..3)
                    .is_some_and(|start| start.eq_ignore_ascii_case(name))
            };

            if let Some(value) = digits(figure.as_bytes()) {
                *numbers.get_mut(count)? = (i16::try_from(value).ok()?, figure.len());
                count += 1;
            } else if let Some(place) = MONTHS.iter().position(starts) {
                month = Some(place as i16 + 1);
            } else if word != "at" && !WEEKDAYS.iter().any(starts) {
                return None;
            }
        }

        let [(first, first_digits), (second, _), (third, third_digits)] = numbers;
        let is_year_first = first_digits == 4 || self.order == Some(DateOrder::YearFirst);
        self.seen.ordered_date |= first_digits != 4 && (month.is_none() || is_year_first);

        let date = match (month, count) {
            (Some(month), 2) if is_year_first => civil(first, month, second),
            (Some(month), 2) => civil(second, month, first),
            (None, 3) if is_year_first => civil(first, second, third),
            (None, 3) if third_digits == 2 || third_digits == 4 => {
                return self.in_some_order([first, second, third], text.contains('.'));
            }
            _ => None,
        };
        Some((date?, 0))
    }

    fn in_some_order(
        &mut self,
        [first, second, year]: [i16; 3],
        has_dots: bool,
    ) -> Option<(Date, i16)> {
        let day_first = civil(year, second, first);
        let month_first = civil(year, first, second);
        // Nobody writes the month first with dots.
        let order = self.order.or(has_dots.then_some(DateOrder::DayFirst));

        let date = match (order, day_first, month_first) {
            (Some(DateOrder::MonthFirst), _, date) | (Some(_), date, _) => date?,
            (None, Some(date), Some(swapped)) => {
                self.seen.either_order |= date != swapped;
                return Some((date, swapped.day_of_year() - date.day_of_year()));
            }
            (None, Some(date), None) => {
                // `24/03/01` may as well start with its year.
                if year < 100 {
                    self.seen.either_order = true;
                } else {
                    self.seen.day_first = true;
                }
                date
            }
            (None, None, date) => {
                self.seen.month_first |= date.is_some();
                date?
            }
        };
        Some((date, 0))
    }

    fn moment(&mut self, date: Date, swap: i16, time: Time, offset: Option<i64>) -> Option<Moment> {
        let epoch = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0);
        let local = date.to_datetime(time).duration_since(epoch).as_nanos();
        let ahead = offset.unwrap_or(0) * SECOND;
        let nanoseconds = i64::try_from(local).ok()?.checked_sub(ahead)?;

        self.seen.with_zone |= offset.is_some();
        self.seen.without_zone |= offset.is_none();
        RANGE
            .contains(&nanoseconds)
            .then_some(Moment { nanoseconds, swap })
    }
}

fn civil(year: i16, month: i16, day: i16) -> Option<Date> {
    let year = if year < 100 { 2000 + year } else { year };
    Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

/// Where the hour starts. Access logs put a colon after the year too.
fn clock_start(text: &str) -> Option<usize> {
    let colon = text.find(':')?;
    let hour = text[..colon]
        .bytes()
        .rev()
        .take_while(u8::is_ascii_digit)
        .count();
    Some(if hour == 4 { colon + 1 } else { colon - hour })
}

/// Whether a cell is a time of day with no date.
pub fn is_time_of_day(cell: &[u8]) -> bool {
    str::from_utf8(cell).ok().and_then(time_of_day).is_some()
}

/// `9:05`, `09:05:01,250` or `9:05:01 PM`, and the text after it.
fn time_of_day(text: &str) -> Option<(Time, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c));
    let (clock, rest) = text.split_at(end.unwrap_or(text.len()));

    let number = |part: &str| i8::try_from(digits(part.as_bytes())?).ok();
    let mut parts = clock.splitn(4, [':', '.', ',']);
    let hour = number(parts.next()?)?;
    let minute = number(parts.next()?)?;
    let second = match parts.next().map_or(Some(0), number)? {
        // A leap second.
        60 => 59,
        second => second,
    };
    let fraction = parts.next().unwrap_or("0");
    let fraction = &fraction[..fraction.len().min(9)];
    let nanosecond = digits(fraction.as_bytes())? as i32 * 10_i32.pow(9 - fraction.len() as u32);

    // `59:59.9` is what a spreadsheet leaves of a time: minutes and seconds.
    let colons = clock.bytes().filter(|&byte| byte == b':').count();
    let separators = clock.bytes().filter(|byte| !byte.is_ascii_digit()).count();
    if colons < separators.min(2) {
        return None;
    }

    let (hour, rest) = match rest.trim_start().split_at_checked(2) {
        Some((half, rest)) if half.eq_ignore_ascii_case("am") => (hour % 12, rest),
        Some((half, rest)) if half.eq_ignore_ascii_case("pm") => (hour % 12 + 12, rest),
        _ => (hour, rest),
    };
    Some((Time::new(hour, minute, second, nanosecond).ok()?, rest))
}

/// Seconds ahead of UTC, from `+05:30`, `-0700`, `GMT+2` or a zone's name.
fn zone(word: &str) -> Option<i64> {
    let Some(sign) = word.find(['+', '-']) else {
        return ZONES
            .iter()
            .find(|(name, _)| word.eq_ignore_ascii_case(name))
            .map(|(_, hours)| hours * 3600);
    };
    let (hours, minutes) = match &word.as_bytes()[sign + 1..] {
        [hours @ .., b':', tens, ones] | [hours @ .., tens, ones] if !hours.is_empty() => {
            (digits(hours)?, digits(&[*tens, *ones])?)
        }
        hours => (digits(hours)?, 0),
    };

    let is_from_utc = sign == 0 || zone(&word[..sign]) == Some(0);
    if hours > 24 || minutes >= 60 || !is_from_utc {
        return None;
    }

    let seconds = (hours * 3600 + minutes * 60) as i64;
    let is_behind = word.as_bytes()[sign] == b'-';
    Some(if is_behind { -seconds } else { seconds })
}
