//! A policy of the search, in words.

use super::space::{Candidate, Space, attempts_allowed, is_choice};
use crate::model::units::Seconds;
use crate::scenario::dimension::Dimension;
use crate::scenario::key::{AnyKey, any_keys};
use crate::scenario::keys::policy::{ATTEMPTS, BASE_DELAY, JITTER, JITTER_ADD, MAX_DELAY, TIMEOUT};
use crate::scenario::value::Value;
use crate::text;

impl Space {
    /// `6 attempts, base delay 1s, max delay 60s, jitter full`.
    pub fn name(&self, candidate: Candidate) -> String {
        let attempts = text::attempts(attempts_allowed(self.row(candidate)));
        match self.name_of_shape(candidate) {
            shape if shape.is_empty() => attempts,
            shape => format!("{attempts}, {shape}"),
        }
    }

    /// The same without the attempts.
    pub fn name_of_shape(&self, candidate: Candidate) -> String {
        static ABOUT_WAITS: &[&AnyKey] = any_keys![BASE_DELAY, MAX_DELAY, JITTER, JITTER_ADD];

        let keys = self.row(candidate);
        let ever_waits = attempts_allowed(keys) != Some(1);
        let is_telling = |dimension: &&Dimension| {
            let key = dimension.slot.key;
            let is_searched = dimension.is_list() && is_choice(dimension) && !key.is(&ATTEMPTS);
            if ABOUT_WAITS.contains(&key) {
                ever_waits && (is_searched || key.is(&BASE_DELAY) || !keys.has_default(key))
            } else if key.is(&TIMEOUT) && self.is_left_out(key) {
                keys.get(&TIMEOUT).is_some()
            } else {
                is_searched
            }
        };

        let telling = self
            .grid
            .dimensions
            .iter()
            .filter(is_telling)
            .map(|one| one.slot.key);
        let parts = telling.map(|key| {
            format!(
                "{} {}",
                key.name.replace('_', " "),
                written(key, keys.value(key))
            )
        });
        parts.collect::<Vec<_>>().join(", ")
    }
}

/// As a flag would take it, and with long delays in minutes or hours.
fn written(key: &AnyKey, value: &Value) -> String {
    let is_delay = key.is(&BASE_DELAY) || key.is(&MAX_DELAY);
    match value.number() {
        Some(seconds @ 600.0..172_800.0) if is_delay && seconds % 60.0 == 0.0 => {
            Seconds(seconds).to_string()
        }
        _ => key.write(value),
    }
}
