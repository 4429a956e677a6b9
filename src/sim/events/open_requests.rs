//! The requests under way. A call from an outer tier is a request of the next one in.

use crate::model::request::{Reply, Request};
use crate::model::units::Seconds;
use crate::sim::call::Caller;
use std::ops::{Index, IndexMut};

pub type Id = u32;
pub const NOBODY: Id = Id::MAX;

/// What a request waits for. Each has one event at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// The end of its backoff.
    Resting,
    /// Its call's arrival at the service, so long after it was sent.
    Travelling(Seconds),
    /// The same for a call that has outlasted its client's patience, and now stands alone.
    Straying,
    /// The end of the request that its call became. It has no event of its own.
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
    /// How long after `born` the first of the tiers above gives up on it.
    pub wanted_for: Seconds,
    pub stage: Stage,
    /// The request whose call it is, while that one waits for it.
    pub parent: Id,
    /// The outermost request, which holds what all its calls share.
    pub origin: Id,
    pub tier: u8,
    pub has_event: bool,
    /// Its last failure was a timeout, which a bucket may price differently.
    pub timed_out: bool,
    pub shared: Shared,
}

/// What is common to everything that one outermost request sets off.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shared {
    pub caller: Caller,
    pub client: u32,
    /// The requests that have this one as their origin, itself included.
    dependants: u32,
}

impl OpenRequest {
    #[inline(always)]
    pub fn new(born: Seconds, tier: u8, wanted_for: Seconds, shared: Shared) -> Self {
        Self {
            born,
            request: Request::default(),
            wanted_for,
            stage: Stage::Resting,
            parent: NOBODY,
            origin: NOBODY,
            tier,
            has_event: false,
            timed_out: false,
            shared,
        }
    }

    #[inline(always)]
    pub fn now(&self) -> Seconds {
        self.born + self.request.elapsed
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

    /// For how long it and every tier above all wait for a call that it makes now.
    #[inline(always)]
    pub fn call_wanted_for(&self, own_patience: Seconds) -> Seconds {
        (self.wanted_for - self.request.elapsed).min(own_patience)
    }
}

/// Requests by number. The place freed last is used first, so a request that ends at once stays in
/// the cache.
#[derive(Debug, Default)]
pub struct OpenRequests {
    places: Vec<OpenRequest>,
    free: Vec<Id>,
}

impl OpenRequests {
    /// Adds a request that descends from `origin`, or else is its own.
    #[inline(always)]
    pub fn add(&mut self, open: OpenRequest, origin: Option<Id>) -> Id {
        let id = self.free.pop().unwrap_or_else(|| {
            self.places.push(open);
            self.places.len() as Id - 1
        });

        let origin = origin.unwrap_or(id);
        self[id] = OpenRequest { origin, ..open };
        self[origin].shared.dependants += 1;
        id
    }

    /// An origin keeps its place until the last of its dependants has ended.
    #[inline(always)]
    pub fn remove(&mut self, id: Id) {
        self[id].stage = Stage::Ended;
        let origin = self[id].origin;
        if id != origin {
            self.free.push(id);
        }

        self[origin].shared.dependants -= 1;
        if self[origin].shared.dependants == 0 {
            self.free.push(origin);
        }
    }

    /// Brings requests into the cache together, which takes little longer than one alone.
    #[inline(never)]
    pub fn warm(&self, places: impl Iterator<Item = usize>) {
        // Reading the first field, one in the middle and one near the end touches every cache line.
        let read = |open: &OpenRequest| {
            let own =
                open.born.0.to_bits() ^ open.wanted_for.0.to_bits() ^ u64::from(open.shared.client);
            own ^ u64::from(self[open.origin].shared.caller.writes)
        };
        std::hint::black_box(places.fold(0, |sum, place| sum ^ read(&self.places[place])));
    }

    /// The most that have been held at once.
    #[inline(always)]
    pub fn peak(&self) -> usize {
        self.places.len()
    }

    /// How many outermost requests have not ended.
    pub fn outermost_open(&self) -> u64 {
        let is_open = |open: &&OpenRequest| !matches!(open.stage, Stage::Ended | Stage::Straying);
        self.places
            .iter()
            .filter(|open| open.tier == 0)
            .filter(is_open)
            .count() as u64
    }
}

impl Index<Id> for OpenRequests {
    type Output = OpenRequest;

    #[inline(always)]
    fn index(&self, id: Id) -> &OpenRequest {
        &self.places[id as usize]
    }
}

impl IndexMut<Id> for OpenRequests {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut OpenRequest {
        &mut self.places[id as usize]
    }
}
