//! The requests under way. A call from an outer tier is a request of the next one in.

use super::places::{Id, NOBODY, Places};
use crate::model::request::{Reply, Request};
use crate::model::units::Seconds;
use crate::sim::call::Caller;

/// What a request waits for. Each has one event at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// The end of its backoff.
    Resting,
    /// Its call's arrival at the service, so long after it was sent.
    Travelling(Seconds),
    /// The same for a call that has outlasted its client's patience, and now stands alone.
    Straying,
    /// The end of the request or the visit that its call became. It has no event of its own.
    Calling,
    /// The moment at which a reply reaches the client's defences.
    Hearing(Reply),
    Ended,
}

/// A [`Request`], and its place in the run.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct OpenRequest {
    /// Its own times count from here, so that a sum of round durations is the same at any time of
    /// the run.
    pub born: Seconds,
    pub request: Request,
    /// How long after `born` the first of the callers above gives up on it.
    pub wanted_for: Seconds,
    /// How long after `born` a deadline that was passed on ends it.
    pub limit: Seconds,
    pub stage: Stage,
    /// In a tier: the request whose call it is, while that one waits for it. In a dependency: the
    /// visit that needs it.
    pub parent: Id,
    /// The request that holds what the service knows of its calls: the outermost of the tiers, or
    /// else itself.
    pub origin: Id,
    /// That of its event, or nobody.
    pub slot: Id,
    pub link: u16,
    /// Its last failure was a timeout, which a bucket may price differently.
    pub timed_out: bool,
    pub shared: Shared,
}

/// What is common to everything that one outermost request sets off.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shared {
    pub caller: Caller,
    pub client: u32,
    /// The requests and queued visits that have this one as their origin, itself included.
    dependants: u32,
}

impl OpenRequest {
    #[inline(always)]
    pub fn new(born: Seconds, link: u16, shared: Shared) -> Self {
        Self {
            born,
            request: Request::default(),
            wanted_for: Seconds::INFINITE,
            limit: Seconds::INFINITE,
            stage: Stage::Resting,
            parent: NOBODY,
            origin: NOBODY,
            link,
            slot: NOBODY,
            timed_out: false,
            shared,
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Seconds {
        self.born + self.request.elapsed
    }

    /// Before its limit.
    #[inline(always)]
    pub fn time_left(&self) -> Seconds {
        (self.limit - self.request.elapsed).max(Seconds::ZERO)
    }

    /// When its stage ends.
    #[inline(always)]
    pub fn due(&self) -> Seconds {
        if let Stage::Travelling(delay) = self.stage {
            self.now() + delay
        } else {
            self.now()
        }
    }

    /// For how long it and every caller above all wait for a call that it makes now.
    #[inline(always)]
    pub fn call_wanted_for(&self, own_patience: Seconds) -> Seconds {
        (self.wanted_for - self.request.elapsed).min(own_patience)
    }
}

/// Requests by number.
pub type OpenRequests = Places<OpenRequest>;

impl OpenRequests {
    /// Adds a request that descends from `origin`, or else is its own.
    #[inline(always)]
    pub fn open(&mut self, open: OpenRequest, origin: Option<Id>) -> Id {
        let id = self.add(open);
        let origin = origin.unwrap_or(id);
        self[id].origin = origin;
        self.keep(origin);
        id
    }

    #[inline(always)]
    pub fn close(&mut self, id: Id) {
        self[id].stage = Stage::Ended;
        let origin = self[id].origin;
        if id != origin {
            self.remove(id);
        }
        self.let_go(origin);
    }

    /// An origin keeps its place until the last of its dependants has let go.
    #[inline(always)]
    pub fn keep(&mut self, origin: Id) {
        self[origin].shared.dependants += 1;
    }

    #[inline(always)]
    pub fn let_go(&mut self, origin: Id) {
        self[origin].shared.dependants -= 1;
        if self[origin].shared.dependants == 0 {
            self.remove(origin);
        }
    }

    /// Brings requests into the cache together, which takes little longer than one alone.
    #[inline(never)]
    pub fn warm(&self, places: impl Iterator<Item = Id>) {
        // Reading the first field, one in the middle and one near the end touches every cache line.
        let read = |open: &OpenRequest| {
            let own =
                open.born.0.to_bits() ^ open.wanted_for.0.to_bits() ^ u64::from(open.shared.client);
            own ^ u64::from(self[open.origin].shared.caller.writes)
        };
        std::hint::black_box(places.fold(0, |sum, place| sum ^ read(&self[place])));
    }
}
