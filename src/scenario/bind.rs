//! Checking a scenario against one command, and settling where each key's value comes from.

use super::at_its_word;
use super::dimension::{Dimension, Source};
use super::given::{Origin, Scenario, Setting};
use super::grid::Grid;
use super::key::{AnyKey, REQUIRED, Scope, Section, Slot, plain_name};
use super::keys::{self, call, fleet, limit, policy, run, service};
use super::kind::Kind;
use super::list;
use super::typed::KeyType;
use super::uses::Uses;
use super::value::Value;
use crate::error::{Error, ErrorKind, Result, bail};
use crate::libraries::presets::Preset;
use crate::{logs, text};
use std::collections::BTreeSet;
use std::sync::Arc;

/// What a command takes of a scenario.
#[derive(Default)]
struct Taken {
    given: Vec<Dimension>,
    /// The tables and keys of the file that it passes over.
    skipped: BTreeSet<String>,
}

impl Scenario {
    /// A flag beats the file, the file beats a preset, and a preset beats the default.
    pub(crate) fn grid(&self, uses: &'static Uses) -> Result<Grid> {
        let Taken { mut given, skipped } = self.taken_by(uses)?;
        let set_aside = at_its_word::set_aside(&mut given);

        let mut dimensions = Vec::new();
        for slot in slots_in_play(uses, &given) {
            match given.iter().rfind(|dimension| dimension.slot == slot) {
                Some(dimension) => dimensions.push(dimension.clone()),
                None => dimensions.extend(implied(slot, uses, &given)?),
            }
        }

        let mut grid = Grid::new(uses, dimensions)?;
        if !skipped.is_empty() {
            let skipped = text::list(&skipped, "or");
            grid.notes.push(format!(
                "`{}` does not use {skipped}: skipped.",
                uses.command
            ));
        }
        grid.notes.extend(set_aside);
        grid.notes.extend(notes_on_presets(&grid.dimensions));
        grid.files = self.files.clone();
        grid.system = self.system.clone();
        read_histories(&mut grid)?;
        Ok(grid)
    }

    fn taken_by(&self, uses: &Uses) -> Result<Taken> {
        if !self.system.is_empty() && !uses.tiers {
            let problem = format!(
                "`{}` takes one [service] and one [policy], and cannot honour [services] and \
                 [[call]]; use `retrylab capacity`",
                uses.command
            );
            return Err(Error::new(problem).of_kind(ErrorKind::Unsupported));
        }

        let slots = uses.slots();
        // `recommend` has a use for `[fleet]` only beside a rate limit, and else passes over it.
        let mut of_file = slots.clone();
        if !uses.has_a_server() && !self.has(&limit::RATE_LIMIT) {
            of_file.retain(|slot| !slot.key.is(&fleet::RATE));
        }

        let mut taken = Taken::default();
        for setting in &self.settings {
            let (slot, source) = match &setting.origin {
                Origin::Flag { name } => {
                    (self.flag_slot(name, setting, &slots, uses)?, Source::Flag)
                }
                Origin::File { slot, place } => {
                    if !(of_file.contains(slot) || slot.scope.is_a_layer() && uses.tiers) {
                        let name = skip(*slot, &of_file, uses).map_err(|error| error.at(place))?;
                        taken.skipped.insert(name);
                        continue;
                    }
                    (*slot, Source::File(place.clone()))
                }
            };
            taken.given.push(self.read(setting, slot, source)?);
        }
        Ok(taken)
    }

    fn has(&self, key: &AnyKey) -> bool {
        self.settings.iter().any(|setting| match &setting.origin {
            Origin::Flag { name } => name == key.name,
            Origin::File { slot, .. } => slot.key.is(key),
        })
    }

    fn read(&self, setting: &Setting, slot: Slot, source: Source) -> Result<Dimension> {
        let mut dimension = Dimension::new(slot, Vec::new(), source);
        dimension.values = list::read(slot.key, &setting.items)
            .map_err(|error| dimension.blame(&setting.items.join(", "), error))?;

        if slot.key.kind == Kind::Path
            && dimension.source != Source::Flag
            && let Some(path) = dimension.values[0].text()
        {
            dimension.values = vec![self.folder.join(path).display().to_string().into()];
        }
        Ok(dimension)
    }

    fn flag_slot(
        &self,
        name: &str,
        setting: &Setting,
        slots: &[Slot],
        uses: &Uses,
    ) -> Result<Slot> {
        let is_named = |slot: &Slot| plain_name(&slot.name()) == name;
        if let Some((owner, key)) = name.rsplit_once('.') {
            let of_system = self.system.scopes().flat_map(slots_of);
            return of_system.clone().find(is_named).ok_or_else(|| {
                let with_the_key = of_system.clone().filter(|slot| slot.key.name == key);
                let names: Vec<_> = with_the_key.map(|slot| slot.name()).collect();
                unknown_in_system(name, owner, &names, of_system)
            });
        }

        match slots.iter().copied().find(is_named) {
            Some(slot) => Ok(slot),
            None if call::ALL.iter().any(|key| key.name == name) => {
                bail!(
                    UnknownKey,
                    "{name} is a key of a system's [[call]]; set it there, or as FROM.TO.{name}"
                )
            }
            None if keys::named(name).next().is_some() => Err(not_honoured(name, uses)),
            None => Err(keys::unknown(
                name,
                &setting.items,
                slots.iter().map(Slot::name),
            )),
        }
    }
}

fn slots_of(scope: Scope) -> impl Iterator<Item = Slot> + Clone {
    keys::of_table(scope).map(move |key| Slot { scope, key })
}

/// `with_its_key` names the system's slots that end as this name does.
fn unknown_in_system(
    name: &str,
    owner: &str,
    with_its_key: &[String],
    all: impl Iterator<Item = Slot>,
) -> Error {
    let all: Vec<_> = all.map(|slot| slot.name()).collect();
    let likeliest = text::nearest(name, with_its_key)
        .or_else(|| with_its_key.iter().find(|known| known.contains(owner)))
        .or_else(|| text::nearest(name, &all))
        .or(with_its_key.first());

    let remedy = match likeliest {
        Some(near) => format!("did you mean {near}?"),
        None if all.is_empty() => "the scenario has no [services]".into(),
        None => "write SERVICE.KEY, or FROM.TO.KEY for a call".into(),
    };
    let problem = format!("unknown key {}; {remedy}", text::excerpt(name));
    Error::new(problem)
        .of_kind(ErrorKind::UnknownKey)
        .about(name)
}

/// What to call a part of the file that the command passes over, or why it may not.
fn skip(slot: Slot, slots: &[Slot], uses: &Uses) -> Result<String> {
    let table = slot.table();
    if slot.scope.is_a_layer() {
        // Passing over the tiers would answer for the default policy, which none of them has.
        if uses.takes(&policy::ATTEMPTS) {
            let problem = format!(
                "`{}` takes one [policy], and cannot honour [[tier]]; put one tier's keys under \
                 [policy], or use `retrylab capacity`",
                uses.command
            );
            return Err(Error::new(problem).of_kind(ErrorKind::Unsupported));
        }
        Ok("[[tier]]".into())
    } else if slot.key.is(&run::SHARD) {
        Err(not_honoured(slot.key.name, uses))
    } else if slots.iter().all(|used| used.table() != table) {
        Ok(format!("[{table}]"))
    } else if matches!(slot.key.section, Section::Run | Section::Goal) {
        // These set how much is simulated or what is wanted of it, and change no figure.
        Ok(slot.name())
    } else {
        Err(not_honoured(slot.key.name, uses))
    }
}

fn not_honoured(name: &str, uses: &Uses) -> Error {
    let problem = format!("`{}` cannot honour {name}; remove it", uses.command);
    Error::new(problem)
        .of_kind(ErrorKind::Unsupported)
        .about(name)
}

/// The command's keys, with those of a fallback and of layers only if the user gave any.
fn slots_in_play(uses: &Uses, given: &[Dimension]) -> Vec<Slot> {
    let mut scopes: BTreeSet<_> = given.iter().map(|dimension| dimension.slot.scope).collect();
    scopes.insert(Scope::Main);

    let mut slots = uses.slots();
    slots.retain(|slot| scopes.contains(&slot.scope));
    slots.extend(
        scopes
            .into_iter()
            .filter(|scope| scope.is_a_layer())
            .flat_map(slots_of),
    );
    slots
}

/// The values of a key that the user left out. `None` for a layer's key that follows the main
/// table's.
pub(super) fn implied(slot: Slot, uses: &Uses, given: &[Dimension]) -> Result<Option<Dimension>> {
    let find_in = |scope, key: &'static AnyKey| {
        let slot = Slot { scope, key };
        given
            .iter()
            .rfind(|dimension| dimension.slot == slot && dimension.is_given())
    };
    let find = |key| find_in(slot.scope, key);
    let is_left_to_it = find_in(Scope::Main, slot.key).is_none() || !slot.scope.is_a_layer();

    let is_another_incident = slot.key.is(&fleet::INCIDENT_FAILURE_RATE)
        && find(&fleet::INCIDENT_WORKERS_LOST)
            .or(find(&fleet::INCIDENT_LATENCY_FACTOR))
            .is_some();
    if is_another_incident && is_left_to_it {
        return Ok(Some(Dimension::new(
            slot,
            vec![slot.key.read("0")?],
            Source::Default,
        )));
    }

    // A layer's preset settles its whole policy, and its bucket unless `[fleet]` has one.
    let named_presets = find(&policy::PRESET);
    let is_up_to_a_preset =
        slot.key.section == Section::Policy || fleet::BUCKET.contains(&slot.key) && is_left_to_it;
    if slot.scope.is_a_layer() && !(named_presets.is_some() && is_up_to_a_preset) {
        return Ok(None);
    }
    let presets: Vec<_> = named_presets
        .iter()
        .flat_map(|one| &one.values)
        .map(preset)
        .collect();

    // A preset leaves out what the general defaults already say, so a command's own must not fill
    // in.
    let follows_preset = slot.key.section == Section::Policy && presets.iter().any(Option::is_some);
    let mut default = if follows_preset {
        slot.key.default
    } else {
        uses.default_of(slot.key)
    };
    if default == REQUIRED {
        let has_other_failures = find(&service::OUTAGE_SHARE)
            .or(find(&service::OUTAGE_EVERY))
            .or(find(&service::HISTORY))
            .or(find(&limit::RATE_LIMIT))
            .is_some();
        if !(slot.key.is(&service::FAILURE_RATE) && has_other_failures) {
            return Err(missing(slot));
        }
        default = "0";
    }

    let settings = presets
        .iter()
        .map(|preset| (*preset)?.setting(slot.key.name));
    Ok(Some(if settings.clone().any(|setting| setting.is_some()) {
        let values = settings.map(|setting| slot.key.read(setting.unwrap_or(default)));
        Dimension::new(slot, values.collect::<Result<_>>()?, Source::Preset)
    } else {
        Dimension::new(
            slot,
            list::read(slot.key, &[default.into()])?,
            Source::Default,
        )
    }))
}

fn missing(slot: Slot) -> Error {
    let name = slot.name();
    let flag = slot.flag();
    let table = slot.table();
    let remedy = if slot.key.is(&service::FAILURE_RATE) {
        format!("add --{flag} 10%, or set it under [{table}] in a scenario file")
    } else {
        format!(
            "add --{flag}, or set it under [{table}]. {}",
            slot.key.help()
        )
    };
    Error::new(format!("{name} is required: {remedy}"))
        .of_kind(ErrorKind::MissingKey)
        .about(name)
}

fn preset(name: &Value) -> Option<&'static Preset> {
    KeyType::from_value(name)
}

fn notes_on_presets(dimensions: &[Dimension]) -> Vec<String> {
    let named = dimensions
        .iter()
        .filter(|dimension| dimension.slot.key.is(&policy::PRESET));
    let presets = named
        .flat_map(|dimension| &dimension.values)
        .filter_map(preset);
    presets
        .filter(|preset| !preset.note.is_empty())
        .map(|preset| format!("{}: {}", preset.name, preset.note))
        .collect()
}

fn read_histories(grid: &mut Grid) -> Result<()> {
    for dimension in &grid.dimensions {
        if dimension.slot.key.is(&service::HISTORY)
            && let Some(path) = dimension.values[0].text()
        {
            let history = grid.files.open(path.as_ref()).and_then(logs::history);
            let history = history.map_err(|error| dimension.blame(path, error))?;
            grid.histories
                .push((dimension.slot.scope, Arc::new(history)));
        }
    }
    Ok(())
}
