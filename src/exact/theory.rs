//! The model's chance that a request fails: by closed form if there is one, and else numerically.

use super::bounds::can_reach_deadline;
use super::chain::can_call_early;
use super::drift::Drift;
use crate::model::backoff::Jitter;
use crate::model::deadline::DeadlineRule;
use crate::model::policy::Policy;
use crate::model::service::{Outages, Service};
use crate::stats::binomial::Chance;
use strum::{Display, EnumString};

pub use super::numeric::{RAREST, Solvers};

/// A chance of success that owes nothing to sampling.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Theory {
    pub success: Chance,
    /// How far off it may be; 0 for a closed form.
    pub error: f64,
}

/// Why theory gives no value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum NoTheory {
    /// Outages have memory.
    LongTailedOutages,
    /// They follow a record.
    RecordedOutages,
    /// The failure rate depends on the time of day.
    BusyHours,
    /// Each wait depends on the one before.
    DecorrelatedJitter,
    /// Calls come before a hint has passed, under a deadline that is not about when a call starts,
    /// or with a latency that depends on outages.
    EarlyCalls,
    /// The steps of a task are tied to each other, or take random times.
    Task,
    /// Requests are still retrying at the limit of 100,000 calls.
    CallLimit,
    /// Accuracy would take too long.
    TooMuchWork,
    /// Requests affect each other through it.
    RateLimit,
}

impl NoTheory {
    /// Ends the sentence "Theory gives no value for …".
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::LongTailedOutages => "long-tailed outages",
            Self::RecordedOutages => "recorded outages",
            Self::BusyHours => "busy hours",
            Self::DecorrelatedJitter => "decorrelated jitter where time matters",
            Self::EarlyCalls => "calls before Retry-After has passed, with these keys",
            Self::Task => "a task whose steps depend on time",
            Self::CallLimit => "requests that never stop retrying",
            Self::RateLimit => "a rate limit",
            Self::TooMuchWork => "so many attempts or such fine times",
        }
    }
}

impl Theory {
    pub fn closed_form(success: Chance) -> Self {
        Self {
            success,
            error: 0.0,
        }
    }
}

/// For a request that has no closed form.
pub fn numerically(
    policy: &Policy,
    service: &Service,
    solvers: &Solvers,
) -> Result<Theory, NoTheory> {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Policy {
        backoff,
        deadline,
        attempts,
        // `numeric::Problem` handles these.
        timeout: _,
        retry_on_timeout: _,
        retry_on: _,
        retry_on_hint: _,
        hints: _,
        // Repeated writes change no chance here.
        idempotent: _,
    } = policy;
    let Service {
        outages,
        busy,
        permanent_rate,
        slow_calls,
        load,
        // `numeric::Problem` handles these.
        failure_rate: _,
        outage_failure_rate: _,
        failure_statuses: _,
        latency: _,
        failure_latency: _,
        hang_share: _,
        hint: _,
        // These are about what an answer holds, not whether it comes.
        lost_reply_share: _,
        bad_output_rate: _,
        false_success_rate: _,
    } = service;

    if load.is_some() {
        return Err(NoTheory::RateLimit);
    }
    let outages = match outages {
        None => None,
        Some(Outages::Random(outages)) if outages.long_tail.is_none() => Some(outages),
        Some(Outages::Random(_)) => return Err(NoTheory::LongTailedOutages),
        Some(Outages::Recorded(_)) => return Err(NoTheory::RecordedOutages),
    };
    if busy.is_some() {
        return Err(NoTheory::BusyHours);
    } else if backoff.jitter == Jitter::Decorrelated {
        return Err(NoTheory::DecorrelatedJitter);
    }

    let deadline_binds = can_reach_deadline(policy, service);
    let goes_by_starts = matches!(
        deadline.rule,
        DeadlineRule::Strict | DeadlineRule::Interrupt | DeadlineRule::BeforeWait
    );
    if (deadline_binds && !goes_by_starts || slow_calls.is_some())
        && can_call_early(policy, service)
    {
        return Err(NoTheory::EarlyCalls);
    }

    let lifted = policy.without_deadline();
    let policy = if deadline_binds { policy } else { &lifted };
    let served = solvers
        .solve(policy, service, Drift::of(outages))
        .ok_or(NoTheory::TooMuchWork)?;
    if attempts.is_none() && served.open > served.error {
        return Err(NoTheory::CallLimit);
    }

    // However small it is, success must not read as certain.
    let others = permanent_rate.rest().0;
    let failure = (permanent_rate.0 + others * served.failure).max(f64::MIN_POSITIVE);
    Ok(Theory {
        success: Chance::new(failure).opposite(),
        error: (others * served.error).max(f64::MIN_POSITIVE),
    })
}
