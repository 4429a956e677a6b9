//! The client's rules on statuses, hints and deadlines, from docs/policies.md.

use super::backoff::Backoff;
use super::keys::Keys;
use super::reply::Reply;
use super::time::{passes, reaches};

/// A list such as `408,429,5xx`.
struct Statuses(Vec<String>);

impl Statuses {
    fn new(text: &str) -> Self {
        Self(text.split(',').map(str::to_owned).collect())
    }

    fn holds(&self, status: u16) -> bool {
        self.0.iter().any(|item| match item.strip_suffix("xx") {
            Some(class) => class.parse() == Ok(status / 100),
            None => item.parse() == Ok(status),
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
enum DeadlineRule {
    Strict,
    Interrupt,
    BeforeWait,
    AfterFailure,
    Truncate,
    TotalWait,
}

#[derive(PartialEq)]
enum LongHint {
    Cut,
    Ignore,
    Stop,
}

/// What the deadline leaves of a wait.
pub struct Pause {
    pub length: f64,
    pub is_followed_by_call: bool,
}

pub struct Policy {
    pub attempts: f64,
    pub backoff: Backoff,
    pub timeout: f64,
    pub is_idempotent: bool,
    deadline: f64,
    deadline_rule: DeadlineRule,
    retry_on: Statuses,
    retry_on_hint: Statuses,
    retry_on_timeout: bool,
    respects_hints: bool,
    hint_replaces_wait: bool,
    longest_hint: f64,
    long_hint: LongHint,
}

impl Policy {
    pub fn new(keys: &mut Keys) -> Self {
        let attempts_limit = keys.number_or("attempts_limit", f64::INFINITY);
        let deadline_rule = match keys.text_or("deadline_rule", "strict").as_str() {
            "strict" => DeadlineRule::Strict,
            "interrupt" => DeadlineRule::Interrupt,
            "before-wait" => DeadlineRule::BeforeWait,
            "after-failure" => DeadlineRule::AfterFailure,
            "truncate" => DeadlineRule::Truncate,
            "total-wait" => DeadlineRule::TotalWait,
            other => panic!("deadline_rule: {other}"),
        };
        let long_hint = match keys.text_or("long_retry_after", "cut").as_str() {
            "cut" => LongHint::Cut,
            "ignore" => LongHint::Ignore,
            "stop" => LongHint::Stop,
            other => panic!("long_retry_after: {other}"),
        };

        Self {
            attempts: keys.number_or("attempts", 3.0).min(attempts_limit),
            backoff: Backoff::new(keys),
            timeout: keys.number_or("timeout", f64::INFINITY),
            is_idempotent: keys.flag_or("idempotent", false),
            deadline: keys.number_or("deadline", f64::INFINITY),
            deadline_rule,
            retry_on: Statuses::new(&keys.text_or("retry_on", "429,5xx")),
            retry_on_hint: Statuses::new(&keys.text_or("retry_on_hint", "none")),
            retry_on_timeout: keys.flag_or("retry_on_timeout", true),
            respects_hints: keys.flag_or("respect_retry_after", true),
            hint_replaces_wait: keys.text_or("retry_after_rule", "longer") == "replace",
            longest_hint: keys.number_or("max_retry_after", f64::INFINITY),
            long_hint,
        }
    }

    /// The time since the request began at which a running call is cut off.
    pub fn cut_off(&self) -> f64 {
        match self.deadline_rule {
            DeadlineRule::Strict | DeadlineRule::Interrupt => self.deadline,
            DeadlineRule::BeforeWait
            | DeadlineRule::AfterFailure
            | DeadlineRule::Truncate
            | DeadlineRule::TotalWait => f64::INFINITY,
        }
    }

    pub fn retries(&self, reply: Reply) -> bool {
        match reply {
            Reply::Success => false,
            Reply::ConnectionError => true,
            Reply::Abandoned => self.retry_on_timeout,
            // A hint of 0, or one that is ignored as too long, is still carried.
            Reply::Failure { status, .. } => {
                let is_hinted = self.heard_hint(reply).is_some();
                self.retry_on.holds(status) || (is_hinted && self.retry_on_hint.holds(status))
            }
        }
    }

    pub fn is_stopped_by_hint(&self, reply: Reply) -> bool {
        let hint = self.heard_hint(reply).unwrap_or(0.0);
        self.long_hint == LongHint::Stop && passes(hint, self.longest_hint)
    }

    /// The wait after this reply, where the policy alone would wait `own_wait`.
    pub fn wait_with_hint(&self, own_wait: f64, reply: Reply) -> f64 {
        let hint = self.heard_hint(reply).unwrap_or(0.0);
        let is_ignored = self.long_hint == LongHint::Ignore && passes(hint, self.longest_hint);
        if hint == 0.0 || is_ignored {
            return own_wait;
        }

        let obeyed = hint.min(self.longest_hint);
        if self.hint_replaces_wait {
            obeyed
        } else {
            obeyed.max(own_wait)
        }
    }

    /// The deadline's say on a wait, `elapsed` into a request that has already `waited` so long.
    pub fn pause(&self, wait: f64, elapsed: f64, waited: f64) -> Pause {
        let time_left = (self.deadline - elapsed).max(0.0);
        let is_over = reaches(elapsed, self.deadline);
        let would_reach = reaches(elapsed + wait, self.deadline);

        let ends_request = match self.deadline_rule {
            DeadlineRule::Strict | DeadlineRule::Interrupt | DeadlineRule::BeforeWait => {
                would_reach
            }
            // A call that fails just at the deadline is the last.
            DeadlineRule::AfterFailure | DeadlineRule::Truncate => is_over,
            DeadlineRule::TotalWait => passes(waited + wait, self.deadline),
        };
        let length = match self.deadline_rule {
            DeadlineRule::Interrupt | DeadlineRule::Truncate => wait.min(time_left),
            DeadlineRule::Strict
            | DeadlineRule::BeforeWait
            | DeadlineRule::AfterFailure
            | DeadlineRule::TotalWait => {
                if ends_request {
                    0.0
                } else {
                    wait
                }
            }
        };

        Pause {
            length,
            is_followed_by_call: !ends_request,
        }
    }

    fn heard_hint(&self, reply: Reply) -> Option<f64> {
        reply.hint().filter(|_| self.respects_hints)
    }
}
