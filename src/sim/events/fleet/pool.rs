//! Workers whose calls end at times that are not known in advance, or whose queue is not served in
//! the order of arrival.

use crate::model::fleet::{Fleet, QueueOrder, Span};
use crate::model::units::{Seconds, Share};
use crate::sim::events::places::Id;
use crate::simd::keep;
use std::collections::VecDeque;
use std::ops::Range;

const UNLIMITED: u32 = u32::MAX;

pub struct Pool {
    /// The links of its dependencies.
    pub links: Range<u16>,
    workers: u32,
    /// While some are lost, and how many are then left.
    pub loss: Option<(Span, u32)>,
    /// With those in `free_at`.
    busy: u32,
    /// While workers are to spare it matters little when one comes free, so that is no event. The
    /// times are only listed, and swept out now and then.
    free_at: Vec<f64>,
    sweep_at: usize,
    /// The calls that must yet find a worker at once before workers count as to spare.
    calls_until_calm: u32,
    waiting: VecDeque<Id>,
    places: usize,
    order: QueueOrder,
}

impl Pool {
    /// `None` if the station can take the shortcut.
    pub fn of(fleet: &Fleet, station: usize) -> Option<Self> {
        let server = fleet.stations[station].server;
        let workers = server.workers.unwrap_or(UNLIMITED);
        let loss = fleet.stations[station]
            .incident
            .filter(|incident| match server.workers {
                Some(_) => incident.workers_lost.is_some(),
                None => incident.workers_lost == Share::ALL,
            });

        let own = fleet.dependencies_of(station);
        let link = |dependency| (fleet.tiers.len() + dependency) as u16;
        let is_reordered = server.workers.is_some() && server.queue_order == QueueOrder::Lifo;
        (!own.is_empty() || loss.is_some() || is_reordered).then(|| Self {
            links: link(own.start)..link(own.end),
            workers,
            loss: loss.map(|incident| (incident.span, incident.workers_left(workers))),
            busy: 0,
            free_at: Vec::new(),
            sweep_at: 0,
            calls_until_calm: 0,
            waiting: VecDeque::new(),
            places: server.queue.map_or(usize::MAX, |places| places as usize),
            order: server.queue_order,
        })
    }

    /// Says whether it has taken note. If not, [`Self::release`] must be called at that time.
    #[inline(always)]
    pub fn release_later(&mut self, time: Seconds) -> bool {
        let is_calm = self.calls_until_calm == 0;
        if is_calm {
            self.free_at.push(time.0);
        }
        is_calm
    }

    /// Readies it for a call. If workers have become scarce, gives the times noted, at each of which
    /// [`Self::release`] must now be called.
    #[inline(always)]
    pub fn prepare(&mut self, now: Seconds) -> Option<Vec<f64>> {
        let has_room = self.has_a_free_worker(now);
        if self.calls_until_calm > 0 {
            self.calls_until_calm -= u32::from(has_room);
            None
        } else if has_room && self.free_at.len() < self.sweep_at {
            None
        } else {
            self.sweep(now)
        }
    }

    #[inline(never)]
    fn sweep(&mut self, now: Seconds) -> Option<Vec<f64>> {
        let kept = keep(&mut self.free_at, |time| time > now.0);
        self.busy -= (self.free_at.len() - kept) as u32;
        self.free_at.truncate(kept);
        self.sweep_at = 4 * kept + 64;

        let workers = self.workers_at(now);
        if workers.saturating_sub(self.busy) >= 3 + workers / 16 {
            return None;
        }
        self.calls_until_calm = 2 * workers + 256;
        Some(std::mem::take(&mut self.free_at))
    }

    #[inline(always)]
    pub fn has_a_free_worker(&self, now: Seconds) -> bool {
        self.busy < self.workers_at(now)
    }

    #[inline(always)]
    fn workers_at(&self, now: Seconds) -> u32 {
        match self.loss {
            Some((span, left)) if span.holds(now) => left,
            Some(_) | None => self.workers,
        }
    }

    #[inline(always)]
    pub fn occupy(&mut self) {
        self.busy += 1;
    }

    #[inline(always)]
    pub fn release(&mut self) {
        self.busy -= 1;
    }

    #[inline(always)]
    pub fn has_room_to_wait(&self) -> bool {
        self.waiting.len() < self.places
    }

    #[inline(always)]
    pub fn enqueue(&mut self, visit: Id) {
        self.waiting.push_back(visit);
    }

    /// The visit whose turn it is, if a worker is free.
    #[inline(always)]
    pub fn next(&mut self, now: Seconds) -> Option<Id> {
        match self.order {
            _ if !self.has_a_free_worker(now) => None,
            QueueOrder::Fifo => self.waiting.pop_front(),
            QueueOrder::Lifo => self.waiting.pop_back(),
        }
    }
}
