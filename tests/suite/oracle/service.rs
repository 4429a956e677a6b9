//! What the service does with a call: "The service" in docs/models.md.

use super::keys::{Keys, number, time_of_day};
use super::latency::Latency;
use super::outages::{Outages, Timeline};
use super::reply::Reply;
use super::time::{DAY, passes};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

struct BusyHours {
    start: f64,
    end: f64,
    failure_rate: f64,
}

impl BusyHours {
    fn new(keys: &mut Keys) -> Option<Self> {
        let window = keys.text("busy_hours")?;
        let (start, end) = window.split_once('-').expect("start-end");

        Some(Self {
            start: time_of_day(start),
            end: time_of_day(end),
            failure_rate: keys.number("busy_failure_rate").expect("busy_failure_rate"),
        })
    }

    /// The window may span midnight.
    fn holds(&self, clock: f64) -> bool {
        (clock - self.start).rem_euclid(DAY) < (self.end - self.start).rem_euclid(DAY)
    }
}

/// An item of `failure_statuses`.
struct FailureKind {
    /// None for a connection error.
    status: Option<u16>,
    share: f64,
}

impl FailureKind {
    fn new(item: &str) -> Self {
        let (name, share) = item.split_once(':').unwrap_or((item, "1"));
        let status = match name {
            "connection-error" => None,
            _ => Some(name.parse().expect("a status")),
        };

        Self {
            status,
            share: number(share),
        }
    }
}

pub struct Service {
    pub permanent_rate: f64,
    pub bad_output_rate: f64,
    pub false_success_rate: f64,
    failure_rate: f64,
    failure_kinds: Vec<FailureKind>,
    outages: Outages,
    outage_failure_rate: f64,
    busy_hours: Option<BusyHours>,
    /// With the service up, and down.
    latencies: [Latency; 2],
    failure_latency: Option<Latency>,
    hang_share: f64,
    retry_after: Option<f64>,
    retry_after_share: f64,
    lost_reply_share: f64,
}

impl Service {
    pub fn new(keys: &mut Keys) -> Self {
        let statuses = keys.text_or("failure_statuses", "503");

        Self {
            permanent_rate: keys.number_or("permanent_rate", 0.0),
            bad_output_rate: keys.number_or("bad_output_rate", 0.0),
            false_success_rate: keys.number_or("false_success_rate", 0.0),
            failure_rate: keys.number_or("failure_rate", 0.0),
            failure_kinds: statuses.split(',').map(FailureKind::new).collect(),
            outages: Outages::new(keys),
            outage_failure_rate: keys.number_or("outage_failure_rate", 1.0),
            busy_hours: BusyHours::new(keys),
            latencies: Latency::both(keys),
            failure_latency: Latency::of_failures(keys),
            hang_share: keys.number_or("hang_share", 0.0),
            retry_after: keys.number("retry_after"),
            retry_after_share: keys.number_or("retry_after_share", 1.0),
            lost_reply_share: keys.number_or("lost_reply_share", 0.0),
        }
    }

    /// The service as one trial meets it, which begins at this time of day.
    pub fn server(&self, start_time: f64, rng: &mut ChaCha8Rng) -> Server<'_> {
        Server {
            service: self,
            start_time,
            timeline: self.outages.timeline(rng),
            limit: None,
        }
    }

    fn success_duration(&self, is_down: bool, rng: &mut ChaCha8Rng) -> f64 {
        self.latencies[usize::from(is_down)].draw(rng)
    }

    fn failure_duration(&self, is_down: bool, rng: &mut ChaCha8Rng) -> f64 {
        match &self.failure_latency {
            Some(own) => own.draw(rng),
            None => self.success_duration(is_down, rng),
        }
    }

    fn failure(&self, is_down: bool, rng: &mut ChaCha8Rng) -> Call {
        let kind = self.failure_kinds.choose_weighted(rng, |kind| kind.share);
        let reply = match kind.expect("shares").status {
            Some(status) => Reply::Failure {
                status,
                hint: self
                    .retry_after
                    .filter(|_| rng.random_bool(self.retry_after_share)),
            },
            None => Reply::ConnectionError,
        };

        let duration = if rng.random_bool(self.hang_share) {
            f64::INFINITY
        } else {
            self.failure_duration(is_down, rng)
        };
        Call {
            duration,
            reply,
            applies_write: rng.random_bool(self.lost_reply_share),
        }
    }
}

/// A call as it goes if the client waits for it.
pub struct Call {
    pub duration: f64,
    pub reply: Reply,
    pub applies_write: bool,
}

/// A hint that the client was given.
#[derive(Clone, Copy)]
struct Limit {
    status: u16,
    until: f64,
}

/// A service in one trial, with what lasts from one call to the next.
pub struct Server<'a> {
    pub service: &'a Service,
    start_time: f64,
    timeline: Timeline<'a>,
    limit: Option<Limit>,
}

impl Server<'_> {
    /// A call of a request that has a permanent error. The 400 carries no hint.
    pub fn refuse(&mut self, now: f64, rng: &mut ChaCha8Rng) -> Call {
        let is_down = self.timeline.is_down(now, rng);
        Call {
            duration: self.service.failure_duration(is_down, rng),
            reply: Reply::Failure {
                status: 400,
                hint: None,
            },
            applies_write: false,
        }
    }

    /// Any other call, which starts `now`.
    pub fn serve(&mut self, now: f64, rng: &mut ChaCha8Rng) -> Call {
        let is_down = self.timeline.is_down(now, rng);
        if let Some(limit) = self.limit_at(now) {
            return self.turn_away(limit, now, is_down, rng);
        }

        let failure_rate = self.failure_rate(now, is_down);
        if rng.random_bool(failure_rate) {
            return self.service.failure(is_down, rng);
        }

        Call {
            duration: self.service.success_duration(is_down, rng),
            reply: Reply::Success,
            applies_write: true,
        }
    }

    /// Notes a reply that reached the client in time. A hint runs from its arrival.
    pub fn deliver(&mut self, reply: Reply, started: f64, arrived: f64) {
        let was_turned_away = self.limit_at(started).is_some();
        if let Reply::Failure { status, hint } = reply
            && let Some(hint) = hint
            && !was_turned_away
        {
            let until = arrived + hint;
            self.limit = Some(Limit { status, until });
        }
    }

    fn limit_at(&self, now: f64) -> Option<Limit> {
        self.limit.filter(|limit| passes(limit.until, now))
    }

    /// The hint is the time left when the reply arrives, or 0 if none is.
    fn turn_away(&self, limit: Limit, now: f64, is_down: bool, rng: &mut ChaCha8Rng) -> Call {
        let duration = self.service.failure_duration(is_down, rng);
        let arrival = now + duration;
        let time_left = if passes(limit.until, arrival) {
            limit.until - arrival
        } else {
            0.0
        };

        Call {
            duration,
            reply: Reply::Failure {
                status: limit.status,
                hint: Some(time_left),
            },
            applies_write: false,
        }
    }

    fn failure_rate(&self, now: f64, is_down: bool) -> f64 {
        if is_down {
            return self.service.outage_failure_rate;
        }

        match &self.service.busy_hours {
            Some(busy) if busy.holds(self.start_time + now) => busy.failure_rate,
            Some(_) | None => self.service.failure_rate,
        }
    }
}
