//! What becomes of a call that reaches the service.

use super::conditions::Conditions;
use super::request::{Answer, Reply, Request, Shared, TIE};
use super::supply::{Shape, Streams, Supply, Use};
use super::tally::Tally;
use super::workers::{Concurrency, Queue, Workers};
use crate::model::fleet::{self, Fleet};
use crate::model::service::Service;
use crate::model::{greater, lesser};

/// `PLAIN` promises that [`is_plain`] holds.
pub struct Server<'f, const PLAIN: bool> {
    settings: fleet::Server,
    service: Service,
    conditions: Conditions<'f>,
    workers: Option<Workers>,
    queue: Option<Queue>,
    concurrency: Concurrency,
    latencies: Supply,
    network: Option<Supply>,
    dice: Supply,
}

#[derive(Debug, Clone, Copy)]
pub struct Call {
    sent: f64,
    /// The time that it took to arrive.
    delay: f64,
    /// For how long its client waits, from its sending.
    patience: f64,
    /// For how long every tier above waits as well.
    wanted_for: f64,
}

impl Call {
    #[inline(always)]
    pub fn new(request: &Request, delay: f64, patience: f64) -> Self {
        Self {
            sent: request.now(),
            delay,
            patience,
            wanted_for: lesser(request.wanted_for - request.elapsed, patience),
        }
    }
}

/// Whether calls differ in nothing but their latency and their luck.
pub fn is_plain(fleet: &Fleet) -> bool {
    let service = &fleet.service;
    let rarities = [
        fleet.network_delay,
        fleet.server.slowdown,
        service.hang_share,
        service.lost_reply_share,
        service.permanent_rate,
    ];
    rarities == [0.0; 5] && service.hint.is_none() && service.failure_latency.is_none()
}

impl<'f, const PLAIN: bool> Server<'f, PLAIN> {
    pub fn new(fleet: &'f Fleet, streams: Streams) -> Self {
        let latency = match fleet.server.exponential_latency {
            true => Shape::Exponential(fleet.service.latency.median),
            false => Shape::LogNormal(fleet.service.latency),
        };
        let network = Shape::Exponential(fleet.network_delay);
        Self {
            settings: fleet.server,
            service: fleet.service.clone(),
            conditions: Conditions::new(fleet, streams.dice(Use::Outages)),
            workers: fleet.server.workers.map(Workers::new),
            queue: fleet.server.queue.map(Queue::new),
            concurrency: Concurrency::new(),
            latencies: streams.supply(Use::Latency, latency),
            network: (fleet.network_delay > 0.0).then(|| streams.supply(Use::Network, network)),
            dice: streams.supply(Use::Failures, Shape::Uniform),
        }
    }

    /// The time of one trip between a client and the service, if trips take any.
    #[inline(always)]
    pub fn trip(&mut self) -> Option<f64> {
        self.network.as_mut().filter(|_| !PLAIN).map(Supply::take)
    }

    /// Calls must arrive in the order of time.
    #[inline(always)]
    pub fn take(&mut self, call: Call, shared: &mut Shared, tally: &mut Tally) -> Answer {
        let now = if PLAIN {
            call.sent
        } else {
            call.sent + call.delay
        };
        tally.count_call(now);
        let travel = self.trip().map_or(0.0, |way_back| call.delay + way_back);
        let (worker, wait) = self
            .workers
            .as_mut()
            .map_or((0, 0.0), |workers| workers.next(now));
        if wait > 0.0
            && let Some(refused_after) = self.turn_away(call, wait, tally)
        {
            tally.counts.shed_calls += 1;
            return Answer {
                after: refused_after + travel,
                reply: Reply::Failure,
                hint: 0.0,
            };
        }
        let (is_permanent, is_early) = (
            !PLAIN && shared.is_permanent,
            !PLAIN && now * TIE < shared.not_before,
        );
        let start = now + wait;
        let fails = self.dice.chance(self.conditions.failure_rate(start));
        let duration = self.duration(start, fails | is_early | is_permanent);
        if let Some(workers) = &mut self.workers {
            workers.occupy(worker, start + duration);
        }
        let after = wait + duration + travel;
        tally.count_work(start, duration, after > call.wanted_for * TIE);
        if is_permanent {
            Answer {
                after,
                reply: Reply::Refusal,
                hint: 0.0,
            }
        } else if is_early {
            Answer {
                after,
                reply: Reply::Failure,
                hint: greater(shared.not_before - (call.sent + after), 0.0),
            }
        } else if fails {
            self.fail(call, after, shared, tally)
        } else {
            apply_write(shared, tally);
            Answer {
                after,
                reply: Reply::Success,
                hint: 0.0,
            }
        }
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

    /// Queues a call that finds no worker. If it is not to be served, says after how long it is refused.
    #[inline(always)]
    fn turn_away(&mut self, call: Call, wait: f64, tally: &mut Tally) -> Option<f64> {
        let now = call.sent + call.delay;
        if self
            .queue
            .as_mut()
            .is_some_and(|queue| !queue.join(now, now + wait))
        {
            return Some(0.0);
        }
        tally.count_wait(now, wait);
        let is_stale = self
            .settings
            .max_queue_wait
            .is_some_and(|longest| wait > longest);
        (is_stale || self.settings.drops_abandoned && call.delay + wait > call.patience)
            .then_some(wait)
    }

    #[inline(always)]
    fn duration(&mut self, start: f64, fails: bool) -> f64 {
        let usual = match self.service.failure_latency {
            Some(seconds) if !PLAIN && fails => seconds,
            _ => self.latencies.take(),
        };
        if PLAIN || self.settings.slowdown == 0.0 {
            usual
        } else {
            self.concurrency.slow(start, usual, self.settings.slowdown)
        }
    }

    #[inline(always)]
    fn fail(&mut self, call: Call, after: f64, shared: &mut Shared, tally: &mut Tally) -> Answer {
        if PLAIN {
            return Answer {
                after,
                reply: Reply::Failure,
                hint: 0.0,
            };
        }
        if self.dice.chance(self.service.lost_reply_share) {
            apply_write(shared, tally);
        }
        if self.dice.chance(self.service.hang_share) {
            return Answer::NEVER;
        }
        let hint = self
            .service
            .hint
            .filter(|hint| after <= call.patience * TIE && self.dice.chance(hint.share));
        if let Some(hint) = hint {
            shared.not_before = call.sent + after + hint.seconds;
        }
        Answer {
            after,
            reply: Reply::Failure,
            hint: hint.map_or(0.0, |hint| hint.seconds),
        }
    }
}

#[inline(always)]
fn apply_write(shared: &mut Shared, tally: &mut Tally) {
    tally.counts.duplicates += u64::from(shared.writes == 1);
    shared.writes = shared.writes.saturating_add(1);
}
