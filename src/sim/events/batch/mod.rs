//! One run of a batch: a request comes whenever another has ended.

mod pool;
mod queued;
mod tabled;

pub use pool::{MILESTONES, MOST_CALLS_EACH};

use super::client::{Clients, Step};
use super::conditions::Opening;
use super::fleet::{self, World};
use super::ledger::{Ledger, Outcome, StationLedger, TurnedAway};
use super::open_requests::{OpenRequest, Shared, Stage};
use super::sample_buffer::Streams;
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::units::Seconds;
use crate::sim::rng::{Seed, Uniform};
use pool::Turn;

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

impl StationLedger for BatchTally {
    #[inline(always)]
    fn count_call(&mut self, _: Seconds) {
        self.calls += 1;
    }

    #[inline(always)]
    fn count_turned_away(&mut self, why: TurnedAway) {
        self.turned_away += 1;
        self.over_limit += u64::from(why == TurnedAway::OverLimit);
    }
}

impl Ledger for BatchTally {
    #[inline(always)]
    fn of_station(&mut self, _: usize) -> &mut impl StationLedger {
        self
    }

    #[inline(always)]
    fn count_ending(&mut self, _: &OpenRequest, outcome: Outcome) {
        self.outcomes[outcome as usize] += 1;
    }
}

impl BatchTally {
    pub fn finish(&self) -> Seconds {
        self.milestones.last().copied().unwrap_or_default()
    }
}

/// For a fleet of one tier and no network. `None` if it makes too many calls.
pub fn run(fleet: &Fleet, job: &BatchJob, seed: Seed, number: u64) -> Option<BatchTally> {
    let streams = Streams::new(seed, number);
    if !fleet::is_direct(fleet) {
        queued::play(fleet, job, streams)
    } else if let Some(table) = tabled::table(fleet) {
        tabled::play(fleet, job, &table, streams)
    } else if fleet::is_plain(fleet) {
        play::<true>(fleet, job, streams)
    } else {
        play::<false>(fleet, job, streams)
    }
}

#[inline(never)]
fn play<const PLAIN: bool>(fleet: &Fleet, job: &BatchJob, streams: Streams) -> Option<BatchTally> {
    let mut clients = Clients::<PLAIN>::new(&fleet.tiers[0]);
    let mut world = World::new(fleet, Opening::default(), streams, BatchTally::default());

    let fresh = |born| OpenRequest::new(born, 0, Shared::default());
    let mut places = vec![fresh(Seconds::ZERO); pool::size(job)];

    let milestones = pool::work_through(
        job,
        #[inline(always)]
        |worker, _| {
            let open = &mut places[worker];
            if !PLAIN && open.request.attempts == 0 {
                open.shared.client = worker as u32 % fleet.tiers[0].clients;
                open.shared.caller.is_refused =
                    world.rng.chance(fleet.front().service.permanent_rate);
            }

            let step = match open.stage {
                Stage::Hearing(reply) if !PLAIN => clients.defend(open, reply, &mut world.rng),
                _ => world.attempt_directly(&mut clients, open),
            };
            if let Step::End(outcome, _) = step {
                world.tally.count_ending(open, outcome);
                *open = fresh(open.now());
            }
            Turn {
                due: open.now(),
                attempts: open.request.attempts,
            }
        },
    )?;
    Some(BatchTally {
        milestones,
        ..world.tally
    })
}
