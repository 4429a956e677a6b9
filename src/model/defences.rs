//! The settings of a client's budgets, bucket and breaker.

use super::ties;
use super::units::{Seconds, Share};
use strum::{EnumString, VariantNames};

/// A breaker keeps its window as the bits of one number.
pub const LONGEST_WINDOW: u32 = u128::BITS;

/// What holds a client's retries back. A retry must pass all that are set.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Defences {
    pub budget: Option<Budget>,
    pub concurrent_budget: Option<ConcurrentBudget>,
    pub bucket: Option<Bucket>,
    pub breaker: Option<Breaker>,
}

/// Each first attempt earns `share` of a token, and a retry costs one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    pub share: Share,
    pub size: f64,
}

/// The retries under way may be `share` of the requests under way, or `least` if that is more.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ConcurrentBudget {
    pub share: Share,
    pub least: u32,
}

/// A bucket that successes refill.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bucket {
    pub rule: BucketRule,
    pub size: f64,
    pub refill: f64,
    pub cost: f64,
    pub timeout_cost: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum BucketRule {
    /// A retry pays. A first attempt that succeeds earns the refill, and a retry that does gets its
    /// cost back.
    Aws,
    /// Every retryable failure pays and every success earns the refill. Retries need more than half
    /// of the bucket.
    Grpc,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Breaker {
    /// The calls remembered.
    pub window: u32,
    /// With fewer it does not open; at most the window.
    pub least_calls: u32,
    /// The share of them that opens it, by failing.
    pub threshold: Share,
    /// The pause before each trial call; `None` if it stops only retries.
    pub cooldown: Option<Seconds>,
}

/// What an open breaker stops.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum BreakerStops {
    Calls,
    Retries,
}

impl Defences {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }
}

impl BucketRule {
    /// The bucket that the library itself has.
    pub fn usual_bucket(self) -> Bucket {
        let (size, refill, cost) = match self {
            // botocore's, from 1.44, for transient errors.
            Self::Aws => (500.0, 1.0, 14.0),
            // The example in gRFC A6.
            Self::Grpc => (10.0, 0.1, 1.0),
        };
        Bucket {
            rule: self,
            size,
            refill,
            cost,
            timeout_cost: cost,
        }
    }
}

impl Breaker {
    /// Whether so many failures among the last calls open it. It takes one at least.
    #[inline(always)]
    pub fn opens_at(&self, failures: u32, calls: u32) -> bool {
        calls >= self.least_calls
            && failures > 0
            && ties::reaches(failures.into(), self.threshold.0 * f64::from(calls))
    }
}
