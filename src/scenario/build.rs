//! From a row's values to the model, through its builders.

use super::grid::Row;
use super::key::{AnyKey, Key, Scope, Section};
use super::keys::{self, policy::*, service::*, task::*};
use super::typed::KeyType;
use super::value::Value;
use crate::error::{Error, Result};
use crate::model::backoff::{Growth, GrowthKind};
use crate::model::builder::{PolicyBuilder, ServiceBuilder, TaskBuilder};
use crate::model::policy::Policy;
use crate::model::recording::Recording;
use crate::model::service::Service;
use crate::model::status::Statuses;
use crate::model::task::{Task, Watchdog};
use crate::model::units::Seconds;
use std::sync::Arc;

/// Lets a chain of setters take a key that may be unset.
trait SetIf: Sized {
    fn set_if<T>(self, value: Option<T>, setter: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => setter(self, value),
            None => self,
        }
    }
}

impl<Builder> SetIf for Builder {}

impl<'g> Row<'g> {
    pub fn policy(&self) -> Result<Policy> {
        let built = self.policy_builder().build();
        built.map_err(|error| self.locate(Section::Policy, error))
    }

    pub fn policy_builder(&self) -> PolicyBuilder {
        let growth = match self.get(&BACKOFF) {
            GrowthKind::Exponential => Growth::Exponential {
                factor: self.get(&FACTOR),
            },
            GrowthKind::Linear => Growth::Linear,
            GrowthKind::Constant => Growth::Constant,
            GrowthKind::Fibonacci => Growth::Fibonacci,
        };

        Policy::builder()
            .attempts(self.get(&ATTEMPTS))
            .set_if(self.get(&ATTEMPTS_LIMIT), PolicyBuilder::attempts_limit)
            .base_delay(self.get(&BASE_DELAY))
            .backoff(growth)
            .set_if(self.get(&MAX_DELAY), PolicyBuilder::cap)
            .max_delay_applies(self.get(&MAX_DELAY_APPLIES))
            .min_delay(self.get(&MIN_DELAY))
            .jitter(self.get(&JITTER))
            .jitter_add(self.get(&JITTER_ADD))
            .immediate_first_retry(self.get(&IMMEDIATE_FIRST_RETRY))
            .set_if(self.get(&TIMEOUT), PolicyBuilder::timeout)
            .retry_on_timeout(self.get(&RETRY_ON_TIMEOUT))
            .set_if(self.get(&DEADLINE), PolicyBuilder::deadline)
            .deadline_rule(self.get(&DEADLINE_RULE))
            .statuses(
                self.get(&RETRY_ON),
                self.get(&RETRY_ON_HINT).unwrap_or(Statuses::NONE),
            )
            .respect_retry_after(self.get(&RESPECT_RETRY_AFTER))
            .retry_after_rule(self.get(&RETRY_AFTER_RULE))
            .set_if(self.get(&MAX_RETRY_AFTER), PolicyBuilder::max_retry_after)
            .long_retry_after(self.get(&LONG_RETRY_AFTER))
            .idempotent(self.get(&IDEMPOTENT))
    }

    /// `max_delay` in seconds, even where it is given as a multiple of the base.
    pub fn max_delay(&self) -> Option<Seconds> {
        let cap = self.get(&MAX_DELAY)?;
        Some(cap.for_base(self.get(&BASE_DELAY)))
    }

    /// The service, checked against the policy that calls it.
    pub fn service_for(&self, policy: &Policy) -> Result<Service> {
        let service = self.service()?;
        service
            .check_against(policy)
            .map_err(|error| self.locate(Section::Service, error))?;

        let times_calls = policy.timeout.is_finite() || policy.deadline.is_set();
        if let Some(Err(fault)) = self.history().map(|history| &history.latency)
            && times_calls
            && self.get(&LATENCY) == Seconds::ZERO
        {
            let problem = format!("{fault}. A timeout or a deadline needs it; or set latency");
            return Err(self.blame(&HISTORY, Error::new(problem).of_kind(fault.kind())));
        }
        Ok(service)
    }

    fn history(&self) -> Option<&'g Arc<Recording>> {
        let given_in = self.dimension(&HISTORY)?.slot.scope;
        let mut histories = self.grid.histories.iter();
        let own = histories.find(|(scope, _)| *scope == given_in);
        own.map(|(_, history)| history)
    }

    pub fn service(&self) -> Result<Service> {
        use ServiceBuilder as B;
        let has_outages = self.get(&OUTAGE_SHARE).is_some() || self.get(&OUTAGE_EVERY).is_some();
        let are_off = !has_outages && (self.is_off(&OUTAGE_SHARE) || self.is_off(&OUTAGE_EVERY));
        let outage_length = self.get(&OUTAGE_LENGTH).filter(|_| !are_off);
        let outage_length_p99 = self.beside(&OUTAGE_LENGTH, &OUTAGE_LENGTH_P99).flatten();
        let outage_latency = self.get(&OUTAGE_LATENCY);
        let outage_percentiles = self
            .beside(&OUTAGE_LATENCY, &OUTAGE_LATENCY_PERCENTILES)
            .flatten();

        let builder = Service::builder()
            .failure_rate(self.get(&FAILURE_RATE))
            .failure_statuses(self.get(&FAILURE_STATUSES).iter())
            .permanent_rate(self.get(&PERMANENT_RATE))
            .set_if(self.get(&OUTAGE_SHARE), B::outage_share)
            .set_if(self.get(&OUTAGE_EVERY), B::outage_every)
            .set_if(outage_length, B::outage_length)
            .set_if(outage_length_p99.filter(|_| !are_off), B::outage_length_p99)
            .set_if(
                (!are_off).then(|| self.get(&OUTAGE_FAILURE_RATE)),
                B::outage_failure_rate,
            )
            .set_if(self.history().cloned(), B::history)
            .latency(self.get(&LATENCY))
            .set_if(self.get(&LATENCY_P99), B::latency_p99)
            .set_if(self.get(&LATENCY_PERCENTILES), B::latency_percentiles)
            .set_if(outage_latency.filter(|_| !are_off), B::outage_latency)
            .set_if(
                outage_percentiles.filter(|_| !are_off),
                B::outage_latency_percentiles,
            )
            .set_if(self.get(&FAILURE_LATENCY), B::failure_latency)
            .set_if(
                self.beside(&FAILURE_LATENCY, &FAILURE_LATENCY_PERCENTILES)
                    .flatten(),
                B::failure_latency_percentiles,
            )
            .hang_share(self.get(&HANG_SHARE))
            .set_if(self.get(&RETRY_AFTER), B::retry_after)
            .set_if(
                self.beside(&RETRY_AFTER, &RETRY_AFTER_SHARE),
                B::retry_after_share,
            )
            .lost_reply_share(self.get(&LOST_REPLY_SHARE))
            .set_if(
                self.beside(&BUSY_FAILURE_RATE, &BUSY_HOURS).flatten(),
                B::busy_hours,
            )
            .set_if(
                self.beside(&BUSY_HOURS, &BUSY_FAILURE_RATE).flatten(),
                B::busy_failure_rate,
            )
            .bad_output_rate(self.get(&BAD_OUTPUT_RATE))
            .false_success_rate(self.get(&FALSE_SUCCESS_RATE));
        let built = builder.build();
        let mut service = built.map_err(|error| self.locate(Section::Service, error))?;
        service.load = self.load()?;
        Ok(service)
    }

    /// The task, with its fallback checked against the policy.
    pub fn task_for(&self, policy: &Policy) -> Result<Task> {
        let fallback = self
            .scoped(Scope::Fallback)
            .map(|row| row.service_for(policy));
        let builder = Task::builder()
            .steps(self.get(&STEPS))
            .step_time(self.get(&STEP_TIME))
            .reasks(self.get(&REASKS))
            .verify(self.get(&VERIFY))
            .set_if(fallback.transpose()?, TaskBuilder::fallback)
            .kicks(self.get(&KICKS))
            .kick_interval(self.get(&KICK_INTERVAL))
            .set_if(
                self.get(&START_TIME).map(|time| time.0),
                TaskBuilder::start_time,
            );
        builder
            .build()
            .map_err(|error| self.locate(Section::Task, error))
    }

    pub fn watchdog(&self) -> Watchdog {
        Watchdog {
            kicks: self.get(&KICKS),
            interval: self.get(&KICK_INTERVAL),
        }
    }

    /// Whether a list switches the key off in this row. The keys that need it then go with it,
    /// where otherwise they would be refused.
    pub(super) fn is_off(&self, key: &AnyKey) -> bool {
        self.varies(key) && *self.value(key) == Value::None
    }

    /// The value of a key that needs another, unless that is off.
    fn beside<T: KeyType<'g>>(&self, needed: &AnyKey, key: &Key<T>) -> Option<T> {
        (!self.is_off(needed)).then(|| self.get(key))
    }

    /// A builder's error names only its key. This adds the value, and where it was given.
    fn locate(&self, section: Section, error: Error) -> Error {
        let key = keys::named(error.key().unwrap_or_default()).find(|key| key.section == section);
        match key {
            Some(key) => self.blame(key, error.unplaced()),
            None => error,
        }
    }
}
