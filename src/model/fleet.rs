//! A fleet of clients, and the services that they call.

use super::defences::Defences;
use super::policy::Policy;
use super::rate_limit::{Load, RateLimit};
use super::service::Service;
use super::ties;
use super::units::{Seconds, Share};
use std::ops::Range;
use strum::{EnumString, VariantNames};

pub const MOST_WORKERS: u32 = 1_000_000;
pub const LONGEST_QUEUE: u32 = 10_000_000;
pub const MOST_TIERS: usize = 16;
pub const MOST_SERVICES: usize = 200;
pub const MOST_DEPENDENCIES: usize = 1000;
pub const WIDEST_FAN_OUT: u32 = 10_000;
pub const MOST_CLIENTS: u32 = 100_000;

#[derive(Debug, Clone, PartialEq)]
pub struct Fleet {
    /// New requests per second.
    pub rate: f64,
    pub duration: Seconds,
    pub spike: Option<Spike>,
    /// The clients outside, outermost first; never empty. The last calls the first station.
    pub tiers: Vec<Tier>,
    /// Each stands before those that it calls; never empty.
    pub stations: Vec<Station>,
    /// By their caller, and then by their stage.
    pub dependencies: Vec<Dependency>,
}

/// One layer of clients.
#[derive(Debug, Clone, PartialEq)]
pub struct Tier {
    pub policy: Policy,
    pub defences: Defences,
    /// The holders of those defences.
    pub clients: u32,
    /// The requests that are made side by side, where one is wanted.
    pub fan_out: u32,
    pub propagates_deadline: bool,
}

/// A service, with its workers and its queue.
#[derive(Debug, Clone, PartialEq)]
pub struct Station {
    /// Empty, unless it is part of a system.
    pub name: &'static str,
    pub service: Service,
    pub rate_limit: Option<RateLimit>,
    pub server: Server,
    pub incident: Option<Incident>,
    pub network_delay: Seconds,
    /// If a plan is to find its workers, it takes so many at a time.
    pub planned_in: Option<u32>,
}

/// What one station needs of another, for each call that it serves.
#[derive(Debug, Clone, PartialEq)]
pub struct Dependency {
    /// `checkout.payment`.
    pub name: &'static str,
    pub from: usize,
    pub to: usize,
    pub stage: u32,
    pub is_optional: bool,
    pub tier: Tier,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Server {
    /// `None` is unlimited.
    pub workers: Option<u32>,
    /// `None` is unlimited.
    pub queue: Option<u32>,
    pub queue_order: QueueOrder,
    pub max_queue_wait: Option<Seconds>,
    pub drops_abandoned: bool,
    /// Added to a call's duration for each call in service.
    pub slowdown: Seconds,
    pub exponential_latency: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum QueueOrder {
    #[default]
    Fifo,
    Lifo,
}

/// A stretch of a run.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Span {
    pub from: Seconds,
    pub until: Seconds,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Incident {
    pub span: Span,
    pub failure_rate: Share,
    pub workers_lost: Share,
    pub latency_factor: f64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spike {
    pub span: Span,
    pub factor: f64,
}

/// Requests that a pool of workers in the client makes, each as soon as it is free.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct BatchJob {
    pub requests: u64,
    pub concurrency: u32,
    pub cost_per_call: f64,
}

/// Clients that each need one optimistic write to the same record.
#[derive(Debug, Clone, PartialEq)]
pub struct Contention {
    pub clients: u32,
    pub policy: Policy,
    pub message_delay: Seconds,
    pub message_delay_sd: Seconds,
}

impl Fleet {
    /// Clients without defences, that call one service with unlimited workers.
    pub fn of(policy: Policy, station: Station, rate: f64, duration: Seconds) -> Self {
        Self {
            rate,
            duration,
            spike: None,
            tiers: vec![Tier::of(policy)],
            stations: vec![station],
            dependencies: Vec::new(),
        }
    }

    /// The station that the clients outside call.
    pub fn front(&self) -> &Station {
        &self.stations[0]
    }

    /// The policy of the layer that calls it.
    pub fn innermost(&self) -> &Policy {
        &self.tiers[self.tiers.len() - 1].policy
    }

    /// Whether its services have names.
    pub fn is_system(&self) -> bool {
        !self.front().name.is_empty()
    }

    /// The tiers outside, and then those of the dependencies.
    pub fn callers(&self) -> impl Iterator<Item = &Tier> + Clone {
        let inside = self.dependencies.iter().map(|dependency| &dependency.tier);
        self.tiers.iter().chain(inside)
    }

    /// The one at this place among [`Self::callers`]; `None` for a tier.
    pub fn dependency_at(&self, caller: usize) -> Option<&Dependency> {
        Some(&self.dependencies[caller.checked_sub(self.tiers.len())?])
    }

    pub fn callers_mut(&mut self) -> impl Iterator<Item = &mut Tier> {
        let inside = self.dependencies.iter_mut();
        self.tiers.iter_mut().chain(inside.map(|own| &mut own.tier))
    }

    /// Where a station's own dependencies stand among them all.
    pub fn dependencies_of(&self, station: usize) -> Range<usize> {
        let before = |station| self.dependencies.partition_point(|own| own.from < station);
        before(station)..before(station + 1)
    }

    /// That of first attempts, if the station has a rate limit.
    pub fn load_on(&self, station: usize) -> Option<Load> {
        Some(Load {
            limit: self.stations[station].rate_limit?,
            rate: self.rate * self.first_calls()[station],
        })
    }

    /// The stations whose failure fails a request.
    pub fn needed_stations(&self) -> impl Iterator<Item = usize> {
        let mut is_needed = vec![false; self.stations.len()];
        is_needed[0] = true;
        for own in &self.dependencies {
            is_needed[own.to] |= is_needed[own.from] && !own.is_optional;
        }
        (0..is_needed.len()).filter(move |&station| is_needed[station])
    }

    /// Whether no call takes any time.
    pub fn is_instant(&self) -> bool {
        let takes_time = |own: &Station| own.service.latency.median > Seconds::ZERO;
        !self.slows_down() && !self.stations.iter().any(takes_time)
    }

    pub fn has_defences(&self) -> bool {
        self.callers().any(|tier| tier.defences.any())
    }

    pub fn has_rate_limits(&self) -> bool {
        self.stations.iter().any(|own| own.rate_limit.is_some())
    }

    /// Those of the stations that a plan sizes.
    pub fn planned_workers(&self) -> u32 {
        let planned = self.stations.iter().filter(|own| own.planned_in.is_some());
        planned.filter_map(|own| own.server.workers).sum()
    }

    pub fn has_retries(&self) -> bool {
        self.callers().any(|tier| tier.policy.last_attempt() > 1)
    }

    /// Whether a call's chance of failing is the same at every moment, scripted events aside.
    pub fn is_steady(&self) -> bool {
        self.stations.iter().all(|own| own.service.is_steady())
    }

    pub fn slows_down(&self) -> bool {
        self.stations
            .iter()
            .any(|own| own.server.slowdown > Seconds::ZERO)
    }

    pub fn incidents(&self) -> impl Iterator<Item = Incident> {
        self.stations.iter().filter_map(|own| own.incident)
    }

    /// From the start of the first scripted event to the end of the last.
    pub fn trouble(&self) -> Option<Span> {
        let incidents = self.incidents().map(|incident| incident.span);
        let spike = self.spike.map(|spike| spike.span);
        incidents.chain(spike).reduce(|a, b| Span {
            from: a.from.min(b.from),
            until: a.until.max(b.until),
        })
    }

    /// The same fleet without its scripted events.
    pub fn untroubled(&self) -> Self {
        let mut fleet = self.with_stations(|station| station.incident = None);
        fleet.spike = None;
        fleet
    }

    /// The same fleet with no limit on any workers, and none that load slows down.
    pub fn unlimited(&self) -> Self {
        self.with_stations(|station| {
            station.server = Server {
                exponential_latency: station.server.exponential_latency,
                ..Server::default()
            }
        })
    }

    /// The same fleet with neither scripted events nor any limit on its workers.
    pub fn healthy(&self) -> Self {
        self.untroubled().unlimited()
    }

    pub fn without_retries(&self) -> Self {
        let mut fleet = self.with_defences(Defences::default());
        fleet
            .callers_mut()
            .for_each(|tier| tier.policy.attempts = Some(1));
        fleet
    }

    pub fn with_defences(&self, defences: Defences) -> Self {
        let mut fleet = self.clone();
        fleet
            .callers_mut()
            .for_each(|tier| tier.defences = defences);
        fleet
    }

    pub fn with_stations(&self, change: impl FnMut(&mut Station)) -> Self {
        let mut fleet = self.clone();
        fleet.stations.iter_mut().for_each(change);
        fleet
    }

    /// With so much more traffic.
    pub fn busier(&self, by: f64) -> Self {
        Self {
            rate: self.rate * (1.0 + by),
            ..self.clone()
        }
    }

    /// The mean number of requests in a run.
    pub fn requests(&self) -> f64 {
        let extra = self.spike.map_or(Seconds::ZERO, |spike| {
            spike.span.length_before(self.duration) * (spike.factor - 1.0)
        });
        self.rate * (self.duration + extra).0
    }

    /// The calls that reach each station for one request, if none fails.
    pub fn first_calls(&self) -> Vec<f64> {
        let mut calls = vec![0.0; self.stations.len()];
        calls[0] = self.tiers[0].fan_out.into();
        for dependency in &self.dependencies {
            calls[dependency.to] += calls[dependency.from] * f64::from(dependency.tier.fan_out);
        }
        calls
    }
}

impl Tier {
    pub fn of(policy: Policy) -> Self {
        Self {
            policy,
            defences: Defences::default(),
            clients: 1,
            fan_out: 1,
            propagates_deadline: false,
        }
    }
}

impl Station {
    /// With unlimited workers.
    pub fn of(service: Service) -> Self {
        Self {
            name: "",
            rate_limit: service.load.map(|load| load.limit),
            service,
            server: Server::default(),
            incident: None,
            network_delay: Seconds::ZERO,
            planned_in: None,
        }
    }
}

impl Incident {
    /// Of so many, those that go on taking calls. A part of a worker is lost whole.
    pub fn workers_left(&self, workers: u32) -> u32 {
        workers - (ties::ceil(f64::from(workers) * self.workers_lost.0) as u32).min(workers)
    }
}

impl Server {
    /// Whether it serves every call that reaches it, however late.
    pub fn serves_everything(&self) -> bool {
        self.queue.is_none() && self.max_queue_wait.is_none() && !self.drops_abandoned
    }
}

impl Span {
    #[inline(always)]
    pub fn holds(&self, time: Seconds) -> bool {
        (self.from <= time) & (time < self.until)
    }

    pub fn length_before(&self, end: Seconds) -> Seconds {
        (self.until.min(end) - self.from).max(Seconds::ZERO)
    }
}
