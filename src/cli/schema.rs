//! A JSON Schema of scenario files, from the keys' declarations.

use crate::scenario::key::{AnyKey, REQUIRED, Scope};
use crate::scenario::keys::{self, call};
use crate::scenario::kind::Kind;
use serde_json::{Map, Value as Json, json};

pub fn schema() -> Json {
    let all: Vec<_> = keys::all().collect();
    let sections = all.chunk_by(|a, b| a.section == b.section);
    let mut tables: Map<_, _> = sections
        .map(|keys| (keys[0].section.to_string(), table(keys)))
        .collect();
    let of = |scope| table(&Vec::from_iter(keys::of_table(scope)));
    let of_call = call::ALL[..2]
        .iter()
        .copied()
        .chain(keys::of_table(Scope::Call(0, "")));
    let repeated = [
        ("fallback", of(Scope::Fallback)),
        (
            "tier",
            json!({ "type": "array", "items": of(Scope::Tier(0)) }),
        ),
        (
            "services",
            json!({ "type": "object", "additionalProperties": of(Scope::Service(0, "")) }),
        ),
        (
            "call",
            json!({ "type": "array", "items": table(&Vec::from_iter(of_call)) }),
        ),
    ];
    tables.extend(repeated.map(|(name, table)| (name.to_owned(), table)));

    json!({
        // The draft that TOML editors support most widely.
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "retrylab scenario",
        "type": "object",
        "properties": tables,
        "additionalProperties": false,
    })
}

fn table(keys: &[&AnyKey]) -> Json {
    let properties: Map<_, _> = keys
        .iter()
        .map(|key| (key.name.to_owned(), property(key)))
        .collect();
    json!({ "type": "object", "properties": properties, "additionalProperties": false })
}

fn property(key: &AnyKey) -> Json {
    let mut forms = forms(key);
    if key.takes_list() || key.kind.has_commas() {
        forms.push(json!({ "type": "array", "items": { "anyOf": forms } }));
    }

    let mut property = json!({ "description": key.help(), "anyOf": forms });
    if key.default != REQUIRED {
        property["default"] =
            serde_json::from_str(key.default).unwrap_or_else(|_| key.default.into());
    }
    property
}

/// The ways to write one value. A string may hold a unit, a list or a range, which only retrylab
/// can check.
fn forms(key: &AnyKey) -> Vec<Json> {
    let number =
        |least: Json, most: Json| json!({ "type": "number", "minimum": least, "maximum": most });
    let string = json!({ "type": "string" });

    match key.kind {
        Kind::Share | Kind::OpenShare => vec![number(0.into(), 1.into()), string],
        Kind::Duration | Kind::Period | Kind::Cap => {
            vec![json!({ "type": "number", "minimum": 0 }), string]
        }
        Kind::Number(least, most) => vec![number(least.into(), most.into()), string],
        Kind::Count(least, most) => vec![number(least.into(), most.into()), string],
        Kind::Limit(least, most) => vec![
            number(least.into(), most.into()),
            json!({ "enum": ["unlimited"] }),
            string,
        ],
        Kind::Flag => vec![json!({ "type": "boolean" })],
        Kind::Choice(_) | Kind::Preset => {
            let words: Vec<_> = key
                .kind
                .choices()
                .into_iter()
                .chain(key.is_optional().then_some("none"))
                .collect();
            let list = key
                .takes_list()
                .then(|| json!({ "type": "string", "pattern": "," }));
            [json!({ "enum": words })].into_iter().chain(list).collect()
        }
        Kind::Jitter => {
            vec![
                json!({ "enum": ["none", "full", "equal", "decorrelated"] }),
                number(0.into(), 1.into()),
                string,
            ]
        }
        Kind::Rate
        | Kind::Statuses
        | Kind::StatusMix
        | Kind::Percentiles
        | Kind::Histogram
        | Kind::Text => {
            vec![json!({ "type": ["string", "number"] })]
        }
        Kind::TimeOfDay | Kind::Hours | Kind::Shard | Kind::Path => vec![string],
    }
}
