//! Lists and ranges of values.

use super::grid::MOST_ROWS;
use super::key::{Key, Kind};
use super::units;
use super::value::Value;
use crate::error::{Result, bail};
use crate::text;

/// Every value that the texts give a key, in order.
pub fn read(key: &Key, items: &[String]) -> Result<Vec<Value>> {
    if matches!(key.kind, Kind::Statuses | Kind::Text) {
        return Ok(vec![key.read(&items.join(","))?]);
    }
    if !key.takes_list() {
        return match items {
            [item] if key.kind == Kind::Path || !(item.contains(',') || item.contains("..")) => {
                Ok(vec![key.read(item)?])
            }
            [item] if matches!(key.kind, Kind::Count(..)) && is_grouped(item) => {
                Ok(vec![key.read(&item.replace(',', ""))?])
            }
            _ => bail!("it takes one value, not a list"),
        };
    }
    let mut values = Vec::new();
    for item in items
        .iter()
        .flat_map(|item| item.split(','))
        .map(str::trim)
        .filter(|item| !item.is_empty())
    {
        if !values.is_empty()
            && item.starts_with('0')
            && item[1..].starts_with(|c: char| c.is_ascii_digit())
            && !item.contains(':')
        {
            bail!("a comma starts the next value of a list; write numbers as 2000, 2_000 or 0.05");
        }
        match item.split_once("..") {
            Some((first, rest)) => range(key, first, rest, &mut values)?,
            None => values.push(key.read(item)?),
        }
    }
    if values.is_empty() {
        bail!("it has no value; give one, or leave the key out");
    }
    Ok(values)
}

/// `1,000,000`.
fn is_grouped(text: &str) -> bool {
    text.contains(',') && text.trim().split(',').skip(1).all(|group| group.len() == 3)
}

fn range(key: &Key, first: &str, rest: &str, values: &mut Vec<Value>) -> Result<()> {
    let (last, step) = rest
        .split_once(':')
        .map_or((rest, None), |(last, step)| (last, Some(step)));
    let (first, last) = (key.read(first)?, key.read(last.trim_start_matches('='))?);
    let (Some(from), Some(to @ ..f64::INFINITY)) = (first.number(), last.number()) else {
        bail!("a range needs a number at each end; list other values with commas");
    };
    let step = match (step, key.kind) {
        (None, Kind::Share | Kind::OpenShare) => {
            bail!("a range of shares needs a step, as in 0.1..0.9:0.1")
        }
        (None, _) => 1.0,
        (Some(step), Kind::Share | Kind::OpenShare) => units::share(step)?,
        (Some(step), kind) if kind.is_duration() => units::duration(step)?,
        (Some(step), Kind::Number(..)) => units::amount(step)?,
        (Some(step), _) => units::count(step)? as f64,
    };
    if step == 0.0 || from > to {
        bail!("a range goes upward, by a step above 0, as in 1..8 or 0.1..0.9:0.1");
    }
    let steps = ((to - from) / step + 1e-9).floor();
    if steps == 0.0 && from < to && !rest.contains(':') {
        bail!("this range needs a step, as in 100ms..500ms:100ms");
    }
    if steps + values.len() as f64 >= MOST_ROWS as f64 {
        bail!(
            "that is more than the limit of {} rows; use a larger step",
            text::count(MOST_ROWS as u64)
        );
    }
    values.extend((0..=steps as u64).map(|index| match first {
        Value::Count(from) => Value::Count(from + index * step as u64),
        _ => Value::Number(units::without_drift(from + index as f64 * step).min(to)),
    }));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::keys::{policy, run, service};

    fn numbers(key: &Key, text: &str) -> Result<Vec<f64>> {
        Ok(read(key, &[text.into()])?
            .iter()
            .filter_map(Value::number)
            .collect())
    }

    #[test]
    fn ranges_are_inclusive_and_do_not_drift() {
        assert_eq!(
            numbers(&service::FAILURE_RATE, "0.1..0.9:0.1").unwrap(),
            [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
        );
        assert_eq!(
            numbers(&policy::ATTEMPTS, "1..3, 8").unwrap(),
            [1.0, 2.0, 3.0, 8.0]
        );
        assert_eq!(
            numbers(&policy::BASE_DELAY, "100ms..0.3s:100ms").unwrap(),
            [0.1, 0.2, 0.3]
        );
    }

    #[test]
    fn a_thousands_mark_is_never_taken_for_a_list() {
        assert_eq!(numbers(&run::TRIALS, "1,000,000").unwrap(), [1e6]);
        assert!(numbers(&policy::BASE_DELAY, "2,000").is_err());
        assert!(numbers(&service::FAILURE_RATE, "0,01").is_err());
    }

    #[test]
    fn senseless_ranges_are_refused() {
        for text in ["5..1", "1..5:0", "1..", "..", "1..unlimited", "", "0..3"] {
            assert!(numbers(&policy::ATTEMPTS, text).is_err(), "{text}");
        }
        assert!(numbers(&service::FAILURE_RATE, "0..1:1e-12").is_err());
        assert!(numbers(&policy::BASE_DELAY, "100ms..500ms").is_err());
    }
}
