//! One client's retry budgets, token bucket and circuit breaker.

use crate::model::defences::{Breaker, Bucket, BucketRule, Defences};
use crate::model::policy::Policy;
use crate::model::request::Reply;
use crate::model::ties::{exceeds, reaches};
use crate::model::units::{Seconds, greater, lesser};

#[derive(Debug, Clone, Copy)]
pub struct Guard {
    budget: f64,
    tokens: f64,
    /// A bit for each recent call, the latest lowest, set if it failed.
    failures: u128,
    /// The calls in `failures`.
    calls_seen: u32,
    open: Option<OpenBreaker>,
    /// Counted only for a concurrent budget.
    requests_under_way: u32,
    retries_under_way: u32,
}

#[derive(Debug, Clone, Copy)]
struct OpenBreaker {
    next_trial: Seconds,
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
            requests_under_way: 0,
            retries_under_way: 0,
        }
    }

    /// Whether a call may be made.
    #[inline(always)]
    pub fn admits(&mut self, defences: &Defences, now: Seconds, is_first: bool) -> bool {
        if let Some(budget) = defences.budget.filter(|_| is_first) {
            self.budget = lesser(self.budget + budget.share.0, budget.size);
        }

        self.requests_under_way += u32::from(is_first && defences.concurrent_budget.is_some());

        let cooldown = defences.breaker.and_then(|breaker| breaker.cooldown);
        let Some((open, cooldown)) = self.open.zip(cooldown) else {
            return true;
        };
        let is_trial = now >= open.next_trial;
        if is_trial {
            self.open = Some(OpenBreaker {
                next_trial: now + cooldown,
                has_tried: true,
            });
        } else {
            self.end_attempt(defences, !is_first);
            self.end_request(defences);
        }
        is_trial
    }

    #[inline(always)]
    pub fn end_request(&mut self, defences: &Defences) {
        self.requests_under_way -= u32::from(defences.concurrent_budget.is_some());
    }

    #[inline(always)]
    fn end_attempt(&mut self, defences: &Defences, is_retry: bool) {
        self.retries_under_way -= u32::from(is_retry && defences.concurrent_budget.is_some());
    }

    /// Takes note of how a call ended. For a retry, `after_timeout` says whether that is why it was
    /// made.
    #[inline(always)]
    pub fn record(
        &mut self,
        defences: &Defences,
        policy: &Policy,
        now: Seconds,
        reply: Reply,
        after_timeout: Option<bool>,
    ) {
        self.end_attempt(defences, after_timeout.is_some());
        if let Some(bucket) = &defences.bucket {
            let earned = earnings(bucket, policy, reply, after_timeout);
            self.tokens = lesser(greater(self.tokens + earned, 0.0), bucket.size);
        }
        if let Some(breaker) = &defences.breaker {
            // A refusal shows that the service is up.
            self.remember(breaker, now, reply != Reply::Success && !reply.is_refusal());
        }
    }

    /// Whether a retry may follow a failure; if so, it is paid for.
    #[inline(always)]
    pub fn pays_for_retry(&mut self, defences: &Defences, timed_out: bool) -> bool {
        let mut price = 0.0;
        let bucket_allows = defences.bucket.is_none_or(|bucket| match bucket.rule {
            BucketRule::Aws => {
                price = cost(&bucket, timed_out);
                reaches(self.tokens, price)
            }
            BucketRule::Grpc => exceeds(self.tokens, bucket.size / 2.0),
        });
        let budget_allows = defences.budget.is_none() || reaches(self.budget, 1.0);
        let breaker_allows = defences
            .breaker
            .is_none_or(|breaker| self.open.is_none() && !self.is_over(&breaker));

        let has_room = defences.concurrent_budget.is_none_or(|budget| {
            let by_share = budget.share.0 * f64::from(self.requests_under_way);
            let retries = self.retries_under_way + 1;
            retries <= budget.least || reaches(by_share, retries.into())
        });

        let is_allowed = bucket_allows && budget_allows && breaker_allows && has_room;
        if is_allowed {
            self.retries_under_way += u32::from(defences.concurrent_budget.is_some());
            self.budget = greater(self.budget - 1.0, 0.0);
            self.tokens = greater(self.tokens - price, 0.0);
        }
        is_allowed
    }

    #[inline]
    fn remember(&mut self, breaker: &Breaker, now: Seconds, failed: bool) {
        if let Some(open) = self.open {
            if open.has_tried && !failed {
                self.open = None;
                self.failures = 0;
                self.calls_seen = 0;
            }
            return;
        }

        let window = u128::MAX >> (u128::BITS - breaker.window);
        self.failures = (self.failures << 1 | u128::from(failed)) & window;
        self.calls_seen = breaker.window.min(self.calls_seen + 1);
        if let Some(cooldown) = breaker.cooldown.filter(|_| self.is_over(breaker)) {
            self.open = Some(OpenBreaker {
                next_trial: now + cooldown,
                has_tried: false,
            });
        }
    }

    #[inline(always)]
    fn is_over(&self, breaker: &Breaker) -> bool {
        breaker.opens_at(self.failures.count_ones(), self.calls_seen)
    }
}

/// The tokens that a reply adds to a bucket, or takes from it.
#[inline(always)]
fn earnings(bucket: &Bucket, policy: &Policy, reply: Reply, after_timeout: Option<bool>) -> f64 {
    match (bucket.rule, reply) {
        (BucketRule::Aws, Reply::Success) => {
            after_timeout.map_or(bucket.refill, |timed_out| cost(bucket, timed_out))
        }
        (BucketRule::Aws, Reply::Failed(_) | Reply::TimedOut | Reply::CutOff) => 0.0,
        (BucketRule::Grpc, Reply::Success) => bucket.refill,
        (BucketRule::Grpc, Reply::Failed(failure)) if policy.retries(failure) => -bucket.cost,
        (BucketRule::Grpc, Reply::TimedOut) if policy.retry_on_timeout => -bucket.timeout_cost,
        // It charges only for what it would retry, and so never for the client's own deadline.
        (BucketRule::Grpc, Reply::Failed(_) | Reply::TimedOut | Reply::CutOff) => 0.0,
    }
}

#[inline(always)]
fn cost(bucket: &Bucket, timed_out: bool) -> f64 {
    if timed_out {
        bucket.timeout_cost
    } else {
        bucket.cost
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::policy::Failure;
    use crate::model::units::Share;

    const FAILED: Reply = Reply::Failed(Failure::RETRYABLE);

    /// A guard, with all that it is asked with.
    struct Guarded(Guard, Defences, Policy);

    impl Guarded {
        fn new(defences: Defences) -> Self {
            Self(
                Guard::new(&defences),
                defences,
                Policy::builder().build().unwrap(),
            )
        }

        fn with_bucket(rule: BucketRule) -> Self {
            Self::new(Defences {
                bucket: Some(rule.usual_bucket()),
                ..Defences::default()
            })
        }

        fn record(&mut self, now: f64, reply: Reply, after_timeout: Option<bool>) {
            self.0
                .record(&self.1, &self.2, Seconds(now), reply, after_timeout);
        }

        fn admits(&mut self, now: f64) -> bool {
            self.0.admits(&self.1, Seconds(now), true)
        }

        /// The retries that are paid for in a row of failures.
        fn retries(&mut self) -> usize {
            let fail = |_: &u32| {
                self.record(0.0, FAILED, None);
                self.0.pays_for_retry(&self.1, false)
            };
            (0..1000).take_while(fail).count()
        }
    }

    #[test]
    fn botocores_bucket_pays_for_35_retries_and_refunds_one_that_succeeds() {
        let mut client = Guarded::with_bucket(BucketRule::Aws);
        assert_eq!(client.retries(), 35);
        client.record(0.0, Reply::Success, Some(false));
        assert_eq!(client.retries(), 1);

        // Ten tokens are left, so the fourth first-try success buys the next retry.
        for bought in [0, 0, 0, 1] {
            client.record(0.0, Reply::Success, None);
            assert_eq!(client.retries(), bought);
        }
    }

    #[test]
    fn grpc_stops_retrying_at_half_of_its_tokens_and_charges_only_for_what_it_retries() {
        let mut client = Guarded::with_bucket(BucketRule::Grpc);
        client.record(0.0, Reply::Failed(Failure::REFUSAL), None);
        client.record(0.0, Reply::CutOff, None);
        assert_eq!(client.retries(), 4);

        (0..11).for_each(|_| client.record(0.0, Reply::Success, None));
        assert_eq!(client.retries(), 1);
    }

    #[test]
    fn a_breaker_opens_tries_one_call_and_closes() {
        let breaker = Some(Breaker {
            window: 4,
            least_calls: 4,
            threshold: Share(0.5),
            cooldown: Some(Seconds(5.0)),
        });
        let mut client = Guarded::new(Defences {
            breaker,
            ..Defences::default()
        });
        for reply in [
            FAILED,
            Reply::Success,
            Reply::Success,
            Reply::Success,
            FAILED,
            Reply::TimedOut,
        ] {
            assert!(client.admits(1.0));
            client.record(1.0, reply, None);
        }

        client.record(2.0, Reply::Success, None);
        assert_eq!(
            [5.9, 6.0, 6.1].map(|now| client.admits(now)),
            [false, true, false]
        );
        client.record(7.0, Reply::Success, None);
        assert!(client.admits(7.0));
    }
}
