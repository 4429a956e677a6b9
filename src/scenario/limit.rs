//! From a row's values to a rate limit, and to the load on it.

use super::grid::Row;
use super::key::Scope;
use super::keys::fleet::RATE;
use super::keys::limit::*;
use crate::error::Result;
use crate::model::builder::lacks;
use crate::model::rate_limit::{LimitRule, Load, RateLimit};

impl Row<'_> {
    pub(super) fn rate_limit(&self) -> Result<Option<RateLimit>> {
        let Some(rate) = self.get(&RATE_LIMIT) else {
            let others = [&RATE_BURST.any, &RATE_LIMIT_RULE.any];
            return match others.into_iter().find(|key| !self.has_default(key)) {
                Some(key) if !self.is_off(&RATE_LIMIT) => {
                    Err(self.blame(key, lacks(RATE_LIMIT.name, "20/s")))
                }
                Some(_) | None => Ok(None),
            };
        };

        let rule = self.get(&RATE_LIMIT_RULE);
        let burst = match rule {
            LimitRule::Bucket => self.get(&RATE_BURST).unwrap_or(rate.calls.max(1.0)),
            LimitRule::Window if rate.calls.fract() == 0.0 => rate.calls,
            LimitRule::Window => {
                let problem =
                    "a window admits a whole number of calls; write it as in 15/m or 1/2s";
                return Err(self.error(&RATE_LIMIT, problem));
            }
        };
        Ok(Some(RateLimit { rate, rule, burst }))
    }

    /// For a command that follows one request at a time. The others simulate the load themselves.
    pub(super) fn load(&self) -> Result<Option<Load>> {
        if self.scope != Scope::Main || self.grid.uses.has_a_server() {
            return Ok(None);
        }
        let Some(limit) = self.rate_limit()? else {
            return Ok(None);
        };

        let lack = || lacks("rate, the new requests a second,", "15");
        let rate = self
            .get(&RATE)
            .ok_or_else(|| self.blame(&RATE_LIMIT, lack()))?;
        Ok(Some(Load { limit, rate }))
    }
}
