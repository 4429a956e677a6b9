//! The clients' side of a run: attempts, their answers, and giving up on them.
//!
//! No timeout is an event. When something is put off until after a caller above it will have given
//! up, that caller is sure to time out, and hears so at once.

use super::events::Awaited;
use super::routes::Need;
use super::{Run, STOPPED_BY_BREAKER, UNAVAILABLE, attempt_at_once, server_at};
use crate::model::policy::Failure;
use crate::model::request::{Answer, Reply, Request};
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::events::client::Step;
use crate::sim::events::ledger::{Ledger, Outcome};
use crate::sim::events::open_requests::{OpenRequest, Stage};
use crate::sim::events::places::{Id, NOBODY};
use crate::sim::events::server::Call;

impl<L: Ledger, const DIRECT: bool, const PLAIN: bool> Run<'_, L, DIRECT, PLAIN> {
    #[inline(always)]
    pub(super) fn resume_request(&mut self, id: Id) {
        let open = &mut self.requests[id];
        let clients = &mut self.links[if DIRECT { 0 } else { usize::from(open.link) }].clients;

        let step = match open.stage {
            Stage::Hearing(reply) if !PLAIN => clients.defend(open, reply, &mut self.world.rng),
            // A direct request has no other stage than rest.
            _ if DIRECT => self.world.attempt_directly(clients, open),
            Stage::Resting => return self.attempt(id),
            Stage::Travelling(delay) => {
                let patience = clients.patience(open);
                return self.arrive(id, delay, patience);
            }
            Stage::Straying => {
                // Its client gave up before it arrived.
                self.reach_station(id, NOBODY, Seconds::ZERO, Seconds(f64::NEG_INFINITY));
                return self.remove(id);
            }
            Stage::Hearing(_) | Stage::Calling | Stage::Ended => unreachable!("it has no event"),
        };
        self.follow(id, step);
    }

    /// Makes an attempt, and with it the first attempt of every tier inside.
    pub(super) fn attempt(&mut self, mut id: Id) {
        let step = loop {
            let open = &mut self.requests[id];
            let link = &mut self.links[usize::from(open.link)];
            let Some(patience) = link.clients.attempt(open) else {
                break STOPPED_BY_BREAKER;
            };
            let Some(station) = link.station else {
                id = self.call_next_tier(id, patience);
                continue;
            };

            match server_at(station, &mut self.world.server, &mut self.servers).trip() {
                None => return self.arrive(id, Seconds::ZERO, patience),
                Some(delay) if delay > patience => {
                    self.send_stray(id, delay);
                    break self.hear(id, Answer::NEVER);
                }
                Some(delay) => {
                    open.stage = Stage::Travelling(delay);
                    break Step::Wait;
                }
            }
        };
        self.follow(id, step);
    }

    /// Starts a request that a visit needs. Most end at their first attempt, and are never stored:
    /// those give their answer here.
    #[inline(always)]
    pub(super) fn start_needed(&mut self, mut open: OpenRequest, need: Need) -> Option<Answer> {
        let Some(station) = need.direct else {
            let id = self.requests.open(open, None);
            self.attempt(id);
            return None;
        };

        let link = usize::from(open.link);
        let server = server_at(station, &mut self.world.server, &mut self.servers);
        let tally = self.world.tally.of_station(station);
        let clients = &mut self.links[link].clients;
        match attempt_at_once(clients, &mut open, server, tally, &mut self.world.rng) {
            Step::End(outcome, last_reply) => {
                Some(self.count_and_pass_up(link, open.request, outcome, last_reply))
            }
            Step::Wait => {
                let id = self.requests.open(open, None);
                self.put_off(id);
                None
            }
        }
    }

    #[inline(never)]
    fn put_off(&mut self, id: Id) {
        self.follow(id, Step::Wait);
    }

    #[inline(always)]
    fn count_and_pass_up(
        &mut self,
        link: usize,
        request: Request,
        outcome: Outcome,
        last_reply: Reply,
    ) -> Answer {
        self.world
            .tally
            .count_request(link, request.attempts, outcome);
        Answer {
            after: request.elapsed,
            result: passed_up(outcome, last_reply),
        }
    }

    #[inline(always)]
    fn call_next_tier(&mut self, id: Id, patience: Seconds) -> Id {
        self.await_call(id);
        let caller = &self.requests[id];
        let inner = OpenRequest {
            parent: id,
            wanted_for: caller.call_wanted_for(patience),
            ..OpenRequest::new(caller.now(), caller.link + 1, caller.shared)
        };
        self.requests.open(inner, Some(caller.origin))
    }

    #[inline(always)]
    pub(super) fn await_call(&mut self, id: Id) {
        self.unschedule(id);
        self.requests[id].stage = Stage::Calling;
    }

    /// Sends a call that will still be on its way when its client gives up.
    #[cold]
    fn send_stray(&mut self, id: Id, delay: Seconds) {
        let sender = self.requests[id];
        let stray = OpenRequest {
            stage: Stage::Straying,
            ..OpenRequest::new(sender.now() + delay, sender.link, sender.shared)
        };
        let id = self.requests.open(stray, Some(sender.origin));
        self.schedule(id, stray.born);
    }

    #[inline(always)]
    fn arrive(&mut self, id: Id, delay: Seconds, patience: Seconds) {
        if let Some(answer) = self.reach_station(id, id, delay, patience) {
            let step = self.hear(id, answer);
            self.follow(id, step);
        }
    }

    /// The answer, if it is known at once. If not, `listener` will hear it.
    #[inline(always)]
    fn reach_station(
        &mut self,
        id: Id,
        listener: Id,
        delay: Seconds,
        patience: Seconds,
    ) -> Option<Answer> {
        let open = &self.requests[id];
        let link = &self.links[usize::from(open.link)];
        let station = link.station.expect("its call was sent to one");
        let origin = open.origin;

        let mut call = Call::new(open, delay, patience);
        if !PLAIN && link.propagates_deadline {
            call.limit = patience;
        }
        if self.pools[station].is_some() {
            return self.start_visit(station, call, listener, origin);
        }

        let server = server_at(station, &mut self.world.server, &mut self.servers);
        let caller = &mut self.requests[origin].shared.caller;
        Some(server.take(call, caller, self.world.tally.of_station(station)))
    }

    #[inline(always)]
    fn hear(&mut self, id: Id, answer: Answer) -> Step {
        let open = &mut self.requests[id];
        self.links[usize::from(open.link)]
            .clients
            .hear(open, answer, &mut self.world.rng)
    }

    /// Gives a request the answer that it was waiting for, if it still is.
    #[inline(never)]
    pub(super) fn deliver(&mut self, id: Id, answer: Answer) {
        if id != NOBODY {
            let step = self.hear(id, answer);
            self.follow(id, step);
        }
    }

    /// Takes a step, and those that it causes in the callers above.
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
            link,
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
            return Some((
                self.first_to_give_up(Awaited::Request(id), due)?,
                Answer::NEVER,
            ));
        };

        if DIRECT || link == 0 {
            self.world.tally.count_ending(open, outcome);
        }
        self.remove(id);
        if DIRECT {
            return None;
        }

        let link = usize::from(link);
        let answer = self.count_and_pass_up(link, request, outcome, last_reply);
        match self.links[link].need {
            Some(need) => self.settle_need(parent, answer, need.is_optional),
            None => (parent != NOBODY).then_some((parent, answer)),
        }
    }

    /// Nothing more will come of this before `due`. So the nearest caller above it that will not
    /// wait so long is sure to time out, and lets go of its call.
    pub(super) fn first_to_give_up(&mut self, awaited: Awaited, due: Seconds) -> Option<Id> {
        let (call, caller, _) = self
            .callers_above(awaited)
            .find(|&(.., gives_up)| due.exceeds(gives_up))?;
        match call {
            Awaited::Request(id) => self.requests[id].parent = NOBODY,
            Awaited::Visit(id) => self.visits[id].listener = NOBODY,
        }
        Some(caller)
    }

    /// From the nearest: a call, the request that waits for it, and when that gives up.
    pub(super) fn callers_above(
        &self,
        mut inner: Awaited,
    ) -> impl Iterator<Item = (Awaited, Id, Seconds)> {
        std::iter::from_fn(move || {
            // A dependency's request is not a call. The visit that needs it is.
            if let Awaited::Request(id) = inner
                && self.links[usize::from(self.requests[id].link)]
                    .need
                    .is_some()
            {
                inner = Awaited::Visit(self.requests[id].parent);
            }
            let id = match inner {
                Awaited::Request(id) => self.requests[id].parent,
                Awaited::Visit(id) => self.visits[id].listener,
            };
            if id == NOBODY {
                return None;
            }

            let caller = &self.requests[id];
            let patience = self.links[usize::from(caller.link)]
                .clients
                .patience(caller);
            let call = std::mem::replace(&mut inner, Awaited::Request(id));
            Some((call, id, caller.now() + patience))
        })
    }

    #[inline(always)]
    fn remove(&mut self, id: Id) {
        self.unschedule(id);
        self.requests.close(id);
    }

    #[inline(always)]
    pub(super) fn schedule(&mut self, id: Id, time: Seconds) {
        self.events
            .set(Awaited::Request(id), &mut self.requests[id].slot, time);
    }

    #[inline(always)]
    fn unschedule(&mut self, id: Id) {
        self.events.clear(&mut self.requests[id].slot);
    }
}

/// What a request's end is to the tier or the visit above it.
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
