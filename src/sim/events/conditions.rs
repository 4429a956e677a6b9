//! The chance that a call fails, from one moment of a run to the next.

use crate::model::fleet::Fleet;
use crate::model::service::{DAY, Outages};
use crate::sim::dice::Dice;
use crate::sim::outage::Phase;

/// One run's timeline of outages, busy hours and the scripted incident.
pub struct Conditions<'f> {
    fleet: &'f Fleet,
    dice: Dice,
    phase: Phase,
    /// The time of day at which the run starts.
    clock: f64,
    failure_rate: f64,
    /// The rate holds at least until then.
    until: f64,
}

impl<'f> Conditions<'f> {
    pub fn new(fleet: &'f Fleet, mut dice: Dice) -> Self {
        let clock = dice.uniform() * DAY;
        let phase = fleet
            .service
            .outages
            .as_ref()
            .map_or(Phase::ALWAYS_UP, |outages| Phase::first(outages, &mut dice));
        Self {
            fleet,
            dice,
            phase,
            clock,
            failure_rate: 0.0,
            until: 0.0,
        }
    }

    /// For times that do not go back.
    #[inline(always)]
    pub fn failure_rate(&mut self, now: f64) -> f64 {
        if now >= self.until {
            self.move_to(now);
        }
        self.failure_rate
    }

    #[cold]
    fn move_to(&mut self, now: f64) {
        let service = &self.fleet.service;
        if let Some(outages) = &service.outages {
            self.follow(outages, now);
        }
        (self.failure_rate, self.until) = (service.failure_rate, self.phase.until);
        if let Some(busy) = service.busy {
            let since_opening = (self.clock + now - busy.from).rem_euclid(DAY);
            let is_busy = busy.holds(self.clock + now);
            self.until = self
                .until
                .min(now + if is_busy { busy.length } else { DAY } - since_opening);
            self.failure_rate = if is_busy {
                busy.failure_rate
            } else {
                self.failure_rate
            };
        }
        if self.phase.down {
            self.failure_rate = service.outage_failure_rate;
        }
        match self.fleet.incident {
            Some(incident) if incident.span.holds(now) => {
                self.failure_rate = self.failure_rate.max(incident.failure_rate);
                self.until = self.until.min(incident.span.until);
            }
            Some(incident) if now < incident.span.from => {
                self.until = self.until.min(incident.span.from)
            }
            _ => {}
        }
    }

    fn follow(&mut self, outages: &Outages, now: f64) {
        // Skipping no phase makes the timeline the same whenever the calls come, so that fleets can be compared.
        while matches!(outages, Outages::Random(_))
            && self.phase.until <= now.min(self.fleet.duration)
        {
            self.phase = self
                .phase
                .following(self.phase.until, outages, &mut self.dice);
        }
        if self.phase.until <= now {
            self.phase = self.phase.following(now, outages, &mut self.dice);
        }
    }
}
