//! One run of a fleet: requests, their calls through the tiers, and their retries.
//!
//! A call's fate is known as soon as it reaches the service, so its client acts on it ahead of time. Only what
//! touches shared state waits its turn in the agenda: the next call, and a reply that defences must hear.

use super::agenda::Agenda;
use super::arrivals::Arrivals;
use super::defences::Guard;
use super::request::{Id, NOBODY, Reply, Request, Requests, Shared, Stage};
use super::server::{Call, Server};
use super::tally::{Ending, Tally};
use crate::model::fleet::{Defences, Fleet, Tier};
use crate::model::policy::Policy;
use crate::model::{greater, lesser};
use crate::sim::dice::{Dice, Seed};

/// A run is cut short when so many requests, of all tiers, and slowed calls are under way at once.
pub const MOST_UNDER_WAY: usize = 2_000_000;
/// Sums of decimal fractions that are this close, relatively, count as equal.
const TIE: f64 = 1.0 + 1e-12;
/// A timeout is looked at this much later, so that an answer at the same moment comes first in the agenda.
const AFTER_TIES: f64 = 1.0 + 2e-9;

/// Runs with the same seed and number have the same arrivals and outages, whatever the policy and the server.
/// The run is cut short if its tiers make more than `most_attempts` between them.
pub fn run(fleet: &Fleet, seed: Seed, number: u64, most_attempts: u64) -> Tally {
    let mut stream = seed.stream(number);
    let [arrivals, timeline, dice] = std::array::from_fn(|_| Dice::new(&mut stream));
    let mut arrivals = Arrivals::new(fleet, arrivals);
    let mut run = Run {
        fleet,
        layers: fleet.tiers.iter().map(|tier| Layer::new(tier, fleet.clients)).collect(),
        server: Server::new(fleet, timeline),
        requests: Requests::default(),
        agenda: Agenda::new(),
        dice,
        tally: Tally::new(fleet),
        attempts: 0,
    };
    let mut next_arrival = arrivals.next();
    while run.attempts <= most_attempts && run.requests.peak() + run.server.calls_held() <= MOST_UNDER_WAY {
        let due = match (run.agenda.first_by(next_arrival.unwrap_or(f64::INFINITY)), next_arrival) {
            (Some(id), _) => id as Id,
            (None, Some(now)) => {
                next_arrival = arrivals.next();
                run.admit(now)
            }
            (None, None) => return run.close(),
        };
        run.resume(due);
    }
    run.cut_short(next_arrival.into_iter().chain(arrivals))
}

struct Run<'f> {
    fleet: &'f Fleet,
    layers: Vec<Layer<'f>>,
    server: Server<'f>,
    requests: Requests,
    agenda: Agenda,
    dice: Dice,
    tally: Tally,
    attempts: u64,
}

/// A tier, and the state of its clients.
struct Layer<'f> {
    policy: &'f Policy,
    defences: Defences,
    /// One for each client; none if there are no defences.
    guards: Vec<Guard>,
    hears_successes: bool,
    retries_refusals: bool,
}

impl<'f> Layer<'f> {
    fn new(Tier { policy, defences }: &'f Tier, clients: u32) -> Self {
        Self {
            policy,
            defences: *defences,
            guards: vec![Guard::new(defences); if defences.any() { clients as usize } else { 0 }],
            hears_successes: defences.bucket.is_some() || defences.breaker.is_some(),
            retries_refusals: policy.retries_refusals(),
        }
    }

    /// For how long a call made at `elapsed` is awaited.
    #[inline(always)]
    fn patience(&self, elapsed: f64) -> f64 {
        lesser(greater(self.policy.deadline.cutoff() - elapsed, 0.0), self.policy.timeout)
    }
}

impl Run<'_> {
    #[inline(always)]
    fn admit(&mut self, now: f64) -> Id {
        self.tally.count_request(now);
        let clients = self.fleet.clients;
        let shared = Shared {
            client: if clients > 1 { (self.dice.uniform() * f64::from(clients)) as u32 } else { 0 },
            is_permanent: self.dice.chance(self.fleet.service.permanent_rate),
            ..Shared::default()
        };
        self.requests.add(Request::new(now, 0, f64::INFINITY, shared), None)
    }

    #[inline(always)]
    fn resume(&mut self, id: Id) {
        match self.requests[id].stage {
            Stage::Resting => self.attempt(id),
            Stage::Travelling(delay) => self.travelled(id, delay),
            Stage::Straying => {
                self.reach_service(id, 0.0, f64::NEG_INFINITY);
                self.remove(id);
            }
            Stage::Calling(child) => {
                self.requests[child].parent = NOBODY;
                self.hear_later(id, f64::INFINITY, Reply::Failure);
            }
            Stage::Hearing(reply, hint) => self.defend(id, reply, hint),
            Stage::Ended => unreachable!("a request leaves the agenda when it ends"),
        }
    }

    #[inline(always)]
    fn attempt(&mut self, id: Id) {
        self.attempts += 1;
        let (is_innermost, request) =
            (usize::from(self.requests[id].tier) + 1 == self.layers.len(), &mut self.requests[id]);
        let layer = &mut self.layers[usize::from(request.tier)];
        request.attempts += 1;
        let patience = layer.patience(request.elapsed);
        let guard = layer.guards.get_mut(request.shared.client as usize);
        if guard.is_some_and(|guard| !guard.admits(&layer.defences, request.now(), request.attempts == 1)) {
            self.give_up(id, Ending::Throttled, Reply::Failure);
        } else if !is_innermost {
            self.call_next_tier(id, patience);
        } else if self.fleet.network_delay > 0.0 {
            self.send(id, patience);
        } else {
            let (took, reply, hint) = self.reach_service(id, 0.0, patience);
            self.hear(id, took, reply, hint);
        }
    }

    #[inline(never)]
    fn call_next_tier(&mut self, id: Id, patience: f64) {
        let caller = &self.requests[id];
        let (now, wanted_for) = (caller.now(), lesser(caller.wanted_for - caller.elapsed, patience));
        let inner = Request { parent: id, ..Request::new(now, caller.tier + 1, wanted_for, caller.shared) };
        let inner = self.requests.add(inner, Some(caller.origin));
        self.requests[id].stage = Stage::Calling(inner);
        self.attempt(inner);
        match self.requests[id].stage {
            Stage::Calling(_) if patience < f64::INFINITY => self.schedule(id, (now + patience) * AFTER_TIES),
            Stage::Calling(_) => self.unschedule(id),
            _ => {}
        }
    }

    #[inline(never)]
    fn send(&mut self, id: Id, patience: f64) {
        let (delay, sender) = (self.fleet.network_delay * self.dice.exponential(), &mut self.requests[id]);
        let arrival = sender.now() + delay;
        if delay <= patience {
            sender.stage = Stage::Travelling(delay);
            return self.schedule(id, arrival);
        }
        let stray = Request { stage: Stage::Straying, ..Request::new(arrival, sender.tier, 0.0, sender.shared) };
        let origin = sender.origin;
        let stray = self.requests.add(stray, Some(origin));
        self.schedule(stray, arrival);
        self.hear_later(id, f64::INFINITY, Reply::Failure);
    }

    #[inline(never)]
    fn travelled(&mut self, id: Id, delay: f64) {
        let request = &self.requests[id];
        let patience = self.layers[usize::from(request.tier)].patience(request.elapsed);
        let (took, reply, hint) = self.reach_service(id, delay, patience);
        self.hear(id, took, reply, hint);
    }

    /// A call arrives, `delay` after it was sent. Gives the time from its sending to its answer, the reply and the hint.
    #[inline(always)]
    fn reach_service(&mut self, id: Id, delay: f64, patience: f64) -> (f64, Reply, f64) {
        let (service, request) = (&self.fleet.service, &self.requests[id]);
        let (sent, origin) = (request.now(), request.origin);
        let wanted_for = lesser(request.wanted_for - request.elapsed, patience) * TIE - delay;
        let shared = &mut self.requests[origin].shared;
        let call = Call {
            now: sent + delay,
            patience: patience - delay,
            wanted_for,
            is_permanent: shared.is_permanent,
            is_early: (sent + delay) * TIE < shared.not_before,
        };
        let answer = self.server.take(call, &mut self.dice, &mut self.tally);
        let mut took = delay + answer.after;
        if self.fleet.network_delay > 0.0 {
            took += self.fleet.network_delay * self.dice.exponential();
        }
        let (mut is_applied, mut hint) = (answer.reply == Reply::Success, 0.0);
        if answer.reply == Reply::Failure && answer.was_served {
            is_applied = !call.is_early && self.dice.chance(service.lost_reply_share);
            if call.is_early {
                hint = greater(shared.not_before - (sent + took), 0.0);
            } else if let Some(given) = service.hint.filter(|given| took <= patience && self.dice.chance(given.share)) {
                (hint, shared.not_before) = (given.seconds, sent + took + given.seconds);
            }
        }
        self.tally.counts.duplicates += u64::from(is_applied & (shared.writes == 1));
        shared.writes = shared.writes.saturating_add(u8::from(is_applied));
        (took, answer.reply, hint)
    }

    /// [`Self::hear`], out of line, for what the tiers pass up and for timeouts.
    #[inline(never)]
    fn hear_later(&mut self, id: Id, took: f64, reply: Reply) {
        self.hear(id, took, reply, 0.0);
    }

    /// The answer to a request's call comes `took` after it was made, unless the client gives up first.
    #[inline(always)]
    fn hear(&mut self, id: Id, mut took: f64, mut reply: Reply, mut hint: f64) {
        let request = &mut self.requests[id];
        let layer = &self.layers[usize::from(request.tier)];
        if took > layer.policy.timeout * TIE {
            (took, reply, hint) = (layer.policy.timeout, Reply::Timeout, 0.0);
        }
        request.elapsed += took;
        if layer.policy.deadline.cuts(request.elapsed) {
            (request.elapsed, reply) = (layer.policy.deadline.cutoff(), Reply::CutOff);
        }
        if reply == Reply::Success && !layer.hears_successes {
            self.end(id, Ending::Success, reply);
        } else if layer.guards.is_empty() {
            self.decide(id, reply, hint);
        } else {
            request.stage = Stage::Hearing(reply, hint);
            let now = request.now();
            self.schedule(id, now);
        }
    }

    #[inline(never)]
    fn defend(&mut self, id: Id, reply: Reply, hint: f64) {
        let request = &self.requests[id];
        let layer = &mut self.layers[usize::from(request.tier)];
        let retry_of =
            (request.attempts > 1).then_some(if request.timed_out { Reply::Timeout } else { Reply::Failure });
        layer.guards[request.shared.client as usize].record(&layer.defences, request.now(), reply, retry_of);
        self.decide(id, reply, hint);
    }

    /// Ends the request, or sets the time of its next attempt.
    #[inline(always)]
    fn decide(&mut self, id: Id, reply: Reply, hint: f64) {
        let request = &mut self.requests[id];
        let layer = &mut self.layers[usize::from(request.tier)];
        let policy = layer.policy;
        let ending = match reply {
            Reply::Success => Ending::Success,
            Reply::CutOff => Ending::Deadline,
            Reply::Refusal if !layer.retries_refusals => Ending::Blocked,
            _ if request.attempts >= policy.last_attempt() || policy.hints.stops(hint) => Ending::Exhausted,
            _ => {
                request.previous_wait =
                    policy.backoff.wait(request.attempts, request.previous_wait).at(self.dice.uniform());
                let wait = policy.hints.wait(request.previous_wait, hint);
                let next = policy.deadline.next(request.elapsed, request.waited, wait);
                let guard = layer.guards.get_mut(request.shared.client as usize);
                if next.go_on && guard.is_some_and(|guard| !guard.pays_for_retry(&layer.defences, reply)) {
                    Ending::Throttled
                } else {
                    (request.elapsed, request.waited) = (request.elapsed + next.pause, request.waited + next.pause);
                    (request.stage, request.timed_out) = (Stage::Resting, reply == Reply::Timeout);
                    if next.go_on {
                        let now = request.now();
                        return self.schedule(id, now);
                    }
                    Ending::Deadline
                }
            }
        };
        self.give_up(id, ending, reply);
    }

    /// [`Self::end`], out of line.
    #[inline(never)]
    fn give_up(&mut self, id: Id, ending: Ending, reply: Reply) {
        self.end(id, ending, reply);
    }

    #[inline(always)]
    fn end(&mut self, id: Id, ending: Ending, last_reply: Reply) {
        let Request { born, elapsed, tier, parent, .. } = self.requests[id];
        self.remove(id);
        if tier == 0 {
            self.tally.count_ending(born, elapsed, ending);
        } else if parent != NOBODY {
            let is_passed_up = matches!(last_reply, Reply::Success | Reply::Refusal);
            self.hear_later(parent, elapsed, if is_passed_up { last_reply } else { Reply::Failure });
        }
    }

    #[inline(always)]
    fn remove(&mut self, id: Id) {
        self.unschedule(id);
        self.requests.remove(id);
    }

    #[inline(always)]
    fn schedule(&mut self, id: Id, time: f64) {
        self.requests[id].is_in_agenda = true;
        self.agenda.set(id as usize, time);
    }

    #[inline(always)]
    fn unschedule(&mut self, id: Id) {
        if std::mem::take(&mut self.requests[id].is_in_agenda) {
            self.agenda.clear(id as usize);
        }
    }

    fn cut_short(mut self, still_to_come: impl Iterator<Item = f64>) -> Tally {
        for now in still_to_come {
            self.tally.count_request(now);
            self.tally.counts.never_made += 1;
        }
        self.tally.count_unfinished(self.requests.open().count() as u64 + self.tally.counts.never_made);
        self.close()
    }

    fn close(mut self) -> Tally {
        self.tally.close();
        let counts = &mut self.tally.counts;
        counts.workers_needed = self.server.workers_needed();
        assert_eq!(counts.endings.iter().sum::<u64>(), counts.requests, "every request ends once");
        self.tally
    }
}
