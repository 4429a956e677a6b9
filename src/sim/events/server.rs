//! What becomes of a call that reaches the service.

use super::conditions::Conditions;
use super::request::Reply;
use super::tally::Tally;
use super::workers::{Concurrency, Queue, Workers};
use crate::model::fleet::{self, Fleet};
use crate::model::service::Service;
use crate::sim::dice::Dice;

pub struct Server<'f> {
    settings: fleet::Server,
    service: &'f Service,
    conditions: Conditions<'f>,
    workers: Option<Workers>,
    queue: Option<Queue>,
    concurrency: Concurrency,
}

/// A call as it arrives.
#[derive(Debug, Clone, Copy)]
pub struct Call {
    pub now: f64,
    /// For how much longer its client waits.
    pub patience: f64,
    /// For how much longer every tier above it waits as well.
    pub wanted_for: f64,
    pub is_permanent: bool,
    /// It comes before the hint of an earlier failure has passed.
    pub is_early: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Answer {
    /// From the call's arrival; infinite if it never answers.
    pub after: f64,
    pub reply: Reply,
    pub was_served: bool,
}

impl<'f> Server<'f> {
    pub fn new(fleet: &'f Fleet, timeline: Dice) -> Self {
        Self {
            settings: fleet.server,
            service: &fleet.service,
            conditions: Conditions::new(fleet, timeline),
            workers: fleet.server.workers.map(Workers::new),
            queue: fleet.server.queue.map(Queue::new),
            concurrency: Concurrency::new(),
        }
    }

    /// Calls must come in the order of time.
    #[inline(always)]
    pub fn take(&mut self, call: Call, dice: &mut Dice, tally: &mut Tally) -> Answer {
        tally.count_call(call.now);
        let (worker, wait) = self.workers.as_ref().map_or((0, 0.0), |workers| workers.next(call.now));
        let start = call.now + wait;
        if wait > 0.0
            && let Some(after) = self.turn_away(call, wait, tally)
        {
            tally.counts.shed_calls += 1;
            return Answer { after, reply: Reply::Failure, was_served: false };
        }
        let failure_rate = self.conditions.failure_rate(start);
        let reply = match call {
            Call { is_permanent: true, .. } => Reply::Refusal,
            _ if call.is_early || dice.chance(failure_rate) => Reply::Failure,
            _ => Reply::Success,
        };
        let duration = self.duration(start, reply, dice);
        if let Some(workers) = &mut self.workers {
            workers.occupy(worker, start + duration);
        }
        let hangs = self.service.hang_share > 0.0
            && reply == Reply::Failure
            && !call.is_early
            && dice.chance(self.service.hang_share);
        tally.count_work(start, duration, wait + duration > call.wanted_for);
        Answer { after: if hangs { f64::INFINITY } else { wait + duration }, reply, was_served: true }
    }

    /// The most workers that were busy at once, if they are limited.
    pub fn workers_needed(&self) -> u32 {
        self.workers.as_ref().map_or(0, Workers::needed)
    }

    /// The calls in service that take up memory.
    #[inline(always)]
    pub fn calls_held(&self) -> usize {
        self.concurrency.len()
    }

    /// Queues a call that finds no worker. If it is not to be served, says after how long it is refused.
    #[inline(always)]
    fn turn_away(&mut self, call: Call, wait: f64, tally: &mut Tally) -> Option<f64> {
        if self.queue.as_mut().is_some_and(|queue| !queue.join(call.now, call.now + wait)) {
            return Some(0.0);
        }
        tally.count_wait(call.now, wait);
        let is_stale = self.settings.max_queue_wait.is_some_and(|longest| wait > longest);
        (is_stale || self.settings.drops_abandoned && wait > call.patience).then_some(wait)
    }

    #[inline(always)]
    fn duration(&mut self, start: f64, reply: Reply, dice: &mut Dice) -> f64 {
        let usual = match self.service.failure_latency {
            Some(seconds) if reply != Reply::Success => seconds,
            _ if self.settings.exponential_latency => self.service.latency.median * dice.exponential(),
            _ => dice.log_normal(self.service.latency),
        };
        if self.settings.slowdown == 0.0 {
            return usual;
        }
        let duration = usual + self.settings.slowdown * (self.concurrency.at(start) + 1) as f64;
        self.concurrency.add(start + duration);
        duration
    }
}
