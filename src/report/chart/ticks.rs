//! Round values to mark on an axis, and their labels.

use crate::findings::table::Unit;
use crate::text;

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
        let (first, last) = (
            (low / step - 1e-9).ceil() as i64,
            (high / step + 1e-9).floor() as i64,
        );
        let values = (first..=last).map(|index| index as f64 * step);
        values
            .map(|value| (value, label(value, step, low.abs().max(high.abs()), unit)))
            .collect()
    })
}

/// Sets of ticks for a logarithmic axis, the densest first.
pub fn logarithmic(low: f64, high: f64, unit: Unit) -> Vec<Vec<Tick>> {
    let labelled = |values: Vec<f64>| -> Vec<Tick> {
        let within = values
            .into_iter()
            .filter(|value| (low * (1.0 - 1e-9)..=high * (1.0 + 1e-9)).contains(value));
        within
            .map(|value| (value, label(value, value, value, unit)))
            .collect()
    };
    let decades = libm::log10(low).floor() as i32..=libm::log10(high).ceil() as i32;
    let powers = |stride| {
        decades
            .clone()
            .filter(move |decade| decade % stride == 0)
            .map(power)
    };
    let mut sets = Vec::new();
    if unit == Unit::Seconds && high > 100.0 && high < 10.0 * YEAR {
        let short = |digits: &'static [f64]| {
            let multiples =
                powers(1).flat_map(move |power| digits.iter().map(move |digit| digit * power));
            multiples.take_while(|&seconds| seconds <= 30.0)
        };
        let long = [
            HOUR,
            3.0 * HOUR,
            8.0 * HOUR,
            DAY,
            3.0 * DAY,
            10.0 * DAY,
            30.0 * DAY,
            100.0 * DAY,
            YEAR,
        ];
        let minutes = [1.0, 2.0, 5.0, 10.0, 20.0].map(|minutes| minutes * MINUTE);
        sets.push(short(&[1.0, 2.0, 5.0]).chain(minutes).chain(long).collect());
        sets.push(
            short(&[1.0])
                .chain([
                    MINUTE,
                    10.0 * MINUTE,
                    HOUR,
                    6.0 * HOUR,
                    DAY,
                    7.0 * DAY,
                    30.0 * DAY,
                    YEAR,
                ])
                .collect(),
        );
        sets.push(vec![
            1e-9,
            1e-6,
            1e-3,
            1.0,
            MINUTE,
            HOUR,
            DAY,
            30.0 * DAY,
            YEAR,
        ]);
    } else {
        sets.push(
            powers(1)
                .flat_map(|power| [power, 2.0 * power, 5.0 * power])
                .collect(),
        );
        sets.extend([1, 2, 3, 5, 10, 20, 50, 100, 200].map(|stride| powers(stride).collect()));
    }
    let mut sets: Vec<_> = sets.into_iter().map(labelled).collect();
    if sets[0].len() < 3 {
        return even(low, high, unit, false).collect();
    }
    // Many decades are read most easily by their powers alone.
    if sets[1].len() >= 4 {
        sets.remove(0);
    }
    sets
}

fn power(decade: i32) -> f64 {
    libm::exp10(f64::from(decade))
}

/// Round steps from `least` upward.
fn steps(least: f64, unit: Unit) -> Vec<f64> {
    let decimal = |size: f64| {
        let decade = libm::log10(least / size).floor() as i32;
        (decade..decade + 3)
            .flat_map(move |decade| [1.0, 2.0, 5.0].map(|digit| digit * power(decade) * size))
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
        Unit::Seconds => [(YEAR, "y"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m")]
            .into_iter()
            .find(|(size, _)| step >= *size && step % size == 0.0)
            .or([(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
                .into_iter()
                .find(|(size, _)| largest >= size * 0.999))
            .unwrap_or((1e-9, "ns")),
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
            format!(
                "{value:.*e}",
                (decade(value) - decade(step)).clamp(0.0, 15.0) as usize
            )
        }
        _ if decimals == 0 => {
            format!(
                "{}{}",
                if value < 0.0 { "-" } else { "" },
                text::count(value.abs().round() as u64)
            )
        }
        _ => format!("{value:.decimals$}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
    }
}
