//! One request that is made to fail, with the chance that it would have.
//!
//! At each call, every way of not succeeding is tried. Those that end the request are counted with
//! their chances, and one of the others is followed, weighted for the rest.

use super::belief::Belief;
use super::leaning::{WaitDraws, draw_latency};
use crate::model::ladder::Setback;
use crate::model::latency::Latency;
use crate::model::policy::Policy;
use crate::model::request::{Answer, Decision, Request};
use crate::model::service::Service;
use crate::model::units::Seconds;
use crate::sim::call::{CallFate, Timing};
use crate::sim::connection::Connection;
use crate::sim::rng::{Rng, Uniform};

/// A float cannot tell this from certain success, so such a request counts as failed at once.
pub const NEGLIGIBLE: f64 = 1e-18;
/// A request with less than this share of what is counted already is followed only by chance.
const SLIGHT: f64 = 0.01;

/// All the failures of one kind, and one of them, picked by its chance.
#[derive(Clone, Copy)]
pub struct Failures<'a> {
    pub chance: f64,
    pub connection: Connection<'a, Belief>,
    pub end: Seconds,
}

/// A request between two calls.
#[derive(Clone, Copy)]
struct Path<'a> {
    connection: Connection<'a, Belief>,
    request: Request,
    /// But for the weight of its waits.
    chance: f64,
    waits: WaitDraws,
}

struct Failing<'a, 'r> {
    policy: &'a Policy,
    start: Seconds,
    rng: &'r mut Rng,
    stalled: Failures<'a>,
    stuck: Failures<'a>,
    /// The shares of successes and of failures that outlast the timeout.
    timing_out: [f64; 2],
}

/// The ways in which a request at `start` fails.
pub fn request<'a>(
    connection: Connection<'a, Belief>,
    policy: &'a Policy,
    start: Seconds,
    rng: &mut Rng,
) -> [(Setback, Failures<'a>); 2] {
    let none = Failures {
        chance: 0.0,
        connection,
        end: start,
    };
    let mut failing = Failing {
        policy,
        start,
        rng,
        stalled: none,
        stuck: none,
        timing_out: latencies(connection.service).map(|one| one.above(policy.timeout).0),
    };

    let refused = connection.service.permanent_rate;
    for (is_refused, share) in [(true, refused), (false, refused.rest())] {
        let mut path = Path {
            connection,
            request: Request::default(),
            chance: share.0,
            waits: WaitDraws::new(failing.rng),
        };
        path.connection.caller.is_refused = is_refused;
        let mut next = Some(path).filter(|_| share.is_some());
        while let Some(path) = next {
            next = failing
                .attempt(path)
                .and_then(|path| failing.worth_following(path));
        }
    }
    [
        (Setback::Stalled, failing.stalled),
        (Setback::Stuck, failing.stuck),
    ]
}

impl<'a> Failing<'a, '_> {
    /// Counts the ways in which the next call ends the request, and picks one in which it does not.
    fn attempt(&mut self, mut path: Path<'a>) -> Option<Path<'a>> {
        let service = path.connection.service;
        let sent = self.start + path.request.elapsed;
        let patience = path.request.patience(self.policy);

        if path.connection.caller.fate(sent, false) != CallFate::Served {
            let answer = path.connection.call(sent, patience, self.rng);
            return self.answer(path, answer);
        }

        path.connection.health.advance(sent, service, self.rng);
        let time_of_day = path.connection.clock + sent;
        let rates = [false, true].map(|is_down| service.failure_rate_at(is_down, time_of_day).0);
        let latency = service.latency_of_failures(false);
        let [slow_successes, slow_failures] = self.too_slow(&path);
        let answering = service.hang_share.rest().0 * (1.0 - slow_failures);
        let unanswered = service.hang_share.0 + service.hang_share.rest().0 * slow_failures;

        // A rare hint can decide the request, and so can a slow call if it takes a good part of the
        // time left. These are drawn more often; less so as attempts go on, or the weights of a
        // long request would drift apart.
        let often = 0.25 / f64::from(path.request.attempts + 1);
        let left = self.policy.deadline.limit - path.request.elapsed;
        let for_hints = often * f64::from(service.hint.is_some());
        let for_slowness = often * f64::from(left.is_finite() && patience * 10.0 > left);

        let mut picked = None;
        if let Some(mut heard) = path.given(rates.map(|rate| rate * answering)) {
            let in_time = 1.0 - slow_failures;
            let (takes, weight) = draw_latency(latency, patience, in_time, for_slowness, self.rng);
            heard.chance *= weight;

            let timing = Timing {
                sent,
                takes,
                patience,
            };
            for (failure, share) in service.failures() {
                let mut path = heard;
                path.chance *= share.0;
                path.connection.caller.hear(failure, timing);
                let answer = Answer {
                    after: timing.takes,
                    result: Err(failure),
                };
                picked = pick(picked, self.answer(path, answer), for_hints, self.rng);
            }
        }

        let silent = rates.map(|rate| rate * unanswered + (1.0 - rate) * slow_successes);
        let timed_out = path
            .given(silent)
            .and_then(|path| self.answer(path, Answer::NEVER));
        pick(picked, timed_out, for_slowness.max(for_hints), self.rng)
    }

    /// The chances that the client gives up on a success, and on a failure.
    fn too_slow(&self, path: &Path) -> [f64; 2] {
        let patience = path.request.patience(self.policy);
        if patience == self.policy.timeout {
            return self.timing_out;
        }

        let of_one = |latency: &Latency| {
            if latency.is_constant() {
                // A tie with the deadline falls as it does for the request itself.
                let end = path.request.elapsed + latency.median;
                return self.policy.deadline.cuts(end).into();
            }
            latency.above(patience).0
        };
        match latencies(path.connection.service) {
            [success, failure] if success == failure => [of_one(success); 2],
            both => both.map(of_one),
        }
    }

    /// The request after this answer and a wait, or `None` if that ends it.
    fn answer(&mut self, mut path: Path<'a>, answer: Answer) -> Option<Path<'a>> {
        let draw = |wait| {
            path.waits
                .draw(wait, self.policy, &path.connection, self.rng)
        };
        let (reply, decision) = path.request.attempt(self.policy, answer, draw);

        if let Decision::Stop(stop) = decision {
            self.count(path, Setback::of(stop.ending(), reply));
            return None;
        }
        Some(path)
    }

    fn count(&mut self, path: Path<'a>, setback: Setback) {
        let failures = match setback {
            Setback::Stalled => &mut self.stalled,
            Setback::Stuck | Setback::BadOutput => &mut self.stuck,
        };
        let chance = path.chance * path.waits.weight();
        failures.chance += chance;
        if self.rng.uniform() * failures.chance < chance {
            failures.connection = path.connection;
            failures.end = self.start + path.request.elapsed;
        }
    }

    fn worth_following(&mut self, mut path: Path<'a>) -> Option<Path<'a>> {
        let slight = SLIGHT * (self.stalled.chance + self.stuck.chance);
        let chance = path.chance * path.waits.weight();
        if path.chance < NEGLIGIBLE {
            self.count(path, Setback::Stalled);
            return None;
        } else if chance < slight {
            // Russian roulette: the survivors stand for the rest.
            if self.rng.uniform() * slight >= chance {
                return None;
            }
            path.chance *= slight / chance;
        }
        Some(path)
    }
}

/// Of a success, and of a failure.
fn latencies(service: &Service) -> [&Latency; 2] {
    [&service.latency, service.latency_of_failures(false)]
}

impl Path<'_> {
    /// After an event with these chances if the service is up and down, unless it cannot happen.
    fn given(mut self, chances: [f64; 2]) -> Option<Self> {
        if chances == [0.0; 2] {
            return None;
        }
        self.chance *= self.connection.health.observe(chances);
        (self.chance > 0.0).then_some(self)
    }
}

/// One of two ways in which a request goes on, to stand for both. They are picked by their
/// chances, but each at least `least` of the time.
#[inline(always)]
fn pick<'a>(
    a: Option<Path<'a>>,
    b: Option<Path<'a>>,
    least: f64,
    rng: &mut Rng,
) -> Option<Path<'a>> {
    let (Some(one), Some(other)) = (&a, &b) else {
        return a.or(b);
    };

    // What is in an outage is likely to fail again, and may outweigh the rest in the end.
    let [down, other_down] =
        [one, other].map(|path| path.chance * path.connection.health.chances()[1]);
    let mut share = one.chance / (one.chance + other.chance);
    if down + other_down > 0.0 {
        share = share.midpoint(down / (down + other_down));
    }

    let share = share.clamp(least, 1.0 - least);
    let (mut path, share) = if rng.uniform() < share {
        (*one, share)
    } else {
        (*other, 1.0 - share)
    };
    path.chance /= share;
    Some(path)
}
