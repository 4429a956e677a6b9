//! One run of clients that each need one optimistic write to the same record.
//!
//! An attempt is four messages: the read, the version, the write and the verdict. The write
//! succeeds if no other has since the read arrived, so the write's arrival is the only event. All
//! clients start at 0, so the time that a request has taken is the time of the run.

use super::event_queue::EventQueue;
use super::sample_buffer::{Distribution, Purpose, SampleBuffer, Streams};
use super::wait_cache::WaitCache;
use crate::model::fleet::Contention;
use crate::model::policy::{Failure, Policy};
use crate::model::request::{Answer, Decision, Ending, Request};
use crate::model::units::Seconds;
use crate::sim::rng::Seed;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct ContentionTally {
    /// The writes that reached the record.
    pub calls: u64,
    /// The clients that heard of their success.
    pub successes: u32,
    /// The clients that used up their attempts.
    pub exhausted: u32,
    /// When the last client stopped.
    pub finish: Seconds,
}

#[derive(Debug, Clone, Copy, Default)]
struct Writer {
    request: Request,
    /// From the start of its attempt until its read and its write reach the record.
    read_after: Seconds,
    write_after: Seconds,
}

struct Race<'c> {
    policy: &'c Policy,
    messages: SampleBuffer,
    jitter: SampleBuffer,
    waits: WaitCache,
    events: EventQueue,
    tally: ContentionTally,
}

/// The time after which a float can no longer tell the order of messages.
pub fn horizon(model: &Contention) -> Seconds {
    model.message_delay * (1_u64 << 47) as f64 / f64::from(model.clients.next_power_of_two())
}

/// `None` if the run passes its [`horizon`].
pub fn run(model: &Contention, seed: Seed, number: u64) -> Option<ContentionTally> {
    let streams = Streams::new(seed, number);
    let delays = Distribution::Normal {
        mean: model.message_delay,
        deviation: model.message_delay_sd,
    };
    let mut race = Race {
        policy: &model.policy,
        messages: streams.buffer(Purpose::Network, delays),
        jitter: streams.buffer(Purpose::Clients, Distribution::Uniform),
        waits: WaitCache::new(model.policy.backoff),
        events: EventQueue::new(),
        tally: ContentionTally::default(),
    };

    // From the last, so that the queue grows just once.
    let mut writers = vec![Writer::default(); model.clients as usize];
    for (index, writer) in writers.iter_mut().enumerate().rev() {
        race.attempt(index, writer);
    }

    let horizon = horizon(model);
    let mut changed_at = Seconds(f64::NEG_INFINITY);
    while let Some(index) = race.events.first_by(horizon.0) {
        let writer = &mut writers[index];
        let start = writer.request.elapsed;
        let has_won = start + writer.read_after > changed_at;
        if has_won {
            changed_at = start + writer.write_after;
        }
        race.tally.calls += 1;

        let verdict_after = writer.write_after + race.message();
        let goes_on = race.hear(writer, verdict_after, has_won) && race.attempt(index, writer);
        if !goes_on {
            race.events.clear(index);
        }
    }
    race.events.first().is_none().then_some(race.tally)
}

impl Race<'_> {
    #[inline(always)]
    fn message(&mut self) -> Seconds {
        Seconds(self.messages.take().abs())
    }

    /// Says whether the write is on its way.
    #[inline(always)]
    fn attempt(&mut self, index: usize, writer: &mut Writer) -> bool {
        writer.request.start_call();
        writer.read_after = self.message();
        let version_after = writer.read_after + self.message();
        if self
            .policy
            .deadline
            .cuts(writer.request.elapsed + version_after)
        {
            return self.hear(writer, version_after, false);
        }

        writer.write_after = version_after + self.message();
        self.events
            .set(index, (writer.request.elapsed + writer.write_after).0);
        true
    }

    /// Says whether another attempt follows.
    #[inline(always)]
    fn hear(&mut self, Writer { request, .. }: &mut Writer, after: Seconds, has_won: bool) -> bool {
        let answer = Answer {
            after,
            result: if has_won {
                Ok(())
            } else {
                Err(Failure::RETRYABLE)
            },
        };
        let reply = request.wait_for(self.policy, answer);
        let draw = |request: &_| self.waits.next_wait(request).at(self.jitter.take());
        let Decision::Stop(stop) = request.on_reply(self.policy, reply, draw) else {
            return true;
        };

        match stop.ending() {
            Ending::Success => self.tally.successes += 1,
            Ending::Exhausted => self.tally.exhausted += 1,
            Ending::Blocked | Ending::Deadline => {}
        }
        self.tally.finish = self.tally.finish.max(request.elapsed);
        false
    }
}
