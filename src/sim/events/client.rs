//! The clients of one tier: each request decides for itself, and their defences may overrule it.

use super::defences::Guard;
use super::ledger::Outcome;
use super::open_requests::{OpenRequest, Stage};
use super::wait_cache::WaitCache;
use crate::model::defences::Defences;
use crate::model::fleet::Tier;
use crate::model::policy::Policy;
use crate::model::request::{Answer, Decision, Reply};
use crate::model::units::Seconds;
use crate::sim::rng::{Rng, Uniform};

/// `PLAIN` promises that there are no defences, and that no deadline is passed on.
pub struct Clients<const PLAIN: bool> {
    policy: Policy,
    waits: WaitCache,
    defences: Defences,
    count: u32,
    /// One for each client; none if there are no defences.
    guards: Vec<Guard>,
    guards_hear_successes: bool,
}

/// What a request does next.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// It goes on, when the stage that it is now in is due.
    Wait,
    /// With its last reply.
    End(Outcome, Reply),
}

impl<const PLAIN: bool> Clients<PLAIN> {
    pub fn new(
        Tier {
            policy,
            defences,
            clients,
            ..
        }: &Tier,
    ) -> Self {
        let guards = if defences.any() { *clients as usize } else { 0 };
        Self {
            policy: policy.clone(),
            waits: WaitCache::new(policy.backoff),
            defences: *defences,
            count: *clients,
            guards: vec![Guard::new(defences); guards],
            guards_hear_successes: defences.bucket.is_some()
                || defences.breaker.is_some()
                || defences.concurrent_budget.is_some(),
        }
    }

    /// Starts an attempt, and says for how long its call is awaited; `None` if a breaker stops it.
    #[inline(always)]
    pub fn attempt(&mut self, open: &mut OpenRequest) -> Option<Seconds> {
        open.request.start_call();
        if !PLAIN
            && let Some(guard) = self.guards.get_mut(open.shared.client as usize)
            && !guard.admits(&self.defences, open.now(), open.request.attempts == 1)
        {
            return None;
        }
        Some(self.patience(open))
    }

    #[inline(always)]
    pub fn patience(&self, open: &OpenRequest) -> Seconds {
        let own = open.request.patience(&self.policy);
        if PLAIN {
            own
        } else {
            own.min(open.time_left())
        }
    }

    /// Picks the holder of a new request's defences.
    #[inline(always)]
    pub fn pick_one(&self, rng: &mut Rng) -> u32 {
        match self.count {
            count @ 2.. if !PLAIN => (rng.uniform() * f64::from(count)) as u32,
            _ => 0,
        }
    }

    /// Takes the answer to a request's call, or gives up on it, ahead of time. A reply that the
    /// defences must hear waits its turn, as other requests share them.
    #[inline(always)]
    pub fn hear(&mut self, open: &mut OpenRequest, answer: Answer, rng: &mut Rng) -> Step {
        let would_wait = || answer.after.min(open.request.patience(&self.policy));
        let reply = if !PLAIN && open.limit.is_finite() && would_wait().exceeds(open.time_left()) {
            open.request.elapsed = open.limit;
            Reply::CutOff
        } else {
            open.request.wait_for(&self.policy, answer)
        };

        let is_for_the_guard = !PLAIN
            && !self.guards.is_empty()
            && (self.guards_hear_successes || reply != Reply::Success);

        if is_for_the_guard {
            open.stage = Stage::Hearing(reply);
            return Step::Wait;
        }
        self.decide(open, reply, rng)
    }

    /// The reply reaches the client's defences, in its turn.
    #[inline(always)]
    pub fn defend(&mut self, open: &mut OpenRequest, reply: Reply, rng: &mut Rng) -> Step {
        let guard = &mut self.guards[open.shared.client as usize];
        let after_timeout = (open.request.attempts > 1).then_some(open.timed_out);
        guard.record(
            &self.defences,
            &self.policy,
            open.now(),
            reply,
            after_timeout,
        );

        let step = self.decide(open, reply, rng);
        if let Step::End(..) = step {
            self.guards[open.shared.client as usize].end_request(&self.defences);
        }
        step
    }

    /// Ends the request, or moves it on to its next attempt.
    #[inline(always)]
    fn decide(&mut self, open: &mut OpenRequest, reply: Reply, rng: &mut Rng) -> Step {
        let replied = open.request.elapsed;
        let draw = |request: &_| self.waits.next_wait(request).at(rng.uniform());
        if let Decision::Stop(stop) = open.request.on_reply(&self.policy, reply, draw) {
            return Step::End(stop.ending().into(), reply);
        }

        if !PLAIN && open.limit.is_finite() && open.request.elapsed.reaches(open.limit) {
            open.request.elapsed = replied;
            return Step::End(Outcome::Deadline, reply);
        }

        open.timed_out = reply == Reply::TimedOut;
        if !PLAIN
            && let Some(guard) = self.guards.get_mut(open.shared.client as usize)
            && !guard.pays_for_retry(&self.defences, open.timed_out)
        {
            // It ends without making the wait.
            open.request.elapsed = replied;
            return Step::End(Outcome::Throttled, reply);
        }
        open.stage = Stage::Resting;
        Step::Wait
    }
}
