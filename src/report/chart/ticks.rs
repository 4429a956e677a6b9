//! Round values to mark on an axis, and their labels.

use crate::findings::table::Unit;
use crate::text;
use std::ops::RangeInclusive;

/// A value and its label.
pub type Tick = (f64, String);

const MOST_TICKS: f64 = 24.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.25 * DAY;

/// Sets of evenly spaced ticks from `low` to `high`, the densest first.
pub fn even(low: f64, high: f64, unit: Unit, is_whole: bool) -> impl Iterator<Item = Vec<Tick>> {
    let least = ((high - low) / MOST_TICKS).max(if is_whole { 1.0 } else { 0.0 });
    steps(least, unit).into_iter().map(move |step| {
        let first = (low / step - 1e-9).ceil() as i64;
        let last = (high / step + 1e-9).floor() as i64;
        let values = (first..=last).map(|index| index as f64 * step);
        values
            .map(|value| (value, label(value, step, low.abs().max(high.abs()), unit)))
            .collect()
    })
}

/// Sets of ticks for a logarithmic axis, the densest first.
pub fn logarithmic(low: f64, high: f64, unit: Unit) -> Vec<Vec<Tick>> {
    let decades = libm::log10(low).floor() as i32..=libm::log10(high).ceil() as i32;
    let is_clock_time = unit == Unit::Seconds && high > 100.0 && high < 10.0 * YEAR;
    let values = if is_clock_time {
        round_durations(decades)
    } else {
        round_numbers(decades)
    };

    let range = low * (1.0 - 1e-9)..=high * (1.0 + 1e-9);
    let labelled = |values: Vec<f64>| -> Vec<Tick> {
        let within = values.into_iter().filter(|value| range.contains(value));
        within
            .map(|value| (value, label(value, value, value, unit)))
            .collect()
    };
    let mut sets: Vec<_> = values.into_iter().map(labelled).collect();
    if sets[0].len() < 3 {
        return even(low, high, unit, false).collect();
    }

    // Many decades are read most easily by their powers alone.
    if sets[1].len() >= 4 {
        sets.remove(0);
    }
    sets
}

/// 1, 2 and 5 times each power of ten; then the powers alone, ever further apart.
fn round_numbers(decades: RangeInclusive<i32>) -> Vec<Vec<f64>> {
    let mut sets = vec![decades.clone().flat_map(one_two_five).collect()];
    for stride in [1, 2, 3, 5, 10, 20, 50, 100, 200] {
        let kept = decades.clone().filter(|decade| decade % stride == 0);
        sets.push(kept.map(power).collect());
    }
    sets
}

/// Decimal up to half a minute, and from there by the clock and the calendar.
fn round_durations(decades: RangeInclusive<i32>) -> Vec<Vec<f64>> {
    let is_short = |&seconds: &f64| seconds <= 30.0;

    let mut dense: Vec<_> = decades
        .clone()
        .flat_map(one_two_five)
        .take_while(is_short)
        .collect();
    dense.extend([1.0, 2.0, 5.0, 10.0, 20.0].map(|minutes| minutes * MINUTE));
    dense.extend([1.0, 3.0, 8.0].map(|hours| hours * HOUR));
    dense.extend([1.0, 3.0, 10.0, 30.0, 100.0].map(|days| days * DAY));
    dense.push(YEAR);

    let mut medium: Vec<_> = decades.map(power).take_while(is_short).collect();
    medium.extend([MINUTE, 10.0 * MINUTE, HOUR, 6.0 * HOUR]);
    medium.extend([DAY, 7.0 * DAY, 30.0 * DAY, YEAR]);

    let sparse = vec![1e-9, 1e-6, 1e-3, 1.0, MINUTE, HOUR, DAY, 30.0 * DAY, YEAR];
    vec![dense, medium, sparse]
}

fn one_two_five(decade: i32) -> [f64; 3] {
    [1.0, 2.0, 5.0].map(|digit| digit * power(decade))
}

fn power(decade: i32) -> f64 {
    libm::exp10(f64::from(decade))
}

/// Round steps from `least` upward.
fn steps(least: f64, unit: Unit) -> Vec<f64> {
    let decimal = |size: f64| {
        let decade = libm::log10(least / size).floor() as i32;
        (decade..decade + 3)
            .flat_map(one_two_five)
            .map(move |step| step * size)
    };
    let mut steps: Vec<_> = decimal(1.0).collect();
    if unit == Unit::Seconds && least < 1e6 * YEAR {
        steps.retain(|&step| step <= 10.0);
        steps.extend([15.0, 30.0]);
        steps.extend([1.0, 2.0, 5.0, 10.0, 15.0, 30.0].map(|minutes| minutes * MINUTE));
        steps.extend([1.0, 2.0, 3.0, 6.0, 12.0].map(|hours| hours * HOUR));
        steps.extend([1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0].map(|days| days * DAY));
        steps.extend(decimal(YEAR).filter(|&step| step >= YEAR));
    }

    steps.retain(|step| (least..=least * 2.0 * MOST_TICKS).contains(step));
    steps
}

/// In one unit for the whole axis, with as many digits as tell one step from the next.
fn label(value: f64, step: f64, largest: f64, unit: Unit) -> String {
    let (size, suffix) = match unit {
        Unit::Share | Unit::Observed => (0.01, "%"),
        Unit::Seconds if value == 0.0 => (1.0, ""),
        Unit::Seconds if step >= 1e6 * YEAR || largest < 1e-9 => (1.0, "s"),
        Unit::Seconds => {
            let long = [(YEAR, "y"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m")];
            let short = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
            let dividing_step = long
                .into_iter()
                .find(|(size, _)| step >= *size && step % size == 0.0);
            let below_largest = short.into_iter().find(|(size, _)| largest >= size * 0.999);
            dividing_step.or(below_largest).unwrap_or((1e-9, "ns"))
        }
        Unit::Plain if value == 0.0 || largest >= 1e15 || largest < 1e4 && step < 1e3 => (1.0, ""),
        Unit::Plain => [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")]
            .into_iter()
            .find(|(size, _)| largest >= *size && step >= size / 10.0)
            .unwrap_or((1.0, "")),
    };

    digits(value / size, step / size, largest / size) + suffix
}

fn digits(value: f64, step: f64, largest: f64) -> String {
    let decade = |value: f64| (libm::log10(value.abs()) + 1e-9).floor();
    let decimals = (-decade(step)).max(0.0) as usize;
    match value {
        0.0 => "0".into(),
        _ if !(0.99e-6..1e15).contains(&largest) => {
            let decimals = (decade(value) - decade(step)).clamp(0.0, 15.0) as usize;
            format!("{value:.decimals$e}")
        }
        _ if decimals == 0 => {
            let sign = if value < 0.0 { "-" } else { "" };
            format!("{sign}{}", text::count(value.abs().round() as u64))
        }
        _ => format!("{value:.decimals$}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
    }
}
