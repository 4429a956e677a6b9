//! The chance that a call fails, from one moment of a run to the next.

use crate::model::fleet::Fleet;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share, greater};
use crate::sim::outage::Phase;
use crate::sim::rng::{Rng, Uniform};

/// One run's timeline of outages, busy hours and the scripted incident.
pub struct Conditions<'f> {
    fleet: &'f Fleet,
    rng: Rng,
    phase: Phase,
    /// The time of day at which the run starts.
    clock: Seconds,
    failure_rate: Share,
    /// The rate holds at least until then.
    until: Seconds,
}

impl<'f> Conditions<'f> {
    pub fn new(fleet: &'f Fleet, mut rng: Rng) -> Self {
        let clock = Seconds::DAY * rng.uniform();
        let phase = Phase::first(&fleet.service, &mut rng);
        Self {
            fleet,
            rng,
            phase,
            clock,
            failure_rate: Share::NONE,
            until: Seconds::ZERO,
        }
    }

    /// For times that do not go back.
    #[inline(always)]
    pub fn failure_rate(&mut self, now: Seconds) -> Share {
        if now >= self.until {
            self.move_to(now);
        }
        self.failure_rate
    }

    /// For the time that [`Self::failure_rate`] was last asked about.
    pub fn is_slow(&self, now: Seconds) -> bool {
        self.phase.is_slow(&self.fleet.service, now)
    }

    #[cold]
    fn move_to(&mut self, now: Seconds) {
        let service = &self.fleet.service;
        self.follow_outages(now);
        self.failure_rate = service.failure_rate_at(self.phase.down, self.clock + now);
        self.until = self.phase.until;

        if let Some(window) = service.busy.map(|busy| busy.window) {
            let since_opening = window.since_opening(self.clock + now);
            let next_change = if since_opening < window.length {
                window.length
            } else {
                Seconds::DAY
            };
            self.until = self.until.min(now + next_change - since_opening);
        }

        let Some(incident) = self.fleet.incident else {
            return;
        };
        if incident.span.holds(now) {
            self.failure_rate = Share(greater(self.failure_rate.0, incident.failure_rate.0));
            self.until = self.until.min(incident.span.until);
        } else if now < incident.span.from {
            self.until = self.until.min(incident.span.from);
        }
    }

    fn follow_outages(&mut self, now: Seconds) {
        let service = &self.fleet.service;
        // Skipping no phase makes the timeline the same whenever the calls come, so that fleets can
        // be compared.
        let is_drawn = matches!(service.outages, Some(Outages::Random(_)));
        while is_drawn && self.phase.until <= now.min(self.fleet.duration) {
            self.phase = self.phase.at(self.phase.until, service, &mut self.rng);
        }
        self.phase = self.phase.at(now, service, &mut self.rng);
    }
}
