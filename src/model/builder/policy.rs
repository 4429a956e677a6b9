//! Making a [`Policy`].

use super::setting::{blame, if_set, refuse, setters};
use crate::error::Result;
use crate::model::backoff::{Backoff, CapOrder, Growth, Jitter};
use crate::model::deadline::{Deadline, DeadlineRule};
use crate::model::hints::{HintRule, Hints, LongHint};
use crate::model::policy::Policy;
use crate::model::ranges;
use crate::model::status::Statuses;
use crate::model::ties::without_drift;
use crate::model::units::Seconds;

/// The settings of a [`Policy`], which [`build`](Self::build) checks. Each starts at the default of
/// the key with its name.
///
/// ```
/// use retrylab::{Jitter, Policy};
/// use std::time::Duration;
///
/// let policy = Policy::builder()
///     .attempts(5)
///     .base_delay(Duration::from_millis(500))
///     .jitter(Jitter::FULL)
///     .build()?;
///
/// let error = Policy::builder().attempts(0).build().unwrap_err();
/// assert_eq!(error.key(), Some("attempts"));
/// # Ok::<(), retrylab::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct PolicyBuilder(Box<PolicySettings>);

#[derive(Debug, Clone)]
struct PolicySettings {
    attempts: Option<u32>,
    attempts_limit: Option<u32>,
    /// All but its cap, which may follow from its base.
    backoff: Backoff,
    cap: Option<Cap>,
    timeout: Option<Seconds>,
    retry_on_timeout: bool,
    deadline: Option<Seconds>,
    deadline_rule: DeadlineRule,
    retry_on: Result<Statuses>,
    retry_on_hint: Result<Statuses>,
    respect_retry_after: bool,
    retry_after_rule: HintRule,
    max_retry_after: Option<Seconds>,
    long_retry_after: LongHint,
    idempotent: bool,
}

/// The cap on a wait.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cap {
    Fixed(Seconds),
    TimesBase(f64),
}

impl Cap {
    pub fn for_base(self, base: Seconds) -> Seconds {
        match self {
            Self::Fixed(cap) => cap,
            Self::TimesBase(multiple) => Seconds(without_drift(multiple * base.0)),
        }
    }
}

impl Policy {
    /// Starts from the defaults: 3 attempts, with waits of 1 s and 2 s, on 429 and 5xx.
    pub fn builder() -> PolicyBuilder {
        PolicyBuilder(Box::new(PolicySettings {
            attempts: Some(3),
            attempts_limit: None,
            backoff: Backoff {
                base: Seconds(1.0),
                growth: Growth::Exponential { factor: 2.0 },
                floor: Seconds::ZERO,
                cap: Seconds::INFINITE,
                cap_order: CapOrder::BeforeJitter,
                jitter: Jitter::NONE,
                jitter_add: Seconds::ZERO,
                immediate_first_retry: false,
            },
            cap: None,
            timeout: None,
            retry_on_timeout: true,
            deadline: None,
            deadline_rule: DeadlineRule::Strict,
            retry_on: Ok(const { Statuses::NONE.with(429..=429).with(500..=599) }),
            retry_on_hint: Ok(Statuses::NONE),
            respect_retry_after: true,
            retry_after_rule: HintRule::Longer,
            max_retry_after: None,
            long_retry_after: LongHint::Cut,
            idempotent: false,
        }))
    }
}

impl PolicyBuilder {
    setters! {
        /// Calls in all, the first included. `None` is unlimited.
        attempts(count: impl Into<Option<u32>>) => attempts = count.into();
        /// The library's own limit: more attempts than this become this many.
        attempts_limit(count: u32) => attempts_limit = Some(count);
        /// The first wait.
        base_delay(wait: impl Into<Seconds>) => backoff.base = wait.into();
        /// How the nominal wait grows.
        backoff(growth: Growth) => backoff.growth = growth;
        /// Caps each wait, not their sum.
        max_delay(cap: impl Into<Seconds>) => cap = Some(Cap::Fixed(cap.into()));
        /// Whether the cap cuts the nominal wait, the wait after jitter, or both.
        max_delay_applies(order: CapOrder) => backoff.cap_order = order;
        /// A floor under the nominal wait and under jitter.
        min_delay(floor: impl Into<Seconds>) => backoff.floor = floor.into();
        /// How each wait is drawn.
        jitter(jitter: Jitter) => backoff.jitter = jitter;
        /// Raises the top of the range that each wait is drawn from.
        jitter_add(extra: impl Into<Seconds>) => backoff.jitter_add = extra.into();
        /// The first retry does not wait; later ones keep their place on the curve.
        immediate_first_retry(is_so: bool) => backoff.immediate_first_retry = is_so;
        /// A call that takes longer is abandoned.
        timeout(limit: impl Into<Seconds>) => timeout = Some(limit.into());
        /// Whether a call that timed out is retried.
        retry_on_timeout(is_so: bool) => retry_on_timeout = is_so;
        /// The limit for the whole request, calls and waits.
        deadline(limit: impl Into<Seconds>) => deadline = Some(limit.into());
        /// When the deadline is looked at, and what then happens.
        deadline_rule(rule: DeadlineRule) => deadline_rule = rule;
        /// The HTTP statuses that are retried, as connection errors always are.
        retry_on(codes: impl IntoIterator<Item = u16>) => retry_on = Statuses::checked(codes);
        /// Further statuses that are retried only when they carry `Retry-After`.
        retry_on_hint(codes: impl IntoIterator<Item = u16>)
            => retry_on_hint = Statuses::checked(codes);
        /// Whether the server's `Retry-After` is obeyed.
        respect_retry_after(is_so: bool) => respect_retry_after = is_so;
        /// How a hint and the policy's own wait are combined.
        retry_after_rule(rule: HintRule) => retry_after_rule = rule;
        /// The longest hint that is obeyed as it stands.
        max_retry_after(limit: impl Into<Seconds>) => max_retry_after = Some(limit.into());
        /// What becomes of a longer one.
        long_retry_after(rule: LongHint) => long_retry_after = rule;
        /// Repeating a write that was already applied is harmless.
        idempotent(is_so: bool) => idempotent = is_so;
    }

    pub(crate) fn cap(mut self, cap: Cap) -> Self {
        self.0.cap = Some(cap);
        self
    }

    /// `retry_on` and `retry_on_hint`, as sets that were checked when they were read.
    pub(crate) fn statuses(mut self, always: Statuses, with_a_hint: Statuses) -> Self {
        self.0.retry_on = Ok(always);
        self.0.retry_on_hint = Ok(with_a_hint);
        self
    }

    /// The policy, or an error that names the setting at fault.
    pub fn build(self) -> Result<Policy> {
        self.0.checked()
    }
}

impl PolicySettings {
    fn checked(self) -> Result<Policy> {
        let limit = |key, limit| if_set(key, limit, ranges::period).map(unlimited_if_unset);
        Ok(Policy {
            attempts: self.checked_attempts()?,
            backoff: self.checked_backoff()?,
            timeout: limit("timeout", self.timeout)?,
            retry_on_timeout: self.retry_on_timeout,
            deadline: Deadline {
                limit: limit("deadline", self.deadline)?,
                rule: self.deadline_rule,
            },
            retry_on: blame("retry_on", self.retry_on)?,
            retry_on_hint: blame("retry_on_hint", self.retry_on_hint)?,
            hints: Hints {
                respected: self.respect_retry_after,
                rule: self.retry_after_rule,
                longest: limit("max_retry_after", self.max_retry_after)?,
                long_hint: self.long_retry_after,
            },
            idempotent: self.idempotent,
        })
    }

    fn checked_attempts(&self) -> Result<Option<u32>> {
        let check = |count: u32| ranges::count(count.into(), ranges::ATTEMPTS).map(|_| count);
        let wanted = if_set("attempts", self.attempts, check)?;
        let allowed = if_set("attempts_limit", self.attempts_limit, check)?;
        Ok(wanted.into_iter().chain(allowed).min())
    }

    fn checked_backoff(&self) -> Result<Backoff> {
        let backoff = self.backoff;
        blame("base_delay", ranges::duration(backoff.base))?;
        blame("min_delay", ranges::duration(backoff.floor))?;
        blame("jitter_add", ranges::duration(backoff.jitter_add))?;
        if let Growth::Exponential { factor } = backoff.growth {
            blame("factor", ranges::number(factor, ranges::FACTOR))?;
        }
        if !backoff.jitter.is_valid() {
            return refuse("jitter", "a band goes from low to high, within 0 to 10");
        }
        if let Some(Cap::Fixed(cap)) = self.cap {
            blame("max_delay", ranges::duration(cap))?;
        }

        let cap = unlimited_if_unset(self.cap.map(|cap| cap.for_base(backoff.base)));
        if backoff.floor > cap {
            return refuse(
                "min_delay",
                "it is above max_delay; lower it, or raise the cap",
            );
        }
        Ok(Backoff { cap, ..backoff })
    }
}

fn unlimited_if_unset(limit: Option<Seconds>) -> Seconds {
    limit.unwrap_or(Seconds::INFINITE)
}
