//! One run of a fleet: requests, their calls through tiers and services, and their retries.
//!
//! Whatever is known is acted on ahead of time. Only what touches shared state waits its turn in
//! the event queue: a call, a reply that defences must hear, and a worker that comes free.
//! [`requests`] has the clients' side, and [`visits`] that of a service whose answer is not known
//! when a call arrives.

mod events;
mod pool;
mod requests;
mod routes;
mod tabled;
mod visits;

use super::arrivals::Arrivals;
use super::client::{Clients, Step};
use super::conditions::Opening;
use super::ledger::{Ledger, Outcome, StationLedger};
use super::open_requests::{OpenRequest, OpenRequests, Shared};
use super::places::Places;
use super::sample_buffer::{Purpose, Streams};
use super::sequels;
use super::server::{self, Call, RunningServer};
use super::strata::Strata;
use super::tally::{FleetTally, PlayedRun};
use crate::model::fleet::Fleet;
use crate::model::policy::Failure;
use crate::model::request::Reply;
use crate::model::status::Status;
use crate::model::units::Seconds;
use crate::sim::rng::{Rng, Seed, Uniform};
use events::{Awaited, Events};
use pool::Pool;
use routes::Link;
use tabled::TabledRun;
use visits::Visit;

/// A run is cut short when so many requests, visits and slowed calls are under way at once.
pub const MOST_UNDER_WAY: usize = 4_000_000;
const UNAVAILABLE: Failure = Failure::plain(Status::UNAVAILABLE);
const STOPPED_BY_BREAKER: Step = Step::End(Outcome::Throttled, Reply::Failed(UNAVAILABLE));

/// Past any of these a run is cut short.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    pub events: u64,
    pub failures: u64,
    /// Among the requests that come after the last scripted event.
    pub failures_after: u64,
}

impl Limits {
    pub fn events(events: u64) -> Self {
        Self {
            events,
            failures: u64::MAX,
            failures_after: u64::MAX,
        }
    }
}

/// Runs with the same seed and number have the same arrivals and outages, whatever the policies and
/// the servers. Each belongs to one of the fleet's [`Strata`].
pub fn run(fleet: &Fleet, seed: Seed, number: u64, limits: Limits) -> PlayedRun {
    let mut openings = Strata::of(fleet).openings(seed, number);
    let streams = Streams::new(seed, number);

    let Some(gathered) = routes::behind_a_gatherer(fleet) else {
        return play(fleet, &openings, streams, limits);
    };
    openings.push(Opening::default());
    let mut played = play(&gathered, &openings, streams, limits);
    played.timelines.pop();
    played.counts.stations.pop();
    played.counts.callers.swap_remove(0);
    played
}

/// The common kinds of fleet get their own copies of the code, without the checks that they do not
/// need.
fn play(fleet: &Fleet, openings: &[Opening], streams: Streams, limits: Limits) -> PlayedRun {
    macro_rules! general {
        ($direct:literal, $plain:literal) => {{
            let tally = FleetTally::new(fleet);
            let run =
                Run::<_, $direct, $plain>::new(fleet, openings, streams, tally, limits.events);
            feed(run, fleet, streams, limits)
        }};
    }

    match (is_direct(fleet), is_plain(fleet)) {
        (true, true) => match sequels::table(fleet) {
            Some(table) => feed(
                TabledRun::new(fleet, &table, openings[0], streams),
                fleet,
                streams,
                limits,
            ),
            None => general!(true, true),
        },
        (true, false) => general!(true, false),
        (false, true) => general!(false, true),
        (false, false) => general!(false, false),
    }
}

trait Engine {
    /// Says how many came before the run was cut short.
    fn admit_all(&mut self, times: &[f64]) -> usize;

    /// Sees the requests under way to their ends, unless the run is cut short first.
    fn finish(&mut self) -> bool;

    fn tally(&mut self) -> &mut FleetTally;

    fn into_tally(self) -> FleetTally;
}

/// Gives an engine the fleet's requests.
#[inline(always)]
fn feed(mut engine: impl Engine, fleet: &Fleet, streams: Streams, limits: Limits) -> PlayedRun {
    let mut cut_at = None;
    let mut arrivals = Arrivals::new(fleet, streams);
    while let Some(times) = arrivals.next_block() {
        let [failures, after] = engine.tally().failures();
        let goes_on =
            cut_at.is_none() && failures <= limits.failures && after <= limits.failures_after;
        let made = if goes_on { engine.admit_all(times) } else { 0 };

        engine.tally().count_requests(times, made);
        cut_at = cut_at.or(times.get(made).copied().map(Seconds));
    }

    if cut_at.is_none() && !engine.finish() {
        cut_at = Some(fleet.duration);
    }
    engine.into_tally().close(cut_at)
}

/// Whether each call's fate is known as soon as it is made.
pub(super) fn is_direct(fleet: &Fleet) -> bool {
    fleet.tiers.len() == 1 && !fleet.is_system() && routes::answers_at_once(fleet, 0)
}

pub(super) fn is_plain(fleet: &Fleet) -> bool {
    fleet.stations.iter().all(server::is_plain)
        && !fleet.has_defences()
        && fleet.callers().all(|tier| !tier.propagates_deadline)
}

/// `DIRECT` and `PLAIN` promise that the functions of these names hold. A direct request that ends
/// at its first attempt is never stored.
pub(super) struct Run<'f, L, const DIRECT: bool, const PLAIN: bool> {
    /// In the order of [`Fleet::callers`].
    links: Vec<Link<PLAIN>>,
    world: World<'f, L, PLAIN>,
    /// Those of the stations but the first.
    servers: Vec<RunningServer<'f, PLAIN>>,
    /// For each station, unless it takes the shortcut.
    pools: Vec<Option<Pool>>,
    requests: OpenRequests,
    visits: Places<Visit>,
    events: Events<DIRECT>,
    events_left: u64,
}

/// What a direct attempt needs beside its own request and tier, which can so be borrowed with it.
pub(super) struct World<'f, L, const PLAIN: bool> {
    server: RunningServer<'f, PLAIN>,
    pub rng: Rng,
    pub tally: L,
}

impl<'f, L: Ledger, const PLAIN: bool> World<'f, L, PLAIN> {
    pub fn new(fleet: &'f Fleet, opening: Opening, streams: Streams, tally: L) -> Self {
        Self {
            server: RunningServer::new(fleet.front(), fleet.duration, opening, streams),
            rng: streams.rng(Purpose::Clients),
            tally,
        }
    }

    #[inline(always)]
    pub fn attempt_directly(
        &mut self,
        clients: &mut Clients<PLAIN>,
        open: &mut OpenRequest,
    ) -> Step {
        let tally = self.tally.of_station(0);
        attempt_at_once(clients, open, &mut self.server, tally, &mut self.rng)
    }
}

impl<const DIRECT: bool, const PLAIN: bool> Engine for Run<'_, FleetTally, DIRECT, PLAIN> {
    fn admit_all(&mut self, times: &[f64]) -> usize {
        Run::admit_all(self, times)
    }

    fn finish(&mut self) -> bool {
        self.catch_up(Seconds::INFINITE)
    }

    fn tally(&mut self) -> &mut FleetTally {
        &mut self.world.tally
    }

    fn into_tally(self) -> FleetTally {
        self.world.tally
    }
}

impl<'f, L: Ledger, const DIRECT: bool, const PLAIN: bool> Run<'f, L, DIRECT, PLAIN> {
    /// With an opening for each station.
    pub fn new(
        fleet: &'f Fleet,
        openings: &[Opening],
        streams: Streams,
        tally: L,
        most_events: u64,
    ) -> Self {
        let stations = 0..fleet.stations.len();
        let server = |station: usize| {
            let streams = streams.of_station(station);
            RunningServer::new(
                &fleet.stations[station],
                fleet.duration,
                openings[station],
                streams,
            )
        };
        let pools: Vec<_> = stations
            .clone()
            .map(|station| Pool::of(fleet, station))
            .collect();

        let mut run = Self {
            links: routes::links(fleet),
            world: World::new(fleet, openings[0], streams, tally),
            servers: stations.skip(1).map(server).collect(),
            events: Events::new(pools.iter().any(Option::is_some)),
            pools,
            requests: Places::new(),
            visits: Places::new(),
            events_left: most_events,
        };
        run.await_lost_workers();
        run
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
            let client = self.links[0].clients.pick_one(&mut self.world.rng);
            self.admit(Seconds(now), client);
        }
        times.len()
    }

    /// Does all that is due by `now`, unless the run is cut short first.
    #[inline(always)]
    fn catch_up(&mut self, now: Seconds) -> bool {
        while let Some(owner) = self.events.first_by(now) {
            if self.is_spent() {
                return false;
            }
            self.resume(owner);
        }
        true
    }

    /// Says whether anything was due by then.
    pub fn do_next_by(&mut self, now: Seconds) -> bool {
        let owner = self.events.first_by(now);
        owner.map(|owner| self.resume(owner)).is_some()
    }

    /// Once true, it stays so.
    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        let visits = if DIRECT { 0 } else { self.visits.peak() };
        self.events_left == 0
            || self.requests.peak() + visits + self.world.server.calls_held() > MOST_UNDER_WAY
    }

    #[inline(always)]
    pub fn admit(&mut self, now: Seconds, client: u32) {
        let mut open = OpenRequest::new(now, 0, self.new_origin(0, client));
        if !DIRECT {
            let id = self.requests.open(open, None);
            return self.attempt(id);
        }
        match self
            .world
            .attempt_directly(&mut self.links[0].clients, &mut open)
        {
            Step::End(outcome, _) => self.world.tally.count_ending(&open, outcome),
            Step::Wait => {
                let id = self.requests.open(open, None);
                self.schedule(id, open.now());
            }
        }
    }

    #[inline(always)]
    fn new_origin(&mut self, link: usize, client: u32) -> Shared {
        let mut shared = Shared::default();
        if !PLAIN {
            shared.client = client;
            shared.caller.is_refused = self.world.rng.chance(self.links[link].permanent_rate);
        }
        shared
    }

    #[inline(always)]
    fn resume(&mut self, owner: Awaited) {
        self.events_left -= 1;
        if self.events_left.is_multiple_of(16)
            && let Some(next) = self.events.front_runners()
        {
            self.requests.warm(next);
        }

        match owner {
            Awaited::Request(id) => self.resume_request(id),
            Awaited::Visit(id) => self.resume_visit(id),
        }
    }
}

/// An attempt of a request that is its own origin and passes no deadline on, at a station that takes
/// the shortcut and has no network.
#[inline(always)]
fn attempt_at_once<const PLAIN: bool>(
    clients: &mut Clients<PLAIN>,
    open: &mut OpenRequest,
    server: &mut RunningServer<PLAIN>,
    tally: &mut impl StationLedger,
    rng: &mut Rng,
) -> Step {
    let Some(patience) = clients.attempt(open) else {
        return STOPPED_BY_BREAKER;
    };
    let call = Call::new(open, Seconds::ZERO, patience);
    let answer = server.take(call, &mut open.shared.caller, tally);
    clients.hear(open, answer, rng)
}

/// Apart from the run, so that its other fields can be borrowed with it.
#[inline(always)]
fn server_at<'s, 'f, const PLAIN: bool>(
    station: usize,
    first: &'s mut RunningServer<'f, PLAIN>,
    others: &'s mut [RunningServer<'f, PLAIN>],
) -> &'s mut RunningServer<'f, PLAIN> {
    match station {
        0 => first,
        _ => &mut others[station - 1],
    }
}
