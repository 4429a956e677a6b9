//! One run of a batch: a request comes whenever another has ended.

use super::client::{Clients, Step};
use super::event_queue::EventQueue;
use super::fleet::World;
use super::ledger::{Ledger, Outcome, TurnedAway};
use super::open_requests::{OpenRequest, Shared, Stage};
use super::sample_buffer::Streams;
use super::server;
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::request::Request;
use crate::model::units::Seconds;
use crate::sim::rng::{Seed, Uniform};

/// A run is given up at so many calls for each request, beside a million for the first few.
pub const MOST_CALLS_EACH: u64 = 1000;
pub const MILESTONES: u64 = 100;

#[derive(Debug, Clone, Default)]
pub struct BatchTally {
    /// By [`Outcome`].
    pub outcomes: [u64; 6],
    pub calls: u64,
    pub over_limit: u64,
    /// Those over the limit included.
    pub turned_away: u64,
    /// When each hundredth of the requests had ended. The last is the finish.
    pub milestones: Vec<Seconds>,
}

impl Ledger for BatchTally {
    #[inline(always)]
    fn count_call(&mut self, _: Seconds) {
        self.calls += 1;
    }

    #[inline(always)]
    fn count_turned_away(&mut self, why: TurnedAway) {
        self.turned_away += 1;
        self.over_limit += u64::from(why == TurnedAway::OverLimit);
    }

    #[inline(always)]
    fn count_ending(&mut self, _: Seconds, _: &Request, outcome: Outcome) {
        self.outcomes[outcome as usize] += 1;
    }
}

impl BatchTally {
    pub fn finish(&self) -> Seconds {
        self.milestones.last().copied().unwrap_or_default()
    }

    /// Notes those that so many ended requests reach, and says how many the next one takes.
    #[cold]
    fn pass_milestones(&mut self, ended: u64, all: u64, now: Seconds) -> u64 {
        let reached = ended * MILESTONES / all;
        self.milestones.resize(reached as usize, now);
        ((reached + 1) * all).div_ceil(MILESTONES)
    }
}

/// For a fleet of one tier and no network. `None` if it makes too many calls.
pub fn run(fleet: &Fleet, job: &BatchJob, seed: Seed, number: u64) -> Option<BatchTally> {
    let streams = Streams { seed, run: number };
    if server::is_plain(fleet) && !fleet.has_defences() {
        play::<true>(fleet, job, streams)
    } else {
        play::<false>(fleet, job, streams)
    }
}

#[inline(never)]
fn play<const PLAIN: bool>(fleet: &Fleet, job: &BatchJob, streams: Streams) -> Option<BatchTally> {
    let mut clients = Clients::<PLAIN>::new(&fleet.tiers[0], fleet.clients);
    let mut world = World::new(fleet, streams, BatchTally::default());

    // Each worker has one place, which holds its request. One that has ended stays there until its
    // time comes, so that the next request goes to the worker that is free first.
    let workers = u64::from(job.concurrency).min(job.requests);
    let mut places = vec![
        OpenRequest::new(Seconds::ZERO, 0, Seconds::INFINITE, Shared::default());
        workers as usize
    ];
    let mut events = EventQueue::of(&vec![0.0; places.len()]);
    let mut ended = 0;
    let mut next_milestone = 1;
    let mut events_left = job.requests * MOST_CALLS_EACH + 1_000_000;

    while let Some(worker) = events.first() {
        events_left = events_left.checked_sub(1)?;
        let open = &mut places[worker];
        if open.stage == Stage::Ended {
            ended += 1;
            if ended >= next_milestone {
                next_milestone = world.tally.pass_milestones(ended, job.requests, open.now());
            }
            if ended + workers > job.requests {
                events.clear(worker);
                continue;
            }
            *open = OpenRequest::new(open.now(), 0, Seconds::INFINITE, Shared::default());
        }
        if !PLAIN && open.request.attempts == 0 {
            open.shared.client = worker as u32 % fleet.clients;
            open.shared.caller.is_refused = world.rng.chance(fleet.service.permanent_rate);
        }

        let step = match open.stage {
            Stage::Hearing(reply) if !PLAIN => clients.defend(open, reply, &mut world.rng),
            _ => world.attempt_directly(&mut clients, open),
        };
        if let Step::End(outcome, _) = step {
            world.tally.count_ending(open.born, &open.request, outcome);
            open.stage = Stage::Ended;
        }
        events.set(worker, open.now().0);
    }
    Some(world.tally)
}
