//! What one service is doing in each trial of a batch: its outages, and the hint that it last gave.

use super::array::Array;
use super::select::Selection;
use super::{Scratch, Side, add, state};
use crate::model::lesser;
use crate::model::service::{Outages, RandomOutages, Service};
use crate::sim::dice::uniform;
use crate::sim::draws::{BLOCK, Draws};
use crate::sim::outage::{self, Phase};
use crate::sim::simd::{bits_if, vectorised};

pub struct Timeline<'a> {
    pub service: &'a Service,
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

impl<'a> Timeline<'a> {
    pub fn new(service: &'a Service, side: Side) -> Self {
        Self {
            service,
            down: state::DOWN[side as usize],
            until: Array::default(),
            origin: Array::default(),
            barred_until: Array::default(),
        }
    }

    /// Draws whether each trial starts in an outage.
    pub fn start(&mut self, states: &mut [u8], draws: &mut Draws) {
        let is_recorded = matches!(self.service.outages, Some(Outages::Recorded(_)));
        self.until.reset(states.len(), is_recorded);
        self.origin.reset(states.len(), is_recorded);
        self.barred_until
            .reset(states.len(), self.service.hint.is_some());
        match &self.service.outages {
            None => {}
            Some(Outages::Random(outages)) => draws.mark(outages.share, states, self.down),
            Some(recorded) => {
                for ((state, until), origin) in states
                    .iter_mut()
                    .zip(&mut self.until[..])
                    .zip(&mut self.origin[..])
                {
                    let phase = Phase::first(recorded, &mut draws.dice);
                    (*until, *origin) = (phase.until, phase.origin);
                    *state |= bits_if(phase.down, self.down);
                }
            }
        }
    }

    /// Draws how long the phase lasts in which each of these trials started.
    pub fn draw_remainders(&mut self, states: &[u8], draws: &mut Draws) {
        let Some(Outages::Random(outages)) = &self.service.outages else {
            return;
        };
        self.until.make_room(states.len());
        let (until, down, gap) = (&mut self.until[..], self.down, outages.mean_gap());
        draws.exponentials(until);
        vectorised!(for (until, state) in until.iter_mut().zip(states) {
            *until *= if state & down != 0 {
                outages.mean_length
            } else {
                gap
            };
        });
        if outages.long_tail.is_some() {
            for (until, _) in until
                .iter_mut()
                .zip(states)
                .filter(|(_, state)| *state & down != 0)
            {
                *until = outage::remainder(outages, true, &mut draws.dice);
            }
        }
    }

    /// Brings each trial's phase up to its time.
    pub fn catch_up(
        &mut self,
        now: &[f64],
        states: &mut [u8],
        scratch: &mut Scratch,
        draws: &mut Draws,
    ) {
        let Some(outages) = self
            .service
            .outages
            .as_ref()
            .filter(|_| !self.until.is_empty())
        else {
            return;
        };
        if scratch.selection.select_reached(now, &self.until) == 0 {
            return;
        }
        let due = scratch.selection.indices();
        match outages {
            Outages::Random(random) if random.long_tail.is_none() => {
                due.chunks(BLOCK).for_each(|due| {
                    self.jump(random, due, now, states, &mut scratch.gathered, draws)
                });
            }
            _ => {
                for trial in due.iter().map(|&trial| usize::from(trial)) {
                    let origin = self.origin.get(trial).copied().unwrap_or_default();
                    let phase = Phase {
                        down: states[trial] & self.down != 0,
                        until: self.until[trial],
                        origin,
                    };
                    let phase = phase.following(now[trial], outages, &mut draws.dice);
                    self.until[trial] = phase.until;
                    states[trial] = states[trial] & !self.down | bits_if(phase.down, self.down);
                }
            }
        }
    }

    /// Crosses any number of exponential phases in one draw, for a block of trials whose phase has ended.
    fn jump(
        &mut self,
        outages: &RandomOutages,
        due: &[u16],
        now: &[f64],
        states: &mut [u8],
        gathered: &mut Gathered,
        draws: &mut Draws,
    ) {
        let (
            Gathered {
                gaps,
                downs,
                lengths,
            },
            until,
            bit,
        ) = (gathered, &mut self.until[..], self.down);
        let trials = due.iter().map(|&trial| usize::from(trial));
        for ((trial, gap), down) in trials.clone().zip(&mut *gaps).zip(&mut *downs) {
            (*gap, *down) = (now[trial] - until[trial], states[trial] & bit == 0);
        }
        // Whole vectors are quicker than a remainder of single values.
        let padded = due.len().next_multiple_of(8);
        draws.exponentials(&mut lengths[..padded]);
        let (drawn, outages, mean_gap) = (draws.words(padded), *outages, outages.mean_gap());
        vectorised!(for (((down, length), &gap), &bits) in
            downs.iter_mut().zip(&mut *lengths).zip(&*gaps).zip(drawn)
        {
            *down = uniform(bits) < outage::chance_down(&outages, *down, gap);
            *length *= if *down { outages.mean_length } else { mean_gap };
        });
        for ((trial, &down), length) in trials.zip(&*downs).zip(&*lengths) {
            until[trial] = now[trial] + length;
            states[trial] = states[trial] & !bit | (u8::from(down) * bit);
        }
    }

    /// Lowers each limit to the calls, one every `cycle`, that would meet neither an outage nor a hint.
    pub fn limit_to_calm(&self, now: &[f64], states: &[u8], cycle: f64, limits: &mut [f64]) {
        let (down, per_second) = (self.down, 1.0 / cycle);
        vectorised!({
            for (((limit, now), state), until) in
                limits.iter_mut().zip(now).zip(states).zip(&self.until[..])
            {
                let calm = if (state & down == 0) & (now < until) {
                    ((until - now) * per_second).ceil()
                } else {
                    0.0
                };
                *limit = lesser(*limit, calm);
            }
            for ((limit, now), barred_until) in
                limits.iter_mut().zip(now).zip(&self.barred_until[..])
            {
                *limit = if now < barred_until { 0.0 } else { *limit };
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
        [&mut self.until, &mut self.origin, &mut self.barred_until]
            .into_iter()
            .for_each(|values| selection.swap(values));
    }
}
