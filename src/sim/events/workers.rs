//! Workers and the queue in front of them.
//!
//! First in, first out means that no later call can change when this one starts: it is when the first
//! worker comes free. So neither the start nor the end of a call is an event, and an unbounded queue
//! needs no memory.

use super::agenda::Agenda;
use crate::model::greater;
use std::collections::VecDeque;

pub struct Workers {
    /// For each worker that has been needed so far.
    free_at: Vec<f64>,
    by_free_time: Agenda,
    limit: usize,
}

impl Workers {
    pub fn new(limit: u32) -> Self {
        Self { free_at: Vec::new(), by_free_time: Agenda::new(), limit: limit as usize }
    }

    /// The worker that takes a call arriving `now`, and how long the call waits for it.
    #[inline(always)]
    pub fn next(&self, now: f64) -> (usize, f64) {
        let (first, free_at) =
            self.by_free_time.first().map_or((0, f64::INFINITY), |first| (first, self.free_at[first]));
        if self.free_at.len() < self.limit && free_at > now {
            return (self.free_at.len(), 0.0);
        }
        (first, greater(free_at - now, 0.0))
    }

    #[inline(always)]
    pub fn occupy(&mut self, worker: usize, until: f64) {
        match self.free_at.get_mut(worker) {
            Some(free_at) => *free_at = until,
            None => self.free_at.push(until),
        }
        self.by_free_time.set(worker, until);
    }

    /// The most that were ever busy at once.
    pub fn needed(&self) -> u32 {
        self.free_at.len() as u32
    }
}

/// A bounded queue, as the times at which its calls leave it.
pub struct Queue {
    leaving: VecDeque<f64>,
    places: usize,
}

impl Queue {
    pub fn new(places: u32) -> Self {
        Self { leaving: VecDeque::new(), places: places as usize }
    }

    /// Takes a place from `now` until `leaving`, if one is free.
    #[inline(always)]
    pub fn join(&mut self, now: f64, leaving: f64) -> bool {
        // Calls that have left are only cleared away when their places are wanted.
        if self.leaving.len() == self.places.min(self.leaving.capacity()) {
            while self.leaving.front().is_some_and(|&left| left <= now) {
                self.leaving.pop_front();
            }
        }
        let has_room = self.leaving.len() < self.places;
        if has_room {
            self.leaving.push_back(leaving);
        }
        has_room
    }
}

/// The number of calls in service, for a server that slows as it rises.
pub struct Concurrency {
    by_end: Agenda,
    spare_slots: Vec<usize>,
    slots: usize,
}

impl Concurrency {
    pub fn new() -> Self {
        Self { by_end: Agenda::new(), spare_slots: Vec::new(), slots: 0 }
    }

    /// The calls in service at `now`, which does not go back.
    #[inline]
    pub fn at(&mut self, now: f64) -> usize {
        while let Some(slot) = self.by_end.first_by(now) {
            self.by_end.clear(slot);
            self.spare_slots.push(slot);
        }
        self.len()
    }

    #[inline]
    pub fn add(&mut self, until: f64) {
        let slot = self.spare_slots.pop().unwrap_or(self.slots);
        self.slots = self.slots.max(slot + 1);
        self.by_end.set(slot, until);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.slots - self.spare_slots.len()
    }
}
