//! Units of time, and durations written with them.

use crate::model::ties::without_drift;

const NANOSECONDS_IN_A_SECOND: i64 = 1_000_000_000;

/// A unit of time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TimeUnit {
    pub name: &'static str,
    pub nanoseconds: i64,
    spellings: &'static [&'static str],
    /// Spellings that count only after a number: a column `latency_min` is not in minutes.
    after_a_number: &'static [&'static str],
}

/// From the shortest.
pub const UNITS: [TimeUnit; 7] = [
    TimeUnit {
        name: "nanoseconds",
        nanoseconds: 1,
        spellings: &["ns", "nsec", "nano", "nanos"],
        after_a_number: &[],
    },
    TimeUnit {
        name: "microseconds",
        nanoseconds: 1000,
        // The micro sign, and the Greek letter.
        spellings: &["us", "µs", "μs", "usec", "micro", "micros"],
        after_a_number: &[],
    },
    TimeUnit {
        name: "milliseconds",
        nanoseconds: 1_000_000,
        spellings: &["ms", "msec", "msecs", "milli", "millis"],
        after_a_number: &["millisecond"],
    },
    TimeUnit {
        name: "seconds",
        nanoseconds: NANOSECONDS_IN_A_SECOND,
        spellings: &["s", "sec", "secs"],
        after_a_number: &["second"],
    },
    TimeUnit {
        name: "minutes",
        nanoseconds: 60 * NANOSECONDS_IN_A_SECOND,
        spellings: &["mins"],
        after_a_number: &["m", "min", "minute"],
    },
    TimeUnit {
        name: "hours",
        nanoseconds: 3600 * NANOSECONDS_IN_A_SECOND,
        spellings: &["h"],
        after_a_number: &["hr", "hrs", "hour"],
    },
    TimeUnit {
        name: "days",
        nanoseconds: 86_400 * NANOSECONDS_IN_A_SECOND,
        spellings: &["d"],
        after_a_number: &["day"],
    },
];

impl TimeUnit {
    /// The unit that a lower-case word names on its own, as at the end of a column's name.
    pub fn named(word: &str) -> Option<Self> {
        let is_named = |unit: &&Self| unit.name == word || unit.spellings.contains(&word);
        UNITS.iter().find(is_named).copied()
    }

    fn after_a_number(word: &str) -> Option<Self> {
        let is_named = |unit: &&Self| unit.after_a_number.contains(&word);
        Self::named(word).or_else(|| UNITS.iter().find(is_named).copied())
    }

    /// So many of this unit, in seconds.
    pub fn seconds(self, amount: f64) -> f64 {
        if self.nanoseconds < NANOSECONDS_IN_A_SECOND {
            // One division keeps 490 ms at exactly 0.49.
            amount / (NANOSECONDS_IN_A_SECOND / self.nanoseconds) as f64
        } else {
            amount * (self.nanoseconds / NANOSECONDS_IN_A_SECOND) as f64
        }
    }
}

/// Seconds, from one or more amounts that each have a unit: `500ms`, `1m30s`, `2 Hours`.
pub fn parse(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    if text.is_empty() {
        return None;
    }

    let mut total = 0.0;
    let mut rest = text.as_str();
    while !rest.is_empty() {
        // No unit starts with `e`, which belongs to the number.
        let unit_start = rest.find(|c: char| c.is_alphabetic() && c != 'e')?;
        let (number, tail) = rest.split_at(unit_start);
        let unit_end = tail.find(|c: char| !c.is_alphabetic());
        let (unit, tail) = tail.split_at(unit_end.unwrap_or(tail.len()));

        total += TimeUnit::after_a_number(unit)?.seconds(amount(number)?);
        rest = tail;
    }

    Some(without_drift(total))
}

/// A finite number that is not negative.
fn amount(text: &str) -> Option<f64> {
    let amount: f64 = text.trim().replace('_', "").parse().ok()?;
    (amount.is_finite() && amount >= 0.0).then_some(amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_with_units_add_up() {
        for (text, seconds) in [
            ("500ms", 0.5),
            ("1m30s", 90.0),
            (" 1m 30s ", 90.0),
            ("2 Hours", 7200.0),
            ("1E3MS", 1.0),
            ("0.1m", 6.0),
            ("1.1min", 66.0),
            ("1_000ms", 1.0),
            ("1 day 1 hr 1 second", 90_001.0),
            ("3µs 2μs 1us 7ns", 6.007e-6),
        ] {
            assert_eq!(parse(text), Some(seconds), "{text}");
        }
    }

    #[test]
    fn every_amount_needs_a_known_unit_and_none_is_negative() {
        for text in [
            "", "5", "1m30", "s", "-1s", "1s-1s", "nan", "1e999s", "3 weeks",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_word_with_other_meanings_is_no_unit_on_its_own() {
        assert_eq!(["min", "m", "day"].map(TimeUnit::named), [None; 3]);
    }
}
