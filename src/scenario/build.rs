//! From a row's values to the model, with the checks that involve more than one key.

use super::grid::Row;
use super::key::{Key, Scope};
use super::keys::{policy::*, run, service::*, task::*};
use super::units;
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::{Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::service::{BusyHours, Hint, LogNormal, Outages, RandomOutages, Service};
use crate::model::task::{Task, Watchdog};

impl Row<'_> {
    pub fn policy(&self) -> Result<Policy> {
        let attempts = [self.count(&ATTEMPTS), self.count(&ATTEMPTS_LIMIT)]
            .into_iter()
            .flatten()
            .min();
        Ok(Policy {
            attempts: attempts.map(|attempts| attempts as u32),
            backoff: self.backoff()?,
            timeout: self.limit(&TIMEOUT),
            deadline: Deadline {
                limit: self.limit(&DEADLINE),
                rule: match self.word(&DEADLINE_RULE) {
                    "interrupt" => DeadlineRule::Interrupt,
                    "before-wait" => DeadlineRule::BeforeWait,
                    "after-failure" => DeadlineRule::AfterFailure,
                    "truncate" => DeadlineRule::Truncate,
                    "total-wait" => DeadlineRule::TotalWait,
                    _ => DeadlineRule::Strict,
                },
            },
            retry_on: units::statuses(self.word(&RETRY_ON))?,
            hints: Hints {
                respected: self.flag(&RESPECT_RETRY_AFTER),
                replace_wait: self.word(&RETRY_AFTER_RULE) == "replace",
                longest: self.limit(&MAX_RETRY_AFTER),
                long_hint: match self.word(&LONG_RETRY_AFTER) {
                    "ignore" => LongHint::Ignore,
                    "stop" => LongHint::Stop,
                    _ => LongHint::Cut,
                },
            },
            idempotent: self.flag(&IDEMPOTENT),
        })
    }

    /// `max_delay` in seconds, even where it is given as a multiple of the base.
    pub fn max_delay(&self) -> Option<f64> {
        match self.text(&MAX_DELAY).and_then(units::multiple) {
            Some(multiple) => Some(units::without_drift(
                multiple.ok()? * self.number(&BASE_DELAY),
            )),
            None => self.optional(&MAX_DELAY),
        }
    }

    fn backoff(&self) -> Result<Backoff> {
        let (floor, cap) = (
            self.number(&MIN_DELAY),
            self.max_delay().unwrap_or(f64::INFINITY),
        );
        if floor > cap {
            return Err(self.error(
                &MIN_DELAY,
                "it is above max_delay; lower it, or raise the cap",
            ));
        }
        Ok(Backoff {
            base: self.number(&BASE_DELAY),
            growth: match self.word(&BACKOFF) {
                "linear" => Growth::Linear,
                "constant" => Growth::Constant,
                "fibonacci" => Growth::Fibonacci,
                _ => Growth::Exponential {
                    factor: self.number(&FACTOR),
                },
            },
            floor,
            cap,
            cap_order: match self.word(&MAX_DELAY_APPLIES) {
                "after-jitter" => CapOrder::AfterJitter,
                "both" => CapOrder::Both,
                _ => CapOrder::BeforeJitter,
            },
            jitter: units::jitter(self.word(&JITTER))?,
            jitter_add: self.number(&JITTER_ADD),
            immediate_first_retry: self.flag(&IMMEDIATE_FIRST_RETRY),
        })
    }

    /// The service, checked against the policy that calls it.
    pub fn service(&self, policy: &Policy) -> Result<Service> {
        self.needs(&BUSY_HOURS, &BUSY_FAILURE_RATE, "30%")?;
        self.needs(&BUSY_FAILURE_RATE, &BUSY_HOURS, "09:00-18:00")?;
        if self.number(&RETRY_AFTER_SHARE) < 1.0 {
            self.needs(&RETRY_AFTER_SHARE, &RETRY_AFTER, "30s")?;
        }
        let hang_share = self.number(&HANG_SHARE);
        if hang_share > 0.0 && policy.timeout.min(policy.deadline.cutoff()) == f64::INFINITY {
            return Err(self.error(
                &HANG_SHARE,
                "a hanging call would never end; set a timeout, or a deadline that cuts off calls",
            ));
        }
        let hint = Hint {
            seconds: self.number(&RETRY_AFTER),
            share: self.number(&RETRY_AFTER_SHARE),
        };
        let busy = self
            .text(&BUSY_HOURS)
            .map(units::hours)
            .transpose()?
            .zip(self.optional(&BUSY_FAILURE_RATE));
        Ok(Service {
            failure_rate: self.number(&FAILURE_RATE),
            permanent_rate: self.number(&PERMANENT_RATE),
            outages: self.outages()?,
            outage_failure_rate: self.number(&OUTAGE_FAILURE_RATE),
            latency: self.latency()?,
            failure_latency: self.optional(&FAILURE_LATENCY),
            hang_share,
            hint: (hint.seconds > 0.0 && hint.share > 0.0).then_some(hint),
            lost_reply_share: self.number(&LOST_REPLY_SHARE),
            busy: busy.map(|((from, length), failure_rate)| BusyHours {
                from,
                length,
                failure_rate,
            }),
            bad_output_rate: self.number(&BAD_OUTPUT_RATE),
            false_success_rate: self.number(&FALSE_SUCCESS_RATE),
        })
    }

    fn latency(&self) -> Result<LogNormal> {
        match (self.number(&LATENCY), self.optional(&LATENCY_P99)) {
            (median, None) => Ok(LogNormal { median, sigma: 0.0 }),
            (0.0, Some(_)) => {
                Err(self.error(&LATENCY_P99, "it needs latency, the median, to be above 0"))
            }
            (median, Some(p99)) if p99 < median => Err(self.error(
                &LATENCY_P99,
                format!("it is below latency, the median; write {median}s or more"),
            )),
            (median, Some(p99)) if p99 > 1e6 * median => {
                Err(self.error(&LATENCY_P99, "it may be at most a million times latency"))
            }
            (median, Some(p99)) => Ok(LogNormal::from_median(median, p99)),
        }
    }

    fn outages(&self) -> Result<Option<Outages>> {
        let share = self.number(&OUTAGE_SHARE);
        if let Some(history) = self.history() {
            return match [&OUTAGE_SHARE, &OUTAGE_LENGTH, &OUTAGE_LENGTH_P99]
                .into_iter()
                .find(|key| self.optional(key).is_some())
            {
                Some(key) => Err(self.error(
                    key,
                    "history already says when the service is down; remove one of them",
                )),
                None => Ok(Some(Outages::Recorded(history))),
            };
        }
        self.needs(&OUTAGE_LENGTH, &OUTAGE_SHARE, "2%")?;
        if self.number(&OUTAGE_FAILURE_RATE) < 1.0 {
            self.needs(&OUTAGE_FAILURE_RATE, &OUTAGE_SHARE, "2%")?;
        }
        self.needs(&OUTAGE_LENGTH_P99, &OUTAGE_LENGTH, "20s")?;
        let mean_length = match (share, self.optional(&OUTAGE_LENGTH)) {
            (0.0, _) => return Ok(None),
            (1.0, _) => {
                return Err(self.error(
                    &OUTAGE_SHARE,
                    "it must be below 1; for a service that is always down, set failure_rate = 1",
                ));
            }
            (_, None) => {
                return Err(self.error(&OUTAGE_SHARE, "it needs outage_length as well, such as 20s"));
            }
            (_, Some(length)) => length,
        };
        let long_tail = self.optional(&OUTAGE_LENGTH_P99).map(|p99| {
            let problem =
                "a log-normal's 99th percentile is from 1 to 14.9 times its mean, outage_length; change one of them";
            LogNormal::from_mean(mean_length, p99).ok_or_else(|| self.error(&OUTAGE_LENGTH_P99, problem))
        });
        Ok(Some(Outages::Random(RandomOutages {
            share,
            mean_length,
            long_tail: long_tail.transpose()?,
        })))
    }

    pub fn task(&self, policy: &Policy) -> Result<Task> {
        Ok(Task {
            steps: self.number(&STEPS) as u32,
            step_time: self.number(&STEP_TIME),
            reasks: self.number(&REASKS) as u32,
            verify: self.flag(&VERIFY),
            fallback: self
                .scoped(Scope::Fallback)
                .map(|row| row.service(policy))
                .transpose()?,
            watchdog: self.watchdog(),
            start_time: self.text(&START_TIME).map(units::time_of_day).transpose()?,
        })
    }

    pub fn watchdog(&self) -> Watchdog {
        Watchdog {
            kicks: self.number(&KICKS) as u32,
            interval: self.number(&KICK_INTERVAL),
        }
    }

    pub fn seed(&self) -> u64 {
        self.count(&run::SEED).unwrap_or_default()
    }

    pub fn trials(&self) -> u64 {
        self.count(&run::TRIALS).unwrap_or_default()
    }

    pub fn confidence(&self) -> f64 {
        self.number(&run::CONFIDENCE)
    }

    /// Refuses a key that means nothing without another. A list may switch the other off in some rows.
    pub fn needs(&self, key: &Key, other: &Key, example: &str) -> Result<()> {
        let is_set = |key| *self.value(key) != super::value::Value::None;
        if is_set(key) && !is_set(other) && !self.varies(other) {
            return Err(self.error(
                key,
                format!("it needs {} as well, such as {example}", other.name),
            ));
        }
        Ok(())
    }

    fn word(&self, key: &Key) -> &str {
        self.text(key).unwrap_or_default()
    }
}
