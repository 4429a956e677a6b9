//! From a row's values to a fleet, with the checks that involve more than one key.

use super::dimension::Source;
use super::grid::{Grid, Row};
use super::key::{AnyKey, Key, Scope, any_keys};
use super::keys::fleet::*;
use super::keys::{batch, policy, service};
use super::typed::KeyType;
use super::value::Value;
use crate::error::Result;
use crate::model::builder::lacks;
use crate::model::fleet::{
    BatchJob, Breaker, BreakerStops, Bucket, Budget, Contention, Defences, Fleet, Incident,
    MOST_TIERS, Server, Span, Spike, Tier,
};
use crate::model::units::{Seconds, Share};
use crate::text;

/// Keys that do nothing unless another is set, with an example of that other.
static DEPENDENT: [(&AnyKey, &AnyKey, &str); 10] = [
    (&BUCKET_SIZE.any, &RETRY_BUDGET.any, "10%"),
    (&BREAKER_WINDOW.any, &BREAKER_THRESHOLD.any, "50%"),
    (&BREAKER_STOPS.any, &BREAKER_THRESHOLD.any, "50%"),
    (&BREAKER_COOLDOWN.any, &BREAKER_THRESHOLD.any, "50%"),
    (&INCIDENT_AT.any, &INCIDENT_LENGTH.any, "1m"),
    (&INCIDENT_LENGTH.any, &INCIDENT_AT.any, "1m"),
    (&INCIDENT_FAILURE_RATE.any, &INCIDENT_AT.any, "1m"),
    (&SPIKE_AT.any, &SPIKE_LENGTH.any, "10s"),
    (&SPIKE_LENGTH.any, &SPIKE_AT.any, "1m"),
    (&SPIKE_FACTOR.any, &SPIKE_AT.any, "1m"),
];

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

    /// A flag sets `[policy]`, which does nothing if every tier has a value of its own.
    pub fn check_flags_reach_a_tier(&self) -> Result<()> {
        let is_flag = |key| {
            self.dimension(key)
                .is_some_and(|one| one.source == Source::Flag)
        };
        let Some(key) = policy::ALL
            .iter()
            .find(|key| is_flag(key) && self.every_tier_sets(key))
        else {
            return Ok(());
        };

        let tiers = (1..=self.tier_tables()).map(|tier| format!("tier {tier}"));
        let problem = format!(
            "the flag would change nothing, as every [[tier]] ({}) sets {} itself or through a \
             preset; change it there, or take it out of the tiers that should follow the flag",
            text::list(tiers, "and"),
            key.name
        );
        Err(self.first().error(key, problem))
    }

    /// Whether no tier, in any row, takes the key from `[policy]`.
    pub(super) fn every_tier_sets(&self, key: &AnyKey) -> bool {
        let tables = self.tier_tables();
        tables > 0
            && self.values(&TIERS).all(|tiers| tiers as usize <= tables)
            && (0..tables).all(|tier| self.find(Scope::Tier(tier), key).is_some())
    }

    fn tier_tables(&self) -> usize {
        (0..MOST_TIERS)
            .take_while(|&tier| self.has_scope(Scope::Tier(tier)))
            .count()
    }
}

impl Row<'_> {
    pub fn fleet(&self) -> Result<Fleet> {
        if self.grid.uses.takes(&DURATION) && self.get(&RATE).is_none() {
            return Err(self.error(&RATE, "give the new requests a second, such as 20"));
        }
        for (key, other, example) in DEPENDENT {
            if !self.has_default(key) {
                self.needs(key, other, example)?;
            }
        }

        let tiers = self.tiers()?;
        let incident = self
            .span(&INCIDENT_AT, &INCIDENT_LENGTH)?
            .map(|span| Incident {
                span,
                failure_rate: self.get(&INCIDENT_FAILURE_RATE),
            });
        let spike = self.span(&SPIKE_AT, &SPIKE_LENGTH)?.map(|span| Spike {
            span,
            factor: self.get(&SPIKE_FACTOR),
        });

        Ok(Fleet {
            rate: self.get(&RATE).unwrap_or_default(),
            duration: self.get(&DURATION),
            clients: self.get(&CLIENTS),
            network_delay: self.get(&NETWORK_DELAY),
            service: self.service_for(&tiers[tiers.len() - 1].policy)?,
            rate_limit: self.rate_limit()?,
            tiers,
            server: self.server()?,
            incident,
            spike,
        })
    }

    /// The fleet's requests are the job's, so it has no rate and no duration.
    pub fn batch(&self) -> Result<(Fleet, BatchJob)> {
        let mut fleet = self.fleet()?;
        fleet.rate = 0.0;
        fleet.duration = Seconds::ZERO;
        // A batch does not count duplicates, so no random numbers go to them.
        fleet.service.lost_reply_share = Share::NONE;
        let job = BatchJob {
            requests: self.get(&batch::REQUESTS),
            concurrency: self.get(&batch::CONCURRENCY),
            cost_per_call: self.get(&batch::COST_PER_CALL),
        };
        Ok((fleet, job))
    }

    pub fn contention(&self) -> Result<Contention> {
        Ok(Contention {
            clients: self.get(&CLIENTS),
            policy: self.policy()?,
            message_delay: self.get(&MESSAGE_DELAY),
            message_delay_sd: self.get(&MESSAGE_DELAY_SD),
        })
    }

    /// Layers beyond the `[[tier]]` tables follow `[policy]`.
    fn tiers(&self) -> Result<Vec<Tier>> {
        let count = self.get(&TIERS) as usize;
        let tables = self.grid.tier_tables();
        if count < tables {
            let problem =
                format!("there are {tables} [[tier]] tables; leave tiers out, or raise it");
            return Err(self.error(&TIERS, problem));
        }

        let tier = |index| {
            let row = self.scoped(Scope::Tier(index)).unwrap_or(*self);
            Ok(Tier {
                policy: row.policy()?,
                defences: row.defences(),
            })
        };
        let tiers: Vec<Tier> = (0..count).map(tier).collect::<Result<_>>()?;

        let has_bucket = tiers.iter().any(|tier| tier.defences.bucket.is_some());
        if !has_bucket && !self.varies(&policy::PRESET) {
            for key in BUCKET.iter().filter(|key| self.grid.is_given(key)) {
                self.needs(key, &TOKEN_BUCKET, "aws")?;
            }
        }
        Ok(tiers)
    }

    fn defences(&self) -> Defences {
        let budget = self.get(&RETRY_BUDGET).map(|share| Budget {
            share,
            size: self.get(&BUCKET_SIZE),
        });

        let cooldown = match self.get(&BREAKER_STOPS) {
            BreakerStops::Calls => Some(self.get(&BREAKER_COOLDOWN)),
            BreakerStops::Retries => None,
        };
        let breaker = self
            .get(&BREAKER_THRESHOLD)
            .map(|threshold| Breaker::new(threshold, self.get(&BREAKER_WINDOW), cooldown));

        Defences {
            budget,
            bucket: self.bucket(),
            breaker,
        }
    }

    fn bucket(&self) -> Option<Bucket> {
        let usual = self.of_bucket(&TOKEN_BUCKET)?.usual_bucket();
        let cost = self.of_bucket(&TOKEN_COST).unwrap_or(usual.cost);
        Some(Bucket {
            rule: usual.rule,
            size: self.of_bucket(&MAX_TOKENS).unwrap_or(usual.size),
            refill: self.of_bucket(&TOKEN_REFILL).unwrap_or(usual.refill),
            cost,
            timeout_cost: self.of_bucket(&TIMEOUT_TOKEN_COST).unwrap_or(cost),
        })
    }

    /// Each tier has the bucket of its own preset, but for the keys that the user set.
    fn of_bucket<T: for<'v> KeyType<'v>>(&self, key: &Key<Option<T>>) -> Option<T> {
        if self.grid.is_given(key) {
            return self.get(key);
        }
        let setting = self.get(&policy::PRESET)?.setting(key.name)?;
        T::from_value(&key.read(setting).ok()?)
    }

    fn server(&self) -> Result<Server> {
        let exponential_latency = self.get(&EXPONENTIAL_LATENCY);
        let shapes = any_keys![
            service::LATENCY_P99,
            service::LATENCY_PERCENTILES,
            service::OUTAGE_LATENCY_PERCENTILES
        ];
        if exponential_latency && let Some(key) = shapes.iter().find(|key| !self.has_default(key)) {
            let problem = format!(
                "{} already gives latency a shape; remove one of them",
                key.name
            );
            return Err(self.error(&EXPONENTIAL_LATENCY, problem));
        }

        Ok(Server {
            workers: self.get(&WORKERS),
            queue: self.get(&QUEUE),
            max_queue_wait: self.get(&MAX_QUEUE_WAIT),
            drops_abandoned: self.get(&DROP_ABANDONED),
            slowdown: self.get(&SLOWDOWN),
            exponential_latency,
        })
    }

    fn span(
        &self,
        at: &Key<Option<Seconds>>,
        length: &Key<Option<Seconds>>,
    ) -> Result<Option<Span>> {
        let length = self.get(length).filter(|&length| length > Seconds::ZERO);
        let Some((from, length)) = self.get(at).zip(length) else {
            return Ok(None);
        };

        let end = self.get(&DURATION);
        if from >= end && self.grid.uses.takes(&DURATION) {
            let problem = format!("the run is over after {end}; start earlier, or raise duration");
            return Err(self.error(at, problem));
        }
        Ok(Some(Span {
            from,
            until: from + length,
        }))
    }

    /// Refuses a key that means nothing without another.
    fn needs(&self, key: &AnyKey, other: &AnyKey, example: &str) -> Result<()> {
        let is_set = |key| *self.value(key) != Value::None;
        if is_set(key) && !is_set(other) && !self.is_off(other) {
            return Err(self.blame(key, lacks(other.name, example)));
        }
        Ok(())
    }
}
