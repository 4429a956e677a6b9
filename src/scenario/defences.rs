//! From a row's values to a client's defences.

use super::grid::Row;
use super::key::AnyKey;
use super::keys::fleet::*;
use super::keys::policy;
use crate::model::defences::{
    Breaker, BreakerStops, Bucket, BucketRule, Budget, ConcurrentBudget, Defences,
};

impl Row<'_> {
    pub(super) fn defences(&self) -> Defences {
        let budget = self.get(&RETRY_BUDGET).map(|share| Budget {
            share,
            size: self.get(&BUCKET_SIZE),
        });
        let concurrent_budget = self
            .get(&CONCURRENT_RETRY_BUDGET)
            .map(|share| ConcurrentBudget {
                share,
                least: self.get(&MIN_CONCURRENT_RETRIES),
            });

        let window = self.get(&BREAKER_WINDOW);
        let breaker = self.get(&BREAKER_THRESHOLD).map(|threshold| Breaker {
            window,
            least_calls: self
                .get(&BREAKER_MIN_CALLS)
                .map_or(window, |calls| calls.min(window)),
            threshold,
            cooldown: match self.get(&BREAKER_STOPS) {
                BreakerStops::Calls => Some(self.get(&BREAKER_COOLDOWN)),
                BreakerStops::Retries => None,
            },
        });

        Defences {
            budget,
            concurrent_budget,
            bucket: self.bucket(),
            breaker,
        }
    }

    fn bucket(&self) -> Option<Bucket> {
        let usual = self.bucket_rule()?.usual_bucket();
        let cost = self.get(&TOKEN_COST).unwrap_or(usual.cost);
        Some(Bucket {
            rule: usual.rule,
            size: self.get(&MAX_TOKENS).unwrap_or(usual.size),
            refill: self.get(&TOKEN_REFILL).unwrap_or(usual.refill),
            cost,
            timeout_cost: self.get(&TIMEOUT_TOKEN_COST).unwrap_or(cost),
        })
    }

    /// gRPC throttles only when it is configured to, which any of a bucket's figures does.
    pub(super) fn bucket_rule(&self) -> Option<BucketRule> {
        let is_grpc = self
            .get(&policy::PRESET)
            .is_some_and(|preset| preset.name == "grpc");
        let is_given = |key: &AnyKey| self.dimension(key).is_some_and(|own| own.is_given());
        let is_configured =
            is_grpc && !is_given(&TOKEN_BUCKET) && BUCKET.iter().any(|key| is_given(key));
        self.get(&TOKEN_BUCKET)
            .or(is_configured.then_some(BucketRule::Grpc))
    }
}
