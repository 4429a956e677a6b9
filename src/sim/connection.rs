//! A service as one trial meets it, and one request to it.

use super::call::{CallFate, Caller, Timing};
use super::outage::Phase;
use super::rng::{Rng, Uniform};
use crate::model::policy::Policy;
use crate::model::request::{Answer, Decision, Reply, Request, Stop};
use crate::model::service::Service;
use crate::model::units::{Seconds, Share};

/// What a trial knows of whether its service is down.
pub trait Health: Copy {
    /// Draws whether a call at `now` fails, given the chance of that if the service is down or not.
    fn fails(
        &mut self,
        service: &Service,
        now: Seconds,
        rate: impl Fn(bool) -> Share,
        rng: &mut Rng,
    ) -> bool;

    /// Whether that call has the latency of slow calls.
    fn is_slow(&self, service: &Service, now: Seconds) -> bool;
}

/// Times count from the start of the trial.
#[derive(Clone, Copy)]
pub struct Connection<'a, H> {
    pub service: &'a Service,
    pub health: H,
    /// The time of day at which the trial starts.
    pub clock: Seconds,
    pub caller: Caller,
}

pub struct Finished {
    pub request: Request,
    pub stop: Stop,
    pub last_reply: Reply,
}

impl Health for Phase {
    fn fails(
        &mut self,
        service: &Service,
        now: Seconds,
        rate: impl Fn(bool) -> Share,
        rng: &mut Rng,
    ) -> bool {
        *self = self.at(now, service, rng);
        rng.chance(rate(self.down))
    }

    fn is_slow(&self, service: &Service, now: Seconds) -> bool {
        Phase::is_slow(self, service, now)
    }
}

impl<'a, H: Health> Connection<'a, H> {
    pub fn new(service: &'a Service, health: H, clock: Seconds) -> Self {
        Self {
            service,
            health,
            clock,
            caller: Caller::default(),
        }
    }

    /// One request, from its first call at `start` to its end.
    pub fn request(&mut self, policy: &Policy, start: Seconds, rng: &mut Rng) -> Finished {
        self.caller.is_refused = rng.chance(self.service.permanent_rate);
        let mut request = Request::default();

        loop {
            let answer = self.call(start + request.elapsed, request.patience(policy), rng);
            let (last_reply, decision) =
                request.attempt(policy, answer, |wait| wait.at(rng.uniform()));
            if let Decision::Stop(stop) = decision {
                return Finished {
                    request,
                    stop,
                    last_reply,
                };
            }
        }
    }

    pub fn call(&mut self, sent: Seconds, patience: Seconds, rng: &mut Rng) -> Answer {
        let Self { service, clock, .. } = *self;
        let rate = |is_down| service.failure_rate_at(is_down, clock + sent);
        let fails = self.health.fails(service, sent, rate, rng);
        let fate = self.caller.fate(sent, fails);

        let is_slow = self.health.is_slow(service, sent);
        let latency = if fate == CallFate::Served {
            service.latency_when(is_slow)
        } else {
            service.latency_of_failures(is_slow)
        };
        let timing = Timing {
            sent,
            takes: rng.latency(latency),
            patience,
        };
        self.caller.answer(service, fate, timing, rng)
    }
}
