//! The value of a key, or of a cell in a table.

use crate::model::units::{Seconds, Share};
use serde::{Serialize, Serializer};
use std::fmt;
use std::sync::Arc;

/// The value of a key, or of a cell in a table.
#[derive(Debug, Clone, PartialEq, Default)]
pub enum Value {
    /// Not set, or does not apply.
    #[default]
    None,
    /// Yes or no.
    Flag(bool),
    /// A whole number.
    Count(u64),
    /// Seconds, a share from 0 to 1, or a plain number. Infinite if it has no bound.
    Number(f64),
    /// A word or a name. The second indirection keeps a cell at 16 bytes.
    Text(Arc<String>),
}

impl Value {
    /// The value of a number or a count.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Count(count) => Some(count as f64),
            Self::None | Self::Flag(_) | Self::Text(_) => None,
        }
    }

    /// The value of a count; `None` if it is unlimited or not a count.
    pub fn count(&self) -> Option<u64> {
        match *self {
            Self::Count(count) => Some(count),
            Self::None | Self::Flag(_) | Self::Number(_) | Self::Text(_) => None,
        }
    }

    /// The value of a flag.
    pub fn flag(&self) -> Option<bool> {
        match *self {
            Self::Flag(flag) => Some(flag),
            Self::None | Self::Count(_) | Self::Number(_) | Self::Text(_) => None,
        }
    }

    /// The value of a text.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::None | Self::Flag(_) | Self::Count(_) | Self::Number(_) => None,
        }
    }
}

/// At full precision, as in a CSV cell.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => Ok(()),
            Self::Flag(flag) => flag.fmt(f),
            Self::Count(count) => count.fmt(f),
            Self::Number(number) if *number == 0.0 || (1e-5..1e16).contains(&number.abs()) => {
                number.fmt(f)
            }
            Self::Number(number) => write!(f, "{number:e}"),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => serializer.serialize_none(),
            Self::Flag(flag) => flag.serialize(serializer),
            Self::Count(count) => count.serialize(serializer),
            Self::Number(number) => number.serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
        }
    }
}

macro_rules! value_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    bool => Self::Flag,
    f64 => Self::Number,
    Seconds => |seconds: Seconds| Self::Number(seconds.0),
    Share => |share: Share| Self::Number(share.0),
    u64 => Self::Count,
    u32 => |count| Self::Count(u64::from(count)),
    usize => |count| Self::Count(count as u64),
    String => |text| Self::Text(Arc::new(text)),
    &str => |text: &str| Self::from(text.to_owned()),
}

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::None, Into::into)
    }
}
