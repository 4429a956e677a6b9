//! The events of a run.

use crate::model::units::Seconds;
use crate::sim::events::event_queue::EventQueue;
use crate::sim::events::places::{Id, NOBODY, Places};

/// Something under way, which may have one event.
#[derive(Debug, Clone, Copy)]
pub enum Awaited {
    Request(Id),
    Visit(Id),
}

/// In a run without visits, as a `DIRECT` one is, a request's number is its slot. In others much
/// waits without an event, so slots are handed out, which keeps the queue small.
pub struct Events<const DIRECT: bool> {
    queue: EventQueue,
    has_visits: bool,
    owners: Places<Awaited>,
}

impl<const DIRECT: bool> Events<DIRECT> {
    pub fn new(has_visits: bool) -> Self {
        Self {
            has_visits,
            queue: EventQueue::new(),
            owners: Places::new(),
        }
    }

    /// Whose is first, if it is due by then.
    #[inline(always)]
    pub fn first_by(&self, now: Seconds) -> Option<Awaited> {
        Some(self.owner(self.queue.first_by(now.0)?))
    }

    /// Requests among which are most of those that are due next, if the queue is large.
    #[inline(always)]
    pub fn front_runners(&self) -> Option<impl Iterator<Item = Id>> {
        self.goes_by_number()
            .then(|| self.queue.front_runners().map(|slot| slot as Id))
    }

    /// Sets or moves an owner's event. It keeps `slot`, which is nobody while it has none.
    #[inline(always)]
    pub fn set(&mut self, owner: Awaited, slot: &mut Id, time: Seconds) {
        match owner {
            Awaited::Request(id) if self.goes_by_number() => *slot = id,
            _ if *slot == NOBODY => *slot = self.owners.add(owner),
            _ => {}
        }
        self.queue.set(*slot as usize, time.0);
    }

    #[inline(always)]
    pub fn clear(&mut self, slot: &mut Id) {
        if *slot != NOBODY {
            self.queue.clear(*slot as usize);
            if !self.goes_by_number() {
                self.owners.remove(*slot);
            }
            *slot = NOBODY;
        }
    }

    #[inline(always)]
    fn goes_by_number(&self) -> bool {
        DIRECT || !self.has_visits
    }

    #[inline(always)]
    fn owner(&self, slot: usize) -> Awaited {
        if self.goes_by_number() {
            Awaited::Request(slot as Id)
        } else {
            self.owners[slot as Id]
        }
    }
}
