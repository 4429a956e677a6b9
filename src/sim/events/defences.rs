//! One client's retry budget, token bucket and circuit breaker.

use super::request::Reply;
use crate::model::fleet::{Breaker, Bucket, BucketRule, Defences};
use crate::model::{greater, lesser};

/// Ten tenths of a token make a whole one, whatever the rounding.
const SLACK: f64 = 1e-9;

#[derive(Debug, Clone, Copy)]
pub struct Guard {
    budget: f64,
    tokens: f64,
    /// A bit for each recent call, the latest lowest, set if it failed.
    failures: u128,
    /// The calls in `failures`. A breaker judges only a full window.
    calls_seen: u32,
    open: Option<Open>,
}

#[derive(Debug, Clone, Copy)]
struct Open {
    next_trial: f64,
    /// Answers to calls from before it opened must not close it.
    has_tried: bool,
}

impl Guard {
    pub fn new(defences: &Defences) -> Self {
        Self {
            budget: defences.budget.map_or(0.0, |budget| budget.size),
            tokens: defences.bucket.map_or(0.0, |bucket| bucket.size),
            failures: 0,
            calls_seen: 0,
            open: None,
        }
    }

    /// Whether a call may be made.
    #[inline(always)]
    pub fn admits(&mut self, defences: &Defences, now: f64, is_first: bool) -> bool {
        if let Some(budget) = defences.budget.filter(|_| is_first) {
            self.budget = lesser(self.budget + budget.share, budget.size);
        }
        match (self.open, defences.breaker) {
            (
                Some(open),
                Some(Breaker {
                    cooldown: Some(cooldown),
                    ..
                }),
            ) => {
                let is_trial = now >= open.next_trial;
                if is_trial {
                    self.open = Some(Open {
                        next_trial: now + cooldown,
                        has_tried: true,
                    });
                }
                is_trial
            }
            _ => true,
        }
    }

    /// Takes note of how a call ended. `retry_of` is the failure before it, if it was a retry.
    #[inline(always)]
    pub fn record(&mut self, defences: &Defences, now: f64, reply: Reply, retry_of: Option<Reply>) {
        let failed = !matches!(reply, Reply::Success | Reply::Refusal);
        if let Some(bucket) = &defences.bucket {
            let change = match (bucket.rule, reply, retry_of) {
                (BucketRule::Aws, Reply::Success, Some(failure)) => cost(bucket, failure),
                (_, Reply::Success, _) => bucket.refill,
                (BucketRule::Grpc, ..) if failed => -cost(bucket, reply),
                _ => 0.0,
            };
            self.tokens = lesser(greater(self.tokens + change, 0.0), bucket.size);
        }
        if let Some(breaker) = &defences.breaker {
            self.remember(breaker, now, failed);
        }
    }

    /// Whether a retry may follow this failure; if so, it is paid for.
    #[inline(always)]
    pub fn pays_for_retry(&mut self, defences: &Defences, failure: Reply) -> bool {
        let (price, bucket_allows) =
            defences
                .bucket
                .map_or((0.0, true), |bucket| match bucket.rule {
                    BucketRule::Aws => (
                        cost(&bucket, failure),
                        self.tokens >= cost(&bucket, failure) - SLACK,
                    ),
                    BucketRule::Grpc => (0.0, self.tokens > bucket.size / 2.0 + SLACK),
                });
        let budget_allows = defences.budget.is_none() || self.budget >= 1.0 - SLACK;
        let breaker_allows = defences
            .breaker
            .is_none_or(|breaker| self.open.is_none() && !self.is_over(&breaker));
        let allowed = bucket_allows && budget_allows && breaker_allows;
        if allowed {
            (self.budget, self.tokens) = (self.budget - 1.0, self.tokens - price);
        }
        allowed
    }

    #[inline]
    fn remember(&mut self, breaker: &Breaker, now: f64, failed: bool) {
        if let Some(open) = self.open {
            if open.has_tried && !failed {
                (self.open, self.failures, self.calls_seen) = (None, 0, 0);
            }
            return;
        }
        self.failures =
            (self.failures << 1 | u128::from(failed)) & u128::MAX >> (u128::BITS - breaker.window);
        self.calls_seen = breaker.window.min(self.calls_seen + 1);
        if let Some(cooldown) = breaker.cooldown.filter(|_| self.is_over(breaker)) {
            self.open = Some(Open {
                next_trial: now + cooldown,
                has_tried: false,
            });
        }
    }

    #[inline(always)]
    fn is_over(&self, breaker: &Breaker) -> bool {
        self.calls_seen == breaker.window && self.failures.count_ones() >= breaker.failures
    }
}

#[inline(always)]
fn cost(bucket: &Bucket, failure: Reply) -> f64 {
    if failure == Reply::Timeout {
        bucket.timeout_cost
    } else {
        bucket.cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The retries that are paid for in a row of failures.
    fn retries(guard: &mut Guard, defences: &Defences) -> usize {
        let fail = |_: &u32| {
            guard.record(defences, 0.0, Reply::Failure, None);
            guard.pays_for_retry(defences, Reply::Failure)
        };
        (0..1000).take_while(fail).count()
    }

    #[test]
    fn botocores_bucket_pays_for_35_retries_and_refunds_one_that_succeeds() {
        let defences = Defences {
            bucket: Some(Bucket::AWS),
            ..Defences::default()
        };
        let mut guard = Guard::new(&defences);
        assert_eq!(retries(&mut guard, &defences), 35);
        guard.record(&defences, 0.0, Reply::Success, Some(Reply::Failure));
        assert_eq!(retries(&mut guard, &defences), 1);
        // Ten tokens are left, so the fourth first-try success buys the next retry.
        for bought in [0, 0, 0, 1] {
            guard.record(&defences, 0.0, Reply::Success, None);
            assert_eq!(retries(&mut guard, &defences), bought);
        }
    }

    #[test]
    fn grpc_stops_retrying_at_half_of_its_tokens() {
        let defences = Defences {
            bucket: Some(Bucket::GRPC),
            ..Defences::default()
        };
        let mut guard = Guard::new(&defences);
        assert_eq!(retries(&mut guard, &defences), 4);
        (0..11).for_each(|_| guard.record(&defences, 0.0, Reply::Success, None));
        assert_eq!(retries(&mut guard, &defences), 1);
    }

    #[test]
    fn a_breaker_opens_tries_one_call_and_closes() {
        let defences = Defences {
            breaker: Some(Breaker::new(0.5, 4, Some(5.0))),
            ..Defences::default()
        };
        let mut guard = Guard::new(&defences);
        for reply in [
            Reply::Failure,
            Reply::Success,
            Reply::Success,
            Reply::Success,
            Reply::Failure,
            Reply::Timeout,
        ] {
            assert!(guard.admits(&defences, 1.0, true));
            guard.record(&defences, 1.0, reply, None);
        }
        guard.record(&defences, 2.0, Reply::Success, None);
        assert_eq!(
            [5.9, 6.0, 6.1].map(|now| guard.admits(&defences, now, true)),
            [false, true, false]
        );
        guard.record(&defences, 7.0, Reply::Success, None);
        assert!(guard.admits(&defences, 7.0, true));
    }
}
