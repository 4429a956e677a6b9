//! The workers and the queue of a station that calls no other.
//!
//! First in, first out means that no later call can change when this one starts: it is when the
//! first worker comes free. So neither the start nor the end of a call is an event, and an
//! unbounded queue needs no memory.

use super::event_queue::EventQueue;
use crate::model::units::Seconds;
use crate::simd::keep;

pub struct Workers {
    /// While workers are to spare: when each of those that may still be busy comes free, in no
    /// order.
    free_at: Vec<f64>,
    limit: usize,
    /// The length of the list at which it is next cleared of free workers.
    sweep_at: usize,
    /// Kept only while workers are scarce, as it costs more than all else in a call.
    by_free_time: Option<EventQueue>,
    /// The calls that must yet find a worker at once before that is given up.
    calls_until_calm: usize,
}

impl Workers {
    pub fn new(limit: u32) -> Self {
        Self {
            free_at: Vec::new(),
            limit: limit as usize,
            sweep_at: 0,
            by_free_time: None,
            calls_until_calm: 0,
        }
    }

    /// The worker that takes a call arriving `now`, and how long the call waits for it.
    #[inline(always)]
    pub fn next(&mut self, Seconds(now): Seconds) -> (usize, Seconds) {
        if self.calls_until_calm == 0 && self.free_at.len() >= self.sweep_at {
            self.sweep(now);
        }
        let Some(by_free_time) = &self.by_free_time else {
            return (0, Seconds::ZERO);
        };

        let (first, free_at) = by_free_time.first_with_time();
        if free_at > now {
            return (first, Seconds(free_at - now));
        }
        self.calls_until_calm -= 1;
        (first, Seconds::ZERO)
    }

    #[inline(always)]
    pub fn occupy(&mut self, worker: usize, Seconds(until): Seconds) {
        match &mut self.by_free_time {
            Some(by_free_time) => by_free_time.set(worker, until),
            None => self.free_at.push(until),
        }
    }

    /// Drops the workers that have come free from the list. If they are few, puts all workers in
    /// order instead.
    #[inline(never)]
    fn sweep(&mut self, now: f64) {
        if let Some(by_free_time) = self.by_free_time.take() {
            self.free_at = by_free_time.times().flatten().collect();
        }
        let busy = keep(&mut self.free_at, |until| until > now);
        self.free_at.truncate(busy);
        self.sweep_at = self.limit.min(4 * busy + 64);

        if self.limit - busy < 3 + self.limit / 16 {
            self.free_at.resize(self.limit, 0.0);
            self.by_free_time = Some(EventQueue::of(&self.free_at));
            self.calls_until_calm = 2 * self.limit + 256;
        }
    }
}

/// A bounded queue, as the times at which its latest calls leave it. It is full while the oldest of
/// as many as it has places has not left.
pub struct Queue {
    /// A ring. It grows to the places only as far as calls fill it.
    leaving: Vec<f64>,
    oldest: usize,
    places: usize,
}

impl Queue {
    pub fn new(places: u32) -> Self {
        Self {
            leaving: Vec::new(),
            oldest: 0,
            places: places as usize,
        }
    }

    /// Takes a place from `now` until `leaving`, if one is free.
    #[inline(always)]
    pub fn join(&mut self, Seconds(now): Seconds, Seconds(leaving): Seconds) -> bool {
        if self
            .leaving
            .get(self.oldest)
            .is_none_or(|&oldest| oldest > now)
        {
            if self.leaving.len() == self.places {
                return false;
            }
            self.grow();
        }

        self.leaving[self.oldest] = leaving;
        self.oldest = if self.oldest + 1 < self.leaving.len() {
            self.oldest + 1
        } else {
            0
        };
        true
    }

    /// The new places count as the oldest.
    #[cold]
    fn grow(&mut self) {
        self.leaving.rotate_left(self.oldest);
        self.oldest = self.leaving.len();
        self.leaving
            .resize(self.places.min(2 * self.oldest + 64), 0.0);
    }
}

/// The number of calls in service, for a server that slows as it rises.
pub struct Concurrency {
    by_end: EventQueue,
    spare_slots: Vec<usize>,
    slots: usize,
}

impl Concurrency {
    pub fn new() -> Self {
        Self {
            by_end: EventQueue::new(),
            spare_slots: Vec::new(),
            slots: 0,
        }
    }

    /// Starts a call `now`, which does not go back, and gives its duration.
    #[inline(never)]
    pub fn slow(&mut self, now: Seconds, usual: Seconds, slowdown: Seconds) -> Seconds {
        while let Some(slot) = self.by_end.first_by(now.0) {
            self.by_end.clear(slot);
            self.spare_slots.push(slot);
        }

        let slot = self.spare_slots.pop().unwrap_or(self.slots);
        self.slots = self.slots.max(slot + 1);
        let duration = usual + slowdown * self.len() as f64;
        self.by_end.set(slot, (now + duration).0);
        duration
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots - self.spare_slots.len()
    }
}
