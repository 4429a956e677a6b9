//! Keys of a fleet that mean nothing without another.

use super::grid::Row;
use super::key::{AnyKey, Scope};
use super::keys::fleet::*;
use super::keys::policy;
use super::value::Value;
use crate::error::Result;
use crate::model::builder::lacks;

/// Keys that do nothing unless another is set, with an example of that other.
static DEPENDENT: [(&AnyKey, &AnyKey, &str); 18] = [
    (&BUCKET_SIZE.any, &RETRY_BUDGET.any, "10%"),
    (
        &MIN_CONCURRENT_RETRIES.any,
        &CONCURRENT_RETRY_BUDGET.any,
        "20%",
    ),
    (&MAX_TOKENS.any, &TOKEN_BUCKET.any, "aws"),
    (&TOKEN_REFILL.any, &TOKEN_BUCKET.any, "aws"),
    (&TOKEN_COST.any, &TOKEN_BUCKET.any, "aws"),
    (&TIMEOUT_TOKEN_COST.any, &TOKEN_BUCKET.any, "aws"),
    (&BREAKER_WINDOW.any, &BREAKER_THRESHOLD.any, "50%"),
    (&BREAKER_MIN_CALLS.any, &BREAKER_THRESHOLD.any, "50%"),
    (&BREAKER_STOPS.any, &BREAKER_THRESHOLD.any, "50%"),
    (&BREAKER_COOLDOWN.any, &BREAKER_THRESHOLD.any, "50%"),
    (&INCIDENT_AT.any, &INCIDENT_LENGTH.any, "1m"),
    (&INCIDENT_LENGTH.any, &INCIDENT_AT.any, "1m"),
    (&INCIDENT_FAILURE_RATE.any, &INCIDENT_AT.any, "1m"),
    (&INCIDENT_WORKERS_LOST.any, &INCIDENT_AT.any, "1m"),
    (&INCIDENT_LATENCY_FACTOR.any, &INCIDENT_AT.any, "1m"),
    (&SPIKE_AT.any, &SPIKE_LENGTH.any, "10s"),
    (&SPIKE_LENGTH.any, &SPIKE_AT.any, "1m"),
    (&SPIKE_FACTOR.any, &SPIKE_AT.any, "1m"),
];

impl Row<'_> {
    /// Refuses a key that means nothing without another, if no layer that follows it has that other.
    pub(super) fn check_dependent_keys(&self) -> Result<()> {
        let tiers = (0..self.get(&TIERS) as usize).map(Scope::Tier);
        let layers: Vec<_> = tiers.chain(self.grid.system.scopes()).collect();

        for dimension in self.grid.dimensions.iter().filter(|own| own.is_given()) {
            let slot = dimension.slot;
            let Some(&(key, other, example)) = DEPENDENT.iter().find(|own| own.0 == slot.key)
            else {
                continue;
            };
            let own = self.within(slot.scope);
            let rows = layers.iter().map(|&scope| self.within(scope)).chain([own]);
            let mut followers =
                rows.filter(|row| row.dimension(key).is_some_and(|seen| seen.slot == slot));

            let is_set = !own.has_default(key) && *own.value(key) != Value::None;
            if is_set && !followers.any(|row| row.has_or_lists(other)) {
                return Err(own.blame(key, lacks(other.name, example)));
            }
        }
        Ok(())
    }

    fn has_or_lists(&self, key: &AnyKey) -> bool {
        let comes_with_a_preset =
            key.is(&TOKEN_BUCKET) && (self.bucket_rule().is_some() || self.varies(&policy::PRESET));
        *self.value(key) != Value::None || self.is_off(key) || comes_with_a_preset
    }
}
