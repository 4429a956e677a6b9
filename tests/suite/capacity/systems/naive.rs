//! A simulator that takes no shortcut: every start, end, timeout and wait is an event in one heap.
//! It follows the manual, and shares no code with the product.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

pub const RATE: f64 = 20.0;
pub const DURATION: f64 = 40.0;
pub const BASE_DELAY: f64 = 0.1;
pub const INCIDENT: std::ops::Range<f64> = 10.0..20.0;

/// Its latency is exponential.
#[derive(Debug, Clone, Copy, Default)]
pub struct Service {
    pub latency: f64,
    pub failure_rate: f64,
    pub workers: Option<u32>,
    pub queue: Option<usize>,
    pub is_lifo: bool,
    pub drops_abandoned: bool,
    /// In the incident it loses half of its workers, and calls take twice as long.
    pub has_incident: bool,
}

/// Its jitter is full.
#[derive(Debug, Clone, Copy, Default)]
pub struct Call {
    pub from: Option<usize>,
    pub to: usize,
    pub stage: u32,
    pub fan_out: u32,
    pub is_optional: bool,
    pub propagates: bool,
    pub attempts: u32,
    pub timeout: f64,
    pub budget: Option<f64>,
}

/// The first call is from outside.
#[derive(Debug, Clone)]
pub struct System {
    pub services: Vec<Service>,
    pub calls: Vec<Call>,
}

#[derive(Debug, Clone)]
pub struct Counts {
    pub requests: f64,
    pub successes: f64,
    pub time: f64,
    /// At each service.
    pub calls: Vec<f64>,
}

/// A request and the number of one of its attempts.
type Attempt = (usize, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Arrive,
    Retry(usize),
    Timeout(Attempt),
    OwnWorkDone(usize, bool),
    OutOfTime(usize),
    IncidentEnds,
}

struct Request {
    call: usize,
    born: f64,
    visit: Option<usize>,
    limit: f64,
    attempts: u32,
    is_waiting: bool,
}

struct Visit {
    service: usize,
    attempt: Attempt,
    limit: f64,
    stage: Option<u32>,
    pending: u32,
    has_failed: bool,
}

pub struct Run<'s> {
    system: &'s System,
    rng: ChaCha8Rng,
    now: f64,
    events: BinaryHeap<Reverse<(u64, Event)>>,
    requests: Vec<Request>,
    visits: Vec<Visit>,
    tokens: Vec<f64>,
    queues: Vec<VecDeque<usize>>,
    busy: Vec<u32>,
    counts: Counts,
}

impl<'s> Run<'s> {
    pub fn play(system: &'s System, seed: u64) -> Counts {
        let services = system.services.len();
        let mut run = Self {
            system,
            rng: ChaCha8Rng::seed_from_u64(seed),
            now: 0.0,
            events: BinaryHeap::new(),
            requests: Vec::new(),
            visits: Vec::new(),
            tokens: vec![10.0; system.calls.len()],
            queues: vec![VecDeque::new(); services],
            busy: vec![0; services],
            counts: Counts {
                requests: 0.0,
                successes: 0.0,
                time: 0.0,
                calls: vec![0.0; services],
            },
        };

        let first = run.about(1.0 / RATE);
        run.at(first, Event::Arrive);
        run.at(INCIDENT.end, Event::IncidentEnds);
        while let Some(Reverse((time, event))) = run.events.pop() {
            run.now = f64::from_bits(time);
            run.handle(event);
        }
        run.counts
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Arrive if self.now >= DURATION => {}
            Event::Arrive => {
                self.counts.requests += 1.0;
                let next = self.now + self.about(1.0 / RATE);
                self.at(next, Event::Arrive);
                self.start(0, None, f64::INFINITY);
            }
            Event::Retry(request) => self.attempt(request),
            Event::Timeout(attempt) => self.answer(attempt, false),
            Event::OwnWorkDone(visit, true) => self.next_stage(visit),
            Event::OwnWorkDone(visit, false) => self.finish(visit, Some(false)),
            Event::OutOfTime(visit) => self.finish(visit, None),
            Event::IncidentEnds => (0..self.busy.len()).for_each(|service| self.serve(service)),
        }
    }

    fn start(&mut self, call: usize, visit: Option<usize>, limit: f64) {
        let earned = self.system.calls[call].budget.unwrap_or(0.0);
        self.tokens[call] = f64::min(10.0, self.tokens[call] + earned);
        self.requests.push(Request {
            call,
            born: self.now,
            visit,
            limit,
            attempts: 0,
            is_waiting: false,
        });
        self.attempt(self.requests.len() - 1);
    }

    fn attempt(&mut self, id: usize) {
        let request = &mut self.requests[id];
        request.attempts += 1;
        request.is_waiting = true;
        let attempt = (id, request.attempts);
        let call = self.system.calls[request.call];
        let gives_up = request.limit.min(self.now + call.timeout);
        self.at(gives_up, Event::Timeout(attempt));

        self.counts.calls[call.to] += 1.0;
        let places = self.system.services[call.to].queue;
        if !self.has_a_worker(call.to) && places == Some(self.queues[call.to].len()) {
            return self.answer(attempt, false);
        }
        self.queues[call.to].push_back(self.visits.len());
        self.visits.push(Visit {
            service: call.to,
            attempt,
            limit: if call.propagates {
                gives_up
            } else {
                f64::INFINITY
            },
            stage: None,
            pending: 0,
            has_failed: false,
        });
        self.serve(call.to);
    }

    fn is_in_incident(&self, service: usize) -> bool {
        self.system.services[service].has_incident && INCIDENT.contains(&self.now)
    }

    fn has_a_worker(&self, service: usize) -> bool {
        let parts = if self.is_in_incident(service) { 2 } else { 1 };
        self.system.services[service]
            .workers
            .is_none_or(|all| self.busy[service] < all / parts)
    }

    fn serve(&mut self, index: usize) {
        let service = self.system.services[index];
        while self.has_a_worker(index) {
            let queue = &mut self.queues[index];
            let Some(id) = (if service.is_lifo {
                queue.pop_back()
            } else {
                queue.pop_front()
            }) else {
                return;
            };
            let Visit { attempt, limit, .. } = self.visits[id];
            if self.now >= limit || service.drops_abandoned && !self.is_awaited(attempt) {
                continue;
            }

            self.busy[index] += 1;
            let factor = if self.is_in_incident(index) { 2.0 } else { 1.0 };
            let done = self.now + self.about(factor * service.latency);
            let passes = self.rng.random::<f64>() >= service.failure_rate;
            match done > limit {
                true => self.at(limit, Event::OutOfTime(id)),
                false => self.at(done, Event::OwnWorkDone(id, passes)),
            }
        }
    }

    fn next_stage(&mut self, id: usize) {
        let Visit {
            service,
            stage,
            limit,
            has_failed,
            ..
        } = self.visits[id];
        let own = self
            .system
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.from == Some(service));
        let next = own
            .clone()
            .map(|(_, call)| call.stage)
            .filter(|&own| Some(own) > stage)
            .min();
        if has_failed || next.is_none() || self.now >= limit {
            let is_success = !has_failed && next.is_none();
            return self.finish(id, (is_success || self.now < limit).then_some(is_success));
        }

        let calls = own.filter(|(_, call)| Some(call.stage) == next);
        self.visits[id].stage = next;
        self.visits[id].pending = calls.clone().map(|(_, call)| call.fan_out).sum();
        for (index, call) in calls {
            (0..call.fan_out).for_each(|_| self.start(index, Some(id), limit));
        }
    }

    /// With `None` it does not answer.
    fn finish(&mut self, id: usize, is_success: Option<bool>) {
        let Visit {
            service, attempt, ..
        } = self.visits[id];
        self.busy[service] -= 1;
        self.serve(service);
        if let Some(is_success) = is_success {
            self.answer(attempt, is_success);
        }
    }

    fn answer(&mut self, attempt: Attempt, is_success: bool) {
        if !self.is_awaited(attempt) {
            return;
        }
        self.requests[attempt.0].is_waiting = false;
        let Request {
            call: index,
            born,
            visit,
            limit,
            attempts,
            ..
        } = self.requests[attempt.0];
        let call = self.system.calls[index];

        let next =
            self.now + self.rng.random::<f64>() * BASE_DELAY * f64::from(1 << (attempts - 1));
        let can_pay = call.budget.is_none() || self.tokens[index] >= 1.0;
        if !is_success && attempts < call.attempts && next < limit && can_pay {
            self.tokens[index] -= 1.0;
            self.at(next, Event::Retry(attempt.0));
        } else if let Some(id) = visit {
            let visit = &mut self.visits[id];
            visit.has_failed |= !is_success && !call.is_optional;
            visit.pending -= 1;
            if visit.pending == 0 {
                self.next_stage(id);
            }
        } else {
            self.counts.successes += f64::from(is_success);
            self.counts.time += self.now - born;
        }
    }

    fn is_awaited(&self, (id, attempt): Attempt) -> bool {
        self.requests[id].is_waiting && self.requests[id].attempts == attempt
    }

    /// Of two at one time, a timeout comes last: an answer at the very timeout is in time.
    fn at(&mut self, time: f64, event: Event) {
        let later = match event {
            Event::Timeout((request, _)) => 1e-9 / (1.0 + self.depth(request)),
            _ => 0.0,
        };
        self.events.push(Reverse(((time + later).to_bits(), event)));
    }

    fn depth(&self, request: usize) -> f64 {
        self.requests[request]
            .visit
            .map_or(0.0, |visit| 1.0 + self.depth(self.visits[visit].attempt.0))
    }

    fn about(&mut self, mean: f64) -> f64 {
        -mean * (1.0 - self.rng.random::<f64>()).ln()
    }
}
