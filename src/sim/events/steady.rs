//! Requests to a rate-limited service that has been under its load for long.
//!
//! One long run stands for it. Counting starts once the limit's first tokens are spent and the
//! longest request has had time to end, and goes by endings, so that no request is left half done.

use super::arrivals::Arrivals;
use super::conditions::Opening;
use super::fleet::Run;
use super::ledger::{Ledger, Outcome, StationLedger};
use super::open_requests::OpenRequest;
use super::sample_buffer::Streams;
use super::server;
use crate::model::fleet::{Fleet, Station};
use crate::model::policy::Policy;
use crate::model::rate_limit::Load;
use crate::model::request::Request;
use crate::model::service::Service;
use crate::model::units::Seconds;
use crate::sim::tally::RequestTally;
use crate::sim::trials::{Merge, Trials};
use rayon::prelude::*;

/// The most requests that come before the counting starts.
pub const LONGEST_WARM_UP: f64 = 2e6;
/// Failures come in bunches, so their spread is taken across so many parts of a run.
const PARTS: u64 = 16;
/// A run is cut short at so many calls for each request. Only a load that retries keep up makes so many.
const MOST_CALLS_EACH: f64 = 25.0;

#[derive(Default)]
pub struct SteadyTally {
    pub requests: RequestTally,
    /// The failures and the requests of each part.
    pub parts: Vec<(f64, f64)>,
}

struct Counter {
    tally: SteadyTally,
    /// Requests still to be counted: none until the warm-up is over.
    left: u64,
    part_size: u64,
    times: Vec<f64>,
    longest: Seconds,
    last_attempt: u32,
    counts_duplicates: bool,
}

impl Counter {
    /// What is left to count has failed, for all that is known.
    fn give_up(&mut self) {
        let unfinished = Request {
            attempts: MOST_CALLS_EACH as u32,
            ..Request::after_waiting(self.longest)
        };
        while self.left > 0 {
            self.count(&unfinished, Outcome::Unfinished);
        }
    }

    #[inline(always)]
    fn count(&mut self, request: &Request, outcome: Outcome) {
        let Some(left) = self.left.checked_sub(1) else {
            return;
        };
        self.left = left;

        let tally = &mut self.tally.requests;
        let is_success = outcome == Outcome::Success;
        tally.successes += u64::from(is_success);
        tally.last_successes += u64::from(is_success && request.attempts == self.last_attempt);
        tally.blocked += u64::from(outcome == Outcome::Blocked);
        tally.past_deadline += u64::from(outcome == Outcome::Deadline);
        tally.calls += u64::from(request.attempts);
        tally.waited += request.waited;
        self.times.push(request.elapsed.0);

        let part = &mut self.tally.parts[(left / self.part_size) as usize];
        part.0 += f64::from(!is_success);
        part.1 += 1.0;
    }
}

impl Ledger for Counter {
    #[inline(always)]
    fn of_station(&mut self, _: usize) -> &mut impl StationLedger {
        self
    }

    #[inline(always)]
    fn count_ending(&mut self, open: &OpenRequest, outcome: Outcome) {
        self.count(&open.request, outcome);
    }
}

impl StationLedger for Counter {
    #[inline(always)]
    fn count_duplicate(&mut self, is_second: bool) {
        self.tally.requests.duplicated +=
            u64::from(is_second && self.counts_duplicates && self.left > 0);
    }
}

/// The fewest trials whose parts are independent, within reason. Fewer can all fall between two
/// bunches of failures.
pub fn fewest_trials(service: &Service, load: Load, longest: Seconds) -> u64 {
    (PARTS as f64 * memory(service, load, longest)).min(LONGEST_WARM_UP) as u64
}

/// The requests over which the backlog of retries forgets its size. Near the limit it wanders as a
/// queue does, with no drift to speak of, between none and all that can wait.
fn memory(service: &Service, load: Load, longest: Seconds) -> f64 {
    let passing = load.limit.rate.per_second() * service.failure_rate.rest().0;
    let room = load.rate * longest.0 + load.limit.burst;
    (1.0 - load.rate / passing).powi(-2).min(room * room)
}

/// `longest` is the most time that a request can take.
pub fn simulate(
    policy: &Policy,
    service: &Service,
    load: Load,
    longest: Seconds,
    trials: Trials,
) -> SteadyTally {
    // With no duration, outages are followed only as far as calls meet them.
    let fleet = Fleet::of(
        policy.clone(),
        Station::of(service.clone()),
        load.rate,
        Seconds::ZERO,
    );
    let to_fill = load.rate * longest.0 + 50.0 * load.limit.burst;
    let warm_up = (to_fill + memory(service, load, longest)).min(LONGEST_WARM_UP);
    let runs = (trials.count as f64 / (4.0 * warm_up).max(1e5)).clamp(1.0, 1e4) as u64;

    let run = |number: u64| {
        let count = trials.count * (number + 1) / runs - trials.count * number / runs;
        let streams = Streams::new(trials.seed, number);
        let tally = match server::is_plain(fleet.front()) {
            true => play::<true>(&fleet, streams, [warm_up as u64, count], longest),
            false => play::<false>(&fleet, streams, [warm_up as u64, count], longest),
        };
        trials.progress.advance(count);
        tally
    };

    // They merge in a fixed order, whatever the threads do.
    let tallies: Vec<_> = (0..runs).into_par_iter().map(run).collect();
    let mut all = SteadyTally::default();
    for tally in tallies {
        all.requests.merge(tally.requests);
        all.parts.extend(tally.parts);
    }
    all
}

fn play<const PLAIN: bool>(
    fleet: &Fleet,
    streams: Streams,
    [warm_up, count]: [u64; 2],
    longest: Seconds,
) -> SteadyTally {
    let policy = fleet.innermost();
    let counter = Counter {
        tally: SteadyTally {
            parts: vec![(0.0, 0.0); PARTS as usize],
            ..SteadyTally::default()
        },
        left: 0,
        part_size: count.div_ceil(PARTS),
        times: Vec::new(),
        longest,
        last_attempt: policy.last_attempt(),
        counts_duplicates: !policy.idempotent,
    };
    let most_events = MOST_CALLS_EACH * (warm_up + count) as f64 + 1e5;
    let mut run = Run::<_, true, PLAIN>::new(
        fleet,
        &[Opening::default()],
        streams,
        counter,
        most_events as u64,
    );
    let endless = Fleet {
        duration: Seconds::INFINITE,
        ..fleet.clone()
    };

    let mut arrivals = Arrivals::new(&endless, streams);
    let mut warming = Some(warm_up);
    while let Some(times) = arrivals.next_block() {
        let is_cut_short = run.admit_all(times) < times.len();
        let counter = run.ledger();
        if let Some(left) = warming {
            warming = left
                .checked_sub(times.len() as u64)
                .filter(|_| !is_cut_short);
            counter.left = if warming.is_none() { count } else { 0 };
        }

        if is_cut_short {
            counter.give_up();
        }
        counter.tally.requests.times.add_all(&counter.times, false);
        counter.times.clear();
        if warming.is_none() && counter.left == 0 {
            break;
        }
    }
    std::mem::take(&mut run.ledger().tally)
}
