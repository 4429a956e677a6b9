//! The tables that repeat another's keys: tiers, and a system's services and calls. What one of
//! them leaves out follows `[service]`, `[policy]` or `[fleet]`.

use super::dimension::Source;
use super::grid::Grid;
use super::key::{AnyKey, Scope};
use super::keys::{self, fleet::*};
use crate::error::Result;
use crate::model::fleet::MOST_TIERS;
use crate::text;

impl Grid {
    /// The grid with `tiers` set to the number of `[[tier]]` tables, unless the user set it.
    pub fn with_tiers_counted(&self) -> Result<Self> {
        match self.tier_tables() {
            tables if tables > 1 && !self.is_given(&TIERS) => {
                self.with(&TIERS, &tables.to_string())
            }
            _ => Ok(self.clone()),
        }
    }

    /// A flag does nothing if every layer has a value of its own.
    pub fn check_flags_reach_a_layer(&self) -> Result<()> {
        let flags = self
            .dimensions
            .iter()
            .filter(|one| one.source == Source::Flag);
        let mut keys = flags
            .filter(|one| one.slot.scope == Scope::Main)
            .map(|one| one.slot.key);
        let Some(key) = keys.find(|key| self.every_layer_sets(key)) else {
            return Ok(());
        };

        let tiers = (1..=self.tier_tables()).map(|tier| format!("tier {tier}"));
        let problem = match self.layers_with(key).last() {
            Some(&scope) if scope.is_of_a_system() => format!(
                "the flag would change nothing, as every service or call has its own; use --set, \
                 as in --set {}=…",
                super::key::Slot { scope, key }.name()
            ),
            Some(_) | None => format!(
                "the flag would change nothing, as every [[tier]] ({}) sets {} itself or through a \
                 preset; change it there, or take it out of the tiers that should follow the flag",
                text::list(tiers, "and"),
                key.name
            ),
        };
        Err(self.first().error(key, problem))
    }

    /// Whether there are layers that could follow the main table's key, and none does in any row.
    pub(super) fn every_layer_sets(&self, key: &AnyKey) -> bool {
        let layers = self.layers_with(key);
        !layers.is_empty()
            && self
                .values(&TIERS)
                .all(|tiers| tiers as usize <= self.tier_tables().max(1))
            && layers.iter().all(|&scope| self.find(scope, key).is_some())
    }

    /// Whether some service is left for a plan to size.
    pub fn leaves_workers_open(&self) -> bool {
        self.values(&WORKERS).all(|workers| workers.is_none()) && !self.every_layer_sets(&WORKERS)
    }

    pub(super) fn tier_tables(&self) -> usize {
        (0..MOST_TIERS)
            .take_while(|&tier| self.has_scope(Scope::Tier(tier)))
            .count()
    }

    fn layers_with(&self, key: &AnyKey) -> Vec<Scope> {
        let all = (0..self.tier_tables())
            .map(Scope::Tier)
            .chain(self.system.scopes());
        all.filter(|&scope| keys::of_table(scope).any(|own| own == key))
            .collect()
    }
}
