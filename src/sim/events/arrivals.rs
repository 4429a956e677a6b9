//! When new requests come: a Poisson process, with its spike.

use super::supply::{BLOCK, Streams, Use};
use crate::model::fleet::Fleet;
use crate::sim::draws::Draws;

pub struct Arrivals {
    draws: Draws,
    times: [f64; BLOCK],
    now: f64,
    /// Stretches of one rate, the last one first: when each ends, and its mean gap.
    later: Vec<(f64, f64)>,
    until: f64,
    mean_gap: f64,
}

impl Arrivals {
    pub fn new(fleet: &Fleet, streams: Streams) -> Self {
        let mut later = vec![(fleet.duration, 1.0 / fleet.rate)];
        if let Some(spike) = fleet.spike {
            later.push((
                spike.span.until.min(fleet.duration),
                1.0 / (fleet.rate * spike.factor),
            ));
            later.push((spike.span.from, 1.0 / fleet.rate));
        }
        let draws = streams.draws(Use::Arrivals);
        Self {
            draws,
            times: [0.0; BLOCK],
            now: 0.0,
            later,
            until: 0.0,
            mean_gap: 1.0 / fleet.rate,
        }
    }

    /// The times of the next few, in order; `None` after the last.
    pub fn next_block(&mut self) -> Option<&[f64]> {
        self.draws.exponentials(&mut self.times);
        let (mut now, mut until, mut mean_gap, mut count) =
            (self.now, self.until, self.mean_gap, 0);
        'block: for time in &mut self.times {
            now += mean_gap * *time;
            // What is left of a gap is scaled to the next rate, so a spike changes no draw.
            while now >= until {
                let Some(next) = self.later.pop() else {
                    break 'block;
                };
                (now, (until, mean_gap)) = (until + (now - until) / mean_gap * next.1, next);
            }
            (*time, count) = (now, count + 1);
        }
        (self.now, self.until, self.mean_gap) = (now, until, mean_gap);
        (count > 0).then(|| &self.times[..count])
    }
}
