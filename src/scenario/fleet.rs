//! From a row's values to a fleet, with the checks that involve more than one key.

use super::grid::{Grid, Row, Source};
use super::key::{Key, Scope};
use super::keys::fleet::*;
use super::keys::{default_value, policy, service};
use super::value::Value;
use crate::error::Result;
use crate::libraries::presets::PRESETS;
use crate::model::fleet::{
    Breaker, Bucket, Budget, Contention, Defences, Fleet, Incident, MOST_TIERS, Server, Span,
    Spike, Tier,
};
use crate::text;

/// Keys that do nothing unless another is set, with an example of that other.
static DEPENDENT: [(&Key, &Key, &str); 10] = [
    (&BUCKET_SIZE, &RETRY_BUDGET, "10%"),
    (&BREAKER_WINDOW, &BREAKER_THRESHOLD, "50%"),
    (&BREAKER_STOPS, &BREAKER_THRESHOLD, "50%"),
    (&BREAKER_COOLDOWN, &BREAKER_THRESHOLD, "50%"),
    (&INCIDENT_AT, &INCIDENT_LENGTH, "1m"),
    (&INCIDENT_LENGTH, &INCIDENT_AT, "1m"),
    (&INCIDENT_FAILURE_RATE, &INCIDENT_AT, "1m"),
    (&SPIKE_AT, &SPIKE_LENGTH, "10s"),
    (&SPIKE_LENGTH, &SPIKE_AT, "1m"),
    (&SPIKE_FACTOR, &SPIKE_AT, "1m"),
];

impl Grid {
    /// The grid with `tiers` set to the number of `[[tier]]` tables, unless the user set it.
    pub fn with_tiers_counted(&self) -> Result<Self> {
        match self.first().tier_tables() {
            tables if tables > 1 && !self.is_given(&TIERS) => self.with(&TIERS, [tables]),
            _ => Ok(self.clone()),
        }
    }

    /// A flag sets `[policy]`, which does nothing if every tier has a value of its own.
    pub fn check_flags_reach_a_tier(&self) -> Result<()> {
        let tables = self.first().tier_tables();
        let mut counts = self.axis(&TIERS).into_iter().flat_map(|axis| &axis.values);
        if tables == 0 || counts.any(|count| count.count() > Some(tables as u64)) {
            return Ok(());
        }
        let is_flag = |key: &Key| {
            self.axis(key)
                .is_some_and(|axis| axis.source == Source::Given { place: None })
        };
        let is_set = |tier, key: &Key| {
            self.axes
                .iter()
                .any(|axis| axis.slot.scope == Scope::Tier(tier) && axis.slot.key == key)
        };
        match policy::ALL.iter().find(|key| is_flag(key) && (0..tables).all(|tier| is_set(tier, key))) {
            Some(key) => Err(self.first().error(
                key,
                format!(
                    "the flag would change nothing, as every [[tier]] ({}) sets {} itself or through a preset; \
                     change it there, or take it out of the tiers that should follow the flag",
                    text::list((1..=tables).map(|tier| format!("tier {tier}")), "and"),
                    key.name
                ),
            )),
            None => Ok(()),
        }
    }
}

impl Row<'_> {
    /// The fleet of a row of `grid`.
    pub fn fleet(&self, grid: &Grid) -> Result<Fleet> {
        for (key, other, example) in DEPENDENT {
            if self.value(key) != default_value(key) {
                self.needs(key, other, example)?;
            }
        }
        let tiers = self.tiers(grid)?;
        let incident = self.span(&INCIDENT_AT, &INCIDENT_LENGTH)?;
        Ok(Fleet {
            rate: self.number(&RATE),
            duration: self.number(&DURATION),
            clients: self.number(&CLIENTS) as u32,
            network_delay: self.number(&NETWORK_DELAY),
            service: self.service(&tiers[tiers.len() - 1].policy)?,
            tiers,
            server: self.server()?,
            incident: incident.map(|span| Incident {
                span,
                failure_rate: self.number(&INCIDENT_FAILURE_RATE),
            }),
            spike: self.span(&SPIKE_AT, &SPIKE_LENGTH)?.map(|span| Spike {
                span,
                factor: self.number(&SPIKE_FACTOR),
            }),
        })
    }

    pub fn contention(&self) -> Result<Contention> {
        Ok(Contention {
            clients: self.number(&CLIENTS) as u32,
            policy: self.policy()?,
            message_delay: self.number(&MESSAGE_DELAY),
            message_delay_sd: self.number(&MESSAGE_DELAY_SD),
        })
    }

    fn tier_tables(&self) -> usize {
        (0..MOST_TIERS)
            .take_while(|&tier| self.scoped(Scope::Tier(tier)).is_some())
            .count()
    }

    /// Layers beyond the `[[tier]]` tables follow `[policy]`.
    fn tiers(&self, grid: &Grid) -> Result<Vec<Tier>> {
        let (count, tables) = (self.number(&TIERS) as usize, self.tier_tables());
        if count < tables {
            return Err(self.error(
                &TIERS,
                format!("there are {tables} [[tier]] tables; leave tiers out, or raise it"),
            ));
        }
        let tier = |index| {
            let row = self.scoped(Scope::Tier(index)).unwrap_or(*self);
            Ok(Tier {
                policy: row.policy()?,
                defences: row.defences(grid),
            })
        };
        let tiers: Vec<Tier> = (0..count).map(tier).collect::<Result<_>>()?;
        if tiers.iter().all(|tier| tier.defences.bucket.is_none()) && !self.varies(&policy::PRESET)
        {
            for key in BUCKET.into_iter().filter(|key| grid.is_given(key)) {
                self.needs(key, &TOKEN_BUCKET, "aws")?;
            }
        }
        Ok(tiers)
    }

    fn defences(&self, grid: &Grid) -> Defences {
        let cooldown =
            (self.text(&BREAKER_STOPS) == Some("calls")).then(|| self.number(&BREAKER_COOLDOWN));
        let window = self.number(&BREAKER_WINDOW) as u32;
        Defences {
            budget: self.optional(&RETRY_BUDGET).map(|share| Budget {
                share,
                size: self.number(&BUCKET_SIZE),
            }),
            bucket: self.bucket(grid),
            breaker: self
                .optional(&BREAKER_THRESHOLD)
                .map(|threshold| Breaker::new(threshold, window, cooldown)),
        }
    }

    /// Each tier has the bucket of its own preset, but for the keys that the user set.
    fn bucket(&self, grid: &Grid) -> Option<Bucket> {
        let preset = PRESETS
            .iter()
            .find(|preset| Some(preset.name) == self.text(&policy::PRESET));
        let [rule, size, refill, cost, timeout_cost] = BUCKET.map(|key| {
            let setting =
                preset.and_then(|preset| preset.bucket.iter().find(|(name, _)| *name == key.name));
            match setting {
                _ if grid.is_given(key) => self.value(key).clone(),
                Some((_, value)) => key.read(value).unwrap_or_default(),
                None => Value::None,
            }
        });
        let library = if rule.text()? == "aws" {
            Bucket::AWS
        } else {
            Bucket::GRPC
        };
        let cost = cost.number().unwrap_or(library.cost);
        Some(Bucket {
            size: size.number().unwrap_or(library.size),
            refill: refill.number().unwrap_or(library.refill),
            cost,
            timeout_cost: timeout_cost.number().unwrap_or(cost),
            ..library
        })
    }

    fn server(&self) -> Result<Server> {
        if self.flag(&EXPONENTIAL_LATENCY) && self.optional(&service::LATENCY_P99).is_some() {
            let problem = "latency_p99 already makes latency log-normal; remove one of them";
            return Err(self.error(&EXPONENTIAL_LATENCY, problem));
        }
        Ok(Server {
            workers: self.count(&WORKERS).map(|workers| workers as u32),
            queue: self.count(&QUEUE).map(|places| places as u32),
            max_queue_wait: self.optional(&MAX_QUEUE_WAIT),
            drops_abandoned: self.flag(&DROP_ABANDONED),
            slowdown: self.number(&SLOWDOWN),
            exponential_latency: self.flag(&EXPONENTIAL_LATENCY),
        })
    }

    fn span(&self, at: &Key, length: &Key) -> Result<Option<Span>> {
        let duration = self.number(&DURATION);
        match (self.optional(at), self.number(length)) {
            (None, _) | (_, 0.0) => Ok(None),
            (Some(from), _) if from >= duration => {
                let end = text::duration(duration);
                Err(self.error(
                    at,
                    format!("the run is over after {end}; start earlier, or raise duration"),
                ))
            }
            (Some(from), length) => Ok(Some(Span {
                from,
                until: from + length,
            })),
        }
    }
}
