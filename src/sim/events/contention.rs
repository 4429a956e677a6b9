//! One run of clients that each need one optimistic write to the same record.
//!
//! An attempt is four messages: the read, the version, the write and the verdict. The write succeeds if no other
//! has since the read arrived, so the write's arrival is the only event.

use super::agenda::Agenda;
use super::supply::{Shape, Streams, Supply, Use};
use super::waits::Waits;
use crate::model::fleet::Contention;
use crate::sim::dice::Seed;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Outcome {
    /// The writes that reached the record.
    pub calls: u64,
    /// The clients that heard of their success.
    pub successes: u32,
    /// The clients that used up their attempts.
    pub exhausted: u32,
    /// When the last client stopped.
    pub finish: f64,
}

#[derive(Debug, Clone, Copy, Default)]
struct Client {
    /// When its read and its write reach the record.
    read_at: f64,
    write_at: f64,
    waited: f64,
    previous_wait: f64,
    attempts: u32,
}

struct Run<'c> {
    model: &'c Contention,
    messages: Supply,
    jitter: Supply,
    waits: Waits,

    agenda: Agenda,
    outcome: Outcome,
}

/// The time after which a float can no longer tell the order of messages.
pub fn horizon(model: &Contention) -> f64 {
    model.message_delay * (1_u64 << 47) as f64 / f64::from(model.clients.next_power_of_two())
}

/// `None` if the run passes its [`horizon`].
pub fn run(model: &Contention, seed: Seed, number: u64) -> Option<Outcome> {
    let streams = Streams { seed, run: number };
    let messages = streams.supply(
        Use::Network,
        Shape::Normal(model.message_delay, model.message_delay_sd),
    );
    let jitter = streams.supply(Use::Clients, Shape::Uniform);
    let mut run = Run {
        model,
        messages,
        jitter,
        waits: Waits::new(model.policy.backoff),
        agenda: Agenda::new(),
        outcome: Outcome::default(),
    };
    let mut clients = vec![Client::default(); model.clients as usize];
    for (index, client) in clients.iter_mut().enumerate().rev() {
        run.attempt(index, client, 0.0);
    }
    let (horizon, mut changed_at) = (horizon(model), f64::NEG_INFINITY);
    while let Some(index) = run.agenda.first_by(horizon) {
        let client = &mut clients[index];
        let has_won = client.read_at > changed_at;
        if has_won {
            changed_at = client.write_at;
        }
        run.outcome.calls += 1;
        if !run.hear(index, client, has_won) {
            run.agenda.clear(index);
        }
    }
    run.agenda.first().is_none().then_some(run.outcome)
}

impl Run<'_> {
    #[inline(always)]
    fn message(&mut self) -> f64 {
        self.messages.take().abs()
    }

    /// Says whether the client's write is on its way.
    #[inline(always)]
    fn attempt(&mut self, index: usize, client: &mut Client, now: f64) -> bool {
        client.read_at = now + self.message();
        let writes_at = client.read_at + self.message();
        if self.model.policy.deadline.cuts(writes_at) {
            return self.stop(writes_at);
        }
        (client.write_at, client.attempts) = (writes_at + self.message(), client.attempts + 1);
        self.agenda.set(index, client.write_at);
        true
    }

    /// Says whether another write of the client's is on its way.
    #[inline(always)]
    fn hear(&mut self, index: usize, client: &mut Client, has_won: bool) -> bool {
        let (policy, now) = (&self.model.policy, client.write_at + self.message());
        let is_cut_off = policy.deadline.cuts(now);
        if is_cut_off || has_won || client.attempts == policy.last_attempt() {
            self.outcome.successes += u32::from(has_won && !is_cut_off);
            self.outcome.exhausted += u32::from(!has_won && !is_cut_off);
            return self.stop(now);
        }
        client.previous_wait = self
            .waits
            .after(client.attempts, client.previous_wait)
            .at(self.jitter.take());
        let next = policy
            .deadline
            .next(now, client.waited, client.previous_wait);
        client.waited += next.pause;
        if next.go_on {
            self.attempt(index, client, now + next.pause)
        } else {
            self.stop(now + next.pause)
        }
    }

    fn stop(&mut self, now: f64) -> bool {
        self.outcome.finish = self
            .outcome
            .finish
            .max(now.min(self.model.policy.deadline.cutoff()));
        false
    }
}
