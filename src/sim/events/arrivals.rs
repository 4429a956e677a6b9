//! When new requests come: a Poisson process, with its spike.

use super::sample_buffer::{Purpose, Streams};
use crate::model::fleet::Fleet;
use crate::model::units::Seconds;
use crate::sim::vector_rng::{BLOCK, VectorRng};

pub struct Arrivals {
    rng: VectorRng,
    times: [f64; BLOCK],
    now: f64,
    present: SteadyRate,
    /// The last one first.
    later: Vec<SteadyRate>,
}

/// A stretch of the run in which requests come at one rate.
#[derive(Debug, Clone, Copy)]
struct SteadyRate {
    until: f64,
    mean_gap: f64,
}

impl Arrivals {
    pub fn new(fleet: &Fleet, streams: Streams) -> Self {
        let stretch = |until: Seconds, factor: f64| SteadyRate {
            until: until.0,
            mean_gap: 1.0 / (fleet.rate * factor),
        };
        let mut later = vec![stretch(fleet.duration, 1.0)];
        if let Some(spike) = fleet.spike {
            later.push(stretch(spike.span.until.min(fleet.duration), spike.factor));
            later.push(stretch(spike.span.from, 1.0));
        }

        Self {
            rng: streams.vector_rng(Purpose::Arrivals),
            times: [0.0; BLOCK],
            now: 0.0,
            present: stretch(Seconds::ZERO, 1.0),
            later,
        }
    }

    /// The times of the next few, in order; `None` after the last.
    pub fn next_block(&mut self) -> Option<&[f64]> {
        self.rng.exponentials(&mut self.times);
        // Copies, which stay in registers.
        let Self {
            mut now,
            mut present,
            ..
        } = *self;

        let mut count = 0;
        'block: for time in &mut self.times {
            now += present.mean_gap * *time;
            // What is left of a gap is scaled to the next rate, so a spike changes no draw.
            while now >= present.until {
                let Some(next) = self.later.pop() else {
                    break 'block;
                };
                now = present.until + (now - present.until) / present.mean_gap * next.mean_gap;
                present = next;
            }
            *time = now;
            count += 1;
        }

        self.now = now;
        self.present = present;
        (count > 0).then(|| &self.times[..count])
    }
}
