//! Workers whose calls end at times that are not known in advance, or whose queue is not served in
//! the order of arrival.

use crate::model::fleet::{Fleet, QueueOrder, Span};
use crate::model::units::{Seconds, Share};
use crate::sim::events::places::Id;
use std::collections::VecDeque;
use std::ops::Range;

const UNLIMITED: u32 = u32::MAX;

pub struct Pool {
    /// The links of its dependencies.
    pub links: Range<u16>,
    workers: u32,
    /// While some are lost, and how many are then left.
    pub loss: Option<(Span, u32)>,
    busy: u32,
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
            waiting: VecDeque::new(),
            places: server.queue.map_or(usize::MAX, |places| places as usize),
            order: server.queue_order,
        })
    }

    /// Whether it matters when a worker comes free.
    #[inline(always)]
    pub fn is_limited(&self) -> bool {
        self.workers < UNLIMITED || self.loss.is_some()
    }

    #[inline(always)]
    pub fn has_a_free_worker(&self, now: Seconds) -> bool {
        match self.loss {
            Some((span, left)) if span.holds(now) => self.busy < left,
            Some(_) | None => self.busy < self.workers,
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
