//! One key of a grid, with its values and where they came from.

use super::key::Slot;
use super::value::Value;
use crate::error::Error;
use crate::text;

pub const MOST_ROWS: usize = 1_000_000;

#[derive(Debug, Clone)]
pub struct Dimension {
    pub slot: Slot,
    pub values: Vec<Value>,
    pub source: Source,
    /// The rows from one value to the next.
    pub(super) stride: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Flag,
    /// At this file and line.
    File(String),
    /// One value for each preset, so it adds no rows.
    Preset,
    Default,
}

impl Dimension {
    pub(super) fn new(slot: Slot, values: Vec<Value>, source: Source) -> Self {
        Self {
            slot,
            values,
            source,
            stride: 1,
        }
    }

    /// Whether the user set it.
    pub fn is_given(&self) -> bool {
        match self.source {
            Source::Flag | Source::File(_) => true,
            Source::Preset | Source::Default => false,
        }
    }

    /// Whether it multiplies the rows.
    pub fn is_list(&self) -> bool {
        self.values.len() > 1 && self.source != Source::Preset
    }

    /// Which of its values the row with this index has.
    pub fn position(&self, index: usize) -> usize {
        if self.values.len() == 1 {
            0
        } else {
            index / self.stride % self.values.len()
        }
    }

    pub fn value_at(&self, index: usize) -> &Value {
        &self.values[self.position(index)]
    }

    /// Names the key, its value and where it was given, in front of what is wrong with it.
    pub(super) fn blame(&self, value: &str, error: Error) -> Error {
        let name = self.slot.name();
        let error = error
            .at(format_args!("{name} = {}", text::excerpt(value)))
            .about(&name);

        match &self.source {
            Source::File(place) => error.at(place),
            Source::Flag if name != self.slot.flag() && !self.slot.scope.is_a_layer() => {
                error.at(format_args!("--{}", self.slot.flag()))
            }
            Source::Flag | Source::Preset | Source::Default => error,
        }
    }
}
