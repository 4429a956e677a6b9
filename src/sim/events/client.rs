//! What the clients of one tier do with an answer.

use super::defences::Guard;
use super::request::{Answer, Reply, Request, Stage, TIE};
use super::tally::Ending;
use super::waits::Waits;
use crate::model::fleet::{Defences, Tier};
use crate::model::policy::Policy;
use crate::model::{greater, lesser};
use crate::sim::dice::Dice;

/// `PLAIN` promises that there are no defences.
pub struct Clients<const PLAIN: bool> {
    policy: Policy,
    waits: Waits,
    defences: Defences,
    /// One for each client; none if there are no defences.
    guards: Vec<Guard>,
    hears_successes: bool,
    retries_refusals: bool,
    cutoff: f64,
}

/// What a request does next.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// It goes on, when the stage that it is now in is due.
    Wait,
    End(Ending, Reply),
}

impl<const PLAIN: bool> Clients<PLAIN> {
    pub fn new(Tier { policy, defences }: &Tier, clients: u32) -> Self {
        Self {
            policy: policy.clone(),
            waits: Waits::new(policy.backoff),
            defences: *defences,
            guards: vec![Guard::new(defences); if defences.any() { clients as usize } else { 0 }],
            hears_successes: defences.bucket.is_some() || defences.breaker.is_some(),
            retries_refusals: policy.retries_refusals(),
            cutoff: policy.deadline.cutoff(),
        }
    }

    /// Starts an attempt, and says for how long its call is awaited; `None` if a breaker stops it.
    #[inline(always)]
    pub fn attempt(&mut self, request: &mut Request) -> Option<f64> {
        request.attempts += 1;
        let guard = self
            .guards
            .get_mut(request.shared.client as usize)
            .filter(|_| !PLAIN);
        let is_admitted = guard
            .is_none_or(|guard| guard.admits(&self.defences, request.now(), request.attempts == 1));
        is_admitted.then(|| self.patience(request))
    }

    #[inline(always)]
    pub fn patience(&self, request: &Request) -> f64 {
        lesser(
            greater(self.cutoff - request.elapsed, 0.0),
            self.policy.timeout,
        )
    }

    /// Takes the answer to a request's call, or gives up on it, ahead of time.
    #[inline(always)]
    pub fn hear(&mut self, request: &mut Request, mut answer: Answer, dice: &mut Dice) -> Step {
        if answer.after > self.policy.timeout * TIE {
            answer = Answer {
                after: self.policy.timeout,
                reply: Reply::Timeout,
                hint: 0.0,
            };
        }
        request.elapsed += answer.after;
        if request.elapsed > self.cutoff && self.policy.deadline.cuts(request.elapsed) {
            (request.elapsed, answer.reply) = (self.cutoff, Reply::CutOff);
        }
        if answer.reply == Reply::Success && (PLAIN || !self.hears_successes) {
            Step::End(Ending::Success, Reply::Success)
        } else if PLAIN || self.guards.is_empty() {
            self.decide(request, answer.reply, answer.hint, dice)
        } else {
            request.stage = Stage::Hearing(answer.reply, answer.hint);
            Step::Wait
        }
    }

    /// The reply reaches the client's defences, in its turn.
    #[inline(always)]
    pub fn defend(
        &mut self,
        request: &mut Request,
        reply: Reply,
        hint: f64,
        dice: &mut Dice,
    ) -> Step {
        let before = if request.timed_out {
            Reply::Timeout
        } else {
            Reply::Failure
        };
        let retry_of = (request.attempts > 1).then_some(before);
        self.guards[request.shared.client as usize].record(
            &self.defences,
            request.now(),
            reply,
            retry_of,
        );
        self.decide(request, reply, hint, dice)
    }

    /// Ends the request, or moves it on to its next attempt.
    #[inline(always)]
    fn decide(&mut self, request: &mut Request, reply: Reply, hint: f64, dice: &mut Dice) -> Step {
        let policy = &self.policy;
        // A request whose last answer is a refusal is blocked, whatever stops its retries.
        let end = |ending| {
            Step::End(
                if reply == Reply::Refusal {
                    Ending::Blocked
                } else {
                    ending
                },
                reply,
            )
        };
        match reply {
            Reply::Success => return end(Ending::Success),
            Reply::CutOff => return end(Ending::Deadline),
            Reply::Refusal if !self.retries_refusals => return end(Ending::Blocked),
            _ if request.attempts >= policy.last_attempt() || policy.hints.stops(hint) => {
                return end(Ending::Exhausted);
            }
            _ => {}
        }
        request.previous_wait = self
            .waits
            .after(request.attempts, request.previous_wait)
            .at(dice.uniform());
        let wait = if hint > 0.0 {
            policy.hints.wait(request.previous_wait, hint)
        } else {
            request.previous_wait
        };
        let next = policy.deadline.next(request.elapsed, request.waited, wait);
        let guard = self
            .guards
            .get_mut(request.shared.client as usize)
            .filter(|_| !PLAIN);
        if next.go_on && guard.is_some_and(|guard| !guard.pays_for_retry(&self.defences, reply)) {
            return end(Ending::Throttled);
        }
        (request.elapsed, request.waited) =
            (request.elapsed + next.pause, request.waited + next.pause);
        (request.stage, request.timed_out) = (Stage::Resting, reply == Reply::Timeout);
        if next.go_on {
            Step::Wait
        } else {
            end(Ending::Deadline)
        }
    }
}
