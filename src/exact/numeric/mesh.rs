//! Evenly spaced points in time, at steps that differ by powers of two, and sums over them.

use crate::model::units::Seconds;
use std::cell::Cell;

/// Where the two points of Gauss's rule lie in a panel. It is exact for cubics.
const GAUSS_NODES: [f64; 2] = [0.211_324_865_405_187_1, 0.788_675_134_594_812_9];
/// Times closer than one part in 2⁴⁰ of the unit are ties.
const FINEST_LEVEL: i32 = -40;

#[derive(Debug)]
pub struct Mesh {
    /// The step at level 0. Finer levels all have a point there.
    unit: Seconds,
    /// The steps across a feature, at least.
    pub fineness: f64,
    finest_level: i32,
    /// In multiplications, roughly. Unlike time, it is the same on every machine.
    work: Cell<u64>,
}

impl Mesh {
    pub fn new(unit: Seconds, fineness: f64) -> Self {
        Self {
            unit,
            fineness,
            finest_level: FINEST_LEVEL,
            work: Cell::new(0),
        }
    }

    /// With no step under a 32nd of the unit. A finer feature keeps its mean, variance and skew.
    pub fn rough(self) -> Self {
        Self {
            finest_level: -5,
            ..self
        }
    }

    pub fn step(&self, level: i32) -> f64 {
        libm::scalbn(self.unit.0, level)
    }

    /// The coarsest level that resolves a feature of this width.
    pub fn level_for(&self, width: Seconds) -> i32 {
        libm::ilogb(width / self.unit / self.fineness).max(self.finest_level)
    }

    /// Times that resolve exp(−rate · t), ever further apart as it dies away.
    pub fn decay_knots(&self, rate: f64) -> impl Iterator<Item = Seconds> + use<> {
        let spacing = 4.0 / self.fineness;
        let count = if rate > 0.0 { 6.0 / spacing } else { 0.0 };
        (1..=count as u32).map(move |knot| {
            let root = f64::from(knot) * spacing;
            Seconds(root * root / rate)
        })
    }

    /// Gives the times and widths of Gauss's rule over a range, in panels that end at the points of
    /// a level and at the rising `knots`.
    #[inline(always)]
    pub fn nodes(
        &self,
        [from, to]: [Seconds; 2],
        knots: impl Iterator<Item = Seconds>,
        level: i32,
        mut each: impl FnMut(Seconds, f64),
    ) {
        let step = self.step(level);
        let mut knots = knots.map(|knot| knot.0 / step).peekable();
        let mut start = from.0 / step;
        let to = to.0 / step;

        while start < to {
            while knots.next_if(|&knot| knot <= start).is_some() {}
            let knot = knots.peek().copied().unwrap_or(to);
            let end = knot.min(to).min(floor(start) as f64 + 1.0);

            self.charge(500);
            for node in GAUSS_NODES {
                let place = start + (end - start) * node;
                each(Seconds(place * step), (end - start) * step / 2.0);
            }
            start = end;
        }
    }

    pub fn charge(&self, work: usize) {
        self.work.set(self.work.get() + work as u64);
    }

    pub fn work(&self) -> u64 {
        self.work.get()
    }
}

/// The four points around a place, which is counted in steps, and their weights. Those interpolate
/// cubics, so they also share out a mass with its mean, variance and skew intact.
#[inline(always)]
pub fn neighbours(place: f64) -> [(i64, f64); 4] {
    let cell = floor(place);
    let fraction = place - cell as f64;
    let [a, b, c, d] = [1.0, 0.0, -1.0, -2.0].map(|offset| fraction + offset);
    [
        (cell - 1, -b * c * d * (1.0 / 6.0)),
        (cell, a * c * d * 0.5),
        (cell + 1, -a * b * d * 0.5),
        (cell + 2, a * b * c * (1.0 / 6.0)),
    ]
}

/// `f64::floor` is a call on processors' common baseline.
#[inline(always)]
fn floor(place: f64) -> i64 {
    let truncated = place as i64;
    truncated - i64::from(truncated as f64 > place)
}
