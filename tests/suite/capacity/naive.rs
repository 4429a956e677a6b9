//! Against a simulator that takes no shortcut: every start, end, timeout and wait is an event in
//! one heap.

use super::{figure, from_toml};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

const RATE: f64 = 20.0;
const DURATION: f64 = 60.0;
const LATENCY: f64 = 0.2;
const FAILURE_RATE: f64 = 0.25;
const BASE_DELAY: f64 = 0.3;
const RUNS: u64 = 60;

#[derive(Debug, Clone, Copy)]
struct Fleet {
    /// Attempts and timeout, outermost first.
    tiers: &'static [(u32, f64)],
    workers: u32,
    queue: usize,
    budget: Option<f64>,
    drops_abandoned: bool,
}

/// A request and the number of one of its attempts.
type Call = (usize, u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Arrive,
    Attempt(usize),
    Served(Call),
    Timeout(Call),
}

struct Request {
    tier: usize,
    caller: Option<Call>,
    attempts: u32,
    is_waiting: bool,
}

struct Run {
    fleet: Fleet,
    rng: ChaCha8Rng,
    now: f64,
    events: BinaryHeap<Reverse<(u64, Event)>>,
    requests: Vec<Request>,
    tokens: Vec<f64>,
    queue: VecDeque<Call>,
    busy: u32,
    /// Outermost requests, their successes, and calls to the service.
    counts: [f64; 3],
}

impl Run {
    fn play(fleet: Fleet, seed: u64) -> [f64; 3] {
        let rng = ChaCha8Rng::seed_from_u64(seed);
        let tokens = vec![10.0; fleet.tiers.len()];
        let (events, requests, queue) = Default::default();
        let mut run = Self {
            fleet,
            rng,
            now: 0.0,
            events,
            requests,
            tokens,
            queue,
            busy: 0,
            counts: [0.0; 3],
        };
        run.after_about(1.0 / RATE, Event::Arrive);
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
                self.counts[0] += 1.0;
                self.after_about(1.0 / RATE, Event::Arrive);
                self.start(0, None);
            }
            Event::Attempt(id) => self.attempt(id),
            Event::Timeout(call) => self.answer(call, false),
            Event::Served(call) => {
                let is_success = self.rng.random::<f64>() >= FAILURE_RATE;
                self.answer(call, is_success);
                self.busy -= 1;
                self.serve();
            }
        }
    }

    fn start(&mut self, tier: usize, caller: Option<Call>) {
        self.tokens[tier] = f64::min(10.0, self.tokens[tier] + self.fleet.budget.unwrap_or(0.0));
        self.requests.push(Request {
            tier,
            caller,
            attempts: 0,
            is_waiting: false,
        });
        self.attempt(self.requests.len() - 1);
    }

    fn attempt(&mut self, id: usize) {
        let request = &mut self.requests[id];
        request.attempts += 1;
        request.is_waiting = true;
        let call = (id, request.attempts);
        let tier = request.tier;
        self.after(self.fleet.tiers[tier].1, Event::Timeout(call));
        if tier + 1 < self.fleet.tiers.len() {
            return self.start(tier + 1, Some(call));
        }
        self.counts[2] += 1.0;
        if self.busy == self.fleet.workers && self.queue.len() == self.fleet.queue {
            return self.answer(call, false);
        }
        self.queue.push_back(call);
        self.serve();
    }

    fn serve(&mut self) {
        while self.busy < self.fleet.workers
            && let Some(call) = self.queue.pop_front()
        {
            if self.is_awaited(call) || !self.fleet.drops_abandoned {
                self.busy += 1;
                self.after_about(LATENCY, Event::Served(call));
            }
        }
    }

    fn answer(&mut self, call: Call, is_success: bool) {
        if !self.is_awaited(call) {
            return;
        }
        self.requests[call.0].is_waiting = false;
        let Request {
            tier,
            caller,
            attempts,
            ..
        } = self.requests[call.0];
        let can_pay = self.fleet.budget.is_none() || self.tokens[tier] >= 1.0;
        if !is_success && attempts < self.fleet.tiers[tier].0 && can_pay {
            self.tokens[tier] -= 1.0;
            let wait = self.rng.random::<f64>() * BASE_DELAY * f64::from(1 << (attempts - 1));
            self.after(wait, Event::Attempt(call.0));
        } else if let Some(caller) = caller {
            self.answer(caller, is_success);
        } else {
            self.counts[1] += f64::from(is_success);
        }
    }

    fn is_awaited(&self, (id, attempt): Call) -> bool {
        self.requests[id].is_waiting && self.requests[id].attempts == attempt
    }

    fn after(&mut self, seconds: f64, event: Event) {
        self.events
            .push(Reverse(((self.now + seconds).to_bits(), event)));
    }

    fn after_about(&mut self, mean: f64, event: Event) {
        let seconds = -mean * (1.0 - self.rng.random::<f64>()).ln();
        self.after(seconds, event);
    }
}

fn scenario(
    Fleet {
        tiers,
        workers,
        queue,
        budget,
        drops_abandoned,
    }: Fleet,
) -> String {
    let tiers: String = tiers
        .iter()
        .map(|(attempts, timeout)| {
            format!("[[tier]]\nattempts = {attempts}\ntimeout = {timeout}\n")
        })
        .collect();
    let budget = budget.map_or("none".into(), |share| share.to_string());
    format!(
        "service = {{ failure_rate = {FAILURE_RATE}, latency = {LATENCY} }}\npolicy = {{ \
         base_delay = {BASE_DELAY}, jitter = 'full' }}\n\
         [fleet]\nrate = {RATE}\nduration = {DURATION}\nworkers = {workers}\nqueue = {queue}\n\
         retry_budget = '{budget}'\n\
         exponential_latency = true\ndrop_abandoned = {drops_abandoned}\n[run]\nruns = {RUNS}\n\
         {tiers}"
    )
}

#[test]
fn the_shortcuts_change_no_result() {
    let usual = Fleet {
        tiers: &[(3, 0.5)],
        workers: 6,
        queue: 8,
        budget: None,
        drops_abandoned: false,
    };
    for fleet in [
        usual,
        Fleet {
            queue: 1000,
            drops_abandoned: true,
            ..usual
        },
        Fleet {
            budget: Some(0.25),
            ..usual
        },
        Fleet {
            tiers: &[(2, 1.1), (2, 0.7), (3, 0.4)],
            workers: 12,
            ..usual
        },
        Fleet {
            tiers: &[(2, 0.35), (3, 0.9), (2, 0.5)],
            workers: 11,
            queue: 3,
            ..usual
        },
        Fleet {
            tiers: &[(3, 0.45), (3, 0.6)],
            budget: Some(0.5),
            workers: 8,
            ..usual
        },
    ] {
        let runs: Vec<_> = (0..RUNS).map(|seed| Run::play(fleet, seed)).collect();
        let findings = from_toml(&scenario(fleet));
        for (name, count) in [("success_rate", 1), ("mean_calls", 2)] {
            let ratios = || runs.iter().map(|run| run[count] / run[0]);
            let mean = ratios().sum::<f64>() / RUNS as f64;
            let error = ratios()
                .map(|ratio| (ratio - mean).powi(2))
                .sum::<f64>()
                .sqrt()
                / RUNS as f64;
            let ours = figure(&findings, name);
            assert!(
                (ours - mean).abs() < 4.0 * f64::sqrt(2.0) * error,
                "{fleet:?}: {name} is {ours}, not {mean} ± {error}"
            );
        }
    }
}
