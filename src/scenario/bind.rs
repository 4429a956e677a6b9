//! Checking a scenario against one command, and settling where each key's value comes from.

use super::grid::{Axis, Grid, Source};
use super::key::{Key, Kind, REQUIRED, Scope, Section, Slot, Uses};
use super::keys::{policy, run, service};
use super::value::Value;
use super::{Entry, Origin, Scenario, keys, list, units};
use crate::error::{Error, Result, bail};
use crate::libraries::presets::{PRESETS, Preset};
use crate::text;
use std::collections::BTreeSet;

impl Scenario {
    /// A flag beats the file, the file beats a preset, and a preset beats the default.
    pub(crate) fn grid(&self, uses: &'static Uses) -> Result<Grid> {
        let (given, mut notes) = self.given(uses)?;
        let mut axes = Vec::new();
        for slot in slots_in_play(uses, &given) {
            match given.iter().rfind(|axis| axis.slot == slot) {
                Some(axis) => axes.push(axis.clone()),
                None => axes.extend(implied(slot, uses, &given)?),
            }
        }
        let presets = axes
            .iter()
            .filter(|axis| axis.slot.key == &policy::PRESET)
            .flat_map(|axis| &axis.values);
        let noted = presets
            .filter_map(preset)
            .filter(|preset| !preset.note.is_empty());
        notes.extend(noted.map(|preset| format!("{}: {}", preset.name, preset.note)));
        Grid::new(uses, axes, notes)
    }

    /// The values that the user gave, and a note on what was skipped.
    fn given(&self, uses: &Uses) -> Result<(Vec<Axis>, Vec<String>)> {
        let (slots, mut given, mut skipped) = (uses.slots(), Vec::new(), BTreeSet::new());
        for entry in &self.entries {
            let (slot, place) = match &entry.origin {
                Origin::Flag => (flag_slot(entry, &slots, uses)?, None),
                Origin::File {
                    place,
                    section,
                    scope,
                } => {
                    let key =
                        keys::all().find(|key| key.section == *section && key.name == entry.name);
                    let slot = Slot {
                        scope: *scope,
                        key: key.expect("names are checked when the file is read"),
                    };
                    let is_tier = matches!(scope, Scope::Tier(_));
                    if !(slots.contains(&slot) || is_tier && uses.tiers) {
                        skipped.insert(skip(slot, &slots, uses).map_err(|error| error.at(place))?);
                        continue;
                    }
                    (slot, Some(place.clone()))
                }
            };
            let mut axis = Axis::new(slot, Vec::new(), Source::Given { place });
            axis.values = list::read(slot.key, &entry.items)
                .map_err(|error| axis.blame(&entry.items.join(", "), error))?;
            if let (Kind::Path, Origin::File { .. }, Some(path)) =
                (slot.key.kind, &entry.origin, axis.values[0].text())
            {
                axis.values = vec![self.folder.join(path).display().to_string().into()];
            }
            given.push(axis);
        }
        let note = format!(
            "`{}` does not use {}: skipped.",
            uses.command,
            text::list(&skipped, "or")
        );
        Ok((given, Vec::from_iter((!skipped.is_empty()).then_some(note))))
    }
}

fn flag_slot(entry: &Entry, slots: &[Slot], uses: &Uses) -> Result<Slot> {
    match slots.iter().find(|slot| slot.name() == entry.name) {
        Some(slot) => Ok(*slot),
        None if keys::all().any(|key| key.name == entry.name) => {
            Err(not_honoured(&entry.name, uses))
        }
        None => Err(unknown_key(
            &entry.name,
            &entry.items,
            slots.iter().map(Slot::name),
        )),
    }
}

/// What to call a part of the file that the command passes over, or why it may not.
fn skip(slot: Slot, slots: &[Slot], uses: &Uses) -> Result<String> {
    let table = slot.table();
    if slot.key == &run::SHARD {
        Err(not_honoured(slot.key.name, uses))
    } else if !slots.iter().any(|used| used.table() == table) {
        Ok(if table == "tier" {
            "[[tier]]".into()
        } else {
            format!("[{table}]")
        })
    } else if slot.key.section == Section::Run {
        // These set how much is simulated, not what, so leaving one out misleads nobody.
        Ok(slot.name())
    } else {
        Err(not_honoured(slot.key.name, uses))
    }
}

fn not_honoured(name: &str, uses: &Uses) -> Error {
    let about_answers = service::ALL[service::CALLS.len()..]
        .iter()
        .any(|key| key.name == name);
    let instead = if about_answers {
        ", or use `retrylab task`"
    } else {
        ""
    };
    Error::new(format!(
        "`{}` cannot honour {name}; remove it{instead}",
        uses.command
    ))
}

pub(super) fn unknown_key(
    name: &str,
    items: &[String],
    known: impl Iterator<Item = String>,
) -> Error {
    Error::new(match (name, text::nearest(name, known)) {
        ("retries" | "max_retries" | "num_retries", _) => {
            let retries = items
                .first()
                .and_then(|item| units::count(item).ok())
                .unwrap_or(3);
            let attempts = retries.saturating_add(1);
            format!(
                "there is no key {name}, as attempts counts the first call too: for {retries} retries write attempts = {attempts} (--attempts {attempts})"
            )
        }
        ("max_attempts" | "tries", _) => format!("unknown key {name}; did you mean attempts?"),
        (_, Some(near)) => format!("unknown key {}; did you mean {near}?", text::excerpt(name)),
        (_, None) => format!(
            "unknown key {}; `retrylab keys` lists them",
            text::excerpt(name)
        ),
    })
}

/// The command's keys, with those of a fallback and of tiers only if the user gave any.
fn slots_in_play(uses: &Uses, given: &[Axis]) -> Vec<Slot> {
    let scopes: BTreeSet<_> = given
        .iter()
        .map(|axis| axis.slot.scope)
        .chain([Scope::Main])
        .collect();
    let mut slots = uses.slots();
    slots.retain(|slot| scopes.contains(&slot.scope));
    for &scope in scopes
        .iter()
        .filter(|scope| matches!(scope, Scope::Tier(_)))
    {
        slots.extend(policy::ALL.iter().map(|&key| Slot { scope, key }));
    }
    slots
}

/// The values of a key that the user left out. `None` for a tier's key that follows `[policy]`.
fn implied(slot: Slot, uses: &Uses, given: &[Axis]) -> Result<Option<Axis>> {
    let find = |key: &Key| {
        given
            .iter()
            .rfind(|axis| axis.slot.scope == slot.scope && axis.slot.key == key)
    };
    let presets = find(&policy::PRESET);
    // A preset leaves out what the general defaults already say, so a command's own must not fill in.
    let is_preset = presets.is_some_and(|axis| axis.values != [Value::None])
        && slot.key.section == Section::Policy;
    let default = match (
        slot.scope,
        if is_preset {
            slot.key.default
        } else {
            uses.default_of(slot.key)
        },
    ) {
        (Scope::Tier(_), _) if presets.is_none() => return Ok(None),
        (_, REQUIRED) if slot.key == &service::FAILURE_RATE => {
            match find(&service::OUTAGE_SHARE).or(find(&service::HISTORY)) {
                Some(_) => "0",
                None => bail!(
                    "{} is required: add --{} 10%, or set it under [{}] in a scenario file",
                    slot.name(),
                    slot.flag(),
                    slot.table()
                ),
            }
        }
        (_, REQUIRED) => bail!(
            "{} is required: add --{}, or set it under [{}]. {}",
            slot.name(),
            slot.flag(),
            slot.table(),
            slot.key.help()
        ),
        (_, default) => default,
    };
    let from_preset = |name: &Value| {
        let settings = preset(name)
            .into_iter()
            .flat_map(|preset| preset.policy.iter().chain(preset.bucket));
        settings
            .filter(|(key, _)| *key == slot.key.name)
            .map(|(_, value)| *value)
            .next()
    };
    Ok(Some(
        match presets
            .map(|axis| &axis.values)
            .filter(|names| names.iter().any(|name| from_preset(name).is_some()))
        {
            Some(names) => {
                let values = names
                    .iter()
                    .map(|name| slot.key.read(from_preset(name).unwrap_or(default)));
                Axis::new(slot, values.collect::<Result<_>>()?, Source::Preset)
            }
            None => Axis::new(
                slot,
                list::read(slot.key, &[default.into()])?,
                Source::Default,
            ),
        },
    ))
}

fn preset(name: &Value) -> Option<&'static Preset> {
    PRESETS
        .iter()
        .find(|preset| Some(preset.name) == name.text())
}
