//! What the user says about a file.

use super::cells::clock::DateOrder;
use crate::error::{Error, ErrorKind};
use std::fmt::Display;

/// What the user says about a file. Whatever is left out is worked out from the file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    pub time: ColumnChoice<'a>,
    pub end: ColumnChoice<'a>,
    pub status: ColumnChoice<'a>,
    pub latency: ColumnChoice<'a>,
    pub attempt: ColumnChoice<'a>,
    pub retry_after: ColumnChoice<'a>,
    pub time_unit: Option<&'a str>,
    pub latency_unit: Option<&'a str>,
    pub date_order: Option<DateOrder>,
    pub decimal_mark: Option<DecimalMark>,
    pub group_by: Option<&'a str>,
    pub only: Option<&'a str>,
    pub exclude: Option<&'a str>,
    /// Whether the command has `fit`'s flags, so that a message may suggest them.
    pub has_flags: bool,
}

/// Which column plays a part.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum ColumnChoice<'a> {
    #[default]
    Usual,
    None,
    Named(&'a str),
}

impl Options<'_> {
    /// A fault of the file, whose remedy is a flag where there are flags, and else an edit.
    pub(super) fn refuse(&self, problem: impl Display, flag: &str, edit: &str) -> Error {
        let remedy = if self.has_flags { flag } else { edit };
        Error::new(format!("{problem}; {remedy}")).of_kind(ErrorKind::InvalidFile)
    }

    /// The columns that the user named.
    pub(super) fn named_columns(&self) -> Vec<&str> {
        let choices = [
            self.time,
            self.end,
            self.status,
            self.latency,
            self.attempt,
            self.retry_after,
        ];
        choices.into_iter().filter_map(ColumnChoice::name).collect()
    }
}

impl<'a> ColumnChoice<'a> {
    pub(super) fn name(self) -> Option<&'a str> {
        match self {
            Self::Named(name) => Some(name),
            Self::Usual | Self::None => None,
        }
    }
}

/// An option that was given, and that cannot matter for the file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct UnusedOption {
    pub key: &'static str,
    pub reason: &'static str,
}

impl UnusedOption {
    /// A key that is only for request logs.
    pub fn with_incidents(key: &'static str) -> Self {
        Self {
            key,
            reason: "this is an incident list, not a request log",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Point => b'.',
            Self::Comma => b',',
        }
    }
}
