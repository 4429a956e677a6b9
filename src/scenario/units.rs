//! Reading one value: a duration, a share, a count and the like. Letter case does not matter.

use crate::error::{Error, Result, bail};
use crate::model::backoff::Jitter;
use crate::model::service::DAY;
use crate::model::statuses::{self, Statuses};
use crate::text;

/// About 31 years: beyond any real wait, and far from overflowing a sum.
const LONGEST_DURATION: f64 = 1e9;

/// Undoes the error of one multiplication or addition of decimal fractions.
pub fn without_drift(value: f64) -> f64 {
    format!("{value:.14e}").parse().unwrap_or(value)
}

/// A finite number that is not negative.
pub fn number(text: &str) -> Result<f64> {
    match text.trim().replace('_', "").parse::<f64>() {
        Ok(value) if value < 0.0 => bail!("it cannot be negative; write 0 or more"),
        Ok(value) if value.is_finite() => Ok(value.abs()),
        _ => bail!("expected a finite number, such as 2 or 1.5"),
    }
}

/// `0.4` or `40%`, from 0 to 1.
pub fn share(text: &str) -> Result<f64> {
    let Ok(value) = proportion(text) else {
        bail!("expected a share from 0 to 1, such as 0.4 or 40%")
    };
    match value {
        ..=1.0 => Ok(value),
        ..=100.0 if !text.contains('%') => {
            bail!("a share runs from 0 to 1; for a percentage write {value}%")
        }
        _ => bail!("a share runs from 0 to 1, or from 0% to 100%"),
    }
}

fn proportion(text: &str) -> Result<f64> {
    match text.trim().strip_suffix('%') {
        Some(percentage) => Ok(without_drift(number(percentage)? / 100.0)),
        None => number(text),
    }
}

/// `500ms`, `1m30s`, `2 hours` or bare seconds.
pub fn duration(text: &str) -> Result<f64> {
    let text = text.trim().to_lowercase();
    if text.starts_with('-') {
        bail!("a duration cannot be negative; write 0 or more, such as 500ms");
    }
    let Some(seconds) = number(&text).ok().or_else(|| sum_of_parts(&text)) else {
        bail!("expected a duration, such as 500ms, 0.5s, 1m30s, 2h or 1d");
    };
    if seconds > LONGEST_DURATION || (seconds > 0.0 && seconds < 1e-9) {
        bail!(
            "a duration is 0, or from 1ns to {} seconds",
            text::number(LONGEST_DURATION)
        );
    }
    Ok(seconds)
}

fn sum_of_parts(mut rest: &str) -> Option<f64> {
    let mut total = None;
    while !rest.is_empty() {
        // No unit starts with `e`, which belongs to the number.
        let (amount, tail) = rest.split_at(rest.find(|c: char| c.is_alphabetic() && c != 'e')?);
        let (unit, tail) = tail.split_at(
            tail.find(|c: char| !c.is_alphabetic())
                .unwrap_or(tail.len()),
        );
        let seconds = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" | "msec" | "millisecond" | "milliseconds" => 1e-3,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => DAY,
            _ => return None,
        };
        total = Some(total.unwrap_or(0.0) + number(amount).ok()? * seconds);
        rest = tail;
    }
    total.map(without_drift)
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
    match (text.trim().replace('_', "").parse(), amount(text)) {
        (Ok(exact), _) => Ok(exact),
        (_, Ok(value)) if value.fract() == 0.0 && value < u64::MAX as f64 => Ok(value as u64),
        (_, Ok(value)) if value.fract() == 0.0 => {
            bail!("it is too large: a count has at most 64 bits")
        }
        _ => bail!("expected a whole number that is not negative, such as 3, 1_000_000, 1e6 or 1M"),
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

/// A name, a share either side of the nominal wait (`20%`), or a band of it (`75%-100%`).
pub fn jitter(text: &str) -> Result<Jitter> {
    let band = text
        .split_once('-')
        .and_then(|(low, high)| Some((proportion(low).ok()?, proportion(high).ok()?)));
    Ok(match (text.trim().to_lowercase().as_str(), band) {
        ("none" | "false", _) => Jitter::NONE,
        ("full", _) => Jitter::FULL,
        ("equal", _) => Jitter::EQUAL,
        ("decorrelated", _) => Jitter::Decorrelated,
        (_, Some((low, high))) if low <= high && high <= 10.0 && text.matches('%').count() != 1 => {
            Jitter::Uniform { low, high }
        }
        (_, Some(_)) => {
            bail!("a band goes from low to high, up to 1000%, with a sign on both ends: 75%-100%")
        }
        _ if proportion(text).is_err() => {
            bail!(
                "expected none, full, equal, decorrelated, a share such as 20%, or a band such as 75%-100%"
            )
        }
        _ => {
            let share = share(text)?;
            Jitter::Uniform {
                low: without_drift(1.0 - share),
                high: without_drift(1.0 + share),
            }
        }
    })
}

/// The one spelling of a jitter, which [`jitter`] reads back.
pub fn jitter_name(jitter: Jitter) -> String {
    let percent = |share: f64| (share * 1e13).round() / 1e11;
    match jitter {
        Jitter::NONE => "none".into(),
        Jitter::FULL => "full".into(),
        Jitter::EQUAL => "equal".into(),
        Jitter::Decorrelated => "decorrelated".into(),
        Jitter::Uniform { low, high } if without_drift(low + high) == 2.0 => {
            format!("{}%", percent(1.0 - low))
        }
        Jitter::Uniform { low, high } => format!("{}%-{}%", percent(low), percent(high)),
    }
}

/// One HTTP status.
pub fn status(text: &str) -> Result<u16> {
    let status = text
        .trim()
        .parse()
        .ok()
        .filter(|status| statuses::VALID.contains(status));
    status.ok_or_else(|| {
        Error::new(format!(
            "`{}` is not a status; write a number from 100 to 599",
            text::excerpt(text.trim())
        ))
    })
}

/// `429,5xx`, `500-504` or `none`.
pub fn statuses(text: &str) -> Result<Statuses> {
    let items = text
        .split([',', ';', ' '])
        .filter(|item| !item.is_empty() && !item.eq_ignore_ascii_case("none"));
    items
        .map(|item| {
            match (
                item.to_lowercase().strip_suffix("xx"),
                item.split_once('-').or(item.split_once("..")),
            ) {
                (Some(class @ ("1" | "2" | "3" | "4" | "5")), _) => {
                    Ok(status(&format!("{class}00"))?..=status(&format!("{class}99"))?)
                }
                (_, Some((first, last))) if status(first)? <= status(last)? => {
                    Ok(status(first)?..=status(last)?)
                }
                _ => status(item).map(|status| status..=status),
            }
        })
        .collect()
}

/// `22:00` or `22:00:30`, as seconds after midnight.
pub fn time_of_day(text: &str) -> Result<f64> {
    let parts: Option<Vec<u32>> = text
        .trim()
        .split(':')
        .map(|part| part.parse().ok())
        .collect();
    let (hours, minutes, seconds) = match parts.as_deref() {
        Some(&[hours @ 0..24, minutes @ 0..60]) | Some(&[hours @ 24, minutes @ 0]) => {
            (hours, minutes, 0)
        }
        Some(&[hours @ 0..24, minutes @ 0..60, seconds @ 0..60]) => (hours, minutes, seconds),
        _ => bail!("expected a time of day on the 24-hour clock, such as 09:00 or 22:30"),
    };
    Ok(f64::from(hours * 3600 + minutes * 60 + seconds))
}

/// `09:00-18:00`, as its start and its length. It may run past midnight.
pub fn hours(text: &str) -> Result<(f64, f64)> {
    let Some((from, to)) = text.split_once(['-', '–']) else {
        bail!("expected a daily window, such as 09:00-18:00")
    };
    match (time_of_day(from)?, time_of_day(to)?) {
        (from, to) if from == to => {
            bail!("the window is empty; for the whole day write 00:00-24:00")
        }
        (from, to) => Ok((
            from,
            if to > from {
                to - from
            } else {
                to + DAY - from
            },
        )),
    }
}

/// `2/8`: the second of eight.
pub fn shard(text: &str) -> Result<(u64, u64)> {
    match text
        .split_once('/')
        .map(|(index, of)| (count(index), count(of)))
    {
        Some((Ok(index), Ok(of))) if (1..=of).contains(&index) && of <= 1_000_000 => {
            Ok((index, of))
        }
        _ => bail!("expected i/n with i from 1 to n, such as 2/8"),
    }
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
            assert_eq!(duration(text), Ok(seconds), "{text}");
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
            [0.4, 0.4, 0.999, 0.0007].map(Ok)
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
