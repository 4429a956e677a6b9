//! The side of a station that has a pool: a call waits for a worker, and holds it through the
//! station's own work and each stage of its dependencies.

use super::events::Awaited;
use super::pool::Pool;
use super::{Run, UNAVAILABLE, server_at};
use crate::model::policy::Failure;
use crate::model::request::Answer;
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::events::ledger::{Ledger, StationLedger};
use crate::sim::events::open_requests::OpenRequest;
use crate::sim::events::places::{Id, NOBODY};
use crate::sim::events::server::Call;

/// A call at such a station. Its times count from the call's sending.
#[derive(Debug, Clone, Copy)]
pub struct Visit {
    call: Call,
    /// Both ways.
    travel: Seconds,
    /// When it took its worker.
    started: Seconds,
    /// When its present stage began, or else when its next event is.
    elapsed: Seconds,
    /// How long the present stage takes, for all that is known.
    stage_takes: Seconds,
    /// The first failure among the requests that it needs.
    failure: Option<Status>,
    /// The request whose call it is, while that one waits for it.
    pub listener: Id,
    /// As its request's, until it takes a worker.
    origin: Id,
    /// The requests of its stage whose end is not yet known.
    pending: u32,
    /// That of its event, or nobody.
    slot: Id,
    station: u16,
    /// The first of its dependencies that it has not begun.
    next_link: u16,
    awaits: VisitEvent,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum VisitEvent {
    /// In the queue. Nothing else would tell the callers above that it is taking too long.
    CallerGivesUp,
    NextStage,
    WorkerIsFree,
    /// At the end of an incident.
    WorkersReturn,
}

impl Visit {
    #[inline(always)]
    fn new(station: usize, call: Call, awaits: VisitEvent) -> Self {
        Self {
            call,
            travel: Seconds::ZERO,
            started: Seconds::ZERO,
            elapsed: Seconds::ZERO,
            stage_takes: Seconds::ZERO,
            failure: None,
            listener: NOBODY,
            origin: NOBODY,
            pending: 0,
            station: station as u16,
            next_link: 0,
            awaits,
            slot: NOBODY,
        }
    }

    #[inline(always)]
    fn now(&self) -> Seconds {
        self.call.sent + self.elapsed
    }

    #[inline(always)]
    fn note_ending(&mut self, answer: Answer, is_optional: bool) {
        self.pending -= 1;
        self.stage_takes = self.stage_takes.max(answer.after);
        if let Err(failure) = answer.result
            && !is_optional
        {
            self.failure.get_or_insert(failure.status);
        }
    }

    /// Whether the deadline that its call passed on has come.
    #[inline(always)]
    fn is_out_of_time(&self) -> bool {
        self.call.limit.is_finite() && self.elapsed.reaches(self.call.limit)
    }
}

impl<L: Ledger, const DIRECT: bool, const PLAIN: bool> Run<'_, L, DIRECT, PLAIN> {
    pub(super) fn await_lost_workers(&mut self) {
        for station in 0..self.pools.len() {
            if let Some((span, _)) = self.pools[station].as_ref().and_then(|pool| pool.loss) {
                self.remind(station, VisitEvent::WorkersReturn, span.until);
            }
        }
    }

    /// An event of the station's own, as a visit that nobody makes.
    #[cold]
    fn remind(&mut self, station: usize, event: VisitEvent, time: Seconds) {
        let call = Call::direct(time, Seconds::INFINITE);
        let id = self.visits.add(Visit::new(station, call, event));
        self.schedule_visit(id, time);
    }

    /// The answer, if the call is turned away at once. If not, `listener` will hear it.
    #[inline(always)]
    pub(super) fn start_visit(
        &mut self,
        station: usize,
        call: Call,
        listener: Id,
        origin: Id,
    ) -> Option<Answer> {
        let now = call.arrival();
        if let Some(times) = self.pool_at(station).prepare(now) {
            for time in times {
                self.remind(station, VisitEvent::WorkerIsFree, Seconds(time));
            }
        }

        let server = server_at(station, &mut self.world.server, &mut self.servers);
        let tally = self.world.tally.of_station(station);
        let travel = match server.receive(call, now, tally) {
            Ok(travel) => travel,
            Err(refusal) => return Some(refusal),
        };

        let pool = self.pools[station].as_mut().expect("it has visits");
        let must_wait = !pool.has_a_free_worker(now);
        if must_wait && !pool.has_room_to_wait() {
            let caller = &mut self.requests[origin].shared.caller;
            return Some(server.shed(call, travel, caller, tally));
        }

        let id = self.visits.add(Visit {
            travel,
            listener,
            origin,
            next_link: pool.links.start,
            ..Visit::new(station, call, VisitEvent::CallerGivesUp)
        });
        if must_wait {
            tally.count_queued();
            pool.enqueue(id);
            self.requests.keep(origin);
        }
        if listener != NOBODY {
            self.await_call(listener);
        }

        if must_wait {
            self.watch_callers(id);
        } else {
            self.begin_work(id, Seconds::ZERO);
        }
        None
    }

    #[inline(always)]
    pub(super) fn resume_visit(&mut self, id: Id) {
        let visit = &self.visits[id];
        let station = usize::from(visit.station);
        let now = visit.now();

        match visit.awaits {
            VisitEvent::NextStage => return self.begin_stage(id),
            VisitEvent::CallerGivesUp => {
                self.let_callers_give_up(id, now);
                return self.watch_callers(id);
            }
            VisitEvent::WorkerIsFree => self.pool_at(station).release(),
            VisitEvent::WorkersReturn => {}
        }
        self.remove_visit(id);
        while let Some(next) = self.pool_at(station).next(now) {
            self.leave_queue(next, now);
        }
    }

    /// Gives a queued visit an event just after the next of its callers gives up.
    fn watch_callers(&mut self, id: Id) {
        /// More than the event queue rounds away, so that an answer at the very timeout comes first.
        const JUST_AFTER: f64 = 1.0 + 1e-8;

        let times = self
            .callers_above(Awaited::Visit(id))
            .map(|(.., gives_up)| gives_up);
        let due = times.fold(Seconds::INFINITE, Seconds::min) * JUST_AFTER + Seconds(1e-12);
        if due.is_finite() {
            self.visits[id].elapsed = due - self.visits[id].call.sent;
            self.schedule_visit(id, due);
        } else {
            self.unschedule_visit(id);
        }
    }

    fn leave_queue(&mut self, id: Id, now: Seconds) {
        let Visit {
            call,
            travel,
            origin,
            listener,
            station,
            ..
        } = self.visits[id];
        let station = usize::from(station);
        let wait = (now - call.arrival()).max(Seconds::ZERO);

        let server = server_at(station, &mut self.world.server, &mut self.servers);
        let tally = self.world.tally.of_station(station);
        tally.count_wait(call.arrival(), wait);
        if server.drops(call, wait) {
            let caller = &mut self.requests[origin].shared.caller;
            let answer = server.shed(call, wait + travel, caller, tally);
            self.remove_visit(id);
            self.deliver(listener, answer);
        } else {
            self.begin_work(id, wait);
        }
        self.requests.let_go(origin);
    }

    #[inline(always)]
    fn begin_work(&mut self, id: Id, wait: Seconds) {
        let visit = &mut self.visits[id];
        let Visit { call, travel, .. } = *visit;
        let station = usize::from(visit.station);

        let server = server_at(station, &mut self.world.server, &mut self.servers);
        let caller = &mut self.requests[visit.origin].shared.caller;
        let tally = self.world.tally.of_station(station);
        let (duration, answer) =
            server.serve(call, call.arrival() + wait, [wait, travel], caller, tally);
        visit.started = call.delay + wait;
        visit.elapsed = visit.started + duration;

        let pool = self.pool_at(station);
        pool.occupy();
        if answer.result.is_ok() && !pool.links.is_empty() {
            self.await_stage(id);
        } else {
            let listener = self.finish(id);
            self.deliver(listener, answer);
        }
    }

    #[inline(always)]
    fn await_stage(&mut self, id: Id) {
        let visit = &mut self.visits[id];
        visit.awaits = VisitEvent::NextStage;
        let due = visit.now();
        let is_late = visit.elapsed > visit.call.wanted_for;

        self.schedule_visit(id, due);
        if is_late {
            self.let_callers_give_up(id, due);
        }
    }

    fn let_callers_give_up(&mut self, id: Id, due: Seconds) {
        if let Some(caller) = self.first_to_give_up(Awaited::Visit(id), due) {
            self.deliver(caller, Answer::NEVER);
        }
    }

    /// Makes the requests of the next stage, side by side.
    #[inline(always)]
    fn begin_stage(&mut self, id: Id) {
        let visit = &mut self.visits[id];
        // The stage counts as one more until all are made, as some end at once.
        visit.pending = 1;
        let Visit {
            call,
            elapsed,
            next_link: first,
            station,
            ..
        } = *visit;
        let end = self.pool_at(station.into()).links.end;
        let stage = self.links[usize::from(first)].need.map(|need| need.stage);

        let mut link = first;
        while link < end
            && let Some(need) = self.links[usize::from(link)].need
            && Some(need.stage) == stage
        {
            for _ in 0..need.fan_out {
                let client = self.links[usize::from(link)]
                    .clients
                    .pick_one(&mut self.world.rng);
                let shared = self.new_origin(link.into(), client);
                let open = OpenRequest {
                    parent: id,
                    wanted_for: call.wanted_for - elapsed,
                    limit: call.limit - elapsed,
                    ..OpenRequest::new(call.sent + elapsed, link, shared)
                };
                self.visits[id].pending += 1;
                if let Some(answer) = self.start_needed(open, need) {
                    self.visits[id].note_ending(answer, need.is_optional);
                }
            }
            link += 1;
        }

        let visit = &mut self.visits[id];
        visit.next_link = link;
        visit.pending -= 1;
        if visit.pending > 0 {
            self.unschedule_visit(id);
        } else if let Some((listener, answer)) = self.end_stage(id) {
            self.deliver(listener, answer);
        }
    }

    /// One of a stage's requests has ended. Gives the request above, if this settles its call.
    #[inline(always)]
    pub(super) fn settle_need(
        &mut self,
        id: Id,
        answer: Answer,
        is_optional: bool,
    ) -> Option<(Id, Answer)> {
        let visit = &mut self.visits[id];
        visit.note_ending(answer, is_optional);
        if visit.pending > 0 {
            None
        } else {
            self.end_stage(id)
        }
    }

    #[inline(always)]
    fn end_stage(&mut self, id: Id) -> Option<(Id, Answer)> {
        let end = self.pool_at(self.visits[id].station.into()).links.end;
        let visit = &mut self.visits[id];
        visit.elapsed += std::mem::take(&mut visit.stage_takes);

        let has_more = visit.failure.is_none() && visit.next_link < end;
        let is_cut = !PLAIN && visit.is_out_of_time() && (has_more || visit.failure.is_some());
        if has_more && !is_cut {
            self.await_stage(id);
            return None;
        }

        let after = visit.elapsed - visit.call.delay + visit.travel;
        let answer = Answer {
            after: if is_cut { Seconds::INFINITE } else { after },
            result: visit
                .failure
                .map(Failure::plain)
                .or(is_cut.then_some(UNAVAILABLE))
                .map_or(Ok(()), Err),
        };
        let listener = self.finish(id);
        (listener != NOBODY).then_some((listener, answer))
    }

    /// Its end is known. Gives the request that waits for it, or nobody.
    #[inline(always)]
    fn finish(&mut self, id: Id) -> Id {
        let visit = &mut self.visits[id];
        let Visit {
            call,
            started,
            elapsed,
            listener,
            ..
        } = *visit;
        let station = usize::from(visit.station);
        let is_wasted = (elapsed - call.delay + visit.travel).exceeds(call.wanted_for)
            || !PLAIN && visit.is_out_of_time();
        visit.awaits = VisitEvent::WorkerIsFree;

        let tally = self.world.tally.of_station(station);
        tally.count_work(call.sent + started, elapsed - started, is_wasted);
        if self.pool_at(station).release_later(call.sent + elapsed) {
            self.remove_visit(id);
        } else {
            self.schedule_visit(id, call.sent + elapsed);
        }
        listener
    }

    #[inline(always)]
    fn pool_at(&mut self, station: usize) -> &mut Pool {
        self.pools[station].as_mut().expect("it has visits")
    }

    #[inline(always)]
    fn remove_visit(&mut self, id: Id) {
        self.unschedule_visit(id);
        self.visits.remove(id);
    }

    #[inline(always)]
    fn schedule_visit(&mut self, id: Id, time: Seconds) {
        self.events
            .set(Awaited::Visit(id), &mut self.visits[id].slot, time);
    }

    #[inline(always)]
    fn unschedule_visit(&mut self, id: Id) {
        self.events.clear(&mut self.visits[id].slot);
    }
}
