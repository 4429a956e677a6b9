//! From a row's values to a fleet, with the checks that involve more than one key.

use super::grid::Row;
use super::key::{Key, Scope, Slot, any_keys};
use super::keys::fleet::*;
use super::keys::{batch, call, service};
use crate::error::{ErrorKind, Result};
use crate::model::fleet::{
    BatchJob, Contention, Dependency, Fleet, Incident, Server, Span, Spike, Station, Tier,
};
use crate::model::policy::Policy;
use crate::model::units::{Seconds, Share};
use crate::text;

/// The calls that one request may become, before any retry.
const MOST_FIRST_CALLS: f64 = 1e6;

impl Row<'_> {
    pub fn fleet(&self) -> Result<Fleet> {
        if self.grid.uses.takes(&DURATION) && self.get(&RATE).is_none() {
            return Err(self.error(&RATE, "give the new requests a second, such as 20"));
        }
        self.check_dependent_keys()?;

        let spike = self.span(&SPIKE_AT, &SPIKE_LENGTH)?.map(|span| Spike {
            span,
            factor: self.get(&SPIKE_FACTOR),
        });
        let mut fleet = Fleet {
            rate: self.get(&RATE).unwrap_or_default(),
            duration: self.get(&DURATION),
            spike,
            tiers: Vec::new(),
            stations: Vec::new(),
            dependencies: Vec::new(),
        };

        if self.grid.system.is_empty() {
            fleet.tiers = self.tiers()?;
            fleet.stations = vec![self.station("", [fleet.innermost()])?];
        } else {
            self.add_system(&mut fleet)?;
        }
        Ok(fleet)
    }

    /// The fleet's requests are the job's, so it has no rate and no duration.
    pub fn batch(&self) -> Result<(Fleet, BatchJob)> {
        let mut fleet = self.fleet()?;
        fleet.rate = 0.0;
        fleet.duration = Seconds::ZERO;
        // A batch does not count duplicates, so no random numbers go to them.
        fleet.stations[0].service.lost_reply_share = Share::NONE;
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

        (0..count)
            .map(|index| self.within(Scope::Tier(index)).tier())
            .collect()
    }

    fn add_system(&self, fleet: &mut Fleet) -> Result<()> {
        let system = &self.grid.system;
        if self.get(&TIERS) > 1 || self.grid.tier_tables() > 0 {
            let problem =
                "a system has no tiers; make each layer a service, with a [[call]] to the next";
            let of_a_tier = self
                .grid
                .dimensions
                .iter()
                .find(|own| matches!(own.slot.scope, Scope::Tier(_)) && own.is_given());
            let slot = of_a_tier.map_or(Slot::main(&TIERS), |own| own.slot);
            return Err(self.within(slot.scope).error(slot.key, problem));
        }

        for (index, (scope, route)) in system.call_scopes().zip(&system.calls).enumerate() {
            let row = self.within(scope);
            let is_optional = row.get(&call::OPTIONAL);
            let Some(from) = route.from else {
                if is_optional {
                    return Err(row.error(
                        &call::OPTIONAL,
                        "the clients outside have no caller to spare; remove it",
                    ));
                }
                fleet.tiers.push(row.tier()?);
                continue;
            };

            let place = system.calls[..=index]
                .iter()
                .filter(|own| own.from == route.from)
                .count();
            fleet.dependencies.push(Dependency {
                name: route.name,
                from,
                to: route.to,
                stage: row.get(&call::STAGE).unwrap_or(place as u32),
                is_optional,
                tier: row.tier()?,
            });
        }
        fleet.dependencies.sort_by_key(|own| (own.from, own.stage));

        for (index, (scope, name)) in system.service_scopes().zip(&system.services).enumerate() {
            let inside = fleet
                .dependencies
                .iter()
                .filter(|own| own.to == index)
                .map(|own| &own.tier);
            let callers = inside.chain(fleet.tiers.iter().filter(|_| index == 0));
            let station = self
                .within(scope)
                .station(name, callers.map(|tier| &tier.policy))?;
            fleet.stations.push(station);
        }
        self.check_fan_out(fleet)
    }

    fn check_fan_out(&self, fleet: &Fleet) -> Result<()> {
        let calls: f64 = fleet.first_calls().iter().sum();
        if calls <= MOST_FIRST_CALLS {
            return Ok(());
        }

        let rows = self
            .grid
            .system
            .call_scopes()
            .map(|scope| self.within(scope));
        let widest = rows
            .max_by_key(|row| row.get(&call::FAN_OUT))
            .unwrap_or(*self);
        let problem = format!(
            "too large: one request becomes {calls:.1e} calls before any retry, over the limit of {}; lower a fan_out",
            text::number(MOST_FIRST_CALLS)
        );
        Err(widest
            .error(&call::FAN_OUT, problem)
            .of_kind(ErrorKind::TooLarge))
    }

    fn tier(&self) -> Result<Tier> {
        Ok(Tier {
            policy: self.policy()?,
            defences: self.defences(),
            clients: self.get(&CLIENTS),
            fan_out: self.get(&call::FAN_OUT),
            propagates_deadline: self.get(&call::PROPAGATE_DEADLINE),
        })
    }

    /// The service is checked against each of the policies that call it: one at least.
    fn station<'p>(
        &self,
        name: &'static str,
        callers: impl IntoIterator<Item = &'p Policy>,
    ) -> Result<Station> {
        let services = callers.into_iter().map(|policy| self.service_for(policy));
        let service = services.collect::<Result<Vec<_>>>()?.swap_remove(0);

        let incident = self
            .span(&INCIDENT_AT, &INCIDENT_LENGTH)?
            .map(|span| Incident {
                span,
                failure_rate: self.get(&INCIDENT_FAILURE_RATE),
                workers_lost: self.get(&INCIDENT_WORKERS_LOST),
                latency_factor: self.get(&INCIDENT_LATENCY_FACTOR),
            });

        // A service of a system stays unlimited if it says so itself.
        let server = self.server()?;
        let says_so = self.scope.is_a_layer() && self.grid.find(self.scope, &WORKERS).is_some();
        let is_open = server.workers.is_none() && !says_so;
        Ok(Station {
            name,
            service,
            rate_limit: self.rate_limit()?,
            server,
            incident,
            network_delay: self.get(&NETWORK_DELAY),
            planned_in: is_open.then(|| self.get(&WORKERS_PER_REPLICA)),
        })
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
            queue_order: self.get(&QUEUE_ORDER),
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
}
