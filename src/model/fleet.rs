//! A fleet of clients and the workers that serve it.

use super::policy::Policy;
use super::rate_limit::{Load, RateLimit};
use super::service::Service;
use super::ties;
use super::units::{Seconds, Share};
use strum::{EnumString, VariantNames};

pub const MOST_WORKERS: u32 = 1_000_000;
pub const LONGEST_QUEUE: u32 = 10_000_000;
pub const MOST_TIERS: usize = 16;
pub const MOST_CLIENTS: u32 = 100_000;
/// A breaker keeps its window as the bits of one number.
pub const LONGEST_WINDOW: u32 = u128::BITS;

#[derive(Debug, Clone, PartialEq)]
pub struct Fleet {
    /// New requests per second.
    pub rate: f64,
    pub duration: Seconds,
    /// Outermost first; never empty.
    pub tiers: Vec<Tier>,
    /// The holders of defences in each tier.
    pub clients: u32,
    pub network_delay: Seconds,
    pub service: Service,
    pub rate_limit: Option<RateLimit>,
    pub server: Server,
    pub incident: Option<Incident>,
    pub spike: Option<Spike>,
}

/// One layer of clients.
#[derive(Debug, Clone, PartialEq)]
pub struct Tier {
    pub policy: Policy,
    pub defences: Defences,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Server {
    /// `None` is unlimited.
    pub workers: Option<u32>,
    /// `None` is unlimited.
    pub queue: Option<u32>,
    pub max_queue_wait: Option<Seconds>,
    pub drops_abandoned: bool,
    /// Added to a call's duration for each call in service.
    pub slowdown: Seconds,
    pub exponential_latency: bool,
}

/// A stretch of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub from: Seconds,
    pub until: Seconds,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Incident {
    pub span: Span,
    pub failure_rate: Share,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spike {
    pub span: Span,
    pub factor: f64,
}

/// What holds a client's retries back. A retry must pass all that are set.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Defences {
    pub budget: Option<Budget>,
    pub bucket: Option<Bucket>,
    pub breaker: Option<Breaker>,
}

/// Each first attempt earns `share` of a token, and a retry costs one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    pub share: Share,
    pub size: f64,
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
    /// The failures among them that open it.
    pub failures: u32,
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

/// Requests that a pool of workers in the client makes, each as soon as it is free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BatchJob {
    pub requests: u64,
    pub concurrency: u32,
    pub cost_per_call: f64,
}

/// Clients that each need one optimistic write to the same record.
#[derive(Debug, Clone, PartialEq)]
pub struct Contention {
    pub clients: u32,
    pub policy: Policy,
    pub message_delay: Seconds,
    pub message_delay_sd: Seconds,
}

impl Fleet {
    /// The policy of the layer that calls the service.
    pub fn innermost(&self) -> &Policy {
        &self.tiers[self.tiers.len() - 1].policy
    }

    pub fn load(&self) -> Option<Load> {
        Some(Load {
            limit: self.rate_limit?,
            rate: self.rate,
        })
    }

    pub fn has_defences(&self) -> bool {
        self.tiers.iter().any(|tier| tier.defences.any())
    }

    /// From the start of the first scripted event to the end of the last.
    pub fn trouble(&self) -> Option<Span> {
        let incident = self.incident.map(|incident| incident.span);
        let spike = self.spike.map(|spike| spike.span);
        incident.into_iter().chain(spike).reduce(|a, b| Span {
            from: a.from.min(b.from),
            until: a.until.max(b.until),
        })
    }

    /// The same fleet without its scripted events.
    pub fn untroubled(&self) -> Self {
        Self {
            incident: None,
            spike: None,
            ..self.clone()
        }
    }

    /// The same fleet with neither scripted events nor any limit on its workers.
    pub fn healthy(&self) -> Self {
        let server = Server {
            exponential_latency: self.server.exponential_latency,
            ..Server::default()
        };
        Self {
            server,
            ..self.untroubled()
        }
    }

    pub fn with_workers(&self, workers: Option<u32>) -> Self {
        let server = Server {
            workers,
            ..self.server
        };
        Self {
            server,
            ..self.clone()
        }
    }

    /// The mean number of requests in a run.
    pub fn requests(&self) -> f64 {
        let extra = self.spike.map_or(Seconds::ZERO, |spike| {
            spike.span.length_before(self.duration) * (spike.factor - 1.0)
        });
        self.rate * (self.duration + extra).0
    }

    /// The workers that the requests would keep busy if each made one call, by Little's law.
    pub fn first_attempt_load(&self) -> f64 {
        self.rate * self.service.latency.mean().0
    }
}

impl Server {
    /// Whether it serves every call that reaches it, however late.
    pub fn serves_everything(&self) -> bool {
        self.queue.is_none() && self.max_queue_wait.is_none() && !self.drops_abandoned
    }
}

impl Span {
    #[inline(always)]
    pub fn holds(&self, time: Seconds) -> bool {
        (self.from <= time) & (time < self.until)
    }

    pub fn length_before(&self, end: Seconds) -> Seconds {
        (self.until.min(end) - self.from).max(Seconds::ZERO)
    }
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
    /// Opens when `threshold` of the last `window` calls have failed, and at least one.
    pub fn new(threshold: Share, window: u32, cooldown: Option<Seconds>) -> Self {
        let failures = ties::ceil(threshold.0 * f64::from(window)).max(1.0) as u32;
        Self {
            window,
            failures,
            cooldown,
        }
    }
}
