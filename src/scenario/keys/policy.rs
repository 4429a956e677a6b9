//! `[policy]`: what the client does when a call fails.

use crate::model::policy::MOST_ATTEMPTS;
use crate::scenario::key::{Kind::*, declare_keys};

declare_keys! { Policy:
    /// A library's behaviour and defaults; `retrylab presets` lists them.
    PRESET = "preset", Preset, "none";
    /// Calls in all, the first included, or `unlimited`.
    ATTEMPTS = "attempts", Limit(1, MOST_ATTEMPTS as u64), "3";
    /// The first wait. There is no wait after the last attempt.
    BASE_DELAY = "base_delay", Duration, "1s";
    /// How the nominal wait grows: by `factor`, by the base, not at all, or as 1, 1, 2, 3, 5.
    BACKOFF = "backoff", Choice(&["exponential", "linear", "constant", "fibonacci"]), "exponential";
    /// The ratio of one exponential wait to the one before.
    FACTOR = "factor", Number(1.0, 1e6), "2";
    /// Caps each nominal wait, not their sum. `100x` is that multiple of the base.
    MAX_DELAY = "max_delay", Cap, "none";
    /// `none`, `full` (0 to the nominal wait), `equal` (half to all of it), a share either side (`20%`),
    /// a band (`75%-100%`) or `decorrelated` (the base to three times the previous wait).
    JITTER = "jitter", Jitter, "none";
    /// A call that takes longer is abandoned at this time, and is a retryable failure.
    TIMEOUT = "timeout", Period, "none";
    /// The limit for the whole request, calls and waits.
    DEADLINE = "deadline", Period, "none";
    /// Statuses that are retried, as are timeouts and connection errors. Any other outside 2xx blocks the request.
    RETRY_ON = "retry_on", Statuses, "429,5xx";
    /// Obey the server's `Retry-After` hint.
    RESPECT_RETRY_AFTER = "respect_retry_after", Flag, "true";
    /// Repeating a write that was already applied is harmless.
    IDEMPOTENT = "idempotent", Flag, "false";
    /// A floor under the nominal wait and under jitter.
    MIN_DELAY = "min_delay", Duration, "0s";
    /// Raises the top of the range that each wait is drawn from by this much.
    JITTER_ADD = "jitter_add", Duration, "0s";
    /// Whether `max_delay` cuts the nominal wait, the wait after jitter, or both.
    MAX_DELAY_APPLIES = "max_delay_applies", Choice(&["before-jitter", "after-jitter", "both"]), "before-jitter";
    /// The first retry does not wait; later ones keep their place on the curve.
    IMMEDIATE_FIRST_RETRY = "immediate_first_retry", Flag, "false";
    /// `strict` cuts off a call and skips a wait that would reach the deadline; `interrupt` cuts off either;
    /// `before-wait` only skips the wait; `after-failure` looks only when a call fails; `truncate` shortens
    /// the wait and tries once more; `total-wait` limits the sum of waits.
    DEADLINE_RULE = "deadline_rule",
        Choice(&["strict", "interrupt", "before-wait", "after-failure", "truncate", "total-wait"]), "strict";
    /// Wait the `longer` of the hint and the policy's wait, or let the hint `replace` it.
    RETRY_AFTER_RULE = "retry_after_rule", Choice(&["longer", "replace"]), "longer";
    /// The longest hint that is obeyed as it stands.
    MAX_RETRY_AFTER = "max_retry_after", Period, "none";
    /// A longer hint is `cut` to `max_retry_after`, is ignored, or stops the request.
    LONG_RETRY_AFTER = "long_retry_after", Choice(&["cut", "ignore", "stop"]), "cut";
    /// Further statuses that are retried only when they carry `Retry-After`.
    RETRY_ON_HINT = "retry_on_hint", Statuses, "none";
    /// The library's own limit: more `attempts` than this become this many.
    ATTEMPTS_LIMIT = "attempts_limit", Count(1, MOST_ATTEMPTS as u64), "none";
}
