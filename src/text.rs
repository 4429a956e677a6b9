//! Numbers and names as people read them.

/// A share as a percentage, with digits enough to tell it from 0% and 100%.
pub fn percent(share: f64) -> String {
    let distance = share.min(1.0 - share);
    if distance <= 0.0 {
        return format!("{}%", number(share * 100.0));
    }

    if distance < 1e-12 && share > 0.5 {
        return ">99.9999999999%".into();
    }

    if share < 1e-300 {
        return "<1e-298%".into();
    }

    if share < 1e-7 {
        return format!("{:.1e}%", share * 100.0);
    }

    let decimals = (-libm::log10(distance)).ceil().max(2.0) as usize;
    // Long runs of nines need one digit fewer to be told apart.
    let decimals = decimals - usize::from(decimals > 2 && share > 0.5);
    format!("{}%", trimmed(share * 100.0, decimals))
}

/// A share with all the digits that its user wrote.
pub fn exact_percent(share: f64) -> String {
    format!("{}%", trimmed(share * 100.0, 13))
}

/// A chance as `1 in 10 million`, to two digits; a large one as a percentage.
pub fn odds(chance: f64) -> String {
    if chance > 0.105 {
        return percent(chance);
    }

    let one_in: f64 = format!("{:.1e}", 1.0 / chance).parse().unwrap_or_default();
    let units = [(1e12, "trillion"), (1e9, "billion"), (1e6, "million")];
    match units.into_iter().find(|(unit, _)| one_in >= *unit) {
        Some((unit, name)) => format!("1 in {} {name}", number(one_in / unit)),
        None => format!("1 in {}", number(one_in)),
    }
}

/// ` at failure rate 40%`, or nothing for a row or curve that has no name.
pub fn at(name: &str) -> String {
    if name.is_empty() {
        String::new()
    } else {
        format!(" at {name}")
    }
}

/// Seconds in the largest unit that keeps them readable: `250ms`, `1.5s`, `12m30s`, `3h20m`.
pub fn duration(seconds: f64) -> String {
    let in_two_units = |small: f64, per_large: f64, names: [&str; 2]| {
        let count = (seconds / small).round();
        match ((count / per_large).floor(), count % per_large) {
            (large, 0.0) => format!("{large}{}", names[0]),
            (large, rest) => format!("{large}{}{rest}{}", names[0], names[1]),
        }
    };

    match seconds {
        f64::INFINITY => "inf".into(),
        0.0 => "0s".into(),
        ..0.1 => format!("{}ms", number(seconds * 1e3)),
        ..600.0 => format!("{}s", number(seconds)),
        ..3600.0 => in_two_units(1.0, 60.0, ["m", "s"]),
        ..172_800.0 => in_two_units(60.0, 60.0, ["h", "m"]),
        ..63_115_200.0 => in_two_units(3600.0, 24.0, ["d", "h"]),
        _ => format!("{} years", number(seconds / 31_557_600.0)),
    }
}

/// An upper bound on a duration, for a sentence.
pub fn bound(seconds: f64) -> String {
    if seconds.is_finite() {
        duration(seconds)
    } else {
        "unbounded".into()
    }
}

/// A number to four significant digits, or whole above 1,000.
pub fn number(value: f64) -> String {
    match value.abs() {
        f64::INFINITY => value.to_string(),
        0.0 => "0".into(),
        ..1e-5 | 1e15.. => format!("{value:.2e}"),
        1000.0.. if value > 0.0 => count(value.round() as u64),
        size => trimmed(value, (3.0 - libm::log10(size).floor()).max(0.0) as usize),
    }
}

/// The next number, at or above this one, that has one significant digit: for advice.
pub fn rounded_up(value: f64) -> f64 {
    let unit = libm::exp10(libm::log10(value).floor());
    (value / unit).ceil() * unit
}

/// A count with its thousands marked: `1,000,000`.
pub fn count(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", count(value / 1000), value % 1000),
    }
}

/// `1 attempt`, `3 attempts`.
pub fn counted(value: u64, noun: &str) -> String {
    let plural = if value == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", count(value))
}

/// `3 attempts`, or `unlimited attempts` for none.
pub fn attempts(count: Option<u32>) -> String {
    count.map_or("unlimited attempts".into(), |count| {
        counted(count.into(), "attempt")
    })
}

/// `a, b and c`, with the given last joining word.
pub fn list(items: impl IntoIterator<Item = impl ToString>, last: &str) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.pop() {
        Some(end) if !items.is_empty() => format!("{} {last} {end}", items.join(", ")),
        only => only.unwrap_or_default(),
    }
}

/// The known name that a misspelt one most resembles, if any is close.
pub fn nearest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    let name: String = name.chars().take(64).collect();
    known
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&name, candidate.as_ref()), candidate))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Users' text, made safe and short enough to stand in a one-line message.
pub fn excerpt(text: &str) -> String {
    let mut shown: String = text
        .chars()
        .take(60)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    if text.chars().nth(60).is_some() {
        shown.push('…');
    }
    shown
}

fn trimmed(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$}");
    match decimals {
        0 => text,
        _ => text.trim_end_matches('0').trim_end_matches('.').into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn figures_read_as_people_write_them() {
        let shares = [0.0, 1.0, 0.936, 0.99997354, 0.0262, 3.2e-6].map(percent);
        assert_eq!(
            shares,
            ["0%", "100%", "93.6%", "99.9974%", "2.62%", "0.00032%"]
        );
        let durations = [0.0, 0.025, 1.5, 91.5, 726.0, 14_400.0, 270_000.0].map(duration);
        assert_eq!(
            durations,
            ["0s", "25ms", "1.5s", "91.5s", "12m6s", "4h", "3d3h"]
        );
        assert_eq!(count(1_002_003), "1,002,003");
    }

    proptest! {
        #![proptest_config(crate::seeded_cases(512))]
        #[test]
        fn no_share_is_rounded_to_nothing_or_everything(digits in 0.0001f64..15.9) {
            let distance = libm::exp10(-digits);
            for shown in [percent(distance), percent(1.0 - distance)] {
                prop_assert!(shown != "0%" && shown != "100%");
            }
        }
    }
}
