//! Writing down a grid so that it can be run again.

use super::dimension::{Dimension, Source};
use super::grid::Grid;
use super::key::{AnyKey, Scope};
use super::keys::{call, run};
use super::kind::Kind;
use super::list;
use super::system::Route;
use super::value::Value;
use crate::model::ties::without_drift;
use serde_json::{Map, Value as Json, json};

impl Grid {
    /// Every value used but `threads`, as the tables of a scenario file.
    pub fn record(&self) -> Map<String, Json> {
        self.record_of(|_| true)
    }

    /// The same, with only some of the keys.
    pub fn record_of(&self, is_wanted: impl Fn(&Dimension) -> bool) -> Map<String, Json> {
        let mut tables = Map::new();
        let mut system = self.system_tables();
        for dimension in self
            .dimensions
            .iter()
            .filter(|one| self.is_recorded(one) && is_wanted(one))
        {
            let slot = dimension.slot;
            let table = match slot.scope {
                Scope::Main | Scope::Fallback => tables.entry(slot.table()).or_insert(json!({})),
                Scope::Service(_, name) => &mut system["services"][name],
                Scope::Call(call, _) => &mut system["call"][call],
                Scope::Tier(tier) => {
                    let tiers = tables.entry(slot.table()).or_insert(json!([]));
                    let tiers = tiers.as_array_mut().expect("just made an array");
                    tiers.resize(tiers.len().max(tier + 1), json!({}));
                    &mut tiers[tier]
                }
            };

            table[slot.key.name] = match &dimension.values[..] {
                [value] => stored(slot.key, value),
                // A long range, written out, would pass the limit on a scenario file.
                values if values.len() > 100 => written(dimension).into(),
                values => values.iter().map(|value| stored(slot.key, value)).collect(),
            };
        }
        tables.extend(system);
        tables
    }

    /// Its services and calls, with no keys but the calls' ends.
    fn system_tables(&self) -> Map<String, Json> {
        let services = &self.system.services;
        let call = |route: &Route| {
            let from = route.from.map(|from| (call::FROM.name, services[from]));
            Json::from_iter(
                from.into_iter()
                    .chain([(call::TO.name, services[route.to])]),
            )
        };

        let tables = [
            (
                "services".into(),
                services.iter().map(|name| (*name, json!({}))).collect(),
            ),
            ("call".into(), self.system.calls.iter().map(call).collect()),
        ];
        tables
            .into_iter()
            .filter(|_| !services.is_empty())
            .collect()
    }

    /// A shell command that gives the same results.
    pub fn command_line(&self) -> String {
        let mut words = vec!["retrylab".to_owned(), self.uses.command.into()];
        if self.has_scope(Scope::Tier(0)) || !self.system.is_empty() {
            return words.join(" ") + " scenario.toml";
        }

        let given = self
            .dimensions
            .iter()
            .filter(|dimension| dimension.is_given());
        for dimension in given.filter(|dimension| !dimension.slot.key.is(&run::THREADS)) {
            let key = dimension.slot.key;
            let flag = dimension.slot.flag();
            let value = shell_word(&written(dimension));
            if self.uses.operand == Some(key) {
                words.insert(2, value);
            } else if key.kind == Kind::Flag || value.starts_with('-') {
                words.push(format!("--{flag}={value}"));
            } else {
                words.push(format!("--{flag} {value}"));
            }
        }
        words.join(" ")
    }

    fn is_recorded(&self, dimension: &Dimension) -> bool {
        let key = dimension.slot.key;
        // Values that differ by preset are no list of their own: the presets bring them back.
        let follows_presets = dimension.values.len() > 1 && !dimension.is_list();
        // Left out, an unset key could be set by a default, a preset or `[policy]`.
        let overrides_main = dimension.slot.scope.is_a_layer()
            && self
                .dimension(key)
                .is_some_and(|main| main.values != [Value::None]);
        let overrides_something = overrides_main
            || dimension.source != Source::Default
                && (dimension.is_given() || self.uses.default_of(key) != "none");

        !key.is(&run::THREADS)
            && !follows_presets
            && (dimension.values != [Value::None] || overrides_something)
    }
}

fn stored(key: &AnyKey, value: &Value) -> Json {
    match value {
        Value::None | Value::Number(f64::INFINITY) => key.write(value).into(),
        // TOML's integers have a sign.
        Value::Count(count) if i64::try_from(*count).is_err() => count.to_string().into(),
        // The record is stored away from the file that the path was relative to.
        Value::Text(path) if key.kind == Kind::Path => match std::path::absolute(path.as_str()) {
            Ok(absolute) => absolute.display().to_string().into(),
            Err(_) => json!(path),
        },
        Value::Flag(_) | Value::Count(_) | Value::Number(_) | Value::Text(_) => json!(value),
    }
}

/// The values as one flag, with each even run of them as a range.
fn written(dimension: &Dimension) -> String {
    let key = dimension.slot.key;
    let mut rest = &dimension.values[..];
    let mut items = Vec::new();
    while let Some(first) = rest.first() {
        let (item, len) = leading_range(key, rest).unwrap_or_else(|| (key.write(first), 1));
        items.push(item);
        rest = &rest[len..];
    }
    items.join(",")
}

/// The range that reads back as the first four or more of the values, and their number.
fn leading_range(key: &AnyKey, values: &[Value]) -> Option<(String, usize)> {
    let from = values[0].number()?;
    // The difference of two decimal fractions has noise in its last digits.
    let step: f64 = format!("{:.8e}", values.get(1)?.number()? - from)
        .parse()
        .ok()?;
    let is_on_it = |(index, value): &(usize, &Value)| {
        value.number() == Some(without_drift(from + *index as f64 * step))
    };
    let len = values.iter().enumerate().take_while(is_on_it).count();
    if len < 4 {
        return None;
    }

    let mut range = format!("{}..{}", key.write(&values[0]), key.write(&values[len - 1]));
    if values[0].count().is_none() || step != 1.0 {
        range += &format!(":{}", key.write(&step.into()));
    }
    let read_back = list::read(key, std::slice::from_ref(&range)).ok()?;
    (read_back == values[..len]).then_some((range, len))
}

fn shell_word(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".,:%/_-".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.into();
    }
    shlex::try_quote(&word.replace('\0', ""))
        .unwrap_or_default()
        .into()
}
