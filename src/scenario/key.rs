//! What a key is. Its flag, column, checks, schema and reference entry all follow from this.

use super::kind::Kind;
use super::value::Value;
use crate::error::Result;
use std::marker::PhantomData;
use std::ops::Deref;
use strum::{Display, EnumIter};

/// The default of a key that has none.
pub const REQUIRED: &str = "required";

/// A key whose values are of type `T`.
#[derive(Debug)]
pub struct Key<T> {
    pub any: AnyKey,
    pub value_type: PhantomData<fn() -> T>,
}

/// A key apart from its type, for code that treats all keys alike.
#[derive(Debug)]
pub struct AnyKey {
    pub name: &'static str,
    pub section: Section,
    pub kind: Kind,
    /// As a flag would give it. With `none` the key may be unset.
    pub default: &'static str,
    /// The declaration's doc comment; see [`AnyKey::help`].
    pub doc: &'static str,
}

/// A table of the scenario file, in the order of the columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum Section {
    Service,
    Policy,
    Task,
    Batch,
    Fleet,
    Call,
    Replay,
    Export,
    Log,
    Evidence,
    Goal,
    Run,
}

/// Whose key it is: `[fallback]` repeats the keys of `[service]`, and each `[[tier]]` those of
/// `[policy]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Main,
    Fallback,
    /// Counted from 0, outermost first.
    Tier(usize),
    /// Of a system: its place among the services or the calls, and its name.
    Service(usize, &'static str),
    Call(usize, &'static str),
}

/// A key in one scope.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Slot {
    pub scope: Scope,
    pub key: &'static AnyKey,
}

/// Declares a section's keys, each as a static, and `ALL`. A doc comment is the key's help. After
/// the name comes the default, and then the [`Kind`] if it is narrower than that of the type.
macro_rules! declare_keys {
    ($section:ident: $(
        $(#[doc = $doc:literal])+
        $id:ident: $type:ty = $name:literal, $default:expr $(, $kind:expr)?;
    )*) => {
        $($(#[doc = $doc])+
        pub static $id: $crate::scenario::key::Key<$type> = $crate::scenario::key::Key {
            any: $crate::scenario::key::AnyKey {
                name: $name,
                section: $crate::scenario::key::Section::$section,
                kind: [$($kind,)? <$type as $crate::scenario::typed::KeyType>::KIND][0],
                default: $default,
                doc: concat!($($doc),+),
            },
            value_type: std::marker::PhantomData,
        };)*
        pub static ALL: &[&$crate::scenario::key::AnyKey] = &[$(&$id.any),*];

        #[test]
        fn every_default_reads_as_its_type() {
            use $crate::scenario::{key::REQUIRED, typed::KeyType};
            $(if $id.default != REQUIRED {
                let value = $id.read($id.default).unwrap();
                // A text key's type borrows for as long as the key lives.
                let value = Box::leak(Box::new(value));
                assert!(<$type>::from_value(value).is_some(), "{}", $name);
                assert_eq!($id.read(&$id.write(value)), Ok(value.clone()), "{}", $name);
            })*
        }
    };
}
pub(crate) use declare_keys;

/// A list of keys of any types.
macro_rules! any_keys {
    ($($key:expr),* $(,)?) => { &[$(&$key.any),*] };
}
pub(crate) use any_keys;

/// A key's or section's name however it was typed: `Base-Delay` is `base_delay`.
pub fn plain_name(name: &str) -> String {
    name.trim().to_lowercase().replace(['-', ' '], "_")
}

impl<T> Deref for Key<T> {
    type Target = AnyKey;

    fn deref(&self) -> &AnyKey {
        &self.any
    }
}

impl PartialEq for AnyKey {
    fn eq(&self, other: &Self) -> bool {
        self.address() == other.address()
    }
}

impl Section {
    /// Whether its keys may be lists, and are columns of the results.
    pub fn spans_grid(self) -> bool {
        self <= Self::Call
    }
}

impl Scope {
    /// Whether what it leaves out follows the main tables.
    pub fn is_a_layer(self) -> bool {
        self > Self::Fallback
    }

    pub fn is_of_a_system(self) -> bool {
        matches!(self, Self::Service(..) | Self::Call(..))
    }
}

impl Slot {
    pub fn main(key: &'static AnyKey) -> Self {
        Self {
            scope: Scope::Main,
            key,
        }
    }

    /// `failure_rate`, `fallback_failure_rate`, `tier2_attempts`, `checkout.workers`.
    pub fn name(&self) -> String {
        match self.scope {
            Scope::Main => self.key.name.into(),
            Scope::Fallback => format!("fallback_{}", self.key.name),
            Scope::Tier(tier) => format!("tier{}_{}", tier + 1, self.key.name),
            Scope::Service(_, name) | Scope::Call(_, name) => format!("{name}.{}", self.key.name),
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
            Scope::Main => self.key.section.to_string(),
            Scope::Fallback => "fallback".into(),
            Scope::Tier(_) => "tier".into(),
            Scope::Service(..) => "services".into(),
            Scope::Call(..) => "call".into(),
        }
    }
}

impl AnyKey {
    /// Every key is a static, so this tells it from the others.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    /// As `==`, but it also takes a key that has a type.
    pub fn is(&self, other: &Self) -> bool {
        self == other
    }

    pub fn help(&self) -> &'static str {
        self.doc.trim()
    }

    pub fn takes_list(&self) -> bool {
        self.section.spans_grid() && !self.kind.has_commas() && self.kind != Kind::Path
    }

    /// Whether `none` leaves it unset. For jitter that is a value like any other.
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

    /// A value as [`AnyKey::read`] takes it back.
    pub fn write(&self, value: &Value) -> String {
        match value {
            Value::None => "none".into(),
            Value::Number(f64::INFINITY) => "unlimited".into(),
            Value::Number(_) if self.kind.is_duration() => format!("{value}s"),
            Value::Number(_) | Value::Flag(_) | Value::Count(_) | Value::Text(_) => {
                value.to_string()
            }
        }
    }
}
