//! The chance that a call fails, from one moment of a run to the next.

use super::sample_buffer::{Purpose, Streams};
use crate::model::fleet::Station;
use crate::model::service::Outages;
use crate::model::units::{Seconds, Share, greater};
use crate::sim::outage::Phase;
use crate::sim::rng::{Rng, Uniform};

/// How a run starts at one station. What is left out is drawn.
#[derive(Debug, Clone, Copy, Default)]
pub struct Opening {
    /// The time of day.
    pub clock: Option<Seconds>,
    pub phase: Option<Phase>,
}

/// One run's timeline of outages, busy hours and the scripted incident.
pub struct Conditions<'f> {
    station: &'f Station,
    /// Outages are followed without a gap up to here.
    duration: Seconds,
    rng: Rng,
    phase: Phase,
    /// The time of day at which the run starts.
    clock: Seconds,
    failure_rate: Share,
    latency_factor: f64,
    /// Both hold at least until then.
    until: Seconds,
}

impl<'f> Conditions<'f> {
    pub fn new(
        station: &'f Station,
        duration: Seconds,
        opening: Opening,
        streams: Streams,
    ) -> Self {
        let mut rng = streams.rng(Purpose::Outages);
        let clock = opening
            .clock
            .unwrap_or_else(|| Seconds::DAY * rng.uniform());
        let phase = opening
            .phase
            .unwrap_or_else(|| Phase::first(&station.service, &mut rng));
        Self {
            station,
            duration,
            latency_factor: 1.0,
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
        self.phase.is_slow(&self.station.service, now)
    }

    /// For that time too.
    #[inline(always)]
    pub fn latency_factor(&self) -> f64 {
        self.latency_factor
    }

    #[cold]
    fn move_to(&mut self, now: Seconds) {
        let service = &self.station.service;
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

        let Some(incident) = self.station.incident else {
            return;
        };
        self.latency_factor = 1.0;
        if incident.span.holds(now) {
            self.latency_factor = incident.latency_factor;
            self.failure_rate = Share(greater(self.failure_rate.0, incident.failure_rate.0));
            self.until = self.until.min(incident.span.until);
        } else if now < incident.span.from {
            self.until = self.until.min(incident.span.from);
        }
    }

    fn follow_outages(&mut self, now: Seconds) {
        let service = &self.station.service;
        // Skipping no phase makes the timeline the same whenever the calls come, so that fleets can
        // be compared.
        let is_drawn = matches!(service.outages, Some(Outages::Random(_)));
        while is_drawn && self.phase.until <= now.min(self.duration) {
            self.phase = self.phase.at(self.phase.until, service, &mut self.rng);
        }
        self.phase = self.phase.at(now, service, &mut self.rng);
    }
}
