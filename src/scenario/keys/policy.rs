//! `[policy]`: what the client does when a call fails.

use crate::libraries::presets::Preset;
use crate::model::backoff::{CapOrder, GrowthKind, Jitter};
use crate::model::builder::Cap;
use crate::model::deadline::DeadlineRule;
use crate::model::hints::{HintRule, LongHint};
use crate::model::ranges;
use crate::model::status::Statuses;
use crate::model::units::Seconds;
use crate::scenario::key::{AnyKey, any_keys, declare_keys};
use crate::scenario::kind::{Kind, count, limit, number};

declare_keys! { Policy:
    /// A library's behaviour and defaults; `retrylab presets` lists them.
    PRESET: Option<&'static Preset> = "preset", "none";
    /// Calls in all, the first included, or `unlimited`.
    ATTEMPTS: Option<u32> = "attempts", "3", limit(ranges::ATTEMPTS);
    /// The first wait. There is no wait after the last attempt.
    BASE_DELAY: Seconds = "base_delay", "1s";
    /// How the nominal wait grows: by `factor`, by the base, not at all, or as 1, 1, 2, 3, 5.
    BACKOFF: GrowthKind = "backoff", "exponential";
    /// The ratio of one exponential wait to the one before.
    FACTOR: f64 = "factor", "2", number(ranges::FACTOR);
    /// Caps each nominal wait, not their sum. `100x` is that multiple of the base.
    MAX_DELAY: Option<Cap> = "max_delay", "none";
    /// `none`, `full` (0 to the nominal wait), `equal` (half to all of it), a share either side
    /// (`20%`), a band (`75%-100%`) or `decorrelated` (the base to three times the previous wait).
    JITTER: Jitter = "jitter", "none";
    /// A call that takes longer is abandoned at this time.
    TIMEOUT: Option<Seconds> = "timeout", "none", Kind::Period;
    /// The limit for the whole request, calls and waits.
    DEADLINE: Option<Seconds> = "deadline", "none", Kind::Period;
    /// Statuses that are retried, as connection errors always are. Any other outside 2xx blocks the
    /// request.
    RETRY_ON: Statuses = "retry_on", "429,5xx";
    /// Whether a call that timed out is retried. If not, the request ends as `blocked`.
    RETRY_ON_TIMEOUT: bool = "retry_on_timeout", "true";
    /// Obey the server's `Retry-After` hint.
    RESPECT_RETRY_AFTER: bool = "respect_retry_after", "true";
    /// Repeating a write that was already applied is harmless.
    IDEMPOTENT: bool = "idempotent", "false";
    /// A floor under the nominal wait and under jitter.
    MIN_DELAY: Seconds = "min_delay", "0s";
    /// Raises the top of the range that each wait is drawn from by this much.
    JITTER_ADD: Seconds = "jitter_add", "0s";
    /// Whether `max_delay` cuts the nominal wait, the wait after jitter, or both.
    MAX_DELAY_APPLIES: CapOrder = "max_delay_applies", "before-jitter";
    /// The first retry does not wait; later ones keep their place on the curve.
    IMMEDIATE_FIRST_RETRY: bool = "immediate_first_retry", "false";
    /// `strict` cuts off a call and skips a wait that would reach the deadline; `interrupt` cuts
    /// off either; `before-wait` only skips the wait; `after-failure` looks only when a call fails;
    /// `truncate` shortens the wait and tries once more; `total-wait` limits the sum of waits.
    DEADLINE_RULE: DeadlineRule = "deadline_rule", "strict";
    /// Wait the `longer` of the hint and the policy's wait, or let the hint `replace` it.
    RETRY_AFTER_RULE: HintRule = "retry_after_rule", "longer";
    /// The longest hint that is obeyed as it stands.
    MAX_RETRY_AFTER: Option<Seconds> = "max_retry_after", "none", Kind::Period;
    /// A longer hint is `cut` to `max_retry_after`, is ignored, or stops the request.
    LONG_RETRY_AFTER: LongHint = "long_retry_after", "cut";
    /// Further statuses that are retried only when they carry `Retry-After`.
    RETRY_ON_HINT: Option<Statuses> = "retry_on_hint", "none";
    /// The library's own limit: more `attempts` than this become this many.
    ATTEMPTS_LIMIT: Option<u32> = "attempts_limit", "none", count(ranges::ATTEMPTS);
}

/// The keys that say what the server's `Retry-After` does.
pub static HINTS: &[&AnyKey] = any_keys![
    RESPECT_RETRY_AFTER,
    RETRY_AFTER_RULE,
    MAX_RETRY_AFTER,
    LONG_RETRY_AFTER,
    RETRY_ON_HINT
];
