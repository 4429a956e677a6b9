//! What a key is. Its flag, column, checks, schema and reference entry all follow from this.

use super::units;
use super::value::Value;
use crate::error::{Error, Result, bail};
use crate::libraries::presets::PRESETS;
use crate::text;

/// The default of a key that has none.
pub const REQUIRED: &str = "required";

/// The declaration of one key.
#[derive(Debug, PartialEq)]
pub struct Key {
    pub name: &'static str,
    pub section: Section,
    pub kind: Kind,
    /// As a flag would give it. With `none` the key may be unset.
    pub default: &'static str,
    /// The declaration's doc comment; see [`Key::help`].
    pub doc: &'static str,
}

/// A table of the scenario file, in the order of the columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Service,
    Policy,
    Task,
    Fleet,
    Replay,
    Export,
    Log,
    Goal,
    Run,
}

/// Whose key it is: `[fallback]` repeats the keys of `[service]`, and each `[[tier]]` those of `[policy]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Main,
    Fallback,
    /// Counted from 0, outermost first.
    Tier(usize),
}

/// A key's unit and range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// From 0 to 1.
    Share,
    /// A share strictly between 0 and 1.
    OpenShare,
    Duration,
    /// A duration above 0.
    Period,
    /// A duration, or a multiple of the base such as `100x`.
    Cap,
    Number(f64, f64),
    Count(u64, u64),
    /// A count, or `unlimited`.
    Limit(u64, u64),
    Flag,
    Choice(&'static [&'static str]),
    Preset,
    Jitter,
    Statuses,
    TimeOfDay,
    Hours,
    Shard,
    /// A file, relative to the scenario that names it.
    Path,
    /// Text that the command reads itself.
    Text,
}

/// A key in one scope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slot {
    pub scope: Scope,
    pub key: &'static Key,
}

/// What one command takes.
#[derive(Debug, Clone, Copy)]
pub struct Uses {
    pub command: &'static str,
    pub keys: &'static [&'static [&'static Key]],
    /// Defaults of the command's own.
    pub defaults: &'static [(&'static Key, &'static str)],
    pub fallback: bool,
    pub tiers: bool,
    /// The key that the command line takes without a flag, before the scenario file.
    pub operand: Option<&'static Key>,
}

/// Declares a section's keys, each as a static, and `ALL`. A doc comment is the key's help.
macro_rules! declare_keys {
    ($section:ident: $($(#[doc = $doc:literal])+ $id:ident = $name:literal, $kind:expr, $default:expr;)*) => {
        $($(#[doc = $doc])+
        pub static $id: $crate::scenario::key::Key = $crate::scenario::key::Key {
            name: $name,
            section: $crate::scenario::key::Section::$section,
            kind: $kind,
            default: $default,
            doc: concat!($($doc),+),
        };)*
        pub static ALL: &[&$crate::scenario::key::Key] = &[$(&$id),*];
    };
}
pub(crate) use declare_keys;

/// A key's or section's name however it was typed: `Base-Delay` is `base_delay`.
pub fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', ' '], "_")
}

impl Section {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Whether its keys may be lists, and are columns of the results.
    pub fn spans_grid(self) -> bool {
        self <= Self::Fleet
    }
}

impl Uses {
    /// A command that takes no key; a base for the others.
    pub const NOTHING: Self = Self {
        command: "",
        keys: &[],
        defaults: &[],
        fallback: false,
        tiers: false,
        operand: None,
    };

    /// Every key that has a flag, in the order of the columns.
    pub fn slots(&self) -> Vec<Slot> {
        let used = super::keys::all().filter(|key| self.keys.iter().any(|keys| keys.contains(key)));
        let mut slots: Vec<_> = used
            .map(|key| Slot {
                scope: Scope::Main,
                key,
            })
            .collect();
        let fallback = super::keys::service::ALL.iter().filter(|_| self.fallback);
        slots.extend(fallback.map(|&key| Slot {
            scope: Scope::Fallback,
            key,
        }));
        slots
    }

    pub fn default_of(&self, key: &Key) -> &'static str {
        self.defaults
            .iter()
            .find(|(own, _)| *own == key)
            .map_or(key.default, |(_, default)| default)
    }
}

impl Slot {
    /// `failure_rate`, `fallback_failure_rate`, `tier2_attempts`.
    pub fn name(&self) -> String {
        match self.scope {
            Scope::Main => self.key.name.into(),
            Scope::Fallback => format!("fallback_{}", self.key.name),
            Scope::Tier(tier) => format!("tier{}_{}", tier + 1, self.key.name),
        }
    }

    /// The flag, without its dashes in front.
    pub fn flag(&self) -> String {
        self.name().replace('_', "-")
    }

    pub fn column(&self) -> String {
        self.name()
            + if self.key.kind.is_duration() {
                "_s"
            } else {
                ""
            }
    }

    /// The table of the scenario file that holds it.
    pub fn table(&self) -> String {
        match self.scope {
            Scope::Main => self.key.section.name(),
            Scope::Fallback => "fallback".into(),
            Scope::Tier(_) => "tier".into(),
        }
    }
}

impl Key {
    pub fn help(&self) -> &'static str {
        self.doc.trim()
    }

    pub fn takes_list(&self) -> bool {
        self.section.spans_grid() && !matches!(self.kind, Kind::Statuses | Kind::Path | Kind::Text)
    }

    /// Whether `none` is one of its values.
    pub fn is_optional(&self) -> bool {
        matches!(self.default, "none" | "any") && self.kind != Kind::Jitter
    }

    /// Reads and checks one value.
    pub fn read(&self, text: &str) -> Result<Value> {
        if self.is_optional() && ["none", self.default].contains(&plain_name(text).as_str()) {
            return Ok(Value::None);
        }
        self.kind.read(text)
    }

    /// A value as [`Key::read`] takes it back.
    pub fn write(&self, value: &Value) -> String {
        match value {
            Value::None => "none".into(),
            Value::Number(f64::INFINITY) => "unlimited".into(),
            Value::Number(_) if self.kind.is_duration() => format!("{value}s"),
            _ => value.to_string(),
        }
    }
}

impl Kind {
    pub fn is_duration(self) -> bool {
        matches!(self, Self::Duration | Self::Period | Self::Cap)
    }

    /// The words that it takes, if it takes nothing else.
    pub fn choices(self) -> Vec<&'static str> {
        match self {
            Self::Choice(choices) => choices.to_vec(),
            Self::Preset => PRESETS.iter().map(|preset| preset.name).collect(),
            _ => Vec::new(),
        }
    }

    fn read(self, text: &str) -> Result<Value> {
        let word = text.trim().to_lowercase();
        Ok(match self {
            Self::Share => units::share(text)?.into(),
            Self::OpenShare => match units::share(text)? {
                0.0 | 1.0 => bail!("it must be above 0% and below 100%, such as 95%"),
                share => share.into(),
            },
            Self::Duration => units::duration(text)?.into(),
            Self::Period => match units::duration(text)? {
                0.0 => bail!("it must be above 0, such as 30s"),
                seconds => seconds.into(),
            },
            Self::Cap => match units::multiple(text).transpose()? {
                Some(multiple) => format!("{}x", within(multiple, 0.0, 1e9)?).into(),
                None => units::duration(text)?.into(),
            },
            Self::Number(least, most) => within(units::amount(text)?, least, most)?.into(),
            Self::Limit(..) if matches!(word.as_str(), "unlimited" | "inf") => f64::INFINITY.into(),
            Self::Count(least, most) | Self::Limit(least, most) => match units::count(text)? {
                count if (least..=most).contains(&count) => count.into(),
                _ => bail!(
                    "it must be from {} to {}",
                    text::count(least),
                    text::count(most)
                ),
            },
            Self::Flag => units::flag(text)?.into(),
            Self::Choice(_) | Self::Preset => choose(&word, &self.choices())?.into(),
            Self::Jitter => units::jitter_name(units::jitter(text)?).into(),
            Self::Statuses => units::statuses(text)
                .map(|_| word.replace(", ", ","))?
                .into(),
            Self::TimeOfDay => units::time_of_day(text).map(|_| word)?.into(),
            Self::Hours => units::hours(text).map(|_| word)?.into(),
            Self::Shard => units::shard(text)
                .map(|(index, of)| format!("{index}/{of}"))?
                .into(),
            Self::Path | Self::Text => text.into(),
        })
    }
}

fn within(value: f64, least: f64, most: f64) -> Result<f64> {
    if !(least..=most).contains(&value) {
        bail!(
            "it must be from {} to {}",
            text::number(least),
            text::number(most)
        );
    }
    Ok(value)
}

fn choose(word: &str, choices: &[&'static str]) -> Result<&'static str> {
    choices
        .iter()
        .copied()
        .find(|choice| plain_name(choice) == plain_name(word))
        .ok_or_else(|| {
            let guess = text::nearest(word, choices)
                .map(|near| format!("did you mean {near}? "))
                .unwrap_or_default();
            Error::new(format!("{guess}expected {}", text::list(choices, "or")))
        })
}
