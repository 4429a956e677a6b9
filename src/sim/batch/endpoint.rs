//! What one service is doing in each trial of a batch: its outages, and the hint that it last gave.

use super::accept::Accepted;
use super::array::{Array, add};
use super::select::Selection;
use super::state;
use crate::model::service::{Outages, RandomOutages};
use crate::model::units::{Seconds, lesser};
use crate::sim::outage::{self, Phase};
use crate::sim::rng::uniform;
use crate::sim::vector_rng::{BLOCK, VectorRng};
use crate::simd::{bits_if, vectorised};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Primary,
    Fallback,
}

pub struct Endpoint<'a> {
    pub accepted: Accepted<'a>,
    /// The bit of a trial's state that says that this service is down.
    pub down: u8,
    /// When each trial's present phase ends. Empty until it is drawn.
    until: Array<f64>,
    /// Where in a recorded history each trial's time 0 lies.
    origin: Array<f64>,
    /// When the latest `Retry-After` passes.
    pub barred_until: Array<f64>,
}

/// The values of a block of trials whose phase has ended, side by side.
pub struct Gathered {
    gaps: [f64; BLOCK],
    downs: [bool; BLOCK],
    lengths: [f64; BLOCK],
}

impl Default for Gathered {
    fn default() -> Self {
        Self {
            gaps: [0.0; BLOCK],
            downs: [false; BLOCK],
            lengths: [0.0; BLOCK],
        }
    }
}

impl<'a> Endpoint<'a> {
    pub fn new(accepted: Accepted<'a>, side: Side) -> Self {
        Self {
            accepted,
            down: state::DOWN[side as usize],
            until: Array::default(),
            origin: Array::default(),
            barred_until: Array::default(),
        }
    }

    /// Draws whether each trial starts in an outage.
    pub fn start(&mut self, states: &mut [u8], rng: &mut VectorRng) {
        let service = self.accepted.service;
        let is_recorded = matches!(service.outages, Some(Outages::Recorded(_)));
        self.until.reset(states.len(), is_recorded);
        self.origin.reset(states.len(), is_recorded);
        self.barred_until
            .reset(states.len(), self.accepted.hint.is_some());

        match &service.outages {
            None => {}
            Some(Outages::Random(outages)) => rng.mark(outages.share, states, self.down),
            Some(Outages::Recorded(_)) => {
                let phases = self.until.iter_mut().zip(self.origin.iter_mut());
                for (state, (until, origin)) in states.iter_mut().zip(phases) {
                    let phase = Phase::first(service, &mut rng.scalar);
                    *until = phase.until.0;
                    *origin = phase.origin.0;
                    *state |= bits_if(phase.down, self.down);
                }
            }
        }
    }

    /// Draws how long the phase lasts in which each of these trials started.
    pub fn draw_remainders(&mut self, states: &[u8], rng: &mut VectorRng) {
        let Some(Outages::Random(outages)) = &self.accepted.service.outages else {
            return;
        };
        self.until.make_room(states.len());
        let until = &mut self.until[..];
        let down = self.down;
        let Seconds(mean_length) = outages.mean_length;
        let Seconds(mean_gap) = outages.mean_gap();

        rng.exponentials(until);
        vectorised!(for (until, state) in until.iter_mut().zip(states) {
            *until *= if state & down != 0 {
                mean_length
            } else {
                mean_gap
            };
        });

        if outages.long_tail.is_some() {
            for (until, _) in until
                .iter_mut()
                .zip(states)
                .filter(|(_, state)| *state & down != 0)
            {
                *until = outage::remainder(outages, true, &mut rng.scalar).0;
            }
        }
    }

    /// Brings each trial's phase up to its time.
    pub fn catch_up(
        &mut self,
        now: &[f64],
        states: &mut [u8],
        selection: &mut Selection,
        gathered: &mut Gathered,
        rng: &mut VectorRng,
    ) {
        if self.until.is_empty() || selection.select_reached(now, &self.until) == 0 {
            return;
        }

        let service = self.accepted.service;
        let due = selection.indices();
        if let Some(Outages::Random(outages)) = &service.outages
            && outages.long_tail.is_none()
        {
            for due in due.chunks(BLOCK) {
                self.jump(outages, due, now, states, gathered, rng);
            }
            return;
        }

        for trial in due.iter().map(|&trial| usize::from(trial)) {
            let ended = Phase {
                down: states[trial] & self.down != 0,
                until: Seconds(self.until[trial]),
                origin: Seconds(self.origin.get(trial).copied().unwrap_or_default()),
            };
            let phase = ended.at(Seconds(now[trial]), service, &mut rng.scalar);
            self.until[trial] = phase.until.0;
            states[trial] = states[trial] & !self.down | bits_if(phase.down, self.down);
        }
    }

    /// Crosses any number of exponential phases in one draw, for a block of trials whose phase has
    /// ended.
    fn jump(
        &mut self,
        outages: &RandomOutages,
        due: &[u16],
        now: &[f64],
        states: &mut [u8],
        gathered: &mut Gathered,
        rng: &mut VectorRng,
    ) {
        let Gathered {
            gaps,
            downs,
            lengths,
        } = gathered;
        let until = &mut self.until[..];
        let bit = self.down;
        let trials = due.iter().map(|&trial| usize::from(trial));

        // When a phase ended, the other kind began.
        for ((trial, gap), down) in trials.clone().zip(&mut *gaps).zip(&mut *downs) {
            *gap = now[trial] - until[trial];
            *down = states[trial] & bit == 0;
        }

        // Whole vectors are quicker than a remainder of single values.
        let padded = due.len().next_multiple_of(8);
        rng.exponentials(&mut lengths[..padded]);
        let drawn = gaps.iter().zip(rng.words(padded));
        let outages = *outages;
        let mean_gap = outages.mean_gap();
        vectorised!(for ((down, length), (&gap, &bits)) in
            downs.iter_mut().zip(&mut *lengths).zip(drawn)
        {
            *down = uniform(bits) < outage::chance_down(&outages, *down, Seconds(gap)).0;
            *length *= if *down {
                outages.mean_length.0
            } else {
                mean_gap.0
            };
        });

        for ((trial, &down), length) in trials.zip(&*downs).zip(&*lengths) {
            until[trial] = now[trial] + length;
            states[trial] = states[trial] & !bit | (u8::from(down) * bit);
        }
    }

    /// Lowers each limit to the calls, one every `cycle`, that would meet neither an outage nor a
    /// hint.
    pub fn limit_to_calm(&self, now: &[f64], states: &[u8], cycle: Seconds, limits: &mut [f64]) {
        let down = self.down;
        let per_second = 1.0 / cycle.0;
        let phases = states.iter().zip(&self.until[..]);

        vectorised!({
            for ((limit, now), (state, until)) in limits.iter_mut().zip(now).zip(phases) {
                let is_up = (state & down == 0) & (now < until);
                let calm = if is_up {
                    ((until - now) * per_second).ceil()
                } else {
                    0.0
                };
                *limit = lesser(*limit, calm);
            }
            for ((limit, now), until) in limits.iter_mut().zip(now).zip(&self.barred_until[..]) {
                *limit = if now < until { 0.0 } else { *limit };
            }
        })
    }

    /// Counts the first trials' times from these moments on.
    pub fn move_zero(&mut self, to: &[f64]) {
        add(&mut self.until, to, -1.0);
        add(&mut self.barred_until, to, -1.0);
        add(&mut self.origin, to, 1.0);
    }

    pub fn swap(&mut self, selection: &Selection) {
        for times in [&mut self.until, &mut self.origin, &mut self.barred_until] {
            selection.swap(times);
        }
    }
}
