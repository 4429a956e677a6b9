//! Writing down a grid so that it can be run again.

use super::grid::{Axis, Grid, Source};
use super::key::{Key, Kind, Scope};
use super::keys::run;
use super::units::without_drift;
use super::value::Value;
use serde_json::{Map, Value as Json, json};

impl Grid {
    /// Every value used but `threads`, as the tables of a scenario file.
    pub fn record(&self) -> Map<String, Json> {
        let mut tables = Map::new();
        // Values that differ by preset are no list of their own: the presets bring them back.
        let recorded = |axis: &&Axis| {
            axis.slot.key != &run::THREADS && (axis.values.len() == 1 || axis.is_list())
        };
        for axis in self.axes.iter().filter(recorded) {
            if axis.values == [Value::None] && !self.overrides_something(axis) {
                continue;
            }
            let table = match axis.slot.scope {
                Scope::Tier(tier) => {
                    let tiers = tables
                        .entry("tier")
                        .or_insert(json!([]))
                        .as_array_mut()
                        .expect("just made an array");
                    tiers.resize(tiers.len().max(tier + 1), json!({}));
                    &mut tiers[tier]
                }
                _ => tables.entry(axis.slot.table()).or_insert(json!({})),
            };
            table[axis.slot.key.name] = match &axis.values[..] {
                [value] => stored(axis, value),
                // A long range, written out, would pass the limit on a scenario file.
                values if values.len() > 100 => written(axis).into(),
                values => values.iter().map(|value| stored(axis, value)).collect(),
            };
        }
        tables
    }

    /// A shell command that gives the same results.
    pub fn command_line(&self) -> String {
        let mut words = vec!["retrylab".to_owned(), self.uses.command.into()];
        if self
            .axes
            .iter()
            .any(|axis| matches!(axis.slot.scope, Scope::Tier(_)))
        {
            return words.join(" ") + " scenario.toml";
        }
        for axis in self
            .axes
            .iter()
            .filter(|axis| axis.is_given() && axis.slot.key != &run::THREADS)
        {
            let (flag, value) = (axis.slot.flag(), shell_word(&written(axis)));
            match axis.slot.key {
                key if self.uses.operand == Some(key) => words.insert(2, value),
                key if key.kind == Kind::Flag || value.starts_with('-') => {
                    words.push(format!("--{flag}={value}"))
                }
                _ => words.push(format!("--{flag} {value}")),
            }
        }
        words.join(" ")
    }

    /// Whether leaving this unset key out would let a default, a preset or `[policy]` set it.
    fn overrides_something(&self, axis: &Axis) -> bool {
        axis.source != Source::Default
            && (axis.is_given() || self.uses.default_of(axis.slot.key) != "none")
    }
}

fn stored(axis: &Axis, value: &Value) -> Json {
    match value {
        Value::None | Value::Number(f64::INFINITY) => axis.slot.key.write(value).into(),
        Value::Count(count) if i64::try_from(*count).is_err() => count.to_string().into(),
        // The record is stored away from the file that the path was relative to.
        Value::Text(path) if axis.slot.key.kind == Kind::Path => std::path::absolute(path.as_str())
            .map_or_else(|_| json!(path), |path| path.display().to_string().into()),
        _ => json!(value),
    }
}

/// The values as one flag, with each even run of them as a range.
fn written(axis: &Axis) -> String {
    let (key, mut rest, mut items) = (axis.slot.key, &axis.values[..], Vec::new());
    while let Some(first) = rest.first() {
        let (item, len) = leading_range(key, rest).unwrap_or_else(|| (key.write(first), 1));
        items.push(item);
        rest = &rest[len..];
    }
    items.join(",")
}

/// The range that reads back as the first four or more of the values, and their number.
fn leading_range(key: &Key, values: &[Value]) -> Option<(String, usize)> {
    let from = values[0].number()?;
    let step: f64 = format!("{:.8e}", values.get(1)?.number()? - from)
        .parse()
        .ok()?;
    let is_on_it = |(index, value): &(usize, &Value)| {
        value.number() == Some(without_drift(from + *index as f64 * step))
    };
    let len = values.iter().enumerate().take_while(is_on_it).count();
    let by = if values[0].count().is_some() && step == 1.0 {
        String::new()
    } else {
        format!(":{}", key.write(&step.into()))
    };
    let range = format!(
        "{}..{}{by}",
        key.write(&values[0]),
        key.write(&values[len.checked_sub(1)?])
    );
    (len >= 4 && super::list::read(key, std::slice::from_ref(&range)).ok()? == values[..len])
        .then_some((range, len))
}

fn shell_word(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || ".,:%/_-".contains(c));
    if is_plain {
        word.into()
    } else {
        shlex::try_quote(&word.replace('\0', ""))
            .unwrap_or_default()
            .into()
    }
}
