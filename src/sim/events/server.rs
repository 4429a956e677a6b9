//! What becomes of a call that reaches the service: it queues, is shed, or takes a worker.

use super::conditions::{Conditions, Opening};
use super::ledger::{StationLedger, TurnedAway};
use super::open_requests::OpenRequest;
use super::sample_buffer::{Distribution, Purpose, SampleBuffer, Streams};
use super::workers::{Concurrency, Queue, Workers};
use crate::model::fleet::{Server, Station};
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
    /// That of every failure, at a plain station.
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

/// Its times but the first count from its sending.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub sent: Seconds,
    /// The time that it took to arrive.
    pub delay: Seconds,
    /// For how long its client waits.
    patience: Seconds,
    /// For how long every caller above waits as well.
    pub wanted_for: Seconds,
    /// The deadline that it passes on; infinite for none.
    pub limit: Seconds,
}

impl Call {
    #[inline(always)]
    pub fn new(open: &OpenRequest, delay: Seconds, patience: Seconds) -> Self {
        Self {
            sent: open.now(),
            delay,
            patience,
            wanted_for: open.call_wanted_for(patience),
            limit: Seconds::INFINITE,
        }
    }

    /// Of a client with no caller above it, and no network.
    #[inline(always)]
    pub fn direct(sent: Seconds, patience: Seconds) -> Self {
        Self {
            sent,
            delay: Seconds::ZERO,
            patience,
            wanted_for: patience,
            limit: Seconds::INFINITE,
        }
    }

    #[inline(always)]
    pub fn arrival(&self) -> Seconds {
        self.sent + self.delay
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
pub fn is_plain(station: &Station) -> bool {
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
    } = &station.service;
    let Server {
        slowdown,
        // Both paths handle these alike.
        workers: _,
        queue: _,
        queue_order: _,
        max_queue_wait: _,
        drops_abandoned: _,
        exponential_latency: _,
    } = station.server;

    failure_statuses.sole().is_some()
        && failure_latency.is_none()
        && slow_calls.is_none()
        && hint.is_none()
        && station
            .incident
            .is_none_or(|incident| incident.latency_factor == 1.0)
        && [permanent_rate, hang_share, lost_reply_share]
            .iter()
            .all(|share| !share.is_some())
        && [slowdown, station.network_delay] == [Seconds::ZERO; 2]
}

pub fn latencies(
    station: &Station,
    streams: Streams,
    purpose: Purpose,
    latency: &Latency,
) -> SampleBuffer {
    let distribution = if station.server.exponential_latency {
        let mean = latency.median;
        Distribution::Exponential { mean }
    } else {
        Distribution::Latency(latency.clone())
    };
    streams.buffer(purpose, distribution)
}

/// If they differ from the others.
pub fn failure_latencies(station: &Station, streams: Streams) -> Option<Box<SampleBuffer>> {
    let distribution = Distribution::Latency(station.service.failure_latency.clone()?);
    Some(Box::new(
        streams.buffer(Purpose::FailureLatency, distribution),
    ))
}

impl<'f, const PLAIN: bool> RunningServer<'f, PLAIN> {
    pub fn new(
        station: &'f Station,
        duration: Seconds,
        opening: Opening,
        streams: Streams,
    ) -> Self {
        let latencies = |purpose, latency| latencies(station, streams, purpose, latency);
        let slow_calls = station.service.slow_calls.as_ref();
        let trips = Distribution::Exponential {
            mean: station.network_delay,
        };

        Self {
            settings: station.server,
            service: station.service.clone(),
            plain_status: station
                .service
                .failure_statuses
                .sole()
                .unwrap_or(Status::UNAVAILABLE),
            conditions: Conditions::new(station, duration, opening, streams),
            limiter: station.rate_limit.map(Limiter::new),
            workers: station.server.workers.map(Workers::new),
            queue: station.server.queue.map(Queue::new),
            concurrency: Concurrency::new(),
            latencies: latencies(Purpose::Latency, &station.service.latency),
            slow_latencies: slow_calls
                .map(|slow| Box::new(latencies(Purpose::SlowLatency, &slow.latency))),
            failure_latencies: failure_latencies(station, streams),
            network: (station.network_delay > Seconds::ZERO)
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

    /// The shortcut, for a station whose workers do nothing else and serve first come first. Calls
    /// must arrive in the order of time.
    #[inline(always)]
    pub fn take(
        &mut self,
        call: Call,
        caller: &mut Caller,
        tally: &mut impl StationLedger,
    ) -> Answer {
        let now = if PLAIN { call.sent } else { call.arrival() };
        let travel = match self.receive(call, now, tally) {
            Ok(travel) => travel,
            Err(refusal) => return refusal,
        };

        let (worker, wait) = match &mut self.workers {
            Some(workers) => workers.next(now),
            None => (0, Seconds::ZERO),
        };
        if wait > Seconds::ZERO {
            if self
                .queue
                .as_mut()
                .is_some_and(|queue| !queue.join(now, now + wait))
            {
                return self.shed(call, travel, caller, tally);
            }
            tally.count_queued();
            tally.count_wait(now, wait);
            if self.drops(call, wait) {
                return self.shed(call, wait + travel, caller, tally);
            }
        }

        let start = now + wait;
        let (duration, answer) = self.serve(call, start, [wait, travel], caller, tally);
        if let Some(workers) = &mut self.workers {
            workers.occupy(worker, start + duration);
        }
        let takes = wait + duration + travel;
        tally.count_work(
            start,
            duration,
            takes.exceeds(call.wanted_for) | self.is_cut(call, answer),
        );
        answer
    }

    /// Lets a call in, and says how long it travels both ways; or else answers for the rate limit.
    #[inline(always)]
    pub fn receive(
        &mut self,
        call: Call,
        now: Seconds,
        tally: &mut impl StationLedger,
    ) -> Result<Seconds, Answer> {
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
            return Err(self.over_limit(travel));
        }
        Ok(travel)
    }

    /// Whether a call is shed when its turn comes, after such a wait.
    #[inline(always)]
    pub fn drops(&self, call: Call, wait: Seconds) -> bool {
        let is_stale = self
            .settings
            .max_queue_wait
            .is_some_and(|longest| wait > longest);
        let is_abandoned = self.settings.drops_abandoned && call.delay + wait > call.patience;
        is_stale || is_abandoned || !PLAIN && call.delay + wait > call.limit
    }

    /// The station's own work on a call: how long it takes, and the answer if nothing else follows.
    #[inline(always)]
    pub fn serve(
        &mut self,
        call: Call,
        start: Seconds,
        [wait, travel]: [Seconds; 2],
        caller: &mut Caller,
        tally: &mut impl StationLedger,
    ) -> (Seconds, Answer) {
        let fails = self.rng.chance(self.conditions.failure_rate(start));
        let fate = match (PLAIN, fails) {
            (false, _) => caller.fate(call.arrival(), fails),
            (true, true) => CallFate::Fails,
            (true, false) => CallFate::Served,
        };
        if fate == CallFate::TooEarly {
            tally.count_turned_away(TurnedAway::TooEarly);
        }

        let duration = self.duration(start, fate);
        if !PLAIN && (call.delay + wait + duration).exceeds(call.limit) {
            return (
                (call.limit - call.delay - wait).max(Seconds::ZERO),
                Answer::NEVER,
            );
        }
        let timing = call.taking(wait + duration + travel);
        (duration, self.answer(fate, timing, caller, tally))
    }

    /// Whether work may have stopped at a deadline that was passed on.
    #[inline(always)]
    fn is_cut(&self, call: Call, answer: Answer) -> bool {
        !PLAIN && call.limit.is_finite() && !answer.after.is_finite()
    }

    /// The calls in service that take up memory.
    #[inline(always)]
    pub fn calls_held(&self) -> usize {
        if PLAIN { 0 } else { self.concurrency.len() }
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
    pub fn shed(
        &mut self,
        call: Call,
        takes: Seconds,
        caller: &mut Caller,
        tally: &mut impl StationLedger,
    ) -> Answer {
        tally.count_turned_away(TurnedAway::Shed);
        let timing = call.taking(takes);
        if PLAIN {
            let result = Err(Failure::plain(Status::UNAVAILABLE));
            return Answer {
                after: timing.takes,
                result,
            };
        }
        caller.shed(&self.service, call.arrival(), timing, &mut self.rng)
    }

    #[inline(always)]
    fn duration(&mut self, start: Seconds, fate: CallFate) -> Seconds {
        let usual = match (&mut self.failure_latencies, &mut self.slow_latencies) {
            (Some(own), _) if !PLAIN && fate != CallFate::Served => Seconds(own.take()),
            (_, Some(slow)) if !PLAIN && self.conditions.is_slow(start) => Seconds(slow.take()),
            _ => Seconds(self.latencies.take()),
        };
        if PLAIN {
            return usual;
        }

        let usual = usual * self.conditions.latency_factor();
        if self.settings.slowdown == Seconds::ZERO {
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
        tally: &mut impl StationLedger,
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
