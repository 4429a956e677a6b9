//! One run of a fleet: requests, their calls through the tiers, and their retries.
//!
//! A call's fate is known as soon as it reaches the service, so its client acts on it ahead of
//! time. Only what touches shared state waits its turn in the event queue: the next call, and a
//! reply that defences must hear.

use super::arrivals::Arrivals;
use super::client::{Clients, Step};
use super::event_queue::EventQueue;
use super::ledger::{Ledger, Outcome};
use super::open_requests::{Id, NOBODY, OpenRequest, OpenRequests, Shared, Stage};
use super::sample_buffer::{Purpose, Streams};
use super::server::{self, Call, RunningServer};
use super::tally::FleetTally;
use crate::model::fleet::Fleet;
use crate::model::policy::Failure;
use crate::model::request::{Answer, Reply};
use crate::model::status::Status;
use crate::model::units::{Seconds, Share};
use crate::sim::rng::{Rng, Seed, Uniform};

/// A run is cut short when so many requests, of all tiers, and slowed calls are under way at once.
pub const MOST_UNDER_WAY: usize = 2_000_000;
const UNAVAILABLE: Failure = Failure::plain(Status::UNAVAILABLE);
const STOPPED_BY_BREAKER: Step = Step::End(Outcome::Throttled, Reply::Failed(UNAVAILABLE));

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

/// Runs with the same seed and number have the same arrivals and outages, whatever the policy and
/// the server.
pub fn run(fleet: &Fleet, seed: Seed, number: u64, limits: Limits) -> FleetTally {
    let streams = Streams { seed, run: number };

    // The common kinds of fleet get their own copies of the code, without the checks that they do
    // not need.
    let is_direct = fleet.tiers.len() == 1 && fleet.network_delay == Seconds::ZERO;
    let is_plain = server::is_plain(fleet) && !fleet.has_defences();
    match (is_direct, is_plain) {
        (true, true) => Run::<_, true, true>::play(fleet, streams, limits),
        (true, false) => Run::<_, true, false>::play(fleet, streams, limits),
        (false, true) => Run::<_, false, true>::play(fleet, streams, limits),
        (false, false) => Run::<_, false, false>::play(fleet, streams, limits),
    }
}

/// If calls are `DIRECT`, through one tier and no network, a request that ends at its first attempt
/// is never stored.
pub(super) struct Run<'f, L, const DIRECT: bool, const PLAIN: bool> {
    tiers: Vec<Clients<PLAIN>>,
    requests: OpenRequests,
    events: EventQueue,
    world: World<'f, L, PLAIN>,
    /// The clients that can be told apart, by their defences.
    clients: u32,
    permanent_rate: Share,
    events_left: u64,
}

/// What an attempt needs beside its own request and tier, which can so be borrowed with it.
pub(super) struct World<'f, L, const PLAIN: bool> {
    server: RunningServer<'f, PLAIN>,
    pub rng: Rng,
    pub tally: L,
}

impl<'f, L: Ledger, const PLAIN: bool> World<'f, L, PLAIN> {
    pub fn new(fleet: &'f Fleet, streams: Streams, tally: L) -> Self {
        Self {
            server: RunningServer::new(fleet, streams),
            rng: streams.rng(Purpose::Clients),
            tally,
        }
    }

    /// An attempt of a request that has no tier above it, and reaches the service at once.
    #[inline(always)]
    pub fn attempt_directly(
        &mut self,
        clients: &mut Clients<PLAIN>,
        open: &mut OpenRequest,
    ) -> Step {
        let Some(patience) = clients.attempt(open) else {
            return STOPPED_BY_BREAKER;
        };
        let call = Call::new(open, Seconds::ZERO, patience);
        let answer = self
            .server
            .take(call, &mut open.shared.caller, &mut self.tally);
        clients.hear(open, answer, &mut self.rng)
    }
}

impl<const DIRECT: bool, const PLAIN: bool> Run<'_, FleetTally, DIRECT, PLAIN> {
    #[inline(never)]
    fn play(fleet: &Fleet, streams: Streams, limits: Limits) -> FleetTally {
        let tally = FleetTally::new(fleet);
        let mut run = Run::<_, DIRECT, PLAIN>::new(fleet, streams, tally, limits.events);

        let mut arrivals = Arrivals::new(fleet, streams);
        while let Some(times) = arrivals.next_block() {
            if run.world.tally.counts.failures_after > limits.failures_after {
                run.events_left = 0;
            }
            run.world.tally.count_requests(times);
            let made = run.admit_all(times);
            run.world.tally.counts.never_made += (times.len() - made) as u64;
        }

        run.catch_up(Seconds::INFINITE);
        run.close()
    }

    fn close(self) -> FleetTally {
        let World {
            server, mut tally, ..
        } = self.world;
        if tally.counts.never_made > 0 || self.events.first().is_some() {
            tally.count_unfinished(self.requests.outermost_open() + tally.counts.never_made);
        }
        tally.close();
        tally.counts.was_full = server.has_been_full();

        let ended: u64 = tally.counts.outcomes.iter().sum();
        assert_eq!(ended, tally.counts.requests, "every request ends once");
        tally
    }
}

impl<'f, L: Ledger, const DIRECT: bool, const PLAIN: bool> Run<'f, L, DIRECT, PLAIN> {
    pub fn new(fleet: &'f Fleet, streams: Streams, tally: L, most_events: u64) -> Self {
        let tiers = fleet.tiers.iter();
        Self {
            tiers: tiers
                .map(|tier| Clients::new(tier, fleet.clients))
                .collect(),
            requests: OpenRequests::default(),
            events: EventQueue::new(),
            world: World::new(fleet, streams, tally),
            clients: if fleet.has_defences() {
                fleet.clients
            } else {
                1
            },
            permanent_rate: fleet.service.permanent_rate,
            events_left: most_events,
        }
    }

    pub fn ledger(&mut self) -> &mut L {
        &mut self.world.tally
    }

    /// Says how many came before the run was cut short.
    #[inline(never)]
    pub fn admit_all(&mut self, times: &[f64]) -> usize {
        if self.is_spent() {
            return 0;
        }
        for (made, &now) in times.iter().enumerate() {
            if !self.catch_up(Seconds(now)) {
                return made;
            }
            self.admit(Seconds(now));
        }
        times.len()
    }

    /// Does all that is due by `now`, unless the run is cut short first.
    #[inline(always)]
    fn catch_up(&mut self, now: Seconds) -> bool {
        while let Some(id) = self.events.first_by(now.0) {
            if self.is_spent() {
                return false;
            }
            self.events_left -= 1;
            if self.events_left.is_multiple_of(16) {
                self.requests.warm(self.events.front_runners());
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
    fn admit(&mut self, now: Seconds) {
        let mut shared = Shared::default();
        if !PLAIN {
            let rng = &mut self.world.rng;
            if self.clients > 1 {
                shared.client = (rng.uniform() * f64::from(self.clients)) as u32;
            }
            shared.caller.is_refused = rng.chance(self.permanent_rate);
        }

        let mut open = OpenRequest::new(now, 0, Seconds::INFINITE, shared);
        if !DIRECT {
            let id = self.requests.add(open, None);
            return self.attempt(id);
        }
        match self.world.attempt_directly(&mut self.tiers[0], &mut open) {
            Step::End(outcome, _) => self.world.tally.count_ending(now, &open.request, outcome),
            Step::Wait => {
                let id = self.requests.add(open, None);
                self.schedule(id, open.now());
            }
        }
    }

    #[inline(always)]
    fn resume(&mut self, id: Id) {
        let open = &mut self.requests[id];
        let clients = &mut self.tiers[if DIRECT { 0 } else { usize::from(open.tier) }];

        let step = match open.stage {
            Stage::Hearing(reply) if !PLAIN => clients.defend(open, reply, &mut self.world.rng),
            // A direct request has no other stage than rest.
            _ if DIRECT => self.world.attempt_directly(clients, open),
            Stage::Resting => return self.attempt(id),
            Stage::Travelling(delay) => {
                let patience = clients.patience(open);
                let answer = self.reach_service(id, delay, patience);
                self.hear(id, answer)
            }
            Stage::Straying => {
                // Its client gave up before it arrived.
                self.reach_service(id, Seconds::ZERO, Seconds(f64::NEG_INFINITY));
                return self.remove(id);
            }
            Stage::Hearing(_) | Stage::Calling | Stage::Ended => unreachable!("it has no event"),
        };
        self.follow(id, step);
    }

    /// Makes an attempt, and with it the first attempt of every tier inside.
    fn attempt(&mut self, mut id: Id) {
        let step = loop {
            let open = &mut self.requests[id];
            let tier = usize::from(open.tier);
            let Some(patience) = self.tiers[tier].attempt(open) else {
                break STOPPED_BY_BREAKER;
            };
            if tier + 1 < self.tiers.len() {
                id = self.call_next_tier(id, patience);
                continue;
            }

            let answer = match self.world.server.trip() {
                None => self.reach_service(id, Seconds::ZERO, patience),
                Some(delay) if delay > patience => self.send_stray(id, delay),
                Some(delay) => {
                    open.stage = Stage::Travelling(delay);
                    break Step::Wait;
                }
            };
            break self.hear(id, answer);
        };
        self.follow(id, step);
    }

    #[inline(always)]
    fn call_next_tier(&mut self, id: Id, patience: Seconds) -> Id {
        self.unschedule(id);
        let caller = &mut self.requests[id];
        caller.stage = Stage::Calling;

        let origin = caller.origin;
        let inner = OpenRequest::new(
            caller.now(),
            caller.tier + 1,
            caller.call_wanted_for(patience),
            caller.shared,
        );
        self.requests.add(
            OpenRequest {
                parent: id,
                ..inner
            },
            Some(origin),
        )
    }

    /// Sends a call that will still be on its way when its client gives up.
    #[cold]
    fn send_stray(&mut self, id: Id, delay: Seconds) -> Answer {
        let sender = self.requests[id];
        let mut stray = OpenRequest::new(
            sender.now() + delay,
            sender.tier,
            Seconds::ZERO,
            sender.shared,
        );
        stray.stage = Stage::Straying;

        let id = self.requests.add(stray, Some(sender.origin));
        self.schedule(id, stray.born);
        Answer::NEVER
    }

    #[inline(always)]
    fn reach_service(&mut self, id: Id, delay: Seconds, patience: Seconds) -> Answer {
        let call = Call::new(&self.requests[id], delay, patience);
        let origin = self.requests[id].origin;
        let caller = &mut self.requests[origin].shared.caller;
        self.world.server.take(call, caller, &mut self.world.tally)
    }

    #[inline(always)]
    fn hear(&mut self, id: Id, answer: Answer) -> Step {
        let open = &mut self.requests[id];
        self.tiers[usize::from(open.tier)].hear(open, answer, &mut self.world.rng)
    }

    /// Takes a step, and those that it causes in the tiers above.
    #[inline(always)]
    fn follow(&mut self, mut id: Id, mut step: Step) {
        while let Some((caller, answer)) = self.take_step(id, step) {
            id = caller;
            step = self.hear(caller, answer);
        }
    }

    /// Gives the request above, if any, whose call is settled by this step.
    #[inline(always)]
    fn take_step(&mut self, id: Id, step: Step) -> Option<(Id, Answer)> {
        let open = &self.requests[id];
        let OpenRequest {
            born,
            wanted_for,
            tier,
            parent,
            request,
            ..
        } = *open;

        let Step::End(outcome, last_reply) = step else {
            let due = open.due();
            self.schedule(id, due);
            if DIRECT || parent == NOBODY || due <= born + wanted_for {
                return None;
            }
            return Some((self.first_to_give_up(id, due)?, Answer::NEVER));
        };

        self.remove(id);
        if DIRECT || tier == 0 {
            self.world.tally.count_ending(born, &request, outcome);
            return None;
        }
        let result = passed_up(outcome, last_reply);
        (parent != NOBODY).then_some((
            parent,
            Answer {
                after: request.elapsed,
                result,
            },
        ))
    }

    /// Nothing more will come of this request before `due`. So the nearest caller above it that
    /// will not wait so long is sure to time out, and lets go of its call: no timeout needs an
    /// event.
    fn first_to_give_up(&mut self, mut inner: Id, due: Seconds) -> Option<Id> {
        loop {
            let id = self.requests[inner].parent;
            if id == NOBODY {
                return None;
            }

            let caller = &self.requests[id];
            let patience = self.tiers[usize::from(caller.tier)].patience(caller);
            if due.exceeds(caller.now() + patience) {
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
    fn schedule(&mut self, id: Id, time: Seconds) {
        self.requests[id].has_event = true;
        self.events.set(id as usize, time.0);
    }

    #[inline(always)]
    fn unschedule(&mut self, id: Id) {
        if std::mem::take(&mut self.requests[id].has_event) {
            self.events.clear(id as usize);
        }
    }
}

/// What a tier answers the one above, once its own request has ended.
#[inline(always)]
fn passed_up(outcome: Outcome, last_reply: Reply) -> Result<(), Failure> {
    match (outcome, last_reply) {
        (Outcome::Success, _) => Ok(()),
        (Outcome::Blocked, Reply::Failed(failure)) => Err(Failure::plain(failure.status)),
        (Outcome::Blocked, _) => Err(Failure::plain(Status::GATEWAY_TIMEOUT)),
        (Outcome::Exhausted | Outcome::Deadline | Outcome::Throttled | Outcome::Unfinished, _) => {
            Err(UNAVAILABLE)
        }
    }
}
