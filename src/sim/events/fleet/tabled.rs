//! The fast path of a direct and plain fleet, whose requests look up their [`Sequels`].

use super::{Engine, MOST_UNDER_WAY};
use crate::model::fleet::Fleet;
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::call::Caller;
use crate::sim::events::conditions::Opening;
use crate::sim::events::event_queue::EventQueue;
use crate::sim::events::ledger::{Ledger, Outcome};
use crate::sim::events::places::{Id, Places};
use crate::sim::events::sample_buffer::{Distribution, Purpose, SampleBuffer, Streams};
use crate::sim::events::sequels::Sequels;
use crate::sim::events::server::{Call, RunningServer};
use crate::sim::events::tally::FleetTally;

pub struct TabledRun<'f> {
    table: &'f [Sequels],
    timeout: Seconds,
    server: RunningServer<'f, true>,
    jitter: SampleBuffer,
    tally: FleetTally,
    resting: Places<Resting>,
    events: EventQueue,
}

/// All that is needed of a request between its attempts.
#[derive(Debug, Clone, Copy)]
struct Resting {
    born: Seconds,
    elapsed: Seconds,
    attempts: u32,
}

impl<'f> TabledRun<'f> {
    pub fn new(fleet: &'f Fleet, table: &'f [Sequels], opening: Opening, streams: Streams) -> Self {
        Self {
            table,
            timeout: fleet.innermost().timeout,
            server: RunningServer::new(fleet.front(), fleet.duration, opening, streams),
            jitter: streams.buffer(Purpose::Jitter, Distribution::Uniform),
            tally: FleetTally::new(fleet),
            resting: Places::new(),
            events: EventQueue::new(),
        }
    }

    #[inline(always)]
    fn retry_by(&mut self, now: f64) {
        while let Some(slot) = self.events.first_by(now) {
            let request = self.resting[slot as Id];
            match self.attempt(request, request.born + request.elapsed) {
                Some(next) => {
                    self.resting[slot as Id] = next;
                    self.events.set(slot, (next.born + next.elapsed).0);
                }
                None => {
                    self.resting.remove(slot as Id);
                    self.events.clear(slot);
                }
            }
        }
    }

    /// `None` if the request ends.
    #[inline(always)]
    fn attempt(
        &mut self,
        Resting {
            born,
            elapsed,
            attempts,
        }: Resting,
        now: Seconds,
    ) -> Option<Resting> {
        let call = Call::direct(now, self.timeout);
        let answer = self
            .server
            .take(call, &mut Caller::default(), self.tally.of_station(0));

        let sequels = || &self.table[attempts as usize];
        let (takes, sequel) = match answer.result.map_err(|failure| failure.status) {
            _ if answer.after.exceeds(self.timeout) => (self.timeout, &sequels().timed_out),
            Ok(()) => {
                self.tally
                    .count_end(born, elapsed + answer.after, Outcome::Success);
                return None;
            }
            Err(Status::UNAVAILABLE) => (answer.after, &sequels().unavailable),
            Err(Status::TOO_MANY_REQUESTS) => (answer.after, &sequels().over_limit),
            Err(_) => (answer.after, &sequels().failed),
        };

        if sequel.outcome != Outcome::Unfinished {
            self.tally.count_end(born, elapsed + takes, sequel.outcome);
            return None;
        }
        Some(Resting {
            born,
            elapsed: elapsed + takes + sequel.wait.at(self.jitter.take()),
            attempts: sequel.attempts,
        })
    }
}

impl Engine for TabledRun<'_> {
    #[inline(never)]
    fn admit_all(&mut self, times: &[f64]) -> usize {
        if self.resting.peak() > MOST_UNDER_WAY {
            return 0;
        }
        for &now in times {
            self.retry_by(now);
            let request = Resting {
                born: Seconds(now),
                // Adding −0 changes no number, so the compiler leaves it out.
                elapsed: Seconds(-0.0),
                attempts: 0,
            };
            if let Some(next) = self.attempt(request, request.born) {
                let slot = self.resting.add(next);
                self.events.set(slot as usize, (next.born + next.elapsed).0);
            }
        }
        times.len()
    }

    fn finish(&mut self) -> bool {
        self.retry_by(f64::INFINITY);
        true
    }

    fn tally(&mut self) -> &mut FleetTally {
        &mut self.tally
    }

    fn into_tally(self) -> FleetTally {
        self.tally
    }
}
