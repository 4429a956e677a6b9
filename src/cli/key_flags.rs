//! A flag for each key that a command uses.

use crate::error::{Error, Result, bail};
use crate::scenario::key::{REQUIRED, Scope, Slot, plain_name};
use crate::scenario::kind::Kind;
use crate::scenario::uses::Uses;
use crate::scenario::{keys, parse};
use crate::{Command, Scenario};
use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, ValueHint};
use std::ffi::OsStr;

const SET: &str = "set";

pub fn declare(uses: &Uses) -> impl Iterator<Item = Arg> {
    let set = Arg::new(SET)
        .long(SET)
        .value_name("NAME.KEY=VALUES")
        .action(ArgAction::Append)
        .value_parser(name_and_values)
        .help("A key of a system's service or call: checkout.workers=32,64 or checkout.payment.attempts=1..3");
    let keys = uses.slots().into_iter().map(|slot| argument(slot, uses));
    uses.tiers.then_some(set).into_iter().chain(keys)
}

fn name_and_values(text: &str) -> Result<(String, String), &'static str> {
    let (name, values) = text
        .split_once('=')
        .ok_or("write it as in checkout.workers=32")?;
    Ok((name.into(), values.into()))
}

fn argument(slot: Slot, uses: &Uses) -> Arg {
    let kind = slot.key.kind;
    let mut arg = Arg::new(slot.name())
        .value_name(value_name(kind))
        .help(help(slot, uses));
    if kind == Kind::Path {
        arg = arg.value_hint(ValueHint::FilePath);
    }
    if !kind.choices().is_empty() {
        arg = arg.value_parser(Suggesting(kind.choices()));
    }
    if uses.operand == Some(slot.key) {
        return arg.value_name(slot.name().to_uppercase()).required(true);
    }

    arg = arg
        .long(slot.flag())
        .help_heading(format!("[{}]", slot.table()))
        .hide_possible_values(kind == Kind::Preset);
    if slot.name() != slot.flag() {
        arg = arg.alias(slot.name());
    }

    if kind == Kind::Flag {
        arg.num_args(0..=1)
            .require_equals(true)
            .default_missing_value("true")
    } else {
        // So that `-1s` gets the key's own message.
        arg.allow_hyphen_values(true)
    }
}

/// The keys that were given on the command line, with their values.
pub fn given(uses: &Uses, matches: &ArgMatches) -> Vec<(String, String)> {
    let with_value = |name: String| {
        let value = matches.get_one::<String>(&name)?.clone();
        Some((name, value))
    };
    let set = matches
        .try_get_many(SET)
        .ok()
        .flatten()
        .into_iter()
        .flatten();
    uses.slots()
        .iter()
        .map(Slot::name)
        .filter_map(with_value)
        .chain(set.cloned())
        .collect()
}

/// Refuses what the parser would misread: the next flag as a missing value, or a boolean's value as
/// a scenario file.
pub fn check_values(uses: &Uses, words: &[String]) -> Result<()> {
    let slots = uses.slots();
    for (flag, next) in words.iter().zip(words.iter().skip(1)) {
        let name = flag.strip_prefix("--").map(plain_name);
        let Some(slot) = slots.iter().find(|slot| Some(slot.name()) == name) else {
            continue;
        };

        let is_boolean = slot.key.kind == Kind::Flag;
        if is_boolean && parse::flag(next).is_ok() {
            bail!("write {flag}={next}, with no space");
        }
        if !is_boolean && next.starts_with("--") {
            bail!("{flag} needs a value");
        }
    }
    Ok(())
}

/// The library's message for a flag that it knows better than the parser does: `--retries`, or
/// another command's key.
pub fn explain(error: &clap::Error, command: Command, words: &[String]) -> Option<Error> {
    if error.kind() != ErrorKind::UnknownArgument {
        return None;
    }
    let unknown = error.get(ContextKind::InvalidArg)?.to_string();
    let name = plain_name(unknown.strip_prefix("--")?);

    let is_about_attempts = name.ends_with("tries") || name == "max_attempts";
    let is_taken = command
        .study()
        .uses
        .slots()
        .iter()
        .any(|slot| slot.name() == name);
    let is_anothers = keys::named(&name).next().is_some() && !is_taken;
    if !is_about_attempts && !is_anothers {
        return None;
    }

    let parts = words.iter().flat_map(|word| word.split('='));
    let value = parts
        .skip_while(|word| *word != unknown)
        .nth(1)
        .unwrap_or_default();
    command.grid(&Scenario::new().with(&name, value)).err()
}

fn help(slot: Slot, uses: &Uses) -> String {
    if slot.scope == Scope::Fallback {
        return format!("As --{}, for the fallback", Slot::main(slot.key).flag());
    }

    let help = slot.key.help();
    match uses.default_of(slot.key) {
        _ if uses.operand == Some(slot.key) => help.into(),
        "none" => help.into(),
        REQUIRED => format!("{help} [required]"),
        default => format!("{help} [default: {default}]"),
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
        Kind::Rate => "RATE",
        Kind::Statuses => "STATUSES",
        Kind::StatusMix => "MIX",
        Kind::Percentiles | Kind::Histogram => "PAIRS",
        Kind::TimeOfDay => "TIME",
        Kind::Hours => "HOURS",
        Kind::Shard => "I/N",
        Kind::Path => "FILE",
        Kind::Text => "TEXT",
    }
}

/// Offers words to help and completions, but takes any text: the key itself checks it, and reads
/// lists.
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
