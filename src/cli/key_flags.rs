//! A flag for each key that a command uses.

use crate::Scenario;
use crate::error::{Error, Result, bail};
use crate::scenario::key::{Kind, REQUIRED, Scope, Slot, Uses, plain_name};
use crate::scenario::{keys, units};
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgMatches, ValueHint};
use std::ffi::OsStr;

pub fn declare(uses: &Uses) -> impl Iterator<Item = Arg> {
    uses.slots().into_iter().map(|slot| {
        let arg = Arg::new(slot.name())
            .value_name(value_name(slot.key.kind))
            .help(help(slot, uses));
        let arg = match slot.key.kind {
            Kind::Path => arg.value_hint(ValueHint::FilePath),
            Kind::Choice(_) | Kind::Preset => arg.value_parser(Suggesting(slot.key.kind.choices())),
            _ => arg,
        };
        if uses.operand == Some(slot.key) {
            return arg.value_name(slot.name().to_uppercase()).required(true);
        }
        let arg = arg
            .long(slot.flag())
            .help_heading(format!("[{}]", slot.table()));
        let arg = if slot.name() == slot.flag() {
            arg
        } else {
            arg.alias(slot.name())
        };
        let arg = arg.hide_possible_values(slot.key.kind == Kind::Preset);
        match slot.key.kind {
            Kind::Flag => arg
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
            // So that `-1s` gets the key's own message.
            _ => arg.allow_hyphen_values(true),
        }
    })
}

/// The keys that were given on the command line, with their values.
pub fn given(uses: &Uses, matches: &ArgMatches) -> Vec<(String, String)> {
    uses.slots()
        .iter()
        .filter_map(|slot| {
            Some((
                slot.name(),
                matches.get_one::<String>(&slot.name())?.clone(),
            ))
        })
        .collect()
}

/// Refuses what the parser would misread: the next flag as a missing value, or a boolean's value as a scenario file.
pub fn check_values(uses: &Uses, words: &[String]) -> Result<()> {
    let slots = uses.slots();
    for (flag, next) in words.iter().zip(words.iter().skip(1)) {
        let name = flag.strip_prefix("--").map(plain_name);
        match slots
            .iter()
            .find(|slot| Some(slot.name()) == name)
            .map(|slot| slot.key.kind == Kind::Flag)
        {
            Some(true) if units::flag(next).is_ok() => bail!("write {flag}={next}, with no space"),
            Some(false) if next.starts_with("--") => bail!("{flag} needs a value"),
            _ => {}
        }
    }
    Ok(())
}

/// The library's message for a flag that it knows better than the parser does: `--retries`, or another command's key.
pub fn explain(error: &clap::Error, uses: &'static Uses, words: &[String]) -> Option<Error> {
    let unknown = error
        .get(ContextKind::InvalidArg)
        .filter(|_| error.kind() == ErrorKind::UnknownArgument)?
        .to_string();
    let name = plain_name(unknown.strip_prefix("--")?);
    let value = words
        .iter()
        .flat_map(|word| word.split('='))
        .skip_while(|word| *word != unknown)
        .nth(1);
    let is_about_attempts = name.ends_with("tries") || name == "max_attempts";
    let is_key = keys::all().any(|key| key.name == name)
        && uses.slots().iter().all(|slot| slot.name() != name);
    (is_about_attempts || is_key).then(|| {
        Scenario::new()
            .with(&name, value.unwrap_or_default())
            .grid(uses)
            .err()
    })?
}

fn help(slot: Slot, uses: &Uses) -> String {
    match (slot.scope, uses.default_of(slot.key)) {
        (Scope::Fallback, _) => format!(
            "As --{}, for the fallback",
            Slot {
                scope: Scope::Main,
                ..slot
            }
            .flag()
        ),
        _ if uses.operand == Some(slot.key) => slot.key.help().into(),
        (_, "none") => slot.key.help().into(),
        (_, REQUIRED) => format!("{} [required]", slot.key.help()),
        (_, default) => format!("{} [default: {default}]", slot.key.help()),
    }
}

pub fn value_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Share | Kind::OpenShare => "SHARE",
        Kind::Duration | Kind::Period | Kind::Cap => "DURATION",
        Kind::Number(..) => "NUMBER",
        Kind::Count(..) | Kind::Limit(..) => "COUNT",
        Kind::Flag => "BOOL",
        Kind::Choice(_) | Kind::Preset => "NAME",
        Kind::Jitter => "JITTER",
        Kind::Statuses => "STATUSES",
        Kind::TimeOfDay => "TIME",
        Kind::Hours => "HOURS",
        Kind::Shard => "I/N",
        Kind::Path => "FILE",
        Kind::Text => "TEXT",
    }
}

/// Offers words to help and completions, but takes any text: the key itself checks it, and reads lists.
#[derive(Clone)]
struct Suggesting(Vec<&'static str>);

impl TypedValueParser for Suggesting {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}
