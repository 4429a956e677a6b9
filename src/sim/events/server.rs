//! What becomes of a call that reaches the service: it queues, is shed, or takes a worker.

use super::conditions::Conditions;
use super::ledger::{Ledger, TurnedAway};
use super::open_requests::OpenRequest;
use super::sample_buffer::{Distribution, Purpose, SampleBuffer, Streams};
use super::workers::{Concurrency, Queue, Workers};
use crate::model::fleet::{Fleet, Server};
use crate::model::latency::Latency;
use crate::model::policy::Failure;
use crate::model::rate_limit::Limiter;
use crate::model::request::Answer;
use crate::model::service::Service;
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::call::{CallFate, Caller, Timing};
use crate::sim::rng::Uniform;

/// `PLAIN` promises that [`is_plain`] holds.
pub struct RunningServer<'f, const PLAIN: bool> {
    settings: Server,
    service: Service,
    /// That of every failure, in a plain fleet.
    plain_status: Status,
    conditions: Conditions<'f>,
    limiter: Option<Limiter>,
    workers: Option<Workers>,
    queue: Option<Queue>,
    concurrency: Concurrency,
    latencies: SampleBuffer,
    slow_latencies: Option<Box<SampleBuffer>>,
    failure_latencies: Option<Box<SampleBuffer>>,
    network: Option<SampleBuffer>,
    rng: SampleBuffer,
}

#[derive(Debug, Clone, Copy)]
pub struct Call {
    sent: Seconds,
    /// The time that it took to arrive.
    delay: Seconds,
    /// For how long its client waits, from its sending.
    patience: Seconds,
    /// For how long every tier above waits as well.
    wanted_for: Seconds,
}

impl Call {
    #[inline(always)]
    pub fn new(open: &OpenRequest, delay: Seconds, patience: Seconds) -> Self {
        Self {
            sent: open.now(),
            delay,
            patience,
            wanted_for: open.call_wanted_for(patience),
        }
    }

    #[inline(always)]
    fn taking(self, takes: Seconds) -> Timing {
        Timing {
            sent: self.sent,
            takes,
            patience: self.patience,
        }
    }
}

/// Whether calls differ in nothing but their latency and their luck, which is this engine's fast
/// path.
pub fn is_plain(fleet: &Fleet) -> bool {
    // Every field is named, so that a new one does not compile until it is handled or declined.
    let Service {
        failure_statuses,
        permanent_rate,
        failure_latency,
        slow_calls,
        hang_share,
        hint,
        lost_reply_share,
        // Both paths handle these alike.
        failure_rate: _,
        outages: _,
        outage_failure_rate: _,
        busy: _,
        latency: _,
        // A fleet has its own limit, which both paths handle too.
        load: _,
        // A fleet's clients do not look at their answers.
        bad_output_rate: _,
        false_success_rate: _,
    } = &fleet.service;
    let Server {
        slowdown,
        // Both paths handle these alike.
        workers: _,
        queue: _,
        max_queue_wait: _,
        drops_abandoned: _,
        exponential_latency: _,
    } = fleet.server;

    failure_statuses.sole().is_some()
        && failure_latency.is_none()
        && slow_calls.is_none()
        && hint.is_none()
        && [permanent_rate, hang_share, lost_reply_share]
            .iter()
            .all(|share| !share.is_some())
        && [slowdown, fleet.network_delay] == [Seconds::ZERO; 2]
}

pub fn latencies(
    fleet: &Fleet,
    streams: Streams,
    purpose: Purpose,
    latency: &Latency,
) -> SampleBuffer {
    let distribution = if fleet.server.exponential_latency {
        let mean = latency.median;
        Distribution::Exponential { mean }
    } else {
        Distribution::Latency(latency.clone())
    };
    streams.buffer(purpose, distribution)
}

/// If they differ from the others.
pub fn failure_latencies(fleet: &Fleet, streams: Streams) -> Option<Box<SampleBuffer>> {
    let distribution = Distribution::Latency(fleet.service.failure_latency.clone()?);
    Some(Box::new(
        streams.buffer(Purpose::FailureLatency, distribution),
    ))
}

impl<'f, const PLAIN: bool> RunningServer<'f, PLAIN> {
    pub fn new(fleet: &'f Fleet, streams: Streams) -> Self {
        let latencies = |purpose, latency| latencies(fleet, streams, purpose, latency);
        let slow_calls = fleet.service.slow_calls.as_ref();
        let trips = Distribution::Exponential {
            mean: fleet.network_delay,
        };

        Self {
            settings: fleet.server,
            service: fleet.service.clone(),
            plain_status: fleet
                .service
                .failure_statuses
                .sole()
                .unwrap_or(Status::UNAVAILABLE),
            conditions: Conditions::new(fleet, streams.rng(Purpose::Outages)),
            limiter: fleet.rate_limit.map(Limiter::new),
            workers: fleet.server.workers.map(Workers::new),
            queue: fleet.server.queue.map(Queue::new),
            concurrency: Concurrency::new(),
            latencies: latencies(Purpose::Latency, &fleet.service.latency),
            slow_latencies: slow_calls
                .map(|slow| Box::new(latencies(Purpose::SlowLatency, &slow.latency))),
            failure_latencies: failure_latencies(fleet, streams),
            network: (fleet.network_delay > Seconds::ZERO)
                .then(|| streams.buffer(Purpose::Network, trips)),
            rng: streams.buffer(Purpose::Failures, Distribution::Uniform),
        }
    }

    /// The time of one trip between a client and the service, if trips take any.
    #[inline(always)]
    pub fn trip(&mut self) -> Option<Seconds> {
        let trips = self.network.as_mut().filter(|_| !PLAIN)?;
        Some(Seconds(trips.take()))
    }

    /// Calls must arrive in the order of time.
    #[inline(always)]
    pub fn take(&mut self, call: Call, caller: &mut Caller, tally: &mut impl Ledger) -> Answer {
        let now = if PLAIN {
            call.sent
        } else {
            call.sent + call.delay
        };
        tally.count_call(now);
        let travel = self
            .trip()
            .map_or(Seconds::ZERO, |way_back| call.delay + way_back);

        if self
            .limiter
            .as_mut()
            .is_some_and(|limiter| !limiter.admits(now))
        {
            tally.count_turned_away(TurnedAway::OverLimit);
            return self.over_limit(travel);
        }

        let (worker, wait) = match &mut self.workers {
            Some(workers) => workers.next(now),
            None => (0, Seconds::ZERO),
        };
        if wait > Seconds::ZERO
            && let Some(shed_after) = self.turn_away(call, wait, tally)
        {
            tally.count_turned_away(TurnedAway::Shed);
            return self.shed(now, call.taking(shed_after + travel), caller);
        }

        let start = now + wait;
        let fails = self.rng.chance(self.conditions.failure_rate(start));
        let fate = match (PLAIN, fails) {
            (false, _) => caller.fate(now, fails),
            (true, true) => CallFate::Fails,
            (true, false) => CallFate::Served,
        };
        if fate == CallFate::TooEarly {
            tally.count_turned_away(TurnedAway::TooEarly);
        }
        let duration = self.duration(start, fate);
        if let Some(workers) = &mut self.workers {
            workers.occupy(worker, start + duration);
        }

        let takes = wait + duration + travel;
        tally.count_work(start, duration, takes.exceeds(call.wanted_for));
        self.answer(fate, call.taking(takes), caller, tally)
    }

    /// Whether a call has ever found every worker busy.
    pub fn has_been_full(&self) -> bool {
        self.workers.as_ref().is_some_and(Workers::have_been_full)
    }

    /// The calls in service that take up memory.
    #[inline(always)]
    pub fn calls_held(&self) -> usize {
        if PLAIN { 0 } else { self.concurrency.len() }
    }

    /// Queues a call that finds no worker. If it is not to be served, says after how long it is
    /// shed.
    #[inline(always)]
    fn turn_away(&mut self, call: Call, wait: Seconds, tally: &mut impl Ledger) -> Option<Seconds> {
        let now = call.sent + call.delay;
        if self
            .queue
            .as_mut()
            .is_some_and(|queue| !queue.join(now, now + wait))
        {
            return Some(Seconds::ZERO);
        }
        tally.count_wait(now, wait);

        let is_stale = self
            .settings
            .max_queue_wait
            .is_some_and(|longest| wait > longest);
        let is_abandoned = self.settings.drops_abandoned && call.delay + wait > call.patience;
        (is_stale || is_abandoned).then_some(wait)
    }

    /// It takes no worker, and its hint bars no call.
    #[inline(always)]
    fn over_limit(&mut self, travel: Seconds) -> Answer {
        let own = self.failure_latencies.as_mut().filter(|_| !PLAIN);
        let hint = (self.service.hint).filter(|hint| !PLAIN && self.rng.chance(hint.share));
        Answer {
            after: own.map_or(travel, |own| travel + Seconds(own.take())),
            result: Err(Failure {
                status: Status::TOO_MANY_REQUESTS,
                hint: hint.map(|hint| hint.length),
            }),
        }
    }

    #[inline(always)]
    fn shed(&mut self, now: Seconds, timing: Timing, caller: &mut Caller) -> Answer {
        if PLAIN {
            let result = Err(Failure::plain(Status::UNAVAILABLE));
            return Answer {
                after: timing.takes,
                result,
            };
        }
        caller.shed(&self.service, now, timing, &mut self.rng)
    }

    #[inline(always)]
    fn duration(&mut self, start: Seconds, fate: CallFate) -> Seconds {
        let usual = match (&mut self.failure_latencies, &mut self.slow_latencies) {
            (Some(own), _) if !PLAIN && fate != CallFate::Served => Seconds(own.take()),
            (_, Some(slow)) if !PLAIN && self.conditions.is_slow(start) => Seconds(slow.take()),
            _ => Seconds(self.latencies.take()),
        };
        if PLAIN || self.settings.slowdown == Seconds::ZERO {
            return usual;
        }
        self.concurrency.slow(start, usual, self.settings.slowdown)
    }

    #[inline(always)]
    fn answer(
        &mut self,
        fate: CallFate,
        timing: Timing,
        caller: &mut Caller,
        tally: &mut impl Ledger,
    ) -> Answer {
        if PLAIN && fate == CallFate::Fails {
            let result = Err(Failure::plain(self.plain_status));
            return Answer {
                after: timing.takes,
                result,
            };
        }

        let writes_before = caller.writes;
        let answer = caller.answer(&self.service, fate, timing, &mut self.rng);
        tally.count_duplicate((writes_before == 1) & (caller.writes > 1));
        answer
    }
}
