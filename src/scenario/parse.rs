//! Reading one value: a duration, a share, a count and the like. Letter case does not matter.

use crate::error::{Result, bail};
use crate::model::backoff::Jitter;
use crate::model::latency::Percentile;
use crate::model::ranges;
use crate::model::rate_limit::CallRate;
use crate::model::status::{self, Status, StatusMix, Statuses};
use crate::model::ties::without_drift;
use crate::model::units::{Seconds, Share};
use crate::{duration, text};
use std::fmt;
use std::ops::{Range, RangeInclusive};

/// How long after midnight.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TimeOfDay(pub Seconds);

/// One of several slices of a grid.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    /// Counted from 1.
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 1, count: 1 };
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// A finite number that is not negative.
pub fn number(text: &str) -> Result<f64> {
    match text.trim().replace('_', "").parse::<f64>() {
        Ok(value) if value < 0.0 => bail!("it cannot be negative; write 0 or more"),
        // `abs` makes −0 plain 0.
        Ok(value) if value.is_finite() => Ok(value.abs()),
        _ => bail!("expected a finite number, such as 2 or 1.5"),
    }
}

/// `0.4` or `40%`, from 0 to 1.
pub fn share(text: &str) -> Result<Share> {
    let Ok(value) = proportion(text) else {
        bail!("expected a share from 0 to 1, such as 0.4 or 40%")
    };
    if 1.0 < value && value <= 100.0 && !text.contains('%') {
        bail!("a share runs from 0 to 1; for a percentage write {value}%");
    }
    ranges::share(Share(value))
}

fn proportion(text: &str) -> Result<f64> {
    match text.trim().strip_suffix('%') {
        Some(percentage) => Ok(without_drift(number(percentage)? / 100.0)),
        None => number(text),
    }
}

/// `500ms`, `1m30s`, `2 hours` or bare seconds.
pub fn duration(text: &str) -> Result<Seconds> {
    if text.trim().starts_with('-') {
        bail!("a duration cannot be negative; write 0 or more, such as 500ms");
    }
    match number(text).ok().or_else(|| duration::parse(text)) {
        Some(seconds) => ranges::duration(Seconds(seconds)),
        None => bail!("expected a duration, such as 500ms, 0.5s, 1m30s, 2h or 1d"),
    }
}

/// A number that may end in `k`, `M`, `G` (or `B`) or `T`.
pub fn amount(text: &str) -> Result<f64> {
    let text = text.trim().to_lowercase();
    for (suffix, scale) in [('k', 1e3), ('m', 1e6), ('g', 1e9), ('b', 1e9), ('t', 1e12)] {
        if let Some(digits) = text.strip_suffix(suffix) {
            return Ok(without_drift(number(digits)? * scale));
        }
    }
    number(&text)
}

/// `1000000`, `1_000_000`, `1e6` or `1M`.
pub fn count(text: &str) -> Result<u64> {
    // A float would lose the last digits of a large seed.
    if let Ok(exact) = text.trim().replace('_', "").parse() {
        return Ok(exact);
    }
    match amount(text).ok().filter(|value| value.fract() == 0.0) {
        Some(value) if value < u64::MAX as f64 => Ok(value as u64),
        Some(_) => bail!("it is too large: a count has at most 64 bits"),
        None => {
            bail!("expected a whole number that is not negative, such as 3, 1_000_000, 1e6 or 1M")
        }
    }
}

pub fn flag(text: &str) -> Result<bool> {
    match text.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => bail!("expected true or false"),
    }
}

/// `100x`, if the text has that form.
pub fn multiple(text: &str) -> Option<Result<f64>> {
    text.trim().strip_suffix(['x', 'X', '×']).map(number)
}

const NAMED_JITTERS: [(&str, Jitter); 5] = [
    ("none", Jitter::NONE),
    ("full", Jitter::FULL),
    ("equal", Jitter::EQUAL),
    ("decorrelated", Jitter::Decorrelated),
    ("false", Jitter::NONE),
];

/// A name, a share either side of the nominal wait (`20%`), or a band of it (`75%-100%`).
pub fn jitter(text: &str) -> Result<Jitter> {
    let is_named = |(name, _): &(&str, Jitter)| text.trim().eq_ignore_ascii_case(name);
    if let Some((_, jitter)) = NAMED_JITTERS.into_iter().find(is_named) {
        return Ok(jitter);
    }

    if let Some((low, high)) = text.split_once('-')
        && let Ok(low) = proportion(low)
        && let Ok(high) = proportion(high)
    {
        let band = Jitter::between(low, high);
        if !band.is_valid() || text.matches('%').count() == 1 {
            bail!("a band goes from low to high, up to 1000%, with a sign on both ends: 75%-100%");
        }
        return Ok(band);
    }

    if proportion(text).is_err() {
        bail!(
            "expected none, full, equal, decorrelated, a share such as 20%, or a band such as \
             75%-100%"
        );
    }
    let Share(either_side) = share(text)?;
    Ok(Jitter::between(
        without_drift(1.0 - either_side),
        without_drift(1.0 + either_side),
    ))
}

/// The one spelling of a jitter, which [`jitter`] reads back.
pub fn jitter_name(jitter: Jitter) -> String {
    let percent = |share: f64| (share * 1e13).round() / 1e11;
    let named = NAMED_JITTERS
        .into_iter()
        .find(|(_, named)| *named == jitter);
    match (named, jitter) {
        (None, Jitter::Uniform { low, high }) if without_drift(low + high) == 2.0 => {
            format!("{}%", percent(1.0 - low))
        }
        (None, Jitter::Uniform { low, high }) => format!("{}%-{}%", percent(low), percent(high)),
        (Some((name, _)), _) => name.into(),
        (None, Jitter::Decorrelated) => unreachable!("it has a name"),
    }
}

/// One HTTP status.
fn status_code(text: &str) -> Result<u16> {
    match text.trim().parse() {
        Ok(code) if status::VALID.contains(&code) => Ok(code),
        _ => bail!(
            "`{}` is not a status; write a number from 100 to 599",
            text::excerpt(text.trim())
        ),
    }
}

/// An HTTP status, or `connection-error`.
pub fn status(text: &str) -> Result<Status> {
    let word = text.trim().to_lowercase().replace(['_', ' '], "-");
    if word == Status::ConnectionError.to_string() {
        return Ok(Status::ConnectionError);
    }
    status_code(text).map(Status::Http)
}

/// `429,5xx`, `500-504` or `none`.
pub fn statuses(text: &str) -> Result<Statuses> {
    text.split([',', ';', ' '])
        .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"))
        .try_fold(
            Statuses::NONE,
            |set, item| Ok(set.with(status_range(item)?)),
        )
}

fn status_range(item: &str) -> Result<RangeInclusive<u16>> {
    if let [class @ b'1'..=b'5', b'x' | b'X', b'x' | b'X'] = item.as_bytes() {
        let first = u16::from(class - b'0') * 100;
        return Ok(first..=first + 99);
    }
    if let Some((first, last)) = item.split_once('-').or(item.split_once("..")) {
        let range = status_code(first)?..=status_code(last)?;
        if !range.is_empty() {
            return Ok(range);
        }
    }
    status_code(item).map(|code| code..=code)
}

/// `503`, or `429:70%,503:25%,connection-error:5%`.
pub fn status_mix(text: &str) -> Result<StatusMix> {
    let items: Vec<_> = text
        .split([',', ';'])
        .filter(|item| !item.trim().is_empty())
        .collect();
    let status = |text: &str| match status(text) {
        Ok(status) => Ok(status),
        Err(_) if text.trim().eq_ignore_ascii_case("timeout") => {
            bail!("a timeout is not an answer; for failures that never answer, set hang_share")
        }
        Err(_) => bail!(
            "`{}` is not one status; write a number from 300 to 599, or connection-error",
            text::excerpt(text.trim())
        ),
    };
    let with_its_share = |item: &&str| match item.split_once(':') {
        Some((name, part)) => Ok((status(name)?, share(part)?)),
        None if items.len() == 1 => Ok((status(item)?, Share::ALL)),
        None => bail!("give each status its share of the failures, as in 429:70%,503:30%"),
    };
    StatusMix::new(
        items
            .iter()
            .map(with_its_share)
            .collect::<Result<Vec<_>>>()?,
    )
}

/// `20/s`, `500/m`, nginx's `20r/s`, `100/10s`; a plain number is per second.
pub fn call_rate(text: &str) -> Result<CallRate> {
    let (calls, period) = match text.split_once('/') {
        Some((calls, period)) => (amount(calls.trim().trim_end_matches('r')), period.trim()),
        None => (number(text), "s"),
    };
    let period = match period.starts_with(|c: char| c.is_ascii_digit()) {
        true => duration::parse(period),
        false => duration::parse(&format!("1{period}")),
    };
    let (Ok(calls), Some(period)) = (calls, period) else {
        bail!("expected calls and their period, such as 20/s, 500/m or 100/10s");
    };
    Ok(CallRate {
        calls: ranges::number(calls, 1e-6..=1e12)?,
        period: ranges::period(Seconds(period))?,
    })
}

/// `90%:0.4s,99.9%:3s`.
pub fn percentiles(text: &str) -> Result<Vec<Percentile>> {
    let point = |(part, time)| Ok((ranges::open_share(share(part)?)?, duration(time)?));
    let pairs = pairs(text, "90%:0.4s,99.9%:3s")?;
    pairs.into_iter().map(point).collect()
}

/// `10s:31,20s:4,30s:0`: the count from each duration up to the next.
pub fn histogram(text: &str) -> Result<Vec<(Seconds, u64)>> {
    let class = |(from, number)| Ok((duration(from)?, count(number)?));
    let pairs = pairs(text, "10s:31,20s:4,30s:0")?;
    let classes: Vec<_> = pairs.into_iter().map(class).collect::<Result<_>>()?;
    if !classes.is_sorted_by(|a, b| a.0 < b.0) {
        bail!("the durations must rise");
    }
    Ok(classes)
}

fn pairs<'t>(text: &'t str, example: &str) -> Result<Vec<(&'t str, &'t str)>> {
    const MOST_PAIRS: usize = 200;

    let items = text
        .split([',', ';'])
        .filter(|item| !item.trim().is_empty());
    match items
        .map(|item| item.split_once(':'))
        .collect::<Option<Vec<_>>>()
    {
        Some(pairs) if (1..=MOST_PAIRS).contains(&pairs.len()) => Ok(pairs),
        Some(_) | None => bail!("write from 1 to {MOST_PAIRS} pairs, as in {example}"),
    }
}

/// `22:00` or `22:00:30`.
pub fn time_of_day(text: &str) -> Result<TimeOfDay> {
    let parts: Option<Vec<u32>> = text
        .trim()
        .split(':')
        .map(|part| part.parse().ok())
        .collect();
    let seconds = match parts.as_deref() {
        Some(&[hours @ 0..24, minutes @ 0..60] | &[hours @ 24, minutes @ 0]) => {
            hours * 3600 + minutes * 60
        }
        Some(&[hours @ 0..24, minutes @ 0..60, seconds @ 0..60]) => {
            hours * 3600 + minutes * 60 + seconds
        }
        _ => bail!("expected a time of day on the 24-hour clock, such as 09:00 or 22:30"),
    };
    Ok(TimeOfDay(Seconds(seconds.into())))
}

/// `09:00-18:00`. It may run past midnight.
pub fn hours(text: &str) -> Result<Range<Seconds>> {
    let Some((from, until)) = text.split_once(['-', '–']) else {
        bail!("expected a daily window, such as 09:00-18:00")
    };
    let window = time_of_day(from)?.0..time_of_day(until)?.0;
    if window.start == window.end {
        bail!("the window is empty; for the whole day write 00:00-24:00");
    }
    Ok(window)
}

/// `2/8`: the second of eight.
pub fn shard(text: &str) -> Result<Shard> {
    if let Some((index, of)) = text.split_once('/')
        && let Ok(index) = count(index)
        && let Ok(count @ ..=1_000_000) = count(of)
        && (1..=count).contains(&index)
    {
        return Ok(Shard { index, count });
    }
    bail!("expected i/n with i from 1 to n, such as 2/8")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_in_every_spelling() {
        for (text, seconds) in [
            ("500ms", 0.5),
            ("0.5s", 0.5),
            ("1m30s", 90.0),
            ("1m 30s", 90.0),
            ("2H", 7200.0),
            ("1d", 86_400.0),
            ("0", 0.0),
            ("1.5", 1.5),
            ("0.1m", 6.0),
            ("2 seconds", 2.0),
            ("1e3ms", 1.0),
            ("700ms", 0.7),
        ] {
            assert_eq!(duration(text), Ok(Seconds(seconds)), "{text}");
        }
        for text in [
            "", "s", "-1s", "1s-1s", "nan", "inf", "1m30", "3 weeks", "1e300", "1e-300",
        ] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn shares_and_counts_are_exact() {
        assert_eq!(
            ["40%", "0.4", "99.9 %", "0.07%"].map(share),
            [0.4, 0.4, 0.999, 0.0007].map(Share).map(Ok)
        );
        assert!(share("40").unwrap_err().to_string().contains("40%"));
        for text in ["1000000", "1_000_000", "1e6", "1M", "1000k"] {
            assert_eq!(count(text), Ok(1_000_000));
        }
        assert_eq!(count("18446744073709551615"), Ok(u64::MAX));
        assert!(
            ["18446744073709551616", "1.5", "-1", "nan"]
                .iter()
                .all(|text| count(text).is_err())
        );
    }

    #[test]
    fn failure_statuses_are_one_status_or_shares_of_the_whole() {
        let read = |text| status_mix(text).map(|mix| Vec::from_iter(mix.iter()));
        assert_eq!(read("500"), Ok(vec![(Status::Http(500), Share::ALL)]));
        let mixed = vec![
            (Status::Http(429), Share(0.75)),
            (Status::ConnectionError, Share(0.25)),
        ];
        assert_eq!(read("429: 75%; Connection_Error: 0.25"), Ok(mixed));
        assert!(read("500:33%,502:33%,503:33%").is_ok());

        for text in [
            "",
            "200",
            "5xx",
            "429,503",
            "429:70%",
            "429:50%,429:50%",
            "429:70%,503",
            "timeout",
        ] {
            assert!(read(text).is_err(), "{text}");
        }
    }

    #[test]
    fn every_jitter_reads_back_from_its_name() {
        for name in [
            "none",
            "full",
            "equal",
            "decorrelated",
            "20%",
            "100%",
            "0.1%",
            "75%-100%",
            "100%-200%",
        ] {
            assert_eq!(jitter_name(jitter(name).unwrap()), name);
        }
        assert_eq!(jitter("1e-1"), jitter("10%"));
    }
}
