//! The kinds of value that a key can take, and reading one from text.

use super::parse;
use super::value::Value;
use crate::error::{Error, Result};
use crate::libraries::presets::PRESETS;
use crate::model::ranges;
use crate::text;
use std::ops::RangeInclusive;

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
    /// Calls in a period.
    Rate,
    Statuses,
    /// Statuses, each with its share.
    StatusMix,
    /// Shares, each with a duration.
    Percentiles,
    /// Durations, each with a count.
    Histogram,
    TimeOfDay,
    Hours,
    Shard,
    /// A file, relative to the scenario that names it.
    Path,
    /// Text that the command reads itself.
    Text,
}

pub const fn number(range: RangeInclusive<f64>) -> Kind {
    Kind::Number(*range.start(), *range.end())
}

pub const fn count(range: RangeInclusive<u64>) -> Kind {
    Kind::Count(*range.start(), *range.end())
}

pub const fn limit(range: RangeInclusive<u64>) -> Kind {
    Kind::Limit(*range.start(), *range.end())
}

impl Kind {
    pub fn is_duration(self) -> bool {
        matches!(self, Self::Duration | Self::Period | Self::Cap)
    }

    pub fn is_share(self) -> bool {
        matches!(self, Self::Share | Self::OpenShare)
    }

    /// Whether commas belong to its one value, and do not part a list.
    pub fn has_commas(self) -> bool {
        matches!(
            self,
            Self::Statuses | Self::StatusMix | Self::Percentiles | Self::Histogram | Self::Text
        )
    }

    /// The words that it takes, if it takes nothing else.
    pub fn choices(self) -> Vec<&'static str> {
        if let Self::Choice(choices) = self {
            choices.to_vec()
        } else if self == Self::Preset {
            PRESETS.iter().map(|preset| preset.name).collect()
        } else {
            Vec::new()
        }
    }

    /// Reads and checks one value. One that is neither a number nor a flag is kept as text, in one
    /// spelling, as it will stand in the results.
    pub(super) fn read(self, text: &str) -> Result<Value> {
        let word = text.trim().to_lowercase();
        let items = || Value::from(word.replace(", ", ","));
        Ok(match self {
            Self::Share => parse::share(text)?.into(),
            Self::OpenShare => ranges::open_share(parse::share(text)?)?.into(),
            Self::Duration => parse::duration(text)?.into(),
            Self::Period => ranges::period(parse::duration(text)?)?.into(),
            Self::Cap => match parse::multiple(text).transpose()? {
                Some(multiple) => format!("{}x", ranges::number(multiple, 0.0..=1e9)?).into(),
                None => parse::duration(text)?.into(),
            },
            Self::Number(least, most) => ranges::number(parse::amount(text)?, least..=most)?.into(),
            Self::Limit(..) if word == "unlimited" || word == "inf" => f64::INFINITY.into(),
            Self::Count(least, most) | Self::Limit(least, most) => {
                ranges::count(parse::count(text)?, least..=most)?.into()
            }
            Self::Flag => parse::flag(text)?.into(),
            Self::Choice(_) | Self::Preset => choose(&word, &self.choices())?.into(),
            Self::Jitter => parse::jitter_name(parse::jitter(text)?).into(),
            Self::Rate => parse::call_rate(text)?.to_string().into(),
            Self::Statuses => parse::statuses(text).map(|_| items())?,
            Self::StatusMix => parse::status_mix(text).map(|_| items())?,
            Self::Percentiles => parse::percentiles(text).map(|_| items())?,
            Self::Histogram => parse::histogram(text).map(|_| items())?,
            Self::TimeOfDay => parse::time_of_day(text).map(|_| word)?.into(),
            Self::Hours => parse::hours(text).map(|_| word)?.into(),
            Self::Shard => parse::shard(text)?.to_string().into(),
            Self::Path | Self::Text => text.into(),
        })
    }
}

fn choose(word: &str, choices: &[&'static str]) -> Result<&'static str> {
    let spelling = |name: &str| name.replace(['_', ' '], "-");
    let chosen = choices
        .iter()
        .find(|choice| spelling(choice) == spelling(word));

    chosen.copied().ok_or_else(|| {
        let guess = text::nearest(word, choices).map(|near| format!("did you mean {near}? "));
        let all = text::list(choices, "or");
        Error::new(format!("{}expected {all}", guess.unwrap_or_default()))
    })
}
