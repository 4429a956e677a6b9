//! The requests under way. A call from an outer tier is a request of the next one in.

use std::ops::{Index, IndexMut};

pub type Id = u32;
pub const NOBODY: Id = Id::MAX;
/// Sums of decimal fractions that are this close, relatively, count as equal.
pub const TIE: f64 = 1.0 + 1e-12;

/// How a call ends, as its client sees it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reply {
    Success,
    /// Permanent, as a 400 is.
    Refusal,
    Failure,
    Timeout,
    /// By the deadline.
    CutOff,
}

/// The answer to a call, if its client waits for it.
#[derive(Debug, Clone, Copy)]
pub struct Answer {
    /// From the making of the call.
    pub after: f64,
    pub reply: Reply,
    /// 0 for none.
    pub hint: f64,
}

impl Answer {
    pub const NEVER: Self = Self {
        after: f64::INFINITY,
        reply: Reply::Failure,
        hint: 0.0,
    };
}

/// What a request waits for. Each has one place in the agenda at most.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// The end of its backoff.
    Resting,
    /// Its call's arrival at the service, so long after it was sent.
    Travelling(f64),
    /// The same for a call that has outlasted its client's patience, and now stands alone.
    Straying,
    /// The end of the request that its call became. It has no place of its own in the agenda.
    Calling,
    /// The moment at which a reply, with its hint, reaches the client's defences.
    Hearing(Reply, f64),
    Ended,
}

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Request {
    pub born: f64,
    /// Up to the start of the present call, or the end of the last one. Kept apart from `born`, so that a
    /// sum of round durations is the same at any time of the run.
    pub elapsed: f64,
    pub waited: f64,
    pub previous_wait: f64,
    /// How long after `born` the first of the tiers above gives up on it.
    pub wanted_for: f64,
    pub stage: Stage,
    pub attempts: u32,
    /// The request whose call it is, while that one waits for it.
    pub parent: Id,
    /// The outermost request, which holds what all its calls share.
    pub origin: Id,
    pub tier: u8,
    pub is_in_agenda: bool,
    /// Its last failure was a timeout, which a bucket may price differently.
    pub timed_out: bool,
    pub shared: Shared,
}

/// What is common to everything that one outermost request sets off.
#[derive(Debug, Clone, Copy, Default)]
pub struct Shared {
    /// When the server's last hint passes.
    pub not_before: f64,
    pub client: u32,
    /// The requests that have this one as their origin, itself included.
    pub dependants: u32,
    pub writes: u8,
    pub is_permanent: bool,
}

impl Request {
    #[inline(always)]
    pub fn new(born: f64, tier: u8, wanted_for: f64, shared: Shared) -> Self {
        Self {
            born,
            elapsed: 0.0,
            waited: 0.0,
            previous_wait: 0.0,
            wanted_for,
            stage: Stage::Resting,
            attempts: 0,
            parent: NOBODY,
            origin: NOBODY,
            tier,
            is_in_agenda: false,
            timed_out: false,
            shared,
        }
    }

    #[inline(always)]
    pub fn now(&self) -> f64 {
        self.born + self.elapsed
    }

    /// When its stage ends.
    #[inline(always)]
    pub fn due(&self) -> f64 {
        if let Stage::Travelling(delay) = self.stage {
            self.now() + delay
        } else {
            self.now()
        }
    }
}

/// Requests by number. The place freed last is used first, so a request that ends at once stays in the cache.
#[derive(Debug, Default)]
pub struct Requests {
    places: Vec<Request>,
    free: Vec<Id>,
}

impl Requests {
    /// Adds a request that descends from `origin`, or else is its own.
    #[inline(always)]
    pub fn add(&mut self, request: Request, origin: Option<Id>) -> Id {
        let id = self.free.pop().unwrap_or_else(|| {
            self.places.push(request);
            self.places.len() as Id - 1
        });
        let origin = origin.unwrap_or(id);
        self[id] = Request { origin, ..request };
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
        std::hint::black_box(places.fold(0, |sum, place| {
            let request = &self.places[place];
            // The first field, one in the middle and one near the end.
            let own = request.born.to_bits()
                ^ u64::from(request.attempts)
                ^ u64::from(request.shared.writes);
            sum ^ own ^ u64::from(self[request.origin].shared.writes)
        }));
    }

    /// The most that have been held at once.
    #[inline(always)]
    pub fn peak(&self) -> usize {
        self.places.len()
    }

    /// The outermost requests that have not ended.
    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.places.iter().filter(|request| {
            request.tier == 0 && !matches!(request.stage, Stage::Ended | Stage::Straying)
        })
    }
}

impl Index<Id> for Requests {
    type Output = Request;

    #[inline(always)]
    fn index(&self, id: Id) -> &Request {
        &self.places[id as usize]
    }
}

impl IndexMut<Id> for Requests {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut Request {
        &mut self.places[id as usize]
    }
}
