//! One run of a fleet: requests, their calls through the tiers, and their retries.
//!
//! A call's fate is known as soon as it reaches the service, so its client acts on it ahead of time. Only what
//! touches shared state waits its turn in the agenda: the next call, and a reply that defences must hear.

use super::agenda::Agenda;
use super::arrivals::Arrivals;
use super::client::{Clients, Step};
use super::request::{Answer, Id, NOBODY, Reply, Request, Requests, Shared, Stage, TIE};
use super::server::{self, Call, Server};
use super::supply::{Streams, Use};
use super::tally::{Ending, Tally};
use crate::model::fleet::Fleet;
use crate::model::lesser;
use crate::sim::dice::{Dice, Seed};

/// A run is cut short when so many requests, of all tiers, and slowed calls are under way at once.
pub const MOST_UNDER_WAY: usize = 2_000_000;
const STOPPED_BY_BREAKER: Step = Step::End(Ending::Throttled, Reply::Failure);

/// Past either of these a run is cut short.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub events: u64,
    /// Among the requests that come after the last scripted event.
    pub failures_after: u64,
}

impl Limits {
    pub fn events(events: u64) -> Self {
        Self {
            events,
            failures_after: u64::MAX,
        }
    }
}

/// Runs with the same seed and number have the same arrivals and outages, whatever the policy and the server.
pub fn run(fleet: &Fleet, seed: Seed, number: u64, limits: Limits) -> Tally {
    let streams = Streams { seed, run: number };
    // The common kinds of fleet get their own copies of the code, without the checks that they do not need.
    let is_plain = server::is_plain(fleet) && !fleet.tiers.iter().any(|tier| tier.defences.any());
    match (
        fleet.tiers.len() == 1 && fleet.network_delay == 0.0,
        is_plain,
    ) {
        (true, true) => Run::<true, true>::play(fleet, streams, limits),
        (true, false) => Run::<true, false>::play(fleet, streams, limits),
        (false, true) => Run::<false, true>::play(fleet, streams, limits),
        (false, false) => Run::<false, false>::play(fleet, streams, limits),
    }
}

/// If calls are `DIRECT`, through one tier and no network, a request that ends at its first attempt is never stored.
struct Run<'f, const DIRECT: bool, const PLAIN: bool> {
    tiers: Vec<Clients<PLAIN>>,
    requests: Requests,
    agenda: Agenda,
    world: World<'f, PLAIN>,
    clients: u32,
    permanent_rate: f64,
    events_left: u64,
}

struct World<'f, const PLAIN: bool> {
    server: Server<'f, PLAIN>,
    dice: Dice,
    tally: Tally,
}

impl<const PLAIN: bool> World<'_, PLAIN> {
    /// An attempt of a request that has no tier above it, and reaches the service at once.
    #[inline(always)]
    fn attempt_directly(&mut self, clients: &mut Clients<PLAIN>, request: &mut Request) -> Step {
        let Some(patience) = clients.attempt(request) else {
            return STOPPED_BY_BREAKER;
        };
        let answer = self.server.take(
            Call::new(request, 0.0, patience),
            &mut request.shared,
            &mut self.tally,
        );
        clients.hear(request, answer, &mut self.dice)
    }
}

impl<const DIRECT: bool, const PLAIN: bool> Run<'_, DIRECT, PLAIN> {
    #[inline(never)]
    fn play(fleet: &Fleet, streams: Streams, limits: Limits) -> Tally {
        let mut run = Run::<DIRECT, PLAIN> {
            tiers: fleet
                .tiers
                .iter()
                .map(|tier| Clients::new(tier, fleet.clients))
                .collect(),
            requests: Requests::default(),
            agenda: Agenda::new(),
            world: World {
                server: Server::new(fleet, streams),
                dice: streams.dice(Use::Clients),
                tally: Tally::new(fleet),
            },
            clients: fleet.clients,
            permanent_rate: fleet.service.permanent_rate,
            events_left: limits.events,
        };
        let mut arrivals = Arrivals::new(fleet, streams);
        while let Some(times) = arrivals.next_block() {
            if run.world.tally.counts.failures_after > limits.failures_after {
                run.events_left = 0;
            }
            run.world.tally.count_requests(times);
            run.world.tally.counts.never_made += (times.len() - run.admit_all(times)) as u64;
        }
        run.catch_up(f64::INFINITY);
        run.close()
    }

    /// Says how many came before the run was cut short.
    #[inline(never)]
    fn admit_all(&mut self, times: &[f64]) -> usize {
        for (made, &now) in times.iter().enumerate() {
            if made == 0 && self.is_spent() || !self.catch_up(now) {
                return made;
            }
            self.admit(now);
        }
        times.len()
    }

    /// Does all that is due by `now`, unless the run is cut short first.
    #[inline(always)]
    fn catch_up(&mut self, now: f64) -> bool {
        while let Some(id) = self.agenda.first_by(now) {
            if self.is_spent() {
                return false;
            }
            self.events_left -= 1;
            if self.events_left.is_multiple_of(16) {
                self.requests.warm(self.agenda.front_runners());
            }
            self.resume(id as Id);
        }
        true
    }

    /// Once true, it stays so.
    #[inline(always)]
    fn is_spent(&self) -> bool {
        self.events_left == 0
            || self.requests.peak() + self.world.server.calls_held() > MOST_UNDER_WAY
    }

    #[inline(always)]
    fn admit(&mut self, now: f64) {
        let (dice, mut shared) = (&mut self.world.dice, Shared::default());
        if !PLAIN {
            shared.client = if self.clients > 1 {
                (dice.uniform() * f64::from(self.clients)) as u32
            } else {
                0
            };
            shared.is_permanent = dice.chance(self.permanent_rate);
        }
        let mut request = Request::new(now, 0, f64::INFINITY, shared);
        if !DIRECT {
            let id = self.requests.add(request, None);
            return self.attempt(id);
        }
        match self
            .world
            .attempt_directly(&mut self.tiers[0], &mut request)
        {
            Step::End(ending, _) => self.world.tally.count_ending(now, request.elapsed, ending),
            Step::Wait => {
                let id = self.requests.add(request, None);
                self.schedule(id, request.now());
            }
        }
    }

    #[inline(always)]
    fn resume(&mut self, id: Id) {
        let request = &mut self.requests[id];
        let clients = &mut self.tiers[if DIRECT { 0 } else { usize::from(request.tier) }];
        let step = match request.stage {
            Stage::Hearing(reply, hint) if !PLAIN => {
                clients.defend(request, reply, hint, &mut self.world.dice)
            }
            _ if DIRECT => self.world.attempt_directly(clients, request),
            Stage::Resting => return self.attempt(id),
            Stage::Travelling(delay) => {
                let patience = clients.patience(request);
                let answer = self.reach_service(id, delay, patience);
                self.hear(id, answer)
            }
            Stage::Straying => {
                self.reach_service(id, 0.0, f64::NEG_INFINITY);
                return self.remove(id);
            }
            Stage::Hearing(..) | Stage::Calling | Stage::Ended => {
                unreachable!("it would not be in the agenda")
            }
        };
        self.follow(id, step);
    }

    fn attempt(&mut self, mut id: Id) {
        let step = loop {
            let request = &mut self.requests[id];
            let tier = usize::from(request.tier);
            let Some(patience) = self.tiers[tier].attempt(request) else {
                break STOPPED_BY_BREAKER;
            };
            if tier + 1 < self.tiers.len() {
                id = self.call_next_tier(id, patience);
                continue;
            }
            let answer = match self.world.server.trip() {
                None => self.reach_service(id, 0.0, patience),
                Some(delay) if delay > patience => self.send_stray(id, delay),
                Some(delay) => {
                    request.stage = Stage::Travelling(delay);
                    break Step::Wait;
                }
            };
            break self.hear(id, answer);
        };
        self.follow(id, step);
    }

    #[inline(always)]
    fn call_next_tier(&mut self, id: Id, patience: f64) -> Id {
        self.unschedule(id);
        let caller = &mut self.requests[id];
        caller.stage = Stage::Calling;
        let wanted_for = lesser(caller.wanted_for - caller.elapsed, patience);
        let inner = Request {
            parent: id,
            ..Request::new(caller.now(), caller.tier + 1, wanted_for, caller.shared)
        };
        let origin = caller.origin;
        self.requests.add(inner, Some(origin))
    }

    /// Sends a call that will still be on its way when its client gives up.
    #[cold]
    fn send_stray(&mut self, id: Id, delay: f64) -> Answer {
        let sender = self.requests[id];
        let stray = Request {
            stage: Stage::Straying,
            ..Request::new(sender.now() + delay, sender.tier, 0.0, sender.shared)
        };
        let id = self.requests.add(stray, Some(sender.origin));
        self.schedule(id, stray.born);
        Answer::NEVER
    }

    #[inline(always)]
    fn reach_service(&mut self, id: Id, delay: f64, patience: f64) -> Answer {
        let (call, origin) = (
            Call::new(&self.requests[id], delay, patience),
            self.requests[id].origin,
        );
        self.world.server.take(
            call,
            &mut self.requests[origin].shared,
            &mut self.world.tally,
        )
    }

    #[inline(always)]
    fn hear(&mut self, id: Id, answer: Answer) -> Step {
        let request = &mut self.requests[id];
        self.tiers[usize::from(request.tier)].hear(request, answer, &mut self.world.dice)
    }

    /// Takes a step, and those that it causes in the tiers above.
    #[inline(always)]
    fn follow(&mut self, mut id: Id, mut step: Step) {
        while let Some((caller, answer)) = self.take_step(id, step) {
            (id, step) = (caller, self.hear(caller, answer));
        }
    }

    /// Gives the request above, if any, whose call is settled by this step.
    #[inline(always)]
    fn take_step(&mut self, id: Id, step: Step) -> Option<(Id, Answer)> {
        let request = &self.requests[id];
        let (
            &Request {
                born,
                elapsed,
                wanted_for,
                tier,
                parent,
                ..
            },
            due,
        ) = (request, request.due());
        let Step::End(ending, reply) = step else {
            self.schedule(id, due);
            let may_be_late = !DIRECT && parent != NOBODY && due > born + wanted_for;
            return may_be_late
                .then(|| self.first_to_give_up(id, due))
                .flatten()
                .map(|caller| (caller, Answer::NEVER));
        };
        self.remove(id);
        if DIRECT || tier == 0 {
            self.world.tally.count_ending(born, elapsed, ending);
            return None;
        }
        let reply = if matches!(reply, Reply::Success | Reply::Refusal) {
            reply
        } else {
            Reply::Failure
        };
        (parent != NOBODY).then_some((
            parent,
            Answer {
                after: elapsed,
                reply,
                hint: 0.0,
            },
        ))
    }

    /// Nothing more will come of this request before `due`. So the nearest caller above it that will not wait so
    /// long is sure to time out, and lets go of its call: no timeout needs an event.
    fn first_to_give_up(&mut self, mut inner: Id, due: f64) -> Option<Id> {
        loop {
            let id = Some(self.requests[inner].parent).filter(|&id| id != NOBODY)?;
            let caller = &self.requests[id];
            if due > (caller.now() + self.tiers[usize::from(caller.tier)].patience(caller)) * TIE {
                self.requests[inner].parent = NOBODY;
                return Some(id);
            }
            inner = id;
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

    fn close(self) -> Tally {
        let World {
            server, mut tally, ..
        } = self.world;
        if tally.counts.never_made > 0 || self.agenda.first().is_some() {
            tally.count_unfinished(self.requests.open().count() as u64 + tally.counts.never_made);
        }
        tally.close();
        tally.counts.was_full = server.has_been_full();
        assert_eq!(
            tally.counts.endings.iter().sum::<u64>(),
            tally.counts.requests,
            "every request ends once"
        );
        tally
    }
}
