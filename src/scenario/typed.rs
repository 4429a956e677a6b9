//! From a value that its key has checked, to the key's own type.

use super::kind::Kind;
use super::parse::{self, Shard};
use super::value::Value;
use crate::libraries::presets::{PRESETS, Preset};
use crate::logs::fit::{Flaw, Half};
use crate::logs::{DateOrder, DecimalMark};
use crate::model::backoff::{CapOrder, GrowthKind, Jitter};
use crate::model::builder::Cap;
use crate::model::deadline::DeadlineRule;
use crate::model::defences::{BreakerStops, BucketRule};
use crate::model::fleet::QueueOrder;
use crate::model::hints::{HintRule, LongHint};
use crate::model::latency::Percentile;
use crate::model::rate_limit::{CallRate, LimitRule};
use crate::model::status::{StatusMix, Statuses};
use crate::model::units::{Seconds, Share};
use std::ops::Range;
use strum::VariantNames;

/// A type that a key can have.
pub trait KeyType<'v>: Sized {
    /// How its text is read, unless the key's declaration narrows that.
    const KIND: Kind;

    /// `None` if the value is of another kind.
    fn from_value(value: &'v Value) -> Option<Self>;
}

/// For a key that may be `none`, or `unlimited`.
impl<'v, T: KeyType<'v>> KeyType<'v> for Option<T> {
    const KIND: Kind = T::KIND;

    fn from_value(value: &'v Value) -> Option<Self> {
        if matches!(value, Value::None | Value::Number(f64::INFINITY)) {
            return Some(None);
        }
        T::from_value(value).map(Some)
    }
}

macro_rules! key_types {
    ($v:lifetime: $($type:ty: $kind:expr, |$value:ident| $read:expr;)*) => {$(
        impl<$v> KeyType<$v> for $type {
            const KIND: Kind = $kind;

            fn from_value($value: &$v Value) -> Option<Self> {
                $read
            }
        }
    )*};
}

key_types! { 'v:
    Share: Kind::Share, |value| value.number().map(Share);
    Seconds: Kind::Duration, |value| value.number().map(Seconds);
    f64: Kind::Number(0.0, 1e12), |value| value.number();
    u64: Kind::Count(0, u64::MAX), |value| value.count();
    u32: Kind::Count(0, u32::MAX as u64), |value| value.count()?.try_into().ok();
    bool: Kind::Flag, |value| value.flag();
    &'v str: Kind::Text, |value| value.text();
    Jitter: Kind::Jitter, |value| parse::jitter(value.text()?).ok();
    CallRate: Kind::Rate, |value| parse::call_rate(value.text()?).ok();
    Statuses: Kind::Statuses, |value| parse::statuses(value.text()?).ok();
    StatusMix: Kind::StatusMix, |value| parse::status_mix(value.text()?).ok();
    Vec<Percentile>: Kind::Percentiles, |value| parse::percentiles(value.text()?).ok();
    Vec<(Seconds, u64)>: Kind::Histogram, |value| parse::histogram(value.text()?).ok();
    Range<Seconds>: Kind::Hours, |value| parse::hours(value.text()?).ok();
    parse::TimeOfDay: Kind::TimeOfDay, |value| parse::time_of_day(value.text()?).ok();
    Shard: Kind::Shard, |value| parse::shard(value.text()?).ok();
    &'static Preset: Kind::Preset, |value| {
        PRESETS.iter().find(|one| Some(one.name) == value.text())
    };
    Cap: Kind::Cap, |value| match value.text() {
        Some(text) => parse::multiple(text)?.ok().map(Cap::TimesBase),
        None => value.number().map(Seconds).map(Cap::Fixed),
    };
}

/// An enum's variants are its key's choices, so each is spelt once.
macro_rules! choices {
    ($($type:ty),*) => {
        key_types! { 'v: $(
            $type: Kind::Choice(<$type>::VARIANTS), |value| value.text()?.parse().ok();
        )* }
    };
}

choices!(
    BreakerStops,
    BucketRule,
    CapOrder,
    DeadlineRule,
    Flaw,
    GrowthKind,
    Half,
    HintRule,
    LimitRule,
    LongHint,
    QueueOrder
);

/// A choice that may be left to the program: `None` for `auto`.
#[derive(Debug, Clone, Copy)]
pub struct Auto<T>(pub Option<T>);

const AUTO: &str = "auto";

/// `N` is one more than the number of choices.
const fn after_auto<const N: usize>(choices: &[&'static str]) -> [&'static str; N] {
    let mut all = [AUTO; N];
    all.split_at_mut(1).1.copy_from_slice(choices);
    all
}

macro_rules! choices_or_auto {
    ($($type:ty),*) => {
        key_types! { 'v: $(
            Auto<$type>:
                Kind::Choice(&after_auto::<{ <$type>::VARIANTS.len() + 1 }>(<$type>::VARIANTS)),
                |value| Some(Auto(value.text()?.parse().ok()));
        )* }
    };
}

choices_or_auto!(DateOrder, DecimalMark);
