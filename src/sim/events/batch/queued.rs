//! A batch against a server whose answers are not known when its calls arrive, and so neither is
//! the time at which a worker comes free.

use super::BatchTally;
use super::pool;
use crate::model::fleet::{BatchJob, Fleet};
use crate::model::units::Seconds;
use crate::sim::events::conditions::Opening;
use crate::sim::events::fleet::Run;
use crate::sim::events::ledger::{Ledger, Outcome, StationLedger};
use crate::sim::events::open_requests::OpenRequest;
use crate::sim::events::sample_buffer::Streams;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

struct FreeWorkers {
    tally: BatchTally,
    /// The bits of the time at which each is free, which sort as it does, and its client.
    by_time: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Ledger for FreeWorkers {
    fn of_station(&mut self, _: usize) -> &mut impl StationLedger {
        &mut self.tally
    }

    fn count_ending(&mut self, open: &OpenRequest, outcome: Outcome) {
        self.tally.count_ending(open, outcome);
        self.by_time
            .push(Reverse((open.now().0.to_bits(), open.shared.client)));
    }
}

pub fn play(fleet: &Fleet, job: &BatchJob, streams: Streams) -> Option<BatchTally> {
    let workers = pool::size(job) as u32;
    let at_the_start = |worker| Reverse((0, worker % fleet.tiers[0].clients));
    let free = FreeWorkers {
        tally: BatchTally::default(),
        by_time: (0..workers).map(at_the_start).collect(),
    };
    let most_events = 3 * pool::most_turns(job);
    let mut run =
        Run::<_, false, false>::new(fleet, &[Opening::default()], streams, free, most_events);

    let mut asked = 0;
    while !run.is_spent() {
        let next = run.ledger().by_time.peek().map(|next| next.0);
        let now = next.map_or(Seconds::INFINITE, |(bits, _)| Seconds(f64::from_bits(bits)));
        if run.do_next_by(now) {
            continue;
        }

        let free = run.ledger();
        let Some(Reverse((_, client))) = free.by_time.pop() else {
            return Some(std::mem::take(&mut free.tally));
        };
        asked += 1;
        if asked > workers.into() {
            pool::pass_milestones(&mut free.tally.milestones, job, asked, now);
        }
        if asked <= job.requests {
            run.admit(now, client);
        }
    }
    None
}
