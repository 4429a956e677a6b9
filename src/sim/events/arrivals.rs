//! When new requests come: a Poisson process, with its spike.

use crate::model::fleet::Fleet;
use crate::sim::dice::Dice;

pub struct Arrivals {
    dice: Dice,
    now: f64,
    /// Stretches of one rate, the last one first: when each ends, and its mean gap.
    later: Vec<(f64, f64)>,
    until: f64,
    mean_gap: f64,
}

impl Arrivals {
    pub fn new(fleet: &Fleet, dice: Dice) -> Self {
        let mut later = vec![(fleet.duration, 1.0 / fleet.rate)];
        if let Some(spike) = fleet.spike {
            later.push((spike.span.until.min(fleet.duration), 1.0 / (fleet.rate * spike.factor)));
            later.push((spike.span.from, 1.0 / fleet.rate));
        }
        Self { dice, now: 0.0, later, until: 0.0, mean_gap: 1.0 / fleet.rate }
    }
}

impl Iterator for Arrivals {
    type Item = f64;

    #[inline(always)]
    fn next(&mut self) -> Option<f64> {
        self.now += self.mean_gap * self.dice.exponential();
        // What is left of a gap is scaled to the next rate, so a spike changes no draw.
        while self.now >= self.until {
            let (until, mean_gap) = self.later.pop()?;
            self.now = self.until + (self.now - self.until) / self.mean_gap * mean_gap;
            (self.until, self.mean_gap) = (until, mean_gap);
        }
        Some(self.now)
    }
}
