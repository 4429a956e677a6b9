//! Lists and ranges of values.

use super::dimension::MOST_ROWS;
use super::key::AnyKey;
use super::kind::Kind;
use super::parse;
use super::value::Value;
use crate::error::{Result, bail};
use crate::model::ties::{self, without_drift};
use crate::text;

/// Every value that the texts give a key, in order.
pub fn read(key: &AnyKey, items: &[String]) -> Result<Vec<Value>> {
    if !key.takes_list() {
        return Ok(vec![single(key, items)?]);
    }

    let mut values = Vec::new();
    let items = items.iter().flat_map(|item| item.split(',')).map(str::trim);
    for item in items.filter(|item| !item.is_empty()) {
        if !values.is_empty() && is_rest_of_a_number(item) {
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

fn single(key: &AnyKey, items: &[String]) -> Result<Value> {
    match items {
        _ if key.kind.has_commas() => key.read(&items.join(",")),
        [item] if key.kind == Kind::Path => key.read(item),
        [item] if !item.contains(',') && !item.contains("..") => key.read(item),
        [item] if matches!(key.kind, Kind::Count(..)) && is_grouped(item) => {
            key.read(&item.replace(',', ""))
        }
        _ => bail!("it takes one value, not a list"),
    }
}

/// What follows the comma in `2,000` or `0,05`, but not the time `09:00`.
fn is_rest_of_a_number(item: &str) -> bool {
    matches!(item.as_bytes(), [b'0', b'0'..=b'9', ..]) && !item.contains(':')
}

/// `1,000,000`.
fn is_grouped(text: &str) -> bool {
    text.contains(',') && text.trim().split(',').skip(1).all(|group| group.len() == 3)
}

/// Adds the values of `first..rest`, where the rest is the last value and maybe `:step`.
fn range(key: &AnyKey, first: &str, rest: &str, values: &mut Vec<Value>) -> Result<()> {
    let (last, written_step) = match rest.split_once(':') {
        Some((last, step)) => (last, Some(step)),
        None => (rest, None),
    };
    let first = key.read(first)?;
    let last = key.read(last.trim_start_matches('='))?;
    let Some((from, to @ ..f64::INFINITY)) = first.number().zip(last.number()) else {
        bail!("a range needs a number at each end; list other values with commas");
    };

    let step = step(key.kind, written_step)?;
    if step == 0.0 || from > to {
        bail!("a range goes upward, by a step above 0, as in 1..8 or 0.1..0.9:0.1");
    }
    // A last value that ties with the end is in.
    let exact = (to - from) / step;
    let ends_on_a_step = ties::are_tied(from + exact.round() * step, to);
    let steps = if ends_on_a_step {
        exact.round()
    } else {
        exact.floor()
    };
    if steps == 0.0 && from < to && written_step.is_none() {
        bail!("this range needs a step, as in 100ms..500ms:100ms");
    }
    if steps + values.len() as f64 >= MOST_ROWS as f64 {
        let limit = text::count(MOST_ROWS as u64);
        bail!(
            TooLarge,
            "that is more than the limit of {limit} rows; use a larger step"
        );
    }

    values.extend((0..=steps as u64).map(|index| match first.count() {
        Some(from) => Value::Count(from + index * step as u64),
        None => Value::Number(without_drift(from + index as f64 * step).min(to)),
    }));
    Ok(())
}

fn step(kind: Kind, written: Option<&str>) -> Result<f64> {
    Ok(match written {
        None if kind.is_share() => bail!("a range of shares needs a step, as in 0.1..0.9:0.1"),
        None => 1.0,
        Some(step) if kind.is_share() => parse::share(step)?.0,
        Some(step) if kind.is_duration() => parse::duration(step)?.0,
        Some(step) if matches!(kind, Kind::Number(..)) => parse::amount(step)?,
        Some(step) => parse::count(step)? as f64,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenario::keys::{policy, run, service};

    fn numbers(key: &AnyKey, text: &str) -> Result<Vec<f64>> {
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
